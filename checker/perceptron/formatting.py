"""Formats exact rational numbers for reports, with directed rounding where a bound must stay valid."""

from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal, Inexact
from fractions import Fraction
from math import isqrt

from checker.kernel.terms import Rational

ROUNDED_DIGITS = 8
MAX_EXACT_DIGITS = 15
SHORT_FRACTION_LIMIT = 10**4  # a fraction is shown as such if its value and denominator are below this


def bound_square_root(square: Rational, round_up: bool) -> Fraction:
    """Returns the root of `square` if it is rational, or else a short decimal bound: an upper one if `round_up`."""
    exact_root = Fraction(isqrt(square.numerator), isqrt(square.denominator))
    if exact_root**2 == square:
        return exact_root
    scale = square.denominator * 10 ** (2 * ROUNDED_DIGITS)
    scaled_floor = isqrt(int(square * scale**2))
    if round_up:
        return Fraction(_round_decimal(Fraction(scaled_floor + 1, scale), ROUND_CEILING))
    return Fraction(_round_decimal(Fraction(scaled_floor, scale), ROUND_FLOOR))


def _round_decimal(value: Rational, rounding: str) -> Decimal:
    return Context(prec=ROUNDED_DIGITS, rounding=rounding).divide(value.numerator, value.denominator)


def format_number(value: Rational, rounding: str = ROUND_HALF_EVEN) -> str:
    """Returns `value` as a short exact decimal or fraction, or else as `≈` and a decimal in this `rounding` mode."""
    context = Context(prec=MAX_EXACT_DIGITS)
    quotient = context.divide(value.numerator, value.denominator)
    if not context.flags[Inexact]:
        return f"{quotient:f}" if abs(quotient.adjusted()) < MAX_EXACT_DIGITS else f"{quotient:e}"
    if value.denominator < SHORT_FRACTION_LIMIT and -SHORT_FRACTION_LIMIT < value < SHORT_FRACTION_LIMIT:
        return str(value)
    return f"≈{_round_decimal(value, rounding):g}"


def format_vector(vector: Sequence[Rational]) -> str:
    return f"({', '.join(map(format_number, vector))})"


def format_exact_vector(vector: Sequence[Rational]) -> list[str]:
    return [str(entry) for entry in vector]


def format_count(count: int, singular: str, plural: str = "") -> str:
    """Returns `count` with the noun `singular` or `plural`, which defaults to `singular` with an s."""
    noun = singular if count == 1 else plural or f"{singular}s"
    return f"{count:,} {noun}"
