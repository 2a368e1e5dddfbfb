"""Fits piecewise quadratic functions on the line, with few breakpoints, to given iterates, by linear programs.

A function is a quadratic plus hinges. The evaluator's work doubles with each breakpoint, so few of them may remain.
"""

from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from math import ceil, floor
from typing import NamedTuple

from checker.evaluate import Witness, make_value_literal
from checker.kernel.normal import expand_term
from checker.kernel.sorts import VECTOR
from checker.kernel.terms import ZERO, Rational, Term, abstract_symbols, join_terms, make_number, make_op, make_symbol
from checker.logic.destructors import get_head
from checker.logic.polynomials import get_atoms
from checker.refute.rates.problem import PointwiseConstraint, RateProblem
from checker.refute.rates.tangents import REAL_FUNCTION, TARGET, get_function
from checker.solvers.affine_programs import CONSTANT, Affine, find_exact_solution, find_sparse_solution
from checker.theories.gradients import make_gradient_symbol
from checker.theories.sets import make_projection_symbol

MAX_BREAKPOINTS = 5  # of one function

_SUBDIVISIONS = 4  # of the interval between two points, for further candidate breakpoints
_TAIL_DISTANCES = (Fraction(1, 8), Fraction(1, 4), Fraction(1, 2), 1)  # of candidates, as shares of the range
_FAR_DISTANCES = (3, 30)  # at which a nonlinear constraint is also imposed
_MARGIN = Fraction(1, 5000)  # of a strict or linearized constraint, times the square of the range
_MAX_CUT_ROUNDS = 12
_REWEIGHTING_ROUNDS = 3
_TOLERANCE = 1e-8
_ROUNDING_DENOMINATORS = (1, 10, 200)
_SMOOTH_COST = 0.001  # of a coefficient that is no hinge
_TANGENT_DENOMINATOR = 1024  # of the values at which a constraint is linearized


class _Hinge(NamedTuple):
    """The coefficient in `function` of (t - `position`)^`degree`/`degree`!, from `position` on; None for all t.

    With `is_closed`, the derivative of a hinge of degree 1 is already 1 at `position`.
    """

    function: Term
    degree: int
    position: Fraction | None = None
    is_closed: bool = True

    def compute_derivative(self, order: int, point: Fraction, side: int) -> Fraction:
        """Returns the derivative of this `order` at `point`; with `side` 1 or -1, its limit from the right or left."""
        offset = point - (self.position or 0)
        is_active = self.position is None or (offset, side, self.is_closed) > (0, 0, False)
        if order > self.degree or not is_active:
            return Fraction(0)
        return offset**2 / 2 if self.degree - order == 2 else offset ** (self.degree - order)


class _Quadratic(NamedTuple):
    """`affine` plus the sum of `products`, each of which is a weight and two affine factors."""

    affine: dict[Hashable, Rational]
    products: list[tuple[Rational, Affine, Affine]]


def _add_multiple(total: dict[Hashable, Rational], summand: Affine, factor: Rational) -> dict[Hashable, Rational]:
    """Adds `factor` times `summand` to `total`, and returns `total`."""
    for key, value in summand.items():
        total[key] = total.get(key, 0) + factor * value
    return total


def _compute_value(affine: Affine, values: Mapping[Hashable, float]) -> float:
    return sum(value * values.get(key, key == CONSTANT) for key, value in affine.items())


class SplineFit:
    """The constraints of `problem` on the line, with each point at its entry of `coordinates`.

    Other entries are used where an inner product needs one. Every set is the smallest interval that has its members.
    """

    def __init__(self, problem: RateProblem, coordinates: Mapping[Term, Fraction]) -> None:
        self._problem, self._coordinates = problem, coordinates
        nodes = sorted({coordinates[point] for point in problem.all_points})
        # One operand of each inner product must be fixed, for a constraint to be affine.
        self._points = problem.all_points
        for term in (*problem.inequalities, *problem.equalities):
            for atom in get_atoms(expand_term(term)):
                if atom.op == "inner" and not set(atom.args) & set(self._points):
                    self._points += dict.fromkeys(atom.args)
        self._range = nodes[-1] - nodes[0] or Fraction(1)
        inner = [a + (b - a) * part / _SUBDIVISIONS for a, b in pairwise(nodes) for part in range(1, _SUBDIVISIONS)]
        tails = [
            end + sign * self._range * share
            for end, sign in ((nodes[0], -1), (nodes[-1], 1))
            for share in _TAIL_DISTANCES
        ]
        self._nodes, self._grid = nodes, sorted([*nodes, *inner, *tails])
        self._intervals = {
            name: (min(map(coordinates.__getitem__, members)), max(map(coordinates.__getitem__, members)))
            for name, members in problem.members.items()
        }
        self._hinges = {
            function: [
                *(_Hinge(function, degree) for degree in range(3)),
                *(_Hinge(function, 2, position) for position in self._grid),
                *(_Hinge(function, 1, position, is_closed) for position in nodes for is_closed in (True, False)),
            ]
            for function in problem.points
            if function.sort == REAL_FUNCTION
        }
        self._derivatives: dict[tuple[Term, int, Fraction, int], Affine] = {}
        self._rows: list[Affine] = []
        self._nonlinear: list[tuple[_Quadratic, Fraction]] = []  # each with its margin
        self._add_constraints()

    # Constraints

    def _get_derivative(self, function: Term, order: int, point: Fraction, side: int = 0) -> Affine:
        """Returns the derivative of this `order` of `function` at `point`, from `side`, in its coefficients."""
        key = function, order, point, side
        if key not in self._derivatives:
            values = {hinge: hinge.compute_derivative(order, point, side) for hinge in self._hinges[function]}
            self._derivatives[key] = {hinge: value for hinge, value in values.items() if value}
        return self._derivatives[key]

    def _convert_atom(self, atom: Term, target: Fraction, side: int, order: int) -> Affine:
        """Returns the derivative of this `order` of `atom` with respect to TARGET, at `target` from `side`."""
        if atom is TARGET:
            return {CONSTANT: (target, 1, 0)[order]}
        if order and TARGET not in atom.symbols:
            return {}
        if atom in self._points:
            return {CONSTANT: self._coordinates[atom]}
        return self._convert_application(atom, target, side, order)

    def _convert_application(self, atom: Term, target: Fraction, side: int, order: int) -> Affine:
        """Like `_convert_atom`, but does not replace a point by its coordinate."""
        if atom.op != "apply" or get_function(atom) not in self._hinges:
            return {atom: 1}
        _, argument = atom.args
        order += get_head(atom) is not get_function(atom)
        if argument is TARGET:
            return self._get_derivative(get_function(atom), order, target, side)
        return self._get_derivative(get_function(atom), order, self._coordinates[argument])

    def _convert_term(self, term: Term, target: Fraction = Fraction(0), side: int = 0, order: int = 0) -> _Quadratic:
        """Returns the derivative of this `order` of `term` with respect to TARGET, at `target` from `side`."""
        result = _Quadratic({}, [])
        for monomial, value in expand_term(term).items():
            if not monomial:
                _add_multiple(result.affine, {CONSTANT: not order}, value)
            elif (atom := monomial[0]).op != "inner":
                _add_multiple(result.affine, self._convert_atom(atom, target, side, order), value)
            else:
                for left_order in range(order + 1):  # Leibniz's rule
                    left = self._convert_atom(atom.args[0], target, side, left_order)
                    right = self._convert_atom(atom.args[1], target, side, order - left_order)
                    left, right = sorted([left, right], key=lambda factor: bool(factor.keys() - {CONSTANT}))
                    weight = value * (2 if 0 < left_order < order else 1)
                    if left.keys() <= {CONSTANT}:
                        _add_multiple(result.affine, right, weight * left.get(CONSTANT, 0))
                    else:
                        result.products.append((weight, left, right))
        return result

    def _add_inequality(self, quadratic: _Quadratic, is_strict: bool = False, scale: Rational = 1) -> None:
        """Requires that `quadratic` is nonnegative. If nonlinear or `is_strict`, it has a margin times `scale`."""
        margin = _MARGIN * self._range**2 * scale
        if quadratic.products:
            self._nonlinear.append((quadratic, margin))
        else:
            self._rows.append(_add_multiple(quadratic.affine, {CONSTANT: -margin}, is_strict))

    def _add_constraints(self) -> None:
        problem = self._problem
        for term, is_strict in problem.inequalities.items():
            self._add_inequality(self._convert_term(term), is_strict)
        for sign in (1, -1):
            for term in problem.equalities:
                self._add_inequality(self._convert_term(term * sign))
            for point in self._points:
                is_atom = point.op == "apply"
                value = (
                    self._convert_application(point, Fraction(0), 0, 0) if is_atom else self._convert_term(point).affine
                )
                self._rows.append(_add_multiple({CONSTANT: -sign * self._coordinates[point]}, value, sign))
        for weights, curvature in problem.gaps:  # convexity: no negative curvature, and no downward jump of the slope
            for node, side in ((self._grid[0], -1), *((node, 1) for node in self._grid)):
                row: dict[Hashable, Rational] = {CONSTANT: curvature.data}
                for function, weight in weights.items():
                    _add_multiple(row, self._get_derivative(function, 2, node, side), weight.data)
                self._rows.append(row)
            for node in self._nodes:
                for is_closed in (True, False):
                    self._rows.append({_Hinge(f, 1, node, is_closed): weight.data for f, weight in weights.items()})
        for constraint in problem.pointwise:
            self._add_pointwise(constraint)

    def _add_pointwise(self, constraint: PointwiseConstraint) -> None:
        """Requires that the piecewise quadratic of `constraint` has nonnegative Bernstein coefficients."""
        term, sets = constraint
        intervals = [self._intervals[name] for name in sets if name in self._intervals]
        grid = [point for point in self._grid if all(lower <= point <= upper for lower, upper in intervals)]
        tails = [] if intervals else [(grid[0], -1), (grid[-1], 1)]
        if self._convert_term(term, self._grid[-1]).products:  # only the evaluator checks between the grid points
            far = [end + side * self._range * distance for end, side in tails for distance in _FAR_DISTANCES]
            for point in (*grid, *((left + right) / 2 for left, right in pairwise(grid)), *far):
                distance = min(abs(point - end) for end in self._grid) / self._range
                self._add_inequality(self._convert_term(term, point), scale=4 * (1 + distance**2))
            return
        for point in grid:
            self._add_inequality(self._convert_term(term, point))
        for left, right in pairwise(grid):
            slope = self._convert_term(term, left, 1, 1).affine
            self._rows.append(_add_multiple(self._convert_term(term, left, 1).affine, slope, (right - left) / 2))
        for end, side in tails:
            self._add_inequality(self._convert_term(term * side, end, side, 1))
            self._add_inequality(self._convert_term(term, end, side, 2))

    # Solutions

    def _linearize(self, quadratic: _Quadratic, margin: Fraction, values: Mapping[Hashable, float]) -> Affine:
        """Returns the tangent plane, near `values`, of `quadratic` minus `margin`."""
        row = _add_multiple({CONSTANT: -margin}, quadratic.affine, 1)
        for weight, *factors in quadratic.products:
            left, right = (
                Fraction(round(_compute_value(factor, values) * _TANGENT_DENOMINATOR), _TANGENT_DENOMINATOR)
                for factor in factors
            )
            _add_multiple(row, factors[0], weight * right)
            _add_multiple(row, factors[1], weight * left)
            row[CONSTANT] -= weight * left * right
        return row

    def _solve_rows(
        self, costs: Mapping[Hashable, float], extra_rows: Sequence[Affine] = ()
    ) -> dict[Hashable, float] | None:
        """Returns a solution of least cost, or None. Adds a cutting plane for each nonlinear constraint that fails."""
        for _ in range(_MAX_CUT_ROUNDS):
            values = find_sparse_solution([*self._rows, *extra_rows], costs)
            if values is None:
                return None
            cuts = [(self._linearize(quadratic, margin, values), margin) for quadratic, margin in self._nonlinear]
            if not (violated := [cut for cut, margin in cuts if _compute_value(cut, values) < -margin / 2]):
                return values
            self._rows += violated
        return None

    def _round_value(
        self, key: Hashable, values: dict[Hashable, float], costs: Mapping[Hashable, float]
    ) -> dict[Hashable, float]:
        """Fixes `key` at a short number near its entry of `values`, if possible. Returns the new values."""
        for denominator in _ROUNDING_DENOMINATORS:
            for rounded in dict.fromkeys(
                round_value(values[key] * denominator) for round_value in (round, floor, ceil)
            ):
                rows = [{key: sign * denominator, CONSTANT: -sign * rounded} for sign in (1, -1)]
                if solution := self._solve_rows(costs, rows):
                    self._rows += rows
                    return solution
        return values

    def find_witness(self) -> Witness | None:
        """Returns values for the functions, sets, vectors and linear scalars of the problem; or None."""
        nonlinear = [row for (affine, products), _ in self._nonlinear for row in (affine, *(p[1] for p in products))]
        keys = dict.fromkeys(key for row in (*self._rows, *nonlinear) for key in row if key != CONSTANT)
        costs = {key: 1.0 if _is_breakpoint(key) else _SMOOTH_COST for key in keys}
        for _ in range(_REWEIGHTING_ROUNDS):
            if (values := self._solve_rows(costs)) is None:
                return None
            costs = {key: 1 / (abs(values[key]) + 0.01) if _is_breakpoint(key) else _SMOOTH_COST for key in keys}
        assert values is not None
        costs = {key: cost for key, cost in costs.items() if not _is_breakpoint(key) or abs(values[key]) > _TOLERANCE}
        for key in sorted(filter(_is_breakpoint, costs), key=costs.__getitem__, reverse=True):
            fewer = {other: cost for other, cost in costs.items() if other != key}
            if (solution := self._solve_rows(fewer)) is not None:
                costs, values = fewer, solution
        if any(sum(hinge in costs for hinge in hinges[3:]) > MAX_BREAKPOINTS for hinges in self._hinges.values()):
            return None
        for key in sorted(costs, key=_is_breakpoint, reverse=True):
            values = self._round_value(key, values, costs)
        exact = find_exact_solution(self._rows, list(costs))
        return None if exact is None else self._build_witness(exact)

    def _build_witness(self, solution: Mapping[Hashable, Fraction]) -> Witness:
        """Returns the witness in dimension 1 with the coefficients and unknowns in `solution`."""
        argument, axis = make_symbol("p", VECTOR), make_value_literal([1])
        coordinate = make_op("inner", axis, argument)
        values: dict[Term, Term] = {}
        for key, value in (*solution.items(), *((point, self._coordinates[point]) for point in self._points)):
            if isinstance(key, Term) and key.op == "symbol":
                values[key] = make_value_literal([value] if key.sort == VECTOR else value)
        for function, hinges in self._hinges.items():
            coefficients = {hinge: solution[hinge] for hinge in hinges if solution.get(hinge)}
            values[function] = abstract_symbols([argument], _make_spline(coefficients, coordinate, 0))
            slope = _make_spline(coefficients, coordinate, 1)
            values[make_gradient_symbol(function)] = abstract_symbols([argument], slope * axis)
        for name, (lower, upper) in self._intervals.items():
            is_member = make_op("and", make_op("le", lower, coordinate), make_op("le", coordinate, upper))
            clipped = make_op("max", lower, make_op("min", coordinate, upper))
            values[name] = abstract_symbols([argument], is_member)
            values[make_projection_symbol(name)] = abstract_symbols([argument], clipped * axis)
        return Witness(1, values)


def _is_breakpoint(key: Hashable) -> bool:
    return isinstance(key, _Hinge) and key.position is not None


def _make_spline(coefficients: Mapping[_Hinge, Fraction], coordinate: Term, order: int) -> Term:
    """Returns the derivative of this `order`, at the term `coordinate`, of the function with these `coefficients`."""
    summands = []
    for hinge, coefficient in coefficients.items():
        if (degree := hinge.degree - order) < 0:
            continue
        offset = coordinate + -hinge.position if hinge.position else coordinate
        powers = [make_number(coefficient), offset, make_op("pow", offset, 2)]
        summand = make_number(coefficient / degree) * powers[degree] if degree else powers[0]
        if hinge.position is not None:
            summand = make_op("if", make_op("ge" if hinge.is_closed else "gt", coordinate, hinge.position), summand, 0)
        summands.append(summand)
    return join_terms("add", summands, ZERO)
