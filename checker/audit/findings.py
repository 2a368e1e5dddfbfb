"""The results of an audit: immutable data, which every report format reads."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from checker.driver.results import Example, Problem
from checker.kernel.terms import Term
from checker.syntax.errors import SourceLocation

type AuditVerdict = Literal["premise", "proved", "conditional", "likely_error", "unknown"]

VERDICTS: tuple[AuditVerdict, ...] = ("likely_error", "conditional", "proved", "unknown", "premise")


class Citation(NamedTuple):
    """A formula of the document. `text` is its source, or the words that state it.

    `formula` is None if it has a subterm that was not read.
    """

    location: SourceLocation
    text: str
    formula: Term | None = None


@dataclass(frozen=True)
class SourceRepair:
    """An edit of this `kind`, after which a link says `formula` and is certified.

    `old` and `new` are the source around the edit, before and after it. If `location` is set, replacing the `removed`
    text there by `inserted` makes the edit; otherwise it is inside a macro, and `old` and `new` are expanded.
    """

    kind: str
    formula: Term = field(repr=False)
    old: str
    new: str
    location: SourceLocation | None = None
    removed: str = ""
    inserted: str = ""


@dataclass(frozen=True)
class Finding:
    """The verdict of one link, whose relation is at `location` and whose source is `text`.

    Its proof `uses` formulas of the document. A `conditional` one also needs the `assumptions`, which the document
    does not state here, and `rests_on` claims that are not proved. `formula` is None if a subterm was not read.
    """

    location: SourceLocation
    verdict: AuditVerdict
    text: str
    formula: Term | None = field(default=None, repr=False)
    uses: tuple[Citation, ...] = ()
    assumptions: tuple[Term, ...] = ()
    rests_on: tuple[Citation, ...] = ()
    repair: SourceRepair | None = None
    counterexample: Example | None = field(default=None, repr=False)
    note: str = ""
    is_continuation: bool = False  # its left side is the right side of the finding before it

    @property
    def file(self) -> str:
        return self.location.file

    @property
    def line(self) -> int:
        return self.location.line


@dataclass(frozen=True)
class AuditedDisplay:
    """A display at `location`, in the section `section`. `reason` says why it was not read in full, if so."""

    location: SourceLocation
    section: str
    text: str
    findings: tuple[Finding, ...]
    reason: str = ""


@dataclass(frozen=True, eq=False)
class AuditResults:
    """`paths` are the audited documents, and `input_paths` all the files that were read."""

    paths: tuple[str, ...]
    displays: tuple[AuditedDisplay, ...]
    errors: tuple[Problem, ...] = ()
    input_paths: tuple[str, ...] = ()
    seconds: float = 0.0

    @property
    def steps(self) -> tuple[Finding, ...]:
        """The finding of each link that was read, in source order."""
        return tuple(finding for display in self.displays for finding in display.findings)

    @property
    def likely_errors(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.steps if finding.verdict == "likely_error")

    @property
    def unread_displays(self) -> tuple[AuditedDisplay, ...]:
        return tuple(display for display in self.displays if display.reason)

    @property
    def verdict_counts(self) -> dict[AuditVerdict, int]:
        counts = Counter(finding.verdict for finding in self.steps)
        return {verdict: counts[verdict] for verdict in VERDICTS}

    @property
    def passed(self) -> bool:
        """Whether every file was read, and no link is a likely error."""
        return not self.status

    @property
    def status(self) -> int:
        """The exit status of the command."""
        return 2 if self.errors else int(bool(self.likely_errors))
