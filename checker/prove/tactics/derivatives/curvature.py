"""Proves convexity and smoothness from the second derivative along a line.

The goal is g(x, y) >= 0, where g and its first derivative in y are 0 at y = x. By the mean value theorem, twice, it
suffices that the second derivative of g(x, x + t p) in t is not negative.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import permutations
from typing import NamedTuple

from checker.kernel.derivatives import differentiate_term
from checker.kernel.errors import RuleError
from checker.kernel.normal import expand_term, negate_formula, normalize_term
from checker.kernel.polynomials import get_term_key
from checker.kernel.rules import (
    Proof,
    assume_formula,
    combine_facts,
    eliminate_existential,
    instantiate_axiom,
    resolve_opposites,
)
from checker.kernel.sorts import REAL, is_vector
from checker.kernel.terms import (
    ONE,
    TRUE,
    ZERO,
    Term,
    abstract_symbols,
    make_lambda,
    make_op,
    substitute_symbols,
)
from checker.logic.binders import instantiate_binder
from checker.prove.core.branch import Branch
from checker.prove.core.context import instantiate_cached
from checker.prove.core.derived_rules import discharge_premises, generalize_proof, split_conjunction
from checker.prove.core.formulas import get_left_side
from checker.prove.tactics.derivatives.cases import refute_condition
from checker.prove.tactics.derivatives.quadratic_forms import prove_form_nonnegative
from checker.prove.tactics.search import ProofSearch


class _Line(NamedTuple):
    """The goal at `point` + t `direction`, as the lambda `value` of t, with its derivatives `slope` and `curvature`.

    `point` and `direction` are fresh symbols, which stand for the `start` of the goal and for its `end` - `start`.
    """

    start: Term
    end: Term
    point: Term
    direction: Term
    value: Term
    slope: Term
    curvature: Term


def prove_by_curvature(search: ProofSearch, branch: Branch, negated_goal: Proof, split_depth: int) -> Proof | None:
    """Returns a refutation of `negated_goal`, the strict inequality -g(x, y) > 0, or None."""
    goal = negate_formula(negated_goal.conclusion)
    if not (line := next(_generate_lines(branch, get_left_side(goal)), None)):
        return None
    child = branch.fork_for_subgoal()
    if line.point in line.curvature.symbols:
        proof = _integrate_twice(search, child, line, split_depth)
    else:
        proof = prove_form_nonnegative(search, child, line.value(ONE), line.point, line.direction, split_depth)
    if not proof or proof.conclusion.op != "ge":
        return None
    for name, value in ((line.point, line.start), (line.direction, line.end - line.start)):
        proof = _substitute_symbol(proof, name, value)
    return resolve_opposites(proof, negated_goal) if proof.conclusion is goal else None


def _substitute_symbol(proof: Proof, name: Term, value: Term) -> Proof:
    """Returns the conclusion of `proof` with `value` for the symbol `name`, which no hypothesis has."""
    return instantiate_cached(generalize_proof(name, proof), value) if name in proof.conclusion.symbols else proof


def _differentiate_function(function: Term) -> Term:
    return make_lambda(normalize_term(differentiate_term(function.args[0]).value), REAL)


def _generate_lines(branch: Branch, side: Term) -> Iterator[_Line]:
    """Yields the lines between two vector symbols at whose start `side` is 0, and whose curvature is local."""
    context = branch.context
    vectors = sorted((symbol for symbol in side.symbols if is_vector(symbol.sort)), key=get_term_key)
    for start, end in permutations(vectors, 2):
        if start.sort != end.sort or expand_term(substitute_symbols(side, {end: start})):
            continue
        point, direction = context.make_fresh_symbol("x", start.sort), context.make_fresh_symbol("p", start.sort)
        time = context.make_fresh_symbol("t", REAL)
        moved = point + time * direction
        value = normalize_term(abstract_symbols([time], substitute_symbols(side, {start: point, end: moved})))
        with suppress(RuleError):  # an operator has no differentiation rule
            slope = _differentiate_function(value)
            curvature = _differentiate_function(slope)
            context.budget.spend(len(expand_term(curvature.args[0])))
            shifted = substitute_symbols(normalize_term(curvature(ZERO)), {point: moved})
            if normalize_term(shifted) is normalize_term(curvature(time)):
                yield _Line(start, end, point, direction, value, slope, curvature)


def _integrate_twice(search: ProofSearch, branch: Branch, line: _Line, split_depth: int) -> Proof | None:
    """Returns that the value of `line` at 1 is not negative, or None."""
    form = prove_form_nonnegative(search, branch, line.curvature(ZERO), line.point, line.direction, split_depth)
    is_flat = normalize_term(make_op("eq", line.slope(ZERO), 0))
    if not form or form.conclusion.op != "ge":
        return None
    flatness = search.prove_goal(branch, is_flat, split_depth) if is_flat.op == "eq" else None
    if not flatness and is_flat is not TRUE:
        return None

    def prove_curvature(_: Branch, time: Term) -> Proof:
        return _substitute_symbol(form, line.point, line.point + time * line.direction)

    def prove_slope(child: Branch, time: Term) -> Proof | None:
        increase = _prove_increase(search, child, line.slope, time, prove_curvature, split_depth)
        return combine_facts([(1, [increase], ())], [(flatness, ONE)]) if increase and flatness else increase

    return _prove_increase(search, branch, line.value, ONE, prove_slope, split_depth)


def _prove_increase(
    search: ProofSearch,
    branch: Branch,
    function: Term,
    end: Term,
    prove_slope: Callable[[Branch, Term], Proof | None],
    split_depth: int,
) -> Proof | None:
    """Returns `function`(`end`) - `function`(0) >= 0 for a positive `end`, or None.

    `prove_slope(child, t)` returns that the derivative at t is not negative, where `child` has 0 < t.
    """
    axiom = instantiate_axiom("mean_value", [ZERO, end, function])
    existence = discharge_premises(axiom, partial(refute_condition, search, branch, split_depth=split_depth))
    if not existence or existence.conclusion.op != "exists":
        return None
    time = branch.context.make_fresh_symbol("t", REAL)
    *bounds, equality = split_conjunction(assume_formula(instantiate_binder(existence.conclusion, time)))
    child = branch.fork()
    child.add_facts(bounds, 1)
    slope = prove_slope(child, time)
    length = child.signs.prove_formula(normalize_term(make_op("gt", end, 0)))
    if not slope or not length or slope.conclusion.op != "ge" or equality.conclusion.op != "eq":
        return None
    factors = [slope] if end is ONE else [slope, length]
    increase = combine_facts([(1, factors, ())], [(equality, ONE)])
    return None if time in increase.conclusion.symbols else eliminate_existential(existence, time, increase)
