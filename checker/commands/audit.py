"""`stepcheck audit`."""

import os
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from checker.audit import AuditRequest, audit_paths
from checker.audit.findings import Finding
from checker.commands.arguments import add_worker_arguments, build_search_options
from checker.commands.outputs import OutputFile, add_force_argument, validate_outputs
from checker.commands.progress import ProgressLine
from checker.commands.signatures import OutputKind
from checker.commands.streams import write_stderr
from checker.driver.workers.limits import SINGLE_THREAD_ENVIRONMENT
from checker.escapes import escape_log_line
from checker.report.audit import AUDIT_FORMATS, render_audit
from checker.report.audit.messages import format_coverage, format_message
from checker.report.phrases import format_location


def add_arguments(parser: ArgumentParser) -> None:
    """Adds the arguments of `stepcheck audit` to `parser`."""
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="a LaTeX or Markdown document, a notebook, or a directory"
    )
    parser.add_argument("--lines", type=_parse_lines, metavar="FIRST-LAST", help="check only the links on these lines")
    parser.add_argument("--context", type=Path, metavar="FILE", help="statements that override what would be inferred")
    parser.add_argument("--format", choices=AUDIT_FORMATS, default="text", help="the report format (default: text)")
    parser.add_argument("--output", metavar="FILE", help="write the report here, and a summary to standard error")
    add_force_argument(parser)
    add_worker_arguments(parser)


def _parse_lines(text: str) -> range:
    """Returns the lines of `text`, which is FIRST-LAST or one line."""
    match = re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", text)
    lines = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
    if not lines or not lines.start:
        raise ArgumentTypeError(f"expected FIRST-LAST with 1 <= FIRST <= LAST, got {text!r}")
    return lines


def run_command(arguments: Namespace) -> int:
    """Audits `arguments.paths`, writes the report, and returns the exit status."""
    options = build_search_options(arguments)
    os.environ.update(SINGLE_THREAD_ENVIRONMENT)  # for numpy, if this process preloads it for the workers
    report_file = OutputFile(OutputKind.REPORT, arguments.output, arguments.force)
    validate_outputs([report_file], [*arguments.paths, *filter(None, [arguments.context])])
    with ProgressLine() as progress:

        def announce_error(finding: Finding) -> None:
            if finding.verdict == "likely_error":
                message = f"{format_location(finding.location)}: likely error: {format_message(finding)}"
                progress.show_permanent_line(escape_log_line(message))

        request = AuditRequest(arguments.lines, arguments.context)
        results = audit_paths(arguments.paths, options, progress.show_step_count, None, announce_error, request)
    report_file.write_content(render_audit(arguments.format, results), results.input_paths)
    if report_file.path is not None:
        write_stderr(f"audit: {format_coverage(results)}")
    return results.status
