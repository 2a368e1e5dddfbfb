"""The subcommands. The module of each defines `add_arguments(parser)` and `run_command(arguments) -> int`."""

EXIT_PASSED = 0
EXIT_FAILED = 1
EXIT_ERROR = 2  # invalid options, unreadable input or unwritable output


class UsageError(Exception):
    """Terminates a subcommand with this message on standard error and the status `EXIT_ERROR`."""
