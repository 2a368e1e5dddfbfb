"""Finds the documents under the paths that a user gives, and reads each with the macros of its project."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from checker.audit.reading.context import scan_document
from checker.audit.reading.reader import DocumentReading, read_items
from checker.documents.formats import Document
from checker.documents.items import Item, ScanError
from checker.documents.tex.project import is_main_source
from checker.documents.tex.tokens import TexToken
from checker.driver.results import Problem
from checker.driver.settings import SettingsError, load_settings
from checker.driver.sources import find_candidate_files, is_document
from checker.syntax.errors import ReadError, SourceLocation
from checker.syntax.source import DOCUMENT_SUFFIXES


@dataclass(frozen=True)
class AuditedSource:
    """A `document` with its `items` and their `reading`. `main_file` supplies the macros of a chapter."""

    document: Document
    items: list[Item]
    reading: DocumentReading
    main_file: str
    input_paths: tuple[Path, ...]
    errors: tuple[Problem, ...]
    has_invalid_context: bool


def find_documents(paths: Iterable[str | Path]) -> Iterator[Path | Problem]:
    """Yields the documents under `paths`, main files before the chapters that they may load, and the errors."""
    for path in map(Path, paths):
        if not os.path.isdir(path):
            suffixes = ", ".join(DOCUMENT_SUFFIXES)
            yield path if is_document(path) else Problem(str(path), 0, 0, f"`audit` reads documents: {suffixes}")
        elif documents := [each for each in find_candidate_files(path) if is_document(each)]:
            yield from sorted(documents, key=_is_chapter)
        else:
            yield Problem(str(path), 0, 0, "this directory contains no document")


def _is_chapter(path: Path) -> bool:
    """Returns whether the file at `path` is LaTeX that is no document by itself."""
    try:
        return path.suffix.lower() == ".tex" and not is_main_source(Document(path).text)
    except ReadError:
        return False


def load_source(path: Path, context_path: Path | None = None) -> AuditedSource:
    """Returns the document at `path`, read under the file at `context_path`. Raises ReadError if unreadable."""
    try:
        document = Document(path, load_settings(path).macros)
    except SettingsError as error:
        raise ReadError(
            error.error.message, SourceLocation(error.error.file, error.error.line, error.error.column)
        ) from None
    project = document.interpreter.project
    main_file = project.find_main_file() if document.suffix == ".tex" and not is_main_source(document.text) else ""
    if main_file:
        document.interpreter.load_macros(main_file, TexToken(main_file, document.pages[0], 0))
    items, context = scan_document(document, context_path)
    errors = [*context.errors]
    errors += [
        item.error.to_error(item.token.location) for item in items if isinstance(item, ScanError) and item.is_fatal
    ]
    loaded_paths = [] if main_file else list(project.sources)
    return AuditedSource(
        document,
        items,
        read_items(items, context),
        main_file,
        (path, *loaded_paths, *([context_path] if context_path else [])),
        tuple(Problem.from_location(error, error.message) for error in errors),
        bool(context.errors),
    )
