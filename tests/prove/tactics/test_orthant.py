"""Difference substitution proves true inequalities of nonnegative quantities, and no false variant of them."""

import pytest

from checker.kernel.normal import normalize_term
from checker.prove.attempts import run_attempt
from checker.prove.core.context import Task
from checker.prove.core.strategies import STRATEGY_LEVELS
from tests.support.prover import parse_last_step, prove_step

[STRATEGY] = [strategy for level in STRATEGY_LEVELS for strategy in level if strategy.orthant_only]
POSITIVE = "a > 0 and b > 0 and c > 0"


def is_proved(assumption, claim):
    """Returns whether the strategy proves `claim` from `assumption`, with no hypothesis left over."""
    step = parse_last_step(f"assume {assumption}\nstep {claim}")
    goal = normalize_term(step.formula)
    assert STRATEGY.is_applicable(goal, [])
    if result := run_attempt(Task(goal, step.formula, step.facts, step.lemmas), STRATEGY, ()):
        assert result.proof.conclusion is goal
        assert result.proof.hypotheses == set(result.sources)
    return bool(result)


@pytest.mark.parametrize(
    ("assumption", "true_claim", "false_claim"),
    [
        (f"{POSITIVE} and x >= 0", "a^4 + b^4 + c^4 + x^4 >= 4 a b c x", "a^4 + b^4 + c^4 + x^4 > 4 a b c x"),
        (POSITIVE, "a^3 + b^3 + c^3 > 2 a b c", "a^3 + b^3 + c^3 > 3 a b c"),
        (POSITIVE, "a^11 + 10 >= 11 a", "a^11 + 9 >= 10 a"),
        (POSITIVE, "a/(b + c) + b/(c + a) + c/(a + b) >= 3/2", "a/(b + c) + b/(c + a) + c/(a + b) >= 8/5"),
        (f"{POSITIVE} and x < 0", "a^2/x + b^2/x <= 2 a b/x", "a^2/x + b^2/x >= 2 a b/x"),
        (f"{POSITIVE} and a >= b", "a^9 + a b^8 >= 2 a^4 b^5", "b^9 + a b^8 >= 2 a^4 b^5"),
        (f"{POSITIVE} and 2 (a + b + c) = 6", "a b c <= 1", "a b c <= 9/10"),
        (f"{POSITIVE} and a + b + c <= 3", "a b c <= 1", "a^2 + b^2 + c^2 >= 3"),
        (f"{POSITIVE} and a + b + c >= 3", "a^5 + b^5 + c^5 >= 3", "a b c <= 1"),
        (f"{POSITIVE} and a + b = 1/a + 1/b", "a^3 b + b^3 a >= 2", "a^3 b + b^3 a <= 2"),
        (f"{POSITIVE} and a b c = 1", "a^2 + b^2 + c^2 >= 3", "a^2 + b^2 + c^2 >= 4"),
    ],
)
def test_proves_only_true_claim(assumption, true_claim, false_claim):
    assert is_proved(assumption, true_claim)
    assert not is_proved(assumption, false_claim)


def test_requires_sign_of_each_quantity_and_divisor():
    assert not is_proved("a > 0 and b > 0", "a^3 + b^3 + c^3 >= 3 a b c")
    assert not is_proved(f"{POSITIVE} and a != b", "c / (a - b) >= 0")


def test_kernel_accepts_proof_beyond_sums_of_squares():
    claim = "a^9 / (b + c) + b^9 / (c + a) + c^9 / (a + b) >= (a^8 + b^8 + c^8) / 2"
    assert prove_step(parse_last_step(f"assume {POSITIVE}\nstep {claim}"))
