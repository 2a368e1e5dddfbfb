"""Rearranges normal forms for display, without changing their values."""

from collections import Counter
from fractions import Fraction
from math import gcd, lcm

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.polynomials import Polynomial, add_polynomials, get_term_key, make_polynomial_term, scale_polynomial
from checker.kernel.sorts import BOOL, REAL, Sort
from checker.kernel.terms import ONE, Term, join_terms, make_op, make_symbol
from checker.logic.binders import open_parameters
from checker.logic.destructors import get_operands, split_implication
from checker.logic.traversal import map_arguments
from checker.syntax.printer.normal_forms import prettify_normal_form

_CONVERSE_RELATIONS = frozendict(gt="lt", ge="le", eq="eq", ne="ne")


def _make_display_term(polynomial: Polynomial, sort: Sort = REAL) -> Term:
    return prettify_normal_form(make_polynomial_term(polynomial, sort))


def balance_relations(term: Term) -> Term:
    """Returns the display form of `term`, with the negative monomials of each relation moved to its other side."""
    if term.op not in _CONVERSE_RELATIONS:
        if term.sort == BOOL or term.op == "lambda":
            return map_arguments(term, balance_relations)
        return prettify_normal_form(normalize_term(term))
    left, right = term.args
    monomials = expand_term(left - right).items()
    positive = _make_display_term({monomial: value for monomial, value in monomials if value > 0}, left.sort)
    negative = _make_display_term({monomial: -value for monomial, value in monomials if value < 0}, left.sort)
    if negative.op in ("number", "zero"):
        return make_op(term.op, positive, negative)
    return make_op(_CONVERSE_RELATIONS[term.op], negative, positive)


def cancel_inverses(polynomial: Polynomial) -> Polynomial:
    """Returns `polynomial` with each factor t cancelled against 1/t, which the proof has shown to be defined."""
    summands = []
    for monomial, coefficient in polynomial.items():
        exponents = Counter(monomial)
        for inverse in [atom for atom in exponents if atom.op == "div"]:
            _, divisor = inverse.args
            pair_count = min(exponents[inverse], exponents[divisor])
            exponents.subtract({inverse: pair_count, divisor: pair_count})
        summands.append({tuple(sorted(exponents.elements(), key=get_term_key)): coefficient})
    return add_polynomials(summands)


def _compute_content(polynomial: Polynomial) -> Fraction:
    """Returns the positive number by which to divide `polynomial` for coprime integer coefficients; 0 if it is 0."""
    coefficients = polynomial.values()
    return Fraction(gcd(*(each.numerator for each in coefficients)), lcm(*(each.denominator for each in coefficients)))


def split_content(term: Term) -> tuple[Fraction, Term]:
    """Returns a number and a term whose product is `term`. The term has coprime integer coefficients, most positive."""
    polynomial = expand_term(term)
    content = _compute_content(polynomial) or Fraction(1)
    if 2 * sum(coefficient < 0 for coefficient in polynomial.values()) > len(polynomial):
        content = -content
    return content, make_polynomial_term(scale_polynomial(polynomial, 1 / content), term.sort)


def extract_common_factor(term: Term) -> Term:
    """Returns the display form of `term`, with the common factor of its monomials extracted."""
    polynomial = expand_term(term)
    common_atoms = Counter(next(iter(polynomial), ()))
    for monomial in polynomial:
        common_atoms &= Counter(monomial)
    if len(polynomial) < 2 or not common_atoms:
        return _make_display_term(polynomial, term.sort)
    content = _compute_content(polynomial)
    quotient = {tuple((Counter(monomial) - common_atoms).elements()): value for monomial, value in polynomial.items()}
    factor = _make_display_term({tuple(common_atoms.elements()): content})
    numerator, denominator = factor.args if factor.op == "div" else (factor, None)
    leading_factors = () if numerator is ONE else get_operands(numerator, "mul")
    product = join_terms("mul", [*leading_factors, _make_display_term(scale_polynomial(quotient, 1 / content))], ONE)
    return product / denominator if denominator else product


def open_for_display(binder: Term) -> tuple[list[Term], Term]:
    """Returns a symbol with the recorded name, or else `k`, for each parameter of `binder`, and its body at them."""
    return open_parameters(binder, lambda name, sort: make_symbol(name or "k", sort))


def open_conclusion(formula: Term) -> Term:
    """Returns `formula` without its premises and leading `forall`s, whose variables become symbols."""
    _, conclusion = split_implication(formula)
    while conclusion.op == "forall":
        _, body = open_for_display(conclusion)
        _, conclusion = split_implication(body)
    return conclusion
