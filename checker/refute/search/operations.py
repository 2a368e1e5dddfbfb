"""The operations of a tape, on floats. Each takes two operands; a unary one ignores the second.

A *residual* measures how far a comparison is from holding, and is 0 if it holds within `TOLERANCE`. It is relative to
the magnitudes of the sides, so that scaling all unknowns towards 0 does not reduce it.
"""

import math
import operator
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

from checker.kernel.operators import RELATIONS
from checker.kernel.terms import Rational

type Operation = Callable[[Any, Any], Any]
type Operations = Mapping[str, Operation]

TOLERANCE = 1e-10  # relative
MIN_MAGNITUDE = 1e-3  # added to the magnitude of the sides, which makes the tolerance absolute near 0
STRICTNESS_FACTOR = 10  # a strict inequality must hold by this multiple of the tolerance
TIE_RESIDUAL = 0.3  # large, since the sides of a strict inequality are often equal for a trivial reason
MIN_STRICT_RESIDUAL = 1e-4
RELATIVE_SCALE = 1e-6  # added to the denominator of a residual, to avoid a division by 0
ABSOLUTE_SCALE = 1.0  # used instead if one side is 0, where a relative residual would be constant
MIN_RADICAND = 1e-15  # a smaller one is rounding error
MAX_MAGNITUDE = 10**300

# The range of floats that are approximated by a fraction with a bounded denominator, not by decimal digits.
MIN_FRACTION_MAGNITUDE, MAX_FRACTION_MAGNITUDE = 1e-5, 1e15
MAX_DENOMINATOR = 10**7


def convert_to_float(value: Rational) -> float:
    """Returns `value` as a float, clipped to `MAX_MAGNITUDE`."""
    return float(max(min(value, MAX_MAGNITUDE), -MAX_MAGNITUDE))


def convert_to_rational(value: float) -> Rational:
    """Returns a short rational number near `value`; an int if it is an integer."""
    if MIN_FRACTION_MAGNITUDE < abs(value) < MAX_FRACTION_MAGNITUDE:
        fraction = Fraction(value).limit_denominator(MAX_DENOMINATOR)
    else:
        fraction = Fraction(f"{value:.6g}")
    return fraction.numerator if fraction.is_integer() else fraction


def _make_ge_residual(scale: float) -> Operation:
    """Returns the residual function of `left >= right`, with `scale` added to its denominator."""

    def compute_residual(left: float, right: float) -> float:
        if left >= right:
            return 0.0
        magnitude = abs(left) + abs(right)
        if right - left < TOLERANCE * (magnitude + MIN_MAGNITUDE):
            return 0.0
        return (right - left) / (magnitude + scale)

    return compute_residual


def _make_gt_residual(scale: float) -> Operation:
    """Returns the residual function of `left > right`, with `scale` added to its denominator."""

    def compute_residual(left: float, right: float) -> float:
        magnitude = abs(left) + abs(right)
        margin = TOLERANCE * (magnitude + MIN_MAGNITUDE)
        if left - right > STRICTNESS_FACTOR * margin:
            return 0.0
        if right - left < margin:
            return TIE_RESIDUAL
        return (right - left) / (magnitude + scale) + MIN_STRICT_RESIDUAL

    return compute_residual


def _compute_eq_residual(left: float, right: float) -> float:
    magnitude, distance = abs(left) + abs(right), abs(left - right)
    return 0.0 if distance < TOLERANCE * (magnitude + MIN_MAGNITUDE) else distance / (magnitude + ABSOLUTE_SCALE)


def _compute_ne_residual(left: float, right: float) -> float:
    margin = STRICTNESS_FACTOR * TOLERANCE * (abs(left) + abs(right) + MIN_MAGNITUDE)
    return 0.0 if abs(left - right) > margin else TIE_RESIDUAL


def _compute_power(base: float, exponent: float) -> float:
    """Returns `base` to the `exponent`, or 0 unless `base` is positive or an integer power of it is defined."""
    is_defined = base > 0 or (exponent == int(exponent) and (base != 0 or exponent >= 0))
    return math.pow(base, exponent) if is_defined else 0.0


# The operations that apply to floats and to numpy arrays alike. `pair` packs the two branches of an `if`.
GENERIC_OPERATIONS: Operations = frozendict(
    {
        **{name: getattr(operator, name) for name in (*RELATIONS, "add", "mul")},
        "and": operator.and_,
        "or": operator.or_,
        "pair": lambda first, second: (first, second),
    }
)

FLOAT_OPERATIONS: Operations = frozendict(
    {
        **GENERIC_OPERATIONS,
        "min": min,
        "max": max,
        "abs": lambda value, _: abs(value),
        "not": lambda value, _: not value,
        "if": lambda condition, branches: branches[0] if condition else branches[1],
        "div": lambda dividend, divisor: dividend / divisor if divisor else 0.0,
        "sqrt": lambda value, _: math.sqrt(value) if value > MIN_RADICAND else 0.0,
        "log": lambda value, _: math.log(value) if value > 0 else 0.0,
        "exp": lambda value, _: math.exp(value),
        "pow": _compute_power,
        "floor": lambda value, _: float(math.floor(value + TOLERANCE)),
        "ceil": lambda value, _: float(math.ceil(value - TOLERANCE)),
        "ge_residual": _make_ge_residual(RELATIVE_SCALE),
        "ge_zero_residual": _make_ge_residual(ABSOLUTE_SCALE),
        "gt_residual": _make_gt_residual(RELATIVE_SCALE),
        "gt_zero_residual": _make_gt_residual(ABSOLUTE_SCALE),
        "eq_residual": _compute_eq_residual,
        "ne_residual": _compute_ne_residual,
    }
)
