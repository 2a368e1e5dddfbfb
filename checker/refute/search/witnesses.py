"""From a query to constraints in independent components, and from their solutions to confirmed witnesses."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

from checker.evaluate import (
    Evaluator,
    InvalidWitnessError,
    ModelQuery,
    UndecidedError,
    Witness,
    get_target_formula,
    make_value_literal,
    open_universals,
)
from checker.kernel.errors import SizeLimitError
from checker.kernel.sorts import OUTCOME_SORT
from checker.kernel.terms import FALSE, TRUE, Term, abstract_symbols, join_terms, quantify_symbols, substitute_symbols
from checker.refute.constraints import (
    collect_symbols,
    find_endless_symbols,
    has_notion,
    is_random_symbol,
    make_assumption_constraints,
    make_definedness_constraints,
    split_conjuncts,
)
from checker.refute.rates.candidates import iter_rate_candidates
from checker.refute.search.candidates import iter_candidates
from checker.refute.search.confirmation import EMPTY_WITNESS, is_plausible, merge_witnesses, try_confirm
from checker.refute.search.efforts import EFFORT_LIMITS
from checker.refute.search.partition import Constraints, iter_cores, split_components
from checker.refute.templates.definitions import find_explicit_definitions
from checker.refute.templates.template import MAX_DIMENSION
from checker.refute.tracing import LOGGER
from checker.solvers.budget import WorkBudget
from checker.theories.constants import PI, PI_ESTIMATE
from checker.theories.probability import FILTRATION

# A larger main component is first solved from its cores outwards, up to this effort.
MAX_DIRECT_COMPONENT_SIZE = 24
MAX_CORE_EFFORT = 1
CORE_WORK_SHARE = 0.5
RATE_COMPLETION_SHARE = 0.5  # of the effort, for all completions of functions; and of what remains, for each
DETERMINISTIC_WORK = 60_000  # for the test of whether draws at every index can end

# The work that is charged for each confirmation.
COMPONENT_CONFIRMATION_WORK = 500
QUERY_CONFIRMATION_WORK = 1000


class _Problem(NamedTuple):
    """The constraints of a query. `symbols` need values, and `definitions` have been substituted in all the rest.

    The component `main` contains `goal`, the constraints that falsify the target; if there are none, it is the largest.
    One of them says that some values of the symbols `outcomes` satisfy `outcome_goal`.
    """

    symbols: Sequence[Term]
    definitions: Mapping[Term, Term]
    goal: Sequence[Term]
    main: Constraints
    side_components: Sequence[Constraints]
    outcomes: Sequence[Term]
    outcome_goal: Term


def iter_witnesses(
    query: ModelQuery,
    condition: int | None,
    effort: int,
    fixed: Witness = EMPTY_WITNESS,
    budget: WorkBudget | None = None,
) -> Iterator[Witness]:
    """Yields plausible witnesses for `query` that falsify its claim, or its side condition at the index `condition`.

    They keep the dimension and the values of `fixed`, if given. `budget` limits the search in the main component, and
    defaults to the work of `effort`; each other component has its own.
    """
    if condition is not None:
        LOGGER.debug("search at effort %d for a violation of side condition %d", effort, condition + 1)
    elif query.claim is FALSE:
        LOGGER.debug("search at effort %d for a model of the assumptions", effort)
    else:
        LOGGER.debug("search at effort %d for a counterexample", effort)
    try:
        problem = _build_problem(query, condition, fixed)
    except SizeLimitError as error:
        LOGGER.debug("  stopped: %s", error)
        return
    budget = budget or WorkBudget(EFFORT_LIMITS[effort].work)
    if effort and not _may_have_finite_model(problem.main):
        LOGGER.debug("  the assumptions seem to need fresh randomness at every index")
        budget = WorkBudget(min(budget.remaining, EFFORT_LIMITS[0].work))
    is_unrestricted = fixed is EMPTY_WITNESS
    dimensions = range(fixed.dimension, (MAX_DIMENSION if is_unrestricted else fixed.dimension) + 1)
    has_cores = len(problem.main) > MAX_DIRECT_COMPONENT_SIZE and not any(map(is_random_symbol, problem.symbols))
    if is_unrestricted and has_cores and effort <= MAX_CORE_EFFORT:
        for core_solution in _solve_cores(problem, dimensions, effort):
            yield from islice(iter_witnesses(query, condition, effort, core_solution), 1)

    while dimensions:
        for candidate in iter_candidates(problem.main, fixed, dimensions, effort, budget):
            dimension = range(candidate.dimension, candidate.dimension + 1)
            solutions = [_solve_side_component(part, fixed, dimension, effort) for part in problem.side_components]
            if None in solutions:
                # Restart from the next dimension in which the first unsolved component has a solution.
                unsolved = problem.side_components[solutions.index(None)]
                higher_dimensions = range(dimension.stop, dimensions.stop)
                solution = _solve_side_component(unsolved, fixed, higher_dimensions or dimension, effort)
                if not solution:
                    LOGGER.debug("  stopped: no solution found for another component, of size %d", len(unsolved))
                    return
                dimensions = range(solution.dimension, dimensions.stop)
                break
            budget.charge(QUERY_CONFIRMATION_WORK)
            witness = _complete_witness(problem, [candidate, *filter(None, solutions)], condition)
            if witness and is_plausible(query, witness, effort):
                LOGGER.debug("  witness confirmed (%d work units spent)", budget.spent)
                yield witness
        else:
            return


def iter_rate_witnesses(query: ModelQuery, effort: int) -> Iterator[Witness]:
    """Yields plausible counterexamples to `query` that come from the Gram matrix of a worst case."""
    try:
        problem = _build_problem(query, None, EMPTY_WITNESS)
    except SizeLimitError:
        return
    budget = WorkBudget(EFFORT_LIMITS[effort].work * RATE_COMPLETION_SHARE)
    for candidate in iter_rate_candidates(problem.main):
        if not candidate.values.keys() >= set(collect_symbols(problem.main)):
            with budget.limit_to_share(RATE_COMPLETION_SHARE):
                yield from iter_witnesses(query, None, effort, candidate, budget)
            continue
        solutions = [
            _solve_side_component(part, EMPTY_WITNESS, range(1, 2), effort) for part in problem.side_components
        ]
        witness = None if None in solutions else _complete_witness(problem, [candidate, *filter(None, solutions)], None)
        if witness and try_confirm(query, witness) == ():
            LOGGER.debug("  witness confirmed")
            yield witness


def _build_problem(query: ModelQuery, condition: int | None, fixed: Witness) -> _Problem:
    """Returns the constraints under which the claim of `query`, or that side `condition`, fails, given `fixed`."""
    variables, instance = open_universals(get_target_formula(query, condition))
    assumptions = [part for assumption in query.assumptions for part in make_assumption_constraints(assumption)]
    goal = list(split_conjuncts(instance, False))
    if condition is None:
        goal = [*make_definedness_constraints(instance), *goal]
    definitions = find_explicit_definitions(assumptions, fixed.values)
    if PI in query.symbols:  # confirmation uses the true value
        definitions = {
            name: substitute_symbols(value, PI_ESTIMATE) for name, value in definitions.items()
        } | PI_ESTIMATE
    if definitions:
        assumptions = [substitute_symbols(constraint, definitions) for constraint in assumptions]
        goal = [substitute_symbols(constraint, definitions) for constraint in goal]
    outcomes = [variable for variable in variables if variable.sort == OUTCOME_SORT and variable not in fixed.values]
    outcome_parts = [constraint for constraint in goal if not constraint.symbols.isdisjoint(outcomes)]
    outcome_goal = join_terms("and", outcome_parts, TRUE)
    if outcome_parts:
        goal = [constraint for constraint in goal if constraint not in outcome_parts]
        goal.append(quantify_symbols("exists", outcomes, outcome_goal))
    main, *side_components = split_components(assumptions, goal, fixed.values)
    if not main and side_components:
        main, *side_components = sorted(side_components, key=len, reverse=True)
    return _Problem([*query.symbols, *variables], definitions, goal, main, side_components, outcomes, outcome_goal)


def _complete_witness(problem: _Problem, solutions: Sequence[Witness], condition: int | None) -> Witness | None:
    """Returns the witness for `condition` that has the `solutions` of all components of `problem`, and its definitions.

    Returns None if a definition is not a valid value: only a sequence may call a function that mentions symbols.
    """
    if not problem.definitions:  # the union of valid solutions is valid, so an exception is a bug
        return _select_outcomes(problem, merge_witnesses(problem.symbols, solutions, condition))
    try:
        definitions = Witness(solutions[0].dimension, problem.definitions)
        return _select_outcomes(problem, merge_witnesses(problem.symbols, [*solutions, definitions], condition))
    except InvalidWitnessError as error:
        LOGGER.debug("      candidate rejected: %s", error)
        return None


def _select_outcomes(problem: _Problem, witness: Witness) -> Witness:
    """Returns `witness` with the first values for the outcomes of `problem` that satisfy its goal, if there are any."""
    if problem.outcome_goal is TRUE:
        return witness
    evaluator = Evaluator(witness)
    is_goal = evaluator.compute_value(abstract_symbols(problem.outcomes, problem.outcome_goal))
    for outcomes in product(evaluator.outcomes, repeat=len(problem.outcomes)):
        with suppress(UndecidedError, SizeLimitError):
            if is_goal(*outcomes) is not False:
                literals = [make_value_literal(outcome, OUTCOME_SORT) for outcome in outcomes]
                return replace(witness, values={**witness.values, **dict(zip(problem.outcomes, literals, strict=True))})
    return witness


def _solve_component(
    component: Constraints, fixed: Witness, dimensions: range, effort: int, work_share: float = 1
) -> Witness | None:
    """Returns a plausible solution of `component` that extends `fixed`, in one of `dimensions`, or None.

    The search has the fraction `work_share` of the work of `effort`.
    """
    query = ModelQuery((), (join_terms("and", component, TRUE),))
    budget = WorkBudget(EFFORT_LIMITS[effort].work * work_share)
    for candidate in iter_candidates(component, fixed, dimensions, effort, budget):
        budget.charge(COMPONENT_CONFIRMATION_WORK)
        if is_plausible(query, merge_witnesses(collect_symbols(component), [candidate]), effort):
            LOGGER.debug("  component solved (%d work units spent)", budget.spent)
            return candidate
    return None


def _may_have_finite_model(component: Constraints) -> bool:
    """Returns False if `component` draws at every index, and no solution without randomness is found for those draws.

    On a finite space a filtration stops growing, and all but finitely many independent values are constant.
    """
    endless = tuple(
        constraint
        for constraint in component
        if any(map(is_random_symbol, constraint.symbols)) and find_endless_symbols(constraint)
    )
    has_draws = any(
        has_notion(constraint, "independent") or any(symbol.sort == FILTRATION for symbol in constraint.symbols)
        for constraint in endless
    )
    return not has_draws or _has_deterministic_solution(
        tuple(constraint for constraint in endless if constraint.op == "forall")
    )


@lru_cache(maxsize=256)
def _has_deterministic_solution(constraints: Constraints) -> bool:
    """Returns whether a short search finds a candidate with one outcome for `constraints`."""
    budget = WorkBudget(DETERMINISTIC_WORK)
    return any(iter_candidates(constraints, Witness(1, {}, weights=(1,)), range(1, 2), 1, budget))


def _solve_side_component(component: Constraints, fixed: Witness, dimensions: range, effort: int) -> Witness | None:
    """Returns `_solve_component` for a `component` that is independent of the claim; memoised unless `fixed` is set."""
    if fixed is EMPTY_WITNESS:
        return _solve_shared_component(component, dimensions, effort)
    return _solve_component(component, fixed, dimensions, effort)


@lru_cache(maxsize=1 << 14)
def _solve_shared_component(component: Constraints, dimensions: range, effort: int) -> Witness | None:
    """Returns a solution of `component` in `dimensions`, by the least sufficient effort up to `effort`, or None.

    All the steps of a theorem share such components.
    """
    if effort and (solution := _solve_shared_component(component, dimensions, effort - 1)):
        return solution
    return _solve_component(component, EMPTY_WITNESS, dimensions, effort)


def _solve_cores(problem: _Problem, dimensions: range, effort: int) -> Iterator[Witness]:
    """Yields a solution in `dimensions` for each core of the main component of `problem`, until one has none.

    Once the values of a core are fixed, the rest often splits into small components.
    """
    for core in iter_cores(problem.main, problem.goal):
        solution = _solve_component(core, EMPTY_WITNESS, dimensions, effort, CORE_WORK_SHARE)
        if not solution:
            return
        yield merge_witnesses(collect_symbols(core), [solution])
