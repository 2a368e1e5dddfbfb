"""Damped Gauss-Newton steps from many starting points at once, for systems that z3 does not decide."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from checker.kernel.sorts import INT
from checker.refute.search.operations import ABSOLUTE_SCALE, GENERIC_OPERATIONS, RELATIVE_SCALE, Operation, Operations
from checker.refute.search.tape import Point, Tape
from checker.solvers.budget import WorkBudget

type Array = NDArray[Any]

MAX_UNKNOWNS = 200
BATCH_SIZE = 400  # points per run of the tape: each start, and its finite differences
MIN_STARTS, MAX_STARTS = 3, 32
START_SCALES = (0.3, 1, 1, 3)  # standard deviations of the starting points
DIFFERENCE_STEP = 1e-6
NONFINITE_RESIDUAL = 2

# Residuals aim past each bound by a margin, so that the iterates cross it. The starts cycle through these.
MARGINS = (0.03, 0.003, 0.0003)
WEAK_MARGIN_SHARE = 0.1
WEAK_RELATIVE_SCALE = 0.1

INITIAL_DAMPING = 0.1
DAMPING_DECREASE, DAMPING_INCREASE = 0.3, 5
TRACE_DAMPING = 1e-10  # times the trace of the normal matrix, which keeps it invertible
PROGRESS_RATIO = 0.9
MAX_STALLED_ITERATIONS = 5  # without progress, after which a start is replaced
MAX_CHECKED_POINTS = 3  # per iteration

# The work of one iteration.
BASE_ITERATION_WORK = 250
INSTRUCTION_WORK = 1.5
RESIDUAL_WORK = 9
MATRIX_ENTRIES_PER_WORK = 30


def run_gauss_newton(tape: Tape, iteration_count: int, budget: WorkBudget, seed: int) -> Point | None:
    """Returns a feasible point of `tape`, or None after `iteration_count` iterations or once `budget` is exhausted.

    The result is a function of `seed`.
    """
    size, residual_count = len(tape.system.free_unknowns), len(tape.residual_slots)
    if not 0 < size <= MAX_UNKNOWNS or not residual_count:
        return None
    start_count = min(max(BATCH_SIZE // (size + 1), MIN_STARTS), MAX_STARTS)
    iteration_work = (
        BASE_ITERATION_WORK
        + INSTRUCTION_WORK * tape.instruction_count
        + RESIDUAL_WORK * residual_count
        + start_count * size**2 / MATRIX_ENTRIES_PER_WORK
    )
    is_integer = np.array([unknown.sort == INT for unknown in tape.system.free_unknowns])
    batch = _Batch(tape, start_count, seed)
    with np.errstate(all="ignore"):
        for _ in range(iteration_count):
            converged = batch.take_step()
            for point in np.where(is_integer, converged.round(), converged)[:MAX_CHECKED_POINTS].tolist():
                budget.charge(tape.run_work)
                if tape.is_feasible(point):
                    return [float(value) for value in point]
            if not budget.charge(iteration_work):
                break
    return None


class _Batch:
    """The iterates of `start_count` starts on `tape`, drawn with `seed`. The first axis of each array is the start."""

    def __init__(self, tape: Tape, start_count: int, seed: int) -> None:
        size, residual_count = len(tape.system.free_unknowns), len(tape.residual_slots)
        self._tape = tape
        self._random = np.random.default_rng(seed)
        self._margins = np.resize(MARGINS, (start_count, 1))
        self._program = tape.bind_operations(make_array_operations(self._margins))
        self._offsets = np.eye(size + 1, size, -1) * DIFFERENCE_STEP  # a zero row, then one row for each unknown
        self._points = np.zeros((start_count, size))
        self._residuals = np.zeros((start_count, residual_count))
        self._jacobians = np.zeros((start_count, size, residual_count))  # transposed
        self._damping = np.ones(start_count)
        self._stall_counts = np.full(start_count, np.inf)  # so the first step draws every start

    def take_step(self) -> Array:
        """Advances or replaces each start, and returns the trial points whose residuals are all within the margin."""
        start_count, size = self._points.shape
        is_restart = self._stall_counts > MAX_STALLED_ITERATIONS
        normal_matrices = self._jacobians @ self._jacobians.transpose(0, 2, 1)
        diagonals = self._damping + TRACE_DAMPING * np.einsum("sii->s", normal_matrices)
        damped_matrices = normal_matrices + diagonals[:, None, None] * np.eye(size)
        steps = np.linalg.solve(damped_matrices, self._jacobians @ self._residuals[:, :, None])[:, :, 0]
        new_starts = self._random.normal(size=(start_count, size)) * self._random.choice(START_SCALES, (start_count, 1))
        trials: Array = np.where(is_restart[:, None], new_starts, self._points - steps)

        residuals, jacobians = self._linearise_residuals(trials)
        old_loss, new_loss = (self._residuals**2).sum(1), (residuals**2).sum(1)
        is_accepted = is_restart | (new_loss < old_loss)
        self._points[is_accepted] = trials[is_accepted]
        self._residuals[is_accepted] = residuals[is_accepted]
        self._jacobians[is_accepted] = jacobians[is_accepted]
        damping_factors = np.where(is_accepted, DAMPING_DECREASE, DAMPING_INCREASE)
        self._damping = np.where(is_restart, INITIAL_DAMPING, self._damping * damping_factors)
        self._stall_counts = np.where(is_restart | (new_loss < PROGRESS_RATIO * old_loss), 0, self._stall_counts + 1)
        converged: Array = trials[residuals.max(1) <= self._margins[:, 0]]
        return converged

    def _linearise_residuals(self, points: Array) -> tuple[Array, Array]:
        """Returns the residuals at `points`, and their transposed Jacobians by forward differences."""
        start_count, size = points.shape
        values_by_unknown = (points[:, None, :] + self._offsets).transpose(2, 0, 1).copy()
        slots = self._tape.run_program(self._program, list(values_by_unknown))
        residuals = np.empty((start_count, size + 1, len(self._tape.residual_slots)))
        for column, slot in enumerate(self._tape.residual_slots):
            residuals[:, :, column] = slots[slot]
        residuals = np.nan_to_num(
            residuals, nan=NONFINITE_RESIDUAL, posinf=NONFINITE_RESIDUAL, neginf=NONFINITE_RESIDUAL
        )
        return residuals[:, 0], (residuals[:, 1:] - residuals[:, :1]) / DIFFERENCE_STEP


def make_array_operations(margins: Array) -> Operations:
    """Returns the operations of a tape on arrays. The residuals of each row aim past their bounds by its `margins`."""

    def make_inequality_residual(scale: float, margin_share: float) -> Operation:
        return lambda left, right: np.maximum(
            (right - left) / (np.abs(left) + np.abs(right) + scale) + margin_share * margins, 0
        )

    return {
        **GENERIC_OPERATIONS,
        "min": np.minimum,
        "max": np.maximum,
        "abs": lambda value, _: np.abs(value),
        "not": lambda value, _: np.logical_not(value),
        "if": lambda condition, branches: np.where(condition, *branches),
        "div": lambda dividend, divisor: np.where(divisor == 0, 0, np.divide(dividend, divisor)),
        "sqrt": lambda value, _: np.sqrt(np.maximum(value, 0)),
        "log": lambda value, _: np.log(np.where(value > 0, value, 1)),
        "exp": lambda value, _: np.exp(value),
        "pow": np.power,
        "floor": lambda value, _: np.floor(value),
        "ceil": lambda value, _: np.ceil(value),
        "ge_residual": make_inequality_residual(WEAK_RELATIVE_SCALE, WEAK_MARGIN_SHARE),
        "ge_zero_residual": make_inequality_residual(ABSOLUTE_SCALE, WEAK_MARGIN_SHARE),
        "gt_residual": make_inequality_residual(RELATIVE_SCALE, 1),
        "gt_zero_residual": make_inequality_residual(ABSOLUTE_SCALE, 1),
        "eq_residual": lambda left, right: np.abs(left - right) / (np.abs(left) + np.abs(right) + ABSOLUTE_SCALE),
        "ne_residual": lambda left, right: np.maximum(margins - np.abs(left - right), 0),
    }
