"""Axioms that assert a vector which samples would miss. Each is evaluated with that vector among the samples."""

import random

import mpmath
import pytest
import sympy

from checker.kernel.axioms import AXIOMS
from checker.kernel.sorts import MATRIX, REAL
from checker.kernel.terms import abstract_symbols, make_number, make_op, make_symbol
from tests.support.oracle import DECIMAL_CONTEXT, Model, make_array
from tests.support.random_models import DIMENSIONS, draw_value, get_samples, make_model
from tests.support.random_terms import STRESS_SCALE

A, t = make_symbol("A", MATRIX), make_symbol("t", REAL)


def list_null_vectors(matrix):
    return [make_array([str(entry) for entry in vector]) for vector in sympy.Matrix(matrix.tolist()).nullspace()]


def list_eigenvectors(matrix):
    with mpmath.workdps(DECIMAL_CONTEXT.prec):
        rows = [[mpmath.mpf(entry.numerator) / entry.denominator for entry in row] for row in matrix + matrix.T]
        _, vectors = mpmath.eigsy(mpmath.matrix(rows))
        return [make_array([str(entry) for entry in vector]) for vector in vectors.T.tolist()]


@pytest.mark.parametrize(
    ("name", "list_vectors"), [("nonsingular", list_null_vectors), ("rayleigh", list_eigenvectors)]
)
def test_matrix_axiom_is_true_only_with_its_witness(name, list_vectors):
    truths_without_witness = []
    for seed in range(60 * STRESS_SCALE):
        rng = random.Random(f"{name} {seed}")
        dimension = rng.choice(DIMENSIONS)
        matrix = draw_value(rng, MATRIX, dimension)
        formula = AXIOMS[name](make_number(dimension), A)
        samples = [*get_samples("vector", dimension), *list_vectors(matrix)]
        assert Model({"A": matrix}, dimension, lambda _, samples=samples: samples).evaluate_tree(formula), matrix
        truths_without_witness.append(make_model({"A": matrix}, dimension).evaluate_tree(formula))
    assert not all(truths_without_witness)


@pytest.mark.parametrize(
    ("value", "slope", "has_derivative"),
    [
        ((t + 9) * (t + 9), t * 2 + 18, True),
        (t * t, t * 3, False),
        (make_op("abs", t), make_op("if", make_op("ge", t, 0), 1, -1), False),
    ],
)
def test_quadratic_remainder_holds_only_of_the_derivative(value, slope, has_derivative):
    formula = AXIOMS["quadratic_remainder"](abstract_symbols([t], value), abstract_symbols([t], slope), make_number(1))
    assert [make_model({}, 1).evaluate_tree(part) for part in formula.args] == [has_derivative] * 2
