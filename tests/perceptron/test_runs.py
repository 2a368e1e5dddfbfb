from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from random import Random

import pytest

from checker.driver.library import load_standard_library
from checker.evaluate import confirm_witness, evaluate_term, make_model_query
from checker.kernel.scopes import generate_obligations
from checker.kernel.sorts import INT
from checker.perceptron.bounds import get_proof_path
from checker.perceptron.runs import ALGORITHMS, OUTPUTS
from checker.refute.algorithms import RunError, Table
from checker.refute.runs import RunSearch
from checker.syntax import Loader

DECLARATIONS = """
let n, N : nat
let w, x, z : nat -> vector
let y : nat -> real
let u : vector
let eta, gamma, R, c : real
"""
TIES = "with n = updates, N = size, w = weights, x = mistakes, z = examples, u = separator, gamma = margin"


def find_violation(text, effort=1, algorithms=ALGORITHMS, theorem="t", label=None):
    """Returns the first run that violates the step of `theorem` with this `label`, by default its last step."""
    source = Loader(load_standard_library().modules).load_text(text, "t.proof")
    assert not source.errors
    steps = [
        o
        for o in generate_obligations(source.module).obligations
        if o.theorem == theorem and label in (None, o.origin.label)
    ]
    question, run = make_model_query(steps[-1]), source.runs[theorem]
    violation = next(
        RunSearch(algorithms, run.algorithm, run.options, run.bindings).find_violations(question, effort), None
    )
    assert violation is None or confirm_witness(question, violation.witness) == ()
    return violation


def get_values(violation):
    return {
        s.name: evaluate_term(s, violation.witness)
        for s in violation.witness.values
        if s.sort in ("int", "real", "vector")
    }


GROWTH, DISTANCE = "(11): n <= beta ||w0||^2 / alpha^2", "bound: n <= ||omega(0) - a omega_opt||^2"


@pytest.mark.parametrize(
    ("theorem", "true", "false"),
    [
        ("norm_growth", GROWTH, "beta ||w0||^2 / (2 alpha^2)"),
        ("norm_growth", GROWTH, "beta ||w0|| / alpha^2"),
        ("norm_growth", GROWTH, "beta ||w0||^2 / alpha"),
        ("norm_growth", GROWTH, "sqrt(beta) ||w0||^2 / alpha^2"),
        ("norm_growth", GROWTH, "sqrt(beta) ||w0|| / alpha"),
        ("distance", DISTANCE, "||omega(0) - a omega_opt||^2 / 2"),
        ("distance", DISTANCE, "||omega(0) - a omega_opt||"),
    ],
)
def test_small_run_refutes_false_bound(theorem, true, false):
    text, label = get_proof_path(theorem).read_text("utf-8"), true.partition(":")[0]
    assert true in text
    violation = find_violation(text.replace(true, f"{label}: n <= {false}"), theorem=theorem, label=label)
    data, updates = violation.tables
    assert len(data.rows) == get_values(violation)["N"] <= 4
    assert len(updates.rows) == get_values(violation)["n"]


@pytest.mark.parametrize(("theorem", "label"), [("norm_growth", "(11)"), ("distance", "bound")])
def test_no_run_violates_true_bound(theorem, label):
    assert find_violation(get_proof_path(theorem).read_text("utf-8"), theorem=theorem, label=label) is None


def test_violation_is_shrunk_and_deterministic():
    text = f"{DECLARATIONS}run perceptron {TIES}\nassume gamma > 0\nstep n <= N"
    violation = find_violation(text)
    assert get_values(violation)["N"] == 2  # one point costs one update
    assert max(abs(Fraction(cell)) for row in violation.tables[0].rows for cell in row[1]) == 1
    assert find_violation(text) == violation


def test_ignores_runs_that_violate_assumptions():
    run, claim = f"{DECLARATIONS}run perceptron {TIES}\n", "step <w(n+1), z(i)> > 0 for i in 1..N"
    assert "stops" not in find_violation(run + claim).tables[1].title
    assert find_violation(f"{run}assume gamma > 0 and n < 40\n{claim}") is None


def test_indices_and_untied_symbols_get_values():
    statements = "assume c = 2 R + 1/7 and R = n + 5\nfor k in 1..n:\n  step k < 3 or c < 0"
    text = f"{DECLARATIONS}run perceptron {TIES}\n{statements}"
    violation = get_values(find_violation(text))
    assert (violation["k"], violation["c"]) == (3, 2 * (violation["n"] + 5) + Fraction(1, 7))


def test_solves_for_untied_sequence():
    text = f"{DECLARATIONS}run perceptron {TIES}\nassume y(k) = ||w(k)||^2 for k in 1..n+1\nstep y(n+1) <= n"
    assert get_values(find_violation(text))["N"] == 1


def test_an_option_set_to_a_symbol_varies():
    claim = "\nassume gamma > 0\nstep n = 0 or w(2) = x(1)"
    assert get_values(find_violation(f"{DECLARATIONS}run perceptron(rate = eta) {TIES}{claim}"))["eta"] != 1
    assert find_violation(f"{DECLARATIONS}run perceptron(rate = 2 - 1) {TIES}{claim}") is None


def test_a_side_condition_can_fail_on_a_run():
    violation = find_violation(f"{DECLARATIONS}run perceptron {TIES}\nstep 1 / gamma^2 > 0")
    assert violation.witness.condition == 0 and get_values(violation)["gamma"] == 0


def test_the_wrong_augmentation_cycles_on_separable_data():
    violation = find_violation(
        f"{DECLARATIONS}run perceptron(rule = unreflected, bias = 1) {TIES}\nassume gamma > 0\nstep n < 30"
    )
    assert "cycles" in violation.tables[1].title and len(violation.tables[0].rows) == 2


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("adam with n = updates", "no algorithm `adam`"),
        ("perceptron with n = steps", "no output `steps`"),
        ("perceptron with n = margin", "`n` has the sort int"),
        ("perceptron with y = weights", "`y` has the sort nat -> real"),
        ("perceptron(speed = 2) with n = updates", "no option `speed`"),
        ("perceptron(order = random) with n = updates", "cyclic or restart"),
        ("perceptron(first = 2) with n = updates", "1 or 0"),
        ("perceptron(rate = 2 eta) with n = updates", "a word or a rational"),
        ("perceptron(rate = 1/0) with n = updates", "a word or a rational"),
        ("perceptron(rate = eta) with eta = margin", "two outputs"),
    ],
)
def test_rejects_invalid_run_statement(statement, message):
    with pytest.raises(RunError, match=message):
        find_violation(f"{DECLARATIONS}run {statement}\nstep n >= 0")


def test_outputs_agree_with_each_other():
    settings = {"rate": "any", "start": "any", "order": "any", "zero": "any", "bias": -1}
    runs = list(islice(ALGORITHMS["perceptron"].generate_instances(settings, Random(0)), 120))
    assert {run.trace.outcome for run in runs} == {"stopped", "stalled", "cycling", "capped"}
    for run in runs:
        outputs = {name: run.get_output(name) for name in OUTPUTS}
        for k, i in outputs["chosen"].items():
            example = tuple(outputs["mistaken_labels"][k] * entry for entry in outputs["mistaken_inputs"][k])
            assert example == outputs["mistakes"][k] == outputs["examples"][i]
            before, after = outputs["weights"][k], outputs["weights"][k + 1]
            assert after == tuple(a + outputs["rate"] * b for a, b in zip(before, example, strict=True))
        assert outputs["final"] == outputs["weights"][outputs["updates"] + 1]


@dataclass(frozen=True)
class Halving:
    """A second `Algorithm`, which halves a number until it is 0."""

    start: int
    dimension = 1
    outputs = {"start": INT, "steps": INT}

    def generate_instances(self, settings, random):
        return iter(lambda: Halving(random.randrange(1000)), None)

    def get_output(self, name):
        return self.start if name == "start" else self.start.bit_length()

    def iter_shrunk_runs(self):
        return [Halving(n) for n in (self.start // 2, self.start - 1) if self.start]

    def build_tables(self):
        return (Table("start", ("n",), ((str(self.start),),)),)


def test_search_accepts_any_algorithm():
    violation = find_violation(
        f"{DECLARATIONS}run halving with N = start, n = steps\nstep n <= 4", 0, {"halving": Halving(0)}
    )
    assert violation.tables[0].rows == (("16",),)
