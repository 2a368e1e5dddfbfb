"""Goals that are equalities: of scalars by division, of vectors by inner products, and of matrices by images."""

from functools import partial

from checker.kernel.normal import expand_term, negate_formula, normalize_term
from checker.kernel.operators import LINEAR_BINDERS
from checker.kernel.polynomials import Polynomial, add_polynomials
from checker.kernel.rules import (
    Proof,
    assume_formula,
    combine_facts,
    discharge_negation,
    eliminate_disjunction,
    eliminate_existential,
    instantiate_axiom,
    resolve_opposites,
)
from checker.kernel.sorts import REAL, SCALARS, is_matrix, is_vector
from checker.kernel.terms import FALSE, ONE, Term, make_op, quantify_symbols
from checker.logic.polynomials import get_atoms, split_by_atom
from checker.logic.traversal import has_operator
from checker.prove.arithmetic.combination import FIRST_BATCH_SIZE, ProductSearch
from checker.prove.arithmetic.identities import prove_identity
from checker.prove.core.atoms import abstract_argument, collect_atoms, get_atom_head, get_top_level_atoms
from checker.prove.core.branch import Branch
from checker.prove.core.context import instantiate_cached
from checker.prove.core.derived_rules import (
    apply_congruence,
    combine_linearly,
    generalize_proof,
    get_polynomial,
    prove_norm_positive,
    resolve_clause,
)
from checker.prove.core.formulas import get_left_side, is_scalar_literal
from checker.prove.core.summation_scope import SummationScope
from checker.prove.tactics.coordinates.equations import refute_by_matrix_algebra
from checker.prove.tactics.matrix_rewriting import prove_matrix_zero
from checker.prove.tactics.search import ProofSearch
from checker.prove.tactics.splitting import split_update_rule
from checker.prove.tactics.stages import generate_stages
from checker.prove.theories.coordinates.simplification import has_matrix_algebra

# Shares of the remaining work.
_ORTHOGONALITY_SHARE = 0.3
_SUM_ORTHOGONALITY_SHARE = 0.8  # for a vector that contains a sum
_ARGUMENT_SHARE = 0.3
_CASES_SHARE = 0.6

_IDENTITY_ROUNDS = 2
_COLUMN_DIVISOR = 4  # each direction gets this fraction of the strategy's further columns, before its own search


def refute_disequality(search: ProofSearch, branch: Branch, negated_goal: Proof, split_depth: int) -> Proof | None:
    """Returns a proof of false from `branch` and the `negated_goal` t != 0, or None."""
    sort = get_left_side(negated_goal.conclusion).sort
    if has_matrix_algebra(branch) or has_operator(negated_goal.conclusion, "inverse"):
        branch.register_atoms(negated_goal.conclusion, 0)
        refutation = refute_by_matrix_algebra(search, branch, negated_goal, split_depth)
        if refutation or (branch.signs_only and has_operator(negated_goal.conclusion, "inverse")):
            return refutation
    if is_matrix(sort):
        return _refute_matrix_disequality(search, branch, negated_goal, split_depth)
    if is_vector(sort):
        return _refute_vector_disequality(search, branch, negated_goal, split_depth)
    return _refute_scalar_disequality(search, branch, negated_goal, split_depth)


def _refute_matrix_disequality(
    search: ProofSearch, branch: Branch, negated_goal: Proof, split_depth: int
) -> Proof | None:
    """Rewrites the matrix to 0, or else shows that it maps every vector to 0."""
    matrix = get_left_side(negated_goal.conclusion)
    branch.propagate_clauses()
    if equality := prove_matrix_zero(branch, expand_term(matrix)):
        return resolve_opposites(equality, negated_goal)
    extensionality = instantiate_axiom("extensional", [matrix])
    is_zero, has_nonzero_image = map(assume_formula, extensionality.conclusion.args)
    refutation = search.derive_contradiction(branch, has_nonzero_image, split_depth)
    return refutation and eliminate_disjunction(extensionality, [resolve_opposites(is_zero, negated_goal), refutation])


def _refute_vector_disequality(
    search: ProofSearch, branch: Branch, negated_goal: Proof, split_depth: int
) -> Proof | None:
    """Shows that the vector is orthogonal to every vector, which is a linear problem, or else that its norm is 0."""
    vector = get_left_side(negated_goal.conclusion)
    orthogonality = _prove_orthogonal_to_all(search, branch, vector, split_depth)
    positive = prove_norm_positive(negated_goal)
    if orthogonality:
        zero_norm = instantiate_cached(orthogonality, vector)
        if is_scalar_literal(zero_norm.conclusion, "eq"):
            difference = combine_linearly((1, positive), (-1, zero_norm))
            if difference.conclusion is FALSE:
                return difference
        return resolve_opposites(_prove_vector_zero(branch, vector, orthogonality), negated_goal)
    branch.add_fact(negated_goal, 0)
    if any(
        atom.op == "norm" for fact in [*branch.literals, *branch.universals] for atom in collect_atoms(fact.conclusion)
    ):
        branch.activate_atoms(normalize_term(make_op("norm", vector)), 0)
    return search.refute_negated_goal(branch, positive, split_depth)


def _prove_vector_zero(branch: Branch, vector: Term, orthogonality: Proof) -> Proof:
    """Returns `vector` = 0 from its `orthogonality` to all vectors.

    A symbol stands for `vector`, since the inner product of two sums has more than one normal form.
    """
    name = branch.context.make_fresh_symbol("z", vector.sort)
    definition = assume_formula(make_op("eq", name, vector))
    existential = quantify_symbols("exists", [name], make_op("eq", name, vector))
    existence = discharge_negation(existential, instantiate_cached(assume_formula(negate_formula(existential)), vector))
    zero_norm = combine_facts([], [(definition, name), (instantiate_cached(orthogonality, name), ONE)])
    definite = instantiate_axiom("definite", [name])
    _, positive = definite.conclusion.args
    is_zero = resolve_clause(definite, {positive: combine_linearly((1, assume_formula(positive)), (-1, zero_norm))})
    return eliminate_existential(existence, name, combine_facts([], [(is_zero, ONE), (definition, -ONE)]))


def _prove_orthogonal_to_all(search: ProofSearch, branch: Branch, vector: Term, split_depth: int) -> Proof | None:
    """Returns a proof of <`vector`, z> = 0 for all z, or None."""
    other = branch.context.make_fresh_symbol("z", vector.sort)
    branch.propagate_clauses()
    projected = branch.fork()
    for equality in branch.get_equalities(lambda sort: sort == vector.sort):
        if any(atom.op in LINEAR_BINDERS for atom in get_atoms(get_polynomial(equality))):
            projected.add_fact(combine_facts([], [(equality, other)]), branch.literals[equality])
    has_sum = any(atom.op in LINEAR_BINDERS for atom in get_top_level_atoms(vector))
    proof = branch.context.run_subsearch(
        "orthogonality",
        _SUM_ORTHOGONALITY_SHARE if has_sum else _ORTHOGONALITY_SHARE,
        lambda: search.prove_goal(
            projected, normalize_term(make_op("eq", make_op("inner", vector, other), 0)), split_depth
        ),
    )
    return proof and generalize_proof(other, projected.discharge_witnesses(proof))


def _refute_scalar_disequality(
    search: ProofSearch, branch: Branch, negated_goal: Proof, split_depth: int
) -> Proof | None:
    """Divides the polynomial by the equalities of `branch`, or else shows that it is neither positive nor negative."""
    polynomial = get_polynomial(negated_goal)
    branch.focus_on_goal(negated_goal.conclusion)
    _equate_arguments(search, branch, polynomial, split_depth)
    trichotomy = instantiate_axiom("trichotomy", [get_left_side(negated_goal.conclusion)])
    *directions, is_zero = map(assume_formula, trichotomy.conclusion.args)
    shared = branch.fork()
    refutations: list[Proof] = []  # of the first `directions`
    for staged, scopes in generate_stages(shared, _IDENTITY_ROUNDS, allows_analytic=False):
        if refutation := staged.refutation or _refute_by_identity(staged, negated_goal):
            return shared.discharge_witnesses(staged.discharge_witnesses(refutation))
        if branch.in_induction and not scopes:
            split = partial(split_update_rule, search, staged, negated_goal, split_depth)
            if refutation := branch.context.run_subsearch("cases of an update rule", _CASES_SHARE, split):
                return shared.discharge_witnesses(staged.discharge_witnesses(refutation))
        if not scopes:
            continue
        refutations = list(map(staged.discharge_witnesses, refutations))
        for direction in directions[len(refutations) :]:
            if not (refutation := _refute_direction(staged, scopes, direction)):
                break
            refutations.append(staged.discharge_witnesses(refutation))
        if len(refutations) == len(directions):
            break
    for direction in directions[len(refutations) :]:
        if not (refutation := search.derive_contradiction(branch, direction, split_depth)):
            return None
        refutations.append(refutation)
    return shared.discharge_witnesses(
        eliminate_disjunction(trichotomy, [*refutations, resolve_opposites(is_zero, negated_goal)])
    )


def _refute_by_identity(branch: Branch, negated_goal: Proof) -> Proof | None:
    equality = prove_identity(branch, get_polynomial(negated_goal))
    branch.context.tracer.log_line("polynomial division: %s", "succeeded" if equality else "failed")
    return equality and resolve_opposites(equality, negated_goal)


def _refute_direction(branch: Branch, scopes: list[SummationScope], direction: Proof) -> Proof | None:
    """Returns a refutation of the strict inequality `direction` by one linear program, or None."""
    branch = branch.fork()
    branch.add_fact(direction, 0)
    branch.set_goal_literals(direction)
    column_limit = min(branch.strategy.column_limit, FIRST_BATCH_SIZE + branch.strategy.column_limit // _COLUMN_DIVISOR)
    return branch.refutation or ProductSearch(branch, scopes).derive_contradiction(column_limit)


def _equate_arguments(search: ProofSearch, branch: Branch, polynomial: Polynomial, split_depth: int) -> None:
    """For a `polynomial` c (f(a) - f(b)), where a or b has a sum, adds f(a) = f(b) if a search proves a = b."""
    atoms = [atom for atom in get_atoms(polynomial) if len(polynomial) == 2 or has_operator(atom, "sum")]
    atoms = [atom for atom in atoms if not all(atom in monomial for monomial in polynomial)]
    if len(atoms) != 2:
        return
    first, second = atoms
    (first_factor, remainder), (second_factor, _) = split_by_atom(polynomial, first), split_by_atom(polynomial, second)
    if add_polynomials([first_factor, second_factor]) or len(remainder) != len(second_factor):
        return
    if get_atom_head(first) != get_atom_head(second) or first.op in ("prod", "inner", *LINEAR_BINDERS):
        return
    for left, right in zip(first.args, second.args, strict=True):
        is_comparable = left.sort in SCALARS or (is_vector(left.sort) and left.sort == right.sort)
        if left is right or not is_comparable or not has_operator(left - right, *LINEAR_BINDERS):
            continue
        for value in (right, -right) if first.op == "norm" else (right,):
            prove = partial(search.prove_goal, branch, normalize_term(make_op("eq", left, value)), split_depth)
            if equality := branch.context.run_subsearch("equal arguments", _ARGUMENT_SHARE, prove):
                function = abstract_argument(
                    first, first.args.index(left), left.sort if left.sort == right.sort else REAL
                )
                branch.add_fact(apply_congruence(left, value, function, equality), 0)
                break
