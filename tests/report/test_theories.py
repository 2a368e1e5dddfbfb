"""Reports of counterexamples and proofs with probability, spaces, finite sets, declared norms and derivatives."""

import json
from fractions import Fraction
from math import sumprod

import pytest

from checker.driver.results import Example
from checker.kernel.axioms import AXIOMS
from checker.report import render_report
from checker.report.diagnosis import build_notes
from checker.report.explain.derivatives import compute_derivatives
from checker.report.explain.explanation import explain_step
from checker.report.explain.summaries import AXIOM_DESCRIPTIONS
from checker.report.html.figures import build_figures
from checker.report.phrases import format_phrase
from checker.syntax import Loader, show


@pytest.fixture(scope="module")
def results(check_source):
    return check_source("""
        theorem conditioning:
          let X : random real
          let F : filtration
          step E[X | F(1)] = E[X | F(0)]    expect refuted
          step E[E[X | F(1)]] = E[X]
        theorem sets:
          let S : finset
          let K : nat -> finset
          step card(union(S, K(1))) = card(S) + card(K(1))    expect refuted
        theorem spaces:
          let d, m : nat
          let x : vector(d)
          let y : vector(m)
          assume d = 1 and m = 2 and x != 0
          step ||y||_1 = ||y||    expect refuted
        theorem norms:
          let ||.|| : norm
          let x : vector
          step ||x||_2 >= 0
          step ||x|| = ||x||_2    expect refuted
        theorem slope:
          let t : real
          assume t > 0
          step diff(t/(1 + t), t) = 1/(1 + t)    expect refuted
    """)


def get_steps(results, theorem):
    return [step for step in results.steps if step.theorem == theorem]


def test_table_of_outcomes_gives_conditional_means(results):
    step, _ = get_steps(results, "conditioning")
    [table] = next(note.tables for note in build_notes(step) if note.heading == "outcomes")
    rows = {name: cells for name, *cells in table.rows}
    weights, values = (list(map(Fraction, rows[name])) for name in ("P(outcome)", "X"))
    assert sum(weights) == 1 and table.columns == ("outcome", *map(str, range(1, len(weights) + 1)))
    for cell, mean in zip(rows["F(0)"], rows["E[X | F(0)]"], strict=True):
        masses = [weight * (other == cell) for weight, other in zip(weights, rows["F(0)"], strict=True)]
        assert sumprod(masses, values) == Fraction(mean) * sum(masses)
    assert rows["E[X | F(1)]"] != rows["E[X | F(0)]"]


@pytest.mark.parametrize("report_format", ["text", "markdown", "junit", "html", "json"])
def test_format_shows_weights_and_derivative(results, report_format):
    report = render_report(report_format, results)
    assert "P(outcome)" in report and "derivative" in report.lower()
    assert "#" not in report or report_format in ("markdown", "html")


def test_finite_set_is_listed_without_its_bound(results):
    values = get_steps(results, "sets")[0].counterexample.values
    first, second = (set(values[name].strip("{}").split(", ")) for name in ("S", "K(1)"))
    assert first & second - {""} and not any("bound" in name for name in values)


def test_plot_has_vectors_of_one_dimension(results):
    example = get_steps(results, "spaces")[0].counterexample
    assert [len(example.values[name]) for name in "xy"] == [1, 2]
    [figure] = build_figures(example)
    assert "y" in {shape.text for shape in figure.shapes} and "x" not in {shape.text for shape in figure.shapes}
    assert not build_figures(Example({"X": ["1", "2"]}))


def test_declared_norm_is_named_and_distinct_from_euclidean(results):
    steps = [step for step in json.loads(render_report("json", results))["steps"] if step["theorem"] == "norms"]
    assert [step["claim"] for step in steps] == ["‖x‖₂ ≥ 0", "‖x‖ = ‖x‖₂"]
    assert "||p||_" in steps[1]["counterexample"]["||p||"]


def test_false_derivative_shows_correct_one(results):
    [note] = [note for note in build_notes(get_steps(results, "slope")[0]) if note.heading == "derivative"]
    assert format_phrase(note.lines[0]) in ("diff(t/(1 + t), t) = 1/(t + 1)²", "diff(t/(1 + t), t) = 1/(1 + t)²")


@pytest.mark.parametrize(
    ("derivative", "expected"),
    [
        ("diff(t log(t), t)", {"log(t) + 1"}),
        ("diff(<x, y>^2, x)", {"2 <x, y> y", "2 <y, x> y"}),
        ("diff(||x||^2 + x[1], x[1])", {"2 x[1] + 1"}),
        ("diff(sum(x[i]^3 for i in 1..d), x[1])", {"3 x[1]^2"}),
    ],
)
def test_simplifies_derivative(derivative, expected):
    text = f"let t : real\nlet d : nat\nlet x, y : vector(d)\nstep {derivative} = 0"
    [(_, simplified)] = compute_derivatives(Loader(()).load_text(text).module.body[-1].formula)
    assert show(simplified, "ascii") in expected


def test_explanation_names_tower_rule(results):
    _, step = get_steps(results, "conditioning")
    assert "tower rule" in " ".join(format_phrase(line.phrase) for line in explain_step(step))


def test_only_routine_axioms_have_no_description():
    routine = {"congruence", "induction", "trichotomy", "inverse", "norm", "dimension", "extensional"}
    assert AXIOMS.keys() - AXIOM_DESCRIPTIONS.keys() == routine
