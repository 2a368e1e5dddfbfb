"""Premise selection by counterexamples: a small set of facts under which the goal has none.

Values that satisfy the selected facts and break the goal show that a fact is missing, and that it is one of those that
they violate. The model search is incomplete, so the result is only a candidate for the prover.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from checker.evaluate import (
    Evaluator,
    InvalidWitnessError,
    ModelQuery,
    UndecidedError,
    UndefinedError,
    Witness,
    evaluate_term,
)
from checker.kernel.normal import normalize_term
from checker.kernel.polynomials import get_term_key
from checker.kernel.scopes import Fact
from checker.kernel.sorts import REAL
from checker.kernel.terms import Term
from checker.logic.destructors import get_conjuncts
from checker.prove.core.context import Task
from checker.prove.core.formulas import is_scalar_literal
from checker.prove.quantifiers.dimensions import get_dimension_facts, get_norm_facts
from checker.prove.quantifiers.premise_selection import is_parameter_bound, rank_candidates
lazy from checker import refute

MAX_CANDIDATES = 60  # the most relevant facts, among which the selection is made
MAX_ADDED_FACTS = 12
_EVALUATION_WORK = 100_000  # for all candidates at one counterexample
_SOLVER_EFFORT = 1
_SOLVER_WORK_SHARE = 0.1  # of the work of that effort


@lru_cache(maxsize=64)
def restrict_to_sufficient_facts(task: Task, known: tuple[Term, ...] = ()) -> Task | None:
    """Returns `task` with few facts, under which and the `known` formulas no counterexample is found; or None.

    It keeps the hinted facts, the hypotheses and the bounds on parameters. The others are its `selected_facts`.
    """
    hinted = task.hinted_facts
    required = [fact for fact in task.facts if fact.kind == "hypothesis" or fact in hinted]
    ranked = rank_candidates([task.formula, *(fact.formula for fact in required)], task.facts, MAX_CANDIDATES)
    required += [*get_dimension_facts(task.facts).values(), *get_norm_facts(task.facts)]
    required += [fact for fact in ranked if fact not in required and _is_assumed_bound(fact)]
    candidates = [fact for fact in ranked if fact not in required]
    symbols = task.formula.symbols.union(*(fact.formula.symbols for fact in [*required, *candidates]))

    def find_counterexample(added: Sequence[Fact]) -> Witness | None:
        assumptions = (*known, *(fact.formula for fact in [*required, *added]))
        return _find_counterexample(ModelQuery(tuple(sorted(symbols, key=get_term_key)), assumptions, task.formula))

    added: list[Fact] = []
    while counterexample := find_counterexample(added):
        evaluator = Evaluator(counterexample, _EVALUATION_WORK)
        missing = next((fact for fact in candidates if fact not in added and not _is_true(fact, evaluator)), None)
        if not missing or len(added) == MAX_ADDED_FACTS:
            return None
        added.append(missing)
    for fact in reversed(added[:-1]):
        others = [other for other in added if other is not fact]
        if not find_counterexample(others):
            added = others
    retained = {*required, *added}
    return replace(task, facts=tuple(fact for fact in task.facts if fact in retained), selected_facts=tuple(added))


def find_defined_parameters(task: Task) -> list[Term]:
    """Returns the real symbols of the goal of `task` that occur in a short assumed equation, such as eta = 1/L."""
    assumed = (normalize_term(fact.formula) for fact in task.facts if fact.kind == "assumption")
    equations = [part for formula in assumed for part in get_conjuncts(formula) if is_scalar_literal(part, "eq")]
    symbols = frozenset().union(*(equation.symbols for equation in equations if is_parameter_bound(equation)))
    return sorted((name for name in symbols & task.goal.symbols if name.sort == REAL), key=get_term_key)


def _is_assumed_bound(fact: Fact) -> bool:
    """Returns whether `fact` is an assumption that only gives signs or ranges of parameters."""
    parts = get_conjuncts(normalize_term(fact.formula))
    is_bound = all(part.op in ("ge", "gt", "ne") and is_parameter_bound(part) for part in parts)
    return fact.kind == "sort" or (fact.kind == "assumption" and is_bound)


def _find_counterexample(query: ModelQuery) -> Witness | None:
    """Returns a counterexample to `query` from a random search or else a short solver search, or None."""
    witness = next(refute.find_counterexamples(query), None)
    return witness or next(refute.find_counterexamples(query, _SOLVER_EFFORT, _SOLVER_WORK_SHARE), None)


def _is_true(fact: Fact, evaluator: Evaluator) -> bool:
    """Returns whether `evaluator` shows that `fact` holds."""
    with suppress(UndecidedError, UndefinedError, InvalidWitnessError):
        return evaluate_term(fact.formula, evaluator) is True
    return False
