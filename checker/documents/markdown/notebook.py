"""Extracts the cells of a Jupyter notebook that print as text."""

import json
import re
from typing import Any

from checker.syntax.errors import ReadError, SourceLocation
from checker.syntax.lexer.tokens import SourceText
from checker.syntax.limits import MAX_FILE_BYTES

MAX_NOTEBOOK_BYTES = 500_000_000  # outputs and attachments included; the text cells have the limit of any other file

_CELL_MAGIC = re.compile(r"\s*%%(latex|markdown|html)\b")


class NotebookCell(SourceText):
    """The source of a cell. `language` is `latex`, `html`, `rst` or `markdown`."""

    def __init__(self, text: str, start: SourceLocation, language: str) -> None:
        super().__init__(text, start)
        self.language = language


def read_cells(text: str, file: str) -> list[SourceText]:
    """Returns the text cells of the notebook `text`, numbered from 1 among all its cells.

    Raises ReadError, located in `file`, if it is not a notebook or has more than `MAX_FILE_BYTES` characters of text.
    """
    cells: list[SourceText] = []
    try:
        for number, cell in enumerate(json.loads(text)["cells"], 1):
            source = re.sub(r"\r\n?", "\n", "".join(cell["source"]))
            if language := _get_language(cell, source):
                cells.append(NotebookCell(source, SourceLocation(file, 1, 1, number), language))
    except json.JSONDecodeError as error:
        location = SourceLocation(file, error.lineno, error.colno)
        raise ReadError(f"this notebook is not valid JSON: {error.msg}", location) from None
    except AttributeError, KeyError, TypeError, ValueError, RecursionError:
        raise ReadError("this is not a Jupyter notebook of format 4: it needs `cells` with a `source` each") from None
    if sum(len(cell.text) for cell in cells) > MAX_FILE_BYTES:
        raise ReadError(f"the text cells of {file} have more than {MAX_FILE_BYTES:,} characters")
    return cells


def _get_language(cell: dict[str, Any], source: str) -> str | None:
    """Returns the markup language of `cell`, whose text is `source`, or None if it is code."""
    if cell["cell_type"] == "markdown":
        return "markdown"
    if cell["cell_type"] != "raw":
        magic = _CELL_MAGIC.match(source)
        return magic[1] if magic else None
    metadata = cell.get("metadata", {})
    match (metadata.get("raw_mimetype") or metadata.get("format") or "").rpartition("/")[2].lower():
        case "latex" | "x-latex" | "tex" | "pdf":
            return "latex"
        case "restructuredtext" | "x-rst" | "rst":
            return "rst"
        case "html":
            return "html"
        case "x-python" | "python":
            return None
    return "markdown"
