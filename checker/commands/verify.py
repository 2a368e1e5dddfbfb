"""`stepcheck verify`."""

from argparse import ArgumentParser, Namespace

from checker.certificate.limits import REPLAY_TIMEOUT_SECONDS
from checker.certificate.transcript import format_transcript
from checker.certificate.verifier import DamagedCertificate
from checker.commands import EXIT_FAILED, EXIT_PASSED, UsageError
from checker.commands.streams import write_stdout
from checker.driver.certification import verify_file
from checker.escapes import escape_log_line
from checker.kernel.errors import SizeLimitError


def add_arguments(parser: ArgumentParser) -> None:
    """Adds the arguments of `stepcheck verify` to `parser`."""
    parser.add_argument("certificate", metavar="CERTIFICATE", help="a file written by `stepcheck check --certificate`")
    parser.add_argument(
        "sources",
        nargs="*",
        metavar="SOURCE",
        help="files or directories whose statements the certificate must contain, with every step passing",
    )
    parser.add_argument(
        "--timeout",
        type=float,
        default=REPLAY_TIMEOUT_SECONDS,
        metavar="SECONDS",
        help=f"CPU time to replay one step (default: {REPLAY_TIMEOUT_SECONDS:g})",
    )


def run_command(arguments: Namespace) -> int:
    """Replays `arguments.certificate`, prints what it establishes, and returns the exit status."""
    try:
        verification = verify_file(arguments.certificate, arguments.sources, arguments.timeout)
        lines = list(format_transcript(verification))
    except OSError as error:
        raise UsageError(f"cannot read {arguments.certificate}: {error.strerror}") from error
    except DamagedCertificate as error:
        raise UsageError(f"{arguments.certificate} is damaged: {error}") from error
    except (SizeLimitError, ValueError) as error:
        raise UsageError(str(error)) from error
    write_stdout("".join(f"{escape_log_line(line)}\n" for line in lines))
    return EXIT_PASSED if verification.passed else EXIT_FAILED
