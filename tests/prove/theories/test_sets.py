"""The theories and tactics of finite sets."""

from dataclasses import replace
from pathlib import Path

import pytest

from checker.prove import EFFORT_LEVELS
from checker.prove.theories.sets.counting import CountingTheory, match_binomial, match_factorial
from checker.prove.theories.sets.membership import has_finite_sets
from checker.prove.theories.sets.sums import SetSumTheory
from tests.support.prover import (
    get_cited_lemmas,
    has_fact,
    load_obligations,
    make_branch,
    parse_last_step,
    parse_term,
    prove_step,
    saturate_branch,
)

TRUE_STEPS = load_obligations(Path(__file__).parent / "finite_sets.proof")
SET_DECLARATIONS = "let S, U : finset\nlet j, k : nat\n"
LARGE, POSITIVE = ("{i in 1..n : f(i) > 2}", "{i in 1..n : f(i) > 0}")


@pytest.mark.parametrize("step", TRUE_STEPS, ids=lambda step: f"{step.theorem}:{step.origin.line}")
def test_certifies_true_step(step):
    attempt = prove_step(replace(step, facts=tuple(fact for fact in step.facts if fact.kind != "step")))
    assert attempt
    assert not attempt.derivation.proof.uses_oracle


@pytest.mark.parametrize(
    "claim",
    [
        "card(union(S, U)) = card(S) + card(U)",
        "card(union(S, {j})) = card(S) + 1",
        "subset(S, U) implies sum(f(i) for i in S) <= sum(f(i) for i in U)",
        "sum(f(i) for i in S)^2 <= sum(f(i)^2 for i in S)",
        "prod(f(i) for i in union(S, U)) = prod(f(i) for i in S) prod(f(i) for i in U)",
        "min(f(i) for i in S) <= max(f(i) for i in S)",
        "subset(union(S, U), S)",
        "binomial(j, k) >= 1",
    ],
)
def test_does_not_prove_false_or_undefined_step(claim):
    assert not prove_step(parse_last_step(f"{SET_DECLARATIONS}step {claim}"), EFFORT_LEVELS[:1])


def test_orders_cardinalities_only_by_inclusion():
    branch = saturate_branch([SetSumTheory], goal=f"card({LARGE}) + card({POSITIVE}) <= a")
    assert has_fact(branch, f"card({LARGE}) <= card({POSITIVE})")
    assert not has_fact(branch, f"card({POSITIVE}) <= card({LARGE})")


@pytest.mark.parametrize(("term", "expected"), [("f(i)", True), ("g(i)^2", True), ("g(i)", False)])
def test_orders_sums_only_if_terms_have_a_sign(term, expected):
    smaller, larger = (f"sum({term} for i in {index_set})" for index_set in (LARGE, POSITIVE))
    branch = saturate_branch([SetSumTheory], goal=f"{smaller} + {larger} <= a")
    assert has_fact(branch, f"{smaller} <= {larger}") == expected


def test_ignores_task_without_finite_sets():
    assert not has_finite_sets(make_branch([], goal="sum(if f(i) > 0 then 1 else 0 for i in 1..n) <= a").context)
    assert has_finite_sets(make_branch([], goal=f"card({POSITIVE}) <= a").context)


def test_recognises_factorials_and_binomials():
    assert match_factorial(parse_term("factorial(n + 1)")) is parse_term("n + 1")
    assert match_binomial(parse_term("binomial(n + m, m)")) == (parse_term("n + m"), parse_term("m"))
    assert match_factorial(parse_term("prod(i for i in 2..n)")) is None
    assert match_binomial(parse_term("prod((n + i) / i for i in 1..m)")) is None


@pytest.mark.parametrize(("other", "expected"), [("n + 1, m + 1", True), ("n + 2, m + 1", False)])
def test_cites_pascal_only_for_adjacent_rows(other, expected):
    branch = saturate_branch([CountingTheory], goal=f"binomial(n, m) <= binomial({other})")
    assert ("pascal" in get_cited_lemmas(branch)) == expected
