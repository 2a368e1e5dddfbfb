"""Vectors that an inequality forces to be 0."""

from typing import override

from checker.kernel.normal import expand_inner_product, expand_term, negate_formula, normalize_term
from checker.kernel.polynomials import scale_polynomial
from checker.kernel.rules import Product, Proof, assume_formula, combine_facts, discharge_negation
from checker.kernel.sorts import is_vector
from checker.kernel.terms import make_op
from checker.logic.destructors import is_scalar
from checker.logic.polynomials import divide_exactly
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import get_polynomial, is_constant_fact, prove_norm_positive
from checker.prove.core.rewriting import EliminationMode, Rewriter, clear_denominators
from checker.prove.core.theory import Phase, Theory
from checker.prove.theories.scalars.squares import complete_squares


class DefinitenessTheory(Theory):
    """v = 0, from a literal that is equivalent to -‖v‖² >= 0. Only under a strategy that uses sums of squares."""

    operators = ("inner",)
    phase = Phase.RELATION

    @override
    def propagate(self, branch: Branch) -> None:
        if not branch.strategy.basis_size:
            return
        for fact, generation in list(branch.literals.items()):
            is_candidate = fact.conclusion.op == "ge" and fact.hypotheses
            if is_candidate and self.applied_rules.add_if_new("zero", fact, branch.oriented_count):
                branch.add_facts([_prove_vector_zero(branch, fact)], generation)


def _prove_vector_zero(branch: Branch, fact: Proof) -> Proof | None:
    """Returns v = 0 if the inequality `fact` rewrites to a positive multiple of -‖v‖² >= 0, and otherwise None."""
    if not all(any(atom.op == "inner" for atom in monomial) for monomial in get_polynomial(fact)):
        return None
    rewriter = Rewriter(branch.signs, EliminationMode.MONOMIALS)
    rewriter.add_equalities(branch.get_equalities(is_scalar), ())
    fact = clear_denominators(fact, Rewriter(branch.signs, EliminationMode.MONOMIALS))
    if is_constant_fact(fact) or is_constant_fact(fact := rewriter.reduce_fact(fact)):
        return None
    form = scale_polynomial(get_polynomial(fact), -1)
    vector = next(complete_squares(form), None)
    if not vector or not is_vector(vector.sort):  # rewriting may have replaced the inner products by scalars
        return None
    factor = divide_exactly(expand_inner_product(expand_term(vector), expand_term(vector)), form)
    if not factor or not (nonnegative := branch.signs.prove_literal("ge", factor)):
        return None
    goal = normalize_term(make_op("eq", vector, vector * 0))
    scaled: Product = (factor[()], [fact], ()) if is_constant_fact(nonnegative) else (1, [fact, nonnegative], ())
    return discharge_negation(
        goal, combine_facts([(1, [prove_norm_positive(assume_formula(negate_formula(goal)))], ()), scaled], [])
    )
