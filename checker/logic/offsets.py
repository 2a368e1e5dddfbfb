"""Terms that differ by a constant, such as the indices `k` and `k + 1`."""

from checker.kernel.normal import expand_term
from checker.kernel.polynomials import match_constant_polynomial
from checker.kernel.sorts import INT
from checker.kernel.terms import Rational, Term
from checker.logic.polynomials import expand_difference


def get_constant_value(term: Term) -> Rational | None:
    """Return the value of `term` if its normal form is a number, and otherwise None."""
    return match_constant_polynomial(expand_term(term))


def get_constant_offset(term: Term, base: Term) -> Rational | None:
    """Return `term - base` if its normal form is a number, and otherwise None."""
    return match_constant_polynomial(expand_difference(term, base))


def match_index_offset(term: Term) -> tuple[Term, int] | None:
    """Return (k, c) if `term` equals k + c for an integer symbol k and an integer c, and otherwise None."""
    if len(term.symbols) != 1:
        return None
    [index] = term.symbols
    if index.sort != INT:
        return None
    offset = get_constant_offset(term, index)
    if offset is None or offset.denominator != 1:
        return None
    return index, int(offset)


def add_offset(term: Term, offset: Rational) -> Term:
    """Return `term + offset` as an author writes it: `k + 1`, `k` or `k - 1`."""
    if offset > 0:
        return term + offset
    if offset < 0:
        return term - (-offset)
    return term
