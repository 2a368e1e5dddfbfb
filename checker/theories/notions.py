"""Notions: built-in definitions. A use of one applies a lambda whose title names it, as a use of a `define` does.

The title serves printing and the search. It is presentation data in a certificate, so a trusted recogniser must also
compare the lambda with the one that its constructor builds.
"""

from collections.abc import Callable
from typing import NamedTuple

from checker.kernel.sorts import Sort
from checker.kernel.terms import Term, abstract_symbols, make_op, make_symbol
from checker.logic.destructors import is_redex
from checker.theories.names import add_suffix

_TITLE_PREFIX = "#"


class Notion(NamedTuple):
    name: str
    arguments: tuple[Term, ...]


def make_notion(name: str, build_body: Callable[..., Term], *arguments: Term) -> Term:
    """Returns the notion `name` at `arguments`. `build_body` returns its meaning at one symbol for each of them."""
    parameters = [make_symbol(f"#{name}{index}", argument.sort) for index, argument in enumerate(arguments)]
    return abstract_symbols(parameters, build_body(*parameters), _TITLE_PREFIX + name)(*arguments)


def match_notion(term: Term) -> Notion | None:
    """Returns the name and the arguments of `term`, or None if it is not the use of a notion."""
    if is_redex(term) and (title := term.args[0].data.title).startswith(_TITLE_PREFIX):
        return Notion(title.removeprefix(_TITLE_PREFIX), term.args[1:])
    return None


def make_binder(name: str, sort: Sort, build_body: Callable[[Term], Term]) -> Term:
    """Returns the lambda whose body is `build_body(variable)`, for a variable of `sort` that prints as `name`.

    Nested calls must use different values of `name`.
    """
    variable = make_symbol(add_suffix(name, "bound"), sort)
    return abstract_symbols([variable], build_body(variable))


def make_quantifier(op: str, name: str, sort: Sort, build_body: Callable[[Term], Term]) -> Term:
    """Returns the quantifier `op` over `make_binder(name, sort, build_body)`."""
    return make_op(op, make_binder(name, sort, build_body))
