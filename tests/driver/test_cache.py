import json
import random
from functools import partial
from pathlib import Path

import pytest

import checker
from checker.certificate.evidence import encode_derivation
from checker.codec import encode_proof
from checker.driver.scheduling import job_cache
from checker.kernel import rules
from checker.kernel.terms import FALSE
from tests.support import worker_patches
from tests.support.worker_patches import PROVER, wrap_with

TEXT = """\
theorem t:
  let x, y : real
  assume x > 1
  assume y > 1/x
  step a: x^2 > x
  step b: y > 0
  step c: x^2 + y > x by a, b
  step d: y/x > 1 expect refuted
  step e: 1/(x - 2) != 0 expect undefined
theorem absurd:
  let x : real
  assume x > 1
  assume x < 0
  step x = 7 expect vacuous
"""
VERDICTS = ["proved", "proved", "proved", "refuted", "undefined", "vacuous"]


def get_verdicts(text):
    return [step.verdict for step in checker.check_text(text).steps]


def get_searched_labels(text):
    return [step.label for step in checker.check_text(text).steps if not step.cached and step.label]


@pytest.fixture
def cache_file(private_cache):
    assert get_verdicts(TEXT) == VERDICTS
    (path,) = private_cache.glob("*.json")
    return path


def test_warm_run_needs_no_search_and_gives_same_certificate(write_file, run_stepcheck, run_without_search):
    assert run_stepcheck("check", write_file("a.proof", TEXT), "--certificate", "cold.json")[0] == 0
    warm = run_without_search("check", "a.proof", "--certificate", "warm.json")
    assert warm.returncode == 0, warm.stderr
    assert Path("cold.json").read_bytes() == Path("warm.json").read_bytes()


def test_edit_invalidates_only_affected_steps(cache_file):
    assert get_searched_labels("# moved down\n" + TEXT.replace("  step a:", "  step new: x > 0\n  step a:")) == ["new"]
    assert get_searched_labels(TEXT.replace("b: y > 0", "b: 2 y > 0")) in (["b"], ["b", "c"])
    assert get_searched_labels(TEXT.replace("y > 1/x", "y > 1/x and y < 99")) == ["b", "c"]


def test_stale_cache_changes_no_verdict(cache_file):
    assert get_verdicts(TEXT.replace("x > 1\n  assume y", "x > 0\n  assume y"))[0] == "refuted"
    assert get_verdicts(TEXT.replace("y > 1/x", "y > x + 1 and x > 2"))[3:5] == ["proved", "proved"]
    assert get_verdicts(TEXT.replace("y > 1/x", "y > 1/x and x < 1")) == ["vacuous"] * 6
    assert get_verdicts(TEXT.replace("x < 0", "x < 9"))[-1] == "refuted"


@pytest.mark.parametrize("content", [b"", b"\xff\xfe{", b"[]", b"[" * 100_000, b'{"a": 1}'])
def test_invalid_cache_file_is_ignored(cache_file, content):
    cache_file.write_bytes(content)
    assert get_verdicts(TEXT) == VERDICTS


def test_entries_under_wrong_keys_change_no_verdict(cache_file):
    stored = json.loads(cache_file.read_text())
    for seed in range(3):
        shuffled = random.Random(seed).sample(list(stored.values()), len(stored))
        cache_file.write_text(json.dumps(dict(zip(stored, shuffled, strict=True))))
        assert get_verdicts(TEXT) == VERDICTS


def test_rejects_cached_oracle_proof(cache_file):
    stored = json.loads(cache_file.read_text())
    oracle_entry = {
        "engine": "z3",
        "uses": [],
        **encode_proof(rules.discharge_negation(FALSE, rules.trust_oracle("z3", []))),
    }
    forged_entries = {
        key.replace("example", "contradiction"): oracle_entry for key in stored if key.startswith("example t")
    }
    assert forged_entries
    cache_file.write_text(json.dumps(forged_entries))
    assert get_verdicts(TEXT) == VERDICTS


def test_symlink_in_cache_is_not_followed(cache_file, tmp_path):
    user_file = tmp_path / "user_file.txt"
    user_file.write_text("mine")
    cache_file.unlink()
    cache_file.symlink_to(user_file.resolve())
    assert get_verdicts(TEXT) == VERDICTS and user_file.read_text() == "mine"


def test_disabled_or_unwritable_cache_is_harmless(private_cache, write_file):
    assert checker.check_text(TEXT, cache=False).passed and not private_cache.exists()
    assert checker.check_text(TEXT, cache=Path(write_file("file", "")) / "cache").passed


UNKNOWN_TEXT = """\
let x : real
assume positive: x > 0
step hard: x^2 + 1 >= 2 x
step x^2 + 2 >= 2 x by hard
"""


@pytest.fixture
def unknown_cache_file(private_cache, patch_workers):
    patch_workers(PROVER, wrap_with(worker_patches.prove_only_from_steps))
    assert get_verdicts(UNKNOWN_TEXT) == ["unknown", "conditional"]
    (path,) = private_cache.glob("*.json")
    return path


def test_failed_search_is_not_repeated(unknown_cache_file):
    content = unknown_cache_file.read_bytes()
    unknown, conditional = checker.check_text("# moved down\n" + UNKNOWN_TEXT).steps
    assert (unknown.verdict, unknown.cached, unknown.tried) == ("unknown", True, ("a weak method",))
    assert (conditional.verdict, conditional.cached) == ("conditional", True)
    assert conditional.follows_from == (unknown.obligation,)
    assert unknown_cache_file.read_bytes() == content


def test_failed_search_is_repeated_after_input_change(unknown_cache_file, monkeypatch):
    content = unknown_cache_file.read_bytes()

    def is_cached(text, **settings):
        unknown_cache_file.write_bytes(content)
        return checker.check_text(text, **settings).steps[0].cached

    assert is_cached(UNKNOWN_TEXT)
    assert not is_cached(UNKNOWN_TEXT, timeout=9)
    assert not is_cached(UNKNOWN_TEXT.replace("x > 0", "x > 1"))
    assert not is_cached(UNKNOWN_TEXT.replace("2 x\n", "2 x by positive\n"))
    monkeypatch.setattr(job_cache, "compute_code_digest", lambda: "other code")
    assert not is_cached(UNKNOWN_TEXT)


@pytest.mark.parametrize(
    ("trigger_failure", "timeout", "is_cached"),
    [(worker_patches.kill_process, 10, False), (worker_patches.loop_forever, 0.3, True)],
)
def test_timeout_is_cached_but_crash_is_not(patch_workers, trigger_failure, timeout, is_cached):
    patch_workers(PROVER, wrap_with(partial(worker_patches.fail_on_trap, trigger_failure)))
    text = "let trap : real\nstep trap^2 >= 0"
    (first,), (second,) = (checker.check_text(text, timeout=timeout).steps for _ in range(2))
    assert (second.verdict, second.note, second.cached) == ("unknown", first.note, is_cached)


@pytest.mark.parametrize(
    "value", [7, [None, 7], [None, [7], None], [None, [], "key"], [None, {}], [{}, [], None], "oracle proof"]
)
def test_rejects_forged_job_result(unknown_cache_file, value):
    if value == "oracle proof":
        goal = checker.check_text(UNKNOWN_TEXT).steps[0].obligation.goal
        derivation = worker_patches.prove_anything_by_oracle(None, goal).derivation
        value = [encode_derivation(derivation, (), "z3"), [], None]
    stored = json.loads(unknown_cache_file.read_text())
    results = [result for entry in stored.values() for result in entry.get("results", {}).values()]
    assert results
    for result in results:
        result[0] = value
    unknown_cache_file.write_text(json.dumps(stored))
    assert get_verdicts(UNKNOWN_TEXT) == ["unknown", "conditional"]
