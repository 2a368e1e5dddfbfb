"""Projections and other declared maps from vectors to vectors."""

from typing import override

from checker.kernel.sorts import is_vector
from checker.kernel.terms import Term
from checker.logic.destructors import get_head
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import prove_square_nonnegative
from checker.prove.core.theory import Theory
from checker.theories.gradients import match_gradient
from checker.theories.sets import match_projection

MAX_COMPARED_IMAGES = 2


class VectorMapTheory(Theory):
    """For a map P: the squares of the displacement x - P(x), and of its difference between two points."""

    operators = ("apply",)

    @override
    def instantiate_axioms(self, branch: Branch, atom: Term, generation: int) -> None:
        function, point = get_head(atom), atom.args[-1]
        if not is_vector(atom.sort) or atom.sort != point.sort or match_gradient(function):
            return
        if not match_projection(function) and not branch.strategy.speculative_instances:
            return
        displacement = point - atom
        images = [
            image
            for image in branch.get_closed_atoms(function)
            if image is not atom and branch.atoms[image] <= generation
        ]
        differences = [displacement - (image.args[-1] - image) for image in images[:MAX_COMPARED_IMAGES]]
        branch.add_derived([prove_square_nonnegative(vector) for vector in (displacement, *differences)], generation)
