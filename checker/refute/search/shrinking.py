"""Shrinks a feasible point, so that the values of the unknowns are short numbers that a reader can check."""

import math
from collections.abc import Sequence
from functools import lru_cache
from random import Random

from checker.kernel.sorts import INT
from checker.refute.search.random_search import SMALL_VALUES, mutate_point
from checker.refute.search.tape import Point, Tape

# The complexity of a number is about its length in bits, as a fraction or as the square root of an integer.
RECOGNISED_DENOMINATORS = (1, 2, 3, 4, 5, 6, 8, 9, 10, 12, 16, 20, 25, 32, 50, 64, 100, 1000, 10_000, 1_000_000)
RECOGNITION_TOLERANCE = 1e-11
MAX_RECOGNISED_MAGNITUDE = 1e200
MAX_RECOGNISED_ROOT = 100
DENOMINATOR_WEIGHT = 1.5
SIGN_COMPLEXITY = 0.2
ROOT_COMPLEXITY = 12
UNRECOGNISED_COMPLEXITY = 60
PARAMETER_WEIGHT = 0.01  # parameters are not shown, so they only break ties

MAX_PASSES = 4
ROUNDING_DIGITS = (0, 1, 2, 3, 5)
ROUNDING_DENOMINATORS = (2, 3, 4, 5, 10, 100, 1000, 10**6)
REPLACEMENT_VALUES = SMALL_VALUES[:10]

# Above these mean complexities of the unknowns, a coordinate may become more complex, and random moves are tried.
UPHILL_MEAN_COMPLEXITY = 4
RANDOM_MOVE_MEAN_COMPLEXITY = 1.5
TRIALS_PER_RANDOM_MOVE = 8
RESCALING_PROBABILITY = 0.3  # of a random move; the others are mutations
COORDINATE_RESCALING_PROBABILITY = 0.7
RESCALING_FACTORS = (2, 0.5, 3, 4, 10, -1)


def shrink_point(tape: Tape, point: Sequence[float], trial_count: int) -> Point:
    """Returns the least complex feasible point of `tape` among `point` and at most `trial_count` variations of it."""
    shrinker = _Shrinker(tape, point, trial_count)
    shrinker.round_all_coordinates()
    for _ in range(MAX_PASSES):
        previous_complexity = shrinker.complexity
        shrinker.simplify_each_coordinate()
        shrinker.try_random_moves(trial_count // TRIALS_PER_RANDOM_MOVE)
        if shrinker.complexity == previous_complexity:
            break
    return shrinker.point


class _Shrinker:
    """A greedy descent from `point` on `tape`. `point` is the best so far, and has this `complexity`."""

    def __init__(self, tape: Tape, point: Sequence[float], trial_count: int) -> None:
        self._tape = tape
        self._remaining_trials = trial_count
        self._random = Random(0)
        free_unknowns = tape.system.free_unknowns
        slots = dict(zip(tape.system.unknowns, tape.unknown_slots, strict=True))
        self._free_slots = [slots[unknown] for unknown in free_unknowns]
        self._integer_indices = [index for index, unknown in enumerate(free_unknowns) if unknown.sort == INT]
        self.point = list(point)
        self.complexity = self._compute_complexity(point)

    def round_all_coordinates(self) -> None:
        for digits in ROUNDING_DIGITS:
            self._try_candidate([round(value, digits) for value in self.point])

    def simplify_each_coordinate(self) -> None:
        """Tries small values for each coordinate, and roundings of the value of its unknown."""
        uphill_complexity = UPHILL_MEAN_COMPLEXITY * len(self._tape.unknown_slots)
        for index, slot in enumerate(self._free_slots):
            current = self.point[index]
            if self.complexity < math.inf:
                _, slots = self._tape.evaluate_point(self.point)
                current = slots[slot]
            roundings = [float(math.floor(current)), float(math.ceil(current))]
            roundings += [round(current * denominator) / denominator for denominator in ROUNDING_DENOMINATORS]
            limit = max(compute_number_complexity(current), compute_number_complexity(self.point[index]))
            for value in dict.fromkeys([*REPLACEMENT_VALUES, *roundings]):
                value_complexity = compute_number_complexity(value)
                is_promising = value_complexity < limit or self.complexity > uphill_complexity
                if is_promising and self._try_candidate([*self.point[:index], value, *self.point[index + 1 :]]):
                    limit = value_complexity

    def try_random_moves(self, move_count: int) -> None:
        """Tries `move_count` rescalings and mutations, unless the point is already simple."""
        if not self.point or self.complexity <= RANDOM_MOVE_MEAN_COMPLEXITY * len(self._tape.unknown_slots):
            return
        random = self._random
        for _ in range(move_count):
            factor = random.choice(RESCALING_FACTORS)
            rescaled = [
                value * factor if random.random() < COORDINATE_RESCALING_PROBABILITY else value for value in self.point
            ]
            is_rescaling = random.random() < RESCALING_PROBABILITY
            self._try_candidate(rescaled if is_rescaling else mutate_point(self.point, random))

    def _try_candidate(self, candidate: Point) -> bool:
        """Keeps `candidate` if a trial remains and it is less complex, and returns whether it did."""
        if self._remaining_trials <= 0 or candidate == self.point:
            return False
        self._remaining_trials -= 1
        complexity = self._compute_complexity(candidate)
        if complexity >= self.complexity:
            return False
        self.point, self.complexity = candidate, complexity
        return True

    def _compute_complexity(self, point: Sequence[float]) -> float:
        """Returns the total complexity of all unknowns at `point`, or infinity if `point` is not feasible."""
        if any(point[index] != round(point[index]) for index in self._integer_indices):
            return math.inf
        residual, slots = self._tape.evaluate_point(point)
        if residual:
            return math.inf
        unknown_complexity = sum([compute_number_complexity(slots[slot]) for slot in self._tape.unknown_slots])
        return unknown_complexity + PARAMETER_WEIGHT * sum(map(compute_number_complexity, point))


@lru_cache(maxsize=1 << 14)
def compute_number_complexity(value: float) -> float:
    """Returns the complexity of `value`, which is `UNRECOGNISED_COMPLEXITY` unless it is a short fraction or root."""
    if abs(value) < MAX_RECOGNISED_MAGNITUDE:
        for denominator in RECOGNISED_DENOMINATORS:
            numerator = round(value * denominator)
            if abs(value * denominator - numerator) < RECOGNITION_TOLERANCE * denominator:
                complexity = math.log2(1 + abs(numerator)) + DENOMINATOR_WEIGHT * math.log2(denominator)
                return complexity + SIGN_COMPLEXITY if value < 0 else complexity
    if abs(value) < MAX_RECOGNISED_ROOT:
        square = round(value * value)
        if square and abs(value * value - square) < RECOGNITION_TOLERANCE:
            return ROOT_COMPLEXITY + compute_number_complexity(square)
    return UNRECOGNISED_COMPLEXITY
