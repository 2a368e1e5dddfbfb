"""Substitution by the equalities of a branch, and cancellation of t against 1/t."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import Enum
from fractions import Fraction
from typing import NamedTuple

from checker.kernel.normal import expand_inner_product, expand_term
from checker.kernel.operators import LINEAR_BINDERS
from checker.kernel.polynomials import (
    Monomial,
    Polynomial,
    add_polynomials,
    get_monomial_key,
    make_polynomial_term,
    multiply_polynomials,
    scale_polynomial,
)
from checker.kernel.rules import Multiple, Product, Proof, combine_facts
from checker.kernel.sorts import INT, REAL, SCALARS, Sort, is_matrix, is_vector
from checker.kernel.terms import ONE, Term, make_number, make_op
from checker.logic.destructors import get_body
from checker.logic.polynomials import get_atoms, remove_factors, split_by_atom, subtract_polynomials
from checker.prove.core.atoms import (
    abstract_argument,
    collect_atoms,
    get_divisor,
    get_inner_operands,
    has_factors,
    is_matrix_product,
    is_symbol,
    strip_matrices,
)
from checker.prove.core.derived_rules import apply_congruence, get_polynomial, is_constant_fact, prove_square_positive
from checker.prove.core.formulas import get_left_side, is_scalar_literal
from checker.prove.core.signs import SignSolver

_MAX_CLEARED_DENOMINATORS = 12  # of one literal


class EliminationMode(Enum):
    """Which atoms a rewriter replaces."""

    MONOMIALS = "scalars that equal a monomial"  # their signs remain evident
    VECTORS = "those scalars, and vectors"
    ALL = "every atom that an equality determines"


class _RewriteStep(NamedTuple):
    """A monomial equals `multiplier` times the polynomial of `equality`, plus `remainder`."""

    equality: Proof
    multiplier: Polynomial
    remainder: Polynomial


class Rewriter:
    """Reduces polynomials by rules, each a proof of atom - value = 0, and produces the multiples for `combine`."""

    def __init__(
        self, signs: SignSolver, mode: EliminationMode, parent: Rewriter | None = None, index: Term | None = None
    ) -> None:
        """Starts with the rules of `parent`. In a summation scope, only atoms that contain `index` get new rules."""
        self.signs, self.mode, self.index = signs, mode, index
        self.rules: dict[Term, Proof] = dict(parent.rules) if parent else {}
        self.unoriented: list[Proof] = []  # the equalities that gave no rule
        self._steps: dict[Monomial, _RewriteStep | None] = {}
        self._normal_forms: dict[Monomial, Polynomial] = {}
        self._cancellations: dict[Term, Proof | None] = {}

    def add_equalities(self, equalities: Iterable[Proof], literals: Iterable[Proof]) -> None:
        """Turns `equalities` into rules where possible. A divisor in `literals` is not replaced by a sum."""
        divisors = {
            get_divisor(atom) for fact in literals for atom in collect_atoms(fact.conclusion) if atom.op == "div"
        }

        def rank_equality(equality: Proof) -> tuple[bool, bool]:
            return is_scalar_literal(equality.conclusion, "eq"), len(get_polynomial(equality)) > 2

        for equality in sorted(equalities, key=rank_equality):
            polynomial = self.reduce_polynomial(get_polynomial(equality))
            if pivot := self._select_pivot(polynomial, divisors):
                atom, factor = pivot
                scaled = multiply_polynomials(get_polynomial(equality), expand_term(factor))
                self.rules[atom] = combine_facts([], [(equality, factor), *self.get_reduction_multiples(scaled)])
                self._steps, self._normal_forms = {}, {}
            elif polynomial:
                self.unoriented.append(equality)

    def resume_from(self, parent: Rewriter | None, equalities: Sequence[Proof]) -> None:
        """Takes over the unoriented equalities of `parent`. With new `equalities`, retries the scalar ones first."""
        inherited = parent.unoriented if parent else []
        if not equalities:
            self.unoriented = inherited
            return
        self.unoriented = [fact for fact in inherited if not is_scalar_literal(fact.conclusion, "eq")]
        self.add_equalities(
            [*(fact for fact in inherited if is_scalar_literal(fact.conclusion, "eq")), *equalities], ()
        )

    def _select_pivot(self, polynomial: Polynomial, divisors: set[Term]) -> tuple[Term, Term] | None:
        """Returns the atom to eliminate by `polynomial` = 0, and the factor that makes its coefficient 1."""
        atoms, candidates = get_atoms(polynomial), []
        for monomial, coefficient in polynomial.items():
            if not monomial or not self._is_eliminable(monomial, polynomial, atoms, divisors):
                continue
            *cofactors, atom = monomial
            if all(other.op != "div" and self.prove_cancellation(make_op("div", 1, other)) for other in cofactors):
                is_compound = atom.op not in ("symbol", "apply")
                rank = (len(monomial), atom.op == "inner", is_compound, coefficient != 1, -atom.depth)
                candidates.append((rank, monomial))
        if not candidates:
            return None
        _, monomial = min(candidates, key=lambda candidate: candidate[0])
        return monomial[-1], make_number(1 / Fraction(polynomial[monomial])) / make_polynomial_term({monomial[:-1]: 1})

    def _is_eliminable(
        self, monomial: Monomial, polynomial: Polynomial, atoms: list[Term], divisors: set[Term]
    ) -> bool:
        """Returns whether the mode allows a terminating rule for the last atom of `monomial` in `polynomial`."""
        atom = monomial[-1]
        eliminates_all = self.mode is EliminationMode.ALL or _has_matrix_inverse(atom)
        if atom.op == "div" or is_matrix(atom.sort) or is_matrix_product(atom):
            return False
        if atom.op == "sum" and not eliminates_all and get_body(atom).loose:
            return False
        if is_symbol(atom, INT) and any(other.op == "sum" and atom in other.symbols for other in atoms):
            return False
        if self.index and self.index not in atom.symbols:
            return False
        if is_vector(atom.sort):
            if self.mode is EliminationMode.MONOMIALS:
                return False
            if any(_has_vector(other, atom) for other in atoms if other is not atom):
                return False
            if any(other.op in LINEAR_BINDERS and is_vector(other.sort) for other in atoms):
                return False
        elif len(monomial) > 1 or (len(polynomial) > 2 and (not eliminates_all or atom in divisors)):
            return False
        if sum(atom in other for other in polynomial) > 1:
            return False
        return atom.sort not in SCALARS or make_op("div", 1, atom) not in atoms

    def prove_cancellation(self, inverse: Term) -> Proof | None:
        """Returns a proof of t (1/t) = 1 for the atom `inverse`, or None. The result is fixed by the first call."""
        if inverse not in self._cancellations:
            self._cancellations[inverse] = self.signs.prove_cancellation(inverse)
        return self._cancellations[inverse]

    def _find_rule(self, monomial: Monomial) -> tuple[Proof, Polynomial] | None:
        """Returns an equality, and the multiplier with which `monomial` is its leading term."""
        for atom in monomial:
            cofactor: Polynomial = {remove_factors(monomial, atom): 1}
            if atom in self.rules:
                return self.rules[atom], cofactor
            if atom.op == "inner":
                for vector, other in get_inner_operands(atom):
                    if vector in self.rules and monomial[-1].sort not in SCALARS:
                        return combine_facts([], [(self.rules[vector], other)]), cofactor
                    if vector in self.rules:
                        return self.rules[vector], multiply_polynomials(cofactor, expand_term(other))
            elif is_matrix_product(atom) and strip_matrices(atom) in self.rules:
                return self.rules[strip_matrices(atom)], multiply_polynomials(
                    cofactor, expand_term(_get_matrix_prefix(atom))
                )
            elif atom.op == "div" and (rule := self._find_inverse_rule(monomial, atom)):
                return rule
        return None

    def _find_inverse_rule(self, monomial: Monomial, inverse: Term) -> tuple[Proof, Polynomial] | None:
        """Like `_find_rule`, for the factor `inverse`: cancels it, or substitutes a monomial for its divisor."""
        divisor = get_divisor(inverse)
        if divisor in monomial and (cancellation := self.prove_cancellation(inverse)):
            return cancellation, {remove_factors(monomial, inverse, divisor): 1}
        splits_fractions = divisor.op == "add" and self.mode is EliminationMode.ALL
        if splits_fractions and (rule := self._find_partial_fraction(monomial, inverse)):
            return rule
        if divisor in self.rules and len(get_polynomial(self.rules[divisor])) == 2:
            value = make_polynomial_term(subtract_polynomials({(divisor,): 1}, get_polynomial(self.rules[divisor])))
            function = abstract_argument(inverse, 1, REAL)
            self.rules[inverse] = apply_congruence(divisor, value, function, self.rules[divisor])
            return self.rules[inverse], {remove_factors(monomial, inverse): 1}
        return None

    def _find_partial_fraction(self, monomial: Monomial, inverse: Term) -> tuple[Proof, Polynomial] | None:
        """Like `_find_rule`, for a step of polynomial division: k/(k + 2) is 1 - 2/(k + 2)."""
        divisor = expand_term(get_divisor(inverse))
        leading = max(divisor, key=lambda other: (len(other), get_monomial_key(other)))
        if not has_factors(monomial, leading) or any(atom.op == "div" for atom in get_atoms(divisor)):
            return None
        if self.reduce_polynomial(divisor) is not divisor or not (cancellation := self.prove_cancellation(inverse)):
            return None
        return cancellation, {remove_factors(monomial, inverse, *leading): 1 / Fraction(divisor[leading])}

    def _get_step(self, monomial: Monomial) -> _RewriteStep | None:
        if monomial not in self._steps:
            rule = self._find_rule(monomial)
            self._steps[monomial] = rule and _RewriteStep(
                *rule, subtract_polynomials({monomial: 1}, _multiply_equality(*rule))
            )
        return self._steps[monomial]

    def _reduce_monomial(self, monomial: Monomial) -> Polynomial:
        if monomial not in self._normal_forms:
            step = self._get_step(monomial)
            self._normal_forms[monomial] = self.reduce_polynomial(step.remainder) if step else {monomial: 1}
            self.signs.charge_work(len(self._normal_forms[monomial]) // 4)
        return self._normal_forms[monomial]

    def reduce_polynomial(self, polynomial: Polynomial) -> Polynomial:
        """Returns the normal form of `polynomial` under the rules; the same object if no rule applies."""
        if not any(map(self._get_step, polynomial)):
            return polynomial
        return add_polynomials(
            [
                scale_polynomial(self._reduce_monomial(monomial), coefficient)
                for monomial, coefficient in polynomial.items()
            ]
        )

    def get_reduction_multiples(self, polynomial: Polynomial) -> list[Multiple]:
        """Returns the multiples of equalities whose addition to `polynomial` gives its normal form."""
        multipliers: dict[tuple[Proof, bool], list[Polynomial]] = defaultdict(list)
        while polynomial:
            remainders = []
            for monomial, coefficient in polynomial.items():
                if step := self._get_step(monomial):
                    has_matrix = is_matrix(_get_sort(step.multiplier))
                    multipliers[step.equality, has_matrix].append(scale_polynomial(step.multiplier, -coefficient))
                    remainders.append(scale_polynomial(step.remainder, coefficient))
            polynomial = add_polynomials(remainders)
            self.signs.charge_work(len(polynomial) // 2)
        return [
            (equality, make_polynomial_term(total))
            for (equality, _), parts in multipliers.items()
            if (total := add_polynomials(parts))
        ]

    def combine_reduced(self, products: Sequence[Product], multiples: Sequence[Multiple], target: Polynomial) -> Proof:
        """Returns the combination of `products` and `multiples`, completed by rules so that it equals `target`."""
        parts = [_multiply_equality(equality, expand_term(factor)) for equality, factor in multiples]
        for weight, facts, squares in products:
            part: Polynomial = {(): weight}
            for factor in [*map(get_polynomial, facts), *(_square_polynomial(expand_term(term)) for term in squares)]:
                part = multiply_polynomials(part, factor)
            parts.append(part)
        return combine_facts(
            products, [*multiples, *self.get_reduction_multiples(subtract_polynomials(add_polynomials(parts), target))]
        )

    def reduce_fact(self, fact: Proof) -> Proof:
        """Returns the literal `fact` with its polynomial in normal form."""
        multiples = self.get_reduction_multiples(get_polynomial(fact))
        if not multiples:
            return fact
        if fact.conclusion.op == "eq":
            return combine_facts([], [(fact, ONE), *multiples])
        return combine_facts([(1, [fact], ())], multiples)

    def prove_zero(self, polynomial: Polynomial) -> Proof | None:
        """Returns a proof of `polynomial` = 0 if the rules reduce it to 0. The polynomial itself must not be 0."""
        if self.reduce_polynomial(polynomial):
            return None
        return combine_facts([], self.get_reduction_multiples(scale_polynomial(polynomial, -1)))


def clear_denominators(fact: Proof, rewriter: Rewriter) -> Proof:
    """Returns the literal `fact` multiplied by each of its divisors that is a sum and is known not to be 0."""
    signs = rewriter.signs
    for _ in range(_MAX_CLEARED_DENOMINATORS):
        if is_constant_fact(fact):
            break
        atoms = get_atoms(rewriter.reduce_polynomial(get_polynomial(fact)))
        inverses = [atom for atom in atoms if atom.op == "div" and get_divisor(atom).op == "add"]
        inverse = max(filter(rewriter.prove_cancellation, inverses), key=lambda atom: atom.depth, default=None)
        if not inverse or not (cancellation := rewriter.prove_cancellation(inverse)):
            break
        fact, divisor = rewriter.reduce_fact(fact), get_divisor(inverse)
        numerator = make_polynomial_term(split_by_atom(get_polynomial(fact), inverse)[0])
        if fact.conclusion.op == "eq":
            fact = combine_facts([], [(fact, divisor), (cancellation, -numerator)])
        elif (sign := signs.get_atom_sign(inverse)) and (
            positive := signs.prove_literal("gt", scale_polynomial(expand_term(divisor), sign.sign))
        ):
            fact = combine_facts([(1, [fact, positive], ())], [(cancellation, numerator * -sign.sign)])
        elif nonzero := signs.prove_literal("ne", expand_term(divisor)):
            fact = combine_facts(
                [(1, [fact, prove_square_positive(nonzero)], ())], [(cancellation, -numerator * divisor)]
            )
        else:
            break
    return fact


def _get_sort(polynomial: Polynomial) -> Sort:
    return next((monomial[-1].sort for monomial in polynomial if monomial), REAL)


def _square_polynomial(polynomial: Polynomial) -> Polynomial:
    return (
        expand_inner_product(polynomial, polynomial)
        if is_vector(_get_sort(polynomial))
        else multiply_polynomials(polynomial, polynomial)
    )


def _multiply_equality(equality: Proof, multiplier: Polynomial) -> Polynomial:
    """Returns the polynomial of `equality` times `multiplier`, as the kernel's `combine` multiplies them."""
    polynomial = get_polynomial(equality)
    sorts = (_get_sort(polynomial), _get_sort(multiplier))
    if all(map(is_vector, sorts)):
        return expand_inner_product(polynomial, multiplier)
    if is_vector(sorts[0]) and is_matrix(sorts[1]):
        return expand_term(make_polynomial_term(multiplier) * get_left_side(equality.conclusion))
    return multiply_polynomials(polynomial, multiplier)


def _get_matrix_prefix(product: Term) -> Term:
    """Returns the A B of the `product` A B v."""
    matrix, rest = product.args
    return matrix * _get_matrix_prefix(rest) if is_matrix_product(rest) else matrix


def _has_matrix_inverse(atom: Term) -> bool:
    """Returns whether `atom` is an inner product with an inverse. Its equalities are too many for a solver to keep."""
    return atom.op == "inner" and any(part.op == "inverse" for part in collect_atoms(atom))


def _has_vector(atom: Term, vector: Term) -> bool:
    """Returns whether a rule for `vector` would rewrite `atom`."""
    return vector in (map(strip_matrices, atom.args) if atom.op == "inner" else [strip_matrices(atom)])
