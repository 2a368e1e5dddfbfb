"""Sums over finite sets, and cardinalities, which are sums of 1."""

from functools import partial
from itertools import permutations
from typing import override

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.polynomials import make_polynomial_term
from checker.kernel.rules import Proof, assume_formula, instantiate_axiom
from checker.kernel.sorts import INT, SCALARS
from checker.kernel.terms import ONE, Term, join_terms, make_between, make_lambda, make_op
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_lambda
from checker.logic.offsets import get_constant_offset
from checker.logic.polynomials import get_atoms, remove_factors
from checker.logic.traversal import has_operator
from checker.prove.core.atoms import get_argument, get_limits
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import discharge_premises, generalize_proof, prove_implication
from checker.prove.core.formulas import get_left_side
from checker.prove.core.theory import Phase, Theory, TheorySet
from checker.prove.theories.sets.cases import (
    apply_lemma,
    eliminate_conditionals,
    enter_index_scope,
)
from checker.prove.theories.sets.common_range import (
    PLACEHOLDER,
    WeightedSums,
    abstract_index,
    compare_sums,
    find_points,
)
from checker.prove.theories.sets.index_sets import (
    find_enclosing_ranges,
    find_member_candidates,
    get_summation_set,
    prove_membership,
    split_summand,
)
from checker.prove.theories.sets.membership import get_current_atoms, has_finite_sets, is_masked_sum
from checker.prove.theories.sets.relations import find_relations
from checker.prove.theories.sets.summation import collapse_partition, find_member_facts, sum_literal

MAX_RELATED_SUMS = 5  # with one summand
MAX_ENCLOSING_RANGES = 2
MAX_SUMMED_SETS = 3
_RELATION_SHARE = 0.5  # of the remaining work, for the sums with one summand


class SetSumTheory(Theory):
    """Relates the sums of one summand over several sets, as inclusion-exclusion does, and a cardinality to members."""

    operators = ("sum",)
    phase = Phase.RELATION

    @override
    def propagate(self, branch: Branch) -> None:
        if not has_finite_sets(branch.context):
            return
        groups: dict[Term, list[Term]] = {}  # by their summand without its indicators
        terms_by_set: dict[tuple[tuple[Term, Term], Term], list[Term]] = {}
        for atom in [atom for atom in get_current_atoms(branch, "sum") if atom.sort in SCALARS]:
            mask, term = split_summand(atom)
            groups.setdefault(term, []).append(atom)
            if mask is not ONE and term is not ONE and atom not in branch.derived_atoms and _is_near_goal(branch, atom):
                terms_by_set.setdefault((get_limits(atom), mask), []).append(term)
            if has_operator(term, "sum") and self.applied_rules.add_if_new("partition", atom):
                branch.add_facts([collapse_partition(branch, atom)], branch.atoms[atom])
        for (limits, mask), terms in list(terms_by_set.items())[:MAX_SUMMED_SETS]:
            if self.applied_rules.add_if_new("facts", limits, mask, frozenset(terms), len(branch.universals)):
                branch.context.run_subsearch(
                    None, _RELATION_SHARE, partial(self._sum_facts, branch, limits, mask, terms)
                )
        for term, atoms in groups.items():
            related = atoms[:MAX_RELATED_SUMS]
            is_relevant = any(map(is_masked_sum, related)) and _is_near_goal(branch, related[0])
            if is_relevant and self.applied_rules.add_if_new("group", frozenset(related)):
                relate = partial(self._relate_sums, branch, related, term)
                branch.context.run_subsearch(None, _RELATION_SHARE, relate)
        for atom in branch.get_closed_atoms("sum"):
            if is_masked_sum(atom) and atom.sort == INT and split_summand(atom)[1] is ONE:
                self._relate_members(branch, atom)
        for cardinality in filter(is_masked_sum, groups.get(ONE, ())):
            self._count_member(branch, cardinality)
        for norm in get_current_atoms(branch, "norm"):
            if self.applied_rules.add_if_new("triangle", norm):
                _add_triangle_inequality(branch, norm)

    def _sum_facts(self, branch: Branch, limits: tuple[Term, Term], mask: Term, terms: list[Term]) -> None:
        """Adds the sums, over the set of `mask` within `limits`, of the facts that bound `terms` at its members."""
        for literal in find_member_facts(branch, limits, mask, terms):
            if self.applied_rules.add_if_new(limits, mask, literal):
                branch.add_derived(sum_literal(branch, limits, mask, literal), 1)

    def _relate_sums(self, branch: Branch, atoms: list[Term], term: Term) -> None:
        """Adds the linear relations between `atoms`, the sums of `term` over different sets."""
        generation = min(branch.get_generation(*atoms), 1)
        if last_term := _split_last_term(branch, atoms):
            branch.add_derived(eliminate_conditionals(branch, last_term), generation)
            return
        points = find_points(branch, atoms)
        if term is ONE:
            ranges = (limits for atom in atoms for limits in find_enclosing_ranges(branch, get_summation_set(atom)))
            lengths = dict.fromkeys(make_op("sum", *limits, make_lambda(ONE, INT)) for limits in ranges)
            atoms = [*atoms, *[length for length in lengths if length not in atoms][:MAX_ENCLOSING_RANGES]]
            del atoms[MAX_RELATED_SUMS + 1 :]
        for relation in find_relations(
            branch, [get_summation_set(atom).make_indicator() for atom in atoms], term, points
        ):
            sums: WeightedSums = {
                atom: {(): weight} for atom, weight in zip(atoms, relation.coefficients, strict=True) if weight
            }
            key = frozenset((atom, weight[()]) for atom, weight in sums.items())
            is_sign = term is ONE and len(sums) == 1 and relation.operator == "ge" and not relation.points
            if (
                is_sign
                or not any(map(is_masked_sum, sums))
                or not self.applied_rules.add_if_new(key, tuple(relation.points))
            ):
                continue
            fact = compare_sums(branch, relation.operator, sums, relation.points)
            branch.add_derived(eliminate_conditionals(branch, fact) if fact and relation.points else fact, generation)

    def _count_member(self, branch: Branch, cardinality: Term) -> None:
        """Adds that `cardinality` is at least 1, if an index of `branch` evidently is a member of its set."""
        if not self.applied_rules.add_if_new("count", cardinality) or branch.signs.prove_literal(
            "gt", {(cardinality,): 1}
        ):
            return
        index_set = get_summation_set(cardinality)
        for index in find_member_candidates(branch, index_set):
            if membership := prove_membership(branch, index_set, index):
                member = Branch(branch.context, TheorySet(()))
                member.add_fact(membership, 0)
                lemma = branch.context.cite_lemma("sum_term", *get_limits(cardinality), index, get_lambda(cardinality))
                if bound := apply_lemma(member, lemma):
                    branch.add_derived(eliminate_conditionals(member, bound), 1)
                return

    def _relate_members(self, branch: Branch, cardinality: Term) -> None:
        """Adds that the set has no member if `cardinality` is 0, and names one if it is positive and one is needed."""
        if ("members", cardinality) in self.applied_rules:
            return
        lower, upper, function = cardinality.args
        needs_member = (
            branch.negated_goal or branch.get_closed_atoms("greatest") or cardinality in _get_goal_atoms(branch)
        )
        if needs_member and branch.signs.prove_literal("gt", {(cardinality,): 1}):
            self.applied_rules.add(("members", cardinality))
            negated = abstract_index(-instantiate_binder(cardinality, PLACEHOLDER))
            branch.add_facts([branch.context.cite_lemma("sum_nonnegative", lower, upper, negated)], 1)
        elif branch.signs.prove_literal("ge", {(cardinality,): -1}):
            self.applied_rules.add(("members", cardinality))
            scope = enter_index_scope(branch)
            index = scope.scope_indices[-1]
            bounds = [normalize_term(bound) for bound in make_between(lower, index, upper).args]
            scope.add_facts(list(map(assume_formula, bounds)), 0)
            if bound := apply_lemma(scope, branch.context.cite_lemma("sum_term", lower, upper, index, function)):
                branch.add_fact(generalize_proof(index, prove_implication(bounds, bound)), 1)


def _is_near_goal(branch: Branch, atom: Term) -> bool:
    """Returns whether `atom` is in the goal or in a cited fact, or else precedes the round by two generations."""
    return branch.atoms[atom] <= max(branch.round_number - 2, 0)


def _split_last_term(branch: Branch, atoms: list[Term]) -> Proof | None:
    """Returns how `atoms` relate if they are two sums that differ only by a last term, and otherwise None."""
    for longer, shorter in permutations(atoms) if len(atoms) == 2 else ():
        if longer.args[::2] == shorter.args[::2] and get_constant_offset(longer.args[1], shorter.args[1]) == 1:
            return discharge_premises(instantiate_axiom("sum_last", longer.args), branch.signs.refute_formula)
    return None


def _get_goal_atoms(branch: Branch) -> list[Term]:
    """Returns the atoms of the goal of `branch` if that is an upper bound, such as `card(S) <= 0`, on a single one."""
    polynomial = expand_term(get_left_side(branch.goal_literals[0].conclusion)) if branch.goal_literals else {}
    return get_atoms(polynomial) if len(polynomial) == 1 else []


def _add_triangle_inequality(branch: Branch, norm: Term) -> None:
    """Adds that `norm` is at most the sum of the norms of the terms, if its vector is one sum over a set."""
    polynomial = expand_term(get_argument(norm))
    sums = [monomial[-1] for monomial in polynomial]
    if not all(map(is_masked_sum, sums)) or len({(*get_limits(atom), split_summand(atom)[0]) for atom in sums}) != 1:
        return
    # A nonnegative factor of all terms, such as 1/card(S), is part of the weight.
    scalars = next(iter(polynomial))[:-1]
    sign = branch.signs.get_monomial_sign(scalars)
    if not sign or sign.sign < 0 or any(monomial[:-1] != scalars for monomial in polynomial):
        scalars = ()
    terms = [
        make_polynomial_term({remove_factors(monomial[:-1], *scalars): coefficient}) * split_summand(monomial[-1])[1]
        for monomial, coefficient in polynomial.items()
    ]
    weight = make_op("mul", 1, split_summand(sums[0])[0], *scalars)
    functions = map(abstract_index, (weight, join_terms("add", terms, ONE)))
    lemma = branch.context.cite_lemma("set_triangle", *get_limits(sums[0]), *functions)
    branch.add_facts([apply_lemma(branch, lemma)], branch.atoms[norm])
