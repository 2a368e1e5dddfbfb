"""Pins all that stored certificates depend on: names, keys and their order. None of these values may change."""

from fractions import Fraction

import pytest

from checker.codec import RULE_SHAPES, encode_module
from checker.kernel.axioms import AXIOMS
from checker.kernel.keys import format_key_text
from checker.kernel.operators import OPERATORS
from checker.kernel.rules import RULES
from checker.kernel.sorts import BOOL, INT, NAT, REAL, VECTOR, Arrow
from checker.kernel.statements import Assume, Block, Claim, Let, Module, Obtain, Origin, Theorem
from checker.kernel.terms import INDEX, TRUE, abstract_symbols, make_lambda, make_number, make_op, make_symbol

n, t, u = make_symbol("n", INT), make_symbol("t", REAL), make_symbol("u", VECTOR)
FUNCTIONAL = make_symbol("F", Arrow((Arrow((NAT,), REAL), VECTOR), BOOL))


@pytest.mark.parametrize(
    ("term", "text"),
    [
        (TRUE, "('true', None)"),
        (make_number(-3), "('number', -3)"),
        (make_number(Fraction(-3, 4)), "('number', Fraction(-3, 4))"),
        (make_symbol("η'", REAL), """('symbol', ("\\u03b7'", 'real'))"""),
        (INDEX, "('bound', (0, 'int'))"),
        (
            FUNCTIONAL,
            "('symbol', ('F', Arrow(parameters=(Arrow(parameters=('nat',), result='real'), 'vector'), result='bool')))",
        ),
        (make_lambda(t, INT), f"('lambda', Signature(sorts=('int',), names=(), title=''), {t.key})"),
        (
            abstract_symbols([n, u], t, "φ", [NAT, VECTOR]),
            f"('lambda', Signature(sorts=('nat', 'vector'), names=('n', 'u'), title='\\u03c6'), {t.key})",
        ),
        (t + n, f"('add', None, {t.key}, {n.key})"),
    ],
)
def test_key_text_is_pinned(term, text):
    assert format_key_text(term.op, term.data, [operand.key for operand in term.args]) == text


def test_keys_are_pinned():
    terms = [t, u, FUNCTIONAL, make_op("sum", 1, n, abstract_symbols([n], t * Fraction(1, 2) + n, "φ"))]
    assert [term.key for term in terms] == [63305802471213945, 125856829205519062, 77846246928073124, 4607551340007271]


def test_rule_names_are_pinned():
    names = "assume axiom spaces cut contradiction clash conjunct cases instantiate witness combine oracle"
    assert set(RULES) == set(RULE_SHAPES) == set(names.split())


def test_axiom_names_are_pinned():
    names = """
        congruence induction trichotomy discrete floor inverse square_root norm definite dimension extensional
        conditional maximum greatest_bounds greatest_attained sum_empty sum_last prod_empty prod_last power_next
        power_real power_zero exp_add exp_taylor logarithm mean_value
        inverse_unique coordinates nonsingular rayleigh expectation_sign expectation_measurable tower null_set
        quadratic_remainder
    """
    assert set(AXIOMS) == set(names.split())


def test_operator_names_are_kept():
    names = """
        number symbol bound lambda apply add neg mul div if pow sqrt exp log floor ceil whole abs min max zero
        inner norm identity transpose sum prod least greatest eq ne lt le gt ge true false not and or implies iff
        forall exists
    """
    assert set(OPERATORS) >= set(names.split())


def test_statement_keys_and_their_order_are_pinned():
    origin = Origin("other.proof", 1, 2, 3, "(4)", expect="refuted", link=5)
    steps = (Assume(TRUE, implicit=True), Claim(TRUE, origin, shown=True), Obtain((n,), TRUE), Block((), (n,), TRUE))
    module = Module("m", (Let(t, declared="real"), Theorem("name", steps, "title")))
    origin_data = {"file": "other.proof", "line": 1, "column": 2, "cell": 3, "label": "(4)", "expect": "refuted"}
    steps_data = [
        {"kind": "assume", "formula": 1, "implicit": True},
        {"kind": "claim", **origin_data, "link": 5, "formula": 1, "shown": True},
        {"kind": "obtain", "symbols": [2], "formula": 1},
        {"kind": "block", "symbols": [2], "hypothesis": 1, "body": []},
    ]
    expected = {
        "name": "m",
        "file": "",
        "terms": [["symbol", "t", "real"], ["true"], ["symbol", "n", "int"]],
        "body": [
            {"kind": "let", "symbol": 0, "declared": "real"},
            {"kind": "theorem", "name": "name", "title": "title", "body": steps_data},
        ],
    }
    assert repr(encode_module(module, "")) == repr(expected)
