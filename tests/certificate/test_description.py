from fractions import Fraction
from math import sumprod

import pytest

from tests.support.refuter import PERCEPTRON, describe_last_step


def test_shows_both_sides_of_false_identity():
    description = describe_last_step("let a, b : vector\nstep ||a + b||^2 = ||a||^2 + ||b||^2")
    [a], [b] = (map(Fraction, description.values[name]) for name in "ab")
    assert max(abs(a), abs(b)) == 1
    assert [Fraction(value) for _, value in description.sides] == [(a + b) ** 2, a**2 + b**2]
    assert description.decimals == ("", "")


@pytest.mark.parametrize(
    ("claim", "decimals"),
    [
        ("sqrt(2) < 7/5", ("1.414", "1.4")),
        ("exp(1) = 2718281/1000000", ("2.71828183", "2.718281")),
        ("1/3 > 1", ("", "")),
    ],
)
def test_decimals_distinguish_sides(claim, decimals):
    assert describe_last_step(f"step {claim}").decimals == decimals


def test_shows_point_outside_set():
    description = describe_last_step("let C : set\nlet x : vector\nassume x in C\nstep 2 x in C")
    _, point = description.sides[0]
    assert list(map(Fraction, point)) == [2 * Fraction(coordinate) for coordinate in description.values["x"]] != [0]


def test_shown_values_satisfy_assumptions_and_violate_claim():
    values = describe_last_step(PERCEPTRON + "step ||w(k+1)||^2 = ||w(k)||^2 + ||x(k)||^2 for k in 1..n").values
    n, k, alpha, beta = (Fraction(values[name]) for name in ("n", "k", "alpha", "beta"))

    def get_vector(name):
        return list(map(Fraction, values[name]))

    assert n == k == 2 and alpha > 0 and not any(get_vector("w(1)"))
    for index in (1, 2):
        weights, example = get_vector(f"w({index})"), get_vector(f"x({index})")
        assert get_vector(f"w({index + 1})") == list(map(sum, zip(weights, example, strict=True)))
        assert sumprod(weights, example) <= 0
        assert sumprod(get_vector("u"), example) >= alpha and sumprod(example, example) <= beta
    assert sumprod(get_vector("w(2)"), get_vector("x(2)")) != 0


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("let x : real\nassume x^2 = 6/4\nstep x > 0", {"x": "-sqrt(6)/2"}),
        ("let x : real\nstep x^3 != 2", {"x": "2^(1/3)"}),
        ("let n : nat\nassume n <= 10^30 + 1\nstep n <= 10^30", {"n": str(10**30 + 1)}),
        ("let t : real\nassume t = 1\nstep forall t in real: t != 0", {"t": "1", "t'": "0"}),
        ("let X : random real\nassume X^2 = 1\nstep E[X] = 0 or E[X] = 1", {"X": ["-1"]}),
        ("let a : nat -> real\nlet A : matrix\nstep 1 = 0", {"a(k)": "0", "A": [["0"]]}),
        (
            "let f : vector -> real\nassume f(p) = 3/2 ||p||^2 for p in vector\nstep f(0) = 1",
            {"f(x)": "3/2 ||x||^2"},
        ),
        (
            "let a : nat -> real\nassume a(0) = 1\nassume a(k+1) = 2 a(k) for k in nat\nstep a(3) = 6",
            {"a(0)": "1", "a(1)": "2", "a(2)": "4", "a(3)": "8", "a(k)": "if 1 <= k then 2 a(k - 1) else 0"},
        ),
    ],
)
def test_formats_values(text, expected):
    assert describe_last_step(text).values == expected


def test_formats_random_recurrence_once_for_all_outcomes():
    text = "let X : nat -> random real\nassume X(k+1) = 2 X(k) for k in nat\nstep E[X(1)^2] = E[X(1)]^2"
    values = describe_last_step(text).values
    assert len(values["X(1)"]) == 2 and values["X(k)"] == "if 1 <= k then 2 X(k - 1) else 0"
