"""Eigenvalues and rational column spaces of symmetric floating-point matrices."""

from collections.abc import Sequence
from fractions import Fraction

lazy import numpy as np

# An entry is rounded to the simplest fraction within this multiple of the eigenvectors' estimated error, clamped.
ROUNDING_ERROR_FACTOR = 3
MIN_ROUNDING_ERROR, MAX_ROUNDING_ERROR = 1e-6, 4e-3
MAX_DENOMINATOR_BITS = 40


def compute_min_eigenvalue(matrix: Sequence[Sequence[float]]) -> float:
    """Return the least eigenvalue of the symmetric `matrix`."""
    return float(np.linalg.eigvalsh(np.array(matrix))[0])


def find_rational_column_space(matrix: Sequence[Sequence[float]], tolerance: float) -> list[list[Fraction]]:
    """Return a basis of the column space of the symmetric `matrix`, ignoring eigenvalues up to `tolerance`.

    The basis is in reduced echelon form, which is rational if the space has any rational basis, and is then rounded.
    """
    eigenvalues, eigenvectors = np.linalg.eigh(np.array(matrix))
    rows = eigenvectors[:, eigenvalues > tolerance].T.copy()
    for rank in range(len(rows)):
        offset, pivot_column = divmod(int(np.abs(rows[rank:]).argmax()), len(matrix))
        rows[[rank, rank + offset]] = rows[[rank + offset, rank]]
        pivot_row = rows[rank] / rows[rank, pivot_column]
        rows -= np.outer(rows[:, pivot_column], pivot_row)
        rows[rank] = pivot_row
    largest_ignored = max((abs(value) for value in eigenvalues if value <= tolerance), default=0)
    noise = largest_ignored / min(eigenvalues[eigenvalues > tolerance], default=1)
    max_error = min(max(ROUNDING_ERROR_FACTOR * noise**0.5, MIN_ROUNDING_ERROR), MAX_ROUNDING_ERROR)
    return [[_round_to_fraction(float(entry), max_error) for entry in row] for row in rows]


def _round_to_fraction(value: float, max_error: float) -> Fraction:
    """Return a fraction within `max_error` of `value` whose denominator has as few bits as possible."""
    candidates = (Fraction(value).limit_denominator(2**bits) for bits in range(MAX_DENOMINATOR_BITS))
    return next(candidate for candidate in candidates if abs(candidate - value) <= max_error)
