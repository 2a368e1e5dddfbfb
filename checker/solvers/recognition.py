"""Recovers the exact null space of a singular semidefinite solution from one floating-point solution.

Newton's method refines the solution to hundreds of digits, at a point whose coordinates have as many random digits.
An integer relation between an entry and the monomials of that point then identifies it as a rational function.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations_with_replacement
from typing import Any

lazy import numpy as np

from checker.solvers.budget import WorkBudget
from checker.solvers.flint_adapter import FunctionField, RationalFunction, SamplePoint, find_integer_relation

PRECISION = 900  # bits after the binary point of a fixed-point number
_GUARD_BITS = 60  # the last bits of a refined solution, which may be wrong
_DAMPED_ITERATIONS = 14
_MIN_DAMPING = 1e-9
_MIN_BITS_PER_ITERATION = 8
_SINGULAR_VALUE_CUTOFF = 1e-9
_MAX_RELATION_LENGTH = 72
_MAX_DEGREE = 14
_BITS_PER_RELATION_ENTRY = 24
_MIN_RELATION_BITS = 160


def _make_fixed_point(values: Any, precision: int = PRECISION) -> Any:
    """Returns the float array `values` times 2^`precision`, as an array of Python integers."""
    return np.array([int(Fraction(value) * (1 << precision)) for value in values], dtype=object)


def _make_floats(values: Any, precision: int = PRECISION) -> Any:
    """Returns the integer array `values` divided by 2^`precision`."""
    return (values / (1 << precision)).astype(float)


def refine_factor(matrices: Any, equations: Any, weights: Any, factor: Any) -> Any:
    """Returns the fixed-point array near the float array `factor` that solves the optimality conditions, or None.

    For R = `factor`, x near `weights` and some y, they are E x = 0, (Σ x[i] A[i]) R = 0 and <A[i], R Rᵀ> = (Eᵀ y)[i].
    A is `matrices` and E is `equations`, both in fixed point. The system is singular, so steps have the least norm.
    """
    count, (size, rank) = len(weights), factor.shape
    float_matrices, float_equations = _make_floats(matrices), _make_floats(equations)

    def split_unknowns(unknowns: Any) -> tuple[Any, Any, Any]:
        multipliers, entries, duals = np.split(unknowns, [count, count + size * rank])
        return multipliers, entries.reshape(size, rank), duals

    def compute_residual(unknowns: Any, forms: Any, rows: Any, unit: int) -> Any:
        """Returns the residual times `unit`³, for arrays that are scaled by `unit`."""
        multipliers, root, duals = split_unknowns(unknowns)
        values = forms.reshape(count, -1) @ (root @ root.T).ravel() - (rows.T @ duals) * unit
        products = (multipliers @ forms.reshape(count, -1)).reshape(size, size) @ root
        return np.concatenate([(rows @ multipliers) * unit, products.ravel(), values])

    def compute_jacobian(unknowns: Any) -> Any:
        multipliers, root, duals = split_unknowns(unknowns)
        images = (float_matrices @ root).reshape(count, -1)
        total = np.kron(np.tensordot(multipliers, float_matrices, 1), np.eye(rank))
        return np.block(
            [
                [float_equations, np.zeros((len(duals), size * rank + len(duals)))],
                [images.T, total, np.zeros((size * rank, len(duals)))],
                [np.zeros((count, count)), 2 * images, -float_equations.T],
            ]
        )

    initial_duals = np.linalg.lstsq(float_equations.T, np.tensordot(float_matrices, factor @ factor.T), rcond=1e-9)[0]
    estimate = np.concatenate([weights, factor.ravel(), initial_duals])
    for _ in range(_DAMPED_ITERATIONS):  # Levenberg-Marquardt
        residual = compute_residual(estimate, float_matrices, float_equations, 1)
        left, singular_values, right = np.linalg.svd(compute_jacobian(estimate), full_matrices=False)
        damping = 10 * np.linalg.norm(residual)
        gains = singular_values / (singular_values**2 + max(damping, _MIN_DAMPING) ** 2)
        estimate = estimate - right.T @ (gains * (left.T @ residual))
        if damping < _MIN_DAMPING**1.5:
            break
    inverse = np.linalg.pinv(compute_jacobian(estimate), rcond=_SINGULAR_VALUE_CUTOFF)
    solution, previous_bits = _make_fixed_point(estimate), PRECISION
    while True:
        residual = compute_residual(solution, matrices, equations, 1 << PRECISION) >> (2 * PRECISION)
        error_bits = max(abs(entry) for entry in residual).bit_length()
        if error_bits < _GUARD_BITS // 2:
            return split_unknowns(solution)[1]
        if error_bits > previous_bits - _MIN_BITS_PER_ITERATION:
            return None
        solution = solution - _make_fixed_point(inverse @ _make_floats(residual, error_bits), error_bits)
        previous_bits = error_bits


class FunctionRecognizer:
    """Identifies numbers as values at `point` of rational functions of the variables at `indices` of `field`."""

    def __init__(self, field: FunctionField, indices: Sequence[int], point: SamplePoint, budget: WorkBudget) -> None:
        self._field, self._point, self._budget = field, point, budget
        self._free_indices = [index for index in indices if index not in field.relations]
        self._root_products = [field.unit]
        for index in field.relations:
            self._root_products += [product * field.variables[index] for product in self._root_products]

    def recognize_value(self, value: Fraction) -> RationalFunction | None:
        """Returns the function of least degree with this `value`, which has almost `PRECISION` bits; or None."""
        field, monomials = self._field, list[Any]()
        for degree in range(_MAX_DEGREE + 1 if self._free_indices else 1):
            for indices in combinations_with_replacement(self._free_indices, degree):
                monomials.append(field.make_monomial({index: indices.count(index) for index in indices}).numerator)
            numerators = [monomial * root for monomial in monomials for root in self._root_products]
            length = len(monomials) + len(numerators)
            if length > _MAX_RELATION_LENGTH:
                break
            self._budget.spend(length**3 // 100)
            precision = min(_MIN_RELATION_BITS + _BITS_PER_RELATION_ENTRY * length, PRECISION - _GUARD_BITS)
            values = [
                self._point.compute_fixed_point(RationalFunction(field, polynomial, field.unit), precision)
                for polynomial in (*monomials, *numerators)
            ]
            values[: len(monomials)] = [-int(value * entry) for entry in values[: len(monomials)]]
            if relation := find_integer_relation(values, precision):
                terms = [weight * term for weight, term in zip(relation, (*monomials, *numerators), strict=True)]
                if denominator := sum(terms[: len(monomials)]):
                    return field.make_quotient(sum(terms[len(monomials) :]), denominator)
        return None
