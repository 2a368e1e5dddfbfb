"""Proves an inequality between sums from the inequality between their terms."""

from collections.abc import Iterator
from fractions import Fraction

from checker.kernel.normal import expand_term
from checker.kernel.operators import LINEAR_BINDERS
from checker.kernel.polynomials import Polynomial, add_polynomials, multiply_polynomials, scale_polynomial
from checker.kernel.rules import Proof, assume_formula, cut_lemma, eliminate_disjunction, instantiate_axiom
from checker.kernel.sorts import SCALARS
from checker.kernel.terms import Term, make_op
from checker.logic.destructors import get_disjuncts, is_scalar
from checker.logic.polynomials import get_atoms, remove_factors, split_by_atom
from checker.logic.traversal import has_operator
from checker.prove.core.atoms import get_limits, has_factors
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import combine_linearly, get_polynomial, split_conjunction
from checker.prove.core.formulas import INEQUALITIES, make_literal
from checker.prove.core.saturation import saturate_round
from checker.prove.core.summation_scope import SummationScope
from checker.prove.quantifiers.hints import add_lemmas_in_scope
from checker.prove.tactics.search import ProofSearch
from checker.prove.tactics.stages import refute_with_fact

MAX_NESTED_SCOPES = 3
MAX_RANGES = 2  # tried for one goal


def compare_sums_termwise(search: ProofSearch, branch: Branch, split_depth: int) -> Proof | None:
    """Merges the sums of the goal into one, and proves the sign of its summand at a fresh index by a full search."""
    sums = get_goal_sums(branch)
    if branch.scope_indices and not any(branch.scope_indices[-1] in atom.symbols for atom in sums):
        return None
    for limits in list(dict.fromkeys(map(get_limits, sums)))[:MAX_RANGES]:
        if refutation := compare_over_range(search, branch, limits, split_depth):
            return refutation
    return None


def split_maximum_of_sums(search: ProofSearch, branch: Branch, split_depth: int) -> Proof | None:
    """Proves an upper bound on a maximum that contains a sum, such as |Σ a|, for each argument in its place."""
    if not split_depth or not branch.goal_literals or branch.goal_literals[0].conclusion.op not in INEQUALITIES:
        return None
    negated_goal = branch.goal_literals[0]
    polynomial = get_polynomial(negated_goal)
    maxima = [atom for atom in get_atoms(polynomial) if atom.op == "max" and has_operator(atom, *LINEAR_BINDERS)]
    if len(maxima) != 1 or polynomial.get((maximum := maxima[0],), 0) <= 0:
        return None
    alternatives = split_conjunction(instantiate_axiom("maximum", maximum.args))[-1]
    search = search.add_early_tactics({"signs": refute_by_signs, "termwise comparison": compare_sums_termwise})
    refutations = []
    for case in get_disjuncts(alternatives.conclusion):
        restated = combine_linearly((1, negated_goal), (-polynomial[maximum,], assume_formula(case)))
        child = branch.fork()
        child.set_goal_literals()
        if not (refutation := search.derive_contradiction(child, restated, split_depth - 1)):
            return None
        refutations.append(refutation)
    return eliminate_disjunction(alternatives, refutations)


def get_goal_sums(branch: Branch) -> list[Term]:
    """Returns the scalar sums of the goal of `branch`, if that is an inequality and another scope may be opened."""
    if not branch.goal_literals or len(branch.scope_indices) >= MAX_NESTED_SCOPES:
        return []
    if branch.goal_literals[0].conclusion.op not in INEQUALITIES:
        return []
    return [atom for atom in get_atoms(get_goal_polynomial(branch)) if atom.op == "sum" and atom.sort in SCALARS]


def get_goal_polynomial(branch: Branch) -> Polynomial:
    """Returns the p of the goal p >= 0 or p > 0 of `branch`."""
    return scale_polynomial(get_polynomial(branch.goal_literals[0]), -1)


def compare_over_range(
    search: ProofSearch, branch: Branch, limits: tuple[Term, Term], split_depth: int
) -> Proof | None:
    """Returns a refutation of `branch` from the sign of the summand of its goal over the range `limits`, or None."""
    negated_goal = branch.goal_literals[0]
    if not branch.applied_rules.add_if_new("termwise", negated_goal, limits):
        return None
    scope = SummationScope.enter_range(branch, *limits)
    scope.inner.increase_generations()
    summands = list(_find_summands(scope, get_goal_polynomial(branch)))
    if summands:
        add_lemmas_in_scope(scope.inner)
    for summand in summands:
        is_strict = negated_goal.conclusion.op == "ge" and scope.nonempty_proof
        termwise = search.prove_goal(scope.inner, make_literal("gt" if is_strict else "ge", summand), split_depth)
        if termwise and (summed := scope.sum_inequality(summand, termwise)):
            return refute_with_fact(branch, summed)
    return None


def refute_by_signs(search: ProofSearch, branch: Branch, split_depth: int) -> Proof | None:
    """Adds the first round of instances to `branch`, and returns a refutation of its goal literal by signs, or None."""
    saturate_round(branch, 1)
    if branch.refutation or not branch.goal_literals:
        return branch.refutation
    refutation = branch.signs.refute_formula(branch.goal_literals[0].conclusion)
    return refutation and cut_lemma(branch.goal_literals[0], refutation)


def is_sum_over(limits: tuple[Term, Term], atom: Term) -> bool:
    return atom.op == "sum" and get_limits(atom) == limits


def merge_sums(scope: SummationScope, polynomial: Polynomial) -> tuple[Polynomial, Polynomial]:
    """Returns the summand of the part of `polynomial` that has sums over the range of `scope`, and the remainder."""
    summands, remainder = [], {}
    for monomial, coefficient in polynomial.items():
        sums = [atom for atom in monomial if is_sum_over(scope.limits, atom)]
        if atom := max(sums, key=lambda atom: atom.depth, default=None):
            summands.append(
                multiply_polynomials({remove_factors(monomial, atom): coefficient}, scope.expand_summand(atom))
            )
        else:
            remainder[monomial] = coefficient
    return add_polynomials(summands), remainder


def _find_summands(scope: SummationScope, polynomial: Polynomial) -> Iterator[Polynomial]:
    """Yields summands whose sum over the range of `scope` is `polynomial`, or the part of it that has such sums."""
    summand, remainder = merge_sums(scope, polynomial)
    if remainder and (share := _divide_by_length(scope, remainder)):
        yield add_polynomials([summand, share])
        return
    # With weights that sum to 1, the remainder is the sum of its weighted shares.
    weighted_shares = []
    for equality in scope.outer.get_equalities(is_scalar) if remainder else ():
        weights = get_polynomial(equality)
        if len(weights) == 2 and weights.get(()) == -1:
            total, *_ = get_atoms(weights)
            if weights.get((total,)) == 1 and is_sum_over(scope.limits, total):
                weighted_shares.append(multiply_polynomials(remainder, scope.expand_summand(total)))
                yield add_polynomials([summand, weighted_shares[-1]])
    if len(weighted_shares) > 1:  # a mixture of the weights, as for the distance between two distributions
        mixture = scale_polynomial(add_polynomials(weighted_shares), Fraction(1, len(weighted_shares)))
        yield add_polynomials([summand, mixture])
    # An average is compared with the remainder divided by the number of indices.
    length = scope.upper - scope.lower + 1
    inverse = expand_term(make_op("div", 1, length))
    if remainder and len(inverse) == 1 and all(has_factors(monomial, *inverse) for monomial in summand):
        yield add_polynomials([summand, multiply_polynomials(remainder, inverse)])
    elif not remainder or scope.outer.strategy.exhaustive:
        yield summand


def _divide_by_length(scope: SummationScope, polynomial: Polynomial) -> Polynomial | None:
    """Returns `polynomial` divided by the symbolic number of indices of `scope`, or None if that is not exact."""
    length = expand_term(scope.upper - scope.lower + 1)
    atom = next(iter(get_atoms(length)), None)
    if not atom or (atom,) not in length:
        return None
    quotient = scale_polynomial(split_by_atom(polynomial, atom)[0], 1 / Fraction(length[atom,]))
    return quotient if multiply_polynomials(quotient, length) == polynomial else None
