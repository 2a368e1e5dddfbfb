"""Placeholders that carry layout and words through the expression lexer, which knows only mathematics."""

from dataclasses import dataclass, field
from enum import Enum, auto

from checker.documents.tex.tokens import TexToken
from checker.syntax.errors import FatalReadError

_FIRST_CODE_POINT = 0xF0000  # the two private-use planes
MAX_MARKERS = 130_000
TEXT_PUNCTUATION = "<text>"  # the text of a bracket or a punctuation mark that stands in `\\text`


class NoteKind(Enum):
    """Where a note is attached."""

    MARGIN = auto()  # a footnote, a margin note or a tag
    RELATION = auto()  # above or below a relation
    TERM = auto()  # above or below a term


@dataclass
class Note:
    """The TeX tokens of a note, and of the term that it annotates."""

    kind: NoteKind
    content: list[TexToken]
    subject: list[TexToken] = field(default_factory=list)


@dataclass
class Marker:
    """One placeholder. `kind`, `text` and `raw` are those of the token that replaces it.

    The kinds are `space`, `gap`, `column`, `break`, `prose`, `block`, `end_block`, `error` and those of the language.
    A `break` has the `labels` and `notes` of the row that it ends.
    """

    kind: str
    text: str = ""
    raw: str = ""
    labels: list[str] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)


class MarkerTable:
    """Assigns each marker of one display a private-use character."""

    def __init__(self) -> None:
        self._markers: dict[str, Marker] = {}

    def add_marker(self, marker: Marker, origin: TexToken) -> TexToken:
        """Returns a TeX token for `marker`, at the location of `origin`."""
        if len(self._markers) >= MAX_MARKERS:
            raise FatalReadError(f"this display has more than {MAX_MARKERS:,} rows, columns and words", origin.location)
        character = chr(_FIRST_CODE_POINT + len(self._markers))
        self._markers[character] = marker
        return TexToken(character, origin.page, origin.offset)

    def get_marker(self, text: str) -> Marker | None:
        """Returns the marker whose character is `text`, if there is one."""
        return self._markers.get(text)


def is_reserved(text: str) -> bool:
    """Returns whether `text` is a character of the range that markers use."""
    return len(text) == 1 and ord(text) >= _FIRST_CODE_POINT
