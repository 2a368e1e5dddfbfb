"""Probability trees: the finite probability spaces of templates.

An outcome is a path from the root, with one branch at each level. A filtration learns each level at some index. A
random value has a cell for each outcome, or one for each block of a partition that makes it independent of others.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import product

from checker.evaluate.evaluator import Value
from checker.evaluate.scalars import Scalar, add_scalars, subtract_scalars
from checker.kernel.sorts import INT, PARTITION, REAL, Arrow
from checker.kernel.terms import Rational, Term, make_op, make_symbol
from checker.refute.templates.cells import make_cell
from checker.theories.probability import FILTRATION

type Labels = tuple[int, ...]  # a partition, as the block of each outcome; blocks are numbered in order from 0
type Entry = tuple[Term, tuple[Value, ...]]  # a random symbol or a sigma-algebra, and its arguments but the outcomes

BRANCH_PROBABILITY = make_symbol("#branch_probability", Arrow((INT,), REAL))  # the source of the cells of weights


class Weighting(StrEnum):
    UNIFORM = "equal weights"
    BY_LEVEL = "independent levels"
    BY_NODE = "unknown weights"


@dataclass(frozen=True)
class Tree:
    """A tree with `branching[level]` children at each node of a level, and the `fixed_weights` or else a `weighting`.

    `schedules` has, for each filtration, the ascending indices at which it learns the levels. An entry of `labels` is
    constant on those blocks; if it is in `ranges` too, its blocks take the integers of that range in turn.
    """

    branching: tuple[int, ...] = ()
    weighting: Weighting = Weighting.UNIFORM
    schedules: frozendict[Term, tuple[int, ...]] = frozendict()
    labels: frozendict[Entry, Labels] = frozendict()
    ranges: frozendict[Entry, range] = frozendict()
    fixed_weights: tuple[Rational, ...] = ()

    @cached_property
    def paths(self) -> list[tuple[int, ...]]:
        """The branches that lead to each outcome."""
        return list(product(*map(range, self.branching)))

    def label_levels(self, levels: Sequence[int]) -> Labels:
        """Returns the partition that distinguishes outcomes by their branches at `levels`."""
        return make_labels(tuple(path[level] for level in levels) for path in self.paths)

    def get_labels(self, entry: Entry) -> Labels | None:
        """Returns the partition of `entry`, or None if it is a random value that has a cell for each outcome."""
        symbol, arguments = entry
        if symbol.sort == FILTRATION:
            level_count = sum(index <= arguments[0] for index in self.schedules.get(symbol, ()))
            return _label_prefixes(self.branching, level_count)
        return self.labels.get(entry, _label_prefixes(self.branching, 0) if symbol.sort == PARTITION else None)

    def get_integer(self, entry: Entry, outcome: int) -> int:
        """Returns the value at `outcome` of `entry`, which is in `ranges`."""
        values = self.ranges[entry]
        return values[self.labels[entry][outcome - 1] % len(values)]

    @cached_property
    def factors(self) -> list[list[Scalar]]:
        """For each outcome, numbers or terms in cells whose product is its weight."""
        if self.weighting is Weighting.UNIFORM:
            return [[weight] for weight in self.fixed_weights or [Fraction(1, len(self.paths))] * len(self.paths)]
        return [[self._get_branch_probability(path, level) for level in range(len(path))] for path in self.paths]

    def _get_branch_probability(self, path: tuple[int, ...], level: int) -> Scalar:
        """Returns the conditional probability of the branch of `path` at `level`: a cell, or 1 minus the others."""
        node = path[:level] if self.weighting is Weighting.BY_NODE else ()
        cells = [make_cell(BRANCH_PROBABILITY, (level, *node), (child,)) for child in range(self.branching[level] - 1)]
        return cells[path[level]] if path[level] < len(cells) else subtract_scalars(1, add_scalars(cells))

    def make_constraints(self) -> list[Term]:
        """Returns the ground constraints under which all weights are positive."""
        unknown = (factor for factors in self.factors for factor in factors if isinstance(factor, Term))
        return [make_op("gt", factor, 0) for factor in dict.fromkeys(unknown)]

    @cached_property
    def generic_weights(self) -> tuple[Rational, ...]:
        """Multiples of weights under which partitions are independent only if they are for all values of the cells."""
        if self.weighting is Weighting.BY_NODE:
            return tuple(outcome**3 + 1 for outcome in range(len(self.paths)))
        if self.weighting is Weighting.BY_LEVEL:
            return tuple(
                math.prod((level + 2) ** branch + branch for level, branch in enumerate(path)) for path in self.paths
            )
        return self.fixed_weights or (1,) * len(self.paths)

    def __str__(self) -> str:
        parts = [f"{' x '.join(map(str, self.branching)) or 1} outcomes with {self.weighting}"]
        parts += [f"{symbol.name} refines at {list(indices)}" for symbol, indices in self.schedules.items() if indices]
        for (symbol, arguments), labels in self.labels.items():
            parts.append(f"{symbol.name}{list(arguments) or ''} has the blocks {''.join(map(str, labels))}")
        return ", ".join(parts)


def make_labels(keys: Iterable[Hashable]) -> Labels:
    """Returns the partition in which two outcomes share a block if their `keys` are equal."""
    blocks: dict[Hashable, int] = {}
    return tuple([blocks.setdefault(key, len(blocks)) for key in keys])


@lru_cache(maxsize=256)
def _label_prefixes(branching: tuple[int, ...], level_count: int) -> Labels:
    """Returns the partition by the first `level_count` levels of the tree with this `branching`."""
    return Tree(branching).label_levels(range(level_count))


@lru_cache(maxsize=1 << 14)
def are_independent(weights: tuple[Rational, ...], left: Labels, right: Labels, given: Labels) -> bool:
    """Returns whether the partitions `left` and `right` are independent under `weights` in each block of `given`."""
    masses: Counter[tuple[int | None, int | None, int]] = Counter()
    for weight, first, second, block in zip(weights, left, right, given, strict=True):
        for key in product((first, None), (second, None), (block,)):
            masses[key] += weight  # type: ignore[assignment]
    return all(
        mass * masses[None, None, block] == masses[first, None, block] * masses[None, second, block]
        for (first, second, block), mass in masses.items()
    )
