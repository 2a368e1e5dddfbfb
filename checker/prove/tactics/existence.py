"""Existential goals. Their negation is a universal formula, which is refuted at a witness."""

from functools import partial

from checker.kernel.rules import Proof
from checker.kernel.sorts import is_subsort, is_vector
from checker.kernel.terms import Term
from checker.logic.destructors import get_bound_sort
from checker.prove.core.branch import Branch
from checker.prove.core.context import instantiate_cached
from checker.prove.quantifiers.dimensions import introduce_nonzero_vector
from checker.prove.quantifiers.hints import get_hint_values
from checker.prove.quantifiers.instance_candidates import find_candidates
from checker.prove.tactics.search import ProofSearch

MAX_CANDIDATES = 8
MAX_SPECULATIVE_CANDIDATES = 24

# Shares of the remaining work.
_HINTED_SHARE = 0.7
_MATCHING_SHARE = 0.3
_CANDIDATE_SHARE = 0.25


def refute_by_witness(search: ProofSearch, branch: Branch, negated_goal: Proof, split_depth: int) -> Proof | None:
    """Returns a refutation of the universal `negated_goal` at a hinted value, a matching term or a computed value."""
    context, formula = branch.context, negated_goal.conclusion

    def refute_at(value: Term) -> Proof | None:
        context.tracer.log_line("value %s", value)
        return search.derive_contradiction(branch, instantiate_cached(negated_goal, value), split_depth)

    sort = get_bound_sort(formula)
    hinted = [value for hint in context.task.hints if not hint.name for value in get_hint_values(hint).values()]
    for value in [value for value in hinted if is_subsort(value.sort, sort)]:
        if refutation := context.run_subsearch("hinted witness", _HINTED_SHARE, partial(refute_at, value)):
            return refutation
    matching = branch.fork()
    matching.set_negated_goal(formula)
    matching.add_fact(negated_goal, 0)
    matching.activate_atoms(formula, 0)
    close = partial(search.close_branch, matching, split_depth)
    if refutation := context.run_subsearch("witness by matching", _MATCHING_SHARE, close):
        return matching.discharge_witnesses(refutation)
    limit = MAX_SPECULATIVE_CANDIDATES if branch.strategy.speculative_instances else MAX_CANDIDATES
    for value in find_candidates(formula, matching)[:limit]:
        is_in_scope = value.symbols.isdisjoint(named.name for named in matching.witnesses)
        if is_in_scope and (
            refutation := context.run_subsearch("computed witness", _CANDIDATE_SHARE, partial(refute_at, value))
        ):
            return refutation
    if is_vector(sort) and branch.applied_rules.add_if_new("dimension") and introduce_nonzero_vector(branch, sort, 0):
        return refute_by_witness(search, branch, negated_goal, split_depth)
    return None
