"""Lays out the three kinds of plot of the HTML report, in SVG coordinates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

type Point = tuple[float, float]

_MAX_TICK_INTERVALS = 6
_MAX_INDEX_TICKS = 12

# In pixels.
PLOT_SIZE = 260
_MARGIN = 34
_CHARACTER_WIDTH = 6.6
_TEXT_HEIGHT = 12
_ROW_HEIGHT = 20
_LABEL_OFFSET = 13
_LABEL_GAP = 2


@dataclass(frozen=True)
class Shape:
    """`kind` is its CSS class. A line has two `points`, and a marker or a `text` is at the last."""

    kind: str
    points: tuple[Point, ...]
    text: str = ""


@dataclass(frozen=True)
class Figure:
    caption: str
    width: float
    height: float
    shapes: list[Shape]


def plot_number_line(caption: str, values: dict[str, float]) -> Figure | None:
    """Returns an arrow for each of `values`, in a row with its label; or None if there is only one or all are 0."""
    low, high = min(0, *values.values()), max(0, *values.values())
    if low == high or len(values) < 2:
        return None
    left = 16 + _CHARACTER_WIDTH * max(map(len, values))
    bottom = _ROW_HEIGHT * (len(values) + 1)

    def project_value(value: float) -> float:
        return left + (value - low) / (high - low) * (PLOT_SIZE - 2 * _MARGIN)

    shapes = []
    for tick in _choose_ticks(low, high):
        x = project_value(tick)
        shapes.append(Shape(_get_grid_kind(tick), ((x, 6), (x, bottom - 6))))
        shapes.append(Shape("tick", ((x, bottom + 4),), _format_tick(tick)))
    for row, (label, value) in enumerate(values.items(), 1):
        y = _ROW_HEIGHT * row
        shapes.append(Shape("arrow" if value else "dot", ((project_value(0), y), (project_value(value), y))))
        shapes.append(Shape("label", ((left - 12 - _measure_half_width(label), y),), label))
    return Figure(caption, left + PLOT_SIZE - _MARGIN - 12, bottom + 14, shapes)


def plot_series(caption: str, values: Sequence[float]) -> Figure:
    """Returns a line chart of two or more non-negative `values` against their indices. Their maximum is positive."""
    bottom, maximum = PLOT_SIZE * 0.7, max(values)
    interval_count = len(values) - 1
    xs = list(accumulate([(PLOT_SIZE - 1.5 * _MARGIN) / interval_count] * interval_count, initial=_MARGIN))

    def project_value(value: float) -> float:
        return bottom - value / maximum * (bottom - _TEXT_HEIGHT)

    shapes = []
    for tick in _choose_ticks(0, maximum):
        y = project_value(tick)
        shapes.append(Shape(_get_grid_kind(tick), ((xs[0], y), (xs[-1], y))))
        shapes.append(Shape("tick", ((16, y),), _format_tick(tick)))
    for index in range(0, len(xs), 1 + len(xs) // _MAX_INDEX_TICKS):
        shapes.append(Shape("tick", ((xs[index], bottom + 14),), str(index)))
    points = list(zip(xs, map(project_value, values), strict=True))
    shapes += [Shape("trace", segment) for segment in pairwise(points)]
    shapes += [Shape("dot", (point,)) for point in points]
    return Figure(caption, PLOT_SIZE, bottom + 26, shapes)


class PlanePlot:
    """A square around the origin that contains `points`. Both axes have one scale, which preserves angles."""

    def __init__(self, points: Sequence[Point]) -> None:
        self.radius = radius = max(abs(coordinate) for point in points for coordinate in point) or 1.0
        self._shapes: list[Shape] = []
        self._labels: list[Shape] = []
        for tick in _choose_ticks(-radius, radius):
            self.add_shape(_get_grid_kind(tick), (tick, -radius), (tick, radius))
            self.add_shape(_get_grid_kind(tick), (-radius, tick), (radius, tick))
            x, y = self._project_point((tick, tick))
            for position in ((x, PLOT_SIZE - 8), (10, y)):
                self._shapes.append(Shape("tick", (position,), _format_tick(tick)))

    def _project_point(self, point: Point) -> Point:
        x, y = point
        scale = (PLOT_SIZE / 2 - _MARGIN) / self.radius
        return PLOT_SIZE / 2 + x * scale, PLOT_SIZE / 2 - y * scale

    def add_shape(self, kind: str, *points: Point) -> None:
        """Adds a shape of this `kind` at `points`, which are in data coordinates."""
        self._shapes.append(Shape(kind, tuple(map(self._project_point, points))))

    def add_label(self, point: Point, text: str) -> None:
        """Adds `text` near `point`, inside the horizontal bounds and not overlapping another label."""
        half_width = _measure_half_width(text)
        x, y = self._project_point(point)
        offset = -_LABEL_OFFSET if point[1] >= 0 else _LABEL_OFFSET  # away from the horizontal axis
        has_space = 2 * _LABEL_OFFSET < y + 2 * offset < PLOT_SIZE - 2 * _LABEL_OFFSET
        x = min(max(x, half_width + _LABEL_GAP), PLOT_SIZE - half_width - _LABEL_GAP)
        y += offset
        while any(_is_overlapping(label, (x, y), half_width) for label in self._labels):
            y += offset if has_space else -offset
        self._labels.append(Shape("label", ((x, y),), text))

    def build_figure(self, caption: str) -> Figure:
        """Returns the figure with `caption`, in which the labels are drawn last."""
        return Figure(caption, PLOT_SIZE, PLOT_SIZE, self._shapes + self._labels)


def _measure_half_width(text: str) -> float:
    return _CHARACTER_WIDTH * len(text) / 2


def _is_overlapping(label: Shape, centre: Point, half_width: float) -> bool:
    """Returns whether `label` overlaps a text that extends `half_width` to each side of `centre`."""
    ((label_x, label_y),), (x, y) = label.points, centre
    min_distance = half_width + _measure_half_width(label.text) + _LABEL_GAP
    return abs(x - label_x) < min_distance and abs(y - label_y) < _TEXT_HEIGHT


def _choose_ticks(low: float, high: float) -> list[float]:
    """Returns the multiples in `low..high` of a round interval, of which at most `_MAX_TICK_INTERVALS` fit."""
    magnitude = 10.0 ** math.floor(math.log10((high - low) / _MAX_TICK_INTERVALS))
    candidates = (magnitude * multiple for multiple in (1, 2, 5, 10))
    interval = next(candidate for candidate in candidates if (high - low) / candidate <= _MAX_TICK_INTERVALS)
    return [interval * index for index in range(math.ceil(low / interval), math.floor(high / interval) + 1)]


def _get_grid_kind(tick: float) -> str:
    return "grid" if tick else "axis"


def _format_tick(tick: float) -> str:
    return f"{tick:.3g}".replace("-", "−")
