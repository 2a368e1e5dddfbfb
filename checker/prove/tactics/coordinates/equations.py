"""Equalities of vectors and matrices: by their canonical form, by coordinates, or after multiplying out an inverse."""

from functools import partial

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.polynomials import make_polynomial_term
from checker.kernel.rules import Proof, combine_facts, cut_lemma, resolve_opposites
from checker.kernel.sorts import SCALARS, get_spaces, is_matrix, is_vector, make_vector_sort
from checker.kernel.terms import ONE, Term, make_identity, make_op, make_zero
from checker.logic.polynomials import get_atoms
from checker.logic.traversal import has_operator
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import discharge_premises
from checker.prove.core.formulas import get_left_side
from checker.prove.tactics.coordinates.inverses import establish_inverses
from checker.prove.tactics.search import ProofSearch
from checker.prove.theories.coordinates.citations import cite_dimensional_lemma
from checker.prove.theories.coordinates.conversion import add_equalities, get_value
from checker.prove.theories.coordinates.simplification import (
    collect_indexed_heads,
    find_expanded_sorts,
    make_simplifier,
)
from checker.prove.theories.coordinates.words import get_word, multiply_equality

# Shares of the remaining work.
_COORDINATE_SHARE = 0.7
_INVERSE_SHARE = 0.5


def refute_by_matrix_algebra(
    search: ProofSearch, branch: Branch, negated_goal: Proof, split_depth: int
) -> Proof | None:
    """Returns a proof of false from `branch` and the `negated_goal` t != 0, or None. A scalar t is only rewritten."""
    side, context = get_left_side(negated_goal.conclusion), branch.context
    branch.propagate_clauses()
    if side.sort in SCALARS:
        refutation = establish_inverses(search, branch, split_depth)
        equality = _prove_zero_by_rewriting(branch, side) if has_operator(side, "inverse") else None
        return refutation or (equality and resolve_opposites(equality, negated_goal))
    equality = _prove_zero_by_rewriting(branch, side)
    if not equality and "inverse" in branch.atoms_by_head:
        if refutation := establish_inverses(search, branch, split_depth):
            return refutation
        if refutation := branch.signs.refute_formula(negated_goal.conclusion):
            return cut_lemma(negated_goal, refutation)
        multiply = partial(_prove_zero_by_multiplying, search, branch, side, split_depth)
        equality = _prove_zero_by_rewriting(branch, side) or context.run_subsearch("inverse", _INVERSE_SHARE, multiply)
    if not equality:
        compare = partial(_prove_zero_by_coordinates, search, branch, side, split_depth)
        equality = context.run_subsearch("coordinates", _COORDINATE_SHARE, compare)
    return equality and resolve_opposites(equality, negated_goal)


def _prove_zero_by_rewriting(branch: Branch, side: Term) -> Proof | None:
    """Returns `side` = 0 if simplification, and then substitution, reduce it to 0; otherwise None."""
    simplification = make_simplifier(branch).convert_term(side)
    if not simplification or not (remainder := get_value(side, simplification)):
        return simplification
    substitution = branch.get_rewriter().prove_zero(remainder)
    return substitution and add_equalities(simplification, substitution)


def _prove_zero_by_multiplying(search: ProofSearch, branch: Branch, side: Term, split_depth: int) -> Proof | None:
    """Returns `side` = 0 from M `side` = 0, if `side` has the summand M⁻¹ or M⁻¹ v; or None."""
    words = [get_word(monomial[-1]) for monomial in expand_term(side)]
    matrices = [[factor for factor in word if is_matrix(factor.sort)] for word in words]
    inverses = [factors[0] for factors in matrices if [factor.op for factor in factors] == ["inverse"]]
    inverse = max(inverses, key=lambda atom: atom.depth, default=None)
    if not inverse or not branch.applied_rules.add_if_new("multiply by a matrix"):
        return None
    [matrix] = inverse.args
    simplifier, identity = make_simplifier(branch), make_identity(get_spaces(matrix.sort)[0])

    def prove_identity(product: Term) -> Proof | None:
        proof = branch.signs.facts.get(normalize_term(make_op("eq", product, identity)))
        proof = proof or simplifier.convert_term(product - identity)
        return None if get_value(product - identity, proof) else proof

    restored, cancelled = prove_identity(inverse * matrix), prove_identity(matrix * inverse)
    if not restored or not cancelled:
        return None
    cofactors = [
        (multiply_equality(cancelled, (), word[1:]), make_polynomial_term({monomial[:-1]: coefficient}))
        for (monomial, coefficient), word in zip(expand_term(side).items(), words, strict=True)
        if word[:1] == (inverse,)
    ]
    cancellation = add_equalities(combine_facts([], cofactors))
    product = make_polynomial_term(get_value(matrix * side, cancellation), side.sort)
    reduction = add_equalities(cancellation, simplifier.convert_term(product))
    remainder = make_polynomial_term(get_value(matrix * side, reduction), side.sort)
    goal = normalize_term(make_op("eq", remainder, make_zero(side.sort)))
    proof = search.prove_goal(branch.fork_for_subgoal(), goal, split_depth) if goal.op == "eq" else None
    if (goal.op == "eq" and not proof) or not (is_zero := add_equalities(reduction, proof)):
        return None
    sides = [multiply_equality(is_zero, (inverse,), ()), multiply_equality(restored, (), (side,))]
    multiples = [(fact, ONE * sign) for fact, sign in zip(sides, (1, -1), strict=True) if fact.conclusion.op == "eq"]
    total = combine_facts([], multiples) if multiples else None
    return total if total and total.conclusion.op == "eq" and get_left_side(total.conclusion) is side else None


def _prove_zero_by_coordinates(search: ProofSearch, branch: Branch, side: Term, split_depth: int) -> Proof | None:
    """Returns `side` = 0 from its coordinates or columns, if it or a fact is given by coordinates; or None."""
    sort = make_vector_sort(get_spaces(side.sort)[-1])
    heads = collect_indexed_heads(branch)
    is_indexed = any(
        has_operator(atom, "basis") and atom.op in ("sum", "basis", "outer") for atom in get_atoms(expand_term(side))
    )
    if sort in find_expanded_sorts(branch) or not (is_indexed or not heads.isdisjoint(side.symbols)):
        return None
    name = "zero_coordinates" if is_vector(side.sort) else "zero_columns"
    lemma = cite_dimensional_lemma(branch.context, branch.signs, name, side)
    return lemma and discharge_premises(lemma, partial(search.refute_formula, branch, split_depth=split_depth))
