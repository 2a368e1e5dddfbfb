"""Writes a Lean theorem: its statement, and for each step a `have` that applies the lemma of its derivation.

A `have` quantifies over the bindings of its step beyond the theorem's parameters: the symbols and hypotheses of blocks,
of `obtain` statements and of later assumptions.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from checker.escapes import escape_control_characters
from checker.export.lean.errors import TranslationError
from checker.export.lean.names import make_identifier
from checker.export.lean.plan import DERIVED_FACT_KINDS, TheoremPlan
from checker.export.lean.prelude import format_theorem_head, format_type_parameters
from checker.export.lean.printer import BINDER_PRECEDENCE, CONJUNCT_PRECEDENCE, Parameter, group_binders
from checker.export.lean.proof_terms import make_and_elimination, make_application
from checker.export.lean.rules import StepLemma
from checker.export.lean.spaces import Premise
from checker.export.lean.statements import DefinitionTable, StatementPrinter
from checker.export.lean.types import rename_space_types
from checker.kernel.scopes import Binding, Obligation
from checker.kernel.terms import TRUE, Term


@dataclass(frozen=True)
class LeanTheorem:
    """`requirements` are the types and the prelude's declarations that `text` needs."""

    plan: TheoremPlan
    name: str
    requirements: frozenset[str]
    text: str


class TheoremWriter:
    """Writes the theorem of `plan`. `earlier_theorems` has the theorem that concludes each step which it may cite."""

    def __init__(
        self,
        plan: TheoremPlan,
        definitions: DefinitionTable,
        step_lemmas: Mapping[Obligation, StepLemma],
        earlier_theorems: Mapping[Obligation, LeanTheorem],
    ) -> None:
        self._plan = plan
        self._definitions = definitions
        self._step_lemmas = step_lemmas
        self._earlier_theorems = earlier_theorems
        self._bindings = dict.fromkeys(binding for step in plan.steps for binding in step.bindings)
        self._formulas = [*(binding.formula for binding in self._bindings), *(step.formula for step in plan.steps)]
        self._printer = StatementPrinter(definitions, *self._formulas)
        self._requirements: set[str] = set()
        self._hypotheses = {
            fact.local_formula: fact
            for step in plan.steps
            for fact in step.facts
            if fact.kind not in DERIVED_FACT_KINDS
        }

    def write_theorem(self) -> LeanTheorem:
        """Returns the theorem. The definitions that it uses are added to the definition table."""
        plan = self._plan
        name = self._definitions.names.assign_name(plan, plan.name)
        self._reserve_names()
        binders = self._format_binders(plan.header)
        conclusions = list(map(plan.close_conclusion, plan.conclusions))
        is_conjunction = len(conclusions) > 1
        precedence = CONJUNCT_PRECEDENCE if is_conjunction else BINDER_PRECEDENCE
        claims = [self._printer.format_term(fact.formula, precedence=precedence) for fact in conclusions]
        step_proofs = list(map(self._format_step, plan.steps))
        proof = ", ".join(self._prove_premise(Premise(fact), plan.header) for fact in conclusions)
        lines = [
            format_theorem_head(name, self._requirements),
            *(f"    {binder}" for binder in binders),
            f"  : {' ∧\n    '.join(claims)} := by",
            *step_proofs,
            f"  exact ⟨{proof}⟩" if is_conjunction else f"  exact {proof}",
        ]
        if plan.title:
            lines.insert(0, f"-- {escape_control_characters(plan.title)}")
        return LeanTheorem(plan, name, frozenset(self._requirements), "\n".join(lines))

    def _reserve_names(self) -> None:
        """Names the definitions and then the symbols, before any label, and records the classes that they require."""
        symbols = [symbol for binding in self._bindings for symbol in binding.symbols]
        scratch_printer = StatementPrinter(self._definitions)
        for formula in self._formulas:
            scratch_printer.format_term(formula)
        for symbol in symbols:
            self._printer.format_variable(symbol)
        unfolded = self._definitions.format_unfolded(*symbols, *self._formulas)
        self._requirements |= self._definitions.lemmas.find_requirements(unfolded)

    def _get_hypothesis_name(self, binding: Binding) -> str:
        """Returns the name of the hypothesis of `binding`, based on its label, its one symbol or its line."""
        fact = self._hypotheses.get(binding.formula)
        if not fact:
            preferred_name = "h"
        elif fact.kind == "sort" and len(fact.local_formula.symbols) == 1:
            (symbol,) = fact.local_formula.symbols
            preferred_name = f"h{make_identifier(symbol.name)}"
        else:
            preferred_name = fact.origin.label or f"h{fact.origin.line or ''}"
        return self._printer.names.assign_name(binding, preferred_name)

    def _get_step_name(self, step: Obligation) -> str:
        """Returns the name of the `have` of `step`, based on its label or its line."""
        origin = step.origin
        link_suffix = f"_{origin.link + 1}" if origin.link else ""
        preferred_name = origin.label + link_suffix if origin.label else f"line{origin.line}"
        return self._printer.names.assign_name(step, preferred_name)

    def _format_binders(self, bindings: Iterable[Binding]) -> list[str]:
        """Returns the binders of the symbols and hypotheses of `bindings`."""
        parameters: list[Parameter] = []
        for binding in bindings:
            parameters += map(self._printer.format_parameter, binding.symbols)
            if binding.formula is not TRUE:
                parameters.append((self._get_hypothesis_name(binding), self._printer.format_term(binding.formula)))
        return group_binders(parameters)

    def _format_arguments(self, bindings: Iterable[Binding], unused_symbols: frozenset[Term]) -> list[str]:
        """Returns the names that `bindings` bind, with `default` for each of `unused_symbols`."""
        arguments = []
        for binding in bindings:
            for symbol in binding.symbols:
                arguments.append("default" if symbol in unused_symbols else self._printer.format_variable(symbol))
            if binding.formula is not TRUE:
                arguments.append(self._get_hypothesis_name(binding))
        return arguments

    def _get_local_bindings(self, step: Obligation) -> Sequence[Binding]:
        """Returns the bindings over which the `have` of `step` quantifies."""
        if step in self._plan.general_steps:
            return step.bindings
        return [binding for binding in step.bindings if binding not in self._plan.header]

    def _format_step(self, step: Obligation) -> str:
        """Returns the `have` of `step`."""
        (lemma, premises), printer = self._step_lemmas[step], self._printer
        self._requirements |= lemma.requirements
        in_scope = {symbol for binding in step.bindings for symbol in binding.symbols}
        arguments = [printer.format_variable(symbol) if symbol in in_scope else "default" for symbol in lemma.symbols]
        arguments += [self._prove_premise(premise, step.bindings) for premise in premises]
        binders = self._format_binders(self._get_local_bindings(step))
        statement = " ".join(["have", self._get_step_name(step), *binders, ":", printer.format_term(step.formula)])
        proof = " ".join([f"Certificate.{lemma.name}", format_type_parameters(lemma.requirements), *arguments])
        return f"  {statement} :=\n    {proof}"

    def _prove_premise(self, premise: Premise, scope: Sequence[Binding]) -> str:
        """Returns a proof of `premise`, for a context in which the names of `scope` are bound."""
        fact = premise.fact
        if fact.kind in DERIVED_FACT_KINDS:
            return self._prove_derived_fact(premise, 0, frozenset())
        if fact.local_formula is TRUE:
            return "True.intro"
        return self._get_hypothesis_name(next(binding for binding in scope if binding.formula is fact.local_formula))

    def _prove_derived_fact(self, premise: Premise, depth: int, unused_symbols: frozenset[Term]) -> str:
        """Returns a proof of `premise` closed over its bindings from index `depth` on, as `Fact.formula` closes it.

        `unused_symbols` are those of the earlier bindings over which the formula does not quantify.
        """
        fact, space_names = premise
        step = fact.dependencies[0]
        theorem = self._earlier_theorems.get(step) if fact.kind == "lemma" else None
        if theorem and depth == len(theorem.plan.header):
            self._requirements |= {rename_space_types(name, space_names) for name in theorem.requirements}
            types = rename_space_types(format_type_parameters(theorem.requirements), space_names)
            arguments = self._format_arguments(theorem.plan.header, unused_symbols)
            instance = make_application(theorem.name, types, *arguments)
            conclusions = theorem.plan.conclusions
            return make_and_elimination(instance, conclusions.index(step), len(conclusions))
        if space_names and not theorem:
            raise TranslationError("rule `spaces` has a Lean translation only for the conclusion of an earlier theorem")
        if depth == len(fact.bindings):
            return self._instantiate_step(step, unused_symbols)
        binding = fact.bindings[depth]
        body = replace(fact, bindings=fact.bindings[depth + 1 :]).formula
        has_bound_symbol = not body.symbols.isdisjoint(binding.symbols)
        if not has_bound_symbol and not binding.existence and binding.formula is TRUE:
            return self._prove_derived_fact(premise, depth + 1, unused_symbols.union(binding.symbols))
        names = self._format_arguments([binding], frozenset())
        proof = self._prove_derived_fact(premise, depth + 1, unused_symbols)
        if not binding.existence:
            return _make_function(names, proof)
        witnesses, hypothesis = names[: len(binding.symbols)], self._get_hypothesis_name(binding)
        if has_bound_symbol:
            proof = f"⟨{', '.join([*witnesses, hypothesis, proof])}⟩"
        for index, witness in reversed(list(enumerate(witnesses))):
            existence = hypothesis if index else self._instantiate_step(binding.existence, unused_symbols)
            proof = make_application("Exists.elim", existence, f"fun {witness} {hypothesis} => {proof}")
        return proof

    def _instantiate_step(self, step: Obligation, unused_symbols: frozenset[Term]) -> str:
        """Returns the `have` of `step` applied to its bound names, with `default` for `unused_symbols`."""
        arguments = self._format_arguments(self._get_local_bindings(step), unused_symbols)
        name = self._get_step_name(step)
        return make_application(name, *arguments) if arguments else name


def _make_function(parameters: Sequence[str], body: str) -> str:
    """Returns `fun parameters => body`, eta-reduced or merged with a nested `fun` where possible."""
    parameter_list = " ".join(parameters)
    if body.endswith(f" {parameter_list})"):
        head = body.removeprefix("(").removesuffix(f" {parameter_list})")
        return f"({head})" if " " in head else head
    if body.startswith("(fun "):
        return f"(fun {parameter_list} {body.removeprefix('(fun ')}"
    return f"(fun {parameter_list} => {body})"
