"""The set over which a normal sum, product or maximum ranges: its members, and the ranges that enclose it."""

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.rules import Proof
from checker.kernel.terms import ONE, TRUE, Term, join_terms, make_between, make_op, substitute_symbols
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_operands
from checker.logic.offsets import get_constant_offset
from checker.logic.traversal import find_subterms, has_operator
from checker.prove.core.atoms import collect_atoms, get_atom_head, get_limits
from checker.prove.core.branch import Branch
from checker.prove.core.formulas import get_left_side, match_linear
from checker.prove.theories.sets.cases import enter_index_scope, list_open_cases, split_cases
from checker.prove.theories.sets.common_range import PLACEHOLDER, solve_for_index
from checker.prove.theories.sets.membership import add_membership_facts, get_last_index, is_indicator, is_membership
from checker.theories.finite_sets import is_bound_name

MAX_MEMBER_CANDIDATES = 5


class IndexSet(NamedTuple):
    """The integers in `lower`..`upper` at which the formula `test`, about PLACEHOLDER, holds."""

    lower: Term
    upper: Term
    test: Term

    def state_membership(self, index: Term) -> Term:
        """Returns the normal formula that `index` is a member."""
        test = substitute_symbols(self.test, {PLACEHOLDER: index})
        return normalize_term(make_op("and", make_between(self.lower, index, self.upper), test))

    def make_indicator(self, index: Term = PLACEHOLDER) -> Term:
        """Returns the term that is 1 if `index` is a member, and otherwise 0."""
        return make_op("mask", self.state_membership(index), 1)

    def find_listed_members(self) -> list[Term]:
        """Returns the integers that the test equates with the index."""
        values = (solve_for_index(literal, PLACEHOLDER) for literal in find_subterms(self.test, "eq"))
        return list(filter(None, values))


@cache
def split_summand(atom: Term) -> tuple[Term, Term]:
    """Returns the product of the indicators of the summand of `atom`, and that of its other factors, at PLACEHOLDER."""
    factors = get_operands(instantiate_binder(atom, PLACEHOLDER), "mul")
    indicators = [factor for factor in factors if is_indicator(factor)]
    others = [factor for factor in factors if not is_indicator(factor)]
    return normalize_term(join_terms("mul", indicators, ONE)), normalize_term(join_terms("mul", others, ONE))


def get_summation_set(atom: Term) -> IndexSet:
    """Returns the set over which the sum `atom` ranges."""
    tests = [factor.args[0] for factor in get_operands(split_summand(atom)[0], "mul") if factor is not ONE]
    return IndexSet(*get_limits(atom), join_terms("and", tests, TRUE))


def find_member_candidates(branch: Branch, index_set: IndexSet) -> list[Term]:
    """Returns the listed members of `index_set`, the indices of `branch` that occur like its own, and its limits."""
    heads = {get_atom_head(atom) for atom in collect_atoms(index_set.test) if PLACEHOLDER in atom.symbols}
    related = [atom for atom in branch.atoms if is_membership(atom) or get_atom_head(atom) in heads]
    candidates = [*index_set.find_listed_members(), *map(get_last_index, branch.sort_by_generation(related))]
    if not any(map(is_membership, collect_atoms(index_set.test))):
        candidates += index_set[:2]
    return list(dict.fromkeys(filter(None, candidates)))[:MAX_MEMBER_CANDIDATES]


def prove_membership(branch: Branch, index_set: IndexSet, index: Term) -> Proof | None:
    """Returns a proof that `index` is in `index_set`, if signs and instances of the facts of `branch` show that."""
    formula, child = index_set.state_membership(index), branch.fork()
    add_membership_facts(child, [formula])
    proof = child.signs.prove_formula(formula)
    return proof and child.discharge_witnesses(proof)


def find_enclosing_ranges(branch: Branch, index_set: IndexSet) -> Iterator[tuple[Term, Term]]:
    """Yields the limits of the ranges in which the facts of `branch` place some members of `index_set`."""
    scope = enter_index_scope(branch)
    index = scope.scope_indices[-1]
    tree = split_cases(scope, expand_term(index_set.make_indicator(index)))
    member = next((case for case in list_open_cases(tree) if case.polynomial), None)
    limits: dict[bool, list[Term]] = {True: [], False: []}  # lower and upper
    for bound in (fact.conclusion for fact in member.branch.signs.bounds.get((index,), ())) if member else ():
        form, limit = match_linear(get_left_side(bound), index), solve_for_index(bound, index)
        if bound.op == "ge" and form and limit and not _is_implicit_limit(limit):
            limits[form.slope > 0].append(limit)
    lower_limits, upper_limits = (
        [limit for limit in found if not any((get_constant_offset(other, limit) or 0) * sign > 0 for other in found)]
        for sign, found in ((1, limits[True]), (-1, limits[False]))
    )
    yield from product(lower_limits, upper_limits)


def _is_implicit_limit(limit: Term) -> bool:
    """Returns whether `limit` is the bound of a declared set or of a union, which no author has written."""
    return has_operator(limit, "max") or any(is_bound_name(name.name) for name in limit.symbols)
