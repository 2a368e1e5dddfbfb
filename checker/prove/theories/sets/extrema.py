"""Maxima and minima over finite sets. The normal form expresses a minimum as the negated maximum of negated values."""

from collections.abc import Callable
from typing import NamedTuple, override

from checker.kernel.normal import expand_term, negate_formula, normalize_term
from checker.kernel.rules import (
    Proof,
    assume_formula,
    discharge_negation,
    instantiate_axiom,
    resolve_opposites,
)
from checker.kernel.terms import Term, make_op, quantify_symbols
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_body, get_conjuncts, get_lambda, get_operands
from checker.prove.core.atoms import get_limits
from checker.prove.core.branch import Branch
from checker.prove.core.context import instantiate_cached
from checker.prove.core.derived_rules import discharge_premises, generalize_proof, prove_implication
from checker.prove.core.theory import Phase, Theory, TheorySet
from checker.prove.theories.sets.cases import apply_lemma, eliminate_conditionals, enter_index_scope
from checker.prove.theories.sets.common_range import PLACEHOLDER, abstract_index
from checker.prove.theories.sets.index_sets import IndexSet, find_member_candidates, prove_membership
from checker.prove.theories.sets.membership import (
    has_finite_sets,
)


class SetMaximum(NamedTuple):
    """The maximum `atom` over `index_set`. Its term at any other index is -`padding`."""

    atom: Term
    index_set: IndexSet
    padding: Term

    def state_nonempty(self) -> Term:
        """Returns the normal formula that the set has a member."""
        return normalize_term(quantify_symbols("exists", [PLACEHOLDER], self.index_set.state_membership(PLACEHOLDER)))


type _AxiomProver = Callable[[Branch, SetMaximum], Proof | None]


def match_set_maximum(branch: Branch, atom: Term) -> SetMaximum | None:
    """Returns the parts of `atom` if it is a maximum over a finite set in the task of `branch`, and otherwise None."""
    if atom.op != "greatest" or get_operands(get_body(atom), "mul")[-1].op != "if":
        return None
    term = expand_term(instantiate_binder(atom, PLACEHOLDER))
    if len(term) != 1 or not has_finite_sets(branch.context):
        return None
    [(monomial, sign)] = term.items()
    test, _, neutral = monomial[0].args if len(monomial) == 1 and monomial[0].op == "if" else (None, None, None)
    padding = normalize_term(neutral * -sign) if neutral else None
    if test and padding and padding.op == "greatest" and get_limits(padding) == get_limits(atom):
        return (
            SetMaximum(atom, IndexSet(*get_limits(atom), test), padding) if PLACEHOLDER not in padding.symbols else None
        )
    return None


class SetExtremumTheory(Theory):
    """A maximum over a set bounds the value at each member, and is one of those values if there is a member."""

    operators = ("greatest",)
    phase = Phase.RELATION

    @override
    def instantiate_axioms(self, branch: Branch, atom: Term, generation: int) -> None:
        if generation == 0 and (maximum := match_set_maximum(branch, atom)):
            self._add_axiom(branch, maximum, _prove_bound)

    @override
    def propagate(self, branch: Branch) -> None:
        """Adds the axioms of the relevant maxima. Attainment names an index, so it waits for the second round."""
        for atom in branch.get_closed_atoms("greatest"):
            is_relevant = atom in branch.active_atoms and branch.atoms[atom] < branch.round_number
            if is_relevant and (maximum := match_set_maximum(branch, atom)):
                self._add_axiom(branch, maximum, _prove_bound)
                if branch.atoms[atom] + 1 < branch.round_number:
                    self._add_axiom(branch, maximum, _prove_attainment)
                    self._add_nonempty(branch, maximum)

    def _add_axiom(self, branch: Branch, maximum: SetMaximum, prove_axiom: _AxiomProver) -> None:
        """Adds to `branch`, once, the fact about `maximum` that `prove_axiom` proves on an empty branch."""
        if self.applied_rules.add_if_new(prove_axiom, maximum.atom):
            fact, generation = (
                prove_axiom(Branch(branch.context, TheorySet(())), maximum),
                min(branch.atoms[maximum.atom], 1),
            )
            branch.add_facts([fact], generation)
            if fact and fact.conclusion.op == "forall":  # the value at a listed member may match no trigger
                branch.add_facts(
                    [instantiate_cached(fact, index) for index in maximum.index_set.find_listed_members()], generation
                )

    def _add_nonempty(self, branch: Branch, maximum: SetMaximum) -> None:
        """Adds that the set of `maximum` has a member, if an index of `branch` evidently is one."""
        existential = maximum.state_nonempty()
        for index in find_member_candidates(branch, maximum.index_set) if existential.op == "exists" else ():
            if existential in branch.signs.facts or not self.applied_rules.add_if_new(existential, index):
                continue
            if membership := prove_membership(branch, maximum.index_set, index):
                instance = instantiate_cached(assume_formula(negate_formula(existential)), index)
                branch.add_fact(discharge_negation(existential, resolve_opposites(membership, instance)), 1)


def _prove_bound(branch: Branch, maximum: SetMaximum) -> Proof | None:
    """Returns that `maximum` is at least the value at each member of its set."""
    scope = enter_index_scope(branch)
    index = scope.scope_indices[-1]
    premises = get_conjuncts(maximum.index_set.state_membership(index))
    scope.add_facts(list(map(assume_formula, premises)), 0)
    instance = instantiate_cached(instantiate_axiom("greatest_bounds", maximum.atom.args), index)
    bound = discharge_premises(instance, scope.signs.refute_formula)
    bound = scope.refutation or (bound and eliminate_conditionals(scope, bound))
    return bound and generalize_proof(index, prove_implication(premises, scope.discharge_witnesses(bound)))


def _prove_attainment(branch: Branch, maximum: SetMaximum) -> Proof | None:
    """Returns that `maximum` is the value at some member of its set, if that has a member."""
    existential, (lower, upper, test) = maximum.state_nonempty(), maximum.index_set
    if existential.op != "exists":
        return None
    child = branch.fork()
    child.add_fact(child.name_witness(assume_formula(existential)), 0)
    functions = abstract_index(make_op("mask", test, 1)), get_lambda(maximum.padding), get_lambda(maximum.atom)
    lemma = branch.context.cite_lemma("set_max_attained", lower, upper, child.witnesses[0].name, *functions)
    attained = apply_lemma(child, lemma)
    return attained and prove_implication([existential], child.discharge_witnesses(attained))
