from collections import Counter

import pytest

from checker.prove.arithmetic import linear_program
from checker.prove.arithmetic.columns import Column
from checker.prove.arithmetic.linear_program import find_farkas_multipliers
from checker.prove.arithmetic.pruning import prune_columns
from checker.solvers.z3_adapter import Limits


def make_column(polynomial, is_strict=False, is_free=False):
    return Column(polynomial, None, (), 0, is_strict, is_free)


@pytest.fixture(params=["z3", "highs", "highs_after_z3_limit"])
def select_solver(request, monkeypatch):
    monkeypatch.setattr(linear_program, "_infeasible_programs", set())
    if request.param == "highs":
        monkeypatch.setattr(linear_program, "MAX_DIRECT_COLUMNS", 0)
    elif request.param == "highs_after_z3_limit":
        monkeypatch.setattr(linear_program, "DIRECT_LIMITS", Limits(1, 60))


@pytest.mark.usefixtures("select_solver")
def test_weights_cancel_exactly():
    strict, free = make_column({1: 3, 2: -7}, is_strict=True), make_column({1: 11, 3: 1}, is_free=True)
    weights = find_farkas_multipliers([strict, free, make_column({2: 13, 3: 1}), make_column({3: 1}, is_free=True)])
    total = Counter()
    for column, weight in weights.items():
        total.update({monomial: weight * value for monomial, value in column.polynomial.items()})
    assert set(total.values()) == {0}
    assert weights[strict] > 0 > weights[free]


@pytest.mark.usefixtures("select_solver")
def test_rejects_combination_that_cancels_only_in_floating_point():
    columns = [make_column({1: 10**30, 2: -(10**30)}, is_strict=True), make_column({1: -(10**30), 2: 10**30 + 1})]
    assert find_farkas_multipliers(columns) is None


@pytest.mark.usefixtures("select_solver")
def test_rejects_combination_without_strict_column():
    assert find_farkas_multipliers([make_column({1: 1}), make_column({1: -1}), make_column({2: 1}, True)]) is None


def test_pruning_cascades():
    cycle = [make_column({1: 1, 2: -1}), make_column({1: -1, 2: 1})]
    chain = [make_column({1: 1, 3: -1}), make_column({3: 1, 4: -1}), make_column({4: 1, 5: 1}, is_free=True)]
    assert prune_columns([*chain, *cycle]) == cycle


def test_skips_solver_only_for_renaming_of_infeasible_program(monkeypatch):
    monkeypatch.setattr(linear_program, "_infeasible_programs", set())
    assert find_farkas_multipliers([make_column({1: 2}, is_strict=True), make_column({1: 3})]) is None
    assert find_farkas_multipliers([make_column({1: 2}, is_strict=True), make_column({1: 3}, is_free=True)])
    assert find_farkas_multipliers([make_column({1: 2}, is_strict=True), make_column({2: -3})]) is None
    assert find_farkas_multipliers([make_column({1: 2}, is_strict=True), make_column({1: -3})])
    monkeypatch.delattr(linear_program, "check_satisfiability")
    assert find_farkas_multipliers([make_column({7: 2}, is_strict=True), make_column({7: 3})]) is None
