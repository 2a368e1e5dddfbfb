"""The calculus strategy alone: each of its methods, false inequalities, and generated ones against the oracle."""

import random
from contextlib import suppress
from fractions import Fraction

import pytest

from checker.kernel.normal import normalize_term
from checker.prove.attempts import run_attempt
from checker.prove.core.context import Task
from checker.prove.core.strategies import STRATEGY_LEVELS
from checker.prove.tactics.calculus import goals
from checker.prove.tactics.calculus.tactic import is_calculus_task
from tests.support.oracle import DomainError, PrecisionError
from tests.support.prover import parse_last_step
from tests.support.random_models import make_model
from tests.support.random_terms import STRESS_SCALE

[STRATEGY] = [strategy for level in STRATEGY_LEVELS for strategy in level if strategy.calculus_only]

TRUE_CLAIMS = {
    "derivative": ("x >= 0", "log(1 + x) >= 2 x / (2 + x)"),
    "parameter": ("0 <= a <= 1", "log(1 - a + a exp(x)) <= a x + x^2/8"),
    "symbolic zero": ("x > 0 and y > 0", "x log(x/y) - x + y >= (sqrt(x) - sqrt(y))^2"),
    "symbolic bound": ("0 < y and y < x", "(x - y) / (log(x) - log(y)) <= (x + y)/2"),
    "rational zero": ("0 < x < 1", "-x log(x) - (1 - x) log(1 - x) <= log(2)"),
    "irrational zero": ("x > 0", "x log(x) >= -1/exp(1)"),
    "zero at a root": ("x >= 0", "x exp(-x^2) <= 1/sqrt(2 exp(1))"),
    "enclosure": ("x > 0", "exp(x) - log(x) > 2.33"),
    "limit at infinity": ("x > 0", "log(1 + 1/x) < 1/sqrt(x^2 + x)"),
    "two logarithms": ("x >= 3", "(x + 1) log(x) > x log(x + 1)"),
    "change of variable": ("x >= 0", "exp(sqrt(x)) + exp(-sqrt(x)) <= 2 exp(x/2)"),
    "derived bound": ("0 < a and 0 < c and a c <= 1 and x <= c", "exp(a x) <= 1 + a x + (exp(1) - 2) a^2 x^2"),
    "root of a square": ("x > 0 and y > 0", "x log(x/y) >= 2 (x - sqrt(x y))"),
    "product": ("a > 0 and b > 0 and a b < 2", "exp(a b) <= (2 + a b)/(2 - a b)"),
    "variable exponent": ("n >= 2", "(1 - 1/n)^(n - 1) >= 1/exp(1)"),
    "base 0": ("0 <= x <= 1", "x^(1/3) >= x"),
    "maximum": ("|x| <= 1", "|exp(x) - 1| <= 2 |x|"),
    "exponentiation": ("0 = 0", "log((exp(x) + exp(-x))/2) >= |x| - log(2)"),
    "disequality": ("x > 0 and x != 1", "log(x)/(x - 1) <= 1/sqrt(x)"),
}
FALSE_CLAIMS = {
    "strict at a bound": ("x >= 0", "log(1 + x) > 2 x / (2 + x)"),
    "strict at a zero": ("0 = 0", "exp(x) + exp(-x) < 2 exp(x^2/2)"),
    "outside the range": ("x > -1", "log(1 + x) >= 2 x / (2 + x)"),
    "underivable bound": ("0 < a and 0 < c and a c <= 2 and x <= c", "exp(a x) <= 1 + a x + (exp(1) - 2) a^2 x^2"),
    "constant": ("0 <= a <= 1", "log(1 - a + a exp(x)) <= a x + x^2/8.001"),
    "narrow violation": ("x > 0", "exp(x) - log(x) > 2.330367"),
    "below rounding errors": ("x >= 0", "log(1 + x) >= 2 x / (2 + x) + 1/10^30"),
    "beyond the samples": ("x >= 1", "log(x) <= 100"),
    "across a pole": ("x >= -1 and x != 0", "exp(1/x) <= exp(-1)"),
    "huge number": ("x >= 0", "exp(x) <= 10^400"),
}


def make_task(assumption, claim):
    step = parse_last_step(f"assume {assumption}\nstep {claim}")
    return Task(normalize_term(step.formula), step.formula, tuple(step.facts), tuple(step.lemmas))


def is_proved(task):
    """Returns whether the calculus strategy proves `task`, from its facts and lemmas only."""
    result = run_attempt.__wrapped__(task, STRATEGY, ())
    assert not result or (result.proof.conclusion is task.goal and result.proof.hypotheses <= result.sources.keys())
    return bool(result)


@pytest.mark.parametrize("name", TRUE_CLAIMS)
def test_proves_true_claim(name):
    assert is_proved(make_task(*TRUE_CLAIMS[name]))


@pytest.mark.parametrize("has_sample_filter", [True, False])
@pytest.mark.parametrize("name", FALSE_CLAIMS)
def test_does_not_prove_false_claim(name, has_sample_filter, monkeypatch):
    if not has_sample_filter:
        monkeypatch.setattr(goals, "_holds_at_samples", lambda _: True)
    assert not is_proved(make_task(*FALSE_CLAIMS[name]))


@pytest.mark.parametrize(
    ("assumption", "claim", "expected"),
    [
        ("x > 0", "log(x) <= x", True),
        ("y <= exp(x)", "y <= 2", True),
        ("x > 0", "sqrt(x) <= 1 + x", False),
        ("x > 0", "h(log(x)) <= x", False),
        ("x > 0", "log(x) = x", False),
        ("x^100000 <= exp(x)", "x <= 2", False),
    ],
)
def test_applies_only_to_transcendental_inequalities(assumption, claim, expected):
    assert is_calculus_task(make_task(assumption, claim)) == expected


def draw_expression(rng, depth):
    """Returns the text of a random function of x and a."""
    if not depth:
        return rng.choice(["x", "x", "x", "x", "(1 + x)", "(1 - x)", "(-x)", "(x/2)", "a", "1", "2"])
    forms = ["({} + {})", "({} - {})", "({} * {})", "({} / {})", "({})^2", "sqrt({})", "abs({})", "({})^({})"]
    form = rng.choice([*forms, "exp({})", "exp({})", "log({})", "log(1 + {})"])
    return form.format(*(draw_expression(rng, rng.randrange(depth)) for _ in range(2)))


def test_oracle_confirms_generated_inequalities():
    proved_count, trial_count = 0, 60 * STRESS_SCALE
    points = [Fraction(index, 4) for index in range(-12, 13)]
    for seed in range(trial_count):
        rng = random.Random(seed)
        lower, upper = rng.choice(["0 <", "0 <=", "1 <=", "-1 <"]), rng.choice(["", "<= 2", "< 3/2"])
        claim = f"{draw_expression(rng, 3)} {rng.choice(['<', '<='])} {draw_expression(rng, 3)}"
        task = make_task(f"{lower} x {upper} and 0 < a <= 1", claim)
        if is_calculus_task(task) and is_proved(task):
            proved_count += 1
            for point in points:
                model = make_model({"x": point, "a": rng.choice([Fraction(1), Fraction(1, 8)])}, 1)
                with suppress(DomainError, PrecisionError):
                    if model.evaluate_tree(task.facts[-1].formula):
                        assert model.evaluate_tree(task.formula), (claim, point)
    assert proved_count > trial_count / 10
