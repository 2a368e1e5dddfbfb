import pytest

import checker
from checker.kernel.sorts import REAL
from checker.kernel.terms import make_op, make_symbol
from checker.syntax import show
from checker.theories.sign import make_sign, match_sign

t = make_symbol("t", REAL)


def test_recognises_only_sign():
    assert match_sign(make_sign(t + 1)) == (t + 1,)
    assert match_sign(make_op("if", make_op("gt", t, 0), 1, 0)) is None
    assert show(make_sign(t), "ascii") == "sign(t)"


@pytest.mark.parametrize(
    ("statements", "expected_verdict"),
    [
        ("step sign(t) t = |t|", "proved"),
        (r"step \operatorname{sgn}(-t) = -sign(t)", "proved"),
        ("step sign(0) = 0", "proved"),
        ("let X : random real; step E[sign(X) X] >= 0", "proved"),
        ("step sign(t)^2 = 1", "refuted"),
        ("step sign(1/t) <= 1", "undefined"),
        ("let sign : real -> real; step sign(t) <= 1", "refuted"),
    ],
)
def test_decides_step_with_sign(statements, expected_verdict):
    (step,) = checker.check_text(f"let t : real\n{statements}", jobs=1).steps
    assert step.verdict == expected_verdict
