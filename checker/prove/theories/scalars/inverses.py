"""Inverses 1/t."""

from typing import override

from checker.kernel.normal import expand_term
from checker.kernel.rules import Proof, combine_facts, instantiate_axiom
from checker.kernel.terms import ONE, Term
from checker.logic.polynomials import has_integer_atoms, subtract_polynomials
from checker.prove.core.atoms import get_divisor
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import is_constant_fact
from checker.prove.core.signs import SignSolver
from checker.prove.core.theory import Theory


class InverseTheory(Theory):
    """t (1/t) = 1 for t != 0, and an upper bound on the inverse of a positive integer."""

    operators = ("div",)

    @override
    def instantiate_axioms(self, branch: Branch, atom: Term, generation: int) -> None:
        branch.add_derived(instantiate_axiom("inverse", [get_divisor(atom)]), generation)
        branch.add_derived(_prove_upper_bound(branch.signs, atom), generation + 1)


def _prove_upper_bound(signs: SignSolver, inverse: Term) -> Proof | None:
    """Returns 1/(k + c) <= 1/c for an integer k >= 0, or 1/n <= 1 for an integer n >= 1, or None."""
    divisor = expand_term(get_divisor(inverse))
    minimum = divisor.get((), 1)
    if minimum <= 0 or not has_integer_atoms(divisor):
        return None
    if not (lower_bound := signs.prove_literal("ge", subtract_polynomials(divisor, {(): minimum}))):
        return None
    sign, cancellation = signs.get_atom_sign(inverse), signs.prove_cancellation(inverse)
    if not sign or not cancellation or is_constant_fact(lower_bound):
        return None
    return combine_facts([(1, [lower_bound, *sign.facts], ())], [(cancellation, -ONE)])
