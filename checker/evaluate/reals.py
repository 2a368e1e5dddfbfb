"""Exact real numbers: polynomials with rational coefficients in sqrt(x), 1/x, exp(x) and log(x) of other such numbers.

Intervals give the sign of a number that is not 0. Only algebra shows that a number is 0: always for nested square
roots, and for exp and log where their laws suffice.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property

from checker.evaluate.intervals import compute_enclosure
from checker.kernel import polynomials
from checker.kernel.polynomials import Monomial, Polynomial, make_polynomial_term, match_constant_polynomial
from checker.kernel.terms import ONE, Rational, Term, check_bit_length, make_number, make_term
from checker.theories.constants import PI

MAX_PRODUCTS = 10_000  # pairs of monomials in one multiplication
MAX_ELIMINATIONS = 200  # of roots and inverses, for one sign
MAX_EXPONENT_BITS = 256
MAX_FACTORED_BITS = 2000  # a longer integer gets no trial division
TRIAL_DIVISORS = range(2, 200)
PRECISIONS = (30, 100, 400)  # in decimal digits
ALGEBRAIC_PRECISIONS = PRECISIONS[:2]  # where elimination can decide the rest


class UndecidedError(Exception):
    """The evaluator cannot compute a value. This says nothing about the value."""


class Real:
    """A number whose polynomial is not constant. `==` compares representations; `compute_sign` compares values."""

    def __init__(self, polynomial: Polynomial) -> None:
        self.polynomial = polynomial

    @cached_property
    def term(self) -> Term:
        return make_polynomial_term(self.polynomial)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Real) and self.polynomial == other.polynomial

    def __hash__(self) -> int:
        return hash(self.term)

    def __repr__(self) -> str:
        return repr(self.term)

    def __add__(self, other: Number) -> Number:
        return _convert_to_number(polynomials.add_polynomials([self.polynomial, _convert_to_polynomial(other)]))

    def __mul__(self, other: Number) -> Number:
        if not isinstance(other, Real):
            return _convert_to_number(polynomials.scale_polynomial(self.polynomial, other))
        if len(self.polynomial) * len(other.polynomial) > MAX_PRODUCTS:
            raise UndecidedError(f"a product of irrational numbers has more than {MAX_PRODUCTS} terms")
        product = polynomials.multiply_polynomials(self.polynomial, other.polynomial)
        summands = [_reduce_monomial(monomial, coefficient) for monomial, coefficient in product.items()]
        return _convert_to_number(polynomials.add_polynomials(summands))

    __radd__, __rmul__ = __add__, __mul__


type Number = int | Fraction | Real
_ATOM_OPERANDS: dict[Term, Number] = {PI: 0}  # positive under sqrt and log, and not 0 under 1/x


def make_real_term(value: Number) -> Term:
    return value.term if isinstance(value, Real) else make_number(value)


def _convert_to_polynomial(value: Number) -> Polynomial:
    return value.polynomial if isinstance(value, Real) else polynomials.make_constant_polynomial(value)


def _convert_to_number(polynomial: Polynomial) -> Number:
    value = match_constant_polynomial(polynomial)
    return Real(polynomial) if value is None else value


def _make_atom(op: str, operand: Number) -> Real:
    """Returns the number `op(operand)`, where `div` stands for 1/`operand`, and records the operand of the atom."""
    operand_term = make_real_term(operand)
    atom = make_term(op, (ONE, operand_term) if op == "div" else (operand_term,))
    _ATOM_OPERANDS[atom] = operand
    return Real({(atom,): 1})


def _reduce_monomial(monomial: Monomial, coefficient: Rational) -> Polynomial:
    """Returns `coefficient * monomial` in monomials that contain each root at most once, and at most one exp."""
    for index, atom in enumerate(monomial[:-1]):
        if atom is monomial[index + 1] and atom.op == "sqrt":
            rest = _reduce_monomial(monomial[:index] + monomial[index + 2 :], coefficient)
            return _convert_to_polynomial(_convert_to_number(rest) * _ATOM_OPERANDS[atom])
    exponents = [_ATOM_OPERANDS[atom] for atom in monomial if atom.op == "exp"]
    if len(exponents) < 2:
        return {monomial: coefficient}
    rest = {tuple(atom for atom in monomial if atom.op != "exp"): coefficient}
    return _convert_to_polynomial(_convert_to_number(rest) * compute_exp(sum(exponents)))


def compute_sign(value: Number) -> int:
    """Returns the sign of `value`: -1, 0 or 1. Raises `UndecidedError` if neither intervals nor algebra decide it."""
    if isinstance(value, Real):
        return _compute_sign_with_budget(value, iter(range(MAX_ELIMINATIONS)))
    return (value > 0) - (value < 0)


def _compute_sign_with_budget(value: Number, budget: Iterator[int]) -> int:
    """Returns the sign of `value`. Each elimination of a root or an inverse consumes one item of `budget`."""
    if not isinstance(value, Real):
        return compute_sign(value)
    algebraic_atoms = {atom for monomial in value.polynomial for atom in monomial if atom.op in ("sqrt", "div")}
    for digits in ALGEBRAIC_PRECISIONS if algebraic_atoms else PRECISIONS:
        if bounds := compute_enclosure(value.term, digits):
            lower, upper = bounds
            if lower > 0:
                return 1
            if upper < 0:
                return -1
    if not algebraic_atoms or next(budget, None) is None:
        raise UndecidedError("a number is too close to 0 to determine its sign")
    outermost = max(algebraic_atoms, key=lambda atom: (atom.depth, atom.key))  # no other one contains it
    return _eliminate_atom(value, outermost, budget)


def _eliminate_atom(value: Real, atom: Term, budget: Iterator[int]) -> int:
    """Returns the sign of `value`, from the signs of numbers that do not contain the root or inverse `atom`."""
    operand = _ATOM_OPERANDS[atom]
    coefficients: dict[int, Polynomial] = {}  # of each power of `atom`
    for monomial, coefficient in value.polynomial.items():
        cofactor = tuple(other for other in monomial if other is not atom)
        coefficients.setdefault(monomial.count(atom), {})[cofactor] = coefficient
    if atom.op == "div":
        max_degree = max(coefficients)
        numerator = sum(
            _convert_to_number(polynomial) * compute_power(operand, max_degree - degree)
            for degree, polynomial in coefficients.items()
        )
        numerator_sign = _compute_sign_with_budget(numerator, budget)
        return int(numerator_sign * _compute_sign_with_budget(operand, budget) ** max_degree)
    # value = offset + slope sqrt(operand)
    offset, slope = _convert_to_number(coefficients.get(0, {})), _convert_to_number(coefficients[1])
    offset_sign, slope_sign = _compute_sign_with_budget(offset, budget), _compute_sign_with_budget(slope, budget)
    if offset_sign * slope_sign >= 0:
        return offset_sign or slope_sign
    return offset_sign * _compute_sign_with_budget(offset * offset + -1 * slope * slope * operand, budget)


def compute_inverse(value: Number) -> Number:
    """Returns 1/`value`, where 1/0 is 0, as in the kernel."""
    if not compute_sign(value):
        return 0
    if not isinstance(value, Real):
        return 1 / Fraction(value)
    if len(value.polynomial) > 1:
        return _make_atom("div", value)
    [(monomial, coefficient)] = value.polynomial.items()
    result = compute_inverse(coefficient)
    for atom in monomial:
        operand, factor = _ATOM_OPERANDS[atom], Real({(atom,): 1})
        match atom.op:
            case "sqrt":
                result = result * factor * compute_inverse(operand)
            case "div":
                result *= operand
            case "exp":
                result *= compute_exp(-1 * operand)
            case _:
                result *= _make_atom("div", factor)
    return result


def _iter_factors(value: Rational) -> Iterator[tuple[int, int]]:
    """Yields integers above 1, most of them prime, with exponents, such that the product is the positive `value`."""
    for remainder, direction in ((value.numerator, 1), (value.denominator, -1)):
        for divisor in TRIAL_DIVISORS if remainder.bit_length() < MAX_FACTORED_BITS else ():
            multiplicity = 0
            while remainder % divisor == 0:
                remainder, multiplicity = remainder // divisor, multiplicity + 1
            if multiplicity:
                yield divisor, multiplicity * direction
            if divisor * divisor > remainder:
                break
        if remainder > 1:
            root = math.isqrt(remainder)
            yield (root, 2 * direction) if root * root == remainder else (remainder, direction)


def compute_sqrt(value: Number) -> Number:
    """Returns the square root of `value`. Raises `UndecidedError` if `value` is negative."""
    value_sign = compute_sign(value)
    if value_sign < 0:
        raise UndecidedError("the operand of sqrt is negative")
    if value_sign == 0:
        return 0
    if isinstance(value, Real):
        return _make_atom("sqrt", value)
    result: Number = 1
    for factor, exponent in _iter_factors(value):
        result = result * compute_power(factor, exponent // 2) * (_make_atom("sqrt", factor) if exponent % 2 else 1)
    return result


def compute_log(value: Number) -> Number:
    """Returns the natural logarithm of `value`. Raises `UndecidedError` unless `value` is positive."""
    if compute_sign(value) <= 0:
        raise UndecidedError("the operand of log is not positive")
    if not isinstance(value, Real):
        return sum(exponent * _make_atom("log", factor) for factor, exponent in _iter_factors(value))
    [(monomial, coefficient), *other_summands] = value.polynomial.items()
    if other_summands or not all(map(_has_known_logarithm, monomial)):
        return _make_atom("log", value)
    result = compute_log(coefficient)
    for atom in monomial:
        operand = _ATOM_OPERANDS[atom]
        if atom.op == "exp":
            result += operand
        else:
            result += compute_log(operand) * (Fraction(1, 2) if atom.op == "sqrt" else -1)
    return result


def _has_known_logarithm(atom: Term) -> bool:
    """Returns whether `atom` is an exponential, a root, or the inverse of a positive number."""
    return atom.op in ("exp", "sqrt") or (atom.op == "div" and compute_sign(_ATOM_OPERANDS[atom]) > 0)


def compute_exp(value: Number) -> Number:
    """Returns exp(`value`). The integer and half-integer powers of y in exp(c log(y)) become factors."""
    result: Number = 1
    rest = dict(_convert_to_polynomial(value))
    for monomial, coefficient in _convert_to_polynomial(value).items():
        if len(monomial) == 1 and monomial[0].op == "log":
            base = _ATOM_OPERANDS[monomial[0]]
            integer_part, rest[monomial] = divmod(coefficient, 1)
            result *= compute_power(base, int(integer_part))
            if 2 * rest[monomial] == 1:
                result, rest[monomial] = result * compute_sqrt(base), 0
    exponent = _convert_to_number(polynomials.add_polynomials([rest]))  # without the zero coefficients
    return result * _make_atom("exp", exponent) if exponent else result


def compute_floor(value: Number) -> int:
    """Returns the floor of `value`. Raises `UndecidedError` if it has more digits than the highest precision."""
    if not isinstance(value, Real):
        return math.floor(value)
    for digits in PRECISIONS:
        bounds = compute_enclosure(value.term, digits)
        if bounds and max(bound.adjusted() for bound in bounds) < digits:
            lower, upper = map(math.floor, bounds)
            if upper - lower <= 1:
                return lower if lower == upper or compute_sign(value + -upper) < 0 else upper
    raise UndecidedError("a number is too large to round")


def compute_power(base: Number, exponent: Number) -> Number:
    """Returns `base`^`exponent`. Raises `UndecidedError` where a non-integer `exponent` makes it undefined."""
    if isinstance(exponent, Real) or exponent.denominator != 1:
        if compute_sign(base) > 0:
            return compute_exp(exponent * compute_log(base))
        if compute_sign(base) == 0 and compute_sign(exponent) > 0:
            return 0
        if compute_sign(exponent + -compute_floor(exponent)):
            raise UndecidedError("a power with a non-integer exponent is undefined at this base")
    integer_exponent = compute_floor(exponent)
    if integer_exponent < 0:
        base, integer_exponent = compute_inverse(base), -integer_exponent
    if integer_exponent.bit_length() > MAX_EXPONENT_BITS:
        raise UndecidedError(f"an exponent has more than {MAX_EXPONENT_BITS} bits")
    result: Number = 1
    for bit in f"{integer_exponent:b}":
        result = result * result * base if bit == "1" else result * result
        if not isinstance(result, Real):
            check_bit_length(result)
    return result
