"""Exchanges nested sums and expectations, so that the sums of a goal have the same outermost range."""

from fractions import Fraction
from functools import partial

from checker.kernel.normal import normalize_term
from checker.kernel.polynomials import make_polynomial_term
from checker.kernel.rules import Proof, combine_facts
from checker.kernel.sorts import INT, SCALARS
from checker.kernel.terms import FALSE, ONE, Term, abstract_symbols, join_terms
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_lambda, get_operands
from checker.logic.polynomials import remove_factors
from checker.logic.traversal import find_subterms
from checker.prove.core.atoms import get_limits
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import combine_linearly, get_polynomial
from checker.prove.core.formulas import INEQUALITIES, get_left_side
from checker.prove.core.summation_scope import SummationScope
from checker.prove.tactics.coordinates.restatement import expand_entries
from checker.prove.tactics.search import ProofSearch
from checker.prove.tactics.sums.extraction import extract_over_range
from checker.prove.tactics.sums.termwise import (
    MAX_RANGES,
    compare_over_range,
    get_goal_sums,
    is_sum_over,
    refute_by_signs,
)
from checker.prove.theories.probability.schemas import has_outcome

_RANGE_SHARE = 0.8  # of the remaining work, for each range

type _Limits = tuple[Term, Term]


def compare_exchanged_sums(search: ProofSearch, branch: Branch, split_depth: int) -> Proof | None:
    """Returns a refutation of `branch` by a termwise comparison over a range that is nested in its goal, or None."""
    if get_goal_sums(branch) and (
        transposed := _transpose_sums(branch, expand_entries(branch, branch.goal_literals[0]))
    ):
        child = branch.fork()
        child.set_goal_literals()
        compare = partial(search.derive_contradiction, child, transposed, split_depth)
        if refutation := branch.context.run_subsearch("transposed sums", _RANGE_SHARE, compare):
            return refutation
    for limits in _select_ranges(branch)[:MAX_RANGES]:
        if branch.applied_rules.add_if_new("exchange", branch.goal_literals[0], limits):
            compare = partial(_compare_after_exchange, search, branch, limits, split_depth)
            if refutation := branch.context.run_subsearch("outermost range", _RANGE_SHARE, compare):
                return refutation
    return None


def _transpose_sums(branch: Branch, literal: Proof) -> Proof | None:
    """Returns `literal` with each double sum over one range transposed, if a fact then has its inner sum; or None.

    Such a fact states, for example, the row sums of a stochastic matrix.
    """
    stated = {total.symbols for fact in branch.universals for total in _find_open_sums(fact.conclusion)}

    def has_stated_sum(term: Term) -> bool:
        return any(total.symbols in stated for total in _find_open_sums(term))

    multiples = []
    for monomial, coefficient in get_polynomial(literal).items() if stated else ():
        for atom in [atom for atom in monomial if atom.op == "sum" and not has_stated_sum(atom)][:1]:
            may_be_stated = any(symbols < total.symbols for total in _find_open_sums(atom) for symbols in stated)
            found = may_be_stated and _exchange_factor(branch, monomial, get_limits(atom), is_transposition=True)
            if found and has_stated_sum(found[0].conclusion):
                multiples.append((found[0], found[1] * -coefficient))
    return combine_facts([(1, [literal], ())], multiples) if multiples else None


def _find_open_sums(term: Term) -> list[Term]:
    """Returns the sums in `term` that depend on an enclosing binder."""
    return [total for total in find_subterms(term, "sum") if total.loose]


def _is_random_count(total: Term) -> bool:
    """Returns whether the sum `total` has a test for equality with a random value, as a count of draws does."""
    return any(test.args[0].op == "eq" and has_outcome(test.args[0]) for test in find_subterms(total, "if"))


def _select_ranges(branch: Branch) -> list[_Limits]:
    """Returns the nested ranges of the goal of `branch` to move outwards.

    A range qualifies if it is outermost in another sum, or if a universal fact is about sums over the enclosing range,
    as E[<e(i), e(j)>] = 0 is. The ranges of such sums come last. The range of a count of random draws qualifies too.
    """
    sums = get_goal_sums(branch)
    nestings = [
        (get_limits(atom), get_limits(nested))
        for atom in sums
        for nested in find_subterms(atom, "sum")
        if get_limits(nested) != get_limits(atom) and not any(limit.loose for limit in get_limits(nested))
    ]
    if not nestings:
        return []
    functions = {name for atom in sums for name in atom.symbols if not name.name.startswith("#")}
    summed_by_facts = {
        get_limits(atom)
        for fact in branch.universals
        for atom in find_subterms(fact.conclusion, "sum")
        if atom.loose and not functions.isdisjoint(atom.symbols)
    }
    counted = {get_limits(nested) for atom in sums for nested in _find_open_sums(atom) if _is_random_count(nested)}
    preferred = {*map(get_limits, sums), *counted}
    ranges = dict.fromkeys(inner for outer, inner in nestings if inner in preferred or outer in summed_by_facts)
    return sorted(ranges, key=lambda limits: limits in summed_by_facts)


def _compare_after_exchange(search: ProofSearch, branch: Branch, limits: _Limits, split_depth: int) -> Proof | None:
    """Restates the goal of `branch` with the range `limits` outermost, and returns a refutation or None."""
    # The normal form of ‖Σ (a + b)‖² has 2 <a(i), b(j)>, where a fact about the terms has both orders of i and j.
    restated = _restate_literal(branch, branch.goal_literals[0], limits, is_transposition=True)
    if restated.conclusion.op in INEQUALITIES:
        restated = _restate_literal(branch, restated, limits, is_transposition=False)
    if restated.conclusion.op not in INEQUALITIES:
        return restated if restated.conclusion is FALSE else None
    child = branch.fork()
    child.add_fact(restated, 0)
    child.set_goal_literals(restated)
    search = search.add_early_tactics({"signs": refute_by_signs, "exchange of sums": compare_exchanged_sums})
    return extract_over_range(search, child, limits, split_depth) or compare_over_range(
        search, child, limits, split_depth
    )


def _restate_literal(branch: Branch, literal: Proof, limits: _Limits, is_transposition: bool) -> Proof:
    """Returns `literal` with the range `limits` outermost in its sums.

    With `is_transposition`, each double sum over that range becomes instead the mean of itself and its transpose.
    """
    multiples = []
    for monomial, coefficient in get_polynomial(literal).items():
        if not is_transposition and any(is_sum_over(limits, atom) for atom in monomial):
            continue
        if found := _exchange_factor(branch, monomial, limits, is_transposition):
            equality, cofactor = found
            multiples.append((equality, cofactor * Fraction(-coefficient, 2 if is_transposition else 1)))
    return combine_facts([(1, [literal], ())], multiples)


def _exchange_factor(
    branch: Branch, factors: tuple[Term, ...], limits: _Limits, is_transposition: bool
) -> tuple[Proof, Term] | None:
    """Returns the equality of `_exchange_ranges` for one of `factors`, and the product of the others; or None."""
    for atom in factors:
        is_sum = atom.op == "sum" and atom.sort in SCALARS
        if is_sum and (equality := _exchange_ranges(branch, atom, limits, is_transposition)):
            return equality, make_polynomial_term({remove_factors(factors, atom): 1})
    return None


def _exchange_ranges(branch: Branch, atom: Term, limits: _Limits, is_transposition: bool) -> Proof | None:
    """Returns a proof of `atom` - s = 0, or None.

    In s, the range `limits` that is nested in `atom` is outermost. With `is_transposition`, two adjacent sums over that
    range are exchanged instead.
    """
    if not any(get_limits(nested) == limits for nested in find_subterms(get_lambda(atom), "sum")):
        return None
    scope = SummationScope.enter_range(branch, *get_limits(atom), signs_only=True)
    summand = normalize_term(instantiate_binder(atom, scope.index))
    factors = get_operands(summand, "mul")
    equalities = []
    is_deeper = scope.limits != limits if is_transposition else not any(is_sum_over(limits, part) for part in factors)
    if is_deeper:
        if not (found := _exchange_factor(scope.inner, factors, limits, is_transposition)):
            return None
        termwise = combine_facts([], [found])
        scope.inner.add_fact(termwise, 0)
        lemma = branch.context.cite_lemma("sum_zero", *scope.limits, scope.abstract_index(get_polynomial(termwise)))
        equalities.append(scope.apply_lemma(lemma))
        factors = get_operands(normalize_term(summand - get_left_side(termwise.conclusion)), "mul")
    if not (is_deeper and is_transposition):
        equalities.append(_cite_exchange(scope, factors, limits))
    proved = [equality for equality in equalities if equality and equality.conclusion.op == "eq"]
    if len(proved) < len(equalities):
        return None
    total = combine_linearly(*((1, equality) for equality in proved))
    return total if total.conclusion.op == "eq" else None


def _cite_exchange(scope: SummationScope, factors: tuple[Term, ...], limits: _Limits) -> Proof | None:
    """Returns the exchange of the sum of the product `factors` over `scope` with its factor over `limits`, or None."""
    if not (nested := next((factor for factor in factors if is_sum_over(limits, factor)), None)):
        return None
    context = scope.outer.context
    index = context.make_fresh_symbol("j", INT)
    body = join_terms("mul", [*remove_factors(factors, nested), instantiate_binder(nested, index)], ONE)
    return context.cite_lemma("sum_exchange", *scope.limits, *limits, abstract_symbols([scope.index, index], body))
