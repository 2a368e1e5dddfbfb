"""Case splits."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from checker.kernel.normal import negate_formula
from checker.kernel.rules import Proof, assume_formula, discharge_negation, eliminate_disjunction, instantiate_axiom
from checker.kernel.terms import Term
from checker.prove.core.atoms import get_top_level_atoms
from checker.prove.core.branch import Branch
from checker.prove.core.clauses import Clause
from checker.prove.core.derived_rules import prove_excluded_middle, resolve_clause
from checker.prove.tactics.boundary_cases import add_boundary_clauses, find_undecided_strict_orders
from checker.prove.tactics.search import ProofSearch
from checker.prove.tactics.stages import refute_by_saturation

MAX_ASSUMED_CLAUSES = 40  # in each of the two passes that select a split


class _Split(NamedTuple):
    """A `clause` to split on, the `case` to take first, and the refutation of that case if it is already known."""

    clause: Clause
    case: Term
    refutation: Proof | None


def split_evident_cases(search: ProofSearch, branch: Branch, split_depth: int) -> Proof | None:
    """Returns a refutation by the cases of an `if` or a maximum in the goal, or of a hinted disjunction, or None."""
    if not split_depth:
        return None
    goal_atoms = get_top_level_atoms(branch.goal_literals[0].conclusion) if branch.goal_literals else ()
    has_vectors = any(atom.op in ("inner", "norm") for atom in goal_atoms)
    if has_vectors and branch.strategy.exhaustive and (orders := find_undecided_strict_orders(branch)):
        # A rate in terms of L - μ has one proof for L > μ, and another for L = μ.
        return split_clause(search, branch, Clause(prove_excluded_middle(orders[0]), 0), split_depth)
    piecewise = {atom for atom in goal_atoms if atom.op in ("if", "max")}
    if branch.in_induction:
        piecewise.update(_find_defining_conditionals(branch, goal_atoms))
    for clause in sorted(branch.clauses, key=lambda clause: clause.open_disjuncts[0].op != "and"):
        disjuncts = clause.open_disjuncts
        if clause.proof.hypotheses:
            is_evident = branch.context.is_hinted(clause.proof) and all(case.op in ("eq", "and") for case in disjuncts)
        else:
            is_evident = all(not piecewise.isdisjoint(get_top_level_atoms(case)) for case in disjuncts)
        if is_evident:
            return split_clause(search, branch, clause, split_depth)
    return None


def split_update_rule(search: ProofSearch, branch: Branch, negated_goal: Proof, split_depth: int) -> Proof | None:
    """Returns a refutation of `negated_goal` in each case of an `if` that defines one of its atoms, or None."""
    for conditional in _find_defining_conditionals(branch, get_top_level_atoms(negated_goal.conclusion)):
        cases = instantiate_axiom("conditional", conditional.args)
        if split_depth and cases.conclusion.op == "or" and branch.applied_rules.add_if_new("update", conditional):
            refutations = []
            for case in cases.conclusion.args:
                branch.context.tracer.log_line("case %s", case)
                child = branch.fork()
                child.add_fact(assume_formula(case), 0)
                if not (refutation := search.derive_contradiction(child, negated_goal, split_depth - 1)):
                    return None
                refutations.append(child.discharge_witnesses(refutation))
            return eliminate_disjunction(cases, refutations)
    return None


def _find_defining_conditionals(branch: Branch, goal_atoms: Sequence[Term]) -> Iterator[Term]:
    """Yields the `if` atoms of the equalities, such as an update rule, that contain a sequence among `goal_atoms`."""
    for equality in branch.get_equalities():
        atoms = get_top_level_atoms(equality.conclusion)
        if any(atom.op == "apply" and atom in goal_atoms for atom in atoms):
            yield from (atom for atom in atoms if atom.op == "if")


def split_speculatively(search: ProofSearch, branch: Branch, split_depth: int) -> Proof | None:
    """Returns a refutation by the cases of a clause whose conclusion would contradict `branch`, or None."""
    if not branch.strategy.speculative_splits:
        return None
    add_boundary_clauses(branch)
    branch.propagate_clauses()
    if not split_depth or branch.refutation or not (split := _select_split(branch)):
        return branch.refutation
    clause, case, refutation = split
    refutation = refutation or _refute_case(search, branch, case, split_depth)
    if not refutation or case not in refutation.hypotheses:
        return refutation
    # It remains to prove the premises of the clause, or to refute its other cases.
    refutations = clause.refutations | {case: refutation}
    branch.remove_clause(clause)
    branch.add_fact(discharge_negation(negate_formula(case), refutation), 1)
    for other in [disjunct for disjunct in clause.open_disjuncts if disjunct is not case]:
        if not (refutation := search.refute_formula(branch, other, split_depth - 1)):
            return None
        refutations[other] = refutation
        branch.add_fact(discharge_negation(negate_formula(other), refutation), 1)
    return resolve_clause(clause.proof, refutations)


def _select_split(branch: Branch) -> _Split | None:
    """Returns a split that may refute `branch`, or None.

    The last possible disjunct of every clause is assumed. If even that is not contradictory, no split helps.
    """
    optimistic = branch.fork()
    direct: dict[Term, Clause] = {}  # the assumed cases of the clauses of `branch`
    nested: dict[Term, Clause] = {}  # and of the clauses that those introduce
    for assumed in (direct, nested):
        for clause in sorted(optimistic.clauses, key=lambda clause: clause.generation)[:MAX_ASSUMED_CLAUSES]:
            if not clause.splittable:
                continue
            possible = [case for case in clause.open_disjuncts if not optimistic.signs.refute_formula(case)]
            if possible and not any(case in optimistic.signs.facts for case in possible):
                assumed[possible[-1]] = clause
                optimistic.add_fact(assume_formula(possible[-1]), clause.generation)
                optimistic.signs.invalidate_failures()
        if not assumed:
            return None
        branch.context.tracer.log_line("assume one case of each of %d clauses", len(assumed))
        if refutation := refute_by_saturation(optimistic):
            uses_nested = not refutation.hypotheses.isdisjoint(nested)
            if not uses_nested:
                refutation = optimistic.discharge_witnesses(refutation)
            used = [case for case in direct if case in refutation.hypotheses]
            case = used[0] if used else next(iter(direct))
            return _Split(direct[case], case, None if uses_nested or len(used) > 1 else refutation)
    return None


def split_clause(search: ProofSearch, branch: Branch, clause: Clause, split_depth: int) -> Proof | None:
    """Returns a refutation of `branch` in every open case of `clause`, or None."""
    refutations = dict(clause.refutations)
    for case in clause.open_disjuncts:
        refutation = _refute_case(search, branch, case, split_depth)
        if not refutation or case not in refutation.hypotheses:
            return refutation
        refutations[case] = refutation
    return resolve_clause(clause.proof, refutations)


def _refute_case(search: ProofSearch, branch: Branch, case: Term, split_depth: int) -> Proof | None:
    branch.context.tracer.log_line("case %s", case)
    branch = branch.fork()
    branch.add_fact(assume_formula(case), 0)
    refutation = search.close_branch(branch, split_depth - 1)
    return refutation and branch.discharge_witnesses(refutation)
