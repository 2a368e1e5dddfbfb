"""Quantifiers over the integers whose range has no upper bound."""

from functools import cache

from checker.kernel.sorts import INT
from checker.kernel.terms import INDEX, Term, iter_subterms
from checker.logic.destructors import match_quantifier, match_relation


@cache
def find_unbounded_symbols(formula: Term) -> frozenset[Term]:
    """Return the symbols of `formula` that occur under an integer quantifier with no upper bound."""
    found: set[Term] = set()
    for term in iter_subterms(formula):
        quantifier = match_quantifier(term)
        if quantifier and quantifier.sort == INT and not any(map(_is_upper_bound, quantifier.guards)):
            found |= term.symbols
    return frozenset(found)


def _is_upper_bound(guard: Term) -> bool:
    """Return whether `guard` bounds the innermost bound variable from above."""
    match match_relation(guard):
        case ("le" | "lt", smaller, _) | ("ge" | "gt", _, smaller):
            return smaller is INDEX
    return False
