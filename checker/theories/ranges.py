"""Quantification over integer ranges, encoded as guards.

`lower..upper` is `lower <= index and index <= upper`; `lower..` and `nat` are `lower <= index`.
"""

from typing import NamedTuple

from checker.kernel.sorts import INT
from checker.kernel.terms import Term, make_between, make_op, quantify_symbols
from checker.logic.destructors import get_conjuncts
from checker.logic.traversal import has_subterm


class Range(NamedTuple):
    """An inclusive range of integers. `upper` is None if the range is unbounded above."""

    lower: Term
    upper: Term | None


def make_range_forall(index: Term, lower: Term, upper: Term, formula: Term) -> Term:
    """Return the formula that says that `formula` holds for each value of the symbol `index` in `lower..upper`."""
    return quantify_symbols("forall", [index], make_op("implies", make_between(lower, index, upper), formula))


def match_range_guard(guard: Term, index: Term) -> Range | None:
    """Return the range to which `guard` restricts the symbol `index`, or None if `guard` has another shape.

    Both bounds must be integers that do not depend on `index`.
    """
    conjuncts = get_conjuncts(guard)
    if index.sort != INT or any(conjunct.op != "le" for conjunct in conjuncts):
        return None

    def is_bound(term: Term) -> bool:
        return term.sort == INT and not has_subterm(term, index)

    match [conjunct.args for conjunct in conjuncts]:
        case [(lower, variable)] if variable is index and is_bound(lower):
            return Range(lower, None)
        case [(lower, first), (second, upper)] if first is second is index and is_bound(lower) and is_bound(upper):
            return Range(lower, upper)
    return None
