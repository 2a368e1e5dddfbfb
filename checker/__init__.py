"""stepcheck: each step of a derivation is certified, or refuted with exact numbers.

report = checker.check("proofs")
[(step.line, step.verdict) for step in report.steps if not step.passed]
"""

# The imports are lazy because importing any submodule runs this file.
lazy from checker.api import AuditReport, Report, audit_document, check, check_text, verify
lazy from checker.audit.findings import Finding
lazy from checker.certificate.verifier import DamagedCertificate, Verification
lazy from checker.driver.results import Example, Problem, StepResult, TheoremResult
lazy from checker.version import __version__

__all__ = [
    "AuditReport",
    "DamagedCertificate",
    "Example",
    "Finding",
    "Problem",
    "Report",
    "StepResult",
    "TheoremResult",
    "Verification",
    "__version__",
    "audit_document",
    "check",
    "check_text",
    "verify",
]
