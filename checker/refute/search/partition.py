"""Splits a list of constraints by the symbols that they share."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from functools import cache

from checker.kernel.sorts import INT
from checker.kernel.terms import Term, make_symbol
from checker.refute.constraints import find_named_spaces, is_random_symbol
from checker.theories.companions import get_owner

type Constraints = tuple[Term, ...]

MAX_LOCAL_SYMBOL_USES = 12  # a symbol in more constraints is a hub, through which a core does not grow
MAX_CORE_RADIUS = 3


@cache
def _get_linking_symbols(constraint: Term) -> frozenset[Term]:
    """Returns the symbols of `constraint`, with each gradient or projection replaced by its owner.

    Further symbols stand for its named spaces and for the probability space.
    """
    spaces = [f"#space {space}" for space in find_named_spaces(constraint)]
    if any(map(is_random_symbol, constraint.symbols)):
        spaces.append("#probability space")
    return frozenset([*map(get_owner, constraint.symbols), *[make_symbol(name, INT) for name in spaces]])


def split_components(
    assumptions: Sequence[Term], goal: Sequence[Term], fixed_symbols: Container[Term]
) -> list[Constraints]:
    """Returns the constraints of `assumptions` and `goal` in components that share only `fixed_symbols`.

    The first component has all of `goal`, and is empty if `goal` is. Each keeps the order of its constraints.
    """
    constraints = list(dict.fromkeys([*assumptions, *goal]))
    indices_by_symbol: dict[Term, list[int]] = {}
    for index, constraint in enumerate(constraints):
        for symbol in _get_linking_symbols(constraint):
            if symbol not in fixed_symbols:
                indices_by_symbol.setdefault(symbol, []).append(index)
    visited: set[int] = set()

    def collect_component(queue: list[int]) -> Constraints:
        visited.update(queue)
        for index in queue:  # breadth first: the loop extends `queue`
            for symbol in _get_linking_symbols(constraints[index]):
                neighbours = [other for other in indices_by_symbol.pop(symbol, ()) if other not in visited]
                visited.update(neighbours)
                queue += neighbours
        return tuple(constraints[index] for index in sorted(queue))

    goal_set = set(goal)
    components = [collect_component([index for index, constraint in enumerate(constraints) if constraint in goal_set])]
    for index in range(len(constraints)):
        if index not in visited:
            components.append(collect_component([index]))
    return components


def iter_cores(component: Sequence[Term], goal: Sequence[Term]) -> Iterator[Constraints]:
    """Yields growing subsets of `component`, up to half of it: the constraints on the hubs and symbols near `goal`."""
    use_counts = Counter(symbol for constraint in component for symbol in _get_linking_symbols(constraint))
    hubs = {symbol for symbol, count in use_counts.items() if count > MAX_LOCAL_SYMBOL_USES}
    nearby = set[Term]().union(*map(_get_linking_symbols, goal)) - hubs
    previous_size = 0
    for _ in range(MAX_CORE_RADIUS):
        allowed = nearby | hubs
        core = tuple(
            constraint
            for constraint in component
            if _get_linking_symbols(constraint) <= allowed or constraint.op == "has_dimension"
        )
        if previous_size < len(core) <= len(component) // 2:
            previous_size = len(core)
            yield core
        adjacent = [symbols for symbols in map(_get_linking_symbols, component) if not nearby.isdisjoint(symbols)]
        nearby = nearby.union(*adjacent) - hubs
