"""Chains of relations, such as a <= b <= c. A citation of a chain usually means its conclusion, a <= c."""

from collections.abc import Iterable
from functools import lru_cache

from checker.kernel.normal import negate_formula
from checker.kernel.rules import Proof
from checker.kernel.scopes import Fact
from checker.kernel.terms import TRUE, make_symbol
from checker.logic.destructors import get_bound_sort
from checker.prove.core.context import assume_cached, instantiate_cached
from checker.prove.core.derived_rules import (
    combine_linearly,
    generalize_proof,
    get_polynomial,
    is_constant_fact,
    prove_implication,
    refute_by_hypothesis,
    resolve_clause,
)
from checker.prove.core.formulas import is_scalar_literal


def group_chain_links(facts: Iterable[Fact]) -> dict[Proof, list[Proof]]:
    """Returns, for each step among `facts`, the consecutive links of its chain that are among them."""
    chains: dict[Proof, list[Proof]] = {}
    links: list[Proof] = []
    previous = (-1, -1)
    for fact in sorted((fact for fact in facts if fact.kind == "step"), key=get_step_number):
        if (get_step_number(fact) - 1, fact.origin.link - 1) != previous:
            links = []
        previous = (get_step_number(fact), fact.origin.link)
        link = assume_cached(fact.formula)
        if link.conclusion is not TRUE:
            links.append(link)
            chains[link] = links
    return chains


def get_step_number(fact: Fact) -> int:
    """Returns the number of the obligation that proves the step `fact`."""
    return fact.dependencies[0].index


@lru_cache(maxsize=1024)
def prove_chain_conclusion(links: tuple[Proof, ...], depth: int = 0) -> Proof | None:
    """Returns a <= c from the `links` a <= b and b <= c, under their shared quantifiers and guards, or None.

    `depth` is the number of quantifiers opened so far.
    """
    formulas = [link.conclusion for link in links]
    first = formulas[0]
    if all(formula.op == "forall" and get_bound_sort(formula) == get_bound_sort(first) for formula in formulas):
        name = make_symbol(f"link#{depth}'", get_bound_sort(first))
        conclusion = prove_chain_conclusion(tuple(instantiate_cached(link, name) for link in links), depth + 1)
        return conclusion and generalize_proof(name, conclusion)
    if all(formula.op == "or" and formula.args[:-1] == first.args[:-1] for formula in formulas):
        guards = {disjunct: refute_by_hypothesis(disjunct) for disjunct in first.args[:-1]}
        conclusion = prove_chain_conclusion(tuple(resolve_clause(link, guards) for link in links), depth)
        return conclusion and prove_implication(list(map(negate_formula, guards)), conclusion)
    if not all(is_scalar_literal(formula, "ge", "gt", "eq") for formula in formulas):
        return None
    # An equality does not show the direction of the chain, so take the sum in which more terms cancel.
    sums = [
        combine_linearly(*((sign if link.conclusion.op == "eq" else 1, link) for link in links)) for sign in (1, -1)
    ]
    shortest = min(sums, key=lambda fact: 0 if is_constant_fact(fact) else len(get_polynomial(fact)))
    return None if is_constant_fact(shortest) else shortest
