from pathlib import Path

import pytest

import checker
from checker.perceptron.bounds import get_proof_path

REFUTED_BY_RUN = {"swapped_run", "zero_rate", "attained", "wrong_augmentation", "missing_case", "wrong_limit"}


def test_certifies_proofs_and_refutes_published_errors():
    results = checker.check(get_proof_path("distance").parent)
    assert results.passed
    assert all(step.certified for step in results.steps if not step.origin.expect)
    with_runs = {step.theorem for step in results.steps if step.counterexample and step.counterexample.tables}
    assert with_runs >= REFUTED_BY_RUN
    assert [t.name for t in results.theorems if t.consistency != "consistent"] == ["strict_mistake"]


@pytest.mark.parametrize("name", ["norm_growth", "distance"])
def test_certifies_proof_with_other_names_and_few_hints(name):
    results = checker.check(Path(__file__).with_name(f"rewritten_{name}.proof"))
    assert results.passed and all(step.certified for step in results.steps)
