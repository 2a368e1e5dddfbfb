from fractions import Fraction
from math import sumprod
from random import Random

import pytest

from checker.solvers.linear_algebra import EchelonForm, decompose_ldl, find_nearby_solution, solve_semidefinite_system


def make_gram_matrix(random, size, dimension):
    vectors = [[random.randint(-9, 9) for _ in range(dimension)] for _ in range(size)]
    return [[sumprod(left, right) for right in vectors] for left in vectors]


def test_detects_dependent_equation():
    echelon = EchelonForm()
    rows = [{"a": 1, "b": -2}, {"b": 1, "c": -3}, {"a": 1, "c": -6}]
    assert [echelon.add_equation(row, min) for row in rows] == [True, True, False]
    assert echelon.reduce_row({"a": 1}) == {"c": 6}


@pytest.mark.parametrize("seed", range(5))
def test_nearby_solution_is_exact_and_keeps_free_variables(seed):
    random = Random(seed)
    equations = [{index: random.randint(-5, 5) for index in range(7)} for _ in range(3)]
    estimate = [Fraction(random.randint(-99, 99), 10) for _ in range(7)]
    solution = find_nearby_solution(equations, estimate)
    assert [sumprod(equation.values(), solution) for equation in equations] == [0, 0, 0]
    assert sum(actual == expected for actual, expected in zip(solution, estimate, strict=True)) >= 4


def test_nearby_solution_is_close_to_estimate():
    estimate = [Fraction(233, 100), Fraction(7), Fraction(1001, 1000)]
    x, y, z = find_nearby_solution([{0: 3, 1: -1}, {1: 1, 2: -7}], estimate)
    assert 3 * x == y == 7 * z and abs(y - 7) < Fraction(1, 50)


@pytest.mark.parametrize("seed", range(5))
def test_ldl_factors_reproduce_singular_matrix(seed):
    matrix = [list(map(Fraction, row)) for row in make_gram_matrix(Random(seed), 5, 3)]
    factors = decompose_ldl(matrix)
    assert len(factors) == 3 and all(weight > 0 for weight, _ in factors)
    assert [[sum(weight * v[i] * v[j] for weight, v in factors) for j in range(5)] for i in range(5)] == matrix


@pytest.mark.parametrize("matrix", [[[-1]], [[0, 1], [1, 0]], [[1, 2], [2, 3]]])
def test_ldl_rejects_indefinite_matrix(matrix):
    assert decompose_ldl([list(map(Fraction, row)) for row in matrix]) is None


@pytest.mark.parametrize("seed", range(5))
def test_solves_definite_system_up_to_positive_factor(seed):
    matrix, target = make_gram_matrix(Random(seed), 6, 9), [1, -2, 3, 4, -5, 6]
    solution = solve_semidefinite_system(matrix, target)
    [factor] = {Fraction(sumprod(row, solution), value) for row, value in zip(matrix, target, strict=True)}
    assert factor > 0


def test_rejects_singular_system():
    assert solve_semidefinite_system(make_gram_matrix(Random(0), 4, 2), [1, 1, 1, 1]) is None
