"""Induction on an integer of the goal, from a lower bound of that integer."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from checker.kernel.normal import negate_formula
from checker.kernel.polynomials import make_polynomial_term, scale_polynomial
from checker.kernel.rules import Proof, assume_formula, discharge_negation, eliminate_disjunction, instantiate_axiom
from checker.kernel.sorts import INT
from checker.kernel.terms import Term, abstract_symbols, make_op, make_symbol, substitute_symbols
from checker.logic.destructors import get_bound_sort, get_conjuncts, get_disjuncts
from checker.prove.core.atoms import collect_atoms, is_symbol
from checker.prove.core.branch import Branch
from checker.prove.core.context import instantiate_cached
from checker.prove.core.derived_rules import split_conjunction
from checker.prove.core.formulas import get_left_side, match_linear
from checker.prove.tactics.search import ProofSearch, decompose_negated_goal
from checker.theories.names import strip_suffix
from checker.theories.ranges import make_range_forall

MAX_BASE_CASES = 2  # lower bounds that are tried for one integer
_INDUCTION_SHARE = 0.9  # of the remaining work
_CURRENT, _EARLIER = make_symbol("#j", INT), make_symbol("#i", INT)


class _Candidate(NamedTuple):
    """The integer `variable` of `negated_goal`. `branch` has the witnesses and premises that precede it."""

    branch: Branch
    negated_goal: Proof
    variable: Term


def prove_by_induction(search: ProofSearch, branch: Branch, goal: Term, variable_name: str = "") -> Proof | None:
    """Returns a proof of the normal formula `goal`, or None. A nonempty `variable_name` selects the integer."""
    for is_strong in (False, True) if branch.strategy.exhaustive else (False,):
        for candidate in _find_candidates(branch, goal):
            if variable_name and strip_suffix(candidate.variable.name) != strip_suffix(variable_name):
                continue
            for start in _find_lower_bounds(candidate):
                refute = partial(_refute_by_induction, search, candidate, start, is_strong)
                if refutation := branch.context.run_subsearch("tactic induction", _INDUCTION_SHARE, refute):
                    return discharge_negation(goal, candidate.branch.discharge_witnesses(refutation))
    return None


def _find_candidates(branch: Branch, goal: Term) -> Iterator[_Candidate]:
    """Yields the quantified integers of `goal`, outermost first, and then the declared integers in its atoms."""
    opened, negated_goal = branch.fork(), assume_formula(negate_formula(goal))
    while (operator := negated_goal.conclusion.op) in ("exists", "and"):
        negated_goal = decompose_negated_goal(opened, negated_goal)
        if operator == "exists" and opened.witnesses[-1].name.sort == INT:
            yield _Candidate(opened, negated_goal, opened.witnesses[-1].name)
    arguments = [
        argument for atom in collect_atoms(goal) if atom.op != "div" for argument in atom.args if argument.sort == INT
    ]
    for variable in dict.fromkeys(
        atom for argument in arguments for atom in collect_atoms(argument) if is_symbol(atom, INT)
    ):
        yield _Candidate(branch.fork(), assume_formula(negate_formula(goal)), variable)


def _find_lower_bounds(candidate: _Candidate) -> list[Term]:
    """Returns lower bounds of the variable of `candidate`: numbers first, in descending order."""
    branch, negated_goal, variable = candidate
    premises = get_conjuncts(negated_goal.conclusion)[:-1]
    formulas = [*premises, *(fact.conclusion for fact in branch.signs.bounds.get((variable,), ()))]
    forms = [match_linear(get_left_side(formula), variable) for formula in formulas if formula.op == "ge"]
    bounds = dict.fromkeys(
        make_polynomial_term(scale_polynomial(form.offset, -1)) for form in forms if form and form.slope == 1
    )
    integers = [bound for bound in bounds if bound.sort == INT]
    return sorted(integers, key=lambda bound: (0, -bound.data) if bound.op == "number" else (1, 0))[:MAX_BASE_CASES]


def _refute_by_induction(search: ProofSearch, candidate: _Candidate, start: Term, is_strong: bool) -> Proof | None:
    """Returns a refutation of the negated goal of `candidate` by induction from `start`, or None."""
    branch, negated_goal, variable = candidate
    branch.context.tracer.log_line("%s induction on %s from %s", "strong" if is_strong else "simple", variable, start)
    claim = make_op(
        "implies",
        make_op("le", _CURRENT, variable),
        substitute_symbols(negate_formula(negated_goal.conclusion), {variable: _CURRENT}),
    )
    if is_strong:
        claim = make_range_forall(_EARLIER, start, _CURRENT, substitute_symbols(claim, {_CURRENT: _EARLIER}))
    principle = instantiate_axiom("induction", [start, abstract_symbols([_CURRENT], claim)])
    *negated_premises, conclusion = get_disjuncts(principle.conclusion)
    if conclusion.op != "forall" or not negated_premises:
        return None
    branch = branch.fork_for_induction()
    branch.add_facts(split_conjunction(negated_goal)[:-1], 1)
    split_depth, refutations = branch.strategy.split_depth, []
    for formula in negated_premises:
        if not (refutation := search.derive_contradiction(branch, assume_formula(formula), split_depth)):
            return None
        refutations.append(refutation)
    branch.add_fact(instantiate_cached(assume_formula(conclusion), variable), 0)
    if is_strong:
        branch.propagate_clauses()
        latest = next(reversed(branch.universals), None)
        if latest and get_bound_sort(latest.conclusion) == INT:
            branch.add_fact(instantiate_cached(latest, variable), 0)
    branch.add_fact(negated_goal, 0)
    branch.propagate_clauses()
    final = branch.refutation or search.derive_contradiction(branch, negated_goal, split_depth)
    return final and branch.discharge_witnesses(eliminate_disjunction(principle, [*refutations, final]))
