"""Source locations, and the errors that reading a source can give."""

from dataclasses import dataclass
from typing import NamedTuple
lazy from difflib import get_close_matches

_MIN_NAME_SIMILARITY = 0.7


class SourceLocation(NamedTuple):
    """Lines and columns count from 1. In a notebook, `line` is within `cell`."""

    file: str
    line: int
    column: int
    cell: int | None = None


@dataclass(frozen=True)
class Error:
    """The location and the cause of input that cannot be read."""

    file: str
    line: int
    column: int
    message: str
    cell: int | None = None

    def __str__(self) -> str:
        cell = "" if self.cell is None else f"cell {self.cell}:"
        return f"{self.file}:{cell}{self.line}:{self.column}: {self.message}"


class ReadError(Exception):
    """Aborts the reading of one statement."""

    def __init__(self, message: str, location: SourceLocation | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.location = location

    def to_error(self, default_location: SourceLocation) -> Error:
        """Return the error to report, at `default_location` if this exception has no location."""
        location = self.location or default_location
        return Error(location.file, location.line, location.column, self.message, location.cell)


class FatalReadError(ReadError):
    """An error at which the parser does not backtrack over bars: an ambiguity, or input past a limit."""


def make_ambiguity_error(first: str, second: str, location: SourceLocation) -> FatalReadError:
    """Return the error for text at `location` that has the two readings `first` and `second`."""
    return FatalReadError(
        f"this is ambiguous: it may mean `{first}` or `{second}`; write the one that you mean", location
    )


def suggest_name(name: str, candidates: list[str]) -> str:
    """Return a message suffix that suggests the one of `candidates` nearest to `name`, or "" if none is near."""
    matches = get_close_matches(name, candidates, n=1, cutoff=_MIN_NAME_SIMILARITY)
    if not matches:
        matches = [candidate for candidate in candidates if candidate.lower() == name.lower()]
    return f"; did you mean `{matches[0]}`?" if matches else ""
