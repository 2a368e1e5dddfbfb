"""The HiGHS adapter: linear programs in floating point."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
lazy from concurrent.futures import ThreadPoolExecutor

lazy import highspy

MAX_SIMPLEX_ITERATIONS = 100_000


class Variable(NamedTuple):
    """A column of the constraint matrix. `coefficients` is keyed by row. Unless `is_free`, the value is at least 0."""

    coefficients: Mapping[int, float]
    cost: float
    is_free: bool


def solve_linear_program(variables: Sequence[Variable], targets: Sequence[float]) -> list[float] | None:
    """Return least-cost values of `variables` for which each row equals its entry of `targets`.

    Returns None if there is no optimum, or if none is found in MAX_SIMPLEX_ITERATIONS.
    """
    program = _build_program(variables, targets)
    # HiGHS keeps one task scheduler per calling thread, and fails if its size differs from the `threads` option.
    # A new thread has none, so it neither sees nor changes a scheduler that the caller created or inherited by fork.
    with ThreadPoolExecutor(max_workers=1) as executor:
        return executor.submit(_run_simplex, program).result()


def _build_program(variables: Sequence[Variable], targets: Sequence[float]) -> Any:
    """Return the `HighsLp` for `variables` and `targets`, with its matrix in compressed sparse column form."""
    starts = [0]
    row_indices: list[int] = []
    values: list[float] = []
    for variable in variables:
        row_indices += variable.coefficients.keys()
        values += variable.coefficients.values()
        starts.append(len(values))
    program = highspy.HighsLp()
    program.num_col_, program.num_row_ = len(variables), len(targets)
    program.col_cost_ = [variable.cost for variable in variables]
    program.col_lower_ = [-highspy.kHighsInf if variable.is_free else 0.0 for variable in variables]
    program.col_upper_ = [highspy.kHighsInf] * len(variables)
    program.row_lower_ = program.row_upper_ = list(targets)
    program.a_matrix_.start_, program.a_matrix_.index_, program.a_matrix_.value_ = starts, row_indices, values
    return program


def _run_simplex(program: Any) -> list[float] | None:
    """Return an optimal solution of the `HighsLp` `program`, or None. Uses only the calling thread."""
    solver = highspy.Highs()
    solver.setOptionValue("output_flag", False)
    solver.setOptionValue("threads", 1)
    solver.setOptionValue("simplex_iteration_limit", MAX_SIMPLEX_ITERATIONS)
    solver.passModel(program)
    try:
        solver.run()
    finally:
        highspy.Highs.resetGlobalScheduler(False)  # this thread's; highspy does the same before a thread exits
    if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        return None
    return list(solver.getSolution().col_value)
