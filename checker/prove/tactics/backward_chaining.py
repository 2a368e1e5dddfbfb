"""Backward chaining: the premises of a hinted fact, and the domain conditions of written terms, become subgoals."""

from collections.abc import Iterator
from functools import partial

from checker.kernel.normal import negate_formula, normalize_term
from checker.kernel.rules import Proof, resolve_opposites
from checker.kernel.terms import FALSE, Term, make_op
from checker.prove.core.branch import Branch
from checker.prove.core.clauses import Clause
from checker.prove.core.derived_rules import discharge_premises
from checker.prove.core.formulas import is_index_constraint
from checker.prove.tactics.search import ProofSearch
from checker.prove.tactics.stages import refute_with_fact

# Shares of the remaining work.
_DOMAIN_SHARE = 0.15
_PREMISE_SHARE = 0.4

# Relations of the argument to 0, strongest first. A divisor of known sign can be cleared.
_DOMAIN_RELATIONS = {"div": ("gt", "lt", "ne"), "sqrt": ("ge",), "log": ("gt",)}


def prove_hinted_premises(search: ProofSearch, branch: Branch, split_depth: int) -> Proof | None:
    """Adds to `branch` the domain conditions and hinted conclusions that need a search, and tries to refute it."""
    if not split_depth:
        return None
    facts = list(
        filter(None, [*_prove_domain_conditions(search, branch), *_prove_conclusions(search, branch, split_depth)])
    )
    branch.add_facts(facts, 1)
    return refute_with_fact(branch, facts[0]) if facts else None


def apply_concluding_lemma(search: ProofSearch, branch: Branch, split_depth: int) -> Proof | None:
    """Returns a refutation of `branch` from the premises of a lemma instance that concludes its goal, or None."""
    if not branch.goal_literals:
        return None
    negated_goal, lemmas = branch.goal_literals[0], branch.context.cited_lemmas.keys()
    for clause in branch.clauses:
        is_lemma = clause.proof.hypotheses and clause.proof.hypotheses <= lemmas
        if (
            is_lemma
            and clause.last_disjunct is negate_formula(negated_goal.conclusion)
            and branch.applied_rules.add_if_new("concluding lemma", clause.proof)
        ):
            refute = partial(search.refute_formula, branch.fork_for_subgoal(), split_depth=max(split_depth - 1, 0))
            prove = partial(discharge_premises, clause.proof, refute)
            if conclusion := branch.context.run_subsearch("premises", _PREMISE_SHARE, prove):
                return conclusion if conclusion.conclusion is FALSE else resolve_opposites(conclusion, negated_goal)
    return None


def _prove_domain_conditions(search: ProofSearch, branch: Branch) -> Iterator[Proof]:
    """Yields the conditions under which the written divisions, roots and logarithms of `branch` are defined.

    They are likely to hold, since a step with an undefined term is reported.
    """
    if branch.context.task.is_side_condition:
        return
    atoms = [atom for atom in branch.active_atoms if branch.atoms.get(atom, 2) < 2 and atom not in branch.derived_atoms]
    for atom in [atom for atom in atoms if atom.op in _DOMAIN_RELATIONS]:
        argument = atom.args[-1]
        conditions = [normalize_term(make_op(relation, argument, 0)) for relation in _DOMAIN_RELATIONS[atom.op]]
        if argument.op != "add":
            conditions = conditions[-1:]
        if any(map(branch.signs.prove_formula, conditions[:2])) or not branch.applied_rules.add_if_new("domain", atom):
            continue
        for condition in conditions:
            if not branch.signs.prove_formula(condition):
                prove = partial(search.prove_goal, branch.fork_for_subgoal(), condition, 0)
                if proof := branch.context.run_subsearch("domain condition", _DOMAIN_SHARE, prove):
                    yield proof
                    break


def _prove_conclusions(search: ProofSearch, branch: Branch, split_depth: int) -> Iterator[Proof | None]:
    """Yields the conclusion of each hinted implication of `branch`, or None if its premises are not proved."""

    def refute_disjunct(clause: Clause, disjunct: Term) -> Proof | None:
        return clause.refutations.get(disjunct) or search.refute_formula(
            branch.fork_for_subgoal(), disjunct, split_depth - 1
        )

    for clause in branch.clauses:
        *negated_premises, conclusion = clause.open_disjuncts
        if (
            conclusion is clause.last_disjunct
            and branch.context.is_hinted(clause.proof)
            and not any(is_index_constraint(disjunct) or disjunct.op in ("eq", "and") for disjunct in negated_premises)
            and branch.applied_rules.add_if_new("premises", clause.proof)
        ):
            prove = partial(discharge_premises, clause.proof, partial(refute_disjunct, clause))
            yield branch.context.run_subsearch("premises", _PREMISE_SHARE, prove)
