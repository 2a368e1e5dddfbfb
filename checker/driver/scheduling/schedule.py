"""The order in which proof search and counterexample search alternate on one obligation, the cheapest first."""

from typing import Literal, NamedTuple

from checker.certificate.evidence import COUNTEREXAMPLE, DEFINED, GOAL, UNDEFINED, ConfirmedWitness
from checker.driver.event_loop import Future
from checker.driver.scheduling.obligation_search import (
    CACHE_LOOKUP,
    EFFORTS,
    MAX_EFFORT,
    ObligationSearch,
    ReplayedProof,
)


class Stage(NamedTuple):
    kind: Literal["proof", "witness", "quick witness"]
    effort: int


CACHE_STAGES = (Stage("proof", CACHE_LOOKUP), Stage("witness", CACHE_LOOKUP))
# A quick search finds most of the witnesses of its effort, in a fraction of the time of a failed proof search.
DEFAULT_STAGES = (
    Stage("quick witness", 0),
    Stage("proof", 0),
    Stage("witness", 0),
    Stage("quick witness", 1),
    Stage("proof", 1),
    Stage("witness", 1),
    Stage("quick witness", 2),
    Stage("proof", 2),
)
EXPECTED_FAILURE_STAGES = (
    Stage("witness", 0),
    Stage("witness", 1),
    Stage("proof", 0),
    Stage("witness", 2),
    Stage("proof", 1),
    Stage("proof", 2),
)
# Further stages, each for a timeout of more than this many seconds.
DEEP_STAGES = (
    (10, Stage("witness", 2)),
    (10, Stage("proof", 3)),
    (30, Stage("proof", 4)),
    (60, Stage("proof", 5)),
)
MAX_QUICK_SEARCH_FACTS = (
    60  # with more facts a quick witness search seldom succeeds, since a witness meets every assumption
)
# For a proof that avoids the failed steps, by whether one that the step follows from is known to be false.
RETRY_EFFORT = 0
RETRY_EFFORT_AFTER_REFUTATION = 1


async def run_stages(
    search: ObligationSearch, contradiction: Future[ReplayedProof | None]
) -> ReplayedProof | ConfirmedWitness | None:
    """Returns the proof or counterexample that `search` finds, or None. It stops once `contradiction` has a proof."""
    obligation = search.obligation
    witness_query = COUNTEREXAMPLE if obligation.is_step else UNDEFINED
    search_stages = EXPECTED_FAILURE_STAGES if obligation.origin.expect else DEFAULT_STAGES
    timeout = search.context.options.timeout
    deep_stages = [stage for seconds, stage in DEEP_STAGES if timeout > seconds and stage not in search_stages]
    oracle_proof: ReplayedProof | None = None  # a higher effort may still find a certified proof
    for stage in (*CACHE_STAGES, *search_stages, *deep_stages):
        if stage is search_stages[0]:  # the cache may still supply the contradiction
            await search.context.loop.wait_until_idle()
        if contradiction.is_done and contradiction.result:
            search.trace.add_line("stopped: the assumptions are contradictory")
            return None
        if await _is_skipped(search, stage):
            search.trace.add_line(f"{stage.kind} search, effort {stage.effort}: skipped, it follows from a failed step")
        elif stage.kind == "proof":
            if proof := await search.find_proof(GOAL, stage.effort):
                if not proof.derivation.proof.uses_oracle:
                    return proof
                oracle_proof = oracle_proof or proof
        elif not (oracle_proof and stage.effort > 0):
            is_quick = stage.kind == "quick witness"
            if is_quick and stage.effort < MAX_EFFORT and len(obligation.facts) > MAX_QUICK_SEARCH_FACTS:
                continue
            if counterexample := await search.find_witness(witness_query, stage.effort, is_quick):
                return await _find_undefined_witness(search, counterexample) or counterexample
    search.trace.add_line("stopped: no stage found a certified proof or a counterexample")
    return oracle_proof or await _retry_without_failed_facts(search)


async def _is_skipped(search: ObligationSearch, stage: Stage) -> bool:
    """Returns whether `search` omits `stage`, so that one failure does not slow all its consequences."""
    if not search.conditional_proof or search.obligation.origin.expect:
        return False
    dependencies = search.conditional_proof.derivation.dependencies
    verdicts = [(await search.context.request_verdict(dependency)).verdict for dependency in dependencies]
    if "refuted" in verdicts or "undefined" in verdicts:
        return stage.kind == "proof" and stage.effort > RETRY_EFFORT_AFTER_REFUTATION
    # A counterexample to this step would also refute one of its dependencies, and those have had every stage.
    return stage.effort > RETRY_EFFORT


async def _retry_without_failed_facts(search: ObligationSearch) -> ReplayedProof | None:
    """Returns a proof that `search` finds once the failed steps, which can mislead the prover, are excluded."""
    previously_failed = search.failed
    await search.exclude_failed_facts()
    if search.failed == previously_failed:
        return None
    search.trace.add_line("retry without the failed steps")
    search.reset_budget()
    return await search.find_proof(GOAL, RETRY_EFFORT)


async def _find_undefined_witness(
    search: ObligationSearch, counterexample: ConfirmedWitness
) -> ConfirmedWitness | None:
    """Returns values at which a claim that `counterexample` refutes is undefined, which takes precedence, or None."""
    if counterexample.verdict != "refuted" or not search.obligation.conditions:
        return None
    for effort in EFFORTS:
        if await search.find_proof(DEFINED, effort):
            break
        if witness := await search.find_witness(UNDEFINED, effort):
            return witness
    return None
