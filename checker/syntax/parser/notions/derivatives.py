"""Parses `diff`, `grad`, `hessian`, `differentiable`, the operators of documents, the Kronecker delta and pi."""

from collections.abc import Sequence
from functools import partial

from checker.kernel.sorts import BOOL, INT, REAL, SCALARS, Arrow, get_spaces, is_vector
from checker.kernel.terms import Term, make_op
from checker.logic.destructors import get_head, is_redex
from checker.logic.traversal import has_subterm
from checker.syntax.errors import FatalReadError, ReadError, make_ambiguity_error
from checker.syntax.lexer.spelling import CLOSING_BRACKETS
from checker.syntax.lexer.tokens import Token
from checker.syntax.parser import algebra
from checker.syntax.parser.algebra import Value, coerce_to_sort, describe_value, get_term
from checker.syntax.parser.applications import apply_entry, make_companion
from checker.syntax.parser.arithmetic import PRODUCT_KINDS
from checker.syntax.parser.big_operators import BigOperatorParser
from checker.syntax.parser.decorations import find_entry, iterate_fallback_names
from checker.syntax.parser.differentiation import (
    check_rules,
    differentiate_application,
    differentiate_expression,
    get_variable_head,
)
from checker.syntax.parser.names import Script, reject_scripts
from checker.syntax.scope import ScopeEntry
from checker.theories.companions import is_companion_name
from checker.theories.constants import PI
from checker.theories.derivatives import find_variable_position, make_defined_differentiability, make_differentiability
from checker.theories.names import strip_suffix

PARTIAL_SIGNS = (r"\partial", "∂")
_ORDERS = frozendict({str(order): order for order in range(1, 5)})


def parse_diff(parser: BigOperatorParser, token: Token, scripts: list[Script]) -> Value | None:
    """Return the value of `diff(e, t)`, or None if no bracket follows."""
    if parser.kind != "(":
        return None
    reject_scripts(token.text, scripts)
    arguments = parser.parse_enclosed(parser.parse_value_list)
    algebra.check_argument_count(token.text, 2, len(arguments), token)
    expression, variable = arguments
    return parser.parse_postfix(differentiate_expression(expression, variable, token))


def parse_hessian(parser: BigOperatorParser, token: Token, scripts: list[Script]) -> Value | None:
    """Return the value of `hessian f(x)`, or None if no name follows."""
    return parse_function_derivative(parser, token, order=2) if parser.kind == "word" and not scripts else None


def parse_differentiability(parser: BigOperatorParser, token: Token, scripts: list[Script]) -> Value | None:
    """Return the formula `differentiable(f)`, or None if no bracket follows."""
    if parser.kind != "(" or scripts:
        return None
    function = get_term(parser.parse_enclosed(parser.parse_expression))
    match function.sort:
        case Arrow((parameter,), result) if result in SCALARS and (parameter == REAL or get_spaces(parameter)):
            head = function if function.op == "symbol" or function.data.title else get_head(function.args[0])
            if head.op == "lambda":
                return parser.quantify_outcomes(check_rules(make_defined_differentiability(function), token))
            if find_variable_position(head) is not None and (parameter == REAL or is_vector(parameter)):
                derivative = make_companion(function, token)
                if derivative.sort == Arrow((parameter,), parameter):
                    return parser.quantify_outcomes(make_differentiability(function, derivative))
    raise ReadError(
        f"`differentiable` needs a real function of one real or one vector, not {describe_value(function)}",
        token.location,
    )


def parse_kronecker_delta(parser: BigOperatorParser, token: Token, scripts: list[Script]) -> Value | None:
    """Return the value of `delta_{ij}`, or None unless the one subscript in `scripts` has two indices."""
    if not scripts or not scripts[0].is_subscript or scripts[0].end - scripts[0].start < 2:
        return None
    indices = parser.parse_indices(scripts[0], 2)
    if len(indices) != 2 or any(index.sort != INT for index in indices):
        return None
    test = make_op("eq", *(coerce_to_sort(index, INT, "an index", token) for index in indices))
    return parser.apply_scripts(make_op("if", test, 1, 0), scripts[1:])


def parse_pi(parser: BigOperatorParser, _: Token, scripts: list[Script]) -> Value | None:
    """Return the constant pi under its power, or None where it is written as a function or a sequence would be."""
    is_applied = parser.kind in ("(", "[") and not parser.token.has_leading_space
    is_power = all(script.is_superscript and script.text.lstrip("-(")[:1].isdigit() for script in scripts)
    return parser.apply_scripts(PI, scripts) if is_power and not is_applied else None


def find_function(parser: BigOperatorParser) -> ScopeEntry | None:
    """Return the entry of the name here if it has parameters, or None. Nothing is consumed."""
    if parser.kind != "word":
        return None
    start, name = parser.position, parser.take_token()
    try:
        resolved = parser.resolve_name(name, parser.parse_scripts())
        entry = resolved and parser.select_overload(name, *resolved)
    finally:
        parser.position = start
    return entry if entry and entry.declared_sort.parameters else None


def parse_function_derivative(parser: BigOperatorParser, token: Token, order: int = 1) -> Value:
    """Return the gradient, or for `order` 2 the Hessian, of the function that is named here, at its arguments."""
    name = parser.expect_token("word", "the name of a function")
    scripts = parser.parse_scripts()
    resolved = parser.resolve_name(name, scripts)
    if not resolved:
        raise parser.make_undeclared_error(name, scripts)
    entry, scripts = parser.select_overload(name, *resolved), resolved[1]
    if not entry.has_gradient and not (entry.term.op == "lambda" and entry.declared_sort.parameters):
        raise ReadError(
            f"`{token.text}` needs a real-valued function of a vector, and `{name.text}` is not one", token.location
        )
    return parser.parse_application(name, entry, scripts, order)


def parse_operator(parser: BigOperatorParser, token: Token, scripts: list[Script]) -> Value:
    """Return the value of `\\nabla`, `\\nabla^2`, `\\nabla_w` or `\\partial_t`, as `token` and `scripts` say."""
    subscripts = [script for script in scripts if script.is_subscript]
    if token.raw in PARTIAL_SIGNS and not scripts and _has_inline_denominator(parser):
        expression = parser.parse_factor()
        parser.expect_token("/")
        parser.position += 1
        return _differentiate_written(parser, expression, [parser.parse_factor()], token)
    exponents = [script.text for script in scripts if not script.is_subscript]
    if len(subscripts) > 1 or exponents not in ([], ["2"]) or not subscripts and token.raw in PARTIAL_SIGNS:
        raise ReadError(
            "a derivative is written as `\\nabla f(x)`, `\\nabla^2 f(x)`, `\\nabla_x e` or "
            "`\\frac{\\partial e}{\\partial x}`",
            token.location,
        )
    order = len(exponents) + 1
    if not subscripts:
        return parse_function_derivative(parser, token, order)
    parse_derivative = partial(_parse_subscripted_operator, parser, token, subscripts[0], order)
    if end := _find_scripted_application_end(parser, order):
        value = parser.parse_script_content(Script(token, parser.position, end, ""), parse_derivative)
        parser.position = end
        return parser.parse_postfix(value)
    return parse_derivative()


def _has_inline_denominator(parser: BigOperatorParser) -> bool:
    """Return whether `/ \\partial` follows, as in `\\partial L / \\partial w`."""
    slash = parser.find_token(parser.position, "/")
    return slash is not None and parser.tokens[slash + 1].raw in PARTIAL_SIGNS


def _find_scripted_application_end(parser: BigOperatorParser, order: int) -> int | None:
    """Return the end of the application here if the scripts after it apply to its derivative of this `order`, or None.

    A transpose and a coordinate do, and the inverse of a Hessian.
    """
    if not find_function(parser):
        return None
    start = parser.position
    parser.position += 1
    parser.parse_scripts()
    end = parser.position = parser.get_group_end(parser.position) if parser.kind == "(" else start
    scripts = parser.parse_scripts()
    parser.position = start
    marks = ("T", "⊤", "-1") if order == 2 else ("T", "⊤")
    is_outer = len(scripts) == 1 and (scripts[0].text in marks or scripts[0].is_subscript and scripts[0].text != "+")
    return end if is_outer and end > start else None


def _parse_subscripted_operator(parser: BigOperatorParser, token: Token, subscript: Script, order: int) -> Value:
    """Return the derivative of this `order` of the operand here, in the variable that `subscript` names."""
    if value := _parse_derivative_in_parameter(parser, token, subscript, order):
        return value
    variable, function = parser.parse_script_content(subscript, parser.parse_expression), find_function(parser)
    if function and function.has_gradient and function.gradient.declared_sort.result == variable.sort:
        raise FatalReadError(
            "this is ambiguous: it may mean the gradient of the function at its argument, or that of the whole "
            f"expression in `{subscript.text}`; omit the subscript, or put the expression in brackets",
            token.location,
        )
    return _parse_operand(parser, token, [variable] * order)


def _parse_derivative_in_parameter(
    parser: BigOperatorParser, token: Token, subscript: Script, order: int
) -> Value | None:
    """Return the value of `\\nabla_w L(v)`, where `subscript` names a parameter of the defined `L`, or None.

    None is also the result, with nothing consumed, where the argument is the declared symbol of that name.
    """
    function, start = find_function(parser), parser.position
    names = [strip_suffix(name) for name in function.term.data.names] if function and function.term.args else []
    name = next((name for name in iterate_fallback_names(subscript.text) if name in names), None)
    if not function or not name:
        return None
    application = get_term(parser.parse_factor())
    position, namesake = names.index(name), find_entry(parser.scope, name)
    if not is_redex(application) or get_head(application) is not function.term:
        parser.position = start
        return None
    argument, variable = application.args[position + 1], namesake and namesake.unindexed.term
    if argument is variable:
        parser.position = start
        return None
    if variable and variable.sort == argument.sort and has_subterm(argument, variable):
        written = parser.get_written_text(start, parser.position)
        raise make_ambiguity_error(f"\\nabla {written}", f"\\nabla_{{{subscript.text}}} [{written}]", token.location)
    return differentiate_application(application, order, token, position)


def parse_leibniz_fraction(parser: BigOperatorParser, token: Token) -> Value | None:
    """Return the derivative of the two groups here, as in `{\\partial e}{\\partial t}` or `{d}{dt}`, or None."""
    numerator_start = parser.position
    denominator_start = parser.get_group_end(numerator_start)
    if not all(_starts_differential(parser, start) for start in (numerator_start, denominator_start)):
        return None
    if parser.tokens[denominator_start + 2].kind != "word":
        return None
    order, body_start = 1, numerator_start + 2
    if parser.tokens[body_start].kind == "^":
        parser.position = body_start
        order = _ORDERS.get("".join(script.text for script in parser.parse_scripts()), 0)
        body_start = parser.position
    variables = _parse_variables(parser, token, denominator_start, order)
    parser.position = end = parser.get_group_end(denominator_start)
    if body_start == denominator_start - 1:
        return _parse_operand(parser, token, variables)
    if parser.tokens[body_start].kind in ("+", "-") and parser.tokens[numerator_start + 1].kind == "word":
        raise FatalReadError("this is ambiguous: `d` may be a differential or a factor", token.location)
    numerator = Script(token, body_start, denominator_start - 1, "")
    expression = parser.parse_script_content(numerator, parser.parse_expression)
    if isinstance(expression.sort, Arrow) and parser.kind == "(":
        written = parser.get_written_text(end, parser.get_group_end(end))
        raise FatalReadError(
            f"this is ambiguous: `{written}` may be the arguments of the derivative, or a factor; write the arguments "
            "in the numerator",
            parser.token.location,
        )
    return parser.parse_postfix(_differentiate_written(parser, expression, variables, token))


def _starts_differential(parser: BigOperatorParser, start: int) -> bool:
    """Return whether a group opens at `start` whose first token is `d` or `\\partial`."""
    return parser.tokens[start].kind == "{" and _is_differential(parser.tokens[start + 1])


def _is_differential(token: Token) -> bool:
    return token.raw in PARTIAL_SIGNS or token.kind == "word" and token.text == "d"


def _parse_variables(parser: BigOperatorParser, token: Token, start: int, order: int) -> list[Value]:
    """Return the `order` variables of the denominator that opens at `start`, innermost first."""
    end = parser.closer_positions[start]
    signs = [
        index
        for index in parser.iterate_level(start + 1)
        if _is_differential(parser.tokens[index]) and parser.tokens[index - 1].kind not in ("_", "^")
    ]
    parts = [Script(token, sign + 1, part_end, "") for sign, part_end in zip(signs, [*signs[1:], end], strict=True)]
    if len(parts) == 1 and order > 1:
        carets = [index for index in parser.iterate_level(start + 1) if parser.tokens[index].kind == "^"]
        if carets and parser.join_texts(carets[-1] + 1, end).strip("{}") == str(order):
            parts = [parts[0]._replace(end=carets[-1])] * order
    if len(parts) != order:
        raise FatalReadError("the orders above and below the line of this derivative differ", token.location)
    variables = [parser.parse_script_content(part, parser.parse_expression) for part in reversed(parts)]
    is_hessian = order == 2 and get_term(variables[0]) is get_term(variables[1])  # as in `\partial w \partial w^T`
    return list(map(get_term, variables)) if is_hessian else variables


def _parse_operand(parser: BigOperatorParser, token: Token, variables: Sequence[Value]) -> Value:
    """Return the derivative in `variables` of the product here. Raise if it may also be that of its first factor."""
    start = parser.position
    first = parser.parse_factor()
    first_end = parser.position
    if not parser.has_next_factor():
        return _differentiate_written(parser, first, variables, token)
    heads = [get_variable_head(variable, token) for variable in variables]
    is_function = isinstance(first.sort, Arrow)
    is_differentiable = first.sort in SCALARS or variables[0].sort == REAL and isinstance(first, Term)
    if is_function or is_differentiable and any(has_subterm(get_term(first), head) for head in heads):
        separator = parser.take_token().kind if parser.kind in PRODUCT_KINDS else ""
        rest, end = get_term(parser.parse_product()), parser.position
        is_constant = not any(has_subterm(rest, head) for head in heads)
        is_outside = variables[0].sort != REAL and rest.sort not in SCALARS  # the product would have no gradient
        if is_outside or is_function and is_constant:
            parser.position = first_end
            return _differentiate_written(parser, first, variables, token)
        is_delimited = parser.tokens[first_end - 1].kind in CLOSING_BRACKETS - {"}"}
        has_operator = any(each.text == "grad" or _is_differential(each) for each in parser.tokens[first_end:end])
        if not is_constant and (is_function or has_operator or separator != "/" and (separator or is_delimited)):
            head, tail = parser.get_written_text(start, first_end), parser.get_written_text(first_end, end)
            raise FatalReadError(
                f"this is ambiguous: the derivative may be that of `{head}` or of `{head} {tail}`; add brackets",
                token.location,
            )
    parser.position = start
    return _differentiate_written(parser, parser.parse_product(), variables, token)


def _differentiate_written(
    parser: BigOperatorParser, expression: Value, variables: Sequence[Value], token: Token
) -> Value:
    """Return the derivative of `expression` in each of `variables`, where a document's notation states it.

    A definition without arguments takes the declared names of its parameters. An expression with symbols must mention
    a variable: a document leaves it unsaid that `L` in `\\partial L / \\partial w` depends on `w`.
    """
    term = get_term(expression)
    if term.op == "lambda" and term.data.title:
        expression = term = _apply_to_namesakes(parser, term, token)
    for variable in variables:
        if term.symbols and term.sort != BOOL and not has_subterm(term, get_variable_head(variable, token)):
            raise FatalReadError(
                f"{describe_value(term)} is not written in terms of {describe_value(variable)}; if it depends on that, "
                "`define` it, and otherwise write 0",
                token.location,
            )
        expression = differentiate_expression(expression, variable, token)
    return expression


def _apply_to_namesakes(parser: BigOperatorParser, definition: Term, token: Token) -> Term:
    """Return `definition` at the values that have the names of its parameters."""
    names = [strip_suffix(name) for name in definition.data.names if not is_companion_name(name)]
    entries = [entry.unindexed for name in names if (entry := parser.scope.get(name))]
    function = next((entry for entry in parser.scope.iterate_entries() if entry.term is definition), None)
    if not function or len(entries) < len(names):
        raise ReadError(f"`{definition.data.title}` needs its arguments here", token.location)
    return apply_entry(function, [apply_entry(entry, [], token) for entry in entries], token)
