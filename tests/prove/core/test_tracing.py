import logging
import re

import pytest

from checker.prove import EFFORT_LEVELS
from checker.prove.attempts import run_attempt
from checker.prove.core import tracing
from tests.support.prover import parse_last_step, parse_term, prove_step


@pytest.fixture
def trace_step(caplog):
    """A function that proves the last step of a text, and returns the attempt and the lines of its trace."""

    def run_traced(text, level=logging.DEBUG):
        run_attempt.cache_clear()
        caplog.clear()
        with caplog.at_level(level, logger="checker.prove"):
            return prove_step(parse_last_step(text), EFFORT_LEVELS[:1]), caplog.messages

    return run_traced


def test_logs_strategy_facts_stage_and_outcome(trace_step):
    _, lines = trace_step("assume upper: x <= 1\nassume 0 <= x\nstep x^2 <= 1 by upper")
    assert "strategy 'recent facts' (work limit 9000)" in lines
    assert "  fact [upper], generation 0: 1 - x >= 0" in lines
    assert "  fact [line 9], generation 1: x >= 0" in lines
    assert any(line.startswith("  stage round 1: literals 3") for line in lines)
    assert re.fullmatch(r"  succeeded \(work [1-9]\d*\)", lines[-1])


def test_logs_tactics_and_theories_of_failed_search(trace_step):
    attempt, lines = trace_step("step max(x, y) <= x")
    assert attempt is None
    assert any(line.startswith("  tactic evident cases") for line in lines)
    assert any(line.startswith("  facts added by theory: Extremum") for line in lines)
    assert lines[-1].startswith("  failed (work")


def test_logs_exhausted_budget(trace_step, monkeypatch):
    monkeypatch.setattr("checker.prove.core.branch._FACT_WORK", 10**6)
    _, lines = trace_step("step x^2 >= 0")
    assert lines[-1].startswith("  stopped: work limit reached")


def test_formats_nothing_when_disabled(trace_step, monkeypatch):
    monkeypatch.setattr(tracing, "format_term", lambda _: pytest.fail("a term was formatted"))
    attempt, lines = trace_step("step x^2 + 1 >= 2 x", logging.INFO)
    assert attempt and lines == []


def test_abbreviates_exponentially_large_term():
    term = parse_term("x")
    for _ in range(100):
        term = term + term
    assert tracing.format_term(term) == "<add term, too large to print>"
