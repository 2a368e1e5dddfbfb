from fractions import Fraction

import pytest

from checker.perceptron.formatting import bound_square_root


@pytest.mark.parametrize("square", [2, Fraction(1, 3 * 10**40), 10**41, Fraction(4, 9)])
def test_square_root_bounds_enclose_root(square):
    low, high = bound_square_root(square, round_up=False), bound_square_root(square, round_up=True)
    assert low**2 <= square <= high**2 and high - low <= low / 10**6
