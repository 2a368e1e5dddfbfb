"""Norms other than the Euclidean one: by coordinates, of matrices, and declared ones with their duals."""

from collections.abc import Iterator
from itertools import permutations, product
from typing import override

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.polynomials import Polynomial, make_polynomial_term
from checker.kernel.rules import Proof
from checker.kernel.sorts import get_spaces, is_matrix, make_vector_sort
from checker.kernel.terms import ONE, ZERO, Term, join_terms, make_op
from checker.logic.polynomials import get_atoms
from checker.prove.core.atoms import get_argument, is_matrix_product
from checker.prove.core.branch import Branch
from checker.prove.core.context import instantiate_cached
from checker.prove.core.derived_rules import discharge_premises, get_polynomial, refute_by_negation, split_conjunction
from checker.prove.core.formulas import get_left_side
from checker.prove.core.theory import Phase, Theory
from checker.prove.quantifiers.dimensions import get_dimension_facts, get_norm_facts
from checker.prove.quantifiers.instance_candidates import get_branch_vectors
from checker.prove.theories.coordinates.citations import cite_dimensional_lemma, select_present_conjuncts
from checker.prove.theories.coordinates.conversion import add_equalities, get_value, make_rule, rewrite_polynomial
from checker.prove.theories.coordinates.norm_uses import NormUse, find_norm_uses
from checker.prove.theories.scalars.extrema import add_greatest_axioms, is_sup_norm
from checker.prove.theories.vectors.inner_products import is_product_used
from checker.prove.theories.vectors.norms import MAX_NORMS, find_factors
from checker.theories.norms import match_norm_assumption

_VECTOR_KINDS = ("one", "sup", "declared", "dual")
_KINDS = (*_VECTOR_KINDS, "operator", "frobenius")  # that have the three laws of a norm as lemmas
_DUAL_LEMMAS = frozendict({("one", "sup"): "holder_bounds", ("dual", "declared"): "dual_bounds"})
_MAX_PARTS = 3
_MAX_PAIRS = 4  # with more pairs of dual norms, only those whose inner product is in use are bounded
_MAX_IMAGES = 6  # vectors at which a matrix norm is applied

type _Citation = tuple[str, tuple[Term, ...]]


class GeneralNormTheory(Theory):
    """The sign, homogeneity and triangle inequality of each norm; Hölder's inequality; comparisons between norms."""

    required_lemmas = (
        *(f"{kind}_{law}" for kind in _KINDS for law in ("nonnegative", "multiple", "triangle")),
        *_DUAL_LEMMAS.values(),
        *(f"{kind}_definite" for kind in _VECTOR_KINDS),
        *("norm_comparisons", "holder_powers", "operator_image", "transpose_image", "symmetric_norm"),
        *("image_bounds", "matrix_norm_comparisons", "product_bounds", "trace_bounds"),
    )
    phase = Phase.SUBSTITUTION

    @override
    def propagate(self, branch: Branch) -> None:
        facts = branch.context.task.facts
        if not get_dimension_facts(facts) and not get_norm_facts(facts):
            return
        if self.applied_rules.add_if_new("assumptions"):
            _record_norm_assumptions(branch)
        self._open_sup_norms(branch)
        if not self.applied_rules.add_if_new("atoms", len(branch.active_atoms), branch.round_number):
            return
        uses = find_norm_uses(branch)
        for use, generation in uses.items():
            if use.kind in _KINDS:
                self._add_lemma(branch, f"{use.kind}_nonnegative", (*use.parameters, use.operand), generation)
            if use.kind in _VECTOR_KINDS:
                self._add_lemma(branch, f"{use.kind}_definite", (*use.parameters, use.operand), generation)
        if branch.signs_only or not uses:
            return
        uses = dict(list(uses.items())[: 2 * MAX_NORMS])
        self._bound_products(branch, uses)
        for use in [use for use in uses if use.kind == "operator"]:
            self._bound_images(branch, use.operand, uses[use])
        for kind, parameters in dict.fromkeys((use.kind, use.parameters) for use in uses if use.kind in _KINDS):
            related = [use for use in uses if (use.kind, use.parameters) == (kind, parameters)]
            self._bound_combinations(branch, {use: uses[use] for use in related[:MAX_NORMS]})
        for name, values in _generate_comparisons(branch, list(uses)):
            if self.applied_rules.add_if_new(name, values, branch.round_number):
                lemma = cite_dimensional_lemma(branch.context, branch.signs, name, *values)
                branch.add_derived(select_present_conjuncts(branch, lemma), 1)
        if branch.strategy.speculative_instances:
            self._attain_dual_norms(branch, uses)

    def _open_sup_norms(self, branch: Branch) -> None:
        """Relates each sup norm to its coordinates, once a coordinate is in use or the laws of norms have failed."""
        if branch.round_number > 1 or branch.get_closed_atoms("basis"):
            for atom in branch.get_closed_atoms("greatest", include_derived=True):
                if atom in branch.active_atoms and is_sup_norm(atom) and self.applied_rules.add_if_new("open", atom):
                    add_greatest_axioms(branch, atom, branch.atoms[atom])

    def _add_lemma(self, branch: Branch, name: str, values: tuple[Term, ...], generation: int) -> None:
        """Adds, once, the lemma `name` at `values`. A premise that is an equality of vectors is proved by rewriting."""

        def refute_premise(disjunct: Term) -> Proof | None:
            if disjunct.op == "ne" and get_spaces(get_left_side(disjunct).sort):
                equality = _prove_zero(branch, get_left_side(disjunct))
                return equality and refute_by_negation(disjunct, equality)
            return branch.signs.refute_formula(disjunct)

        if self.applied_rules.add_if_new(name, values):
            lemma = cite_dimensional_lemma(branch.context, branch.signs, name, *values)
            conclusion = lemma and discharge_premises(lemma, refute_premise)
            branch.add_derived(conclusion or lemma, generation, splittable=bool(conclusion))

    def _bound_images(self, branch: Branch, matrix: Term, generation: int) -> None:
        """Bounds each norm of an image under `matrix` or its transpose, also one that an equality hides."""
        transpose = normalize_term(make_op("transpose", matrix))
        for norm in branch.get_relevant_atoms("norm"):
            image = get_argument(norm)
            if is_matrix_product(image) and image.args[0] in (matrix, transpose):
                factor, vector = image.args
                branch.activate_atoms(normalize_term(make_op("norm", vector)), branch.atoms[norm])
                name = "operator_image" if factor is matrix else "transpose_image"
                self._add_lemma(branch, name, (matrix, vector), generation)
        rewriter = branch.get_rewriter()
        vectors = [get_argument(norm) for norm in branch.get_relevant_atoms("norm")[:MAX_NORMS]]
        reduced = [rewriter.reduce_polynomial(expand_term(vector)) for vector in vectors]
        for vector in [vector for vector in vectors if get_spaces(vector.sort) == get_spaces(matrix.sort)[1:]]:
            images = [rewriter.reduce_polynomial(expand_term(matrix * vector * sign)) for sign in (1, -1)]
            if any(image in reduced for image in images):
                branch.activate_atoms(normalize_term(make_op("norm", matrix * vector)), generation)
                self._add_lemma(branch, "operator_image", (matrix, vector), generation)
        if any(atom.args[0] in (matrix, normalize_term(-matrix)) for atom in branch.get_closed_atoms("rayleigh")):
            self._add_lemma(branch, "symmetric_norm", (matrix,), generation)

    def _bound_products(self, branch: Branch, uses: dict[NormUse, int]) -> None:
        """Adds Hölder's inequality, or its counterpart for traces, for the pairs of `uses` that are dual."""
        pairs = [
            (first, second)
            for first, second in product(uses, repeat=2)
            if first.operand.sort == second.operand.sort and (first.kind, second.kind) in _DUAL_LEMMAS
        ]
        for first, second in pairs:
            if len(pairs) <= _MAX_PAIRS or is_product_used(branch, first.operand, second.operand):
                values = (*first.parameters, first.operand, second.operand)
                self._add_lemma(branch, _DUAL_LEMMAS[first.kind, second.kind], values, max(uses[first], uses[second]))
        for kind in ("power", "frobenius"):
            for first, second in permutations([use for use in uses if use.kind == kind][:_MAX_PARTS], 2):
                operands = (first.operand, second.operand)
                if kind == "power":
                    self._add_lemma(branch, "holder_powers", (*first.parameters, *second.parameters, *operands), 1)
                elif first.operand.key < second.operand.key:
                    self._add_lemma(branch, "trace_bounds", operands, 1)
                    self._add_lemma(branch, "trace_bounds", (operands[0], make_op("transpose", operands[1])), 1)

    def _bound_combinations(self, branch: Branch, uses: dict[NormUse, int]) -> None:
        """Bounds each of `uses`, which have one norm, whose operand is a combination of the operands of others."""
        rewriter = branch.get_rewriter()
        operands = {
            use: rewriter.reduce_polynomial(get_value(use.operand, _replace_summands(branch, use.operand)))
            for use in uses
        }
        for whole in [use for use in uses if uses[use] < branch.round_number or not operands[use]]:
            if not operands[whole]:
                values = (*whole.parameters, whole.operand, ZERO, whole.operand)
                self._add_lemma(branch, f"{whole.kind}_multiple", values, uses[whole])
                continue
            others = [use for use in uses if use is not whole and operands[use]]
            for part_count in range(1, _MAX_PARTS + 1) if uses[whole] == 0 else [1]:
                for parts in permutations(others[: MAX_NORMS - part_count], part_count):
                    key = ("combination", whole, frozenset(parts))
                    if key not in self.applied_rules and (
                        factors := find_factors(operands[whole], [operands[part] for part in parts], rewriter)
                    ):
                        self.applied_rules.add(key)
                        generation = max(uses[use] for use in (whole, *parts))
                        self._bound_combination(branch, whole, dict(zip(parts, factors, strict=True)), generation)
        branch.context.budget.spend(len(uses) ** 2 // 2)

    def _bound_combination(
        self, branch: Branch, whole: NormUse, factors: dict[NormUse, Polynomial], generation: int
    ) -> None:
        """Bounds the norm `whole`, whose operand is the sum of those of the uses in `factors`, times those."""
        summands = [make_polynomial_term(factor) * part.operand for part, factor in factors.items()]
        total = whole.operand
        for position, (part, factor) in enumerate(factors.items()):
            summand, remainder = summands[position], summands[position + 1 :]
            if remainder:
                values = (*whole.parameters, total, summand, total := join_terms("add", remainder, ONE))
                self._add_lemma(branch, f"{whole.kind}_triangle", values, generation)
            elif position == 0:
                summand = total
            values = (*whole.parameters, summand, make_polynomial_term(factor), part.operand)
            self._add_lemma(branch, f"{whole.kind}_multiple", values, generation)

    def _attain_dual_norms(self, branch: Branch, uses: dict[NormUse, int]) -> None:
        """Names a vector of the unit ball at which each dual norm of the goal is attained."""
        for fact in get_norm_facts(branch.context.task.facts):
            attainment = split_conjunction(branch.context.assume_lemma(fact))[-1]
            for use in [use for use in uses if use.kind == "dual" and uses[use] == 0]:
                is_own = use.parameters == match_norm_assumption(fact.formula)
                if is_own and self.applied_rules.add_if_new("attain", use):
                    branch.add_fact(instantiate_cached(attainment, use.operand), 1)


def _replace_summands(branch: Branch, operand: Term) -> Proof | None:
    """Returns the rewriting of `operand` by the equalities of `branch` that substitution leaves out, or None.

    Each replaces one summand: a sum, or else a vector that also occurs in a product.
    """
    rules: dict[Term, Proof] = {}
    for equality in branch.get_rewriter().unoriented:
        atoms = [atom for atom in get_atoms(get_polynomial(equality)) if atom.sort == operand.sort]
        pivot = min(atoms, key=lambda atom: (atom.op != "sum", atom.depth), default=None)
        if pivot and rules.keys().isdisjoint(atoms) and (rule := make_rule(pivot, equality)):
            rules[pivot] = rule
    return rewrite_polynomial(expand_term(operand), rules.get, branch.context.budget.spend)


def _prove_zero(branch: Branch, operand: Term) -> Proof | None:
    """Returns that the vector or matrix `operand` is 0, if the equalities of `branch` rewrite it to 0; or None."""
    replacement = _replace_summands(branch, operand)
    if not (remainder := get_value(operand, replacement)):
        return replacement
    substitution = branch.get_rewriter().prove_zero(remainder)
    return substitution and add_equalities(replacement, substitution)


def _record_norm_assumptions(branch: Branch) -> None:
    """Lets the axioms of the declared norms discharge premises. Only an exhaustive strategy instantiates them."""
    for fact in get_norm_facts(branch.context.task.facts):
        for axiom in split_conjunction(branch.context.assume_lemma(fact)):
            if branch.strategy.exhaustive:
                branch.add_fact(axiom, 1)
            else:
                branch.signs.add_fact(axiom)


def _generate_comparisons(branch: Branch, uses: list[NormUse]) -> Iterator[_Citation]:
    """Yields the lemmas that may relate `uses` to other quantities of `branch`."""
    matrices = list(dict.fromkeys(use.operand for use in uses if is_matrix(use.operand.sort)))
    for use in uses:
        if use.kind in ("one", "sup"):
            yield "norm_comparisons", (use.operand,)
    for matrix in matrices:
        yield "matrix_norm_comparisons", (matrix,)
        domain = make_vector_sort(get_spaces(matrix.sort)[1])
        for vector in get_branch_vectors(branch, domain, 1)[:_MAX_IMAGES]:
            yield "image_bounds", (matrix, vector)
    for left, right in product(matrices, repeat=2):
        if get_spaces(left.sort)[1] == get_spaces(right.sort)[0] and normalize_term(left * right) in matrices:
            yield "product_bounds", (left, right)
