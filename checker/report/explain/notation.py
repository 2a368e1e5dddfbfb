"""Converts the terms of a proof back to the notation of the source."""

from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property

from checker.driver.results import StepResult
from checker.kernel.normal import expand_term
from checker.kernel.polynomials import make_polynomial_term
from checker.kernel.sorts import BOOL, INT, OUTCOME_SORT, Sort, is_vector
from checker.kernel.terms import ONE, Term, iter_subterms, make_symbol
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_body, is_redex
from checker.logic.traversal import has_subterm, map_arguments
from checker.report.explain.normal_form_layout import balance_relations, cancel_inverses, extract_common_factor
from checker.syntax.lexer.spelling import GREEK_LETTERS
from checker.theories.names import has_suffix, is_internal_name, strip_suffix
from checker.theories.probability import OUTCOME

# The witness symbols of a proof, each with the maximum over a range that is attained at it, or None.
type Witnesses = Mapping[Term, Term | None]

_NAMES_BY_SORT: frozendict[Sort, str] = frozendict({INT: "kjilm", OUTCOME_SORT: "ω"})
_VECTOR_NAMES = "zuvxy"
_DEFAULT_NAMES = "tsrab"
_GENERATED_NAME = "c"  # the search names witnesses so, or with words; other letters come from the source


class SourceNotation:
    """Restores the definitions of `step`, and gives readable names to the `witnesses` of its proof."""

    def __init__(self, step: StepResult, witnesses: Witnesses) -> None:
        self._step = step
        self.witnesses = witnesses
        self._implicit_outcome: Term | None = None  # the first that is shown goes unsaid, as in the source
        self._restored: dict[Term, Term] = {}
        # A proof unfolds definitions, and replaces a maximum with the term that attains it. These undo both.
        self._aliases: dict[Term, Term] = {}
        for term in iter_subterms(step.formula, *(fact.local_formula for fact in step.uses if fact.kind != "lemma")):
            if is_redex(term) and term.sort != BOOL and not term.loose:
                function, *arguments = term.args
                if function.data.title and not is_internal_name(function.data.title):
                    self._add_alias(term, make_symbol(function.data.title, function.sort)(*arguments))
        for witness, maximum in witnesses.items():
            if maximum and maximum.op == "greatest":
                self._add_alias(instantiate_binder(maximum, witness), maximum)

    def _add_alias(self, term: Term, alias: Term) -> None:
        """Records that `term` is displayed as `alias`, if it expands to a multiple of one compound atom."""
        match list(expand_term(term).items()):
            case [((atom,), coefficient)] if atom.op not in ("symbol", "div"):
                if coefficient != 1:
                    alias = alias * (1 / Fraction(coefficient))
                if alias.sort == atom.sort and not has_subterm(alias, atom):
                    self._aliases.setdefault(atom, alias)

    def convert_term(self, term: Term) -> Term:
        """Returns the display form of `term`."""
        return balance_relations(self.restore_names(term))

    def convert_weight(self, weight: Term) -> Term:
        """Returns the display form of `weight`, which multiplies an inequality."""
        return extract_common_factor(make_polynomial_term(cancel_inverses(expand_term(self.restore_names(weight)))))

    def restore_names(self, term: Term) -> Term:
        """Returns `term` with the aliases of its atoms and the readable names of its witnesses."""
        if term not in self._restored:
            self._restored[term] = term  # terminates an alias that leads back to `term`
            self._restored[term] = self._restore_root(term)
        return self._restored[term]

    def _restore_root(self, term: Term) -> Term:
        if term in self._aliases:
            return self.restore_names(self._aliases[term])
        if term.op == "symbol" and term.sort == OUTCOME_SORT:
            self._implicit_outcome = self._implicit_outcome or term
            return OUTCOME if term is self._implicit_outcome else self._rename_witness(term)
        if term in self.witnesses and (is_internal_name(term.name) or has_suffix(term.name)):
            return self._rename_witness(term)
        if term.op == "sum" and get_body(term) is ONE:
            lower, upper, _ = term.args
            return self.restore_names(upper - lower + 1)
        return map_arguments(term, self.restore_names)

    def _rename_witness(self, witness: Term) -> Term:
        """Returns a symbol for `witness` whose name is not yet used."""
        candidates = list(
            _VECTOR_NAMES if is_vector(witness.sort) else _NAMES_BY_SORT.get(witness.sort, _DEFAULT_NAMES)
        )
        stem = strip_suffix(witness.name)
        if stem in GREEK_LETTERS or (len(stem) == 1 and stem != _GENERATED_NAME):
            candidates.insert(0, stem)
        name = next((candidate for candidate in candidates if candidate not in self._used_names), f"{candidates[0]}'")
        self._used_names.add(name)
        return make_symbol(name, witness.sort)

    @cached_property
    def _used_names(self) -> set[str]:
        bindings = self._step.obligation.bindings
        return {strip_suffix(declared.name) for binding in bindings for declared in binding.symbols}
