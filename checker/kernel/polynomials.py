"""Polynomials over atoms, with rational coefficients.

A monomial is a tuple of atoms, sorted by key. In a vector or a matrix, each monomial ends in its one atom of that sort.
Polynomials are shared, and never mutated once returned.
"""

from collections.abc import Iterable
from operator import attrgetter

from checker.kernel.errors import SizeLimitError
from checker.kernel.sorts import REAL, Sort
from checker.kernel.terms import ONE, Rational, Term, check_bit_length, join_terms, make_number, make_zero
from checker.kernel.work_limit import charge_work

MAX_DEGREE = 512
MAX_PRODUCTS = 250_000
MAX_EXPONENT_BITS = 64

type Monomial = tuple[Term, ...]
type Polynomial = dict[Monomial, Rational]
get_term_key = attrgetter("key")


def make_constant_polynomial(value: Rational) -> Polynomial:
    return {(): value} if value else {}


def match_constant_polynomial(polynomial: Polynomial) -> Rational | None:
    """Returns the value of `polynomial` if it is constant, and None otherwise."""
    if not polynomial:
        return 0
    return polynomial.get(()) if len(polynomial) == 1 else None


def _normalize_coefficients(polynomial: Polynomial) -> Polynomial:
    """Returns `polynomial` without zero coefficients, and with integers as `int`, which is faster than `Fraction`."""
    return {
        monomial: coefficient.numerator if coefficient.denominator == 1 else coefficient
        for monomial, coefficient in polynomial.items()
        if coefficient
    }


def add_polynomials(summands: Iterable[Polynomial]) -> Polynomial:
    """Returns the sum of `summands`."""
    result: Polynomial = {}
    for summand in summands:
        charge_work(len(summand))
        for monomial, coefficient in summand.items():
            result[monomial] = check_bit_length(result[monomial] + coefficient) if monomial in result else coefficient
    return _normalize_coefficients(result)


def scale_polynomial(polynomial: Polynomial, factor: Rational) -> Polynomial:
    """Returns `polynomial` with each coefficient multiplied by `factor`."""
    if factor == 1:
        return polynomial
    return _normalize_coefficients(
        {monomial: check_bit_length(coefficient * factor) for monomial, coefficient in polynomial.items()}
    )


def check_product_size(left: Polynomial, right: Polynomial) -> None:
    """Charges the work of multiplying `left` by `right`. Raises `SizeLimitError` if the product exceeds a limit."""
    pair_count = len(left) * len(right)
    if pair_count > MAX_PRODUCTS:
        raise SizeLimitError(f"a product expands to more than {MAX_PRODUCTS} terms")
    charge_work(pair_count)
    if pair_count and max(map(len, left)) + max(map(len, right)) > MAX_DEGREE:
        raise SizeLimitError(f"a polynomial has degree above {MAX_DEGREE}")


def multiply_polynomials(left: Polynomial, right: Polynomial) -> Polynomial:
    """Returns the product of `left` and `right`, at least one of which is a scalar."""
    check_product_size(left, right)
    result: Polynomial = {}
    for left_monomial, left_coefficient in left.items():
        for right_monomial, right_coefficient in right.items():
            if left_monomial and right_monomial:
                monomial = tuple(sorted(left_monomial + right_monomial, key=get_term_key))
            else:
                monomial = left_monomial or right_monomial
            coefficient = left_coefficient * right_coefficient
            result[monomial] = result[monomial] + coefficient if monomial in result else coefficient
    for coefficient in result.values():
        check_bit_length(coefficient)
    return _normalize_coefficients(result)


def exponentiate_polynomial(base: Polynomial, exponent: int) -> Polynomial:
    """Returns the scalar polynomial `base` to the non-negative power `exponent`."""
    if exponent < 2:
        return base if exponent else make_constant_polynomial(1)
    if exponent.bit_length() > MAX_EXPONENT_BITS:
        raise SizeLimitError(f"an exponent has more than {MAX_EXPONENT_BITS} bits")
    half_power = exponentiate_polynomial(base, exponent // 2)
    square = multiply_polynomials(half_power, half_power)
    return multiply_polynomials(square, base) if exponent % 2 else square


def get_monomial_key(monomial: Monomial) -> list[int]:
    """Returns the sort key of `monomial`: the lexicographic order of its atoms."""
    return [atom.key for atom in monomial]


def make_polynomial_term(polynomial: Polynomial, sort: Sort = REAL) -> Term:
    """Returns the canonical term of `polynomial`. `sort` selects the zero that an empty one stands for."""
    if not polynomial:
        return make_zero(sort)
    summands = []
    for monomial in sorted(polynomial, key=get_monomial_key):
        coefficient = polynomial[monomial]
        factors = monomial if coefficient == 1 else (make_number(coefficient), *monomial)
        summands.append(join_terms("mul", factors, ONE))
    return join_terms("add", summands, ONE)
