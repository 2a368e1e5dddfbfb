import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from checker.report import FORMATS, render_report

SCRIPT_PREFIX = "<script>alert(1)</script>]]>"


def parse_tags(page):
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, tuple(name for name, _ in attributes)))
    parser.feed(page)
    return tags


@pytest.mark.parametrize("report_format", FORMATS)
def test_escapes_control_characters(markup_results, report_format):
    report = render_report(report_format, markup_results).encode().decode()
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", report)


def test_coloured_text_has_only_own_escape_sequences(markup_results):
    assert "\x1b" not in re.sub(r"\x1b\[\d+m", "", render_report("text", markup_results, colour=True))


@pytest.mark.parametrize("report_format", ["text", "json", "junit", "markdown", "html"])
def test_escapes_workflow_commands(markup_results, report_format):
    assert not re.search(r"^\s*::", render_report(report_format, markup_results), re.M)


def test_escapes_legacy_workflow_commands(markup_results):
    assert "##[" not in render_report("text", markup_results) + render_report("github", markup_results)


def test_annotation_is_one_line_with_escaped_properties(markup_results):
    *annotations, _ = render_report("github", markup_results).splitlines()
    assert len(annotations) == 6
    assert all(re.match(r"::error file=[^:,]+,line=\d+,col=\d+,title=[^:,]+::", line) for line in annotations)
    assert "%250A" in annotations[0]


def test_json_and_xml_preserve_user_text(markup_results):
    assert json.loads(render_report("json", markup_results))["steps"][0]["label"] == markup_results.steps[0].label
    root = ElementTree.fromstring(render_report("junit", markup_results).encode())
    assert next(root.iter("testcase")).get("name").startswith(SCRIPT_PREFIX) and root.get("tests") == "12"


def test_user_text_adds_no_markdown_element(mixed_results, markup_results):
    baseline, page = (
        MarkdownIt("js-default", {"html": True}).render(render_report("markdown", results))
        for results in (mixed_results, markup_results)
    )
    assert set(parse_tags(page)) <= {*parse_tags(baseline), ("ul", ()), ("li", ())}
    assert page.count("<td>") == baseline.count("<td>") and page.count("<td><code>&lt;script&gt;") >= 11
    assert "alert" not in re.sub(r"<code.*?</code>", "", page, flags=re.S)


def test_user_text_adds_no_html_element(mixed_results, markup_results):
    baseline, page = render_report("html", mixed_results), render_report("html", markup_results)
    assert set(parse_tags(page)) <= {*parse_tags(baseline), ("br", ()), ("a", ("class",))}
    assert "&lt;script&gt;alert(1)&lt;/script&gt;]]&gt;" in page
