"""`stepcheck lsp`."""

import os
import signal
import sys
from argparse import ArgumentParser, Namespace

from checker.commands import EXIT_FAILED, EXIT_PASSED
from checker.lsp.server import create_server


def add_arguments(parser: ArgumentParser) -> None:
    """Adds the arguments of `stepcheck lsp` to `parser`."""
    parser.add_argument("--stdio", action="store_true", help="the only transport; some clients pass this option")


def run_command(arguments: Namespace) -> int:
    """Serves standard input and output. Returns 0 if the client has requested a shutdown, as the protocol requires."""
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, signal.SIG_DFL)  # an orderly exit would wait for the thread that reads the input
    server = create_server()
    try:
        server.start_io(stdout=open(os.dup(sys.stdout.fileno()), "wb"))  # noqa: SIM115 (the server closes it)
    finally:
        server.stop_analysis()
    return EXIT_PASSED if server.has_shut_down else EXIT_FAILED
