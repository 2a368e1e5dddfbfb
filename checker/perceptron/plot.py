"""Plots a run: the quantity that each proof bounds, by update, and the decision boundary for two features."""

from io import BytesIO
from itertools import pairwise

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from checker.perceptron.algorithm import Trace
from checker.perceptron.examples import Vector
from checker.perceptron.margins import Margin, Overlap
from checker.perceptron.numerals import MAX_QUOTED_LENGTH
from checker.perceptron.result import TrainingResult
from checker.perceptron.screening import Floats, ScreenedExamples, compute_norm, scale_to_floats

MAX_SAMPLES = 2000  # of the weights along a run
MAX_MARKED_SAMPLES = 59  # a longer curve has no markers
MAX_VECTOR_POINTS = 999  # a larger scatter plot is rasterised
MAX_PLOTTED_VALUE = 10**100
MAX_LINEAR_RATIO = 10  # of the bound to the number of updates; above it the axes are logarithmic
MAX_VISIBLE_RATIO = 1e9  # of the initial distance to its change; above it only the change is plotted
BOUND_CURVE_SAMPLES = 200
PANEL_WIDTH_INCHES, PANEL_HEIGHT_INCHES = 5, 4.2
DOTS_PER_INCH = 130
BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#555555"
# A fixed salt makes SVG files reproducible.
STYLE = {"svg.fonttype": "none", "svg.hashsalt": "stepcheck", "legend.fontsize": "small"}
# `checker.commands.signatures` recognises a plot by this creator.
CREATOR = "stepcheck perceptron"
METADATA: dict[str, dict[str, str | None]] = {
    "svg": {"Creator": CREATOR, "Date": None},
    "png": {"Software": CREATOR},
    "pdf": {"Creator": CREATOR},
}


def render_plot(result: TrainingResult, image_format: str) -> bytes:
    """Returns the plot of `result` as a file in `image_format`, which is svg, png or pdf."""
    separation, trace = result.separation, result.trace
    has_point_panel = trace is None or len(result.dataset.feature_names) == 2
    panel_count = 2 if trace else 0
    if has_point_panel:
        panel_count += 1
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(PANEL_WIDTH_INCHES * panel_count, PANEL_HEIGHT_INCHES), layout="constrained")
        (panels,) = figure.subplots(1, panel_count, squeeze=False)
        if trace and isinstance(separation, Margin):
            update_counts, weights = _sample_weights(trace)
            _plot_norm_growth(panels[0], result, separation, update_counts, weights)
            _plot_distance(panels[1], result, separation, update_counts, weights)
        if has_point_panel:
            _plot_points(panels[-1], result)
        for panel in panels:
            panel.legend()
        file = BytesIO()
        figure.savefig(file, format=image_format, dpi=DOTS_PER_INCH, metadata=METADATA[image_format])
    return file.getvalue()


def _sample_weights(trace: Trace) -> tuple[Floats, Floats]:
    """Returns a sample of update counts of `trace`, and the weights after each over the rate, as in the theorems."""
    assert isinstance(trace.examples, ScreenedExamples)
    floats, update_count, rate = trace.examples.floats, len(trace.update_indices), float(trace.variant.rate)
    linear_samples = np.linspace(0, update_count, MAX_SAMPLES // 2)
    geometric_samples = np.geomspace(1, max(update_count, 1), MAX_SAMPLES // 2)
    counts = np.unique(np.concatenate([linear_samples, geometric_samples]).round().clip(0, update_count).astype(int))
    increments = [rate * floats[trace.update_indices[start:end]].sum(axis=0) for start, end in pairwise(counts)]
    weights = np.cumsum([np.array(trace.initial_weights, dtype=float), *increments], axis=0)
    return counts.astype(float), weights / (rate or 1)


def _get_line_style(update_counts: Floats) -> str:
    return ".-" if len(update_counts) <= MAX_MARKED_SAMPLES else "-"


def _plot_norm_growth(
    axes: Axes, result: TrainingResult, margin: Margin, update_counts: Floats, weights: Floats
) -> None:
    """Plots on `axes` the squared norm of `weights` by `update_counts`, between its upper and lower bounds."""
    axes.set(title="Norm growth: ‖w‖² between its two bounds", xlabel="updates n")
    axes.plot(
        update_counts, (weights**2).sum(axis=1), _get_line_style(update_counts), color=GREY, label="‖w‖²", zorder=3
    )
    bound = result.bounds["norm_growth"]
    if not bound or bound >= MAX_PLOTTED_VALUE:
        return
    is_logarithmic = bound > MAX_LINEAR_RATIO * update_counts[-1]
    if is_logarithmic:
        counts = np.geomspace(1, float(bound), BOUND_CURVE_SAMPLES)
    else:
        counts = np.linspace(0, float(bound), BOUND_CURVE_SAMPLES)
    upper_curve = counts * float(result.squared_radius)
    axes.plot(counts, upper_curve, color=ORANGE, label="above: nβ")
    axes.plot(counts, counts**2 * float(margin.squared_margin), color=BLUE, label="below: n²α²/‖w₀‖²")
    axes.plot(counts[-1], upper_curve[-1], "ko", label=f"they meet at the bound, {counts[-1]:,.6g}")
    if is_logarithmic:
        axes.set_xscale("log", nonpositive="mask")
        axes.set_yscale("log", nonpositive="mask")


def _plot_distance(axes: Axes, result: TrainingResult, margin: Margin, update_counts: Floats, weights: Floats) -> None:
    """Plots on `axes` the squared distance from `weights` to the scaled separator of `margin`, by `update_counts`."""
    axes.set(title="Distance: ‖ω − a ω_opt‖² falls by 1 or more", xlabel="updates k")
    initial_distance, squared_margin = result.bounds["distance"], float(margin.squared_margin)
    if not initial_distance or initial_distance >= MAX_PLOTTED_VALUE or not squared_margin:
        axes.plot([], [], " ", label="no bound to draw")
        return
    direction = scale_to_floats(margin.separator)
    target = direction / compute_norm(direction) * (float(result.squared_radius) + 1) / (2 * squared_margin**0.5)
    # The change is computed separately, because it may be far below the precision of the distance.
    change = ((weights - weights[0]) * (weights + weights[0] - 2 * target)).sum(axis=1)
    baseline = float(initial_distance)
    if initial_distance >= MAX_VISIBLE_RATIO * (1 - change.min()):
        axes.set(ylabel=f"change from {baseline:,.6g}")
        baseline = 0.0
    axes.plot(update_counts, baseline + change, _get_line_style(update_counts), color=GREY, label="‖ω(k) − a ω_opt‖²")
    axes.plot(update_counts, baseline - update_counts, color=ORANGE, label="above: its first value − k")


def _plot_points(axes: Axes, result: TrainingResult) -> None:
    """Plots on `axes` the first two features of the points of `result`, with the boundary or the overlap."""
    dataset = result.dataset
    points = dataset.points.floats[:, :2]
    if len(dataset.feature_names) == 1:
        points = np.pad(points, ((0, 0), (0, 1)))
    negative_name = dataset.negative_classes[0] if len(dataset.negative_classes) == 1 else "the rest"
    for label, name, colour, marker in (1, dataset.positive_class, BLUE, "o"), (-1, negative_name, ORANGE, "x"):
        x, y = points[dataset.points.labels == label].T
        legend = f"{label:+}: {_escape_label(name)}"
        axes.scatter(x, y, s=16, c=colour, marker=marker, label=legend, rasterized=len(x) > MAX_VECTOR_POINTS)
    x_name, y_name, *_ = [*dataset.feature_names, ""]
    axes.set(xlabel=_escape_label(x_name), ylabel=_escape_label(y_name))
    if isinstance(result.separation, Overlap):
        _plot_overlap(axes, result, result.separation, points)
        return
    assert result.trace
    axes.set(title="The boundary", xlim=axes.get_xlim(), ylim=axes.get_ylim())
    centre = points.mean(axis=0)
    _plot_boundary(axes, result, result.trace.final_weights, centre, "-", "perceptron")
    _plot_boundary(axes, result, result.separation.separator, centre, ":", "maximum margin")


def _plot_overlap(axes: Axes, result: TrainingResult, overlap: Overlap, points: Floats) -> None:
    """Plots on `axes` the common point of both classes, joined to each of the `points` that `overlap` combines."""
    common_point = np.array([*result.make_witness(overlap).point, 0][:2], dtype=float)
    for index in overlap.coefficients:
        axes.plot(*np.array([common_point, points[index]]).T, color=GREY, linewidth=0.6)
    axes.plot(*common_point, "k*", markersize=13, label="common to both classes")
    is_projection = len(result.dataset.feature_names) > 2
    axes.set(title="Not separable (the first two features)" if is_projection else "Not separable")


def _plot_boundary(
    axes: Axes, result: TrainingResult, weights: Vector, centre: Floats, line_style: str, label: str
) -> None:
    """Plots on `axes` the line on which `weights` score 0, anchored near `centre`, unless it is out of range."""
    normal, offset = result.split_weights(weights)
    max_entry = max(max(normal), -min(normal))
    if max_entry * MAX_PLOTTED_VALUE <= max(offset, -offset):
        return
    a, b, c = (float(entry / max_entry) for entry in (*normal, offset))  # the line a x + b y + c = 0
    anchor = centre - (centre @ (a, b) + c) / (a * a + b * b) * np.array([a, b])
    axes.axline(tuple(anchor), slope=-a / b if b else np.inf, color="k", linestyle=line_style, label=label)


def _escape_label(name: str) -> str:
    """Returns the user's `name`, truncated and escaped so that Matplotlib does not typeset it as mathematics."""
    printable = "".join(character if character.isprintable() else "?" for character in name[:MAX_QUOTED_LENGTH])
    return printable.replace("$", r"\$")
