import re
from contextlib import suppress
from random import Random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from checker.audit.sources import load_source
from checker.kernel.scopes import generate_obligations
from checker.syntax import show
from checker.syntax.errors import ReadError

HEAD = "% stepcheck: HEAD\n"
EXPANSIONS = {
    r"\newcommand{\it}[1][k]{x_{#1}} \[ \it = \it[n] \]": "x(k) = x(n)",
    r"\newcommand*\ip[2]{\langle #1, #2 \rangle} \[ \ip uv = \ip{u + v}{v} \]": "<u, v> = <u + v, v>",
    r"\def\ip<#1|#2>{#1^T #2} \[ \ip<u|v> = a \]": "<u, v> = a",
    r"\let\old\le \renewcommand{\le}{\old 2} \[ a \le b \]": "a <= 2 b",
    r"\newcommand{\q}{a} \providecommand{\q}{b} \let\p=\q \def\q{c} \[ \p = \q \]": "a = c",
    r"\DeclareMathOperator*{\mx}{max} \[ \mx(a, b) = a \]": "max(a, b) = a",
    r"\DeclarePairedDelimiter\len{\lVert}{\rVert} \[ \len*{u} = \len[\big]{v} \]": "||u|| = ||v||",
    r"\DeclarePairedDelimiterX{\ip}[2]{\langle}{\rangle}{#1, #2} \[ \ip*{u}{v} = a \]": "<u, v> = a",
    r"\NewDocumentCommand{\it}{s O{k} m}{#3_{#2}} \[ \it*{x} = \it[n]{x} \]": "x(k) = x(n)",
    r"\def\be{\begin{align}} \def\ee{\end{align}} \be a = b \ee": "a = b",
    r"\def\[#1\]{\begin{align}#1\end{align}} \[ a = b \]": "a = b",
    r"\newenvironment{calc}[1]{\[ #1 =}{\]} \begin{calc}{a} b \end{calc}": "a = b",
    r"\newcommand{\make}[1]{\newcommand{#1}[1]{s_{##1}}} \make{\q} \[ \q{n} = a \]": "s(n) = a",
    r"\newcommand{\hide}[1]{} \hide{\[ 1 = 2 \]} \iffalse \[ 1 = 2 \] \else \[ a = b \] \fi": "a = b",
    r"\ifx\q\undefined \def\q{a} \else \def\q{c} \fi \ifdefined\p \[ 1 = 2 \] \fi \[ \q = b \]": "a = b",
    r"\def\all#1{\ifx\all#1\else\expandafter\def\csname v#1\endcsname{#1}\expandafter\all\fi} \all uv\all"
    r"\[ \vu = \vv \]": "u = v",
    r"\DeclarePairedDelimiter\m||\let\n\m \def\m{\@ifstar{\n}{\n*}} \[ \m{a} = \m*{b} \]": "|a| = |b|",
    r"\let\l\left \renewcommand{\left}{\mathclose\bgroup\l} \[ \left(a\right) = b \]": "a = b",
    r"\newif\iflong \longtrue \iflong \[ a = b \] \else \[ 1 = 2 \] \fi": "a = b",
    r"\def\q{a} \begin{document} {\def\q{b}} \[ \q = c \] \end{document} \[ 1 = 2 \]": "a = c",
    r"\verb|$$| \begin{verbatim} \[ 1 = 2 \] \end{verbatim} 5\% \$ \[ a = b \] % \[ 1 = 2 \]": "a = b",
    "\\def\\q{a}\n% stepcheck: read \\q_* as b; read s_1 as c\n\\[ \\q_{*} = \\q + s_1 \\]": "b = a + c",
    "\\def\\w{\\mathbf{w}}\n% stepcheck: let \\w : real\n\\[ \\w = a \\]": r"\mathbf{w} = a",
    "\\newcommand{\\framed}[1]{#1} \\framed{\n% stepcheck: step\n$a = b$}": "a = b",
}


@pytest.mark.parametrize("text", EXPANSIONS)
def test_expands_macro(pages, text):
    assert pages.claims(HEAD + text) == [EXPANSIONS[text]]


@pytest.mark.parametrize("runaway", ["\\def\\q#1;{} \\q text\n\n", "\\def\\q#1{} \\q{"])
def test_recovers_from_unterminated_argument(pages, runaway):
    assert pages.claims(runaway + "\n" + HEAD + "\\[ a = b \\]") == ["a = b"]


def test_ignores_redefinition_of_layout_command(pages):
    pages.write("own.cls", "\\def\\small{\\@setsize\\small}")
    assert pages.claims("\\documentclass{own}\n" + HEAD + "\\small \\[ a = b \\]") == ["a = b"]


def test_origin_points_into_loaded_file(pages):
    pages.write("style/own.sty", "\\RequirePackage{amsmath}\n\\newcommand{\\eq}[2]{\\[ #1 =\n #2 \\]}")
    part = pages.write("part.tex", "\n\n\\eq{a}{b\n\\le c}")
    source = pages.load("\\usepackage[x]{amssymb, style/own}\n" + HEAD + "\\input{part}\n\\[ c = c \\]")
    origins = [o.origin for o in generate_obligations(source.module).obligations]
    assert [(origin.file, origin.line) for origin in origins] == [(str(part), 3), (str(part), 4), (str(source.path), 4)]
    assert source.get_line(origins[1]) == "\\le c}"


def test_macros_directive_stops_at_load_of_document(pages):
    pages.write("main.tex", "\\def\\q{a} \\[ 1 = 2 \\] \\input{page} \\def\\q{b}")
    assert pages.claims('% stepcheck: macros "main.tex"\n' + HEAD + "\\[ \\q = c \\]") == ["a = c"]


def test_reads_only_tex_sources_under_project_root(pages):
    for name in ("outside.tex", "project/notes.txt"):
        pages.write(name, "\\def\\q{b}")
    (pages.folder / "project/link.tex").symlink_to(pages.folder / "outside.tex")
    for name in ("../outside", str(pages.folder / "outside.tex"), "link", "notes.txt"):
        source = pages.load(f"\\input{{{name}}}\n" + HEAD + "\\[ \\q = a \\]", "project/page.tex")
        assert "TeX source" in source.errors[0].message
        assert list(source.texts) == [(str(source.path), None)]
    (pages.folder / ".git").mkdir()
    assert pages.claims("\\input{../outside}\n" + HEAD + "\\[ \\q = a \\]", "project/page.tex") == ["b = a"]


EXPONENTIAL_DEFINITIONS = "\\def\\a{aa}" + "".join(
    f"\\def\\{b}{{{f'{chr(92)}{a}' * 9}}}" for a, b in zip("abcdefgh", "bcdefghq", strict=True)
)


@pytest.mark.parametrize(
    ("definitions", "cause"),
    [
        (r"\def\q{\q}", "deep"),
        (r"\def\q{\q\q}", "deep"),
        (EXPONENTIAL_DEFINITIONS, "tokens"),
        (r"\def\q{\input{page}}", "loads itself"),
    ],
)
def test_rejects_runaway_macro_at_call_site(pages, definitions, cause):
    source = pages.load(definitions + "\n" + HEAD + "\\[ \\q \\]\n\\[ a = a \\]")
    assert [(error.line, cause in error.message) for error in source.errors] == [(3, True)]
    assert source.displays.checked == 1


FUZZ_SEEDS = [
    *EXPANSIONS,
    r"\begin{align} a &\le b \quad \text{by $c$} \\ &= \underbrace{\sum_i s_i}_{x} \tag{1}, \forall k \end{align}",
    r"Let $x_{k+1} = x_k - \eta \nabla f(x_k)$, \section{A} \begin{proof} $$ r := \min_{u} f(u) \le \E[\|v\|] $$",
    r"\[ a = \begin{cases} {b \over c} & b > 0 \\ 0 & \text{else} \end{cases}, \quad i = 1, \dots, n \]",
    "% stepcheck: assume q: for k in nat; read a as b; skip; end\n<!-- stepcheck: define; suppose\n -->$a = 1$ `$`",
]


def make_mutated_source(random):
    tokens, donor = (re.findall(r"\\\w+|\\.|\w+|.|\n", random.choice(FUZZ_SEEDS)) for _ in range(2))
    for _ in range(random.randint(1, 4)):
        index, start = random.randrange(len(tokens) + 1), random.randrange(len(donor))
        tokens[index : index + random.choice([0, 1, 1, 3])] = donor[start : start + random.choice([0, 1, 1, 5])]
    return "".join(tokens)


@settings(max_examples=250, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(seed=st.integers(0, 2**32))
def test_mutated_document_parses_or_has_located_error(pages, seed):
    random = Random(seed)
    text = make_mutated_source(random)
    name, head = random.choice([("page.tex", HEAD), ("page.tex", HEAD), ("page.md", "<!-- stepcheck: HEAD -->\n")])
    source = pages.load(head + text, name)
    assert all(1 <= error.line <= text.count("\n") + 2 for error in source.errors)
    assert all(show(o.goal) for o in generate_obligations(source.module).obligations)
    with suppress(ReadError):
        assert all(link.location.line >= 1 for link in load_source(pages.write(name, text)).reading.links)


def test_expands_paired_delimiter_with_affixes(pages):
    text = r"\DeclarePairedDelimiterXPP\half[1]{\frac12}\|\|{^2}{#1}" + "\n% stepcheck: HEAD\n" + r"\[ a = \half*{u} \]"
    assert pages.claims(text) == ["a = 1/2 ||u||^2"]


def test_skips_only_margin_note_of_macro(pages):
    text = (
        r"\newcommand{\aside}[1]{\checkoddpage\ifoddpage\marginnote{#1}\fi}\newcommand{\plus}[2]{+ #1\marginpar{#2}}"
        "\n% stepcheck: HEAD\n"
        r"\[ a = b \plus{c}{why} \aside{as $c = 1$} \]"
    )
    assert pages.claims(text) == ["a = b + c"]


@pytest.mark.parametrize(
    "definition",
    [
        r"\NewDocumentCommand\p{o}{\IfNoValueTF{#1}{u}{x_{#1}}}",
        r"\NewDocumentCommand\p{o}{\IfValueT{#1}{x_{#1}}\IfValueF{#1}{u}}",
        r"\newcommand\p[1][]{\ifthenelse{\equal{#1}{}}{u}{x_{#1}}}",
        r"\newcommand\p[1][]{\ifstrempty{#1}{u}{x_{#1}}}",
    ],
)
def test_macro_tests_for_omitted_argument(pages, definition):
    assert pages.claims(definition + "\n% stepcheck: HEAD\n" + r"\[ \p = \p[k] \]") == ["u = x(k)"]
