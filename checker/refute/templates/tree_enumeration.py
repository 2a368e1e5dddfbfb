"""Enumerates probability trees by cost, with partitions under which the assumed independence and ranges hold."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations, combinations_with_replacement, islice
from random import Random

from checker.evaluate import UndecidedError
from checker.evaluate.evaluator import Environment, Value
from checker.evaluate.scalars import Truth, make_value_term
from checker.evaluate.witness import get_result_sort
from checker.kernel.errors import SizeLimitError
from checker.kernel.polynomials import get_term_key
from checker.kernel.sorts import INT, PARTITION
from checker.kernel.terms import Rational, Term
from checker.logic.destructors import flatten_operands
from checker.refute.constraints import has_notion, is_notion, is_random_symbol
from checker.refute.templates.cells import CELLS
from checker.refute.templates.grounding import OPERATION_WORK, GroundingEvaluator
from checker.refute.templates.template import ModelTemplate
from checker.refute.templates.trees import Entry, Labels, Tree, Weighting, are_independent, make_labels
from checker.solvers.budget import WorkBudget
from checker.theories.notions import match_notion
from checker.theories.probability import FILTRATION

# The cost of each branching: where levels serve a filtration or independence, and where only the size matters.
LEVELLED_BRANCHING_COSTS = frozendict(
    {(): 0, (2,): 0, (2, 2): 1, (3,): 2, (2, 3): 4, (3, 2): 4, (2, 2, 2): 4, (3, 3): 6}
)
FLAT_BRANCHING_COSTS = frozendict({(): 0, (2,): 0, (3,): 1, (4,): 3, (6,): 5})
OTHER_WEIGHTS_COST = 1  # of unknown weights; or of equal ones, where an index is not assumed to be uniform
CONSTANT_INDEX_COST = 2  # of more than one outcome, where each random index has only one value
UNIFORM_INDEX_COST = 2  # of unknown weights, where an index is assumed to be uniform
DEPENDENT_LEVELS_COST = 2  # of unknown weights at each node, where independence is assumed
UNLABELLED_COST = 3  # of leaving independence and ranges to the search for numbers
LABELLING_COSTS = (0, 1, 2, 2, 3, 3)  # by seed
SPARE_LEVEL_COST = 4
OUTCOMES_PER_COST = 4  # of a tree that has one level for each draw
MAX_OUTCOMES = 16
MAX_SCHEDULES = 12
MAX_FILTRATION_INDICES = 6
LABELLING_WORK = 10  # for each entry, outcome and seed

_PROBE_TREE = Tree((2,))


@dataclass
class Usage:
    """How constraints use randomness once the integers are fixed.

    `indices` are those at which a filtration is read, and `limits` the bounds on entries of random integers.
    `independences` has the entries in the three partitions of each assumed independence, and `refinements` those in
    the coarse and the fine one of each assumed measurability.
    """

    filtrations: set[Term] = field(default_factory=set)
    indices: set[int] = field(default_factory=set)
    sigma_algebras: dict[Entry, None] = field(default_factory=dict)
    limits: dict[Entry, dict[str, int]] = field(default_factory=dict)
    independences: list[list[list[Entry]]] = field(default_factory=list)
    refinements: list[list[list[Entry]]] = field(default_factory=list)
    has_uniform_index: bool = False

    @property
    def ranges(self) -> dict[Entry, range]:
        """The values of each entry that has both limits."""
        ranges = {
            entry: range(ends["lower"], ends["upper"] + 1) for entry, ends in self.limits.items() if len(ends) == 2
        }
        return {entry: values for entry, values in ranges.items() if values}


class _Probe(GroundingEvaluator):
    """Grounds `constraint` on two outcomes that no sigma-algebra distinguishes, and adds what it reads to `usage`."""

    def __init__(self, template: ModelTemplate, constraint: Term, usage: Usage) -> None:
        super().__init__(replace(template, tree=_PROBE_TREE), constraint)
        self._usage = usage
        self._entries: list[Entry] = []

    def resolve_random_entry(self, entry: Entry, outcomes: Sequence[int]) -> Value:
        symbol, arguments = entry
        self._entries.append(entry)
        if symbol.sort == FILTRATION:
            self._usage.filtrations.add(symbol)
            self._usage.indices.add(arguments[0])
        elif symbol.sort == PARTITION:
            self._usage.sigma_algebras[entry] = None
        return super().resolve_random_entry(entry, outcomes)

    def decide_notion(self, formula: Term, environment: Environment) -> Truth | None:
        notion = match_notion(formula)
        self._usage.has_uniform_index |= is_notion(formula, "uniform")
        if not notion or notion.name not in ("independent", "measurable"):
            return super().decide_notion(formula, environment)
        operands = []
        for partition in notion.arguments:
            self._entries, self.cached_values = [], {}
            self.compute_value(partition, environment)(1, 2)
            operands.append(list(dict.fromkeys(self._entries)))
        if self.is_assumed:
            (self._usage.independences if notion.name == "independent" else self._usage.refinements).append(operands)
        return True

    def record_limits(self, formula: Term) -> None:
        """Records the bounds on random integers among the conjuncts of the ground `formula`."""
        for conjunct in flatten_operands(formula, "and"):
            if conjunct.op not in ("le", "lt", "ge", "gt"):
                continue
            smaller, larger = conjunct.args if conjunct.op in ("le", "lt") else reversed(conjunct.args)
            gap = conjunct.op in ("lt", "gt")
            for end, unknown, bound, sign in (("lower", larger, smaller, 1), ("upper", smaller, larger, -1)):
                cell = CELLS.get(unknown)
                if cell and unknown.sort == INT and type(bound.data) is int and is_random_symbol(cell.source):
                    ends = self._usage.limits.setdefault((cell.source, cell.arguments[:-1]), {})
                    limit = bound.data + sign * gap
                    ends[end] = sign * max(sign * limit, sign * ends.get(end, limit))


def probe_usage(constraints: Sequence[Term], template: ModelTemplate, budget: WorkBudget) -> Usage:
    """Returns the usage of `constraints` at the integers of `template`. The work is charged to `budget`."""
    usage = Usage()
    for constraint in constraints:
        has_structure = has_notion(constraint, "independent") or any(
            symbol.sort in (FILTRATION, PARTITION) or (is_random_symbol(symbol) and get_result_sort(symbol) == INT)
            for symbol in constraint.symbols
        )
        if has_structure:
            probe = _Probe(template, constraint, usage)
            work_limit = probe.remaining_work
            with suppress(UndecidedError, SizeLimitError):
                probe.record_limits(make_value_term(probe.compute_value(constraint)))
            budget.charge(OPERATION_WORK * (work_limit - probe.remaining_work))
    usage.indices = {index for index in usage.indices if 0 <= index <= template.horizon}
    return usage


class TreeEnumerator:
    """The trees for `usage`. With `fixed_weights` they have one level, with those. `budget` is charged the work."""

    def __init__(self, usage: Usage, fixed_weights: tuple[Rational, ...], budget: WorkBudget) -> None:
        self._usage = usage
        self._fixed_weights = fixed_weights
        self._budget = budget
        self._trees_by_cost: dict[int, list[Tree]] = {}
        self._seen: set[Tree] = set()

    def get_trees(self, cost: int) -> list[Tree]:
        """Returns the trees that have this `cost`, and none of the costs of earlier calls."""
        if cost not in self._trees_by_cost:
            trees = [tree for tree in dict.fromkeys(self._iter_trees(cost)) if tree not in self._seen]
            self._seen.update(trees)
            self._trees_by_cost[cost] = trees
        return self._trees_by_cost[cost]

    def _iter_trees(self, cost: int) -> Iterator[Tree]:
        """Yields the trees whose branching, weighting, schedule and labelling have the total `cost`."""
        usage = self._usage
        for shape_cost, shape in self._iter_shapes():
            for rank, schedule in enumerate(_get_schedules(usage.indices, len(shape.branching))):
                labelling_cost = cost - shape_cost - int(math.log2(1 + rank / 2))
                for seed, seed_cost in enumerate(LABELLING_COSTS):
                    if seed_cost == labelling_cost:
                        yield self._label_tree(shape, schedule, seed, usage)
                if labelling_cost == UNLABELLED_COST and shape.branching:
                    yield self._label_tree(shape, schedule, 0, replace(usage, limits={}, independences=[]))

    def _iter_shapes(self) -> Iterator[tuple[int, Tree]]:
        """Yields each tree that has only its branching and its weights, after its cost."""
        usage = self._usage
        if self._fixed_weights:
            count = len(self._fixed_weights)
            yield 0, Tree((count,), fixed_weights=self._fixed_weights) if count > 1 else Tree()
            return
        has_levels = usage.filtrations or usage.sigma_algebras or usage.independences or usage.ranges
        index_cost = CONSTANT_INDEX_COST * (set(map(len, usage.ranges.values())) == {1})
        prefers_unknown = bool(usage.ranges) and not usage.has_uniform_index
        for branching, cost in (_get_branching_costs(usage) if has_levels else FLAT_BRANCHING_COSTS).items():
            if not branching:
                yield cost, Tree()
                continue
            size_cost = cost + index_cost
            yield size_cost + OTHER_WEIGHTS_COST * prefers_unknown, Tree(branching)
            unknown_cost = (
                size_cost + OTHER_WEIGHTS_COST * (not prefers_unknown) + UNIFORM_INDEX_COST * usage.has_uniform_index
            )
            if usage.independences and len(branching) > 1:
                yield unknown_cost, Tree(branching, Weighting.BY_LEVEL)
                unknown_cost += DEPENDENT_LEVELS_COST
            yield unknown_cost, Tree(branching, Weighting.BY_NODE)

    def _label_tree(self, shape: Tree, schedule: tuple[int, ...], seed: int, usage: Usage) -> Tree:
        """Returns `shape` with this `schedule`, and with the labels that `seed` selects for `usage`."""
        random = Random(seed)
        schedules = {}
        for rank, filtration in enumerate(sorted(usage.filtrations, key=get_term_key)):
            lag = random.choice((-1, 1)) if rank and seed else 0
            schedules[filtration] = tuple(max(index + lag, 0) for index in schedule)
        labeller = _Labeller(replace(shape, schedules=frozendict(schedules)), schedule, usage)
        self._budget.charge(LABELLING_WORK * len(labeller.labels) * len(shape.paths))
        return labeller.choose_labels(random if seed else None)


def _get_branching_costs(usage: Usage) -> dict[tuple[int, ...], int]:
    """Returns the cost of each branching: low with a level for each draw in `usage`, and high with more levels."""
    independent = {entry for operands in usage.independences for entry in operands[0] + operands[1]}
    draw_count = max(
        len(usage.indices),
        len(usage.sigma_algebras),
        len(usage.ranges),
        sum(symbol.sort != FILTRATION for symbol, _ in independent),
    )
    costs = {
        branching: cost + SPARE_LEVEL_COST * max(len(branching) - draw_count - 1, 0)
        for branching, cost in LEVELLED_BRANCHING_COSTS.items()
    }
    for branching in ((2,) * draw_count, tuple(map(len, usage.ranges.values()))):
        if min(branching, default=0) > 1 and math.prod(branching) <= MAX_OUTCOMES:
            costs[branching] = min(costs.get(branching, MAX_OUTCOMES), math.prod(branching) // OUTCOMES_PER_COST)
    return costs


def _get_schedules(indices: Iterable[int], level_count: int) -> list[tuple[int, ...]]:
    """Returns the indices at which a filtration that is read at `indices` may learn `level_count` levels.

    First come those that learn one level at a time, between the first and the last index that is read.
    """
    if not (ordered := sorted(indices)):
        return [()]
    options = [*ordered[:MAX_FILTRATION_INDICES], ordered[-1] + 1]

    def get_rank(schedule: tuple[int, ...]) -> tuple[int, int, int]:
        return (
            -len(set(schedule)),
            schedule.count(options[0]) + schedule.count(options[-1]),
            -schedule.count(options[1]),
        )

    return list(islice(sorted(combinations_with_replacement(options, level_count), key=get_rank), MAX_SCHEDULES))


class _Labeller:
    """Greedily chooses partitions of `tree`, which has this `schedule`, that satisfy `usage`. All start as trivial."""

    def __init__(self, tree: Tree, schedule: tuple[int, ...], usage: Usage) -> None:
        self._tree = tree
        self._schedule = schedule
        self._usage = usage
        self._ranges = usage.ranges
        self._trivial = tree.label_levels(())
        independent = [entry for operands in usage.independences for operand in operands for entry in operand]
        entries = [*usage.sigma_algebras, *self._ranges, *independent]
        self.labels = {entry: self._trivial for entry in entries if entry[0].sort != FILTRATION}

    def choose_labels(self, random: Random | None) -> Tree:
        """Returns the tree with a partition for each entry. Without `random`, each takes the next unused level."""
        entries = list(reversed(self.labels))
        if random:
            random.shuffle(entries)
        for is_refining in (False, True):
            for entry in entries:
                options = self._get_options(entry)
                if random:
                    options = [] if is_refining and random.getrandbits(1) else random.sample(options, len(options))
                self._refine_entry(entry, options, is_refining)
        return replace(self._tree, labels=frozendict(self.labels), ranges=frozendict(self._ranges))

    def _get_options(self, entry: Entry) -> list[Labels]:
        """Returns the partitions by one level, and by the parity of two. Those that are news at `entry` come first."""
        tree, (_, arguments) = self._tree, entry
        levels = list(reversed(range(len(tree.branching))))
        groups = [*((level,) for level in levels), *combinations(levels, 2)]
        use_counts = list(self.labels.values()).count

        def label_group(group: tuple[int, ...]) -> Labels:
            modulus = min(tree.branching[level] for level in group)
            return make_labels(sum(path[level] for level in group) % modulus for path in tree.paths)

        def get_rank(group: tuple[int, ...]) -> tuple[int, int, int]:
            delay = 0
            if self._schedule and arguments and type(arguments[0]) is int:
                delay = abs(self._schedule[group[0]] - arguments[0] - 1)
            return delay, use_counts(label_group(group)), len(group)

        return list(map(label_group, sorted(groups, key=get_rank)))

    def _refine_entry(self, entry: Entry, options: Sequence[Labels], is_refining: bool) -> None:
        """Joins to the partition of `entry` the first permitted one of `options`, or each one if `is_refining`."""
        if is_refining and entry in self._usage.sigma_algebras:
            return
        for option in options:
            previous = self.labels[entry]
            self.labels[entry] = joined = make_labels(zip(previous, option, strict=True))
            is_too_fine = is_refining and entry in self._ranges and max(joined) >= len(self._ranges[entry])
            if is_too_fine or not self._is_consistent(entry):
                self.labels[entry] = previous
            elif not is_refining:
                return

    def _is_consistent(self, entry: Entry) -> bool:
        """Returns whether the independences and the refinements that mention `entry` hold."""
        is_independent = partial(are_independent, self._tree.generic_weights)
        for operands in self._usage.independences:
            if any(entry in operand for operand in operands) and not is_independent(*map(self._join_labels, operands)):
                return False
        return all(
            self._join_labels([entry, *fine]) == self._join_labels(fine)
            for coarse, fine in self._usage.refinements
            if entry in coarse and not any(other in self.labels for other in fine)
        )

    def _join_labels(self, entries: Sequence[Entry]) -> Labels:
        """Returns the common refinement of the partitions of `entries`."""
        discrete = range(len(self._trivial))
        partitions = [self.labels.get(entry) or self._tree.get_labels(entry) or discrete for entry in entries]
        return make_labels(zip(self._trivial, *partitions, strict=True))
