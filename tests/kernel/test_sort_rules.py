"""The operators of side conditions, spaces, expectations and derivatives reject operands of other sorts."""

import pytest

from checker.kernel.errors import RuleError
from checker.kernel.sorts import INT, MATRIX, OUTCOME_SORT, PARTITION, REAL, VECTOR, Arrow
from checker.kernel.terms import ONE, TRUE, abstract_symbols, make_op, make_symbol, make_term

t, n, v, A = make_symbol("t", REAL), make_symbol("n", INT), make_symbol("v", VECTOR), make_symbol("A", MATRIX)
outcome, partition = make_symbol("o", OUTCOME_SORT), make_symbol("G", PARTITION)
X, f = make_symbol("X", Arrow((OUTCOME_SORT,), REAL)), make_symbol("f", Arrow((REAL,), REAL))
g, a = make_symbol("g", Arrow((VECTOR,), REAL)), make_symbol("a", Arrow((INT,), REAL))
RANDOM_VALUE, SQUARE = abstract_symbols([outcome], X(outcome)), abstract_symbols([t], t * t)
ILL_SORTED = [
    ("require", TRUE),
    ("require", TRUE, t, t),
    ("require", t, t),
    ("require", TRUE, f),
    ("mask", t, t),
    ("mask", TRUE, TRUE),
    ("mask", TRUE, t, t),
    ("basis", t),
    ("has_dimension", t),
    ("outer", v, A),
    ("inverse", v),
    ("expectation",),
    ("expectation", X),
    ("expectation", SQUARE),
    ("expectation", t, RANDOM_VALUE),
    ("expectation", abstract_symbols([outcome], TRUE)),
    ("conditional_expectation", X, outcome, RANDOM_VALUE),
    ("conditional_expectation", partition, n, RANDOM_VALUE),
    ("derivative", f, t),
    ("derivative", SQUARE, v),
    ("derivative", abstract_symbols([n], n * n), n),
    ("derivative", abstract_symbols([t], TRUE), t),
    ("derivative", abstract_symbols([v], A), v),
    ("derivative", abstract_symbols([A], A * v), A),
    ("differentiable", f, t),
    ("tangent", g, g, v),
    ("tangent", f, f, v),
    ("tangent", f, f),
    ("tangent", a, make_symbol("b", Arrow((INT,), INT)), n),
    ("has_derivative", g, f),
    ("has_derivative", f, f, t),
]


@pytest.mark.parametrize("operands", ILL_SORTED, ids=repr)
def test_rejects_ill_sorted_operands(operands):
    with pytest.raises(RuleError, match=operands[0]):
        make_op(*operands)


@pytest.mark.parametrize("space", ["", "a, b", 7])
def test_rejects_invalid_space(space):
    assert make_term("basis", (ONE,), "a").sort == "vector(a)"
    with pytest.raises(RuleError, match="basis"):
        make_term("basis", (ONE,), space)
