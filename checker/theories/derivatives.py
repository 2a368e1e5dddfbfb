"""Derivatives of expressions and definitions. The kernel differentiates; this module states what to differentiate.

The derivative of a declared function, also of a real, is its gradient symbol. Inside a derivative, a declared function
is replaced by a lambda that has its name as the title, and pairs it with that symbol in a `tangent`.
"""

from collections.abc import Callable

from checker.kernel.sorts import INT, REAL, Arrow, get_carrier_sort, is_vector
from checker.kernel.terms import ONE, TRUE, Term, abstract_symbols, join_terms, make_op, make_symbol, substitute_symbols
from checker.logic.destructors import get_head
from checker.theories.gradients import is_gradient_name, make_gradient_symbol
from checker.theories.names import is_internal_name, strip_suffix
from checker.theories.notions import make_binder, make_notion, make_quantifier, match_notion
from checker.theories.spaces import Space


def find_variable_position(function: Term) -> int | None:
    """Returns the index of the parameter in which the symbol `function` has a derivative symbol, or None.

    That is its only vector parameter or, if it has none, its only real parameter.
    """
    sort = function.sort
    if not isinstance(sort, Arrow) or sort.result != REAL:
        return None
    if is_gradient_name(function.name) or is_internal_name(function.name):
        return None
    positions = [index for index, parameter in enumerate(sort.parameters) if is_vector(parameter)]
    positions = positions or [index for index, parameter in enumerate(sort.parameters) if parameter == REAL]
    return positions[0] if len(positions) == 1 else None


def split_coordinates(variable: Term) -> tuple[Term, tuple[Term, ...]]:
    """Returns the vector or matrix of which `variable` is an entry, and its indices; else `variable` and no index."""
    notion = match_notion(variable)
    if notion and notion.name in ("coordinate", "entry"):
        return notion.arguments[0], notion.arguments[1:]
    return variable, ()


def match_variable_head(point: Term) -> Term | None:
    """Returns the symbol or the definition that `point` is, at integer arguments if it takes any; otherwise None."""
    head = get_head(point)
    is_named = head.op == "symbol" or head.op == "lambda" and head.data.title and not match_notion(point)
    return head if is_named and all(index.sort == INT for index in point.args[1:]) else None


def get_variable_name(head: Term) -> str:
    """Returns the name of the symbol `head`, or the title of the definition `head`."""
    return head.name if head.op == "symbol" else str(head.data.title)


def is_expression_derivative(function: Term, point: Term) -> bool:
    """Returns whether the derivative of the lambda `function` at `point` is written `diff(e, point)`.

    The parameter of such a lambda has the name of the head of `point`.
    """
    head = match_variable_head(point)
    return head is not None and not function.data.title and function.data.names == (get_variable_name(head),)


def _attach_tangents(function: Term) -> Term:
    """Returns the lambda `function` with each declared function that has a derivative symbol in a `tangent`."""
    wrappers = {}
    for symbol in function.symbols:
        if (position := find_variable_position(symbol)) is not None:
            assert isinstance(symbol.sort, Arrow)
            sorts = symbol.sort.parameters
            parameters = [make_symbol(f"#argument{index}", get_carrier_sort(sort)) for index, sort in enumerate(sorts)]
            point = parameters[position]
            pair = [abstract_symbols([point], each(*parameters)) for each in (symbol, make_gradient_symbol(symbol))]
            body = make_op("tangent", *pair, point)
            wrappers[symbol] = abstract_symbols(parameters, body, strip_suffix(symbol.name), sorts)
    return substitute_symbols(function, wrappers)


def make_derivative(function: Term, point: Term) -> Term:
    """Returns the derivative or gradient at `point` of the lambda `function`, which has one parameter."""
    return make_op("derivative", _attach_tangents(function), point)


def make_second_derivative(function: Term, point: Term) -> Term:
    """Returns the second derivative or the Hessian of the lambda `function` at `point`."""
    name = "hessian" if is_vector(point.sort) else "second_derivative"
    return _apply_to_function(name, _attach_tangents(function), _state_second_derivative, point)


def _state_second_derivative(function: Term, point: Term) -> Term:
    first = make_binder("t", function.data.sorts[0], lambda variable: make_op("derivative", function, variable))
    return make_op("derivative", first, point)


def make_partial_derivative(function: Term, point: Term, spaces: list[Space], indices: list[Term]) -> Term:
    """Returns the derivative of the lambda `function`, at the vector or matrix `point`, in one of its entries.

    `spaces` are those of `point`, and `indices` has the index of the entry in each.
    """

    def build_body(function: Term, point: Term, *indices: Term) -> Term:
        pairs = list(zip(spaces, indices, strict=True))
        direction = join_terms("outer", [space.make_axis(index) for space, index in pairs], ONE)
        line = make_binder("t", REAL, lambda offset: function(point + offset * direction))
        is_in_range = join_terms("and", [space.make_range_test(index) for space, index in pairs], TRUE)
        return make_op("require", is_in_range, make_op("derivative", line, 0))

    return _apply_to_function("partial_derivative", _attach_tangents(function), build_body, point, *indices)


def _apply_to_function(name: str, function: Term, build_body: Callable[..., Term], *arguments: Term) -> Term:
    """Returns the notion `name` at the lambda `function` and `arguments`.

    Its body has `function` itself, and not a parameter: only a lambda can be differentiated.
    """
    return make_notion(name, lambda _, *parameters: build_body(function, *parameters), function, *arguments)


def make_differentiability(function: Term, derivative: Term) -> Term:
    """Returns that the real `function` of one parameter, a symbol or a lambda, has this `derivative` everywhere."""
    assert isinstance(function.sort, Arrow)
    [sort] = function.sort.parameters
    return make_op("has_derivative", make_binder("x", sort, function), make_binder("x", sort, derivative))


def make_defined_differentiability(function: Term) -> Term:
    """Returns that the lambda `function` of one parameter has a derivative at every point."""
    [sort] = function.data.sorts
    function = _attach_tangents(function)

    def state_existence(point: Term) -> Term:
        value = function(point)
        return make_op("and", make_op("eq", value, value), make_op("differentiable", function, point))

    return make_quantifier("forall", "x", sort, state_existence)
