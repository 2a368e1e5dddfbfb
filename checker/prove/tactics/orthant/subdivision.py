"""Successive difference substitution (Yang Lu), for a homogeneous polynomial in nonnegative quantities.

Each order of the quantities is a case, in which the polynomial is rewritten in the least one and the differences of
neighbours. If no coefficient is then negative, the case is proved; otherwise the same is done to the differences. All
cases are found with FLINT before any is built in the kernel, so that a failure costs little.
"""

from collections.abc import Mapping
from itertools import accumulate
from typing import NamedTuple

from checker.kernel.normal import negate_formula
from checker.kernel.polynomials import Polynomial
from checker.kernel.rules import Product, Proof, assume_formula, combine_facts, cut_lemma, discharge_negation
from checker.kernel.terms import FALSE, Rational, Term
from checker.logic.polynomials import get_atoms, subtract_polynomials
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import TRUE_PROOF, get_polynomial, is_constant_fact
from checker.prove.core.formulas import make_literal
from checker.prove.core.strategies import MAX_ORTHANT_VARIABLES
from checker.solvers.flint_adapter import Exponents, FunctionField, RingElement, get_terms

MAX_DEPTH = 3  # of nested substitutions
_CASE_WORK = 20
_TERMS_PER_WORK = 4
_PRODUCTS_PER_WORK = 2


class _Leaf(NamedTuple):
    """A case in which the polynomial has the positive coefficients `terms` in the polynomials of `bounds`."""

    bounds: list[Proof]
    terms: Mapping[Exponents, Rational]


class _Split(NamedTuple):
    """The cases in which the literal `formula` holds, and in which it does not."""

    formula: Term
    if_true: _Leaf | _Split
    if_false: _Leaf | _Split


def refute_by_subdivision(branch: Branch, fact: Proof) -> Proof | None:
    """Returns a proof of false from the polynomial inequality `fact` and its atoms' signs in `branch`, or None."""
    polynomial = get_polynomial(fact)
    atoms, degree = get_atoms(polynomial), max(map(len, polynomial))
    is_homogeneous = min(map(len, polynomial)) == degree
    bounds = [] if is_homogeneous else [TRUE_PROOF]
    if len(bounds) + len(atoms) > MAX_ORTHANT_VARIABLES:
        return None
    for atom in atoms:
        if not (bound := _prove_nonnegative(branch, {(atom,): 1})):
            return None
        bounds.append(bound)
    terms = {}
    for monomial, coefficient in polynomial.items():
        exponents = tuple(monomial.count(atom) for atom in atoms)
        terms[exponents if is_homogeneous else (degree - len(monomial), *exponents)] = -coefficient
    field = FunctionField(len(bounds))
    cases = _CaseSearch(branch, field).find_cases(field.make_polynomial(terms), bounds, MAX_DEPTH)
    return cases and _refute_cases(fact, cases)


def _prove_nonnegative(branch: Branch, polynomial: Polynomial) -> Proof | None:
    """Returns a proof by the signs of `branch` that `polynomial` is positive, or else nonnegative; or None."""
    return branch.signs.prove_literal("gt", polynomial) or branch.signs.prove_literal("ge", polynomial)


def _get_quantity(bound: Proof) -> Polynomial:
    return {(): 1} if bound is TRUE_PROOF else get_polynomial(bound)


class _CaseSearch:
    """Variable i of `field` stands for the quantity that `bounds[i]` shows to be nonnegative."""

    def __init__(self, branch: Branch, field: FunctionField) -> None:
        self._branch, self._field = branch, field

    def find_cases(self, polynomial: RingElement, bounds: list[Proof], depth: int) -> _Leaf | _Split | None:
        """Returns cases that show `polynomial` to be nonnegative, with at most `depth` substitutions; or None."""
        self._branch.context.budget.spend(_CASE_WORK + len(polynomial) // _TERMS_PER_WORK)
        if all(coefficient > 0 for coefficient in polynomial.coeffs()):
            # The kernel's work is charged in advance, so that a proof that is too large is never begun.
            self._branch.context.budget.spend(len(polynomial) * int(polynomial.total_degree()) // _PRODUCTS_PER_WORK)
            return _Leaf(bounds, get_terms(polynomial))
        return self._insert_variable(polynomial, bounds, depth, [0], [bounds[0]], 0) if depth else None

    def _insert_variable(
        self, polynomial: RingElement, bounds: list[Proof], depth: int, order: list[int], gaps: list[Proof], start: int
    ) -> _Leaf | _Split | None:
        """Returns the cases of an insertion sort of the variables, or None if one of them fails.

        `order` has the sorted variables, and `gaps` the sign of each minus its predecessor. The next variable belongs
        at the index `start` or later, and a last further entry of `gaps` says so if `start` is not 0.
        """
        variable = len(order)
        if variable == len(bounds):
            values = dict(zip(order, accumulate(self._field.variables), strict=True))
            substituted = polynomial.compose(*(values[index] for index in range(variable)))
            return self.find_cases(substituted, gaps, depth - 1)

        def continue_sort(order: list[int], gaps: list[Proof], start: int) -> _Leaf | _Split | None:
            return self._insert_variable(polynomial, bounds, depth, order, gaps, start)

        if start == variable:
            return continue_sort([*order, variable], gaps, 0)
        lower_gap, gaps = (gaps[-1], gaps[:-1]) if start else (bounds[variable], gaps)

        def insert_here(upper_gap: Proof) -> _Leaf | _Split | None:
            extended_gaps = [*gaps[:start], lower_gap, upper_gap, *gaps[start + 1 :]]
            return continue_sort([*order[:start], variable, *order[start:]], extended_gaps, 0)

        quantity, other = _get_quantity(bounds[variable]), _get_quantity(bounds[order[start]])
        if known := _prove_nonnegative(self._branch, subtract_polynomials(other, quantity)):
            return insert_here(known)
        if known := _prove_nonnegative(self._branch, subtract_polynomials(quantity, other)):
            return continue_sort(order, [*gaps, known], start + 1)
        formula = make_literal("ge", subtract_polynomials(other, quantity))
        if not (if_true := insert_here(assume_formula(formula))):
            return None
        if_false = continue_sort(order, [*gaps, assume_formula(negate_formula(formula))], start + 1)
        return if_false and _Split(formula, if_true, if_false)


def _refute_cases(fact: Proof, cases: _Leaf | _Split) -> Proof | None:
    """Returns a proof of false from `fact` in all `cases`, or None if one lacks a strict inequality that it needs."""
    if isinstance(cases, _Leaf):
        refutation = combine_facts([(1, [fact], ()), *_build_products(cases.bounds, cases.terms)], [])
        return refutation if refutation.conclusion is FALSE else None
    if not (if_false := _refute_cases(fact, cases.if_false)):
        return None
    if_true = _refute_cases(fact, cases.if_true)
    return if_true and cut_lemma(discharge_negation(cases.formula, if_false), if_true)


def _build_products(bounds: list[Proof], terms: Mapping[Exponents, Rational]) -> list[Product]:
    """Returns products that sum to the polynomial `terms` at the quantities of `bounds`, by Horner's rule."""
    if not bounds:
        return [(coefficient, [], ()) for coefficient in terms.values()]
    *inner_bounds, bound = bounds
    parts: dict[int, dict[Exponents, Rational]] = {}
    for exponents, coefficient in terms.items():
        parts.setdefault(exponents[-1], {})[exponents[:-1]] = coefficient
    products: list[Product] = []
    for exponent in range(max(parts), -1, -1):
        if len(products) > 1 and not is_constant_fact(total := combine_facts(products, [])):
            products = [(1, [total], ())]
        if bound is not TRUE_PROOF:
            products = [(weight, [*facts, bound], ()) for weight, facts, _ in products]
        if exponent in parts:
            products += _build_products(inner_bounds, parts[exponent])
    return products
