"""Writes a copy of a document with `stepcheck:` comments that state what its audit inferred.

`planner` plans the comments, `insertion` places them, and `revision` removes those that the reader of `check` rejects.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from checker.audit.draft.comments import DraftComment, Note
from checker.audit.draft.planner import DraftPlanner
from checker.audit.draft.readback import ReadBack
from checker.audit.draft.revision import Reviser, get_position, list_premises
from checker.audit.reading.links import Role
from checker.audit.session import AuditSession
from checker.audit.sources import load_source
from checker.documents.formats import Document
from checker.documents.items import DirectiveComment, Formula, Item, ScanError
from checker.documents.tex.macros import format_definition
from checker.documents.tex.tokens import TexToken
from checker.driver.check import ProgressCallback
from checker.driver.options import Options
from checker.kernel.statements import Claim
from checker.syntax.errors import ReadError


class Draft(NamedTuple):
    """The bytes of an annotated copy, the points to settle in source order, and the files that were read."""

    data: bytes
    notes: list[Note]
    read_display_count: int
    display_count: int
    input_paths: tuple[Path, ...]


def draft_document(
    path: Path,
    output_path: Path | None = None,
    options: Options | None = None,
    on_progress: ProgressCallback | None = None,
) -> Draft:
    """Returns the annotated copy of the document at `path`, to be saved at `output_path` or else beside it.

    `options` and `on_progress` are those of its audit.
    Raises ReadError if the document is unreadable, is annotated or has no step, or if `check` would reject the copy.
    """
    source = load_source(path)
    document, items, main_file = source.document, source.items, source.main_file
    project = document.interpreter.project
    _validate_items(items)
    for link in source.reading.links:
        link.role = Role.CONCLUSION if link.role is Role.QUOTED else link.role  # a copy assumes no conclusion
    with AuditSession(options or Options(cache=None), on_progress) as session:
        _, outcomes = session.audit_source(source, None, includes_inline_conclusions=True)
    planner = DraftPlanner(source, outcomes)
    planner.plan_theorems()
    theorems = planner.theorems
    if not theorems:
        loaded_names = [] if main_file else [loaded.name for loaded in project.sources if loaded.suffix == ".tex"]
        raise _make_no_step_error(planner.notes, loaded_names)
    copy_path, preamble = path, []
    if output_path and output_path.resolve().parent != path.resolve().parent:
        copy_path = output_path.with_name(path.name)
        preamble = [DraftComment(theorems[0].start, text) for text in _format_loaded_macros(document)]
    elif main_file:
        preamble = [DraftComment(TexToken(main_file, document.pages[0], 0), f'macros "{main_file}"')]
    scan_errors = [item for item in items if isinstance(item, ScanError)]
    copy = Reviser(document, copy_path, theorems, scan_errors).revise_copy(preamble)
    _compare_formulas(items, path, copy, copy_path)
    notes = [*planner.notes, *(note for theorem in theorems for note in theorem.notes)]
    if not any(copy.get_formulas(theorem, Claim) for theorem in theorems):
        raise _make_no_step_error(notes, [])
    notes += list_premises(copy, theorems)
    notes = sorted(dict.fromkeys(notes), key=lambda note: get_position(note.location))
    shown = {comment.source for theorem in theorems for comment in theorem.comments if comment.keyword == "show"}
    read_count = copy.displays.checked + sum(occurrence.formula.is_display for occurrence in shown if occurrence)
    return Draft(copy.data, notes, read_count, sum(copy.displays), (path, *project.sources))


def _validate_items(items: Sequence[Item]) -> None:
    """Raises ReadError if `items` has a `stepcheck:` comment or a fatal error."""
    for item in items:
        if isinstance(item, DirectiveComment):
            location = next((token.location for line in item.lines for token in line.tokens), None)
            raise ReadError("this document already has `stepcheck:` comments", location)
        if isinstance(item, ScanError) and item.is_fatal:
            raise ReadError(item.error.message, item.error.location or item.token.location)


def _make_no_step_error(notes: Sequence[Note], loaded_names: Sequence[str]) -> ReadError:
    """Returns the error for a document with no readable step, with the last of `notes` and the files that it loads."""
    message = "no display here is a readable step of a derivation"
    if loaded_names:
        message += f"; it loads {', '.join(loaded_names)}: draft each of those"
    if notes:
        return ReadError(f"{message}; {notes[-1].message}", notes[-1].location)
    return ReadError(message)


def _format_loaded_macros(document: Document) -> list[str]:
    """Returns the definitions of the macros that `document` uses from other files, for a copy in another directory."""
    pages = document.interpreter.project.sources.values()
    return [
        " ".join(format_definition(name, macro).split())
        for name, macro in document.interpreter.macros.used_macros.items()
        if any(token.page in pages for token in macro.body)
    ]


def _compare_formulas(items: Sequence[Item], path: Path, copy: ReadBack, copy_path: Path) -> None:
    """Raises ReadError unless `copy`, at `copy_path`, has as many formulas as the `items` of the file at `path`."""
    expected = [item for item in items if isinstance(item, Formula) and item.opener.location.file == str(path)]
    actual = [formula for formula in copy.formulas if formula.opener.location.file == str(copy_path)]
    if len(actual) != len(expected):
        changed = (old for old, new in zip(expected, actual, strict=False) if len(old.tokens) != len(new.tokens))
        location = next((formula.opener.location for formula in changed), None)
        message = (
            f"a comment would change the formulas: expected {len(expected)}, got {len(actual)}; no copy is written"
        )
        raise ReadError(message, location)
