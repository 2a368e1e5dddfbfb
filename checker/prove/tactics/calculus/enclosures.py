"""Interval arithmetic with proofs: for constants, and for small cells with rational bounds."""

import math
from fractions import Fraction
from typing import NamedTuple

from checker.kernel.normal import expand_term
from checker.kernel.polynomials import (
    Polynomial,
    add_polynomials,
    multiply_polynomials,
)
from checker.kernel.rules import Product, Proof, instantiate_axiom
from checker.kernel.terms import ONE, Rational, Term, make_number, make_op
from checker.logic.polynomials import get_atoms
from checker.prove.core.atoms import get_argument
from checker.prove.core.derived_rules import TRUE_PROOF
from checker.prove.core.formulas import make_literal
from checker.prove.tactics.calculus.algebra import clear_denominator, eliminate_root
from checker.prove.tactics.calculus.cells import LOWER, SIDES, Cell
from checker.prove.tactics.calculus.goals import (
    Goal,
    Inequality,
    InequalityProver,
    assume_bound,
    conclude_literal,
    make_inequality,
    make_product,
)
from checker.prove.theories.transcendental.numerals import prove_exp_bounds

_SIGNIFICANT_BITS = 30  # of a bound on an atom
_MAX_EXPONENT = 100
_MIN_MAGNITUDE, _MAX_MAGNITUDE = 1e-100, 1e100  # of an operand, so that floats do not overflow
_MAX_TAYLOR_EXPONENT = 2  # a larger exponent is halved
_EXP_BOUND_WORK = 60
_PRODUCT_WORK = 2


class Range(NamedTuple):
    lower: Rational
    upper: Rational

    def get_bound(self, side: int) -> Rational:
        return self.lower if side == LOWER else self.upper


def enclose_polynomial(polynomial: Polynomial, cell: Cell) -> Range | None:
    """Returns rational bounds on `polynomial` over `cell`, or None if an atom has none."""
    if (expansion := _expand_at_lower_bounds(polynomial, cell)) is None:
        return None
    ranges, shifted = expansion
    extremes = [
        coefficient * math.prod(ranges[atom].upper - ranges[atom].lower for atom in monomial)
        for monomial, coefficient in shifted.items()
        if monomial
    ]
    base = shifted.get((), 0)
    return Range(base + sum(min(value, 0) for value in extremes), base + sum(max(value, 0) for value in extremes))


def _expand_at_lower_bounds(polynomial: Polynomial, cell: Cell) -> tuple[dict[Term, Range], Polynomial] | None:
    """Returns the range of each atom, and `polynomial` with each atom standing for its distance to its lower bound."""
    ranges = {}
    for atom in get_atoms(polynomial):
        if not (atom_range := _enclose_atom(atom, cell)):
            return None
        ranges[atom] = atom_range
    summands = []
    for monomial, coefficient in polynomial.items():
        summand: Polynomial = {(): coefficient}
        for atom in monomial:
            summand = multiply_polynomials(summand, {(atom,): 1, (): ranges[atom].lower})
        summands.append(summand)
    return ranges, add_polynomials(summands)


def _enclose_atom(atom: Term, cell: Cell) -> Range | None:
    """Returns bounds on `atom` over `cell`, or None. Those of a compound atom have a margin for their proof."""
    if atom.op == "symbol":
        [interval] = [interval for interval in cell.intervals if interval.variable is atom]
        bounds = [bound.value for bound in (interval.lower, interval.upper) if bound]
        ranges = [enclose_polynomial(expand_term(bound), Cell()) for bound in bounds if not bound.symbols]
        return Range(ranges[0].lower, ranges[1].upper) if len(ranges) == 2 and ranges[0] and ranges[1] else None
    if not (operand := enclose_polynomial(expand_term(atom.args[-1]), cell)):
        return None
    lower, upper = operand
    if max(upper, -lower) > _MAX_MAGNITUDE:
        return None
    match atom.op:
        case "exp" if max(upper, -lower) < _MAX_EXPONENT:
            values = math.exp(_round_outward(lower, -1)), math.exp(_round_outward(upper, 1))
        case "log" if lower > _MIN_MAGNITUDE:
            margin = 2.0**-_SIGNIFICANT_BITS * 16
            values = math.log(lower) - margin, math.log(upper) + margin
        case "sqrt" if lower >= 0:
            values = math.sqrt(lower), math.sqrt(upper)
        case "div" if max(lower, -upper) > _MIN_MAGNITUDE:
            values = 1 / float(upper), 1 / float(lower)
        case _:
            return None
    return Range(_round_outward(values[0], -1), _round_outward(values[1], 1))


def _round_outward(value: float | Fraction, direction: int) -> Fraction:
    """Returns a short binary fraction beyond `value` in `direction` (1 or -1) by about one unit in its last bit."""
    mantissa, exponent = math.frexp(value)
    if not mantissa:
        return Fraction(0)
    return Fraction(
        math.ldexp(round(math.ldexp(mantissa, _SIGNIFICANT_BITS)) + direction, exponent - _SIGNIFICANT_BITS)
    )


def prove_by_enclosure(prover: InequalityProver, goal: Goal) -> Proof | None:
    """Returns a proof of `goal` if the lower bound from `enclose_polynomial` is positive, and otherwise None."""
    enclosure = enclose_polynomial(goal.polynomial, goal.cell)
    if not enclosure or enclosure.lower <= 0 or not (expansion := _expand_at_lower_bounds(goal.polynomial, goal.cell)):
        return None
    ranges, shifted = expansion
    prover.context.budget.spend(_PRODUCT_WORK * sum(map(len, shifted)))
    bounds: dict[tuple[Term, int], Inequality] = {}
    for atom, atom_range in ranges.items():
        for side in SIDES:
            # A negative monomial needs upper bounds; a positive or nonlinear one needs lower bounds.
            if not any(
                value * side > 0 or (side == LOWER and len(monomial) > 1)
                for monomial, value in shifted.items()
                if atom in monomial
            ):
                continue
            if not (proof := _prove_atom_bound(prover, goal.cell, atom, side, atom_range.get_bound(side))):
                return None
            bounds[atom, side] = make_inequality(proof)
    products: list[Product] = [(enclosure.lower, (), ())]
    for monomial, coefficient in shifted.items():
        if monomial and coefficient > 0:
            products.append(make_product(*(bounds[atom, LOWER] for atom in monomial), weight=coefficient))
            continue
        # With the widths w and the distances d: w₁ w₂ - d₁ d₂ = (w₁ - d₁) w₂ + d₁ (w₂ - d₂).
        for index, atom in enumerate(monomial):
            weight = -coefficient * math.prod(
                ranges[later].upper - ranges[later].lower for later in monomial[index + 1 :]
            )
            distances = [bounds[earlier, LOWER] for earlier in monomial[:index]]
            products.append(make_product(*distances, bounds[atom, -LOWER], weight=weight))
    return conclude_literal(goal.formula, products)


def _prove_atom_bound(prover: InequalityProver, cell: Cell, atom: Term, side: int, value: Rational) -> Proof | None:
    """Returns a proof that `atom` has the closed bound `value`, which `_enclose_atom` computed, on `side`; or None."""
    goal = Goal(expand_term((atom - value) * side), False, cell)
    match atom.op:
        case "symbol":
            [bound] = [interval.get_bound(side) for interval in cell.intervals if interval.variable is atom]
            margin = bound and prover.prove_inequality(expand_term((bound.value - value) * side), False, cell)
            if not bound or not margin:
                return None
            return conclude_literal(goal.formula, [make_product(assume_bound(atom, side, bound)), make_product(margin)])
        case "div":
            return clear_denominator(prover, goal)
        case "sqrt":
            return eliminate_root(prover, goal, atom)
        case "log":
            name = "log_at_least" if side == LOWER else "log_at_most"
            return prover.apply_lemma(name, cell, get_argument(atom), make_number(value))
    argument = get_argument(atom)
    products = []
    if argument.op != "number":
        if not (operand := enclose_polynomial(expand_term(argument), cell)):
            return None
        limit = make_number(_round_outward(operand.get_bound(side), -side))
        if not (ordering := prover.apply_lemma("exp_monotone", cell, *(limit, argument)[::side])):
            return None
        argument = limit
        products.append(make_product(make_inequality(ordering)))
    if not (numeric := _bound_exponential(prover, argument.data, side)):
        return None
    inequality, exact = numeric
    if (slack := (exact - value) * side) < 0:
        return None
    return conclude_literal(goal.formula, [*products, make_product(inequality), (slack, (), ())])


def _bound_exponential(prover: InequalityProver, exponent: Rational, side: int) -> tuple[Inequality, Rational] | None:
    """Returns that exp(`exponent`) has a tight rational bound on `side`, and that bound; or None."""
    atom = make_op("exp", exponent)
    prover.context.budget.spend(_EXP_BOUND_WORK)
    if not exponent:
        return Inequality({}, TRUE_PROOF), 1
    if max(exponent, -exponent) <= _MAX_TAYLOR_EXPONENT:
        proofs = prove_exp_bounds(prover.branch.signs, exponent)[0 if side == LOWER else 1 :]
        if not proofs:
            return None
        inequality = make_inequality(proofs[0])
        slope = inequality.polynomial[atom,]
        value = -Fraction(inequality.polynomial[()], slope)
        products, multiples = [make_product(inequality, weight=Fraction(side, 1) / slope)], []
    else:
        half = make_number(Fraction(exponent, 2))
        half_bound = _bound_exponential(prover, half.data, side)
        if not half_bound or not (positive := prover.apply_lemma("exp_positive", Cell(), half)):
            return None
        inequality, root = half_bound
        value = Fraction(root * root)
        products = [make_product(inequality, make_inequality(positive)), make_product(inequality, weight=root)]
        multiples = [(instantiate_axiom("exp_add", [half, half]), ONE * side)]
    literal = make_literal("ge", expand_term((atom - value) * side))
    return make_inequality(conclude_literal(literal, products, multiples)), value
