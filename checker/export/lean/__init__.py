"""Exports certified proofs as one Lean 4 file that needs no library. This is untrusted: Lean checks the result."""

from collections.abc import Sequence

from checker.export.lean.errors import TranslationError
from checker.export.lean.lemmas import LemmaTable
from checker.export.lean.plan import Derivations, plan_theorems
from checker.export.lean.prelude import select_declarations
from checker.export.lean.rules import DerivationTranslator, StepLemma
from checker.export.lean.statements import DefinitionTable
from checker.export.lean.theorems import LeanTheorem, TheoremWriter
from checker.kernel.errors import KernelError
from checker.kernel.scopes import Obligation

# `commands.signatures` recognises an export by its first two and its last two lines.
_FILE_HEADER = """\
/-
Written by stepcheck, for Lean 4.33. The notions come first and the theorems last; those two parts say what is proved.
Between them, in `Certificate`, stand the proofs of the steps.
-/
set_option autoImplicit false
set_option linter.all false
set_option linter.unusedVariables false
set_option linter.unusedSectionVars false
set_option Elab.async false
set_option maxHeartbeats 0
set_option maxRecDepth 100000

noncomputable section
namespace Stepcheck
open Lean.Grind

section"""


class ExportError(Exception):
    """The export failed. `reasons` has the error message of each step that cannot be exported."""

    def __init__(self, reasons: dict[Obligation, str]) -> None:
        super().__init__(reasons)
        self.reasons = reasons


def export_theorems(steps: Sequence[Obligation], derivations: Derivations) -> str:
    """Returns the Lean file with the theorems of `steps` and the lemmas that they cite, or raises `ExportError`.

    `derivations` has the derivation of each certified obligation.
    """
    lemmas = LemmaTable()
    plans = plan_theorems(steps, derivations)
    step_lemmas = _translate_steps(lemmas, [step for plan in plans for step in plan.steps], derivations)
    definitions = DefinitionTable(lemmas)
    earlier_theorems: dict[Obligation, LeanTheorem] = {}
    declarations: list[str] = []
    axiom_queries: list[str] = []
    requirements: set[str] = set()
    for plan in plans:
        try:
            theorem = TheoremWriter(plan, definitions, step_lemmas, earlier_theorems).write_theorem()
        except (TranslationError, KernelError) as error:  # an assumption that no step uses is translated only here
            raise ExportError(dict.fromkeys(plan.conclusions, str(error))) from error
        earlier_theorems |= dict.fromkeys(plan.conclusions, theorem)
        declarations += [*definitions.flush_declarations(), theorem.text]
        axiom_queries.append(f"#print axioms {theorem.name}")
        requirements |= theorem.requirements
    prelude_definitions, prelude_theorems = select_declarations(requirements)
    blocks = [_FILE_HEADER, *prelude_definitions, "namespace Certificate", *prelude_theorems, "end Certificate\nend"]
    blocks += ["namespace Certificate", *(lemma.text for lemma in lemmas.declared.values()), "end Certificate"]
    blocks += ["namespace Theorems", *declarations, "\n".join(axiom_queries), "end Theorems\nend Stepcheck\n"]
    return "\n\n".join(blocks)


def _translate_steps(
    lemmas: LemmaTable, steps: Sequence[Obligation], derivations: Derivations
) -> dict[Obligation, StepLemma]:
    """Returns the lemma of each of `steps`, which it declares in `lemmas`. Raises `ExportError` if any fails."""
    if reasons := {step: "it is not certified" for step in steps if step not in derivations}:
        raise ExportError(reasons)
    translator = DerivationTranslator(lemmas)
    step_lemmas = {}
    for step in dict.fromkeys(steps):
        try:
            step_lemmas[step] = translator.translate_step(step, derivations[step])
        except (TranslationError, KernelError) as error:
            reasons[step] = str(error)
    if reasons:
        raise ExportError(reasons)
    return step_lemmas
