"""Goals that are instances of library bounds on matrices and norms, whose premises need a search."""

from functools import partial

from checker.kernel.normal import negate_formula, normalize_term
from checker.kernel.rules import Proof, resolve_opposites
from checker.kernel.sorts import is_matrix
from checker.kernel.terms import Term
from checker.logic.destructors import get_disjuncts
from checker.prove.core.atoms import get_top_level_atoms
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import discharge_premises
from checker.prove.quantifiers.lemma_instantiation import find_lemma_instances
from checker.prove.tactics.search import ProofSearch

# The lemmas in the order of trial, each with the share of the remaining work for its premises.
LEMMA_SHARES = frozendict(coordinate_bound=0.5, semidefinite_bound=0.6, spectral_bound=1.0)


def apply_spectral_bound(search: ProofSearch, branch: Branch, split_depth: int) -> Proof | None:
    """Returns a refutation of `branch` by a lemma in LEMMA_SHARES that contradicts a literal, or None."""
    context, terms = branch.context, branch.written_terms
    if not branch.goal_literals or context.task.is_side_condition:
        return None
    goal_shape = _get_shape(branch.goal_literals[0].conclusion)
    lemmas = [
        lemma
        for name in LEMMA_SHARES
        if name != "spectral_bound" or any(is_matrix(term.sort) for term in terms)
        for lemma in context.lemmas.get(name, ())
        if name == "spectral_bound" or _get_shape(normalize_term(lemma.local_formula)) == goal_shape
    ]
    if not lemmas or not branch.applied_rules.add_if_new("spectral bound"):
        return None
    for lemma in lemmas:
        for instance in find_lemma_instances(lemma, {}, terms, (), context, strict=True):
            if negated_goal := branch.signs.facts.get(negate_formula(get_disjuncts(instance.conclusion)[-1])):
                refute = partial(search.refute_formula, branch.fork_for_subgoal(), split_depth=split_depth)
                prove = partial(discharge_premises, instance, refute)
                if conclusion := context.run_subsearch("premises", LEMMA_SHARES[lemma.theorem], prove):
                    return resolve_opposites(conclusion, negated_goal)
                break
    return None


def _get_shape(literal: Term) -> frozenset[str]:
    """Returns the operators of the atoms of the comparison `literal`."""
    return frozenset(atom.op for atom in get_top_level_atoms(literal))
