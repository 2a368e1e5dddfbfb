"""Conditional values, `if c then a else b`."""

from typing import override

from checker.kernel.normal import negate_formula, normalize_term
from checker.kernel.rules import Proof, assume_formula, discharge_negation, eliminate_disjunction, instantiate_axiom
from checker.kernel.terms import Term, make_op
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import combine_linearly, split_conjunction
from checker.prove.core.theory import Theory


class ConditionalTheory(Theory):
    """A conditional equals its first value if its condition holds, and its second value otherwise."""

    operators = ("if",)

    @override
    def instantiate_axioms(self, branch: Branch, atom: Term, generation: int) -> None:
        branch.add_fact(instantiate_axiom("conditional", atom.args), generation)

    @override
    def prove_sign(self, branch: Branch, atom: Term) -> Proof | None:
        """Returns `atom` >= 0 if both of its values are nonnegative numbers, as those of an indicator are."""
        _, *values = atom.args
        if not all(value.op == "number" and value.data >= 0 for value in values):
            return None
        cases = instantiate_axiom("conditional", atom.args)
        if len(cases.conclusion.args) != len(values):
            return None
        goal = normalize_term(make_op("ge", atom, 0))
        negated_goal = assume_formula(negate_formula(goal))
        refutations = [
            combine_linearly((1, negated_goal), (1, split_conjunction(assume_formula(case))[-1]))
            for case in cases.conclusion.args
        ]
        return discharge_negation(goal, eliminate_disjunction(cases, refutations))
