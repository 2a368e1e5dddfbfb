"""The JSON and text reports of `stepcheck perceptron`."""

from collections.abc import Iterator, Mapping
from decimal import ROUND_CEILING, ROUND_FLOOR
from fractions import Fraction
from math import floor
from typing import Any

from checker.perceptron.algorithm import Trace
from checker.perceptron.formatting import (
    bound_square_root,
    format_count,
    format_exact_vector,
    format_number,
    format_vector,
)
from checker.perceptron.margins import Margin, Overlap
from checker.perceptron.result import TrainingResult

JSON_VERSION = 1
HEADING_WIDTH = 11
MAX_WITNESS_TERMS = 12  # for each class, in the text report

type Field = tuple[str, str]  # the heading and the text of one line


def build_json_report(result: TrainingResult) -> dict[str, Any]:
    """Returns `result` as JSON data, in which a rational number is a string."""
    dataset, separation, trace = result.dataset, result.separation, result.trace
    common = {
        "version": JSON_VERSION,
        "rows": len(dataset.line_numbers),
        "features": dataset.feature_names,
        "ignored": dataset.ignored_names,
        "label": dataset.label_name,
        "positive": dataset.positive_class,
        "negative": dataset.negative_classes,
        "radius": str(bound_square_root(result.squared_radius, round_up=True)),
        "squared_radius": str(result.squared_radius),
        "separable": isinstance(separation, Margin),
    }
    if isinstance(separation, Overlap):
        null_fields = dict.fromkeys(("updates", "weights", "bias", "bounds"))
        return {**common, **null_fields, "witness": _encode_witness(result, separation)}
    assert trace
    weights, offset = result.split_weights(trace.final_weights)
    return {
        **common,
        "outcome": trace.outcome,
        "updates": len(trace.update_indices),
        "passes": trace.pass_count,
        "weights": format_exact_vector(weights),
        "bias": str(offset),
        "margin": str(bound_square_root(separation.squared_margin, round_up=False)),
        "squared_margin": str(separation.squared_margin),
        "best_margin_at_most": str(bound_square_root(separation.squared_upper_bound, round_up=True)),
        "margin_separator": format_exact_vector(separation.separator),
        "bounds": {name: None if value is None else str(value) for name, value in result.bounds.items()},
    }


def _encode_witness(result: TrainingResult, overlap: Overlap) -> dict[str, Any]:
    """Returns the JSON data of `overlap`, with the line numbers of the data set of `result`."""

    def encode_terms(coefficients: Mapping[int, Fraction]) -> list[dict[str, Any]]:
        line_numbers = result.dataset.line_numbers
        return [{"row": line_numbers[index], "share": str(value)} for index, value in coefficients.items()]

    point, positive, negative = result.make_witness(overlap)
    return {"point": format_exact_vector(point), "positive": encode_terms(positive), "negative": encode_terms(negative)}


def format_report_lines(result: TrainingResult) -> list[str]:
    """Returns the lines of the text report of `result`."""
    fields = list(_describe_dataset(result))
    if isinstance(result.separation, Overlap):
        fields += _describe_overlap(result, result.separation)
    else:
        fields += _describe_training(result, result.separation)
    return [heading.ljust(HEADING_WIDTH) + text for heading, text in fields]


def _describe_dataset(result: TrainingResult) -> Iterator[Field]:
    """Yields the fields that say how the table of `result` was read."""
    dataset = result.dataset
    row_count = len(dataset.line_numbers)
    shape = f"{format_count(row_count, 'row')}, {format_count(len(dataset.feature_names), 'feature')}"
    if dataset.ignored_names:
        shape += f"; left out: {', '.join(dataset.ignored_names)}"
    yield "data", shape
    positive_count = int((dataset.points.labels > 0).sum())
    negative_name = repr(dataset.negative_classes[0]) if len(dataset.negative_classes) == 1 else "the rest"
    positive = f"{dataset.positive_class!r} (+1, {format_count(positive_count, 'row')})"
    negative = f"{negative_name} (-1, {format_count(row_count - positive_count, 'row')})"
    yield "classes", f"{dataset.label_name}: {positive} against {negative}"


def _describe_overlap(result: TrainingResult, overlap: Overlap) -> Iterator[Field]:
    """Yields the fields of a `result` whose classes have this `overlap`."""
    point, positive, negative = result.make_witness(overlap)
    if result.variant.bias:
        yield "result", "not separable: a point lies in the convex hulls of both classes"
    else:
        yield "result", "not separable through the origin: both classes give one point, with shares that total 1"
    yield "point", format_vector(point)
    line_numbers = result.dataset.line_numbers
    for heading, coefficients in ("positive", positive), ("negative", negative):
        terms = [f"{format_number(value)} × row {line_numbers[index]}" for index, value in coefficients.items()]
        if len(terms) > MAX_WITNESS_TERMS:
            terms[MAX_WITNESS_TERMS:] = [f"{len(terms) - MAX_WITNESS_TERMS} more"]
        yield heading, " + ".join(terms) or "0"
    yield "", "The perceptron would never stop, and was not run. --format json has the exact shares."


def _describe_training(result: TrainingResult, margin: Margin) -> Iterator[Field]:
    """Yields the fields of a `result` whose classes are separable with this `margin`."""
    trace = result.trace
    assert trace
    weights, offset = result.split_weights(trace.final_weights)
    yield "result", f"separable; {_describe_outcome(trace, result.dataset.line_numbers)}"
    yield "updates", f"{len(trace.update_indices):,} in {format_count(trace.pass_count, 'pass', 'passes')}"
    yield "weights", format_vector(weights)
    yield "bias", format_number(offset)
    radius = bound_square_root(result.squared_radius, round_up=True)
    yield "radius", f"{format_number(radius)} (squared: {format_number(result.squared_radius)})"
    optimality = "the best"
    if margin.squared_margin != margin.squared_upper_bound:
        upper_bound = bound_square_root(margin.squared_upper_bound, round_up=True)
        optimality += f" is at most {format_number(upper_bound, ROUND_CEILING)}"
    lower_bound = bound_square_root(margin.squared_margin, round_up=False)
    yield "margin", f"{format_number(lower_bound, ROUND_FLOOR)}, verified exactly ({optimality})"
    for index, (theorem, bound) in enumerate(result.bounds.items()):
        heading = "bounds" if index == 0 else ""
        if bound is None:
            yield heading, f"{theorem}: does not cover this variant"
        else:
            yield heading, f"{theorem}: at most {format_count(floor(bound), 'update')} (certified)"


def _describe_outcome(trace: Trace, line_numbers: list[int]) -> str:
    """Returns how `trace` ended. `line_numbers` gives the row of each example."""
    if trace.misclassified_index is not None:
        return f"the perceptron stalled with row {line_numbers[trace.misclassified_index]} misclassified"
    if trace.outcome == "cycling":
        return f"the perceptron cycles, with a period of {format_count(trace.period, 'update')}"
    if trace.outcome == "capped":
        return f"the perceptron had not stopped at the cap of {len(trace.update_indices):,} updates (see --max-updates)"
    return "the perceptron stopped at a separator"
