"""Rewrites the expectations in a polynomial with a list of rules, also under sums."""

from collections.abc import Callable
from functools import partial

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.operators import EXPECTATIONS
from checker.kernel.rules import Proof, assume_formula, eliminate_disjunction, instantiate_axiom
from checker.kernel.sorts import SCALARS
from checker.kernel.terms import ONE, Term, make_between, make_op
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_body, get_head
from checker.logic.polynomials import get_atoms
from checker.logic.traversal import has_operator
from checker.prove.core.atoms import get_limits
from checker.prove.core.derived_rules import discharge_premises, refute_by_hypothesis, round_integer_bound
from checker.prove.core.formulas import get_left_side
from checker.prove.core.rewriting import EliminationMode, Rewriter
from checker.prove.theories.probability.cells import Cell, get_condition
from checker.prove.theories.probability.equations import (
    chain_equations,
    get_right_side,
    is_rewrite_rule,
    substitute_atoms,
)
from checker.prove.theories.probability.inner_products import reorder_product
from checker.prove.theories.probability.knowledge import Knowledge
from checker.prove.theories.probability.schemas import collect_indices, get_random_applications

type Rule = Callable[[Cell, Term], Proof | None]
"""`rule(cell, mean)` returns the equation of the atom `mean`, an expectation over `cell`, with a simpler term."""

type Rules = tuple[Rule, ...]

_RULE_WORK = 12  # for a rule that applies
_ATOM_WORK = 2


def is_scalar_mean(atom: Term) -> bool:
    return atom.op in EXPECTATIONS and atom.sort in SCALARS


def is_sum_of_means(atom: Term) -> bool:
    return atom.op == "sum" and atom.sort in SCALARS and has_operator(atom, *EXPECTATIONS)


def rewrite_term(knowledge: Knowledge, term: Term, rules: Rules) -> Proof:
    """Returns the equation of the scalar `term` with its normal form under `rules`."""
    polynomial = expand_term(term)
    equations = {atom: rewrite_atom(knowledge, atom, rules) for atom in get_atoms(polynomial)}
    return substitute_atoms(polynomial, {atom: equation for atom, equation in equations.items() if equation})


def prove_vanishing(knowledge: Knowledge, term: Term, rules: Rules) -> Proof | None:
    """Returns `term` = 0, if that follows from `rules`, the lengths of ranges and cancellation; otherwise None."""
    equation = rewrite_term(knowledge, term, rules)
    rest = expand_term(get_right_side(term, equation))
    sums = {atom: _simplify_sum(knowledge, atom) for atom in get_atoms(rest) if atom.op == "sum"}
    equation = chain_equations(equation, substitute_atoms(rest, {atom: law for atom, law in sums.items() if law}))
    if rest := expand_term(get_right_side(term, equation)):
        cancellation = Rewriter(knowledge.signs, EliminationMode.ALL).prove_zero(rest)
        return cancellation and chain_equations(equation, cancellation)
    return equation


def _simplify_sum(knowledge: Knowledge, total: Term) -> Proof | None:
    """Returns the equation of the sum `total` with the length of its range, or with its canonical order; or None."""
    if get_body(total) is ONE:
        lemma = knowledge.context.cite_lemma("sum_constant", *get_limits(total), ONE)
        equation = lemma and discharge_premises(lemma, knowledge.signs.refute_formula)
    else:
        equation = reorder_product(total)
    return equation if equation and is_rewrite_rule(total, equation) else None


def rewrite_right_side(knowledge: Knowledge, left: Term, equation: Proof, rules: Rules) -> Proof:
    """Returns the `equation` of `left` with its other side in normal form under `rules`."""
    return chain_equations(equation, rewrite_term(knowledge, get_right_side(left, equation), rules))


def rewrite_atom(knowledge: Knowledge, atom: Term, rules: Rules) -> Proof | None:
    """Returns the equation of `atom` with its normal form under `rules`, or None if it is that form."""
    if is_scalar_mean(atom):
        derive = partial(_rewrite_mean, knowledge, atom, rules)
    elif is_sum_of_means(atom):
        derive = partial(_rewrite_summand, knowledge, atom, rules)
    else:
        return None
    equation = knowledge.get_cached((rules, atom), derive)
    return equation if equation and is_rewrite_rule(atom, equation) else None


def apply_rule(knowledge: Knowledge, rule: Rule, mean: Term) -> Proof | None:
    """Returns the equation that `rule` gives for the atom `mean`, or None."""

    def derive_equation() -> Proof | None:
        equation = rule(Cell.enter_condition(knowledge, get_condition(mean), mean), mean)
        if not equation or not is_rewrite_rule(mean, equation):
            return None
        knowledge.context.budget.spend(_RULE_WORK)
        return equation

    return knowledge.get_cached((rule, mean), derive_equation)


def _rewrite_mean(knowledge: Knowledge, mean: Term, rules: Rules) -> Proof | None:
    knowledge.context.budget.spend(_ATOM_WORK)
    for rule in rules:
        if equation := apply_rule(knowledge, rule, mean):
            return rewrite_right_side(knowledge, mean, equation, rules)
    return None


def _rewrite_summand(knowledge: Knowledge, total: Term, rules: Rules) -> Proof | None:
    """Returns the equation of the sum `total` with the sum of the normal form of its summand, or None."""
    limits = get_limits(total)
    index, in_range = knowledge.enter_range(*limits, total)
    summand = normalize_term(instantiate_binder(total, index))
    termwise = rewrite_term(in_range, summand, rules)
    if termwise.conclusion.op == "eq":
        termwise = chain_equations(termwise, in_range.cancel_inverses(get_right_side(summand, termwise)))
    if termwise.conclusion.op == "eq":
        equation = in_range.apply_range_lemma("sum_zero", limits, index, termwise, get_left_side(termwise.conclusion))
    else:
        equation = _rewrite_off_diagonal(in_range, limits, index, summand, rules)
    return equation and rewrite_right_side(knowledge, total, equation, rules)


def _rewrite_off_diagonal(
    in_range: Knowledge, limits: tuple[Term, Term], index: Term, summand: Term, rules: Rules
) -> Proof | None:
    """Returns the equation of the sum of `summand`, if `rules` simplify it at each `index` but one; otherwise None.

    That one is another index of the same random sequence, as in E[<g(i), g(j)>], whose cross terms may vanish.
    """
    applications = get_random_applications(summand)
    sequences = {get_head(application) for application in applications if index in application.symbols}
    others = [
        other
        for application in applications
        if get_head(application) in sequences and index not in application.symbols
        for other in collect_indices([application])
        if in_range.signs.prove_formula(normalize_term(make_between(limits[0], other, limits[1])))
    ]
    for other in others[-1:]:
        sides = [normalize_term(make_op(relation, index, other)) for relation in ("gt", "lt")]
        equations = []
        for side in map(assume_formula, sides):
            equations.append(
                rewrite_term(in_range.add_facts(filter(None, [side, round_integer_bound(side)])), summand, rules)
            )
            if equations[-1].conclusion.op != "eq" or equations[-1].conclusion is not equations[0].conclusion:
                return None
        trichotomy = instantiate_axiom("trichotomy", [index - other])
        termwise = eliminate_disjunction(trichotomy, [*equations, refute_by_hypothesis(trichotomy.conclusion.args[-1])])
        difference = get_left_side(termwise.conclusion)
        return in_range.apply_range_lemma("sum_of_one_term", (*limits, other), index, termwise, difference)
    return None
