"""Inserts comments into a document, and leaves every other byte and the printed text as they are."""

import codecs
import json
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from checker.audit.draft.comments import DraftComment
from checker.documents.formats import Document
from checker.documents.markdown.notebook import NotebookCell
from checker.syntax.lexer.tokens import SourceText

_LINE_END = re.compile(r"\r\n?|\n")
_JSON_SEPARATORS = re.compile(r"[\s,:]*")
_CONTAINER_PREFIX = re.compile(r"(?:[ \t>]|(?:[-+*:]|\d+[.)])[ \t])*")
# A line that is no paragraph text, so that a comment cannot be appended to it.
_STRUCTURAL_LINE = re.compile(
    r"[ \t>]*($|#{1,6}\s|```|~~~|:::|:[\w-]+:|!!!|\?\?\?|\{[%{:]|\||%|([-=*_+] *)+$|</?(div|p|details|d-|script)\b)"
    r"|.*(\$\$|\\\]|\\end\{\w+\*?\}|\\|\)=|\{#[^{}]*\}|\$\$ *\(.*\))\s*$"
)
_BLOCK_OPENER = re.compile(r"#{1,6}\s|```|~~~|:::|\||[^\n]*\n[ \t>]*(=+|-+)[ \t]*(\n|\Z)")
_BLOCK_ATTRIBUTE = re.compile(r"[ \t>]*(\(\S+\)=|\{[:#.][^{}]*\})\s*")
_RAW_LATEX_FENCE = re.compile(r"(?ms)^[ \t>]*(`{3,}|~{3,}|:{3,}) *(\{=(la)?tex\}|\{raw\} +latex).*?^[ \t>]*\1")


class Insertion(NamedTuple):
    """`text` to insert at `offset` of a page. `comment` is the statement that it contains, if any."""

    offset: int
    text: str
    comment: DraftComment | None = None


class AnnotatedPage:
    """The `insertions` into `page`, in order. Maps offsets of the annotated text back to their source."""

    def __init__(self, page: SourceText, insertions: list[Insertion]) -> None:
        self.page, self.insertions = page, insertions
        self._shifts = [0, *accumulate(len(insertion.text) for insertion in insertions)]
        self._starts = [insertion.offset + shift for insertion, shift in zip(insertions, self._shifts, strict=False)]

    def find_source(self, offset: int) -> DraftComment | int:
        """Returns the comment at `offset` of the annotated text, or else the corresponding offset in `page`."""
        count = bisect_right(self._starts, offset)
        if count and offset < self._starts[count - 1] + len((insertion := self.insertions[count - 1]).text):
            return insertion.comment or insertion.offset
        return offset - self._shifts[count]


def place_comments(document: Document, comments: Sequence[DraftComment]) -> list[AnnotatedPage]:
    """Returns each page of `document` with the insertions for those of `comments` that are anchored in it."""
    last_page = document.pages[-1]
    end = last_page.text.rfind(r"\end{document}") if document.suffix == ".tex" else -1
    groups: dict[SourceText, dict[int, list[DraftComment]]] = defaultdict(lambda: defaultdict(list))
    for comment in comments:
        if comment.anchor:
            groups[comment.anchor.page][comment.anchor.offset].append(comment)
        else:
            groups[last_page][end if end >= 0 else len(last_page.text)].append(comment)
    pages = []
    for page in document.pages:
        is_latex = document.suffix == ".tex" or (isinstance(page, NotebookCell) and page.language == "latex")
        latex_spans = [range(*match.span()) for match in _RAW_LATEX_FENCE.finditer(page.text)]
        insertions: list[Insertion] = []
        for offset, group in sorted(groups[page].items()):
            group.sort(key=lambda comment: comment.is_annotation)
            if is_latex or any(offset in span for span in latex_spans):
                insertions += _place_in_latex(page.text, offset, group)
            else:
                insertions += _place_in_markdown(page.text, offset, group)
        pages.append(AnnotatedPage(page, sorted(insertions, key=lambda insertion: insertion.offset)))
    return pages


def _get_line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def _get_previous_line(text: str, line_start: int) -> str:
    """Returns the line of `text` before the one at `line_start`, or "" if there is none."""
    return text[_get_line_start(text, line_start - 1) : line_start - 1] if line_start else ""


def _place_in_latex(text: str, offset: int, comments: list[DraftComment]) -> Iterator[Insertion]:
    """Yields a `%` line for each of `comments` at `offset` of `text`. A line break replaces only a space."""
    prefix = text[_get_line_start(text, offset) : offset]
    if prefix.strip() and (prefix.endswith(" ") or offset == len(text)):
        yield Insertion(offset, "\n")
    indent = "" if prefix.strip() else prefix
    for comment in comments:
        yield Insertion(offset, f"% stepcheck: {comment.text}\n{indent}", comment)


def _format_html_comment(comment: DraftComment) -> str:
    return f"<!-- stepcheck: {re.sub('-{2,}', '-', comment.text.replace('<!-', '< !-'))} -->"


def _place_in_markdown(text: str, offset: int, comments: list[DraftComment]) -> Iterator[Insertion]:
    """Yields an HTML comment for each of `comments`, before `offset` of `text`.

    A comment at the start of a line would interrupt a paragraph, so there it is appended to the text before it.
    """
    line_start = _get_line_start(text, offset)
    prefix, previous_line = text[line_start:offset], _get_previous_line(text, line_start)
    if offset == len(text):
        yield Insertion(offset, "\n\n" if prefix else "\n")
        yield from (Insertion(offset, _format_html_comment(comment) + "\n", comment) for comment in comments)
        return
    if prefix.lstrip(" >").startswith("|"):  # a statement with a `|` would split the cell, so it precedes the table
        table_start = line_start
        while (line := _get_previous_line(text, table_start)).lstrip(" >").startswith("|"):
            table_start -= len(line) + 1
        statements = [comment for comment in comments if not comment.is_annotation]
        yield from _place_before_block(text, text.index("|", table_start), statements)
        comments = [comment for comment in comments if comment.is_annotation]
    if not _CONTAINER_PREFIX.fullmatch(prefix):
        is_after_marker = re.fullmatch(r"[ >]*#+\s+", prefix)
        offset = offset if is_after_marker else line_start + len(prefix.rstrip())
    elif (
        prefix.strip(" \t>")
        or prefix.count(">") > previous_line[: len(prefix)].count(">")
        or _STRUCTURAL_LINE.match(previous_line)
        or _BLOCK_OPENER.match(text, offset)
    ):
        yield from _place_before_block(text, offset, comments)
        return
    else:
        offset = line_start - 1 - len(previous_line) + len(previous_line.rstrip())
    yield from (Insertion(offset, _format_html_comment(comment), comment) for comment in comments)


def _place_before_block(text: str, offset: int, comments: list[DraftComment]) -> Iterator[Insertion]:
    """Yields a line for each of `comments` before the block at `offset` of `text`, and before its attributes."""
    line_start = _get_line_start(text, offset)
    prefix = text[line_start:offset]
    while _BLOCK_ATTRIBUTE.fullmatch(line := _get_previous_line(text, line_start)) and line.startswith(prefix):
        line_start -= len(line) + 1
    offset, indent = line_start + len(prefix), re.sub(r"[^>\t]", " ", prefix)
    yield from (Insertion(offset, f"{_format_html_comment(comment)}\n{indent}", comment) for comment in comments)
    if comments and prefix == indent and not line.strip(" \t>"):  # kramdown needs the blank line before a display
        yield Insertion(offset, f"\n{indent}")


def encode_copy(document: Document, pages: Sequence[AnnotatedPage]) -> bytes:
    """Returns the bytes of `document` with the insertions of `pages`, in its own encoding and line ends."""
    data = document.data.removeprefix(codecs.BOM_UTF8)
    byte_order_mark = document.data[: len(document.data) - len(data)]
    if document.suffix == ".ipynb":
        return byte_order_mark + _annotate_notebook(data.decode(), pages).encode()
    # Latin-1 maps each byte to one character, so the bytes between the insertions are copied and never encoded.
    return byte_order_mark + _splice_text(data.decode("latin-1"), pages[0], document.encoding).encode("latin-1")


def _splice_text(source: str, annotated: AnnotatedPage, encoding: str | None = None) -> str:
    """Returns `source`, the page of `annotated` with its original line ends, with the insertions.

    With `encoding`, each character of `source` and of the result is one byte of that encoding.
    """

    def convert_text(text: str) -> str:
        return text.encode(encoding, "replace").decode("latin-1") if encoding else text

    line_ends = list(_LINE_END.finditer(source))
    line_starts = [0, *(match.end() for match in line_ends)]
    parts, position = [], 0
    for offset, text, _ in annotated.insertions:
        line_index = annotated.page.get_location(offset).line - 1
        prefix = annotated.page.text[_get_line_start(annotated.page.text, offset) : offset]
        end = line_starts[line_index] + len(convert_text(prefix))
        newline = line_ends[min(line_index, len(line_ends) - 1)][0] if line_ends else "\n"
        parts += [source[position:end], convert_text(text.replace("\n", newline))]
        position = end
    return "".join(parts) + source[position:]


def _find_json_children(text: str, start: int) -> Iterator[slice]:
    """Yields the span of each element, or of each key and value, of the JSON container at `start` of `text`."""
    decoder, position = json.JSONDecoder(), start + 1
    while separators := _JSON_SEPARATORS.match(text, position):
        if text[separators.end()] in "]}":
            return
        _, position = decoder.raw_decode(text, separators.end())
        yield slice(separators.end(), position)


def _find_json_member(text: str, start: int, key: str) -> slice:
    """Returns the span of the value of `key` in the JSON object at `start` of `text`."""
    spans = list(_find_json_children(text, start))
    return {json.loads(text[name]): value for name, value in zip(spans[::2], spans[1::2], strict=True)}[key]


def _annotate_notebook(text: str, pages: Sequence[AnnotatedPage]) -> str:
    """Returns the notebook `text` in which only the `source` of each cell with insertions is rewritten."""
    cells = list(_find_json_children(text, _find_json_member(text, text.index("{"), "cells").start))
    is_ascii = text.isascii()
    parts, position = [], 0
    for annotated in pages:
        if not annotated.insertions or not (number := annotated.page.start.cell):
            continue
        span = _find_json_member(text, cells[number - 1].start, "source")
        literal = text[span]
        source = _splice_text("".join(json.loads(literal)), annotated)
        if layout := re.fullmatch(r"(?s)\[(\s*).*?(\s*)\]", literal):
            lines = (json.dumps(line, ensure_ascii=is_ascii) for line in re.findall(r"[^\n]*\n|[^\n]+", source))
            literal = f"[{layout[1]}{f',{layout[1]}'.join(lines)}{layout[2]}]"
        else:
            literal = json.dumps(source, ensure_ascii=is_ascii)
        parts += [text[position : span.start], literal]
        position = span.stop
    return "".join(parts) + text[position:]
