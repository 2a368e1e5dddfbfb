from fractions import Fraction

import pytest

from checker.kernel.sorts import INT, REAL
from checker.kernel.terms import make_op, make_symbol
from checker.solvers.smtlib import Script, is_algebraic, is_linear
from checker.solvers.z3_adapter import Limits, Status, check_satisfiability

x, y = make_symbol("x", REAL), make_symbol("y", REAL)
n = make_symbol("n", INT)


def check_formulas(*formulas):
    script = Script()
    for formula in formulas:
        script.assert_formula(formula)
    tactic = "smt" if script.has_integers else "qfnra-nlsat"
    return check_satisfiability(script, [tactic], Limits(10**6, 60)).status


@pytest.mark.parametrize(
    ("term", "variable", "argument", "expected"),
    [
        (n / 2, n, 3, Fraction(3, 2)),
        (x / x, x, 0, 0),
        (x / 0, x, 5, 0),
        (make_op("sqrt", x), x, Fraction(9, 4), Fraction(3, 2)),
        (make_op("pow", x, Fraction(-3, 2)), x, 4, Fraction(1, 8)),
        (make_op("pow", x, 0), x, 0, 1),
        (make_op("floor", x), x, Fraction(-1, 2), -1),
        (make_op("ceil", x), x, Fraction(1, 2), 1),
        (make_op("abs", x), x, -2, 2),
        (make_op("min", x, 1) + make_op("max", -x, 5), x, 3, 6),
        (make_op("if", make_op("not", make_op("le", x, 0)), 7, x), x, 1, 7),
    ],
)
def test_encodes_exactly_the_kernel_value(term, variable, argument, expected):
    assignment = make_op("eq", variable, argument)
    assert check_formulas(assignment, make_op("eq", term, expected)) is Status.SAT
    assert check_formulas(assignment, make_op("ne", term, expected)) is Status.UNSAT


def test_text_is_independent_of_symbol_names_and_shares_subterms():
    texts = []
    for term in (x, make_symbol("|odd name)", REAL)):
        for _ in range(40):
            term = term * term
        script = Script()
        script.assert_formula(make_op("gt", term, 1))
        texts.append(script.text)
    assert texts[0] == texts[1]
    assert len(texts[0].splitlines()) == 43


def test_rejects_unsupported_operator():
    with pytest.raises(ValueError, match="`exp` has no SMT-LIB encoding"):
        Script().assert_formula(make_op("gt", make_op("exp", x), 0))


@pytest.mark.parametrize(
    ("term", "expected_algebraic", "expected_linear"),
    [
        (x * 2 + y, True, True),
        (x * y, True, False),
        (make_op("pow", x, 64), True, False),
        (make_op("pow", x, 65), False, False),
        (make_op("pow", x, y), False, False),
    ],
)
def test_classifies_formulas(term, expected_algebraic, expected_linear):
    formulas = [make_op("gt", term, 0)]
    assert (is_algebraic(formulas), is_linear(formulas)) == (expected_algebraic, expected_linear)
