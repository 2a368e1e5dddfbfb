"""Restates a goal with each possible value of one atom, also where that atom is inside another."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from checker.kernel.normal import expand_term, negate_formula
from checker.kernel.polynomials import make_polynomial_term
from checker.kernel.rules import (
    Proof,
    assume_formula,
    combine_facts,
    cut_lemma,
    discharge_negation,
    instantiate_axiom,
    resolve_opposites,
)
from checker.kernel.sorts import INT, SCALARS
from checker.kernel.terms import FALSE, ONE, Term, abstract_symbols
from checker.logic.polynomials import get_atoms
from checker.logic.traversal import find_subterms, has_subterm, replace_subterms
from checker.prove.core.atoms import make_placeholder
from checker.prove.core.branch import Branch
from checker.prove.core.clauses import Clause
from checker.prove.core.derived_rules import apply_congruence, refute_disjunction, resolve_clause, split_conjunction
from checker.prove.core.formulas import get_left_side, is_scalar_literal, make_literal
from checker.prove.core.saturation import saturate_round
from checker.prove.tactics.search import ProofSearch, decompose_negated_goal
from checker.prove.theories.coordinates.conversion import get_value, make_rule


class _Split(NamedTuple):
    """Each open disjunct of `alternatives` ends in an equality for `atom`, and `bounds` are more facts about it."""

    atom: Term
    alternatives: Clause
    bounds: tuple[Proof, ...] = ()


def make_sign_branch(branch: Branch, formula: Term) -> Branch:
    """Returns a copy of `branch` that has the instances and the signs which concern the normal `formula`."""
    child = branch.fork()
    child.restrict_to_signs()
    child.focus_on_goal(formula)
    saturate_round(child, 1)
    return child


def refute_condition(search: ProofSearch, branch: Branch, formula: Term, split_depth: int) -> Proof | None:
    """Returns a refutation of `formula`, a negated side condition: by signs where they suffice; or None."""
    child, negated_goal = branch.fork(), assume_formula(formula)
    while negated_goal.conclusion.op in ("exists", "and"):
        negated_goal = decompose_negated_goal(child, negated_goal)
    rest = negated_goal.conclusion
    refutation: Proof | None
    if rest.op == "or":
        cases = list(takewhile(bool, (refute_condition(search, child, case, split_depth) for case in rest.args)))
        refutation = refute_disjunction(rest, list(filter(None, cases))) if len(cases) == len(rest.args) else None
    else:
        signs = make_sign_branch(child, rest)
        evident = signs.refutation or signs.signs.refute_formula(rest)
        refutation = signs.discharge_witnesses(evident) if evident else search.refute_formula(child, rest, split_depth)
    return refutation and child.discharge_witnesses(cut_lemma(negated_goal, refutation))


def refute_restatement(
    search: ProofSearch, branch: Branch, negated_goal: Proof, equality: Proof, split_depth: int
) -> Proof | None:
    """Returns a refutation of the scalar literal `negated_goal` about t, by a search about u; or None.

    `equality` concludes t - u = 0.
    """
    formula = negated_goal.conclusion
    if equality.conclusion.op != "eq":
        return equality if equality.conclusion is FALSE else None
    if formula.op != "ne":
        restated = combine_facts([(1, [negated_goal], ())], [(equality, -ONE)])
    elif (goal := make_literal("eq", get_value(get_left_side(formula), equality))).op == "eq":
        is_zero = combine_facts([], [(equality, ONE), (assume_formula(goal), ONE)])
        restated = discharge_negation(negate_formula(goal), resolve_opposites(is_zero, negated_goal))
    else:
        return None if goal is FALSE else resolve_opposites(equality, negated_goal)
    return restated if restated.conclusion is FALSE else search.derive_contradiction(branch, restated, split_depth)


def refute_by_cases(
    search: ProofSearch, branch: Branch, signs: Branch, negated_goal: Proof, split_depth: int
) -> Proof | None:
    """Returns a refutation of the scalar literal `negated_goal` in each case of one atom, or None.

    The atom is a conditional, a maximum, or one with a few values by a clause of `signs`, a copy of `branch`.
    """
    side = get_left_side(negated_goal.conclusion)
    split = next(_generate_splits(signs, side), None)
    if not split or not split_depth:
        return None
    hole = make_placeholder(split.atom.sort)
    function = abstract_symbols([hole], replace_subterms(side, {split.atom: hole}))
    refutations = dict(split.alternatives.refutations)
    for case in split.alternatives.open_disjuncts:
        *tests, equality = split_conjunction(assume_formula(case))
        rule = make_rule(split.atom, equality)
        value = make_polynomial_term(get_value(split.atom, rule))
        if not rule or split.atom.sort == INT != value.sort:
            return None
        child = branch.fork()
        child.add_facts([*tests, *(combine_facts([(1, [bound], ())], [(rule, -ONE)]) for bound in split.bounds)], 0)
        if split.atom in branch.atoms:
            child.add_fact(rule, 1)
        congruence = apply_congruence(split.atom, value, function, rule)
        refutation = child.refutation or refute_restatement(search, child, negated_goal, congruence, split_depth - 1)
        if not refutation:
            return None
        refutations[case] = child.discharge_witnesses(refutation)
    return signs.discharge_witnesses(resolve_clause(split.alternatives.proof, refutations))


def _generate_splits(signs: Branch, term: Term) -> Iterator[_Split]:
    """Yields the splits on closed scalar atoms of `term`: those by the clauses of `signs`, and then innermost first."""
    for clause in signs.clauses:
        disjuncts = clause.open_disjuncts
        if all(is_scalar_literal(disjunct, "eq") for disjunct in disjuncts):
            atoms = {atom for disjunct in disjuncts for atom in get_atoms(expand_term(get_left_side(disjunct)))}
            if len(atoms) == 1 and has_subterm(term, *atoms):
                yield _Split(atoms.pop(), clause)
    for atom in sorted(find_subterms(term, "if", "max"), key=lambda atom: atom.depth):
        if atom.loose or atom.sort not in SCALARS:
            continue
        if atom.op == "max":
            *bounds, alternatives = split_conjunction(instantiate_axiom("maximum", atom.args))
        else:
            bounds, alternatives = [], instantiate_axiom("conditional", atom.args)
        if alternatives.conclusion.op == "or":
            yield _Split(atom, Clause(alternatives, 0), tuple(bounds))
