"""Presolve: removes the columns and block entries whose weight is 0 in every solution."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from checker.prove.arithmetic.blocks import Block
from checker.prove.arithmetic.columns import Column
from checker.prove.core.context import ProverContext

ENTRIES_PER_WORK = 8


class _Entry(NamedTuple):
    """A position in the lower triangle of a block's matrix."""

    block: Block
    row_index: int
    column_index: int


def prune_columns(columns: Sequence[Column]) -> list[Column]:
    """Return the `columns` that remain when those with a monomial that no other can cancel are removed, repeatedly."""
    positive_columns: dict[int, list[Column]] = defaultdict(list)
    negative_columns: dict[int, list[Column]] = defaultdict(list)
    for column in columns:
        for monomial, coefficient in column.polynomial.items():
            if coefficient > 0 or column.is_free:
                positive_columns[monomial].append(column)
            if coefficient < 0 or column.is_free:
                negative_columns[monomial].append(column)
    remaining = dict.fromkeys(columns)
    worklist = [*positive_columns, *negative_columns]
    while worklist:
        monomial = worklist.pop()
        positive = positive_columns[monomial] = [column for column in positive_columns[monomial] if column in remaining]
        negative = negative_columns[monomial] = [column for column in negative_columns[monomial] if column in remaining]
        has_one_free_column = len(positive) == 1 and positive == negative
        if not positive or not negative or has_one_free_column:
            for column in positive or negative:
                del remaining[column]
                worklist += [other for other in column.polynomial if other != monomial]
    return list(remaining)


def prune_program(
    columns: Sequence[Column], blocks: Sequence[Block], context: ProverContext
) -> tuple[list[Column], list[Block]]:
    """Return the `columns` that can have a weight, and the usable parts of `blocks`, split into independent blocks.

    The work is charged to `context`.
    """
    entries = _make_entry_columns(blocks, context)
    entry_columns = list(entries)
    while True:
        remaining = prune_columns([*columns, *entry_columns])
        columns = [column for column in remaining if column not in entries]
        remaining_entries = {column: entries[column] for column in remaining if column in entries}
        # In a positive semidefinite matrix, a 0 on the diagonal makes its row and its column 0.
        diagonal = {(block, i) for block, i, j in remaining_entries.values() if i == j}
        previous_count = len(entry_columns)
        entry_columns = [
            column
            for column, (block, i, j) in remaining_entries.items()
            if (block, i) in diagonal and (block, j) in diagonal
        ]
        if len(entry_columns) == previous_count:
            break

    edges: dict[Block, list[tuple[int, int]]] = defaultdict(list)
    for block, i, j in map(entries.__getitem__, entry_columns):
        if i != j:
            edges[block].append((i, j))
    components = [block.select_basis(indices) for block in blocks for indices in _find_components(edges[block])]
    # A basis element with no off-diagonal entry still has its own square.
    isolated = diagonal - {(block, index) for block in blocks for edge in edges[block] for index in edge}
    singletons = [
        block.select_basis([index])
        for block in blocks
        for index in range(len(block.basis))
        if (block, index) in isolated
    ]
    return columns, components + singletons


def _make_entry_columns(blocks: Sequence[Block], context: ProverContext) -> dict[Column, _Entry]:
    """Return a column for each entry of `blocks`, free unless it is on the diagonal. Charges work to `context`."""
    entries = {}
    for block in blocks:
        context.budget.spend(len(block.basis) ** 2 // ENTRIES_PER_WORK)
        for i in range(len(block.basis)):
            for j in range(i + 1):
                column = Column(block.expand_entry(i, j), block.factor.scope, (), 0, is_strict=False, is_free=i != j)
                entries[column] = _Entry(block, i, j)
    return entries


def _find_components(edges: Sequence[tuple[int, int]]) -> list[list[int]]:
    """Return the sorted vertices of each connected component of the graph with `edges`."""
    components: dict[int, list[int]] = {}
    for source, target in edges:
        first, second = components.setdefault(source, [source]), components.setdefault(target, [target])
        if first is not second:
            first += second
            components.update(dict.fromkeys(second, first))
    distinct = {id(component): component for component in components.values()}
    return [sorted(component) for component in distinct.values()]
