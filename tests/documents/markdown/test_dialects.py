"""Each dialect's displays are read at their exact location, its code is ignored, and the rest is reported."""

import random

import pytest

from checker import documents
from checker.documents.formats import Document
from checker.documents.items import Boundary, Formula
from checker.syntax import show

HEADER = "<!-- stepcheck: HEAD -->\n"

DISPLAYS = [
    "$$a = b$$",
    '<p align="center">$a = b$</p>',
    "\n$\\displaystyle a = b$.\n\nIf\n$\\displaystyle c = 1$\nholds.",
    "So $$a = b$$ holds for $$c$$.",
    "\\[ a = b \\] and \\[1\\]",
    "\\\\[ a = b \\\\]",
    "> $$\n> a\n> = b\n> $$",
    "> > $$\n> > a = b\n> > $$",
    "> [!NOTE]\n> ```math\n> a = b\n> ```",
    "- item\n\n    $$\n    a = b\n    $$",
    "1. item\n\n\t```math\n\ta = b\n\t```",
    "1. item\n   - nested $$a\n   = b$$",
    "Then\n$$\na\n=\nb\n$$",
    "$$\n\na\n\n      = b\n\n$$",
    "\\begin{equation}\na = b % why\n\\end{equation}",
    "$\\begin{align} a &= b \\end{align}$",
    "\\begin{proof}\n\n\\[a = b\\]\n\n\\end{proof}",
    "$$\\begin{aligned} a &amp;= b \\end{aligned}$$",
    "$$a &#61; b<br>$$",
    "$$`a = b`$$",
    "$$\n<!-- remark -->\na = b\n$$",
    "```math\na = b\n```",
    "```math\n$$a = b$$\n```",
    "```{math}\n:label: one\n:nowrap:\n\n\\begin{align}\na\n\n&= b\n\\end{align}\n```",
    "```{math}\n---\nlabel: one\n---\na = b\n```",
    "```{math} a = b\n```",
    ":::{math}\na = b\n:::",
    "::: math\na = b\n:::",
    "::::{note}\n:::{math}\na = b\n:::\n::::",
    "`````{prf:theorem} Title\n:label: t\n````{tip}\n```{math}\na = b\n```\n````\n`````",
    "```{proof}\n$$a = b$$\n```",
    "::: {.callout-note}\n::: {#thm-one}\n$$\na = b\n$$ {#eq-one}\n:::\n:::",
    "```{=latex}\n\\[ a = b \\]\n```",
    "```{raw} latex\n\\[ a = b \\]\n```",
    "```{=html}\n<p>\\[ a = b \\]</p>\n```",
    "`\\[a = b\\]`{=tex}",
    "```{code-cell} ipython3\n:tags: [x]\n%%latex\n\\[a = b\\]\n```",
    "!!! note\n\n\n    $$a = b$$",
    '=== "Tab"\n\n    ??? tip "Title"\n\n        $$a = b$$',
    "Term\n:   text\n\n    $$a = b$$",
    "[^n]: text\n\n    $$a = b$$",
    "| x | y |\n| - | - |\n| 5$ ` | z |\n| ` | $$a = b$$ |",
    "| x |\n| - |\n| y |\n$$\na = b\n$$",
    "<details>\n<summary>Proof</summary>\n    $$a = b$$\n</details>",
    "<center>$$a = b$$</center>",
    '<div class="math">a = b</div>',
    '<span class="math display">\\[a = b\\]</span>',
    '<script type="math/tex; mode=display">% <![CDATA[\na = b %]]></script>',
    "<d-math block>a = b</d-math>",
    "{% raw %}\n$$a = b$$\n{% endraw %}",
    "$${% raw %}a = b{% endraw %}$$",
    "{% katex display %}\na = b\n{% endkatex %}",
    "{{< math >}}\n$$a = b$$\n{{< /math >}}",
    "## Title $$a = b$$",
    "It costs $5. $$a = b$$",
    "It costs 5$, so\n$$a = b$$\nand $c$.",
    "It costs 5$, so \\[a = b\\] costs 6$.",
    "It`s\n$$a = b$$\nas `code` shows.",
    "$c$$c$ and $c$$$a = b$$",
    "<code>unclosed\n\n$$a = b$$\n\n<code>x</code>",
]
CODE = [
    "```\n$$1 = 2$$\n```",
    "```latex\n\\[1 = 2\\]\n```",
    "~~~\n<!-- stepcheck: end -->\n~~~",
    "    $$1 = 2$$",
    "- item\n\n        $$1 = 2$$",
    "`$$1 = 2$$` <!-- $$1 = 2$$ --> \\$\\$",
    "<!--\n\n$$1 = 2$$\n\n-->",
    "<code>$$1 = 2$$</code> <pre>\n\n$$1 = 2$$</pre>",
    '<img alt="$$1 = 2$$">',
    "```{r, echo=FALSE}\nx <- '$$1 = 2$$'\n```",
    ":::{code-block} latex\n$$1 = 2$$\n:::",
    "````{note}\n```python\n'$$1 = 2$$'\n```\n````",
    "```{note}\nMyST\n```\n\n% $$1 = 2$$",
    "{% highlight tex %}\n\n$$1 = 2$$\n{% endhighlight %}",
    "{::comment}\n$$1 = 2$$\n{:/comment}",
    "```{unknown}\nNo mathematics.\n```",
]


@pytest.mark.parametrize("text", DISPLAYS)
def test_reads_display_at_exact_location(pages, text):
    source = f"{HEADER}\n{text}\n"
    assert pages.claims(source, "page.md") == ["a = b"]
    document = Document(pages.write("page.md", source))
    (formula,) = (item for item in document.scan_items() if isinstance(item, Formula) and item.is_display)
    lines = document.text.split("\n")
    locations = [token.location for token in formula.tokens if token.text in ("a", "b")][:2]
    assert [lines[location.line - 1][location.column - 1] for location in locations] == ["a", "b"]


@pytest.mark.parametrize("text", CODE)
def test_ignores_code(pages, text):
    assert pages.claims(f"{HEADER}\n{text}\n\n$$a = b$$", "page.md") == ["a = b"]


@pytest.mark.parametrize("seed", range(20))
def test_reads_every_display_in_random_containers(pages, seed):
    generator = random.Random(seed)
    blocks = []
    for _ in range(8):
        text = generator.choice([text for text in DISPLAYS if "\t" not in text and "one" not in text])
        for level in range(generator.randrange(3)):
            fence = "~" * (3 + level)
            text = generator.choice(
                [
                    "> " + text.replace("\n", "\n> "),
                    "* item\n\n  " + text.replace("\n", "\n  "),
                    "!!! note\n\n    " + text.replace("\n", "\n    "),
                    f"{fence}{{note}}\n{text}\n{fence}",
                    f"<div>\n\n{text}\n\n</div>",
                ]
            )
        blocks += [text, "Text.", generator.choice([text for text in CODE if "<code>" not in text]), "Text."]
    assert pages.claims(HEADER + "\n" + "\n\n".join(blocks), "page.md") == ["a = b"] * 8


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("$$a = b", "never closed"),
        ("It costs $$ or so.\n\n$$a = b$$", "never closed"),
        ("$$a = b\n\n<!-- stepcheck: end -->\n\n$$", "never closed"),
        ("text <!-- unclosed\n\n$$a = b$$\n\n<!-- stepcheck: end -->", "never closed"),
        ("<!-- unclosed\n\n$$a = b$$\n\n<!-- stepcheck: end -->", "not closed"),
        ("```\n\n$$a = b$$", "never closed"),
        ("<!-- stepcheck: end -->\n```\n<!-- stepcheck: theorem u -->", "never closed"),
        ("```{unknown}\n$$a = b$$\n```", "may print mathematics"),
        (":::{unknown}\na \\le b\n:::", "may print mathematics"),
        ("```{eval-rst}\n.. math:: a\n```", "may print mathematics"),
        ("```{r, results='asis'}\ncat('$$a = b$$')\n```", "may print mathematics"),
        ("```math a = b\n```", "next line"),
        ("```{include} other.md\n```", "included"),
        ("{{< include _other.qmd >}}", "included"),
        ("![](https://latex.codecogs.com/svg.image?a=b)", "image"),
        ('<math display="block"><mi>a</mi></math>', "MathML"),
        ("<div>\n\n    $$a = b$$\n\n</div>", "indented"),
        ("- item\n\n      $$a = b$$", "indented"),
        ("<div>\n\n    <!-- stepcheck: assume a > 0 -->\n\n</div>", "indented"),
        ("\\\\begin{align} a = b \\\\end{align}", "escaped"),
        ("% $$a = b$$", "comment in MyST"),
        ("`one\n$$a = b$$\ntwo`", "code span"),
        ("\\def\\be{\\begin{equation}}\n\n\\be a = b \\ee", "opens a display"),
        (">" * 200 + " $$a = b$$", "nested"),
        ("```{note}\n" * 50 + "$$a = b$$", "nested"),
    ],
    ids=lambda value: value[:40],
)
def test_reports_unreadable_display(pages, text, cause):
    error = pages.load(f"{HEADER}\n{text}", "page.md").errors[0]
    assert cause in error.message


@pytest.mark.parametrize(
    "text",
    [
        "<!-- stepcheck: step -->\nIt costs $5 or $10. Then \\(a = b\\).",
        "<!-- stepcheck: step -->\nAt $5 or $6, we get $a = b$.",
        "<!-- stepcheck: step -->\nAt US$ 5 we get $ a = b $.",
        "<!--- stepcheck: step --->$`a = b`$",
        "<!-- stepcheck: step -->\n{math}`a = b`",
        '<!-- stepcheck: step -->\n<script type="math/tex">a = b</script>',
    ],
)
def test_reads_requested_inline_formula(pages, text):
    assert pages.claims(HEADER + text, "page.md") == ["a = b"]


@pytest.mark.parametrize(
    ("text", "claims"),
    [
        ("So $$\na\n+ c\n- c\n> b\n$$", ["a + c - c > b"]),
        ("> $$\n> a\n> > b\n> $$", ["a > b"]),
        ("\\[ a = b \\]\n\n\\[ + c \\]\n\n\\[1\\]", ["a = b + c"]),
        ("$$a = b$$ (1)\n\n$$b = c$$ (1)", ["a = b", "b = c"]),
        ("<p>$$a &lt; c$$</p>", ["a < c"]),
        ("\\\\[ s\\_0 = b \\\\]", ["s(0) = b"]),
        ("```{math}\na = b\n\nb = c\n```", ["a = b", "b = c"]),
        ("| x |\n| - |\n| $$|a| = b$$ |", ["|a| = b"]),
    ],
)
def test_distinguishes_markup_from_mathematics(pages, text, claims):
    assert pages.claims(HEADER + text, "page.md") == claims


@pytest.mark.parametrize(
    ("text", "label"),
    [("$$a = b$$ (one)", "one"), ("$$\na = b\n$$ {#eq-one}", "eq-one"), ("```{math}\n:label: one\na = b\n```", "one")],
)
def test_passes_on_equation_label(pages, text, label):
    (link,) = pages.links(HEADER + text, "page.md")
    assert link.origin.label == label


@pytest.mark.parametrize(
    "definition",
    [
        "$\\newcommand{\\same}[1]{#1}$",
        "$$\\def\\same#1{#1}$$",
        "\\newcommand{\\same}[1]{\n  #1\n}",
        '---\nheader-includes:\n  - "\\\\newcommand{\\\\same}[1]{#1}"\n---',
        "---\nmath:\n  '\\same': '#1'\n---",
        "---\nheader-includes:\n  - \\newcommand{\\same}[1]{#1}\n---",
        '<script>\nMathJax = {tex: {macros: {\n\n  same: ["\\\\,#1", 1]}}};\n</script>',
    ],
)
def test_expands_page_macro(pages, definition):
    assert pages.claims(f"{definition}\n\n{HEADER}$$\\same{{a}} = b$$", "page.md") == ["a = b"]


@pytest.mark.parametrize(
    ("name", "front_matter", "text", "claims"),
    [
        ("page.md", "layout: post", "So $$a > 0$$ and", []),
        ("page.md", "title: t", "If $$a > 0$$ then", []),
        ("page.md", "title: t", "<!-- stepcheck: step -->\nSo $$a > 0$$ and", ["a > 0"]),
        ("page.md", "jupytext: {}", "So $$a > 0$$ and", ["a > 0"]),
        ("page.qmd", "title: t", "So $$a > 0$$ and", ["a > 0"]),
    ],
)
def test_double_dollar_in_text_depends_on_dialect(pages, name, front_matter, text, claims):
    assert pages.claims(f"---\n{front_matter}\n---\n{HEADER}{text}\n\n$$a = b$$", name) == [*claims, "a = b"]


def test_reports_double_dollar_in_text_of_unknown_dialect(pages):
    (error,) = pages.load(f"---\ntitle: t\n---\n{HEADER}So $$a > 0$$ and", "page.md").errors
    assert "inline in Jekyll" in error.message


def test_reads_multiline_comment_in_blockquote(pages):
    (link,) = pages.links("> <!-- stepcheck:\n> theorem t:\n>   let a : real\n>   step a\n>     = a\n> -->", "page.md")
    assert (link.origin.line, show(link.formula)) == (5, "a = a")


def test_yields_headings(pages):
    items = Document(pages.write("page.md", "One\n===\n\n## Two\n\n```\n# code\n```")).scan_items()
    assert [(item.title, item.level) for item in items if isinstance(item, Boundary)] == [("One", 1), ("Two", 2)]


def test_comment_in_code_does_not_annotate_document(pages):
    assert documents.is_annotated(pages.write("a.md", HEADER))
    assert not documents.is_annotated(pages.write("b.md", f"Write\n```\n{HEADER}```\nfor stepcheck: it reads that."))
    assert not documents.is_annotated(pages.write("c.tex", "\\begin{verbatim}\n% stepcheck: end\n\\end{verbatim}"))
    assert not documents.is_annotated(pages.write("d.md", "").with_name("absent.tex"))
