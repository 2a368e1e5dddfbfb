from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_breast_cancer, load_digits

from checker.perceptron.examples import compute_dot
from checker.perceptron.hull import make_primitive
from checker.perceptron.lifting import PRIMES, solve_by_lifting
from checker.perceptron.margins import MARGIN_TOLERANCE, Margin, Overlap, decide_separability
from checker.perceptron.screening import ScreenedPoints
from checker.solvers.linear_algebra import solve_semidefinite_system


def make_examples(rows, labels, scale=1, bias=1):
    floats = np.array([[entry / scale for entry in row] for row in rows])
    return ScreenedPoints(rows.__getitem__, floats, np.where(labels, 1, -1), scale).make_examples(bias)


def decide_and_verify(examples):
    """Returns the margin or overlap of `examples`, after verifying it on every row."""
    result = decide_separability(examples)
    if isinstance(result, Overlap):
        assert sum(result.coefficients.values()) == 1 and min(result.coefficients.values()) > 0
        for j in range(examples.dimension):
            assert sum(coefficient * examples.get_row(i)[j] for i, coefficient in result.coefficients.items()) == 0
    else:
        min_score = min(compute_dot(result.separator, examples.get_row(i)) for i in range(examples.count))
        assert result.min_score == Fraction(min_score, examples.scale) > 0
        assert (
            result.squared_upper_bound * (1 - MARGIN_TOLERANCE) ** 2
            <= result.squared_margin
            <= result.squared_upper_bound
        )
    return result


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.sampled_from([1, 2, 3, 14]), st.integers(1, 40), st.integers(0, 1), st.integers(0, 10**6))
def test_result_verifies_on_degenerate_data(width, size, bias, seed):
    random = np.random.default_rng(seed)
    rows = random.integers(-1, 2, (size, width)).tolist()
    decide_and_verify(make_examples(rows, random.integers(0, 2, size), bias=bias))


def test_orthonormal_points_have_the_exact_best_margin():
    for size in (3, 20):
        result = decide_and_verify(make_examples(np.eye(size, dtype=int).tolist(), [1] * size, bias=0))
        assert result.squared_margin == Fraction(1, size)


@pytest.mark.parametrize("width", [2, 14])
@pytest.mark.parametrize(("perturbation", "expected_type"), [(1, Margin), (0, Overlap), (-1, Overlap)])
def test_gap_below_float_precision(width, perturbation, expected_type):
    scale = 10**30
    corners = [[scale * width * (i == j) for j in range(width)] for i in range(width)]
    rows = [[0] * width, *corners, [scale + perturbation] * width]
    assert isinstance(decide_and_verify(make_examples(rows, [0] * (width + 1) + [1], scale)), expected_type)


def test_badly_scaled_public_data():
    floats, labels = load_breast_cancer(return_X_y=True)
    result = decide_and_verify(make_examples(np.rint(floats * 10**7).astype(int).tolist(), labels, 10**7))
    assert 0 < result.squared_margin < 1e-8


def test_high_dimensional_overlap():
    images, digits = load_digits(return_X_y=True)
    assert isinstance(decide_and_verify(make_examples(images.astype(int).tolist(), digits == 8)), Overlap)


def test_lifting_agrees_with_elimination():
    rows = [
        [entry * 10**15 + 1 for entry in row] for row in np.random.default_rng(0).integers(-9, 9, (15, 15)).tolist()
    ]
    gram, target = [[compute_dot(a, b) for b in rows] for a in rows], list(range(-7, 8))
    assert make_primitive(solve_by_lifting(gram, target)) == make_primitive(solve_semidefinite_system(gram, target))


def test_lifting_on_singular_and_overdetermined_systems():
    assert solve_by_lifting([[1, 1], [1, 1]], [1, 1]) is None
    assert solve_by_lifting([[1, 0], [0, 1], [1, 1]], [1, 1, 3]) is None
    assert solve_by_lifting([[1, 0], [0, 1], [1, 1]], [1, 2, 3]) == [1, 2]
    assert solve_by_lifting([[PRIMES[0]]], [-1]) == [-1]
