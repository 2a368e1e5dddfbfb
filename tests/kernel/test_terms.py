"""Ill-sorted terms cannot be built, and terms over the size limits are rejected."""

from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from functools import reduce

import pytest

from checker.kernel import work_limit
from checker.kernel.conditions import get_side_conditions
from checker.kernel.errors import KernelError, SizeLimitError
from checker.kernel.normal import normalize_term
from checker.kernel.sorts import BOOL, INT, MATRIX, NAT, REAL, VECTOR, Arrow
from checker.kernel.terms import (
    INDEX,
    MAX_BITS,
    MAX_DEPTH,
    ONE,
    TRUE,
    abstract_symbols,
    apply_lambda,
    make_lambda,
    make_number,
    make_op,
    make_symbol,
    make_term,
)

t, n, u, A = make_symbol("t", REAL), make_symbol("n", INT), make_symbol("u", VECTOR), make_symbol("A", MATRIX)
a, P = make_symbol("a", Arrow((NAT,), REAL)), make_symbol("P", Arrow((INT,), BOOL))
sequence_functional = make_symbol("F", Arrow((Arrow((INT,), INT),), REAL))
function_functional = make_symbol("G", Arrow((Arrow((REAL,), REAL),), REAL))


@pytest.mark.parametrize(
    ("term", "sort"),
    [
        (n + n * 2, INT),
        (n + t, REAL),
        (n / 1, REAL),
        (make_op("pow", n, 2), INT),
        (make_op("pow", n, -2), REAL),
        (make_op("pow", n, Fraction(1, 2)), REAL),
        (make_op("pow", n, n), REAL),
        (make_op("floor", t), INT),
        (make_op("if", TRUE, n, t), REAL),
        (make_op("mul", A, t, A, u), VECTOR),
        (function_functional(abstract_symbols([t], n)), REAL),
    ],
)
def test_infers_sort(term, sort):
    assert term.sort == sort


@pytest.mark.parametrize(
    ("op", "args", "data"),
    [
        ("add", (t, u), None),
        ("add", (TRUE, TRUE), None),
        ("add", (t, t), 7),
        ("mul", (u, u), None),
        ("mul", (u, A), None),
        ("mul", (t, TRUE), None),
        ("div", (t, u), None),
        ("eq", (t, u), None),
        ("eq", (a, a), None),
        ("le", (u, u), None),
        ("and", (TRUE, t), None),
        ("if", (TRUE, t, u), None),
        ("apply", (a, t), None),
        ("apply", (a, n, n), None),
        ("apply", (sequence_functional, a), None),
        ("apply", (sequence_functional, make_symbol("two", Arrow((INT, INT), INT))), None),
        ("apply", (function_functional, a), None),
        ("number", (), 0.123),
        ("symbol", (), (7, REAL)),
        ("symbol", (), ("x", NAT)),
        ("symbol", (), ("x", Arrow(("tensor",), REAL))),
        ("symbol", (), ("x", Arrow((INT,), "tensor"))),
        ("symbol", (), ("x", Arrow((INT,), a.sort))),
        ("bound", (), (-1, INT)),
        ("bound", (), (0.5, INT)),
        ("bound", (), (0, NAT)),
        ("lambda", (INDEX,), make_lambda(t, REAL).data),
        ("lambda", (a,), make_lambda(t, REAL).data),
        ("sum", (ONE, n, make_symbol("b", Arrow((INT,), REAL))), None),
        ("sum", (ONE, t, abstract_symbols([n], n)), None),
        ("prod", (ONE, n, abstract_symbols([n], u)), None),
        ("forall", (P,), None),
        ("forall", (make_lambda(TRUE, NAT),), None),
        ("integral", (t,), None),
        ("number", (t,), 1),
        ("number", (), None),
        ("symbol", (t,), ("x", REAL)),
        ("bound", (t,), (0, INT)),
        ("lambda", (t, t), make_lambda(t, REAL).data),
        ("apply", (), None),
        ("apply", (t, t), None),
        ("add", (t,), None),
        ("mul", (t,), None),
        ("neg", (t, t), None),
        ("pow", (u, n), None),
        ("abs", (u,), None),
        ("exp", (t, t), None),
        ("if", (t, t, t), None),
        ("if", (TRUE, t), None),
        ("eq", (t, t, t), None),
        ("and", (TRUE,), None),
    ],
)
def test_rejects_ill_sorted_term(op, args, data):
    with pytest.raises(KernelError, match=f"^({op}|term): expected .*, got "):
        make_term(op, args, data)


def test_equal_terms_are_one_object_across_threads():
    def build_terms(_):
        return [name + 1 for name in make_symbols("threaded", 2000)]

    with ThreadPoolExecutor(4) as executor:
        first, *others = executor.map(build_terms, range(4))
    assert all(other == first for other in others)


def test_beta_reduction_rejects_argument_of_another_sort():
    with pytest.raises(KernelError):
        apply_lambda(abstract_symbols([n], n + 1), t)


def test_factor_order_is_irrelevant_where_python_hashes_collide():
    w = make_symbol("w", Arrow((INT,), VECTOR))
    for i, j in [(-1, -2), (1, 2**61)]:
        assert normalize_term(a(n + i) * a(n + j)) is normalize_term(a(n + j) * a(n + i))
        assert normalize_term(make_op("inner", w(n + i), w(n + j))) is normalize_term(
            make_op("inner", w(n + j), w(n + i))
        )


def make_symbols(name, count):
    return [make_symbol(f"{name}{i}", REAL) for i in range(count)]


HUGE = make_number(2 ** (MAX_BITS - 10))
OVERSIZED_COMPUTATIONS = {
    "depth": lambda: reduce(lambda operand, _: -operand, range(MAX_DEPTH + 1), t),
    "literal": lambda: make_number(2**MAX_BITS),
    "product of numbers": lambda: normalize_term(make_op("gt", HUGE * HUGE, 0)),
    "sum of numbers": lambda: normalize_term(make_op("add", *[Fraction(1, 2**5000 + odd) for odd in (1, 3)])),
    "exponent": lambda: normalize_term(make_op("pow", 1, 2**70)),
    "degree": lambda: normalize_term(make_op("pow", t, 600)),
    "terms": lambda: normalize_term(make_op("add", *make_symbols("x", 501)) * make_op("add", *make_symbols("y", 501))),
    "inner products": lambda: normalize_term(
        make_op("inner", make_op("add", *make_symbols("x", 501)) * u, make_op("add", *make_symbols("y", 501)) * u)
    ),
    "side conditions": lambda: get_side_conditions(
        make_op("add", *[make_op("log", x) for x in make_symbols("x", 5001)])
    ),
}


@pytest.mark.parametrize("limit", OVERSIZED_COMPUTATIONS)
def test_rejects_term_over_limit(limit):
    with pytest.raises(SizeLimitError):
        OVERSIZED_COMPUTATIONS[limit]()


def test_limits_work_of_one_formula(monkeypatch):
    monkeypatch.setattr(work_limit, "MAX_WORK", 20_000)
    indices = [make_symbol(name, INT) for name in "ijk"]
    total = make_symbol("nested", Arrow((INT,) * 3, REAL))(*indices)
    for index in indices:
        total = make_op("sum", 1, 12, abstract_symbols([index], total))
    with pytest.raises(SizeLimitError):
        normalize_term(total)
    assert normalize_term(t + t) is normalize_term(t * 2)
