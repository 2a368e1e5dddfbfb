"""Semidefinite feasibility problems whose data, and solution, are rational functions of parameters.

The solver only ever adds exact linear equations on the multipliers, until one solution remains. Floating-point
solutions at sample points select those equations. The caller must prove the signs of the result.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

lazy import numpy as np

from checker.solvers.budget import WorkBudget
from checker.solvers.clarabel_adapter import MarginSolution, maximize_margin
from checker.solvers.flint_adapter import FunctionField, RationalFunction, SamplePoint, solve_linear_system
from checker.solvers.function_algebra import Combination, SolvedSystem, SymmetricMatrix, add_multiple, sum_multiples
from checker.solvers.recognition import PRECISION, FunctionRecognizer, refine_factor

GOAL = 0  # the index of the constraint whose multiplier is 1

_MARGIN_TOLERANCE = 1e-7
_INFEASIBILITY_TOLERANCE = 3e-6  # the solver stalls near this accuracy on some singular problems
_RANK_TOLERANCE = 1e-9
_ZERO_TOLERANCE = 1e-6  # of a multiplier or an eigenvalue, relative to their total
_MAX_SIMPLE_DENOMINATOR = 12  # of an entry of a null vector that could not be refined
_SIMPLE_TOLERANCE = 3e-3
_ROUNDING_DENOMINATORS = (1, 2, 4, 12, 100, 10**4, 10**7)
_SOLVER_WORK = 40


class QuadraticForm(NamedTuple):
    """The inner product of `matrix` with a Gram matrix, plus the combination `scalars` of free unknowns."""

    matrix: SymmetricMatrix
    scalars: Combination[Hashable]


@dataclass(frozen=True)
class _Face:
    """The multipliers that are 0 outside `support` and satisfy `equations`.

    For those, the residual matrix is semidefinite if its principal submatrix at `block` is.
    """

    support: tuple[int, ...]
    block: tuple[int, ...]
    equations: tuple[Combination[int], ...]

    def add_equations(self, *equations: Combination[int]) -> _Face:
        return replace(self, equations=(*self.equations, *filter(None, equations)))

    def remove_multipliers(self, *indices: int) -> _Face:
        return replace(self, support=tuple(index for index in self.support if index not in indices))


class _Sample:
    """The problem with the `constraints` in `size` vectors, in floating point at `point`."""

    def __init__(self, constraints: Sequence[QuadraticForm], size: int, point: SamplePoint, budget: WorkBudget) -> None:
        self.point, self._constraints, self._size, self._budget = point, constraints, size, budget
        self._values: dict[RationalFunction, float] = {}

    def compute_value(self, function: RationalFunction) -> float:
        if function not in self._values:
            self._values[function] = self.point.compute_float(function)
        return self._values[function]

    @cached_property
    def matrices(self) -> Any:
        """The array of each constraint's contribution to the residual matrix."""
        matrices = np.zeros((len(self._constraints), self._size, self._size))
        for index, constraint in enumerate(self._constraints):
            for row, entries in constraint.matrix.items():
                for column, entry in entries.items():
                    matrices[index, row, column] = -self.compute_value(entry)
        return matrices

    def get_block(self, face: _Face) -> Any:
        return self.matrices[np.ix_(face.support, face.block, face.block)]

    def compute_basis(self, face: _Face) -> Any:
        """Returns an array whose columns are an orthonormal basis of the multipliers of `face`."""
        rows = np.zeros((len(face.equations) + 1, len(self._constraints)))
        for row, equation in zip(rows, face.equations, strict=False):
            for index, entry in equation.items():
                row[index] = self.compute_value(entry)
        _, singular_values, right = np.linalg.svd(rows[:, face.support])
        return right[np.count_nonzero(singular_values > _RANK_TOLERANCE) :].T

    def solve_face(self, face: _Face, is_goal_normalized: bool) -> MarginSolution | None:
        """Returns the multipliers of `face` with the greatest margin, or None if that is negative.

        Either the multiplier of the goal is 1, or the sum of the multipliers and the trace of the residual is.
        """
        if GOAL not in face.support:
            return None
        basis = self.compute_basis(face)
        if np.linalg.norm(basis[GOAL]) < _RANK_TOLERANCE:
            return None
        self._budget.spend(_SOLVER_WORK + basis.shape[1] * (len(face.block) ** 2 + len(face.support)) // 8)
        matrices = np.tensordot(basis.T, self.get_block(face), 1)
        normalization = basis[GOAL] if is_goal_normalized else basis.sum(0) + np.trace(matrices, axis1=1, axis2=2)
        solution = maximize_margin(basis, matrices, normalization)
        if not solution or solution.margin < -_INFEASIBILITY_TOLERANCE:
            return None
        return solution._replace(variables=basis @ solution.variables)


def _find_independent_rows(matrix: Any, tolerance: float) -> list[int]:
    """Returns the indices of a well-conditioned basis among the rows of `matrix`, by pivoted Gram-Schmidt."""
    indices = []
    while matrix.size and (norms := np.linalg.norm(matrix, axis=1)).max() > tolerance:
        indices.append(int(norms.round(12).argmax()))
        direction = matrix[indices[-1]] / norms[indices[-1]]
        matrix = matrix - np.outer(matrix @ direction, direction)
    return sorted(indices)


def _choose_simplest_pivot(row: Combination[int]) -> int:
    return min(row, key=lambda index: (index == GOAL, row[index].size))


class ParametricProgram:
    """The search for multipliers x >= 0, with x[GOAL] = 1, for which Σ x[i] `constraints`[i] is never positive.

    That sum must have no scalar part, and its negated matrix, the *residual*, must be positive semidefinite. The first
    of `points` is generic, with `PRECISION` random bits. The solution holds near it, and at the others if possible.
    """

    def __init__(
        self,
        field: FunctionField,
        constraints: Sequence[QuadraticForm],
        points: Sequence[SamplePoint],
        budget: WorkBudget,
    ) -> None:
        self._field, self._constraints, self._budget = field, constraints, budget
        self._size = 1 + max((row for constraint in constraints for row in constraint.matrix), default=-1)
        entries = [entry for form in constraints for row in form.matrix.values() for entry in row.values()]
        entries += [entry for form in constraints for entry in form.scalars.values()]
        indices = {index for entry in entries for index in entry.variable_indices}
        for index, relation in reversed(field.relations.items()):
            if index in indices:
                indices |= RationalFunction(field, relation, field.unit).variable_indices
        self._has_parameters = not indices <= field.relations.keys()
        self._sample, *others = (_Sample(constraints, self._size, point, budget) for point in points)
        self._other_samples = others if self._has_parameters else []
        self._recognizer = FunctionRecognizer(field, sorted(indices), points[0], budget)

    def find_multipliers(self) -> Combination[int] | None:
        """Returns the multipliers that are not 0, by the index of their constraint; or None if none are found."""
        face = self._reduce_face(self._presolve())
        if not face:
            return None
        samples = [self._sample, *(sample for sample in self._other_samples if sample.solve_face(face, True))]
        if self._has_parameters:
            face = self._minimize_support(face, samples)
        while face:
            system = self._solve_equations(face)
            free_indices = [index for index in face.support if index != GOAL and index not in system.values]
            if GOAL in system.values:
                return None
            if not free_indices:
                values = {index: value[GOAL] for index, value in system.values.items() if value}
                return {GOAL: self._field.make_constant(1)} | values
            if not self._has_parameters:
                return self._round_multipliers(face, system, free_indices)
            face = self._restrict_face(face, free_indices, samples)
        return None

    def _get_entry(self, face: _Face, row: int, column: int) -> Combination[int]:
        """Returns an entry of the negated residual, as a combination of the multipliers of `face`."""
        entries = {index: self._constraints[index].matrix.get(row, {}).get(column) for index in face.support}
        return {index: entry for index, entry in entries.items() if entry}

    def _presolve(self) -> _Face:
        """Returns the face that the scalar unknowns and the signs of the diagonal entries determine."""
        equations: dict[Hashable, Combination[int]] = {}
        for index, constraint in enumerate(self._constraints):
            for unknown, coefficient in constraint.scalars.items():
                equations.setdefault(unknown, {})[index] = coefficient
        face = _Face(tuple(range(len(self._constraints))), tuple(range(self._size)), tuple(equations.values()))
        while True:
            previous = face.support, face.block
            for equation in face.equations:
                indices = [index for index in face.support if index in equation]
                if len({self._sample.compute_value(equation[index]) > 0 for index in indices}) == 1:
                    face = face.remove_multipliers(*indices)
            for row in face.block:
                if all(self._sample.compute_value(entry) > 0 for entry in self._get_entry(face, row, row).values()):
                    face = face.add_equations(*(self._get_entry(face, row, column) for column in face.block))
                    face = replace(face, block=tuple(index for index in face.block if index != row))
            if previous == (face.support, face.block):
                return face

    def _remove_dependent_rows(self, face: _Face) -> _Face:
        """Returns `face` without the rows that are the same combination of other rows for all its multipliers."""
        if not face.block or not face.support:
            return face
        matrices = np.tensordot(self._sample.compute_basis(face).T, self._sample.get_block(face), 1)
        rows = matrices.transpose(1, 0, 2).reshape(len(face.block), -1)
        return replace(face, block=tuple(face.block[row] for row in _find_independent_rows(rows, _RANK_TOLERANCE)))

    def _reduce_face(self, face: _Face) -> _Face | None:
        """Returns the subface of `face` that has all its solutions and a strictly feasible one, or None."""
        while solution := self._sample.solve_face(face := self._remove_dependent_rows(face), False):
            if solution.margin > _MARGIN_TOLERANCE:
                return face
            is_positive = (solution.variables > solution.dual_scalars) & (solution.variables > _ZERO_TOLERANCE)
            residual = np.tensordot(solution.variables, self._sample.get_block(face), 1)
            eigenvalues, eigenvectors = np.linalg.eigh(solution.dual_matrix)
            is_null = eigenvalues > np.maximum(np.diag(eigenvectors.T @ residual @ eigenvectors), _ZERO_TOLERANCE)
            if not is_positive[GOAL] or (is_positive.all() and not is_null.any()):
                return None
            face = replace(face, support=tuple(int(index) for index in np.array(face.support)[is_positive]))
            if is_null.any():
                factor = eigenvectors[:, is_null] * np.sqrt(eigenvalues[is_null])
                if subface := self._add_null_space(face, solution.variables[is_positive], factor):
                    face = subface
                elif is_positive.all():
                    return None
        return None

    def _add_null_space(self, face: _Face, weights: Any, factor: Any) -> _Face | None:
        """Returns the subface of `face` whose residual annihilates the exact form of the columns of `factor`.

        `weights` are approximate multipliers. Returns None if an entry of the null space is not recognized.
        """
        pivots = _find_independent_rows(np.linalg.qr(factor)[0], _ZERO_TOLERANCE)
        vectors = self._recognize_null_space(face, weights, factor, pivots)
        if vectors is None:
            return None
        equations = [
            sum_multiples(
                (self._get_entry(face, row, column), entry)
                for column, entry in zip(face.block, vector, strict=True)
                if entry
            )
            for vector in vectors
            for row in face.block
        ]
        block = tuple(row for position, row in enumerate(face.block) if position not in pivots)
        return replace(face.add_equations(*equations), block=block)

    def _recognize_null_space(
        self, face: _Face, weights: Any, factor: Any, pivots: list[int]
    ) -> list[list[RationalFunction]] | None:
        """Returns the exact basis of the column space of `factor` that is the identity at the rows `pivots`."""

        def make_row(combination: Combination[int]) -> list[int]:
            compute = self._sample.point.compute_fixed_point
            return [compute(combination[index], PRECISION) if index in combination else 0 for index in face.support]

        self._budget.spend(len(face.support) * len(face.block) ** 2)
        entries = [[make_row(self._get_entry(face, row, column)) for column in face.block] for row in face.block]
        matrices = np.array(entries, dtype=object).transpose(2, 0, 1)
        equations = np.array([make_row({}), *filter(any, map(make_row, face.equations))], dtype=object)
        refined = refine_factor(matrices, equations, weights / weights.max(), factor / np.abs(factor).max())
        if refined is None:  # without strict complementarity, only numbers of small height can be recognized
            estimates = np.linalg.solve(factor[pivots].T, factor.T)
            rounded = [[Fraction(x).limit_denominator(_MAX_SIMPLE_DENOMINATOR) for x in row] for row in estimates]
            if np.abs(np.array(rounded, dtype=float) - estimates).max() > _SIMPLE_TOLERANCE:
                return None
            return [list(map(self._field.make_constant, row)) for row in rounded]
        vectors: list[list[RationalFunction]] = []
        for row in solve_linear_system(refined[pivots].T.tolist(), refined.T.tolist()):
            vectors.append([])
            for value in row:
                if (function := self._recognizer.recognize_value(value)) is None:
                    return None
                vectors[-1].append(function)
        return vectors

    def _minimize_support(self, face: _Face, samples: Sequence[_Sample]) -> _Face | None:
        """Returns a reduced subface of `face` in which no multiplier can be 0 at all `samples`, or None."""
        solution = self._sample.solve_face(face, False)
        if not solution:
            return None
        smaller = face
        for _, index in sorted(zip(solution.variables, face.support, strict=True)):
            if all(sample.solve_face(smaller.remove_multipliers(index), True) for sample in samples):
                smaller = smaller.remove_multipliers(index)
        return (smaller is not face and self._reduce_face(smaller)) or face

    def _solve_equations(self, face: _Face) -> SolvedSystem[int]:
        """Returns the equations of `face` in solved form. `GOAL` is a pivot only if its multiplier must be 0."""
        system = SolvedSystem[int]()
        for equation in face.equations:
            self._budget.spend(len(face.support))
            restricted = {index: entry for index, entry in equation.items() if index in face.support}
            system.add_equation(restricted, _choose_simplest_pivot)
        return system

    def _round_multipliers(
        self, face: _Face, system: SolvedSystem[int], free_indices: Sequence[int]
    ) -> Combination[int] | None:
        """Returns a solution of `system` inside `face`, with short rational numbers at `free_indices`; or None."""
        solution = self._sample.solve_face(face, False)
        if not solution:
            return None
        estimates = dict(zip(face.support, solution.variables / solution.variables[GOAL], strict=True))
        for denominator in _ROUNDING_DENOMINATORS:
            free_values = {
                index: self._field.make_constant(Fraction(round(estimates[index] * denominator), denominator))
                for index in (GOAL, *free_indices)
            }
            multipliers = {index: value for index, value in free_values.items() if value}
            for index, combination in system.values.items():
                for free_index, coefficient in combination.items():
                    add_multiple(multipliers, {index: coefficient}, free_values[free_index])
            values = np.array([self._sample.compute_value(value) for value in multipliers.values()])
            matrices = self._sample.get_block(replace(face, support=tuple(multipliers)))
            if (values > 0).all() and (np.linalg.eigvalsh(np.tensordot(values, matrices, 1)) > _RANK_TOLERANCE).all():
                return multipliers
        return None

    def _restrict_face(self, face: _Face, free_indices: Sequence[int], samples: list[_Sample]) -> _Face | None:
        """Returns a reduced subface of `face` of lower dimension, or None. Removes from `samples` those it excludes."""
        dimension = self._sample.compute_basis(face).shape[1]
        best: tuple[_Face, list[_Sample]] | None = None
        for subface in self._generate_subfaces(face, free_indices):
            if self._sample.compute_basis(subface).shape[1] >= dimension or not self._sample.solve_face(subface, True):
                continue
            feasible = [self._sample, *(sample for sample in samples[1:] if sample.solve_face(subface, True))]
            if (not best or len(feasible) > len(best[1])) and (reduced := self._reduce_face(subface)):
                best = reduced, feasible
                if len(feasible) == len(samples):
                    break
        if not best:
            return None
        face, samples[:] = best
        return face

    def _generate_subfaces(self, face: _Face, free_indices: Sequence[int]) -> Iterator[_Face]:
        """Yields `face` with further equations: zeros in the residual, equal multipliers, or a constant multiplier."""
        one = self._field.make_constant(1)
        rows = range(self._size)
        for row in rows:
            yield face.add_equations(*(self._get_entry(face, row, column) for column in rows))
        for row, column in combinations(rows, 2):
            yield face.add_equations(self._get_entry(face, row, column))
        for index in free_indices:
            yield face.remove_multipliers(index)
        for first, second in combinations(face.support, 2):
            yield face.add_equations({first: one, second: -one})
        if solution := self._sample.solve_face(face, False):
            for denominator in _ROUNDING_DENOMINATORS:
                for index in free_indices:
                    estimate = Fraction(solution.variables[face.support.index(index)] / solution.variables[GOAL])
                    if value := estimate.limit_denominator(denominator):
                        yield face.add_equations({index: -one, GOAL: self._field.make_constant(value)})
