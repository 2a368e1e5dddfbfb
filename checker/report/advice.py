"""Suggestions on what to cite or split for an `unknown` step, from its form and the facts in its scope."""

from collections.abc import Iterator

from checker.driver.results import StepResult
from checker.kernel.operators import EXPECTATIONS, RELATIONS
from checker.kernel.scopes import Fact
from checker.kernel.sorts import INT
from checker.kernel.statements import Obtain
from checker.kernel.terms import Term, iter_subterms
from checker.logic.destructors import get_final_conclusion, get_head, is_symbol_application
from checker.logic.traversal import find_subterms, has_operator
from checker.report.citations import select_citable_facts
from checker.report.phrases import Phrase, join_parts, make_phrase

_MAX_SUGGESTIONS = 3  # side conditions or facts in one line of help
_MAX_RANKED_FACTS = 200  # the most recent facts, among which citations are suggested


def generate_advice(step: StepResult) -> Iterator[Phrase]:
    """Yields the lines of help for the `unknown` `step`."""
    obligation, formula = step.obligation, step.formula
    if not obligation.is_step:
        yield make_phrase(t"assume, or prove above it, that {join_parts(obligation.conditions[:_MAX_SUGGESTIONS])}")
        return
    if isinstance(obligation.statement, Obtain) and not step.origin.hints:
        yield (f"give the witness: by {obligation.statement.symbols[0].name} = ...",)
    if related := join_parts(_find_related_facts(step)):
        yield make_phrase(t"cite the facts that it depends on, with their instances; it shares symbols with {related}")
    conclusion = get_final_conclusion(formula)
    is_inequality = conclusion.op in ("le", "lt", "ge", "gt")
    if any(hint.name == "induction" for hint in step.origin.hints):
        yield ("state the induction step, from one index to the next, as a separate step; or strengthen the claim",)
    elif recurrence := _find_unrolled_recurrence(step):
        yield make_phrase(t"it unrolls {recurrence}: state the claim for every index up to its own, by induction")
    elif has_operator(conclusion, *EXPECTATIONS):
        yield ("state what it uses as separate steps: the relation at each outcome, measurability, the tower rule",)
    elif has_operator(conclusion, "sum", "prod"):
        yield (f"state the {'bound on' if is_inequality else 'identity for'} one term as a separate step",)
    elif has_operator(conclusion, "exp", "log"):
        yield (f"state the {'bound on' if is_inequality else 'law of'} exp or log that it uses as a separate step",)
    elif is_inequality and _has_cross_terms(conclusion):
        yield ("if it uses cauchy_schwarz, young or triangle, state that instance as a separate step",)
    if conclusion.op in ("and", "iff"):
        yield ("state each part as a separate step",)
    elif conclusion.op in RELATIONS and conclusion.op != "ne":
        yield ("split it into a chain, with one inference in each link",)


def _has_cross_terms(formula: Term) -> bool:
    """Returns whether `formula` has an inner product, or the norm of a sum of vectors."""
    return has_operator(formula, "inner") or any(norm.args[0].op == "add" for norm in find_subterms(formula, "norm"))


def _count_indices(formula: Term) -> dict[Term, int]:
    """Returns the number of distinct variable indices at which `formula` applies each sequence."""
    counts: dict[Term, int] = {}
    for term in filter(is_symbol_application, iter_subterms(formula)):
        if any(argument.sort == INT and (argument.symbols or argument.loose) for argument in term.args[1:]):
            counts[get_head(term)] = counts.get(get_head(term), 0) + 1
    return counts


def _find_unrolled_recurrence(step: StepResult) -> Fact | None:
    """Returns a quantified fact that relates two indices of a sequence, if `step` is about one index and a start."""
    applications = filter(is_symbol_application, iter_subterms(step.formula))
    started = {get_head(term) for term in applications if term.args[-1].sort == INT and term.args[-1].op == "number"}
    is_closed_form = any(power.args[1].op != "number" for power in find_subterms(step.formula, "pow"))
    sequences = {
        sequence
        for sequence, count in _count_indices(step.formula).items()
        if count == 1 and (is_closed_form or sequence in started)
    }
    for fact in reversed(step.obligation.facts[-_MAX_RANKED_FACTS:]):
        if fact.formula.op == "forall" and any(_count_indices(fact.formula).get(name, 0) > 1 for name in sequences):
            return fact
    return None


def _find_related_facts(step: StepResult) -> list[Fact]:
    """Returns labelled facts that share symbols with `step` and are not its hints. Quantified facts rank first."""
    hint_names = {hint.name for hint in step.origin.hints}
    shared_counts = {
        fact: count
        for fact in step.obligation.facts[-_MAX_RANKED_FACTS:]
        if fact.origin.label
        and fact.origin.label not in hint_names
        and (count := len(fact.formula.symbols & step.formula.symbols))
    }

    def get_rank(fact: Fact) -> tuple[bool, int, int]:
        return fact.formula.op not in ("forall", "apply"), -shared_counts[fact], -fact.origin.line

    return select_citable_facts(sorted(shared_counts, key=get_rank)[:_MAX_SUGGESTIONS])
