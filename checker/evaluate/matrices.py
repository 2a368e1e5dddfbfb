"""Products, inverses and eigenvalues of matrices, which are tuples of rows of concrete or symbolic scalars."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial, reduce
from itertools import accumulate
from typing import Any

from checker.evaluate.reals import UndecidedError
from checker.evaluate.scalars import (
    Scalar,
    add_scalars,
    apply_scalar_function,
    compute_dot_product,
    divide_scalars,
    get_entries,
    map_entries,
    multiply_scalars,
    subtract_scalars,
)

type Matrix = tuple[tuple[Scalar, ...], ...]
type Charge = Callable[[int], None]  # receives a number of operations before they are done

_HALF = Fraction(1, 2)


def transpose_matrix(matrix: Matrix) -> Matrix:
    return tuple(zip(*matrix, strict=True))


def multiply_matrices(left: Matrix, right: Matrix) -> Matrix:
    columns = transpose_matrix(right)
    return tuple([tuple([compute_dot_product(row, column) for column in columns]) for row in left])


def _expand_resolvent(matrix: Matrix, charge: Charge) -> tuple[list[Scalar], Matrix]:
    """Returns the coefficients of det(t I - `matrix`), the highest first, and the adjugate of -`matrix`.

    This is the Faddeev-LeVerrier algorithm, which divides only by integers.
    """
    size = len(matrix)
    charge(size**4)
    coefficients: list[Scalar] = [1]
    product: Matrix = ((0,) * size,) * size
    adjugate = product
    for step in range(1, size + 1):
        adjugate = tuple(
            (*row[:index], add_scalars([row[index], coefficients[-1]]), *row[index + 1 :])
            for index, row in enumerate(product)
        )
        product = multiply_matrices(matrix, adjugate)
        trace = add_scalars(row[index] for index, row in enumerate(product))
        coefficients.append(multiply_scalars(Fraction(-1, step), trace))
    return coefficients, adjugate


def compute_determinant(matrix: Matrix, charge: Charge) -> Scalar:
    coefficients, _ = _expand_resolvent(matrix, charge)
    return multiply_scalars((-1) ** len(matrix), coefficients[-1])


def invert_matrix(matrix: Matrix, charge: Charge) -> Matrix:
    """Returns the inverse of the square `matrix`, or the zero matrix if it is singular."""
    coefficients, adjugate = _expand_resolvent(matrix, charge)
    factor = divide_scalars(-1, coefficients[-1])
    return tuple([tuple([multiply_scalars(factor, entry) for entry in row]) for row in adjugate])


def compute_rayleigh_maximum(matrix: Matrix, charge: Charge) -> Scalar:
    """Returns the largest eigenvalue of the symmetric part of the square `matrix`.

    Raises `UndecidedError` if a diagonal block of 3 or more rows is not rational, or has 3 irrational eigenvalues.
    """
    symmetric = map_entries(_compute_midpoint, matrix, transpose_matrix(matrix))
    remaining, maxima = list(range(len(matrix))), []
    while remaining:
        block = [remaining.pop(0)]
        for row in block:  # a breadth-first search, which extends the list that it iterates
            block += [column for column in remaining if symmetric[row][column] != 0]
            remaining = [column for column in remaining if column not in block]
        submatrix = tuple(tuple(symmetric[row][column] for column in block) for row in block)
        maxima.append(_compute_largest_eigenvalue(submatrix, charge))
    return _compute_maximum(maxima)


def _compute_midpoint(left: Scalar, right: Scalar) -> Scalar:
    return left if left == right else multiply_scalars(_HALF, add_scalars([left, right]))


def _compute_maximum(values: Sequence[Scalar]) -> Scalar:
    return reduce(partial(apply_scalar_function, "max"), values)


def _compute_largest_eigenvalue(symmetric: Matrix, charge: Charge) -> Scalar:
    """Returns the largest eigenvalue of the matrix `symmetric`: by its closed form, or from its rational ones."""
    match symmetric:
        case [[entry]]:
            return entry
        case [[first, coupling], [_, second]]:
            midpoint = _compute_midpoint(first, second)
            offsets = [subtract_scalars(first, midpoint), coupling]
            return add_scalars([midpoint, apply_scalar_function("sqrt", compute_dot_product(offsets, offsets))])
    entries: list[Any] = get_entries(symmetric)
    if not all(isinstance(entry, int | Fraction) for entry in entries):
        raise UndecidedError("the eigenvalues of a matrix with irrational or unknown entries have no closed form")
    # The rational eigenvalues of an integer matrix are integers, and the sum of its absolute entries bounds them.
    scale = math.lcm(*[entry.denominator for entry in entries])
    polynomial: list[Any]
    polynomial, _ = _expand_resolvent(map_entries(partial(multiply_scalars, scale), symmetric), charge)
    radius = int(scale * sum(map(abs, entries)))
    charge(2 * radius * len(polynomial))
    roots: list[Scalar] = []
    for candidate in range(-radius, radius + 1):
        while quotient := _divide_by_root(polynomial, candidate):
            polynomial = quotient
            roots.append(candidate)
    match polynomial:
        case [_, linear, constant]:
            vertex = multiply_scalars(-_HALF, linear)
            discriminant = subtract_scalars(multiply_scalars(vertex, vertex), constant)
            roots.append(add_scalars([vertex, apply_scalar_function("sqrt", discriminant)]))
        case [_, _, *_]:
            raise UndecidedError("a matrix has more than 2 irrational eigenvalues")
    return divide_scalars(_compute_maximum(roots), scale)


def _divide_by_root(polynomial: Sequence[Any], root: int) -> list[Any] | None:
    """Returns the coefficients of `polynomial` / (t - `root`), the highest first, or None if there is a remainder."""
    *quotient, remainder = accumulate(polynomial, lambda total, coefficient: total * root + coefficient)
    return None if remainder else quotient
