"""Dixon's p-adic lifting: exact solutions of large integer systems, without the coefficient growth of elimination."""

from collections.abc import Callable, Sequence
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from checker.perceptron.examples import Row, compute_dot

# Sums of up to 2^15 products of two 24-bit numbers fit in 64 bits.
LIMB_BITS = 24
PRIMES = (16_777_213, 16_777_199, 16_777_183)


def solve_by_lifting(
    matrix: Sequence[Row], target: Row, on_progress: Callable[[], None] = lambda: None
) -> list[int] | None:
    """Returns a positive multiple of the unique x with `matrix` x = `target`, or None if none is found.

    The system may be overdetermined, and the result is verified exactly. `on_progress` is called periodically.
    """
    exact_matrix, exact_target = np.array(matrix, dtype=object), np.array(target, dtype=object)
    for prime in PRIMES:
        if inversion := _invert_modulo((exact_matrix % prime).astype(np.int64), prime):
            rows, inverse = inversion
            solution, denominator = _lift_solution(exact_matrix[rows], exact_target[rows], inverse, prime, on_progress)
            equations = zip(matrix, target, strict=True)
            is_solution = all(compute_dot(row, solution) == value * denominator for row, value in equations)
            return solution if is_solution else None
    return None


def _invert_modulo(matrix: NDArray[np.int64], prime: int) -> tuple[list[int], NDArray[np.int64]] | None:
    """Returns the indices of rows of `matrix` that are invertible modulo `prime`, and their inverse, or else None.

    It uses column operations, and reduces a column only when it becomes the pivot.
    """
    row_count, column_count = matrix.shape
    columns = np.hstack([matrix.T, np.eye(column_count, dtype=np.int64)])
    pivot_rows = []
    for index in range(column_count):
        columns[index] %= prime
        row = int(columns[index, :row_count].argmax())
        if not columns[index, row]:
            return None
        pivot = columns[index] * pow(int(columns[index, row]), -1, prime) % prime
        columns -= np.outer(columns[:, row] % prime, pivot)
        columns[index] = pivot
        pivot_rows.append(row)
    return pivot_rows, columns[:, row_count:].T % prime


def _split_limbs(matrix: NDArray[Any]) -> list[NDArray[np.int64]]:
    """Returns the signed digits of `matrix` in base 2^LIMB_BITS, least significant first."""
    limbs = []
    signs, remaining = np.sign(matrix).astype(np.int64), abs(matrix)
    while remaining.any():
        limbs.append((remaining % (1 << LIMB_BITS)).astype(np.int64) * signs)
        remaining = remaining // (1 << LIMB_BITS)
    return limbs


def _lift_solution(
    matrix: NDArray[Any], target: NDArray[Any], inverse: NDArray[np.int64], prime: int, on_progress: Callable[[], None]
) -> tuple[list[int], int]:
    """Returns the numerators and denominator of the x with `matrix` x = `target`, given `inverse` modulo `prime`."""
    limbs = _split_limbs(matrix)
    residual, expansion, modulus = target, np.zeros_like(target), 1
    batch_size = 2  # p-adic digits between attempts at reconstruction; it grows geometrically
    while True:
        on_progress()
        for _ in range(batch_size):
            digits = inverse @ (residual % prime).astype(np.int64) % prime
            product = sum((limb @ digits).astype(object) << (LIMB_BITS * index) for index, limb in enumerate(limbs))
            residual = (residual - product) // prime
            expansion = expansion + digits.astype(object) * modulus
            modulus *= prime
        batch_size += batch_size // 4 + 1
        if candidate := _reconstruct_rationals(expansion.tolist(), modulus):
            numerators, denominator = candidate
            if (matrix.dot(np.array(numerators, dtype=object)) == target * denominator).all():
                return candidate


def _reconstruct_rationals(residues: list[int], modulus: int) -> tuple[list[int], int] | None:
    """Returns numerators and a common denominator below √(`modulus`/2) that are congruent to `residues`, or None."""
    limit, denominator = isqrt(modulus // 2), 1
    numerators: list[int] = []
    for residue in residues:
        # The extended Euclidean algorithm, stopped at the first remainder within the limit.
        previous_remainder, remainder = modulus, residue * denominator % modulus
        previous_factor, factor = 0, 1
        while remainder > limit:
            quotient, next_remainder = divmod(previous_remainder, remainder)
            previous_remainder, remainder = remainder, next_remainder
            previous_factor, factor = factor, previous_factor - quotient * factor
        denominator *= abs(factor)
        if denominator > limit:
            return None
        numerators = [numerator * abs(factor) for numerator in numerators]
        numerators.append(remainder if factor > 0 else -remainder)
    return numerators, denominator
