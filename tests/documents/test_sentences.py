"""The sentence around a formula decides which formula an annotation selects, and under which conditions."""

import pytest

from checker.kernel.statements import Assume
from checker.syntax import show

HEAD = "% stepcheck: HEAD; let X : random real\n"
STEP, ASSUME = "% stepcheck: step\n", "% stepcheck: assume\n"

CLAIMS = {
    STEP + r"For $k \ge 1$ we have $a = b$.": ["k >= 1 implies a = b"],
    STEP + r"If $c > 0$, then $a = b$.": ["c > 0 implies a = b"],
    STEP + r"If $a > 0$, $b > 0$ and $c > 0$, then $a = b$.": ["a > 0 and b > 0 and c > 0 implies a = b"],
    STEP + r"For every integer $k \ge 1$ the term $s_k$ satisfies $s_k > 0$.": ["forall k in 1..: s(k) > 0"],
    STEP + r"For all $k$ such that $s_k > 1$, we have $s_k > 0$.": ["forall k in nat: s(k) > 1 implies s(k) > 0"],
    STEP + r"For $k \ge 1$, $s_k > 0$ and $s_k < 1$.": ["forall k in 1..: s(k) > 0"],
    STEP + r"Let $c > 0$. Then $a = b$.": ["c > 0 implies a = b"],
    STEP + r"Since $a > 0$ and $c > 0$, dividing by $c$ gives $b > 0$.": ["a > 0", "c > 0", "b > 0"],
    STEP + r"We are left with $a > 0$, so $b > 0$.": ["a > 0", "b > 0"],
    STEP + r"With $a > 0$ we get $b > 0$.": ["a > 0 implies b > 0"],
    "Since\n" + STEP + r"$a > 0$, we have $b > 0$.": ["a > 0"],
    STEP + r"We have $a \ge 0$ or $a \le 0$.": ["a >= 0 or a <= 0"],
    STEP + r"Hence $a \le b$ $- c$.": ["a <= b - c"],
    r"\[ a^2 \ge a \] whenever $a \ge 1$.": ["a >= 1 implies a^2 >= a"],
    r"\[ ab \ge 1 \] holds if $a \ge 1$ and $b \ge 1$.": ["a >= 1 and b >= 1 implies a b >= 1"],
    r"\[ s_j \ge 0 \] for all $j \in \mathbb{N}$.": ["forall j in nat: s(j) >= 0"],
    r"\[ X \le a \] in expectation.": ["E[X] <= a"],
    r"\[ a^2 \ge a, \] if $a \ge 1$ then more is true.": ["a^2 >= a"],
    r"\[ a^2 \ge a. \] If $a \ge 1$, more is true.": ["a^2 >= a"],
}
ASSUMPTIONS = {
    r"Either $a > 0$ or $b > 0$.": "a > 0 or b > 0",
    r"Suppose that if $a > 0$ then $b > 0$.": "a > 0 implies b > 0",
    r"Suppose that $a > 0$ implies $b > 0$.": "a > 0 implies b > 0",
    r"The bound $a > 0$ implies $b > 0$.": "a > 0",
    r"$a > 0$ $-b > 0$": "a > 0",
    r"Choose $a > 0$ small enough.": "a > 0",
    r"$X \le 1$ in expectation.": "E[X] <= 1",
    r"\[ a \le 1 \] with probability $1$.": "a <= 1",
    r"\[ b \le 1 \] holds whenever $a > 0$.": "a > 0 implies b <= 1",
    r"$s_j \le 1$ for all $j$ such that $s_j > 0$.": "forall j in nat: s(j) > 0 implies s(j) <= 1",
}


@pytest.mark.parametrize("text", CLAIMS)
def test_reads_claim_in_sentence(pages, text):
    assert pages.claims(HEAD + text) == CLAIMS[text]


@pytest.mark.parametrize("text", ASSUMPTIONS)
def test_reads_assumption_in_sentence(pages, text):
    source = pages.load(HEAD + ASSUME + text)
    (theorem,) = source.module.body
    assumptions = [statement for statement in theorem.body if isinstance(statement, Assume) and not statement.implicit]
    assert not source.errors
    assert [show(assumption.formula, "ascii") for assumption in assumptions] == [ASSUMPTIONS[text]]


@pytest.mark.parametrize(
    "text",
    [
        r"\[ X \le 1 \] with probability $1 - c$.",
        r"$X \le 1$ on average.",
        r"With probability at least one half, \[ X \le 1 \]",
        r"In expectation, \[ X \le 1 \]",
        r"Conditioned on the past, \[ \mathbb{E}[X] \le 1 \]",
        r"$s_j \le 1$ for all $j$ that are even.",
        r"$s_k \le 1$ for $k$ large enough.",
    ],
)
def test_rejects_assumption_that_sentence_restricts(pages, text):
    (error,) = pages.load(HEAD + ASSUME + text).errors
    assert (error.line, "may restrict it" in error.message) == (3, True)


@pytest.mark.parametrize(
    "text",
    [
        r"With high probability, \[ a \le 1 \]",
        "\\paragraph{Bounds in expectation}\n\\[ X \\le 1 \\]",
        r"With probability one, \[ X \le 1 \]",
        r"The last bound holds with high probability. Also \[ X \le 1 \]",
        r"In expectation, \[ \mathbb{E}[X] \le 1 \]",
        r"Conditioned on its sign, \[ \mathbb{E}[X \mid X > 0] \le 1 \]",
    ],
)
def test_accepts_assumption_that_earlier_words_do_not_restrict(pages, text):
    assert not pages.load(HEAD + ASSUME + text).errors


@pytest.mark.parametrize(
    ("text", "error_count"),
    [
        (r"\be a + b = c + cost \ee", 1),
        (r"\beq if a > 0 then b = 1 \eeq", 1),
        (r"\begin{myeq} loss + gain = total \end{myeq}", 1),
        (r"\bert is trained with n = 100 samples, as \etal do.", 0),
    ],
)
def test_reports_words_and_relation_between_unknown_delimiters(pages, text, error_count):
    assert len(pages.load(HEAD + text).errors) == error_count
