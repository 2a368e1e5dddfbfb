"""The unknowns of a template. A cell is a scalar symbol for one component of the value of a symbol or a coefficient.

Generated names enter the keys of terms, which order the unknowns: changing one changes the witnesses found.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from checker.evaluate import Witness, scalars
from checker.evaluate.evaluator import Value
from checker.evaluate.witness import get_index_positions, get_result_sort
from checker.kernel.polynomials import get_term_key
from checker.kernel.sorts import INT, REAL, Arrow, Sort, get_carrier_sort, get_spaces
from checker.kernel.terms import Term, abstract_symbols, make_symbol
from checker.refute.constraints import collect_symbols
from checker.refute.templates.families import CLOSED_FORM_FAMILIES, Family
from checker.refute.templates.formulas import BREAKPOINT_COEFFICIENTS, make_member
from checker.theories.companions import get_companion, get_owner
from checker.theories.derivatives import find_variable_position
from checker.theories.gradients import make_gradient_symbol

type Component = tuple[int, ...]  # () for a scalar, (row,) in a vector, and (row, column) in a matrix


class Cell(NamedTuple):
    """The `component` of the value of the symbol `source` at `arguments`, which may be terms in other cells."""

    source: Term
    arguments: tuple[Value, ...]
    component: Component


class Coefficient(NamedTuple):
    """The coefficient called `name` in the formula of `function`."""

    function: Term
    name: str


class Parameters(NamedTuple):
    """The `symbols` for a function's parameters, split into `indices` of its coefficients and formula `arguments`."""

    symbols: list[Term]
    indices: list[Term]
    arguments: list[Term]


# What each generated symbol stands for. Like the interned terms, these last for the life of the process.
CELLS: dict[Term, Cell] = {}
COEFFICIENTS: dict[Term, Coefficient] = {}


def get_derivative_or_projection(owner: Term) -> Term | None:
    """Returns the symbol whose formula goes with that of `owner`: its gradient, derivative or projection, or None."""
    return get_companion(owner) if find_variable_position(owner) is None else make_gradient_symbol(owner)


def get_argument_dimensions(function: Term, fixed: Witness) -> frozendict[str, int]:
    """Returns the dimension in `fixed` of each space of the parameters of the symbol `function`."""
    assert isinstance(function.sort, Arrow)
    return frozendict(
        {space: fixed.get_dimension(space) for sort in function.sort.parameters for space in get_spaces(sort)}
    )


@cache
def make_cell(source: Term, arguments: tuple[Value, ...], component: Component) -> Term:
    """Returns the unknown for `component` of the symbol `source` at `arguments`, and registers it in `CELLS`."""
    argument_keys = [scalars.make_value_term(entry).key for entry in scalars.get_entries(arguments)]
    sort = INT if get_result_sort(source) == INT else REAL
    unknown = make_symbol(f"{source.name}{argument_keys}{component}{source.key}", sort)
    CELLS[unknown] = Cell(source, arguments, component)
    return unknown


def make_parameters(function: Term, family: Family) -> Parameters:
    """Returns symbols for the parameters of `function` in `family`. A closed form has its first index as argument."""
    assert isinstance(function.sort, Arrow)
    symbols = [
        make_symbol(f"?p{position}", get_carrier_sort(sort)) for position, sort in enumerate(function.sort.parameters)
    ]
    indices = [symbols[position] for position in get_index_positions(function.sort)]
    if family in CLOSED_FORM_FAMILIES:
        indices = indices[1:]
    return Parameters(symbols, indices, [parameter for parameter in symbols if parameter not in indices])


@cache
def make_family_lambda(function: Term, family: Family, dimensions: frozendict[str, int]) -> Term:
    """Returns the lambda of `function` in `family` and `dimensions`, and registers its `COEFFICIENTS`.

    `function` may be a gradient or a projection, which shares the coefficients of its owner.
    """
    owner = get_owner(function)
    parameters = make_parameters(function, family)
    index_sorts = tuple(index.sort for index in parameters.indices)

    def make_coefficient(name: str, sort: Sort) -> Term:
        coefficient = make_symbol(f"{name} of {owner.name} {owner.key}", Arrow(index_sorts, sort))
        COEFFICIENTS[coefficient] = Coefficient(owner, name)
        return coefficient(*parameters.indices)

    value, companion = make_member(family, get_result_sort(owner), parameters.arguments, dimensions, make_coefficient)
    return abstract_symbols(parameters.symbols, value if function is owner or companion is None else companion)


def is_breakpoint(unknown: Term) -> bool:
    """Returns whether `unknown` is a cell of a coefficient at which the formula of a set changes its case."""
    cell = CELLS.get(unknown)
    return (
        cell is not None and cell.source in COEFFICIENTS and COEFFICIENTS[cell.source].name in BREAKPOINT_COEFFICIENTS
    )


@cache
def find_nested_unknowns(unknown: Term) -> frozenset[Term]:
    """Returns `unknown`, and the unknowns at any depth in the arguments of its cell."""
    nested = {unknown}
    if unknown in CELLS:
        for entry in scalars.get_entries(CELLS[unknown].arguments):
            if isinstance(entry, Term):
                nested.update(*map(find_nested_unknowns, entry.symbols))
    return frozenset(nested)


def collect_cells(formulas: Sequence[Term]) -> list[Term]:
    """Returns the cells of the ground `formulas`, with those nested in arguments, ordered by key."""
    unknowns = {nested for unknown in collect_symbols(formulas) for nested in find_nested_unknowns(unknown)}
    return sorted(filter(CELLS.__contains__, unknowns), key=get_term_key)
