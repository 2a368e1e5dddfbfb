"""Counterexamples from the runs of an `Algorithm`.

A `run` statement ties symbols to the outputs of a run. Each generated run that satisfies the assumptions is tested on
the claim, and a violation is shrunk.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from random import Random
from typing import NamedTuple

from checker.evaluate import ModelQuery, UndecidedError, UndefinedError, Witness, evaluate_term, make_value_literal
from checker.kernel.conditions import get_side_conditions
from checker.kernel.sorts import SCALARS, Arrow, Sort, is_subsort
from checker.kernel.terms import Rational, Term
from checker.refute.algorithms import ANY, Algorithm, Instance, RunError, Setting, Table, erase_spaces
from checker.refute.search.run_plans import RunPlan, RunValues
from checker.refute.tracing import LOGGER
from checker.theories.names import strip_suffix

# By effort: the number of runs that are tested, and the number if each needs a search for untied functions.
RUN_COUNTS = (10, 150, 1000)
COMPLETED_RUN_COUNTS = (2, 14, 60)
MAX_SHRINK_CANDIDATES = 600
MAX_VIOLATIONS = 3


class Violation(NamedTuple):
    """A confirmed `witness` that comes from a run, and the `tables` that describe the run."""

    witness: Witness
    tables: tuple[Table, ...]


class RunSearch:
    """The runs of the algorithm `name` in `algorithms`, for the `options` and `ties` of one `run` statement.

    `settings` has the value of each option, and `ties` the output of each symbol. An option that is set to a symbol
    has the setting `ANY`, and is tied to that symbol. Raises `RunError` if the statement is not valid.
    """

    def __init__(
        self,
        algorithms: Mapping[str, Algorithm],
        name: str,
        options: Iterable[tuple[str, str | Term]],
        ties: Iterable[tuple[Term, str]],
    ) -> None:
        if name not in algorithms:
            raise RunError(f"there is no algorithm `{name}`; there is {_format_names(algorithms)}")
        self._output_sorts = algorithms[name].outputs
        self.settings, option_ties = _resolve_options(options, self._output_sorts)
        self.ties = _resolve_ties(name, [*ties, *option_ties], self._output_sorts)
        self._instance_source = algorithms[name].generate_instances(self.settings, Random(0))
        self._instances = [next(self._instance_source)]
        self._run_values: dict[Instance, RunValues] = {}
        self._get_run_values(self._instances[0])  # checks the dimensions

    def find_violations(self, query: ModelQuery, effort: int = 0) -> Iterator[Violation]:
        """Yields shrunk runs whose witnesses `confirm_witness` accepts for `query`; examples if its claim is `false`.

        The formulas that it returns must still be proved. Side conditions of a step are tested from `effort` 1 on.
        """
        targets: list[int | None] = [] if query.assumed else [None]
        if effort or query.assumed:
            targets += range(len(get_side_conditions(query.claim)))
        plans = [RunPlan(query, condition, self.ties) for condition in targets]
        run_counts = COMPLETED_RUN_COUNTS if any(plan.has_untied_functions for plan in plans) else RUN_COUNTS
        run_count = run_counts[effort]
        self._instances += islice(self._instance_source, max(run_count - len(self._instances), 0))
        return islice(self._iter_violations(plans, run_count), MAX_VIOLATIONS)

    def _iter_violations(self, plans: list[RunPlan], run_count: int) -> Iterator[Violation]:
        """Yields the shrunk violation of each of `plans` on each of the first `run_count` runs that has one."""
        LOGGER.debug("testing %d formulas on %d runs", len(plans), run_count)
        for run_number, instance in enumerate(self._instances[:run_count], 1):
            for plan in plans:
                if witness := plan.find_witness(self._get_run_values(instance)):
                    LOGGER.debug("  witness confirmed on run %d; shrinking", run_number)
                    yield self._shrink_violation(plan, instance, witness)
        LOGGER.debug("  stopped: no run remains")

    def _shrink_violation(self, plan: RunPlan, instance: Instance, witness: Witness) -> Violation:
        """Returns the violation of `plan` that greedy shrinking reaches from `instance` and its `witness`."""
        candidates = iter(instance.iter_shrunk_runs())
        for _ in range(MAX_SHRINK_CANDIDATES):
            if (candidate := next(candidates, None)) is None:
                break
            if smaller_witness := plan.find_witness(self._get_run_values(candidate)):
                witness, instance, candidates = smaller_witness, candidate, iter(candidate.iter_shrunk_runs())
        return Violation(witness, instance.build_tables())

    def _get_run_values(self, instance: Instance) -> RunValues:
        if instance not in self._run_values:
            self._run_values[instance] = RunValues(instance, self.ties, self._output_sorts)
        return self._run_values[instance]


def _resolve_options(
    options: Iterable[tuple[str, str | Term]], output_sorts: Mapping[str, Sort]
) -> tuple[dict[str, Setting], list[tuple[Term, str]]]:
    """Returns the settings of `options`, and a tie for each option in `output_sorts` that is set to a symbol."""
    settings: dict[str, Setting] = {}
    ties = []
    for option, value in options:
        if option in settings:
            raise RunError(f"the option `{option}` is set twice")
        if isinstance(value, str):
            settings[option] = value
        elif value.op == "symbol" and option in output_sorts:
            settings[option] = ANY
            ties.append((value, option))
        else:
            settings[option] = _evaluate_option(option, value)
    return settings, ties


def _resolve_ties(name: str, ties: Iterable[tuple[Term, str]], output_sorts: Mapping[str, Sort]) -> dict[Term, str]:
    """Returns `ties` by symbol. Raises `RunError` unless they agree with the `output_sorts` of the algorithm `name`."""
    outputs: dict[Term, str] = {}
    for symbol, output in ties:
        symbol_name = strip_suffix(symbol.name)
        if output not in output_sorts:
            raise RunError(f"`{name}` has no output `{output}`; it has {_format_names(output_sorts)}")
        if not is_subsort(output_sorts[output], erase_spaces(symbol.sort)):
            symbol_sort, output_sort = _format_sort(symbol.sort), _format_sort(output_sorts[output])
            raise RunError(f"`{symbol_name}` has the sort {symbol_sort}, and `{output}` {output_sort}")
        if outputs.setdefault(symbol, output) != output:
            raise RunError(f"`{symbol_name}` is tied to two outputs")
    return outputs


def _evaluate_option(option: str, term: Term) -> Rational:
    """Returns the value of `term`, the setting of `option`. Raises `RunError` unless it is a rational constant."""
    try:
        value = make_value_literal(evaluate_term(term, Witness(1, {}))) if term.sort in SCALARS else term
    except UndecidedError, UndefinedError:
        value = term
    if value.op != "number":
        raise RunError(f"the option `{option}` takes a word or a rational number")
    rational: Rational = value.data
    return rational


def _format_names(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _format_sort(sort: Sort) -> str:
    return f"{', '.join(map(_format_sort, sort.parameters))} -> {sort.result}" if isinstance(sort, Arrow) else sort
