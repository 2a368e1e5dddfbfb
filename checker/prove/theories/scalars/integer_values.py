"""Real values that equal an integer, such as a number of mistakes that is declared `real`."""

from fractions import Fraction
from typing import override

from checker.kernel.rules import Proof
from checker.kernel.sorts import INT, REAL
from checker.kernel.terms import Term
from checker.logic.polynomials import get_atoms
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import combine_linearly, get_polynomial
from checker.prove.core.formulas import INEQUALITIES
from checker.prove.core.theory import Phase, Theory


class IntegerValueTheory(Theory):
    """Substitutes the integer in each bound that then has only integers. The branch rounds that bound."""

    phase = Phase.RELATION

    @override
    def propagate(self, branch: Branch) -> None:
        for equality in branch.get_equalities(lambda sort: sort == REAL):
            atom = _get_only_real_atom(equality)
            if not atom or len(get_atoms(get_polynomial(equality))) < 2:
                continue
            for bound in branch.signs.bounds.get((atom,), ()):
                is_eligible = bound.conclusion.op in INEQUALITIES and _get_only_real_atom(bound) is atom
                if is_eligible and bound in branch.literals and self.applied_rules.add_if_new(equality, bound):
                    weight = Fraction(get_polynomial(bound)[atom,], get_polynomial(equality)[atom,])
                    branch.add_derived(combine_linearly((1, bound), (-weight, equality)), branch.literals[bound])


def _get_only_real_atom(literal: Proof) -> Term | None:
    """Returns the atom of `literal` that is no integer, if there is exactly one and it occurs linearly; or None."""
    monomials = [monomial for monomial in get_polynomial(literal) if any(atom.sort != INT for atom in monomial)]
    match monomials:
        case [(atom,)]:
            return atom
    return None
