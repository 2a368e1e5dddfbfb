"""Farkas multipliers: weights with which columns sum to 0 although a strict column has a positive weight.

z3 solves the linear program exactly. If it is large, HiGHS first selects the columns in floating point.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from fractions import Fraction

from checker.kernel.terms import Rational
from checker.prove.arithmetic.columns import Column
from checker.solvers.highs_adapter import Variable, solve_linear_program
from checker.solvers.smtlib import Script
from checker.solvers.z3_adapter import Limits, Result, Status, check_satisfiability

MAX_DIRECT_COLUMNS = 150  # a program with more columns goes to HiGHS first
DIRECT_LIMITS = Limits(resource_units=40_000, cpu_seconds=5)
SUPPORT_LIMITS = Limits(resource_units=800_000, cpu_seconds=10)  # for the columns that HiGHS selected
_NORMALIZATION_ROW = 0  # says that the weights of the strict columns sum to 1
MAX_CACHED_PROGRAMS = 500

# Over half of the programs of a failing step recur in another stage or strategy, up to a renaming of the monomials.
_infeasible_programs: set[Hashable] = set()


def find_farkas_multipliers(columns: Sequence[Column]) -> dict[Column, Fraction] | None:
    """Return the non-zero weights of a contradictory combination of `columns`, or None if none is found."""
    indices: dict[int, int] = {}
    key = tuple(
        (
            (column.is_free, column.is_strict, len(column.rows)),
            tuple(indices.setdefault(monomial, len(indices)) for monomial in column.polynomial),
            tuple(column.polynomial.values()),
        )
        for column in columns
    )
    if key in _infeasible_programs:
        return None
    weights = _solve_program(columns)
    if not weights:
        if len(_infeasible_programs) == MAX_CACHED_PROGRAMS:
            _infeasible_programs.clear()
        _infeasible_programs.add(key)
    return weights


def _solve_program(columns: Sequence[Column]) -> dict[Column, Fraction] | None:
    """Return the result of `find_farkas_multipliers` for `columns`, from the solvers."""
    if len(columns) <= MAX_DIRECT_COLUMNS:
        result = _solve_exactly(columns, DIRECT_LIMITS)
        if result.status is not Status.UNKNOWN:
            return _read_weights(columns, result)
    support = _find_approximate_support(columns)
    return _read_weights(support, _solve_exactly(support, SUPPORT_LIMITS)) if support else None


def _get_weight_name(column_index: int) -> str:
    return f"w{column_index}"


def _solve_exactly(columns: Sequence[Column], limits: Limits) -> Result:
    """Return z3's result, within `limits`, for the linear program over `columns`."""
    script = Script()
    equations: dict[int, list[tuple[Rational, str]]] = defaultdict(list)
    strict_weights = []
    for index, column in enumerate(columns):
        weight = script.declare_constant(_get_weight_name(index))
        if not column.is_free:
            script.assert_nonnegative(weight)
        if column.is_strict:
            strict_weights.append((1, weight))
        for monomial, coefficient in column.polynomial.items():
            equations[monomial].append((coefficient, weight))
    for terms in equations.values():
        script.assert_linear(terms, "eq", 0)
    script.assert_linear(strict_weights, "ge", 1)
    return check_satisfiability(script, ["smt"], limits, logic="QF_LRA")


def _read_weights(columns: Sequence[Column], result: Result) -> dict[Column, Fraction] | None:
    """Return the non-zero weights of `columns` in the model of `result`, or None if it has no model."""
    if result.status is not Status.SAT:
        return None
    weights = {column: result.model.get(_get_weight_name(index)) for index, column in enumerate(columns)}
    return {column: weight for column, weight in weights.items() if isinstance(weight, Fraction) and weight}


def _find_approximate_support(columns: Sequence[Column]) -> list[Column]:
    """Return the `columns` that have a non-zero weight in a floating-point solution; none if there is no solution."""
    row_indices: dict[int, int] = {}
    variables = []
    for column in columns:
        coefficients = {_NORMALIZATION_ROW: 1.0} if column.is_strict else {}
        scale = column.max_coefficient
        for monomial, coefficient in column.polynomial.items():
            coefficients[row_indices.setdefault(monomial, len(row_indices) + 1)] = float(coefficient / scale)
        cost = 0.0 if column.is_free else 1.0 + len(column.rows)
        variables.append(Variable(coefficients, cost, column.is_free))
    weights = solve_linear_program(variables, [1.0] + [0.0] * len(row_indices))
    if weights is None:
        return []
    return [column for column, weight in zip(columns, weights, strict=True) if weight]
