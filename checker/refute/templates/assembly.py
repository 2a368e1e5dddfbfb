"""Assembles a witness from a template and the values of its cells."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import permutations

from checker.evaluate import (
    Evaluator,
    Number,
    Real,
    UndecidedError,
    Witness,
    compute_sign,
    make_default_value,
    make_value_literal,
    scalars,
)
from checker.evaluate.evaluator import Value
from checker.evaluate.scalars import Scalar
from checker.evaluate.witness import OUTCOME_INDEX, Index, get_index_positions, get_result_sort
from checker.kernel.normal import normalize_term
from checker.kernel.sorts import BOOL, OUTCOME_SORT, PARTITION, Arrow, Sort
from checker.kernel.terms import (
    FALSE,
    TRUE,
    Rational,
    Term,
    abstract_symbols,
    apply_lambda,
    join_terms,
    make_op,
)
from checker.refute.constraints import is_finite_set
from checker.refute.templates.cells import (
    CELLS,
    COEFFICIENTS,
    Component,
    get_argument_dimensions,
    get_derivative_or_projection,
    make_parameters,
)
from checker.refute.templates.definitions import Recurrence
from checker.refute.templates.families import Family
from checker.refute.templates.formulas import is_syntactic_zero, make_member
from checker.refute.templates.template import ModelTemplate
from checker.refute.templates.trees import BRANCH_PROBABILITY, Tree
from checker.theories.companions import get_owner

type Solution = Mapping[Term, Number]  # exact values by unknown
type _Bodies = dict[Index, Term]  # the body of a function at each index, in the symbols of `make_parameters`


def assemble_witness(template: ModelTemplate, solution: Solution) -> Witness:
    """Returns the witness that extends `template` to each symbol that has a family, or a cell in `solution`."""
    cell_values = _CellValues(template.fixed, solution)
    values, entries = dict(template.fixed.values), dict(template.fixed.entries)
    weights = template.fixed.weights
    if tree := template.tree:
        weights = cell_values.compute_weights(tree)
        cell_values.fill_blocks(tree)
        for symbol in (*tree.schedules, *[symbol for symbol, _ in tree.labels if symbol.sort == PARTITION]):
            values[symbol], entries[symbol] = _make_partition_value(symbol, tree)

    bodies_by_function: dict[Term, _Bodies] = {}
    for source in cell_values.tables:
        if not isinstance(source.sort, Arrow):
            values[source] = cell_values.make_value(source, ())
        elif is_finite_set(source):
            values[source], entries[source] = _make_set_value(source, cell_values, template.horizon)
        elif source not in COEFFICIENTS and source is not BRANCH_PROBABILITY:
            bodies_by_function[source] = _make_table_bodies(source, cell_values)
    for function, family in template.families.items():
        if family is not Family.TABLE:
            bodies_by_function |= _make_family_bodies(function, family, cell_values)
    for function, bodies in bodies_by_function.items():
        if function not in template.fixed.values:
            values[function], entries[function] = _make_function_value(function, template, bodies)

    for sequence, recurrence in template.recurrences.items():
        values.pop(sequence, None)  # the order of `values` is the order of evaluation
        values[sequence] = recurrence.rule
        entries[sequence] = {
            index: value
            for index, value in entries.get(sequence, {}).items()
            if not _is_computed_entry(recurrence, index, template.fixed)
        }
    entries = {function: table for function, table in entries.items() if table}
    return replace(template.fixed, values=values, entries=entries, weights=weights)


class _CellValues:
    """The numbers of `solution` in the dimensions of `fixed`. `tables` has them by symbol, arguments and component."""

    def __init__(self, fixed: Witness, solution: Solution) -> None:
        self.fixed = fixed
        self.tables: dict[Term, dict[tuple[Value, ...], dict[Component, Number]]] = {}
        literals = {unknown: scalars.make_value_term(value) for unknown, value in solution.items()}
        self._evaluator = Evaluator(Witness(fixed.dimension, literals, dimensions=fixed.dimensions))
        for unknown, value in solution.items():
            if cell := CELLS.get(unknown):
                arguments = self._compute_values(cell.arguments)
                self.tables.setdefault(cell.source, {}).setdefault(arguments, {})[cell.component] = value

    def _compute_values(self, value: Value) -> Value:
        """Returns the scalar or tuple `value` with numbers in place of its terms in cells."""
        return scalars.map_entries(lambda entry: self._evaluator.compute_value(scalars.make_value_term(entry)), value)

    def compute_weights(self, tree: Tree) -> tuple[Rational, ...]:
        """Returns the weights of `tree`. Raises `UndecidedError` unless they are positive and rational."""
        weights = tuple(math.prod(self._compute_values(tuple(factors))) for factors in tree.factors)
        if any(isinstance(weight, Real) or weight <= 0 for weight in weights):
            raise UndecidedError("a weight is not a positive rational number")
        return weights

    def fill_blocks(self, tree: Tree) -> None:
        """Adds the values of the labelled entries of `tree` at all outcomes, of which only one per block has cells."""
        for entry, labels in tree.labels.items():
            source, arguments = entry
            if source.sort == PARTITION or not all(map(self._is_known, scalars.get_entries(arguments))):
                continue
            table, arguments = self.tables.setdefault(source, {}), self._compute_values(arguments)
            for outcome, block in enumerate(labels, 1):
                components = table.get((*arguments, labels.index(block) + 1), {})
                table[*arguments, outcome] = (
                    {(): tree.get_integer(entry, outcome)} if entry in tree.ranges else components
                )

    def _is_known(self, value: Scalar) -> bool:
        return not isinstance(value, Term) or value.symbols <= self._evaluator.witness.values.keys()

    def make_value(self, source: Term, arguments: tuple[Value, ...]) -> Term:
        """Returns the literal value of the symbol `source` at `arguments`. A component that has no cell is 0."""
        components = self.tables.get(source, {}).get(arguments, {})
        sort = get_result_sort(source)
        return make_value_literal(self._evaluator.build_value(sort, lambda at: components.get(at, 0)), sort)


def _make_partition_value(symbol: Term, tree: Tree) -> tuple[Term, dict[Index, Term]]:
    """Returns the lambda and the entries of the filtration or sigma-algebra `symbol` in `tree`.

    The lambda distinguishes all outcomes, and the entries join those that share a cell.
    """
    assert isinstance(symbol.sort, Arrow)
    *_, first, second = parameters = make_parameters(symbol, Family.TABLE).symbols
    indices = (
        [(index,) for index in range(max(tree.schedules[symbol], default=0))] if symbol in tree.schedules else [()]
    )
    entries = {}
    for index in indices:
        blocks = enumerate(tree.get_labels((symbol, index)) or (), 1)
        for (outcome, block), (other, other_block) in permutations(blocks, 2):
            if block == other_block:
                entries[*index, outcome, other] = TRUE
    are_equal = make_op("eq", OUTCOME_INDEX(first), OUTCOME_INDEX(second))
    return abstract_symbols(parameters, are_equal, sorts=symbol.sort.parameters), entries


def _make_set_value(finite_set: Term, cell_values: _CellValues, horizon: int) -> tuple[Term, dict[Index, Term]]:
    """Returns the lambda and the entries of `finite_set`. A sequence of sets is constant from `horizon` on."""
    assert isinstance(finite_set.sort, Arrow)
    members = {index: compute_sign(cell[()]) > 0 for index, cell in sorted(cell_values.tables[finite_set].items())}
    parameters = make_parameters(finite_set, Family.TABLE).symbols
    last_members = [index[1:] for index, is_member in members.items() if is_member and index[:-1][:1] == (horizon,)]
    default = join_terms("or", [_make_index_test(parameters[1:], index) for index in last_members], FALSE)
    entries = {(first, *index): FALSE for first in range(horizon) for index in last_members}
    entries |= {index: TRUE for index, is_member in members.items() if is_member}
    return abstract_symbols(parameters, default, sorts=finite_set.sort.parameters), entries


def _make_index_test(parameters: Sequence[Term], index: Index) -> Term:
    """Returns that the integers or outcomes `parameters` have the values `index`."""
    integers = [OUTCOME_INDEX(parameter) if parameter.sort == OUTCOME_SORT else parameter for parameter in parameters]
    return join_terms("and", [make_op("eq", *pair) for pair in zip(integers, index, strict=True)], TRUE)


def _make_table_bodies(function: Term, cell_values: _CellValues) -> _Bodies:
    """Returns the bodies of the table `function`: conditionals over the arguments that it has in `cell_values`."""
    parameters = make_parameters(function, Family.TABLE)
    bodies: _Bodies = {}
    for arguments in cell_values.tables[function]:
        argument_values = dict(zip(parameters.symbols, arguments, strict=True))
        index = tuple(argument_values[parameter] for parameter in parameters.indices)
        value = cell_values.make_value(function, arguments)
        if bodies.setdefault(index, value) is not value:
            tests = [
                make_op("eq", parameter, make_value_literal(argument_values[parameter], parameter.sort))
                for parameter in parameters.arguments
            ]
            bodies[index] = make_op("if", join_terms("and", tests, TRUE), value, bodies[index])
    return bodies


def _make_family_bodies(function: Term, family: Family, cell_values: _CellValues) -> dict[Term, _Bodies]:
    """Returns the bodies of `function` and of its companion: the formula of `family`, with `cell_values` in it."""
    coefficients = {
        coefficient.name: symbol
        for symbol, coefficient in COEFFICIENTS.items()
        if coefficient.function is function and symbol in cell_values.tables
    }

    def get_coefficient(index: Index, name: str, sort: Sort) -> Term:
        return cell_values.make_value(coefficients[name], index) if name in coefficients else make_default_value(sort)

    parameters = make_parameters(function, family)
    companion = get_derivative_or_projection(function)
    result_sort = get_result_sort(function)
    indices = {index for symbol in coefficients.values() for index in cell_values.tables[symbol]}
    bodies_by_function: dict[Term, _Bodies] = {}
    dimensions = get_argument_dimensions(function, cell_values.fixed)
    for index in indices or [(0,) * len(parameters.indices)]:
        member = make_member(family, result_sort, parameters.arguments, dimensions, partial(get_coefficient, index))
        bodies_by_function.setdefault(function, {})[index] = member.value
        if companion and member.companion:
            bodies_by_function.setdefault(companion, {})[index] = member.companion
    return bodies_by_function


def _make_function_value(function: Term, template: ModelTemplate, bodies: _Bodies) -> tuple[Term, dict[Index, Term]]:
    """Returns the lambda and the overriding entries of `function`, which has these `bodies` under `template`."""
    sort = function.sort
    assert isinstance(sort, Arrow)
    family = template.get_family(function)
    parameters = make_parameters(function, family)
    make_function = partial(abstract_symbols, parameters.symbols, sorts=sort.parameters)
    bodies = dict(sorted(bodies.items()))

    # Entries are keyed by all integer parameters, which the index of a closed form's coefficients is not.
    if not parameters.indices or len(parameters.indices) < len(get_index_positions(sort)):
        return make_function(_make_index_cases(parameters.indices, bodies, sort.result)), {}
    if get_owner(function) in template.eventually_constant:
        last_bodies = {index[1:]: body for index, body in bodies.items() if index[0] == template.horizon}
        default = _make_index_cases(parameters.indices[1:], last_bodies, sort.result)
    elif family is not Family.TABLE and len(set(bodies.values())) == 1:
        return make_function(next(iter(bodies.values()))), {}
    else:
        default = make_default_value(sort.result)
    normal_default = normalize_term(default)
    entries = {
        index: make_function(body) if parameters.arguments else body
        for index, body in bodies.items()
        if not _is_default(body, normal_default)
    }
    return make_function(default), entries


def _make_index_cases(index_parameters: Sequence[Term], bodies: _Bodies, sort: Sort) -> Term:
    """Returns a conditional of this `sort` that selects from `bodies` by the values of `index_parameters`.

    The first body is the default, and the only one if `sort` is bool, for which there is no conditional.
    """
    result = next(iter(bodies.values()), make_default_value(sort))
    if sort == BOOL:
        return result
    for index, body in bodies.items():
        if body is not result:
            result = make_op("if", _make_index_test(index_parameters, index), body, result)
    return result


def _is_default(body: Term, normal_default: Term) -> bool:
    """Returns whether `body` is known to equal the normalised term `normal_default`."""
    return normalize_term(body) is normal_default or (is_syntactic_zero(body) and is_syntactic_zero(normal_default))


def _is_computed_entry(recurrence: Recurrence, index: Index, fixed: Witness) -> bool:
    """Returns whether the values in `fixed` make the guard of `recurrence` true at `index`."""
    guard, _, _ = apply_lambda(
        recurrence.rule, *map(make_value_literal, index, recurrence.rule.data.sorts, strict=True)
    ).args
    return guard.symbols <= fixed.values.keys() and Evaluator(fixed).compute_value(guard) is True
