import pytest

from checker.kernel.normal import normalize_term
from checker.kernel.sorts import BOOL, INT, NAT, REAL, Arrow
from checker.kernel.terms import INDEX, abstract_symbols, make_op, make_symbol, quantify_symbols
from checker.logic import destructors
from checker.logic.binders import instantiate_binder, open_binder, open_parameters

x = make_symbol("x", REAL)
k, n = make_symbol("k", INT), make_symbol("n", INT)
f = make_symbol("f", Arrow((INT,), REAL))
p, q, r = (make_symbol(name, BOOL) for name in "pqr")
SUM = make_op("sum", 1, n, abstract_symbols([k], f(k)))
FORALL = quantify_symbols(
    "forall", [k], make_op("implies", make_op("and", p, q), make_op("implies", r, make_op("le", f(k), x)))
)


@pytest.mark.parametrize("shape", ["application", "relation", "big_operator", "quantifier"])
def test_matches_only_its_own_shape(shape):
    terms = {"application": f(k), "relation": make_op("lt", x, 1), "big_operator": SUM, "quantifier": FORALL}
    match_shape = getattr(destructors, f"match_{shape}")
    assert [name for name, term in terms.items() if match_shape(term)] == [shape]


def test_names_parts_of_sum():
    parts = destructors.match_big_operator(SUM)
    assert (parts.operator, parts.lower.data, parts.upper, parts.body) == ("sum", 1, n, f(INDEX))


def test_names_parts_of_quantifier():
    parts = destructors.match_quantifier(FORALL)
    assert (parts.name, parts.sort, parts.guards) == ("k", INT, [p, q, r])
    assert destructors.match_quantifier(normalize_term(FORALL)).name == ""
    assert destructors.get_final_conclusion(FORALL) is make_op("le", f(INDEX), x)


def test_guards_depend_on_quantifier():
    assert destructors.get_guards(make_op("and", p, make_op("and", q, r)), False) == [p, q, r]
    assert destructors.get_guards(make_op("and", p, q), True) == []


def test_splits_connectives():
    assert destructors.get_conjuncts(make_op("and", p, make_op("and", q, r))) == (p, make_op("and", q, r))
    assert destructors.get_disjuncts(make_op("and", p, q)) == (make_op("and", p, q),)
    assert destructors.split_implication(make_op("implies", p, make_op("implies", q, r))) == ([p, q], r)


def test_distinguishes_definitions_from_declared_functions():
    redex = abstract_symbols([k], f(k))(n)
    assert destructors.is_redex(redex) and not destructors.is_redex(f(n))
    assert destructors.is_symbol_application(f(n)) and not destructors.is_symbol_application(redex)
    assert (destructors.get_head(f(n)), destructors.get_head(x)) == (f, x)


def test_rejects_body_of_non_binder():
    with pytest.raises(ValueError, match="got `apply`"):
        destructors.get_body(f(k))


def test_opens_binders():
    assert instantiate_binder(SUM, n + 1) is f(n + 1)
    assert open_binder(SUM, "j") == (make_symbol("j", INT), f(make_symbol("j", INT)))
    assert open_parameters(abstract_symbols([k, x], f(k) * x, sorts=[NAT, REAL]), make_symbol) == ([k, x], f(k) * x)
