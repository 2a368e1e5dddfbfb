"""Quick fixes. An edit is offered only if the edited file parses to the repair that was certified."""

import os
from collections.abc import Iterator
from pathlib import Path

from lsprotocol import types

from checker.driver.results import StepResult
from checker.driver.sections import split_sections
from checker.kernel.normal import normalize_term
from checker.kernel.scopes import Obligation
from checker.kernel.statements import Origin
from checker.kernel.terms import Term
from checker.lsp.diagnostics import build_diagnostic, describe_failure
from checker.lsp.document_check import DocumentCheck, load_file
from checker.lsp.edit_candidates import Replacement, generate_assumption_edits, generate_claim_edits
from checker.lsp.workspace import Workspace, override_content
from checker.repair.suggestion import DIFFERENCE, Repair
from checker.report.explain.normal_form_layout import open_conclusion
from checker.syntax import show
from checker.syntax.errors import SourceLocation


def build_quick_fixes(check: DocumentCheck, step: StepResult, workspace: Workspace) -> list[types.CodeAction]:
    """Returns an action for each repair of `step`, in `check`, that can be written as a text edit."""
    actions = []
    for repair in (repair for repair in step.repairs if repair.kind != DIFFERENCE):
        title = f"Change to {show(open_conclusion(repair.claim))} ({repair.kind})"
        if repair.assumption:
            title = f"Assume {show(repair.assumption)}"
        for path, source, replacement in _generate_candidates(check, step.obligation, repair):
            with override_content(path, replacement.apply_to(source)):
                edited = load_file(check.path)
            if _has_repair(edited, check, step.obligation, repair):
                edit = types.WorkspaceEdit(
                    {workspace.get_uri(path): [_build_edit(path, source, replacement, workspace)]}
                )
                diagnostics = [build_diagnostic(describe_failure(step), workspace)]
                actions.append(types.CodeAction(title, types.CodeActionKind.QuickFix, diagnostics, edit=edit))
                break
    return actions


def _generate_candidates(
    check: DocumentCheck, obligation: Obligation, repair: Repair
) -> Iterator[tuple[str, str, Replacement]]:
    """Yields the path, the text and a replacement in it, for each edit that may apply `repair` to `obligation`."""
    assert check.file
    for origin in _list_anchors(obligation, repair.assumption) if repair.assumption else [obligation.origin]:
        source, suffix = check.file.texts[origin.file], Path(origin.file).suffix.lower()
        lines = source.split("\n")
        spelling = "latex"
        if suffix == ".proof":
            spelling = "ascii" if lines[origin.line - 1].partition("#")[0].isascii() else "unicode"
        if repair.assumption:
            replacements = generate_assumption_edits(source, suffix, origin.line, show(repair.assumption, spelling))
        else:
            offset = sum(len(line) + 1 for line in lines[: origin.line - 1]) + origin.column - 1
            replacements = generate_claim_edits(source, offset, obligation.formula, repair.claim, spelling)
        yield from ((origin.file, source, replacement) for replacement in dict.fromkeys(replacements))


def _list_anchors(obligation: Obligation, assumption: Term) -> list[Origin]:
    """Returns the statements of the theorem of `obligation` after which `assumption` may stand, the best first."""
    section = next(section for section in split_sections(obligation.module) if obligation in section.obligations)
    declarations = [let.origin for let in section.lets if let.symbol in assumption.symbols and let in section.body]
    anchors = declarations[-1:] or [section.origin]
    if obligation.origin.file.lower().endswith(".proof"):  # in a document, an assumption is inside the prose
        own_facts = [fact for fact in obligation.facts if fact.kind == "assumption" and fact.theorem == section.name]
        anchors[:0] = [fact.origin for fact in own_facts[-1:]]
    # A variable of a block is in scope only inside it.
    return [*anchors, *(fact.origin for fact in reversed(obligation.facts) if fact.kind == "hypothesis")]


def _has_repair(edited: DocumentCheck, original: DocumentCheck, obligation: Obligation, repair: Repair) -> bool:
    """Returns whether `edited` is `original` with `repair` at `obligation`.

    Only a neighbouring link, which shares a side, may differ too.
    """
    assert original.file
    if not edited.file or len(edited.errors) > len(original.errors):
        return False
    old_steps, new_steps = (
        [each for each in file.obligations if each.is_step] for file in (original.file, edited.file)
    )
    index = sum(step.index < obligation.index for step in old_steps)  # for an assumption, that of the next step
    if len(old_steps) != len(new_steps) or index == len(old_steps):
        return False
    changed = [i for i, step in enumerate(new_steps) if step.formula is not old_steps[i].formula]
    if not repair.assumption:
        is_local = all(
            abs(i - index) <= 1 and old_steps[i].origin.link - obligation.origin.link == i - index for i in changed
        )
        return is_local and normalize_term(new_steps[index].formula) is normalize_term(repair.claim)
    later = edited.file.obligations[obligation.index :]
    facts = next((each.facts for each in later if each.formula is obligation.formula), ())
    expected = {normalize_term(repair.assumption), *(normalize_term(fact.formula) for fact in obligation.facts)}
    return not changed and expected <= {normalize_term(fact.formula) for fact in facts}


def _build_edit(path: str, source: str, replacement: Replacement, workspace: Workspace) -> types.TextEdit:
    """Returns `replacement`, in the text `source` of the file `path`, in the positions and line ends of `workspace`."""

    def convert_offset(offset: int) -> types.Position:
        line_start = source.rfind("\n", 0, offset) + 1
        return workspace.convert_to_position(
            SourceLocation(path, source.count("\n", 0, offset) + 1, offset - line_start + 1)
        )

    buffer = workspace.buffers.get(os.path.realpath(path))
    text = replacement.text.replace("\n", "\r\n") if buffer and "\r\n" in buffer.text else replacement.text
    return types.TextEdit(types.Range(convert_offset(replacement.start), convert_offset(replacement.end)), text)
