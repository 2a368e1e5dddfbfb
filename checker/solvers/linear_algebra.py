"""Exact linear algebra over the integers and the rationals. Uses only the standard library."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from fractions import Fraction
from math import sumprod

from checker.kernel.terms import Rational

# Added to each estimate's magnitude when pivots are ranked, so that coefficients still rank the estimates that are 0.
_MIN_PIVOT_MAGNITUDE = Fraction(1, 1000)


class EchelonForm[Variable: Hashable]:
    """Sparse homogeneous linear equations, reduced by Gaussian elimination as they are added.

    `pivots` maps each pivot variable to the linear combination that it equals. A combination contains only free
    variables and later pivots.
    """

    def __init__(self) -> None:
        self.pivots: dict[Variable, dict[Variable, Fraction]] = {}

    def reduce_row(self, row: Mapping[Variable, Rational]) -> dict[Variable, Fraction]:
        """Return the non-zero coefficients of `row` after every pivot variable has been eliminated."""
        reduced = {variable: Fraction(coefficient) for variable, coefficient in row.items()}
        for pivot, combination in self.pivots.items():
            if factor := reduced.pop(pivot, None):
                for variable, coefficient in combination.items():
                    reduced[variable] = reduced.get(variable, 0) + factor * coefficient
        return {variable: coefficient for variable, coefficient in reduced.items() if coefficient}

    def add_equation(
        self, row: Mapping[Variable, Rational], choose_pivot: Callable[[dict[Variable, Fraction]], Variable]
    ) -> bool:
        """Add the equation `row` = 0, and return whether it is independent of the earlier equations.

        `choose_pivot` receives the reduced row, and returns the variable to solve for.
        """
        reduced = self.reduce_row(row)
        if not reduced:
            return False
        pivot = choose_pivot(reduced)
        leading = reduced.pop(pivot)
        self.pivots[pivot] = {variable: -coefficient / leading for variable, coefficient in reduced.items()}
        return True


def find_nearby_solution(equations: Sequence[Mapping[int, Rational]], estimate: Sequence[Fraction]) -> list[Fraction]:
    """Return an exact solution of the homogeneous `equations` that equals `estimate` in every free variable.

    Each equation maps indices of `estimate` to coefficients.
    """

    def choose_largest_term(row: dict[int, Fraction]) -> int:
        # The largest term absorbs the rounding error with the least relative change.
        return max(row, key=lambda index: abs(row[index]) * (abs(estimate[index]) + _MIN_PIVOT_MAGNITUDE))

    echelon = EchelonForm[int]()
    for equation in sorted(equations, key=len):
        echelon.add_equation(equation, choose_largest_term)
    solution = list(estimate)
    for pivot, combination in reversed(echelon.pivots.items()):
        solution[pivot] = sum((value * solution[index] for index, value in combination.items()), Fraction(0))
    return solution


def decompose_ldl(matrix: Sequence[Sequence[Fraction]]) -> list[tuple[Fraction, list[Fraction]]] | None:
    """Return pairs (d, v) with d > 0 such that the symmetric `matrix` is the sum of the d v vᵀ.

    Returns None if `matrix` is not positive semidefinite.
    """
    factors = []
    for index in range(len(matrix)):
        pivot_row = matrix[index]
        pivot = pivot_row[index]
        if pivot < 0 or (pivot == 0 and any(pivot_row)):
            return None
        if pivot > 0:
            vector = [entry / pivot for entry in pivot_row]
            factors.append((pivot, vector))
            matrix = [
                [entry - factor * component for entry, component in zip(row, vector, strict=True)]
                for row, factor in zip(matrix, pivot_row, strict=True)
            ]
    return factors


def solve_semidefinite_system(matrix: Sequence[Sequence[int]], target: Sequence[int]) -> list[int] | None:
    """Return a positive multiple of the x with `matrix` x = `target`, or None if `matrix` is singular.

    `matrix` is positive semidefinite, so Bareiss's fraction-free elimination needs no row exchanges.
    """
    rows = [[*row, value] for row, value in zip(matrix, target, strict=True)]
    determinant = 1
    for index, pivot_row in enumerate(rows):
        pivot = pivot_row[index]
        if not pivot:
            return None
        for row in rows[index + 1 :]:
            pairs = zip(row[index:], pivot_row[index:], strict=True)
            row[index:] = [(pivot * entry - row[index] * above) // determinant for entry, above in pairs]
        determinant = pivot
    solution: list[int] = []
    for index, row in reversed(list(enumerate(rows))):
        known_part = int(sumprod(row[index + 1 : -1], solution))
        solution.insert(0, (determinant * row[-1] - known_part) // row[index])
    return solution
