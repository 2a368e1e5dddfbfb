"""Inverses, traces and extreme eigenvalues of square matrices."""

from checker.kernel.derivatives import make_inverse_equations
from checker.kernel.terms import Term, make_op
from checker.theories.notions import make_notion
from checker.theories.spaces import Space


def make_invertibility(matrix: Term) -> Term:
    """Returns that the square `matrix` has an inverse."""
    return make_notion("invertible", lambda matrix: make_inverse_equations(matrix, make_op("inverse", matrix)), matrix)


def make_inverse(matrix: Term) -> Term:
    """Returns the inverse of the square `matrix`, with the side condition that it has one."""
    return make_notion(
        "inverse", lambda matrix: make_op("require", make_invertibility(matrix), make_op("inverse", matrix)), matrix
    )


def make_trace(space: Space, matrix: Term) -> Term:
    """Returns the trace of `matrix`, which maps `space` to itself."""
    return make_notion(
        "trace", lambda matrix: space.fold_axes("sum", lambda axis: make_op("inner", axis, matrix * axis)), matrix
    )


def make_largest_eigenvalue(matrix: Term) -> Term:
    """Returns the largest eigenvalue of `matrix`, with the side condition that it is symmetric."""
    return make_notion("lambda_max", lambda matrix: _require_symmetry(matrix, make_op("rayleigh", matrix)), matrix)


def make_least_eigenvalue(matrix: Term) -> Term:
    """Returns the least eigenvalue of `matrix`, with the side condition that it is symmetric."""
    return make_notion("lambda_min", lambda matrix: _require_symmetry(matrix, -make_op("rayleigh", -matrix)), matrix)


def _require_symmetry(matrix: Term, value: Term) -> Term:
    return make_op("require", make_op("eq", make_op("transpose", matrix), matrix), value)
