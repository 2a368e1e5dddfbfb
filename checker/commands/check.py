"""`stepcheck check`."""

import os
import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from contextlib import suppress
from dataclasses import replace

from checker.commands import UsageError
from checker.commands.arguments import add_paths_argument, add_search_arguments, build_search_options
from checker.commands.inputs import get_input_paths, validate_check_outputs
from checker.commands.outputs import OutputFile, add_force_argument, validate_outputs
from checker.commands.progress import ProgressLine
from checker.commands.signatures import OutputKind
from checker.commands.streams import write_stderr
from checker.driver.check import Options, check_paths
from checker.driver.results import Results
from checker.driver.workers.limits import SINGLE_THREAD_ENVIRONMENT
from checker.report import FORMATS, render_report
lazy from checker.commands.watch import watch_files
lazy from checker.driver.certification import write_certificate
lazy from checker.escapes import escape_log_line
lazy from checker.report.totals import format_summary


def add_arguments(parser: ArgumentParser) -> None:
    """Adds the arguments of `stepcheck check` to `parser`."""
    add_paths_argument(parser)
    parser.add_argument("--format", choices=FORMATS, default="text", help="the report format (default: text)")
    parser.add_argument("--output", metavar="FILE", help="write the report here, and a summary to standard error")
    parser.add_argument("--certificate", metavar="FILE", help="write a certificate for `stepcheck verify`")
    add_force_argument(parser)
    parser.add_argument(
        "--require-certified",
        action=BooleanOptionalAction,
        help="fail a step that depends on an unverified solver result",
    )
    parser.add_argument("--watch", action="store_true", help="check again whenever an input file changes")
    parser.add_argument("--trace", action="store_true", help="log each search to standard error, bypassing the cache")
    add_search_arguments(parser)


def run_command(arguments: Namespace) -> int:
    """Checks `arguments.paths`, writes the report and the certificate, and returns the exit status."""
    options = build_search_options(arguments)
    os.environ.update(SINGLE_THREAD_ENVIRONMENT)  # for numpy, if this process preloads it for the workers
    report_file = OutputFile(OutputKind.REPORT, arguments.output, arguments.force)
    outputs = [report_file]
    certificate_file = None
    if arguments.certificate is not None:
        certificate_file = OutputFile(OutputKind.CERTIFICATE, arguments.certificate, arguments.force)
        outputs.append(certificate_file)
    validate_check_outputs(outputs, arguments.paths)

    def run_check() -> Results:
        nonlocal options
        if arguments.watch:
            with suppress(UsageError):  # the report has the error of settings that have become invalid
                options = build_search_options(arguments)
        results = _check_with_progress(arguments.paths, options)
        validate_outputs(outputs, get_input_paths(results))
        if certificate_file:
            results = _update_certificate(certificate_file, results)
        _write_report(report_file, arguments.format, results)
        return results

    if arguments.watch:
        output_paths = [output.path for output in outputs if output.path]
        watch_files(lambda: get_input_paths(run_check()), arguments.paths, output_paths)
    return run_check().status


def _check_with_progress(paths: list[str], options: Options) -> Results:
    """Returns the results of checking `paths` with `options`, showing progress on standard error."""
    with ProgressLine() as progress:
        return check_paths(paths, options, progress.show_step_count)


def _update_certificate(certificate_file: OutputFile, results: Results) -> Results:
    """Writes the certificate of `results` to `certificate_file`, and returns `results` with its path recorded.

    After an input error a certificate would omit the unread statements and still verify. So none is written, and
    that of an earlier run is removed.
    """
    if results.steps and not results.errors:
        certificate_file.write_content(write_certificate(results), get_input_paths(results))
        return replace(results, certificate=certificate_file.path or "")
    message = "stepcheck: no certificate was written, because the input has errors"
    if certificate_file.remove_stale_file():
        message += f"; removed the outdated {certificate_file.path}"
    write_stderr(escape_log_line(message))
    return results


def _write_report(report_file: OutputFile, report_format: str, results: Results) -> None:
    """Writes `results` to `report_file` in `report_format`, and for a named file a summary to standard error."""
    use_colour = report_file.path is None and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    report_file.write_content(render_report(report_format, results, use_colour), get_input_paths(results))
    if report_file.path is not None:
        write_stderr(format_summary(results))
