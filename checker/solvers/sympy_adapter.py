"""The sympy adapter: multivariate division in `sympy.polys.rings`. Atoms are opaque generators; no text is parsed."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from typing import Any

lazy from sympy import QQ
lazy from sympy.polys.orderings import grevlex
lazy from sympy.polys.rings import PolyRing

from checker.kernel.polynomials import Polynomial, add_polynomials, get_term_key
from checker.kernel.terms import Term
from checker.logic.polynomials import get_atoms

MAX_GENERATORS = 120
RING_SIZE_STEP = 8  # creating a ring takes milliseconds, so sizes are rounded up and rings are reused


def divide_difference(left: Polynomial, right: Polynomial, *divisors: Polynomial) -> list[Polynomial] | None:
    """Return quotients such that `left - right` is the sum of each quotient times its divisor.

    The list is empty if `left` equals `right`. Returns None if division by `divisors` leaves a remainder, or if the
    polynomials have more than MAX_GENERATORS atoms.
    """
    distinct_atoms = {atom for polynomial in (left, right, *divisors) for atom in get_atoms(polynomial)}
    if len(distinct_atoms) > MAX_GENERATORS:
        return None
    atoms = sorted(distinct_atoms, key=lambda atom: (-atom.depth, atom.key))
    ring = _get_ring(RING_SIZE_STEP * (len(atoms) // RING_SIZE_STEP + 1))
    difference = _convert_to_ring(left, atoms, ring) - _convert_to_ring(right, atoms, ring)
    if not difference:
        return []
    if not divisors:
        return None
    quotients, remainder = difference.div([_convert_to_ring(divisor, atoms, ring) for divisor in divisors])
    return None if remainder else [_convert_from_ring(quotient, atoms) for quotient in quotients]


@cache
def _get_ring(generator_count: int) -> Any:
    return PolyRing([f"x{index}" for index in range(generator_count)], QQ, grevlex)


def _convert_to_ring(polynomial: Polynomial, atoms: Sequence[Term], ring: Any) -> Any:
    """Return `polynomial` as an element of `ring`, whose first generators stand for `atoms`."""
    padding = (0,) * (ring.ngens - len(atoms))
    return ring.from_dict(
        {
            (*map(monomial.count, atoms), *padding): QQ(coefficient.numerator, coefficient.denominator)
            for monomial, coefficient in polynomial.items()
        }
    )


def _convert_from_ring(element: Any, atoms: Sequence[Term]) -> Polynomial:
    """Return the polynomial in `atoms` that the ring element `element` stands for."""
    terms: list[Polynomial] = []
    for exponents, coefficient in element.items():
        factors = [atom for atom, exponent in zip(atoms, exponents, strict=False) for _ in range(exponent)]
        value = Fraction(int(coefficient.numerator), int(coefficient.denominator))
        terms.append({tuple(sorted(factors, key=get_term_key)): value})
    return add_polynomials(terms)
