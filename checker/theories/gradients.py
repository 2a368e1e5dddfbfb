"""The gradient symbol of a declared function. It is uninterpreted: only assumptions relate it to the function."""

from checker.kernel.sorts import REAL, Arrow, Sort, is_vector
from checker.kernel.terms import Term, make_symbol

GRADIENT = "grad"
_PREFIX = f"{GRADIENT} "


def make_gradient_name(function_name: str) -> str:
    """Return the name of the gradient symbol of the function `function_name`."""
    return _PREFIX + function_name


def make_gradient_symbol(function: Term) -> Term:
    """Return the gradient symbol of `function`, which for a function of a real is its derivative."""
    assert isinstance(function.sort, Arrow)
    return make_symbol(
        make_gradient_name(function.name), Arrow(function.sort.parameters, get_point_sort(function.sort))
    )


def get_point_sort(function_sort: Arrow) -> Sort:
    """Return the sort of the first vector parameter of `function_sort`, or `real` if it has none."""
    return next(filter(is_vector, function_sort.parameters), REAL)


def is_gradient_name(name: str) -> bool:
    """Return whether `name` is the name of a gradient symbol."""
    return name.startswith(_PREFIX)


def match_gradient(term: Term) -> Term | None:
    """Return the function symbol whose gradient symbol is `term`, or None if `term` is not a gradient symbol."""
    if term.op == "symbol" and isinstance(term.sort, Arrow) and is_gradient_name(term.name):
        return make_symbol(term.name.removeprefix(_PREFIX), Arrow(term.sort.parameters, REAL))
    return None
