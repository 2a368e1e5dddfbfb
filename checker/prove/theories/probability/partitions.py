"""Partitions: normal lambdas that say whether two outcomes share a cell."""

from functools import cache, partial
from itertools import permutations

from checker.kernel.axioms import state_equivalence
from checker.kernel.normal import negate_formula, normalize_term
from checker.kernel.rules import Proof, assume_formula, resolve_opposites
from checker.kernel.sorts import OUTCOME_SORT
from checker.kernel.terms import TRUE, Term, join_terms, make_lambda, make_symbol
from checker.logic.destructors import get_conjuncts, get_head
from checker.prove.core.derived_rules import (
    TRUE_PROOF,
    generalize_proof,
    prove_conjunction,
    prove_implication,
    refute_by_negation,
)
from checker.prove.theories.probability.equations import add_equations
from checker.prove.theories.probability.knowledge import Knowledge
from checker.prove.theories.probability.schemas import bind_arguments
from checker.prove.theories.probability.tableau import KnownFacts, Tableau

TRIVIAL_PARTITION = make_lambda(TRUE, OUTCOME_SORT, OUTCOME_SORT)
ANY_OUTCOME = make_symbol("#any_outcome", OUTCOME_SORT)  # the anchor of the one cell of TRIVIAL_PARTITION
_TRIPLE = tuple(make_symbol(f"#triple{index}", OUTCOME_SORT) for index in range(3))


@cache
def get_relations(partition: Term, first: Term, second: Term) -> tuple[Term, ...]:
    """Returns the normal conjuncts that say that the outcomes `first` and `second` share a cell of `partition`."""
    return tuple(part for part in get_conjuncts(normalize_term(partition(first, second))) if part is not TRUE)


def prove_equivalence(knowledge: Knowledge, partition: Term) -> Proof | None:
    """Returns a proof that `partition` is an equivalence, as the axioms of expectation require, or None."""
    if partition is TRIVIAL_PARTITION:
        return TRUE_PROOF
    return knowledge.get_cached(("equivalence", partition), partial(_derive_equivalence, knowledge, partition))


def _derive_equivalence(knowledge: Knowledge, partition: Term) -> Proof | None:
    first, second, third = _TRIPLE
    tableau = Tableau(knowledge.context, partial(_close_leaf, knowledge))
    premises = normalize_term(join_terms("and", [partition(first, second), partition(first, third)], TRUE))
    reflexive = tableau.prove_goal(partition(first, first), [])
    euclidean = tableau.prove_goal(partition(second, third), list(map(assume_formula, get_conjuncts(premises))))
    if not reflexive or not euclidean:
        return None
    euclidean = prove_implication(get_conjuncts(premises), euclidean)
    for outcome in reversed(_TRIPLE):
        euclidean = generalize_proof(outcome, euclidean)
    laws = {proof.conclusion: proof for proof in (generalize_proof(first, reflexive), euclidean)}
    goal = normalize_term(state_equivalence(partition))
    return prove_conjunction(goal, laws) if laws.keys() >= set(get_conjuncts(goal)) else None


def _close_leaf(knowledge: Knowledge, known: KnownFacts) -> Proof | None:
    """Returns a proof of false from `known`, by transitivity of equality or the laws of a declared sigma-algebra."""

    def refute_guard(guard: Term) -> Proof | None:
        fact = known.get(negate_formula(guard))
        return refute_by_negation(guard, fact) if fact else knowledge.signs.refute_formula(guard)

    for formula, denial in known.items():
        goal = negate_formula(formula)
        if goal.op == "eq":
            equations = [fact for other, fact in known.items() if other.op == "eq"]
            for left, right in permutations(equations, 2):
                difference = left.conclusion.args[0].sort == right.conclusion.args[0].sort == goal.args[0].sort
                if difference and normalize_term(left.conclusion.args[0] - right.conclusion.args[0]) is goal.args[0]:
                    return resolve_opposites(add_equations([(left, 1), (right, -1)]), denial)
        for schema in knowledge.schemas if goal.op == "apply" else ():
            if get_head(schema.conclusion) is get_head(goal) and len(schema.outcomes) in (1, len(_TRIPLE)):
                binding = bind_arguments(schema.conclusion, goal, schema.variables, {schema.outcomes[0]: _TRIPLE[0]})
                instance = binding and schema.instantiate(binding, refute_guard)
                if instance and instance.conclusion is goal:
                    return resolve_opposites(instance, denial)
    return None
