"""The perceptron as an `Algorithm` that a `run` statement can name."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from random import Random
from typing import Any, NamedTuple

from checker.evaluate import Number, compute_inverse, compute_sqrt
from checker.kernel.sorts import INT, REAL, VECTOR, Arrow, Sort
from checker.kernel.terms import Rational
from checker.perceptron.algorithm import ORDERS, Trace, Variant, train_perceptron
from checker.perceptron.examples import RULES, Vector, clear_denominators, compute_dot, make_vector
from checker.perceptron.formatting import format_count, format_exact_vector
from checker.perceptron.scenarios import Scenario, generate_scenarios, remove_item, shrink_row
from checker.refute.algorithms import ANY, Algorithm, RunError, Setting, Table

MAX_RUN_UPDATES = 40
ANY_NUMBER = "a number"
# The allowed values of each option. The first is its default.
OPTION_VALUES: dict[str, tuple[Setting, ...]] = {
    "rate": (1, ANY_NUMBER, ANY),
    "start": (0, "zero", ANY),
    "bias": (0, ANY_NUMBER, "none"),
    "order": (*ORDERS, ANY),
    "zero": ("mistake", "correct", ANY),
    "rule": tuple(RULES),
    "separator": (ANY, "unit", "best"),
    "first": (1, 0),
}
# The values through which an option that is `any` cycles. The lengths are coprime, so all combinations occur.
VALUE_CYCLES: dict[str, tuple[Setting, ...]] = {
    "rate": (1, 2, Fraction(1, 2), 0, 3, Fraction(1, 10)),
    "zero": ("mistake", "mistake", "mistake", "mistake", "correct"),
    "order": (*ORDERS, *ORDERS, ORDERS[0]),
}
ZERO_START_PERIOD = 4  # under `start = any`, one run in this many starts at 0
START_MAGNITUDES = (1, 3)
# The options that shrinking resets to their defaults, with the field of `Variant` for each.
_VARIANT_FIELDS = {"start": "start", "rate": "rate", "order": "order", "zero": "zero_is_mistake"}


@dataclass(frozen=True)
class Run:
    """The first `update_limit` updates of `variant` on `scenario`.

    `separator_mode` and `first_index` are the options `separator` and `first`. `free_options` are those set to `any`.
    """

    scenario: Scenario
    variant: Variant
    separator_mode: str = ANY
    first_index: int = 1
    free_options: frozenset[str] = frozenset()
    update_limit: int = MAX_RUN_UPDATES

    @property
    def dimension(self) -> int:
        return len(self.scenario.direction)

    @cached_property
    def trace(self) -> Trace:
        return train_perceptron(self.scenario.points, self.variant, MAX_RUN_UPDATES)

    @cached_property
    def update_indices(self) -> list[int]:
        return self.trace.get_first_updates(self.update_limit)

    @cached_property
    def weights(self) -> list[Vector]:
        """The weights before each update, and after the last."""
        return list(self.trace.replay_updates(self.update_indices))

    @cached_property
    def separator_scale(self) -> Number:
        if self.separator_mode == ANY:
            return self.scenario.separator_scale
        return compute_inverse(compute_sqrt(compute_dot(self.scenario.direction, self.scenario.direction)))

    def get_points(self, bias_coordinate: Rational) -> list[Vector]:
        """Returns the points, each followed by `bias_coordinate` if the variant has a bias input."""
        suffix = (bias_coordinate,) if self.variant.bias else ()
        return [point + suffix for point in self.get_features()]

    def get_examples(self) -> list[Vector]:
        """Returns the examples. Those of the swapped rule are the standard ones, which it subtracts."""
        rule = "standard" if self.variant.rule == "swapped" else self.variant.rule
        examples = self.scenario.points.make_examples(self.variant.bias, rule)
        return [examples.get_vector(index) for index in range(examples.count)]

    def compute_margin(self) -> Number:
        """Returns the minimum score of the separator on the standard examples."""
        examples = self.scenario.points.make_examples(self.variant.bias)
        return self.separator_scale * Fraction(examples.find_min_score(self.scenario.direction).value, examples.scale)

    def select_by_update(self, items: Sequence[Any]) -> dict[int, Any]:
        """Returns a map from each update's number to the one of `items`, which are by point, that the update uses."""
        return dict(enumerate((items[index] for index in self.update_indices), self.first_index))

    def get_features(self) -> list[Vector]:
        """Returns the points without a bias coordinate."""
        return [make_vector(row, self.scenario.points.scale) for row in self.scenario.points.rows]

    def get_output_dimension(self, name: str) -> int:
        """Returns the dimension of the vectors of the output `name`."""
        return self.dimension - (bool(self.variant.bias) and not OUTPUTS[name].has_bias_coordinate)

    def get_output(self, name: str) -> Any:
        """Returns the value of the output `name`."""
        return OUTPUTS[name].compute_value(self)

    def iter_shrunk_runs(self) -> Iterator[Run]:
        """Yields simpler runs with the same settings."""
        variant, limit = self.variant, self.update_limit
        if self.trace.period or self.trace.outcome == "capped":
            yield from (replace(self, update_limit=less) for less in (1, 2, limit // 2, limit - 1) if 0 < less < limit)
        for option, field in _VARIANT_FIELDS.items():
            default = getattr(Variant(), field)
            if option in self.free_options and getattr(variant, field) != default:
                yield replace(self, variant=replace(variant, **{field: default}))
        shrink_key = self._get_shrink_key()
        for scenario, removed_column in self.scenario.generate_shrinks():
            start = variant.start if removed_column is None else remove_item(variant.start, removed_column)
            scenario = scenario.ensure_separator(self.separator_mode == "best")
            candidate = replace(self, scenario=scenario, variant=replace(variant, start=start))
            if candidate._get_shrink_key() < shrink_key:
                yield candidate
        numerators, denominator = clear_denominators(variant.start)
        for smaller_start in shrink_row(tuple(numerators)):
            yield replace(self, variant=replace(variant, start=make_vector(smaller_start, denominator)))

    def _get_shrink_key(self) -> tuple[int, ...]:
        return self.scenario.get_shrink_key(len(self.update_indices))

    def build_tables(self) -> tuple[Table, ...]:
        """Returns the table of the data set and that of the updates."""
        points, examples = self.scenario.points, self.get_examples()
        point_rows = []
        for number, (row, label, example) in enumerate(zip(points.rows, points.labels, examples, strict=True), 1):
            point = format_exact_vector(make_vector(row, points.scale))
            point_rows.append((str(number), point, f"{label:+}", format_exact_vector(example)))
        update_rows = []
        for update, index in enumerate(self.update_indices):
            score = sum(weight * entry for weight, entry in zip(self.weights[update], examples[index], strict=True))
            before, after = map(format_exact_vector, self.weights[update : update + 2])
            update_rows.append((str(update + self.first_index), before, str(index + 1), str(score), after))
        return (
            Table("the data set", ("i", "point", "label", "example"), tuple(point_rows)),
            Table(self._describe_outcome(), ("k", "w before", "i", "score", "w after"), tuple(update_rows)),
        )

    def _describe_outcome(self) -> str:
        """Returns the title of the table of updates."""
        trace, update_count = self.trace, len(self.update_indices)
        updates = format_count(update_count, "update")
        excerpt = "here is the first update" if update_count == 1 else f"here are the first {update_count}"
        if trace.outcome == "stopped" and not trace.period:
            return f"the perceptron stops at a separator after {updates}"
        if trace.outcome == "cycling":
            return f"the perceptron cycles, with a period of {trace.period} updates; {excerpt}"
        if trace.outcome == "capped":
            return f"the perceptron is still running after {MAX_RUN_UPDATES} updates; {excerpt}"
        if trace.period:
            return f"the perceptron stalls: it updates indefinitely and the weights do not change; {excerpt}"
        assert trace.misclassified_index is not None
        point_number = trace.misclassified_index + 1
        return f"the perceptron stalls after {updates}: none applies, yet point {point_number} is misclassified"


class Output(NamedTuple):
    sort: Sort
    compute_value: Callable[[Run], Any]
    has_bias_coordinate: bool = True


_VECTORS, _INTEGERS = Arrow((INT,), VECTOR), Arrow((INT,), INT)
OUTPUTS = {
    "size": Output(INT, lambda run: len(run.scenario.points.rows)),
    "dimension": Output(INT, lambda run: run.get_output_dimension("features")),
    "features": Output(_VECTORS, lambda run: dict(enumerate(run.get_features(), 1)), False),
    "points": Output(_VECTORS, lambda run: dict(enumerate(run.get_points(0), 1))),
    "inputs": Output(_VECTORS, lambda run: dict(enumerate(run.get_points(run.variant.bias), 1))),
    "labels": Output(_INTEGERS, lambda run: dict(enumerate(run.scenario.points.labels, 1))),
    "examples": Output(_VECTORS, lambda run: dict(enumerate(run.get_examples(), 1))),
    "separator": Output(VECTOR, lambda run: tuple(run.separator_scale * entry for entry in run.scenario.direction)),
    "margin": Output(REAL, Run.compute_margin),
    "squared_radius": Output(REAL, lambda run: run.trace.examples.compute_squared_radius()),
    "radius": Output(REAL, lambda run: compute_sqrt(run.trace.examples.compute_squared_radius())),
    "rate": Output(REAL, lambda run: run.variant.rate),
    "start": Output(VECTOR, lambda run: run.weights[0]),
    "final": Output(VECTOR, lambda run: run.weights[-1]),
    "bias_axis": Output(VECTOR, lambda run: (0,) * (run.dimension - 1) + (1 if run.variant.bias else 0,)),
    "updates": Output(INT, lambda run: len(run.update_indices)),
    "weights": Output(_VECTORS, lambda run: dict(enumerate(run.weights, run.first_index))),
    "chosen": Output(_INTEGERS, lambda run: run.select_by_update(range(1, run.trace.examples.count + 1))),
    "mistakes": Output(_VECTORS, lambda run: run.select_by_update(run.get_examples())),
    "mistaken_features": Output(_VECTORS, lambda run: run.select_by_update(run.get_features()), False),
    "mistaken_inputs": Output(_VECTORS, lambda run: run.select_by_update(run.get_points(run.variant.bias))),
    "mistaken_labels": Output(_INTEGERS, lambda run: run.select_by_update(run.scenario.points.labels)),
}


class Perceptron:
    outputs = {name: output.sort for name, output in OUTPUTS.items()}

    def generate_instances(self, settings: Mapping[str, Setting], random: Random) -> Iterator[Run]:
        """Returns endless runs with these `settings`, drawn from `random`. Raises `RunError` for an invalid one."""
        for option, value in settings.items():
            _validate_setting(option, value)
        defaults = {option: values[0] for option, values in OPTION_VALUES.items()}
        return _generate_runs(defaults | dict(settings), random)


def _validate_setting(option: str, value: Setting) -> None:
    """Raises `RunError` unless `option` exists and allows `value`."""
    if option not in OPTION_VALUES:
        raise RunError(f"`perceptron` has no option `{option}`; it has {', '.join(OPTION_VALUES)}")
    allowed_values = OPTION_VALUES[option]
    if ANY_NUMBER in allowed_values:
        if not isinstance(value, str):
            return
        allowed_values = tuple(allowed for allowed in allowed_values if isinstance(allowed, str))
    if value not in allowed_values:
        raise RunError(f"the option `{option}` is {' or '.join(map(str, allowed_values))}, and not `{value}`")


def _generate_runs(settings: Mapping[str, Any], random: Random) -> Iterator[Run]:
    """Yields endless runs drawn from `random`. `settings` has a valid value for every option."""
    bias = 0 if settings["bias"] == "none" else settings["bias"]
    free_options = frozenset(option for option, value in settings.items() if value == ANY)
    separator_mode = settings["separator"]
    for index, scenario in enumerate(generate_scenarios(bias, random)):
        start: Vector = ()
        if "start" in free_options and index % ZERO_START_PERIOD:
            magnitude = random.choice(START_MAGNITUDES)
            start = tuple(random.randint(-magnitude, magnitude) - entry % 2 for entry in scenario.direction)
        values = dict(settings)
        for option, cycle in VALUE_CYCLES.items():
            if option in free_options:
                values[option] = cycle[index % len(cycle)]
        variant = Variant(values["rate"], start, bias, values["order"], values["zero"] == "mistake", values["rule"])
        scenario = scenario.ensure_separator(separator_mode == "best")
        yield Run(scenario, variant, separator_mode, int(settings["first"]), free_options)


ALGORITHMS: dict[str, Algorithm] = {"perceptron": Perceptron()}
