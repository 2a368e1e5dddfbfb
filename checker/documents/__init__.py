"""Finds statements in LaTeX, Markdown and notebooks. The expression grammar is that of `checker.syntax`."""

from collections.abc import Sequence
from pathlib import Path

from checker.documents.formats import Document
from checker.documents.items import DirectiveComment, ScanError
from checker.documents.reader import DocumentReader
from checker.documents.tex.project import may_load_files
from checker.documents.tex.tokens import DIRECTIVE_PREFIX, DocumentLimitError
from checker.syntax import Error, Loader, Source
from checker.syntax.errors import ReadError, SourceLocation
from checker.syntax.files import get_unsaved_content
from checker.syntax.source import DOCUMENT_SUFFIXES as SUFFIXES

__all__ = ["SUFFIXES", "is_annotated", "load_document"]


def load_document(path: str | Path, loader: Loader, macro_paths: Sequence[Path] = ()) -> Source:
    """Returns the document at `path`, read with the macros in `macro_paths`. Bad input is in `Source.errors`."""
    path = Path(path)
    try:
        document = Document(path, macro_paths)
    except ReadError as error:
        return loader.make_failed_source(path, error)
    builder = loader.create_builder(path)
    reader = DocumentReader(builder, document.interpreter)
    try:
        reader.read_items(document.scan_items())
    except DocumentLimitError as error:
        builder.errors.append(error.to_error(SourceLocation(str(path), 1, 1)))
    if not reader.is_annotated:
        advice = f"`stepcheck draft {path}` writes a copy with them filled in"
        builder.errors.append(Error(str(path), 1, 1, f"this document has no `stepcheck:` comment; {advice}"))
    source = builder.build_source(document.text)
    pages = (*document.pages, *document.interpreter.project.sources.values())
    source.texts = {(page.start.file, page.start.cell): page.text for page in pages}
    source.displays = reader.displays
    source.comments = tuple(reader.comments)
    return source


def is_annotated(path: str | Path) -> bool:
    """Returns whether the document at `path`, or a file that it loads, has a `stepcheck:` comment.

    A document counts too if it has the prefix of one and cannot be scanned, so that its error is reported.
    """
    path = Path(path)
    try:
        content = get_unsaved_content(path)
        text = (path.read_bytes() if content is None else content).decode("latin-1")
    except OSError:
        return False
    if "stepcheck" not in text.lower() and not (path.suffix.lower() == ".tex" and may_load_files(text)):
        return False
    has_prefix = DIRECTIVE_PREFIX.search(text) is not None
    try:
        return any(
            isinstance(item, DirectiveComment) or (has_prefix and isinstance(item, ScanError) and item.is_fatal)
            for item in Document(path).scan_items()
        )
    except ReadError:
        return has_prefix
