"""Tests the counterexamples that come from the Gram matrix of a worst case."""

from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest

from checker.evaluate import confirm_witness, make_model_query
from checker.kernel.terms import make_op
from checker.refute import find_rate_counterexamples
from checker.refute.search.queries import RATE_EFFORT
from tests.support.prover import load_obligations
from tests.support.refuter import parse_query

STEPS = [step for step in load_obligations(Path(__file__).with_name("rates.proof")) if step.is_step]


@pytest.mark.parametrize("step", STEPS, ids=lambda step: step.theorem)
def test_refutes_tightened_rate(step):
    query = make_model_query(step)
    [witness] = find_rate_counterexamples(query, RATE_EFFORT)
    assert confirm_witness(query, witness) == ()


def test_refutes_rate_in_a_named_space():
    _, theorem, *_ = Path(__file__).with_name("rates.proof").read_text(encoding="utf-8").split("\n\n")
    query = parse_query(theorem.replace("vector", "vector(d)").replace("  let f", "  let d : nat\n  let f"))
    [witness] = find_rate_counterexamples(query, RATE_EFFORT)
    assert witness.dimensions == {"d": 1}
    assert confirm_witness(query, witness) == ()


@pytest.mark.parametrize("step", STEPS, ids=lambda step: step.theorem)
def test_does_not_refute_tight_rate(step):
    left, right = step.formula.args
    query = replace(make_model_query(step), claim=make_op("le", left, right * Fraction(10, 9)))
    assert list(find_rate_counterexamples(query, RATE_EFFORT)) == []
