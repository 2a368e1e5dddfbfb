"""Squares that the goal suggests, and quadratic forms."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import product
from typing import override

from checker.kernel.normal import expand_term, negate_formula
from checker.kernel.operators import LINEAR_BINDERS
from checker.kernel.polynomials import (
    Polynomial,
    add_polynomials,
    make_polynomial_term,
    match_constant_polynomial,
    multiply_polynomials,
    scale_polynomial,
)
from checker.kernel.rules import Proof, assume_formula, combine_facts, discharge_negation
from checker.kernel.sorts import is_vector
from checker.kernel.terms import ONE, Term
from checker.logic.polynomials import divide_exactly, remove_factors, subtract_polynomials
from checker.prove.core.atoms import get_base, get_exponent
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import get_polynomial, is_constant_fact, prove_square_nonnegative
from checker.prove.core.formulas import COMPARISONS, INEQUALITIES, is_scalar_literal, make_literal
from checker.prove.core.theory import Phase, Theory

MAX_FORM_SIZE = 12  # variables of a quadratic form
MAX_SQUARE_TERMS = 12  # monomials under one square


class SquareTheory(Theory):
    """The squares written in the goal, those that complete it, and the goal divided by a nonnegative factor."""

    phase = Phase.RELATION

    @override
    def propagate(self, branch: Branch) -> None:
        for term in branch.written_terms:
            if term.op == "norm" or _is_even_power_of_sum(term):
                if self.applied_rules.add_if_new("square", term.args[0]):
                    branch.add_derived(prove_square_nonnegative(term.args[0]), 0)
            elif term.op in LINEAR_BINDERS and is_vector(term.sort) and self.applied_rules.add_if_new("square", term):
                branch.add_derived(prove_square_nonnegative(term), 1)
        for fact in branch.goal_literals:
            if is_scalar_literal(fact.conclusion, *COMPARISONS) and self.applied_rules.add_if_new("complete", fact):
                squares = complete_squares(scale_polynomial(get_polynomial(fact), -1))
                branch.add_derived(list(map(prove_square_nonnegative, squares)), 1)
        if branch.goal_literals and branch.goal_literals[0].conclusion.op == "gt":
            self._cancel_factor(branch, branch.goal_literals[0])

    def _cancel_factor(self, branch: Branch, fact: Proof) -> None:
        """Derives q > 0 from the goal literal `fact`, s q > 0, and a literal s >= 0, and makes it the main one."""
        polynomial = get_polynomial(fact)
        for factor in [other for other in branch.literals if other.conclusion.op in INEQUALITIES and other is not fact]:
            divisor = get_polynomial(factor)
            if not 1 < len(divisor) < len(polynomial) or not self.applied_rules.add_if_new("cancel", fact, factor):
                continue
            if quotient := divide_exactly(polynomial, divisor):
                goal = make_literal("gt", quotient)
                cancelled = discharge_negation(
                    goal, combine_facts([(1, [fact], ()), (1, [factor, assume_formula(negate_formula(goal))], ())], [])
                )
                branch.add_fact(cancelled, 0)
                if not is_constant_fact(cancelled):
                    branch.set_goal_literals(cancelled, *branch.goal_literals)
                return


def _is_even_power_of_sum(term: Term) -> bool:
    if term.op != "pow":
        return False
    exponent = get_exponent(term).data
    return type(exponent) is int and exponent % 2 == 0 and len(expand_term(get_base(term))) > 1


def complete_squares(polynomial: Polynomial) -> Iterator[Term]:
    """Yields the terms whose squares make up the quadratic part of `polynomial`, by symmetric elimination.

    In a form over vectors the coefficients may contain parameters; a pivot with parameters is not eliminated.
    """
    form = _make_quadratic_form(polynomial)
    if len(form) > MAX_FORM_SIZE:
        return
    for pivot in sorted(
        form,
        key=lambda variable: (variable is ONE, match_constant_polynomial(form[variable].get(variable, {})) is None),
    ):
        row = {
            variable: entry
            for variable, entry in form.pop(pivot).items()
            if entry and (variable is pivot or variable in form)
        }
        diagonal = row.get(pivot, {})
        if (
            len(row) > 1
            and any(value > 0 for value in diagonal.values())
            and sum(map(len, row.values())) <= MAX_SQUARE_TERMS
        ):
            factor = 1 / Fraction(max(diagonal.values()))
            yield make_polynomial_term(
                add_polynomials(
                    multiply_polynomials(scale_polynomial(entry, factor), expand_term(variable))
                    for variable, entry in row.items()
                )
            )
            if match_constant_polynomial(diagonal):
                for left, right in product([variable for variable in row if variable is not pivot], repeat=2):
                    update = scale_polynomial(multiply_polynomials(row[left], row[right]), factor)
                    form[left][right] = subtract_polynomials(form[left].get(right, {}), update)


def _make_quadratic_form(polynomial: Polynomial) -> dict[Term, dict[Term, Polynomial]]:
    """Returns the symmetric matrix of the quadratic part of `polynomial`, indexed by vectors, scalar atoms and ONE."""
    form: dict[Term, dict[Term, Polynomial]] = {}
    for monomial, coefficient in polynomial.items():
        match [atom for atom in monomial if atom.op == "inner"]:
            case [atom]:
                (left, right), parameters = atom.args, remove_factors(monomial, atom)
            case [] if len(monomial) <= 2:
                (left, right), parameters = (*monomial, ONE, ONE)[:2], ()
            case _:
                continue
        entry: Polynomial = {parameters: Fraction(coefficient, 1 if left is right else 2)}
        total = add_polynomials([form.get(left, {}).get(right, {}), entry])
        form.setdefault(left, {})[right] = form.setdefault(right, {})[left] = total
    return form
