import pytest

from checker.kernel.sorts import INT, OUTCOME_SORT, REAL, VECTOR, Arrow
from checker.kernel.terms import ONE, ZERO, abstract_symbols, make_between, make_op, make_symbol, quantify_symbols
from checker.theories import names, probability
from checker.theories.companions import get_companion, get_owner, is_companion_name, match_companion_name
from checker.theories.finite_probability import OUTCOME, OUTCOMES, WEIGHT
from checker.theories.gradients import match_gradient
from checker.theories.ranges import match_range_guard
from checker.theories.sets import SET, match_projection

f = make_symbol("f#2", Arrow((INT, VECTOR), REAL))
C = make_symbol("C", SET)
X = make_symbol("X", Arrow((INT,), REAL))
RANDOM_VALUE = make_symbol("Y", Arrow((OUTCOME_SORT,), REAL))(probability.OUTCOME)
k, n = make_symbol("k", INT), make_symbol("n", INT)


def test_certificate_names_are_stable():
    symbols = [get_companion(f), get_companion(C), OUTCOME, OUTCOMES, WEIGHT]
    assert [term.name for term in symbols] == ["grad f#2", "proj C", "#outcome", "#outcomes", "#weight"]


def test_recognises_companions():
    gradient, projection = get_companion(f), get_companion(C)
    assert (match_gradient(gradient), match_projection(projection)) == (f, C)
    assert (match_gradient(projection), match_projection(gradient)) == (None, None)
    assert [get_owner(term) for term in (gradient, projection, f, ONE)] == [f, C, f, ONE]
    assert match_companion_name(gradient.name).replace_owner("g") == "grad g"


@pytest.mark.parametrize("name", ["grad", "gradient", "project", "#first 3"])
def test_rejects_similar_names(name):
    assert not is_companion_name(name)
    assert match_companion_name(name) is None


def test_sequence_and_gradient_have_no_companion():
    assert get_companion(X) is None
    assert get_companion(get_companion(f)) is None


@pytest.mark.parametrize(
    ("name", "stripped", "base", "has_suffix", "is_internal"),
    [("k", "k", "k", False, False), ("k#2", "k", "k", True, False), ("#outcome", "#outcome", "outcome", False, True)],
)
def test_classifies_names(name, stripped, base, has_suffix, is_internal):
    assert (names.strip_suffix(name), names.get_base_name(name)) == (stripped, base)
    assert (names.has_suffix(name), names.is_internal_name(name)) == (has_suffix, is_internal)
    assert names.strip_suffix(names.add_suffix(name, 7)) == stripped


def test_recognises_range_guards():
    assert match_range_guard(make_between(ONE, k, n), k) == (ONE, n)
    assert match_range_guard(make_op("le", 0, k), k) == (ZERO, None)


@pytest.mark.parametrize(
    "guard",
    [
        make_op("le", k, n),
        make_op("lt", 0, k),
        make_between(ONE, k, k + 1),
        make_op("le", X(n), k),
        make_between(ONE, n, k),
    ],
)
def test_rejects_other_guards(guard):
    assert match_range_guard(guard, k) is None


def test_recognises_expectation():
    assert probability.match_expectation(probability.make_expectation(RANDOM_VALUE)) is RANDOM_VALUE
    assert probability.match_expectation(probability.make_expectation(RANDOM_VALUE, [RANDOM_VALUE])) is None
    assert probability.match_expectation(make_op("sum", 1, n, abstract_symbols([k], X(k)))) is None


def test_recognises_almost_sure_formula():
    formula = make_op("ge", RANDOM_VALUE, 0)
    almost_sure = probability.make_almost_sure(formula)
    assert probability.is_random(formula) and not probability.is_random(almost_sure)
    assert probability.match_almost_sure(almost_sure) is formula
    assert probability.has_almost_sure(quantify_symbols("forall", [k], make_op("not", almost_sure)))
    assert not probability.has_almost_sure(quantify_symbols("forall", [k], make_op("ge", X(k), 0)))
