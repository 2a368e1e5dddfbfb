"""Case splits of a cell, and substitution of equal values in a goal."""

from checker.kernel.normal import normalize_term
from checker.kernel.rules import Proof, assume_formula, combine_facts, eliminate_disjunction, instantiate_axiom
from checker.kernel.sorts import REAL
from checker.kernel.terms import ONE, Term, abstract_symbols, make_symbol
from checker.logic.traversal import replace_subterms
from checker.prove.core.derived_rules import apply_congruence, discharge_hypotheses, prove_excluded_middle
from checker.prove.tactics.calculus.cells import LOWER, UPPER, Bound, Interval
from checker.prove.tactics.calculus.goals import (
    Goal,
    InequalityProver,
    assume_bound,
    conclude_literal,
    evaluate_at,
    make_product,
)

_PLACEHOLDER = make_symbol("#argument", REAL)


def prove_by_substitution(
    prover: InequalityProver, goal: Goal, atom: Term, value: Term, equality: Proof
) -> Proof | None:
    """Returns a proof of `goal` from that with `value` for `atom`, given the `equality` `atom` = `value`; or None."""
    value, context = normalize_term(value), replace_subterms(goal.term, {atom: _PLACEHOLDER})
    if not (result := prover.prove_inequality(evaluate_at(context, _PLACEHOLDER, value), goal.strict, goal.cell)):
        return None
    congruence = apply_congruence(atom, value, abstract_symbols([_PLACEHOLDER], context), equality)
    return conclude_literal(goal.formula, [make_product(result)], [(congruence, ONE)])


def prove_on_interval(prover: InequalityProver, goal: Goal, interval: Interval) -> Proof | None:
    """Returns a proof of `goal` with `interval` as the range of its variable, or None."""
    result = prover.prove_inequality(goal.polynomial, goal.strict, goal.cell.replace_interval(interval))
    return result.proof if result else None


def split_interval(prover: InequalityProver, goal: Goal, interval: Interval, point: Term) -> Proof | None:
    """Returns a proof of `goal` from its cases on the two closed sides of `point` in `interval`, or None."""
    bound = Bound(normalize_term(point), False)
    below = prove_on_interval(prover, goal, interval.replace_bound(UPPER, bound))
    above = below and prove_on_interval(prover, goal, interval.replace_bound(LOWER, bound))
    if not below or not above:
        return None
    is_below = assume_bound(interval.variable, UPPER, bound).proof.conclusion
    above = discharge_hypotheses([weaken_bound(interval.variable, LOWER, bound.value)], above)
    return eliminate_disjunction(prove_excluded_middle(is_below), [above, below])


def weaken_bound(variable: Term, side: int, value: Term) -> Proof:
    """Returns the closed bound `value` of `variable` on `side`, from the strict one as a hypothesis."""
    closed, strict = (assume_bound(variable, side, Bound(value, is_strict)) for is_strict in (False, True))
    return conclude_literal(closed.proof.conclusion, [make_product(strict)])


def prove_at_endpoint(
    prover: InequalityProver, goal: Goal, variable: Term, side: int, value: Term, interior: Proof
) -> Proof | None:
    """Returns a proof of `goal` from the closed bound `value` of `variable` on `side`, or None.

    `interior` proves `goal` from the strict bound.
    """
    trichotomy = instantiate_axiom("trichotomy", [variable - value])
    above, below, equality = map(assume_formula, trichotomy.conclusion.args)
    if not (at_endpoint := prove_by_substitution(prover, goal, variable, value, equality)):
        return None
    closed = assume_bound(variable, side, Bound(value, False))
    outside = combine_facts([make_product(closed), (1, [below if side == LOWER else above], ())], [])
    branches = [interior, outside] if side == LOWER else [outside, interior]
    return eliminate_disjunction(trichotomy, [*branches, at_endpoint])


def open_bound(prover: InequalityProver, goal: Goal, interval: Interval) -> Proof | None:
    """Returns a proof of `goal` from its cases at the first closed bound of `interval` and inside it, or None."""
    for side in (LOWER, UPPER):
        if (bound := interval.get_bound(side)) and not bound.strict:
            interior = prove_on_interval(prover, goal, interval.replace_bound(side, Bound(bound.value, True)))
            return interior and prove_at_endpoint(prover, goal, interval.variable, side, bound.value, interior)
    return None
