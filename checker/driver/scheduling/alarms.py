"""A self-test of stepcheck: no run of an algorithm may violate a proved step."""

from checker.certificate.evidence import COUNTEREXAMPLE, GOAL
from checker.driver.examples import build_example
from checker.driver.results import Problem
from checker.driver.scheduling.obligation_search import ObligationSearch
lazy from checker.driver.workers import jobs


async def check_against_runs(search: ObligationSearch) -> Problem | None:
    """Returns an alarm if a run of the theorem's algorithm violates the proved step of `search`, and otherwise None."""
    obligation = search.obligation
    if not obligation.is_step or not (run := search.file_context.get_run(obligation)):
        return None
    data = await search.run_job(
        "cross-check against runs", jobs.find_violation, run, search.context.library.count_lemmas(obligation)
    )
    if not data or not (violation := await search.confirm_witness(COUNTEREXAMPLE, data, effort=0)):
        return None
    search.store_in_cache(GOAL, {})  # evicts the proof, so that the next check repeats the alarm
    values = "; ".join(f"{name} = {value}" for name, value in build_example(violation).values.items())
    return Problem.from_location(obligation.origin, f"this step is proved, yet a run violates it\n{values}")
