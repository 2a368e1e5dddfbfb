"""Rewrites the atoms of a goal by the laws of exp, log, powers and maxima, so that equal values have equal terms."""

import math
from fractions import Fraction
from functools import partial
from itertools import combinations

from checker.kernel.normal import expand_term, negate_formula, normalize_term
from checker.kernel.polynomials import Polynomial, make_polynomial_term, scale_polynomial
from checker.kernel.rules import Proof, assume_formula, combine_facts, eliminate_disjunction, instantiate_axiom
from checker.kernel.sorts import REAL
from checker.kernel.terms import ONE, ZERO, Term, make_number, make_op
from checker.logic.polynomials import divide_exactly
from checker.logic.traversal import find_subterms, has_operator
from checker.prove.core.atoms import abstract_argument, get_argument, get_base, get_divisor
from checker.prove.core.derived_rules import (
    apply_congruence,
    get_polynomial,
    prove_zero_by_trichotomy,
    refute_by_negation,
    split_conjunction,
)
from checker.prove.core.formulas import make_literal
from checker.prove.tactics.calculus.algebra import (
    clear_inverse,
    factor_polynomial,
    find_outer_atoms,
    find_squared_root,
    reduce_root_powers,
)
from checker.prove.tactics.calculus.cases import open_bound, prove_by_substitution
from checker.prove.tactics.calculus.cells import Cell
from checker.prove.tactics.calculus.goals import Goal, InequalityProver, Method, conclude_literal, make_product
from checker.prove.theories.transcendental.logarithms import find_integer_factor

_MAX_EXPONENT_RATIO = 8  # exp(k t) becomes exp(t)^k up to this k


def select_rewrite(goal: Goal) -> Method | None:
    """Returns a method that removes a power or a maximum from `goal`, or relates two of its exponentials; or None."""
    for atom in find_subterms(goal.term, "pow", "max"):
        if atom.op == "pow":
            return partial(_rewrite_power, atom=atom)
        if goal.cell.estimate_sign(expand_term(atom.args[0] - atom.args[1])) is not None:
            return partial(_rewrite_maximum, atom=atom)
    for atom in find_subterms(goal.term, "log"):
        if get_argument(atom).op == "exp":
            return partial(_cancel_exponential, atom=atom)
    exponentials = list(find_subterms(goal.term, "exp"))
    for atom in exponentials:
        if (unit := _find_common_exponent(atom, exponentials)) is not get_argument(atom):
            return partial(_split_exponential, atom=atom, unit=unit)
    exponents = {normalize_term(get_argument(atom) * sign) for atom in exponentials for sign in (1, -1)}
    for atom in exponentials:
        if get_argument(atom).op == "log":
            return partial(_cancel_logarithm, atom=atom)
        exponent = expand_term(get_argument(atom))
        is_power = any(len(monomial) > 1 and factor.op == "log" for monomial in exponent for factor in monomial)
        for part in _find_exponent_parts(exponent):
            if (part.symbols and part in exponents) or (not is_power and _match_logarithm_multiple(expand_term(part))):
                return partial(_split_exponential, atom=atom, unit=part)
    return None


def _rewrite_atom(prover: InequalityProver, goal: Goal, atom: Term, equality: Proof | None) -> Proof | None:
    """Returns a proof of `goal` in which `equality`, solved for `atom`, replaces that atom; or None."""
    if not equality or equality.conclusion.op != "eq" or not (slope := get_polynomial(equality).get((atom,))):
        return None
    solved = combine_facts([], [(equality, make_number(1 / Fraction(slope)))])
    return prove_by_substitution(prover, goal, atom, atom - make_polynomial_term(get_polynomial(solved)), solved)


def _rewrite_power(prover: InequalityProver, goal: Goal, atom: Term) -> Proof | None:
    """Returns a proof of `goal` with an exponential or 0 for the power `atom`, or None.

    A closed bound at which the base may be 0 becomes a case of its own.
    """
    base = get_base(atom)
    axiom = instantiate_axiom("power_zero" if base is ZERO else "power_real", atom.args)
    if equality := prover.discharge_clause(axiom, goal.cell):
        return _rewrite_atom(prover, goal, atom, equality)
    intervals = [interval for interval in goal.cell.free_intervals if interval.variable in atom.symbols]
    return next(filter(None, (open_bound(prover, goal, interval) for interval in intervals)), None)


def split_maximum(prover: InequalityProver, goal: Goal) -> Proof | None:
    """Returns a proof of `goal` from the two goals with an operand in place of its first maximum, or None."""
    for atom in find_outer_atoms(goal.polynomial, "max")[:1]:
        *_, is_attained = split_conjunction(instantiate_axiom("maximum", atom.args))
        cases = []
        for equality in is_attained.conclusion.args:
            if not (case := _rewrite_atom(prover, goal, atom, assume_formula(equality))):
                return None
            cases.append(case)
        return eliminate_disjunction(is_attained, cases)
    return None


def _rewrite_maximum(prover: InequalityProver, goal: Goal, atom: Term) -> Proof | None:
    """Returns a proof of `goal` with the greater operand for the maximum `atom`, or None."""
    left, right = atom.args
    if not (signed := prover.prove_sign(expand_term(left - right), False, goal.cell)):
        return None
    sign, ordering = signed
    above_left, above_right, is_attained = split_conjunction(instantiate_axiom("maximum", atom.args))
    greater, lower_bound = (left, above_left) if sign > 0 else (right, above_right)
    upper_bound = make_literal("ge", expand_term(greater - atom))
    cases = [
        conclude_literal(
            upper_bound, [] if operand is greater else [make_product(ordering)], [(assume_formula(case), -ONE)]
        )
        for operand, case in zip(atom.args, is_attained.conclusion.args, strict=True)
    ]
    bounds = (eliminate_disjunction(is_attained, cases), lower_bound)
    refutations = [refute_by_negation(negate_formula(bound.conclusion), bound) for bound in bounds]
    return _rewrite_atom(prover, goal, atom, prove_zero_by_trichotomy(atom - greater, *refutations))


def _find_common_exponent(atom: Term, exponentials: list[Term]) -> Term:
    """Returns the greatest common divisor of the exponent of `atom` and of the `exponentials` proportional to it."""
    exponent = expand_term(get_argument(atom))
    pivot = next(iter(exponent))
    values = []
    for other in (expand_term(get_argument(exponential)) for exponential in exponentials):
        if pivot in other and scale_polynomial(exponent, Fraction(other[pivot], exponent[pivot])) == other:
            values.append(other[pivot])
    unit = Fraction(
        math.gcd(*(value.numerator for value in values)), math.lcm(*(value.denominator for value in values))
    )
    if len(values) == 1 or max(max(values), -min(values)) > _MAX_EXPONENT_RATIO * unit:
        return get_argument(atom)
    return make_polynomial_term(scale_polynomial(exponent, (unit if max(values) > 0 else -unit) / exponent[pivot]))


def _split_exponential(prover: InequalityProver, goal: Goal, atom: Term, unit: Term) -> Proof | None:
    """Returns a proof of `goal` with the exponential `atom` as a product or quotient with exp(`unit`), or None."""
    exponent = get_argument(atom)
    pivot, coefficient = next(iter(expand_term(unit).items()))
    if expand_term(exponent)[pivot] * coefficient > 0:
        return _rewrite_atom(prover, goal, atom, instantiate_axiom("exp_add", [exponent - unit, unit]))
    divisor = make_op("exp", unit)
    if not (cancellation := prover.discharge_clause(instantiate_axiom("inverse", [divisor]), goal.cell)):
        return None
    multiples = [(instantiate_axiom("exp_add", [exponent, unit]), ONE / divisor), (cancellation, atom)]
    return _rewrite_atom(prover, goal, atom, combine_facts([], multiples))


def merge_logarithms(prover: InequalityProver, goal: Goal) -> Proof | None:
    """Returns a proof of `goal` with log(u/(c v)) + log(c) + log(v) for log(u), where u/v tends to c; or None.

    Towards infinity, log(u/(c v)) has tight Padé bounds, and log(u) has none.
    """
    logarithms = [
        atom for atom in find_outer_atoms(goal.polynomial, "log") if atom.symbols and not has_operator(atom, "div")
    ]
    for atom, other in combinations(logarithms, 2):
        dividend, divisor = get_argument(atom), get_argument(other)
        leading, coefficient = max(expand_term(divisor).items(), key=lambda item: len(item[0]))
        ratio = Fraction(expand_term(dividend).get(leading, 0), coefficient)
        if ratio > 0 and max(map(len, expand_term(dividend - divisor * ratio)), default=0) < len(leading):
            scaling = prover.apply_lemma("log_product", goal.cell, divisor, make_number(ratio))
            divisor = normalize_term(divisor * ratio)
            product_law = prover.apply_lemma("log_product", goal.cell, dividend / divisor, divisor)
            cancellation = prover.discharge_clause(instantiate_axiom("inverse", [divisor]), goal.cell)
            if not scaling or not product_law or not cancellation:
                return None
            equality = combine_facts([], [(cancellation, dividend)])
            congruence = apply_congruence(
                dividend / divisor * divisor, dividend, abstract_argument(atom, 0, REAL), equality
            )
            multiples = [(product_law, ONE), (congruence, -ONE), (scaling, ONE)]
            laws = [(law, factor) for law, factor in multiples if law.conclusion.op == "eq"]
            return _rewrite_atom(prover, goal, atom, combine_facts([], laws))
    return None


def expand_atoms(prover: InequalityProver, goal: Goal) -> Proof | None:
    """Returns a proof of `goal` after one logarithm of a product or exponential of a sum is expanded, or None.

    This is for a goal that is 0 at every sample, such as a function at its zero.
    """
    for atom in sorted(find_subterms(goal.term, "exp", "log"), key=lambda atom: atom.depth):
        argument = get_argument(atom)
        if (root := find_squared_root(expand_term(argument))) and (
            reduction := reduce_root_powers(prover, goal.cell, argument, root)
        ):
            value, multiple = reduction
            congruence = apply_congruence(
                argument, value, abstract_argument(atom, 0, REAL), combine_facts([], [multiple])
            )
            return _rewrite_atom(prover, goal, atom, congruence)
        if atom.op == "log":
            if equality := _expand_logarithm(prover, goal.cell, atom):
                return _rewrite_atom(prover, goal, atom, equality)
        elif equality := _cancel_inverse(prover, goal.cell, atom):
            return _rewrite_atom(prover, goal, atom, equality)
        elif parts := _find_exponent_parts(expand_term(argument)):
            return _split_exponential(prover, goal, atom, parts[0])
    return None


def _find_exponent_parts(exponent: Polynomial) -> list[Term]:
    """Returns the summands of `exponent` if it has several, or a logarithm of which it is a small integer multiple."""
    if len(exponent) > 1:
        return [make_polynomial_term({monomial: coefficient}) for monomial, coefficient in exponent.items()]
    logarithm = _match_logarithm_multiple(exponent)
    return [logarithm] if logarithm else []


def _match_logarithm_multiple(polynomial: Polynomial) -> Term | None:
    """Returns the logarithm of which `polynomial` is a small integer multiple, or None."""
    match list(polynomial.items()):
        case [((atom,), coefficient)] if atom.op == "log" and coefficient.denominator == 1:
            return atom if -_MAX_EXPONENT_RATIO <= coefficient <= _MAX_EXPONENT_RATIO else None
    return None


def _cancel_logarithm(prover: InequalityProver, goal: Goal, atom: Term) -> Proof | None:
    """Returns a proof of `goal` with t for the `atom` exp(log(t)), or None."""
    axiom = instantiate_axiom("logarithm", get_argument(atom).args)
    return _rewrite_atom(prover, goal, atom, prover.discharge_clause(axiom, goal.cell))


def _cancel_exponential(prover: InequalityProver, goal: Goal, atom: Term) -> Proof | None:
    """Returns a proof of `goal` with t for the `atom` log(exp(t)), or None."""
    return _rewrite_atom(prover, goal, atom, _expand_logarithm(prover, goal.cell, atom))


def _cancel_inverse(prover: InequalityProver, cell: Cell, atom: Term) -> Proof | None:
    """Returns f(p/d) = f(q) for the `atom` f(p/d) if d divides p with the quotient q; otherwise None."""
    argument = get_argument(atom)
    for inverse in find_outer_atoms(expand_term(argument), "div"):
        divisor = get_divisor(inverse)
        degree, numerator, cofactor = clear_inverse(expand_term(argument), inverse)
        quotient = divide_exactly(expand_term(numerator), expand_term(divisor)) if degree == 1 else None
        if quotient is None:
            continue
        if cancellation := prover.discharge_clause(instantiate_axiom("inverse", [divisor]), cell):
            value = make_polynomial_term(quotient)
            equality = combine_facts([], [(cancellation, cofactor * inverse + value - argument)])
            return apply_congruence(argument, value, abstract_argument(atom, 0, REAL), equality)
    return None


def _expand_logarithm(prover: InequalityProver, cell: Cell, atom: Term) -> Proof | None:
    """Returns an equality that expresses the logarithm `atom` by simpler terms, or None."""
    argument = get_argument(atom)
    polynomial = expand_term(argument)
    if argument.op in ("exp", "sqrt"):
        return prover.apply_lemma(f"log_{argument.op}", cell, *argument.args)
    if argument.op == "number":
        factor = find_integer_factor(argument.data) if argument.data > 0 else None
        if not factor:
            return None
        cofactor = argument if argument.data.denominator > 1 else argument / factor
        return prover.apply_lemma("log_product", cell, cofactor, make_number(factor))
    if inverses := find_outer_atoms(polynomial, "div"):
        return _clear_logarithm(prover, cell, atom, inverses[0])
    _, [(first, _), *_] = factor_polynomial(prover, polynomial)
    factor_term = make_polynomial_term(scale_polynomial(first, cell.estimate_sign(first) or 1))
    if factor_term is argument:
        return None
    quotient = divide_exactly(polynomial, expand_term(factor_term))
    return prover.apply_lemma("log_product", cell, factor_term, make_polynomial_term(quotient)) if quotient else None


def _clear_logarithm(prover: InequalityProver, cell: Cell, atom: Term, inverse: Term) -> Proof | None:
    """Returns log(p/dⁿ) = log(p) - log(dⁿ), up to signs, for the logarithm `atom` that has `inverse` = 1/d; or None."""
    argument, divisor = get_argument(atom), get_divisor(inverse)
    degree, numerator, quotient = clear_inverse(expand_term(argument), inverse)
    sign = (cell.estimate_sign(expand_term(divisor)) or 1) ** degree
    multiplier = normalize_term(make_op("pow", divisor, degree) * sign)
    product_law = prover.apply_lemma("log_product", cell, argument, multiplier)
    cancellation = prover.discharge_clause(instantiate_axiom("inverse", [divisor]), cell)
    if not product_law or not cancellation:
        return None
    equality = combine_facts([], [(cancellation, quotient * sign)])
    congruence = apply_congruence(argument * multiplier, numerator * sign, abstract_argument(atom, 0, REAL), equality)
    return combine_facts([], [(product_law, ONE), (congruence, -ONE)])
