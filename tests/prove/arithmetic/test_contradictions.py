"""Each arithmetic method derives false from contradictory literals, and from no satisfiable ones."""

import pytest

from checker.kernel.normal import expand_term
from checker.kernel.sorts import REAL, VECTOR
from checker.kernel.terms import FALSE, make_op, make_symbol
from checker.prove.arithmetic.combination import ProductSearch, build_contradiction
from checker.prove.arithmetic.dense import build_dense_program
from checker.prove.arithmetic.facial_reduction import SumOfSquaresProgram, solve_exactly
from checker.prove.arithmetic.identities import prove_identity
from checker.prove.arithmetic.oracle import RealAbstraction, derive_oracle_contradiction
from checker.prove.arithmetic.semidefinite import derive_contradiction_by_squares
from checker.prove.core.rewriting import EliminationMode

x, y, z = (make_symbol(name, REAL) for name in "xyz")
u, v = make_symbol("u", VECTOR), make_symbol("v", VECTOR)


def is_certified_contradiction(proof):
    return proof is not None and proof.conclusion is FALSE and not proof.uses_oracle


@pytest.mark.parametrize(("bound", "expected"), [(6, True), (5, False)])
def test_product_of_bounds(make_branch, bound, expected):
    bounds = [make_op("ge", x, 0), make_op("le", x, 2), make_op("ge", y, 0), make_op("le", y, 3)]
    proof = ProductSearch(make_branch(make_op("gt", x * y, bound), *bounds), []).derive_contradiction(120)
    assert is_certified_contradiction(proof) == expected


@pytest.mark.parametrize(("factor", "expected"), [(1, True), (2, False)])
def test_tight_sum_of_squares(make_branch, factor, expected):
    branch = make_branch(make_op("lt", x * x + y * y + z * z, (x * y + y * z + z * x) * factor))
    assert is_certified_contradiction(derive_contradiction_by_squares(branch, [], EliminationMode.VECTORS)) == expected


@pytest.mark.parametrize(("factor", "expected"), [(6, True), (7, False)])
def test_sum_of_squared_norms(make_branch, factor, expected):
    branch = make_branch(
        make_op("lt", make_op("inner", u, u) * 9 + make_op("inner", v, v), make_op("inner", u, v) * factor)
    )
    assert is_certified_contradiction(derive_contradiction_by_squares(branch, [], EliminationMode.VECTORS)) == expected


def test_dense_program_multiplies_equality(make_system):
    system = make_system(make_op("gt", x * 3 + y * 4, 5), make_op("eq", x * x + y * y, 1))
    addends = solve_exactly(SumOfSquaresProgram(*build_dense_program(system, 0, 30)), system.context)
    assert is_certified_contradiction(build_contradiction(system, addends, "clarabel"))


def test_dense_program_excludes_vectors(make_system):
    assert build_dense_program(make_system(make_op("gt", make_op("inner", u, v), x)), 0, 30) is None


def test_identity_uses_unoriented_equality(make_branch):
    branch = make_branch(make_op("eq", x * x + y * y, 1))
    goal = expand_term((x * x + y * y - 1) * (x + z))
    assert expand_term(prove_identity(branch, goal).conclusion.args[0]) == goal
    assert prove_identity(branch, expand_term(x * x - y * y)) is None


def test_oracle_knows_gram_matrices(make_branch):
    product, norms = make_op("inner", u, v), make_op("inner", u, u) * make_op("inner", v, v)
    proof = derive_oracle_contradiction(make_branch(make_op("gt", product * product, norms)))
    assert proof.conclusion is FALSE and proof.uses_oracle
    assert derive_oracle_contradiction(make_branch(make_op("lt", product * product, norms))) is None


def test_oracle_omits_whole_clause_with_vector_literal():
    assert (
        RealAbstraction().translate_formula(make_op("or", make_op("gt", x, 0), make_op("eq", u, make_op("zero"))))
        is None
    )
