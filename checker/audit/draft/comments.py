"""The comments that a draft adds, and the notes that it lists for the user."""

from dataclasses import dataclass, field
from typing import NamedTuple

from checker.audit.reading.occurrences import Occurrence
from checker.documents.tex.tokens import TexToken
from checker.syntax.errors import SourceLocation


class Note(NamedTuple):
    """A point for the user to settle, at a `location` in the original document."""

    location: SourceLocation
    message: str


@dataclass(eq=False)
class DraftComment:
    """One statement to insert before `anchor`, or at the end of the document if that is None.

    `source` is the formula that it comes from, and `reason` says why it is added. With `is_annotation`, it applies to
    the formula at `anchor`, and has none itself.
    """

    anchor: TexToken | None
    text: str
    reason: str = ""
    source: Occurrence | None = None
    is_annotation: bool = False

    @property
    def keyword(self) -> str:
        return self.text.split()[0]


@dataclass(eq=False)
class TheoremDraft:
    """The comments of the theorem `name`, from `start`, at the occurrence `start_index`, to `end`.

    `occurrences` are its displays, and `final_comments` those of its `comments` that stand at its end.
    """

    name: str
    start: TexToken | None
    start_index: int
    end: TexToken | None = None
    has_step: bool = False
    occurrences: list[Occurrence] = field(default_factory=list)
    comments: list[DraftComment] = field(default_factory=list)
    final_comments: list[DraftComment] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)

    def get_all_comments(self) -> list[DraftComment]:
        """Returns its comments between `theorem` and `end`."""
        return [DraftComment(self.start, f"theorem {self.name}"), *self.comments, DraftComment(self.end, "end")]

    def remove_annotation(self, occurrence: Occurrence) -> None:
        """Removes the comment that applies to `occurrence`, if it has one."""
        self.comments = [item for item in self.comments if not (item.is_annotation and item.source is occurrence)]

    def annotate_formula(self, occurrence: Occurrence, text: str, reason: str = "") -> None:
        """Makes `text` the comment that applies to `occurrence`, for this `reason`."""
        self.remove_annotation(occurrence)
        self.comments.append(DraftComment(occurrence.formula.opener, text, reason, occurrence, True))

    def skip_formula(self, occurrence: Occurrence, reason: str) -> None:
        """Leaves `occurrence` neither assumed nor checked. A display gets a `skip` that gives `reason`."""
        self.remove_annotation(occurrence)
        if occurrence.formula.is_display:
            self.annotate_formula(occurrence, f"skip  # {' '.join(reason.split())}")
