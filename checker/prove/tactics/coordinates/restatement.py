"""Restates an inequality: without its Kronecker deltas, or with its inner products as sums over coordinates."""

from functools import partial
from typing import override

from checker.kernel.rules import Proof, combine_facts
from checker.kernel.sorts import SCALARS
from checker.kernel.terms import ONE, Term
from checker.logic.polynomials import get_atoms, subtract_polynomials
from checker.logic.traversal import has_operator
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import get_polynomial
from checker.prove.core.formulas import INEQUALITIES, get_left_side, make_literal
from checker.prove.tactics.search import ProofSearch
from checker.prove.theories.coordinates.conversion import Conversion, make_rule, rewrite_polynomial
from checker.prove.theories.coordinates.simplification import (
    collect_entry_symbols,
    collect_indexed_heads,
    find_expansion,
    has_matrix_algebra,
)
from checker.prove.theories.coordinates.simplifier import DeltaSimplifier
from checker.prove.theories.scalars.squaring import SquaringTheory

_SIGN_SHARE = 0.3  # of the remaining work


class _Expander(Conversion):
    """Writes in coordinates the inner products that have none, if `branch` has coordinates of one of their factors."""

    def __init__(self, branch: Branch) -> None:
        super().__init__(branch.context, branch.signs)
        self._branch, self.heads = branch, collect_indexed_heads(branch)
        self._entry_symbols = collect_entry_symbols(branch)

    @override
    def derive_rule(self, atom: Term) -> Proof | None:
        is_open = not has_operator(atom, "basis") or not self._entry_symbols.isdisjoint(atom.symbols)
        if atom.op == "inner" and is_open:
            return make_rule(atom, find_expansion(self._branch, atom, self.heads))
        return self.convert_summand(atom) if is_open and atom.op == "sum" and atom.sort in SCALARS else None


def _get_main_literal(branch: Branch) -> Proof | None:
    """Returns the negated goal of `branch` if it is an inequality in a space with a dimension, and otherwise None."""
    literal = branch.goal_literals[0] if branch.goal_literals and not branch.signs_only else None
    return literal if literal and literal.conclusion.op in INEQUALITIES and has_matrix_algebra(branch) else None


def _convert_literal(literal: Proof, conversion: Conversion) -> Proof | None:
    """Returns the inequality `literal` after `conversion`, or None if that leaves it unchanged."""
    equality = conversion.convert_term(get_left_side(literal.conclusion))
    return equality and combine_facts([(1, [literal], ())], [(equality, -ONE)])


def _square_literal(search: ProofSearch, branch: Branch, literal: Proof, heads: set[Term]) -> Proof | None:
    """Returns ‖v‖² > r² for the `literal` ‖v‖ > r, if v has coordinates among `heads` and r >= 0; otherwise None."""
    polynomial = get_polynomial(literal)
    match [monomial for monomial, coefficient in polynomial.items() if coefficient > 0]:
        case [(Term(op="norm") as norm,)] if not heads.isdisjoint(norm.symbols):
            bound = make_literal("ge", subtract_polynomials({(norm,): polynomial[norm,]}, polynomial))
        case _:
            return None
    prove_bound = partial(search.prove_goal, branch.fork_for_subgoal(), bound, 0)
    if not (
        nonnegative := branch.signs.prove_formula(bound)
        or branch.context.run_subsearch("sign", _SIGN_SHARE, prove_bound)
    ):
        return None
    branch.add_fact(nonnegative, 1)
    branch.signs.invalidate_failures()
    SquaringTheory().square_inequalities(branch)
    squares = [fact for fact in branch.literals if fact.rule == "combine" and literal.conclusion in fact.hypotheses]
    return next(
        (fact for fact in squares if fact.conclusion.op == "gt" and norm not in get_atoms(get_polynomial(fact))), None
    )


def _cancel_expansions(branch: Branch, literal: Proof) -> Proof | None:
    """Returns `literal` without the inner products that it also has as sums over coordinates; None if it has none."""
    atoms = get_atoms(get_polynomial(literal))
    if not any(atom.op == "sum" and has_operator(atom, "basis") for atom in atoms):
        return None
    heads = collect_indexed_heads(branch)
    expansions = {atom: make_rule(atom, find_expansion(branch, atom, heads)) for atom in atoms if atom.op == "inner"}
    rules = {
        atom: rule for atom, rule in expansions.items() if rule and set(get_atoms(get_polynomial(rule))) <= set(atoms)
    }
    equality = rewrite_polynomial(get_polynomial(literal), rules.get, branch.context.budget.spend)
    return equality and combine_facts([(1, [literal], ())], [(equality, -ONE)])


def expand_entries(branch: Branch, literal: Proof) -> Proof:
    """Returns `literal` in the entries of its matrices, if facts are about those entries; otherwise `literal`."""
    entry_symbols = collect_entry_symbols(branch)
    sums = [atom for atom in get_atoms(get_polynomial(literal)) if atom.op == "sum"]
    if all(entry_symbols.isdisjoint(total.symbols) for total in sums):
        return literal
    expanded = _convert_literal(literal, _Expander(branch))
    return expanded if expanded and expanded.conclusion.op in INEQUALITIES else literal


def eliminate_deltas(search: ProofSearch, branch: Branch, split_depth: int) -> Proof | None:
    """Simplifies the goal of `branch` by deltas or duplicate inner products. Returns a refutation, or None."""
    literal = _get_main_literal(branch)
    if literal and (
        restated := _convert_literal(literal, DeltaSimplifier(branch.context, branch.signs))
        or _cancel_expansions(branch, literal)
    ):
        branch.add_fact(restated, 0)
        if restated.conclusion.op in INEQUALITIES:
            branch.set_goal_literals(branch.signs.facts.get(restated.conclusion, restated), *branch.goal_literals[1:])
    return branch.refutation if literal else None


def compare_coordinates(search: ProofSearch, branch: Branch, split_depth: int) -> Proof | None:
    """Returns a refutation of `branch` from its goal written in coordinates, or None."""
    literal = _get_main_literal(branch)
    if not literal or not branch.applied_rules.add_if_new("coordinates", len(branch.scope_indices)):
        return None
    child, expander = branch.fork(), _Expander(branch)
    restated = _convert_literal(literal, expander)
    if not restated and (squared := _square_literal(search, child, literal, expander.heads)):
        restated = _convert_literal(squared, expander) or squared
    if not restated:
        return None
    child.set_goal_literals()
    return search.derive_contradiction(child, restated, split_depth)
