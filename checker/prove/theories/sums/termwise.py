"""What the signs and the order of the terms imply for a sum or a product."""

from itertools import combinations
from typing import Self, override

from checker.kernel.normal import normalize_term
from checker.kernel.polynomials import Polynomial, make_polynomial_term, scale_polynomial
from checker.kernel.rules import Proof
from checker.kernel.sorts import SCALARS
from checker.kernel.terms import Term, make_op, quantify_symbols
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_body, get_lambda
from checker.logic.polynomials import expand_difference
from checker.prove.core.atoms import get_atom_head, get_limits
from checker.prove.core.branch import Branch
from checker.prove.core.formulas import get_placeholder
from checker.prove.core.saturation import saturate_to_fixpoint
from checker.prove.core.summation_scope import SummationScope
from checker.prove.core.theory import Theory
from checker.prove.quantifiers.premise_selection import is_parameter_bound
from checker.prove.quantifiers.triggers import get_triggers, match_trigger

MAX_SCOPE_DEPTH = 4  # nesting of the scopes that a sign query opens
MAX_COMPARED_PRODUCTS = 4


class TermwiseTheory(Theory):
    """The sign of a sum or product, a sum of nonnegative terms against one term, and monotonicity of products."""

    operators = ("sum", "prod")
    required_lemmas = ("sum_term", "prod_positive", "prod_nonnegative", "prod_monotone", "log_prod")

    def __init__(self) -> None:
        super().__init__()
        self._signs: dict[tuple[Term, bool, int], Proof | None] = {}

    @override
    def copy(self) -> Self:
        duplicate = super().copy()
        duplicate._signs = dict(self._signs)
        return duplicate

    @override
    def prove_sign(self, branch: Branch, atom: Term) -> Proof | None:
        if atom.sort not in SCALARS or len(branch.scope_indices) >= MAX_SCOPE_DEPTH:
            return None
        # A scope is expensive, so it is opened again only if more is known about the range or about all terms.
        lower, upper = get_limits(atom)
        is_nonempty = bool(branch.signs.prove_literal("ge", expand_difference(upper, lower)))
        key = (atom, is_nonempty, branch.goal_universal_count)
        if key not in self._signs:
            self._signs[key] = self._prove_sign_from_terms(branch, atom)
        return self._signs[key]

    def _prove_sign_from_terms(self, branch: Branch, atom: Term) -> Proof | None:
        """Returns a proof of the sign of `atom` from the sign of its term at a fresh index, or None."""
        if atom.op == "sum" and not get_body(atom).loose:
            return None
        scope = SummationScope.enter_range(branch, *get_limits(atom), signs_only=True)
        scope.inner.activate_atoms(normalize_term(instantiate_binder(atom, scope.index)), 0)
        scope.inner.retain_universals(is_parameter_bound)
        scope.inner.start_round(1)
        saturate_to_fixpoint(scope.inner)
        if scope.inner.refutation:
            return None
        if atom.op == "prod":
            lemmas = [self.cite_lemma(branch, name, *atom.args) for name in ("prod_positive", "prod_nonnegative")]
            return next(filter(None, map(scope.apply_lemma, lemmas)), None)
        if not (signed := _find_nonnegative_summand(scope, atom)):
            return None
        summand, is_strict = signed
        termwise = scope.inner.signs.prove_literal("gt" if is_strict else "ge", summand)
        return termwise and scope.sum_inequality(summand, termwise)

    @override
    def export_from_scope(self, scope: SummationScope) -> None:
        outer = scope.outer
        relevant = outer.get_relevant_atoms("sum")
        for atom in [atom for atom in scope.get_outer_atoms("sum") if atom in relevant]:
            if signed := _find_nonnegative_summand(scope, atom):
                self._bound_single_terms(scope, atom, signed[0])
        products = scope.get_outer_atoms("prod")
        original = [atom for atom in products if atom not in outer.derived_atoms][:MAX_COMPARED_PRODUCTS]
        lemmas = [
            self.cite_lemma(outer, "prod_monotone", *smaller.args, get_lambda(larger))
            for pair in combinations(original, 2)
            for smaller, larger in (pair, pair[::-1])
        ]
        if outer.get_closed_atoms("log") or outer.get_closed_atoms("exp"):
            logged = [atom for atom in products if normalize_term(make_op("log", atom)) in outer.atoms]
            lemmas += [self.cite_lemma(outer, "log_prod", *atom.args) for atom in logged]
        for lemma in lemmas:
            outer.add_derived(scope.apply_lemma(lemma) or lemma, 1)

    def _bound_single_terms(self, scope: SummationScope, atom: Term, summand: Polynomial) -> None:
        """Adds that the sum of the nonnegative `summand` is at least each of its terms that the outer branch has."""
        outer, function = scope.outer, scope.abstract_index(summand)
        pattern = normalize_term(
            quantify_symbols("forall", [scope.index], make_op("ge", make_polynomial_term(summand), 0))
        )
        if pattern.op != "forall":
            return
        for trigger in get_triggers(pattern):
            candidates = outer.atoms_by_head.get(get_atom_head(trigger.pattern), ())
            for matched, index, is_exact in match_trigger(trigger, candidates, get_placeholder(pattern)):
                if (
                    is_exact
                    and outer.atoms[matched] <= outer.round_number
                    and self.applied_rules.add_if_new("term", atom, index)
                ):
                    lemma = self.cite_lemma(outer, "sum_term", *scope.limits, index, function)
                    outer.add_facts([scope.apply_lemma(lemma)], outer.atoms[atom])


def _find_nonnegative_summand(scope: SummationScope, atom: Term) -> tuple[Polynomial, bool] | None:
    """Returns the summand of `atom` or its negative, whichever is nonnegative, and whether it is positive; or None."""
    summand = scope.expand_summand(atom)
    if len(summand) != 1 or not (sign := scope.inner.signs.get_monomial_sign(next(iter(summand)))):
        return None
    return scale_polynomial(summand, sign.sign), sign.strict
