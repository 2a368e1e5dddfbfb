"""Laurent polynomials with packed monomials.

A monomial is one integer with a signed bit field for each exponent. Multiplying monomials is integer addition,
dividing is subtraction, and the monomial 1 is the integer 0.
"""

from functools import lru_cache

from checker.kernel.terms import Rational, Term

EXPONENT_BITS = 11
MAX_EXPONENT = 100  # in a multiplier, so that no product overflows into the next bit field
_FIELD_SIZE = 1 << EXPONENT_BITS
_FIELD_BIAS = _FIELD_SIZE // 2
_DECODED_CACHE_SIZE = 100_000  # the same monomials recur in the rings of successive linear programs

type PackedPolynomial = dict[int, Rational]


class LaurentRing:
    """Assigns a variable index to each atom on first use. `atoms` lists them by index."""

    def __init__(self) -> None:
        self.atoms: list[Term] = []
        self._packed_atoms: dict[Term, int] = {}

    def pack_atom(self, atom: Term) -> int:
        """Return the monomial that consists of `atom` alone."""
        if atom not in self._packed_atoms:
            self._packed_atoms[atom] = pack_variable(len(self.atoms))
            self.atoms.append(atom)
        return self._packed_atoms[atom]

    def get_exponents(self, monomial: int) -> tuple[tuple[int, int], ...]:
        """Return (variable index, exponent) for each non-zero exponent of `monomial`, by increasing index."""
        return _decode_exponents(monomial)

    def get_factors(self, monomial: int) -> list[tuple[Term, int]]:
        """Return (atom, exponent) for each non-zero exponent of `monomial`."""
        return [(self.atoms[variable], exponent) for variable, exponent in self.get_exponents(monomial)]

    def get_degree(self, monomial: int) -> int:
        """Return the sum of the exponents of `monomial`."""
        return sum(exponent for _, exponent in self.get_exponents(monomial))

    def has_operator(self, monomial: int, *operators: str) -> bool:
        """Return whether the operator of some atom of `monomial` is in `operators`."""
        return any(self.atoms[variable].op in operators for variable, _ in self.get_exponents(monomial))

    def split_square(self, monomial: int) -> tuple[int, int]:
        """Return (s, r) such that `monomial` is s r², and every exponent of s is 0 or 1."""
        squarefree = sum(pack_variable(variable) for variable, exponent in self.get_exponents(monomial) if exponent % 2)
        return squarefree, (monomial - squarefree) >> 1


def pack_variable(variable: int) -> int:
    """Return the monomial that consists of the variable with the index `variable` alone."""
    return 1 << (EXPONENT_BITS * variable)


@lru_cache(maxsize=_DECODED_CACHE_SIZE)
def _decode_exponents(monomial: int) -> tuple[tuple[int, int], ...]:
    """Return (variable index, exponent) for each non-zero bit field of `monomial`, the lowest first."""
    exponents = []
    while monomial:
        variable = ((monomial & -monomial).bit_length() - 1) // EXPONENT_BITS
        shift = EXPONENT_BITS * variable
        exponent = ((monomial >> shift) + _FIELD_BIAS) % _FIELD_SIZE - _FIELD_BIAS
        exponents.append((variable, exponent))
        monomial -= exponent << shift
    return tuple(exponents)


def multiply_packed(left: PackedPolynomial, right: PackedPolynomial) -> PackedPolynomial:
    """Return the product of `left` and `right`."""
    product: PackedPolynomial = {}
    for left_monomial, left_coefficient in left.items():
        for right_monomial, right_coefficient in right.items():
            monomial = left_monomial + right_monomial
            product[monomial] = product.get(monomial, 0) + left_coefficient * right_coefficient
    return {monomial: coefficient for monomial, coefficient in product.items() if coefficient}


def multiply_by_monomial(polynomial: PackedPolynomial, multiplier: int, sign: int = 1) -> PackedPolynomial:
    """Return `polynomial` times the monomial `multiplier` times `sign`."""
    return {monomial + multiplier: coefficient * sign for monomial, coefficient in polynomial.items()}
