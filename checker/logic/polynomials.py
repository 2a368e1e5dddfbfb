"""Operations on the kernel's polynomials that the kernel itself does not need."""

from fractions import Fraction

from checker.kernel.normal import expand_term
from checker.kernel.polynomials import (
    Monomial,
    Polynomial,
    add_polynomials,
    get_monomial_key,
    multiply_polynomials,
    scale_polynomial,
)
from checker.kernel.sorts import INT
from checker.kernel.terms import Term


def subtract_polynomials(minuend: Polynomial, subtrahend: Polynomial) -> Polynomial:
    """Return `minuend - subtrahend`."""
    return add_polynomials([minuend, scale_polynomial(subtrahend, -1)])


def expand_difference(left: Term, right: Term) -> Polynomial:
    """Return the polynomial of `left - right`, without building that term."""
    return subtract_polynomials(expand_term(left), expand_term(right))


def get_atoms(polynomial: Polynomial) -> list[Term]:
    """Return the distinct atoms of `polynomial` in order of occurrence, without the atoms nested in them."""
    return list(dict.fromkeys(atom for monomial in polynomial for atom in monomial))


def has_integer_atoms(polynomial: Polynomial) -> bool:
    """Return whether every atom of `polynomial` has the sort `int`. The coefficients may be fractions."""
    return all(atom.sort == INT for monomial in polynomial for atom in monomial)


def remove_factors(monomial: Monomial, *factors: Term) -> Monomial:
    """Return `monomial` without one occurrence of each of `factors`, which must all occur in it."""
    remaining = list(monomial)
    for factor in factors:
        remaining.remove(factor)
    return tuple(remaining)


def split_by_atom(polynomial: Polynomial, atom: Term) -> tuple[Polynomial, Polynomial]:
    """Return (coefficient, remainder) such that `polynomial` = coefficient * `atom` + remainder.

    No monomial of the remainder has the factor `atom`.
    """
    coefficient: Polynomial = {}
    remainder: Polynomial = {}
    for monomial, value in polynomial.items():
        if atom in monomial:
            coefficient[remove_factors(monomial, atom)] = value
        else:
            remainder[monomial] = value
    return coefficient, remainder


def divide_exactly(dividend: Polynomial, divisor: Polynomial) -> Polynomial | None:
    """Return `dividend / divisor` for a non-zero `divisor`, or None if the division leaves a remainder."""
    leading_divisor = _get_leading_monomial(divisor)
    quotient: Polynomial = {}
    while dividend:
        leading = _get_leading_monomial(dividend)
        if any(leading.count(atom) < leading_divisor.count(atom) for atom in leading_divisor):
            return None
        step: Polynomial = {
            remove_factors(leading, *leading_divisor): Fraction(dividend[leading], divisor[leading_divisor])
        }
        quotient = add_polynomials([quotient, step])
        dividend = subtract_polynomials(dividend, multiply_polynomials(step, divisor))
    return quotient


def _get_leading_monomial(polynomial: Polynomial) -> Monomial:
    """Return the greatest monomial of `polynomial` in graded lexicographic order."""
    return max(polynomial, key=lambda monomial: (len(monomial), get_monomial_key(monomial)[::-1]))
