"""The text report of an audit, and the same as GitHub annotations and as Markdown.

Each has the likely errors, then the conditions, then one line of coverage.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from checker.audit.findings import AuditResults, Finding
from checker.escapes import escape_log_line
from checker.report.audit.messages import describe_finding, format_coverage, format_message, generate_notes
from checker.report.github import format_command
from checker.report.markdown import format_code_block, format_code_span
from checker.report.phrases import format_location, format_phrase
from checker.report.text import format_notes
from checker.syntax.errors import SourceLocation


def format_error(finding: Finding) -> str:
    """Returns the lines that report the likely error `finding`."""
    headline = f"{format_location(finding.location)}: likely error: {format_phrase(describe_finding(finding))}"
    return f"{escape_log_line(headline)}\n{format_notes(list(generate_notes(finding)))}"


def _generate_conditions(results: AuditResults) -> Iterator[tuple[str, str]]:
    """Yields the lines of each group of conditional links that have the same conditions, and those."""
    groups: dict[tuple[str, int | None, str], list[int]] = defaultdict(list)
    for finding in results.steps:
        if finding.verdict == "conditional":
            groups[finding.file, finding.location.cell, format_phrase(describe_finding(finding))].append(finding.line)
    for (file, cell, message), lines in groups.items():
        first, *rest = dict.fromkeys(lines)
        others = f" (also {'line' if len(rest) == 1 else 'lines'} {', '.join(map(str, rest))})" if rest else ""
        yield f"{file}:{'' if cell is None else f'cell {cell}:'}{first}", message + others


def _format_line_list(label: str, locations: Iterable[SourceLocation]) -> str:
    """Returns one line of text for each file or cell of `locations`, with `label` and their line numbers."""
    groups: dict[str, dict[int, None]] = defaultdict(dict)
    for location in locations:
        groups[location.file + ("" if location.cell is None else f":cell {location.cell}")][location.line] = None
    return "".join(
        f"{escape_log_line(where)}: {label}: {'line' if len(lines) == 1 else 'lines'} {', '.join(map(str, lines))}\n"
        for where, lines in groups.items()
    )


def render_text(results: AuditResults) -> str:
    """Returns the text report of `results`."""
    blocks = [
        "".join(f"{escape_log_line(f'{format_location(error)}: error: {error.message}')}\n" for error in results.errors)
    ]
    blocks += map(format_error, results.likely_errors)
    blocks.append(
        "".join(
            f"{escape_log_line(f'{where}: conditional: {message}')}\n"
            for where, message in _generate_conditions(results)
        )
    )
    unknown = [finding.location for finding in results.steps if finding.verdict == "unknown"]
    unread = [display.location for display in results.unread_displays]
    blocks.append(_format_line_list("unknown", unknown) + _format_line_list("not read", unread))
    blocks.append(f"audit: {format_coverage(results)} ({results.seconds:.1f} s)\n")
    return "\n".join(filter(None, blocks))


def render_github(results: AuditResults) -> str:
    """Returns one line for each annotation of `results`, and then the coverage."""
    lines = [format_command("error", error, "input error", error.message) for error in results.errors]
    for finding in results.likely_errors:
        message = f"{format_phrase(describe_finding(finding))}\n{format_notes(list(generate_notes(finding)))}"
        lines.append(format_command("error", finding.location, "likely error", message))
    for finding in results.steps:
        if finding.verdict == "conditional":
            lines.append(format_command("notice", finding.location, "conditional", format_message(finding)))
    return "".join(f"{line}\n" for line in [*lines, f"stepcheck audit: {format_coverage(results)}"])


def render_markdown(results: AuditResults) -> str:
    """Returns the Markdown report of `results`."""
    blocks = [f"## stepcheck audit: {format_coverage(results)}"]
    errors = [(format_location(error), error.message) for error in results.errors]
    if errors:
        blocks += ["### Errors", _format_list(errors)]
    for finding in results.likely_errors:
        blocks += [
            f"### ✗ {format_code_span(format_location(finding.location))}",
            format_code_block(format_error(finding)),
        ]
    if conditions := list(_generate_conditions(results)):
        blocks += ["### Conditions", _format_list(conditions)]
    return "\n\n".join(blocks) + "\n"


def _format_list(items: list[tuple[str, str]]) -> str:
    return "\n".join(f"- {format_code_span(location)}: {format_code_span(text)}" for location, text in items)
