"""A failure is reported only if it occurs under every reading of the ambiguous statements."""

import json
from fractions import Fraction

import pytest

from checker.certificate.selection import iterate_statements
from checker.certificate.verifier import verify_certificate
from checker.driver.certification import write_certificate
from checker.driver.check import CheckSession, Options
from checker.kernel.statements import Assume, Claim
from checker.syntax.source import Ambiguity

DECLARATIONS = "let x, y : real\nlet n : nat\nlet a : nat -> real\n"
ADVICE = "add brackets"


def check_readings(*lines, reasons=()):
    """Checks `lines`, from line 4 on. A tuple is a statement followed by the readings of its formula.

    The claims on the line numbers in `reasons` are justifications.
    """
    with CheckSession(Options(jobs=1)) as session:

        def read_statements(text):
            [file] = session.reader.read_text(DECLARATIONS + text, "paper.proof")
            found = [s for s in iterate_statements(file.source.module.body) if isinstance(s, Assume | Claim)]
            return file, {statement.origin.line: statement for statement in found}

        file, by_line = read_statements("\n".join(line if isinstance(line, str) else line[0] for line in lines))
        for line_number, line in enumerate(lines, 4):
            if isinstance(line, tuple):
                readings = tuple(read_statements(f"step {text}")[1][4].formula for text in line[1:])
                file.source.ambiguities[by_line[line_number]] = Ambiguity(readings, ADVICE)
        file.source.reasons = frozenset(by_line[line_number] for line_number in reasons)
        return session.check_files([file])


def get_verdicts(results):
    return [step.verdict for step in results.steps]


def test_claim_proved_under_every_reading_passes():
    assert check_readings(("step x^2 >= 0 and y^2 >= 0", "x^2 >= 0", "y^2 >= 0")).status == 0


@pytest.mark.parametrize("expect", ["", " expect refuted"])
def test_claim_false_under_one_reading_is_a_located_error(expect):
    for _ in ("cold cache", "warm cache"):
        results = check_readings((f"step x^2 >= 0 and x >= 0{expect}", "x^2 >= 0", "x >= 0"))
        [step], [error] = results.steps, results.errors
        assert (step.verdict, step.counterexample, results.status) == ("unknown", None, 2)
        assert (error.file, error.line) == ("paper.proof", 4)
        assert "`x² ≥ 0` or `x ≥ 0`" in error.message and error.message.endswith(ADVICE)


def test_claim_whose_readings_never_fail_together_is_not_refuted():
    assert get_verdicts(check_readings(("step x >= 0 and x <= 0", "x >= 0", "x <= 0"))) == ["unknown"]


def test_counterexample_breaks_every_reading_and_verifies():
    for is_cached in (False, True):
        results = check_readings(("step x < 1 and y < 700 expect refuted", "x < 1", "y < 700"))
        [step] = results.steps
        values = step.counterexample.values
        assert Fraction(values["x"]) >= 1 and Fraction(values["y"]) >= 700
        assert results.status == 0 and step.cached == is_cached
        assert verify_certificate(write_certificate(results).encode()).passed


@pytest.mark.parametrize(("second", "verdict"), [("a(k) < 5", "refuted"), ("a(k)^2 >= 0", "unknown")])
def test_readings_have_their_own_binders(second, verdict):
    readings = ("(forall k in 1..n: a(k) > 0)", f"(forall k in 1..n: {second})")
    results = check_readings((f"step {' and '.join(readings)} expect refuted", *readings))
    assert get_verdicts(results) == [verdict]
    assert results.errors or verify_certificate(write_certificate(results).encode()).passed


def test_counterexample_meets_every_reading_of_an_assumption():
    results = check_readings(("assume x > 1 or x > 50", "x > 1", "x > 50"), "step x > 60", "step x > 40", "step x > 0")
    assert get_verdicts(results) == ["refuted", "unknown", "proved"]
    assert 50 < Fraction(results.steps[0].counterexample.values["x"]) <= 60
    assert [error.line for error in results.errors] == [4]


def test_assumption_below_a_step_does_not_affect_it():
    results = check_readings("step x > 0", ("assume x > 1 or x < 0", "x > 1", "x < 0"), "step x^2 > 0")
    assert get_verdicts(results) == ["refuted", "proved"] and not results.errors


@pytest.mark.parametrize(
    ("lines", "verdict"),
    [
        ([("step 1/x^2 > 0 and x^2 >= 0", "1/x^2 > 0", "x^2 >= 0")], "unknown"),
        ([("step 1/x^2 > 0 and 1/(y - 3)^2 > 0", "1/x^2 > 0", "1/(y - 3)^2 > 0")], "undefined"),
        ([("assume x >= 0 or x >= 1", "x >= 0", "x >= 1"), "step 1/x > 0"], "unknown"),
        ([("assume x >= 0 or x >= 1", "x >= 0", "x >= 1"), "step 1/x > 5"], "refuted"),
        ([("assume 1/x < 1 or y > 0", "1/x < 1", "y > 0"), "step 1 = 1"], "unknown"),
        ([("assume 1/x < 1 or 1/y < 1", "1/x < 1", "1/y < 1"), "step 1 = 1"], "undefined"),
    ],
)
def test_undefined_requires_a_failure_under_every_reading(lines, verdict):
    results = check_readings(*lines)
    assert results.steps[0].verdict == verdict and bool(results.errors) == (verdict == "unknown")


def test_cached_counterexample_is_checked_against_new_readings(private_cache):
    claim = "step x^2 >= 0 and x >= 0"
    assert get_verdicts(check_readings(claim)) == ["refuted"]
    assert get_verdicts(check_readings((claim, "x >= 0", "x >= 1"))) == ["refuted"]
    [path] = private_cache.glob("*.json")
    assert any("reading_proofs" in entry for entry in json.loads(path.read_text()).values())
    assert get_verdicts(check_readings((claim, "x^2 >= 0", "x >= 0"))) == ["unknown"]


@pytest.mark.parametrize(
    ("lines", "expected_message"),
    [
        ([("step x > 0", "x > 0", "true")], "this step fails as read, `x > 0`; "),
        ([("assume x > 0", "x > 0", "false"), "step x > 1"], "a step fails with this assumption as read, `x > 0`; "),
        ([("assume 1/x > 0", "1/x > 0", "false"), "step 1 = 1"], "this assumption is undefined as read, `1/x > 0`; "),
    ],
)
def test_inexpressible_reading_prevents_refutation(lines, expected_message):
    results = check_readings(*lines)
    assert get_verdicts(results)[0] == "unknown"
    assert [(error.line, error.message) for error in results.errors] == [(4, expected_message + ADVICE)]


def test_justification_is_reported_only_if_not_certified():
    results = check_readings("assume x > 1", "step x^2 > x", "step x^2 + 1 > x", reasons=[5])
    assert [step.line for step in results.steps] == [6] and not results.theorems[0].unused
    assert verify_certificate(write_certificate(results).encode()).passed
    results = check_readings("assume x > 1", "step x^2 > 2 x", "step x^2 + 1 > x", reasons=[5])
    assert get_verdicts(results) == ["refuted", "proved"]
