"""Evaluates a theorem's bound on the number of updates for given data. The formula comes from the proof file."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from pathlib import Path

from checker.evaluate import Evaluator, evaluate_term, make_model_query
from checker.kernel.scopes import Obligation
from checker.kernel.terms import Term
from checker.perceptron.algorithm import Variant
from checker.perceptron.examples import Examples, Points
from checker.perceptron.margins import Margin
from checker.perceptron.runs import Run
from checker.perceptron.scenarios import Scenario
from checker.refute.algorithms import ANY, Setting, make_run_witness

BOUND_THEOREMS = ("norm_growth", "distance")
EVALUATION_BUDGET = 10**9


def get_proof_path(theorem: str) -> Path:
    """Returns the proof file of `theorem`: inside this package in a wheel, and under proofs/ in a checkout."""
    package_directory = Path(__file__).parent
    proof_directory = package_directory / "proofs"
    if not proof_directory.is_dir():
        proof_directory = package_directory.parents[1] / "proofs" / "perceptron"
    return proof_directory / f"{theorem}.proof"


def find_update_bound(conclusions: Iterable[Obligation], ties: Mapping[Term, str]) -> Obligation | None:
    """Returns the first of `conclusions` of the form `n <= ...` where `ties` maps n to the output `updates`."""
    for conclusion in conclusions:
        if conclusion.formula.op == "le":
            left, _ = conclusion.formula.args
            if ties.get(left) == "updates":
                return conclusion
    return None


def evaluate_bound(
    conclusion: Obligation,
    settings: Mapping[str, Setting],
    ties: Mapping[Term, str],
    examples: Examples,
    margin: Margin,
    variant: Variant,
) -> Fraction | None:
    """Returns the right side of `conclusion`, or None if `variant` does not satisfy its theorem's assumptions.

    `settings` and `ties` are those of the theorem's `run` statement. The theorems depend on `examples` only through
    the minimum score at the separator of `margin` and the maximum norm, so the two examples that attain these replace
    the data set. A rate η is equivalent to the rate 1 on weights divided by η.
    """
    if variant.rule != "standard" or variant.rate <= 0:
        return None
    extreme_indices = (margin.closest_index, examples.find_longest_row().row_index)
    extreme_rows = tuple(tuple(examples.get_row(index)) for index in extreme_indices)
    run = Run(
        Scenario(Points(extreme_rows, (1, 1), examples.scale), 0, margin.separator),
        Variant(start=tuple(Fraction(entry, variant.rate) for entry in variant.start), bias=0),
        separator_mode=str(settings.get("separator", ANY)),
        first_index=int(settings.get("first", 1)),
        update_limit=0,
    )
    witness = make_run_witness(run, ties)
    evaluator = Evaluator(witness, EVALUATION_BUDGET)
    if not all(evaluate_term(assumption, evaluator) for assumption in make_model_query(conclusion).assumptions):
        return None
    _, right = conclusion.formula.args
    return Fraction(evaluate_term(right, evaluator))
