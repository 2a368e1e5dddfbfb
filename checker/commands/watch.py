"""`--watch`: repeats a check whenever an input file changes."""

import gc
import os
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple, NoReturn

from checker.commands.streams import write_stderr, write_stdout
from checker.driver.settings import list_settings_paths
from checker.driver.sources import find_candidate_files

POLL_SECONDS = 0.15
DEBOUNCE_SECONDS = 0.05  # lets an editor finish writing
CLEAR_SCREEN = "\x1b[H\x1b[2J"


class FileState(NamedTuple):
    modified_ns: int
    size: int


type Snapshot = dict[str, FileState | None]  # by path; None for a missing file


def watch_files(run_check: Callable[[], set[str]], paths: list[str], output_paths: list[str]) -> NoReturn:
    """Calls `run_check`, and again whenever a file under `paths`, or one whose path it returned, changes.

    Changes to `output_paths` are ignored.
    """
    input_paths: set[str] = set()
    while True:
        before = _take_snapshot(paths, input_paths, output_paths)
        start_ns = time.time_ns()
        if sys.stdout.isatty():
            write_stdout(CLEAR_SCREEN)
        input_paths = run_check()
        checked = _get_checked_snapshot(before, _take_snapshot(paths, input_paths, output_paths), start_ns)
        gc.collect()  # automatic collections are rare in the command's process
        write_stderr("Watching for changes; press Ctrl-C to stop.")
        while _take_snapshot(paths, input_paths, output_paths) == checked:
            time.sleep(POLL_SECONDS)
        time.sleep(DEBOUNCE_SECONDS)


def _get_checked_snapshot(before: Snapshot, after: Snapshot, start_ns: int) -> Snapshot:
    """Returns the state that each file of `after` had at `start_ns`, when the check started and `before` was taken.

    A newly discovered input that was modified during the check gets None, so that it counts as changed.
    """
    checked: Snapshot = {}
    for path, state in after.items():
        if path in before:
            checked[path] = before[path]
        elif state and state.modified_ns < start_ns:
            checked[path] = state
        else:
            checked[path] = None
    return checked


def _take_snapshot(paths: list[str], input_paths: set[str], output_paths: Iterable[str]) -> Snapshot:
    """Returns the state of the sources and settings of `paths` and of `input_paths`, excluding `output_paths`."""
    watched_paths = set(input_paths)
    for path in paths:
        watched_paths.update(map(str, list_settings_paths(path)))
        watched_paths.update(map(str, find_candidate_files(Path(path))) if os.path.isdir(path) else [path])
    excluded_paths = set(map(os.path.realpath, output_paths))
    return {path: _get_file_state(path) for path in watched_paths if os.path.realpath(path) not in excluded_paths}


def _get_file_state(path: str) -> FileState | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return FileState(status.st_mtime_ns, status.st_size)
