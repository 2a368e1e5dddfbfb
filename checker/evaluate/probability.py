"""Means, independence and filtrations on a finite probability space, whose outcomes are the integers from 1."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any

from checker.evaluate.reals import UndecidedError
from checker.evaluate.scalars import (
    Scalar,
    Truth,
    add_scalars,
    combine_truths,
    compare_scalars,
    compute_dot_product,
    divide_scalars,
    map_entries,
    multiply_scalars,
    negate_truth,
    select_branch,
)
from checker.kernel.terms import Term

type Partition = Callable[[int, int], Truth]  # whether two outcomes share a cell
type Relation = list[list[Truth]]  # a partition as a table, in which row and column i belong to the outcome i + 1


def tabulate_partition(partition: Partition, outcome_count: int) -> Relation:
    """Returns the table of `partition` on `outcome_count` outcomes."""
    outcomes = range(1, outcome_count + 1)
    return [[partition(first, second) for second in outcomes] for first in outcomes]


def compute_cells(partition: Partition, outcome_count: int) -> list[tuple[int, ...]] | None:
    """Returns the cells of `partition` on `outcome_count` outcomes in order, or None unless it is an equivalence.

    Raises `UndecidedError` if it depends on unknowns.
    """
    relation = tabulate_partition(partition, outcome_count)
    if any(isinstance(truth, Term) for row in relation for truth in row):
        raise UndecidedError("a partition depends on a quantified variable")
    cells = [tuple(outcome for outcome, truth in enumerate(row, 1) if truth) for row in relation]
    for outcome, cell in enumerate(cells, 1):
        if outcome not in cell or any(cells[member - 1] != cell for member in cell):
            return None
    return list(dict.fromkeys(cells))


def is_refinement(coarse: Partition, fine: Partition, outcome_count: int) -> bool:
    """Returns whether `coarse` and `fine` are equivalences, and each cell of `fine` lies in a cell of `coarse`."""
    coarse_cells, fine_cells = compute_cells(coarse, outcome_count), compute_cells(fine, outcome_count)
    if not coarse_cells or not fine_cells:
        return False
    return all(coarse(cell[0], member) for cell in fine_cells for member in cell)


def _mask_weight(weight: Scalar, *tests: Truth) -> Scalar:
    """Returns `weight` if all `tests` hold, and otherwise 0."""
    masked: Scalar = select_branch(combine_truths(True, tests), lambda: weight, lambda: 0)
    return masked


def compute_mean(
    weights: Sequence[Scalar], tests: Sequence[Truth], get_value: Callable[[int], Any], is_normalised: bool = False
) -> Any:
    """Returns the mean under `weights` of `get_value(outcome)`, over the outcomes whose `tests` hold.

    `is_normalised` says that the weights of those add up to 1.
    """
    members = [outcome for outcome, test in enumerate(tests, 1) if test is not False]
    masses = [_mask_weight(weights[outcome - 1], tests[outcome - 1]) for outcome in members]
    total_mass = 1 if is_normalised else add_scalars(masses)

    def compute_entry_mean(*entries: Scalar) -> Scalar:
        if all(entry == entries[0] for entry in entries):
            return entries[0]
        return divide_scalars(compute_dot_product(masses, entries), total_mass)

    return map_entries(compute_entry_mean, *map(get_value, members))


def decide_independence(weights: Sequence[Scalar], left: Relation, right: Relation, given: Relation) -> Truth:
    """Returns whether the equivalences `left` and `right` are independent under `weights`, in each cell of `given`.

    That is P(A B G) P(G) = P(A G) P(B G) for all cells A, B and G of these three.
    """

    def compute_mass(*events: Sequence[Truth]) -> Scalar:
        return add_scalars(map(_mask_weight, weights, *events, strict=True))

    def iter_equations() -> Iterator[Truth]:
        for first, second in product(range(len(weights)), repeat=2):
            cell = given[first]
            if cell[second] is False:
                continue
            joint = multiply_scalars(compute_mass(left[first], right[second], cell), compute_mass(cell))
            separate = multiply_scalars(compute_mass(left[first], cell), compute_mass(right[second], cell))
            yield combine_truths(False, [negate_truth(cell[second]), compare_scalars("eq", joint, separate)])

    return combine_truths(True, iter_equations())
