"""Rewrites products of matrices by the equalities between matrices, such as Aᵀ = A or P P = P."""

from collections.abc import Iterator
from fractions import Fraction

from checker.kernel.polynomials import Polynomial, make_polynomial_term, multiply_polynomials
from checker.kernel.rules import Multiple, Proof, combine_facts
from checker.kernel.sorts import is_matrix
from checker.kernel.terms import ONE, Term, abstract_symbols, join_terms, make_zero
from checker.logic.polynomials import subtract_polynomials
from checker.prove.core.atoms import is_matrix_product, make_placeholder
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import apply_congruence, get_polynomial
from checker.prove.core.formulas import get_left_side

MAX_REWRITES = 60
_REWRITE_WORK = 10


def prove_matrix_zero(branch: Branch, polynomial: Polynomial) -> Proof | None:
    """Returns a proof of `polynomial` = 0 if the matrix equalities of `branch` rewrite it to 0, and otherwise None."""
    equalities = branch.get_equalities(is_matrix)
    multiples: list[Multiple] = []
    while polynomial and len(multiples) < MAX_REWRITES:
        branch.context.budget.spend(_REWRITE_WORK)
        rules = (
            (monomial, rule)
            for monomial in polynomial
            for equality in equalities
            for rule in _find_rules(equality, monomial[-1])
        )
        monomial, rule = next(rules, ((), None))
        if not rule:
            return None
        factor: Polynomial = {monomial[:-1]: Fraction(polynomial[monomial], get_polynomial(rule)[monomial[-1:]])}
        multiples.append((rule, make_polynomial_term(factor)))
        polynomial = subtract_polynomials(polynomial, multiply_polynomials(factor, get_polynomial(rule)))
    return None if polynomial else combine_facts([], multiples)


def _get_factors(product: Term) -> list[Term]:
    """Returns the matrices that `product` multiplies; none for the identity."""
    if is_matrix_product(product):
        first, rest = product.args
        return [first, *_get_factors(rest)]
    return [] if product.op == "identity" else [product]


def _rank_product(product: Term) -> tuple[int, int, list[int]]:
    """Returns the key of the term order: by length, then by the number of transposes."""
    factors = _get_factors(product)
    return len(factors), sum(factor.op == "transpose" for factor in factors), [factor.key for factor in factors]


def _find_rules(equality: Proof, product: Term) -> Iterator[Proof]:
    """Yields `equality`, multiplied on both sides so that its leading term becomes `product`."""
    side = get_left_side(equality.conclusion)
    factors, placeholder = _get_factors(product), make_placeholder(side.sort)
    pattern = _get_factors(max((monomial[-1] for monomial in get_polynomial(equality)), key=_rank_product))
    if not pattern:
        return
    for start in range(len(factors) - len(pattern) + 1):
        end = start + len(pattern)
        if factors[start:end] == pattern:
            function = abstract_symbols(
                [placeholder], join_terms("mul", [*factors[:start], placeholder, *factors[end:]], ONE)
            )
            rule = apply_congruence(side, make_zero(side.sort), function, equality)
            if rule.conclusion.op == "eq" and (product,) in get_polynomial(rule):
                yield rule
