"""How each verdict is reached, and that no verdict depends on an unchecked worker result."""

import re
from fractions import Fraction
from textwrap import dedent

import pytest

import checker
from checker.driver.scheduling.obligation_search import ObligationSearch
from checker.syntax import show
from tests.support import worker_patches
from tests.support.worker_patches import PROVER, replace_with, wrap_with


def check_valid_text(text, **settings):
    report = checker.check_text(dedent(text), **settings)
    assert not report.errors
    return report


def get_verdicts(report):
    return [step.verdict for step in report.steps]


def get_labels(items):
    return [item.origin.label for item in items]


def test_vacuous_step_has_minimal_contradiction():
    report = check_valid_text("""
        let x, y : real
        assume a: x > 1
        assume b: y > x
        step x > 0
        assume c: y < 5
        assume d: x^2 < 1
        step y = 7
        step 1/(x - x) = 0
    """)
    assert get_verdicts(report) == ["proved", "vacuous", "vacuous"]
    assert sorted(get_labels(report.steps[1].contradiction)) == ["a", "d"]
    assert report.theorems[0].consistency == "contradictory"


def test_contradictory_hypothesis_is_not_vacuous():
    report = check_valid_text("""
        let x : real
        assume x > 1
        suppose x < 0:
          step false
    """)
    assert get_verdicts(report) == ["proved"]
    assert report.theorems[0].consistency == "consistent"


def test_undefined_takes_precedence_over_refuted():
    report = check_valid_text("""
        let x : real
        step 1/(x - 37) = 5
        step 1/(x^2 + 1) = 5
    """)
    assert get_verdicts(report) == ["undefined", "refuted"]
    assert report.steps[0].counterexample.values == {"x": "37"}


def test_proof_avoids_failed_hint():
    report = check_valid_text("""
        let x : real
        assume h: x > 1
        step wrong: x > 5
        step follows: x > 4
        step holds: x > 0 by wrong
    """)
    assert get_verdicts(report) == ["refuted", "refuted", "proved"]
    assert get_labels(report.steps[1].follows_from) == ["wrong"]
    assert get_labels(report.steps[2].uses) == ["h"] and report.steps[2].certified


@pytest.mark.parametrize(
    ("first", "second", "is_folded"),
    [
        ("x <= y", "2 y + 1 >= 2 x + 1", True),
        ("(x + y)^2 = x^2 + y^2", "(x + y)^2 >= x^2", True),
        ("(x + y)^2 = x^2 + y^2", "x^2 + y^2 >= (x - y)^2 by first", True),
        ("(x + y)^2 = x^2 + y^2", "(x - y)^2 = x^2 + y^2", False),  # the first forces x y = 0
        ("x^2 + y^2 <= 2 x y", "3 x <= 2 y + x", False),  # the first forces x = y
        ("c < 0", "x <= y + c by first", False),  # the first contradicts the assumption
    ],
)
def test_only_propagated_error_is_folded(first, second, is_folded):
    text = f"let c, x, y : real\nassume c > 0\nstep first: {first}\nstep {second}"
    for is_cached in (False, True):
        _, step = check_valid_text(text).steps
        assert (step.verdict, step.cached) == ("refuted", is_cached)
        assert get_labels(step.follows_from) == (["first"] if is_folded else [])


def test_bounded_gradient_contradicts_strong_convexity():
    report = check_valid_text("""
        let f : vector -> real
        let m, G : real
        assume curvature: strongly_convex(f, m) and lipschitz(f, G)
        step G >= 0
        assume positive: m > 0
        step G >= 0
    """)
    assert get_verdicts(report) == ["proved", "vacuous"]
    assert sorted(get_labels(report.steps[1].contradiction)) == ["curvature", "positive"]


def test_dependent_of_unknown_step_is_conditional(patch_workers):
    patch_workers(PROVER, wrap_with(worker_patches.prove_only_from_steps))
    report = check_valid_text("""
        let x : real
        step hard: x^2 + 1 >= 2 x
        step x^2 + 2 >= 2 x by hard
    """)
    assert get_verdicts(report) == ["unknown", "conditional"]
    assert report.steps[0].tried == ("a weak method",)
    assert get_labels(report.steps[1].follows_from) == ["hard"]
    assert not any(step.passed or step.certified for step in report.steps)


def test_proof_is_retried_without_failed_steps(patch_workers):
    patch_workers(PROVER, wrap_with(worker_patches.prove_only_without_steps))
    assert get_verdicts(check_valid_text("let x : real\nstep x = 1\nstep x^2 + 1 >= 2 x")) == ["refuted", "proved"]


def test_expected_failures_and_failed_lemmas_are_not_facts():
    report = check_valid_text("""
        theorem wrong:
          let x : real
          show x^2 > 0
        theorem user:
          let y : real
          step y >= 0 expect refuted
          step y + 1 >= 1
          step y^2 > 0 by wrong
          step y^2 >= 0 expect refuted
    """)
    assert get_verdicts(report) == ["refuted", "refuted", "refuted", "refuted", "proved"]
    assert [step.passed for step in report.steps] == [False, True, False, False, False]
    assert not report.steps[2].follows_from


def test_side_condition_can_use_later_assumption():
    report = check_valid_text("""
        let a, b, c : real
        assume 1/a < 9
        assume a > 1/b
        assume b > sqrt(c)
        assume c > 0
        step b > 0
        step a > 0
    """)
    assert get_verdicts(report) == ["proved"] * 2 and report.steps[1].certified


def test_dependent_of_unproved_side_condition_is_conditional():
    report = check_valid_text("""
        let x, y : real
        assume inverse: y = 1/x
        step x y = 1
        step y > 0
    """)
    assert get_verdicts(report) == ["undefined", "conditional", "refuted"]
    assert get_labels(report.steps[1].follows_from) == ["inverse"] and not report.steps[1].passed


def test_side_conditions_cannot_be_proved_cyclically():
    report = check_valid_text("""
        let x : real
        assume first: 1/x > 0
        assume second: 1/x > 1
        step x != 0
        step x > 100
    """)
    assert get_verdicts(report) == ["undefined", "conditional", "conditional", "refuted"]
    assert not report.steps[0].obligation.is_step
    assert get_labels(report.steps[1].follows_from) == ["first"]


def test_counterexample_meets_hypotheses_and_obtained_facts():
    (_, step) = check_valid_text("""
        let n : nat
        obtain c : real with c > n + 10
        for k in 3..n:
          suppose k != 3:
            step c < k
    """).steps
    values = {name: Fraction(value) for name, value in step.counterexample.values.items()}
    assert values["c"] > values["n"] + 10 and 4 <= values["k"] <= values["n"]


def test_example_with_empty_range_is_flagged():
    forced, free = check_valid_text("""
        let a : nat -> real
        let n : nat
        assume a(k) > 0 for k in 1..n
        theorem forced:
          assume a(k) < 0 for k in 1..n
          step n >= 0
        theorem free:
          assume spare: n < 50
          step a(k) >= 0 for k in 1..n
    """).theorems
    assert (forced.consistency, forced.empty_ranges) == ("consistent", True)
    assert (free.consistency, free.empty_ranges) == ("consistent", False)
    assert int(free.example.values["n"]) >= 1 and get_labels(free.unused) == ["spare"]


def test_rejects_witness_that_breaks_assumption(patch_workers, pop_internal_errors):
    patch_workers(PROVER, replace_with(worker_patches.prove_nothing))
    selector = "checker.driver.workers.jobs:WitnessSelector.select_witness"
    patch_workers(selector, replace_with(worker_patches.select_zero_witness))
    report = check_valid_text("let x : real\nassume x > 1\nstep x > 0")
    assert get_verdicts(report) == ["unknown"] and "rejected" in report.steps[0].note
    assert report.theorems[0].consistency == "undetermined"
    assert pop_internal_errors()


@pytest.mark.parametrize("required", [False, True])
def test_oracle_proof_and_its_dependents_are_not_certified(patch_workers, required):
    patch_workers(PROVER, wrap_with(worker_patches.prove_first_step_by_oracle))
    report = check_valid_text(
        "let x : real\nstep h: x^4 + 1 >= x\nstep x^4 + 2 >= x by h",
        require_certified=required,
    )
    assert [(s.verdict, s.certified, s.passed) for s in report.steps] == [("proved", False, not required)] * 2


def test_counterexample_overrides_oracle_proof(patch_workers):
    patch_workers(PROVER, wrap_with(worker_patches.prove_anything_by_oracle))
    assert get_verdicts(check_valid_text("let x : real\nstep x > 0")) == ["refuted"]


def test_only_checks_selection_and_its_dependencies(write_file):
    write_file(
        "lemmas.proof", "theorem good:\n  let t : real\n  assume t > 1\n  show t^3 > t\ntheorem bad:\n  show 1 = 2\n"
    )
    text = """
        use "lemmas.proof"
        theorem a:
          let x : real
          assume x > 1
          step (1): x > 0
          step (2): x^3 > x by good
        theorem b:
          step 2 = 3
    """
    report = check_valid_text(text, only="a:2")
    assert [(step.label, step.certified) for step in report.steps] == [("(2)", True)]
    assert not {"bad", "b"} & {obligation.theorem for obligation in report.decided_steps}
    assert "there are a:(1), a:(2)" in checker.check_text(dedent(text), only="a:3").errors[0].message


RUN_TEXT = """
    theorem updates:
      let n : nat
      run perceptron with n = updates
      step n <= 1
"""


def test_run_supplies_counterexample():
    (step,) = check_valid_text(RUN_TEXT).steps
    assert step.verdict == "refuted" and step.counterexample.tables


def test_run_that_violates_proved_step_raises_alarm(patch_workers, monkeypatch):
    async def find_no_witness(*_):
        return None

    patch_workers(PROVER, wrap_with(worker_patches.prove_steps_by_oracle))
    monkeypatch.setattr(ObligationSearch, "find_witness", find_no_witness)
    report = check_valid_text(RUN_TEXT)
    assert get_verdicts(report) == ["proved"]
    assert [alarm.line for alarm in report.alarms] == [5] and report.status == 1
    assert "ALARM" in report.render()


def test_invalid_run_statement_is_located_error():
    (error,) = checker.check_text(dedent(RUN_TEXT).replace("n = updates", "n = nonsense")).errors
    assert error.line == 4 and "nonsense" in error.message


def test_counterexample_has_values_of_both_sides():
    (step,) = check_valid_text("let x : real\nassume x = 3\nstep x^2 <= 2 x").steps
    assert [(show(side), value) for side, value in step.counterexample.sides] == [("x²", "9"), ("2 x", "6")]


def test_dependent_of_unknown_step_skips_higher_efforts(patch_workers, capsys):
    patch_workers(PROVER, wrap_with(worker_patches.prove_only_from_steps))
    report = check_valid_text("let x : real\nstep exp(x) >= 1 + x\nstep exp(x) + x^2 >= 1 + x", trace=True)
    assert get_verdicts(report) == ["unknown", "conditional"]
    blocks = dict(re.findall(r"^input.proof:(\d).*\n((?: .*\n)+)", capsys.readouterr().err, re.MULTILINE))
    assert "proof search (goal), effort 2: used" in blocks["2"]
    assert "proof search, effort 1: skipped" in blocks["3"] and not re.search("effort [12]: used", blocks["3"])


@pytest.mark.parametrize(("timeout", "highest_effort"), [(10, 2), (11, 3), (40, 4), (1000, 5)])
def test_larger_timeout_adds_efforts(patch_workers, capsys, timeout, highest_effort):
    patch_workers(PROVER, replace_with(worker_patches.prove_nothing))
    check_valid_text("let x : real\nstep x^2 >= 0", trace=True, timeout=timeout)
    efforts = re.findall(r"proof search \(goal\), effort (\d): used", capsys.readouterr().err)
    assert list(map(int, efforts)) == list(range(highest_effort + 1))


def test_certifies_contradiction_among_inner_products():
    text = "let p, q : vector\nassume ||p||^2 = 4 and ||q||^2 = 1 and <p, q> = {}\nstep <p, q> >= 0"
    (contradictory,), (consistent,) = (check_valid_text(text.format(product)).steps for product in (3, 2))
    assert contradictory.verdict == "vacuous" and not contradictory.contradiction_proof.proof.uses_oracle
    assert consistent.verdict == "proved"


@pytest.mark.parametrize(
    ("bound", "note"),
    [("0", "it holds if each sum"), ("-n/2", "these values do not break it if each sum"), ("-2 n", "")],
)
def test_failure_note_reports_second_reading_of_sum(bound, note):
    [step] = check_valid_text(rf"""
        let a : nat -> real
        let n : nat
        assume n = 2 and a(1) = 1 and a(2) >= 0 and a(2) <= 1
        step \sum_{{k=1}}^n a(k) - 1 <= {bound}
    """).steps
    assert step.verdict == "refuted" and step.note.partition(" takes")[0] == note
