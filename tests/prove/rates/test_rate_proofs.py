"""Tests performance estimation alone, without the other strategies."""

from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest

from checker.kernel.normal import normalize_term
from checker.kernel.replay import Derivation, verify_derivation
from checker.kernel.terms import make_op
from checker.prove.attempts import run_attempt
from checker.prove.core.context import Task
from checker.prove.core.strategies import STRATEGY_LEVELS
from checker.prove.rates.cases import is_rate_goal
from tests.support.prover import load_obligations, parse_formula, parse_last_step

[RATE_STRATEGY] = [strategy for level in STRATEGY_LEVELS for strategy in level if strategy.rate_only]
STEPS = [step for step in load_obligations(Path(__file__).with_name("rates.proof")) if step.is_step]
CONTRACTION = """\
let F : vector -> real
assume 0 < a and a < b and strongly_convex(F, a) and smooth(F, b) and {step_size}
step ||u - c grad F(u) - v + c grad F(v)||^2 <= (1 - a c)^2 ||u - v||^2
"""


def is_certified(step):
    goal = normalize_term(step.formula)
    result = run_attempt(Task(goal, step.formula, tuple(step.facts)), RATE_STRATEGY, ())
    if result:
        verify_derivation(step, Derivation(result.proof, tuple(dict.fromkeys(result.sources.values()))), goal)
    return bool(result) and not result.proof.uses_oracle


@pytest.mark.parametrize("step", STEPS, ids=lambda step: step.theorem)
def test_certifies_tight_rate(step):
    assert is_certified(step)


@pytest.mark.parametrize("step", STEPS, ids=lambda step: step.theorem)
def test_rejects_rate_within_solver_tolerance_of_tight_one(step):
    left, right = step.formula.args
    assert not is_certified(replace(step, formula=make_op("le", left, right * Fraction(10**9 - 1, 10**9))))


@pytest.mark.parametrize(
    ("step_size", "expected"),
    [
        ("0 <= c and c (a + b) <= 2", True),
        ("0 <= c and c (a + b) <= 2001/1000", False),
        ("-1/1000 <= c and c b <= 1", False),
    ],
)
def test_covers_whole_parameter_range(step_size, expected):
    assert is_certified(parse_last_step(CONTRACTION.format(step_size=step_size))) == expected


@pytest.mark.parametrize(
    ("goal", "expected"),
    [
        ("||u|| <= a ||v||", True),
        ("a <= b", False),
        ("||u||^2 = a", False),
        ("||u||^2 <= exp(a)", False),
        ("||u||^2 <= sum(f(k) for k in 1..n)", False),
    ],
)
def test_recognizes_rate_goal(goal, expected):
    assert is_rate_goal(parse_formula(goal)) == expected
