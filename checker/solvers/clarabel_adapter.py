"""The Clarabel adapter: semidefinite programs in floating point."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

lazy import clarabel
lazy import numpy as np
lazy from scipy.sparse import csc_matrix

MAX_ITERATIONS = 80
SOLVER_TOLERANCE = 1e-10
MAX_RESIDUAL = 1e-5  # of an equation, in a solution that is accepted
MAX_MAGNITUDE = 1e7  # of a variable; the iterates of a weakly infeasible program diverge
_OFF_DIAGONAL_SCALE = 2**0.5  # Clarabel's scaled triangular form of a symmetric matrix


class SemidefiniteProgram(NamedTuple):
    """The variables are `scalar_count` scalars, then the lower triangle, by rows, of each matrix.

    The matrices have the orders `matrix_sizes` and are positive semidefinite. The scalars at `nonnegative_indices` are
    at least 0. Each of `equations` maps variable indices to coefficients, and equals its entry of `targets`.
    """

    scalar_count: int
    nonnegative_indices: Sequence[int]
    matrix_sizes: Sequence[int]
    equations: Sequence[Mapping[int, float]]
    targets: Sequence[float]


def solve_semidefinite_program(program: SemidefiniteProgram, minimize_trace: bool) -> list[float] | None:
    """Return approximate values for the variables of `program`, or None if no accurate solution is found.

    With `minimize_trace`, the sum of the non-negative scalars and the diagonal entries is minimal, which favours a
    sparse solution. Otherwise the solution is in the relative interior of the feasible set.
    """
    # Clarabel's form is: targets - rows * x lies in the product of the cones.
    rows = [*program.equations, *({index: -1.0} for index in program.nonnegative_indices)]
    cones = [clarabel.ZeroConeT(len(program.equations)), clarabel.NonnegativeConeT(len(program.nonnegative_indices))]
    trace_indices = list(program.nonnegative_indices)
    variable_count = program.scalar_count
    for size in program.matrix_sizes:
        cones.append(clarabel.PSDTriangleConeT(size))
        for row_index in range(size):
            rows += [{variable_count + offset: -_OFF_DIAGONAL_SCALE} for offset in range(row_index)]
            diagonal_index = variable_count + row_index
            rows.append({diagonal_index: -1.0})
            trace_indices.append(diagonal_index)
            variable_count = diagonal_index + 1

    costs = np.zeros(variable_count)
    if minimize_trace:
        costs[trace_indices] = 1
    equation_count = len(program.equations)
    targets = np.zeros(len(rows))
    targets[:equation_count] = program.targets
    matrix = _build_sparse_matrix(rows, variable_count)

    result = _run_solver(costs, matrix, targets, cones)
    if result is None:
        return None
    solution = np.array(result.x)
    if not np.isfinite(solution).all() or np.abs(solution).max() > MAX_MAGNITUDE:
        return None
    if np.abs(matrix[:equation_count] @ solution - targets[:equation_count]).max() > MAX_RESIDUAL:
        return None
    return [float(value) for value in solution]


class MarginSolution(NamedTuple):
    """The result of `maximize_margin`. The dual arrays are complementary to its inequalities and to its matrix."""

    margin: float
    variables: Any
    dual_scalars: Any
    dual_matrix: Any


def maximize_margin(inequalities: Any, matrices: Any, normalization: Any) -> MarginSolution | None:
    """Return the x with `normalization` x = 1 and the greatest margin m <= 1, or None if the solver fails.

    The constraints are `inequalities` x >= m, and Σ x[i] `matrices`[i] ⪰ m I. All arguments are arrays.
    """
    scalar_count, variable_count = inequalities.shape
    size = matrices.shape[1]
    rows, columns = np.tril_indices(size)
    scale = np.where(rows == columns, 1, _OFF_DIAGONAL_SCALE)
    matrix = np.vstack(
        [
            np.append(normalization, 0),
            np.append(np.zeros(variable_count), 1),
            np.column_stack([-inequalities, np.ones(scalar_count)]),
            np.column_stack([-(matrices[:, rows, columns] * scale).T, rows == columns]),
        ]
    )
    targets = np.zeros(len(matrix))
    targets[:2] = 1
    cones = [clarabel.ZeroConeT(1), clarabel.NonnegativeConeT(scalar_count + 1), clarabel.PSDTriangleConeT(size)]
    result = _run_solver(-matrix[1], csc_matrix(matrix), targets, cones)
    if result is None or not np.isfinite([*result.x, *result.z]).all():
        return None
    *variables, margin = result.x
    dual_scalars, dual_triangle = np.split(np.array(result.z[2:]), [scalar_count])
    dual_matrix = np.zeros((size, size))
    dual_matrix[rows, columns] = dual_matrix[columns, rows] = dual_triangle / scale
    return MarginSolution(margin, np.array(variables), dual_scalars, dual_matrix)


def _build_sparse_matrix(rows: Sequence[Mapping[int, float]], column_count: int) -> Any:
    """Return the compressed sparse column matrix with `rows`, each of which maps column indices to entries."""
    entries = [(value, row_index, index) for row_index, row in enumerate(rows) for index, value in row.items()]
    values, row_indices, column_indices = zip(*entries, strict=True)
    return csc_matrix((values, (row_indices, column_indices)), shape=(len(rows), column_count))


def _run_solver(costs: Any, matrix: Any, targets: Any, cones: list[Any]) -> Any:
    """Return Clarabel's result, with its last iterate, or None if it reports infeasibility or a numerical failure."""
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    settings.max_threads = 1
    settings.max_iter = MAX_ITERATIONS
    settings.chordal_decomposition_enable = False
    settings.tol_feas = settings.tol_gap_abs = settings.tol_gap_rel = SOLVER_TOLERANCE
    quadratic_costs = csc_matrix((len(costs), len(costs)))
    try:
        result = clarabel.DefaultSolver(quadratic_costs, costs, matrix, targets, cones, settings).solve()
    except BaseException as error:
        # A failed eigendecomposition is a Rust panic, whose exception class cannot be imported.
        if type(error).__name__ != "PanicException":
            raise
        return None
    return None if "Infeasible" in str(result.status) else result
