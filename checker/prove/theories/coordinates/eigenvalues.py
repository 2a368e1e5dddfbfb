"""Extreme eigenvalues, and through them operator norms."""

from typing import override

from checker.kernel.terms import Term
from checker.prove.core.atoms import get_top_level_atoms
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import split_conjunction
from checker.prove.core.theory import Phase, Theory
from checker.prove.quantifiers.dimensions import find_basis


class RayleighTheory(Theory):
    """The greatest Rayleigh quotient of a matrix bounds its quadratic form, and is attained at a unit vector."""

    operators = ("rayleigh",)
    phase = Phase.RELATION

    @override
    def propagate(self, branch: Branch) -> None:
        for atom in branch.get_closed_atoms("rayleigh", include_derived=True):
            is_deferred = branch.round_number == 1 and (_is_under_root(branch, atom) or _has_norm_goal(branch))
            is_unused = atom in branch.derived_atoms and _is_under_root(branch, atom)
            is_due = atom in branch.active_atoms and not is_deferred and not is_unused
            if is_due and self.applied_rules.add_if_new(atom):
                [matrix] = atom.args
                if basis := find_basis(branch.context, matrix.sort):
                    axiom = basis.instantiate_axiom("rayleigh", matrix)
                    branch.add_facts(split_conjunction(axiom), min(branch.atoms[atom], 1))


def _has_norm_goal(branch: Branch) -> bool:
    """Returns whether the goal of `branch` compares lengths, in which an eigenvalue is usually just a parameter."""
    return any(atom.op == "norm" for fact in branch.goal_literals for atom in get_top_level_atoms(fact.conclusion))


def _is_under_root(branch: Branch, atom: Term) -> bool:
    """Returns whether `atom` is the square of an operator norm, for which the lemmas about norms are tried first."""
    return any(root.args[0] is atom for root in branch.get_closed_atoms("sqrt", include_derived=True))
