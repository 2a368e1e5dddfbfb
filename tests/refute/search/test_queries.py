import subprocess
import sys
from dataclasses import replace

import pytest

from checker import refute
from checker.certificate.description import describe_witness
from checker.evaluate import InvalidWitnessError, ModelQuery, confirm_witness, encode_witness, make_witness
from checker.syntax import show
from tests.support.refuter import PERCEPTRON, describe_last_step, find_witness, parse_query


def parse_example_query(text):
    """Returns the query for a model of the assumptions of the proof `text`."""
    query = parse_query(f"{text}\nstep true")
    return ModelQuery(query.symbols, query.assumptions)


@pytest.mark.parametrize(
    "text",
    [
        PERCEPTRON + "step ||w(n+1)||^2 <= n beta",
        "let x : real\nstep x^2 - 2 x + 1 + 10^(-30) > 0",
        "let x : real\nstep exp(x) >= 1 + x",
        "let x : real\nstep 1/x != 0",  # undefined, which is another verdict
        "let f : vector -> real\nlet x, y : vector\nstep x = y implies f(x) = f(y)",
        "let f : vector -> real\nlet x : vector\nassume smooth(f, 1)\nstep f(x - grad f(x)) <= f(x)",
        "let a : nat -> real\nassume a(k+1) >= a(k) + 1 for k in nat\nstep exists k in nat: a(k) > 1000",
        "let a, b : real\nassume b > 0 and b < 0\nstep a = 1",
        "let X, Y : random real\nstep Var(X) = E[Var(X | Y)] + Var(E[X | Y])",
        "let F : filtration\nlet X : random real\nstep E[E[X | F(2)] | F(0)] = E[X | F(0)]",
        "let d : nat\nlet ||.|| : norm\nlet x, y : vector(d)\nstep <x, y> <= ||x||_* ||y||",
        "let S, U : finset\nstep card(union(S, U)) <= card(S) + card(U)",
    ],
)
def test_does_not_refute_true_step(text):
    assert find_witness(parse_query(text), efforts=(0, 1)) is None


def test_endless_draws_stop_the_search_early(caplog):
    query = parse_example_query(
        "let X : nat -> random real\n"
        "assume P(X(k) = 1) = 1/2 for k in nat\n"
        "assume independent(X(k) for k in 0..n) for n in nat"
    )
    with caplog.at_level("DEBUG", "checker.refute"):
        assert list(refute.find_examples(query, 2)) == []
    assert "fresh randomness at every index" in caplog.text


def test_finds_corner_of_a_declared_function():
    text = "let f : vector -> real\nlet x, p : vector\nlet t : real\nassume convex(f)\nstep diff(f(x + t p), t) <= 1"
    assert "|" in describe_last_step(text, refute.find_undefined_witnesses).values["f(v)"]


def test_finds_violated_side_condition():
    text = "let n : nat\nlet a : real\nassume a > 0\nstep sum(a/(k - 2) for k in 1..n) <= 9/a"
    description = describe_last_step(text, refute.find_undefined_witnesses)
    assert (description.values["n"], description.values["k"]) == ("2", "2")
    assert show(description.broken, "ascii") == "k - 2 != 0"


def test_empty_sum_violates_no_side_condition():
    assert (
        find_witness(parse_query("let n : nat\nstep sum(1/n for k in 1..n) <= 1"), refute.find_undefined_witnesses)
        is None
    )


def test_examples_avoid_empty_ranges():
    query = parse_example_query(PERCEPTRON)
    assert describe_witness(query, next(refute.find_examples(query))).values["n"] == "1"
    query = parse_example_query("let a : nat -> real\nlet n : nat\nassume a(k) > 0 and a(k) < 0 for k in 1..n")
    assert not any(refute.find_examples(query))
    assert describe_witness(query, next(refute.find_examples(query, empty_ranges=True))).values["n"] == "0"


def test_completion_keeps_fixed_values():
    query = parse_query(PERCEPTRON + "step <w(k), x(k)> = 0 for k in 1..n")
    symbols = {symbol.name: symbol for symbol in query.symbols}
    run = {"n": 2, "x": {1: (2, 1), 2: (-2, 1)}, "w": {2: (2, 1), 3: (0, 2)}}
    fixed = make_witness(2, {symbols[name]: value for name, value in run.items()})
    values = describe_witness(query, next(refute.find_completions(query, fixed))).values
    assert (values["x(2)"], values["k"], values["beta"]) == (["-2", "1"], "2", "5")
    assert not any(refute.find_completions(query, replace(fixed, entries={**fixed.entries, symbols["w"]: {}})))


def test_near_miss_is_not_counterexample():
    text = "let f : vector -> real\nlet x, y : vector\nassume convex(f)\nassume f(p) <= 1 for p in vector\n"
    query = parse_query(text + "step f(x) = f(y)")
    witness = refute.find_near_miss(query)
    with pytest.raises(InvalidWitnessError, match="assumption"):
        confirm_witness(query, witness)
    assert refute.find_near_miss(parse_query("let a : real\nstep a > 0")) is None


def test_effort_0_imports_no_solver_and_is_deterministic_across_processes():
    text = PERCEPTRON + "step ||w(n+1)||^2 <= n beta\nstep ||w(n+1)||^2 >= n beta"
    script = f"""
import sys
from checker import refute
from checker.evaluate import encode_witness, make_model_query
from checker.kernel.scopes import generate_obligations
from checker.syntax import Loader
obligations = generate_obligations(Loader(()).load_text({text!r}, "test.proof").module).obligations
true_query, false_query = [make_model_query(obligation) for obligation in obligations if obligation.is_step]
assert not any(refute.find_counterexamples(true_query)) and not {{"z3", "numpy", "sympy"}} & {{*sys.modules}}
print(encode_witness(next(refute.find_counterexamples(false_query))))
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert output.strip() == str(encode_witness(next(refute.find_counterexamples(parse_query(text)))))
