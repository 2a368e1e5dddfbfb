"""The names by which reports refer to facts and steps."""

from collections.abc import Iterable

from checker.kernel.scopes import Fact, Obligation
from checker.kernel.sorts import BOOL, INT
from checker.kernel.terms import ZERO, iter_subterms


def format_citation(target: Fact | Obligation) -> str:
    """Returns the name of `target`: the theorem of a lemma, and otherwise its label or its line."""
    if isinstance(target, Fact) and target.kind == "lemma":
        return target.theorem
    origin = target.origin
    if origin.label:
        return origin.label
    return f"line {origin.line}" if origin.cell is None else f"cell {origin.cell} line {origin.line}"


def select_citable_facts(facts: Iterable[Fact]) -> list[Fact]:
    """Returns one of `facts` for each name, in source order with lemmas last.

    Facts that a declaration or the range of a `for` implies are omitted.
    """
    explicit_facts = [fact for fact in facts if fact.kind != "sort" and not _is_range_hypothesis(fact)]
    explicit_facts.sort(key=lambda fact: (fact.kind == "lemma", fact.origin.cell or 0, fact.origin.line))
    return list({format_citation(fact): fact for fact in explicit_facts}.values())


def _is_range_hypothesis(fact: Fact) -> bool:
    """Returns whether `fact` is an unlabelled block hypothesis that only bounds integers, as `for k in 1..n` does."""
    if fact.kind != "hypothesis" or fact.origin.label:
        return False
    bounds = [term for term in iter_subterms(fact.formula) if term.sort == BOOL and term.op != "and"]
    if not all(bound.op == "le" and all(side.sort == INT for side in bound.args) for bound in bounds):
        return False
    return len(bounds) > 1 or bounds[0].args[0] is ZERO
