"""Decides signs and ranges without a solver, by a short search that cancels one monomial at a time."""

import copy
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from checker.kernel.normal import expand_inner_product, expand_term, negate_formula
from checker.kernel.operators import LINEAR_BINDERS
from checker.kernel.polynomials import (
    Monomial,
    Polynomial,
    add_polynomials,
    make_polynomial_term,
    multiply_polynomials,
    scale_polynomial,
)
from checker.kernel.rules import (
    Multiple,
    Product,
    Proof,
    assume_formula,
    combine_facts,
    discharge_negation,
    instantiate_axiom,
    resolve_opposites,
)
from checker.kernel.sorts import SCALARS, is_vector
from checker.kernel.terms import FALSE, ONE, TRUE, Rational, Term, make_number, make_op
from checker.logic.polynomials import has_integer_atoms, remove_factors, split_by_atom
from checker.prove.core.atoms import get_divisor, get_inner_factorizations, has_factors, is_squared_norm
from checker.prove.core.derived_rules import (
    TRUE_PROOF,
    ZERO_PRODUCT,
    discharge_premises,
    get_polynomial,
    merge_hypotheses,
    prove_by_contradiction,
    prove_square_nonnegative,
    prove_zero_by_trichotomy,
    refute_by_negation,
    refute_disjunction,
    resolve_clause,
)
from checker.prove.core.formulas import get_left_side, is_scalar_literal, make_literal

MAX_SEARCH_DEPTH = 4  # bounds combined for an integer polynomial; one fewer for any other
MAX_SEARCH_NODES = 24
_MAX_CLEARED_TERMS = 3  # monomials of a polynomial whose denominator is cleared


class Sign(NamedTuple):
    """`sign` (1 or -1) times a monomial is the product of the polynomials of `facts` and the squares of `squares`."""

    sign: int
    strict: bool
    facts: tuple[Proof, ...] = ()
    squares: tuple[Term, ...] = ()


type _Combination = tuple[list[Product], list[Multiple]]  # the arguments of the kernel's `combine`
type _Cache[T] = dict[Term, tuple[T | None, set[Monomial]]]  # each result with its dependencies
type _WeightedFacts = tuple[tuple[Proof, Rational], ...]


class SignSolver:
    """Answers sign queries from the facts of a branch.

    A failed or non-strict result is cached with its dependencies, the monomials that the search looked up, and is
    invalidated when a new fact contains one of them. The key (formula,) stands for the formula being known, and the
    key (atom, ONE) for the sign of the atom being known.
    """

    def __init__(self, charge_work: Callable[[int], None], prove_sign: Callable[[Term], Proof | None]) -> None:
        """`charge_work` spends work units. `prove_sign` asks the theories for the sign of an atom."""
        self.charge_work, self._prove_sign = charge_work, prove_sign
        self.facts: dict[Term, Proof] = {}  # every fact of the branch, by its conclusion
        self.bounds: dict[Monomial, tuple[Proof, ...]] = {}  # the scalar equalities and inequalities with a monomial
        self.disequalities: tuple[Proof, ...] = ()
        self._atom_signs: _Cache[Sign] = {}
        self._refutations: _Cache[Proof] = {}
        self._changed: set[Monomial] = set()
        self._dependencies: set[Monomial] = set()  # of the query in progress

    def copy(self, prove_sign: Callable[[Term], Proof | None]) -> SignSolver:
        """Returns an independent copy that asks `prove_sign` for the signs of atoms."""
        duplicate = copy.copy(self)
        duplicate._prove_sign = prove_sign
        duplicate.facts, duplicate.bounds = dict(self.facts), dict(self.bounds)
        duplicate._atom_signs, duplicate._refutations = dict(self._atom_signs), dict(self._refutations)
        duplicate._changed, duplicate._dependencies = set(self._changed), set()
        return duplicate

    def add_fact(self, fact: Proof) -> None:
        """Indexes `fact`. Cached failures remain until `invalidate_failures`."""
        formula = fact.conclusion
        self.facts[formula] = fact
        self._changed.add((formula,))
        if is_scalar_literal(formula, "ge", "gt", "eq"):
            for monomial in get_polynomial(fact):
                if monomial:
                    self.bounds[monomial] = (*self.bounds.get(monomial, ()), fact)
                    self._changed.add(monomial)
        elif is_scalar_literal(formula, "ne"):
            self.disequalities += (fact,)
            polynomial = get_polynomial(fact)
            self._changed.update(polynomial, [(atom,) for monomial in polynomial for atom in monomial])

    def invalidate_failures(self) -> None:
        """Removes the cached failures and non-strict signs that new facts may improve."""
        if changed := self._changed:
            self._atom_signs = {
                atom: entry
                for atom, entry in self._atom_signs.items()
                if (entry[0] and entry[0].strict) or changed.isdisjoint(entry[1])
            }
            self._refutations = {
                formula: entry
                for formula, entry in self._refutations.items()
                if entry[0] or changed.isdisjoint(entry[1])
            }
            self._changed = set()

    def _get_cached[T](self, cache: _Cache[T], key: Term, compute: Callable[[Term], T | None]) -> T | None:
        """Returns `compute(key)` through `cache`. A recursive query for the same `key` returns None."""
        if key not in cache:
            outer_dependencies, self._dependencies = self._dependencies, set()
            cache[key] = (None, self._dependencies)
            try:
                cache[key] = (compute(key), self._dependencies)
            finally:
                self._dependencies = outer_dependencies
        result, dependencies = cache[key]
        if not result or (isinstance(result, Sign) and not result.strict):
            self._dependencies |= dependencies
        return result

    # Formulas

    def prove_formula(self, formula: Term) -> Proof | None:
        """Returns a proof of the normal `formula`, or None."""
        if formula is TRUE:
            return TRUE_PROOF
        if formula in self.facts:
            return self.facts[formula]
        refutation = self.refute_formula(negate_formula(formula))
        return refutation and discharge_negation(formula, refutation)

    def prove_literal(self, relation: str, polynomial: Polynomial) -> Proof | None:
        """Returns a proof that `polynomial` has the `relation` (ge, gt, eq or ne) to 0, or None."""
        return self.prove_formula(make_literal(relation, polynomial))

    def refute_formula(self, formula: Term) -> Proof | None:
        """Returns a proof of false from the normal `formula`, or None."""
        if negation := self.facts.get(negate_formula(formula)):
            return refute_by_negation(formula, negation)
        self._dependencies.add((negate_formula(formula),))
        return self._get_cached(self._refutations, formula, self._find_refutation)

    def prove_cancellation(self, inverse: Term) -> Proof | None:
        """Returns a proof of t (1/t) = 1 for the atom `inverse` = 1/t, or None if t may be 0."""
        return discharge_premises(instantiate_axiom("inverse", [get_divisor(inverse)]), self.refute_formula)

    def _find_refutation(self, formula: Term) -> Proof | None:
        match formula.op:
            case "false":
                return assume_formula(FALSE)
            case "and":
                refutation = next(filter(None, map(self.refute_formula, formula.args)), None)
                return refutation and merge_hypotheses(formula, refutation)
            case "or":
                refutations = list(filter(None, map(self.refute_formula, formula.args)))
                return refute_disjunction(formula, refutations) if len(refutations) == len(formula.args) else None
            case "ge" | "gt":
                if found := self._find_combination(
                    scale_polynomial(expand_term(get_left_side(formula)), -1), formula.op == "ge"
                ):
                    products, multiples = found
                    return combine_facts([(1, [assume_formula(formula)], ()), *products], multiples)
            case "eq":
                return self._refute_equality(assume_formula(formula))
            case "ne":
                equality = self._prove_zero(get_left_side(formula))
                return equality and refute_by_negation(formula, equality)
        return None

    def _refute_equality(self, equality: Proof) -> Proof | None:
        """Returns a proof of false from the assumed `equality`, by a strict sign or a disequality, or None."""
        polynomial, term = get_polynomial(equality), get_left_side(equality.conclusion)
        if is_vector(term.sort):
            if found := self._find_combination(expand_inner_product(polynomial, polynomial), True):
                products, multiples = found
                return combine_facts(products, [*multiples, (equality, -term)])
        elif term.sort in SCALARS:
            for sign in (1, -1):
                if found := self._find_combination(scale_polynomial(polynomial, sign), True):
                    products, multiples = found
                    return combine_facts(products, [*multiples, (equality, make_number(-sign))])
            for disequality in self.disequalities:
                if factor := _find_ratio(get_polynomial(disequality), polynomial):
                    return resolve_opposites(combine_facts([], [(equality, make_polynomial_term(factor))]), disequality)
        return None

    def _prove_zero(self, term: Term) -> Proof | None:
        """Returns a proof of `term` = 0, or None."""
        if negated := self.facts.get(negate_formula(make_op("ne", -term, term - term))):
            return combine_facts([], [(negated, make_number(-1))])
        if term.sort not in SCALARS:
            return None
        positive = self.refute_formula(make_literal("gt", expand_term(term)))
        negative = positive and self.refute_formula(make_literal("gt", expand_term(-term)))
        return prove_zero_by_trichotomy(term, positive, negative) if positive and negative else None

    # Polynomials

    def _find_combination(self, polynomial: Polynomial, strict: bool) -> _Combination | None:
        """Returns a combination that equals `polynomial` and shows it positive (if `strict`) or nonnegative.

        The search is breadth-first. A node is the remainder after subtracting multiples of some bounds.
        """
        integral, max_width = has_integer_atoms(polynomial), max(len(polynomial), 2)
        max_depth = MAX_SEARCH_DEPTH if integral else MAX_SEARCH_DEPTH - 1
        level: list[tuple[Polynomial, bool, _WeightedFacts]] = [(polynomial, strict, ())]
        node_count = 0
        for depth in range(max_depth + 1):
            next_level = []
            for remainder, needs_strict, used in level:
                self._dependencies.update(remainder)
                # The sign of a single integer is one more bound, which the search finds by itself.
                signs = [
                    (
                        monomial,
                        coefficient,
                        None if integral and _is_plain_atom(monomial) else self.get_monomial_sign(monomial),
                    )
                    for monomial, coefficient in remainder.items()
                ]
                unproved = [
                    monomial for monomial, coefficient, sign in signs if not sign or sign.sign * coefficient < 0
                ]
                if not unproved and (not needs_strict or any(sign and sign.strict for _, _, sign in signs)):
                    return _build_combination(signs, used)
                targets = [monomial for monomial in unproved if monomial]
                if depth == max_depth or any(monomial not in self.bounds for monomial in targets):
                    continue
                for monomial in targets[:1] or remainder:
                    for fact in self.bounds.get(monomial, ()):
                        bound, relation = get_polynomial(fact), fact.conclusion.op
                        if node_count >= MAX_SEARCH_NODES or len(bound) > len(remainder) + 2:
                            continue
                        if relation != "eq" and (bound[monomial] > 0) != (remainder[monomial] > 0):
                            continue
                        if any(fact is other for other, _ in used):
                            continue
                        if integral and len(bound) > 2 and not has_integer_atoms(bound):
                            continue
                        weight, reduced = _cancel_monomial(remainder, bound, monomial)
                        if len(reduced) - (() in reduced) <= max_width:
                            node_count += 1
                            next_level.append((reduced, needs_strict and relation != "gt", (*used, (fact, weight))))
            level = next_level
            self.charge_work(len(level) // 2)
        return self._find_cleared_combination(polynomial, strict)

    def _find_cleared_combination(self, polynomial: Polynomial, strict: bool) -> _Combination | None:
        """Like `_find_combination`, after clearing a denominator: for L > 0, 1 - μ/L has the sign of L - μ."""
        if not 1 < len(polynomial) <= _MAX_CLEARED_TERMS:
            return None
        inverse = next((atom for monomial in polynomial for atom in monomial if atom.op == "div"), None)
        if not inverse or not (sign := self.get_atom_sign(inverse)):
            return None
        if not (cancellation := self.prove_cancellation(inverse)):
            return None
        numerator, remainder = split_by_atom(polynomial, inverse)
        cleared = add_polynomials([numerator, multiply_polynomials(remainder, expand_term(get_divisor(inverse)))])
        found = self._find_combination(scale_polynomial(cleared, sign.sign), strict)
        if not found or not sign.strict:
            return None
        products, multiples = found
        products = [(weight, [*facts, *sign.facts], squares) for weight, facts, squares in products]
        multiples = [(fact, factor * inverse * sign.sign) for fact, factor in multiples]
        return products, [*multiples, (cancellation, -make_polynomial_term(remainder))]

    # Monomials and atoms

    def get_monomial_sign(self, monomial: Monomial) -> Sign | None:
        """Returns the sign of `monomial`, or None if it is not known."""
        if len(monomial) < 2:
            return self.get_atom_sign(monomial[0]) if monomial else Sign(1, True)
        sign, strict = 1, True
        facts: tuple[Proof, ...] = ()
        squares: tuple[Term, ...] = ()
        for atom, exponent in Counter(monomial).items():
            known = self.get_atom_sign(atom)
            if known and (known.strict or exponent % 2):
                sign *= known.sign**exponent
                strict = strict and known.strict
                facts += known.facts * exponent
            elif exponent % 2:
                return None
            elif nonzero := self.facts.get(make_literal("gt", {(atom, atom): 1})):
                facts += (nonzero,) * (exponent // 2)
            else:
                strict = False
                squares += (atom,) * (exponent // 2)
        return Sign(sign, strict, facts, squares)

    def get_atom_sign(self, atom: Term) -> Sign | None:
        """Returns the sign of `atom`, or None if it is not known."""
        is_new = atom not in self._atom_signs
        sign = self._get_cached(self._atom_signs, atom, self._find_atom_sign)
        if sign:
            if is_new:  # results cached during this query were computed without the sign
                self._changed.add((atom, ONE))
            return sign
        self._dependencies.add((atom, ONE))
        if is_squared_norm(atom):  # a recursive query, made while deciding whether the vector is 0
            return Sign(1, False, (prove_square_nonnegative(atom.args[0]),))
        return None

    def _find_atom_sign(self, atom: Term) -> Sign | None:
        """Returns the sign of `atom` from its bounds or from the theories. For exp, the theories are asked first."""
        if atom.op == "div" and (sign := self._find_inverse_sign(atom)):
            return sign
        from_bounds = None if atom.op == "exp" else self._find_sign_from_bounds(atom)
        proof = None if from_bounds and from_bounds.strict else self._prove_sign(atom)
        if proof and is_scalar_literal(proof.conclusion, "ge", "gt") and get_polynomial(proof).keys() == {(atom,)}:
            self._dependencies.update((name,) for name in atom.symbols)
            return Sign(int(get_polynomial(proof)[atom,]), proof.conclusion.op == "gt", (proof,))
        return self._find_sign_from_bounds(atom) if atom.op == "exp" else from_bounds

    def _find_sign_from_bounds(self, atom: Term) -> Sign | None:
        """Returns the sign of `atom` from the literals that contain it, or because it is a squared norm."""
        self._dependencies.add((atom,))
        roots = [left for left, right in get_inner_factorizations(atom) if left is right] if atom.op == "inner" else []
        if not roots and (atom,) not in self.bounds:
            return None
        for sign in (1, -1):
            weak: _Combination | None = (
                ([(1, (), roots)], []) if roots else self._find_combination({(atom,): sign}, False)
            )
            if weak:
                products, multiples = weak
                proof = combine_facts([*products, ZERO_PRODUCT], multiples)
                if proof.conclusion.op == "ge" and (strong := self._find_combination({(atom,): sign}, True)):
                    proof = combine_facts(*strong)
                if proof.conclusion.op == "ge":
                    proof = self._make_strict(atom, proof) or proof
                return Sign(sign, proof.conclusion.op == "gt", (proof,))
        return None

    def _make_strict(self, atom: Term, weak: Proof) -> Proof | None:
        """Returns p > 0 from `weak`, p >= 0, if `atom` is the root of a positive term or is known not to be 0."""
        term = get_left_side(weak.conclusion)
        if atom.op in ("sqrt", "norm"):
            if not (found := self._find_combination({(atom, atom): 1}, True)):
                return None
            products, multiples = found
            nonpositive = assume_formula(make_op("le", term, 0))
            return discharge_negation(
                make_op("gt", term, 0), combine_facts([*products, (1, [nonpositive, weak], ())], multiples)
            )
        for disequality in self.disequalities:
            if factor := _find_ratio(get_polynomial(disequality), expand_term(term)):
                trichotomy = instantiate_axiom("trichotomy", [term])
                _, negative, is_zero = map(assume_formula, trichotomy.conclusion.args)
                refutations = {
                    negative.conclusion: combine_facts([(1, [negative], ()), (1, [weak], ())], []),
                    is_zero.conclusion: resolve_opposites(
                        combine_facts([], [(is_zero, make_polynomial_term(factor))]), disequality
                    ),
                }
                return resolve_clause(trichotomy, refutations)
        return None

    def _find_inverse_sign(self, inverse: Term) -> Sign | None:
        """Returns the sign of the atom `inverse` = 1/t if t has a strict sign."""
        divisor = expand_term(get_divisor(inverse))
        for sign in (1, -1):
            known = self.prove_literal("gt", scale_polynomial(divisor, sign))
            if known and (cancellation := self.prove_cancellation(inverse)):
                goal = make_literal("gt", {(inverse,): sign})
                refutation = combine_facts(
                    [(1, [assume_formula(negate_formula(goal)), known], ()), (1, (), ())], [(cancellation, ONE)]
                )
                return Sign(sign, True, (prove_by_contradiction(goal, refutation),))
        return None


def _is_plain_atom(monomial: Monomial) -> bool:
    """Returns whether `monomial` is one atom whose sign is among its bounds, unlike that of a sum of indicators."""
    return len(monomial) == 1 and monomial[0].op not in ("if", *LINEAR_BINDERS)


def _cancel_monomial(polynomial: Polynomial, bound: Polynomial, monomial: Monomial) -> tuple[Rational, Polynomial]:
    """Returns the weight w for which `polynomial` - w `bound` lacks `monomial`, and that difference."""
    divisor = bound[monomial]
    weight = polynomial[monomial] * divisor if divisor in (1, -1) else Fraction(polynomial[monomial], divisor)
    difference = dict(polynomial)
    for other, coefficient in bound.items():
        if value := difference.pop(other, 0) - weight * coefficient:
            difference[other] = value
    return weight, difference


def _build_combination(signs: list[tuple[Monomial, Rational, Sign | None]], used: _WeightedFacts) -> _Combination:
    """Returns the sum of the monomials in `signs`, each with its coefficient, and of the weighted bounds `used`."""
    products: list[Product] = [
        (max(coefficient, -coefficient), sign.facts, sign.squares) for _, coefficient, sign in signs if sign
    ]
    products += [(weight, [fact], ()) for fact, weight in used if fact.conclusion.op != "eq"]
    return products, [(fact, make_number(weight)) for fact, weight in used if fact.conclusion.op == "eq"]


def _find_ratio(dividend: Polynomial, divisor: Polynomial) -> Polynomial | None:
    """Returns `dividend`/`divisor` if that is a number, or if both are monomials and the division is exact."""
    if len(dividend) != len(divisor):
        return None
    first, other = next(iter(dividend)), next(iter(divisor))
    if len(dividend) == 1:
        if not has_factors(first, other):
            return None
        return {remove_factors(first, *other): Fraction(dividend[first], divisor[other])}
    factor: Polynomial = {(): Fraction(dividend[first], divisor[first])} if first in divisor else {}
    return factor if multiply_polynomials(divisor, factor) == dividend else None
