"""The constant pi has its true value in every witness."""

from fractions import Fraction

import mpmath
import pytest

from checker.evaluate.evaluator import Evaluator
from checker.evaluate.intervals import compute_enclosure
from checker.evaluate.witness import Witness
from checker.kernel.terms import make_number, make_op
from checker.theories.constants import PI, PI_BOUNDS


@pytest.mark.parametrize("digits", [5, 30, 400])
def test_enclosure_is_tight_and_contains_pi(digits):
    lower, upper = map(Fraction, compute_enclosure(PI, digits))
    with mpmath.workdps(digits + 20):
        assert lower < Fraction(str(+mpmath.pi)) < upper < lower + Fraction(1, 10 ** (digits - 2))


def test_evaluator_ignores_value_of_witness():
    evaluator = Evaluator(Witness(dimension=1, values={PI: make_number(3)}))
    assert evaluator.compute_value(PI_BOUNDS) is True
    assert evaluator.compute_value(make_op("gt", PI, Fraction("3.141592653589793"))) is True
    assert evaluator.compute_value(make_op("gt", PI, Fraction("3.141592653589794"))) is False
