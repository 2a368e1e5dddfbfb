"""Decides whether the assumptions in scope at each step are satisfiable."""

from collections.abc import Sequence
from dataclasses import dataclass

from checker.certificate.evidence import ASSUMPTION_KINDS, CONTRADICTION, EXAMPLE, ConfirmedWitness, get_assumptions
from checker.driver.scheduling.obligation_search import (
    CACHE_LOOKUP,
    EFFORTS,
    MAX_EFFORT,
    ObligationSearch,
    ReplayedProof,
)
from checker.driver.scheduling.run_context import RunContext
from checker.kernel.scopes import Fact, Obligation
lazy from checker.driver.workers import jobs

MAX_EXAMPLE_EFFORT = 1  # below the maximum, since no verdict depends on an example


@dataclass(frozen=True)
class ConsistencyResult:
    """An `example` or a `contradiction` for the assumptions at `step`. The latter's facts may still be undefined."""

    step: Obligation
    example: ConfirmedWitness | None = None
    contradiction: ReplayedProof | None = None


type ConsistencyResults = dict[Fact | None, ConsistencyResult]  # by `get_last_assumption`


def get_last_assumption(step: Obligation) -> Fact | None:
    """Returns the last assumption in scope at `step`, which determines all the others, or None."""
    return next((fact for fact in reversed(step.facts) if fact.kind in ASSUMPTION_KINDS), None)


async def check_consistency(context: RunContext, steps: Sequence[Obligation]) -> ConsistencyResults:
    """Returns the result for each set of assumptions among `steps`, which are those of one theorem.

    The largest set is checked first, since its result usually applies to its subsets.
    """
    first_steps = {get_last_assumption(step): step for step in reversed(steps)}
    assumptions = {key: frozenset(get_assumptions(step)) for key, step in first_steps.items()}
    results: ConsistencyResults = {}
    checked: list[tuple[frozenset[Fact], ConsistencyResult]] = []
    for key in sorted(first_steps, key=lambda key: -len(assumptions[key])):
        result = next((known for facts, known in checked if _applies_to(known, facts, assumptions[key])), None)
        if not result:
            result = await _check_assumptions(context, first_steps[key], frozenset(steps[0].lemmas))
            checked.append((assumptions[key], result))
        results[key] = result
    return results


def _applies_to(result: ConsistencyResult, checked: frozenset[Fact], assumptions: frozenset[Fact]) -> bool:
    """Returns whether `result`, which was found for the `checked` assumptions, also holds for `assumptions`."""
    if result.contradiction:
        return all(
            fact in assumptions for fact in result.contradiction.derivation.uses if fact.kind in ASSUMPTION_KINDS
        )
    return assumptions <= checked


async def _check_assumptions(context: RunContext, step: Obligation, lemmas: frozenset[Fact]) -> ConsistencyResult:
    """Returns the result for the assumptions at `step`.

    It uses only `lemmas`, from above the theorem, since the theorem's own conclusions wait for this result.
    """
    if not get_last_assumption(step):
        return ConsistencyResult(step)
    search = ObligationSearch(context, step, "consistency of the assumptions")
    search.priority = search.file_context.priority - 1
    search.withheld = search.find_fact_indices(lambda fact: fact.kind not in ASSUMPTION_KINDS and fact not in lemmas)
    example = contradiction = None
    for effort in EFFORTS:
        if effort <= MAX_EXAMPLE_EFFORT:
            example = await search.find_witness(EXAMPLE, effort) or example
        if example and (effort == CACHE_LOOKUP or not example.has_empty_ranges):
            break
        if not example and (contradiction := await search.find_proof(CONTRADICTION, effort)):
            if effort != CACHE_LOOKUP:
                contradiction = await _minimize_contradiction(search, contradiction)
            break
    if not example and not contradiction:
        search.job_cache.save_results()
    search.trace.flush()
    return ConsistencyResult(step, example, contradiction)


async def _minimize_contradiction(search: ObligationSearch, proof: ReplayedProof) -> ReplayedProof:
    """Returns `proof` after removing, one at a time, each assumption without which `search` still derives `false`."""
    initially_withheld = search.withheld
    all_assumptions = search.find_fact_indices(lambda fact: fact.kind == "assumption")
    for candidate in proof.derivation.uses:
        used = {fact for fact in proof.derivation.uses if fact.kind == "assumption"}
        if candidate in used and len(used) > 1:
            retained = search.find_fact_indices((used - {candidate}).__contains__)
            search.withheld = initially_withheld | (all_assumptions - retained)
            stage = f"satisfiability without the assumption on line {candidate.origin.line}"
            if not await search.run_job(stage, jobs.is_satisfiable, search.withheld):
                proof = await search.find_proof(CONTRADICTION, MAX_EFFORT) or proof
    return proof
