"""Logarithms."""

from fractions import Fraction
from itertools import permutations
from typing import override

from checker.kernel.normal import expand_term
from checker.kernel.polynomials import make_polynomial_term, match_constant_polynomial, scale_polynomial
from checker.kernel.rules import Proof, combine_facts
from checker.kernel.sorts import INT, REAL
from checker.kernel.terms import Rational, Term, make_number
from checker.logic.polynomials import divide_exactly, expand_difference, remove_factors, split_by_atom
from checker.prove.core.atoms import (
    abstract_argument,
    get_argument,
    get_divisor,
    get_top_level_atoms,
    split_first_factor,
)
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import apply_congruence, get_polynomial
from checker.prove.core.rewriting import EliminationMode, Rewriter
from checker.prove.core.theory import Citation, Phase, Theory

MAX_COMPARED_LOGARITHMS = 5
FEW_LOGARITHMS = 3  # with at most this many, derived logarithms get the same rules as the others
_SMALL_PRIMES = (2, 3, 5, 7)
_DECOMPOSED_OPERATORS = ("exp", "pow", "mul")


class LogarithmTheory(Theory):
    """The sign of a logarithm, the logarithm of a product, and, in the analytic stages, monotonicity and concavity."""

    operators = ("log",)
    required_lemmas = (
        *("log_sign", "log_product", "log_inverse", "log_exp", "log_sqrt", "log_pow"),
        *("log_concave", "log_monotone"),
    )
    phase = Phase.RELATION

    @override
    def instantiate_axioms(self, branch: Branch, atom: Term, generation: int) -> None:
        argument = get_argument(atom)
        for name, values in _split_square(branch, argument) or _decompose_argument(argument):
            branch.add_derived(self.cite_lemma(branch, name, *values), generation)
        if argument.op == "add" and atom not in branch.derived_atoms and len(branch.atoms_by_head["log"]) > 1:
            self._clear_denominator(branch, atom, generation)

    def _clear_denominator(self, branch: Branch, atom: Term, generation: int) -> None:
        """Adds log(a + b/c) + log(c) = log(a c + b) for the `atom` log(a + b/c)."""
        argument = get_argument(atom)
        if not (inverse := next((part for part in get_top_level_atoms(argument) if part.op == "div"), None)):
            return
        rewriter, divisor = Rewriter(branch.signs, EliminationMode.ALL), get_divisor(inverse)
        numerator = make_polynomial_term(rewriter.reduce_polynomial(expand_term(argument * divisor)))
        if inverse in get_top_level_atoms(numerator) or numerator.depth > argument.depth:
            return
        difference = expand_difference(argument * divisor, numerator)
        if difference and (equality := rewriter.prove_zero(difference)):
            branch.add_derived(self.cite_lemma(branch, "log_product", argument, divisor), generation)
            function = abstract_argument(atom, 0, REAL)
            branch.add_derived(apply_congruence(argument * divisor, numerator, function, equality), generation)

    @override
    def prove_sign(self, branch: Branch, atom: Term) -> Proof | None:
        return self.prove_sign_by_lemmas(branch, atom, ("log_sign",))

    @override
    def propagate(self, branch: Branch) -> None:
        for atom in branch.get_relevant_atoms("log"):
            self._substitute_argument(branch, atom)
        logarithms, derived = _select_logarithms(branch), branch.derived_atoms
        ranked = sorted(logarithms, key=lambda atom: (branch.atoms[atom], atom in derived))
        for first, second in permutations(ranked[:MAX_COMPARED_LOGARITHMS], 2):
            self._compare_logarithms(branch, first, second, len(logarithms) <= FEW_LOGARITHMS)

    def _substitute_argument(self, branch: Branch, atom: Term) -> None:
        """Adds log(a) = log(b) for the `atom` log(a), if a = b and b has a logged factor, a power or a product."""
        argument = get_argument(atom)
        logged = set(map(get_argument, branch.get_closed_atoms("log")))
        for fact in branch.signs.bounds.get((argument,), ()):
            coefficient, remainder = split_by_atom(get_polynomial(fact), argument)
            if fact.conclusion.op != "eq" or not (slope := match_constant_polynomial(coefficient)) or not remainder:
                continue
            if not self.applied_rules.add_if_new("substitute", argument, fact):
                continue
            value = make_polynomial_term(scale_polynomial(remainder, -1 / Fraction(slope)))
            parts = get_top_level_atoms(value)
            if (
                fact.hypotheses - branch.context.cited_lemmas.keys()
                and branch.derived_atoms.isdisjoint(parts)
                and any(part in logged or part.op in ("exp", "pow", "prod") for part in parts)
            ):
                equality = combine_facts([], [(fact, make_number(1 / Fraction(slope)))])
                congruence = apply_congruence(argument, value, abstract_argument(atom, 0, REAL), equality)
                branch.add_derived(congruence, branch.literals.get(fact, 1))

    def _compare_logarithms(self, branch: Branch, first: Term, second: Term, has_few_logarithms: bool) -> None:
        """Relates `first` to `second` if its argument is a multiple of the other; and by the analytic lemmas."""
        left, right, generation = get_argument(first), get_argument(second), branch.get_generation(first, second)
        is_new_divisor = right.op == "add" and self.applied_rules.add_if_new("divide", first, second)
        if is_new_divisor and (quotient := divide_exactly(expand_term(left), expand_term(right))):
            branch.add_derived(
                self.cite_lemma(branch, "log_product", right, make_polynomial_term(quotient)), generation
            )
        if not branch.analytic or _is_decomposed(branch, first) or _is_decomposed(branch, second):
            return
        if not left.op == right.op == "number" and self.applied_rules.add_if_new("compare", first, second):
            if has_few_logarithms or branch.derived_atoms.isdisjoint((first, second)):
                branch.add_derived(
                    self.cite_lemma(branch, "log_concave", left, right), generation + 1, splittable=False
                )
            lemma = self.cite_lemma(branch, "log_monotone", left, right)
            branch.add_derived(lemma, generation, splittable=branch.strategy.speculative_instances)


def find_integer_factor(value: Rational) -> int | None:
    """Returns the denominator of a fraction `value`, or a small proper prime factor of an integer, or None."""
    if value.denominator > 1:
        return value.denominator
    return next((prime for prime in _SMALL_PRIMES if value % prime == 0 and value > prime), None)


def _split_square(branch: Branch, argument: Term) -> list[Citation]:
    """Returns log(x² y) = log(x²) + log(y) if the product `argument` has such a factor x that may be negative."""
    if argument.op != "mul":
        return []
    [(monomial, coefficient)] = expand_term(argument).items()
    for atom in dict.fromkeys(monomial):
        if monomial.count(atom) > 1 and not branch.signs.prove_literal("ge", {(atom,): 1}):
            cofactor = {remove_factors(monomial, atom, atom): coefficient}
            if cofactor != {(): 1}:
                return [("log_product", (make_polynomial_term({(atom, atom): 1}), make_polynomial_term(cofactor)))]
    return []


def _decompose_argument(argument: Term) -> list[Citation]:
    """Returns the laws for the logarithm of `argument` if that is a product, inverse, root, power or exponential."""
    match argument.op:
        case "mul":
            return [("log_product", split_first_factor(argument))]
        case "number" if factor := find_integer_factor(argument.data):
            cofactor = make_number(argument.data // factor) if argument.sort == INT else argument
            return [("log_product", (cofactor, make_number(factor)))]
        case "div":
            return [("log_product", (argument, get_divisor(argument))), ("log_inverse", (get_divisor(argument),))]
        case "exp" | "sqrt" | "pow":
            return [(f"log_{argument.op}", argument.args)]
    return []


def _is_decomposed(branch: Branch, logarithm: Term) -> bool:
    """Returns whether a rule introduced `logarithm`, and another one expresses it by simpler terms."""
    return logarithm in branch.derived_atoms and get_argument(logarithm).op in _DECOMPOSED_OPERATORS


def _select_logarithms(branch: Branch) -> list[Term]:
    """Returns the active logarithms of `branch` that are worth comparing."""
    logarithms = [
        atom
        for atom in branch.get_closed_atoms("log", include_derived=True)
        if atom in branch.active_atoms and branch.atoms[atom] <= branch.round_number
        if atom not in branch.derived_atoms or get_argument(atom).op != "number"
    ]
    if len(logarithms) <= FEW_LOGARITHMS:
        return logarithms
    return [atom for atom in logarithms if not _is_decomposed(branch, atom)]
