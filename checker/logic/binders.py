"""Opening binders: replacing their de Bruijn indices with symbols or values.

A binder is a lambda, a quantifier or a big operator. The kernel's `abstract` and `quantify` are the inverses.
"""

from collections.abc import Callable

from checker.kernel.sorts import Sort, get_carrier_sort
from checker.kernel.terms import Term, apply_lambda, make_symbol
from checker.logic.destructors import get_bound_sort, get_lambda


def instantiate_binder(binder: Term, *values: Term) -> Term:
    """Return the body of `binder` with `values` in place of its parameters."""
    return apply_lambda(get_lambda(binder), *values)


def open_binder(binder: Term, name: str) -> tuple[Term, Term]:
    """Return a symbol called `name` for the one parameter of `binder`, and the body at that symbol.

    The caller chooses a `name` that does not occur in `binder`.
    """
    variable = make_symbol(name, get_carrier_sort(get_bound_sort(binder)))
    return variable, instantiate_binder(binder, variable)


def open_parameters(binder: Term, make_symbol: Callable[[str, Sort], Term]) -> tuple[list[Term], Term]:
    """Return a symbol for each parameter of `binder`, and the body at those symbols.

    `make_symbol(name, sort)` is called for each parameter in order. `name` is the recorded name, which is empty in a
    normal form, and `sort` is `int` for a `nat` parameter. The kernel's `symbol` keeps the recorded names.
    """
    signature = get_lambda(binder).data
    names = signature.names or ("",) * len(signature.sorts)
    variables = [make_symbol(name, get_carrier_sort(sort)) for name, sort in zip(names, signature.sorts, strict=True)]
    return variables, instantiate_binder(binder, *variables)
