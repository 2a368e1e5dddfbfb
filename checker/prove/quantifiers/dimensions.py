"""The dimensions and declared norms of the spaces of a task, and what the axioms say about a basis."""

from functools import lru_cache
from typing import NamedTuple

from checker.kernel.normal import negate_formula
from checker.kernel.rules import Proof, instantiate_axiom
from checker.kernel.scopes import Fact
from checker.kernel.sorts import Sort, get_spaces
from checker.kernel.terms import ONE, Term, make_identity
from checker.logic.destructors import get_disjuncts
from checker.prove.core.branch import Branch
from checker.prove.core.context import ProverContext, assume_cached, instantiate_cached
from checker.prove.core.derived_rules import discharge_premises, resolve_premise, split_conjunction
from checker.theories.norms import match_norm_assumption
from checker.theories.spaces import Space, match_dimension_assumption


class Basis(NamedTuple):
    """The facts about the basis of `space`, which follow from the `assumption` that gives its dimension."""

    space: Space
    assumption: Proof
    positive_dimension: Proof | None  # None if the dimension is a number
    orthonormality: Proof  # for all i and j in range, <e(i), e(j)> is 1 if i = j, and otherwise 0
    completeness: Proof  # the identity is the sum of the outer squares of the basis vectors

    def instantiate_axiom(self, name: str, matrix: Term) -> Proof:
        """Returns the conclusion of the axiom `name`, whose premise is the dimension, for `matrix`."""
        return _instantiate_with_dimension(self.assumption, name, matrix)


def _instantiate_with_dimension(assumption: Proof, name: str, matrix: Term) -> Proof:
    clause = instantiate_axiom(name, [assumption.conclusion.args[0], matrix])
    negation = negate_formula(assumption.conclusion)
    return resolve_premise(clause, assumption) if negation in get_disjuncts(clause.conclusion) else clause


@lru_cache(maxsize=16)
def get_dimension_facts(facts: tuple[Fact, ...]) -> dict[str, Fact]:
    """Returns those of `facts` that give the dimension of a space, by the name of that space."""
    stated = ((match_dimension_assumption(fact.formula), fact) for fact in facts if fact.kind == "sort")
    return {space.name: fact for space, fact in stated if space}


@lru_cache(maxsize=16)
def get_norm_facts(facts: tuple[Fact, ...]) -> list[Fact]:
    """Returns those of `facts` that declare a norm. A theory applies them; as premises they would flood the search."""
    return [fact for fact in facts if fact.kind == "sort" and match_norm_assumption(fact.formula)]


@lru_cache(maxsize=256)
def _derive_basis(formula: Term) -> Basis | None:
    """Returns the basis of the space whose dimension `formula` states, or None if that is a number below 1."""
    assumption = assume_cached(formula)
    space = match_dimension_assumption(assumption.conclusion)
    assert space
    parts = split_conjunction(_instantiate_with_dimension(assumption, "coordinates", make_identity(space.name)))
    if len(parts) < 2:
        return None
    *bounds, orthonormality, completeness = parts
    return Basis(space, assumption, next(iter(bounds), None), orthonormality, completeness)


def find_basis(context: ProverContext, sort: Sort) -> Basis | None:
    """Returns the basis of the last space of the vector or matrix `sort`, or None if the task gives it no dimension."""
    fact = get_dimension_facts(context.task.facts).get(get_spaces(sort)[-1])
    if not fact:
        return None
    context.assume_lemma(fact)
    return _derive_basis(fact.formula)


def get_dimension_premises(facts: tuple[Fact, ...]) -> list[Proof]:
    """Returns the dimension of each space of `facts`, and that it is at least 1."""
    bases = filter(None, (_derive_basis(fact.formula) for fact in get_dimension_facts(facts).values()))
    return [fact for basis in bases for fact in (basis.assumption, basis.positive_dimension) if fact]


def introduce_nonzero_vector(branch: Branch, sort: Sort, generation: int) -> Term | None:
    """Returns a vector of `sort`, and adds to `branch` at `generation` that it is not 0; None if none is known."""
    if basis := find_basis(branch.context, sort):
        instance = instantiate_cached(instantiate_cached(basis.orthonormality, ONE), ONE)
        branch.add_facts([discharge_premises(instance, branch.signs.refute_formula)], generation)
        return basis.space.make_axis(ONE)
    if get_spaces(sort) != ("",):
        return None
    branch.add_fact(branch.name_witness(instantiate_axiom("dimension", [])), generation)
    return branch.witnesses[-1].name
