"""Runs the prover on single steps about coordinates, norms and matrices. No step may use an earlier one."""

from dataclasses import replace
from pathlib import Path

import pytest

from checker.prove import EFFORT_LEVELS
from tests.support.prover import load_obligations, parse_last_step, prove_step

DIRECTORY = Path(__file__).parent
SPACES = """\
let d, e : nat
let p, q : vector(d)
let r : vector(e)
let X : matrix(e, d)
"""


def isolate_step(step):
    facts = tuple(fact for fact in step.facts if fact.kind != "step")
    return replace(step, facts=facts, lemmas=tuple(lemma for lemma in step.lemmas if lemma.kind == "lemma"))


def is_certified(step, efforts=EFFORT_LEVELS[:2]):
    attempt = prove_step(step, efforts)
    return bool(attempt) and not attempt.derivation.proof.uses_oracle


@pytest.mark.parametrize("name", ["coordinates", "norms", "matrices", "bounds"])
def test_certifies_true_steps(name):
    steps = load_obligations(DIRECTORY / f"{name}.proof")
    assert steps
    assert [step.origin.line for step in steps if not is_certified(isolate_step(step))] == []


def test_does_not_prove_false_steps():
    steps = [step for step in load_obligations(DIRECTORY / "false_steps.proof") if step.origin.expect]
    assert steps
    assert [step.origin.line for step in steps if prove_step(step, EFFORT_LEVELS[:1])] == []


@pytest.mark.parametrize(
    "text",
    [
        "step <X p, r> + <p, q> <= ||X p|| ||r|| + ||p|| ||q||",
        "step 2 <X p, r> <= 3 ||X p||^2 + ||r||^2 / 3  by young(eps = 3)",
        "step exists z in vector(e): z != 0",
        "let F : vector(e) -> real\nassume convex(F)\nstep F((X p + r) / 2) <= (F(X p) + F(r)) / 2",
        "theorem bound:\n  let k : nat\n  let z : vector(k)\n  let t : real\n  assume t = k\n"
        "  show ||z||_1 <= t ||z||_inf\nstep ||r||_1 <= e ||r||_inf  by bound(t = e)",
    ],
    ids=["two spaces", "library hint", "nonzero vector", "convexity", "theorem with a dimension"],
)
def test_applies_lemmas_in_each_space(text):
    assert is_certified(parse_last_step(SPACES + text))
