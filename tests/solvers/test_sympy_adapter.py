from checker.kernel.normal import expand_term
from checker.kernel.sorts import REAL
from checker.kernel.terms import make_op, make_symbol
from checker.solvers.sympy_adapter import MAX_GENERATORS, divide_difference

x, y = make_symbol("x", REAL), make_symbol("y", REAL)


def test_returns_quotient_for_each_divisor():
    assert divide_difference(expand_term(x * x), expand_term(y * y), expand_term((x - y) * 2)) == [
        expand_term((x + y) / 2)
    ]
    assert divide_difference(expand_term(x), expand_term(x)) == []


def test_remainder_gives_none():
    assert divide_difference(expand_term(x * x + y * y), {}, expand_term(x - y)) is None
    assert divide_difference(expand_term(x), expand_term(y)) is None


def test_does_not_cancel_possibly_zero_divisor():
    assert divide_difference(expand_term(x / x), {(): 1}) is None


def test_refuses_too_many_atoms():
    total = expand_term(make_op("add", *(make_symbol(f"x{index}", REAL) for index in range(MAX_GENERATORS + 1))))
    assert divide_difference(total, total) is None
