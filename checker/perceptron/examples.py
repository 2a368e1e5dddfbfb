"""Labelled points, and the perceptron's examples: each point augmented with the bias input and signed by its label.

A vector w separates the data when ⟨w, z⟩ > 0 for every example z. All arithmetic is on integers over one denominator.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import lcm, sumprod
from typing import NamedTuple, Protocol, cast

from checker.kernel.terms import Rational

type Row = Sequence[int]  # the numerators of a vector
type Vector = tuple[Rational, ...]

# Each update rule maps a label to the signs of the point and of the bias input. The last two are published errors.
RULES: dict[str, Callable[[int], tuple[int, int]]] = {
    "standard": lambda label: (label, label),
    "swapped": lambda label: (-label, -label),
    "unreflected": lambda label: (1, label),
}


def compute_dot(left: Row, right: Row) -> int:
    """Returns the inner product of `left` and `right`, which have equal lengths."""
    return cast(int, sumprod(left, right))


def make_vector(numerators: Iterable[int], denominator: int) -> Vector:
    """Returns the vector `numerators` / `denominator`."""
    return tuple(numerators) if denominator == 1 else tuple(Fraction(entry, denominator) for entry in numerators)


def clear_denominators(vector: Sequence[Rational]) -> tuple[list[int], int]:
    """Returns the numerators of `vector` and their least common denominator: the inverse of `make_vector`."""
    denominator = lcm(*(entry.denominator for entry in vector))
    return [entry.numerator * (denominator // entry.denominator) for entry in vector], denominator


def make_example_row(point: Row, label: int, scale: int, bias: Rational, rule: str) -> Row:
    """Returns the example of `point` / `scale` with this `label` under `rule`, over `scale` · `bias`.denominator."""
    point_sign, bias_sign = RULES[rule](label)
    factor = point_sign * bias.denominator
    row = [factor * entry for entry in point]
    if bias:
        row.append(bias_sign * bias.numerator * scale)
    return row


def is_mistake_score(score: int, zero_is_mistake: bool) -> bool:
    return score <= 0 if zero_is_mistake else score < 0


class Extremum(NamedTuple):
    """An extreme `value` over all rows, and the index of a row that attains it."""

    value: int
    row_index: int


class Examples:
    """`count` examples, of which number i is `get_row(i)` / `scale`.

    A subclass may narrow the candidates of a search, but must not change any result.
    """

    def __init__(self, get_row: Callable[[int], Row], count: int, scale: int) -> None:
        self.get_row = get_row
        self.count = count
        self.scale = scale
        self.dimension = len(get_row(0))

    def get_vector(self, index: int) -> Vector:
        return make_vector(self.get_row(index), self.scale)

    def sum_rows(self, multiplicities: Mapping[int, int]) -> list[int]:
        """Returns the sum of the rows that `multiplicities` indexes, each multiplied by its value there."""
        columns = zip(*map(self.get_row, multiplicities), strict=True)
        coefficients = list(multiplicities.values())
        return [compute_dot(coefficients, column) for column in columns] or [0] * self.dimension

    def find_min_score(self, weights: Row) -> Extremum:
        """Returns the minimum of ⟨`weights`, row⟩, at the first row that attains it."""
        indices = self._get_min_score_candidates(weights)
        return Extremum(*min((compute_dot(weights, self.get_row(index)), index) for index in indices))

    def find_longest_row(self) -> Extremum:
        """Returns the maximum of ⟨row, row⟩, at the last row that attains it."""
        indices = self._get_longest_row_candidates()
        return Extremum(*max((compute_dot(self.get_row(index), self.get_row(index)), index) for index in indices))

    def compute_squared_radius(self) -> Fraction:
        """Returns the squared norm of the longest example."""
        return Fraction(self.find_longest_row().value, self.scale**2)

    def create_learner(self, start: Vector, rate: Rational) -> Learner:
        """Returns a learner on these examples, with the initial weights `start` and the learning rate `rate`."""
        return Learner(self, start, rate)

    def _get_min_score_candidates(self, weights: Row) -> Iterable[int]:
        return range(self.count)

    def _get_longest_row_candidates(self) -> Iterable[int]:
        return range(self.count)


class Learner:
    """The mutable weights of a run, as numerators over the fixed `denominator`."""

    def __init__(self, examples: Examples, start: Vector, rate: Rational) -> None:
        self.examples = examples
        numerators, self.denominator = clear_denominators([Fraction(rate, examples.scale), *start])
        self._step_size, *self._numerators = numerators

    def get_numerators(self) -> list[int]:
        return self._numerators

    def get_weights(self) -> Vector:
        return make_vector(self.get_numerators(), self.denominator)

    def has_numerators(self, numerators: list[int]) -> bool:
        return self.get_numerators() == numerators

    def is_mistake(self, index: int, zero_is_mistake: bool) -> bool:
        """Returns whether the example at `index` has a negative score, or a zero one if `zero_is_mistake`."""
        return is_mistake_score(compute_dot(self.get_numerators(), self.examples.get_row(index)), zero_is_mistake)

    def find_next_mistake(self, start_index: int, zero_is_mistake: bool) -> int | None:
        """Returns the index of the first mistake at or after `start_index`, or None if there is none."""
        indices = range(start_index, self.examples.count)
        return next((index for index in indices if self.is_mistake(index, zero_is_mistake)), None)

    def update_weights(self, index: int) -> None:
        """Adds the learning rate times the example at `index` to the weights."""
        self._add_row(self.examples.get_row(index))

    def _add_row(self, row: Row) -> None:
        pairs = zip(self._numerators, row, strict=True)
        self._numerators = [weight + self._step_size * entry for weight, entry in pairs]


class LabelledPoints(Protocol):
    def make_examples(self, bias: Rational, rule: str = "standard") -> Examples:
        """Returns the examples under `rule` with the constant input `bias`. A `bias` of 0 adds no coordinate."""


@dataclass(frozen=True)
class Points:
    """A small data set: point i is `rows[i]` / `scale`, and `labels[i]` is +1 or -1."""

    rows: tuple[tuple[int, ...], ...]
    labels: tuple[int, ...]
    scale: int = 1

    def make_examples(self, bias: Rational, rule: str = "standard") -> Examples:
        pairs = zip(self.rows, self.labels, strict=True)
        rows = [make_example_row(point, label, self.scale, bias, rule) for point, label in pairs]
        return Examples(rows.__getitem__, len(rows), self.scale * bias.denominator)
