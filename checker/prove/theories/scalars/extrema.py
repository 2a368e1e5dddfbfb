"""Maxima of two values and over a range. The normal form expresses `min`, `abs` and `least` by these."""

from fractions import Fraction
from typing import override

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.rules import Product, Proof, assume_formula, combine_facts, eliminate_disjunction, instantiate_axiom
from checker.kernel.terms import ONE, Term, make_op
from checker.logic.destructors import get_body
from checker.logic.polynomials import expand_difference, get_atoms
from checker.logic.traversal import has_operator
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import ZERO_PRODUCT, discharge_hypotheses, split_conjunction
from checker.prove.core.theory import Phase, Theory
from checker.prove.theories.sets.extrema import match_set_maximum


class ExtremumTheory(Theory):
    """A maximum is an upper bound and is attained."""

    operators = ("max", "greatest")
    required_lemmas = ("sum_at_most_greatest",)
    phase = Phase.RELATION

    @override
    def propagate(self, branch: Branch) -> None:
        """Bounds the sum of the terms of a maximum in the goal, if the branch has that sum."""
        for atom in branch.get_closed_atoms("greatest"):
            if branch.atoms[atom] > 0 or (atom,) in self.applied_rules:
                continue
            sums = get_atoms(expand_term(make_op("sum", *atom.args)))
            if all(total in branch.atoms for total in sums):
                self.applied_rules.add((atom,))
                branch.add_derived(self.cite_lemma(branch, "sum_at_most_greatest", *atom.args), 0)

    @override
    def prove_sign(self, branch: Branch, atom: Term) -> Proof | None:
        """Returns `atom` >= 0 if it is an absolute value."""
        if atom.op != "max" or expand_term(make_op("add", *atom.args)):
            return None
        *bounds, _ = split_conjunction(instantiate_axiom("maximum", atom.args))
        return combine_facts([(Fraction(1, 2), [bound], ()) for bound in bounds], [])

    @override
    def instantiate_axioms(self, branch: Branch, atom: Term, generation: int) -> None:
        if match_set_maximum(branch, atom):  # it has a theory of its own
            return
        if atom.op == "greatest":
            if not is_sup_norm(atom):
                add_greatest_axioms(branch, atom, generation)
            return
        branch.add_derived(instantiate_axiom("maximum", atom.args), generation)
        for larger, smaller in (atom.args, atom.args[::-1]):
            if ordering := branch.signs.prove_literal("ge", expand_difference(larger, smaller)):
                branch.add_derived(_prove_at_most_larger(atom, larger, ordering), generation)
                return


def is_sup_norm(greatest: Term) -> bool:
    """Returns whether the atom `greatest` is over absolute coordinates. The theory of norms adds its axioms later."""
    size = get_body(greatest)
    return size.op == "max" and has_operator(size, "basis") and not expand_term(make_op("add", *size.args))


def add_greatest_axioms(branch: Branch, atom: Term, generation: int) -> None:
    """Adds to `branch`, at `generation`, that the maximum `atom` over a range is an upper bound and is attained."""
    branch.add_fact(instantiate_axiom("greatest_bounds", atom.args), min(generation, 1))
    branch.add_fact(instantiate_axiom("greatest_attained", atom.args), generation)


def _prove_at_most_larger(maximum: Term, larger: Term, ordering: Proof) -> Proof:
    """Returns `maximum` <= `larger`, given the `ordering` that its argument `larger` is at least the other."""
    alternatives = split_conjunction(instantiate_axiom("maximum", maximum.args))[-1]
    equals_larger = normalize_term(make_op("eq", maximum, larger))
    difference: Product = (1, [assume_formula(ordering.conclusion)], ())
    proofs = [
        combine_facts([ZERO_PRODUCT if case is equals_larger else difference], [(assume_formula(case), -ONE)])
        for case in alternatives.conclusion.args
    ]
    return discharge_hypotheses([ordering], eliminate_disjunction(alternatives, proofs))
