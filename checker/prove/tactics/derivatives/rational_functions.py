"""Proves that a rational function of exponentials, powers and roots is 0.

Each step removes one atom, and sympy divides the change by the equality that justifies it.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.polynomials import Monomial, Polynomial, make_polynomial_term, multiply_polynomials
from checker.kernel.rules import Multiple, Proof, combine_facts, instantiate_axiom
from checker.kernel.sorts import INT
from checker.kernel.terms import ONE, ZERO, Term, abstract_symbols, join_terms, make_op
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_body
from checker.logic.polynomials import get_atoms
from checker.prove.core.atoms import get_argument, get_base, get_divisor, get_limits
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import discharge_premises, get_polynomial, split_conjunction
from checker.prove.core.formulas import get_left_side
from checker.prove.tactics.calculus.algebra import clear_inverse, collect_powers
from checker.solvers.sympy_adapter import divide_difference

MAX_STEPS = 60
MAX_EXPONENT_RATIO = 8  # exp(k t) becomes exp(t)^k up to this k
_STEP_WORK = 10


class _Step(NamedTuple):
    """A polynomial is `factor` times `result`, up to a multiple of `equality`."""

    equality: Proof
    result: Term
    factor: Term = ONE


def prove_fraction_zero(branch: Branch, polynomial: Polynomial) -> Proof | None:
    """Returns a proof of `polynomial` = 0 whose side conditions hold by the signs of `branch`, or None."""
    multiples: list[Multiple] = []
    factor = ONE
    for _ in range(MAX_STEPS):
        if not polynomial:
            proof = combine_facts([], multiples)
            branch.context.record_engine(proof, "sympy")
            return proof
        branch.context.budget.spend(_STEP_WORK + len(polynomial))
        if not (step := next(filter(None, _generate_steps(branch, polynomial)), None)):
            break
        result = expand_term(step.result)
        product = multiply_polynomials(expand_term(step.factor), result)
        quotients = divide_difference(polynomial, product, get_polynomial(step.equality))
        if not quotients:
            break
        multiples.append((step.equality, factor * make_polynomial_term(quotients[0])))
        polynomial, factor = result, factor * step.factor
    return None


def _generate_steps(branch: Branch, polynomial: Polynomial) -> Iterator[_Step | None]:
    """Yields the steps that apply to `polynomial`, in order of priority; None where a side condition is not proved."""
    atoms = sorted(get_atoms(polynomial), key=lambda atom: -atom.depth)
    discharge = partial(discharge_premises, refute=branch.signs.refute_formula)
    for atom in atoms:
        if atom.op == "div" and (cancellation := _prove_cancellation(branch, atom)):
            degree, numerator, _ = clear_inverse(polynomial, atom)
            yield _Step(cancellation, numerator, make_op("pow", atom, degree))
    logarithms = [factor for atom in atoms if atom.op == "exp" for factor in get_atoms(expand_term(get_argument(atom)))]
    for atom in atoms:
        if atom.op == "prod":
            yield _restore_factor(branch, polynomial, atom)
        elif atom.op == "pow":
            yield _reduce_powers(polynomial, atom, discharge(instantiate_axiom("power_real", atom.args)))
        elif atom.op == "sqrt" and make_op("log", get_argument(atom)) in logarithms:
            lemma = branch.context.cite_lemma("sqrt_exp", get_base(atom))
            yield _reduce_powers(polynomial, atom, lemma and discharge(lemma))
    exponentials = [atom for atom in atoms if atom.op == "exp"]
    units = _find_units(exponentials)
    for atom in exponentials:
        yield _reduce_powers(polynomial, atom, _split_exponential(branch, atom, units))
    for atom in atoms:
        if atom.op == "exp":
            yield _reduce_powers(polynomial, atom, _cancel_logarithm(branch, atom))
        elif atom.op in ("sqrt", "norm"):
            laws = discharge(instantiate_axiom("square_root" if atom.op == "sqrt" else "norm", atom.args))
            yield _reduce_powers(polynomial, atom, laws and split_conjunction(laws)[-1])


def _prove_cancellation(branch: Branch, inverse: Term) -> Proof | None:
    """Returns t (1/t) = 1 for the atom `inverse` = 1/t, or None if t may be 0."""
    divisor = get_divisor(inverse)
    lemma = branch.context.cite_lemma("sqrt_cancel", get_argument(divisor)) if divisor.op == "sqrt" else None
    law = lemma and discharge_premises(lemma, branch.signs.refute_formula)
    return law if law and law.conclusion.op == "eq" else branch.signs.prove_cancellation(inverse)


def _reduce_powers(polynomial: Polynomial, atom: Term, equality: Proof | None) -> _Step | None:
    """Returns the step that applies `equality`, `atom`^k = value, to `polynomial`; or None if it does not apply."""
    if not equality or equality.conclusion.op != "eq":
        return None
    *lower, leading = collect_powers(get_polynomial(equality), atom)
    coefficients, degree = collect_powers(polynomial, atom), len(lower)
    if not 0 < degree < len(coefficients) or expand_term(leading).keys() != {()}:
        return None
    value = -lower[0] / leading
    summands = [
        coefficient * make_op("pow", value, index // degree) * make_op("pow", atom, index % degree)
        for index, coefficient in enumerate(coefficients)
    ]
    return _Step(equality, join_terms("add", summands, ZERO))


def _restore_factor(branch: Branch, polynomial: Polynomial, product: Term) -> _Step | None:
    """Returns the step that writes `product`, if it omits a non-zero factor, as a quotient; otherwise None."""
    body = get_body(product)
    if body.op != "if" or body.args[0].op != "eq" or body.args[1] is not ONE:
        return None
    index = branch.context.make_fresh_symbol("k", INT)
    test, _, factor = instantiate_binder(product, index).args
    omitted, function = normalize_term(index - get_left_side(test)), abstract_symbols([index], factor)
    lemma = (
        None
        if index in omitted.symbols
        else branch.context.cite_lemma("prod_omit", *get_limits(product), omitted, function)
    )
    law = lemma and discharge_premises(lemma, branch.signs.refute_formula)
    if not law or law.conclusion.op != "eq":
        return None
    value = function(omitted)
    cancellation = discharge_premises(instantiate_axiom("inverse", [value]), branch.signs.refute_formula)
    if not cancellation or cancellation.conclusion.op != "eq":
        return None
    return _reduce_powers(polynomial, product, combine_facts([], [(law, ONE / value), (cancellation, -product)]))


def _find_units(exponentials: list[Term]) -> dict[Monomial, Fraction]:
    """Returns, for each monomial in an exponent of `exponentials`, the greatest common divisor of its coefficients."""
    units: dict[Monomial, Fraction] = {}
    for atom in exponentials:
        for monomial, coefficient in expand_term(get_argument(atom)).items():
            unit = units.get(monomial, Fraction(_is_logarithm(monomial)))
            units[monomial] = Fraction(
                math.gcd(unit.numerator, coefficient.numerator), math.lcm(unit.denominator, coefficient.denominator)
            )
    return units


def _is_logarithm(monomial: Monomial) -> bool:
    return [atom.op for atom in monomial] == ["log"]


def _split_exponential(branch: Branch, atom: Term, units: dict[Monomial, Fraction]) -> Proof | None:
    """Returns that the exponential `atom` is a product or a quotient with that of one of the `units`, or None."""
    exponent = get_argument(atom)
    monomial, coefficient = next(iter(expand_term(exponent).items()))
    unit = make_polynomial_term({monomial: units[monomial]})
    if exponent is unit or max(coefficient, -coefficient) > MAX_EXPONENT_RATIO * units[monomial]:
        return None
    if coefficient > 0:
        return instantiate_axiom("exp_add", [exponent - unit, unit])
    inverse = make_op("div", ONE, make_op("exp", unit))
    cancellation = branch.signs.prove_cancellation(inverse)
    return cancellation and combine_facts(
        [], [(instantiate_axiom("exp_add", [exponent, unit]), -inverse), (cancellation, -atom)]
    )


def _cancel_logarithm(branch: Branch, atom: Term) -> Proof | None:
    """Returns `atom`^k = t if `atom` is exp(log(t)/k) for a small k, or None."""
    exponent = get_argument(atom)
    (monomial, coefficient), *others = expand_term(exponent).items()
    if others or not _is_logarithm(monomial) or coefficient.numerator != 1 or coefficient * MAX_EXPONENT_RATIO < 1:
        return None
    law = discharge_premises(instantiate_axiom("logarithm", monomial[0].args), branch.signs.refute_formula)
    degree = coefficient.denominator
    products = [
        (instantiate_axiom("exp_add", [exponent * index, exponent]), -make_op("pow", atom, degree - 1 - index))
        for index in range(1, degree)
    ]
    return law and combine_facts([], [(law, ONE), *products])
