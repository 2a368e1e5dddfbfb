"""Derived rules for equations. An *equation* is a proof of `left - right = 0`, or of true for identical sides."""

from collections.abc import Iterable, Mapping

from checker.kernel.normal import negate_formula, normalize_term
from checker.kernel.polynomials import Polynomial, make_polynomial_term, multiply_polynomials
from checker.kernel.rules import Proof, combine_facts, instantiate_axiom
from checker.kernel.sorts import BOOL, REAL, SCALARS
from checker.kernel.terms import (
    ONE,
    Rational,
    Term,
    abstract_symbols,
    coerce_to_term,
    make_op,
    make_symbol,
    substitute_symbols,
)
from checker.logic.destructors import get_disjuncts
from checker.logic.polynomials import split_by_atom, subtract_polynomials
from checker.logic.traversal import replace_subterms
from checker.prove.core.derived_rules import (
    TRUE_PROOF,
    get_polynomial,
    prove_implication,
    refute_by_hypothesis,
    refute_by_negation,
    resolve_clause,
    split_conjunction,
)

type Replacements = Mapping[Term, tuple[Term, Proof]]  # for each subterm, its replacement and their equation


def add_equations(multiples: Iterable[tuple[Proof, Term | Rational]]) -> Proof:
    """Returns the sum of `multiples`, each an equation with its multiplier."""
    nontrivial = [(proof, coerce_to_term(factor)) for proof, factor in multiples if proof.conclusion.op == "eq"]
    if len(nontrivial) == 1 and nontrivial[0][1] is ONE:
        return nontrivial[0][0]
    return combine_facts([], nontrivial) if nontrivial else TRUE_PROOF


def chain_equations(*equations: Proof) -> Proof:
    """Returns a = c from the `equations` a = b and b = c, or more such."""
    return add_equations((equation, 1) for equation in equations)


def reverse_equation(equation: Proof) -> Proof:
    return add_equations([(equation, -1)])


def orient_equation(equation: Proof, left: Term, right: Term) -> Proof | None:
    """Returns `left` = `right` if `equation` says that, with its sides in either order; otherwise None."""
    if equation.conclusion is normalize_term(make_op("eq", left, right)):
        return equation
    return reverse_equation(equation) if equation.conclusion is normalize_term(make_op("eq", right, left)) else None


def remove_disjuncts(clause: Proof, refutations: Mapping[Term, Proof]) -> Proof:
    """Returns `clause` without those of its disjuncts that have `refutations`."""
    disjuncts = get_disjuncts(clause.conclusion)
    used = {disjunct: refutations[disjunct] for disjunct in disjuncts if disjunct in refutations}
    premises = [disjunct for disjunct in disjuncts if disjunct not in used][:-1]
    if not used:
        return clause
    conclusion = resolve_clause(clause, used | {premise: refute_by_hypothesis(premise) for premise in premises})
    return prove_implication(list(map(negate_formula, premises)), conclusion) if premises else conclusion


def discharge_conjuncts(clause: Proof, *premises: Proof) -> Proof:
    """Returns `clause` without the disjuncts that negate a conjunct of one of `premises`."""
    parts = {negate_formula(part.conclusion): part for premise in premises for part in split_conjunction(premise)}
    negations = [disjunct for disjunct in get_disjuncts(clause.conclusion) if disjunct in parts]
    return remove_disjuncts(clause, {negation: refute_by_negation(negation, parts[negation]) for negation in negations})


def _instantiate_congruences(term: Term, replacements: Replacements) -> tuple[Term, list[Proof]]:
    """Returns `term` after `replacements`, and the congruence that justifies each one, given those before it."""
    current = {old: old for old in replacements}
    congruences = []
    for old, (new, equation) in replacements.items():
        hole = make_symbol("#replaced", old.sort if old.sort == new.sort or old.sort not in SCALARS else REAL)
        context = abstract_symbols([hole], replace_subterms(term, current | {old: hole}))
        congruences.append(discharge_conjuncts(instantiate_axiom("congruence", [old, new, context]), equation))
        current[old] = new
    return replace_subterms(term, current), congruences


def prove_converse_congruences(formula: Term, replacements: Replacements) -> list[Proof]:
    """Returns implications that lead from `formula` after `replacements` back to `formula`."""
    holes = {old: make_symbol(f"#replaced{index}", old.sort) for index, old in enumerate(replacements)}
    template, values = replace_subterms(formula, holes), {holes[old]: old for old in replacements}
    implications = []
    for old, (new, equation) in replacements.items():
        others = {hole: value for hole, value in values.items() if hole is not holes[old]}
        context = abstract_symbols([holes[old]], substitute_symbols(template, others))
        axiom = instantiate_axiom("congruence", [new, old, context])
        implications.append(discharge_conjuncts(axiom, reverse_equation(equation)))
        values[holes[old]] = new
    return implications


def replace_equals(term: Term, replacements: Replacements) -> tuple[Term, Proof]:
    """Returns the value `term` after the outermost `replacements`, and its equation with `term`."""
    assert term.sort != BOOL
    if term in replacements:
        return replacements[term]
    result, congruences = _instantiate_congruences(term, replacements)
    return result, chain_equations(*congruences)


def rewrite_fact(fact: Proof, replacements: Replacements) -> Proof:
    """Returns the literal `fact` after the outermost `replacements`."""
    return combine_with_equation(fact, replace_equals(fact.conclusion.args[0], replacements)[1])


def combine_with_equation(fact: Proof, equation: Proof) -> Proof:
    """Returns the comparison `fact` of p with 0 as one of q, given the `equation` p = q."""
    if equation.conclusion.op != "eq":
        return fact
    if fact.conclusion.op == "eq":
        return add_equations([(fact, 1), (equation, -1)])
    return combine_facts([(1, [fact], ())], [(equation, -ONE)])


def substitute_atoms(polynomial: Polynomial, equations: Mapping[Term, Proof]) -> Proof:
    """Returns the equation of `polynomial` with its value after each atom of `equations` is replaced, in order.

    No replacement may contain the atom that it replaces.
    """
    multiples = []
    for atom, equation in equations.items():
        while equation.conclusion.op == "eq" and (coefficient := split_by_atom(polynomial, atom)[0]):
            multiples.append((equation, make_polynomial_term(coefficient)))
            polynomial = subtract_polynomials(polynomial, multiply_polynomials(coefficient, get_polynomial(equation)))
    return add_equations(multiples)


def get_right_side(left: Term, equation: Proof) -> Term:
    """Returns the normal term that `equation` equates with `left`."""
    return normalize_term(left - equation.conclusion.args[0] if equation.conclusion.op == "eq" else left)


def is_rewrite_rule(atom: Term, equation: Proof) -> bool:
    """Returns whether `equation` equates `atom` with a polynomial in other atoms."""
    if equation.conclusion.op != "eq":
        return False
    return split_by_atom(get_polynomial(equation), atom)[0] == {(): 1}
