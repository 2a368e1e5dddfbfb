"""Facts that say that a quadratic form is not negative: `psd`, `pd` and the order of matrices."""

from functools import lru_cache
from itertools import combinations
from typing import override

from checker.kernel.normal import expand_term, negate_formula, normalize_term
from checker.kernel.rules import Proof, assume_formula, eliminate_disjunction
from checker.kernel.sorts import REAL, Sort, get_spaces, is_matrix, is_vector, make_vector_sort
from checker.kernel.terms import Term, abstract_symbols, make_op, make_symbol, make_zero
from checker.logic.destructors import get_bound_sort, get_disjuncts
from checker.prove.core.atoms import is_matrix_product, strip_matrices
from checker.prove.core.branch import Branch
from checker.prove.core.context import instantiate_cached
from checker.prove.core.derived_rules import (
    apply_congruence,
    combine_linearly,
    discharge_premises,
    generalize_proof,
    get_polynomial,
    prove_by_contradiction,
    refute_by_negation,
)
from checker.prove.core.formulas import get_left_side, get_placeholder, make_literal, open_universal
from checker.prove.core.theory import Phase, Theory
from checker.prove.quantifiers.instance_candidates import get_vector_atoms
from checker.prove.theories.coordinates.simplification import has_matrix_algebra
from checker.prove.theories.coordinates.words import get_word

MAX_FORMS = 4
MAX_POINTS = 4  # whose differences are instances


class QuadraticFormTheory(Theory):
    """A positive definite form is not negative. A form is also used at images that the goal does not contain."""

    required_lemmas = ("discriminant",)
    phase = Phase.SUBSTITUTION

    @override
    def propagate(self, branch: Branch) -> None:
        if not branch.universals or not has_matrix_algebra(branch):
            return
        for universal, generation in list(branch.universals.items()):
            if _match_form(universal.conclusion, "gt") and self.applied_rules.add_if_new("weaken", universal):
                branch.add_fact(_weaken_definiteness(universal), generation)
        if branch.round_number > 1 and not branch.signs_only:
            forms = [fact for fact in branch.universals if _match_form(fact.conclusion, "ge")]
            for form in forms[:MAX_FORMS]:
                self._instantiate_at_differences(branch, form)
                self._instantiate_at_images(branch, form)

    def _instantiate_at_images(self, branch: Branch, form: Proof) -> None:
        """Adds `form` at W v, for each vector v of the goal and each product Wᵀ M W in an equality."""
        equalities = branch.get_equalities(is_matrix)
        for word in [get_word(monomial[-1]) for equality in equalities for monomial in get_polynomial(equality)]:
            suffix = word[len(word) // 2 + 1 :]
            if len(word) % 2 == 0 or not suffix or normalize_term(make_op("transpose", word[0])) is not word[-1]:
                continue
            domain = make_vector_sort(get_spaces(word[-1].sort)[1])
            for vector in get_vector_atoms(branch, domain, 0)[:MAX_POINTS]:
                image = make_op("mul", *suffix, vector)
                is_new = not is_matrix_product(vector) and self.applied_rules.add_if_new(form, image)
                if is_new and image.sort == get_bound_sort(form.conclusion):
                    branch.add_fact(instantiate_cached(form, image), 1)

    def _instantiate_at_differences(self, branch: Branch, form: Proof) -> None:
        """Adds `form` at the differences of the goal's vectors and of their images under the goal's inverses."""
        points = _select_points(branch, get_bound_sort(form.conclusion))
        for first, second in combinations(points, 2):
            if is_matrix_product(second) and self.applied_rules.add_if_new(form, first, second):
                instances = [instantiate_cached(form, point) for point in (first, second, first - second)]
                branch.add_facts([*instances, _prove_cauchy_schwarz(branch, form, first, second)], 1)


def _select_points(branch: Branch, sort: Sort) -> list[Term]:
    """Returns the vectors of `sort` in the goal, and then their images under its inverses; none without an inverse."""
    inverses = [atom for atom in branch.get_closed_atoms("inverse") if branch.atoms[atom] == 0]
    vectors = [atom for atom in get_vector_atoms(branch, sort, 0) if not is_matrix_product(atom)]
    images = [
        normalize_term(inverse * vector)
        for inverse in inverses
        for vector in vectors
        if get_spaces(inverse.sort)[-1:] == get_spaces(sort)
        and normalize_term(make_op("inner", vector, inverse * vector)) in branch.atoms
    ]
    return [*vectors[: MAX_POINTS // 2], *images[: MAX_POINTS // 2]] if images else []


def _prove_cauchy_schwarz(branch: Branch, form: Proof, first: Term, second: Term) -> Proof | None:
    """Returns the Cauchy-Schwarz inequality of `form` at `first` and `second`, if the goal has a root or a product."""
    is_linear = all(
        sum(atom.op == "inner" for atom in monomial) < 2 and all(atom.op != "sqrt" for atom in monomial)
        for literal in branch.goal_literals[:1]
        for monomial in get_polynomial(literal)
    )
    if is_linear:
        return None
    scale = make_symbol("#scale", REAL)
    instance = instantiate_cached(form, scale * first + second)
    values = [get_left_side(instantiate_cached(form, point).conclusion) for point in (first, second, first + second)]
    lemma = branch.context.cite_lemma("discriminant", values[0], (values[2] - values[0] - values[1]) / 2, values[1])
    known = {fact.conclusion: fact for fact in (generalize_proof(scale, instance), instantiate_cached(form, first))}

    def refute_premise(disjunct: Term) -> Proof | None:
        fact = known.get(negate_formula(disjunct))
        return fact and refute_by_negation(disjunct, fact)

    return lemma and discharge_premises(lemma, refute_premise)


@lru_cache(maxsize=1024)
def _match_form(universal: Term, relation: str) -> bool:
    """Returns whether `universal` is q(x) >= 0 (for the `relation` ge) or x = 0 or q(x) > 0 (gt), for a form q."""
    variable = get_placeholder(universal)
    if not is_vector(variable.sort):
        return False
    *guards, conclusion = get_disjuncts(normalize_term(open_universal(universal)))
    expected = [normalize_term(make_op("eq", variable, make_zero(variable.sort)))] if relation == "gt" else []
    if guards != expected or conclusion.op != relation:
        return False
    factors = [[atom for atom in monomial if variable in atom.symbols] for monomial in expand_term(conclusion.args[0])]
    return all(
        [atom.op for atom in atoms] == ["inner"] and all(strip_matrices(vector) is variable for vector in atoms[0].args)
        for atoms in factors
    )


@lru_cache(maxsize=256)
def _weaken_definiteness(universal: Proof) -> Proof:
    """Returns q(x) >= 0 for all x, from the `universal` fact x = 0 or q(x) > 0."""
    vector = make_symbol("#vector", get_bound_sort(universal.conclusion))
    cases = instantiate_cached(universal, vector)
    is_zero, is_positive = map(assume_formula, cases.conclusion.args)
    form = get_left_side(is_positive.conclusion)
    goal = make_literal("ge", expand_term(form))
    negative = assume_formula(negate_formula(goal))
    vanishes = apply_congruence(vector, make_zero(vector.sort), abstract_symbols([vector], form), is_zero)
    refutations = [combine_linearly((1, negative), (1, fact)) for fact in (vanishes, is_positive)]
    return generalize_proof(vector, prove_by_contradiction(goal, eliminate_disjunction(cases, refutations)))
