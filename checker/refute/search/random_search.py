"""Random sampling of small numbers, followed by stochastic local search with restarts."""

import math
from collections.abc import Sequence
from random import Random

from checker.kernel.sorts import INT
from checker.refute.search.tape import Point, Tape
from checker.solvers.budget import WorkBudget

SMALL_VALUES = (0.0, 1.0, -1.0, 2.0, -2.0, 0.5, -0.5, 3.0, -3.0, 4.0, 0.25, 1.5, 0.6, 0.8, 5.0, 0.1, 10.0)
INITIAL_VALUES = (0.0, 0.0, 1.0, 1.0, 1.0, -1.0, -1.0, 2.0, -2.0, 0.5)  # repeated by weight

# The first trials are independent samples: at most a third of all.
BASE_INITIAL_SAMPLES = 12
INITIAL_SAMPLES_PER_UNKNOWN = 2

# The local search restarts after this many trials that do not reduce the residual by PROGRESS_RATIO.
BASE_STALL_LIMIT = 20
STALL_LIMIT_PER_UNKNOWN = 8
PROGRESS_RATIO = 0.9
RESTART_SAMPLES = 8

# Some claims fail only at very large or very small values, so later trials periodically try a power of ten.
FIRST_EXTREME_TRIAL = 100
EXTREME_TRIAL_PERIOD = 8
EXTREME_EXPONENT_RANGE = (-8, 12)
EXTREME_MANTISSAS = (1, 1, -1, 3)
FIRST_WIDE_EXPONENT_TRIAL = 300
WIDE_EXPONENT_FACTOR = 10

# One mutation resets, copies, scales or shifts a coordinate. The thresholds are cumulative probabilities.
MAX_MUTATIONS = 3
RESET_THRESHOLD, COPY_THRESHOLD, SCALE_THRESHOLD = 0.45, 0.55, 0.75
SCALE_FACTORS = (-1, 2, 0.5, 4, 0.25)
MAX_SCALED_MAGNITUDE = 1e6
SHIFT_SIZES = (1, 0.5, 0.25, 0.1)


def search_randomly(tape: Tape, trial_count: int, budget: WorkBudget, seed: int) -> Point | None:
    """Returns a feasible point of `tape`, or None after `trial_count` trials or once `budget` is exhausted.

    The initial samples are tried whatever the budget. The result is a function of `seed`.
    """
    random = Random(seed)
    is_integer = [unknown.sort == INT for unknown in tape.system.free_unknowns]
    has_integers, size = any(is_integer), len(is_integer)
    if not size:
        trial_count = 1
    initial_count = min(trial_count // 3, BASE_INITIAL_SAMPLES + INITIAL_SAMPLES_PER_UNKNOWN * size)
    stall_limit = BASE_STALL_LIMIT + STALL_LIMIT_PER_UNKNOWN * size
    best_point, best_residual = [1.0] * size, math.inf
    stall_count = 0  # negative while a restart is sampling
    for trial in range(trial_count):
        if trial == 0:
            candidate = best_point
        elif trial > FIRST_EXTREME_TRIAL and trial % EXTREME_TRIAL_PERIOD == 0:
            candidate = _set_extreme_coordinate(best_point, random, trial >= FIRST_WIDE_EXPONENT_TRIAL)
        elif stall_count < 0 or trial < initial_count:
            candidate = random.choices(INITIAL_VALUES if trial < 2 * initial_count else SMALL_VALUES, k=size)
        else:
            candidate = mutate_point(best_point, random)
        if has_integers:
            pairs = zip(candidate, is_integer, strict=True)
            candidate = [float(round(value)) if needs_rounding else value for value, needs_rounding in pairs]

        residual, _ = tape.evaluate_point(candidate)
        if residual == 0:
            return candidate
        if stall_count >= 0 and residual < PROGRESS_RATIO * best_residual:
            stall_count = 0
        else:
            stall_count += 1
        if residual <= best_residual:
            best_point, best_residual = candidate, residual
        if stall_count > stall_limit:
            best_residual, stall_count = math.inf, -RESTART_SAMPLES
        if not budget.charge(tape.run_work) and trial > initial_count:
            break
    return None


def mutate_point(point: Sequence[float], random: Random) -> Point:
    """Returns a copy of the non-empty `point` with a few coordinates changed; most often one."""
    mutated = list(point)
    for _ in range(1 + int(random.random() ** 3 * MAX_MUTATIONS)):
        index = int(random.random() * len(mutated))
        selector = random.random()
        if selector < RESET_THRESHOLD:
            mutated[index] = random.choice(SMALL_VALUES)
        elif selector < COPY_THRESHOLD:
            mutated[index] = random.choice(mutated)
        elif selector < SCALE_THRESHOLD:
            scaled = mutated[index] * random.choice(SCALE_FACTORS)
            mutated[index] = max(min(scaled, MAX_SCALED_MAGNITUDE), -MAX_SCALED_MAGNITUDE)
        else:
            mutated[index] += random.choice((1, -1)) * random.choice(SHIFT_SIZES)
    return mutated


def _set_extreme_coordinate(point: Sequence[float], random: Random, use_wide_exponent: bool) -> Point:
    """Returns a copy of `point` in which one coordinate is a small multiple of a random power of ten."""
    exponent = random.randint(*EXTREME_EXPONENT_RANGE)
    if use_wide_exponent:
        exponent *= WIDE_EXPONENT_FACTOR
    value = random.choice(EXTREME_MANTISSAS) * 10.0**exponent
    changed = list(point)
    changed[random.randrange(len(changed))] = value
    return changed
