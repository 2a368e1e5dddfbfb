"""Selects what to plot of an example: its vectors, or the data and the weights of a run."""

import math
import re
from collections.abc import Sequence
from fractions import Fraction
from itertools import islice, pairwise

from checker.certificate.description import ValueText
from checker.driver.results import Example, Table
from checker.evaluate.intervals import compute_enclosure
from checker.evaluate.witness import get_result_sort
from checker.kernel.normal import normalize_term
from checker.kernel.sorts import is_vector
from checker.kernel.statements import Assume
from checker.report.html.plots import Figure, PlanePlot, Point, plot_number_line, plot_series
from checker.syntax import Loader
from checker.theories.gradients import is_gradient_name
from checker.theories.names import strip_suffix
from checker.theories.sets import PROJECTION

type _Vector = tuple[float, ...]

_MAX_ARROWS = 12
_MAX_NAMES_PER_LABEL = 2
_MIN_SERIES_LENGTH = 4
_ENCLOSURE_PRECISION = 20
_MIN_MAGNITUDE, _MAX_MAGNITUDE = 1e-100, 1e100  # so that squares and quotients of coordinates are finite
_RATIONAL = re.compile(r"[-+]?\d+(/\d+)?")


def build_figures(example: Example) -> list[Figure]:
    """Returns the figures of `example`. Vectors are plotted only in one or two dimensions, and in a float's range."""
    try:
        figures = _plot_run(example.tables) or _plot_vectors(example), _plot_norm_growth(example.tables)
    except OverflowError:
        return []
    return [figure for figure in figures if figure]


def _plot_vectors(example: Example) -> Figure | None:
    """Returns the plot of the vectors of `example`, or None if they have none that is informative."""
    names_by_vector = _group_vector_names(example)
    labels = {vector: _format_label(names) for vector, names in islice(names_by_vector.items(), _MAX_ARROWS)}
    if not any(map(any, labels)):
        return None
    subject = "The first vectors" if len(names_by_vector) > _MAX_ARROWS else "The vectors"
    if len(next(iter(labels))) == 1:
        if len(labels) <= 2:
            return None
        return plot_number_line(f"{subject}, on a line.", {label: x for (x,), label in labels.items()})
    plot = PlanePlot([(x, y) for x, y in labels])
    for (x, y), label in labels.items():
        plot.add_shape("arrow" if x or y else "dot", (0, 0), (x, y))
        plot.add_label((x, y), label)
    return plot.build_figure(f"{subject}, in the plane.")


def _group_vector_names(example: Example) -> dict[_Vector, list[str]]:
    """Returns the names of the values of `example` that are vectors of two dimensions, or else of one, by vector."""
    symbols = example.witness.values if example.witness else {}
    vector_symbol_names = {strip_suffix(symbol.name) for symbol in symbols if is_vector(get_result_sort(symbol))}
    names_by_vector: dict[_Vector, list[str]] = {}
    for name, value in example.values.items():
        head, _, arguments = name.partition("(")
        has_vector_sort = head in vector_symbol_names or is_gradient_name(head) or (head == PROJECTION and arguments)
        if has_vector_sort and 0 < len(vector := _parse_vector(value)) <= 2:
            names_by_vector.setdefault(vector, []).append(name)
    dimension = max(map(len, names_by_vector), default=0)
    return {vector: names for vector, names in names_by_vector.items() if len(vector) == dimension}


def _format_label(names: Sequence[str]) -> str:
    """Returns the label of the vector that has all `names`."""
    label = " = ".join(names[:_MAX_NAMES_PER_LABEL])
    return f"{label} = …" if len(names) > _MAX_NAMES_PER_LABEL else label


def _plot_run(tables: Sequence[Table]) -> Figure | None:
    """Returns the plot of the examples and the weights in `tables`, or None unless they have one or two dimensions."""
    examples, weights = list(map(_parse_vector, _get_column(tables, "example"))), _parse_weights(tables)
    dimensions = {len(vector) for vector in (*examples, *weights)}
    if dimensions == {1}:
        values = {f"example {number}": x for number, (x,) in enumerate(examples[:_MAX_ARROWS], 1)}
        for update_count, (x,) in enumerate(weights[:_MAX_ARROWS]):
            values[f"w after {update_count}" if update_count else "w at first"] = x
        return plot_number_line("The examples and the weights, on a line.", values)
    if dimensions == {2}:
        points, path = [(x, y) for x, y in examples], [(x, y) for x, y in weights]
        return _plot_planar_run(points, _get_column(tables, "label"), path)
    return None


def _plot_planar_run(points: Sequence[Point], classes: Sequence[ValueText], path: Sequence[Point]) -> Figure:
    """Returns the plot of `points` by their `classes`, the `path` of the weights, and the final decision boundary."""
    plot = PlanePlot([*points, *path])
    caption = "The examples, by class (● +1, □ −1)"
    if path:
        caption += ", and the path of the weights"
    if path and any(path[-1]):
        scale = plot.radius / math.hypot(*path[-1])
        x, y = (coordinate * scale for coordinate in path[-1])
        plot.add_shape("boundary", (-y, x), (y, -x))
        caption += "; the dashed line is orthogonal to the last"
    for start, end in pairwise(path):
        plot.add_shape("dot" if start == end else "path", start, end)
    for number, (point, point_class) in enumerate(zip(points, classes, strict=False), 1):
        plot.add_shape("negative" if str(point_class).startswith("-") else "positive", point)
        plot.add_label(point, str(number))
    if path:
        for point, text in {path[0]: "start", path[-1]: "last w"}.items():
            plot.add_label(point, text)
    return plot.build_figure(f"{caption}.")


def _plot_norm_growth(tables: Sequence[Table]) -> Figure | None:
    """Returns the chart of the squared norms of the weights in `tables`, or None if there are too few."""
    squared_norms = [sum(x * x for x in vector) for vector in _parse_weights(tables)]
    if len(squared_norms) < _MIN_SERIES_LENGTH or not 0 < max(squared_norms) < math.inf:
        return None
    return plot_series("‖w‖² against the number of updates.", squared_norms)


def _parse_weights(tables: Sequence[Table]) -> list[_Vector]:
    """Returns the initial weights in `tables`, and those after each update."""
    return list(map(_parse_vector, [*_get_column(tables, "w before")[:1], *_get_column(tables, "w after")]))


def _get_column(tables: Sequence[Table], name: str) -> list[ValueText]:
    return [row[table.columns.index(name)] for table in tables if name in table.columns for row in table.rows]


def _parse_vector(value: ValueText) -> _Vector:
    """Returns the approximate coordinates of `value`, or () unless it is a vector of numbers that can be plotted."""
    if isinstance(value, str):
        return ()
    coordinates = []
    for entry in value:
        coordinate = _parse_number(entry) if isinstance(entry, str) else None
        if coordinate is None or not (coordinate == 0 or _MIN_MAGNITUDE < abs(coordinate) < _MAX_MAGNITUDE):
            return ()
        coordinates.append(coordinate)
    return tuple(coordinates)


def _parse_number(text: str) -> float | None:
    """Returns the approximate value of the constant expression `text`, or None if it is not one."""
    if _RATIONAL.fullmatch(text) and not text.endswith("/0"):
        return float(Fraction(text))
    match Loader(()).load_text(f"assume {text} > 0", "value").module.body:
        case [Assume(formula)] if formula.op == "gt":
            bounds = compute_enclosure(normalize_term(formula.args[0]), _ENCLOSURE_PRECISION)
            return float(bounds[0]) if bounds else None
    return None
