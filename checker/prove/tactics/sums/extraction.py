"""Compares sums term by term except at one or two indices, whose terms are taken out."""

from collections.abc import Iterator
from functools import partial

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.polynomials import Polynomial, add_polynomials, make_polynomial_term, scale_polynomial
from checker.kernel.rules import Proof, assume_formula, eliminate_disjunction, instantiate_axiom
from checker.kernel.sorts import INT
from checker.kernel.terms import Term, iter_subterms, make_between, make_op
from checker.logic.destructors import get_disjuncts, get_head
from checker.logic.polynomials import get_atoms, split_by_atom
from checker.prove.core.atoms import collect_atoms, get_indices, get_limits
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import refute_by_hypothesis
from checker.prove.core.formulas import get_left_side, get_placeholder, make_literal, match_linear, open_universal
from checker.prove.core.summation_scope import SummationScope
from checker.prove.tactics.search import ProofSearch
from checker.prove.tactics.sums.termwise import MAX_RANGES, get_goal_polynomial, get_goal_sums, merge_sums

_LEMMAS = {1: "sum_extract_one", 2: "sum_extract_two"}  # by the number of extracted indices
_TERMWISE_SHARE = 0.6  # of the remaining work


def extract_terms(search: ProofSearch, branch: Branch, split_depth: int) -> Proof | None:
    """Returns a refutation of `branch` from a comparison of the sums of its goal at all but some indices, or None."""
    for limits in list(dict.fromkeys(map(get_limits, get_goal_sums(branch))))[:MAX_RANGES]:
        if refutation := extract_over_range(search, branch, limits, split_depth):
            return refutation
    return None


def extract_over_range(
    search: ProofSearch, branch: Branch, limits: tuple[Term, Term], split_depth: int
) -> Proof | None:
    """Like `extract_terms`, for the sums over the range `limits`."""
    if not branch.applied_rules.add_if_new("extract", branch.goal_literals[0], limits):
        return None
    scope = SummationScope.enter_range(branch, *limits)
    summand, remainder = merge_sums(scope, get_goal_polynomial(branch))
    indices = _select_indices(scope, summand, remainder)
    if len(indices) not in _LEMMAS:
        return None
    summand = add_polynomials([summand, _find_share(scope, remainder)])
    lemma = branch.context.cite_lemma(_LEMMAS[len(indices)], *limits, *indices, scope.abstract_index(summand))
    if not lemma:
        return None
    scope.inner.increase_generations()
    scope.inner.add_facts([assume_formula(make_op("ne", scope.index, index)) for index in indices], 0)
    prove = partial(_prove_other_terms, search, scope, indices[0], make_literal("ge", summand), split_depth)
    termwise = branch.context.run_subsearch("other terms", _TERMWISE_SHARE, prove)
    if not termwise or not (bound := scope.apply_lemma(lemma, termwise)):
        return None
    child = branch.fork()
    child.add_fact(bound, 0)
    refutation = search.close_branch(child, split_depth)
    return refutation and child.discharge_witnesses(refutation)


def _prove_other_terms(
    search: ProofSearch, scope: SummationScope, extracted: Term, goal: Term, split_depth: int
) -> Proof | None:
    """Returns a proof of `goal` in `scope`, or None. A fact about one side of `extracted` causes a case split."""
    has_order_guard = any(
        guard.op == "ge" and _solve_for(guard, variable) is extracted for guard, variable in _get_guards(scope, goal)
    )
    if not has_order_guard:
        return search.prove_goal(scope.inner, goal, split_depth)
    trichotomy = instantiate_axiom("trichotomy", [scope.index - extracted])
    *sides, is_equal = trichotomy.conclusion.args
    proofs = []
    for side in sides:
        child = scope.inner.fork()
        child.add_fact(assume_formula(side), 0)
        proofs.append(search.prove_goal(child, goal, split_depth))
        if not proofs[-1]:
            return None
    return eliminate_disjunction(trichotomy, [*filter(None, proofs), refute_by_hypothesis(is_equal)])


def _get_guards(scope: SummationScope, term: Term) -> Iterator[tuple[Term, Term]]:
    """Yields each guard, with its variable, of the facts about all integers that share a sequence with `term`."""
    functions = _get_sequences(scope, term)
    for universal in (fact.conclusion for fact in scope.outer.universals):
        if (variable := get_placeholder(universal)).sort == INT and not functions.isdisjoint(universal.symbols):
            yield from ((guard, variable) for guard in get_disjuncts(open_universal(universal))[:-1])


def _get_sequences(scope: SummationScope, term: Term) -> set[Term]:
    """Returns the functions that `term` applies to the index of `scope`."""
    return {get_head(atom) for atom in collect_atoms(term) if atom.op == "apply" and scope.index in atom.symbols}


def _select_indices(scope: SummationScope, summand: Polynomial, remainder: Polynomial) -> list[Term]:
    """Returns the indices in the range of `scope` at which `summand` is likely to differ from its other values."""
    term = make_polynomial_term(summand)
    functions = _get_sequences(scope, term)
    conditions = [atom.args[0] for atom in collect_atoms(term) if atom.op == "if"]
    tested = [value for condition in conditions for value in _find_compared_values(condition, scope.index)]
    guarded = [value for guard in _get_guards(scope, term) for value in _find_compared_values(*guard)]
    diagonal = [index for index in scope.outer.scope_indices if index in term.symbols]
    written = [
        index
        for atom in collect_atoms(make_polynomial_term(remainder))
        if get_head(atom) in functions
        for index in get_indices(atom)
        if not index.args and index not in scope.upper.symbols | scope.lower.symbols | term.symbols
    ]
    if not any(index.symbols for index in written):  # the first terms are split off without extraction
        written = []
    for candidates in ([*tested, *guarded], diagonal, written):
        if indices := [
            index
            for index in dict.fromkeys(candidates)
            if scope.outer.signs.prove_formula(normalize_term(make_between(scope.lower, index, scope.upper)))
        ]:
            return indices
    return []


def _find_compared_values(formula: Term, variable: Term) -> Iterator[Term]:
    """Yields each integer t for which `formula` contains `variable` = t or `variable` != t."""
    for literal in iter_subterms(formula):
        if literal.op in ("eq", "ne") and (value := _solve_for(literal, variable)):
            yield value


def _solve_for(literal: Term, variable: Term) -> Term | None:
    """Returns the integer with which `literal` compares `variable`, or None."""
    if not (form := match_linear(get_left_side(literal), variable)) or form.slope not in (1, -1):
        return None
    value = make_polynomial_term(scale_polynomial(form.offset, -form.slope))
    return value if value.sort == INT else None


def _find_share(scope: SummationScope, remainder: Polynomial) -> Polynomial:
    """Returns the coefficient, in `remainder`, of the number of indices of `scope`: M for (n - 1) M."""
    length = expand_term(scope.upper - scope.lower + 1)
    for atom in get_atoms(length)[:1]:
        if length.get((atom,)) in (1, -1):
            return scale_polynomial(split_by_atom(remainder, atom)[0], length[atom,])
    return {}
