"""Opens a LaTeX document, a Markdown document or a notebook."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from checker.documents.items import Formula, Item
from checker.documents.markdown.notebook import MAX_NOTEBOOK_BYTES, read_cells
from checker.documents.tex.interpreter import TexInterpreter
from checker.documents.tex.project import Project
from checker.documents.tex.prose import has_relation
from checker.documents.tex.tokens import TexToken, join_tokens, tokenize_tex
from checker.syntax.errors import ReadError, SourceLocation
from checker.syntax.files import DEFAULT_ENCODING, decode_text, read_bytes
from checker.syntax.lexer.tokens import SourceText
from checker.syntax.limits import MAX_FILE_BYTES
lazy from checker.documents.markdown.scanner import scan_pages

_LEADING_OPERATOR = re.compile(r"(?:[\s&]|\\q?quad)*([-+]|\\times\b|\\cdot\b)")
# Not `>`, which may close an inner product, nor a sign that is a script, as in `x^+`.
_TRAILING_OPERATOR = re.compile(r"(?<![_^\s\\])\s*([-+=<]|\\times|\\cdot|\\[lg]eq?)\s*$")
_TRAILING_PUNCTUATION = re.compile(r"(?<!\\right)(?<!\\)[.,;]\s*$")
_SUFFIX_TOKEN_COUNT = 5


class Document:
    """The document at `path`. Raises ReadError if it cannot be read, decoded or, for a notebook, parsed.

    `data` is its original bytes. `text` is `data` decoded from `encoding`, with `\\n` line ends and no byte order mark.
    The macros of the TeX sources `macro_paths` are defined before it is scanned.
    """

    def __init__(self, path: Path, macro_paths: Sequence[Path] = ()) -> None:
        self.path, self.suffix = path, path.suffix.lower()
        self.data = read_bytes(path, MAX_NOTEBOOK_BYTES if self.suffix == ".ipynb" else MAX_FILE_BYTES)
        project = Project(path)
        self.encoding = project.find_encoding(self.data) if self.suffix == ".tex" else DEFAULT_ENCODING
        project.encoding = self.encoding
        self.text = decode_text(self.data, path, self.encoding)
        self.interpreter = TexInterpreter(project)
        if self.suffix == ".ipynb":
            self.pages = read_cells(self.text, str(path))
        else:
            self.pages = [SourceText(self.text, SourceLocation(str(path), 1, 1))]
        start = TexToken("", SourceText("", SourceLocation(str(path), 1, 1)), 0, 0, True)
        for macro_path in macro_paths:
            self.interpreter.load_macros(os.path.relpath(macro_path.resolve(), path.parent.resolve()), start)

    @property
    def newline(self) -> str:
        """The first line end of the file, or `\\n` if it has none."""
        match = re.search(rb"\r\n?|\n", self.data)
        return match[0].decode() if match else "\n"

    def scan_items(self) -> Iterator[Item]:
        """Yields the document's items. Adjacent displays are joined if one of them is incomplete by itself."""
        pending: Formula | None = None
        for item in self._scan_source():
            if pending and isinstance(item, Formula) and (joined := _join_displays(pending, item)):
                pending = joined
                continue
            if pending:
                yield pending
            pending = item if isinstance(item, Formula) and item.is_display else None
            if not pending:
                yield item
        if pending:
            yield pending

    def _scan_source(self) -> Iterator[Item]:
        if self.suffix == ".tex":
            return self.interpreter.scan_tokens(tokenize_tex(self.pages[0]))
        return scan_pages(self.pages, self.interpreter)


def _join_displays(first: Formula, second: Formula) -> Formula | None:
    """Returns `first` extended by `second`, or None if each is a display of its own."""
    if not second.is_display or second.preceding_text.strip():
        return None
    error = first.error or second.error
    ending = join_tokens(first.tokens[-_SUFFIX_TOKEN_COUNT:])
    if not _TRAILING_OPERATOR.search(ending):
        operator = _LEADING_OPERATOR.match(join_tokens(second.tokens))
        if not operator or _TRAILING_PUNCTUATION.search(ending):
            return None
        if operator[1] == "-" and has_relation(second.tokens):
            return None
        if operator[1] == "+" and has_relation(second.tokens):
            message = "this display may continue the previous one or stand alone; join them, or remove the leading `+`"
            error = error or ReadError(message, second.opener.location)
    first.tokens.extend([*second.opener.synthesize_tokens(r"\\"), *second.tokens])
    return first._replace(error=error)
