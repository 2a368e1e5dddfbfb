"""Renders results as text, JSON, JUnit XML, GitHub annotations, Markdown and HTML.

`commands.signatures` recognises each format by its structure, so that `--output` can replace an earlier report.
"""

lazy from checker.driver.results import Results
lazy from checker.report.github import render_github
lazy from checker.report.html import render_html
lazy from checker.report.json import render_json
lazy from checker.report.junit import render_junit
lazy from checker.report.markdown import render_markdown
lazy from checker.report.text import render_text

FORMATS = ("text", "json", "junit", "github", "markdown", "html")


def render_report(report_format: str, results: Results, colour: bool = False) -> str:
    """Returns the report of `results` in `report_format`, ending in a newline. `colour` applies only to text."""
    match report_format:
        case "text":
            return render_text(results, colour)
        case "json":
            return render_json(results)
        case "junit":
            return render_junit(results)
        case "github":
            return render_github(results)
        case "markdown":
            return render_markdown(results)
        case "html":
            return render_html(results)
    raise ValueError(f"unknown report format {report_format!r}; expected one of {', '.join(FORMATS)}")
