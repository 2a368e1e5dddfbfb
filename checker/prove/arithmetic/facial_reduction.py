"""Solves a sum-of-squares program in floating point, and rounds the solution to exact rationals.

A tight bound has only singular solutions, which rounding would make infeasible. So the program is first restricted to
the face of the cone that contains them: weights that vanish are removed, and each block keeps only the column space
of its matrix.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from checker.kernel.normal import expand_term
from checker.kernel.polynomials import (
    add_polynomials,
    make_constant_polynomial,
    make_polynomial_term,
    multiply_polynomials,
)
from checker.kernel.terms import Rational, Term
from checker.prove.arithmetic.blocks import BasisPolynomial, Block
from checker.prove.arithmetic.columns import Column, has_strict_column
from checker.prove.arithmetic.combination import WeightedColumn
from checker.prove.arithmetic.laurent import PackedPolynomial
from checker.prove.core.context import ProverContext
from checker.solvers.clarabel_adapter import SemidefiniteProgram, solve_semidefinite_program
from checker.solvers.linear_algebra import decompose_ldl, find_nearby_solution
from checker.solvers.spectral import compute_min_eigenvalue, find_rational_column_space

# Values up to a tolerance count as 0. The tolerances and the denominators are tried in order.
SUPPORT_TOLERANCES = (1e-4, 1e-7)  # in the solution of least trace
FACE_TOLERANCES = (1e-4, 1e-6)  # in an interior solution
ROUNDING_DENOMINATORS = (12, 10**3, 10**7)
MAX_REDUCTION_STEPS = 7
MIN_ROUNDABLE_EIGENVALUE = 1e-9

SOLVER_BASE_WORK = 100
SOLVER_WORK_PER_VARIABLE = 2
VARIABLES_PER_EXTRA_WORK = 300  # the work per variable grows by 1 for each so many variables


class SumOfSquaresProgram:
    """Says that a combination of `columns` and `blocks` is 0, and that the strict columns have positive total weight.

    The variables are the weights of the columns, and then the lower triangle of each block's matrix, by rows.
    """

    def __init__(self, columns: Sequence[Column], blocks: Sequence[Block]) -> None:
        self.columns = columns
        self.blocks = blocks
        polynomials = [column.polynomial for column in columns]
        for block in blocks:
            polynomials += _expand_lower_triangle(block)
        self.variable_count = len(polynomials)
        equations: dict[int, dict[int, Rational]] = defaultdict(dict)
        for variable, polynomial in enumerate(polynomials):
            for monomial, coefficient in polynomial.items():
                equations[monomial][variable] = coefficient
        self._equations = list(equations.values())
        # The solver sees each variable times its scale, which makes the coefficients of a column at most 1.
        self._scales = [float(column.max_coefficient) for column in columns]
        self._scales += [1.0] * (self.variable_count - len(columns))

    def solve_approximately(self, context: ProverContext, minimize_trace: bool = False) -> list[float] | None:
        """Return an interior solution, or one of least trace if `minimize_trace`, or None. Charges `context`."""
        work_per_variable = SOLVER_WORK_PER_VARIABLE + self.variable_count // VARIABLES_PER_EXTRA_WORK
        context.budget.spend(SOLVER_BASE_WORK + self.variable_count * work_per_variable)
        if not has_strict_column(self.columns):
            return None
        equations = [
            {variable: float(coefficient) / self._scales[variable] for variable, coefficient in equation.items()}
            for equation in self._equations
        ]
        normalization = {variable: 1.0 for variable, column in enumerate(self.columns) if column.is_strict}
        program = SemidefiniteProgram(
            scalar_count=len(self.columns),
            nonnegative_indices=[variable for variable, column in enumerate(self.columns) if not column.is_free],
            matrix_sizes=[len(block.basis) for block in self.blocks],
            equations=[*equations, normalization],
            targets=[0.0] * len(equations) + [1.0],
        )
        solution = solve_semidefinite_program(program, minimize_trace)
        if solution is None:
            return None
        return [value / scale for value, scale in zip(solution, self._scales, strict=True)]

    def round_solution(self, solution: Sequence[float]) -> list[WeightedColumn] | None:
        """Return the addends of an exact solution near `solution`, or None if rounding finds none."""
        if any(compute_min_eigenvalue(matrix) < MIN_ROUNDABLE_EIGENVALUE for _, matrix in self._get_matrices(solution)):
            return None
        for denominator in ROUNDING_DENOMINATORS:
            estimate = [
                Fraction(round(value * scale * denominator), denominator) / Fraction(scale)
                for value, scale in zip(solution, self._scales, strict=True)
            ]
            if addends := self._convert_to_addends(find_nearby_solution(self._equations, estimate)):
                return addends
        return None

    def restrict_to_support(self, solution: Sequence[float], tolerance: float) -> SumOfSquaresProgram | None:
        """Return the program without the weights and diagonal entries up to `tolerance` in `solution`, if any."""
        columns = [
            column
            for column, weight, scale in zip(self.columns, solution, self._scales, strict=False)
            if column.is_free or weight * scale > tolerance
        ]
        blocks = [
            block.select_basis(index for index, row in enumerate(matrix) if row[index] > tolerance)
            for block, matrix in self._get_matrices(solution)
        ]
        return self._make_smaller_program(columns, blocks)

    def restrict_to_face(self, solution: Sequence[float], tolerance: float) -> SumOfSquaresProgram | None:
        """Return the program without the eigenvectors whose eigenvalues are up to `tolerance` in `solution`, if any."""
        blocks = []
        for block, matrix in self._get_matrices(solution):
            basis = [_combine_basis(block, vector) for vector in find_rational_column_space(matrix, tolerance)]
            blocks.append(replace(block, basis=basis))
        return self._make_smaller_program(self.columns, blocks)

    def _make_smaller_program(self, columns: Sequence[Column], blocks: Sequence[Block]) -> SumOfSquaresProgram | None:
        """Return the program over `columns` and the non-empty `blocks`, or None unless it has fewer variables."""
        program = SumOfSquaresProgram(columns, [block for block in blocks if block.basis])
        return program if program.variable_count < self.variable_count else None

    def _get_matrices[Value](self, solution: Sequence[Value]) -> list[tuple[Block, list[list[Value]]]]:
        """Return each block with its symmetric matrix in `solution`."""
        matrices = []
        start = len(self.columns)
        for block in self.blocks:
            indices = range(len(block.basis))
            matrices.append((block, [[solution[start + _get_triangle_index(i, j)] for j in indices] for i in indices]))
            start += block.variable_count
        return matrices

    def _convert_to_addends(self, solution: Sequence[Fraction]) -> list[WeightedColumn] | None:
        """Return the weighted columns and squares of the exact `solution`, or None if it violates a sign constraint."""
        weights = list(zip(self.columns, solution, strict=False))
        if any(weight < 0 and not column.is_free for column, weight in weights):
            return None
        if not any(weight > 0 and column.is_strict for column, weight in weights):
            return None
        addends = [WeightedColumn(column, weight) for column, weight in weights if weight]
        for block, matrix in self._get_matrices(solution):
            squares = decompose_ldl(matrix)
            if squares is None:
                return None
            addends += [WeightedColumn(block.factor, weight, (_build_root(block, row),)) for weight, row in squares]
        return addends


def solve_exactly(program: SumOfSquaresProgram, context: ProverContext) -> list[WeightedColumn] | None:
    """Return the addends of an exact solution of `program`, or None if none is found. Charges work to `context`."""
    sparse_solution = program.solve_approximately(context, minimize_trace=True)
    if not sparse_solution:
        return None
    starts = [program.restrict_to_support(sparse_solution, tolerance) or program for tolerance in SUPPORT_TOLERANCES]
    for start in {start.variable_count: start for start in [*starts, program]}.values():
        if solution := start.solve_approximately(context):
            for tolerance in FACE_TOLERANCES:
                if addends := _reduce_and_round(start, solution, tolerance, context):
                    return addends
    return None


def _reduce_and_round(
    program: SumOfSquaresProgram, solution: list[float], tolerance: float, context: ProverContext
) -> list[WeightedColumn] | None:
    """Restrict `program` until its interior `solution` is regular within `tolerance`; return it rounded, or None."""
    for _ in range(MAX_REDUCTION_STEPS):
        smaller = program.restrict_to_support(solution, tolerance) or program.restrict_to_face(solution, tolerance)
        if not smaller:
            context.budget.spend(program.variable_count)
            return program.round_solution(solution)
        next_solution = smaller.solve_approximately(context)
        if not next_solution:
            return None
        program, solution = smaller, next_solution
    return None


def _expand_lower_triangle(block: Block) -> list[PackedPolynomial]:
    """Return the polynomial that each variable of `block` multiplies. An off-diagonal variable is two entries."""
    return [
        {monomial: value * (1 if i == j else 2) for monomial, value in block.expand_entry(i, j).items()}
        for i in range(len(block.basis))
        for j in range(i + 1)
    ]


def _get_triangle_index(row_index: int, column_index: int) -> int:
    """Return the index of an entry of a symmetric matrix whose lower triangle is stored by rows."""
    smaller, larger = sorted((row_index, column_index))
    return larger * (larger + 1) // 2 + smaller


def _combine_basis(block: Block, coefficients: Sequence[Fraction]) -> BasisPolynomial:
    """Return the linear combination of the basis of `block` with `coefficients`."""
    total: BasisPolynomial = {}
    for polynomial, coefficient in zip(block.basis, coefficients, strict=True):
        for element, value in polynomial.items():
            total[element] = total.get(element, 0) + coefficient * value
    return {element: value for element, value in total.items() if value}


def _build_root(block: Block, coefficients: Sequence[Fraction]) -> Term:
    """Return the linear combination of the basis of `block` with `coefficients`, as a scalar or vector term."""
    scope = block.factor.scope
    return make_polynomial_term(
        add_polynomials(
            multiply_polynomials(
                {scope.unpack_monomial(monomial): value}, expand_term(vector) if vector else make_constant_polynomial(1)
            )
            for (monomial, vector), value in _combine_basis(block, coefficients).items()
        )
    )
