"""The `stepcheck` command. It imports only the module of the selected subcommand."""

import argparse
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn, TextIO
lazy import threading

from checker.commands import EXIT_ERROR, UsageError
from checker.commands.streams import write_stderr, write_stdout
from checker.driver.workers.limits import reduce_garbage_collection
from checker.driver.workers.start_method import enable_direct_fork
from checker.version import __version__

COMMAND_SUMMARIES = {
    "audit": "find the likely errors in documents that have no annotations",
    "check": "check each step of proof files, documents or directories",
    "explain": "show each statement as it was parsed: brackets, sorts and side conditions",
    "draft": "copy a document with its declarations inferred and filled in",
    "lsp": "serve verdicts to an editor, by the Language Server Protocol",
    "verify": "replay a certificate, with no solver",
    "perceptron": "train the exact perceptron on a table, and compute its certified bounds",
    "export": "translate certified proofs to Lean 4",
}
EXIT_INTERRUPTED = 130
INTERRUPT_DELAY_SECONDS = 0.05


def main(argv: Sequence[str] | None = None) -> int:
    """Runs the command line `argv` (by default that of the process), and returns its exit status."""
    argv = sys.argv[1:] if argv is None else argv
    try:
        arguments = _parse_arguments(argv)
        return int(arguments.run_command(arguments))
    except UsageError as error:
        message = "".join(char if char.isprintable() or char == "\n" else ascii(char)[1:-1] for char in str(error))
        write_stderr(f"stepcheck: {message}")
        return EXIT_ERROR


def _parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    """Returns the options in `argv`, with the subcommand's function as `run_command`."""
    parser = argparse.ArgumentParser(
        prog="stepcheck",
        description="Checks derivations as papers write them: each step is certified, or refuted with exact numbers.",
        epilog="Exit status: 0 if every step passes, 1 if one does not, 2 for invalid input or unwritable output.",
    )
    parser.add_argument("--version", action="version", version=f"stepcheck {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMAND_SUMMARIES.items():
        subparser = subparsers.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if argv and argv[0] == name:
            command = import_module(f"checker.commands.{name}")
            command.add_arguments(subparser)
            subparser.set_defaults(run_command=command.run_command)
    try:
        return parser.parse_args(argv)
    finally:
        write_stdout("")  # flushes the text of --help or --version, whose write errors argparse ignores


def console() -> NoReturn:
    """The entry point of the `stepcheck` process: configures the interpreter, runs `main` and exits."""
    reduce_garbage_collection()
    enable_direct_fork()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.unraisablehook = _repeat_lost_interrupt
    sys.stdout, sys.stderr = _configure_stream(sys.stdout), _configure_stream(sys.stderr)
    try:
        status = main()
    except KeyboardInterrupt:
        status = EXIT_INTERRUPTED
    finally:
        _discard_unwritable_buffer(sys.stdout)
        _discard_unwritable_buffer(sys.stderr)
    gc.freeze()  # skips a garbage collection over every term at exit
    sys.exit(status)


def _repeat_lost_interrupt(unraisable: sys.UnraisableHookArgs) -> None:
    """Interrupts again if Python discards an interrupt, as it does in a finalizer or a fork handler."""
    if unraisable.exc_type is KeyboardInterrupt:
        threading.Timer(INTERRUPT_DELAY_SECONDS, os.kill, (os.getpid(), signal.SIGINT)).start()
    else:
        sys.__unraisablehook__(unraisable)


def _configure_stream(stream: TextIO | None) -> TextIO:
    """Returns `stream` as buffered UTF-8. For a closed descriptor (None), returns a stream whose writes fail."""
    if stream is None:
        return open(os.open(os.devnull, os.O_RDONLY), "w", encoding="utf-8", errors="backslashreplace")
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace", write_through=False)
    return stream


def _discard_unwritable_buffer(stream: TextIO) -> None:
    """Flushes `stream`, or redirects it to the null device so that the flush at exit cannot change the exit status."""
    try:
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
