"""Enumerates values for the integer symbols that determine how many entries and summands a formula has."""

import random
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain, islice

from checker.evaluate import Evaluator, UndecidedError, Witness
from checker.evaluate.witness import get_index_positions
from checker.kernel.errors import SizeLimitError
from checker.kernel.polynomials import get_term_key
from checker.kernel.sorts import INT, Arrow
from checker.kernel.terms import INDEX, ONE, Term, iter_subterms, make_between, make_number, make_op
from checker.logic.destructors import match_application, match_big_operator, match_quantifier
from checker.refute.constraints import (
    collect_symbols,
    find_named_spaces,
    has_continuous_quantifier,
    is_random_symbol,
    make_nonempty_range_constraints,
)
from checker.refute.templates.template import MAX_DIMENSION
from checker.solvers.budget import WorkBudget
from checker.theories.finite_sets import match_bound_symbol

type Assignment = dict[Term, int]

# The level of an assignment is its largest absolute value.
SMALL_LEVELS = (0, 1, 2, 3, 4, 5, 6, 7, 8, 10)
LARGE_LEVELS = (16, 25, 40, 100, 300, 1000)
MAX_DENSE_LEVEL = 10  # above it, only a few values are tried for each symbol
MAX_ASSIGNMENTS_PER_LEVEL = 40
MAX_EXHAUSTIVE_ASSIGNMENTS = 260  # a level that has more is sampled
SMALLEST_ASSIGNMENT_COUNT = 4  # the lexicographically first assignments, which are added to a sample
BASE_NODE_LIMIT = 400  # of the backtracking search in one level
NODE_LIMIT_PER_SYMBOL = 40
NODE_WORK = 8
MAX_NAMED_DIMENSION = 100
CONSTANT_EVALUATION_LIMIT = 1000
CONSTRAINT_EVALUATION_LIMIT = 20_000


class IntegerEnumerator:
    """The assignments to the index symbols of `constraints` that have no value in `fixed`.

    `symbols` lists those, and `fixed_values` has the integers of `fixed`. The work is charged to `budget`.
    """

    def __init__(self, constraints: Sequence[Term], fixed: Witness, budget: WorkBudget) -> None:
        index_symbols = frozenset[Term]().union(*map(_find_index_symbols, constraints))
        occurrences = (
            symbol
            for constraint in constraints
            for symbol in sorted(constraint.symbols & index_symbols, key=get_term_key)
        )
        self.symbols = [symbol for symbol in dict.fromkeys(occurrences) if symbol not in fixed.values]
        self.fixed_values: Assignment = {
            symbol: value.data for symbol, value in fixed.values.items() if symbol.sort == INT and value.op == "number"
        }
        self._budget = budget
        self._is_random = any(is_random_symbol(symbol) for constraint in constraints for symbol in constraint.symbols)
        self._random = random.Random(0)
        assigned = {*self.symbols, *self.fixed_values}
        self._integer_constraints = [
            constraint
            for constraint in (_bound_dimension(constraint, fixed) for constraint in constraints)
            if constraint.symbols and constraint.symbols <= assigned
            if not has_continuous_quantifier(constraint) and not find_named_spaces(constraint)
        ]
        ranges = chain.from_iterable(map(make_nonempty_range_constraints, constraints if self._is_random else ()))
        self._nonempty_range_constraints = [bound for bound in dict.fromkeys(ranges) if bound.symbols <= assigned]
        # Each constraint, with its symbols, is checked at the position in `symbols` that completes its assignment.
        self._checks_by_position: dict[int, list[tuple[Term, list[Term]]]] = {}
        positions = {symbol: position for position, symbol in enumerate(self.symbols)}
        for constraint in self._integer_constraints:
            last_position = max(positions.get(symbol, -1) for symbol in constraint.symbols)
            check = constraint, sorted(constraint.symbols, key=get_term_key)
            self._checks_by_position.setdefault(last_position, []).append(check)

    def iter_levels(self, include_large: bool) -> Iterator[list[Assignment]]:
        """Yields the assignments of each non-empty level, in increasing order; `LARGE_LEVELS` if `include_large`."""
        for level in self._select_levels(include_large):
            if assignments := self._find_assignments(level):
                yield assignments

    def is_vacuous(self, assignment: Assignment) -> bool:
        """Returns whether values are random and `assignment` makes a range empty, so that few trees are relevant."""
        values = self.fixed_values | assignment
        return not all(
            _is_consistent(constraint, tuple((symbol, values[symbol]) for symbol in collect_symbols([constraint])))
            for constraint in self._nonempty_range_constraints
        )

    def _select_levels(self, include_large: bool) -> list[int]:
        """Returns the standard levels, those up to the fixed integers, and those at the constants of constraints."""
        if not self.symbols:
            return [0]
        levels = set(SMALL_LEVELS)
        if include_large:
            levels.update(LARGE_LEVELS)
        largest_fixed = min(max(self.fixed_values.values(), default=0), LARGE_LEVELS[-1])
        levels.update(range(largest_fixed + 2))
        for term in iter_subterms(*self._integer_constraints):
            if term.sort == INT and (constant := _evaluate_constant(term)) is not None:
                levels.update((abs(constant), abs(constant) + 1))
        return sorted(levels)

    def _find_assignments(self, level: int) -> list[Assignment]:
        """Returns assignments of this `level` that satisfy the integer constraints, small and large in alternation.

        With random values the small ones come first, since each further index needs a larger tree.
        """
        values = list(range(level + 1)) if level <= MAX_DENSE_LEVEL else [0, 1, 2, level // 2, level - 1, level]
        if level > 0:
            values.append(-level)
        assignment = dict(self.fixed_values)
        remaining_nodes = BASE_NODE_LIMIT + NODE_LIMIT_PER_SYMBOL * len(self.symbols)

        def extend_assignment(position: int, shuffle: bool) -> Iterator[tuple[int, ...]]:
            nonlocal remaining_nodes
            if position == len(self.symbols):
                yield tuple(assignment[symbol] for symbol in self.symbols)
                return
            for value in self._random.sample(values, len(values)) if shuffle else values:
                remaining_nodes -= 1
                if remaining_nodes < 0 or not self._budget.charge(NODE_WORK + len(values)):
                    return
                assignment[self.symbols[position]] = value
                if all(
                    _is_consistent(constraint, tuple((symbol, assignment[symbol]) for symbol in symbols))
                    for constraint, symbols in self._checks_by_position.get(position, ())
                ):
                    yield from extend_assignment(position + 1, shuffle)

        if (level + 1) ** len(self.symbols) <= MAX_EXHAUSTIVE_ASSIGNMENTS:
            found = set(extend_assignment(0, shuffle=False))
        else:
            found = set(islice(extend_assignment(0, shuffle=False), SMALLEST_ASSIGNMENT_COUNT))
            for _ in range(MAX_ASSIGNMENTS_PER_LEVEL):
                found.update(islice(extend_assignment(0, shuffle=True), 1))
        rows = [row for row in found if max(map(abs, row), default=0) == level]
        rows.sort(key=lambda row: (sum(map(abs, row)), row))
        row_count = min(len(rows), MAX_ASSIGNMENTS_PER_LEVEL)
        if not self._is_random:
            rows = [row for pair in zip(rows, reversed(rows), strict=True) for row in pair]
        return [dict(zip(self.symbols, row, strict=True)) for row in rows[:row_count]]


def _bound_dimension(constraint: Term, fixed: Witness) -> Term:
    """Returns the bounds, given `fixed`, on the dimension that `constraint` states; any other one unchanged."""
    if constraint.op != "has_dimension":
        return constraint
    if dimension := fixed.dimensions.get(constraint.data or ""):
        return make_op("eq", constraint.args[0], dimension)
    return make_between(ONE, constraint.args[0], make_number(MAX_NAMED_DIMENSION))


@cache
def _find_index_symbols(formula: Term) -> frozenset[Term]:
    """Returns the integer symbols of `formula` in an index, an exponent, a dimension, or a limit of a range."""
    index_terms: list[Term] = []
    for term in iter_subterms(formula):
        if application := match_application(term):
            assert isinstance(application.function.sort, Arrow)
            index_terms += [
                application.arguments[position] for position in get_index_positions(application.function.sort)
            ]
        elif term.op in ("pow", "basis", "has_dimension"):
            index_terms.append(term.args[-1])
        elif big_operator := match_big_operator(term):
            index_terms += [big_operator.lower, big_operator.upper]
        elif (quantifier := match_quantifier(term)) and quantifier.sort == INT:
            index_terms += [guard for guard in quantifier.guards if INDEX in guard.args]
    symbols = (symbol for term in index_terms for symbol in term.symbols)
    return frozenset(symbol for symbol in symbols if symbol.sort == INT and not match_bound_symbol(symbol))


@cache
def _evaluate_constant(term: Term) -> int | None:
    """Returns the value of the integer `term`, or None if it is not closed or is too expensive to compute."""
    if term.symbols or term.loose:
        return None
    try:
        return int(Evaluator(Witness(1, {}), CONSTANT_EVALUATION_LIMIT).compute_value(term))
    except UndecidedError, SizeLimitError:
        return None


@lru_cache(maxsize=1 << 16)
def _is_consistent(constraint: Term, assignment: tuple[tuple[Term, int], ...]) -> bool:
    """Returns whether `constraint` can be evaluated at the (symbol, value) pairs of `assignment`, and is not false."""
    try:
        witness = Witness(MAX_DIMENSION, {symbol: make_number(value) for symbol, value in assignment})
        return Evaluator(witness, CONSTRAINT_EVALUATION_LIMIT).compute_value(constraint) is not False
    except UndecidedError, SizeLimitError:
        return False
