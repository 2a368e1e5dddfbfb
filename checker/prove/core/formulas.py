"""Destructors for normal formulas. A *literal* compares a polynomial with 0; a *universal* starts with `forall`."""

from functools import cache
from typing import NamedTuple

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.polynomials import Polynomial, make_polynomial_term, scale_polynomial
from checker.kernel.sorts import BOOL, INT, REAL, SCALARS, Arrow
from checker.kernel.terms import ZERO, Rational, Term, iter_subterms, make_term
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_bound_sort, get_disjuncts
from checker.logic.traversal import has_operator
from checker.prove.core.atoms import make_placeholder

INEQUALITIES = ("ge", "gt")
COMPARISONS = ("ge", "gt", "eq", "ne")


class LinearForm(NamedTuple):
    """`slope` times a variable, plus `offset`."""

    slope: Rational
    offset: Polynomial


def get_left_side(literal: Term) -> Term:
    """Returns the term that `literal` compares with 0."""
    return literal.args[0]


def is_scalar_literal(formula: Term, *relations: str) -> bool:
    """Returns whether `formula` compares a scalar with 0 by one of `relations`."""
    return formula.op in relations and formula.args[0].sort in SCALARS


def make_literal(relation: str, polynomial: Polynomial) -> Term:
    """Returns the normal formula that compares the scalar `polynomial` with 0 by `relation`."""
    return normalize_term(make_term(relation, (make_polynomial_term(polynomial, REAL), ZERO)))


@cache
def is_index_constraint(formula: Term) -> bool:
    """Returns whether `formula` only compares integer variables, and has no disequality."""
    values = [term for term in iter_subterms(formula) if term.sort != BOOL and term.op != "lambda"]
    return all(term.sort == INT and term.op != "apply" for term in values) and not has_operator(formula, "ne")


def match_linear(term: Term, variable: Term) -> LinearForm | None:
    """Returns `term` as a nonzero number times `variable` plus an offset without it, or None."""
    if term.loose or variable not in term.symbols or term.sort == BOOL or isinstance(term.sort, Arrow):
        return None
    polynomial = expand_term(term)
    offset = {monomial: coefficient for monomial, coefficient in polynomial.items() if monomial != (variable,)}
    if len(offset) == len(polynomial) or any(variable in atom.symbols for monomial in offset for atom in monomial):
        return None
    return LinearForm(polynomial[variable,], offset)


@cache
def get_placeholder(universal: Term) -> Term:
    """Returns the symbol that stands for the variable of `universal` in `open_universal`."""
    return make_placeholder(get_bound_sort(universal))


@cache
def open_universal(universal: Term) -> Term:
    """Returns the body of `universal` at its placeholder, without normalizing it."""
    return instantiate_binder(universal, get_placeholder(universal))


@cache
def get_quantifier_range(universal: Term) -> tuple[Term | None, Term | None]:
    """Returns the least and the greatest integer that the guards of `universal` admit; None where it has no guard."""
    lower = upper = None
    variable = get_placeholder(universal)
    if variable.sort != INT:
        return None, None
    for guard in get_disjuncts(open_universal(universal)):
        if guard.op == "gt" and (form := match_linear(get_left_side(guard), variable)) and form.slope in (1, -1):
            limit = make_polynomial_term(scale_polynomial(form.offset, -form.slope))
            if limit.sort == INT and form.slope < 0:
                lower = lower or limit
            elif limit.sort == INT:
                upper = upper or limit
    return lower, upper
