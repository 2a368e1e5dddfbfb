import json

import pytest

from checker.syntax.limits import MAX_FILE_BYTES

HEADER = "<!-- stepcheck: HEAD -->\n"


def make_cell(cell_type, source, **fields):
    return {"cell_type": cell_type, "source": source, **fields}


def make_notebook(*cells):
    return json.dumps({"cells": [make_cell("markdown", [HEADER]), *cells], "nbformat": 4})


def test_theorem_spans_cells(pages):
    text = make_notebook(make_cell("code", "# $$1 = 2$$"), make_cell("markdown", ["Then\r\n", "$$a = b$$"]))
    source = pages.load(text, "page.ipynb")
    (link,) = pages.links(text, "page.ipynb")
    assert (link.origin.cell, link.origin.line, source.get_line(link.origin)) == (3, 2, "$$a = b$$")


@pytest.mark.parametrize(
    "cell",
    [
        make_cell("code", "%%latex\n% $$1 = 2$$\n\\begin{align}\na &= b\n\\end{align}"),
        make_cell("code", "%%markdown\n$$a = b$$"),
        make_cell("code", "%%html\n    <p>$$a = b$$</p>"),
        make_cell("raw", "    \\[a = b\\]", metadata={"raw_mimetype": "text/latex"}),
        make_cell("raw", "\\[a = b\\]"),
        make_cell("markdown", "---\nProof: we have\n$$a = b$$\n---"),
    ],
)
def test_reads_display_in_cell(pages, cell):
    assert pages.claims(make_notebook(cell), "page.ipynb") == ["a = b"]


def test_reports_restructuredtext_display(pages):
    text = make_notebook(make_cell("raw", ".. math:: a = b", metadata={"format": "text/restructuredtext"}))
    assert "reStructuredText" in pages.load(text, "page.ipynb").errors[0].message


def test_size_limit_applies_to_text_but_not_to_outputs(pages):
    filler = "A" * (MAX_FILE_BYTES + 1)
    plot = make_cell("code", "plot()", outputs=[{"data": {"image/png": filler}}])
    assert pages.claims(make_notebook(plot, make_cell("markdown", "$$a = b$$")), "page.ipynb") == ["a = b"]
    assert "5,000,000" in pages.load(make_notebook(make_cell("markdown", filler)), "page.ipynb").errors[0].message


@pytest.mark.parametrize(
    ("text", "cause"),
    [("{\n,", "not valid JSON"), ("[]", "not a Jupyter"), pytest.param("[" * 100_000, "not a", id="nested")],
)
def test_rejects_malformed_notebook(pages, text, cause):
    assert cause in pages.load(text, "page.ipynb").errors[0].message
