"""The order in which methods are tried on a goal."""

from collections.abc import Iterator
from functools import partial

from checker.logic.traversal import has_operator
from checker.prove.tactics.calculus.algebra import (
    cancel_root_squares,
    clear_denominator,
    eliminate_root,
    find_outer_atoms,
    find_squared_root,
    has_compound_atom,
    prove_by_coefficients,
    prove_by_factors,
    prove_termwise,
)
from checker.prove.tactics.calculus.approximations import prove_by_approximation, take_exponentials, take_logarithms
from checker.prove.tactics.calculus.derivatives import prove_by_monotonicity
from checker.prove.tactics.calculus.enclosures import prove_by_enclosure
from checker.prove.tactics.calculus.goals import Goal, Method
from checker.prove.tactics.calculus.identities import expand_atoms, merge_logarithms, select_rewrite, split_maximum
from checker.prove.tactics.calculus.splitting import bisect_interval, split_at_critical_point, split_at_zero
from checker.prove.tactics.calculus.variables import change_variable


def select_methods(goal: Goal) -> Iterator[Method]:
    """Yields the methods for `goal`, cheapest first. A simplification that applies is the last one."""
    polynomial, cell = goal.polynomial, goal.cell
    if not cell.intervals:
        yield prove_by_enclosure
    if simplification := _select_simplification(goal):
        yield simplification
        return
    if cell.estimate_sign(polynomial) == 0:
        yield expand_atoms
    yield prove_termwise
    yield prove_by_factors
    intervals = cell.free_intervals
    for interval in intervals:
        if not has_compound_atom(polynomial, interval.variable):
            yield partial(prove_by_coefficients, interval=interval)
    if cell.intervals:
        yield prove_by_enclosure
    is_algebraic = not any(atom.symbols for atom in find_outer_atoms(polynomial, "exp", "log", "max"))
    roots = find_outer_atoms(polynomial, "sqrt")
    if roots and (is_algebraic or has_operator(roots[0], "exp", "log")):
        yield partial(eliminate_root, root=roots[0])
    is_univariate = len(cell.intervals) == 1
    if is_univariate and is_algebraic:
        yield partial(bisect_interval, interval=intervals[0])
        return
    yield take_logarithms
    for method in (prove_by_monotonicity, split_at_zero, split_at_critical_point):
        for interval in intervals:
            yield partial(method, interval=interval)
    for interval in intervals:
        yield partial(change_variable, interval=interval)
    yield split_maximum
    yield take_exponentials
    if any(not interval.lower or not interval.upper for interval in intervals):
        yield merge_logarithms
    yield prove_by_approximation
    if is_univariate:
        yield partial(bisect_interval, interval=intervals[0])


def _select_simplification(goal: Goal) -> Method | None:
    """Returns a method that replaces `goal` by an equivalent and simpler one, or None."""
    if rewrite := select_rewrite(goal):
        return rewrite
    if find_outer_atoms(goal.polynomial, "div"):
        return clear_denominator
    root = find_squared_root(goal.polynomial)
    return partial(cancel_root_squares, root=root) if root else None
