"""Wolfe's method for the minimum-norm point of the examples' convex hull, in exact arithmetic.

If that point is the origin, no separator exists. Otherwise it is the optimal separator, and its norm is the margin.
"""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from math import gcd

from checker.perceptron.examples import Examples, Row, clear_denominators, compute_dot
from checker.solvers.linear_algebra import solve_semidefinite_system

# A convex combination: maps example indices to positive integers that are proportional to its coefficients.
type Combination = dict[int, int]
type LinearSolver = Callable[[Sequence[Row], Row], list[int] | None]


def make_primitive(row: Row) -> list[int]:
    """Returns `row` divided by the greatest common divisor of its entries."""
    divisor = gcd(*row) or 1
    return [entry // divisor for entry in row]


def iterate_wolfe_steps(
    examples: Examples, combination: Combination, solve_system: LinearSolver = solve_semidefinite_system
) -> Iterator[Combination]:
    """Yields combinations of `examples` of decreasing norm, starting from `combination`. The last has minimum norm.

    `solve_system` returns a positive multiple of the solution of a Gram system, or None if that is singular.
    """
    while True:
        combination = _run_minor_cycles(examples, combination, solve_system)
        yield combination
        point = examples.sum_rows(combination)
        score, index = examples.find_min_score(point)
        if score * sum(combination.values()) >= compute_dot(point, point):
            return
        combination = {**combination, index: 0}


def find_min_norm_combination(examples: Examples) -> Combination:
    """Returns the convex combination of `examples` that has minimum norm."""
    *_, last = iterate_wolfe_steps(examples, {0: 1})
    return last


def _run_minor_cycles(examples: Examples, combination: Combination, solve_system: LinearSolver) -> Combination:
    """Returns a combination that has minimum norm in the affine hull of its own examples.

    It moves `combination` towards the affine minimiser, and drops each example whose coefficient reaches 0.
    """
    while True:
        # With a constant coordinate added, the minimiser's coefficients are proportional to Gram⁻¹ · 1.
        rows = [examples.get_row(index) for index in combination]
        gram_matrix = [[compute_dot(left, right) + 1 for right in rows] for left in rows]
        minimizer = solve_system(gram_matrix, [1] * len(rows))
        if minimizer is None:  # only an initial estimate can be affinely dependent
            combination = dict(list(combination.items())[:-1])
            continue
        if min(minimizer) > 0:
            return dict(zip(combination, make_primitive(minimizer), strict=True))
        current_total, target_total = sum(combination.values()), sum(minimizer)
        pairs = [
            (current * target_total, target * current_total)
            for current, target in zip(combination.values(), minimizer, strict=True)
        ]
        step_size = min(Fraction(current, current - target or 1) for current, target in pairs if target <= 0)
        coefficients, _ = clear_denominators([current + step_size * (target - current) for current, target in pairs])
        combination = {
            index: coefficient
            for index, coefficient, target in zip(combination, make_primitive(coefficients), minimizer, strict=True)
            if coefficient or target > 0
        }
