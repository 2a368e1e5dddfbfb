"""Decides whether a refuted step that follows from failed steps only repeats their error.

A false step that contradicts the assumptions implies every claim, and one that holds only in degenerate cases implies
many. A proof from such a step does not show that correcting it will remove the later failure.
"""

from collections.abc import Sequence

from checker.driver.scheduling.obligation_search import CachePolicy, ObligationSearch
from checker.kernel.replay import Derivation
from checker.kernel.terms import Term, make_op
from checker.logic.destructors import get_body, get_final_conclusion, get_lambda, match_relation
from checker.logic.traversal import has_subterm, replace_argument
lazy from checker.driver.workers import jobs

_STRICT_OPERATORS = frozendict(le="lt", ge="gt")


async def is_propagated_error(search: ObligationSearch, derivation: Derivation) -> bool:
    """Returns whether the failed steps that `derivation` uses explain the counterexample to the step of `search`.

    They must be satisfiable together with the assumptions: with slack, unless the step cites or continues them.
    """
    steps = [fact for fact in derivation.uses if fact.kind == "step"]
    unproved = await search.context.find_unproved_facts(steps)
    failed = [fact for fact in steps if fact in unproved]
    if not failed:
        return True
    formulas = [fact.formula for fact in failed]
    obligation = search.obligation
    cited_labels = {hint.name for hint in obligation.origin.hints if hint.name}
    relations = filter(None, (match_relation(get_final_conclusion(fact.local_formula)) for fact in steps))
    subjects = [relation.left for relation in relations if relation.left.symbols]
    is_continuation = any(has_subterm(obligation.formula, subject) for subject in subjects)
    if is_continuation or all(fact.origin.label in cited_labels for fact in failed):
        return await _is_satisfiable(search, formulas)
    strict_formulas = list(filter(None, map(_make_strict, formulas)))
    return len(strict_formulas) == len(formulas) and await _is_satisfiable(search, strict_formulas)


async def _is_satisfiable(search: ObligationSearch, formulas: Sequence[Term]) -> bool:
    """Returns whether a worker finds values for `formulas` and the premises of `search`. No verdict depends on it."""
    policy = CachePolicy(hash(tuple(formula.key for formula in formulas)), lambda value: type(value) is bool)
    stage = "satisfiability of the failed steps"
    return bool(await search.run_job(stage, jobs.is_satisfiable_with, tuple(formulas), cache_policy=policy))


def _make_strict(formula: Term) -> Term | None:
    """Returns `formula` with a strict inequality as its conclusion, or None if that is an equality."""
    if formula.op == "forall":
        body = _make_strict(get_body(formula))
        return body and replace_argument(formula, 0, replace_argument(get_lambda(formula), 0, body))
    if formula.op == "implies":
        conclusion = _make_strict(formula.args[1])
        return conclusion and replace_argument(formula, 1, conclusion)
    if formula.op in _STRICT_OPERATORS:
        return make_op(_STRICT_OPERATORS[formula.op], *formula.args)
    return None if formula.op == "eq" else formula
