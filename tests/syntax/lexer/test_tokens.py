import pytest

from checker.syntax.errors import SourceLocation
from checker.syntax.lexer.tokens import SourceText, tokenize


def get_tokens(text, is_tex=False):
    source_text = SourceText(text, SourceLocation("input", 3, 5))
    source_text.is_tex = is_tex
    return tokenize(source_text, 0, None, {"opt"}.__contains__)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ab opt", "a b opt"),
        (r"2{a+b}", "2 a + b"),
        (r"\frac12 x^{k}", "frac 1 2 x ^ { k }"),
        (r"\left\| \hat{\bm w} \right.", r"\lVert \hat{\mathbf{w}}"),
        (r"a \not\le b := c", "a > b := c"),
        (r"\underline{L} \mathbf{1} \mathbf{x_1}", r"\underline{L} \mathbf{1} \mathbf{x} _ 1"),
        ("𝔤 wₖ₊₁", r"\mathfrak{g} w _ { k + 1 }"),
    ],
)
def test_tokenizes_document_formula(text, expected):
    assert " ".join(token.text for token in get_tokens(text, is_tex=True)) == expected


@pytest.mark.parametrize("text", [r"\overline{a + b}", r"\underline{a + b}", r"\hat(", r"\mathbf{a", r"\oint", "@"])
def test_marks_unreadable_text_as_unknown(text):
    assert "unknown" in [token.kind for token in get_tokens(text)]


def test_locates_tokens_relative_to_start():
    assert [(token.location.line, token.location.column) for token in get_tokens("a +\n b")] == [(3, 5), (3, 7), (4, 2)]
