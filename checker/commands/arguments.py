"""The command-line arguments that several subcommands share."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from checker.commands import UsageError
from checker.driver.check import Options
from checker.driver.settings import SettingsError, load_settings


def add_paths_argument(parser: ArgumentParser) -> None:
    """Adds the positional input paths to `parser`."""
    parser.add_argument(
        "paths",
        nargs="+",
        metavar="PATH",
        help="a proof file, a LaTeX or Markdown document, a notebook, or a directory",
    )


def add_search_arguments(parser: ArgumentParser) -> None:
    """Adds to `parser` the options of the proof search, which `build_search_options` reads."""
    parser.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="THEOREM[:LABEL]",
        help="check only this theorem or step, and its dependencies; may be repeated",
    )
    add_worker_arguments(parser)


def add_worker_arguments(parser: ArgumentParser) -> None:
    """Adds to `parser` the options for the timeout, the workers and the cache."""
    parser.add_argument(
        "--timeout",
        type=float,
        metavar="SECONDS",
        help=f"CPU time for each step (default: {Options.timeout:g})",
    )
    parser.add_argument("--jobs", type=int, metavar="N", help="worker processes (default: one per core, up to 8)")
    parser.add_argument("--no-cache", action="store_true", help="neither read nor write the cache")


def build_search_options(arguments: Namespace) -> Options:
    """Returns the project's settings for `arguments.paths`, overridden by the options that `arguments` has.

    Raises `UsageError` for invalid settings, or a value out of range.
    """
    given = vars(arguments)
    overrides = {name: given.get(name) for name in ("timeout", "jobs", "require_certified", "trace")}
    try:
        options = load_settings(*given.get("paths", ())).build_options(only=tuple(given.get("only", ())), **overrides)
    except (SettingsError, ValueError) as error:
        raise UsageError(str(error)) from error
    return replace(options, cache=None) if arguments.no_cache else options
