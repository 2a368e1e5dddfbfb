import pytest

from checker.driver.results import StepResult
from checker.report.advice import generate_advice
from checker.report.phrases import format_phrase
from tests.support.prover import parse_last_step

RECURRENCE = "assume update: f(k+1) <= a f(k) for k in 0..n\n"


@pytest.mark.parametrize(
    ("text", "expected", "unexpected"),
    [
        (RECURRENCE + "step f(n) <= a^n f(0)", "it unrolls update", "one term"),
        (RECURRENCE + "step f(m+1) <= f(m) + f(0)", "split it into a chain", "induction"),
        (RECURRENCE + "step sum(g(k) for k in 1..n) <= a", "the bound on one term", "induction"),
        (RECURRENCE + "step f(k) <= 1 for k in 0..n by induction", "strengthen the claim", "it unrolls"),
        ("step sum(f(k) for k in 1..n) = a", "the identity for one term", "induction"),
        ("step <u, v> <= a", "cauchy_schwarz", "induction"),
        ("step <u, v> = a", "split it into a chain", "cauchy_schwarz"),
        ("step ||u|| <= a", "split it into a chain", "cauchy_schwarz"),
        ("step a < b or b < c", "", "chain"),
    ],
)
def test_advice_fits_step(text, expected, unexpected):
    advice = "\n".join(map(format_phrase, generate_advice(StepResult(parse_last_step(text), "unknown", False))))
    assert expected in advice and unexpected not in advice
