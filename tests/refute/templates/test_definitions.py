import pytest

from checker.kernel.normal import normalize_term
from checker.kernel.terms import apply_lambda, make_op
from checker.refute.templates.definitions import find_equated_sequences, find_explicit_definitions, find_recurrences
from checker.syntax import show
from tests.support.refuter import get_symbol, parse_constraints, parse_formula


def test_explicit_definitions_do_not_mention_each_other():
    constraints = parse_constraints("g(p) = h(p) + 1 for p in real", "h(p) = 2 p for p in real")
    rule = find_explicit_definitions(constraints, ())[get_symbol("g")]
    equation = make_op("eq", get_symbol("b"), rule(get_symbol("a")))
    assert normalize_term(equation) is normalize_term(parse_formula("b = 2 a + 1"))
    assert get_symbol("g") not in find_explicit_definitions(constraints, {get_symbol("g")})


@pytest.mark.parametrize("text", ["g(p) = g(-p) for p in real", "g(2 p) = p for p in real", "g(a) = 1"])
def test_implicit_equation_is_not_definition(text):
    assert find_explicit_definitions(parse_constraints(text), ()) == {}


def test_recurrence_is_shifted_to_its_own_index():
    [recurrence] = find_recurrences(parse_constraints("s(k+2) = s(k+1) + s(k) for k in nat")).values()
    assert show(apply_lambda(recurrence.rule, get_symbol("n")), "ascii") == "if 2 <= n then s(n - 1) + s(n - 2) else 0"


def test_recurrences_are_in_evaluation_order():
    constraints = parse_constraints("s(k+1) = 2 t(k+1) for k in nat", "t(k+1) = s(k) + 1 for k in nat")
    assert [sequence.name for sequence in find_recurrences(constraints)] == ["t", "s"]


def test_implicit_recurrence_is_only_equated():
    constraints = parse_constraints("s(k+1) = s(k) - g(s(k+1)) for k in nat")
    assert find_recurrences(constraints) == {}
    assert find_equated_sequences(constraints) == {get_symbol("s")}
