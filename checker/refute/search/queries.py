"""The entry points of the search. `effort` is one of `EFFORTS`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from checker.evaluate import Evaluator, ModelQuery, UndecidedError, Witness, open_universals
from checker.evaluate.piecewise import is_valid
from checker.evaluate.witness import INDEX_SORTS
from checker.kernel.conditions import get_side_conditions
from checker.kernel.errors import RuleError, SizeLimitError
from checker.kernel.operators import RELATIONS
from checker.kernel.terms import ONE, TRUE, Term, iter_subterms, join_terms, make_op
from checker.logic.destructors import is_symbol_application
from checker.refute.constraints import (
    has_continuous_quantifier,
    instantiate_at_points,
    is_random_symbol,
    make_nonempty_range_constraints,
    split_conjuncts,
)
from checker.refute.search.confirmation import EMPTY_WITNESS
from checker.refute.search.efforts import EFFORT_LIMITS
from checker.refute.search.witnesses import iter_rate_witnesses, iter_witnesses
from checker.refute.templates.definitions import make_additive_noise_formulas
from checker.refute.tracing import LOGGER
from checker.solvers.budget import WorkBudget

SIDE_CONDITION_WORK_SHARE = 0.5  # of an effort above 0, for all side conditions together
ADDITIVE_NOISE_SHARE = 0.5  # of an effort above 0, where a function of a sample has an assumed mean
MAX_WORK_SPLIT = 3  # each side condition gets at least a third of the work that remains

# The test of whether a side condition follows from simple bounds.
MAX_BOUND_DEPTH = 2
MAX_BOUNDS = 6
BOUND_EVALUATION_LIMIT = 1000

MAX_NEAR_MISS_POINTS = 4
RATE_EFFORT = 1


def find_counterexamples(query: ModelQuery, effort: int = 0, work_share: float = 1) -> Iterator[Witness]:
    """Yields witnesses that satisfy the assumptions of `query`, and at which its claim is defined and false.

    The search has the fraction `work_share` of the work of `effort`.
    """
    if query.assumed:
        return
    work = EFFORT_LIMITS[effort].work * work_share
    random_assumptions = [formula for formula in query.assumptions if any(map(is_random_symbol, formula.symbols))]
    noise_formulas = [part for formula in random_assumptions for part in make_additive_noise_formulas(formula)]
    share = ADDITIVE_NOISE_SHARE if effort and noise_formulas else 0
    yield from iter_witnesses(query, None, effort, budget=WorkBudget(work * (1 - share)))
    if share:
        restricted = replace(query, assumptions=(*query.assumptions, *noise_formulas))
        yield from iter_witnesses(restricted, None, effort, budget=WorkBudget(work * share))


def find_rate_counterexamples(query: ModelQuery, effort: int) -> Iterator[Witness]:
    """Yields at most one counterexample to `query` from the Gram matrix of a worst case, at `RATE_EFFORT`."""
    if effort == RATE_EFFORT and not query.assumed and (witness := _find_rate_witness(query)):
        yield witness


@lru_cache(maxsize=64)
def _find_rate_witness(query: ModelQuery) -> Witness | None:
    """Returns the first witness of `iter_rate_witnesses`. Cached, since a quick and a full search both request it."""
    return next(iter_rate_witnesses(query, RATE_EFFORT), None)


def find_undefined_witnesses(query: ModelQuery, effort: int = 0) -> Iterator[Witness]:
    """Yields witnesses that satisfy the assumptions of `query`, and violate a side condition of its claim."""
    indices = [
        index for index, condition in enumerate(get_side_conditions(query.claim)) if not _is_implied(condition, query)
    ]
    total_budget = WorkBudget(EFFORT_LIMITS[effort].work * (SIDE_CONDITION_WORK_SHARE if effort else 1))
    for finished_count, index in enumerate(indices):
        allowance = total_budget.remaining / min(len(indices) - finished_count, MAX_WORK_SPLIT)
        budget = WorkBudget(allowance)
        yield from iter_witnesses(query, index, effort, budget=budget)
        if not total_budget.charge(allowance - max(budget.remaining, 0)):
            return


def find_examples(query: ModelQuery, effort: int = 0, empty_ranges: bool = False) -> Iterator[Witness]:
    """Yields witnesses that satisfy the assumptions of `query`, whose claim is `false`.

    Unless `empty_ranges` is set, no range in an assumption is empty.
    """
    assumptions = list(query.assumptions)
    if not empty_ranges:
        for assumption in query.assumptions:
            assumptions += make_nonempty_range_constraints(assumption)
    return iter_witnesses(replace(query, assumptions=tuple(assumptions)), None, effort)


def find_completions(query: ModelQuery, fixed: Witness, effort: int = 0) -> Iterator[Witness]:
    """Yields witnesses for `query` that keep the dimension, the values and the `condition` of `fixed`."""
    return iter_witnesses(query, fixed.condition, effort, fixed)


def find_near_miss(query: ModelQuery) -> Witness | None:
    """Returns a counterexample to `query` with its continuous quantifiers weakened to a few instances, or None.

    The instances are at the arguments that occur in `query`. `confirm_witness` need not accept the result.
    """
    assumptions = [conjunct for assumption in query.assumptions for conjunct in split_conjuncts(assumption)]
    if query.assumed or not any(map(has_continuous_quantifier, assumptions)):
        return None
    _, claim = open_universals(query.claim)
    applications = filter(is_symbol_application, iter_subterms(claim, *assumptions))
    arguments = dict.fromkeys(argument for application in applications for argument in application.args[1:])
    points = [argument for argument in arguments if not argument.loose and argument.sort not in INDEX_SORTS][
        :MAX_NEAR_MISS_POINTS
    ]
    instances = [instance for assumption in assumptions for instance in instantiate_at_points(assumption, points)]
    LOGGER.debug("near miss: quantified assumptions are instantiated at %d points", len(points))
    return next(iter_witnesses(replace(query, assumptions=tuple(instances)), None, 0), None)


def _is_implied(condition: Term, query: ModelQuery) -> bool:
    """Returns whether the side `condition` follows from the simple bounds that `query` assumes of its symbols."""
    bounds = [
        conjunct
        for assumption in query.assumptions
        if not assumption.symbols.isdisjoint(condition.symbols)
        for conjunct in split_conjuncts(
            make_op("le", ONE, *assumption.args) if assumption.op == "has_dimension" else assumption
        )
        if conjunct.op in RELATIONS
        and conjunct.depth <= MAX_BOUND_DEPTH
        and not conjunct.symbols.isdisjoint(condition.symbols)
    ]
    return _is_valid_implication(tuple(bounds[:MAX_BOUNDS]), condition)


@lru_cache(maxsize=4096)
def _is_valid_implication(premises: tuple[Term, ...], conclusion: Term) -> bool:
    """Returns whether the evaluator shows, within its limit, that `premises` imply `conclusion`."""
    try:
        implication = make_op("implies", join_terms("and", premises, TRUE), conclusion)
        return is_valid(implication, Evaluator(EMPTY_WITNESS, BOUND_EVALUATION_LIMIT).charge_operations)
    except UndecidedError, SizeLimitError, RuleError:  # a derivative of an operator that has no rule
        return False
