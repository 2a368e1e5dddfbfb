"""Truncated power series with exact coefficients: the behaviour of a scalar term as one symbol tends to 0 from above.

A series is the list of its known coefficients, from the constant one on. Nothing is known of the later ones.
"""

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cache, reduce
from math import factorial

from checker.evaluate import reals
from checker.evaluate.reals import Number, UndecidedError
from checker.evaluate.scalars import compare_scalars
from checker.kernel.operators import RELATIONS, is_natural_literal
from checker.kernel.terms import Term

LENGTH = 9  # the coefficients that are computed; a root of a series that starts with zeros has fewer
MAX_EXPONENT = 64

type Series = list[Number]


def expand_series(term: Term, variable: Term) -> Series:
    """Returns the series of `term` in the symbol `variable`, its only one. Raises `UndecidedError` if it has none."""

    @cache
    def expand_subterm(subterm: Term) -> Series:
        match subterm.op, subterm.args:
            case "number", _:
                return _make_constant(subterm.data)
            case "symbol", _ if subterm is variable:
                return [0, *_make_constant(1)[:-1]]
            case "if", (test, if_true, if_false):
                return expand_subterm(if_true if is_eventually_true(test) else if_false)
            case "pow", (base, exponent) if is_natural_literal(exponent) and exponent.data <= MAX_EXPONENT:
                return reduce(_multiply_series, [expand_subterm(base)] * exponent.data, _make_constant(1))
        return _apply_operator(subterm.op, [expand_subterm(operand) for operand in subterm.args])

    def is_eventually_true(formula: Term) -> bool:
        if formula.op in RELATIONS:
            left, right = formula.args
            return compare_scalars(formula.op, _get_sign(expand_subterm(left - right)), 0) is True
        if formula.op not in ("and", "or", "not"):
            raise UndecidedError(f"a test with the operator `{formula.op}` has no series")
        truths = [is_eventually_true(operand) for operand in formula.args]
        return not truths[0] if formula.op == "not" else all(truths) if formula.op == "and" else any(truths)

    return expand_subterm(term)


def _apply_operator(op: str, operands: list[Series]) -> Series:
    """Returns the series of `op` at `operands`."""
    match op, operands:
        case "add", _:
            return _add_series(operands)
        case "neg", [series]:
            return _scale_series(series, -1)
        case "mul", _:
            return reduce(_multiply_series, operands)
        case "abs", [series]:
            return _scale_series(series, _get_sign(series))
        case "min" | "max", [left, right]:
            is_left_greater = _get_sign(_add_series([left, _scale_series(right, -1)])) > 0
            return left if is_left_greater == (op == "max") else right
        case "div", [dividend, divisor] if reals.compute_sign(divisor[0]):
            inverse = reals.compute_inverse(divisor[0])
            reciprocal = _compose_series(lambda degree: (-1) ** degree, _scale_series(divisor, inverse))
            return _multiply_series(dividend, _scale_series(reciprocal, inverse))
        case "exp", [series]:
            tail = _compose_series(lambda degree: Fraction(1, factorial(degree)), series)
            return _scale_series(tail, reals.compute_exp(series[0]))
        case "log", [series] if reals.compute_sign(series[0]) > 0:
            ratio = _scale_series(series, reals.compute_inverse(series[0]))
            tail = _compose_series(lambda degree: Fraction((-1) ** (degree + 1), degree) if degree else 0, ratio)
            return [reals.compute_log(series[0]), *tail[1:]]
        case "pow", [base, exponent]:
            return _apply_operator("exp", [_multiply_series(exponent, _apply_operator("log", [base]))])
        case "sqrt", [series] if _get_sign(series) > 0 and (order := _get_order(series)) % 2 == 0:
            root = _apply_operator("pow", [series[order:], _make_constant(Fraction(1, 2))])
            return [*[0] * (order // 2), *root]
    raise UndecidedError(f"`{op}` has no series at this point")


def _make_constant(value: Number) -> Series:
    return [value, *[0] * (LENGTH - 1)]


def _get_order(series: Series) -> int:
    """Returns the index of the first coefficient that is not 0. Raises `UndecidedError` if none is known."""
    for index, coefficient in enumerate(series):
        if reals.compute_sign(coefficient):
            return index
    raise UndecidedError("every known coefficient of a series is 0")


def _get_sign(series: Series) -> int:
    """Returns the sign that `series` has at all small positive values."""
    return reals.compute_sign(series[_get_order(series)])


def _add_series(summands: Iterable[Series]) -> Series:
    return [reduce(lambda left, right: left + right, column) for column in zip(*summands, strict=False)]


def _scale_series(series: Series, factor: Number) -> Series:
    return [factor * coefficient for coefficient in series]


def _multiply_series(left: Series, right: Series) -> Series:
    length = min(len(left), len(right))
    return _add_series([*[0] * index, *_scale_series(right[: length - index], left[index])] for index in range(length))


def _compose_series(get_coefficient: Callable[[int], Number], series: Series) -> Series:
    """Returns the power series with `get_coefficient(degree)`, at `series` without its constant coefficient."""
    result: Series = [0] * len(series)
    for degree in reversed(range(len(series))):
        result = [get_coefficient(degree), *_multiply_series(result, [0, *series[1:]])[1:]]
    return result
