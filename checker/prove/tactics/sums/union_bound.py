"""The union bound, for a goal that has the probability of a quantified event and no sum of probabilities."""

from functools import partial

from checker.kernel.normal import negate_formula, normalize_term
from checker.kernel.rules import Proof
from checker.kernel.sorts import INT
from checker.kernel.terms import ONE, Term, abstract_symbols, join_terms, make_op
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_body, get_bound_sort, get_conjuncts
from checker.logic.polynomials import get_atoms
from checker.prove.core.atoms import get_limits
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import combine_linearly, get_polynomial
from checker.prove.core.formulas import INEQUALITIES, get_quantifier_range
from checker.prove.tactics.search import ProofSearch
from checker.prove.tactics.sums.termwise import get_goal_sums
from checker.prove.theories.probability.cells import Cell, get_condition
from checker.prove.theories.probability.rewriting import is_scalar_mean, is_sum_of_means
from checker.prove.theories.probability.structure import make_indicator
from checker.prove.theories.probability.theory import get_probability_theory

_BOUND_SHARE = 0.6  # of the remaining work


def apply_union_bound(search: ProofSearch, branch: Branch, split_depth: int) -> Proof | None:
    """Returns a refutation of `branch` after P(exists k: C) in its goal is replaced by Σ P(C), or None."""
    negated_goal = branch.goal_literals[0]
    polynomial = get_polynomial(negated_goal)
    if any(map(is_sum_of_means, get_atoms(polynomial))):
        return None
    for mean in filter(is_scalar_mean, get_atoms(polynomial)):
        test = get_body(mean).args[0] if get_body(mean).op == "if" else mean
        coefficient = polynomial.get((mean,), 0) * {"exists": 1, "forall": -1}.get(test.op, 0)
        if coefficient > 0 and get_bound_sort(test) == INT and (bound := _make_union_bound(branch, mean)):
            prove = partial(search.prove_goal, branch.fork_for_subgoal(), bound, split_depth)
            if not (proof := branch.context.run_subsearch("union bound", _BOUND_SHARE, prove)):
                return None
            restated = combine_linearly((1, negated_goal), (coefficient, proof))
            child = branch.fork()
            child.set_goal_literals()
            return search.derive_contradiction(child, restated, split_depth)
    return None


def _make_union_bound(branch: Branch, mean: Term) -> Term | None:
    """Returns the union bound for `mean`, the probability of an event with a quantifier; None if that has no range."""
    cell = Cell.enter_condition(get_probability_theory(branch).get_knowledge(branch), get_condition(mean), mean)
    test = cell.get_integrand(mean).args[0]
    existential = test if test.op == "exists" else negate_formula(test)
    lower, upper = get_quantifier_range(negate_formula(existential))
    if not upper:  # a finite set has the range of its cardinality in the goal
        counts = [total for total in get_goal_sums(branch) if get_body(total).symbols <= test.symbols]
        lower, upper = get_limits(counts[0]) if counts else (None, None)
    if not lower or not upper or cell.member in (lower + upper).symbols:
        return None
    index = cell.knowledge.make_symbol(INT, mean)
    limits = [normalize_term(make_op("le", lower, index)), normalize_term(make_op("le", index, upper))]
    parts = [
        part for part in get_conjuncts(normalize_term(instantiate_binder(existential, index))) if part not in limits
    ]
    probability = cell.make_mean(make_indicator(join_terms("and", parts, limits[0])))
    total = make_op("sum", lower, upper, abstract_symbols([index], probability))
    bound = normalize_term(make_op("le", mean if test is existential else ONE - mean, total))
    return bound if bound.op in INEQUALITIES else None
