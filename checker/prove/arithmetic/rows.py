"""Rows: literals as packed polynomials, and the scopes in which they hold."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from checker.kernel.normal import expand_inner_product, expand_term
from checker.kernel.polynomials import Monomial, Polynomial, get_term_key
from checker.kernel.rules import Proof
from checker.kernel.sorts import REAL
from checker.kernel.terms import Term, make_op, make_symbol
from checker.prove.arithmetic.laurent import MAX_EXPONENT, LaurentRing, PackedPolynomial
from checker.prove.core.branch import Branch
from checker.prove.core.rewriting import Rewriter
from checker.prove.core.signs import Sign
from checker.prove.core.summation_scope import SummationScope


@dataclass(eq=False, slots=True)
class Row:
    """The literal `polynomial` `relation` 0, where `relation` is eq, ge or gt, with coprime integer coefficients.

    `polynomial` is `scale` times the polynomial of `fact`. A linking row has a `linked_sum` in place of a fact; its
    polynomial is `scale` times (that sum - the scope's marker * the summand).
    """

    polynomial: PackedPolynomial
    scale: Fraction
    relation: str
    scope: RowScope
    generation: int
    fact: Proof | None = None
    linked_sum: Term | None = None


class VariableSign(NamedTuple):
    """`sign` is 1, -1, or 0 if it is unknown. A multiplier may divide by a variable that `is_invertible`."""

    sign: int
    is_nonzero: bool
    is_invertible: bool


class MonomialSign(NamedTuple):
    """`sign` is 1, -1, or 0 if it is unknown. `is_strict` says that the monomial is not 0."""

    sign: int
    is_strict: bool


class RowScope:
    """The outermost scope, or the inside of the sums over the range of `summation`.

    The `marker` of an inner scope is a monomial that stands for "summed over the range". It is 0 in the outermost one.
    """

    def __init__(
        self, ring: LaurentRing, branch: Branch, rewriter: Rewriter, summation: SummationScope | None = None
    ) -> None:
        self.ring = ring
        self.branch = branch
        self.rewriter = rewriter
        self.summation = summation
        self._marker_atom = make_symbol(f"#over {summation.index.name}", REAL) if summation else None
        self.marker = ring.pack_atom(self._marker_atom) if self._marker_atom else 0
        self._packed_monomials: dict[Monomial, int] = {}
        self._monomial_signs: dict[int, MonomialSign | None] = {}
        self._variable_signs: dict[int, VariableSign] = {}

    def pack_polynomial(self, polynomial: Polynomial) -> PackedPolynomial:
        """Return `polynomial`, reduced by the scope's equalities, in packed form."""
        packed: PackedPolynomial = {}
        for monomial, coefficient in self.rewriter.reduce_polynomial(polynomial).items():
            if monomial not in self._packed_monomials:
                self._packed_monomials[monomial] = sum(map(self._pack_atom, monomial))
            packed[self._packed_monomials[monomial]] = coefficient
        return packed

    def pack_inner_product(self, left: Term, right: Term) -> PackedPolynomial:
        """Return the inner product of the vectors `left` and `right` in packed form."""
        return self.pack_polynomial(expand_inner_product(expand_term(left), expand_term(right)))

    def _pack_atom(self, atom: Term) -> int:
        """Return the monomial for `atom`; 1/t has the exponent -1 in t if t is an atom that is known not to be 0."""
        if atom.op == "div" and (divisor := atom.args[1]).op != "add" and self.rewriter.prove_cancellation(atom):
            return -self.ring.pack_atom(divisor)
        return self.ring.pack_atom(atom)

    def unpack_monomial(self, monomial: int) -> Monomial:
        """Return the kernel monomial for the packed `monomial`, without the scope's marker."""
        atoms: list[Term] = []
        for atom, exponent in self.ring.get_factors(monomial):
            if atom is not self._marker_atom:
                atoms += [atom if exponent > 0 else make_op("div", 1, atom)] * abs(exponent)
        return tuple(sorted(atoms, key=get_term_key))

    def get_variable_sign(self, variable: int) -> VariableSign:
        """Return what the scope's facts say about the sign of the variable with the index `variable`."""
        if variable not in self._variable_signs:
            self._variable_signs[variable] = self._compute_atom_sign(self.ring.atoms[variable])
        return self._variable_signs[variable]

    def _compute_atom_sign(self, atom: Term) -> VariableSign:
        if atom is self._marker_atom and self.summation:
            return VariableSign(1, is_nonzero=bool(self.summation.nonempty_proof), is_invertible=False)
        signs = self.branch.signs
        sign = signs.get_atom_sign(atom)
        is_nonzero = bool(sign and sign.strict)
        if signs.disequalities and not is_nonzero:
            square_sign = signs.get_monomial_sign((atom, atom))
            is_nonzero = bool(square_sign and square_sign.strict)
        return VariableSign(sign.sign if sign else 0, is_nonzero, is_invertible=is_nonzero and atom.op != "div")

    def get_sign(self, monomial: int) -> MonomialSign | None:
        """Return the sign of `monomial`, or None if it cannot be a multiplier.

        A multiplier divides only by invertible variables, and has no exponent above MAX_EXPONENT.
        """
        if monomial not in self._monomial_signs:
            self._monomial_signs[monomial] = self._compute_monomial_sign(monomial)
        return self._monomial_signs[monomial]

    def _compute_monomial_sign(self, monomial: int) -> MonomialSign | None:
        sign, is_strict = 1, True
        for variable, exponent in self.ring.get_exponents(monomial):
            factor = self.get_variable_sign(variable)
            if (exponent < 0 and not factor.is_invertible) or abs(exponent) > MAX_EXPONENT:
                return None
            if exponent % 2:
                sign *= factor.sign
            is_strict = is_strict and factor.is_nonzero and (exponent > 0 or factor.sign != 0)
        return MonomialSign(sign, is_strict)

    def prove_sign(self, monomial: int) -> Sign | None:
        """Return the facts and squares that give `monomial` its sign, or None if its sign is unknown."""
        return self.branch.signs.get_monomial_sign(self.unpack_monomial(monomial))

    def make_row(
        self,
        polynomial: PackedPolynomial,
        relation: str,
        generation: int,
        fact: Proof | None = None,
        linked_sum: Term | None = None,
    ) -> Row:
        """Return a `Row` of this scope with the given fields, and `polynomial` scaled to coprime integers."""
        common_denominator = math.lcm(*(coefficient.denominator for coefficient in polynomial.values()))
        common_factor = math.gcd(*(coefficient.numerator for coefficient in polynomial.values())) or 1
        scale = Fraction(common_denominator, common_factor)
        if scale != 1:
            polynomial = {monomial: int(coefficient * scale) for monomial, coefficient in polynomial.items()}
        return Row(polynomial, scale, relation, self, generation, fact, linked_sum)
