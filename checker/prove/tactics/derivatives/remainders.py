"""Proves that a declared function is differentiable, from a fact that it is smooth."""

from collections.abc import Iterator
from functools import partial

from checker.kernel.normal import negate_formula
from checker.kernel.rules import Proof, instantiate_axiom, resolve_opposites
from checker.kernel.sorts import INT
from checker.kernel.terms import Term, iter_subterms
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_bound_sort, get_head, is_redex
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import discharge_premises
from checker.prove.tactics.search import ProofSearch


def prove_differentiability(search: ProofSearch, branch: Branch, negated_goal: Proof, split_depth: int) -> Proof | None:
    """Returns a refutation of `negated_goal`, the negation of a `has_derivative`, or None."""
    function, derivative = negate_formula(negated_goal.conclusion).args
    indices = [term for term in iter_subterms(function) if term.sort == INT and not term.loose]
    child = branch.fork()
    for universal in list(child.universals):  # about a family of functions
        if get_bound_sort(universal.conclusion) == INT and not universal.conclusion.symbols.isdisjoint(
            function.symbols
        ):
            for index in indices:
                child.add_instance(universal, index, 0)
    child.add_fact(negated_goal, 0)
    child.propagate_clauses()
    if child.refutation:
        return child.discharge_witnesses(child.refutation)
    formulas = [fact.formula for fact in branch.context.task.facts]
    for constant in dict.fromkeys(each for formula in formulas for each in _find_constants(formula, function, indices)):
        axiom = instantiate_axiom("quadratic_remainder", [function, derivative, constant / 2])
        if proof := discharge_premises(axiom, partial(search.refute_formula, child, split_depth=split_depth)):
            return child.discharge_witnesses(resolve_opposites(proof, negated_goal))
    return None


def _find_constants(formula: Term, function: Term, indices: list[Term]) -> Iterator[Term]:
    """Yields the L of each `smooth(f, L)` in `formula` whose f has the head of `function`, at each of `indices`."""
    head = get_head(function.args[0]) if function.op == "lambda" else function
    for term in iter_subterms(formula) if head in formula.symbols else ():
        if term.op == "forall" and not term.loose and get_bound_sort(term) == INT:
            for index in indices:
                yield from _find_constants(instantiate_binder(term, index), function, indices)
        elif is_redex(term) and term.args[0].data.title == "smooth":
            _, owner, *_, constant = term.args
            if head in owner.symbols and not constant.loose:
                yield constant
