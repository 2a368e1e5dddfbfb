"""Turns the errors and the failed steps of a check into diagnostics."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from lsprotocol import types
from lsprotocol.types import DiagnosticSeverity

from checker.audit import findings as audit
from checker.driver.results import StepResult
from checker.escapes import escape_log_line
from checker.lsp.document_audit import DocumentAudit
from checker.lsp.document_check import DocumentCheck
from checker.lsp.workspace import Workspace
from checker.report.audit.messages import describe_finding, generate_notes
from checker.report.consistency import describe_consistency, has_warning
from checker.report.diagnosis import format_headline
from checker.report.phrases import Location, format_phrase
from checker.report.text import format_details, format_notes

type DiagnosticsByPath = dict[str, list[types.Diagnostic]]


class Finding(NamedTuple):
    """`code` is a verdict, or the kind of a problem."""

    location: Location
    severity: DiagnosticSeverity
    code: str
    message: str


def generate_findings(check: DocumentCheck) -> Iterator[Finding]:
    """Yields the findings that `check` has so far."""
    for error in check.results.errors if check.results else check.errors:
        yield Finding(error, DiagnosticSeverity.Error, "error", error.message)
    yield from (describe_failure(step) for step in check.steps.values() if not step.passed)
    if isinstance(check, DocumentAudit):
        yield from map(describe_audited_link, check.list_failures())
    if check.results:
        for alarm in check.results.alarms:
            yield Finding(alarm, DiagnosticSeverity.Error, "alarm", f"a bug in stepcheck: {alarm.message}")
        for theorem in filter(has_warning, check.results.theorems):
            message = format_phrase(describe_consistency(theorem))
            yield Finding(theorem.origin, DiagnosticSeverity.Warning, "assumptions", message)


def describe_failure(step: StepResult) -> Finding:
    """Returns the finding for the failed `step`. One that only follows from another has a lower severity."""
    severity = DiagnosticSeverity.Error
    if step.follows_from or step.verdict == "conditional":
        severity = DiagnosticSeverity.Information
    elif step.verdict == "unknown":
        severity = DiagnosticSeverity.Warning
    return Finding(step.origin, severity, step.verdict, f"{format_headline(step)}\n{format_details(step)}".rstrip())


def describe_audited_link(link: audit.Finding) -> Finding:
    """Returns the finding for `link`, which is a likely error or is conditional."""
    severity = DiagnosticSeverity.Error if link.verdict == "likely_error" else DiagnosticSeverity.Information
    return Finding(link.location, severity, link.verdict, format_audit_details(link))


def format_audit_details(link: audit.Finding) -> str:
    """Returns the verdict of `link`, with the evidence if it is a likely error."""
    notes = list(generate_notes(link)) if link.verdict == "likely_error" else []
    headline = escape_log_line(f"{link.verdict.replace('_', ' ')}: {format_phrase(describe_finding(link))}")
    return f"{headline}\n{format_notes(notes, '')}".rstrip()


def build_diagnostic(finding: Finding, workspace: Workspace) -> types.Diagnostic:
    """Returns `finding` in the positions of `workspace`."""
    location, message = finding.location, finding.message
    if location.cell is not None:
        message = f"cell {location.cell}, line {location.line}: {message}"
    text_range = workspace.convert_to_range(location)
    return types.Diagnostic(text_range, message, finding.severity, finding.code, source="stepcheck")


def group_diagnostics(findings: Iterator[Finding], workspace: Workspace) -> DiagnosticsByPath:
    """Returns the diagnostics for `findings` by real path, in source order."""
    diagnostics: DiagnosticsByPath = {}
    for finding in sorted(findings, key=lambda each: (each.location.line, each.location.column)):
        diagnostics.setdefault(os.path.realpath(finding.location.file), []).append(build_diagnostic(finding, workspace))
    return diagnostics
