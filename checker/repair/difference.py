"""Computes the residual of a false identity: left minus right, simplified by the assumed equalities."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from checker.evaluate import open_universals
from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.scopes import Obligation
from checker.kernel.sorts import INT, REAL, VECTOR
from checker.kernel.terms import Term, iter_subterms, make_op, make_symbol, quantify_symbols, substitute_symbols
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_bound_sort, split_implication
from checker.logic.traversal import replace_subterms
from checker.repair.model_filter import ModelFilter
from checker.repair.suggestion import DIFFERENCE, Repair

MAX_FACTS = 60  # the most recent facts, which are searched for equalities
MAX_REWRITE_ROUNDS = 4
MAX_REWRITES_PER_ROUND = 30
RULE_INDEX = make_symbol("#index", INT)


class _RewriteRule(NamedTuple):
    """An equality `u = right` or `u(k + c) = right`, in which `RULE_INDEX` is the bound variable k."""

    left: Term
    right: Term

    def rewrite_term(self, term: Term) -> Term | None:
        """Returns the instance of `right` for which `left` equals `term`, or None."""
        substitution = {}
        if self.left.op == term.op == "apply":
            for pattern, argument in zip(self.left.args, term.args, strict=False):
                if RULE_INDEX in pattern.symbols and pattern.sort == argument.sort == INT:
                    substitution[RULE_INDEX] = normalize_term(argument - (pattern - RULE_INDEX))
                    break
        if normalize_term(substitute_symbols(self.left, substitution)) is not term:
            return None
        return substitute_symbols(self.right, substitution)


def compute_difference(obligation: Obligation, model: ModelFilter) -> Repair | None:
    """Returns the claim that left minus right of the identity in `obligation` equals a simpler residual, or None.

    `model` discards the rewrites that are invalid at the counterexample.
    """
    bound_symbols, instance = open_universals(obligation.formula)
    _, identity = split_implication(instance)
    if identity.op != "eq":
        return None
    left, right = identity.args
    difference = left - right
    assumptions = [fact.formula for fact in obligation.facts[-MAX_FACTS:] if fact.kind == "assumption"]
    rules = [rule for assumption in assumptions for rule in _extract_rules(assumption)]
    residual = normalize_term(difference)
    for _ in range(MAX_REWRITE_ROUNDS):
        simpler = [
            rewritten
            for rewritten in islice(_generate_rewrites(residual, rules), MAX_REWRITES_PER_ROUND)
            if _measure_complexity(rewritten) < _measure_complexity(residual)
            and model.evaluate_term(make_op("eq", difference, rewritten)) is True
        ]
        residual = min(simpler, key=_measure_complexity, default=residual)
    if residual is normalize_term(difference) or _has_uncancelled_quotient(residual):
        return None
    claim = replace_subterms(instance, {identity: make_op("eq", difference, residual)})
    return Repair(DIFFERENCE, quantify_symbols("forall", bound_symbols, claim))


def _extract_rules(assumption: Term) -> Iterator[_RewriteRule]:
    """Yields a rule for each equality that `assumption` states, possibly for all integers."""
    if assumption.op == "forall" and get_bound_sort(assumption) == INT:
        assumption = instantiate_binder(assumption, RULE_INDEX)
    _, conclusion = split_implication(assumption)
    for formula in assumption.args if assumption.op == "and" else [conclusion]:
        if formula.op == "eq":
            left, right = formula.args
            yield _RewriteRule(normalize_term(left), right)


def _generate_rewrites(residual: Term, rules: list[_RewriteRule]) -> Iterator[Term]:
    """Yields the normal form of `residual` after each application of one of `rules` to one unknown."""
    for unknown in _find_unknowns(residual):
        for rule in rules:
            if replacement := rule.rewrite_term(unknown):
                yield normalize_term(replace_subterms(residual, {unknown: replacement}))


def _find_unknowns(term: Term) -> list[Term]:
    """Returns the closed symbols and applications in `term` that are real numbers or vectors."""
    return [
        subterm
        for subterm in iter_subterms(term)
        if subterm.op in ("symbol", "apply") and subterm.sort in (REAL, VECTOR) and not subterm.loose
    ]


def _measure_complexity(term: Term) -> tuple[int, int]:
    """Returns the number of unknowns and the number of monomials in `term`."""
    return len(_find_unknowns(term)), len(expand_term(term))


def _has_uncancelled_quotient(term: Term) -> bool:
    """Returns whether a monomial of `term` has both x and 1/x as factors."""
    return any(atom.op == "div" and atom.args[1] in monomial for monomial in expand_term(term) for atom in monomial)
