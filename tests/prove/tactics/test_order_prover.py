"""Each rule of the monotonicity prover proves a true inequality, and does not prove a false variant of it."""

import pytest

from checker.kernel.normal import normalize_term
from checker.prove.core.saturation import saturate_round
from checker.prove.tactics.order_prover import OrderProver
from checker.prove.theories.registry import THEORIES
from tests.support.prover import make_branch, parse_last_step

ASSUMPTIONS = ("0 < x", "x < y", "0 < b", "b < 1", "n >= 1", "|a| <= c")


def prove_strict_order(text):
    """Returns the formula `text`, a < b, and the conclusion that the prover reaches about its sides, or None."""
    branch = make_branch(THEORIES, *ASSUMPTIONS)
    saturate_round(branch, 1)
    formula = parse_last_step(f"step {text}").formula
    order = OrderProver(branch, lambda _: None).compare_terms(*formula.args, prefers_strict=True)
    return normalize_term(formula), order and order.to_proof().conclusion


@pytest.mark.parametrize(
    ("true_goal", "false_goal"),
    [
        ("x^40 b^30 < y^40", "x^40 < y^40 b^30"),
        ("x^140 b^140 < x^140 + b^140", "x^140 y^140 < x^140 + y^140"),
        ("(1 + x^2) / (2 + y)^17 < (1 + y^2) / (2 + x)^10", "(1 + x^2) / (2 + y)^10 < (1 + y^2) / (2 + x)^17"),
        ("x + exp(1 + x^4) < y + exp(1 + y^4)", "y + exp(1 + x^4) < x + exp(1 + y^4)"),
        ("sqrt(x / y) < 1", "sqrt(y / x) < 1"),
        ("0 < log(1 + x) / (1 - b^n)", "0 < log(x) / (1 - b^n)"),
        ("x^(2/3) b < y^(2/3)", "y^(2/3) b < x^(2/3)"),
        ("(a^2 + 1) x < (c^2 + 1) y", "(c^2 + 1) x < (a^2 + 1) y"),
    ],
)
def test_proves_only_true_order(true_goal, false_goal):
    expected, conclusion = prove_strict_order(true_goal)
    assert conclusion is expected
    assert prove_strict_order(false_goal)[1] is None


def test_reports_weak_order_if_factor_may_be_zero():
    _, conclusion = prove_strict_order("c x^3 < c y^3")
    assert conclusion.op == "ge"
