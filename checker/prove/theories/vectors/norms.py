"""Euclidean norms."""

from fractions import Fraction
from itertools import permutations
from typing import override

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.polynomials import Polynomial, make_polynomial_term, multiply_polynomials, scale_polynomial
from checker.kernel.rules import instantiate_axiom
from checker.kernel.sorts import is_vector
from checker.kernel.terms import ZERO, Term, make_op, make_zero
from checker.logic.polynomials import get_atoms, split_by_atom, subtract_polynomials
from checker.prove.core.atoms import collect_atoms, get_argument
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import prove_square_nonnegative, resolve_premise
from checker.prove.core.formulas import get_placeholder, open_universal
from checker.prove.core.rewriting import Rewriter
from checker.prove.core.theory import Phase, Theory

MAX_NORMS = 7  # that are related to each other
_MAX_PARTS = 3
_MAX_NORMS_FOR_THREE_PARTS = 5  # with more, the triangle inequality has two parts only


class NormTheory(Theory):
    """The square and the sign of a norm, the norm of a multiple, and the triangle inequality."""

    operators = ("norm",)
    required_lemmas = ("norm_of_multiple", "norm_of_three")
    phase = Phase.RELATION

    @override
    def instantiate_axioms(self, branch: Branch, atom: Term, generation: int) -> None:
        branch.add_derived(instantiate_axiom("norm", atom.args), generation)
        branch.add_derived(prove_square_nonnegative(get_argument(atom)), generation)

    @override
    def propagate(self, branch: Branch) -> None:
        """Bounds each norm whose vector is a linear combination of the vectors of up to three other norms."""
        self._activate_bounded_parts(branch)
        active = (atom for atom in branch.get_closed_atoms("norm") if atom in branch.active_atoms)
        norms = branch.sort_by_generation(active)[:MAX_NORMS]
        if len(norms) < 2 or "norm_of_three" not in branch.context.lemmas:
            return
        rewriter = branch.get_rewriter()
        vectors = {norm: rewriter.reduce_polynomial(expand_term(get_argument(norm))) for norm in norms}
        max_part_count = _MAX_PARTS if len(norms) <= _MAX_NORMS_FOR_THREE_PARTS else 2
        for whole in [norm for norm in norms if vectors[norm] and branch.atoms[norm] < branch.round_number]:
            others = [norm for norm in norms if norm is not whole and vectors[norm]]
            for part_count in range(1, max_part_count + 1) if branch.atoms[whole] == 0 else [1]:
                for parts in permutations(others[: MAX_NORMS - part_count], part_count):
                    key = ("combination", whole, frozenset(parts))
                    if key in self.applied_rules:
                        continue
                    if factors := find_factors(vectors[whole], [vectors[part] for part in parts], rewriter):
                        self.applied_rules.add(key)
                        self._add_bound(branch, whole, dict(zip(parts, factors, strict=True)), rewriter)
        branch.context.budget.spend(len(norms) ** 2 // 2)

    def _activate_bounded_parts(self, branch: Branch) -> None:
        """Activates the norms of the vectors that a norm of the goal combines, if a fact bounds the norms of a set."""
        for whole in branch.get_closed_atoms("norm"):
            vectors = [atom for atom in get_atoms(expand_term(get_argument(whole))) if is_vector(atom.sort)]
            if branch.atoms[whole] > 0 or not 1 < len(vectors) <= _MAX_PARTS or ("parts", whole) in self.applied_rules:
                continue
            self.applied_rules.add(("parts", whole))
            if any(_bounds_all_norms(universal.conclusion) for universal in branch.universals):
                for vector in vectors:
                    branch.activate_atoms(make_op("norm", vector), 0)

    def _add_bound(self, branch: Branch, whole: Term, factors: dict[Term, Polynomial], rewriter: Rewriter) -> None:
        """Bounds the norm `whole`, whose vector is the sum of the vectors of the norms in `factors` times those."""
        vector = get_argument(whole)
        residual = expand_term(vector)
        for part, factor in factors.items():
            residual = subtract_polynomials(residual, multiply_polynomials(factor, expand_term(get_argument(part))))
        if len(factors) == 1:
            ((part, factor),) = factors.items()
            lemma = self.cite_lemma(
                branch, "norm_of_multiple", vector, make_polynomial_term(factor), get_argument(part)
            )
        else:
            values = []
            for part, factor in factors.items():
                values += [make_polynomial_term(factor), _make_magnitude(branch, factor), get_argument(part)]
            lemma = self.cite_lemma(branch, "norm_of_three", vector, *values, ZERO, ZERO, make_zero(vector.sort))
        generation = branch.get_generation(whole, *factors)
        equality = rewriter.prove_zero(residual) if residual else None
        branch.add_derived(
            resolve_premise(lemma, equality) if lemma and equality else lemma, generation, splittable=False
        )
        for factor in factors.values():
            branch.activate_atoms(normalize_term(_make_magnitude(branch, factor)), generation, derived=True)


def _bounds_all_norms(universal: Term) -> bool:
    """Returns whether `universal` is about the norm of its vector variable, as ‖a‖ <= U for all a in C is."""
    variable = get_placeholder(universal)
    return is_vector(variable.sort) and make_op("norm", variable) in collect_atoms(open_universal(universal))


def find_factors(whole: Polynomial, parts: list[Polynomial], rewriter: Rewriter) -> list[Polynomial] | None:
    """Returns nonzero scalars with which the vectors `parts` add up to `whole`, or None.

    Each part must have a vector atom that no later part has.
    """
    factors = []
    for position, part in enumerate(parts):
        later_vectors = {monomial[-1] for other in parts[position + 1 :] for monomial in other}
        unscaled = (monomial[0] for monomial in part if len(monomial) == 1)
        pivot = next(
            (atom for atom in unscaled if atom not in later_vectors and len(split_by_atom(part, atom)[0]) == 1), None
        )
        if not pivot or not (coefficient := split_by_atom(whole, pivot)[0]):
            return None
        factors.append(multiply_polynomials(coefficient, {(): 1 / Fraction(part[pivot,])}))
        whole = rewriter.reduce_polynomial(subtract_polynomials(whole, multiply_polynomials(factors[-1], part)))
    return None if whole else factors


def _make_magnitude(branch: Branch, factor: Polynomial) -> Term:
    """Returns the absolute value of `factor`, without `abs` if its sign is known."""
    for sign in (1, -1):
        if branch.signs.prove_literal("ge", scale_polynomial(factor, sign)):
            return make_polynomial_term(scale_polynomial(factor, sign))
    return make_op("abs", make_polynomial_term(factor))
