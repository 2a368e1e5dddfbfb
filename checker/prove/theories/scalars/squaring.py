"""Squaring both sides of an inequality, and taking the root of both sides."""

from fractions import Fraction
from typing import override

from checker.kernel.normal import expand_term, negate_formula, normalize_term
from checker.kernel.polynomials import (
    Monomial,
    Polynomial,
    get_term_key,
    make_polynomial_term,
    multiply_polynomials,
    scale_polynomial,
)
from checker.kernel.rules import (
    Multiple,
    Product,
    Proof,
    assume_formula,
    combine_facts,
    discharge_negation,
    instantiate_axiom,
)
from checker.kernel.terms import FALSE, Rational, Term, make_op
from checker.logic.offsets import get_constant_value
from checker.logic.polynomials import get_atoms, remove_factors, subtract_polynomials
from checker.prove.core.atoms import (
    get_argument,
    get_divisor,
    get_monomial_root,
    get_top_level_atoms,
    has_factors,
    sort_by_coefficient,
)
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import discharge_premises, get_polynomial, is_constant_fact, split_conjunction
from checker.prove.core.formulas import INEQUALITIES, make_literal
from checker.prove.core.theory import Phase, Theory

ROOT_OPERATORS = ("sqrt", "norm")

# Limits on an inequality that is squared.
_MAX_TERMS = 6
_MAX_TERMS_WITHOUT_ROOTS = 3
_MAX_ATOMS = 8
_MAX_ISOLATED_TERMS = 3  # tried as one side
_MAX_ROOT_TERMS = 2  # if it is not a literal of the goal


class SquaringTheory(Theory):
    """a >= b is equivalent to a² >= b², for nonnegative a and b."""

    phase = Phase.RELATION

    @override
    def propagate(self, branch: Branch) -> None:
        self._take_roots(branch)
        self.square_inequalities(branch)

    def _take_roots(self, branch: Branch) -> None:
        """Derives ‖w‖ <= √k R from ‖w‖² <= k R², if the goal has those roots."""
        atoms = [atom for fact in branch.goal_literals for atom in get_top_level_atoms(fact.conclusion)]
        roots = [root for root in map(_strip_inverse, atoms) if root.op in ROOT_OPERATORS]
        roots_by_radicand = {_get_radicand(root): root for root in roots if len(expand_term(_get_radicand(root))) == 1}
        if not roots_by_radicand:
            return
        for fact, generation in list(branch.literals.items()):
            if fact.conclusion.op not in INEQUALITIES or len(get_polynomial(fact)) != 2:
                continue
            if fact in branch.goal_literals or not fact.hypotheses or ("root", fact) in self.applied_rules:
                continue
            (lower, lower_weight), (upper, upper_weight) = sort_by_coefficient(get_polynomial(fact))
            smaller = _find_root(lower, -lower_weight, roots_by_radicand)
            larger = _find_root(upper, upper_weight, roots_by_radicand)
            if not smaller or not larger or all(atom.op not in ROOT_OPERATORS for atom in get_atoms(smaller | larger)):
                continue
            if ordering := _prove_roots_ordered(branch, fact, smaller, larger):
                self.applied_rules.add(("root", fact))
                branch.add_derived(ordering, generation)

    def square_inequalities(self, branch: Branch) -> None:
        """Derives a² >= b² from a >= b >= 0, if a or b has a root or an atom that the goal squares."""
        monomials = [monomial for fact in branch.goal_literals for monomial in get_polynomial(fact)]
        squared_atoms = {atom for monomial in monomials for atom in monomial if monomial.count(atom) > 1}
        squared_atoms |= set(map(_strip_inverse, squared_atoms))
        for fact, generation in list(branch.literals.items()):
            if fact.conclusion.op not in INEQUALITIES or ("square", fact) in self.applied_rules:
                continue
            polynomial = get_polynomial(fact)
            for monomials_on_side in _find_sides(branch, fact, generation, squared_atoms):
                side = {monomial: polynomial[monomial] for monomial in monomials_on_side}
                is_smaller_side = all(coefficient < 0 for coefficient in side.values())
                smaller = scale_polynomial(side, -1) if is_smaller_side else subtract_polynomials(side, polynomial)
                if smaller and (nonnegative := branch.signs.prove_literal("ge", smaller)):
                    self.applied_rules.add(("square", fact))
                    squared = combine_facts(_make_square_difference(fact, smaller, nonnegative), [])
                    keeps_roots = any(
                        atom.op in ROOT_OPERATORS and atom in squared_atoms for atom in get_atoms(polynomial)
                    )
                    branch.add_derived(squared if keeps_roots else _eliminate_root_squares(branch, squared), generation)


def _strip_inverse(atom: Term) -> Term:
    return get_divisor(atom) if atom.op == "div" else atom


def _get_radicand(root: Term) -> Term:
    argument = get_argument(root)
    return argument if root.op == "sqrt" else normalize_term(make_op("inner", argument, argument))


def _find_sides(branch: Branch, fact: Proof, generation: int, squared_atoms: set[Term]) -> list[tuple[Monomial, ...]]:
    """Returns the sets of monomials to isolate on one side of the inequality `fact`; none if squaring is useless."""

    def is_root(atom: Term) -> bool:
        if atom.op in ROOT_OPERATORS or atom in squared_atoms:
            return True
        return atom.op == "max" and not squared_atoms.isdisjoint(get_top_level_atoms(atom.args[0]))

    polynomial = get_polynomial(fact)
    if not 1 < len(polynomial) <= _MAX_TERMS or generation > branch.round_number or fact.rule == "combine":
        return []
    with_roots = [
        monomial for monomial in polynomial if any(is_root(atom) and monomial.count(atom) % 2 for atom in monomial)
    ]
    if not with_roots or len(get_atoms(polynomial)) > _MAX_ATOMS:
        return []
    roots = [atom for monomial in with_roots for atom in monomial if atom.op in ROOT_OPERATORS]
    if len(set(roots)) < len(roots) and sum(atom.op == "sum" for atom in get_atoms(polynomial)) > 1:
        return []  # the square would keep the root, and multiply the sums with each other
    is_short = len(polynomial) <= _MAX_TERMS_WITHOUT_ROOTS and all(len(monomial) == 1 for monomial in with_roots)
    if not is_short and all(atom.op not in ROOT_OPERATORS for monomial in with_roots for atom in monomial):
        return []
    is_lemma = fact.hypotheses and fact.hypotheses <= branch.context.cited_lemmas.keys()
    if generation and (is_lemma or len(with_roots) > _MAX_ROOT_TERMS):
        return []
    negative = tuple(monomial for monomial, coefficient in polynomial.items() if coefficient < 0)
    return list(dict.fromkeys([*((monomial,) for monomial in with_roots[:_MAX_ISOLATED_TERMS]), negative]))


def _make_square_difference(ordering: Proof, smaller: Polynomial, nonnegative: Proof) -> list[Product]:
    """Returns a² - b² as (a - b)² + 2 (a - b) b, for the `ordering` a >= b and the `nonnegative` b = `smaller`."""
    if is_constant_fact(nonnegative):
        return [(1, [ordering, ordering], ()), (2 * smaller[()], [ordering], ())]
    return [(1, [ordering, ordering], ()), (2, [ordering, nonnegative], ())]


def _find_root(monomial: Monomial, coefficient: Rational, roots_by_radicand: dict[Term, Term]) -> Polynomial | None:
    """Returns a one-term polynomial whose square is `coefficient` times `monomial`, or None."""
    factors: list[Term] = []
    for radicand, root in roots_by_radicand.items():
        ((atoms, weight),) = expand_term(radicand).items()
        is_needed = any(monomial.count(atom) % 2 for atom in atoms) or (weight != 1 and coefficient != 1)
        if is_needed and has_factors(monomial, atoms):
            monomial, coefficient = remove_factors(monomial, *atoms), Fraction(coefficient, weight)
            factors.append(root)
    value, half = get_constant_value(make_op("sqrt", coefficient)), get_monomial_root(monomial)
    return {tuple(sorted([*half, *factors], key=get_term_key)): value} if value and half is not None else None


def _prove_roots_ordered(branch: Branch, squares: Proof, smaller: Polynomial, larger: Polynomial) -> Proof | None:
    """Returns `smaller` <= `larger`, given that order of their `squares`, or None if `larger` may be negative."""
    goal = make_literal("ge", subtract_polynomials(larger, smaller))
    nonnegative = branch.signs.prove_literal("ge", larger)
    if not nonnegative or not goal.args:
        return None
    products = _make_square_difference(assume_formula(negate_formula(goal)), larger, nonnegative)
    difference = subtract_polynomials(multiply_polynomials(smaller, smaller), multiply_polynomials(larger, larger))
    refutation = combine_facts([*products, (1, [squares], ())], _find_radicand_multiples(branch, difference))
    return discharge_negation(goal, refutation) if refutation.conclusion is FALSE else None


def _eliminate_root_squares(branch: Branch, fact: Proof) -> Proof:
    """Returns the inequality `fact` with each square of a root replaced by the radicand."""
    multiples = [] if is_constant_fact(fact) else _find_radicand_multiples(branch, get_polynomial(fact))
    return combine_facts([(1, [fact], ())], multiples) if multiples else fact


def _find_radicand_multiples(branch: Branch, polynomial: Polynomial) -> list[Multiple]:
    """Returns the multiples whose addition to `polynomial` replaces each square of a root by the radicand."""
    multiples: list[Multiple] = []
    for root in [atom for atom in get_atoms(polynomial) if atom.op in ROOT_OPERATORS]:
        cofactor = {
            remove_factors(monomial, root, root): coefficient
            for monomial, coefficient in polynomial.items()
            if monomial.count(root) > 1
        }
        root_axiom = instantiate_axiom("norm" if root.op == "norm" else "square_root", root.args)
        definition = discharge_premises(root_axiom, branch.signs.refute_formula)
        if cofactor and definition and not is_constant_fact(definition):  # constant for the root of a negative number
            equality = split_conjunction(definition)[-1]
            multiples.append((equality, make_polynomial_term(scale_polynomial(cofactor, -1))))
            polynomial = subtract_polynomials(polynomial, multiply_polynomials(cofactor, get_polynomial(equality)))
    return multiples
