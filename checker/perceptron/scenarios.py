"""Generates and shrinks the small data sets on which claims about the perceptron are tested."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count
from random import Random

from checker.kernel.terms import Rational
from checker.perceptron.examples import Points, compute_dot
from checker.perceptron.hull import find_min_norm_combination, make_primitive

type Rows = tuple[tuple[int, ...], ...]

# Directions of integer norm, by dimension: as unit separators they need no square root.
INTEGER_NORM_DIRECTIONS: dict[int, Rows] = {
    1: ((1,),),
    2: ((1, 0), (3, 4), (5, 12)),
    3: ((1, 2, 2), (2, 3, 6)),
    4: ((1, 1, 1, 1), (1, 2, 2, 4)),
    6: ((1, 1, 1, 1, 1, 2),),
}
HALF = Fraction(1, 2)

# The distribution of random scenarios. A repeated choice is more likely.
MIN_SIZE = 2
MAX_SIZE = 6
SCENARIOS_PER_SIZE = 25
CANDIDATES_PER_POINT = 4
FEATURE_COUNTS = (1, 2, 2, 2, 3, 3, 4, 6)
OFFSETS = (0, 0, 1, -1, 2)
DENOMINATORS = (1, 1, 1, 2, 10)
SEPARATOR_SCALES = (1, 1, 2, 10, HALF, Fraction(1, 10))
INTEGER_NORM_PROBABILITY = 0.7
SMALL_MARGIN_PROBABILITY = 0.5
DUPLICATE_PROBABILITY = 0.2
FLIPPED_LABEL_PROBABILITY = 0.1
OPTIMAL_SEPARATOR_PROBABILITY = 0.3


@dataclass(frozen=True)
class Scenario:
    """`points`, and the separator `separator_scale` · `direction` of their examples, which is 0 if they have none."""

    points: Points
    bias: Rational
    direction: tuple[int, ...]
    separator_scale: Rational = 1

    def get_shrink_key(self, update_count: int) -> tuple[int, ...]:
        """Returns the key that shrinking minimises: points, dimension, magnitudes, `update_count`, negative signs."""
        points, direction, scale = self.points, self.direction, self.separator_scale
        entries = [entry for row in points.rows for entry in row]
        magnitude = sum(map(abs, entries)) + points.scale + scale.numerator + scale.denominator
        negative_counts = [sum(number < 0 for number in numbers) for numbers in (direction, points.labels, entries)]
        return len(points.rows), len(direction), magnitude, update_count, sum(map(abs, direction)), *negative_counts

    def ensure_separator(self, require_optimal: bool = False) -> Scenario:
        """Returns this scenario, with the optimal direction if `require_optimal` or if its own does not separate."""
        examples = self.points.make_examples(self.bias)
        has_valid_dimension = len(self.direction) == examples.dimension
        if not require_optimal and has_valid_dimension and examples.find_min_score(self.direction).value > 0:
            return self
        return replace(self, direction=tuple(make_primitive(examples.sum_rows(find_min_norm_combination(examples)))))

    def generate_shrinks(self) -> Iterator[tuple[Scenario, int | None]]:
        """Yields simpler scenarios, each with the index of the coordinate that it lacks, or None.

        Their directions may no longer separate: see `ensure_separator`.
        """
        rows, labels = self.points.rows, self.points.labels
        if len(rows) > 1:
            for index in range(len(rows)):
                yield self._replace_points(remove_item(rows, index), remove_item(labels, index)), None
        if len(rows[0]) > 1:
            for column in range(len(rows[0])):
                projected = self._replace_points(tuple(remove_item(row, column) for row in rows), labels)
                yield replace(projected, direction=remove_item(self.direction, column)), column
        for scenario in self._generate_value_shrinks():
            yield scenario, None

    def _generate_value_shrinks(self) -> Iterator[Scenario]:
        """Yields scenarios of the same shape, with smaller values or other signs."""
        rows, labels = self.points.rows, self.points.labels
        yield self._replace_points(rows[::-1], labels[::-1])
        yield self._replace_points(rows, tuple(-label for label in labels))
        for separator_scale in (Fraction(1), Fraction(2), HALF):
            yield replace(self, separator_scale=separator_scale)
        for scale in (1, 2):
            yield replace(self, points=Points(rows, labels, scale))
        yield replace(self, direction=())
        yield self._replace_points(tuple(tuple(map(_get_sign, row)) for row in rows), labels)
        yield self._replace_points(tuple(tuple(int(entry / 2) for entry in row) for row in rows), labels)
        for index, row in enumerate(rows):
            for smaller_row in shrink_row(row):
                yield self._replace_points(_replace_item(rows, index, smaller_row), labels)
            negated_rows = _replace_item(rows, index, tuple(-entry for entry in row))
            for label in (-labels[index], labels[index]):
                yield self._replace_points(negated_rows, _replace_item(labels, index, label))
        for column in range(len(rows[0])):
            mirrored = self._replace_points(tuple(_replace_item(row, column, -row[column]) for row in rows), labels)
            yield replace(mirrored, direction=_replace_item(self.direction, column, -self.direction[column]))
        for direction in shrink_row(self.direction):
            yield replace(self, direction=direction)

    def _replace_points(self, rows: Rows, labels: tuple[int, ...]) -> Scenario:
        return replace(self, points=Points(rows, labels, self.points.scale))


def remove_item[T](items: tuple[T, ...], index: int) -> tuple[T, ...]:
    return items[:index] + items[index + 1 :]


def _replace_item[T](items: tuple[T, ...], index: int, item: T) -> tuple[T, ...]:
    return (*items[:index], item, *items[index + 1 :])


def _get_sign(number: int) -> int:
    return max(-1, min(number, 1))


def shrink_row(row: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    """Yields copies of `row` in which one entry is closer to 0."""
    for index, entry in enumerate(row):
        if entry:
            for smaller_entry in dict.fromkeys([0, int(entry / 2), entry - _get_sign(entry)]):
                yield _replace_item(row, index, smaller_entry)


def generate_scenarios(bias: Rational, random: Random) -> Iterator[Scenario]:
    """Yields tight and degenerate scenarios with this `bias`, and then endlessly larger ones drawn from `random`."""

    def make_scenario(
        examples: Sequence[tuple[int, ...]], direction: tuple[int, ...], scale: int = 1, separator_scale: Rational = 1
    ) -> Scenario:
        """Returns a scenario with alternating labels whose signed points are `examples` / `scale`."""
        labels = tuple((-1) ** index for index in range(len(examples)))
        rows = tuple(tuple(label * entry for entry in row) for row, label in zip(examples, labels, strict=True))
        if bias:
            direction += (0,)
        return Scenario(Points(rows, labels, scale), bias, direction, separator_scale).ensure_separator()

    def make_orthonormal(dimension: int) -> Scenario:
        basis = [tuple(int(row == column) for column in range(dimension)) for row in range(dimension)]
        return make_scenario(basis, (1,) * dimension)

    yield make_scenario([(1,)], (1,))
    yield make_scenario([(1,), (2,)], (1,), separator_scale=2)
    yield make_scenario([(1,), (1,)], (1,), scale=2, separator_scale=HALF)
    yield make_scenario([(1, 1), (1, -1)], (1, 0), separator_scale=HALF)
    yield make_orthonormal(4)
    yield make_scenario([(1, 2), (1, -2)], (1, 0), separator_scale=3)
    yield make_scenario([(2, -1), (-1, 1), (2, -1)], (3, 4))
    yield make_scenario([(3,)], (1,))
    yield make_scenario([(1, 1), (1, -2)], (1, 0), scale=4)
    yield make_scenario([(1, 0, 1), (0, 2, -1), (-1, 1, 0)], (1, 2, 2))
    yield from map(make_orthonormal, (2, 3, 5, 6))
    yield make_scenario([(1,), (-1,)], ())
    yield make_scenario([(0,)], ())
    for index in count():
        yield _draw_scenario(bias, random, min(MIN_SIZE + index // SCENARIOS_PER_SIZE, MAX_SIZE))


def _draw_scenario(bias: Rational, random: Random, size: int) -> Scenario:
    """Returns a scenario with this `bias`, drawn from `random`. `size` bounds its entries, dimension and points."""
    feature_count = random.choice([choice for choice in FEATURE_COUNTS if choice <= size + 1])

    def draw_point() -> tuple[int, ...]:
        return tuple(random.randint(-size, size) for _ in range(feature_count))

    magnitudes = random.sample(random.choice(INTEGER_NORM_DIRECTIONS[feature_count]), feature_count)
    normal = tuple(random.choice((1, -1)) * magnitude for magnitude in magnitudes)
    if random.random() >= INTEGER_NORM_PROBABILITY:
        normal = draw_point()
    offset = random.choice(OFFSETS)  # drawn for any bias, so that the later draws do not depend on it
    if not bias:
        offset = 0

    def compute_score(row: tuple[int, ...]) -> int:
        return compute_dot(normal, row) + offset

    point_count = random.randint(1, size + 1)
    drawn_points = [draw_point() for _ in range(CANDIDATES_PER_POINT * point_count)]
    candidates = [point for point in drawn_points if compute_score(point) != 0] or [draw_point()]
    if random.random() < SMALL_MARGIN_PROBABILITY:
        candidates.sort(key=lambda row: abs(compute_score(row)))
    rows = candidates[:point_count]
    if random.random() < DUPLICATE_PROBABILITY:
        rows = random.choices(rows, k=point_count + 1)
    labels = [1 if compute_score(row) > 0 else -1 for row in rows]
    if random.random() < FLIPPED_LABEL_PROBABILITY:
        labels[-1] *= -1
    points = Points(tuple(rows), tuple(labels), random.choice(DENOMINATORS))
    scenario = Scenario(points, bias, (*normal, offset) if bias else normal, random.choice(SEPARATOR_SCALES))
    return scenario.ensure_separator(require_optimal=random.random() < OPTIMAL_SEPARATOR_PROBABILITY)
