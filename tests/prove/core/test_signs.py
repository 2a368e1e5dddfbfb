import pytest

from checker.kernel.rules import assume_formula
from tests.support.prover import make_branch, parse_formula


@pytest.mark.parametrize(
    ("assumptions", "claim", "is_proved"),
    [
        (["x > 0", "y < 0"], "x y < 0", True),
        (["x >= 0", "y < 0"], "x y < 0", False),
        (["a <= b", "b < c"], "a < c", True),
        (["a <= b", "b <= c"], "a < c", False),
        (["0 < b", "a <= b"], "1 - a/b >= 0", True),
        (["a <= b"], "1 - a/b >= 0", False),
        (["x >= 0", "x != 0"], "x^3 > 0", True),
    ],
)
def test_decides_signs(assumptions, claim, is_proved):
    proof = make_branch([], *assumptions).signs.prove_formula(parse_formula(claim))
    assert (proof and proof.conclusion) is (parse_formula(claim) if is_proved else None)


def test_retries_failure_after_new_fact():
    branch, claim = make_branch([], "x > 0"), parse_formula("x y > 0")
    assert branch.signs.prove_formula(claim) is None
    branch.add_fact(assume_formula(parse_formula("y > 1")), 1)
    branch.signs.invalidate_failures()
    assert branch.signs.prove_formula(claim).conclusion is claim
