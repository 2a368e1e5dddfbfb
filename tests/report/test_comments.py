"""Every format lists the comments that were not read as mathematics."""

import json
import re
from dataclasses import replace
from html import unescape
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from checker.commands.signatures import OutputKind, has_signature
from checker.driver.results import Problem
from checker.report import FORMATS, render_report
from checker.syntax.errors import SourceLocation
from checker.syntax.source import Comment

COMMENTS = (
    Comment(SourceLocation("paper.tex", 12, 30), "by convexity"),
    Comment(SourceLocation("appendix.tex", 4, 9), "see above"),
    Comment(SourceLocation("paper.tex", 14, 2), "telescoping"),
    Comment(SourceLocation("notes.ipynb", 3, 1, 2), "expanding"),
)
MARKUP = "</details><b>x</b>]]>\n::error::`y`\x1b[2J##[error]\x00 [a](b)"


def add_comments(results, comments=COMMENTS):
    (file,) = results.files
    return replace(results, files=(replace(file, source=replace(file.source, comments=comments)),))


def remove_theorems(results):
    (file,) = results.files
    return replace(results, files=(replace(file, theorems=()),), errors=(Problem("paper.tex", 1, 1, "invalid"),))


@pytest.mark.parametrize("has_theorems", [True, False])
@pytest.mark.parametrize("report_format", FORMATS)
def test_lists_each_comment_once(mixed_results, report_format, has_theorems):
    results = add_comments(mixed_results if has_theorems else remove_theorems(mixed_results))
    report = render_report(report_format, results)
    assert [report.count(comment.text) for comment in COMMENTS] == [1, 1, 1, 1]
    if report_format != "json":
        assert "appendix.tex:4" in report and "notes.ipynb:cell 2:3" in report


@pytest.mark.parametrize("report_format", FORMATS)
def test_omits_empty_comment_list(mixed_results, report_format):
    assert "not read as mathematics" not in render_report(report_format, mixed_results)


@pytest.mark.parametrize("has_theorems", [True, False])
@pytest.mark.parametrize("report_format", FORMATS)
def test_report_with_comments_matches_output_signature(mixed_results, tmp_path, report_format, has_theorems):
    comments = (*COMMENTS, Comment(SourceLocation("paper.tex", 20, 1), MARKUP))
    results = add_comments(mixed_results if has_theorems else remove_theorems(mixed_results), comments)
    (tmp_path / "report").write_text(render_report(report_format, results), "utf-8")
    assert has_signature(str(tmp_path / "report"), OutputKind.REPORT)


def test_text_lists_comments_before_failures(mixed_results):
    report = render_report("text", add_comments(mixed_results))
    assert "  4 comments not read as mathematics:\n    paper.tex:12: by convexity\n" in report
    assert report.index("expanding") < report.index("verdicts.proof:8:25: refuted")


def test_text_lists_comment_of_shared_file_once(mixed_results):
    results = add_comments(mixed_results)
    assert render_report("text", replace(results, files=results.files * 2)).count("see above") == 1


def test_json_has_location_and_text(mixed_results):
    assert json.loads(render_report("json", mixed_results))["files"][0]["comments"] == []
    comments = json.loads(render_report("json", add_comments(mixed_results)))["files"][0]["comments"]
    assert comments[0] == {"file": "paper.tex", "line": 12, "column": 30, "cell": None, "text": "by convexity"}
    assert comments[3]["cell"] == 2


def test_junit_comments_are_output_and_not_test_cases(mixed_results):
    root = ElementTree.fromstring(render_report("junit", add_comments(mixed_results)))
    assert "paper.tex:14: telescoping" in root.find("testsuite/system-out").text
    assert root.get("tests") == str(len(mixed_results.steps))


def test_github_has_one_notice_per_file_after_errors(mixed_results):
    report = render_report("github", add_comments(mixed_results))
    assert re.findall(r"^::notice (.*?),title=", report, re.M) == [
        "file=paper.tex,line=12,col=30",
        "file=appendix.tex,line=4,col=9",
        "file=notes.ipynb",
    ]
    assert report.rindex("::error") < report.index("::notice")


@pytest.mark.parametrize("report_format", FORMATS)
def test_escapes_comment_text(mixed_results, report_format):
    report = render_report(
        report_format, add_comments(mixed_results, (Comment(SourceLocation("paper.tex", 1, 1), MARKUP),))
    )
    assert not re.search(r"[\x00\x1b]|^\s*::error::", report, re.M)
    if report_format == "markdown":
        report = MarkdownIt("js-default", {"html": True}).render(report)
    if report_format in ("markdown", "html", "junit"):
        assert "<b>" not in report and 'href="b"' not in report and "</details><b>x</b>]]>" in unescape(report)
    if report_format in ("text", "github"):
        assert "##[" not in report
