"""The driver of proof by refutation: decomposes the negated goal, and calls the registered tactics.

A tactic receives the `ProofSearch` as its first argument, and calls it for its subgoals. Every `split_depth` below is
the number of nested case splits that remain.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from checker.kernel.normal import negate_formula
from checker.kernel.rules import Proof, assume_formula, cut_lemma, discharge_negation, eliminate_disjunction
from checker.kernel.terms import TRUE, Term
from checker.logic.destructors import get_bound_sort
from checker.logic.polynomials import has_integer_atoms
from checker.logic.traversal import has_operator
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import get_polynomial, split_conjunction
from checker.prove.core.formulas import INEQUALITIES, is_index_constraint
from checker.prove.tactics.stages import refute_by_saturation

TACTIC_SHARE = 0.7  # of the remaining work, for each early tactic and branch tactic

type GoalTactic = Callable[[ProofSearch, Branch, Proof, int], Proof | None]
"""`tactic(search, branch, negated_goal, split_depth)` returns a proof of false from the branch and the negated goal."""

type BranchTactic = Callable[[ProofSearch, Branch, int], Proof | None]
"""`tactic(search, branch, split_depth)` returns a proof of false from the branch, or None if it does not apply."""


@dataclass(frozen=True)
class ProofSearch:
    """The recursive prover. Tactics are keyed by the names under which the trace shows them."""

    goal_tactics: Mapping[str, tuple[str, GoalTactic]]  # by the operator of a negated goal that is not added as a fact
    direct_tactics: Mapping[str, GoalTactic]  # tried first, on every negated goal; each declines most at no cost
    early_tactics: Mapping[str, BranchTactic]  # tried in order before saturation
    branch_tactics: Mapping[str, BranchTactic]  # tried in order after the cheapest saturation stages
    fallback_tactics: Mapping[str, BranchTactic]  # tried in order after all stages, with all remaining work

    def add_early_tactics(self, tactics: Mapping[str, BranchTactic]) -> ProofSearch:
        """Returns a search that tries `tactics` before saturation, for subgoals whose form a tactic knows."""
        return replace(self, early_tactics=frozendict({**self.early_tactics, **tactics}))

    def prove_goal(self, branch: Branch, goal: Term, split_depth: int) -> Proof | None:
        """Returns a proof of the normal formula `goal`, or None. Does not change `branch`."""
        refutation = self.derive_contradiction(branch, assume_formula(negate_formula(goal)), split_depth)
        return refutation and discharge_negation(goal, refutation)

    def derive_contradiction(self, branch: Branch, negated_goal: Proof, split_depth: int) -> Proof | None:
        """Returns a proof of false from `branch` and `negated_goal`, or None. Does not change `branch`."""
        branch = branch.fork()
        while negated_goal.conclusion.op in ("exists", "and"):
            negated_goal = decompose_negated_goal(branch, negated_goal)
        branch.add_hint_instances()
        refutation = self.refute_negated_goal(branch, negated_goal, split_depth)
        return refutation and branch.discharge_witnesses(refutation)

    def refute_formula(self, branch: Branch, formula: Term, split_depth: int) -> Proof | None:
        """Returns a proof of false from `formula`, by signs or else by a search, or None. Does not change `branch`."""
        return branch.signs.refute_formula(formula) or self.derive_contradiction(
            branch, assume_formula(formula), split_depth
        )

    def refute_negated_goal(self, branch: Branch, negated_goal: Proof, split_depth: int) -> Proof | None:
        """Like `derive_contradiction` for a decomposed `negated_goal`, but adds facts to `branch`."""
        formula = negated_goal.conclusion
        if formula.op == "or":
            return self._refute_disjuncts(branch, negated_goal, split_depth)
        branch.context.tracer.log_line("refute %s", formula)
        if branch.context.task.is_side_condition and formula is not TRUE:
            branch.propagate_clauses()
            if refutation := branch.refutation or branch.signs.refute_formula(formula):
                return cut_lemma(negated_goal, refutation)
        for name, tactic in self.direct_tactics.items():
            if refutation := tactic(self, branch, negated_goal, split_depth):
                branch.context.tracer.log_line("tactic %s", name)
                return refutation
        if formula.op in self.goal_tactics:
            name, tactic = self.goal_tactics[formula.op]
            branch.context.tracer.log_line("tactic %s", name)
            return tactic(self, branch, negated_goal, split_depth)
        branch.add_fact(negated_goal, 0)
        branch.focus_on_goal(formula)
        if formula.op in (*INEQUALITIES, "eq"):
            fact = branch.signs.facts.get(formula, negated_goal)
            if is_index_constraint(formula):  # it only delimits a case, so the main goal literal remains
                branch.set_goal_literals(*branch.goal_literals, fact)
            else:
                branch.set_goal_literals(fact, *branch.goal_literals)
        return self.close_branch(branch, split_depth)

    def close_branch(self, branch: Branch, split_depth: int) -> Proof | None:
        """Returns a proof of false from the facts of `branch`, or None. Adds facts to `branch`."""

        def try_tactics(tactics: Mapping[str, BranchTactic]) -> Proof | None:
            for name, tactic in tactics.items():
                search = partial(tactic, self, branch, split_depth)
                if refutation := branch.context.run_subsearch(f"tactic {name}", TACTIC_SHARE, search):
                    return refutation
            return None

        if refutation := try_tactics(self.early_tactics):
            return refutation
        if refutation := refute_by_saturation(branch, partial(try_tactics, self.branch_tactics)):
            return refutation
        for name, tactic in self.fallback_tactics.items():
            branch.context.tracer.log_line("tactic %s", name)
            if refutation := tactic(self, branch, split_depth):
                return refutation
        return None

    def _refute_disjuncts(self, branch: Branch, disjunction: Proof, split_depth: int) -> Proof | None:
        """Returns a proof of false from each disjunct of `disjunction`. Each refutation is a fact for the next."""
        refutations = []
        for disjunct in disjunction.conclusion.args:
            if not (refutation := self.derive_contradiction(branch, assume_formula(disjunct), split_depth)):
                return None
            refutations.append(refutation)
            branch.add_fact(discharge_negation(negate_formula(disjunct), refutation), 1)
        return eliminate_disjunction(disjunction, refutations)


def decompose_negated_goal(branch: Branch, negated_goal: Proof) -> Proof:
    """Names the object of an existential `negated_goal`, or adds the premises of a conjunction. Returns the rest."""
    formula = negated_goal.conclusion
    if formula.op == "exists":
        return branch.name_witness(negated_goal, branch.take_goal_binder(get_bound_sort(formula)))
    *premises, negated_conclusion = split_conjunction(negated_goal)
    for premise in premises:
        if branch.context.task.is_side_condition and has_operator(premise.conclusion, "sum", "prod"):
            # Once the premise is a fact, it hides the sign that the terms of the sum or product imply.
            branch.add_facts([branch.signs.prove_formula(negate_formula(premise.conclusion))], 0)
        branch.add_fact(premise, 0)
        if premise.conclusion.op in INEQUALITIES and not has_integer_atoms(get_polynomial(premise)):
            branch.set_goal_literals(*branch.goal_literals, premise)
    return negated_conclusion
