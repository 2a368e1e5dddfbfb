"""Floors. The normal form expresses a ceiling by a floor."""

from typing import override

from checker.kernel.rules import instantiate_axiom
from checker.kernel.terms import Term
from checker.prove.core.branch import Branch
from checker.prove.core.theory import Theory


class FloorTheory(Theory):
    """floor(t) <= t < floor(t) + 1."""

    operators = ("floor",)

    @override
    def instantiate_axioms(self, branch: Branch, atom: Term, generation: int) -> None:
        branch.add_derived(instantiate_axiom("floor", atom.args), generation)
