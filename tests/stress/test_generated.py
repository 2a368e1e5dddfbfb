"""A quick seeded run of differential.py, and evidence that it detects wrong verdicts."""

from pathlib import Path

import pytest

from tests.stress.differential import ParsedTheorem, check_generated_theorems, check_verdict
from tests.support import random_theorems
from tests.support.random_terms import STRESS_SCALE
from tests.support.random_theorems import Line, Theorem

LAWS_PATH = Path(random_theorems.__file__).with_name("laws.txt")


def test_oracle_confirms_verdicts_on_generated_theorems():
    counts, faults = check_generated_theorems(range(40), timeout=0.2)
    assert not faults, "\n".join(faults)
    assert all(counts[verdict, "confirmed"] >= 3 for verdict in ("proved", "refuted", "undefined"))


@pytest.mark.parametrize(
    "method",
    [
        "Calculus",
        "Rates",
        "Sums",
        "Monotonicity",
        "Difference substitution",
        "Probability",
        "Coordinates",
        "Finite sets",
        "Derivatives",
    ],
)
def test_oracle_confirms_verdicts_on_theorems_from_laws_of_method(monkeypatch, method):
    paragraph, *_ = LAWS_PATH.read_text().split(f"# {method}\n")[1].split("\n\n")
    monkeypatch.setattr(random_theorems, "LAWS", paragraph.splitlines())
    counts, faults = check_generated_theorems(range(6 * STRESS_SCALE), timeout=1)
    assert not faults, "\n".join(faults)
    assert all(counts[verdict, "confirmed"] for verdict in ("proved", "refuted")), counts


def test_oracle_distinguishes_indefinite_from_psd_matrix():
    theorem = ParsedTheorem(Theorem("t", {"A": "matrix"}, lines=[Line("assume psd(A)")]))
    matrices = {"A": [["0", "1"], ["1", "2"]]}, {"A": [["1", "1"], ["1", "2"]]}
    assert [theorem.get_truth(theorem.build_reported_model(values), "psd(A)") for values in matrices] == [False, True]


@pytest.mark.parametrize(
    ("premises", "claim", "verdict", "values"),
    [
        ((), "sqrt(a^2) = a", "proved", None),
        ((), "a / a = 1", "proved", None),
        ((), "sum(a for k in 2..n) = (n - 1) a", "proved", None),
        ((), "<u, v>^2 = <u, u> <v, v>", "proved", None),
        ((), "E[X^2] = E[X]^2", "proved", None),
        (("a > 0",), "a = 7", "vacuous", None),
        (("a > 0",), "a >= 1", "refuted", {"a": "0"}),
        ((), "a^2 = 2", "refuted", {"a": "sqrt(2)"}),
        ((), "1 / a > 0", "undefined", {"a": "-1"}),
        ((), "<u, v> = 0", "refuted", {"u": ["1", "0"], "v": ["0", "1"]}),
    ],
)
def test_oracle_rejects_wrong_verdict(premises, claim, verdict, values):
    sorts = {"a": "real", "n": "nat", "u": "vector", "v": "vector", "X": "random real"}
    outcome = check_verdict(
        ParsedTheorem(Theorem("t", sorts)),
        Line(claim, claim, premises, premises),
        {"verdict": verdict, "counterexample": values},
    )
    assert outcome not in ("confirmed", "untested")
