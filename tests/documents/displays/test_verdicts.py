"""A statement with two readings passes only under both, and is refuted only under both."""

import pytest

import checker

HEAD = "% stepcheck: theorem t; let a, b : real\n"
PASSED, REFUTED, ERROR = 0, 1, 2


@pytest.mark.parametrize(
    ("text", "expected_status"),
    [
        (r"\[ a^2 \ge 0 \quad \text{więc} \quad a^2 + 1 > 0 \]", PASSED),
        (r"\[ a^2 \ge a \quad \text{jeśli} \quad a \ge 1 \]", ERROR),
        (r"\[ a^2 \ge a, \quad a \ge 1 \]", ERROR),
        (r"\begin{align*} a a &= a^2 \\ &\ge a && (a \ge 1) \end{align*}", ERROR),
        (r"\begin{align*} a a &= a^2 \\ &\ge 2a && (a \ge 1) \end{align*}", REFUTED),
        (r"\begin{align*} a a &= 2a \\ &\le a^2 + 1 && \text{since $(a-1)^2 \ge 0$} \end{align*}", REFUTED),
        (r"\[ a^2 + 1 \ge 2a \quad \text{since } (a-1)^2 \ge 0 \]", PASSED),
        (r"\[ a^2 + 1 \ge 2a \quad \text{since } (a-1)^2 \ge 1 \]", ERROR),
        (r"\[ a^2 + 1 \ge 2a, \quad \text{with equality iff } a = 1 \]", PASSED),
        (r"\[ a^2 + 1 \ge 2a, \quad \text{with equality iff } a = 0 \]", ERROR),
        (r"\[ a^2 \ge 0 \quad (\text{in fact } a^2 \ge 1) \]", ERROR),
        (r"\[ a^2 \ge 0, \quad \text{where } a^2 \ge 1 \text{ since } b^2 \ge 0 \]", ERROR),
        (r"\[ \underbrace{a^2}_{\ge 1} + 1 \ge 1 \]", ERROR),
        (r"\begin{align*} & a \ge 1 \\ \iff & 2a \ge 2 \end{align*}", ERROR),
        (r"\begin{align*} & a \ge 1 \\ \implies & 2a \ge 2 \end{align*}", REFUTED),
        (r"\[ a^2 \ge 0 \quad \text{by applying the root to } a^4 \ge 1 \]", ERROR),
        (r"\[ a^2 + 1 \ge a^2 \quad (\text{which is} \ge 1) \]", ERROR),
        (r"\[ a^2 + 1 \ge a^2 \quad (\ge 0) \]", PASSED),
        (r"\[ \underbrace{a^2}_{\ge 1 \text{ by Lemma 2}} + 1 \ge 1 \]", ERROR),
        (r"\begin{align*} 0 &\le d \\ \text{where } d &= a^2 \\ &= d \end{align*}", ERROR),
        (r"\begin{align*} 0 &\le a^2 && \text{($y^2 \ge 0$ for all $y$)} \\ &\le a \end{align*}", REFUTED),
        (r"If $a \ge 1$, then \[ a^2 \ge a. \]", ERROR),
        (r"Either \[ a \ge 0 \] or \[ a < 0. \]", ERROR),
        (r"We have \[ a^2 \ge a \] whenever \[ a \ge 1. \]", ERROR),
        ("% stepcheck: assume\n" + r"\[ a = 0 \] or $b = 0$. Then \[ a = 0. \]", ERROR),
        (r"We have \[ a^2 \ge 0 \] or \[ a^2 + 1 \ge 1. \]", PASSED),
        (r"If $a \ge 1$ and $b \ge 1$, then \[ ab \ge 1. \]", ERROR),
        (r"For every real $a \ge 1$, \[ a^2 \ge a. \]", ERROR),
        (r"\[ a^2 \ge a \] with high probability.", ERROR),
        ("% stepcheck: assume\n" + r"\begin{gather} a > 0 \implies \\ a > 1, \\ b > 0 \end{gather} \[ b > 0 \]", ERROR),
        (r"If $a \ge 1$, then \[ a^2 \ge 2a. \]", REFUTED),
        ("% stepcheck: assume\n" + r"\[ b = a, \text{ where } a > 0 \] \[ b > 0 \]", ERROR),
        ("% stepcheck: assume\n" + r"\[ b = a, \text{ where } a > 0 \] \[ b > 1 \]", REFUTED),
    ],
)
def test_requires_agreement_of_readings(pages, text, expected_status):
    report = checker.check(pages.write("page.tex", HEAD + text), jobs=1)
    assert report.status == expected_status
    assert any(step.verdict == "refuted" for step in report.steps) == (expected_status == REFUTED)


def test_omits_certified_reason_from_steps(pages):
    report = checker.check(pages.write("page.tex", HEAD + r"\[ a^2 + 1 \ge 2a \quad \text{as } (a-1)^2 \ge 0 \]"))
    assert [step.verdict for step in report.steps] == ["proved"]
