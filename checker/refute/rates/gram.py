"""Finds iterates on the real line: solves for the Gram matrix of a worst case, and then reduces its rank to 1."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, permutations
from typing import Any, NamedTuple

lazy import numpy as np

from checker.kernel.normal import expand_term
from checker.kernel.sorts import VECTOR
from checker.kernel.terms import ZERO, Rational, Term, join_terms, make_op, substitute_symbols
from checker.logic.polynomials import get_atoms
from checker.refute.rates.problem import RateProblem, UnsupportedConstraintError
from checker.refute.rates.tangents import BASE, TARGET, get_applications, get_function, make_tangent_gap
from checker.solvers.clarabel_adapter import maximize_margin
from checker.solvers.linear_algebra import find_nearby_solution
from checker.theories.gradients import make_gradient_symbol

MAX_VECTORS = 22
MAX_POINTS = 9

_INTERIOR_WEIGHT = 0.05  # the margin of a weak inequality, as a share of that of a strict one
_BOUNDARY_SCALE = 1e4  # of a constraint that needs no margin
_TRACE_PER_VECTOR = 2.0
_MIN_MARGIN = 1e-5
_MARGIN_SHARES = (0.4, 0.1, 0.01)  # of the margin of the Gram matrix, for a solution of rank 1
_STARTS = 6  # for each share
_ITERATIONS = 120
_RESIDUAL_SHARE = 0.01  # of the margin, that is accepted
_GRID_SIZES = (12, 60, 1200)  # points are rounded to this many parts of their range


def _make_pair_inequalities(problem: RateProblem) -> Iterator[tuple[Term, Term]]:
    """Yields functions with terms that are nonnegative for all BASE and TARGET: the gaps, and interpolation."""
    step = TARGET - BASE
    for weights, curvature in problem.gaps:
        gaps = [weight * make_tangent_gap(function) for function, weight in weights.items()]
        for function in list(weights)[:1]:
            yield function, join_terms("add", gaps, ZERO) + curvature / 2 * make_op("inner", step, step)
    for function, (lower, upper) in problem.compute_curvature_ranges().items():
        if lower < upper:
            gradient = make_gradient_symbol(function)
            excess = gradient(TARGET) - gradient(BASE) - step * lower
            squares = make_op("inner", step, step) * lower + make_op("inner", excess, excess) / (upper - lower)
            yield function, make_tangent_gap(function) - squares / 2


def _collect_inequalities(problem: RateProblem) -> dict[Term, float]:
    """Returns the nonnegative terms of `problem` at its points, each with the weight of its margin."""
    weights = {term: 1.0 if is_strict else _INTERIOR_WEIGHT for term, is_strict in problem.inequalities.items()}
    for equality in problem.equalities:
        if equality.sort != VECTOR:
            weights |= {equality: 0, -equality: 0}
    for function, term in _make_pair_inequalities(problem):
        for base, target in permutations(problem.points[function], 2):
            weights[substitute_symbols(term, {BASE: base, TARGET: target})] = _INTERIOR_WEIGHT
    for term, sets in problem.pointwise:
        functions = [get_function(call) for call in get_applications(term) if TARGET in call.symbols]
        points = [point for function in functions for point in problem.points[function]] or problem.all_points
        for point in points:
            if all(point in problem.members.get(name, ()) for name in sets):
                weights[substitute_symbols(term, {TARGET: point})] = 0 if sets else _INTERIOR_WEIGHT
    return weights


class GramSolution(NamedTuple):
    """The array `factor` times its transpose is the Gram matrix of the free vectors. `scalars` is an array too."""

    factor: Any
    scalars: Any
    margin: float


class GramProgram:
    """The constraints of `problem` at its points, as quadratics in the vectors that its equalities leave free."""

    def __init__(self, problem: RateProblem) -> None:
        """Raises `UnsupportedConstraintError` if a constraint is not linear in its atoms, or `problem` is too large."""
        self._points = problem.all_points
        if len(self._points) > MAX_POINTS:
            raise UnsupportedConstraintError
        weights = _collect_inequalities(problem)
        equalities = [term for term in problem.equalities if term.sort == VECTOR]
        polynomials = list(map(expand_term, (*weights, *equalities, *self._points)))
        atoms = list(dict.fromkeys(atom for polynomial in polynomials for atom in get_atoms(polynomial)))
        operands = [vector for atom in atoms for vector in (atom.args if atom.op == "inner" else [atom])]
        self.vectors = list(dict.fromkeys(vector for vector in operands if vector.sort == VECTOR))
        scalars = [atom for atom in atoms if atom.op != "inner" and atom.sort != VECTOR]
        is_linear = all(len(monomial) <= 1 for polynomial in polynomials for monomial in polynomial)
        if not is_linear or any(atom.op not in ("symbol", "apply", "max") for atom in scalars):
            raise UnsupportedConstraintError
        self._equations = list(map(self._make_row, equalities))
        _, singular_values, right = np.linalg.svd(self._make_array([*self._equations, {}]))
        self._basis = right[np.count_nonzero(singular_values > _MIN_MARGIN) :].T
        if not 0 < self._basis.shape[1] <= MAX_VECTORS:
            raise UnsupportedConstraintError
        matrices = np.zeros((len(weights), len(self.vectors), len(self.vectors)))
        linear = np.zeros((len(weights), len(scalars) + 1))  # the last column is the constant
        for matrix, row, polynomial in zip(matrices, linear, polynomials, strict=False):
            for monomial, value in polynomial.items():
                if monomial and monomial[0].op == "inner":
                    matrix[tuple(map(self.vectors.index, monomial[0].args))] = value
                else:
                    row[scalars.index(monomial[0]) if monomial else -1] = value
        matrices = self._basis.T @ (matrices + matrices.transpose(0, 2, 1)) @ self._basis / 2
        norms = np.sqrt((matrices**2).sum((1, 2)) + (linear**2).sum(1))
        is_kept = norms > _MIN_MARGIN**2
        self._matrices = matrices[is_kept] / norms[is_kept, None, None]
        self._linear = linear[is_kept] / norms[is_kept, None]
        self._weights = np.array(list(weights.values()))[is_kept]
        # The trace is bounded, so that the margin is.
        size = self._basis.shape[1]
        self._matrices = np.concatenate([self._matrices, [-np.eye(size) / size]])
        self._linear = np.vstack([self._linear, [*[0] * len(scalars), _TRACE_PER_VECTOR]])
        self._weights = np.append(self._weights, _INTERIOR_WEIGHT)

    def _make_row(self, vector: Term) -> dict[int, Rational]:
        return {self.vectors.index(atom): value for (atom,), value in expand_term(vector).items()}

    def _make_array(self, rows: list[dict[int, Rational]]) -> Any:
        return np.array([[float(row.get(index, 0)) for index in range(len(self.vectors))] for row in rows])

    def solve_relaxation(self) -> GramSolution | None:
        """Returns the solution in any dimension with the greatest margin, or None if that is not positive."""
        size = self._basis.shape[1]
        rows, columns = np.tril_indices(size)
        units = np.zeros((len(rows) + self._linear.shape[1], size, size))
        units[range(len(rows)), rows, columns] = units[range(len(rows)), columns, rows] = 1
        inequalities = np.tensordot(self._matrices, units, ((1, 2), (1, 2)))
        inequalities[:, len(rows) :] = self._linear
        inequalities /= np.maximum(self._weights, 1 / _BOUNDARY_SCALE)[:, None]
        inequalities[self._weights == 0, -1] += 1
        solution = maximize_margin(inequalities, units * _BOUNDARY_SCALE, np.eye(len(units))[-1])
        if not solution or solution.margin < _MIN_MARGIN:
            return None
        eigenvalues, eigenvectors = np.linalg.eigh(np.tensordot(solution.variables, units, 1))
        factor = eigenvectors * np.sqrt(np.abs(eigenvalues))
        return GramSolution(factor, solution.variables[len(rows) : -1], solution.margin)

    def find_coordinates(self, solution: GramSolution) -> Any:
        """Returns an array of approximate coordinates of `vectors` on the line that satisfy the constraints, or None.

        The search starts from projections of `solution`: on its principal axis, and then on random ones.
        """
        size, generator = self._basis.shape[1], np.random.default_rng(0)
        for share in _MARGIN_SHARES:
            for direction in (np.eye(size)[-1], *generator.normal(size=(_STARTS - 1, size))):
                start = np.concatenate([solution.factor @ direction, solution.scalars])
                if (unknowns := self._reduce_violation(start, share * solution.margin)) is not None:
                    return self._basis @ unknowns[:size]
        return None

    def _reduce_violation(self, unknowns: Any, margin: float) -> Any:
        """Returns free coordinates and scalars near `unknowns` that satisfy the constraints with `margin`, or None.

        The method is Levenberg-Marquardt on the violations.
        """
        size = self._basis.shape[1]

        def compute_violations(values: Any) -> Any:
            quadratic = self._matrices @ values[:size] @ values[:size]
            return np.minimum(quadratic + self._linear @ np.append(values[size:], 1) - margin * self._weights, 0)

        violations, damping = compute_violations(unknowns), 1.0
        for _ in range(_ITERATIONS):
            if violations.min() > -_RESIDUAL_SHARE * margin:
                return unknowns
            jacobian = np.hstack([2 * self._matrices @ unknowns[:size], self._linear[:, :-1]])[violations < 0]
            normal = jacobian.T @ jacobian + damping * np.eye(len(unknowns))
            candidate = unknowns - np.linalg.solve(normal, jacobian.T @ violations[violations < 0])
            candidate_violations = compute_violations(candidate)
            if candidate_violations @ candidate_violations < violations @ violations:
                unknowns, violations, damping = candidate, candidate_violations, max(damping / 4, _MIN_MARGIN**2)
            else:
                damping *= 5
        return None

    def iter_rounded_points(self, coordinates: Any) -> Iterator[dict[Term, Fraction]]:
        """Yields exact values near `coordinates` for `vectors` and the points, on finer and finer grids.

        They satisfy the vector equalities, and points that a grid does not separate are equal.
        """
        rows = [self._make_row(point) for point in self._points]
        positions = self._make_array(rows) @ coordinates
        magnitude = Fraction(2) ** int(np.ceil(np.log2(np.ptp(positions) + _MIN_MARGIN)))
        for grid_size in _GRID_SIZES:
            spacing = magnitude / grid_size
            equations = self._equations + [
                self._make_row(self._points[first] - self._points[second])
                for first, second in combinations(range(len(rows)), 2)
                if abs(positions[first] - positions[second]) < spacing / 2
            ]
            values = find_nearby_solution(equations, [round(value / spacing) * spacing for value in coordinates])
            points = [sum((values[index] * entry for index, entry in row.items()), Fraction(0)) for row in rows]
            yield dict(zip((*self.vectors, *self._points), (*values, *points), strict=True))
