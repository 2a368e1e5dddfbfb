"""The notation of derivatives: `f'(t)`, `grad f(x)` and `hessian f(x)` of a named function, and `diff(e, t)`."""

from collections.abc import Sequence

from checker.kernel.sorts import REAL, SCALARS, Sort, get_spaces
from checker.kernel.terms import Term, apply_lambda, make_bound_variable, make_lambda, substitute_symbols
from checker.logic.destructors import get_head, is_redex
from checker.syntax.printer.arrays import build_coordinate
from checker.syntax.printer.builder_protocol import Builder, build_call, build_infix
from checker.syntax.printer.layout import Identifier, Layout, Precedence, Template
from checker.theories.derivatives import is_expression_derivative
from checker.theories.gradients import GRADIENT, match_gradient
from checker.theories.names import add_suffix
from checker.theories.notions import Notion, match_notion

_PARAMETER_NAME = add_suffix("x", "bound")  # by which the parser abstracts one parameter of a definition


def build_derivative_operator(builder: Builder, term: Term) -> Layout:
    """Return the layout of `term`, which is a `derivative`, a `differentiable` or a `tangent`."""
    function, *_, point = term.args
    if term.op == "tangent":
        if builder.is_exact:
            return build_call(builder, "tangent", *map(builder.build_term, term.args))
        return builder.build_application(function, [point])
    if term.op == "differentiable":
        if function.data.title:
            return build_call(builder, "differentiable", *map(builder.build_term, term.args))
        return build_call(builder, "differentiable", *_build_operands(builder, function, point))
    call = _match_definition_call(function, point)
    if not call or (point.sort not in SCALARS and function.args[0].sort not in SCALARS):
        return build_call(builder, "diff", *_build_operands(builder, function, point))
    definition, *arguments = call
    return builder.apply_arguments(build_gradient(builder, builder.build_term(definition), point.sort), arguments)


def _match_definition_call(function: Term, point: Term) -> tuple[Term, ...] | None:
    """Return a definition and its arguments if `function` is that definition in its one differentiable parameter."""
    if function.op != "lambda" or function.data.title:
        return function, point
    body = function.args[0]
    if function.data.names != (_PARAMETER_NAME,) or not is_redex(body) or match_notion(body):
        return None
    definition, *arguments = body.args
    variable = make_bound_variable(0, function.data.sorts[0])
    candidates = [each for each in arguments if get_spaces(each.sort)] or [
        each for each, sort in zip(arguments, definition.data.sorts, strict=True) if sort == REAL
    ]
    has_one_occurrence = sum(variable.data in part.loose for part in body.args) == 1
    if not definition.data.title or candidates != [variable] or not has_one_occurrence:
        return None
    return apply_lambda(function, point).args


def build_existence(builder: Builder, formula: Term) -> Layout | None:
    """Return `differentiable(f)` if the quantified `formula` says that of a defined function f; otherwise None."""
    match formula.args[0].args[0]:
        case Term(
            op="and", args=[Term(op="eq", args=[left, right]), Term(op="differentiable", args=[function, point])]
        ):
            is_everywhere = formula.op == "forall" and point.op == "bound" and point.data[0] == 0
            if is_everywhere and left is right and not function.loose:
                return build_call(builder, "differentiable", builder.build_term(function))
    return None


def build_gradient(builder: Builder, function: Layout, point_sort: Sort) -> Layout:
    """Return `function` with a prime if `point_sort` is that of a scalar, and otherwise its gradient."""
    if point_sort in SCALARS:
        return Template("prime", (function,))
    return Template("shadowed_gradient" if builder.names.is_used(GRADIENT) else "gradient", (function,))


def build_differentiability(builder: Builder, formula: Term) -> Layout:
    """Return the `has_derivative` `formula`, without the derivative if that is the function's own symbol for it."""
    function, derivative = formula.args
    heads = [get_head(each.args[0]) if each.op == "lambda" else each for each in formula.args]
    is_own = match_gradient(heads[1]) is heads[0] and substitute_symbols(function, {heads[0]: heads[1]}) is derivative
    if is_own and not builder.is_exact:
        return build_call(builder, "differentiable", builder.build_term(function))
    return build_call(builder, "has_derivative", builder.build_term(function), builder.build_term(derivative))


def build_derivative_notion(builder: Builder, notion: Notion) -> Layout | None:
    """Return the layout of a use of `notion`, or None if that is no notion of derivatives."""
    match notion:
        case ("second_derivative" | "hessian" as name, [function, point]):
            if call := _match_definition_call(function, point):
                key = "hessian" if name == "hessian" else "double_prime"
                return builder.apply_arguments(Template(key, (builder.build_term(call[0]),)), call[1:])
            return build_call(builder, name, *_build_operands(builder, function, point))
        case ("partial_derivative", [function, point, *indices]):
            return build_call(builder, "diff", *_build_operands(builder, function, point, indices))
    return None


def _build_operands(builder: Builder, function: Term, point: Term, indices: Sequence[Term] = ()) -> list[Layout]:
    """Return the expression and the variable, or its coordinate at `indices`, of a derivative of `function`.

    If `point` is no symbol that the lambda `function` could abstract, an equation that gives the point follows.
    """
    is_variable = point.op == "symbol" and point not in function.symbols
    is_variable |= point.op == "apply" and is_expression_derivative(function, point) and not builder.is_exact
    [variable] = (
        [point] if is_variable else builder.names.open_binder(make_lambda(function.args[0], *function.data.sorts))[0]
    )
    body = function(variable) if function.data.title else apply_lambda(function, variable)
    target = build_coordinate(builder, variable, *indices) if indices else builder.build_term(variable)
    operands = [builder.build_operand(body, Precedence.SUM), target]
    if not is_variable:
        name, value = Identifier(builder.names.get_name(variable)), builder.build_operand(point, Precedence.SUM)
        operands.append(build_infix(name, "eq", value, Precedence.RELATION))
        builder.names.release_names([variable])
    return operands
