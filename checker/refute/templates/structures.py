"""The structure of a template: its probability tree, its declared norms, the bounds of its finite sets, and so on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import product

from checker.evaluate import Witness
from checker.evaluate.norms import NormKind, make_norm_pair
from checker.evaluate.witness import get_result_sort
from checker.kernel.sorts import PARTITION, Arrow, get_spaces, is_matrix
from checker.kernel.terms import Rational, Term, iter_subterms, make_lambda, make_number
from checker.logic.traversal import has_operator
from checker.refute.constraints import collect_symbols, is_finite_set, is_random_symbol
from checker.refute.templates.template import BLOCK_SIZE, ModelTemplate
from checker.refute.templates.tree_enumeration import TreeEnumerator, probe_usage
from checker.solvers.budget import WorkBudget
from checker.theories.finite_sets import make_bound_symbol, match_bound_symbol
from checker.theories.norms import is_norm_symbol, match_norm_assumption
from checker.theories.probability import FILTRATION

type _Values = dict[Term, Term]
type _NormCosts = frozendict[tuple[NormKind, Rational], int]

# By kind and scale: on a line, where all kinds coincide, and otherwise.
LINE_NORM_COSTS: _NormCosts = frozendict(
    {(NormKind.EUCLIDEAN, 1): 0, (NormKind.EUCLIDEAN, 2): 0, (NormKind.EUCLIDEAN, Fraction(1, 2)): 0}
)
NORM_COSTS: _NormCosts = frozendict(
    {
        (NormKind.ONE, 1): 0,
        (NormKind.SUP, 1): 0,
        (NormKind.EUCLIDEAN, 1): 1,
        (NormKind.ONE, 2): 3,
        (NormKind.SUP, Fraction(1, 2)): 3,
    }
)
SET_MARGIN_COSTS = frozendict({1: 0, 3: 2, 7: 4})  # by how far the bound of a set exceeds the largest integer
SET_CONSTANT_COST = 1  # of a bound that exceeds the integer literals too
MAX_SET_BOUND = 40
DENSE_MATRIX_COST = 1


def is_structure_symbol(symbol: Term) -> bool:
    """Returns whether `symbol` takes its value from the structure of a template, and not from a family."""
    return (
        symbol.sort in (FILTRATION, PARTITION)
        or is_finite_set(symbol)
        or is_norm_symbol(symbol)
        or match_bound_symbol(symbol) is not None
    )


class StructureEnumerator:
    """The structures for the symbols of `constraints` that have no value in `fixed`. `budget` is charged the work.

    If `is_trivial`, there is only one, which adds nothing to a template.
    """

    def __init__(self, constraints: Sequence[Term], fixed: Witness, budget: WorkBudget) -> None:
        self._constraints = constraints
        self._budget = budget
        symbols = collect_symbols(constraints)
        self.is_random = any(map(is_random_symbol, symbols))
        self._sets = [symbol for symbol in symbols if is_finite_set(symbol) and symbol not in fixed.values]
        pairs = map(match_norm_assumption, constraints) if any(map(is_norm_symbol, symbols)) else ()
        self._norms = [pair for pair in pairs if pair and pair[0] not in fixed.values]
        self._matrix_spaces = {
            space for sort in map(get_result_sort, symbols) if is_matrix(sort) for space in get_spaces(sort)
        }
        self._has_eigenvalues = bool(self._matrix_spaces) and any(
            has_operator(constraint, "rayleigh") for constraint in constraints
        )
        if not self._has_eigenvalues:
            self._matrix_spaces.discard("")
        self.is_trivial = not (self.is_random or self._sets or self._norms or self._matrix_spaces)
        self._trees: dict[tuple[Term, ...], TreeEnumerator] = {}  # by the values of the integers
        literals = iter_subterms(*constraints) if self._sets else ()
        self._largest_literal = max(
            (term.data for term in literals if type(term.data) is int and term.data < MAX_SET_BOUND), default=0
        )

    def iter_templates(self, template: ModelTemplate, cost: int, surcharge: int) -> Iterator[ModelTemplate]:
        """Yields `template` with each structure that has this `cost`, to which several outcomes add `surcharge`."""
        if all(template.fixed.get_dimension(space) <= BLOCK_SIZE for space in self._matrix_spaces):
            yield from self._iter_extensions(template, cost, surcharge)
            return
        yield from self._iter_extensions(replace(template, has_sparse_matrices=True), cost, surcharge)
        if not self._has_eigenvalues:
            yield from self._iter_extensions(template, cost - DENSE_MATRIX_COST, surcharge)

    def _iter_extensions(self, template: ModelTemplate, cost: int, surcharge: int) -> Iterator[ModelTemplate]:
        """Yields `template` with each choice of norms, set bounds and a tree; see `iter_templates` for the costs."""
        fixed = template.fixed
        for (norm_cost, norms), (set_cost, bound) in product(self._iter_norms(fixed), self._iter_set_bounds(fixed)):
            tree_cost = cost - norm_cost - set_cost
            if tree_cost < 0 or (tree_cost and not self.is_random):
                continue
            values = {**fixed.values, **norms, **dict(_make_bound_value(symbol, bound) for symbol in self._sets)}
            extended = replace(
                template, fixed=replace(fixed, values=values), horizon=max(template.horizon, bound), set_bound=bound
            )
            if not self.is_random:
                yield extended
                continue
            key = tuple(fixed.values.values())
            if key not in self._trees:
                usage = probe_usage(self._constraints, extended, self._budget)
                self._trees[key] = TreeEnumerator(usage, fixed.weights, self._budget)
            for extra_cost in dict.fromkeys([0, surcharge]):
                for tree in self._trees[key].get_trees(tree_cost - extra_cost):
                    if extra_cost == (surcharge if tree.branching else 0):
                        yield replace(extended, tree=tree)

    def _iter_norms(self, fixed: Witness) -> Iterator[tuple[int, _Values]]:
        """Yields a cost, and values for all declared norms and their duals in the dimensions of `fixed`."""
        if not self._norms:
            yield 0, {}
            return
        spaces = [get_spaces(norm.sort.parameters[0])[0] for norm, _ in self._norms if isinstance(norm.sort, Arrow)]
        is_line = all(fixed.get_dimension(space) == 1 for space in spaces)
        for (kind, scale), cost in (LINE_NORM_COSTS if is_line else NORM_COSTS).items():
            values: _Values = {}
            for symbols, space in zip(self._norms, spaces, strict=True):
                values.update(zip(symbols, make_norm_pair(space, fixed.get_dimension(space), kind, scale), strict=True))
            yield cost, values

    def _iter_set_bounds(self, fixed: Witness) -> Iterator[tuple[int, int]]:
        """Yields a cost, and a bound for all finite sets that exceeds the integers of `fixed`."""
        if not self._sets:
            yield 0, 0
            return
        largest = max([0, *[value.data for value in fixed.values.values() if type(value.data) is int]])
        for margin, cost in SET_MARGIN_COSTS.items():
            yield cost, min(largest + margin, MAX_SET_BOUND)
        if self._largest_literal > largest:
            yield SET_CONSTANT_COST, self._largest_literal + 1


def _make_bound_value(finite_set: Term, bound: int) -> tuple[Term, Term]:
    """Returns the bound symbol of `finite_set`, and the value that is `bound` at all its indices."""
    symbol, value = make_bound_symbol(finite_set), make_number(bound)
    return symbol, make_lambda(value, *symbol.sort.parameters) if isinstance(symbol.sort, Arrow) else value
