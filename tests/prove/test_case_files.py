"""Runs the prover on the proof files in cases/, which hold true steps, and on false steps of the shared cases."""

from dataclasses import replace
from pathlib import Path

import pytest

from checker.kernel.statements import Hint
from checker.prove import EFFORT_LEVELS
from tests.support.prover import load_obligations, prove_step

CASE_FILES = sorted((Path(__file__).parent / "cases").glob("*.proof"))
ROOT = Path(__file__).parents[2]


def find_uncertified_lines(steps):
    attempts = [(step, prove_step(step)) for step in steps]
    return [step.origin.line for step, attempt in attempts if not attempt or attempt.derivation.proof.uses_oracle]


def replace_hints(step, hints):
    return replace(step, statement=replace(step.statement, origin=replace(step.origin, hints=hints)))


@pytest.mark.parametrize("path", CASE_FILES, ids=lambda path: path.name)
def test_certifies_true_steps(path):
    steps = load_obligations(path)
    assert steps
    assert find_uncertified_lines(steps) == []


@pytest.mark.parametrize(
    "name", ["single_steps/steps", "traps/sums", "traps/induction", "traps/powers", "traps/matrices"]
)
def test_does_not_prove_false_steps(name):
    steps = [step for step in load_obligations(ROOT / f"tests/cases/{name}.proof") if step.origin.expect == "refuted"]
    assert steps
    assert [step.origin.line for step in steps if prove_step(step, EFFORT_LEVELS[:1])] == []


@pytest.mark.parametrize("hints", [(), (Hint("triangle"),)], ids=["none", "wrong"])
@pytest.mark.parametrize("name", ["optimization/gd_convex", "online_learning/perceptron_labels"])
def test_certifies_steps_without_their_hints(name, hints):
    steps = [step for step in load_obligations(ROOT / f"proofs/{name}.proof") if step.origin.hints]
    assert steps
    assert find_uncertified_lines(replace_hints(step, hints) for step in steps) == []
