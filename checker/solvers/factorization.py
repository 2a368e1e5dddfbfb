"""Factors polynomials over the rationals, with FLINT."""

from fractions import Fraction
from functools import lru_cache

lazy import flint

from checker.kernel.normal import expand_term
from checker.kernel.polynomials import Polynomial, get_term_key, make_polynomial_term
from checker.kernel.terms import Term
from checker.logic.polynomials import get_atoms


@lru_cache(maxsize=1024)
def find_irreducible_factors(term: Term) -> tuple[Fraction, list[tuple[Polynomial, int]]]:
    """Returns a constant and irreducible polynomials with their exponents, whose product is the nonconstant `term`."""
    polynomial = expand_term(term)
    atoms = sorted(get_atoms(polynomial), key=get_term_key)
    coefficients = {
        tuple(map(monomial.count, atoms)): flint.fmpq(coefficient.numerator, coefficient.denominator)
        for monomial, coefficient in polynomial.items()
    }
    constant, ring_factors = flint.fmpq_mpoly_ctx.get(("x", len(atoms)), "lex").from_dict(coefficients).factor()
    factors = []
    for ring_factor, exponent in ring_factors:
        factor: Polynomial = {}
        for degrees, coefficient in ring_factor.terms():
            monomial = tuple(atom for atom, degree in zip(atoms, degrees, strict=True) for _ in range(degree))
            factor[monomial] = Fraction(int(coefficient.numerator), int(coefficient.denominator))
        factors.append((expand_term(make_polynomial_term(factor)), int(exponent)))
    factors.sort(key=lambda item: (len(item[0]), make_polynomial_term(item[0]).key))
    return Fraction(int(constant.numerator), int(constant.denominator)), factors
