"""Feasibility of affine inequalities in free variables: sparse solutions in floating point, and exact solutions."""

from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction

from checker.kernel.terms import Rational
from checker.solvers.flint_adapter import find_nonnegative_combination
from checker.solvers.highs_adapter import Variable, solve_linear_program

CONSTANT = "constant"  # the key of the constant term
_MAX_EXACT_COLUMNS = 50

type Affine = Mapping[Hashable, Rational]


def find_sparse_combination[Key: Hashable](
    columns: Sequence[Mapping[Key, Rational]], target_key: Key
) -> dict[int, Fraction] | None:
    """Like `find_nonnegative_combination`, but among many `columns`, on those that a floating-point solution uses."""
    support = list(range(len(columns)))
    if len(columns) > _MAX_EXACT_COLUMNS:
        rows = {key: row for row, key in enumerate(dict.fromkeys(key for column in columns for key in column))}
        variables = [Variable({rows[k]: float(value) for k, value in column.items()}, 1, False) for column in columns]
        values = solve_linear_program(variables, [float(key == target_key) for key in rows])
        support = [index for index, value in enumerate(values or ()) if value > 0]
    weights = find_nonnegative_combination([columns[index] for index in support], target_key)
    return weights and {support[position]: weight for position, weight in weights.items()}


def find_sparse_solution(rows: Sequence[Affine], costs: Mapping[Hashable, float]) -> dict[Hashable, float] | None:
    """Returns values that make all `rows` nonnegative, and minimize their magnitudes times `costs`; or None.

    A variable that has no entry in `costs` is 0.
    """
    columns: dict[Hashable, dict[int, float]] = {key: {} for key in costs}
    for index, row in enumerate(rows):
        for key, value in row.items():
            if key in columns:
                columns[key][index] = float(value)
    variables = [
        Variable({index: sign * value for index, value in column.items()}, costs[key], False)
        for key, column in columns.items()
        for sign in (1, -1)
    ]
    slacks = [Variable({index: -1.0}, 0, False) for index in range(len(rows))]
    values = solve_linear_program([*variables, *slacks], [-float(row.get(CONSTANT, 0)) for row in rows])
    if values is None:
        return None
    return {key: values[2 * position] - values[2 * position + 1] for position, key in enumerate(costs)}


def find_exact_solution(rows: Sequence[Affine], keys: Sequence[Hashable]) -> dict[Hashable, Fraction] | None:
    """Returns rational values of the variables `keys` that make all `rows` nonnegative, or None. Others are 0."""
    distinct = dict.fromkeys(tuple(row.get(key, 0) for key in (CONSTANT, *keys)) for row in rows)
    table = [row for row in distinct if any(row[1:]) or row[0] < 0]
    columns: list[dict[Hashable, Rational]] = [
        {index: sign * row[position] for index, row in enumerate(table)}
        for position in range(1, len(keys) + 1)
        for sign in (1, -1)
    ]
    offsets: dict[Hashable, Rational] = {index: row[0] for index, row in enumerate(table)}
    slacks: list[dict[Hashable, Rational]] = [{index: -1} for index in range(len(table))]
    weights = find_nonnegative_combination([*columns, offsets | {CONSTANT: 1}, *slacks], CONSTANT)
    if weights is None:
        return None
    zero = Fraction(0)
    return {key: weights.get(2 * index, zero) - weights.get(2 * index + 1, zero) for index, key in enumerate(keys)}
