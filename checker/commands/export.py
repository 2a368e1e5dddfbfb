"""`stepcheck export`."""

from argparse import ArgumentParser, Namespace

from checker.commands import EXIT_ERROR, EXIT_FAILED, EXIT_PASSED, UsageError
from checker.commands.arguments import add_paths_argument, add_search_arguments, build_search_options
from checker.commands.inputs import get_input_paths, validate_check_outputs
from checker.commands.outputs import OutputFile, add_force_argument
from checker.commands.signatures import OutputKind
from checker.commands.streams import write_stderr
from checker.driver.check import check_paths
from checker.driver.results import Results
from checker.escapes import escape_log_line
from checker.export.lean import ExportError, export_theorems
from checker.kernel.scopes import Obligation
from checker.report import render_report
from checker.report.outcomes import format_status
from checker.report.phrases import format_count, format_location


def add_arguments(parser: ArgumentParser) -> None:
    """Adds the arguments of `stepcheck export` to `parser`."""
    add_paths_argument(parser)
    parser.add_argument("--lean", required=True, metavar="FILE", help="the Lean 4 file to write")
    add_force_argument(parser)
    add_search_arguments(parser)


def run_command(arguments: Namespace) -> int:
    """Checks `arguments.paths`, writes their proofs to `arguments.lean`, and returns the exit status."""
    lean_file = OutputFile(OutputKind.LEAN, arguments.lean, arguments.force)
    validate_check_outputs([lean_file], arguments.paths)
    results = check_paths(arguments.paths, build_search_options(arguments))
    if results.errors:
        write_stderr(render_report("text", results), end="")
        return EXIT_ERROR
    selected_steps = [step.obligation for step in results.steps if step.obligation.is_step]
    exported_steps = [step for step in selected_steps if not step.origin.expect]
    if not exported_steps:
        raise UsageError("there is nothing to export: every step has an `expect`")
    derivations = {
        obligation: result.derivation
        for obligation, result in results.decided_steps.items()
        if result.certified and result.derivation
    }
    try:
        lean_source = export_theorems(exported_steps, derivations)
    except ExportError as error:
        for step, reason in error.reasons.items():
            write_stderr(escape_log_line(_format_export_error(step, reason, results)))
        write_stderr(escape_log_line(f"{arguments.lean} was not written."))
        return EXIT_FAILED
    lean_file.write_content(lean_source, get_input_paths(results))
    message = f"Wrote {format_count(len(exported_steps), 'step')} to {arguments.lean}"
    if omitted_count := len(selected_steps) - len(exported_steps):
        message += f", leaving out {omitted_count} with `expect`"
    write_stderr(escape_log_line(f"{message}."))
    return EXIT_PASSED


def _format_export_error(step: Obligation, reason: str, results: Results) -> str:
    """Returns the located message for `step`: its verdict in `results` if it is not certified, or else `reason`."""
    origin, result = step.origin, results.decided_steps.get(step)
    if result and not result.certified:
        reason = f"it is {format_status(result)}"
    name = f"step {origin.label}" if origin.label else "the step"
    return f"{format_location(origin)}: {name} of {step.theorem} cannot be exported: {reason}"
