"""Reads an annotated copy with the reader of `check`, and traces each statement and error to its cause."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from itertools import tee
from pathlib import Path
from typing import NamedTuple

from checker.audit.draft.comments import DraftComment, TheoremDraft
from checker.audit.draft.insertion import encode_copy, place_comments
from checker.audit.reading.occurrences import Occurrence
from checker.documents.formats import Document
from checker.documents.items import Formula
from checker.documents.markdown.notebook import read_cells
from checker.documents.reader import DocumentReader
from checker.documents.tex.interpreter import TexInterpreter
from checker.documents.tex.project import Project
from checker.kernel.statements import Assume, Claim, Origin, Theorem
from checker.kernel.terms import Term
from checker.syntax import Error, Loader
from checker.syntax.errors import SourceLocation
from checker.syntax.files import decode_text
from checker.syntax.lexer.tokens import SourceText


class Trace(NamedTuple):
    """What produced a statement or an error: a `comment`, or else the last formula that starts before it.

    `location` is in the original document. `theorem` is None for text in another file or before every theorem.
    """

    location: SourceLocation
    theorem: TheoremDraft | None = None
    comment: DraftComment | None = None
    occurrence: Occurrence | None = None


class TracedFormula(NamedTuple):
    formula: Term
    trace: Trace
    is_ambiguous: bool = False


class ReadBack:
    """The copy of `document` with `preamble` and `theorems`, as `check` reads it if it is saved at `path`."""

    def __init__(
        self, document: Document, path: Path, preamble: Sequence[DraftComment], theorems: Sequence[TheoremDraft]
    ) -> None:
        self._owners = {comment: theorem for theorem in theorems for comment in theorem.get_all_comments()}
        self._formulas: dict[int | None, list[tuple[int, TheoremDraft, Occurrence]]] = defaultdict(list)  # by cell
        for theorem in theorems:
            for occurrence in theorem.occurrences:
                opener = occurrence.formula.opener
                self._formulas[opener.page.start.cell].append((opener.offset, theorem, occurrence))
        pages = place_comments(document, [*preamble, *self._owners])
        self._pages = {annotated.page.start.cell: annotated for annotated in pages}
        self._path = path
        self.data = encode_copy(document, pages)
        annotated_document = _replace_content(document, path, self.data)
        self._line_starts = {page.start.cell: _find_line_starts(page.text) for page in annotated_document.pages}
        builder = Loader().create_builder(path)
        reader = DocumentReader(builder, annotated_document.interpreter)
        items, scanned_items = tee(annotated_document.scan_items())  # lazily, since a comment may define a macro
        reader.read_items(items)
        self.formulas = [item for item in scanned_items if isinstance(item, Formula)]
        self.displays = reader.displays
        self.source = builder.build_source(annotated_document.text)

    def trace_location(self, origin: Origin | Error) -> Trace:
        """Returns the cause of the text at `origin` in the copy."""
        if origin.file != str(self._path) or origin.cell not in self._pages:
            return Trace(SourceLocation(origin.file, origin.line, origin.column, origin.cell))
        annotated = self._pages[origin.cell]
        source = annotated.find_source(self._line_starts[origin.cell][origin.line - 1] + origin.column - 1)
        if isinstance(source, DraftComment):
            anchor = source.source.formula.opener if source.source else source.anchor
            location = anchor.location if anchor else annotated.page.get_location(len(annotated.page.text))
            return Trace(location, self._owners.get(source), source)
        formulas, location = self._formulas[origin.cell], annotated.page.get_location(source)
        if count := bisect_right(formulas, source, key=lambda entry: entry[0]):
            _, theorem, occurrence = formulas[count - 1]
            return Trace(location, theorem, None, occurrence)
        return Trace(location)

    def _get_statements(self, theorem: TheoremDraft) -> Iterator[Assume | Claim]:
        """Yields the claims and the explicit assumptions of `theorem`."""
        for block in self.source.module.body:
            if isinstance(block, Theorem) and block.name == theorem.name:
                for statement in block.body:
                    if isinstance(statement, Claim) or (isinstance(statement, Assume) and not statement.implicit):
                        yield statement

    def get_formulas(self, theorem: TheoremDraft, kind: type[Assume | Claim]) -> list[TracedFormula]:
        """Returns the formulas of the statements of `kind` in `theorem`, less the reasons that rows give."""
        return [
            TracedFormula(
                statement.formula, self.trace_location(statement.origin), statement in self.source.ambiguities
            )
            for statement in self._get_statements(theorem)
            if isinstance(statement, kind) and statement not in self.source.reasons
        ]


def _find_line_starts(text: str) -> list[int]:
    return [0, *(index + 1 for index, character in enumerate(text) if character == "\n")]


def _replace_content(document: Document, path: Path, data: bytes) -> Document:
    """Returns `document` as it would be opened if the file at `path` contained `data`."""
    result, project = copy(document), Project(path)
    project.encoding = document.encoding
    result.path, result.data, result.interpreter = path, data, TexInterpreter(project)
    result.text = decode_text(data, path, document.encoding)
    if document.suffix == ".ipynb":
        result.pages = read_cells(result.text, str(path))
    else:
        result.pages = [SourceText(result.text, SourceLocation(str(path), 1, 1))]
    return result
