"""Diagnoses a failed step: the earlier failures that it follows from, and the repairs that would make it hold."""

from dataclasses import replace

from checker.certificate.evidence import CONDITIONAL_GOAL, GOAL, get_premise_conditions
from checker.certificate.limits import limit_cpu_time
from checker.driver.results import StepResult
from checker.driver.scheduling.consequences import is_propagated_error
from checker.driver.scheduling.obligation_search import CACHE_LOOKUP, CachePolicy, ObligationSearch, ReplayedProof
from checker.evaluate import Witness
from checker.kernel.errors import KernelError
from checker.kernel.scopes import Obligation
from checker.kernel.statements import Claim
from checker.repair.suggestion import Repair
from checker.syntax import show
lazy from checker.driver.workers import jobs
lazy from checker.repair.model_filter import ModelFilter
lazy from checker.repair.search import replay_repairs


def attach_causes(search: ObligationSearch, result: StepResult, conditional_proof: ReplayedProof | None) -> StepResult:
    """Returns `result` with the unproved obligations that `conditional_proof` uses, if there is such a proof."""
    if not conditional_proof:
        return result
    derivation = conditional_proof.derivation
    causes = [need for need in derivation.dependencies if need not in search.context.ledger.certified]
    return replace(result, derivation=derivation, follows_from=tuple(causes))


async def find_missing_conditions(search: ObligationSearch) -> tuple[Obligation, ...]:
    """Returns the unproved side conditions of the premises if the step of `search` follows from them, or nothing.

    For example, x y = 1 follows from y = 1/x given that x is not 0.
    """
    if not search.obligation.is_step:
        return ()
    unproved = [
        condition
        for condition in get_premise_conditions(search.obligation)
        if (await search.context.request_verdict(condition)).verdict != "proved"
    ]
    if not unproved:
        return ()
    search.reset_budget()
    return tuple(unproved) if await search.attempt_proof(CONDITIONAL_GOAL, 0, search.withheld) else ()


async def diagnose_failure(search: ObligationSearch, result: StepResult) -> StepResult:
    """Returns the failed `result` with its causes and repairs, which `search` finds within a new budget."""
    await search.exclude_failed_facts()
    search.reset_budget()
    witness = result.counterexample.witness if result.counterexample else None
    if witness and not search.conditional_proof and _breaks_failed_fact(search, witness):
        result = attach_causes(search, result, await _find_conditional_proof(search))
    if witness and result.derivation and not await is_propagated_error(search, result.derivation):
        result = replace(result, derivation=None, follows_from=())
    # A suggestion may depend only on facts that are known to hold.
    user_lemmas = set(search.obligation.lemmas[search.context.library.count_lemmas(search.obligation) :])
    excluded = search.withheld | search.failed | search.find_fact_indices(user_lemmas.__contains__)
    if note := await _check_second_reading(search, witness, excluded):
        result = replace(result, note="; ".join(filter(None, [note, result.note])))
    if witness:
        result = replace(result, repairs=await _find_repairs(search, witness, excluded))
    return result


def _breaks_failed_fact(search: ObligationSearch, witness: Witness) -> bool:
    """Returns whether `witness` may break a failed fact of `search`; if not, the step cannot follow from those."""
    facts, model = search.facts, ModelFilter(witness)
    return any(model.evaluate_term(facts[index].formula) is not True for index in sorted(search.failed, reverse=True))


async def _find_conditional_proof(search: ObligationSearch) -> ReplayedProof | None:
    """Returns a proof of the refuted step of `search` from failed steps and the lemmas that it cites, or None."""
    cited = {hint.name for hint in search.obligation.origin.hints}
    uncited_lemmas = search.find_fact_indices(lambda fact: fact.kind == "lemma" and fact.theorem not in cited)
    proof = await search.attempt_proof(GOAL, 0, search.withheld | uncited_lemmas)
    return proof if proof and await search.context.find_unproved_facts(proof.derivation.uses) else None


async def _check_second_reading(search: ObligationSearch, witness: Witness | None, excluded: frozenset[int]) -> str:
    """Returns a note if the claim with wider sums is provable without `excluded`, or true at `witness`; else ""."""
    statement = search.obligation.statement
    if not isinstance(statement, Claim) or not (reading := search.file_context.source.wide_sum_readings.get(statement)):
        return ""
    condition = f"if each sum takes all the terms after it: {show(reading)}"
    policy = CachePolicy(hash((reading.key, excluded)), lambda is_provable: is_provable is False)
    if await search.run_job("proof search (second reading)", jobs.is_provable, reading, excluded, cache_policy=policy):
        return f"it holds {condition}"
    if witness and ModelFilter(witness).satisfies_claim(reading):
        return f"these values do not break it {condition}"
    return ""


async def _find_repairs(search: ObligationSearch, witness: Witness, excluded: frozenset[int]) -> tuple[Repair, ...]:
    """Returns the certified repairs for the counterexample `witness`, whose proofs avoid the `excluded` facts."""
    obligation = search.obligation
    scope_hash = hash(tuple(fact.formula.key for index, fact in enumerate(obligation.facts) if index not in excluded))
    query = f"repairs {scope_hash:x}"
    for effort in (CACHE_LOOKUP, 0):
        if effort == CACHE_LOOKUP:
            data = search.load_from_cache(query)
        else:
            data = await search.run_job("repair search", jobs.find_repairs, witness, excluded, budget_share=1)
        if not data:
            continue
        try:
            with limit_cpu_time():
                repairs = replay_repairs(obligation, witness, excluded, data)
        except KernelError as error:
            search.record_rejection(effort, "the kernel rejected a repair", error)
        else:
            search.store_in_cache(query, data)
            return repairs
    return ()
