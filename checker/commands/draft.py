"""`stepcheck draft`."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from checker.audit.draft import draft_document
from checker.commands import EXIT_PASSED, UsageError
from checker.commands.arguments import add_worker_arguments, build_search_options
from checker.commands.outputs import OutputFile, add_force_argument, validate_outputs
from checker.commands.progress import ProgressLine
from checker.commands.signatures import OutputKind
from checker.commands.streams import write_stderr
from checker.documents import SUFFIXES
from checker.driver.workers.limits import SINGLE_THREAD_ENVIRONMENT
from checker.escapes import escape_log_line
from checker.syntax.errors import ReadError, SourceLocation


def add_arguments(parser: ArgumentParser) -> None:
    """Adds the arguments of `draft` to `parser`."""
    parser.add_argument("document", metavar="DOCUMENT", help="a LaTeX or Markdown file, or a notebook")
    parser.add_argument("--output", metavar="FILE", help="write the copy here (default: print it)")
    add_force_argument(parser)
    add_worker_arguments(parser)


def run_command(arguments: Namespace) -> int:
    """Writes the annotated copy that `arguments` asks for, lists the points to settle, and returns the exit code."""
    path, output = Path(arguments.document), arguments.output
    if path.suffix.lower() not in SUFFIXES:
        raise UsageError(f"{path} is not a document: `draft` reads {', '.join(SUFFIXES)}")
    output_file = OutputFile(OutputKind.DRAFT, output, arguments.force)
    validate_outputs([output_file], [path])
    options = build_search_options(Namespace(**vars(arguments), paths=[path]))
    os.environ.update(SINGLE_THREAD_ENVIRONMENT)  # for numpy, if this process preloads it for the workers
    try:
        with ProgressLine() as progress:
            draft = draft_document(path, None if output is None else Path(output), options, progress.show_step_count)
    except ReadError as error:
        raise UsageError(str(error.to_error(SourceLocation(str(path), 1, 1)))) from None
    output_file.write_content(draft.data, draft.input_paths)
    lines = [
        *(str(ReadError(message).to_error(location)) for location, message in draft.notes),
        f"Displays read: {draft.read_display_count} of {draft.display_count}. Points to settle: {len(draft.notes)}.",
        f"The sorts and assumptions are guesses. Correct them, then run: stepcheck check {output or 'THE_COPY'}",
    ]
    write_stderr("\n".join(map(escape_log_line, lines)))
    return EXIT_PASSED
