import json
from textwrap import dedent

import pytest

import checker
from checker.repair.suggestion import DIFFERENCE
from checker.syntax import show
from tests.support.worker_patches import PROVER, prove_nothing, replace_with

DECLARATIONS = "let a, b : vector\nlet s, t, eta : real\nlet n : nat\nlet u : nat -> real\n"


def check_text(text):
    return checker.check_text(dedent(text), jobs=1)


def get_suggestions(step):
    return [(r.kind, show(r.assumption or r.claim, "ascii")) for r in step.repairs if r.kind != DIFFERENCE]


@pytest.mark.parametrize(
    ("text", "kind", "expected"),
    [
        ("step ||a||^2 + ||b||^2 <= 2 <a, b>", "the relation reversed", "||a||^2 + ||b||^2 >= 2 <a, b>"),
        ("step t^2 > 0", "a non-strict inequality", "t^2 >= 0"),
        ("step (s + t)^2 = s^2 + s t + t^2", "another constant", "(s + t)^2 = s^2 + 2 s t + t^2"),
        ("step (s + t)^2 = s^2 - 2 s t + t^2", "a sign changed", "(s + t)^2 = s^2 + 2 s t + t^2"),
        (
            "step (s + t + eta)^2 <= 2 (s^2 + t^2 + eta^2)",
            "another constant",
            "(s + t + eta)^2 <= 3 (s^2 + t^2 + eta^2)",
        ),
        (
            "step sum(u(k+1) - u(k) for k in 0..n) = u(n) - u(0)",
            "a limit moved by one",
            "sum(u(k + 1) - u(k) for k in 0..n - 1) = u(n) - u(0)",
        ),
        ("assume s < t\nstep eta s < eta t", "one more assumption", "eta > 0"),
        (
            "assume t^2 <= s\nstep (eta t)^2 + eta^2 <= eta s + eta^2",
            "a factor squared",
            "(eta t)^2 + eta^2 <= eta^2 s + eta^2",
        ),
        ("step n t / n = t", "one more assumption", "n >= 1"),
        ("step ||a|| / ||a|| = 1", "one more assumption", "a != 0"),
    ],
)
def test_suggests_repair_of_expected_kind(text, kind, expected):
    results = check_text(DECLARATIONS + text)
    assert get_suggestions(results.steps[0]) == [(kind, expected)]
    assert "it is proved" in results.render()


def test_does_not_suggest_reflexive_claim():
    assert get_suggestions(check_text(DECLARATIONS + "step u(n + 1) <= u(n)").steps[0]) == []


def test_does_not_suggest_claim_as_assumption():
    assert ("one more assumption", "t > 0") not in get_suggestions(check_text(DECLARATIONS + "step t > 0").steps[0])


@pytest.mark.parametrize(
    "text",
    [
        "step s^3 <= t",
        "assume eta < 0\nstep eta^3 > s^2 + t^2 + n^2 + s t + s",  # eta >= 0 would prove it, by contradiction
    ],
)
def test_does_not_suggest_useless_or_contradictory_assumption(text):
    assert all(kind != "one more assumption" for kind, _ in get_suggestions(check_text(DECLARATIONS + text).steps[0]))


def test_repair_does_not_use_failed_step():
    results = check_text(DECLARATIONS + "step s = t + u(1)\nstep s > t + u(1)")
    assert [step.verdict for step in results.steps] == ["refuted"] * 2 and get_suggestions(results.steps[1]) == []


def test_difference_substitutes_assumed_equalities():
    text = """
        let x, g : nat -> vector
        let n : nat
        assume x(k+1) = x(k) - g(k)  for k in 0..n
        step ||x(k+1)||^2 = ||x(k)||^2 - 2 <x(k), g(k)>  for k in 0..n
    """
    assert json.loads(check_text(text).render("json"))["steps"][0]["difference"] == "||g(k)||^2"


def test_cached_repair_is_replayed(private_cache, patch_workers):
    text = DECLARATIONS + "step (s + t)^2 = s^2 + s t + t^2"
    expected = get_suggestions(check_text(text).steps[0])
    patch_workers(PROVER, replace_with(prove_nothing))
    assert expected and get_suggestions(check_text(text).steps[0]) == expected
    [path] = private_cache.glob("*.json")
    entries = json.loads(path.read_text())
    next(entry for key, entry in entries.items() if key.startswith("repairs"))["proofs"][0][0] += 1
    path.write_text(json.dumps(entries))
    assert get_suggestions(check_text(text).steps[0]) == []
