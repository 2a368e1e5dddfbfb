"""Hovers and quick fixes in a document that has no annotations."""

import os
from collections.abc import Iterator

from lsprotocol import types

from checker.audit.findings import Finding
from checker.lsp.diagnostics import build_diagnostic, describe_audited_link, format_audit_details
from checker.lsp.document_audit import DocumentAudit
from checker.lsp.messages import Query
from checker.lsp.workspace import Workspace
from checker.report.markdown import format_code_block
from checker.syntax import show


def answer_audit_query(
    audit: DocumentAudit, query: Query, workspace: Workspace
) -> types.Hover | list[types.CodeAction] | None:
    """Returns the result of `query`, from the findings that `audit` has so far."""
    findings = audit.select_findings(query.path, query.range.start.line + 1, query.range.end.line + 1)
    if query.method == types.TEXT_DOCUMENT_CODE_ACTION:
        return [action for finding in findings for action in _generate_quick_fix(finding, workspace)]
    if query.method != types.TEXT_DOCUMENT_HOVER or not findings:
        return None
    blocks = [
        format_code_block(
            f"{show(finding.formula) if finding.formula else finding.text}\n{format_audit_details(finding)}"
        )
        for finding in sorted(findings, key=lambda each: each.location.column)
    ]
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, "\n\n".join(blocks)))


def _generate_quick_fix(finding: Finding, workspace: Workspace) -> Iterator[types.CodeAction]:
    """Yields the action that writes the repair of `finding`, if the text that it removes is on one line."""
    if not (repair := finding.repair) or not (start := repair.location):
        return
    line = workspace.get_line(os.path.realpath(start.file), start.line)
    if line[start.column - 1 :].startswith(repair.removed):
        end = start._replace(column=start.column + len(repair.removed))
        text_range = types.Range(workspace.convert_to_position(start), workspace.convert_to_position(end))
        edit = types.WorkspaceEdit({workspace.get_uri(start.file): [types.TextEdit(text_range, repair.inserted)]})
        diagnostics = [build_diagnostic(describe_audited_link(finding), workspace)]
        yield types.CodeAction(
            f"Change to {repair.new} ({repair.kind})", types.CodeActionKind.QuickFix, diagnostics, edit=edit
        )
