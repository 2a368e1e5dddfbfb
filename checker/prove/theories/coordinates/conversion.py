"""Conversions: rewriting with a proof, also inside atoms and under sums.

A *rule* for an atom is a proof of `atom - value = 0`.
"""

import copy
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Self

from checker.kernel.normal import expand_term, negate_formula, normalize_term
from checker.kernel.polynomials import Polynomial, make_polynomial_term
from checker.kernel.rules import Proof, combine_facts
from checker.kernel.sorts import INT, REAL, SCALARS, get_spaces
from checker.kernel.terms import ONE, Term, abstract_symbols, make_number, make_op, make_symbol
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_conjuncts
from checker.logic.polynomials import remove_factors, subtract_polynomials
from checker.logic.traversal import replace_subterms
from checker.prove.core.atoms import collect_atoms, get_limits, make_placeholder
from checker.prove.core.context import ProverContext, assume_cached
from checker.prove.core.derived_rules import (
    apply_congruence,
    discharge_premises,
    get_polynomial,
    refute_by_negation,
    refute_existential,
)
from checker.prove.core.formulas import get_left_side
from checker.prove.core.signs import SignSolver

MAX_PASSES = 40  # over the monomials of one polynomial
MAX_DEPTH = 5  # of the sums that are opened

_PASS_WORK = 3
_ATOM_WORK = 2


def make_rule(atom: Term, equality: Proof | None) -> Proof | None:
    """Returns `equality` scaled to a rule for `atom`, or None if it is no equality with a monomial `atom`."""
    if not equality or equality.conclusion.op != "eq" or not (coefficient := get_polynomial(equality).get((atom,))):
        return None
    return equality if coefficient == 1 else combine_facts([], [(equality, make_number(1 / Fraction(coefficient)))])


def get_value(term: Term, rule: Proof | None) -> Polynomial:
    """Returns the polynomial that `rule` rewrites `term` to; that of `term` if `rule` is None."""
    return subtract_polynomials(expand_term(term), get_polynomial(rule) if rule else {})


def add_equalities(*equalities: Proof | None) -> Proof | None:
    """Returns the sum of those of `equalities` that are not None, or None if that is no equality."""
    multiples = [(equality, ONE) for equality in equalities if equality]
    total = combine_facts([], multiples) if len(multiples) > 1 else next((fact for fact, _ in multiples), None)
    return total if total and total.conclusion.op == "eq" else None


def rewrite_polynomial(
    polynomial: Polynomial, find_rule: Callable[[Term], Proof | None], spend_work: Callable[[int], None]
) -> Proof | None:
    """Returns a proof that `polynomial` equals its rewriting by `find_rule(atom)`, or None if no rule applies."""
    steps = []
    for _ in range(MAX_PASSES):
        multiples = []
        for monomial, coefficient in polynomial.items():
            for atom in monomial:
                if rule := find_rule(atom):
                    multiples.append((rule, make_polynomial_term({remove_factors(monomial, atom): coefficient})))
                    break
        if not multiples or (step := combine_facts([], multiples)).conclusion.op != "eq":
            break
        spend_work(_PASS_WORK + len(multiples))
        steps.append(step)
        polynomial = subtract_polynomials(polynomial, get_polynomial(step))
    return add_equalities(*steps)


def lift_rule(atom: Term, part: Term, rule: Proof) -> Proof | None:
    """Returns the rule for `atom` that applies `rule` to its closed subterm `part`, or None."""
    value = make_polynomial_term(get_value(part, rule), part.sort)
    if part.sort == INT != value.sort:
        return None
    hole = make_placeholder(part.sort if part.sort == value.sort else REAL)
    function = abstract_symbols([hole], replace_subterms(atom, {part: hole}))
    return make_rule(atom, apply_congruence(part, value, function, rule))


def iter_closed_parts(term: Term) -> Iterator[Term]:
    """Yields the greatest closed atoms strictly inside `term` that are values."""
    for operand in term.args:
        is_value = operand.sort in SCALARS or get_spaces(operand.sort)
        if is_value and not operand.loose and collect_atoms(operand)[:1] == (operand,):
            yield operand
        else:
            yield from iter_closed_parts(operand)


class Conversion:
    """Rewrites by the rules of `derive_rule`, with the side conditions that `signs` proves. Rules are cached."""

    def __init__(self, context: ProverContext, signs: SignSolver) -> None:
        self.context, self.signs = context, signs
        self._depth = 0
        self._rules: dict[Term, Proof | None] = {}
        self._scopes: dict[tuple[Term, Term], Self] = {}

    def derive_rule(self, atom: Term) -> Proof | None:
        """Returns a rule for the closed `atom`, or None. Its value may need further rewriting."""
        raise NotImplementedError

    def find_rule(self, atom: Term) -> Proof | None:
        """Returns `derive_rule(atom)`, through the cache."""
        if atom not in self._rules:
            self.context.budget.spend(_ATOM_WORK)
            self._rules[atom] = None  # for a recursive query
            self._rules[atom] = self.derive_rule(atom)
        return self._rules[atom]

    def convert_term(self, term: Term) -> Proof | None:
        """Returns a proof of `term` - result = 0, where no rule applies to the result; None if none does to `term`."""
        return rewrite_polynomial(expand_term(term), self.find_rule, self.context.budget.spend)

    def discharge_lemma(self, lemma: Proof | None) -> Proof | None:
        """Returns the conclusion of `lemma`, or None if there is no lemma or the signs do not prove a premise."""
        return lemma and discharge_premises(lemma, self.signs.refute_formula)

    @property
    def index(self) -> Term:
        """The symbol for the index of the innermost open sum."""
        return make_symbol(f"#index {self._depth}", INT)

    def enter_range(self, lower: Term, upper: Term) -> Self | None:
        """Returns the conversion whose `index` is in `lower`..`upper`, or None beyond MAX_DEPTH."""
        if self._depth >= MAX_DEPTH:
            return None
        if (lower, upper) not in self._scopes:
            child = self._scopes[lower, upper] = copy.copy(self)
            child._depth, child._rules, child._scopes = self._depth + 1, {}, {}
            child.signs = self.signs.copy(child._prove_sum_nonnegative)
            for bound in (make_op("le", lower, child.index), make_op("le", child.index, upper)):
                child.signs.add_fact(assume_cached(bound))
        return self._scopes[lower, upper]

    def convert_summand(self, total: Term) -> Proof | None:
        """Returns the rule for the scalar sum `total` that converts its summand, or None."""
        scope = self.enter_range(*get_limits(total))
        termwise = scope.convert_term(instantiate_binder(total, scope.index)) if scope else None
        return make_rule(total, self.sum_literal(total, termwise))

    def _prove_sum_nonnegative(self, atom: Term) -> Proof | None:
        """Returns `atom` >= 0 if it is a sum whose terms are evidently not negative, and otherwise None."""
        scope = self.enter_range(*get_limits(atom)) if atom.op == "sum" else None
        if not scope:
            return None
        termwise = scope.signs.prove_literal("ge", expand_term(instantiate_binder(atom, scope.index)))
        return self.sum_literal(atom, termwise)

    def sum_literal(self, total: Term, termwise: Proof | None) -> Proof | None:
        """Returns `termwise`, which is p = 0 or p >= 0 at the index of the sum `total`, summed over its range."""
        scope = self.enter_range(*get_limits(total)) if termwise and termwise.conclusion.args else None
        if not scope or not termwise:
            return None

        def refute_violation(existential: Term) -> Proof | None:
            if existential.op != "exists":
                return None
            violation = get_conjuncts(normalize_term(instantiate_binder(existential, scope.index)))[-1]
            if violation is not negate_formula(termwise.conclusion):
                return None
            return refute_existential(existential, scope.index, refute_by_negation(violation, termwise))

        name = "sum_zero" if termwise.conclusion.op == "eq" else "sum_nonnegative"
        summand = abstract_symbols([scope.index], get_left_side(termwise.conclusion))
        lemma = self.context.cite_lemma(name, *get_limits(total), summand)
        return lemma and discharge_premises(lemma, refute_violation)

    def convert_parts(self, atom: Term) -> Proof | None:
        """Returns a rule for `atom` that converts one closed atom inside it, or None."""
        parts = ((part, self.convert_term(part)) for part in dict.fromkeys(iter_closed_parts(atom)))
        return next(filter(None, (lift_rule(atom, part, rule) for part, rule in parts if rule)), None)
