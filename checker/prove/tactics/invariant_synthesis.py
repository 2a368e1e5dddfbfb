"""Synthesizes invariants of a recurrence w(k + 1) = w(k) + ...: bounds on <u, w> and ‖w‖² that are linear in k."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial

from checker.kernel.normal import expand_inner_product, expand_term, normalize_term
from checker.kernel.polynomials import Monomial, Polynomial, make_polynomial_term, multiply_polynomials
from checker.kernel.rules import Proof
from checker.kernel.sorts import is_vector
from checker.kernel.terms import Term, make_op, substitute_symbols
from checker.logic.polynomials import get_atoms, remove_factors, subtract_polynomials
from checker.prove.core.atoms import get_atom_head, has_factors
from checker.prove.core.branch import Branch
from checker.prove.core.context import instantiate_cached
from checker.prove.core.derived_rules import get_polynomial
from checker.prove.core.formulas import get_quantifier_range, is_scalar_literal
from checker.prove.core.saturation import saturate_round
from checker.prove.core.summation_scope import SummationScope
from checker.prove.core.theory import get_theories
from checker.prove.tactics.induction import prove_by_induction
from checker.prove.tactics.search import ProofSearch
from checker.prove.theories.scalars.squaring import SquaringTheory

_INVARIANT_SHARE = 0.4  # of the remaining work, for each invariant
_MAX_FIXED_VECTORS = 3
_MAX_CANCELLATIONS = 6
_CANCELLATION_WORK = 10

# The limits of the final search. They are generous, since it has no universal facts.
_FINAL_COLUMN_LIMIT = 900
_FINAL_BASIS_SIZE = 30


def prove_by_invariants(search: ProofSearch, branch: Branch, goal: Term) -> Proof | None:
    """Returns a proof of `goal` from the synthesized invariants that induction proves, or None. Changes `branch`."""
    context, proofs = branch.context, []
    for invariant in _synthesize_invariants(branch):
        context.tracer.log_line("candidate invariant %s", invariant)
        proofs.append(
            context.run_subsearch(
                "tactic invariant", _INVARIANT_SHARE, partial(prove_by_induction, search, branch, invariant)
            )
        )
    if not any(proofs):
        return None
    branch.add_facts(proofs, 0)
    branch.retain_universals(lambda _: False)
    context.switch_strategy(
        replace(
            context.strategy, column_limit=_FINAL_COLUMN_LIMIT, basis_size=_FINAL_BASIS_SIZE, speculative_instances=True
        )
    )
    return search.prove_goal(branch, goal, context.strategy.split_depth)


def _synthesize_invariants(branch: Branch) -> Iterator[Term]:
    """Yields unproved formulas that are likely to follow by induction over the first finite range of `branch`."""
    ranges = (get_quantifier_range(universal.conclusion) for universal in branch.universals)
    if not (limits := next(((lower, upper) for lower, upper in ranges if lower and upper), None)):
        return
    lower, upper = limits
    scope = SummationScope.enter_range(branch, lower, upper)
    for universal in branch.universals:
        if get_quantifier_range(universal.conclusion) == limits:
            scope.inner.add_fact(instantiate_cached(universal, scope.index), 0)
    scope.inner.restrict_to_signs()
    saturate_round(scope.inner, 1)
    get_theories(scope.inner).get_theory(SquaringTheory).square_inequalities(scope.inner)
    for iterates in _find_iterates(scope):
        symbols = scope.inner.get_closed_atoms("symbol")
        fixed = [name for name in symbols if name.sort == iterates[0].sort][:_MAX_FIXED_VECTORS]
        # The potentials are -‖w‖², and <u, w> for each fixed vector u.
        for vector, sign in [(None, -1), *((vector, 1) for vector in fixed)]:
            before, after = (
                make_polynomial_term(expand_inner_product(expand_term(vector or iterate), expand_term(iterate))) * sign
                for iterate in iterates
            )
            increment = scope.inner.get_rewriter().reduce_polynomial(expand_term(after - before))
            if (bound := _find_constant_lower_bound(scope, increment, _MAX_CANCELLATIONS)) is not None:
                change = substitute_symbols(after, {scope.index: upper}) - substitute_symbols(
                    before, {scope.index: lower}
                )
                yield normalize_term(make_op("ge", change, make_polynomial_term(bound) * (upper - lower + 1)))


def _find_iterates(scope: SummationScope) -> Iterator[tuple[Term, Term]]:
    """Yields each pair w(k), w(k + 1) that occurs in one vector equality of `scope`."""
    for equality in scope.inner.get_equalities(is_vector):
        vectors = [
            atom for atom in get_atoms(get_polynomial(equality)) if is_vector(atom.sort) and scope.index in atom.symbols
        ]
        for vector in vectors:
            successor = normalize_term(substitute_symbols(vector, {scope.index: scope.index + 1}))
            if successor in vectors and get_atom_head(successor) == get_atom_head(vector):
                yield vector, successor


def _find_constant_lower_bound(scope: SummationScope, polynomial: Polynomial, depth: int) -> Polynomial | None:
    """Returns a lower bound of `polynomial` without the index, by cancelling up to `depth` monomials, or None."""

    def count_indexed_atoms(*monomials: Monomial) -> int:
        return sum(scope.index in atom.symbols for monomial in monomials for atom in monomial)

    target = next(filter(count_indexed_atoms, polynomial), None)
    if not target:
        return polynomial
    if not depth:
        return None
    rewriter = scope.inner.get_rewriter()
    scope.inner.context.budget.spend(_CANCELLATION_WORK)
    for fact in scope.inner.literals:
        if not is_scalar_literal(fact.conclusion, "ge", "gt", "eq"):
            continue
        bound = rewriter.reduce_polynomial(get_polynomial(fact))
        if len(bound) > 2:
            continue
        for monomial, coefficient in bound.items():
            has_right_sign = fact.conclusion.op == "eq" or (coefficient > 0) == (polynomial[target] > 0)
            if not (has_right_sign and count_indexed_atoms(monomial) and has_factors(target, monomial)):
                continue
            multiplier: Polynomial = {remove_factors(target, *monomial): Fraction(polynomial[target], coefficient)}
            remainder = subtract_polynomials(polynomial, multiply_polynomials(multiplier, bound))
            is_simpler = count_indexed_atoms(*remainder) < count_indexed_atoms(*polynomial)
            if is_simpler and (result := _find_constant_lower_bound(scope, remainder, depth - 1)) is not None:
                return result
    return None
