"""Proves an inequality from its value at one bound of an interval and the sign of its derivative inside."""

from collections.abc import Iterator
from functools import lru_cache

from checker.kernel.derivatives import differentiate_term
from checker.kernel.normal import expand_term, negate_formula, normalize_term
from checker.kernel.polynomials import Polynomial, make_polynomial_term
from checker.kernel.rules import Proof, assume_formula, instantiate_axiom
from checker.kernel.sorts import REAL
from checker.kernel.terms import ONE, Term, abstract_symbols, apply_lambda, make_lambda
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_conjuncts, get_disjuncts
from checker.logic.traversal import find_subterms
from checker.prove.core.derived_rules import (
    discharge_hypotheses,
    prove_by_contradiction,
    refute_by_hypothesis,
    refute_by_negation,
    refute_disjunction,
    refute_existential,
    resolve_clause,
)
from checker.prove.tactics.calculus.algebra import collect_powers, find_outer_atoms
from checker.prove.tactics.calculus.cases import prove_at_endpoint
from checker.prove.tactics.calculus.cells import SIDES, Bound, Cell, Interval
from checker.prove.tactics.calculus.goals import (
    Goal,
    InequalityProver,
    assume_bound,
    assume_bounds,
    conclude_literal,
    evaluate_at,
    make_inequality,
    make_product,
)

_DERIVATIVE_WORK = 12  # for each monomial of the derivative
_MEAN_VALUE_WORK = 40


@lru_cache(maxsize=1024)
def compute_derivative(term: Term, variable: Term) -> tuple[Polynomial, list[Term]]:
    """Returns the derivative of `term` in the symbol `variable`, and the terms that must not be 0 for it to exist."""
    slope, conditions = differentiate_term(abstract_symbols([variable], term).args[0])
    operands = [slope, *(condition.args[0] for condition in conditions)]
    slope, *operands = (apply_lambda(make_lambda(operand, REAL), variable) for operand in operands)
    return expand_term(slope), operands


def find_divisors(goal: Goal, variable: Term) -> Iterator[Term]:
    """Yields positive terms d such that the derivative of `goal` / d in `variable` is simpler than `goal`.

    Dividing by the leading coefficient of a logarithm lets differentiation lower its degree, and dividing by the
    constant coefficient of an exponential lets it factor out. Beside exp(`variable`), `variable` counts as a logarithm.
    """
    if any(variable in atom.symbols for atom in find_subterms(goal.term, "max")):
        return
    atoms = [atom for atom in find_outer_atoms(goal.polynomial, "exp", "log") if variable in atom.symbols]
    if atoms:
        atom = max(atoms, key=lambda atom: (atom.depth, _get_argument_degree(atom, variable)))
        divisors = [collect_powers(goal.polynomial, atom)[-1 if atom.op == "log" else 0]]
        if atom.op == "exp" and _get_argument_degree(atom, variable) == 1:
            _, *coefficients = collect_powers(goal.polynomial, variable)
            if len(coefficients) == 1 and len(expand_term(coefficients[0])) > 1:
                divisors.insert(0, coefficients[0])
        for divisor in divisors:
            if variable in divisor.symbols and (sign := goal.cell.estimate_sign(expand_term(divisor))):
                yield normalize_term(divisor * sign)
    yield ONE


def _get_argument_degree(atom: Term, variable: Term) -> int:
    return max(monomial.count(variable) for monomial in expand_term(atom.args[0]))


def prove_by_monotonicity(prover: InequalityProver, goal: Goal, interval: Interval) -> Proof | None:
    """Returns a proof of `goal` if, up to a positive divisor, it grows from a bound of `interval`; or None."""
    variable = interval.variable
    for divisor in find_divisors(goal, variable):
        function = normalize_term(goal.term / divisor)
        slope, operands = compute_derivative(function, variable)
        prover.context.budget.spend(_DERIVATIVE_WORK * len(slope))
        side = goal.cell.estimate_sign(slope)
        if side == 0:  # a constant function
            side = next((side for side in SIDES if interval.get_bound(side)), None)
        if not side or not (origin := interval.get_bound(side)):
            continue
        if not all(
            goal.cell.estimate_sign(evaluate_at(operand, variable, origin.value)) for operand in [divisor, *operands]
        ):
            continue
        quotient = Goal(expand_term(function), goal.strict, goal.cell)
        positive = prover.prove_inequality(expand_term(divisor), True, goal.cell)
        cancellation = positive and prover.discharge_clause(instantiate_axiom("inverse", [divisor]), goal.cell)
        if positive and cancellation and (proof := _apply_mean_value(prover, quotient, interval, side, origin)):
            product = make_product(make_inequality(proof), positive)
            return conclude_literal(goal.formula, [product], [(cancellation, -goal.term)])
    return None


def _apply_mean_value(
    prover: InequalityProver, goal: Goal, interval: Interval, side: int, origin: Bound
) -> Proof | None:
    """Returns a proof of `goal`, which grows from `origin`, the bound of `interval` on `side`; or None."""
    variable, cell = interval.variable, goal.cell
    prover.context.budget.spend(_MEAN_VALUE_WORK * len(goal.polynomial))
    initial_value = evaluate_at(goal.term, variable, origin.value)
    positive = prover.prove_inequality(initial_value, True, cell) if goal.strict else None
    initial = positive or prover.prove_inequality(initial_value, False, cell)
    if not initial or (goal.strict and not positive and not origin.strict):
        return None
    function = abstract_symbols([variable], goal.term)
    axiom = instantiate_axiom("mean_value", [*(origin.value, variable)[::side], function])
    is_empty, *singularities, has_mean_slope = get_disjuncts(axiom.conclusion)
    refutations = {is_empty: refute_by_hypothesis(is_empty)}
    point = prover.context.make_fresh_symbol("t", REAL)

    for singularity in singularities:
        point_cell, far_bounds = _add_inner_point(cell, interval, side, point, False)
        *_, violation = get_conjuncts(normalize_term(instantiate_binder(singularity, point)))
        cases = [prover.refute_literal(literal, point_cell) for literal in get_disjuncts(violation)]
        if not all(cases):
            return None
        refutation = discharge_hypotheses(far_bounds, refute_disjunction(violation, list(filter(None, cases))))
        refutations[singularity] = refute_existential(singularity, point, refutation)

    point_cell, far_bounds = _add_inner_point(cell, interval, side, point, True)
    slope, _ = compute_derivative(goal.term, variable)
    slope_at_point = evaluate_at(make_polynomial_term(slope) * side, variable, point)
    if not (growth := prover.prove_inequality(slope_at_point, goal.strict and not positive, point_cell)):
        return None
    *_, equation = get_conjuncts(normalize_term(instantiate_binder(has_mean_slope, point)))
    distance = assume_bound(variable, side, Bound(origin.value, True))
    multiples = [(assume_formula(equation), ONE * side)] if equation.op == "eq" else []
    proof = conclude_literal(goal.formula, [make_product(initial), make_product(distance, growth)], multiples)
    refutation = discharge_hypotheses(far_bounds, refute_by_negation(negate_formula(goal.formula), proof))
    refutations[has_mean_slope] = refute_existential(has_mean_slope, point, refutation)
    proof = prove_by_contradiction(goal.formula, resolve_clause(axiom, refutations))
    return proof if origin.strict else prove_at_endpoint(prover, goal, variable, side, origin.value, proof)


def _add_inner_point(cell: Cell, interval: Interval, side: int, point: Term, strict: bool) -> tuple[Cell, list[Proof]]:
    """Returns `cell` with `point` between the bound of `interval` on `side` and its variable; strictly, if `strict`.

    The cell gives `point` the opposite bound of `interval` in place of the variable. The list has the proof of that.
    """
    near, far = interval.get_bound(side), interval.get_bound(-side)
    assert near
    inner = Interval(point).replace_bound(side, Bound(near.value, strict))
    if not far:
        return cell.replace_interval(inner), []
    far = Bound(far.value, far.strict or strict)
    steps = [assume_bound(point, -side, Bound(interval.variable, strict)), *assume_bounds(interval, -side)]
    proof = conclude_literal(assume_bound(point, -side, far).proof.conclusion, map(make_product, steps))
    return cell.replace_interval(inner.replace_bound(-side, far)), [proof]
