"""The logarithm of a product with a squared factor of unknown sign."""

from tests.support.prover import parse_last_step, prove_step

ASSUMPTIONS = "assume a > 0 and b != 0 and c != 0\n"


def test_splits_squares_off_product():
    assert prove_step(parse_last_step(f"{ASSUMPTIONS}step log(3 a b^2 c^2) = log(3 a) + log(b^2) + log(c^2)"))


def test_does_not_split_square_of_unknown_sign():
    assert not prove_step(parse_last_step(f"{ASSUMPTIONS}step log(a b^2) = log(a) + 2 log(b)"), efforts=[0])
