from fractions import Fraction

import pytest

from checker.solvers.clarabel_adapter import SemidefiniteProgram, solve_semidefinite_program
from checker.solvers.spectral import compute_min_eigenvalue, find_rational_column_space


def make_program(equations, targets):
    """Return a program whose variables a, b, c form the matrix [[a, b], [b, c]]."""
    return SemidefiniteProgram(0, [], [2], equations, targets)


def test_least_trace_solution_is_singular():
    program = make_program([{0: 1.0}, {1: 1.0}], [1.0, 2.0])
    assert solve_semidefinite_program(program, minimize_trace=True) == pytest.approx([1, 2, 4], abs=1e-6)


def test_interior_solution_is_positive_definite():
    a, b, c = solve_semidefinite_program(make_program([{0: 1.0, 2: 1.0}, {1: 1.0}], [3.0, 1.0]), minimize_trace=False)
    assert compute_min_eigenvalue([[a, b], [b, c]]) > 0.1


def test_infeasible_program_gives_none():
    program = make_program([{0: 1.0}, {1: 1.0}, {2: 1.0}], [1.0, 2.0, 1.0])
    assert solve_semidefinite_program(program, minimize_trace=False) is None


def test_recovers_rational_column_space_of_noisy_matrix():
    matrix = [[9.0, -3.0 + 1e-9], [-3.0 + 1e-9, 1.0]]
    assert find_rational_column_space(matrix, 1e-6) == [[1, Fraction(-1, 3)]]
    assert find_rational_column_space([[1e-9]], 1e-6) == []
