"""The tactics for derivatives on claims that are false, or whose side conditions fail. cases/ has the true ones."""

import pytest

from checker.prove import EFFORT_LEVELS
from tests.support.prover import parse_last_step, prove_step

DEFINITIONS = """\
let F : vector -> real
define sigma(s : real) = 1 / (1 + exp(-s))
define softplus(z : vector) = log(1 + exp(<u, z>))
define wave(z : vector) = sigma(<u, z>)
define kink(s : real) = s abs(s) + abs(s)
"""


@pytest.mark.parametrize(
    ("true_text", "false_text"),
    [
        ("step smooth(softplus, ||u||^2 / 4)", "step smooth(softplus, ||u||^2 / 5)"),
        ("step convex(softplus)", "step convex(wave)"),
        ("step sigma'(x) = sigma(x) sigma(-x)", "step sigma'(x) = sigma(x) sigma(x)"),
        ("step x != 0 implies x diff(log(x^2), x) = 2", "step x diff(log(x^2), x) = 2"),
        ("step differentiable(sigma)", "step differentiable(kink)"),
        ("assume smooth(F, a)\nstep differentiable(F)", "assume convex(F)\nstep differentiable(F)"),
        ("step pi > 3.14159", "step pi > 3.141592654"),
    ],
)
def test_proves_true_claim_and_not_its_variant(true_text, false_text):
    assert prove_step(parse_last_step(DEFINITIONS + true_text), EFFORT_LEVELS[:1])
    assert not prove_step(parse_last_step(DEFINITIONS + false_text), EFFORT_LEVELS[:1])
