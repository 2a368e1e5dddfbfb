"""Rewrites the exact real numbers of a witness into conventional form, for printing only."""

import math
from collections.abc import Sequence

from checker.evaluate.scalars import make_value_term
from checker.kernel.terms import ONE, Term, join_terms, make_number, make_op, make_term
from checker.logic.destructors import get_operands
from checker.logic.traversal import map_arguments


def simplify_constant(value: Term) -> Term:
    """Returns the closed term `value` in conventional form: sqrt(6)/2 for 1/2 sqrt(2) sqrt(3)."""
    match value:
        case Term(op="add"):
            summands = sorted(map(simplify_constant, value.args), key=lambda t: (t.op == "neg", t.op != "number"))
            return make_term("add", tuple(summands))
        case Term(op="number"):
            return -make_number(-value.data) if value.data < 0 else value
        case Term(op="exp", args=[Term(op="mul", args=[Term(op="number") as exponent, Term(op="log", args=[base])])]):
            return make_op("pow", simplify_constant(base), exponent)
        case Term(op="mul" | "div"):
            return _simplify_product(get_operands(value, "mul"))
    return map_arguments(value, simplify_constant)


def _simplify_product(factors: Sequence[Term]) -> Term:
    """Returns the product of the normal-form `factors` as one fraction, with the roots of numbers merged."""
    coefficient = factors[0].data if factors[0].op == "number" else 1
    roots = [factor for factor in factors if factor.op == "sqrt" and factor.args[0].op == "number"]
    numerator, denominator = [], []
    if abs(coefficient.numerator) != 1:
        numerator.append(make_value_term(abs(coefficient.numerator)))
    if coefficient.denominator != 1:
        denominator.append(make_value_term(coefficient.denominator))
    if roots:
        numerator.append(make_op("sqrt", math.prod(root.args[0].data for root in roots)))
    for factor in factors:
        if factor.op == "div":
            denominator.append(simplify_constant(factor.args[1]))
        elif factor.op != "number" and factor not in roots:
            numerator.append(simplify_constant(factor))
    magnitude = join_terms("mul", numerator, ONE)
    if denominator:
        magnitude /= join_terms("mul", denominator, ONE)
    return -magnitude if coefficient < 0 else magnitude
