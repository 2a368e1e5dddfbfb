from dataclasses import replace

import pytest

from checker.kernel.normal import negate_formula
from checker.kernel.replay import Derivation
from checker.kernel.rules import (
    assume_formula,
    combine_facts,
    discharge_negation,
    instantiate_axiom,
    select_conjunct,
    trust_oracle,
)
from checker.kernel.terms import make_op
from checker.report.citations import format_citation, select_citable_facts
from checker.report.explain import summarizer
from checker.report.explain.explanation import explain_step
from checker.report.phrases import format_phrase


def format_explanation(step):
    return " ".join(format_phrase(line.phrase) for line in explain_step(step))


@pytest.fixture(scope="module")
def step(check_source):
    text = """
        let a, b : vector
        let eta, t : real
        assume rate: eta > 0
        assume (7): <a, b> >= t
        step ||a||^2 + ||b||^2 + (2 eta - 2) <a, b> >= 2 eta t
    """
    return check_source(text).steps[0]


def replace_proof(step, refutation):
    return replace(step, derivation=Derivation(discharge_negation(step.formula, refutation), step.obligation.facts))


@pytest.mark.parametrize("scale", [1, 6])
def test_weights_do_not_depend_on_proof_scale(step, scale):
    rate, inner_bound = (assume_formula(fact.formula) for fact in step.obligation.facts)
    a, b = step.obligation.facts[1].formula.args[0].args
    products = [
        (scale, [assume_formula(negate_formula(step.formula))], []),
        (2 * scale, [rate, inner_bound], []),
        (scale, [], [a - b]),
    ]
    assert (
        format_explanation(replace_proof(step, combine_facts(products, [])))
        == "(7) times 2 η, plus the square ‖a − b‖². Also used: rate."
    )


def test_names_oracle_solver(step):
    refutation = trust_oracle("z3", [assume_formula(make_op("not", step.formula))])
    assert "an unverified z3 result" in format_explanation(replace_proof(step, refutation))


def test_omits_explanation_of_large_proof(step, monkeypatch):
    monkeypatch.setattr(summarizer, "MAX_VISITED_NODES", 1)
    assert format_explanation(step) == "A long calculation from rate and (7); see the certificate."


@pytest.fixture(scope="module")
def perceptron_steps(check_source):
    text = """
        let n : nat
        let w, x : nat -> vector
        let u : vector
        let alpha : real
        assume start:  w(1) = 0
        assume (1):    w(k+1) = w(k) + x(k)    for k in 1..n
        assume margin: <u, x(k)> >= alpha      for k in 1..n
        step (2): w(m+1) = sum(x(k) for k in 1..m)  for m in 0..n  by induction
        step (3): <u, w(n+1)> = sum(<u, x(k)> for k in 1..n) >= n alpha
        step ||u + w(n)||^2 = ||u||^2 + 2 <u, w(n)> + ||w(n)||^2
        step 2 <u, w(n+1)> >= 2 n alpha
    """
    return check_source(text).steps


def test_explains_induction_substitution_and_sum_without_ranges(perceptron_steps):
    induction, substitution, summed, identity, chained = map(format_explanation, perceptron_steps)
    assert induction.startswith("By induction from 0. Base: substitute start. Step:")
    assert "the induction hypothesis" in induction and "(1) (at k + 1)" in induction
    assert substitution == "Substitute (2) (at n)."
    assert "margin (at k), summed over 1..n" in summed
    assert identity == "Both sides expand to the same normal form."
    assert chained == "Link 2 of (3) times 2; using link 1 of (3)."


def test_cites_every_fact_and_no_internal_name(run_results, mixed_results, perceptron_steps):
    for step in (
        step for step in (*run_results.steps, *mixed_results.steps, *perceptron_steps) if step.verdict == "proved"
    ):
        text = format_explanation(step)
        assert "#" not in text and all(
            format_citation(fact) in text for fact in select_citable_facts(step.uses) if fact.kind != "lemma"
        ), text


def test_preserves_definition_names(check_source):
    text = """
        let z : nat -> real
        let n : nat
        let s, t : real
        define W = sum(exp(z(k)) for k in 1..n)
        assume positive: W > 0
        assume less: s <= t
        step s W <= t W
    """
    assert format_explanation(check_source(text).steps[0]).startswith("less times W.")


def test_omits_axiom_without_description(step):
    """An axiom that is not in `AXIOM_DESCRIPTIONS` may be a summand of an inequality."""
    a, _ = step.obligation.facts[1].formula.args[0].args
    norm_axiom = instantiate_axiom("norm", [a])
    index = [part.op for part in norm_axiom.conclusion.args].index("ge")
    negated_goal = assume_formula(negate_formula(step.formula))
    proof = combine_facts([(1, [select_conjunct(norm_axiom, index)], []), (1, [negated_goal], [])], [])
    explanation = format_explanation(replace(step, derivation=Derivation(proof, ())))
    assert explanation == "Plain arithmetic."
