"""Accepts a counterexample only if it applies under every reading of the ambiguous statements."""

from checker.certificate.evidence import COUNTEREXAMPLE, ConfirmedWitness
from checker.driver.readings import Readings, build_reading_goal, is_placeholder
from checker.driver.results import Problem
from checker.driver.scheduling.obligation_search import CACHE_LOOKUP, ObligationSearch
from checker.evaluate import Witness
from checker.kernel.scopes import Obligation
from checker.kernel.statements import Origin
from checker.syntax import show
from checker.syntax.source import Ambiguity
lazy from checker.driver.workers import jobs
lazy from checker.repair.model_filter import ModelFilter

COMMON_COUNTEREXAMPLE = "counterexample under every reading"
COMMON_SEARCH_EFFORTS = (CACHE_LOOKUP, 0, 1)


async def find_common_counterexample(
    search: ObligationSearch, readings: Readings, known: ConfirmedWitness
) -> ConfirmedWitness | None:
    """Returns a counterexample under all `readings`, which has the values of `known` if those qualify, or None."""
    if readings.has_inexpressible_reading:
        return None
    search.reset_budget()
    for effort in COMMON_SEARCH_EFFORTS:
        if effort == CACHE_LOOKUP:
            data = search.load_from_cache(COMMON_COUNTEREXAMPLE)
        else:
            stage = f"witness search ({COMMON_COUNTEREXAMPLE}), effort {effort}"
            tables, library_size = known.data.get("tables"), search.context.library.count_lemmas(search.obligation)
            data = await search.run_job(
                stage, jobs.find_common_witness, readings, known.witness, tables, library_size, effort
            )
        if data and (confirmed := await search.confirm_witness(COUNTEREXAMPLE, data, effort, readings)):
            search.store_in_cache(COMMON_COUNTEREXAMPLE, data)
            return confirmed
    return None


def build_ambiguity_errors(obligation: Obligation, readings: Readings, witness: Witness) -> tuple[Problem, ...]:
    """Returns an error at each statement in `readings` under one of whose readings `witness` is no counterexample.

    If the evaluator identifies no such statement, every ambiguous statement of `obligation` gets an error.
    """
    model = ModelFilter(witness)
    assumptions = [(obligation.facts[index].origin, ambiguity) for index, ambiguity in readings.assumed.items()]
    own = [(obligation.origin, readings.own)] if readings.own else []
    unmet = [
        (origin, ambiguity)
        for origin, ambiguity in assumptions
        if any(model.evaluate_term(reading) is not True for reading in ambiguity.readings)
    ]
    unbroken = [
        (origin, ambiguity)
        for origin, ambiguity in own
        if any(model.evaluate_term(build_reading_goal(obligation, each)) is not False for each in ambiguity.readings)
    ]
    return tuple(_build_error(obligation, *entry) for entry in [*unmet, *unbroken] or [*assumptions, *own])


def _build_error(obligation: Obligation, origin: Origin, ambiguity: Ambiguity) -> Problem:
    """Returns the error for the statement at `origin`, whose `ambiguity` leaves `obligation` undecided."""
    texts = [f"`{show(reading)}`" for reading in ambiguity.readings if not is_placeholder(reading)]
    readings = " or ".join(texts or [f"`{show(ambiguity.readings[0])}`"])
    if len(texts) > 1:
        message = f"this is ambiguous, and a counterexample was found for only some readings: it may mean {readings}"
    elif origin != obligation.origin:
        message = f"a step fails with this assumption as read, {readings}"
    elif obligation.is_step:
        message = f"this step fails as read, {readings}"
    else:
        message = f"this assumption is undefined as read, {readings}"
    return Problem.from_location(origin, f"{message}; {ambiguity.advice}")
