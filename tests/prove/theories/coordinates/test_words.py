from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.sorts import MATRIX
from checker.kernel.terms import IDENTITY, make_op, make_symbol
from checker.prove.theories.coordinates.conversion import get_value, rewrite_polynomial
from checker.prove.theories.coordinates.words import MAX_COMPLETION_WORK, WordRules

A, B, C = (make_symbol(name, MATRIX) for name in "ABC")


def complete_rules(*pairs):
    return WordRules(tuple(normalize_term(make_op("eq", *pair)) for pair in pairs))


def reduce_term(term, rules):
    return get_value(term, rewrite_polynomial(expand_term(term), rules.find_rule, lambda _: None))


def test_overlap_equates_left_and_right_inverses():
    assert reduce_term(B - C, complete_rules((B * A, IDENTITY), (A * C, IDENTITY))) == {}


def test_left_inverses_need_not_be_equal():
    assert reduce_term(B - C, complete_rules((B * A, IDENTITY), (C * A, IDENTITY))) == expand_term(B - C)


def test_applies_transposed_equality():
    product = make_op("transpose", B) * make_op("transpose", A)
    assert reduce_term(product, complete_rules((A * B, C))) == expand_term(make_op("transpose", C))


def test_infinite_completion_stops():
    rules = complete_rules((A * B * A, B * A * B), (A * C * A, C * A * C), (B * C * B, C * B * C))
    assert rules.work < 2 * MAX_COMPLETION_WORK
    assert reduce_term(C * (A * B * A - B * A * B), rules) == {}
