"""The meaning of a derivative of an expression or of a definition. Each `token` locates an error."""

from functools import cache

from checker.kernel.errors import RuleError
from checker.kernel.normal import unfold_derivatives
from checker.kernel.sorts import BOOL, REAL, SCALARS, Arrow, get_carrier_sort, get_spaces, is_matrix, is_vector
from checker.kernel.terms import (
    TRUE,
    Term,
    abstract_symbols,
    iter_subterms,
    join_terms,
    make_op,
    make_symbol,
    make_term,
)
from checker.logic.destructors import get_head, is_redex
from checker.logic.traversal import has_subterm, replace_argument, replace_subterms
from checker.syntax.errors import FatalReadError, ReadError
from checker.syntax.lexer.tokens import Token
from checker.syntax.parser.algebra import RowVector, Value, describe_value, divide_values, get_operand_spaces, get_term
from checker.syntax.scope import Scope
from checker.theories.constants import PI
from checker.theories.derivatives import (
    get_variable_name,
    make_derivative,
    make_partial_derivative,
    make_second_derivative,
    match_variable_head,
    split_coordinates,
)
from checker.theories.names import strip_suffix
from checker.theories.notions import make_binder, match_notion

MAX_ORDER = 6  # of nested derivatives, whose terms and conditions grow exponentially

_OPERATOR_NAMES = frozendict(
    apply="a declared function with no derivative in that argument",
    tangent="a declared function with no derivative in that argument",
    expectation="`E`",
    conditional_expectation="`E`",
    greatest="`max` over a range",
    least="`min` over a range",
    rayleigh="an eigenvalue or an operator norm",
    whole="an index",
    sum="the range of a sum",
    prod="the range of a product",
)


@cache
def _compute_order(term: Term) -> int:
    """Return the greatest number of nested derivatives in `term`."""
    return (term.op == "derivative") + max(map(_compute_order, term.args), default=0)


def check_rules(derivative: Term, token: Token) -> Term:
    """Return `derivative`. Raise if its variable is under an operator that has no differentiation rule."""
    if _compute_order(derivative) > MAX_ORDER:
        raise FatalReadError(f"derivatives are nested more than {MAX_ORDER} deep", token.location)
    try:
        unfold_derivatives(derivative)
    except RuleError as error:
        operator = _OPERATOR_NAMES.get(str(error.actual), f"`{error.actual}`")
        raise FatalReadError(f"this cannot be differentiated: its variable is in {operator}", token.location) from None
    return derivative


def get_variable_head(variable: Value, token: Token) -> Term:
    """Return the symbol or the definition of which `variable` is the value, a member, a coordinate or a square."""
    variable = _match_square(variable) or variable
    head = match_variable_head(split_coordinates(variable)[0]) if isinstance(variable, Term) else None
    if head is None or head is PI or variable.sort != REAL and not get_spaces(variable.sort):
        raise FatalReadError(
            "the variable of a derivative must be a name of a real, a vector or a matrix that is not random, or one "
            f"of its coordinates, not {describe_value(variable)}",
            token.location,
        )
    return head


def _match_square(variable: Value) -> Term | None:
    """Return the real t if `variable` is t^2, as a variance is, or None."""
    term = get_term(variable)
    return term.args[0] if term.op == "pow" and term.args[1].data == 2 and term.args[0].sort == REAL else None


def differentiate_primed(expression: Value, scope: Scope, token: Token) -> Value | None:
    """Return the derivative that a prime after a bracket denotes, or None unless `scope` declares exactly one real."""
    reals = [entry.term for entry in scope.iterate_entries() if entry.term.op == "symbol" and entry.term.sort == REAL]
    term = get_term(expression)
    if len(reals) != 1 or term.sort not in SCALARS or term.symbols and reals[0] not in term.symbols:
        return None
    return differentiate_expression(term, reals[0], token)


def differentiate_expression(expression: Value, variable: Value, token: Token) -> Value:
    """Return the derivative of `expression` in `variable`, with every other declared symbol fixed."""
    head, body = get_variable_head(variable, token), get_term(expression)
    if root := _match_square(variable):
        return divide_values(differentiate_expression(expression, root, token), make_op("mul", 2, root), token)
    point, indices = split_coordinates(get_term(variable))
    if isinstance(expression, RowVector) and variable.sort == REAL:
        return RowVector(get_term(differentiate_expression(body, variable, token)))
    is_hessian = is_vector(variable.sort) and body.op == "derivative" and body.args[1] is variable
    is_value = body.sort != BOOL and not isinstance(body.sort, Arrow)
    if not is_value or variable.sort != REAL and body.sort not in SCALARS and not is_hessian:
        raise ReadError(
            f"{describe_value(expression)} has no derivative in {describe_value(variable)}; a gradient is that of a "
            "real",
            token.location,
        )
    _check_occurrences(body, head, token)
    function = _abstract_variable(body, point)
    if not indices:
        return check_rules(make_derivative(function, point), token)
    spaces = get_operand_spaces(point, "a coordinate", token)
    return check_rules(make_partial_derivative(function, point, spaces, list(indices)), token)


def _check_occurrences(body: Term, head: Term, token: Token) -> None:
    """Raise if `body` has another symbol or definition with the name of `head`, or lacks the definition `head`."""
    name = strip_suffix(get_variable_name(head))
    if head.op == "symbol":
        namesakes = {
            symbol for symbol in body.symbols if strip_suffix(symbol.name) == name and symbol.sort == head.sort
        }
    else:
        namesakes = {part for part in iter_subterms(body) if part.op == "lambda" and part.data.title == name}
    if namesakes - {head}:
        raise FatalReadError(
            f"a definition in this expression has another `{name}` than the variable of the derivative; "
            f"make `{name}` a parameter of that definition",
            token.location,
        )
    if head.op != "symbol" and not namesakes:
        raise FatalReadError(f"this expression is not written in terms of the defined `{name}`", token.location)


def _abstract_variable(body: Term, point: Term) -> Term:
    """Return the lambda that is `body` as a function of `point`: a symbol, a defined value or a member of a sequence.

    Its parameter has the name of the head of `point`.
    """
    head = get_head(point)
    name = get_variable_name(head)
    if point is head:
        return abstract_symbols([point], body)
    parameter = make_symbol("#variable", point.sort)
    result = replace_subterms(body, {point: parameter})
    if has_subterm(result, head):  # at other indices, which may be equal to those of `point`
        assert isinstance(head.sort, Arrow)
        sorts = head.sort.parameters
        indices = [make_symbol(f"#index{number}", get_carrier_sort(sort)) for number, sort in enumerate(sorts)]
        equations = [make_op("eq", *pair) for pair in zip(indices, point.args[1:], strict=True)]
        member = head(*indices) + make_op("mask", join_terms("and", equations, TRUE), parameter - point)
        result = replace_subterms(body, {head: abstract_symbols(indices, member, strip_suffix(name), sorts)})
    function = abstract_symbols([parameter], result)
    return make_term("lambda", function.args, function.data._replace(names=(name,)))


def find_parameter_positions(definition: Term) -> list[int]:
    """Return the indices of the vector and matrix parameters of `definition`; if it has none, of its real ones."""
    sorts = definition.data.sorts
    arrays = [index for index, sort in enumerate(sorts) if get_spaces(sort)]
    return arrays or [index for index, sort in enumerate(sorts) if sort == REAL]


def differentiate_application(application: Term, order: int, token: Token, position: int | None = None) -> Term:
    """Return the derivative of this `order` of the definition that `application` applies, at its arguments.

    It is taken in the parameter at `position`, which defaults to the only one of its kind.
    """
    if not is_redex(application) or match_notion(application):
        raise ReadError(f"the derivative of `{token.raw}` needs all the arguments of that function", token.location)
    definition, *arguments = application.args
    name, sorts = definition.data.title, definition.data.sorts
    positions = find_parameter_positions(definition) if position is None else [position]
    if not positions:
        raise ReadError(f"`{name}` has no real, vector or matrix parameter, so it has no derivative", token.location)
    if len(positions) > 1:
        raise FatalReadError(
            f"`{name}` has {len(positions)} parameters in which it could be differentiated; name the variable, as in "
            f"`diff({name}(...), x)`",
            token.location,
        )
    [position] = positions
    _check_shadowed_parameter(definition, position, token)
    sort, point = sorts[position], arguments[position]
    if application.sort not in SCALARS and (sort != REAL or not get_spaces(application.sort)):
        raise ReadError(f"`{name}` has no `grad`: its values are not real", token.location)
    if order > 1 and is_matrix(sort) or order > 2 and sort != REAL:
        raise ReadError(f"`{name}` has no derivative of order {order} in a parameter of sort {sort}", token.location)
    function = definition
    if len(sorts) > 1:
        function = make_binder("x", sort, lambda variable: replace_argument(application, position + 1, variable))
    for _ in range(order - 2):
        function = make_gradient_function(function, token)
    return check_rules((make_derivative if order == 1 else make_second_derivative)(function, point), token)


def _check_shadowed_parameter(definition: Term, position: int, token: Token) -> None:
    """Raise if `definition` uses, through another one, the declared symbol that its parameter at `position` shadows."""
    name, sort = strip_suffix(definition.data.names[position]), definition.data.sorts[position]
    if any(strip_suffix(symbol.name) == name and symbol.sort == sort for symbol in definition.symbols):
        raise FatalReadError(
            f"this is ambiguous: `{definition.data.title}` has the parameter `{name}`, and uses a definition with the "
            f"declared `{name}`, which the derivative would hold fixed; make `{name}` a parameter of that definition, "
            "or rename one of them",
            token.location,
        )


def make_gradient_function(function: Term, token: Token) -> Term:
    """Return the lambda that is the derivative or the gradient of the lambda `function` of one parameter."""
    [sort] = function.data.sorts
    if function.data.title:
        _check_shadowed_parameter(function, 0, token)
    return check_rules(make_binder("x", sort, lambda point: make_derivative(function, point)), token)
