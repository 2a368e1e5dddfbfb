import json
import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from checker.driver.check import Options, check_paths
from checker.driver.results import Problem, Results
from checker.report import FORMATS, render_report
from checker.report.diagnosis import group_failures
from checker.report.text import format_diagnostic


def replace_step(results, index, **changes):
    (file,) = results.files
    target = results.steps[index]
    theorems = [
        replace(theorem, steps=tuple(replace(step, **changes) if step is target else step for step in theorem.steps))
        for theorem in file.theorems
    ]
    return replace(results, files=(replace(file, theorems=tuple(theorems)),))


def test_json_has_documented_keys(mixed_results):
    report = json.loads(render_report("json", mixed_results))
    assert report["version"] == 1 and report["errors"] == [] and not report["passed"]
    assert [step["line"] for step in report["steps"]] == [7, 8, 9, 10, 12, 18, 19, 28, 29, 30, 31]
    refuted, proved = report["steps"][1], report["steps"][9]
    assert (
        refuted.items()
        >= {
            "file": "verdicts.proof",
            "theorem": "failures",
            "label": "(2)",
            "claim": "‖a + b‖² = ‖a‖² + ‖b‖²",
            "verdict": "refuted",
            "passed": False,
            "certified": False,
            "uses": [],
            "difference": "2 <a, b>",
        }.items()
    )
    assert refuted["counterexample"]["a"] in (["2"], ["-2"]) and isinstance(refuted["counterexample"]["t"], str)
    assert proved["uses"][:2] == ["rate", "(7)"] and proved["certified"] and proved["counterexample"] is None
    assert [theorem["assumptions"] for theorem in report["theorems"]] == ["consistent", "contradictory", "consistent"]
    assert (report["summary"]["refuted"], report["summary"]["expected"]) == (2, 1)


def test_text_has_line_for_each_step(mixed_results):
    listing = render_report("text", mixed_results).partition("\nverdicts.proof:8:")[0]
    assert re.findall(r"^  (\S) +(\d+) ", listing, re.M) == [
        *[("✓", "7"), ("✗", "8"), ("✗", "9"), ("✗", "10"), ("◇", "12"), ("✗", "18"), ("✗", "19")],
        *[("✓", str(line)) for line in range(28, 32)],
    ]
    assert "unused: redundant" in listing and "big and small cannot hold together" in listing


def test_diagnostic_shows_source_line_values_and_difference(mixed_results):
    lines = format_diagnostic(mixed_results, mixed_results.steps[1]).split("\n")
    assert lines[0].startswith("verdicts.proof:8:25: refuted: step (2)")
    assert lines[1] == "  8 |   step (2): ||a + b||^2 = ||a||^2 + ||b||^2"
    assert lines[2].index("^") == lines[1].index("=")
    assert [line.split(":")[0].strip() for line in lines[3:8]] == [
        "claim",
        "values",
        "sides",
        lines[6].strip(),
        "difference",
    ]
    assert lines[7].endswith("left − right = 2 ⟨a, b⟩")


def test_groups_consequences_under_first_failure(mixed_results):
    groups = [
        (failure.step.line, [step.line for step in failure.consequences])
        for failure in group_failures(mixed_results.steps)
    ]
    assert groups == [(8, [9]), (10, []), (18, [19])]
    text = render_report("text", mixed_results)
    assert "verdicts.proof:9:" not in text and "first fault: verdicts.proof:8:25" in text


def test_caret_accounts_for_tabs_and_wide_characters(check_source):
    results = check_source("let 向, t : real\nstep\t向 > t")
    source, caret_line = format_diagnostic(results, results.steps[0]).split("\n")[1:3]
    assert caret_line.index("^") == source.index(">") + 1


def test_truncates_long_line_around_caret(check_source):
    results = check_source("let t : real\nstep t" + " + t" * 200 + " > 0" + " + t" * 200)
    source, caret_line = format_diagnostic(results, results.steps[0]).split("\n")[1:3]
    assert len(source) < 250 and caret_line.index("^") == source.index(">")


def test_unknown_step_lists_methods_and_citations(mixed_results):
    results = replace_step(
        mixed_results, 9, verdict="unknown", passed=False, certified=False, tried=("induction",), derivation=None
    )
    text = format_diagnostic(results, results.steps[9])
    assert re.search(r"tried: +induction", text) and "(7)" in text and "split it into a chain" in text


def test_uncertified_step_is_not_reported_as_certified(mixed_results):
    results = replace_step(mixed_results, 0, certified=False)
    for report_format in ("text", "markdown", "html"):
        report = render_report(report_format, results)
        assert "proved, not certified" in report and "4 certified, 1 proved but not certified" in report


def test_unexpected_proof_is_failure(check_source):
    results = check_source("step 1 < 2  expect refuted")
    assert "but it was expected to be refuted" in render_report("text", results)
    assert ElementTree.fromstring(render_report("junit", results)).get("failures") == "1"


def test_colour_only_adds_escape_sequences(mixed_results):
    coloured = render_report("text", mixed_results, colour=True)
    assert "\x1b[31m" in coloured
    assert re.sub(r" *$", "", re.sub(r"\x1b\[\d+m", "", coloured), flags=re.M) == render_report("text", mixed_results)


def test_text_shows_run_as_tables(run_results):
    text = render_report("text", run_results)
    assert re.search(r"k +\| w before \| i \| score \| w after\n +0 +\| \[", text) and "the data set" in text


def test_junit_totals_match_cases(mixed_results):
    root = ElementTree.fromstring(
        render_report("junit", replace(mixed_results, errors=(Problem("b.proof", 3, 9, "no"),)))
    )
    assert [root.get(total) for total in ("tests", "failures", "errors")] == ["12", "5", "1"]
    names = [(case.get("classname"), case.get("name")) for case in root.iter("testcase")]
    assert len(set(names)) == len(names)
    assert "2 ⟨a, b⟩" in next(root.iter("failure")).text


def test_github_annotates_failures_before_consequences(mixed_results):
    *annotations, last = render_report("github", mixed_results).splitlines()
    lines = [
        re.match(r"::error file=verdicts\.proof,line=(\d+),col=\d+,title=[^:,]+::", line)[1] for line in annotations
    ]
    assert lines == ["8", "10", "18", "9", "19"] and last.startswith("stepcheck FAILED")


def test_markdown_has_row_for_each_step(check_source):
    page = MarkdownIt("js-default", {"html": True}).render(
        render_report("markdown", check_source("let t : real\nstep |t| >= 0"))
    )
    assert re.search(r"<td><code>\|t\| ≥ 0</code></td>\n<td>✓ certified</td>", page)


def test_notebook_location_has_cell(tmp_path):
    source = ["<!-- stepcheck: theorem t; let t : real -->\n", "$$t > 0$$\n"]
    cells = [{"cell_type": "code", "source": []}, {"cell_type": "markdown", "source": source}]
    (tmp_path / "n.ipynb").write_text(json.dumps({"nbformat": 4, "cells": cells}))
    results = check_paths([tmp_path / "n.ipynb"], Options(cache=None))
    assert re.search(r"n\.ipynb:cell 2:2:\d+: refuted.*\n  2 \| \$\$t > 0\$\$", render_report("text", results))
    assert "line=" not in render_report("github", results)


@pytest.mark.parametrize("report_format", FORMATS)
def test_reports_errors_and_alarms_without_steps(report_format):
    report = render_report(
        report_format, Results((), (Problem("a.proof", 0, 0, "unreadable"),), alarms=(Problem("b", 1, 1, "violated"),))
    )
    assert "unreadable" in report and "violated" in report and report.endswith("\n")


def test_rejects_unknown_format(mixed_results):
    with pytest.raises(ValueError, match="unknown report format 'phrases'"):
        render_report("phrases", mixed_results)
