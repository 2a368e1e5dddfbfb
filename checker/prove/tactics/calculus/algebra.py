"""Algebraic methods: signs of terms and of factors, clearing denominators, squaring, and Bernstein coefficients."""

from collections import Counter
from functools import reduce
from math import comb
from operator import and_

from checker.kernel.normal import expand_term, negate_formula, normalize_term
from checker.kernel.polynomials import (
    Polynomial,
    get_term_key,
    make_polynomial_term,
    match_constant_polynomial,
    scale_polynomial,
)
from checker.kernel.rules import Multiple, Proof, assume_formula, combine_facts, instantiate_axiom
from checker.kernel.terms import ZERO, Rational, Term, join_terms, make_op
from checker.logic.polynomials import get_atoms, remove_factors
from checker.prove.core.atoms import get_argument, get_divisor
from checker.prove.core.derived_rules import prove_by_contradiction, split_conjunction
from checker.prove.tactics.calculus.cases import open_bound
from checker.prove.tactics.calculus.cells import LOWER, SIDES, UPPER, Cell, Interval
from checker.prove.tactics.calculus.goals import (
    Goal,
    Inequality,
    InequalityProver,
    assume_bounds,
    conclude_literal,
    make_inequality,
    make_product,
)
from checker.solvers.factorization import find_irreducible_factors

MAX_DEGREE = 24  # of a polynomial that is factored, or expanded in the Bernstein basis
_MAX_FACTORED_ATOMS = 6
_FACTORIZATION_WORK = 8  # for each monomial and atom


def collect_powers(polynomial: Polynomial, atom: Term) -> list[Term]:
    """Returns the coefficients of the nonzero `polynomial` as a polynomial in `atom`, lowest degree first."""
    coefficients: list[Polynomial] = [{} for _ in range(1 + max(monomial.count(atom) for monomial in polynomial))]
    for monomial, coefficient in polynomial.items():
        coefficients[monomial.count(atom)][tuple(other for other in monomial if other is not atom)] = coefficient
    return [make_polynomial_term(coefficient) for coefficient in coefficients]


def find_outer_atoms(polynomial: Polynomial, *operators: str) -> list[Term]:
    """Returns the top-level atoms of `polynomial` with one of `operators`, the most deeply nested first."""
    atoms = [atom for atom in get_atoms(polynomial) if atom.op in operators]
    return sorted(atoms, key=lambda atom: (-atom.depth, get_term_key(atom)))


def has_compound_atom(polynomial: Polynomial, variable: Term) -> bool:
    """Returns whether `variable` occurs inside an atom of `polynomial`."""
    return any(atom is not variable and variable in atom.symbols for atom in get_atoms(polynomial))


def _sum_terms(terms: list[Term]) -> Term:
    return join_terms("add", terms, ZERO)


def prove_termwise(prover: InequalityProver, goal: Goal) -> Proof | None:
    """Returns a proof of `goal` if it is an exponential, or a sum of nonnegative monomials; otherwise None."""
    if goal.term.op == "exp":
        positive = prover.apply_lemma("exp_positive", goal.cell, get_argument(goal.term))
        return positive and conclude_literal(goal.formula, [(1, [positive], ())])
    summands = [
        {monomial: coefficient}
        for monomial, coefficient in sorted(goal.polynomial.items(), key=lambda item: len(item[0]))
    ]
    if len(summands) == 1 or any(goal.cell.estimate_sign(summand) != 1 for summand in summands):
        return None
    products, needs_strict = [], goal.strict
    for summand in summands:
        positive_summand = prover.prove_inequality(summand, True, goal.cell) if needs_strict else None
        needs_strict = needs_strict and not positive_summand
        if not (inequality := positive_summand or prover.prove_inequality(summand, False, goal.cell)):
            return None
        products.append(make_product(inequality))
    return None if needs_strict else conclude_literal(goal.formula, products)


def clear_inverse(polynomial: Polynomial, inverse: Term) -> tuple[int, Term, Term]:
    """Returns n, p and q such that dⁿ `polynomial` = p + q (d `inverse` - 1), where `inverse` is 1/d and not in p."""
    divisor, coefficients = get_divisor(inverse), collect_powers(polynomial, inverse)
    degree = len(coefficients) - 1
    scaled = [coefficient * make_op("pow", divisor, degree - index) for index, coefficient in enumerate(coefficients)]
    quotients = [
        term * make_op("pow", divisor * inverse, exponent)
        for index, term in enumerate(scaled)
        for exponent in range(index)
    ]
    return degree, _sum_terms(scaled), _sum_terms(quotients)


def clear_denominator(prover: InequalityProver, goal: Goal) -> Proof | None:
    """Returns a proof of `goal` from its product with a power of its first divisor, whose sign is constant; or None."""
    inverse, *_ = find_outer_atoms(goal.polynomial, "div")
    divisor = get_divisor(inverse)
    if not (signed := prover.prove_sign(expand_term(divisor), True, goal.cell)):
        return None
    sign, positive = signed
    degree, numerator, quotient = clear_inverse(goal.polynomial, inverse)
    cleared = prover.prove_inequality(expand_term(numerator * sign**degree), goal.strict, goal.cell)
    if not cleared or not (cancellation := prover.discharge_clause(instantiate_axiom("inverse", [divisor]), goal.cell)):
        return None
    multiples = [(cancellation, quotient * sign**degree)]
    return conclude_literal(goal.formula, [make_product(cleared)], multiples, [positive] * degree)


def factor_polynomial(
    prover: InequalityProver, polynomial: Polynomial
) -> tuple[Rational, list[tuple[Polynomial, int]]]:
    """Returns a constant and polynomials with exponents whose product is `polynomial`. Common atoms come out first."""
    common = reduce(and_, map(Counter, polynomial))
    cofactor = {remove_factors(monomial, *common.elements()): value for monomial, value in polynomial.items()}
    factors: list[tuple[Polynomial, int]] = [({(atom,): 1}, exponent) for atom, exponent in common.items()]
    if (constant := match_constant_polynomial(cofactor)) is not None:
        return constant, factors
    atoms = get_atoms(cofactor)
    is_irreducible = any([monomial for monomial in cofactor if atom in monomial] == [(atom,)] for atom in atoms)
    if is_irreducible or len(atoms) > _MAX_FACTORED_ATOMS or max(map(len, cofactor)) > MAX_DEGREE:
        return 1, [*factors, (cofactor, 1)]
    prover.context.budget.spend(_FACTORIZATION_WORK * len(cofactor) * len(atoms))
    constant, irreducibles = find_irreducible_factors(make_polynomial_term(cofactor))
    return constant, factors + irreducibles


def prove_by_factors(prover: InequalityProver, goal: Goal) -> Proof | None:
    """Returns a proof of `goal` from the constant signs of its proper factors, or None."""
    weight, factors = factor_polynomial(prover, goal.polynomial)
    if len(goal.polynomial) > 1 and sum(exponent for _, exponent in factors) == 1:
        return None
    signed_factors = [(factor, exponent) for factor, exponent in factors if goal.strict or exponent % 2]
    if any(goal.cell.estimate_sign(factor) is None for factor, _ in signed_factors):
        return None
    inequalities: list[Inequality] = []
    for factor, exponent in signed_factors:
        if not (signed := prover.prove_sign(factor, goal.strict, goal.cell)):
            return None
        sign, inequality = signed
        weight *= sign**exponent
        inequalities += [inequality] * (exponent if goal.strict else 1)
    roots = [make_polynomial_term(factor) for factor, exponent in factors for _ in range(exponent // 2)]
    product = make_product(*inequalities, weight=weight, squares=() if goal.strict else roots)
    return conclude_literal(goal.formula, [product]) if weight > 0 else None


def _prove_root_laws(prover: InequalityProver, cell: Cell, root: Term) -> list[Proof] | None:
    """Returns that `root` is nonnegative and that its square is its radicand on `cell`, or None."""
    laws = prover.discharge_clause(instantiate_axiom("square_root", root.args), cell)
    return split_conjunction(laws) if laws else None


def find_squared_root(polynomial: Polynomial) -> Term | None:
    """Returns a square root that has a degree above 1 in `polynomial`, or None."""
    roots = find_outer_atoms(polynomial, "sqrt")
    return next((root for root in roots if any(monomial.count(root) > 1 for monomial in polynomial)), None)


def reduce_root_powers(prover: InequalityProver, cell: Cell, term: Term, root: Term) -> tuple[Term, Multiple] | None:
    """Returns `term` with the radicand of `root` for each square of it, and the multiple that was subtracted."""
    if not (laws := _prove_root_laws(prover, cell, root)):
        return None
    coefficients, quotients = collect_powers(expand_term(term), root), []
    for degree in reversed(range(2, len(coefficients))):
        quotients.append(coefficients[degree] * make_op("pow", root, degree - 2))
        coefficients[degree - 2] += coefficients[degree] * get_argument(root)
    _, square = laws
    return normalize_term(coefficients[0] + coefficients[1] * root), (square, _sum_terms(quotients))


def cancel_root_squares(prover: InequalityProver, goal: Goal, root: Term) -> Proof | None:
    """Returns a proof of `goal` from the goal that is linear in `root`, or None."""
    if not (reduction := reduce_root_powers(prover, goal.cell, goal.term, root)):
        return None
    term, multiple = reduction
    reduced = prover.prove_inequality(expand_term(term), goal.strict, goal.cell)
    return reduced and conclude_literal(goal.formula, [make_product(reduced)], [multiple])


def eliminate_root(prover: InequalityProver, goal: Goal, root: Term) -> Proof | None:
    """Returns a proof of the `goal` a + b `root`, by comparing a² with (b `root`)²; or None.

    The summand of greater magnitude must be nonnegative.
    """
    offset, slope = collect_powers(goal.polynomial, root)
    if not (laws := _prove_root_laws(prover, goal.cell, root)):
        return None
    nonnegative, square = laws
    if goal.term is root and not goal.strict:
        return nonnegative
    difference = expand_term(offset * offset - slope * slope * get_argument(root))
    if (sign := goal.cell.estimate_sign(difference)) is None:
        return None
    sign = sign or goal.cell.estimate_sign(expand_term(offset)) or -1
    major = prover.prove_inequality(expand_term(offset if sign > 0 else slope), False, goal.cell)
    dominance = major and prover.prove_inequality(scale_polynomial(difference, sign), goal.strict, goal.cell)
    if not major or not dominance:
        return None
    # With the summands m and s: m² - s² + (m + s)² + 2 m (-(m + s)) = 0.
    negation = make_inequality(assume_formula(negate_formula(goal.formula)))
    major_factors = [major] if sign > 0 else [major, make_inequality(nonnegative)]
    products = [
        make_product(dominance),
        make_product(negation, negation),
        make_product(negation, *major_factors, weight=2),
    ]
    refutation = combine_facts([product for product in products if product[0]], [(square, slope * slope * -sign)])
    return prove_by_contradiction(goal.formula, refutation)


def prove_by_coefficients(prover: InequalityProver, goal: Goal, interval: Interval) -> Proof | None:
    """Returns a proof of `goal`, a polynomial in the variable of `interval`, from the signs of its coefficients.

    The basis is that of Bernstein for a bounded interval, and the powers of the distance to the bound otherwise.
    """
    coefficients, bounds = collect_powers(goal.polynomial, interval.variable), assume_bounds(interval, *SIDES)
    degree = len(coefficients) - 1
    side = LOWER if interval.lower else UPPER
    if not (origin := interval.get_bound(side)) or degree > MAX_DEGREE:
        return None
    prover.context.budget.spend(degree * (degree + len(goal.polynomial)))
    for start in range(degree):  # a Taylor shift, by repeated synthetic division
        for index in reversed(range(start, degree)):
            coefficients[index] += origin.value * coefficients[index + 1]
    coefficients = [coefficient * side**index for index, coefficient in enumerate(coefficients)]
    bases = [[bounds[0]] * index for index in range(degree + 1)]
    multipliers: list[Inequality] = []
    if interval.lower and interval.upper:
        width = interval.upper.value - interval.lower.value
        coefficients = _convert_to_bernstein(coefficients, width)
        bases = [basis + [bounds[1]] * (degree - index) for index, basis in enumerate(bases)]
        multipliers = [Inequality(expand_term(width), combine_facts([make_product(bound) for bound in bounds], []))]
    polynomials = [expand_term(coefficient) for coefficient in coefficients]
    if any(goal.cell.estimate_sign(polynomial) not in (0, 1) for polynomial in polynomials):
        return None
    products, needs_strict = [], goal.strict
    for polynomial, basis in zip(polynomials, bases, strict=True):
        is_strict = needs_strict and all(bound.proof.conclusion.op == "gt" for bound in basis)
        positive = prover.prove_inequality(polynomial, True, goal.cell) if is_strict else None
        needs_strict = needs_strict and not positive
        if not (inequality := positive or prover.prove_inequality(polynomial, False, goal.cell)):
            return None
        products.append(make_product(inequality, *basis))
    has_width = all(
        proof.conclusion.op == "gt" or (match_constant_polynomial(width) or 0) > 0 for width, proof in multipliers
    )
    if needs_strict or not has_width:
        return open_bound(prover, goal, interval)
    return conclude_literal(goal.formula, products, multipliers=multipliers * degree)


def _convert_to_bernstein(coefficients: list[Term], width: Term) -> list[Term]:
    """Returns the b with Σ b[k] sᵏ (`width` - s)ⁿ⁻ᵏ = `width`ⁿ Σ `coefficients`[k] sᵏ."""
    degree = len(coefficients) - 1
    scaled = [coefficient * make_op("pow", width, index) for index, coefficient in enumerate(coefficients)]
    return [
        _sum_terms([scaled[index] * comb(degree - index, target - index) for index in range(target + 1)])
        for target in range(degree + 1)
    ]
