"""Decides whether a large data set is separable, and with what margin. Float estimates are verified on integers."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain

import numpy as np
lazy from scipy.optimize import nnls

from checker.perceptron.examples import Row, clear_denominators, compute_dot
from checker.perceptron.hull import Combination, iterate_wolfe_steps, make_primitive
from checker.perceptron.lifting import solve_by_lifting
from checker.perceptron.screening import Floats, ScreenedExamples
from checker.solvers.linear_algebra import solve_semidefinite_system

# The verified margin is within this fraction of the optimum.
MARGIN_TOLERANCE = Fraction(1, 10**6)
# Up to this many dimensions or equations, exact elimination is the fastest method.
MAX_SMALL_DIMENSION = 12
# The digit counts to which a separator is rounded, in the order tried, if its entries exceed MAX_UNROUNDED_ENTRY.
ROUNDING_DIGITS = (6, 8, 10, 12, 16, 32, 64, 128, 256, 512)
MAX_UNROUNDED_ENTRY = 10**9
# The parameters of the float estimate.
WORKING_SET_ROWS_PER_DIMENSION = 4
NNLS_ITERATIONS_PER_ROW = 30
RESIDUAL_TOLERANCE = 1e-14
SCORE_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Margin:
    """⟨`separator`, z⟩ ≥ `min_score` > 0 for every example z, with equality at `closest_index`.

    No separator has a squared margin above `squared_upper_bound`, the squared norm of a point in the examples' hull.
    """

    separator: tuple[int, ...]
    min_score: Fraction
    closest_index: int
    squared_upper_bound: Fraction

    @property
    def squared_margin(self) -> Fraction:
        return self.min_score**2 / compute_dot(self.separator, self.separator)


@dataclass(frozen=True)
class Overlap:
    """A proof that no separator exists: the `coefficients`, by example index, of a convex combination equal to 0."""

    coefficients: dict[int, Fraction]


def decide_separability(examples: ScreenedExamples, on_progress: Callable[[], None] = lambda: None) -> Margin | Overlap:
    """Returns a nearly optimal margin of `examples`, or an overlap. `on_progress` is called periodically."""
    estimate = {0: 1}
    if examples.dimension > MAX_SMALL_DIMENSION:
        estimate = _estimate_min_norm_combination(examples.floats, on_progress)
    if len(estimate) > MAX_SMALL_DIMENSION and (result := _verify_estimate(examples, estimate, on_progress)):
        return result
    for combination in iterate_wolfe_steps(examples, estimate, _solve_gram_system):
        on_progress()
        point = examples.sum_rows(combination)
    if not any(point):
        return _make_overlap(combination)
    margin = _verify_separator(examples, point, combination)
    assert margin, "the minimum-norm point of the hull is the optimal separator"
    return margin


def _solve_gram_system(matrix: Sequence[Row], target: Row) -> list[int] | None:
    """Returns a positive multiple of the x with `matrix` x = `target`, or None if `matrix` is singular."""
    if len(matrix) > MAX_SMALL_DIMENSION and (solution := solve_by_lifting(matrix, target)):
        return solution
    return solve_semidefinite_system(matrix, target)


def _make_overlap(combination: Combination) -> Overlap:
    total = sum(combination.values())
    return Overlap({index: Fraction(weight, total) for index, weight in sorted(combination.items()) if weight})


def _scale_to_integers(floats: Floats) -> list[int]:
    numerators, _ = clear_denominators([Fraction(value) for value in floats])
    return numerators


def _estimate_min_norm_combination(floats: Floats, on_progress: Callable[[], None]) -> Combination:
    """Returns a combination of the rows of `floats` of nearly minimum norm.

    It solves non-negative least squares on a working set, to which each round adds the rows of lowest score.
    """
    row_count, dimension = floats.shape
    batch_size = WORKING_SET_ROWS_PER_DIMENSION * dimension
    max_entry = float(abs(floats).max()) or 1.0
    working_set = np.unique(np.linspace(0, row_count - 1, batch_size).astype(int))
    target = np.append(np.zeros(dimension), 1)
    best_combination, best_residual = {0: 1}, np.inf
    with suppress(RuntimeError):  # nnls reached its iteration limit; the exact method continues from the best so far
        while True:
            on_progress()
            system = np.vstack([floats[working_set].T / max_entry, np.ones(len(working_set))])
            coefficients, residual = nnls(system, target, maxiter=NNLS_ITERATIONS_PER_ROW * len(working_set))
            if not residual < best_residual:
                break
            support, weights = working_set[coefficients > 0], _scale_to_integers(coefficients[coefficients > 0])
            best_combination, best_residual = dict(zip(support.tolist(), weights, strict=True)), residual
            scores = floats @ _solve_unit_scores(floats[support])
            if residual < RESIDUAL_TOLERANCE or scores.min() > 1 - SCORE_TOLERANCE:
                break
            working_set = np.union1d(support, np.argsort(scores)[:batch_size])
    return best_combination


def _solve_unit_scores(support: Floats) -> Floats:
    """Returns the minimum-norm vector that scores 1 on each row of `support`.

    It is far more accurate than the combination of those rows, whose terms cancel.
    """
    solution, *_ = np.linalg.lstsq(support, np.ones(len(support)), rcond=None)
    return np.asarray(solution, dtype=float)


def _verify_estimate(
    examples: ScreenedExamples, estimate: Combination, on_progress: Callable[[], None]
) -> Margin | Overlap | None:
    """Returns the margin or the overlap that the `examples` in `estimate` determine, or None if neither verifies."""
    separator = _solve_unit_scores(examples.floats[list(estimate)])
    if np.isfinite(separator).all() and (
        margin := _verify_separator(examples, _scale_to_integers(separator), estimate)
    ):
        return margin
    equations = [*zip(*map(examples.get_row, estimate), strict=True), [1] * len(estimate)]
    weights = solve_by_lifting(equations, [0] * examples.dimension + [1], on_progress)
    if weights and min(weights) >= 0:
        return _make_overlap(dict(zip(estimate, weights, strict=True)))
    return None


def _verify_separator(examples: ScreenedExamples, separator: Row, combination: Combination) -> Margin | None:
    """Returns the margin on `examples` of the shortest adequate rounding of `separator`, or None if none is adequate.

    A margin is adequate within MARGIN_TOLERANCE of the upper bound that `combination` proves.
    """
    point = examples.sum_rows(combination)
    upper_bound = Fraction(compute_dot(point, point), (sum(combination.values()) * examples.scale) ** 2)
    exact = make_primitive(separator)
    max_entry = max(map(abs, exact))
    scales = [10**digits for digits in ROUNDING_DIGITS if max_entry > max(10**digits, MAX_UNROUNDED_ENTRY)]
    roundings = (make_primitive([round(Fraction(entry * scale, max_entry)) for entry in exact]) for scale in scales)
    for candidate in chain(roundings, [exact]):
        score, closest_index = examples.find_min_score(candidate)
        margin = Margin(tuple(candidate), Fraction(score, examples.scale), closest_index, upper_bound)
        if score > 0 and margin.squared_margin >= upper_bound * (1 - MARGIN_TOLERANCE) ** 2:
            return margin
    return None
