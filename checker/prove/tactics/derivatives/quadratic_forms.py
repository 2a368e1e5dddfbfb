"""Proves that a second derivative is not negative. It is a quadratic form in a direction, and varies with a point.

A coefficient that is a function of one number, as that of the logistic loss is, is replaced by its extreme value.
Floating-point samples only suggest that value; the calculus strategy proves it. Cauchy-Schwarz then removes the
direction, where that loses nothing that is needed.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.polynomials import (
    Monomial,
    Polynomial,
    add_polynomials,
    make_polynomial_term,
    match_constant_polynomial,
    scale_polynomial,
)
from checker.kernel.rules import Product, Proof, combine_facts
from checker.kernel.sorts import INT, REAL
from checker.kernel.terms import FALSE, Term, make_op
from checker.logic.polynomials import get_atoms, split_by_atom, subtract_polynomials
from checker.logic.traversal import find_subterms, replace_subterms
from checker.prove.core.atoms import get_argument, get_divisor, get_inner_factorizations, get_limits
from checker.prove.core.branch import Branch
from checker.prove.core.context import instantiate_cached
from checker.prove.core.derived_rules import (
    TRUE_PROOF,
    ZERO_PRODUCT,
    combine_linearly,
    generalize_proof,
    get_polynomial,
)
from checker.prove.core.formulas import make_literal
from checker.prove.core.summation_scope import SummationScope
from checker.prove.tactics.calculus.algebra import clear_inverse
from checker.prove.tactics.calculus.tactic import prove_by_calculus
from checker.prove.tactics.derivatives.cases import make_sign_branch
from checker.prove.tactics.derivatives.rational_functions import prove_fraction_zero
from checker.prove.tactics.search import ProofSearch
from checker.prove.tactics.sums.termwise import MAX_NESTED_SCOPES, merge_sums

_SAMPLES = tuple(index / 8 for index in range(-96, 97))
_MAX_DENOMINATOR = 100  # of an extreme value
_SHARE = 0.6  # of the remaining work, for each relaxation


type _Bounder = Callable[[Branch, Polynomial, Polynomial], Proof | None]
"""`bounder(branch, coefficient, weight)` returns `weight` (`coefficient` - c) >= 0 for some simpler c, or None."""


def prove_form_nonnegative(
    search: ProofSearch, branch: Branch, form: Term, point: Term, direction: Term, split_depth: int
) -> Proof | None:
    """Returns `form` >= 0, or None. It is quadratic in the symbol `direction`, and may have the symbol `point`."""
    run_subsearch, polynomial = branch.context.run_subsearch, expand_term(form)
    if point in normalize_term(form).symbols:
        bounder = partial(_bound_coefficient, search, point, split_depth)
        relaxation = run_subsearch("extreme values", _SHARE, partial(_relax_form, branch, polynomial, point, bounder))
        if relaxation:
            lower_bound = make_polynomial_term(subtract_polynomials(polynomial, get_polynomial(relaxation)))
            proof = prove_form_nonnegative(search, branch, lower_bound, point, direction, split_depth)
            return _add_inequalities([relaxation, proof])
    elif polynomial:
        compare = partial(_prove_by_lengths, search, branch, polynomial, direction, split_depth)
        if proof := run_subsearch("lengths", _SHARE, compare):
            return proof
    return _prove_nonnegative(search, branch, polynomial, split_depth) if polynomial else TRUE_PROOF


def _prove_nonnegative(search: ProofSearch, branch: Branch, polynomial: Polynomial, split_depth: int) -> Proof | None:
    """Returns `polynomial` >= 0 by a search, after clearing a positive integer divisor, as a mean has; or None."""
    goal = make_literal("ge", polynomial)
    for inverse in (atom for atom in get_atoms(polynomial) if atom.op == "div" and get_divisor(atom).sort == INT):
        signs = make_sign_branch(branch, goal)
        sign, cancellation = signs.signs.prove_literal("gt", {(inverse,): 1}), signs.signs.prove_cancellation(inverse)
        degree, numerator, quotient = clear_inverse(polynomial, inverse)
        if sign and cancellation and degree == 1:
            proof = _prove_nonnegative(search, branch, expand_term(numerator), split_depth)
            if not proof or proof.conclusion.op != "ge":
                return None
            multiple = (cancellation, quotient * inverse - make_polynomial_term(polynomial))
            return signs.discharge_witnesses(combine_facts([(1, [sign, proof], ())], [multiple]))
    return search.prove_goal(branch, goal, split_depth)


def _add_inequalities(proofs: Sequence[Proof | None]) -> Proof | None:
    """Returns the sum of the weak inequalities `proofs`, of which some may conclude true; or None if one is None."""
    summands = [(1, proof) for proof in proofs if proof and proof.conclusion.op == "ge"]
    if not summands or not all(proof and proof.conclusion.op in ("ge", "true") for proof in proofs):
        return None
    total = combine_linearly(*summands)
    return total if total.conclusion.op == "ge" else None


def _relax_form(branch: Branch, form: Polynomial, variable: Term, bounder: _Bounder) -> Proof | None:
    """Returns `form` - b >= 0, where b has the result of `bounder` for each factor with `variable`; or None."""
    varying = {factors: value for factors, value in form.items() if any(variable in atom.symbols for atom in factors)}
    sums = [atom for atom in get_atoms(varying) if atom.op == "sum" and variable in atom.symbols]
    bounds = []
    for limits in dict.fromkeys(map(get_limits, sums)):
        scope = SummationScope.enter_range(branch, *limits)
        summed = {factors: value for factors, value in varying.items() if not set(sums).isdisjoint(factors)}
        summand, remainder = merge_sums(scope, summed)
        varying = {factors: value for factors, value in varying.items() if factors not in summed} | remainder
        if len(branch.scope_indices) >= MAX_NESTED_SCOPES or not set(sums).isdisjoint(get_atoms(summand)):
            return None
        termwise = _relax_form(scope.inner, summand, variable, bounder)
        bounds.append(termwise and scope.sum_inequality(get_polynomial(termwise), termwise))
    for coefficient, weight in _group_by_coefficient(varying, variable):
        bounds.append(bounder(branch, coefficient, weight) if all(bounds) else None)
    return _add_inequalities(bounds)


def _prove_by_lengths(
    search: ProofSearch, branch: Branch, form: Polynomial, direction: Term, split_depth: int
) -> Proof | None:
    """Returns `form` >= 0 from a lower bound that is a multiple of the squared length of `direction`, or None."""
    relaxation = _relax_form(branch, form, direction, partial(_bound_projection, direction))
    if not relaxation:
        return None
    lower_bound = subtract_polynomials(form, get_polynomial(relaxation))
    factor, remainder = split_by_atom(lower_bound, make_op("inner", direction, direction))
    goal = make_literal("ge", factor)
    if (
        remainder
        or not factor
        or goal is FALSE
        or not (sign := _prove_nonnegative(search, branch, factor, split_depth))
    ):
        return None if lower_bound else relaxation
    return _add_inequalities([relaxation, combine_facts([_scale_product(sign, factor, [], [direction])], [])])


def _bound_projection(direction: Term, branch: Branch, coefficient: Polynomial, weight: Polynomial) -> Proof | None:
    """The `_Bounder` for a `coefficient` <a, `direction`>², which lies between 0 and ‖a‖² ‖`direction`‖²."""
    match list(coefficient):
        case [(atom,)] if atom.args == (direction, direction):
            return TRUE_PROOF
        case [(atom, other)] if atom is other and atom.op == "inner":
            signs = make_sign_branch(branch, make_literal("ge", weight))
            if sign := signs.signs.prove_literal("ge", weight):
                return signs.discharge_witnesses(combine_facts([_scale_product(sign, weight, [], [atom])], []))
            opposite = scale_polynomial(weight, -1)
            pairs = [pair for pair in get_inner_factorizations(atom) if direction in pair]
            bound = branch.context.cite_lemma("inner_squared", *pairs[0]) if pairs else None
            if bound and (sign := signs.signs.prove_literal("ge", opposite)):
                return signs.discharge_witnesses(combine_facts([_scale_product(sign, opposite, [bound], [])], []))
    return None


def _scale_product(sign: Proof, weight: Polynomial, facts: list[Proof], squares: list[Term]) -> Product:
    """Returns the product of `facts` and `squares` times `weight`, which `sign` shows not to be negative."""
    constant = match_constant_polynomial(weight)
    return (constant, facts, squares) if constant else (1, [sign, *facts], squares)


def _group_by_coefficient(form: Polynomial, point: Term) -> Iterator[tuple[Polynomial, Polynomial]]:
    """Yields pairs of a coefficient and a weight whose products add up to `form`. Only coefficients have `point`."""
    coefficients: dict[Monomial, Polynomial] = {}
    for monomial, value in form.items():
        constant = tuple(atom for atom in monomial if point not in atom.symbols)
        coefficients.setdefault(constant, {})[tuple(atom for atom in monomial if point in atom.symbols)] = value
    weights: dict[Term, Polynomial] = {}
    for constant, coefficient in coefficients.items():
        leading = next(iter(expand_term(make_polynomial_term(coefficient)).values()))
        monic = make_polynomial_term(scale_polynomial(coefficient, 1 / Fraction(leading)))
        weights[monic] = add_polynomials([weights.get(monic, {}), {constant: leading}])
    return ((expand_term(monic), weight) for monic, weight in weights.items())


def _bound_coefficient(
    search: ProofSearch, point: Term, split_depth: int, branch: Branch, coefficient: Polynomial, weight: Polynomial
) -> Proof | None:
    """The `_Bounder` for a `coefficient` that depends on `point` through one exponent. It takes an extreme value."""
    term, variable = make_polynomial_term(coefficient), branch.context.make_fresh_symbol("s", REAL)
    exponentials = [atom for atom in find_subterms(term, "exp") if point in atom.symbols and not atom.loose]
    if not exponentials:
        return None
    argument = get_argument(exponentials[0])
    ratios = {atom: _find_ratio(get_argument(atom), argument) for atom in exponentials}
    values = {atom: make_op("exp", variable * ratio) for atom, ratio in ratios.items() if ratio}
    function = normalize_term(replace_subterms(term, values))
    if function.symbols != {variable} or not (extremes := _estimate_extremes(function)):
        return None
    signs = make_sign_branch(branch, make_literal("ge", add_polynomials([coefficient, weight])))
    if extremes[0] == extremes[1]:
        equality = prove_fraction_zero(signs, expand_term(term - extremes[0]))
        return equality and combine_facts([ZERO_PRODUCT], [(equality, make_polynomial_term(weight))])
    goals = [(sign, make_literal("ge", scale_polynomial(weight, sign))) for sign in (1, -1)]
    for prove in (signs.signs.prove_formula, partial(search.prove_goal, branch, split_depth=split_depth)):
        for (sign, goal), extreme in zip(goals, extremes, strict=True):
            if goal.op == "ge" and (weight_sign := prove(goal)):
                bound = prove_by_calculus(search, branch, make_literal("ge", expand_term((function - extreme) * sign)))
                instance = bound and instantiate_cached(generalize_proof(variable, bound), argument)
                return instance and signs.discharge_witnesses(combine_facts([(1, [weight_sign, instance], ())], []))
    return None


def _find_ratio(term: Term, unit: Term) -> Fraction | None:
    """Returns the number r with `term` = r `unit`, or None."""
    monomial, value = next(iter(expand_term(unit).items()))
    ratio = Fraction(expand_term(term).get(monomial, 0), value)
    return None if expand_term(term - unit * ratio) else ratio


def _estimate_extremes(function: Term) -> tuple[Fraction, Fraction] | None:
    """Returns simple fractions near the least and the greatest value of `function`, a term in one symbol; or None."""
    try:
        values = [_evaluate_term(function, sample) for sample in _SAMPLES]
        least, greatest = (Fraction(value).limit_denominator(_MAX_DENOMINATOR) for value in (min(values), max(values)))
    except ArithmeticError, ValueError:
        return None
    return least, greatest


def _evaluate_term(term: Term, sample: float) -> float:
    """Returns the normal `term` with `sample` for its symbol. Raises ValueError at an operator that is not known."""
    operands = [_evaluate_term(operand, sample) for operand in term.args]
    match term.op, operands:
        case "symbol", []:
            return sample
        case "number", []:
            return float(term.data)
        case "add", _:
            return math.fsum(operands)
        case "mul", _:
            return math.prod(operands)
        case "div", [dividend, divisor]:
            return dividend / divisor
        case "exp" | "log" | "sqrt", [operand]:
            return float(getattr(math, term.op)(operand))
    raise ValueError(f"expected an operator with a floating-point value, got `{term.op}`")
