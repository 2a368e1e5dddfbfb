"""`stepcheck audit` and `checker.audit_document`."""

import json
import re
from pathlib import Path

import pytest

import checker
from checker.audit import audit_text
from checker.driver.options import Options

DOCS = Path(__file__).parents[2] / "docs"
PAGE = r"""Hence $$(a - b)^2 = a^2 + 2ab + b^2.$$

Also $$c + 1 \le d.$$

Finally $$p \approx q <script>$$
"""


def test_example_gives_documented_output(write_file, run_stepcheck):
    write_file("notes.md", (DOCS / "examples/notes.md").read_text("utf-8"))
    [shown] = re.findall(r"^```console\n.*?\n(.*?)^```", (DOCS / "audit.md").read_text("utf-8"), re.M | re.S)
    status, output = run_stepcheck("audit", "notes.md", "--jobs", "1")
    assert status == 1
    assert [line for line in shown.splitlines() if line not in output] == []


def test_writes_every_format_and_replaces_own_report(write_file, run_stepcheck):
    write_file("page.md", PAGE)
    for name in ("text", "github", "markdown", "html", "json"):
        assert run_stepcheck("audit", "page.md", "--format", name, "--output", "report", "--jobs", "1")[0] == 1
        report = Path("report").read_text("utf-8")
        assert "a sign changed" in report
        assert "q <script>" not in report or name != "html"
    data = json.loads(report)
    assert [(step["line"], step["verdict"]) for step in data["steps"]] == [(1, "likely_error"), (3, "unknown")]
    assert (data["displays"]["read"], [item["line"] for item in data["displays"]["unread"]]) == (2, [5])
    assert Path("page.md").read_text("utf-8") == PAGE


def test_applies_lines_and_context(write_file):
    context = write_file("context.txt", "let c, d : real\nassume c + 2 <= d\n")
    report = checker.audit_document(write_file("page.md", PAGE), lines=range(3, 4), context=context, jobs=1)
    assert report
    assert [(step.line, step.verdict) for step in report.steps] == [(3, "proved")]


def test_lists_unknown_and_unread_lines(write_file):
    report = checker.audit_document(write_file("page.md", PAGE), lines=range(3, 6), jobs=1)
    assert "page.md: unknown: line 3\npage.md: not read: line 5\n" in report.render()


def test_passes_each_finding_to_callback(write_file):
    findings = []
    results = audit_text(PAGE, write_file("page.md", ""), Options(cache=None, jobs=1), on_finding=findings.append)
    assert sorted(findings, key=lambda finding: finding.line) == list(results.steps)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.md"], "no file"),
        (["context.txt"], "reads documents"),
        (["page.md", "--context", "context.txt"], "not declared"),
        (["page.md", "--output", "page.md"], "never replaced"),
    ],
)
def test_rejects_bad_input(write_file, run_stepcheck, arguments, cause):
    write_file("page.md", PAGE)
    write_file("context.txt", "assume undeclared > 0\n")
    status, output = run_stepcheck("audit", *arguments)
    assert status == 2
    assert cause in output
