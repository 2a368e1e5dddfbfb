"""The effort levels of the search. Work is counted, not timed, so results do not depend on load."""

from typing import NamedTuple


class EffortLimits(NamedTuple):
    """`work` limits a whole search. The other fields apply to each template; with 0, that method is not used."""

    work: int
    random_trials: int
    z3_work: int
    gauss_newton_iterations: int
    shrink_work: int
    retry_rounds: int  # further passes over the undecided templates, once no new template remains


EFFORT_LIMITS = (
    EffortLimits(
        work=20_000, random_trials=60, z3_work=0, gauss_newton_iterations=0, shrink_work=12_000, retry_rounds=0
    ),
    EffortLimits(
        work=500_000, random_trials=200, z3_work=15_000, gauss_newton_iterations=20, shrink_work=150_000, retry_rounds=3
    ),
    EffortLimits(
        work=2_500_000,
        random_trials=400,
        z3_work=100_000,
        gauss_newton_iterations=60,
        shrink_work=150_000,
        retry_rounds=6,
    ),
)
EFFORTS = tuple(range(len(EFFORT_LIMITS)))
