"""Enumerates the model templates for a list of constraints, by increasing cost."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice

from checker.evaluate import Evaluator, UndecidedError, Witness
from checker.evaluate.witness import MAX_DIMENSION, get_index_positions, get_result_sort, is_sequence
from checker.kernel.errors import SizeLimitError
from checker.kernel.sorts import INT, Arrow
from checker.kernel.terms import Term, make_number
from checker.refute.constraints import collect_symbols, find_endless_symbols, has_continuous_quantifier
from checker.refute.templates.cells import get_argument_dimensions, get_derivative_or_projection
from checker.refute.templates.definitions import find_equated_sequences, find_recurrences
from checker.refute.templates.families import (
    CLOSED_FORM_FAMILIES,
    COMMON_RATE_OPTIONS,
    MAX_FAMILY_COST,
    PIECEWISE_FAMILIES,
    CompanionUse,
    Family,
    FamilyOption,
    get_function_options,
    get_sequence_options,
)
from checker.refute.templates.integers import Assignment, IntegerEnumerator
from checker.refute.templates.rotation_invariance import cap_dimensions
from checker.refute.templates.structures import StructureEnumerator, is_structure_symbol
from checker.refute.templates.template import ModelTemplate
from checker.solvers.budget import WorkBudget
from checker.theories.companions import get_owner
from checker.theories.spaces import match_dimension_assumption

type FamilyChoice = dict[Term, Family]

COST_LIMIT = 24
MAX_CHOICES_PER_COST = 12  # for one dimension and one assignment of the integers
MAX_COMMON_RATE_CHOICES = 2
VACUOUS_COST_FACTOR = 3
CHOICE_WORK = 2  # for each node of the backtracking search over families

# The horizon is the largest integer, up to a limit, plus a margin.
MAX_HORIZON_BASE = 12
HORIZON_MARGIN = 2

# With an integer this large, sequences are first tried constant from SHORT_HORIZON on, which leaves few unknowns.
MIN_LONG_SEQUENCE_LENGTH = 7
SHORT_HORIZON = 2

# A template with one axis for each entry of a sequence is tried early, at this cost above that of its level.
AXIS_PER_ENTRY_COST = 2
MIN_AXIS_PER_ENTRY_DIMENSION = 4


class TemplateEnumerator:
    """The templates for `constraints` that extend `fixed`, in one of `dimensions`. The work is charged to `budget`.

    The cost of a template is the sum of the rank of its level of integers, a cost for the assignment within that level,
    a cost for the dimension of the plain space, and the costs of its families and its structure. `simple_only` omits
    piecewise families and large levels.
    """

    def __init__(
        self, constraints: Sequence[Term], fixed: Witness, dimensions: range, budget: WorkBudget, simple_only: bool
    ) -> None:
        self._fixed = fixed
        self._budget = budget
        self._simple_only = simple_only
        self._integers = IntegerEnumerator(constraints, fixed, budget)
        self._structures = StructureEnumerator(constraints, fixed, budget)
        self._spaces = list(filter(None, map(match_dimension_assumption, constraints)))

        open_symbols = [symbol for symbol in collect_symbols(constraints) if symbol not in fixed.values]
        self._open_symbols = frozenset(open_symbols)
        self._dimensions = cap_dimensions(dimensions, open_symbols, constraints)
        functions = [
            symbol for symbol in open_symbols if isinstance(symbol.sort, Arrow) and not is_structure_symbol(symbol)
        ]
        self._functions = list(dict.fromkeys(map(get_owner, functions)))
        self._sequences = frozenset(filter(is_sequence, self._functions))

        self._quantified_symbols = {
            symbol for constraint in filter(has_continuous_quantifier, constraints) for symbol in constraint.symbols
        }
        self._unbounded_sequences = frozenset(
            symbol
            for constraint in constraints
            for symbol in find_endless_symbols(constraint)
            if is_sequence(symbol) and not is_structure_symbol(symbol)
        )
        self._recurrences = find_recurrences(constraints) if self._unbounded_sequences else {}
        equated_sequences = find_equated_sequences(constraints) & self._open_symbols
        self._has_implicit_recurrence = not equated_sequences <= self._recurrences.keys()

    def __iter__(self) -> Iterator[ModelTemplate]:
        levels: list[tuple[int, list[Assignment]]] = []  # each after its cost
        remaining_levels = self._integers.iter_levels(include_large=not self._simple_only)
        for cost in range(COST_LIMIT):
            for assignments in remaining_levels:
                levels.append((cost, assignments))
                if len(levels) > 1 or not all(map(self._integers.is_vacuous, assignments)):
                    break
            if not levels or self._budget.is_exhausted:
                return
            for level_cost, assignments in levels:
                yield from self._iter_level_templates(assignments, cost - level_cost)

    def _iter_level_templates(self, assignments: Sequence[Assignment], cost: int) -> Iterator[ModelTemplate]:
        """Yields the templates over the `assignments` of one level whose other costs add up to `cost`."""
        for dimension_rank, dimension in enumerate(self._dimensions):
            dimension_cost = dimension_rank
            if dimension_rank > 0 and (self._functions or self._integers.symbols):
                dimension_cost += 1
            for assignment_rank, assignment in enumerate(assignments):
                assignment_cost = int(math.log2(1 + assignment_rank / 2))
                remaining_cost = cost - dimension_cost - assignment_cost
                if remaining_cost < 0:
                    break
                factor = VACUOUS_COST_FACTOR if self._integers.is_vacuous(assignment) else 1
                if remaining_cost % factor == 0:
                    yield from self._iter_structure_templates(dimension, assignment, remaining_cost // factor)
            if dimension_rank == 0 and cost == AXIS_PER_ENTRY_COST and self._structures.is_trivial:
                yield from self._iter_axis_per_entry_templates(assignments[0])

    def _iter_structure_templates(self, dimension: int, assignment: Assignment, cost: int) -> Iterator[ModelTemplate]:
        """Yields the templates with this `dimension` and `assignment` whose structure and families have this `cost`."""
        if self._structures.is_trivial:
            yield from self._iter_family_templates(dimension, assignment, cost)
            return
        for family_cost in range(cost + 1):
            for template in self._iter_family_templates(dimension, assignment, family_cost):
                yield from self._structures.iter_templates(template, cost - family_cost, family_cost)

    def _fix_integers(self, dimension: int, assignment: Assignment) -> Witness:
        """Returns the fixed values with this `dimension`, the integers of `assignment`, and its dimensions."""
        values = {**self._fixed.values, **{symbol: make_number(value) for symbol, value in assignment.items()}}
        fixed = replace(self._fixed, dimension=dimension, values=values, condition=None)
        if not self._spaces:
            return fixed
        evaluator, dimensions = Evaluator(fixed), {}
        for space in self._spaces:
            with suppress(UndecidedError, SizeLimitError):  # grounding rejects a wrong dimension
                dimensions[space.name] = min(max(evaluator.compute_value(space.dimension), 1), MAX_DIMENSION)
        return replace(fixed, dimensions={**dimensions, **fixed.dimensions})

    def _iter_family_templates(self, dimension: int, assignment: Assignment, cost: int) -> Iterator[ModelTemplate]:
        """Yields the templates with this `dimension` and `assignment` whose families have the total `cost`."""
        is_long = max(assignment.values(), default=0) >= MIN_LONG_SEQUENCE_LENGTH
        if cost > MAX_FAMILY_COST * len(self._functions):
            return
        fixed = self._fix_integers(dimension, assignment)
        separate_choices = islice(self._iter_choices(self._functions, fixed, cost), MAX_CHOICES_PER_COST)
        for choice in chain(separate_choices, self._iter_common_rate_choices(fixed, cost)):
            template = self._build_template(fixed, assignment, choice)
            if is_long and self._sequences and not self._unbounded_sequences:
                yield replace(template, eventually_constant=self._sequences, horizon=SHORT_HORIZON)
            yield template

    def _iter_axis_per_entry_templates(self, assignment: Assignment) -> Iterator[ModelTemplate]:
        """Yields the template whose dimension is the largest integer of `assignment`, if all functions are tables."""
        dimension = max(assignment.values(), default=0)
        has_only_tables = all(map(_has_only_indices, self._functions)) and not self._unbounded_sequences
        if has_only_tables and dimension >= MIN_AXIS_PER_ENTRY_DIMENSION and dimension in self._dimensions:
            yield self._build_template(self._fix_integers(dimension, assignment), assignment, {})

    def _build_template(self, fixed: Witness, assignment: Assignment, choice: FamilyChoice) -> ModelTemplate:
        """Returns the template with the values `fixed`, which include `assignment`, and the families of `choice`."""
        recurrences = {
            sequence: recurrence
            for sequence, recurrence in self._recurrences.items()
            if choice.get(sequence) is Family.RECURRENCE
        }
        families = {
            function: family
            for function, family in choice.items()
            if family not in (Family.RECURRENCE, Family.EVENTUALLY_CONSTANT)
        }
        eventually_constant = frozenset(
            sequence
            for sequence in map(get_owner, self._unbounded_sequences)
            if sequence not in recurrences and families.get(sequence) not in CLOSED_FORM_FAMILIES
        )
        largest_integer = max([0, *assignment.values(), *self._integers.fixed_values.values()])
        horizon = min(largest_integer, MAX_HORIZON_BASE) + HORIZON_MARGIN
        return ModelTemplate(fixed, families, eventually_constant, recurrences, horizon)

    def _get_options(self, function: Term, fixed: Witness) -> list[FamilyOption]:
        """Returns the options for `function` in the dimensions of `fixed`; none if it is always a table."""
        assert isinstance(function.sort, Arrow)
        is_unbounded = function in self._unbounded_sequences
        if _has_only_indices(function):
            return get_sequence_options(function.sort, function in self._recurrences) if is_unbounded else []
        companion = get_derivative_or_projection(function)
        if companion in self._quantified_symbols:
            companion_use = CompanionUse.EVERYWHERE
        elif companion in self._open_symbols:
            companion_use = CompanionUse.AT_POINTS
        else:
            companion_use = CompanionUse.NOWHERE
        is_quantified = is_unbounded or not self._quantified_symbols.isdisjoint((function, companion))
        dimension = max(get_argument_dimensions(function, fixed).values(), default=1)
        options = get_function_options(function.sort, dimension, is_quantified, companion_use)
        if self._simple_only:
            return [option for option in options if option.family not in PIECEWISE_FAMILIES]
        return options

    def _iter_choices(self, functions: Sequence[Term], fixed: Witness, cost: int) -> Iterator[FamilyChoice]:
        """Yields the choices of a family for each of `functions`, in the dimensions of `fixed`, with this `cost`.

        The sequences that have recurrences share one decision: either all recurrences are computed, or none is.
        """
        decisions: list[tuple[list[Term], list[FamilyOption]]] = []
        recurrent_sequences: list[Term] = []
        for function in functions:
            if not (options := self._get_options(function, fixed)):
                continue
            if function not in self._recurrences:
                decisions.append(([function], options))
                continue
            if not recurrent_sequences:
                decisions.append((recurrent_sequences, options))
            recurrent_sequences.append(function)

        def extend_choice(position: int, remaining_cost: int) -> Iterator[FamilyChoice]:
            if position == len(decisions):
                if remaining_cost == 0:
                    yield {}
                return
            if remaining_cost > MAX_FAMILY_COST * (len(decisions) - position) or not self._budget.charge(CHOICE_WORK):
                return
            group, options = decisions[position]
            for option in options:
                if option.cost <= remaining_cost:
                    for rest in extend_choice(position + 1, remaining_cost - option.cost):
                        yield dict.fromkeys(group, option.family) | rest

        return extend_choice(0, cost)

    def _iter_common_rate_choices(self, fixed: Witness, cost: int) -> Iterator[FamilyChoice]:
        """Yields choices with this `cost` and one closed form for all unbounded sequences, for implicit recurrences."""
        if not self._has_implicit_recurrence:
            return
        sequences = [
            function
            for function in self._functions
            if function in self._unbounded_sequences and _has_only_indices(function)
        ]
        if any(get_result_sort(sequence) == INT for sequence in sequences):
            return
        other_functions = [function for function in self._functions if function not in sequences]
        for option in COMMON_RATE_OPTIONS:
            if option.cost <= cost:
                choices = self._iter_choices(other_functions, fixed, cost - option.cost)
                for choice in islice(choices, MAX_COMMON_RATE_CHOICES):
                    yield choice | dict.fromkeys(sequences, option.family)


def _has_only_indices(function: Term) -> bool:
    """Returns whether every parameter of the symbol `function` is an integer or an outcome."""
    return isinstance(function.sort, Arrow) and len(get_index_positions(function.sort)) == len(function.sort.parameters)
