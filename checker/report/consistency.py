"""Describes whether the assumptions of a theorem are consistent."""

from collections.abc import Sequence

from checker.driver.results import TheoremResult
from checker.kernel.scopes import Fact
from checker.report.citations import select_citable_facts
from checker.report.phrases import Phrase, PhrasePart, join_parts, make_phrase


def describe_consistency(theorem: TheoremResult) -> Phrase:
    """Returns what is known about the consistency of the assumptions of `theorem`."""
    if theorem.contradiction:
        return describe_contradiction(theorem.contradiction.uses)
    if theorem.consistency == "undetermined":
        return ("the assumptions are undetermined: neither an example nor a contradiction was found",)
    if theorem.empty_ranges:
        return ("the assumptions are consistent, but every example found has an empty range",)
    if theorem.unmet_runs:
        return ("the assumptions are consistent, but no run was found that satisfies them",)
    return (f"the assumptions are {theorem.consistency}",)


def has_warning(theorem: TheoremResult) -> bool:
    """Returns whether the assumptions of `theorem` may hold only in degenerate cases."""
    return theorem.empty_ranges or theorem.unmet_runs


def describe_contradiction(facts: Sequence[Fact]) -> Phrase:
    """Returns the statement that `facts` are inconsistent. An implicit assumption is shown as its formula."""
    members: list[PhrasePart] = [*select_citable_facts(facts), *(fact.formula for fact in facts if fact.kind == "sort")]
    predicate = "cannot hold together" if len(members) > 1 else "cannot hold"
    return make_phrase(t"the assumptions are contradictory: {join_parts(members)} {predicate}")
