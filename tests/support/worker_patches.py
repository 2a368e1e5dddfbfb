"""Replacements that the `patch_workers` fixture installs in worker processes."""

import logging
import os
import signal
import time
from functools import partial
from pkgutil import resolve_name

from checker import evaluate
from checker.driver.workers.limits import MAX_WORKER_GROWTH_BYTES
from checker.kernel import rules
from checker.kernel.errors import KernelError, SizeLimitError
from checker.kernel.normal import negate_formula
from checker.kernel.replay import Derivation
from checker.kernel.terms import FALSE, TRUE
lazy from checker.prove import ProofSearchResult

PROVER = "checker.prove:find_proof"


def call_with_patch(target, build_replacement, function, *arguments):
    """Returns `function(*arguments)`, called while `target` is replaced with `build_replacement(original)`."""
    owner_name, _, attribute = target.replace(":", ".").rpartition(".")
    owner = resolve_name(owner_name)
    original = getattr(owner, attribute)
    setattr(owner, attribute, build_replacement(original))
    try:
        return function(*arguments)
    finally:
        setattr(owner, attribute, original)


def wrap_with(wrapper):
    """Returns the patch that calls `wrapper(original, ...)` in place of a function."""
    return partial(partial, wrapper)


def replace_with(value):
    """Returns the patch that replaces an attribute with `value`."""
    return partial(_get_first, value)


def _get_first(value, _):
    return value


def _has_earlier_step(facts):
    return any(fact.kind == "step" for fact in facts)


def _build_oracle_attempt(goal):
    refutation = rules.trust_oracle("z3", [rules.assume_formula(negate_formula(goal))])
    return ProofSearchResult(Derivation(rules.discharge_negation(goal, refutation), ()), "z3")


def prove_nothing(*_):
    return ProofSearchResult(None)


def prove_only_from_steps(prove, goal, facts, *arguments):
    return (
        prove(goal, facts, *arguments)
        if _has_earlier_step(facts)
        else ProofSearchResult(None, tried_methods=("a weak method",))
    )


def prove_only_without_steps(prove, goal, facts, *arguments):
    return ProofSearchResult(None) if _has_earlier_step(facts) else prove(goal, facts, *arguments)


def prove_other_goal(prove, _, *arguments):
    return prove(TRUE, *arguments)


def prove_anything_by_oracle(_, goal, *__):
    return _build_oracle_attempt(goal)


def prove_steps_by_oracle(_, goal, *__):
    return ProofSearchResult(None) if goal is FALSE else _build_oracle_attempt(goal)


def prove_first_step_by_oracle(prove, goal, facts, *arguments):
    return prove(goal, facts, *arguments) if _has_earlier_step(facts) else prove_steps_by_oracle(prove, goal)


def fail_at_lowest_effort(prove, goal, facts, lemmas, hints, effort, *arguments):
    if effort == 0:
        raise_kernel_error()
    return prove(goal, facts, lemmas, hints, effort, *arguments)


def fail_on_trap(trigger_failure, prove, goal, *arguments):
    """Calls `trigger_failure` if `goal` has a symbol called `trap`, and otherwise `prove`."""
    if "trap" not in repr(goal):
        return prove(goal, *arguments)
    logging.getLogger("checker.prove").debug("entering the trap\x1b[2J")
    return trigger_failure()


def select_zero_witness(selector, *_, **__):
    witness = evaluate.make_witness(1, dict.fromkeys(selector.question.symbols, 0))
    return {"witness": evaluate.encode_witness(witness), "proofs": []}


def discard_witnesses(_, witnesses, *__, **___):
    """Runs the search `witnesses` up to its first result, and selects none."""
    next(iter(witnesses), None)


def kill_process():
    os.kill(os.getpid(), signal.SIGKILL)


def loop_forever():
    while True:
        pass


def sleep_forever():
    time.sleep(600)


def exhaust_memory():
    return bytearray(2 * MAX_WORKER_GROWTH_BYTES)


def raise_kernel_error():
    raise KernelError("a rule was misapplied")


def raise_too_large():
    raise SizeLimitError("a term is too large")
