"""Rigorous bounds on a constant, from `decimal`, whose sqrt, exp and ln are correctly rounded."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal, DecimalException
from fractions import Fraction
from functools import lru_cache

from checker.kernel.terms import Term
from checker.theories.constants import PI

_CACHE_SIZE = 1 << 14

type Interval = tuple[Decimal, Decimal]


def compute_enclosure(constant: Term, digits: int) -> Interval | None:
    """Returns an interval that contains `constant`, or None if the precision `digits` gives none.

    `constant` consists of numbers, add, mul, div, sqrt, exp, log and `PI`.
    """
    try:
        return _compute_bounds(constant, digits)
    except DecimalException, ZeroDivisionError:
        return None


@lru_cache(maxsize=_CACHE_SIZE)
def _compute_bounds(constant: Term, digits: int) -> Interval:
    """Returns bounds on `constant` at the precision `digits`. Raises where an operand's interval leaves a domain."""
    round_down, round_up = Context(digits, ROUND_FLOOR), Context(digits, ROUND_CEILING)
    if constant.op == "number":
        numerator, denominator = constant.data.as_integer_ratio()
        return round_down.divide(numerator, denominator), round_up.divide(numerator, denominator)
    if constant is PI:
        # Machin's formula. Both series alternate, so the error is less than 20 times the first omitted power of 1/5.
        estimate = sum(
            Fraction((-1) ** index, 2 * index + 1) * Fraction(factor, base ** (2 * index + 1))
            for index in range(digits)
            for factor, base in ((16, 5), (-4, 239))
        )
        error = Fraction(20, 5 ** (2 * digits + 1))
        least, greatest = (estimate - error).as_integer_ratio(), (estimate + error).as_integer_ratio()
        return round_down.divide(*least), round_up.divide(*greatest)
    (lower, upper), *others = [_compute_bounds(operand, digits) for operand in constant.args]
    if constant.op == "add":
        for other_lower, other_upper in others:
            lower, upper = round_down.add(lower, other_lower), round_up.add(upper, other_upper)
        return lower, upper
    if constant.op in ("mul", "div"):
        operation = Context.divide if constant.op == "div" else Context.multiply
        for other_lower, other_upper in others:
            if constant.op == "div" and other_lower <= 0 <= other_upper:
                raise ZeroDivisionError
            corners = [(lower, other_lower), (lower, other_upper), (upper, other_lower), (upper, other_upper)]
            lower = min(operation(round_down, *corner) for corner in corners)
            upper = max(operation(round_up, *corner) for corner in corners)
        return lower, upper
    # These functions increase, and round to nearest in every context: so the bounds move out by one unit.
    function = {"sqrt": round_down.sqrt, "exp": round_down.exp, "log": round_down.ln}[constant.op]
    return round_down.next_minus(function(lower)), round_up.next_plus(function(upper))
