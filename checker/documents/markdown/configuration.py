"""Reads what a page's front matter and scripts say about its mathematics: the dialect, and macros."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from pathlib import PurePath

from checker.documents.markdown.excerpts import Excerpt
from checker.documents.tex.tokens import TexToken
from checker.syntax.lexer.tokens import SourceText


class Dialect(Enum):
    """The dialects that print the same source differently."""

    MYST = auto()  # a line that starts with `%` is a comment
    KRAMDOWN = auto()  # `$$ $$` within a line of text is inline
    POSSIBLY_KRAMDOWN = auto()
    OTHER = auto()


_MYST_SYNTAX = re.compile(
    r"^[ \t]*(?:`{3,}|:{3,})\{(?:math|note|admonition|code-cell|prf:\w+)\}|\{(?:math|eq)\}`|^\([\w:-]+\)=$"
    r"|^(?:jupytext|kernelspec|myst):",
    re.MULTILINE,
)
_PANDOC_SYNTAX = re.compile(r"^(?:format|output|header-includes|documentclass|marp):|^:::|\{#eq[-:]", re.MULTILINE)
_JEKYLL_SYNTAX = re.compile(
    r"^(?:layout|permalink|nav_order|use_?math(?:jax)?):|\{%-? *(?:raw|include|highlight)\b|\{: *[.#]"
    r"|\w \$\$\\?[A-Za-z]+\$\$",
    re.MULTILINE,
)
_MACRO_ENTRY = re.compile(
    r"""(?<![\w\\])(?P<backslash>\\{0,2})(?P<name>[A-Za-z]+)["']?[ \t]*:\s*(?:\[\s*|macro:[ \t]*)?"""
    r"""(?:"(?P<double>(?:\\.|[^"\\\n])*)"|'(?P<single>[^'\n]*)'|(?P<plain>\\[^\n]*))"""
)
_MACRO_TABLE = re.compile(r"\b(?:macros|math)[\"']?\s*:", re.IGNORECASE)


def detect_dialect(page: SourceText) -> Dialect:
    """Returns the dialect that the file name and the syntax of `page` indicate."""
    path = PurePath(page.start.file)
    if path.suffix.lower() not in (".md", ".markdown"):
        return Dialect.OTHER
    if _MYST_SYNTAX.search(page.text):
        return Dialect.MYST
    if not page.text.startswith("---") or _PANDOC_SYNTAX.search(page.text):
        return Dialect.OTHER
    if "_posts" in path.parts or _JEKYLL_SYNTAX.search(page.text):
        return Dialect.KRAMDOWN
    return Dialect.POSSIBLY_KRAMDOWN


def extract_macro_definitions(excerpt: Excerpt, is_script: bool) -> Iterator[list[TexToken]]:
    """Yields a `\\def` for each entry of a MyST, MathJax or KaTeX macro table in `excerpt`.

    `excerpt` is JavaScript if `is_script`, and otherwise YAML, in which single quotes have no escapes.
    """
    table = _MACRO_TABLE.search(excerpt.text)
    if not table:
        return
    for entry in _MACRO_ENTRY.finditer(excerpt.text, table.end()):
        body = entry["double"] or entry["single"] or entry["plain"] or ""
        if is_script or entry["double"]:
            body = body.replace("\\\\", "\\")
        if entry["backslash"] or "\\" in body and "command{" not in body:
            parameter_count = max(map(int, re.findall(r"#([1-9])", body)), default=0)
            parameters = "".join(f"#{number}" for number in range(1, parameter_count + 1))
            definition = f"\\def\\{entry['name']}{parameters}{{{body}}}"
            offsets = [excerpt.offsets[entry.start()]] * len(definition)
            yield Excerpt(excerpt.page, definition, offsets).tokenize()
