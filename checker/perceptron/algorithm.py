"""The perceptron in exact arithmetic: on a mistake at the example z, add rate · z to the weights."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from checker.kernel.terms import Rational
from checker.perceptron.examples import Examples, LabelledPoints, Learner, Vector, is_mistake_score

ORDERS = ("cyclic", "restart", "worst")
DEFAULT_MAX_UPDATES = 1_000_000
type Outcome = Literal["stopped", "stalled", "cycling", "capped"]


@dataclass(frozen=True)
class Variant:
    """The parameters of the algorithm.

    After an update, the `order` "cyclic" continues with the next example, "restart" with the first, and "worst" with
    the one of minimum score. `start` holds the initial weights, that of the bias input last; empty means zero.
    """

    rate: Rational = 1
    start: Vector = ()
    bias: Rational = 1
    order: str = "cyclic"
    zero_is_mistake: bool = True
    rule: str = "standard"


@dataclass(frozen=True)
class Trace:
    """A complete run. `update_indices` holds the example of each update, which determines every weight vector.

    The `outcome` is "stopped" at a separator; "stalled" at fixed weights that misclassify `misclassified_index`;
    "cycling"; or "capped" at the update limit. If `period` is not 0, the last `period` updates repeat indefinitely.
    """

    variant: Variant
    examples: Examples
    initial_weights: Vector
    update_indices: list[int]
    final_weights: Vector
    pass_count: int
    outcome: Outcome
    period: int = 0
    misclassified_index: int | None = None

    def replay_updates(self, update_indices: Iterable[int]) -> Iterator[Vector]:
        """Yields the initial weights, and then the weights after the update at each of `update_indices`."""
        learner = Learner(self.examples, self.initial_weights, self.variant.rate)
        yield self.initial_weights
        for index in update_indices:
            learner.update_weights(index)
            yield learner.get_weights()

    def get_first_updates(self, count: int) -> list[int]:
        """Returns the example indices of the first `count` updates, repeating the cycle if there is one."""
        if not self.period:
            return self.update_indices[:count]
        cycle = self.update_indices[-self.period :]
        return (self.update_indices + cycle * (count // self.period))[:count]


def train_perceptron(
    points: LabelledPoints,
    variant: Variant,
    max_updates: int = DEFAULT_MAX_UPDATES,
    on_progress: Callable[[int, int], None] | None = None,
) -> Trace:
    """Returns the run of `variant` on `points`, with at most `max_updates` updates.

    `on_progress` is called before each pass with the numbers of updates and passes so far.
    """
    examples = points.make_examples(variant.bias, variant.rule)
    initial_weights = variant.start or (0,) * examples.dimension
    learner = examples.create_learner(initial_weights, variant.rate)
    update_indices: list[int] = []
    pass_count = period = 0

    def make_trace(outcome: Outcome, misclassified_index: int | None = None) -> Trace:
        weights = learner.get_weights()
        return Trace(
            variant,
            examples,
            initial_weights,
            update_indices,
            weights,
            pass_count,
            outcome,
            period,
            misclassified_index,
        )

    # Brent's cycle detection: the weights at the start of a pass determine the rest, so one checkpoint suffices.
    checkpoint, checkpoint_update_count = learner.get_numerators(), 0
    while True:
        if on_progress:
            on_progress(len(update_indices), pass_count)
        pass_count += 1
        previous_update_count = len(update_indices)
        for index in _iterate_mistakes(learner, variant):
            if len(update_indices) == max_updates:
                return make_trace("capped")
            learner.update_weights(index)
            update_indices.append(index)
        if len(update_indices) == previous_update_count:
            break
        if learner.has_numerators(checkpoint):
            period = len(update_indices) - checkpoint_update_count
            if variant.rate and any(any(examples.get_row(index)) for index in update_indices[-period:]):
                return make_trace("cycling")
            break  # every update adds the zero vector
        if pass_count.bit_count() == 1:
            checkpoint, checkpoint_update_count = learner.get_numerators(), len(update_indices)
    if variant.rule == "standard" and variant.zero_is_mistake and not period:
        return make_trace("stopped")
    standard_examples = examples if variant.rule == "standard" else points.make_examples(variant.bias)
    score, index = standard_examples.find_min_score(learner.get_numerators())
    return make_trace("stopped") if score > 0 else make_trace("stalled", index)


def _iterate_mistakes(learner: Learner, variant: Variant) -> Iterator[int]:
    """Yields the mistakes of one pass in the order of `variant`, each found with the current weights of `learner`."""
    if variant.order == "worst":
        score, worst_index = learner.examples.find_min_score(learner.get_numerators())
        if is_mistake_score(score, variant.zero_is_mistake):
            yield worst_index
        return
    index = learner.find_next_mistake(0, variant.zero_is_mistake)
    while index is not None:
        yield index
        if variant.order == "restart":
            return
        index = learner.find_next_mistake(index + 1, variant.zero_is_mistake)
