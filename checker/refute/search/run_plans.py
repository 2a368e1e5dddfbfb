"""Tests one query on one run of an algorithm, by backtracking over the symbols that are not tied to outputs."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import count

from checker.evaluate import (
    Evaluator,
    InvalidWitnessError,
    ModelQuery,
    UndecidedError,
    Witness,
    confirm_witness,
    get_target_formula,
    make_default_value,
    make_value_literal,
    open_universals,
)
from checker.evaluate.evaluator import Value
from checker.kernel.errors import SizeLimitError
from checker.kernel.sorts import INT, REAL, Arrow, Sort, get_spaces, is_subsort
from checker.kernel.terms import ONE, Term, abstract_symbols, make_op
from checker.logic.destructors import get_conjuncts
from checker.refute.algorithms import Instance, erase_spaces, make_run_witness
from checker.refute.search.queries import find_completions
from checker.refute.tracing import LOGGER

MAX_ASSIGNMENTS = 2000  # partial ones included, for one query on one run
EVALUATION_LIMIT = 100_000
INDEX_MARGIN = 2  # an integer ranges up to the largest index of the run, plus this margin, exclusive
REAL_CANDIDATES = (ONE, ONE + 1, ONE + 99, ONE / 2, make_default_value(REAL), -ONE)


class RunValues:
    """The `witness` that gives each symbol of `ties` its output in `instance`, whose outputs have `output_sorts`.

    `evaluator` keeps its cache from one query to the next.
    """

    def __init__(self, instance: Instance, ties: Mapping[Term, str], output_sorts: Mapping[str, Sort]) -> None:
        self._instance = instance
        self._output_sorts = output_sorts
        self.witness = make_run_witness(instance, ties)
        self.evaluator = Evaluator(self.witness)

    @cached_property
    def _index_range(self) -> range:
        return range(
            int(max(self.evaluator.max_entry_index, *self.witness.dimensions.values(), *self._get_outputs(INT), 0))
            + INDEX_MARGIN
        )

    def get_candidates(self, sort: Sort) -> Sequence[Value]:
        """Returns the values to try for an untied symbol of `sort`: each index, or the outputs and a few constants."""
        if sort == INT:
            return self._index_range
        constants = REAL_CANDIDATES if sort == REAL else (make_default_value(sort),)
        return list(dict.fromkeys([*self._get_outputs(sort), *map(self.evaluator.compute_value, constants)]))

    def _get_outputs(self, sort: Sort) -> list[Value]:
        """Returns the outputs that are values of `sort`."""
        names = [name for name, output_sort in self._output_sorts.items() if output_sort == erase_spaces(sort)]
        for space in get_spaces(sort):
            names = [
                name for name in names if self._instance.get_output_dimension(name) == self.witness.get_dimension(space)
            ]
        return list(map(self._instance.get_output, names))


class RunPlan:
    """The order in which the symbols of `query` that are not in `tied_symbols` get values, and the tests after each.

    The target is the claim, or the side condition at the index `condition`. If `has_untied_functions`, backtracking
    does not apply, and each run is completed by the general search.
    """

    def __init__(self, query: ModelQuery, condition: int | None, tied_symbols: Container[Term]) -> None:
        self._query = query
        self._condition = condition
        variables, self._target = open_universals(get_target_formula(query, condition))
        used_symbols = self._target.symbols.union(*[assumption.symbols for assumption in query.assumptions])
        untied = [symbol for symbol in (*query.symbols, *variables) if symbol not in tied_symbols]
        self._unused_values = {
            symbol: make_default_value(symbol.sort) for symbol in untied if symbol not in used_symbols
        }
        self._symbols, self._definitions = _order_symbols(
            [symbol for symbol in untied if symbol in used_symbols], _find_equations(query.assumptions, untied)
        )
        self.has_untied_functions = any(isinstance(symbol.sort, Arrow) for symbol in self._symbols)

        # The formulas that can be evaluated once this many symbols have values.
        self._tests_by_depth: list[list[Term]] = [[] for _ in range(len(self._symbols) + 1)]
        for assumption in query.assumptions:
            depths = (depth for depth, symbol in enumerate(self._symbols, 1) if symbol in assumption.symbols)
            self._tests_by_depth[max(depths, default=0)].append(assumption)
        self._tests_by_depth[-1].append(make_op("not", self._target))

    def find_witness(self, run: RunValues) -> Witness | None:
        """Returns a confirmed witness that extends the values of `run`, or None if the search finds none."""
        if self.has_untied_functions:
            return next(find_completions(self._query, replace(run.witness, condition=self._condition)), None)
        run.evaluator.remaining_work = EVALUATION_LIMIT
        try:
            for values in self._extend_assignment(run, (), count()):
                if witness := self._confirm_assignment(run, values):
                    return witness
        except (UndecidedError, SizeLimitError) as error:
            LOGGER.debug("  run dropped: %s", error)
        return None

    def _extend_assignment(
        self, run: RunValues, values: tuple[Value, ...], node_counter: Iterator[int]
    ) -> Iterator[tuple[Value, ...]]:
        """Yields the complete assignments that start with `values`, pass all tests on `run`, and falsify the target.

        Raises `UndecidedError` once `node_counter` passes `MAX_ASSIGNMENTS`.
        """
        depth = len(values)

        def evaluate_at_values(term: Term) -> Value:
            if not values:
                return run.evaluator.compute_value(term)
            return run.evaluator.compute_value(_abstract_prefix(self._symbols[:depth], term))(*values)

        if next(node_counter) > MAX_ASSIGNMENTS:
            raise UndecidedError(f"the untied symbols have more than {MAX_ASSIGNMENTS} assignments")
        if any(evaluate_at_values(test) is False for test in self._tests_by_depth[depth]):
            return
        if depth == len(self._symbols):
            if evaluate_at_values(self._target) is False:
                yield values
            return
        symbol = self._symbols[depth]
        definition = self._definitions.get(symbol)
        candidates = [evaluate_at_values(definition)] if definition else run.get_candidates(symbol.sort)
        for candidate in candidates:
            yield from self._extend_assignment(run, (*values, candidate), node_counter)

    def _confirm_assignment(self, run: RunValues, values: tuple[Value, ...]) -> Witness | None:
        """Returns the witness of `run` extended by the complete assignment `values`, or None if it is rejected."""
        assigned = {
            symbol: make_value_literal(value, symbol.sort) for symbol, value in zip(self._symbols, values, strict=True)
        }
        all_values = {**run.witness.values, **self._unused_values, **assigned}
        try:
            witness = replace(run.witness, values=all_values, condition=self._condition)
            confirm_witness(self._query, witness)
        except InvalidWitnessError as error:
            LOGGER.debug("  candidate rejected: %s", error)
            return None
        return witness


@cache
def _abstract_prefix(symbols: tuple[Term, ...], term: Term) -> Term:
    """Returns the lambda of `term` over the assigned `symbols`, memoised across runs."""
    return abstract_symbols(symbols, term)


def _find_equations(assumptions: Sequence[Term], symbols: Container[Term]) -> dict[Term, Term]:
    """Returns, for each of `symbols` that is one side of an equation in `assumptions`, the other side."""
    equations = [part.args for assumption in assumptions for part in get_conjuncts(assumption) if part.op == "eq"]
    return {
        symbol: value
        for sides in equations
        for symbol, value in (sides[::-1], sides)
        if symbol in symbols and symbol not in value.symbols and is_subsort(value.sort, symbol.sort)
    }


def _order_symbols(
    symbols: Sequence[Term], equations: Mapping[Term, Term]
) -> tuple[tuple[Term, ...], dict[Term, Term]]:
    """Returns `symbols` in the order of assignment, and those `equations` that define one by earlier symbols."""
    pending = list(symbols)
    ordered: list[Term] = []
    definitions: dict[Term, Term] = {}
    while pending:
        definable = [
            symbol for symbol in pending if symbol in equations and equations[symbol].symbols.isdisjoint(pending)
        ]
        if definable:
            selected = definable[0]
            definitions[selected] = equations[selected]
        else:
            selected = next((symbol for symbol in pending if symbol not in equations), pending[0])
        ordered.append(selected)
        pending.remove(selected)
    return tuple(ordered), definitions
