"""Cancels a nonnegative factor, such as a norm or the square of a sum, that all terms of the goal have."""

from collections import Counter
from functools import reduce
from operator import and_

from checker.kernel.rules import Proof, combine_facts
from checker.kernel.terms import FALSE
from checker.logic.polynomials import remove_factors
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import get_polynomial, is_constant_fact
from checker.prove.core.formulas import INEQUALITIES, make_literal
from checker.prove.tactics.search import ProofSearch


def cancel_common_factor(search: ProofSearch, branch: Branch, split_depth: int) -> Proof | None:
    """Returns a refutation of `branch` from the sign of its goal divided by a common factor, or None.

    The factor must contain a norm or a sum: these distract other methods, and linear programs cancel the rest.
    """
    if not branch.goal_literals or branch.goal_literals[0].conclusion.op not in INEQUALITIES:
        return None
    negated_goal = branch.goal_literals[0]
    polynomial = get_polynomial(negated_goal)
    factor = tuple(reduce(and_, map(Counter, polynomial)).elements())
    if len(polynomial) < 2 or all(atom.op not in ("norm", "sum") for atom in factor):
        return None
    sign, is_strict = branch.signs.get_monomial_sign(factor), negated_goal.conclusion.op == "ge"
    if not sign or (is_strict and not sign.strict) or not branch.applied_rules.add_if_new("factor", negated_goal):
        return None
    quotient = {remove_factors(monomial, *factor): -sign.sign * value for monomial, value in polynomial.items()}
    goal = make_literal("gt" if is_strict else "ge", quotient)
    proof = search.prove_goal(branch.fork_for_subgoal(), goal, split_depth)
    if not proof or is_constant_fact(proof):
        return None
    refutation = combine_facts([(1, [negated_goal], ()), (1, [proof, *sign.facts], sign.squares)], [])
    return refutation if refutation.conclusion is FALSE else None
