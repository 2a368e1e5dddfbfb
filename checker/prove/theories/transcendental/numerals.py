"""Rational bounds on the exponential and the logarithm of a number."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial

from checker.kernel.rules import Proof, assume_formula, combine_facts, instantiate_axiom
from checker.kernel.terms import FALSE, ONE, Rational, Term, make_number, make_op
from checker.prove.core.derived_rules import combine_linearly, discharge_premises, get_polynomial, is_constant_fact
from checker.prove.core.signs import SignSolver

LOG_TOLERANCE = Fraction(1, 10**7)
MAX_EXPONENT = 11  # beyond this magnitude, the kernel's Taylor polynomials miss that tolerance
_MAX_TAYLOR_DEGREE = 63
_MIN_TAYLOR_DEGREE = 15
_ROUNDING_SCALE = 10**12


def prove_exp_bounds(signs: SignSolver, exponent: Rational) -> list[Proof]:
    """Returns a lower bound on exp(`exponent`), followed by an upper bound if one is found."""
    (lower_bound, _), (inverse_bound, inverse_value) = _prove_lower_bound(exponent), _prove_lower_bound(-exponent)
    positive = signs.prove_literal("gt", {(make_op("exp", exponent),): 1})
    if inverse_value <= 0 or not positive:
        return [lower_bound]
    cancellation = instantiate_axiom("exp_add", [make_number(exponent), make_number(-exponent)])
    return [lower_bound, combine_facts([(1, [positive, inverse_bound], ())], [(cancellation, ONE)])]


def prove_log_bounds(signs: SignSolver, value: Rational, cite_lemma: Callable[..., Proof | None]) -> list[Proof]:
    """Returns bounds on the logarithm of the positive `value`. `cite_lemma(name, *values)` instantiates a lemma."""
    estimate = round((math.log(value.numerator) - math.log(value.denominator)) / LOG_TOLERANCE) * LOG_TOLERANCE
    if not 2 * LOG_TOLERANCE < abs(estimate) < MAX_EXPONENT:
        return []
    bounds = []
    for position, (name, limit) in enumerate(
        (("log_at_most", estimate + LOG_TOLERANCE), ("log_at_least", estimate - LOG_TOLERANCE))
    ):
        exp_bounds = prove_exp_bounds(signs, limit)
        if position < len(exp_bounds) and (lemma := cite_lemma(name, make_number(value), make_number(limit))):
            bounds.append(discharge_premises(lemma, partial(_refute_by_bound, exp_bounds[position])))
    return list(filter(None, bounds))


def _prove_lower_bound(exponent: Rational) -> tuple[Proof, Fraction]:
    """Returns a proof of exp(`exponent`) >= q, and that rational q."""
    degree = min(2 * math.ceil(abs(Fraction(exponent)) * 2) + _MIN_TAYLOR_DEGREE, _MAX_TAYLOR_DEGREE)
    series = instantiate_axiom("exp_taylor", [make_number(exponent), make_number(degree)])
    exact = Fraction(1) if is_constant_fact(series) else -Fraction(get_polynomial(series).get((), 0))
    rounded = Fraction(math.floor(exact * _ROUNDING_SCALE), _ROUNDING_SCALE)
    if exact > rounded:
        series = combine_facts([(1, [series], ()), (exact - rounded, (), ())], [])
    return series, rounded


def _refute_by_bound(bound: Proof, formula: Term) -> Proof | None:
    """Returns a refutation of `formula` by `bound`, the opposite kind of bound on the same atom, or None."""
    assumed = assume_formula(formula)
    assumed_slope, bound_slope = (
        max(coefficient, -coefficient)
        for fact in (assumed, bound)
        for monomial, coefficient in get_polynomial(fact).items()
        if monomial
    )
    total = combine_linearly((bound_slope, assumed), (assumed_slope, bound))
    return total if total.conclusion is FALSE else None
