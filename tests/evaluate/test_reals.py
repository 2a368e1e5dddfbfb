"""Exact arithmetic on irrational numbers."""

from fractions import Fraction

import mpmath
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from checker.evaluate.intervals import compute_enclosure
from checker.evaluate.reals import (
    Real,
    UndecidedError,
    compute_exp,
    compute_floor,
    compute_inverse,
    compute_log,
    compute_power,
    compute_sign,
    compute_sqrt,
)
from checker.kernel.errors import SizeLimitError

HALF, THIRD = Fraction(1, 2), Fraction(1, 3)


def compare_numbers(a, b):
    return compute_sign(a + -1 * b)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (compute_sqrt(8), 2 * compute_sqrt(2)),
        (compute_sqrt(2) * compute_sqrt(3), compute_sqrt(6)),
        (compute_sqrt(3 + 2 * compute_sqrt(2)), 1 + compute_sqrt(2)),
        (compute_sqrt(2 + compute_sqrt(3)) + compute_sqrt(2 + -1 * compute_sqrt(3)), compute_sqrt(6)),
        (compute_sqrt(211 * 223) * compute_sqrt(211), 211 * compute_sqrt(223)),
        (compute_inverse(1 + compute_sqrt(2)), compute_sqrt(2) + -1),
        (compute_inverse(1 + -1 * compute_sqrt(2)), -1 * compute_sqrt(2) + -1),
        (compute_inverse(compute_inverse(1 + compute_exp(1))), 1 + compute_exp(1)),
        (compute_exp(1) * compute_inverse(1 + compute_exp(1)) + compute_inverse(1 + compute_exp(1)), 1),
        (compute_exp(HALF) * compute_exp(THIRD), compute_exp(Fraction(5, 6))),
        (compute_exp(compute_log(1 + compute_sqrt(2))), 1 + compute_sqrt(2)),
        (compute_log(6 * compute_exp(compute_sqrt(2))), compute_log(2) + compute_log(3) + compute_sqrt(2)),
        (compute_log(compute_sqrt(8)), 3 * HALF * compute_log(2)),
        (compute_log(compute_inverse(1 + compute_exp(1))), -1 * compute_log(1 + compute_exp(1))),
        (compute_power(compute_power(2, THIRD), 3), 2),
        (compute_power(8, -THIRD), HALF),
        (compute_power(2, 3 * HALF), compute_sqrt(8)),
        (compute_power(-2, compute_sqrt(3 + 2 * compute_sqrt(2)) + -1 * compute_sqrt(2)), -2),
        (compute_power(0, 0), 1),
        (compute_power(0, HALF), 0),
        (compute_power(compute_sqrt(3 + 2 * compute_sqrt(2)) + -1 * compute_sqrt(2) + -1, compute_sqrt(2)), 0),
    ],
)
def test_decides_equality_and_detects_small_difference(a, b):
    epsilon = Fraction(1, 10**80)
    assert (compare_numbers(a, b), compare_numbers(a + epsilon, b), compare_numbers(a, b + epsilon)) == (0, 1, -1)


def test_compares_square_roots_beyond_interval_precision():
    epsilon = Fraction(1, 10**600)
    assert compare_numbers(compute_sqrt(3 + 2 * compute_sqrt(2) + epsilon), 1 + compute_sqrt(2)) == 1
    assert compare_numbers(compute_inverse(1 + -1 * compute_sqrt(2) + epsilon), -1 * compute_sqrt(2) + -1) == -1


def test_zero_without_algebraic_proof_is_undecided():
    with pytest.raises(UndecidedError):
        compare_numbers(compute_log(3 + 2 * compute_sqrt(2)), 2 * compute_log(1 + compute_sqrt(2)))
    with pytest.raises(UndecidedError):
        compare_numbers(compute_exp(Fraction(1, 10**500)), 1)


@pytest.mark.parametrize(
    "computation",
    [
        lambda: compute_sqrt(-1),
        lambda: compute_log(0),
        lambda: compute_power(-8, THIRD),
        lambda: compute_power(0, -HALF),
    ],
)
def test_operand_outside_domain_is_undecided(computation):
    with pytest.raises(UndecidedError):
        computation()


def test_computes_exact_floor():
    assert [compute_floor(x) for x in (compute_sqrt(2), -1 * compute_sqrt(2), compute_exp(10), -HALF)] == [
        1,
        -2,
        22026,
        -1,
    ]
    one = compute_sqrt(3 + 2 * compute_sqrt(2)) + -1 * compute_sqrt(2)
    assert (compute_floor(one), compute_floor(one + -Fraction(1, 10**70))) == (1, 0)


@pytest.mark.parametrize(
    "computation",
    [
        lambda: compute_power(9, 9**9),
        lambda: compute_floor(compute_exp(10**5)),
        lambda: compute_sign(compute_exp(10**9) + -1),
    ],
)
def test_rejects_huge_numbers(computation):
    with pytest.raises((UndecidedError, SizeLimitError)):
        computation()


def test_gives_no_enclosure_across_pole():
    assert compute_enclosure(compute_inverse(compute_sqrt(2) + Fraction(-141421356237, 10**11)).term, 8) is None


def evaluate_both_ways(tree):
    """Returns the exact value of `tree` and mpmath's. An operation outside its safe domain becomes an addition."""
    if isinstance(tree, Fraction):
        return tree, mpmath.mpf(tree.numerator) / tree.denominator
    op, first, second = tree
    (a, x), (b, y) = evaluate_both_ways(first), evaluate_both_ways(second)
    if op == "sqrt" and x > 1e-9:
        return compute_sqrt(a), mpmath.sqrt(x)
    if op == "log" and x > 1e-9:
        return compute_log(a), mpmath.log(x)
    if op == "exp" and abs(x) < 9:
        return compute_exp(a), mpmath.exp(x)
    if op == "pow" and 0.1 < x < 9 and abs(y) < 5:
        return compute_power(a, b), x**y
    if op == "div" and abs(y) > 1e-9:
        return a * compute_inverse(b), x / y
    return (a * b, x * y) if op == "mul" else (a + b, x + y)


OPERATIONS = st.sampled_from(["sqrt", "log", "exp", "pow", "div", "mul", "add"])
TREES = st.recursive(st.fractions(-4, 9, max_denominator=4), lambda t: st.tuples(OPERATIONS, t, t), max_leaves=9)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(TREES)
def test_values_agree_with_mpmath(tree):
    with mpmath.workdps(90):
        exact, approximate = evaluate_both_ways(tree)
        rounded = Fraction(int(approximate * 10**40), 10**40)
        assert compare_numbers(exact, rounded + Fraction(2, 10**40)) == -1
        assert compare_numbers(exact, rounded - Fraction(2, 10**40)) == 1
        if isinstance(exact, Real) and (bounds := compute_enclosure(exact.term, 12)):
            assert mpmath.mpf(str(bounds[0])) <= approximate <= mpmath.mpf(str(bounds[1]))
