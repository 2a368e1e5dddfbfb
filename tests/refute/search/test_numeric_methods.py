import math
from itertools import pairwise

import pytest

from checker.refute.search.gauss_newton import run_gauss_newton
from checker.refute.search.random_search import search_randomly
from checker.refute.search.shrinking import compute_number_complexity, shrink_point
from checker.solvers.budget import WorkBudget
from tests.support.refuter import compile_tape

METHODS = [search_randomly, run_gauss_newton]


@pytest.mark.parametrize("method", METHODS)
def test_finds_same_feasible_point_for_same_seed(method):
    tape = compile_tape("a b < -1 and a^2 + b^2 < 6")
    point = method(tape, 200, WorkBudget(100_000), 7)
    a, b = point
    assert a * b < -1 and a**2 + b**2 < 6
    assert method(tape, 200, WorkBudget(100_000), 7) == point


@pytest.mark.parametrize("method", METHODS)
def test_stops_at_budget_on_infeasible_system(method):
    budget = WorkBudget(2000)
    assert method(compile_tape("a^2 + b^2 < 0"), 10**6, budget, 0) is None
    assert 2000 <= budget.spent < 4000


def test_gauss_newton_finds_narrow_region():
    [a] = run_gauss_newton(compile_tape("a^3 > 5 and a^3 < 51/10"), 60, WorkBudget(100_000), 0)
    assert 5 < a**3 < 5.1


def test_shrinking_keeps_feasibility():
    tape = compile_tape("a^3 > 5 and a^3 < 6")
    assert shrink_point(tape, [1.7654321], 100) == [1.75]
    assert shrink_point(tape, [1.7654321], 0) == [1.7654321]


def test_orders_numbers_by_complexity():
    values = [0.0, 1.0, -1.0, 2.0, 0.5, math.sqrt(2), math.pi]
    assert all(left < right for left, right in pairwise(map(compute_number_complexity, values)))
