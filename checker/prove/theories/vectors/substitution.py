"""Substitution by equalities between vectors."""

from itertools import product
from typing import override

from checker.kernel.normal import normalize_term
from checker.kernel.rules import Proof, combine_facts
from checker.kernel.sorts import is_vector
from checker.kernel.terms import Term, make_op
from checker.logic.polynomials import get_atoms
from checker.prove.core.atoms import collect_atoms
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import get_polynomial
from checker.prove.core.theory import Phase, Theory

MAX_EQUALITY_VECTORS = 5
_MAX_OPERAND_ATOMS = 6  # of an operand, that are searched for a vector of the equality


class VectorSubstitutionTheory(Theory):
    """Registers the inner products that arise when a vector is replaced by its value, so that triggers match them."""

    operators = ("inner", "norm")
    phase = Phase.SUBSTITUTION

    @override
    def propagate(self, branch: Branch) -> None:
        for equality in branch.get_equalities(is_vector):
            vectors = [atom for atom in get_atoms(get_polynomial(equality)) if is_vector(atom.sort)]
            if len(vectors) > MAX_EQUALITY_VECTORS:
                continue
            for atom in [*branch.get_closed_atoms("inner"), *branch.get_closed_atoms("norm")]:
                generation = max(branch.atoms[atom], branch.literals[equality])
                if branch.atoms[atom] < max(generation, 1) and self.applied_rules.add_if_new(
                    "substitute", equality, atom
                ):
                    _substitute_into(branch, atom, equality, vectors, generation)


def _substitute_into(branch: Branch, atom: Term, equality: Proof, vectors: list[Term], generation: int) -> None:
    """Registers the inner products that `atom`, an inner product or norm, becomes by `equality` between `vectors`."""
    left, right = atom.args[0], atom.args[-1]
    if atom.op == "inner" and len(vectors) == 1 and vectors[0] in atom.args:
        branch.add_derived(combine_facts([], [(equality, right if left is vectors[0] else left)]), generation)
    replacements = [vectors if _has_operand_vector(operand, vectors) else [operand] for operand in (left, right)]
    for first, second in product(*replacements):
        if first.sort == second.sort:
            branch.register_atoms(normalize_term(make_op("inner", first, second)), max(generation, 1))


def _has_operand_vector(operand: Term, vectors: list[Term]) -> bool:
    return any(part in vectors for part in collect_atoms(operand)[:_MAX_OPERAND_ATOMS])
