import pytest

from checker.kernel.scopes import generate_obligations

THEOREM = "\n% stepcheck: HEAD\n"
SETUP = (
    r"\documentclass{article}\usepackage{amsmath}\def\one{1}\def\word{long}\def\same{long}\newif\ifon\ontrue"
    r"\newcounter{level}\setcounter{level}{2}\stepcounter{level}\newcount\size\size=4 \advance\size by 1 "
    r"\newlength{\gap}\setlength{\gap}{1in}\newtoggle{on}\toggletrue{on}\newboolean{off}\newbool{set}\booltrue{set}"
)
FIRST, SECOND = r"\[ a = b \]", r"\[ a = c \]"

PRIMITIVE_TESTS = {
    r"\ifnum\one=1": True,
    r"\ifnum 1\one>11": False,
    r"\ifnum\value{level}=3": True,
    r"\ifnum\thelevel<3": False,
    r"\ifnum\size=5": True,
    r"\ifnum\numexpr (\one+2)*3/2\relax=5": True,
    r"\ifdim\gap>2.5cm": True,
    r"\ifdim 1pt<-2pt": False,
    r"\ifodd\size": True,
    r"\ifcase\one\relax 0\or": True,
    r"\ifcase 7 0\or": False,
    r"\if\one1": True,
    r"\if ab": False,
    r"\if\relax\detokenize{}\relax": True,
    r"\ifx\word\same": True,
    r"\unless\ifx\word\one": True,
    r"\ifx\word\empty": False,
    r"\unless\ifon": False,
    r"{\onfalse}\ifon": True,
    r"{\global\onfalse}\ifon": False,
    r"\ifdefined\pdfoutput": True,
    r"\ifdefined\eqref": True,
    r"\ifdefined\chapter": False,
    r"\ifdefined\longversion": False,
    r"\ifcsname word\endcsname": True,
    r"\expandafter\ifx\csname absent\endcsname\relax": True,
    r"\iffalse \ifnum1=1 \else \fi \newif\ifnew $a \iff b$ \ifthenelse{a}{b}{c}": False,
}
MACRO_TESTS = {
    r"\@ifundefined{word}": False,
    r"\@ifundefined{absent}": True,
    r"\@ifpackageloaded{amsmath}": True,
    r"\@ifpackageloaded{physics}": False,
    r"\iftoggle{on}": True,
    r"\nottoggle{on}": False,
    r"\ifbool{set}": True,
    r"\ifboolexpr{togl {on} and not bool {set}}": False,
    r"\ifdefstring{\word}{long}": True,
    r"\ifnumcomp{\one + 1}{>}{2}": False,
    r"\ifthenelse{\equal{\word}{long}}": True,
    r"\ifthenelse{\boolean{off} \OR \NOT \(\one > 2\)}": True,
    r"\ifthenelse{\value{level} = 3 \and \isundefined{\word}}": False,
    r"\ifthenelse{\boolean{unknown} \and \boolean{off}}": False,
    r"\setboolean{off}{true}\ifthenelse{\boolean{off}}": True,
}
UNDECIDED_TESTS = [
    r"\ifunknown",
    r"\ifnum\year>2020",
    r"\ifdim\linewidth>10cm",
    r"\ifodd\value{page}",
    r"\usepackage{unread}\ifdefined\longversion",
    r"\usepackage{unread}\ifx\longversion\undefined",
    r"\ifunknown\onfalse\fi\ifon",
    r"\newtheorem{claim}[level]{Claim}\ifnum\value{level}=3",
]


@pytest.mark.parametrize("test", PRIMITIVE_TESTS)
def test_primitive_conditional_selects_branch(pages, test):
    expected = "a = b" if PRIMITIVE_TESTS[test] else "a = c"
    assert pages.claims(rf"{SETUP}{THEOREM}{test} {FIRST}\else {SECOND}\fi") == [expected]


@pytest.mark.parametrize("test", MACRO_TESTS)
def test_macro_conditional_selects_branch(pages, test):
    expected = "a = b" if MACRO_TESTS[test] else "a = c"
    assert pages.claims(f"{SETUP}{THEOREM}{test}{{{FIRST}}}{{{SECOND}}}") == [expected]


def assert_reported_and_not_checked(source):
    assert source.errors
    assert all("cannot be decided" in error.message for error in source.errors)
    assert not generate_obligations(source.module).obligations


@pytest.mark.parametrize("test", UNDECIDED_TESTS)
def test_reports_display_in_undecided_branch(pages, test):
    assert_reported_and_not_checked(pages.load(rf"{SETUP}{THEOREM}{test} {FIRST}\else {SECOND}\fi"))


@pytest.mark.parametrize(
    "text",
    [
        r"\def\q{a}\ifunknown\def\q{b}\fi \[ \q = a \]",
        r"\def\q{a}\iftoggle{unknown}{\def\q{b}}{} \[ \q = a \]",
        r"\def\q{a}\ifunknown{\def\q{b}}{} \[ \q = a \]",
        r"\def\q{a}\ifunknown\expandafter\@firstoftwo\else\expandafter\@secondoftwo\fi{\def\q{b}}{} \[ \q = a \]",
        r"\ifunknown\def\extra#1{#1}\else\def\extra#1{}\fi \extra{\[ a = b \]}",
        r"\ifunknown\includecomment{extra}\else\excludecomment{extra}\fi \begin{extra} \[ a = b \] \end{extra}",
        r"\ifunknown\let\extra\@gobble\else\let\extra\@firstofone\fi \extra{\[ a = b \]}",
        r"\newif\ifon\ifunknown\ontrue\fi\let\extra\ifon \extra \[ a = b \] \fi",
        r"\ifnum1=1\ifunknown \[ a = b \] \fi\fi",
        r"\IfSubStr{a}{b}{\[ a = b \]}{}",
        r"\ifunknown\def\eta{}\fi \[ a = a \eta \]",
        r"\[ a = a \ifunknown \]",
        r"\[ a = \ifunknown b \else c \fi \]",
        r"\ifunknown\endinput\fi \[ a = b \]",
        r"\begin{document}\ifunknown\end{document}\fi \[ a = b \]",
        "\\ifunknown\n% stepcheck: assume a > 0\n\\fi",
    ],
)
def test_reports_undecided_conditional_that_matters(pages, text):
    assert_reported_and_not_checked(pages.load(THEOREM + text))


@pytest.mark.parametrize(
    "text",
    [
        r"\ifpdf\usepackage{graphicx}\def\ext{pdf}\else\def\ext{eps}\fi \[ a = b \]",
        r"\ifunknown\def\q{a}\else\def\q{a}\fi \[ \q = b \]",
        r"\def\q{a}\ifunknown{\def\q{c}}\fi \[ \q = b \]",
        r"\ifunknown Long text with $c$. \else Short. \fi \[ a = b \]",
        r"\ifunknown\newenvironment{proof}{\par Proof.}{}\fi \begin{proof} \[ a = b \] \end{proof}",
        r"\newcount\n \loop\ifnum\n<3 \advance\n 1 \repeat \ifoption{x} \[ a = b \]",
        r"\def\q{a}\foreach \q in {1,2} {\draw (\q,0);} \[ \q = b \]",
        r"\@ifundefined{c@claim}{\newtheorem{claim}{Claim}}{} \begin{claim} \[ a = b \] \end{claim}",
        r"\[ a = b \ifunknown\quad\else\nonumber\fi \]",
        r"\ifunknown\begin{proof}\else\begin{IEEEproof}\fi \[ a = b \] \ifunknown\end{proof}\else\end{IEEEproof}\fi",
    ],
)
def test_ignores_undecided_conditional_that_does_not_matter(pages, text):
    assert pages.claims(THEOREM + text) == ["a = b"]


def test_reports_conditional_without_fi(pages):
    errors = pages.load("\\iffalse" + THEOREM + r"\[ a = a \]").errors
    assert (errors[0].line, r"no matching `\fi`" in errors[0].message) == (1, True)


@pytest.mark.parametrize(
    "text", [r"\def\q{\ifunknown\q\else\q\fi}\q", r"\ifunknown" * 300 + r"\fi" * 300, r"\ifnum" * 300, r"\number" * 900]
)
def test_bounds_recursive_conditionals(pages, text):
    source = pages.load(THEOREM + r"\[ a = b \]" + text)
    assert source.displays.checked == 1
