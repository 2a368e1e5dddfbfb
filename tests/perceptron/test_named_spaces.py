"""Tests runs for theorems whose vectors have a dimension."""

import pytest

from checker.evaluate import confirm_witness, make_model_query
from checker.kernel.scopes import generate_obligations
from checker.perceptron.runs import ALGORITHMS
from checker.refute.algorithms import RunError
from checker.refute.runs import RunSearch
from checker.syntax import Loader

AUGMENTED = """
theorem t:
  let d, N : nat
  let p : nat -> vector(d)
  let x : nat -> {input_sort}
  let v : vector(d)
  run perceptron(bias = 1) with N = size, p = features, x = inputs
  step {claim}
"""


def find_witnesses(claim, input_sort="vector(d + 1)"):
    """Returns the query of `claim`, and the witnesses of the runs that violate it."""
    source = Loader(()).load_text(AUGMENTED.format(claim=claim, input_sort=input_sort), "t.proof")
    assert not source.errors
    run, query = source.runs["t"], make_model_query(generate_obligations(source.module).obligations[-1])
    search = RunSearch(ALGORITHMS, run.algorithm, run.options, run.bindings)
    return query, [violation.witness for violation in search.find_violations(query)]


@pytest.mark.parametrize("claim", ["||x(1)||_1 = ||p(1)||_1", "d = 1", "<v, p(1)> = 1"])
def test_run_gives_each_space_its_dimension(claim):
    query, [witness, *_] = find_witnesses(claim)
    assert confirm_witness(query, witness) == ()
    assert witness.dimensions["d + 1"] == witness.dimensions["d"] + 1


def test_inputs_extend_the_features():
    _, witnesses = find_witnesses("x(i)[d + 1] = 1 and x(i)[d] = p(i)[d] for i in 1..N")
    assert witnesses == []


def test_rejects_two_dimensions_in_one_space():
    with pytest.raises(RunError, match="`features` and `inputs` differ in dimension"):
        find_witnesses("N >= 1", "vector(d)")
