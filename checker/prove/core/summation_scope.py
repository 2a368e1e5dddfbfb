"""Summation scopes: a branch with a fresh index in a range, from which facts about sums over that range follow."""

from dataclasses import dataclass, field

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.polynomials import Polynomial, make_polynomial_term
from checker.kernel.rules import Proof, assume_formula, cut_lemma
from checker.kernel.sorts import INT, SCALARS
from checker.kernel.terms import FALSE, Term, abstract_symbols, make_op, make_symbol
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_conjuncts
from checker.logic.traversal import rewrite_top_down
from checker.prove.core.atoms import collect_written_terms, get_limits
from checker.prove.core.branch import Branch
from checker.prove.core.context import assume_cached, instantiate_cached
from checker.prove.core.derived_rules import (
    combine_linearly,
    discharge_premises,
    generalize_proof,
    is_constant_fact,
    prove_implication,
    refute_existential,
)

_NAME_MODULUS = 10**6  # shortens the keys of the limits in the name of an index


def _open_written_sum(total: Term, limits: tuple[Term, Term], index: Term) -> Term | None:
    """Returns the written sum `total` with its sum over `limits`, outermost or nested, replaced by the term at `index`.

    Returns None if it has no sum over `limits`.
    """

    def open_sum(term: Term, _: object) -> Term | None:
        is_match = term.op == "sum" and tuple(map(normalize_term, get_limits(term))) == limits
        return instantiate_binder(term, index) if is_match else None

    opened = rewrite_top_down(total, open_sum)
    return None if opened is total else opened


@dataclass
class SummationScope:
    """The branch `inner` extends `outer` with `lower` <= `index` <= `upper`."""

    lower: Term
    upper: Term
    index: Term
    outer: Branch
    inner: Branch
    sums: list[Term] = field(default_factory=list)  # those that a linear program links to their summands

    @staticmethod
    def enter_range(outer: Branch, lower: Term, upper: Term, signs_only: bool = False) -> SummationScope:
        """Returns a scope for `lower`..`upper`. With `signs_only`, it starts with no atoms and no clauses."""
        # The name depends only on the range and the nesting depth, so that instances at the index are cached.
        depth = len(outer.scope_indices)
        index = make_symbol(f"k#{depth}.{lower.key % _NAME_MODULUS}.{upper.key % _NAME_MODULUS}'", INT)
        written_terms = (
            subterm
            for term in outer.written_terms
            if not signs_only and term.op == "sum" and (summand := _open_written_sum(term, (lower, upper), index))
            for subterm in collect_written_terms(summand)
        )
        inner = outer.fork_for_scope(index, upper, written_terms)
        if signs_only:
            inner.restrict_to_signs()
            inner.clear_atoms_and_clauses()
        scope = SummationScope(lower, upper, index, outer, inner)
        for bound in scope.index_bounds:
            inner.add_fact(assume_cached(bound), 0)
        return scope

    @property
    def limits(self) -> tuple[Term, Term]:
        return self.lower, self.upper

    @property
    def index_bounds(self) -> list[Term]:
        return [
            normalize_term(make_op("le", self.lower, self.index)),
            normalize_term(make_op("le", self.index, self.upper)),
        ]

    @property
    def nonempty_proof(self) -> Proof | None:
        """A proof of `lower` <= `upper` from the signs of the outer branch, or None."""
        return self.outer.signs.prove_formula(normalize_term(make_op("le", self.lower, self.upper)))

    def get_outer_atoms(self, operator: str) -> list[Term]:
        """Returns the active scalar atoms of `operator`, sum or prod, that the outer branch has over this range."""
        return [
            atom
            for atom in self.outer.get_closed_atoms(operator, include_derived=True)
            if get_limits(atom) == self.limits and atom.sort in SCALARS and atom in self.outer.active_atoms
        ]

    def record_sums(self) -> None:
        """Sets `sums` to the sums over this range that the outer branch has now."""
        self.sums = self.get_outer_atoms("sum")

    def expand_summand(self, atom: Term) -> Polynomial:
        """Returns the summand of the sum or product `atom` at the index."""
        return expand_term(instantiate_binder(atom, self.index))

    def abstract_index(self, summand: Polynomial) -> Term:
        """Returns `summand` as a function of the index."""
        return abstract_symbols([self.index], make_polynomial_term(summand))

    def prove_empty(self, refutation: Proof) -> Proof:
        """Returns a proof that the range is empty, given a `refutation` of the inner branch."""
        clause = prove_implication(self.index_bounds, self.inner.discharge_witnesses(refutation))
        return instantiate_cached(generalize_proof(self.index, clause), self.lower)

    def sum_inequality(self, summand: Polynomial, termwise: Proof) -> Proof | None:
        """Returns that the sum of `summand` is positive or nonnegative, given that as `termwise` at the index."""
        if termwise.conclusion is FALSE:
            empty = self.prove_empty(termwise)
            if self.nonempty_proof and not is_constant_fact(empty):
                return combine_linearly((1, empty), (1, self.nonempty_proof))
            return empty
        strict = termwise.conclusion.op != "ge" and bool(summand) and self.nonempty_proof
        name = "sum_positive" if strict else "sum_nonnegative"
        lemma = self.outer.context.cite_lemma(name, *self.limits, self.abstract_index(summand))
        return self.apply_lemma(lemma, termwise)

    def apply_lemma(self, lemma: Proof | None, termwise: Proof | None = None) -> Proof | None:
        """Returns the conclusion of `lemma`, or None if there is no lemma or a premise is not proved.

        A premise about every index is proved from `termwise` if that is given, and otherwise by the inner signs.
        """

        def refute_disjunct(disjunct: Term) -> Proof | None:
            if disjunct.op != "exists":
                return self.outer.signs.refute_formula(disjunct)
            violation = get_conjuncts(normalize_term(instantiate_binder(disjunct, self.index)))[-1]
            refutation: Proof | None
            if termwise and not is_constant_fact(termwise):
                refutation = combine_linearly((1, termwise), (1, assume_formula(violation)))
            else:
                refutation = self.inner.signs.refute_formula(violation)
            if not refutation or refutation.conclusion is not FALSE:
                return None
            return refute_existential(disjunct, self.index, self.inner.discharge_witnesses(refutation))

        result = lemma and discharge_premises(lemma, refute_disjunct)
        if result and result.conclusion.op == "exists":  # the conclusion normalized to false, so this is a premise
            refutation = refute_disjunct(result.conclusion)
            return refutation and cut_lemma(result, refutation)
        return result
