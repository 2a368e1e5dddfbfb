import json
import re
from collections import Counter
from contextlib import suppress
from functools import cache, reduce
from hashlib import sha256
from itertools import chain
from operator import getitem
from pathlib import Path
from random import Random

import pytest

import checker
from checker import evaluate, refute
from checker.certificate.transcript import format_transcript
from checker.certificate.verifier import DamagedCertificate, verify_certificate
from checker.codec import RULE_SHAPES, encode_proof
from checker.kernel import rules
from checker.kernel.errors import SizeLimitError
from checker.kernel.normal import negate_formula
from checker.kernel.scopes import generate_obligations
from tests.support import certificate_mutations as mutations

FIXTURE = Path(__file__).parent / "fixtures" / "format1.json"
SOURCE = FIXTURE.with_suffix(".proof")
pytestmark = pytest.mark.usefixtures("write_file")
TEXT = "theorem t:\n  let x : real\n  assume h: x > 1\n  step (1): x^2 > x\n  show x > 0\n"


def forge_certificate(text, change):
    data = json.loads(checker.check_text(text).to_certificate())
    change(data)
    Path("forged.json").write_text(json.dumps(data))
    return "forged.json"


def test_format_1_verifies_without_search_code(run_without_search):
    process = run_without_search("verify", FIXTURE, SOURCE)
    assert process.returncode == 0, process.stderr
    assert "convex" not in process.stdout and "gap" not in process.stdout  # definitions are unfolded
    assert (
        "also replayed: nothing" not in process.stdout
        and "square_root" in process.stdout
        and "oracle leaves: none" in process.stdout
    )


def test_format_1_fixture_is_unchanged():
    """Certificates that users hold were written by earlier releases, so this one stays as the first wrote it."""
    assert sha256(FIXTURE.read_text().encode()).hexdigest().startswith("b96cadcce047ed2e")


def test_fixture_uses_every_certified_rule_of_format_1():
    used = {row[0] for proof in json.loads(FIXTURE.read_text())["proofs"] for row in proof["rules"]}
    assert used | {"oracle", "spaces"} == set(rules.RULES) == set(RULE_SHAPES)


def test_certificate_is_independent_of_job_count():
    first, second = (checker.check(SOURCE, jobs=jobs, cache=False).to_certificate() for jobs in (1, 3))
    assert first.splitlines() == second.splitlines() and verify_certificate(first.encode()).passed


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ("  show", "\n  # moved, with a hint\n  show", 0),
        ("x > 0", "x > 0 by h", 0),
        ("x > 0", "x > 2", 1),
        ("x > 1", "x > 1/2", 1),
        ("(1)", "(2)", 1),
        ("x > 0", "x > 0\n  step x > 3", 1),
        ("x > 0", "x >", 2),
    ],
)
def test_sources_must_match_certificate_statements(write_file, run_stepcheck, old, new, status):
    assert run_stepcheck("check", write_file("a.proof", TEXT), "--certificate", "a.json")[0] == 0
    assert run_stepcheck("verify", "a.json", write_file("b.proof", TEXT.replace(old, new)))[0] == status


def test_used_files_are_replayed_without_their_sources(write_file, run_stepcheck):
    write_file(
        "lemmas.proof", "theorem unused:\n  show 1 = 2\ntheorem hard:\n  let a, b : real\n  show a^4 + b^4 >= a b^3\n"
    )
    write_file("a.proof", 'use "lemmas.proof"\nlet x : real\nstep x^4 + 1 >= x by hard(a = x, b = 1)\n')
    assert run_stepcheck("check", "a.proof", "--certificate", "a.json")[0] == 0
    Path("lemmas.proof").unlink()
    assert run_stepcheck("verify", "a.json")[0] == 0 and "unused" not in Path("a.json").read_text()


def test_failed_step_does_not_verify(write_file, run_stepcheck):
    assert run_stepcheck("check", write_file("a.proof", TEXT + "  step x > 2\n"), "--certificate", "a.json")[0] == 1
    status, printed = run_stepcheck("verify", "a.json")
    assert status == 1 and "DOES NOT PASS: refuted, at x = " in printed


@pytest.mark.parametrize(
    "change",
    [
        lambda data: data.update(only=["t:1"]),
        lambda data: data["modules"].append(data["modules"][0] | {"checked": False}),
    ],
)
def test_certificate_cannot_exclude_step_of_source(write_file, run_stepcheck, change):
    forged = forge_certificate(TEXT + "  step x > 2\n", change)
    assert run_stepcheck("verify", forged, write_file("a.proof", TEXT + "  step x > 2\n"))[0] == 1


def test_oracle_leaf_is_printed_and_does_not_verify(run_stepcheck):
    goal = checker.check_text("step 1 = 2").steps[0].formula

    def insert_oracle_proof(data):
        data["proofs"] = [
            encode_proof(
                rules.discharge_negation(goal, rules.trust_oracle("z3", [rules.assume_formula(negate_formula(goal))]))
            )
        ]
        data["records"] = [{"obligation": [0, 0], "verdict": "proved", "proof": 0, "facts": [], "lemmas": []}]

    status, printed = run_stepcheck("verify", forge_certificate("step 1 = 2", insert_oracle_proof))
    assert status == 1 and "oracle leaves: 1 by z3" in printed


def test_rejects_lemma_that_cites_itself(run_stepcheck):
    goal = checker.check_text("show 1 = 2").steps[0].formula

    def insert_self_citation(data):
        data["proofs"] = [encode_proof(rules.assume_formula(goal))]
        data["records"] = [{"obligation": [0, 0], "verdict": "proved", "proof": 0, "facts": [], "lemmas": [[0, 0]]}]

    status, printed = run_stepcheck("verify", forge_certificate("show 1 = 2", insert_self_citation))
    assert status == 2 and "not in scope" in printed


def test_transcript_ignores_misleading_presentation_data(run_stepcheck):
    def disguise_statements(data):
        body = data["modules"][-1]["body"][0]["body"]
        body[1] |= {"implicit": True, "label": "\x1b[2J"}
        for row in mutations.find_rows(data["modules"] + data["proofs"], "terms", "symbol"):
            row[1] = "0"
        data["records"] = [record for record in data["records"] if "proof" in record]

    status, printed = run_stepcheck("verify", forge_certificate(TEXT, disguise_statements))
    assert status == 0 and "«0» > 1" in printed and "\x1b" not in printed


@pytest.mark.parametrize(
    "content",
    [b"", b"\xff", b"[]", b"{}", b"[" * 200_000, b"1" * 9000, b'{"format": "stepcheck certificate", "version": 3}'],
    ids=range(7),
)
def test_invalid_file_exits_with_status_2(run_stepcheck, content):
    Path("a.json").write_bytes(content)
    assert run_stepcheck("verify", "a.json")[0] == run_stepcheck("verify", "missing.json")[0] == 2


def test_rejects_exponentially_large_statement(run_stepcheck):
    def double_claim(data):
        terms, claim = data["modules"][-1]["terms"], data["modules"][-1]["body"][0]
        terms += [["and", i, i] for i in range(len(terms) - 1, len(terms) + 200)]
        claim["formula"] = len(terms) - 1

    assert run_stepcheck("verify", forge_certificate("step 1 = 1", double_claim))[0] == 2


@cache
def has_counterexample(question):
    """Returns whether the evaluator, which uses no kernel rule, confirms a counterexample for `question`."""
    found = chain(refute.find_undefined_witnesses(question), refute.find_counterexamples(question))
    return any(not evaluate.confirm_witness(question, witness) for witness in found)


def test_mutations_never_verify_false_statement():
    text, outcomes = FIXTURE.read_text(), Counter()
    for seed in range(1045):
        data = json.loads(text)
        mutations.WELL_TYPED_MUTATIONS[seed % len(mutations.WELL_TYPED_MUTATIONS)](data, Random(seed))
        try:
            verification = verify_certificate(json.dumps(data).encode())
        except DamagedCertificate:
            outcomes["damaged"] += 1
            continue
        outcomes[verification.passed] += 1
        for obligation, finding in verification.findings.items():
            if finding.verdict == "proved":
                assert not has_counterexample(evaluate.make_model_query(obligation)), (seed, obligation.origin)
    assert outcomes["damaged"] > 700 and outcomes[False] > 10 and outcomes[True] > 10


def test_counterexample_oracle_detects_false_statement():
    data = json.loads(FIXTURE.read_text())
    data["modules"], data["records"] = [data["modules"][-1] | {"uses": []}], []
    mutations.negate_claim(data, Random(0))
    (entry,) = verify_certificate(json.dumps(data).encode()).entries
    plain = [o for o in generate_obligations(entry.module).obligations if not o.origin.expect]
    assert sum(has_counterexample(evaluate.make_model_query(obligation)) for obligation in plain) == 1


def test_invalid_values_are_rejected_or_harmless():
    text, rejected_count = FIXTURE.read_text(), 0
    for seed in range(300):
        data = json.loads(text)
        mutations.insert_invalid_value(data, Random(seed))
        try:
            verification = verify_certificate(json.dumps(data).encode())
        except DamagedCertificate:
            rejected_count += 1
            continue
        with suppress(SizeLimitError):
            assert list(format_transcript(verification))
    assert rejected_count > 200


@pytest.mark.parametrize(
    ("path", "value", "expected_message"),
    [
        (["format"], "other", "field `format`: expected 'stepcheck certificate', got 'other'"),
        (["only"], 3, "field `only`: "),
        (["modules", 0, "uses"], [7], "field `uses`: index 7 is out of range (length 0)"),
        (["records", 0, "obligation"], [0, 9], "record 1: field `obligation`: index 9 is out of range (length 2)"),
        (["records", 0, "proof"], 5, "record 1: field `proof`: index 5 is out of range (length 1)"),
        (["records", 0, "facts"], [3], "record 1: field `facts`: index 3 is out of range (length 0)"),
        (["records", 1, "obligation"], [0, 0], "record 2: field `obligation`: expected one verdict for [0, 0]"),
        (["records", 1, "verdict"], "undefined", "record 2: field `verdict`: expected 'refuted', got 'undefined'"),
    ],
)
def test_error_names_field_and_values(path, value, expected_message):
    data = json.loads(checker.check_text("step 1 < 2\nstep 1 > 2").to_certificate())
    reduce(getitem, path[:-1], data)[path[-1]] = value
    with pytest.raises(DamagedCertificate, match=re.escape(expected_message)):
        verify_certificate(json.dumps(data).encode())


def test_counterexample_from_run_verifies_without_search_code(write_file, run_stepcheck, run_without_search):
    text = "theorem t:\n  let n : nat\n  run perceptron with n = updates\n  step n <= 1 expect refuted\n"
    assert run_stepcheck("check", write_file("a.proof", text), "--certificate", "a.json")[0] == 0
    process = run_without_search("verify", "a.json", "a.proof")
    assert process.returncode == 0 and "refuted, as expected, at n = " in process.stdout, process.stderr
