"""Sets, encoded as predicates on vectors, and their projection symbols, which are uninterpreted."""

from checker.kernel.sorts import BOOL, VECTOR, Arrow
from checker.kernel.terms import Term, make_symbol
from checker.theories.gradients import get_point_sort

SET = Arrow((VECTOR,), BOOL)
PROJECTION = "proj"
_PREFIX = f"{PROJECTION} "


def make_projection_name(set_name: str) -> str:
    """Return the name of the projection symbol of the set `set_name`."""
    return _PREFIX + set_name


def make_projection_symbol(set_symbol: Term) -> Term:
    """Return the projection symbol of `set_symbol`. It is declared right after each set or family of sets."""
    assert isinstance(set_symbol.sort, Arrow)
    return make_symbol(
        make_projection_name(set_symbol.name), Arrow(set_symbol.sort.parameters, get_point_sort(set_symbol.sort))
    )


def is_projection_name(name: str) -> bool:
    """Return whether `name` is the name of a projection symbol."""
    return name.startswith(_PREFIX)


def match_projection(term: Term) -> Term | None:
    """Return the set symbol whose projection symbol is `term`, or None if `term` is not a projection symbol."""
    if term.op == "symbol" and isinstance(term.sort, Arrow) and is_projection_name(term.name):
        return make_symbol(term.name.removeprefix(_PREFIX), Arrow(term.sort.parameters, BOOL))
    return None
