"""Completes candidates to witnesses, and filters them through `confirm_witness`."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain

from checker.evaluate import (
    InvalidWitnessError,
    ModelQuery,
    UndecidedError,
    Witness,
    confirm_witness,
    make_default_value,
    make_witness,
    open_universals,
)
from checker.kernel.sorts import SCALARS
from checker.kernel.terms import Term
from checker.refute.constraints import split_conjuncts
from checker.refute.search.candidates import iter_candidates
from checker.refute.search.efforts import EFFORT_LIMITS
from checker.refute.tracing import LOGGER
from checker.solvers.budget import WorkBudget

EMPTY_WITNESS = Witness(1, {})

# The search for a counterexample to a formula that `confirm_witness` leaves to the prover.
MAX_SCREENING_EFFORT = 1
SCREENING_WORK_DIVISOR = 10
BASE_SCREENING_WORK = 8000
SCREENING_EXPONENTS = (2, 4, 6, 30)  # all variables are first set to plus or minus ten to each of these


def merge_witnesses(symbols: Iterable[Term], parts: Sequence[Witness], condition: int | None = None) -> Witness:
    """Returns the union of `parts` for this `condition`, with default values for the remaining `symbols`.

    The plain dimension is that of the first part, and the weights those of the first that has any. A symbol takes its
    value and entries from the last part that has it.
    """
    sources = {symbol: part for part in parts for symbol in part.values}
    values = {symbol: part.values[symbol] for symbol, part in sources.items()}
    entries = {symbol: part.entries[symbol] for symbol, part in sources.items() if symbol in part.entries}
    defaults = {symbol: make_default_value(symbol.sort) for symbol in symbols if symbol not in values}
    dimensions = {space: dimension for part in parts for space, dimension in part.dimensions.items()}
    weights = next((part.weights for part in parts if part.weights), ())
    return Witness(parts[0].dimension, defaults | values, entries, condition, dimensions, weights)


def try_confirm(query: ModelQuery, witness: Witness) -> tuple[Term, ...] | None:
    """Returns the formulas that remain to prove for `witness` to answer `query`, or None if it is not confirmed."""
    try:
        return confirm_witness(query, witness)
    except (InvalidWitnessError, UndecidedError) as error:
        LOGGER.debug("      candidate rejected: %s", error)
        return None


def is_plausible(query: ModelQuery, witness: Witness, effort: int) -> bool:
    """Returns whether `witness` is confirmed for `query`, and a search at `effort` refutes no remaining formula."""
    remaining = try_confirm(query, witness)
    if remaining is None:
        return False
    if any(_has_counterexample(formula, min(effort, MAX_SCREENING_EFFORT)) for formula in remaining):
        LOGGER.debug("      candidate rejected: a formula that remains to be proved has a counterexample")
        return False
    return True


@lru_cache(maxsize=4096)
def _has_counterexample(formula: Term, effort: int) -> bool:
    """Returns whether a short search at `effort` refutes the closed, universally quantified `formula`."""
    variables, instance = open_universals(formula)
    if not variables:
        return False
    LOGGER.debug("  screening a formula that remains to be proved, in %d variables", len(variables))
    scalar_variables = [variable for variable in variables if variable.sort in SCALARS]
    extreme_candidates = [
        make_witness(1, dict.fromkeys(scalar_variables, sign * 10**exponent))
        for exponent in SCREENING_EXPONENTS
        for sign in (1, -1)
    ]
    budget = WorkBudget(EFFORT_LIMITS[effort].work / SCREENING_WORK_DIVISOR + BASE_SCREENING_WORK)
    searched_candidates = iter_candidates(split_conjuncts(instance, False), EMPTY_WITNESS, range(1, 2), effort, budget)
    query = ModelQuery((), (), formula)
    return any(
        try_confirm(query, merge_witnesses(variables, [candidate])) == ()
        for candidate in chain(extreme_candidates, searched_candidates)
    )
