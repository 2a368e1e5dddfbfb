from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from checker.kernel.normal import expand_term
from checker.kernel.polynomials import add_polynomials, get_term_key, multiply_polynomials
from checker.kernel.sorts import INT, REAL
from checker.kernel.terms import make_number, make_symbol
from checker.logic.offsets import add_offset, get_constant_offset, get_constant_value, match_index_offset
from checker.logic.polynomials import divide_exactly, get_atoms, has_integer_atoms, split_by_atom

x, y = make_symbol("x", REAL), make_symbol("y", REAL)
k, n = make_symbol("k", INT), make_symbol("n", INT)
monomials = st.lists(st.sampled_from([x, y, k]), max_size=3).map(lambda atoms: tuple(sorted(atoms, key=get_term_key)))
polynomials = st.dictionaries(monomials, st.integers(-5, 5).filter(bool), min_size=1, max_size=4)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(polynomials, polynomials)
def test_division_inverts_multiplication(quotient, divisor):
    product = multiply_polynomials(quotient, divisor)
    assert divide_exactly(product, divisor) == quotient
    if any(divisor):
        assert divide_exactly(add_polynomials([product, {(): 1}]), divisor) is None


def test_divides_only_without_remainder():
    assert divide_exactly(expand_term(x * x - y * y), expand_term((x - y) * 2)) == expand_term((x + y) / 2)
    assert divide_exactly(expand_term(x * x + y * y), expand_term(x - y)) is None


def test_splits_off_one_factor():
    assert split_by_atom(expand_term(x * x * y + x * 3 + y), x) == (expand_term(x * y + 3), expand_term(y))


def test_lists_atoms():
    assert get_atoms(expand_term(x + x * y)) == [x, y]
    assert has_integer_atoms(expand_term(k * n / 2)) and not has_integer_atoms(expand_term(k + x))


@pytest.mark.parametrize("offset", [-2, 0, 3])
def test_index_offset_round_trip(offset):
    assert match_index_offset(add_offset(k, offset)) == (k, offset)


@pytest.mark.parametrize("term", [k * 2, k + n, x + 1, k + Fraction(1, 2), make_number(3)])
def test_rejects_other_indices(term):
    assert match_index_offset(term) is None


def test_computes_constant_differences():
    assert get_constant_offset(k + n + 1, n + k - 2) == 3
    assert get_constant_offset(k, n) is None
    assert get_constant_value(k - k) == 0
    assert add_offset(k, -1) is k - 1
