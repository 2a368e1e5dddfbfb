"""Notation about random values that has two readings is an error, and its unambiguous neighbours are read."""

import pytest

from checker.syntax import Loader

DECLARATIONS = "let X, Y : random real\nlet Z : nat -> random real\nlet a : real\nlet n : nat\nlet S : finset\n"


@pytest.mark.parametrize("formula", ["E X Y = a", "exists j in 1..n: Z(j) <= a", "exists j in S: Z(j) <= a"])
def test_rejects_ambiguous_formula(formula):
    [error] = Loader().load_text(f"{DECLARATIONS}step {formula}").errors
    assert "ambiguous" in error.message


@pytest.mark.parametrize(
    "formula",
    [
        "E[X] Y = a",
        "E X E Y = a",
        "E X a = a",
        "P(exists j in 1..n: Z(j) <= a) = 1",
        "exists j in 1..n: E[Z(j)] <= a",
        "exists c in real: X <= c",
        "exists m in nat: X <= m",
    ],
)
def test_reads_unambiguous_formula(formula):
    assert not Loader().load_text(f"{DECLARATIONS}step {formula}").errors
