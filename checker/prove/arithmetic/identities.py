"""Proves identities with sympy, which divides the difference of the two sides by the equalities in scope."""

from checker.kernel.polynomials import Polynomial, make_polynomial_term
from checker.kernel.rules import Proof
from checker.kernel.sorts import SCALARS
from checker.logic.polynomials import get_atoms
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import get_polynomial
from checker.solvers.sympy_adapter import divide_difference

MAX_DIVISORS = 30
DIVISION_BASE_WORK = 10
MONOMIALS_PER_WORK = 4


def prove_identity(branch: Branch, polynomial: Polynomial) -> Proof | None:
    """Return a proof of `polynomial` = 0 from the equalities of `branch`, or None if division leaves a remainder."""
    rewriter = branch.get_rewriter()
    reduced = rewriter.reduce_polynomial(polynomial)
    atoms = set(get_atoms(reduced))
    scalar_facts = [fact for fact in rewriter.unoriented if fact.conclusion.args[0].sort in SCALARS]
    facts = [
        fact
        for fact in scalar_facts
        if not atoms.isdisjoint(get_atoms(rewriter.reduce_polynomial(get_polynomial(fact))))
    ]
    facts = facts[:MAX_DIVISORS]
    branch.context.budget.spend(DIVISION_BASE_WORK + len(reduced) * (1 + len(facts)) // MONOMIALS_PER_WORK)
    if reduced and not facts:
        return None
    quotients = divide_difference(reduced, {}, *(rewriter.reduce_polynomial(get_polynomial(fact)) for fact in facts))
    if quotients is None:
        return None
    multiples = [
        (fact, make_polynomial_term(quotient)) for fact, quotient in zip(facts, quotients, strict=False) if quotient
    ]
    proof = rewriter.combine_reduced([], multiples, polynomial)
    branch.context.record_engine(proof, "sympy")
    return proof
