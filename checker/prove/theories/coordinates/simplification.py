"""Equates each atom of a branch with its canonical form, and relates vectors to their coordinates."""

from collections.abc import Iterator
from functools import cache
from typing import override

from checker.kernel.normal import MAX_UNROLLED_LENGTH, normalize_term
from checker.kernel.polynomials import make_polynomial_term
from checker.kernel.rules import Proof, combine_facts
from checker.kernel.sorts import INT, SCALARS, Sort, get_spaces, is_matrix, is_vector, make_vector_sort
from checker.kernel.terms import INDEX, ONE, Term, join_terms, make_op, make_term
from checker.logic.destructors import get_head
from checker.logic.polynomials import get_atoms, split_by_atom
from checker.logic.traversal import find_subterms, has_operator
from checker.prove.core.atoms import get_inner_factorizations, is_matrix_product, strip_matrices
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import discharge_premises, get_polynomial
from checker.prove.core.formulas import get_left_side
from checker.prove.core.rewriting import EliminationMode, Rewriter
from checker.prove.core.theory import Phase, Theory
from checker.prove.quantifiers.dimensions import find_basis, get_dimension_facts
from checker.prove.theories.coordinates.citations import cite_dimensional_lemma
from checker.prove.theories.coordinates.simplifier import SIMPLIFIER_LEMMAS, Simplifier, expand_in_coordinates
from checker.prove.theories.coordinates.words import complete_equalities, get_word, select_leading_atom
from checker.theories.sign import make_sign

MAX_EQUALITIES = 24  # that are completed
MAX_AXES = 6  # basis vectors on which a vector equality is projected
MAX_EXPANDED_PRODUCTS = 6

_COMPLETION_WORK_DIVISOR = 4  # a completion is usually found in the cache


def has_matrix_algebra(branch: Branch) -> bool:
    """Returns whether `branch` has an inverse or a space with a dimension. Other branches skip this package."""
    return "inverse" in branch.atoms_by_head or bool(get_dimension_facts(branch.context.task.facts))


@cache
def _get_indexed_heads(formula: Term) -> tuple[Term, ...]:
    """Returns the symbols of the vectors and matrices of which `formula` has coordinates."""
    products = [product for product in find_subterms(formula, "inner") if has_operator(product, "basis")]
    factors = [factor for product in products for operand in product.args for factor in get_word(operand)]
    heads = (get_head(factor.args[0] if factor.op == "transpose" else factor) for factor in factors)
    return tuple(dict.fromkeys([*heads, *find_subterms(formula, "basis")]))


def collect_indexed_heads(branch: Branch) -> set[Term]:
    """Returns the basis vectors of the facts of `branch`, and the symbols of which those facts have coordinates."""
    facts = [*branch.literals, *branch.universals]
    return {head for fact in facts if fact.hypotheses for head in _get_indexed_heads(fact.conclusion)}


@cache
def _get_entry_symbols(formula: Term) -> frozenset[Term]:
    """Returns the symbols of the matrices of which `formula` has entries."""
    products = find_subterms(formula, "inner")
    entries = [atom for atom in products if all(strip_matrices(operand).op == "basis" for operand in atom.args)]
    return frozenset(
        symbol
        for entry in entries
        for factor in get_word(entry.args[1])[:-1]
        for symbol in factor.symbols
        if symbol.sort != INT
    )


def collect_entry_symbols(branch: Branch) -> set[Term]:
    """Returns the symbols of the matrices of which the universal facts of `branch` have entries."""
    return {symbol for fact in branch.universals for symbol in _get_entry_symbols(fact.conclusion)}


def find_expanded_sorts(branch: Branch) -> frozenset[Sort]:
    """Returns the sorts of small dimension whose inner products are written in coordinates on `branch`."""
    dimensions = {
        make_vector_sort(space): fact.formula.args[0]
        for space, fact in get_dimension_facts(branch.context.task.facts).items()
    }
    small = {sort for sort, size in dimensions.items() if size.op == "number" and size.data <= MAX_UNROLLED_LENGTH}
    if not branch.strategy.exhaustive:
        small &= {axis.sort for axis in branch.atoms_by_head.get("basis", ())}
    return frozenset(small)


def _select_word_equalities(branch: Branch) -> list[Proof]:
    """Returns the equalities of `branch` that serve as rules for words, divided by their leading coefficients."""
    matrices = [fact for fact in branch.get_equalities(is_matrix) if not _hides_inverted_matrix(branch, fact)]
    vectors = [
        fact
        for fact in branch.get_equalities(is_vector)
        if has_operator(fact.conclusion, "basis") or (matrices and any(map(is_matrix_product, _get_atoms(fact))))
    ]
    selected = sorted([*matrices, *vectors], key=branch.literals.__getitem__)[:MAX_EQUALITIES]
    return [_divide_equality(branch, fact) for fact in selected]


def _hides_inverted_matrix(branch: Branch, equality: Proof) -> bool:
    """Returns whether `equality` would rewrite to a sum a matrix whose inverse `branch` has, and must cancel."""
    matrices = [atom for atom in _get_atoms(equality) if is_matrix(atom.sort)]
    inverted = {inverse.args[0] for inverse in branch.get_closed_atoms("inverse")}
    return any(atom.op == "sum" for atom in matrices) and not inverted.isdisjoint(matrices)


def _get_atoms(fact: Proof) -> list[Term]:
    return get_atoms(get_polynomial(fact))


def _divide_equality(branch: Branch, equality: Proof) -> Proof:
    """Returns `equality` divided by the symbolic coefficient of its leading product, if that cannot be 0."""
    polynomial = get_polynomial(equality)
    leading = select_leading_atom(polynomial)
    is_update = len(polynomial) > 1 and is_vector(get_left_side(equality.conclusion).sort)
    if not leading or (leading,) in polynomial or is_update:
        return equality
    scaled = combine_facts([], [(equality, ONE / make_polynomial_term(split_by_atom(polynomial, leading)[0]))])
    reduced = Rewriter(branch.signs, EliminationMode.MONOMIALS).reduce_fact(scaled)
    return reduced if reduced.conclusion.op == "eq" and (leading,) in get_polynomial(reduced) else equality


def make_simplifier(branch: Branch) -> Simplifier:
    """Returns the simplifier for the current facts of `branch`."""
    equalities = _select_word_equalities(branch)
    formulas = tuple(fact.conclusion for fact in equalities)
    words = complete_equalities(formulas)
    if branch.applied_rules.add_if_new("completion", formulas):
        branch.context.budget.spend(words.work // _COMPLETION_WORK_DIVISOR)
    return Simplifier(branch.context, branch.signs, words, equalities, find_expanded_sorts(branch))


def find_expansion(branch: Branch, product: Term, heads: set[Term]) -> Proof | None:
    """Returns the inner `product` as a sum over coordinates, if it has a factor among the indexed `heads`; or None."""

    def is_indexed(vector: Term) -> bool:
        return any(
            get_head(factor.args[0] if factor.op == "transpose" else factor) in heads for factor in get_word(vector)
        )

    def rank_factorization(pair: tuple[Term, Term]) -> tuple[int, bool]:
        coordinates = [normalize_term(make_op("inner", vector, _make_bound_axis(vector))) for vector in pair]
        return sum(coordinate in branch.atoms for coordinate in coordinates), pair[0] is pair[1]

    pairs = [
        pair
        for pair in get_inner_factorizations(product)
        if all(vector.op != "basis" for vector in pair) and any(map(is_indexed, pair))
    ]
    if not pairs:
        return None
    left, right = max(pairs, key=rank_factorization)
    basis = find_basis(branch.context, left.sort)
    return basis and expand_in_coordinates(basis, left, right)


def _make_bound_axis(vector: Term) -> Term:
    """Returns the basis vector, in the space of `vector`, at the index of the innermost sum."""
    return make_term("basis", (INDEX,), get_spaces(vector.sort)[0] or None)


class SimplificationTheory(Theory):
    """The canonical form of each atom, the coordinates of vector equalities, and that A B = I gives B A = I."""

    operators = ("basis", "mul", "inverse", "if", "inner")
    required_lemmas = (*SIMPLIFIER_LEMMAS, "inverse_commutes", "sign_laws")
    phase = Phase.RELATION

    @override
    def instantiate_axioms(self, branch: Branch, atom: Term, generation: int) -> None:
        if atom.op == "if" and atom.args[0].op == "gt":
            operand = get_left_side(atom.args[0])
            if normalize_term(make_sign(operand)) is atom:
                branch.add_derived(self.cite_lemma(branch, "sign_laws", operand), generation)

    @override
    def propagate(self, branch: Branch) -> None:
        if not has_matrix_algebra(branch):
            return
        self._commute_inverses(branch)
        self._project_equalities(branch)
        self._simplify_atoms(branch)
        if branch.round_number > 1 and not branch.is_auxiliary:
            self._expand_products(branch)

    def _commute_inverses(self, branch: Branch) -> None:
        """Adds B A = I for each literal A B = I of square matrices."""
        for equality in branch.get_equalities(is_matrix):
            polynomial = get_polynomial(equality)
            if len(polynomial) != 2 or not self.applied_rules.add_if_new("commute", equality):
                continue
            identity, word = sorted((get_word(monomial[-1]) for monomial in polynomial), key=len)
            if identity or any(factor.op == "inverse" for factor in word):
                continue
            for position in range(1, len(word)):
                matrices = [join_terms("mul", part, ONE) for part in (word[:position], word[position:])]
                lemma = cite_dimensional_lemma(branch.context, branch.signs, "inverse_commutes", *matrices)
                conclusion = lemma and discharge_premises(lemma, branch.signs.refute_formula)
                branch.add_derived(conclusion, branch.literals[equality])

    def _project_equalities(self, branch: Branch) -> None:
        """Adds the coordinates, at the indices in use, of the vector equalities that substitution cannot apply."""
        axes = branch.sort_by_generation(branch.get_closed_atoms("basis"))[:MAX_AXES]
        for equality in branch.get_equalities(is_vector) if axes else ():
            if has_operator(equality.conclusion, "sum", "basis") or any(map(is_matrix_product, _get_atoms(equality))):
                for axis in axes:
                    is_same_space = axis.sort == get_left_side(equality.conclusion).sort
                    if is_same_space and self.applied_rules.add_if_new("project", equality, axis):
                        branch.add_fact(combine_facts([], [(equality, axis)]), branch.literals[equality])

    def _simplify_atoms(self, branch: Branch) -> None:
        """Adds the canonical form of each scalar atom that has not had it under the current equalities."""
        state = (len(branch.get_equalities(get_spaces)), branch.round_number, len(branch.scope_indices))
        if not state[0] and branch.atoms_by_head.keys().isdisjoint(("basis", "if")) and not branch.strategy.exhaustive:
            return
        candidates = {
            atom: origin
            for atom, origin in _generate_candidates(branch)
            if (atom,) not in self.applied_rules and (atom, state) not in self.applied_rules
        }
        simplifier = make_simplifier(branch) if candidates else None
        for atom, origin in candidates.items():
            self.applied_rules.add((atom, state))
            if simplifier and (rule := simplifier.convert_term(atom)):
                self.applied_rules.add((atom,))
                branch.add_fact(rule, branch.atoms.get(origin, 1), derived=origin in branch.derived_atoms)

    def _expand_products(self, branch: Branch) -> None:
        """Adds the inner products of the goal as sums, if facts are about the coordinates of their vectors."""
        products = [atom for atom in branch.get_closed_atoms("inner", True) if branch.atoms[atom] == 0]
        products = [atom for atom in products[:MAX_EXPANDED_PRODUCTS] if ("expand", atom) not in self.applied_rules]
        heads = collect_indexed_heads(branch) if products else set()
        for product in products:
            self.applied_rules.add(("expand", product))
            branch.add_facts([find_expansion(branch, product, heads)], 1)


def _generate_candidates(branch: Branch) -> Iterator[tuple[Term, Term]]:
    """Yields the scalar atoms that the solvers will see on `branch`, each with the atom that it comes from."""
    rewriter = branch.get_rewriter() if branch.get_equalities(is_vector) else None
    for axis in branch.get_closed_atoms("basis", include_derived=True):
        yield make_op("inner", axis, axis), axis
    for atom in list(branch.active_atoms):
        if atom.sort in SCALARS and atom.args:
            yield atom, atom
            if rewriter and atom.op == "inner":
                substituted = get_atoms(rewriter.reduce_polynomial({(atom,): 1}))
                yield from ((other, atom) for other in substituted if other.op == "inner")
