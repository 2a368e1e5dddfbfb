"""The copy is readable, and differs from the document only by comments."""

import json
import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from checker import documents
from checker.audit.draft import draft_document
from checker.audit.draft.comments import DraftComment
from checker.audit.draft.planner import DraftPlanner
from checker.syntax import Loader

LATEX = "Let\n$c = 2 a$.\r\nThus, caf\u00e9,\r\n\\[ c + a \\ge a. \\]\r\n"
MARKDOWN = "Let $c = 2 a$. Thus, caf\u00e9,\n\n$$c + a \\ge a$$\n"


def remove_comments(data):
    return re.sub(rb"% stepcheck: [^\r\n]*(\r\n|\r|\n)", b"", data)


@pytest.mark.parametrize(
    "data",
    [
        LATEX.encode(),
        LATEX.encode("utf-8-sig"),
        re.sub("\r?\n", "\r", LATEX).encode(),
        ("\\usepackage[latin1]{inputenc}\r\n" + LATEX).encode("latin-1"),
    ],
)
def test_preserves_latex_bytes(tmp_path, data):
    path = tmp_path / "page.tex"
    path.write_bytes(data)
    copy = draft_document(path).data
    assert remove_comments(copy) == data
    path.write_bytes(copy)
    assert documents.load_document(path, Loader()).displays.checked == 1


def test_preserves_markdown_line_ends(draft_text):
    text = draft_text("\ufeff" + MARKDOWN.replace("\n", "\r\n"), "page.md").text
    assert text.startswith("\ufeffLet")
    assert text.count("\n") == text.count("\r\n")


@pytest.mark.parametrize("indent", [None, 4])
@pytest.mark.parametrize("source", [MARKDOWN, MARKDOWN.splitlines(keepends=True)])
def test_changes_only_annotated_cell_source(draft_text, indent, source):
    cells = [{"source": "1", "cell_type": "code", "outputs": ["SIZE"]}, {"source": source, "cell_type": "markdown"}]
    text = json.dumps({"metadata": {"cells": 0}, "cells": cells}, indent=indent).replace('"SIZE"', "1.50e3")
    text = text.replace("\n", "\r\n")
    result = draft_text(text, "page.ipynb")
    assert result.text.startswith(text[: text.index("Let $")])
    assert result.text.endswith(text[text.index('"cell_type": "markdown"') :])
    assert result.text.isascii()
    assert result.text.count("\n") == result.text.count("\r\n")
    assert [step.origin.cell for step in result.steps] == [2]


def render_html(text):
    html = MarkdownIt().enable("table").render(text)
    return re.sub(r"\s*(<[^<>]*>)\s*", r"\1", " ".join(re.sub("<!--.*?-->", "", html).split()))


@pytest.mark.parametrize("name", ["page.md", "page.qmd", "page.Rmd"])
@pytest.mark.parametrize(
    "text",
    [
        "Let\n$c = 2 a$ *hold*. Thus\n$$c \\ge a$$\nand *more*.\n# Next\nText",
        "> Let\n> $c = 2 a$. Thus\n>\n> $$c \\ge a$$\n",
        "- Let\n- $c = 2 a$ *hold*.\n- Thus\n  $$c \\ge a$$\n",
        "1. Let $c = 2 a$.\n\n2. Thus\n\n   $$\n   c \\ge a\n   $$\n",
        "# Setting\n$c = 2 a$ *is fixed*. Thus\n```math\nc \\ge a\n```\nNext\n====\n",
        "| name | value |\n| - | - |\n| let | $c = 2 a$ |\n\nThus\n\n$$c \\ge a$$\n",
        "Let $c = 2 a$. Thus\n\n$$\nc \\ge a\n$$ {#eq-one}\n",
    ],
)
def test_preserves_rendered_markdown(draft_text, text, name):
    result = draft_text(text, name)
    assert (result.claims, result.assumptions) == (["c >= a"], {"c = 2 a"})
    assert render_html(result.text) == render_html(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Thus\n\n```{=latex}\n\\[ a^2 \\ge 0 \\]\n```\n", "```{=latex}\n% stepcheck: theorem"),
        ("Thus\n\n(square)=\n```{math}\na^2 \\ge 0\n```\n", "\n(square)=\n```{math}"),
        (":::{prf:proof}\n$$a^2 \\ge 0$$\n:::\n", ":::{prf:proof}\n<!--"),
        ("---\nlayout: post\n---\nThus\n\n$$a^2 \\ge 0$$\n", "-->\n\n$$a^2"),
        ("!!! note\n\n    $$a^2 \\ge 0$$\n", "\n    <!-- stepcheck: theorem"),
    ],
)
def test_respects_markdown_dialect(draft_text, text, expected):
    result = draft_text(text, "page.md")
    assert result.claims == ["a^2 >= 0"]
    assert expected in result.text


def test_skips_display_that_reader_rejects(draft_text):
    result = draft_text("Thus \\[ a^2 \\ge 0. \\]\nAlso \\[ E[b] \\le 1 \\quad \\text{unless} \\]")
    assert result.claims == ["a^2 >= 0"]
    assert result.get_note_lines("neither assumed nor checked") == [2]


def test_ends_theorem_before_unreadable_text(draft_text):
    result = draft_text("Thus\n\n$$a^2 \\ge 0$$\n\n```{unknown}\na = b\n```\n\n$$a^4 \\ge 0$$\n", "page.md")
    assert result.claims == ["a^2 >= 0"]
    assert result.get_note_lines("the rest of this passage is not checked") == [5]


def test_omits_unreadable_guess(draft_text, monkeypatch):
    plan_theorems = DraftPlanner.plan_theorems

    def plan_with_bad_guess(planner):
        plan_theorems(planner)
        [theorem] = planner.theorems
        theorem.comments.append(DraftComment(theorem.start, "assume undeclared > 0"))

    monkeypatch.setattr(DraftPlanner, "plan_theorems", plan_with_bad_guess)
    result = draft_text(r"Thus \[ a^2 \ge 0. \]")
    assert "undeclared" not in result.text
    assert result.get_note_lines("omitted `assume undeclared > 0`") == [1]


@pytest.mark.parametrize("output", ["book/copy.tex", "copy.tex"])
def test_chapter_uses_macros_of_main_file(write_file, run_stepcheck, output):
    Path("book").mkdir()
    write_file("book/main.tex", "\\documentclass{book}\\newcommand{\\len}[1]{\\|#1\\|}\\input{one}")
    write_file("book/one.tex", "% \\documentclass{article}\nHence \\[ \\len{u + v} \\le \\len u + \\len v \\]")
    chapter, output_path = Path("book/one.tex"), Path(output)
    assert run_stepcheck("draft", str(chapter), "--output", str(output_path))[0] == 0
    source = documents.load_document(output_path, Loader())
    assert (source.errors, source.displays.checked) == ((), 1)


@pytest.mark.parametrize(
    ("name", "text", "output", "cause"),
    [
        ("page.tex", LATEX, "page.tex", "never replaced"),
        ("page.tex", "Words alone.", "copy.tex", "no display"),
        ("page.tex", "Thus\n\\[ \\int_0^1 f = 1 \\]", "copy.tex", "page.tex:2:1: no display"),
        ("page.tex", "% stepcheck: end", "copy.tex", "already has"),
        ("page.txt", LATEX, "copy.tex", "not a document"),
    ],
)
def test_refusal_writes_nothing(write_file, run_stepcheck, name, text, output, cause):
    write_file(name, text)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, *streams = run_stepcheck("draft", name, "--output", output)
    assert status == 2
    assert cause in "".join(streams)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
