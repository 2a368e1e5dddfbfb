"""The `--trace` log. Searches run concurrently, so each one's lines are buffered and written as one block."""

import sys
from contextlib import suppress

from checker.escapes import escape_log_line
from checker.kernel.statements import Origin


class Trace:
    """The buffered log of one search, about `subject` at `origin`. Unless it `is_enabled`, it discards every line."""

    def __init__(self, is_enabled: bool, origin: Origin, subject: str) -> None:
        self._is_enabled = is_enabled
        self._origin = origin
        self._subject = subject
        self._lines: list[str] = []

    def add_line(self, text: str) -> None:
        if self._is_enabled:
            self._lines.append(f"  {text}")

    def flush(self) -> None:
        """Writes the buffered lines to standard error under their location, with control characters escaped."""
        if not self._lines:
            return
        lines = [f"{format_location(self._origin)}: {self._subject}", *self._lines]
        self._lines = []
        with suppress(OSError):  # an unwritable trace does not affect the verdicts
            sys.stderr.write("".join(f"{escape_log_line(line)}\n" for line in lines))
            sys.stderr.flush()


def format_location(origin: Origin) -> str:
    """Returns FILE:LINE:COLUMN for `origin`, with the cell if the file is a notebook."""
    cell = "" if origin.cell is None else f"cell {origin.cell}:"
    return f"{origin.file}:{cell}{origin.line}:{origin.column}"
