"""Encoded values decode to equal ones, and each check of the decoder raises its own error."""

import json
from fractions import Fraction

import pytest

from checker.codec import MAX_NESTING, decode_module, decode_proof, encode_module, encode_proof
from checker.kernel.rules import assume_formula, combine_facts, instantiate_universal
from checker.kernel.scopes import generate_obligations
from checker.kernel.sorts import NAT, REAL, Arrow
from checker.kernel.statements import Assume, Block, Claim, Let, Module, Obtain, Origin, Theorem
from checker.kernel.terms import make_op, make_symbol, quantify_symbols
from tests.support.rule_errors import assert_rule_error

s, t, a = make_symbol("s", REAL), make_symbol("t", REAL), make_symbol("a", Arrow((NAT,), REAL))
POSITIVE = make_op("gt", s, Fraction(1, 3))
TRUE_TABLE = [["true"]]


def round_trip_json(data):
    return json.loads(json.dumps(data))


def summarize_obligations(module):
    obligations = generate_obligations(module).obligations
    return [(item.theorem, item.goal, item.origin, len(item.facts)) for item in obligations]


def test_proof_round_trips():
    universal = assume_formula(quantify_symbols("forall", [t], make_op("ge", t * t, s)))
    proof = combine_facts(
        [(Fraction(2, 3), [instantiate_universal(universal, s + 1), assume_formula(POSITIVE)], [s])], []
    )
    decoded = decode_proof(round_trip_json(encode_proof(proof)))
    assert (decoded.hypotheses, decoded.conclusion) == (proof.hypotheses, proof.conclusion)


def test_module_round_trips():
    claim = Claim(make_op("gt", t, 0), Origin("m.proof", 7, label="(1)", expect="refuted"))
    body = (
        Let(s),
        Let(a),
        Theorem("one", (Assume(POSITIVE), Block((claim,), (t,)), Obtain((t,), make_op("gt", t, s)))),
    )
    module = Module("m", body)
    decoded = decode_module(round_trip_json(encode_module(module, "m.proof")), ())
    assert summarize_obligations(decoded) == summarize_obligations(module) != []


def make_nested_sort(depth):
    return [[make_nested_sort(depth - 1)], "real"] if depth else "real"


@pytest.mark.parametrize(
    ("terms", "rules", "rule", "expected", "actual"),
    [
        ({}, [], "table", "list", {}),
        (TRUE_TABLE, None, "table", "list", None),
        (["true"], [], "row", "starts with a name", "true"),
        ([[]], [], "row", "starts with a name", []),
        ([[1]], [], "row", "starts with a name", [1]),
        ([["not", 0]], [], "reference", "earlier row", 0),
        ([*TRUE_TABLE, ["not", -1]], [], "reference", "earlier row", -1),
        ([*TRUE_TABLE, ["not", "0"]], [], "reference", "earlier row", "0"),
        ([["number", "1/0"]], [], "number", "p or p/q", "1/0"),
        ([["number", 1]], [], "value", "str", 1),
        ([["number"]], [], "value", "list of length 1", []),
        ([["bound", -1, "int"]], [], "value", "non-negative int", -1),
        ([["symbol", "", "real"]], [], "symbol", "non-empty name", ""),
        ([["symbol", "f", make_nested_sort(MAX_NESTING + 1)]], [], "nesting", "depth below", MAX_NESTING),
        ([*TRUE_TABLE, ["lambda", ["int"], ["i", "j"], "", 0]], [], "lambda", "a name count of 0 or 1", 2),
        (TRUE_TABLE, [["admit", 0]], "proof", "the name of a rule", "admit"),
        (TRUE_TABLE, [["axiom", "choice", []]], "axiom", "the name of an axiom", "choice"),
        (TRUE_TABLE, [["axiom", "floor", 0]], "value", "list", 0),
        (TRUE_TABLE, [["cut", 0, 0]], "reference", "earlier row", 0),
        (TRUE_TABLE, [], "proof", "at least one rule", []),
    ],
)
def test_decoder_rejects_invalid_proof(terms, rules, rule, expected, actual):
    assert_rule_error(lambda: decode_proof({"terms": terms, "rules": rules}), rule, expected, actual)


@pytest.mark.parametrize(
    ("statement", "rule", "expected", "actual"),
    [
        ({"kind": "axiom", "formula": 0}, "statement", "one of the kinds", "axiom"),
        ({"kind": "claim", "formula": 0, "shown": False, "proved": True}, "claim", "known fields", {"proved"}),
        ({"kind": "claim", "formula": 0}, "value", "bool", None),
    ],
)
def test_decoder_rejects_invalid_statement(statement, rule, expected, actual):
    data = {"name": "m", "file": "m.proof", "terms": TRUE_TABLE, "body": [statement]}
    assert_rule_error(lambda: decode_module(data, ()), rule, expected, actual)
