"""The audit of a document that has no annotations, whose findings can be read while it runs."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import override

from checker.audit.findings import AuditResults, Finding
from checker.driver.options import Options
from checker.driver.workers.pool import WorkerPool
from checker.lsp.document_check import DocumentCheck
from checker.report.audit.messages import format_coverage
from checker.syntax.errors import SourceLocation
lazy from checker.audit.session import audit_paths

REPORTED_VERDICTS = ("likely_error", "conditional")  # an `unknown` link is no finding about the document


@dataclass(eq=False)
class DocumentAudit(DocumentCheck):
    """`findings` has the verdicts so far, and `audit_results` is set once the audit is complete."""

    findings: list[Finding] = field(default_factory=list)
    audit_results: AuditResults | None = None

    @override
    def run_searches(
        self, options: Options, pool: WorkerPool, edit: SourceLocation, on_progress: Callable[[], None]
    ) -> None:
        self.audit_results = audit_paths([self.path], options, lambda *_: on_progress(), pool, self.findings.append)
        self.errors = list(self.audit_results.errors)
        self.input_paths.update(map(os.path.realpath, self.audit_results.input_paths))

    @override
    def list_failures(self) -> Sequence[Finding]:
        return [finding for finding in self.findings if finding.verdict in REPORTED_VERDICTS]

    @override
    def format_summary(self) -> str:
        assert self.audit_results
        return format_coverage(self.audit_results)

    def select_findings(self, path: str, first_line: int, last_line: int) -> list[Finding]:
        """Returns the findings in the file at the real `path`, from `first_line` to `last_line`. A cell has none."""
        return [
            finding
            for finding in self.findings
            if finding.location.cell is None
            and first_line <= finding.line <= last_line
            and os.path.realpath(finding.file) == path
        ]
