"""Exact results on large data at floating-point speed.

Each float score has a rigorous error bound, valid for any order of summation. A comparison that the bound does not
decide is repeated on integers.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from checker.kernel.terms import Rational
from checker.perceptron.examples import RULES, Examples, Learner, Row, Vector, make_example_row

type Floats = NDArray[np.float64]

# 8 and 2 times the unit roundoffs: the slack covers second-order terms and the rounding of the bounds themselves.
FLOAT64_ERROR = 2.0**-50
FLOAT32_ERROR = 2.0**-23
UNDERFLOW_SLACK = 1e-140  # added to every norm
MAX_MAGNITUDE = 10**60  # with inputs up to this, no score overflows
MAX_RECOVERABLE_ENTRY = 1 << 48  # a smaller integer is recovered exactly from its scaled float
INT64_LIMIT = 1 << 63
UPDATES_PER_BOUND = 256
MAX_CACHED_CELLS = 4_000_000
CACHE_OVERHEAD_CELLS = 20  # per row
MIN_BLOCK_ROWS = 64
MAX_BLOCK_CELLS = 1 << 18


def compute_norm(vector: Floats) -> float:
    """Returns the Euclidean norm of `vector`, plus the slack for underflow."""
    return sqrt(vector @ vector) + UNDERFLOW_SLACK


def scale_to_floats(weights: Row) -> Floats:
    """Returns the floats nearest to `weights` over their maximum magnitude, which may exceed the float range."""
    max_entry = max(map(abs, weights)) or 1
    return np.array([weight / max_entry for weight in weights])


@dataclass(frozen=True)
class ScreenedPoints:
    """A large data set: point i is `get_row(i)` / `scale`, and `floats[i]` holds the floats nearest to it."""

    get_row: Callable[[int], Row]
    floats: Floats
    labels: NDArray[np.int64]
    scale: int

    def make_examples(self, bias: Rational, rule: str = "standard") -> ScreenedExamples:
        return ScreenedExamples(self, bias, rule)


class ScreenedExamples(Examples):
    """The examples of `points`, with float copies that narrow each search to a few candidates."""

    def __init__(self, points: ScreenedPoints, bias: Rational, rule: str) -> None:
        def get_row(index: int) -> Row:
            return make_example_row(points.get_row(index), int(points.labels[index]), points.scale, bias, rule)

        count, feature_count = points.floats.shape
        add_cache = lru_cache(MAX_CACHED_CELLS // (feature_count + CACHE_OVERHEAD_CELLS))
        super().__init__(add_cache(get_row), count, points.scale * bias.denominator)
        signs = np.where(points.labels[:, None] > 0, RULES[rule](1), RULES[rule](-1)).astype(float)
        self._points = points.floats
        self._point_signs = signs[:, :1]
        self._bias_inputs = signs[:, 1:] * float(bias)
        self._squared_norms: Floats = np.einsum("ij,ij->i", points.floats, points.floats) + float(bias) ** 2
        self.get_float_row: Callable[[int], Floats] = add_cache(self._make_float_rows)
        self.radius = sqrt(self._squared_norms.max()) + UNDERFLOW_SLACK
        self.relative_error = (self.dimension + 2) * FLOAT64_ERROR

    def _make_float_rows(self, selection: Any, divisor: float = 1.0, dtype: type = np.float64) -> Any:
        """Returns the examples that the numpy index `selection` selects, over `divisor`, as an array of `dtype`."""
        points = self._points[selection]
        feature_count = points.shape[-1]
        rows: NDArray[Any] = np.empty((*points.shape[:-1], self.dimension), dtype)
        np.multiply(points, self._point_signs[selection] / divisor, out=rows[..., :feature_count], casting="same_kind")
        rows[..., feature_count:] = self._bias_inputs[selection] / divisor
        return rows

    @cached_property
    def floats(self) -> Floats:
        return np.asarray(self._make_float_rows(slice(None)))

    @cached_property
    def normalized_float32(self) -> NDArray[np.float32]:
        """The examples over the radius. A pass is memory-bound, and single precision halves its traffic."""
        return np.asarray(self._make_float_rows(slice(None), self.radius, np.float32))

    @cached_property
    def _entry_bound(self) -> int:
        """An upper bound on the magnitude of the integer entries of the rows."""
        return (int(self.radius * 1.01) + 1) * self.scale

    def sum_rows(self, multiplicities: Mapping[int, int]) -> list[int]:
        sum_bound = self._entry_bound * sum(map(abs, multiplicities.values()))
        if self._entry_bound >= MAX_RECOVERABLE_ENTRY or sum_bound >= INT64_LIMIT:
            return super().sum_rows(multiplicities)
        # Each product is within 2^48 · 2^-51 of its exact integer value, and the sums fit in 64 bits.
        rows = np.rint(self._make_float_rows(list(multiplicities)) * self.scale).astype(np.int64)
        return list((np.array(list(multiplicities.values()), dtype=np.int64) @ rows).tolist())

    def create_learner(self, start: Vector, rate: Rational) -> Learner:
        return ScreenedLearner(self, start, rate)

    def _get_min_score_candidates(self, weights: Row) -> Iterable[int]:
        if not any(weights):
            return [0]
        vector = scale_to_floats(weights)
        return _find_possible_minima(self.floats @ vector, self.relative_error * self.radius * compute_norm(vector))

    def _get_longest_row_candidates(self) -> Iterable[int]:
        return _find_possible_minima(-self._squared_norms, self.relative_error * self.radius**2)


def _find_possible_minima(values: Floats, error: float) -> list[int]:
    """Returns the indices at which the exact minimum may lie, if each of `values` is within `error` of exact."""
    return list(np.flatnonzero(values <= values.min() + 2 * error).tolist())


class ScreenedLearner(Learner):
    """Updates the weights in floats, and applies the pending updates to the integers only on demand."""

    examples: ScreenedExamples

    def __init__(self, examples: ScreenedExamples, start: Vector, rate: Rational) -> None:
        super().__init__(examples, start, rate)
        self._rate = float(rate)
        self._pending_indices: list[int] = []
        self._block_rows = MIN_BLOCK_ROWS
        self._max_block_rows = max(MIN_BLOCK_ROWS, MAX_BLOCK_CELLS // examples.dimension)
        self._reset_floats()

    def _convert_to_floats(self, numerators: Row) -> Floats:
        return np.array([numerator / self.denominator for numerator in numerators])

    def _reset_floats(self) -> None:
        """Recomputes the float weights from the exact ones."""
        self._floats = self._convert_to_floats(self._numerators)
        self._weight_error = 0.0  # bounds the distance from the floats to the exact weights
        self._extend_error_bounds()

    def _extend_error_bounds(self) -> None:
        """Makes the error bounds of the weights and of the scores valid for the next UPDATES_PER_BOUND updates."""
        examples = self.examples
        max_growth = UPDATES_PER_BOUND * (abs(self._rate) + UNDERFLOW_SLACK) * examples.radius
        norm_bound = compute_norm(self._floats) + max_growth
        self._weight_error += UPDATES_PER_BOUND * FLOAT64_ERROR * norm_bound
        self._score_error = examples.radius * (2 * self._weight_error + examples.relative_error * norm_bound)
        # Single-precision scores are of vectors of norm at most 1, so their error is absolute, and far above underflow.
        self._float32_scale = 1 / norm_bound
        self._float32_score_error = np.float32(
            (examples.dimension + 4) * FLOAT32_ERROR + 2 * self._weight_error / norm_bound
        )

    def get_numerators(self) -> list[int]:
        if self._pending_indices:
            self._add_row(self.examples.sum_rows(Counter(self._pending_indices)))
            self._pending_indices.clear()
            self._reset_floats()
        return self._numerators

    def has_numerators(self, numerators: list[int]) -> bool:
        distance = compute_norm(self._floats - self._convert_to_floats(numerators))
        return distance <= 2 * self._weight_error + UNDERFLOW_SLACK and super().has_numerators(numerators)

    def update_weights(self, index: int) -> None:
        row = self.examples.get_float_row(index)
        self._floats += row if self._rate == 1 else self._rate * row
        self._pending_indices.append(index)
        if len(self._pending_indices) % UPDATES_PER_BOUND == 0:
            self._extend_error_bounds()

    def is_mistake(self, index: int, zero_is_mistake: bool) -> bool:
        score = float(self.examples.get_float_row(index).dot(self._floats))
        return score < 0 if abs(score) > self._score_error else super().is_mistake(index, zero_is_mistake)

    def find_next_mistake(self, start_index: int, zero_is_mistake: bool) -> int | None:
        rows, error = self.examples.normalized_float32, self._float32_score_error
        weights = (self._floats * self._float32_scale).astype(np.float32)
        block_start, block_rows = start_index, self._block_rows
        while block_start < len(rows):
            scores = rows[block_start : block_start + block_rows].dot(weights)
            for offset in (scores <= error).nonzero()[0].tolist():
                index: int = block_start + offset
                if scores[offset] < -error or self.is_mistake(index, zero_is_mistake):
                    # Scores after a mistake are discarded, so the block size is a moving average of the gaps.
                    average = (3 * self._block_rows + index - start_index + MIN_BLOCK_ROWS) // 4
                    self._block_rows = min(average, self._max_block_rows)
                    return index
            block_start += block_rows
            block_rows = min(2 * block_rows, self._max_block_rows)
        return None
