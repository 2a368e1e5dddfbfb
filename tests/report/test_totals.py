"""The counts of steps and displays in the summary."""

import json
from dataclasses import replace

import pytest

from checker.driver.check import Options, check_text
from checker.driver.results import Results
from checker.report import FORMATS, render_report
from checker.report.totals import format_summary


def set_display_counts(results, *display_counts):
    (file,) = results.files
    return replace(results, files=tuple(replace(file, displays=counts) for counts in display_counts))


@pytest.mark.parametrize("report_format", ["text", "github", "markdown", "html"])
def test_adds_display_counts_of_all_files(mixed_results, report_format):
    counts = {"checked": 1, "skipped": 2, "outside": 3, "unread": 4}
    report = render_report(report_format, set_display_counts(mixed_results, counts, counts))
    assert "2 displays checked, 8 unread, 4 skipped, 6 outside any theorem" in report


def test_omits_zero_unread_count(mixed_results):
    results = set_display_counts(mixed_results, {"checked": 1, "skipped": 0, "outside": 0, "unread": 0})
    assert format_summary(results).endswith("; 1 display checked, 0 skipped, 0 outside any theorem")
    assert "display" not in format_summary(mixed_results)


def test_selection_does_not_report_all_displays_as_checked(mixed_results):
    results = set_display_counts(mixed_results, {"checked": 5, "skipped": 0, "outside": 0, "unread": 0})
    assert "; 5 displays read, " in format_summary(replace(results, only=("valid",)))


def test_counts_links_expected_failures_and_errors(check_source):
    results = check_source("let t : real\nstep 0 <= t^2 < t^2 + 1\nstep t > 0  expect refuted\nstep undeclared > 0")
    assert format_summary(results) == "FAILED: 3 steps: 2 certified, 1 expected failure; 1 error"


def test_side_condition_of_assumption_is_not_counted_as_step(check_source):
    results = check_source("let t : real\nstep t^2 >= 0\nassume 1 / t > 0")
    assert format_summary(results) == "FAILED: 1 step and 1 side condition: 1 certified, 1 undefined"
    assert json.loads(render_report("json", results))["summary"]["steps"] == len(results.steps) == 2


def test_counts_only_selected_steps():
    text = "theorem first:\n  step 1 < 2 < 3\ntheorem second:\n  step 2 < 1\n"
    results = check_text(text, "input.proof", Options(cache=None, jobs=1, only=("first",)))
    assert format_summary(results) == "passed: 2 steps: 2 certified"


def test_summary_without_steps():
    assert format_summary(Results(())) == "passed: 0 steps"


@pytest.mark.parametrize("report_format", FORMATS)
def test_renders_step_that_uses_omitted_claim(check_source, report_format):
    """The results omit a certified claim from the justification of a row, although later steps use it."""
    results = check_source("let t : real\nassume t > 1\nstep reason: t^3 > 1\nstep goal: 2 t^3 > 2  by reason")
    (file,), (theorem,) = results.files, results.theorems
    reason, goal = theorem.steps
    assert reason.obligation in goal.derivation.dependencies
    results = replace(results, files=(replace(file, theorems=(replace(theorem, steps=(goal,)),)),))
    report = render_report(report_format, results)
    assert "1 step" in report or '"steps": 1' in report or 'tests="1"' in report
    assert 'href="#"' not in report
    if report_format == "html":  # the graph links the step to the assumption of the omitted claim
        assert '<a class="node assumption" href="#assumption-1">' in report
