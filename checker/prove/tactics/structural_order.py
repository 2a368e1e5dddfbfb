"""Proves an inequality by monotonicity, from its sides as they are written. `order_prover` has the rules."""

from functools import partial

from checker.kernel.normal import negate_formula
from checker.kernel.polynomials import Polynomial, make_polynomial_term
from checker.kernel.rules import Proof, assume_formula, discharge_negation
from checker.kernel.sorts import SCALARS
from checker.kernel.terms import FALSE, ZERO, Term
from checker.logic.polynomials import get_atoms
from checker.prove.arithmetic.combination import FIRST_BATCH_SIZE, ProductSearch
from checker.prove.core.atoms import collect_atoms
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import combine_linearly, get_polynomial
from checker.prove.core.formulas import is_scalar_literal
from checker.prove.core.saturation import saturate_round
from checker.prove.tactics.order_prover import MAX_SUMMANDS, OrderProver, split_summands
from checker.prove.tactics.search import ProofSearch
from checker.prove.tactics.stages import generate_stages

# A scalar goal beyond either of these is large: linear programs would spend their work on it in vain.
_MAX_SMALL_DEGREE = 8
_MAX_SMALL_TERMS = 40

_MIN_DEGREE = 3  # of a goal without a monotone operator
_MONOTONE_OPERATORS = ("div", "sqrt", "pow", "exp", "log")
_BOUNDED_OPERATORS = ("norm", "max", "floor")  # their axioms give their signs

# Shares of the remaining work.
_SIGNS_SHARE = 0.4
_SOLVER_SHARE = 0.5
_LEAF_SHARE = 0.2


def compare_large_sides(search: ProofSearch, branch: Branch, split_depth: int) -> Proof | None:
    """Returns a refutation of `branch` by monotonicity if its goal has a high degree or many terms, or None."""
    polynomial = _get_goal_polynomial(branch)
    is_large = len(polynomial) > _MAX_SMALL_TERMS or max(map(len, polynomial), default=0) > _MAX_SMALL_DEGREE
    return compare_sides(search, branch, split_depth) if is_large and not _has_vectors(polynomial) else None


def compare_sides(search: ProofSearch, branch: Branch, split_depth: int) -> Proof | None:
    """Returns a refutation of `branch` by monotonicity if its goal is nonlinear, or None."""
    polynomial = _get_goal_polynomial(branch)
    has_operator = any(atom.op in _MONOTONE_OPERATORS for atom in get_atoms(polynomial))
    if not has_operator and (max(map(len, polynomial), default=0) < _MIN_DEGREE or _has_vectors(polynomial)):
        return None
    negated_goal = branch.goal_literals[0]
    sides = _find_sides(branch, negated_goal)
    if sum(map(len, split_summands(*sides))) > MAX_SUMMANDS or not branch.applied_rules.add_if_new("sides", *sides):
        return None
    refute = partial(_refute_by_order, branch, negated_goal, sides)
    refutation = branch.context.run_subsearch("with signs", _SIGNS_SHARE, partial(refute, False))
    if refutation or not branch.strategy.speculative_instances:
        return refutation
    return branch.context.run_subsearch("with linear programs", _SOLVER_SHARE, partial(refute, True))


def _has_vectors(polynomial: Polynomial) -> bool:
    return any(atom.op == "inner" for atom in get_atoms(polynomial))


def _get_goal_polynomial(branch: Branch) -> Polynomial:
    """Returns the polynomial of the negated goal of `branch`; 0 unless that goal is an inequality or a disequality."""
    if branch.goal_literals and is_scalar_literal(branch.goal_literals[0].conclusion, "ge", "gt", "eq"):
        return get_polynomial(branch.goal_literals[0])
    return {}


def _find_sides(branch: Branch, negated_goal: Proof) -> tuple[Term, Term]:
    """Returns sides a and b, the written ones if they are known, for which `negated_goal` compares a - b with 0."""
    for term in branch.written_terms:
        if term.op in ("le", "lt", "ge", "gt", "ne") and negate_formula(term) is negated_goal.conclusion:
            left, right = term.args
            return (right, left) if term.op in ("ge", "gt") else (left, right)
    return make_polynomial_term(get_polynomial(negated_goal)), ZERO


def _refute_by_order(branch: Branch, negated_goal: Proof, sides: tuple[Term, Term], uses_solver: bool) -> Proof | None:
    """Returns a refutation of `negated_goal` from an order of its `sides`, or None."""
    child = branch.fork()
    child.restrict_to_signs()
    for atom in collect_atoms(negated_goal.conclusion):
        if atom.op in _BOUNDED_OPERATORS and atom.sort in SCALARS and not atom.loose:
            child.activate_atoms(atom, 0)
    saturate_round(child, max(child.round_number, 1))
    if child.refutation:
        return child.discharge_witnesses(child.refutation)

    def prove_leaf(formula: Term) -> Proof | None:
        if not uses_solver or negate_formula(formula) is negated_goal.conclusion:
            return None
        return branch.context.run_subsearch(None, _LEAF_SHARE, partial(_prove_linearly, branch, formula))

    prover, relation = OrderProver(child, prove_leaf), negated_goal.conclusion.op
    for sign in (1, -1) if relation == "eq" else (1,):
        smaller, larger = sides[::sign]
        order = prover.compare_terms(smaller, larger, prefers_strict=relation != "gt")
        if order and (refutation := combine_linearly((1, order.to_proof()), (sign, negated_goal))).conclusion is FALSE:
            return child.discharge_witnesses(refutation)
    return None


def _prove_linearly(branch: Branch, formula: Term) -> Proof | None:
    """Returns a proof of the literal `formula` by small linear programs on the first round of `branch`, or None."""
    child, negation = branch.fork_for_subgoal(), assume_formula(negate_formula(formula))
    child.add_fact(negation, 0)
    child.focus_on_goal(formula)
    child.set_goal_literals(negation)
    for staged, scopes in generate_stages(child, 1, allows_analytic=False):
        if refutation := staged.refutation or ProductSearch(staged, scopes).derive_contradiction(FIRST_BATCH_SIZE):
            return discharge_negation(formula, child.discharge_witnesses(staged.discharge_witnesses(refutation)))
    return None
