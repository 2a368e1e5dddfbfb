"""Sparse linear algebra over a field of rational functions."""

from collections.abc import Callable, Hashable, Iterable, Mapping

from checker.solvers.flint_adapter import RationalFunction

type Combination[Key] = dict[Key, RationalFunction]  # has no zero entry
type SymmetricMatrix = dict[int, Combination[int]]  # by row and column


def add_multiple[Key](
    total: Combination[Key], summand: Mapping[Key, RationalFunction], factor: RationalFunction
) -> None:
    """Adds `factor` times `summand` to `total`."""
    for key, value in summand.items():
        entry = total.pop(key) + factor * value if key in total else factor * value
        if entry:
            total[key] = entry


def sum_multiples[Key](terms: Iterable[tuple[Mapping[Key, RationalFunction], RationalFunction]]) -> Combination[Key]:
    """Returns the sum of `terms`, each of which is a combination and its factor."""
    total: Combination[Key] = {}
    for summand, factor in terms:
        add_multiple(total, summand, factor)
    return total


class SolvedSystem[Key: Hashable]:
    """Homogeneous linear equations in solved form: `values` maps each pivot to a combination of free variables."""

    def __init__(self) -> None:
        self.values: dict[Key, Combination[Key]] = {}

    def substitute_values(self, combination: Mapping[Key, RationalFunction]) -> Combination[Key]:
        """Returns `combination` in terms of the free variables."""
        total = {key: value for key, value in combination.items() if key not in self.values}
        for key, value in combination.items():
            if key in self.values:
                add_multiple(total, self.values[key], value)
        return total

    def add_equation(
        self, equation: Mapping[Key, RationalFunction], choose_pivot: Callable[[Combination[Key]], Key | None]
    ) -> None:
        """Adds `equation` = 0. `choose_pivot` returns the variable to solve it for, or None to omit it."""
        reduced = self.substitute_values(equation)
        if not reduced or (pivot := choose_pivot(reduced)) is None:
            return
        leading = -reduced.pop(pivot)
        solution = {key: value / leading for key, value in reduced.items()}
        for other in self.values.values():
            if pivot in other:
                add_multiple(other, solution, other.pop(pivot))
        self.values[pivot] = solution


def decompose_into_squares(matrix: SymmetricMatrix) -> list[tuple[RationalFunction, Combination[int]]] | None:
    """Returns pairs (d, v) such that `matrix` is the sum of the d v vᵀ, or None if it needs a pivot that is 0."""
    rows = {index: dict(row) for index, row in matrix.items()}
    squares = []
    while diagonal := [index for index, row in rows.items() if index in row]:
        index = min(diagonal, key=lambda index: rows[index][index].size)
        pivot_row = dict(rows[index])
        vector = {column: entry / pivot_row[index] for column, entry in pivot_row.items()}
        squares.append((pivot_row[index], vector))
        for column, entry in pivot_row.items():
            add_multiple(rows[column], vector, -entry)
    return None if any(rows.values()) else squares
