import pytest

THEOREM = "\n% stepcheck: HEAD\n"
USE = THEOREM + r"\[ \q = c \]"

# In each of these, `\q` ends up as `a`.
DEFINITIONS = [
    r"\def\q{a}{\def\q{b}}",
    r"\def\q{a}\begingroup\def\q{b}\endgroup",
    r"\def\q{a}\bgroup\renewcommand{\q}{b}\egroup",
    r"\def\q{a}\begin{quote}\def\q{b}\end{quote}",
    r"\def\q{a}\textbf{\def\q{b}}",
    r"\def\q{a}$\def\q{b}$",
    r"\def\q{a}\newenvironment{own}{\def\q{b}}{}\begin{own}\end{own}",
    r"{\def\q{b}}\providecommand{\q}{a}",
    r"\def\q{b}{{\global\def\q{a}}}",
    r"\def\q{b}{\def\q{c}\gdef\q{a}}",
    r"\def\q{b}{\global\long\expandafter\def\csname q\endcsname{a}}",
    r"\def\p{a}{\global\let\q=\p}",
    r"\def\p{a}\edef\q{\p}\def\p{b}",
    r"\def\p{b}\edef\q{\noexpand\p}\def\p{a}",
    r"\def\p{b}\edef\q{\unexpanded{\p}}\def\p{a}",
    r"\def\p{a}{\xdef\q{\p}}\def\p{b}",
    r"\DeclareRobustCommand\p{b}\edef\q{\p}\def\p{a}",
    r"\def\p{a}\expandafter\def\expandafter\q\expandafter{\p}\def\p{b}",
    r"\def\p{a}\NewCommandCopy{\q}{\p}\def\p{b}",
    r"\def\q{b}\csdef{q}{a}",
    r"\def\q{b}\def\name{q}\@namedef{\name}{a}",
    r"\csdef{p}{a}\letcs\q{p}",
    r"\def\p{a}\def\q{b}\expandafter\let\csname q\expandafter\endcsname\csname p\endcsname",
    r"\def\q{a}\patch\equation\patch{\align}",
    r"\def\q{}\g@addto@macro\q{a}",
    r"\def\q{b}\newcommand{\unused}{\def\q{c}}\def\q{a}",
    r"\documentclass{article}\AtBeginDocument{\def\q{a}}\def\q{b}\begin{document}",
    r"\def\q{b}\def\do#1{\csdef{#1}{a}}\forcsvlist{\do}{p, q}",
    r"\def\q{b}\@for\x:=p,q\do{\csdef{\x}{a}}",
    r"\def\q{b}\@tfor\x:=pq\do{\csdef{\x}{a}}",
    "\\ifunknown\\def\\q{b}\\fi\n% stepcheck: \\def\\q{a}\n",
]


@pytest.mark.parametrize("definitions", DEFINITIONS)
def test_macro_has_the_value_that_tex_gives_it(pages, definitions):
    assert pages.claims(definitions + USE) == ["a = c"]


@pytest.mark.parametrize(
    "definitions",
    [
        r"\def\q{a}\RenewDocumentCommand\q{v}{b}",
        r"\def\q{a}\def\q#{b}",
        r"\def\q{a}\patchcmd{\q}{a}{b}{}{}",
        r"\def\q{a}\pgfmathsetmacro{\q}{1+1}",
        r"\def\q{a}\edef\q{\the\inputlineno}",
        r"\def\q{a}\ExplSyntaxOn\cs_set:Npn \q {b}\ExplSyntaxOff",
        r"\def\q{a}\AtSomePoint{\def\q{b}}",
        r"\def\q{a}\AtSomePoint{\gdef\q{b}}",
        r"\def\q{a}\foreach \i in {1,2} {\xdef\q{\q a}}",
        r"\def\q{a}\let\q\undefined",
        r"{\def\q{a}}",
    ],
)
def test_rejects_use_of_macro_without_known_definition(pages, definitions):
    (error,) = pages.load(definitions + USE).errors
    assert error.line == 3
    assert r"\q" in error.message


def test_unsupported_redefinition_discards_builtin_meaning(pages):
    (error,) = pages.load(r"\RenewDocumentCommand\le{v}{}" + THEOREM + r"\[ a \le b \]").errors
    assert "cannot be followed" in error.message


DISPLAYS = {
    r"\def\sq#1 {(#1)^2} \[ \sq a+b = c \]": ["(a + b)^2 = c"],
    r"\def\sq#1 {(#1)^2} \[ \sq \eta +b = c \]": ["(eta + b)^2 = c"],
    r"\def\p(#1,#2){#1 - #2} \[ \p({a}, b) = c \]": ["a - b = c"],
    r"\def\q{a} \[ {\def\q{b} \q} = \q \]": ["b = a"],
    r"\def\q{a} \begin{align} \def\q{b} \q &= \q \end{align}": ["b = a"],
    r"\NewDocumentCommand\p{r() e{_}}{#1 + s_{#2}} \[ \p(2(a))_k = c \]": ["2 a + s(k) = c"],
    r"\NewDocumentCommand\p{s m}{\IfBooleanTF{#1}{-#2}{#2}} \[ \p*{a} = \p{b} \]": ["-a = b"],
    r"\newenvironment{eq}{\equation}{\endequation} \begin{eq} a = b \end{eq} \[ b = c \]": ["a = b", "b = c"],
    r"\newenvironment{eq}{\csname align*\endcsname}{\csname endalign*\endcsname}\begin{eq} a &= b \end{eq}": ["a = b"],
    r"\newenvironment{eq}{\equation\aligned}{\endaligned\endequation} \begin{eq} a &= b \end{eq}": ["a = b"],
    r"\let\eq\equation \let\endeq\endequation \begin{eq} a = b \end{eq}": ["a = b"],
    r"\NewDocumentEnvironment{eq}{m}{\[}{= #1\]} \begin{eq}{b} a \end{eq}": ["a = b"],
    r"\NewDocumentEnvironment{eq}{+b}{\[#1\]}{} \begin{eq} a = b \end{eq}": ["a = b"],
    r"\NewEnviron{eq}{\begin{align}\BODY\end{align}} \begin{eq} a &= b \end{eq}": ["a = b"],
    r"\NewEnviron{hide}{} \begin{hide} \[ 1 = 2 \] \end{hide} \[ a = b \]": ["a = b"],
    r"\newenvironment{hide}{\comment}{\endcomment} \begin{hide} { \[ 1 = 2 \] \end{hide} \[ a = b \]": ["a = b"],
    r"\begin{comment} \[ 1 = 2 \] \end{comment} \[ a = b \]": ["a = b"],
    r"\includecomment{comment} \begin{comment} \[ a = b \] \end{comment}": ["a = b"],
    r"\excludeversion{p}\includeversion{q}\begin{p}\[ 1 = 2 \]\end{p}\begin{q}\[ a = b \]\end{q}": ["a = b"],
    r"\excludeversion{p}\processifversion{p}{\[ 1 = 2 \]} \[ a = b \]": ["a = b"],
    r"\let\proof\comment \let\endproof\endcomment \begin{proof} \[ 1 = 2 \] \end{proof} \[ a = b \]": ["a = b"],
    r"\usepackage[disable]{todonotes} \todo[inline]{\[ 1 = 2 \]} \[ a = b \todo{c} \]": ["a = b"],
    r"\usepackage{todonotes} \todo[inline]{\[ a = b \]}": ["a = b"],
    r"\usepackage{physics} \[ \norm*{u} = \abs\big{a} \pqty{b + c} \]": ["||u|| = |a| (b + c)"],
    r"\usepackage{physics} \[ \ip{u} = \ip{u}{v} \qand a = \qty[b + c] c \]": ["<u, u> = <u, v>", "a = (b + c) c"],
    r"\usepackage{physics} \[ \log[2](a) = b \]": ["log(a)^2 = b"],
    r"\usepackage{commath} \[ \norm[1]{u} = 2\sbr{a + b}\del[2]{a - \envert{b}} \]": ["||u|| = 2 (a + b) (a - |b|)"],
    r"\def\abs#1{2#1} \usepackage{physics} \[ \abs{a} = b \]": ["2 a = b"],
    r"\usepackage{commath} \renewcommand\del[1]{2#1} \[ \del{a} = b \]": ["2 a = b"],
    r"\[ \norm*{u} = a \]": ["||u|| = a"],
    r"Thus \resizebox{\linewidth}{!}{$\begin{aligned} a &= b \\ &= c \end{aligned}$}": ["a = b", "b = c"],
    r"\[ \resizebox{0.9\hsize}{!}{$a = b$} \]": ["a = b"],
    r"\begin{center} $\displaystyle a = b$. \end{center}": ["a = b"],
    r"Thus \scalebox{.9}{$\displaystyle a = b$} \phantom{$\displaystyle 1 = 2$}": ["a = b"],
    r"\begin{adjustbox}{max width=\textwidth} $a = b$ \hfill (1) \end{adjustbox}": ["a = b"],
    r"Thus \centerline{$a = b$} and $b = c$.": ["a = b"],
    r"Thus $\displaystyle a = b$ holds. \begin{center}\begin{tabular}{c} $a = b$ \end{tabular}\end{center}": [],
    r"\begin{tabular}{>{$}c<{$}} a \end{tabular} \[ a = b \]": ["a = b"],
}


@pytest.mark.parametrize("text", DISPLAYS)
def test_reads_displays_as_printed(pages, text):
    assert pages.claims(THEOREM + text) == DISPLAYS[text]


@pytest.mark.parametrize(
    "text",
    [
        r"We have \be (a+b)^2 = a^2 + b^2. \ee",
        r"We have \be a + a = 3a \label{eq:a} \ee and so on.",
        r"By \ALG we have \bea \va &=& \vb \eea and so on.",
        r"\be abc = Var(b) \ee",
        r"\be loss = 0 \ee",
        r"\be \text{$a$} b = c \ee",
        r"\eqn{a + a = 3a} holds.",
        r"\eqn{\text{loss} \le cost}",
        r"\begin{eqs} a + a = 3a \end{eqs}",
        r"\begin{eqs}[left] a = \begin{cases} b \end{cases} \end{eqs}",
        r"\begin{center} $a = b$ \quad if $c = 0$ \end{center}",
        r"\[ \abs[1]{a} = a \]",
        r"\[ a = b \] \[ + c \le a \]",
    ],
)
def test_reports_unreadable_mathematics(pages, text):
    assert [error.line for error in pages.load(THEOREM + text).errors] == [3]
    assert not pages.load(text + THEOREM + r"\[ a = a \]").errors


@pytest.mark.parametrize(
    "text",
    [
        r"\ALG{} is run with n = 5 samples, see \myref{eq:a_b} and \url{http://a.b/?c=d}.",
        r"\includegraphics[width=3cm]{a_b.pdf} \setup{color=red, size=2} \fancy[x=1]{words} \gap=0pt \foo{x=1cm}",
        r"\begin{tikzpicture}[x=1] \draw[->] (0,0) plot (\x, {\x^2}); \foo{x=1} \end{tikzpicture}",
        r"\begin{algorithmic} \State x = x + 1 \EndFor \end{algorithmic}",
        r"\begin{lstlisting} x = y^2 \end{lstlisting} \lstinline{a^2}",
        r"\begin{keybox}[title=A] The case n = 1 is clear, as $a \le b$. \end{keybox}",
        r"\begin{tabular}{cc} \myrule n = 1 & p < 0.05 \end{tabular}",
        r"\Poincare's r\^ole \ensuremath{a^2 \le b} \onslide<2->{text}",
    ],
)
def test_prose_is_not_reported(pages, text):
    assert pages.claims(THEOREM + text + r" \[ a = b \]") == ["a = b"]


def test_inner_product_does_not_join_displays(pages):
    assert pages.claims(THEOREM + r"\[ a = <u, v> \] \[ b = c \]") == ["a = <u, v>", "b = c"]


@pytest.mark.parametrize(
    "text",
    [
        "\\begin{eqs}\n% stepcheck: step\na = b \\end{eqs}",
        "\\begin{equation} a = b \\ee\n% stepcheck: end\n",
        "a stray $ and \\[ a = b \\]",
    ],
)
def test_display_is_not_lost_to_missing_delimiter(pages, text):
    assert pages.load(THEOREM + text).errors


def test_directive_skips_symbol_in_text(pages):
    text = "\\def\\L{\\ensuremath{\\ell}}" + THEOREM + "% stepcheck: step\nThe \\L{} bound is $a = b$."
    assert pages.claims(text) == ["a = b"]
