"""Solves ground constraints with z3, and converts its model to exact numbers."""

from fractions import Fraction
from functools import cache
from typing import NamedTuple

from checker.evaluate import Number, compute_sqrt, reals
from checker.kernel.terms import Term
from checker.solvers.smtlib import Script, is_linear
from checker.solvers.z3_adapter import AlgebraicNumber, Limits, Status, check_satisfiability

MAX_CPU_SECONDS = 1.5
LINEAR_UNITS_PER_WORK = 20  # a resource unit of the simplex method is this much cheaper than one of nlsat
_PREPROCESSING_TACTICS = ("simplify", "propagate-values", "solve-eqs")


class SmtResult(NamedTuple):
    """The status of a query and the `work` that it used. A satisfiable query has `approximate` values by symbol.

    `exact` is None if some value cannot be written with square roots and roots of rationals.
    """

    status: Status
    work: int
    approximate: dict[Term, Fraction] | None = None
    exact: dict[Term, Number] | None = None


@cache
def solve_constraints(constraints: tuple[Term, ...], max_work: int) -> SmtResult:
    """Return z3's answer for the algebraic, ground `constraints`, using at most `max_work`."""
    script = Script()
    for constraint in constraints:
        script.assert_formula(constraint)
    is_linear_problem = is_linear(constraints)
    units_per_work = LINEAR_UNITS_PER_WORK if is_linear_problem else 1
    tactics = (*_PREPROCESSING_TACTICS, "smt" if script.has_integers or is_linear_problem else "qfnra-nlsat")
    result = check_satisfiability(script, tactics, Limits(max_work * units_per_work, MAX_CPU_SECONDS))
    work = result.resource_units // units_per_work
    if result.status is not Status.SAT:
        return SmtResult(result.status, work)

    approximate: dict[Term, Fraction] = {}
    exact: dict[Term, Number] = {}
    for symbol, name in script.symbol_names.items():
        value = result.model.get(name, Fraction(0))
        if isinstance(value, Fraction):
            approximate[symbol] = value
            exact[symbol] = value.numerator if value.is_integer() else value
        else:
            approximate[symbol] = value.approximation
            if (radical := _convert_to_radicals(value)) is not None:
                exact[symbol] = radical
    return SmtResult(result.status, work, approximate, exact if len(exact) == len(approximate) else None)


def _convert_to_radicals(root: AlgebraicNumber) -> Number | None:
    """Return `root` exactly if its polynomial is a x^2k + b x^k + c, or b x^k + c with k odd, and otherwise None."""
    coefficients, approximation = root
    degree = len(coefficients) - 1
    k = degree // 2 if degree % 2 == 0 else degree
    if any(coefficient for exponent, coefficient in enumerate(coefficients) if exponent % k):
        return None
    kth_power: Number
    if k == degree:
        kth_power = -coefficients[0] / coefficients[k]
    else:
        vertex = -coefficients[k] / (2 * coefficients[degree])
        direction = 1 if approximation**k > vertex else -1
        kth_power = vertex + direction * compute_sqrt(vertex**2 - coefficients[0] / coefficients[degree])
    magnitude = reals.compute_power(reals.compute_sign(kth_power) * kth_power, Fraction(1, k))
    return (1 if approximation > 0 else -1) * magnitude
