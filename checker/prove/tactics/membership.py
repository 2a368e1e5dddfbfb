"""Proves that a combination of vectors is in a set, from a fact that the set contains such combinations."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from itertools import permutations

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.polynomials import Polynomial, make_polynomial_term
from checker.kernel.rules import Proof
from checker.kernel.sorts import REAL, Sort, is_vector
from checker.kernel.terms import Term, make_op, substitute_symbols
from checker.logic.destructors import get_bound_sort, get_disjuncts, get_head
from checker.logic.polynomials import get_atoms, split_by_atom
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import discharge_premises, get_polynomial
from checker.prove.core.formulas import open_universal
from checker.prove.quantifiers.lemma_instantiation import instantiate_fact
from checker.prove.tactics.search import ProofSearch
from checker.prove.tactics.stages import refute_with_fact
from checker.theories.sets import make_projection_symbol

MAX_VECTORS = 4  # of the combination
_MAX_VARIABLES = 6  # of a fact
_MATCH_WORK = 10
_PREMISE_SHARE = 0.6  # of the remaining work


def prove_membership(search: ProofSearch, branch: Branch, split_depth: int) -> Proof | None:
    """Returns a refutation of `branch`, whose goal is that a vector is in a set, or None."""
    for literal in [fact.conclusion for fact, generation in branch.literals.items() if generation == 0]:
        if not split_depth or literal.op != "not" or not branch.applied_rules.add_if_new("membership", literal):
            continue
        [membership] = literal.args
        if [is_vector(argument.sort) for argument in membership.args[1:]] != [True]:
            continue
        set_symbol, vector = membership.args
        for instance in _find_instances(branch, set_symbol, _unfold_vector(branch, vector)):
            refute = partial(search.refute_formula, branch.fork_for_subgoal(), split_depth=split_depth - 1)
            prove = partial(discharge_premises, instance, refute)
            conclusion = branch.context.run_subsearch("premises", _PREMISE_SHARE, prove)
            if conclusion and (refutation := refute_with_fact(branch, conclusion)):
                return refutation
    return None


def _unfold_vector(branch: Branch, vector: Term) -> Term:
    """Returns the value that an equality of `branch` gives the atom `vector`, or else `vector`."""
    for equality in branch.get_equalities(is_vector):
        polynomial = get_polynomial(equality)
        if (vector,) in polynomial and sum(vector in monomial for monomial in polynomial) == 1:
            return normalize_term(vector - make_polynomial_term(polynomial) * (1 / Fraction(polynomial[vector,])))
    return vector


def _find_instances(branch: Branch, set_symbol: Term, target: Term) -> Iterator[Proof]:
    """Yields instances of the facts about `set_symbol` that conclude that the vector `target` is in it."""
    vectors = [atom for atom in get_atoms(expand_term(target)) if is_vector(atom.sort)]
    if len(vectors) > MAX_VECTORS:
        return
    lemma = branch.context.cite_lemma("convex_combination", set_symbol, make_projection_symbol(set_symbol))
    convexity = lemma and discharge_premises(lemma, branch.signs.refute_formula)
    for universal in filter(None, [*branch.universals, convexity]):
        sorts = _get_variable_sorts(universal.conclusion) if set_symbol in universal.conclusion.symbols else []
        if target.sort not in sorts or not set(sorts) <= {REAL, target.sort} or len(sorts) > _MAX_VARIABLES:
            continue
        variables = [branch.context.make_fresh_symbol("v", sort) for sort in sorts]
        conclusion = get_disjuncts(instantiate_fact(universal, variables).conclusion)[-1]
        if conclusion.op != "apply" or get_head(conclusion) is not set_symbol:
            continue
        vector_variables = [variable for variable in variables if is_vector(variable.sort)]
        for chosen in permutations(vectors, len(vector_variables)):
            branch.context.budget.spend(_MATCH_WORK)
            values = dict(zip(vector_variables, chosen, strict=True))
            residual = substitute_symbols(conclusion.args[1], values) - target
            for variable in [variable for variable in variables if variable.sort == REAL]:
                if value := _solve_coefficient(expand_term(residual), variable, variables):
                    values[variable], residual = value, substitute_symbols(residual, {variable: value})
            if len(values) == len(variables) and _is_zero(branch, residual):
                yield instantiate_fact(universal, [values[variable] for variable in variables])


def _get_variable_sorts(formula: Term) -> list[Sort]:
    """Returns the sorts of the universal variables of the normal `formula`, also of those after a premise."""
    sorts = []
    while (formula := get_disjuncts(formula)[-1]).op == "forall":
        sorts.append(get_bound_sort(formula))
        formula = open_universal(formula)
    return sorts


def _solve_coefficient(residual: Polynomial, variable: Term, variables: list[Term]) -> Term | None:
    """Returns a value of `variable`, without `variables`, that removes one vector from `residual`; or None."""
    for vector in [atom for atom in get_atoms(residual) if is_vector(atom.sort)]:
        slope, offset = map(make_polynomial_term, split_by_atom(split_by_atom(residual, vector)[0], variable))
        if slope.op == "number" and slope.data and offset.symbols.isdisjoint(variables):
            return normalize_term(make_op("div", -offset, slope))
    return None


def _is_zero(branch: Branch, vector: Term) -> bool:
    """Returns whether the equalities of `branch`, with denominators cleared, reduce `vector` to 0."""
    return not expand_term(vector) or branch.get_rewriter().prove_zero(expand_term(vector)) is not None
