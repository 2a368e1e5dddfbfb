"""A small semantic tableau, for the formulas of partitions and the tests of conditionals."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from checker.kernel.normal import expand_term, negate_formula, normalize_term
from checker.kernel.rules import (
    Proof,
    assume_formula,
    discharge_negation,
    eliminate_disjunction,
    eliminate_existential,
    instantiate_axiom,
    instantiate_universal,
    resolve_opposites,
)
from checker.kernel.terms import FALSE, TRUE, Term, make_op
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_bound_sort
from checker.prove.core.context import ProverContext
from checker.prove.core.derived_rules import TRUE_PROOF, split_conjunction
from checker.prove.theories.probability.equations import reverse_equation, substitute_atoms

type KnownFacts = Mapping[Term, Proof]

_NODE_WORK = 3


@dataclass
class Tableau:
    """`close_leaf` gets the facts of each open leaf, by their formulas, and returns a proof of false or None."""

    context: ProverContext
    close_leaf: Callable[[KnownFacts], Proof | None]

    def prove_goal(self, goal: Term, facts: Sequence[Proof]) -> Proof | None:
        """Returns a proof of the formula `goal` from `facts`, or None."""
        if normalize_term(goal) is TRUE:
            return TRUE_PROOF
        refutation = self._refute_facts([*facts, assume_formula(negate_formula(goal))], {})
        return refutation and discharge_negation(goal, refutation)

    def _refute_facts(self, pending: list[Proof], known: dict[Term, Proof]) -> Proof | None:
        """Returns a proof of false from the `pending` and `known` facts, or None.

        A universal fact is instantiated at the witnesses that are named after it is known.
        """
        self.context.budget.spend(_NODE_WORK)
        existentials = []
        while pending:
            formula = (fact := pending.pop()).conclusion
            if formula is FALSE:
                return fact
            if negate_formula(formula) in known:
                return resolve_opposites(fact, known[negate_formula(formula)])
            if formula not in known:
                known[formula] = fact
                if formula.op == "and":
                    pending += split_conjunction(fact)
                elif formula.op == "eq":
                    pending.append(reverse_equation(fact))
                elif formula.op == "exists":
                    existentials.append(fact)
        if existentials:
            return self._refute_at_witness(existentials[0], known)
        clauses = [formula for formula in known if formula.op == "or" and known.keys().isdisjoint(formula.args)]
        if not clauses:
            return self.close_leaf(known)
        clause = min(clauses, key=lambda clause: sum(negate_formula(case) not in known for case in clause.args))
        refutations = []
        for case in clause.args:
            if not (refutation := self._refute_facts([assume_formula(case)], dict(known))):
                return None
            refutations.append(refutation)
        return eliminate_disjunction(known[clause], refutations)

    def _refute_at_witness(self, existence: Proof, known: dict[Term, Proof]) -> Proof | None:
        """Returns a proof of false from `known`, with its universal facts at a witness of `existence`; or None."""
        name = self.context.make_fresh_symbol("c", get_bound_sort(existence.conclusion))
        instances = [
            instantiate_universal(fact, name)
            for formula, fact in known.items()
            if formula.op == "forall" and get_bound_sort(formula) == name.sort
        ]
        body = assume_formula(instantiate_binder(existence.conclusion, name))
        refutation = self._refute_facts([*instances, body], dict(known))
        return refutation and eliminate_existential(existence, name, refutation)


def prove_by_cases(
    context: ProverContext, left: Term, right: Term, conditionals: Sequence[Term], facts: Sequence[Proof] = ()
) -> Proof | None:
    """Returns `left` = `right`, if that is an identity in each case of the `conditionals` that `facts` allow."""
    difference, goal = expand_term(left - right), normalize_term(make_op("eq", left, right))

    def close_leaf(known: KnownFacts) -> Proof | None:
        values = {
            atom: known[equality]
            for atom in conditionals
            for value in atom.args[1:]
            if (equality := normalize_term(make_op("eq", atom, value))) in known
        }
        equation = substitute_atoms(difference, values)
        return resolve_opposites(equation, known[negate_formula(goal)]) if equation.conclusion is goal else None

    axioms = [instantiate_axiom("conditional", atom.args) for atom in conditionals]
    return Tableau(context, close_leaf).prove_goal(goal, [*facts, *axioms])
