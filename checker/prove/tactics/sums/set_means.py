"""The Cauchy-Schwarz inequality for sums over a finite set, where one of the sums may be its cardinality."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.rules import Proof
from checker.kernel.sorts import SCALARS
from checker.kernel.terms import ONE, TRUE, Term, make_op
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_operands
from checker.logic.polynomials import get_atoms
from checker.logic.traversal import has_operator
from checker.prove.core.atoms import collect_atoms, get_limits
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import get_polynomial
from checker.prove.core.formulas import make_literal
from checker.prove.tactics.search import ProofSearch
from checker.prove.tactics.stages import refute_by_saturation
from checker.prove.tactics.sums.finite_sets import compare_folds
from checker.prove.tactics.sums.set_terms import make_case_prover
from checker.prove.theories.sets.cases import (
    CaseProver,
    apply_lemma,
)
from checker.prove.theories.sets.common_range import (
    PLACEHOLDER,
    abstract_index,
)
from checker.prove.theories.sets.membership import has_finite_sets, is_masked_sum
from checker.theories.notions import match_notion

_ROOT_SHARE = 0.6  # of the remaining work
MAX_NORMS = 2  # of the goal, against which a sum of squared coordinates is compared


def apply_set_cauchy_schwarz(search: ProofSearch, branch: Branch, split_depth: int) -> Proof | None:
    """Bounds the square of a written sum over a set by two other sums over it, which may be its cardinality."""
    if not branch.goal_literals or not has_finite_sets(branch.context):
        return None
    _take_roots(search, branch)
    prove_case = make_case_prover(search, split_depth)
    for limits, functions in _find_triples(branch):
        if not branch.applied_rules.add_if_new("Cauchy-Schwarz", limits, functions):
            continue
        lemma = branch.context.cite_lemma("set_cauchy_schwarz", *limits, *functions)
        if not (bound := apply_lemma(branch, lemma, prove_case)):
            continue
        child = branch.fork()
        child.add_fact(bound, 0)
        _bound_by_norms(child, make_op("sum", *limits, functions[-1]), prove_case)
        if refutation := refute_by_saturation(child):
            return child.discharge_witnesses(refutation)
    return None


def _take_roots(search: ProofSearch, branch: Branch) -> None:
    """Adds s <= sqrt(card(S)) r if the goal of `branch` has that product, and a cited fact bounds s² for a sum s."""
    for monomial in get_polynomial(branch.goal_literals[0]):
        roots = tuple(atom for atom in monomial if atom.op in ("sqrt", "norm"))
        if not any(root.op == "sqrt" and is_masked_sum(root.args[0]) for root in roots):
            continue
        for total in [atom for atom in branch.get_closed_atoms("sum") if branch.atoms[atom] == 0]:
            if (total, total) in branch.signs.bounds and branch.applied_rules.add_if_new("root", roots, total):
                bound = make_literal("ge", {roots: 1, (total,): -1})
                prove = partial(search.prove_goal, branch.fork_for_subgoal(), bound, 0)
                branch.add_facts([branch.context.run_subsearch("roots of both sides", _ROOT_SHARE, prove)], 0)


def _find_triples(branch: Branch) -> Iterator[tuple[tuple[Term, Term], tuple[Term, ...]]]:
    """Yields a range and masked summands a, b and c with b² = a c, where the goal of `branch` has the sum of b."""
    goal = get_polynomial(branch.goal_literals[0])
    has_roots = any(atom.op in ("sqrt", "norm") for atom in get_atoms(goal))
    summands: dict[tuple[Term, ...], list[Term]] = {}  # by the range and the test of their set
    for term in branch.written_terms:
        if (notion := match_notion(term)) and notion.name == "set_sum" and term.sort in SCALARS:
            _, function, lower, upper, test = notion.arguments
            key = tuple(map(normalize_term, (lower, upper, test(PLACEHOLDER))))
            summands.setdefault(key, []).append(normalize_term(function(PLACEHOLDER)))
        elif term.op == "sum" and (root := normalize_term(instantiate_binder(term, PLACEHOLDER))).op == "sqrt":
            summands.setdefault((*map(normalize_term, get_limits(term)), TRUE), []).append(root)
    for (lower, upper, test), terms in summands.items():
        mask = partial(make_op, "mask", test)
        for middle in terms:
            atoms = get_atoms(expand_term(make_op("sum", lower, upper, abstract_index(mask(middle)))))
            if not has_roots and not any(monomial.count(atom) > 1 for monomial in goal for atom in atoms):
                continue
            square = _square_term(middle)
            pairs = [pair for pair in combinations(terms, 2) if normalize_term(pair[0] * pair[1]) is square]
            is_other_side = any(_square_term(other) is middle for other in terms) or any(
                atom.op == "sqrt" and set(atoms) <= set(collect_atoms(atom)) for atom in get_atoms(goal)
            )
            for first, last in pairs or ([] if is_other_side else [(ONE, square)]):
                yield (lower, upper), tuple(abstract_index(mask(each)) for each in (first, middle, last))


def _square_term(term: Term) -> Term:
    """Returns the normal square of the normal `term`, without the root, norm or absolute value of any factor."""
    squares = []
    for factor in get_operands(term, "mul"):
        is_absolute_value = factor.op == "max" and not expand_term(make_op("add", *factor.args))
        base = factor.args[0] if is_absolute_value else factor
        squares.append(factor.args[0] if factor.op == "sqrt" else make_op("pow", base, 2))
    return normalize_term(make_op("mul", 1, *squares))


def _bound_by_norms(branch: Branch, total: Term, prove_case: CaseProver) -> None:
    """Adds that `total`, a sum over coordinates, is at most a squared norm of the goal of `branch`, if it is."""
    if not has_operator(normalize_term(total), "basis"):
        return
    for norm in [term for term in branch.written_terms if term.op == "norm"][:MAX_NORMS]:
        difference = expand_term(make_op("pow", norm, 2) - total)
        branch.add_facts([compare_folds(branch, "ge", difference, prove_case)], 0)
