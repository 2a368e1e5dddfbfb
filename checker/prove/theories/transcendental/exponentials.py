"""The sign of an exponential, and equalities between exponentials."""

import math
from fractions import Fraction
from typing import override

from checker.kernel.normal import expand_term
from checker.kernel.polynomials import Polynomial, add_polynomials, scale_polynomial
from checker.kernel.rules import Proof, combine_facts, instantiate_axiom
from checker.kernel.sorts import REAL
from checker.kernel.terms import ONE, ZERO, Term, join_terms, make_number, make_op
from checker.logic.polynomials import expand_difference, get_atoms
from checker.prove.core.atoms import abstract_argument, get_argument, get_top_level_atoms
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import apply_congruence, get_polynomial
from checker.prove.core.theory import Phase, Theory

MAX_RELATED_EXPONENTIALS = 16
MAX_RELATION_DEGREE = 12  # factors on both sides of a relation together


class ExponentialTheory(Theory):
    """exp(t) > 0, exp(log t) = t, and a product of exponentials for each linear relation between exponents."""

    operators = ("exp",)
    required_lemmas = ("exp_positive",)
    phase = Phase.RELATION

    @override
    def instantiate_axioms(self, branch: Branch, atom: Term, generation: int) -> None:
        exponent = get_argument(atom)
        for logarithm in [part for part in get_top_level_atoms(exponent) if part.op == "log"]:
            branch.activate_atoms(logarithm, generation, derived=True)
            if expand_term(exponent).get((logarithm,)) in (1, -1):
                branch.add_derived(instantiate_axiom("logarithm", logarithm.args), generation)

    @override
    def prove_sign(self, branch: Branch, atom: Term) -> Proof | None:
        return self.prove_sign_by_lemmas(branch, atom, ("exp_positive",))

    @override
    def propagate(self, branch: Branch) -> None:
        atoms = [
            atom
            for atom in branch.get_closed_atoms("exp", include_derived=True)
            if atom in branch.active_atoms and (get_argument(atom).op != "number" or atom not in branch.derived_atoms)
        ]
        if not atoms or not self.applied_rules.add_if_new("search", len(atoms), len(branch.literals)):
            return
        rewriter = branch.get_rewriter()
        exponents: dict[Term, Polynomial] = {}
        for atom in atoms:
            exponents[atom] = rewriter.reduce_polynomial(expand_term(get_argument(atom)))
            if all(len(monomial) == 1 and monomial[0].op == "log" for monomial in exponents[atom]):
                arguments = list(map(get_argument, get_atoms(exponents[atom])))
                if all(argument.op != "exp" for argument in arguments):
                    branch.add_derived(
                        [instantiate_axiom("logarithm", [argument]) for argument in arguments], branch.atoms[atom]
                    )
        self._relate_exponentials(branch, {atom: exponents[atom] for atom in atoms[:MAX_RELATED_EXPONENTIALS]})

    def _relate_exponentials(self, branch: Branch, exponents: dict[Term, Polynomial]) -> None:
        """Adds a relation for each atom of `exponents` whose exponent depends linearly on simpler ones."""
        basis: list[
            tuple[Polynomial, Polynomial]
        ] = []  # a reduced exponent, and its coefficients in terms of the atoms
        for atom in sorted(exponents, key=lambda atom: (len(exponents[atom]), get_argument(atom).op != "log")):
            exponent = exponents[atom]
            coefficients: Polynomial = {(atom,): 1}
            for row, row_coefficients in basis:
                pivot = next(iter(row))
                if pivot in exponent:
                    factor = -Fraction(exponent[pivot], row[pivot])
                    exponent = add_polynomials([exponent, scale_polynomial(row, factor)])
                    coefficients = add_polynomials([coefficients, scale_polynomial(row_coefficients, factor)])
            if exponent:
                basis.append((exponent, coefficients))
                continue
            coefficients = scale_polynomial(
                coefficients, math.lcm(*(value.denominator for value in coefficients.values()))
            )
            degree = sum(max(value, -value) for value in coefficients.values())
            if degree <= MAX_RELATION_DEGREE and self.applied_rules.add_if_new(
                "relation", frozenset(coefficients.items())
            ):
                left, right = (
                    [get_argument(other) for (other,), value in coefficients.items() for _ in range(int(value * sign))]
                    for sign in (1, -1)
                )
                if relation := _prove_products_equal(branch, left, right):
                    branch.add_derived(_solve_for_inverse(branch, relation) or relation, branch.atoms[atom])


def _prove_products_equal(branch: Branch, left: list[Term], right: list[Term]) -> Proof | None:
    """Returns that the products of exp over the exponents `left` and `right`, whose sums are equal, are equal."""
    multiples = []
    for sign, exponents in ((-1, left), (1, right)):
        for position in range(1, len(exponents)):
            cofactor = join_terms(
                "mul", [make_number(sign), *(make_op("exp", other) for other in exponents[position + 1 :])], ONE
            )
            multiples.append(
                (
                    instantiate_axiom("exp_add", [join_terms("add", exponents[:position], ZERO), exponents[position]]),
                    cofactor,
                )
            )
    left_sum, right_sum = join_terms("add", left, ZERO), join_terms("add", right, ZERO)
    if difference := expand_difference(left_sum, right_sum):
        if not (equality := branch.get_rewriter().prove_zero(difference)):
            return None
        function = abstract_argument(make_op("exp", left_sum), 0, REAL)
        multiples.append((apply_congruence(left_sum, right_sum, function, equality), ONE))
    multiples = [(fact, factor) for fact, factor in multiples if fact.conclusion.op == "eq"]
    return combine_facts([], multiples) if multiples else None


def _solve_for_inverse(branch: Branch, relation: Proof) -> Proof | None:
    """Returns exp(-a) = 1/exp(a), which gives a rewrite rule, if `relation` is exp(a) exp(-a) = 1; otherwise None."""
    polynomial = get_polynomial(relation) if relation.conclusion.op == "eq" else {}
    pair = next((monomial for monomial in polynomial if len(monomial) == len(set(monomial)) == 2), None)
    if len(polynomial) != 2 or () not in polynomial or not pair:
        return None
    kept, eliminated = sorted(
        pair, key=lambda atom: sum(value < 0 for value in expand_term(get_argument(atom)).values())
    )
    cancellation = branch.signs.prove_cancellation(make_op("div", 1, kept))
    return cancellation and combine_facts([], [(relation, ONE * polynomial[pair] / kept), (cancellation, -eliminated)])
