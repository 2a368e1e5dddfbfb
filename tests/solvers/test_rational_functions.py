"""Tests exact algebra over rational functions, and their recognition from values."""

import random
from fractions import Fraction

import pytest

from checker.solvers.affine_programs import CONSTANT, find_exact_solution
from checker.solvers.budget import WorkBudget
from checker.solvers.flint_adapter import FunctionField, SamplePoint, find_nonnegative_combination
from checker.solvers.function_algebra import decompose_into_squares
from checker.solvers.recognition import PRECISION, FunctionRecognizer


def draw_fraction(seed):
    return Fraction(random.Random(seed).getrandbits(PRECISION), 1 << PRECISION)


def test_rationalizes_denominator_with_root():
    field = FunctionField(1)
    [root] = field.variables
    field.relations[0] = root**2 - 5
    quotient = field.make_quotient(field.unit * 4, root + 1)
    assert (quotient.numerator, quotient.denominator) == (root - 1, field.unit)


def test_recognizes_rational_function_but_not_random_value():
    field, a, b = FunctionField(2), draw_fraction(1), draw_fraction(2)
    recognizer = FunctionRecognizer(field, [0, 1], SamplePoint([a, b]), WorkBudget(10**5))
    x, y = field.variables
    function = recognizer.recognize_value((3 * a * b - 1) / (a**2 + 7))
    assert (function.numerator, function.denominator) == (3 * x * y - 1, x**2 + 7)
    assert recognizer.recognize_value(draw_fraction(3)) is None


def test_decomposes_singular_matrix_but_not_zero_diagonal():
    field = FunctionField(1)
    one, x = field.make_constant(1), field.make_monomial({0: 1})
    [(weight, vector)] = decompose_into_squares({0: {0: one, 1: x}, 1: {0: x, 1: x * x}})
    assert not weight - one and not vector[1] - x
    assert decompose_into_squares({0: {1: x}, 1: {0: x}}) is None


@pytest.mark.parametrize(("slope", "expected"), [(-3, {0: 1, 1: Fraction(2, 3)}), (3, None)])
def test_finds_nonnegative_combination(slope, expected):
    assert find_nonnegative_combination([{"target": 1, "x": 2}, {"x": slope}], "target") == expected


@pytest.mark.parametrize(("offset", "expected"), [(-1, {"x": Fraction(-1, 3)}), (-2, None)])
def test_solves_affine_inequalities_exactly(offset, expected):
    assert find_exact_solution([{"x": 3, CONSTANT: 1}, {"x": -3, CONSTANT: offset}], ["x"]) == expected
