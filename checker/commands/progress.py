"""Progress messages on standard error."""

import sys
import time
from typing import Self

from checker.commands.streams import write_stderr

TERMINAL_DELAY_SECONDS = 0.7
TERMINAL_INTERVAL_SECONDS = 0.1
LOG_INTERVAL_SECONDS = 10.0
ERASE_TO_END_OF_LINE = "\x1b[K"


class ProgressLine:
    """A rate-limited message: one redrawn line on a terminal, and separate lines in a log.

    As a context manager, it erases the terminal line on exit.
    """

    def __init__(self) -> None:
        self._is_terminal = sys.stderr.isatty()
        self._start_time = time.monotonic()
        self._next_time = self._start_time + (TERMINAL_DELAY_SECONDS if self._is_terminal else LOG_INTERVAL_SECONDS)
        self._is_drawn = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_drawn:
            write_stderr(f"\r{ERASE_TO_END_OF_LINE}", end="")

    def show_message(self, message: str) -> None:
        """Shows `message`, unless the interval since the start or the previous message has not elapsed."""
        now = time.monotonic()
        if now < self._next_time:
            return
        if self._is_terminal:
            write_stderr(f"\r{message}{ERASE_TO_END_OF_LINE}", end="")
            self._next_time, self._is_drawn = now + TERMINAL_INTERVAL_SECONDS, True
        else:
            write_stderr(message)
            self._next_time = now + LOG_INTERVAL_SECONDS

    def show_permanent_line(self, message: str) -> None:
        """Writes `message` on a line that stays, if the run has been long enough to show progress."""
        if time.monotonic() > self._start_time + LOG_INTERVAL_SECONDS:
            write_stderr(f"\r{message}{ERASE_TO_END_OF_LINE}" if self._is_drawn else message)

    def show_step_count(self, decided_count: int, total_count: int) -> None:
        """Shows that `decided_count` of `total_count` steps have a verdict."""
        elapsed_seconds = time.monotonic() - self._start_time
        self.show_message(f"checked {decided_count} of {total_count} steps in {elapsed_seconds:.0f} s")
