"""Constraints among inner products that no goal suggests."""

from typing import override

from checker.kernel.terms import FALSE, make_op
from checker.prove.core.branch import Branch
from checker.prove.core.theory import Phase, Theory

_MAX_PRODUCTS = 10


class GramTheory(Theory):
    """<u, v>² <= ‖u‖² ‖v‖² in a search for a contradiction, where equalities may replace all three by numbers."""

    operators = ("inner",)
    required_lemmas = ("inner_squared",)
    phase = Phase.RELATION

    @override
    def propagate(self, branch: Branch) -> None:
        if branch.context.task.goal is not FALSE:
            return
        for product in branch.get_relevant_atoms("inner")[:_MAX_PRODUCTS]:
            left, right = product.args
            has_norms = all(make_op("inner", vector, vector) in branch.atoms for vector in (left, right))
            if left is not right and has_norms and self.applied_rules.add_if_new(product):
                branch.add_derived(self.cite_lemma(branch, "inner_squared", left, right), 1)
