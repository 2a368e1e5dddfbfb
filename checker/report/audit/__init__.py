"""Renders an audit as text, JSON, GitHub annotations, Markdown and HTML."""

lazy from checker.audit.findings import AuditResults
lazy from checker.report.audit.html import render_html
lazy from checker.report.audit.json import render_json
lazy from checker.report.audit.text import render_github, render_markdown, render_text

AUDIT_FORMATS = ("text", "json", "github", "markdown", "html")


def render_audit(report_format: str, results: AuditResults) -> str:
    """Returns the report of `results` in `report_format`, ending in a newline."""
    match report_format:
        case "text":
            return render_text(results)
        case "json":
            return render_json(results)
        case "github":
            return render_github(results)
        case "markdown":
            return render_markdown(results)
        case "html":
            return render_html(results)
    raise ValueError(f"unknown report format {report_format!r}; expected one of {', '.join(AUDIT_FORMATS)}")
