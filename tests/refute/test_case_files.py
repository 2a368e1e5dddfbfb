"""Runs the model search on the proof files in cases/, whose steps marked `expect refuted` are false."""

import json
import re
from pathlib import Path

import pytest

from checker.certificate.description import describe_witness
from checker.evaluate import confirm_witness, decode_witness, encode_witness
from tests.support.refuter import find_witness, parse_queries

CASE_FILES = sorted((Path(__file__).parent / "cases").glob("*.proof"))


@pytest.mark.parametrize("path", CASE_FILES, ids=lambda path: path.name)
def test_refutes_false_steps(path):
    queries = [query for query in parse_queries(path.read_text(encoding="utf-8")) if query.obligation.origin.expect]
    results = [(query.obligation.origin.line, query, find_witness(query)) for query in queries]
    assert results
    assert [line for line, _, witness in results if witness is None] == []
    for line, query, witness in results:
        decoded = decode_witness(json.loads(json.dumps(encode_witness(witness))))
        assert confirm_witness(query, decoded) == confirm_witness(query, witness), line
        shown_names = set(re.findall(r"\w+", " ".join(describe_witness(query, witness).values)))
        assert {symbol.name for symbol in query.symbols if symbol.name.isalnum()} <= shown_names, line
