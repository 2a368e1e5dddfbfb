"""A display under an unknown macro is reported in tables and algorithms too, whose other commands are not."""

import pytest

HEAD = "% stepcheck: HEAD\n\\[ a = a \\]\n"
WRAPPERS = [r"\begin{algorithm}\State %s\end{algorithm}", r"\begin{tabular}{p{5cm}}\toprule %s\end{tabular}"]


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize(
    "display",
    [r"\be a + a = 3a \ee", r"\beqn a \le b \eeqn", r"\dsp{a + a = 3a}", r"\openm a = b \shutm", r"\showit a^2 \le b"],
)
def test_reports_display_under_unknown_macro(pages, wrapper, display):
    assert [error.line for error in pages.load(HEAD + wrapper % display).errors] == [3]


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_accepts_assignment_under_unknown_command(pages, wrapper):
    assert pages.claims(HEAD + wrapper % r"\Set x = 1 \bottomrule y = 2") == ["a = a"]


def test_reports_display_under_unknown_macro_in_picture(pages):
    picture = r"\begin{tikzpicture}\node at (0,0) {\dsp{a = 2a}}; \draw (0,0) -- (1,1);\end{tikzpicture}"
    assert [error.line for error in pages.load(HEAD + picture).errors] == [3]


@pytest.mark.parametrize(
    "text",
    [
        r"\begin{tikzpicture}\draw[domain=0:1] plot (\x, {\x^2}); \node[a=b] {x = 1};\end{tikzpicture}",
        r"\begin{tikzpicture}\begin{axis}[xmin=0]\addplot {x^2}; \addlegendentry{k=1}\end{axis}\end{tikzpicture}",
        r"\begin{algorithmic}\For{i = 1}\State{x = 1}\ElsIf{k > 0}\EndFor\end{algorithmic}",
        r"\begin{tabular}{ll}\multirow{2}{*}{k = 1} & \ours \\ n = 2 & \ours\end{tabular}",
    ],
)
def test_accepts_commands_of_pictures_algorithms_and_tables(pages, text):
    assert pages.claims(HEAD + text) == ["a = a"]


def test_skips_struck_display(pages):
    assert pages.claims(HEAD + r"\sout{so \[ a = 2a \]} \[ b = b \]") == ["a = a", "b = b"]


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [(".content-hidden", ["b = b"]), ('.content-hidden when-format="pdf"', ["a = 2 a", "c = 2 c", "b = b"])],
)
def test_skips_display_that_quarto_prints_in_no_format(pages, attributes, expected):
    body = "$$ a = 2a $$\n\n::: {.note}\n:::\n\n$$ c = 2c $$"
    text = f"<!-- stepcheck: HEAD -->\n\n::: {{{attributes}}}\n{body}\n:::\n$$ b = b $$\n"
    assert pages.claims(text, "page.qmd") == expected


@pytest.mark.parametrize(
    ("display", "expected"),
    [
        (r"\begin{IEEEeqnarray}{rCl's} b &\le& c & if $a > 0$ \label{x} \end{IEEEeqnarray}", "a > 0 implies b <= c"),
        (r"\begin{IEEEeqnarray}{rCls} b &\le& c & (by convexity) \end{IEEEeqnarray}", "b <= c"),
        (r"\begin{numcases}{b =} 1 & for $a > 0$ \\ 0 & otherwise \end{numcases}", "b = (if a > 0 then 1 else 0)"),
    ],
)
def test_reads_text_columns(pages, display, expected):
    assert pages.claims(HEAD + display) == ["a = a", expected]
