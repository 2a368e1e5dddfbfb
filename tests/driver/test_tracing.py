"""The `trace` setting, and the reporting of internal errors."""

import re
from functools import partial

import pytest

import checker
from tests.support import worker_patches
from tests.support.worker_patches import PROVER, fail_on_trap, wrap_with

TEXT = "let x : real\nassume x > 1\nstep square: x^2 > x\nstep x > 2\n"
TRAP_TEXT = "let trap : real\nstep trap^2 >= 0\n"


def split_blocks(trace):
    """Returns the body of each block of `trace` by its heading. Each heading must occur once."""
    blocks = re.findall(r"^(\S.*)\n((?: .*\n)+)", trace, re.MULTILINE)
    assert "".join(f"{heading}\n{body}" for heading, body in blocks) == trace and len(dict(blocks)) == len(blocks)
    return dict(blocks)


def test_trace_has_one_block_for_each_search(capsys):
    checker.check_text(TEXT, "a.proof", trace=True, jobs=2)
    blocks = {re.sub(r":\d+: ", " ", heading): body for heading, body in split_blocks(capsys.readouterr().err).items()}
    assert blocks.keys() == {"a.proof:3 step square", "a.proof:4 step", "a.proof:3 consistency of the assumptions"}
    proved, refuted = blocks["a.proof:3 step square"], blocks["a.proof:4 step"]
    assert re.search(r"proof search \(goal\), effort 0: used .*\n( {4}.*\n){2,}  verdict: proved\n", proved)
    assert "witness confirmed" in refuted and "verdict: refuted" in refuted and "repair search" in refuted


def test_trace_bypasses_cache_and_is_off_by_default(capsys, private_cache):
    checker.check_text(TEXT, trace=True)
    assert "cache: bypassed" in capsys.readouterr().err and not private_cache.exists()
    checker.check_text(TEXT)
    assert all(step.cached for step in checker.check_text(TEXT).steps) and capsys.readouterr().err == ""
    assert not any(step.cached for step in checker.check_text(TEXT, trace=True).steps)


def test_trace_keeps_escaped_records_of_a_job_that_times_out(patch_workers, capsys):
    patch_workers(PROVER, wrap_with(partial(fail_on_trap, worker_patches.loop_forever)))
    checker.check_text(TRAP_TEXT, "a\n::error::.proof", trace=True, timeout=1)
    trace = capsys.readouterr().err
    assert "entering the trap\\x1b[2J\n    stopped: the search timed out\n" in trace
    assert "the CPU budget is exhausted" in trace and "verdict: unknown" in trace
    assert "\x1b" not in trace and "\n::" not in trace


@pytest.mark.parametrize(
    ("prover", "verdict", "expected_note"),
    [
        (partial(fail_on_trap, worker_patches.raise_kernel_error), "unknown", "KernelError at worker_patches.py"),
        (worker_patches.fail_at_lowest_effort, "proved", "KernelError at worker_patches.py"),
        (worker_patches.prove_other_goal, "unknown", "the kernel rejected a proof"),
    ],
)
def test_prover_bug_is_an_internal_error(patch_workers, pop_internal_errors, prover, verdict, expected_note):
    patch_workers(PROVER, wrap_with(prover))
    [step] = checker.check_text(TRAP_TEXT.replace(">= 0", "+ 1 >= 2 trap"), "a.proof").steps
    assert step.verdict == verdict and step.note.startswith(f"internal error: {expected_note}")
    [message] = pop_internal_errors()
    assert message.startswith("a.proof:2:") and message.endswith(step.note)
