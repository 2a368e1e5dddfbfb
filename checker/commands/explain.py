"""`stepcheck explain`."""

from argparse import ArgumentParser, Namespace

from checker.certificate.selection import matches_pattern
from checker.commands import EXIT_ERROR, EXIT_PASSED, UsageError
from checker.commands.arguments import add_paths_argument
from checker.commands.streams import write_stderr, write_stdout
from checker.driver.library import load_standard_library
from checker.driver.sources import LoadedFile, SourceReader
from checker.escapes import escape_log_line
from checker.syntax import Error
from checker.syntax.explanation import format_explanation


def add_arguments(parser: ArgumentParser) -> None:
    """Adds the arguments of `stepcheck explain` to `parser`."""
    add_paths_argument(parser)
    parser.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="THEOREM[:LABEL]",
        help="show only this theorem or step; may be repeated",
    )


def run_command(arguments: Namespace) -> int:
    """Prints the statements of `arguments.paths` as they were parsed, and returns the exit status."""

    def is_selected(theorem: str, label: str) -> bool:
        return not arguments.only or any(matches_pattern(pattern, theorem, label) for pattern in arguments.only)

    sections: list[str] = []
    errors: list[Error] = []
    for item in SourceReader(load_standard_library()).read_paths(arguments.paths):
        if not isinstance(item, LoadedFile):
            errors.append(item)
        elif lines := format_explanation(item.source, is_selected):
            sections.append("".join(f"{escape_log_line(line)}\n" for line in [str(item.source.path), *lines]))
    write_stdout("\n".join(sections))
    for error in errors:
        write_stderr(escape_log_line(str(error)))
    if not sections and not errors:
        raise UsageError(f"no statement matches --only {' '.join(arguments.only)}")
    return EXIT_ERROR if errors else EXIT_PASSED
