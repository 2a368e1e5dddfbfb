from fractions import Fraction
from random import Random

import numpy as np
import pytest

from checker.evaluate import UndecidedError, compute_sqrt
from checker.evaluate.intervals import compute_enclosure
from checker.evaluate.matrices import compute_determinant, compute_rayleigh_maximum, invert_matrix, multiply_matrices
from checker.evaluate.scalars import make_value_term


def ignore_charge(_):
    pass


def draw_matrices(size, count):
    random = Random(size)
    return [tuple(tuple(random.randint(-2, 2) for _ in range(size)) for _ in range(size)) for _ in range(count)]


@pytest.mark.parametrize("size", [1, 2, 3, 4])
def test_inverse_is_exact_or_zero(size):
    determinants = set()
    for matrix in draw_matrices(size, 60):
        determinant = compute_determinant(matrix, ignore_charge)
        assert determinant == round(np.linalg.det(matrix))
        inverse = invert_matrix(matrix, ignore_charge)
        if determinant:
            assert np.array_equal(multiply_matrices(matrix, inverse), np.eye(size))
        else:
            assert not np.any(inverse)
        determinants.add(bool(determinant))
    assert determinants == {True, False}


@pytest.mark.parametrize("size", [1, 2, 3, 4])
def test_rayleigh_maximum_agrees_with_floating_point(size):
    decided_count = 0
    for matrix in draw_matrices(size, 150):
        try:
            value = compute_rayleigh_maximum(matrix, ignore_charge)
        except UndecidedError:
            assert size > 2
            continue
        decided_count += 1
        expected = np.linalg.eigvalsh((np.array(matrix) + np.transpose(matrix)) / 2)[-1]
        assert float(compute_enclosure(make_value_term(value), 30)[0]) == pytest.approx(expected, abs=1e-9)
    assert decided_count


def test_rayleigh_maximum_divides_out_rational_eigenvalues():
    half = Fraction(1, 2)
    path = ((0, half, 0), (half, 0, half), (0, half, 0))
    assert compute_rayleigh_maximum(path, ignore_charge) == half * compute_sqrt(2)


def test_irreducible_cubic_is_undecided():
    with pytest.raises(UndecidedError, match="irrational eigenvalues"):
        compute_rayleigh_maximum(((1, 1, 0), (1, 0, 1), (0, 1, 0)), ignore_charge)
