"""Scalar consequences of the vector and matrix equalities that could not be oriented into rewrite rules."""

from collections.abc import Sequence

from checker.kernel.normal import expand_inner_product, expand_term, normalize_term
from checker.kernel.operators import LINEAR_BINDERS
from checker.kernel.rules import Proof, combine_facts
from checker.kernel.sorts import get_spaces, is_matrix, is_vector, make_vector_sort
from checker.kernel.terms import Term
from checker.logic.polynomials import get_atoms
from checker.logic.traversal import has_operator
from checker.prove.core.atoms import get_inner_factorizations, is_matrix_product
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import get_polynomial
from checker.prove.core.rewriting import Rewriter

PROJECTION_ROUNDS = 3  # each round also covers the inner products that the previous one introduced
WORK_PER_PROJECTION = 4


def project_equalities(branch: Branch, rewriter: Rewriter, scalar_facts: Sequence[Proof]) -> list[Proof]:
    """Return what the unoriented equalities of `rewriter` say about the inner products in `scalar_facts`."""
    equalities = [fact for fact in rewriter.unoriented if get_spaces(fact.conclusion.args[0].sort)]
    equalities = [fact for fact in equalities if not _is_word_rule(fact)]
    if not equalities:
        return []

    def get_reduced_atoms(fact: Proof) -> list[Term]:
        return get_atoms(rewriter.reduce_polynomial(get_polynomial(fact)))

    rewritten_products = [atom for atom in rewriter.rules if atom.op == "inner"]
    atoms = dict.fromkeys([*(atom for fact in scalar_facts for atom in get_reduced_atoms(fact)), *rewritten_products])
    visited: set[Term] = set()
    projections: dict[Term, Proof] = {}
    for _ in range(PROJECTION_ROUNDS):
        new_atoms = [atom for atom in atoms if atom not in visited]
        visited.update(new_atoms)
        for equality in equalities:
            if is_matrix(equality.conclusion.args[0].sort):
                candidates = _project_matrix_equality(equality, get_reduced_atoms(equality), new_atoms)
            else:
                candidates = _project_vector_equality(equality, get_reduced_atoms(equality), new_atoms, branch)
            for projection in candidates:
                if projection.conclusion.args and projection.conclusion not in projections:
                    branch.context.budget.spend(WORK_PER_PROJECTION)
                    projections[projection.conclusion] = projection
                    atoms.update(dict.fromkeys(get_reduced_atoms(projection)))
    return list(projections.values())


def _is_word_rule(equality: Proof) -> bool:
    """Return whether `theories.coordinates` rewrites by `equality`, so that it needs no projection."""
    side = equality.conclusion.args[0]
    if has_operator(side, *LINEAR_BINDERS):
        return False
    has_numeric_coefficients = all(len(monomial) == 1 for monomial in get_polynomial(equality))
    is_simple = is_matrix(side.sort) and has_numeric_coefficients and not has_operator(side, "outer")
    return (is_simple and all(get_spaces(side.sort))) or has_operator(side, "inverse")


def _get_vector_pairs(atoms: Sequence[Term]) -> list[tuple[Term, Term]]:
    """Return each ordered pair of vectors whose inner product is one of `atoms`."""
    pairs = [pair for atom in atoms if atom.op == "inner" for pair in get_inner_factorizations(atom)]
    return [ordered for left, right in pairs for ordered in ((left, right), (right, left))]


def _multiply_equality(equality: Proof, vector: Term) -> Proof:
    """Return a matrix `equality` applied to `vector`, or the inner product of a vector `equality` with `vector`."""
    return combine_facts([], [(equality, vector)])


def _project_matrix_equality(equality: Proof, equality_atoms: Sequence[Term], atoms: Sequence[Term]) -> list[Proof]:
    """Return <u, M v> = 0 for `equality` M = 0, where one of `equality_atoms` in place of M gives one of `atoms`."""
    codomain, domain = map(make_vector_sort, get_spaces(equality.conclusion.args[0].sort))
    pairs = [pair for pair in _get_vector_pairs(atoms) if pair[0].sort == codomain]
    matches = []
    for left, right in pairs:
        operand = right
        while is_matrix_product(operand):
            operand = operand.args[1]
            if operand.sort == domain and any(
                is_matrix(atom.sort) and normalize_term(atom * operand) is right for atom in equality_atoms
            ):
                matches.append((left, operand))
    if any(atom.op == "identity" for atom in equality_atoms):
        matches += [
            (left, right) for left, right in pairs if not is_matrix_product(left) and not is_matrix_product(right)
        ]
    images = [(left, _multiply_equality(equality, operand)) for left, operand in dict.fromkeys(matches)]
    return [_multiply_equality(image, left) for left, image in images if image.conclusion.args]


def _project_vector_equality(
    equality: Proof, equality_atoms: Sequence[Term], atoms: Sequence[Term], branch: Branch
) -> list[Proof]:
    """Return <w, v> = 0 for `equality` w = 0, where one of `equality_atoms` in place of w gives one of `atoms`.

    An inner product moves inside a sum of vectors, so for such a sum every vector of `branch` is tried as v.
    """
    partners = [right for left, right in _get_vector_pairs(atoms) if left in equality_atoms]
    if vector_sums := [atom for atom in equality_atoms if atom.op in LINEAR_BINDERS and is_vector(atom.sort)]:
        written_atoms = [
            atom for term in branch.written_terms if is_vector(term.sort) for atom in get_atoms(expand_term(term))
        ]
        vectors = [atom for atom in [*branch.atoms, *written_atoms] if is_vector(atom.sort) and not atom.loose]
        targets = set(atoms)
        partners += [
            vector
            for vector in vectors
            for vector_sum in vector_sums
            if vector.sort == vector_sum.sort
            if not targets.isdisjoint(get_atoms(expand_inner_product(expand_term(vector_sum), expand_term(vector))))
        ]
    return [_multiply_equality(equality, partner) for partner in dict.fromkeys(partners)]
