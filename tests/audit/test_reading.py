"""The roles and the sorts that are inferred from a text."""

import pytest

from checker.audit.reading.links import Role
from checker.syntax import show


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"Let \[ c = a + b. \]", Role.DEFINITION),
        (r"The update is \[ x_{k+1} = x_k - g_k. \]", Role.DEFINITION),
        (r"Suppose that \[ a + b \le 1. \]", Role.HYPOTHESIS),
        (r"There is a $c$ such that, for all $a$, \[ a \le c + a^2. \]", Role.HYPOTHESIS),
        (r"Setting the derivative to zero, \[ 2 a - b = 0. \]", Role.HYPOTHESIS),
        (r"\begin{lemma} We have \[ a^2 \ge 0. \] \end{lemma}", Role.QUOTED),
        (r"\begin{lemma} We have \[ a^2 \ge 0. \] \end{lemma} \begin{proof} For $a$. \end{proof}", Role.CONCLUSION),
        (r"Hence \[ c = a + b. \]", Role.CLAIM),
        (r"Then we arrive at the objective \[ f(x) = x^2 + 1. \]", Role.DEFINITION),
        (r"Let $f(x) = x (x + 1)$. Hence \[ f(x) = x^2 + x. \]", Role.CLAIM),
        (r"Markov's inequality states that \[ a \le b. \]", Role.QUOTED),
        (r"Under Assumption 1, the iterate satisfies \[ a \le b. \]", Role.CLAIM),
        (r"This inequality says that \[ a \le b. \]", Role.CLAIM),
        (r"The update is \[ w \gets w - \eta g. \]", Role.MENTION),
        (r"If $a > 0$, \[ a + b \le 1. \]", Role.CLAIM),
        (r"With $a = 2$, \[ a + b \le 1. \]", Role.CLAIM),
        (r"Suppose $a > 0$. Then \[ a + b \le 1. \]", Role.CLAIM),
        (r"It is tempting to write \[ (a + b)^2 = a^2 + b^2. \]", Role.MENTION),
    ],
)
def test_classifies_display(read_links, text, expected):
    assert [link.role for link in read_links(text)] == [expected]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (r"\|x_{k+1}\| \le \delta \|x_k\|", "||x(k + 1)|| <= delta ||x(k)||"),
        (r"x^T A x \ge \mu \|x\|^2", "<x, A x> >= mu ||x||^2"),
        (r"f(y) \ge f(x) + \nabla f(x)^\top (y - x)", "f(y) >= f(x) + <grad f(x), y - x>"),
        (r"f(w, z) \ge f(w) + \|w\|", r"\tilde{f}(w, z) >= f(w) + ||w||"),
        (r"\|x - y\|^2 = (x - y)(x - y)", "||x - y||^2 = <x - y, x - y>"),
        (r"\|w^T x\| \le \|w\| \|x\|", "|<w, x>| <= ||w|| ||x||"),
        (r"\log 2d \ge 0", "log(2 d) >= 0"),
        (r"f(x) \ge f(x*)", "f(x) >= f(x^*)"),
        (r"f^{**}(x) \le f^*(x)", "f^*^*(x) <= f^*(x)"),
        (r"y_1' \ge y_1", "y_1' >= y_1"),
        (r"\pi_k \ge 0", "pi(k) >= 0"),
        (r"\sum (a_i - b)^2 \ge 0", "sum((a(i) - b)^2 for i in 1..n_i) >= 0"),
        (r"\sum_i a_i^2 \ge 0", "sum(a(i)^2 for i in 1..n_i) >= 0"),
    ],
)
def test_infers_sorts(read_links, formula, expected):
    [link] = read_links(rf"Hence \[ {formula} \]")
    assert show(link.formula, "ascii") == expected


@pytest.mark.parametrize(("formula", "reason"), [(r"a \approx b", "no exact relation"), ("a = O(n)", "asymptotic")])
def test_leaves_inexact_relation_unread(read_links, formula, reason):
    [link] = read_links(rf"Hence \[ {formula} \]")
    assert link.formula is None
    assert reason in link.error.message


def test_reads_note_before_alignment_mark(read_links):
    links = read_links(r"Hence \begin{align*} a \overset{(1)}&= b \\ \overset{(2)}&\le c \end{align*}")
    assert [show(link.formula, "ascii") for link in links] == ["a = b", "b <= c"]


@pytest.mark.parametrize(("lead", "expected"), [("", Role.DEFINITION), (r"Suppose $C \ge b$. ", Role.CLAIM)])
def test_defines_constant_beside_its_first_use(read_links, lead, expected):
    links = read_links(lead + r"Hence \[ a \le C + 1, \qquad C = 2 b. \]")
    assert [link.role for link in links] == [Role.CLAIM, expected]


@pytest.mark.parametrize(("lead", "expected"), [("", Role.DEFINITION), (r"Suppose $g(0) \ge 1$. ", Role.CLAIM)])
def test_defines_function_inside_definition(read_links, lead, expected):
    links = read_links(lead + r"Let \[ f(x) = g(x) = x^2. \]")
    assert [link.role for link in links] == [Role.DEFINITION, expected]
