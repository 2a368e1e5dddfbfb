"""Chooses where to split an interval: at a zero, at or around a critical point, or in the middle."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.polynomials import Polynomial
from checker.kernel.rules import Proof
from checker.kernel.terms import ONE, ZERO, Term, make_number, make_op
from checker.logic.polynomials import get_atoms
from checker.logic.traversal import find_subterms
from checker.prove.core.atoms import get_argument
from checker.prove.tactics.calculus.algebra import clear_inverse, collect_powers, factor_polynomial, find_outer_atoms
from checker.prove.tactics.calculus.cases import split_interval
from checker.prove.tactics.calculus.cells import LOWER, SIDES, UPPER, Bound, Cell, Interval
from checker.prove.tactics.calculus.derivatives import compute_derivative, find_divisors
from checker.prove.tactics.calculus.enclosures import enclose_polynomial
from checker.prove.tactics.calculus.goals import MAX_MONOMIALS, Goal, InequalityProver, evaluate_at

_MAX_ZERO_DENOMINATOR = 12
_MAX_POINT_MONOMIALS = 2
_BAND_REFINEMENTS = 3  # each narrows the range of a critical point by about the number of samples
_BAND_WORK = 100
_MAX_BISECTION_DENOMINATOR = 2**10
_MAX_BISECTION_POINT = 2**12


def _is_interior(point: Term, interval: Interval, cell: Cell) -> bool:
    """Returns whether `point` is inside `interval` at the samples of `cell`."""
    bounds = [(side, bound) for side in SIDES if (bound := interval.get_bound(side))]
    return cell.sample_polynomial(expand_term(point)).is_defined and all(
        cell.estimate_sign(expand_term(point - bound.value)) == side for side, bound in bounds
    )


def _solve_equation(polynomial: Polynomial, variable: Term) -> list[Term]:
    """Returns the values of `variable` where `polynomial` is 0, if that has the form a + b y or a + b y².

    y must be its only atom with `variable`. The values may be undefined.
    """
    while inverses := [atom for atom in find_outer_atoms(polynomial, "div") if variable in atom.symbols]:
        polynomial = expand_term(clear_inverse(polynomial, inverses[0])[1])
    atoms = [atom for atom in get_atoms(polynomial) if variable in atom.symbols]
    match collect_powers(polynomial, atoms[0]) if len(atoms) == 1 else []:
        case [offset, slope]:
            value = -offset / slope
        case [offset, linear, slope] if linear is ZERO and atoms == [variable]:
            return [normalize_term(make_op("sqrt", -offset / slope) * sign) for sign in SIDES]
        case _:
            return []
    [atom] = atoms
    inverse_images = {"exp": make_op("log", value), "log": make_op("exp", value), "sqrt": value * value}
    if atom.op in inverse_images:
        return _solve_equation(expand_term(get_argument(atom) - inverse_images[atom.op]), variable)
    return [normalize_term(value)] if atom is variable else []


def _find_sign_changes(polynomial: Polynomial, variable: Term, cell: Cell) -> list[tuple[float, float]]:
    """Returns the pairs of adjacent samples of `variable`, the only one of `cell`, where `polynomial` changes sign."""
    points, signs = cell.sample_polynomial({(variable,): 1}).values, cell.sample_polynomial(polynomial).signs
    signed = [(point, sign) for point, sign in zip(points.tolist(), signs.tolist(), strict=True) if sign]
    return [(left, right) for (left, left_sign), (right, right_sign) in pairwise(signed) if left_sign != right_sign]


def split_at_zero(prover: InequalityProver, goal: Goal, interval: Interval) -> Proof | None:
    """Returns a proof of `goal` from both sides of a point where it is tight or a maximum changes operand, or None."""
    variable, cell = interval.variable, goal.cell
    for atom in find_subterms(goal.term, "max"):
        for point in _solve_equation(expand_term(atom.args[0] - atom.args[1]), variable):
            if _is_interior(point, interval, cell):
                return split_interval(prover, goal, interval, point)
    points = [ZERO, ONE, *(other.variable for other in cell.intervals if other is not interval)]
    for atom in find_subterms(goal.term, "exp", "log"):
        neutral = ONE if atom.op == "log" else ZERO
        points += _solve_equation(expand_term(get_argument(atom) - neutral), variable)
    if len(cell.intervals) == 1 and any(find_divisors(goal, variable)):
        for left, right in _find_sign_changes(compute_derivative(goal.term, variable)[0], variable, cell):
            points.append(make_number(Fraction((left + right) / 2).limit_denominator(_MAX_ZERO_DENOMINATOR)))
    for point in dict.fromkeys(points):
        if _is_interior(point, interval, cell) and cell.estimate_sign(evaluate_at(goal.term, variable, point)) == 0:
            return split_interval(prover, goal, interval, point)
    return None


def split_at_critical_point(prover: InequalityProver, goal: Goal, interval: Interval) -> Proof | None:
    """Returns a proof of `goal` from both sides of a zero of its derivative, or None.

    A zero without a closed form is cut out with a band that is narrow enough for interval arithmetic.
    """
    variable = interval.variable
    slopes = [
        compute_derivative(normalize_term(goal.term / divisor), variable)[0]
        for divisor in find_divisors(goal, variable)
    ]
    slopes = [slope for slope in slopes if goal.cell.estimate_sign(slope) is None]
    for slope in slopes:
        for point in _find_zeros(prover, slope, variable):
            if _is_interior(point, interval, goal.cell) and (
                point.op == "number" or _is_useful_zero(goal, variable, point)
            ):
                return split_interval(prover, goal, interval, point)
    if len(goal.cell.intervals) == 1 and slopes and (edge := _find_band_edge(prover, goal, interval, slopes[0])):
        return split_interval(prover, goal, interval, edge)
    return None


def _is_useful_zero(goal: Goal, variable: Term, point: Term) -> bool:
    """Returns whether the critical `point` is useful: it is short and has parameters, or `goal` is 0 there."""
    is_short = len(expand_term(point)) <= _MAX_POINT_MONOMIALS
    return (is_short and bool(point.symbols)) or goal.cell.estimate_sign(evaluate_at(goal.term, variable, point)) == 0


def _find_zeros(prover: InequalityProver, polynomial: Polynomial, variable: Term) -> Iterator[Term]:
    """Yields the values of `variable` that `_solve_equation` finds for the factors of the numerator of `polynomial`."""
    while len(polynomial) <= MAX_MONOMIALS and (inverses := find_outer_atoms(polynomial, "div")):
        polynomial = expand_term(clear_inverse(polynomial, inverses[0])[1])
    if polynomial and len(polynomial) <= MAX_MONOMIALS:
        _, factors = factor_polynomial(prover, polynomial)
        for factor, _ in factors:
            yield from _solve_equation(factor, variable)


def _find_band_edge(prover: InequalityProver, goal: Goal, interval: Interval, slope: Polynomial) -> Term | None:
    """Returns an end of a band around the first zero of `slope`, on which an enclosure proves `goal`; or None.

    That is the lower end, unless `interval` starts inside the band.
    """
    variable, cell = interval.variable, goal.cell
    for _ in range(_BAND_REFINEMENTS):
        prover.context.budget.spend(_BAND_WORK)
        if not (changes := _find_sign_changes(slope, variable, cell)):
            return None
        left, right = changes[0]
        cell = _make_band(variable, Fraction(left), Fraction(right))
        # Bands lie on a binary grid, so that the search on a subinterval finds the same one.
        for scale in (Fraction(1, 16**exponent) for exponent in range(7) if 16**-exponent >= right - left):
            lower = (round(Fraction((left + right) / 2) / scale) - 1) * scale
            ends = [make_number(end) for end in (lower, lower + 2 * scale)]
            enclosure = enclose_polynomial(goal.polynomial, _make_band(variable, lower, lower + 2 * scale))
            edges = (end for end in ends if _is_interior(end, interval, goal.cell))
            if enclosure and enclosure.lower > 0 and (edge := next(edges, None)):
                return edge
    return None


def _make_band(variable: Term, lower: Fraction, upper: Fraction) -> Cell:
    return Cell((Interval(variable, Bound(make_number(lower), False), Bound(make_number(upper), False)),))


def bisect_interval(prover: InequalityProver, goal: Goal, interval: Interval) -> Proof | None:
    """Returns a proof of `goal` from two parts of `interval`, whose bounds are constant; or None."""
    ends = {}
    for side in SIDES:
        if bound := interval.get_bound(side):
            if not (enclosure := enclose_polynomial(expand_term(bound.value), Cell())):
                return None
            ends[side] = Fraction(enclosure.get_bound(-side))
    if len(ends) == len(SIDES):
        middle, width = (ends[LOWER] + ends[UPPER]) / 2, ends[UPPER] - ends[LOWER]
        denominator = 1
        while denominator <= _MAX_BISECTION_DENOMINATOR and denominator * width < 2:
            denominator *= 2
        point = Fraction(round(middle * denominator), denominator)
        if denominator > _MAX_BISECTION_DENOMINATOR:
            return None
    elif ends:
        [(side, end)] = ends.items()
        point = Fraction(side * max(4 * round(side * end), 1) if side * end >= 0 else 0)
        if abs(point) > _MAX_BISECTION_POINT:
            return None
    else:
        point = Fraction(0)
    return split_interval(prover, goal, interval, make_number(point))
