"""Sums a fact about the members of a set over that set, and collapses a sum over the classes of a partition."""

from collections.abc import Sequence

from checker.kernel.normal import expand_term, negate_formula, normalize_term
from checker.kernel.rules import Proof, combine_facts
from checker.kernel.terms import ONE, Term, abstract_symbols, join_terms, make_between, make_op, substitute_symbols
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_conjuncts, get_operands
from checker.logic.polynomials import remove_factors
from checker.prove.core.atoms import get_limits, get_top_level_atoms
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import discharge_premises, refute_by_negation, refute_existential
from checker.prove.core.formulas import get_left_side, is_index_constraint, is_scalar_literal
from checker.prove.theories.sets.cases import apply_lemma, enter_index_scope, list_open_cases, split_cases
from checker.prove.theories.sets.common_range import PLACEHOLDER, abstract_index, compare_sums, solve_for_index
from checker.prove.theories.sets.membership import is_indicator

MAX_SUMMED_FACTS = 6  # over one set


def find_member_facts(branch: Branch, limits: tuple[Term, Term], mask: Term, terms: Sequence[Term]) -> list[Term]:
    """Returns literals that hold at some members of a set, and that bound an atom of `terms`.

    The set is that of the indicator `mask` within `limits`. `mask`, `terms` and the results are at PLACEHOLDER.
    """
    scope = enter_index_scope(branch)
    index = scope.scope_indices[-1]
    total = make_op("mask", make_between(limits[0], PLACEHOLDER, limits[1]), mask * make_op("add", 0, *terms))
    tree = split_cases(scope, expand_term(substitute_symbols(total, {PLACEHOLDER: index})))
    literals: dict[Term, None] = {}
    for case in list_open_cases(tree):
        atoms = {atom for monomial in case.polynomial for atom in monomial if index in atom.symbols}
        for formula in (fact.conclusion for fact in case.branch.literals):
            is_bound = is_scalar_literal(formula, "ge", "gt", "eq") and not is_index_constraint(formula)
            is_sign = is_bound and formula.op != "eq" and len(expand_term(get_left_side(formula))) == 1
            if is_bound and not is_sign and not atoms.isdisjoint(get_top_level_atoms(formula)):
                literals[normalize_term(substitute_symbols(formula, {index: PLACEHOLDER}))] = None
    return list(literals)[:MAX_SUMMED_FACTS]


def sum_literal(branch: Branch, limits: tuple[Term, Term], mask: Term, literal: Term) -> Proof | None:
    """Returns the sum of `literal` over the set of `mask` within `limits`, or None if a member may violate it."""
    name = "sum_zero" if literal.op == "eq" else "sum_nonnegative"
    return apply_lemma(branch, branch.context.cite_lemma(name, *limits, abstract_index(mask * get_left_side(literal))))


def collapse_partition(branch: Branch, atom: Term) -> Proof | None:
    """Returns `atom`, a sum over i of a sum over the t with g(t) = i, as one sum over t; None for any other `atom`."""
    factors = get_operands(normalize_term(instantiate_binder(atom, PLACEHOLDER)), "mul")
    nested = next((factor for factor in factors if factor.op == "sum"), None)
    if not nested or any(PLACEHOLDER in limit.symbols for limit in get_limits(nested)):
        return None
    scope = enter_index_scope(branch)
    index = scope.scope_indices[-1]
    inner_term = normalize_term(instantiate_binder(nested, index))
    tests = [
        part for each in get_operands(inner_term, "mul") if is_indicator(each) for part in get_conjuncts(each.args[0])
    ]
    points = [point for test in tests if test.op == "eq" and (point := solve_for_index(test, PLACEHOLDER))]
    if not points:
        return None
    term = join_terms("mul", [*remove_factors(factors, nested), inner_term], ONE)
    function = abstract_symbols([PLACEHOLDER, index], term)
    exchange = branch.context.cite_lemma("sum_exchange", *get_limits(atom), *get_limits(nested), function)
    termwise = compare_sums(scope, "eq", {make_op("sum", *get_limits(atom), abstract_index(term)): {(): 1}}, points[:1])
    if not exchange or not termwise or termwise.conclusion.op != "eq":
        return None
    difference = abstract_symbols([index], get_left_side(termwise.conclusion))
    lemma = branch.context.cite_lemma("sum_zero", *get_limits(nested), difference)
    violation = refute_by_negation(negate_formula(termwise.conclusion), termwise)
    total = lemma and discharge_premises(lemma, lambda disjunct: refute_existential(disjunct, index, violation))
    return total and combine_facts([], [(exchange, ONE), (total, ONE)])
