"""False steps that resemble valid ones are rejected, and the valid ones pass."""

from pathlib import Path

import checker


def test_each_step_gets_its_expected_verdict():
    results = checker.check(Path(__file__).with_name("soundness_traps.proof"), jobs=1)
    assert not results.errors and results.steps
    assert [(step.origin.line, step.verdict) for step in results.steps if not step.passed] == []


def test_definition_keeps_its_argument_random():
    text = "let X : random real\ndefine Var(t : real) = E[t^2] - E[t]^2\nstep Var(X) = 0\n"
    assert not checker.check_text(text, jobs=1).passed
