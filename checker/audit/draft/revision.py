"""Revises the planned comments until `check` can read the copy."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from checker.audit.draft.comments import DraftComment, Note, TheoremDraft
from checker.audit.draft.readback import ReadBack, Trace
from checker.audit.reading.occurrences import Occurrence
from checker.documents.formats import Document
from checker.documents.items import ScanError
from checker.documents.tex.tokens import TexToken
from checker.kernel.statements import Assume
from checker.syntax import show
from checker.syntax.errors import ReadError, SourceLocation

MAX_REVISIONS = 50  # each reads the whole copy


def get_position(location: SourceLocation) -> tuple[int, int, int]:
    """Returns a key that orders `location` among those of its document."""
    return location.cell or 0, location.line, location.column


class Reviser:
    """Edits `theorems`, the plan for the copy of `document` at `path`. `scan_errors` are those of `document`."""

    def __init__(
        self, document: Document, path: Path, theorems: list[TheoremDraft], scan_errors: Sequence[ScanError]
    ) -> None:
        self.document, self.path, self.theorems = document, path, theorems
        self.scan_errors = {error.error.location or error.token.location: error.token for error in scan_errors}

    def revise_copy(self, preamble: Sequence[DraftComment]) -> ReadBack:
        """Returns the first reading that needs no revision. Raises ReadError if an error has no repair."""
        for _ in range(MAX_REVISIONS):
            copy = ReadBack(self.document, self.path, preamble, self.theorems)
            if not copy.source.errors:
                return copy
            self._repair_errors(copy)
        raise ReadError(f"the comments are still inconsistent after {MAX_REVISIONS} revisions; draft a shorter part")

    def _repair_errors(self, copy: ReadBack) -> None:
        """Removes the causes of the errors of `copy`, except those that an earlier error may have caused."""
        incomplete: set[TheoremDraft] = set()
        repaired: set[DraftComment | Occurrence | None] = set()
        for error in copy.source.errors:
            trace = copy.trace_location(error)
            message = error.message.partition("; the steps below")[0]
            theorem, cause = trace.theorem, trace.comment or trace.occurrence
            if token := self.scan_errors.get(trace.location):
                is_repaired = self._truncate_theorem(token, message)
            elif theorem in incomplete or (cause and cause in repaired):
                continue
            else:
                is_repaired = theorem is not None and self._repair_error(theorem, trace, message)
            if not is_repaired and not repaired:
                raise ReadError(f"`check` would reject the copy, so none is written: {message}", trace.location)
            repaired.add(cause)
            if theorem and (token or not trace.occurrence or "the steps below" in error.message):
                incomplete.add(theorem)

    def _repair_error(self, theorem: TheoremDraft, trace: Trace, message: str) -> bool:
        """Removes from `theorem` what `trace` blames for the error `message`, and returns whether that was possible."""
        comment, occurrence = trace.comment, trace.occurrence
        if comment and not comment.is_annotation:
            if comment not in theorem.comments:
                return False
            theorem.comments.remove(comment)
            theorem.notes.append(Note(trace.location, f"omitted `{comment.text}`: {message}"))
            return True
        occurrence = comment.source if comment else occurrence
        annotation = _find_annotation(theorem, occurrence)
        if not occurrence or (annotation.keyword == "skip" if annotation else not occurrence.formula.is_display):
            return False
        theorem.skip_formula(occurrence, message)
        theorem.notes.append(Note(trace.location, f"neither assumed nor checked: {message}"))
        return True

    def _truncate_theorem(self, token: TexToken, message: str) -> bool:
        """Ends the theorem around the unreadable text at `token` before it, and returns whether there is one."""
        position = get_position(token.location)

        def is_before(anchor: TexToken | None) -> bool:
            return anchor is not None and get_position(anchor.location) < position

        for theorem in self.theorems:
            if is_before(theorem.start) and not is_before(theorem.end) and theorem.end is not token:
                theorem.end = token
                theorem.comments = [comment for comment in theorem.comments if is_before(comment.anchor)]
                theorem.notes.append(Note(token.location, f"the rest of this passage is not checked: {message}"))
                return True
        return False


def _find_annotation(theorem: TheoremDraft, occurrence: Occurrence | None) -> DraftComment | None:
    return next((item for item in theorem.comments if item.is_annotation and item.source is occurrence), None)


def list_premises(copy: ReadBack, theorems: Sequence[TheoremDraft]) -> Iterator[Note]:
    """Yields a note for each assumption and definition that the reader finds in `copy`, with the reason for it."""
    for theorem in theorems:
        for formula, trace, _ in copy.get_formulas(theorem, Assume):
            comment = trace.comment or _find_annotation(theorem, trace.occurrence)
            reason = comment.reason if comment else "the display marks it as one"
            yield Note(trace.location, f"assumed `{show(formula, 'ascii')}`: {reason}")
    for definition in copy.source.definitions:
        trace = copy.trace_location(definition.origin)
        reason = trace.comment.reason if trace.comment else "the formula marks it as a definition"
        yield Note(trace.location, f"defined `{definition.name}`: {reason}")
