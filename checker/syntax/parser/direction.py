"""Decides whether an elided range, such as that of `x_n + ... + x_k`, ascends or descends."""

from collections.abc import Iterable, Iterator
from itertools import combinations

from checker.kernel.normal import expand_term
from checker.kernel.polynomials import match_constant_polynomial
from checker.kernel.sorts import INT
from checker.kernel.terms import Rational, Term
from checker.logic.destructors import flatten_operands
from checker.logic.offsets import get_constant_offset

ASCENDING, DESCENDING = 1, -1
_MAX_FIRST_INDEX = 2  # a numeral up to this is the lower end of a range, whatever is assumed


def infer_direction(first: Term, last: Term, assumptions: Iterable[Term]) -> int | None:
    """Return ASCENDING or DESCENDING for the integers from `first` to `last`, or None if it cannot be decided.

    The signs in `last - first` decide `1..n` and `k..k+n`. Only `assumptions` can decide `n..k`.
    """
    difference = expand_term(last - first)
    if (constant := match_constant_polynomial(difference)) is not None:
        return DESCENDING if constant < 0 else ASCENDING
    signs = {ASCENDING if coefficient > 0 else DESCENDING for monomial, coefficient in difference.items() if monomial}
    numerals = [end.data for end in (first, last) if end.op == "number"]
    if len(signs) == 1 and all(value <= _MAX_FIRST_INDEX for value in numerals):
        return signs.pop()
    nonnegative = [term for formula in assumptions for term in _find_nonnegative_terms(formula)]
    nonnegative += [left + right for left, right in combinations(nonnegative, 2)]
    bounds = {
        ASCENDING: _find_lower_bound(last - first, nonnegative),
        DESCENDING: _find_lower_bound(first - last, nonnegative),
    }
    # A bound of -1 admits the empty range, as in `x_{k+1} + ... + x_n` with k <= n.
    stated = {direction: bound for direction, bound in bounds.items() if bound is not None and bound >= -1}
    if stated:
        return max(stated, key=stated.__getitem__)
    return signs.pop() if len(signs) == 1 else None


def _find_lower_bound(term: Term, nonnegative: Iterable[Term]) -> Rational | None:
    """Return the largest constant by which `term` exceeds one of the `nonnegative` terms, or None."""
    differences = (get_constant_offset(term, other) for other in nonnegative)
    return max((difference for difference in differences if difference is not None), default=None)


def _find_nonnegative_terms(formula: Term) -> Iterator[Term]:
    """Yield a nonnegative term for each integer comparison among the conjuncts of `formula`."""
    for conjunct in flatten_operands(formula, "and"):
        if conjunct.op in ("le", "lt", "ge", "gt", "eq") and all(side.sort == INT for side in conjunct.args):
            smaller, larger = reversed(conjunct.args) if conjunct.op in ("ge", "gt") else conjunct.args
            yield larger - smaller - (1 if conjunct.op in ("lt", "gt") else 0)
            if conjunct.op == "eq":
                yield smaller - larger
