from hypothesis import given, settings
from hypothesis import strategies as st

from checker.kernel.sorts import REAL
from checker.kernel.terms import make_symbol
from checker.prove.arithmetic.laurent import LaurentRing, multiply_packed

ATOMS = [make_symbol(name, REAL) for name in "xyz"]


def pack_exponents(ring, exponents):
    return sum(exponent * ring.pack_atom(atom) for atom, exponent in zip(ATOMS, exponents, strict=True))


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.integers(-300, 300), min_size=3, max_size=3))
def test_exponents_round_trip(exponents):
    ring = LaurentRing()
    monomial = pack_exponents(ring, exponents)
    assert ring.get_exponents(monomial) == tuple((index, value) for index, value in enumerate(exponents) if value)
    assert ring.get_degree(monomial) == sum(exponents)


def test_splits_square_with_negative_exponent():
    ring = LaurentRing()
    expected = pack_exponents(ring, [1, 1, 0]), pack_exponents(ring, [1, -1, -2])
    assert ring.split_square(pack_exponents(ring, [3, -1, -4])) == expected


def test_product_omits_cancelled_monomials():
    x = LaurentRing().pack_atom(ATOMS[0])
    assert multiply_packed({x: 1, -x: 1}, {x: 1, -x: -1}) == {2 * x: 1, -2 * x: -1}
