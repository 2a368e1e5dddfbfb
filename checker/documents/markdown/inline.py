"""markdown-it inline rules for formulas, comments, code spans and TeX definitions.

The plug-ins' math rules record no source positions, and let a currency sign capture the display after it. These rules
run on the source text itself, so each span has exact offsets and a display can extend past the end of its paragraph.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from enum import Enum, auto
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.common.html_re import close_tag, open_tag
from markdown_it.rules_inline import StateInline

from checker.documents.tex.definitions import DEFINITION_COMMANDS
from checker.documents.tex.names import DISPLAY_ENVIRONMENTS
from checker.documents.tex.tokens import DIRECTIVE_PREFIX

DIRECTIVE_OPENER = re.compile(rf"<!--+{DIRECTIVE_PREFIX.pattern}", re.IGNORECASE)
DISPLAY_OPENER = re.compile(
    rf"\$\$|(?<!\\)\\\[|\\\\\[(?![-\d.]+[a-z]{{2}}\])|\\begin\{{({'|'.join(map(re.escape, DISPLAY_ENVIRONMENTS))})\}}"
    r"|<script[^<>]*math/tex"
)
_TEMPLATE_TAGS = "katex|math|latex|equation|highlight|comment"
_CLOSER = re.compile(
    rf"(?P<directive>{DIRECTIVE_OPENER.pattern})|\\end\{{[A-Za-z]+\*?\}}|\\\\[\])]|\\[^`]|\$(?=\$)|`+|-->|</[a-z-]+>"
    rf"|\{{(?:%-?\s*end|\{{[<%]\s*/\s*)(?P<template>{_TEMPLATE_TAGS})\s*(?:-?%|[>%]\}})\}}|\{{:/(?:comment)?\}}",
    re.IGNORECASE,
)
_ENVIRONMENT_OPENER = re.compile(r"\\begin\{([A-Za-z]+\*?)\}")
_BRACKET_OPENER = re.compile(r"(\\\\?)([\[(])")
_COMMAND = re.compile(r"\\[A-Za-z]+")
_DEFINITION_TOKEN = re.compile(r"<!--|\\.|\n(?![ \t>]*\{)|[{}$<]")
_TEMPLATE_OPENER = re.compile(rf"\{{(?:%-?|\{{[<%])\s*({_TEMPLATE_TAGS})\b[^{{}}\n]*\}}\}}?|\{{::comment\}}")
_HTML_TAG = re.compile(f"{open_tag}|{close_tag}")
_TAG_NAME = re.compile(r"<(/?[A-Za-z][A-Za-z0-9-]*)")
_MATH_CLASS = re.compile(r"""\bclass=["'](?:[^"']* )?(?:math|equation)[ "']""")
_BACKTICKS = re.compile("`+")
_RAW_ATTRIBUTE = re.compile(r"\{=(?:la)?tex\}")
_DOLLAR_OR_ESCAPE = re.compile(r"\\.|\$+", re.DOTALL)
_WHOLE_ENVIRONMENT = re.compile(r"\s*\\begin\{([A-Za-z]+\*?)\}.*\\end\{\1\}\s*", re.DOTALL)
_BLANK_LINE = re.compile(r"\n[ \t>]*\n")
_LINE_END = re.compile(r"[ \t]*(\n|\Z)")
_MATH_CHARACTER = re.compile(r"[\\=<>&\u2190-\u22ff\u2a00-\u2aff]")
# Environments that MathJax typesets as a display when they are outside any delimiter.
_MATH_ENVIRONMENT = re.compile(r"(\w*matrix|d?array|[dr]*cases|alignedat|multlined|CD)\*?")
# Environments whose body is ordinary text.
_TEXT_ENVIRONMENT = re.compile(
    r"(document|proof|theorem|lemma|corollary|proposition|claim|definition|remark|example|exercise|solution|center"
    r"|quote|itemize|enumerate|subequations)\*?"
)
_CODE_ELEMENTS = frozenset({"code", "pre", "style", "textarea", "kbd", "samp"})
_CONTAINER_ELEMENTS = frozenset({"div", "details", "center", "section", "blockquote", "table", "figure", "aside"})


class SpanKind(Enum):
    """What a span of inline text is."""

    INLINE_FORMULA = auto()
    DISPLAY = auto()
    EMBEDDED_DISPLAY = auto()  # the body of a tag, which may have delimiters of its own
    LATEX = auto()
    COMMENT = auto()
    SCRIPT = auto()
    CODE = auto()
    CONTAINER_OPEN = auto()
    CONTAINER_CLOSE = auto()
    UNCLOSED = auto()
    AMBIGUOUS_CODE = auto()
    MATHML = auto()


class Span(NamedTuple):
    """Source indices of a construct, with and without its delimiters."""

    kind: SpanKind
    start: int
    content_start: int
    content_end: int
    end: int


class CloserIndex:
    """The positions of all closing delimiters in a text, so that unclosed openers cost no repeated search."""

    def __init__(self, text: str) -> None:
        self.ranges: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for match in _CLOSER.finditer(text):
            start, end = match.span()
            if match["directive"]:
                key = "directive"
            elif match[0] == "$":
                key, end = "$$", end + 1
            elif match[0].startswith("{"):
                key = match["template"] or "comment"
            else:
                key = match[0].lower() if match[0].startswith("<") else match[0]
            self.ranges[key].append((start, end))

    def find_closer(self, key: str, start: int, end: int) -> tuple[int, int] | None:
        """Returns the index range of the first closer `key` between `start` and `end`, if there is one."""
        ranges = self.ranges.get(key, [])
        index = bisect_left(ranges, (start, 0))
        return ranges[index] if index < len(ranges) and ranges[index][1] <= end else None

    def count_closers(self, key: str, start: int, end: int) -> int:
        """Returns the number of closers `key` that start between `start` and `end`."""
        ranges = self.ranges.get(key, [])
        return bisect_left(ranges, (end, 0)) - bisect_left(ranges, (start, 0))


class SpanState(StateInline):
    """Inline parser state from index `start` of `source`.

    `posMax` is the end of the paragraph. Displays and comments may extend to `container_end`.
    """

    def __init__(self, source: str, parser: MarkdownIt, closers: CloserIndex, start: int, container_end: int) -> None:
        super().__init__(source, parser, {}, [])
        self.closers = closers
        self.pos = self.start = start
        self.posMax = self.container_end = container_end
        self.spans: list[Span] = []

    def add_span(self, kind: SpanKind, content_start: int, closer: tuple[int, int] | None = None) -> bool:
        """Records a span from the current position to `closer`, or else to `content_start`. Returns True."""
        content_end, end = closer or (content_start, content_start)
        self.spans.append(Span(kind, self.pos, content_start, content_end, end))
        self.pos = end
        return True

    def find_closer(self, key: str, start: int, is_multiline: bool = False) -> tuple[int, int] | None:
        """Returns the first closer `key` after `start`: in the paragraph, or with `is_multiline` in the container."""
        return self.closers.find_closer(key, start, self.container_end if is_multiline else self.posMax)

    def find_formula_closer(self, key: str, start: int, is_multiline: bool = True) -> tuple[int, int] | None:
        """Like `find_closer`, but returns None if the formula would contain a `stepcheck:` comment."""
        closer = self.find_closer(key, start, is_multiline)
        if closer and self.closers.find_closer("directive", start, closer[0]):
            return None
        return closer

    def is_at_line_start(self) -> bool:
        """Returns whether only indentation and blockquote markers precede the current position on its line."""
        index = self.pos
        while index > self.start and self.src[index - 1] in " \t>":
            index -= 1
        return index == self.start or self.src[index - 1] == "\n"


def parse_span(state: StateInline, silent: bool) -> bool:
    """The inline rule: records the span at the position of `state`, and returns whether it consumed any text."""
    assert isinstance(state, SpanState) and not silent
    match state.src[state.pos]:
        case "$" if state.src.startswith("$$", state.pos):
            return _parse_double_dollar(state)
        case "$":
            return _parse_single_dollar(state)
        case "\\":
            return _parse_bracket(state) or _parse_environment(state) or _parse_definition(state)
        case "`":
            return _parse_code_span(state)
        case "<":
            return _parse_comment(state) or _parse_html_element(state)
        case "{":
            return _parse_template_tag(state)
    return False


def _parse_double_dollar(state: SpanState) -> bool:
    """Parses `$$ $$`. A display that opens in the middle of a line cannot contain a blank line."""
    start = state.pos + 2
    closer = state.find_formula_closer("$$", start)
    is_mid_line = not state.is_at_line_start() and not _LINE_END.match(state.src, start)
    if closer and is_mid_line and _BLANK_LINE.search(state.src, start, closer[0]):
        closer = None
    return state.add_span(SpanKind.DISPLAY if closer else SpanKind.UNCLOSED, start, closer)


def _find_dollars(state: SpanState, start: int) -> re.Match[str] | None:
    """Returns the next run of unescaped dollar signs in the paragraph from index `start`."""
    matches = _DOLLAR_OR_ESCAPE.finditer(state.src, start, state.posMax)
    return next((match for match in matches if match[0].startswith("$")), None)


def _parse_single_dollar(state: SpanState) -> bool:
    """Parses `$ $`, and GitHub's form with backticks. Returns False for a currency sign."""
    start = state.pos + 1
    dollars = _find_dollars(state, start)
    if not dollars:
        return False
    end = dollars.start()
    content = state.src[start:end]
    if len(content) > 2 and content[0] == content[-1] == "`" and "`" not in content[1:-1]:
        return state.add_span(SpanKind.INLINE_FORMULA, start + 1, (end - 1, end + 1))
    if DISPLAY_OPENER.match(content.lstrip()) and _WHOLE_ENVIRONMENT.fullmatch(content):
        return state.add_span(SpanKind.DISPLAY, start, (end, end + 1))
    if "`" in content or "<!--" in content or DISPLAY_OPENER.search(content) or _is_currency_sign(state, dollars):
        return False
    return state.add_span(SpanKind.INLINE_FORMULA, start, (end, end + 1))


def _is_currency_sign(state: SpanState, dollars: re.Match[str]) -> bool:
    """Returns whether the `$` at the position of `state` is text, given the next run of `dollars`."""
    first, last = state.src[state.pos + 1], state.src[dollars.start() - 1]
    previous, following = state.src[state.pos - 1 : state.pos], state.src[dollars.end() : dollars.end() + 1]
    if len(dollars[0]) == 2:  # either `$a$$b$`, or the opener of a display
        next_dollars = _find_dollars(state, dollars.end())
        return last.isspace() or not next_dollars or len(next_dollars[0]) != 1
    is_suffix = previous.isascii() and previous.isalnum()
    if first.isdigit() and following.isdigit() or is_suffix and first.isspace():
        return True
    resembles_price = first.isdigit() or first.isspace() or is_suffix
    return resembles_price and last.isspace() and (following == "\\" or following.isascii() and following.isalnum())


def _parse_bracket(state: SpanState) -> bool:
    """Parses `\\[ \\]` and `\\( \\)`, with one backslash or two."""
    opener = _BRACKET_OPENER.match(state.src, state.pos)
    if not opener:
        return False
    backslashes, bracket = opener.groups()
    if bracket == "(":
        closer = state.find_formula_closer(f"{backslashes})", opener.end(), is_multiline=False)
        if not closer or any(state.closers.find_closer(key, opener.end(), closer[0]) for key in ("$$", r"\]")):
            return False
        return state.add_span(SpanKind.INLINE_FORMULA, opener.end(), closer)
    closer = state.find_formula_closer(f"{backslashes}]", opener.end())
    if not closer:
        return state.add_span(SpanKind.UNCLOSED, opener.end())
    if backslashes == "\\" and not _MATH_CHARACTER.search(state.src, opener.end(), closer[0]):
        is_alone = state.is_at_line_start() and _LINE_END.match(state.src, closer[1])
        if not is_alone or not re.search(r"[+^_/]|\s-|^\s", state.src[opener.end() : closer[0]]):
            return False  # Markdown's escaped brackets, as in `\[1\]`
    return state.add_span(SpanKind.DISPLAY, opener.end(), closer)


def _parse_environment(state: SpanState) -> bool:
    """Parses a LaTeX environment. The body of a text environment is left to the other rules."""
    if state.src.startswith(r"\end{", state.pos):
        name = _TEXT_ENVIRONMENT.match(state.src, state.pos + len(r"\end{"))
        return name is not None and state.add_span(SpanKind.CONTAINER_CLOSE, name.end())
    opener = _ENVIRONMENT_OPENER.match(state.src, state.pos)
    if not opener:
        return False
    if _TEXT_ENVIRONMENT.fullmatch(opener[1]):
        return state.add_span(SpanKind.CONTAINER_OPEN, opener.end())
    is_display = opener[1] in DISPLAY_ENVIRONMENTS
    is_math = _MATH_ENVIRONMENT.fullmatch(opener[1])
    find_closer = state.find_formula_closer if is_display or is_math else state.find_closer
    closer = find_closer(f"\\end{{{opener[1]}}}", opener.end(), is_multiline=True)
    if not closer:
        return state.add_span(SpanKind.UNCLOSED, opener.end())
    if is_display:
        return state.add_span(SpanKind.DISPLAY, opener.end(), closer)
    _, end = closer
    return state.add_span(SpanKind.EMBEDDED_DISPLAY if is_math else SpanKind.LATEX, state.pos, (end, end))


def _parse_definition(state: SpanState) -> bool:
    """Parses a macro definition or `\\input` outside a formula, up to the first line end that is outside braces."""
    command = _COMMAND.match(state.src, state.pos)
    if not command or command[0] not in DEFINITION_COMMANDS and not state.src.startswith(r"\input{", state.pos):
        return False
    depth, end = 0, state.posMax
    for token in _DEFINITION_TOKEN.finditer(state.src, command.end(), state.posMax):
        if token[0] == "{":
            depth += 1
        elif token[0] == "}":
            depth -= 1
        elif token[0] == "<!--" or depth <= 0 and token[0] in "\n$<":
            end = token.start()
            break
    return state.add_span(SpanKind.LATEX, state.pos, (end, end))


def _parse_code_span(state: SpanState) -> bool:
    """Parses a code span, MyST's `math` role or Pandoc's raw LaTeX span. A stray backtick is consumed as text."""
    opener = _BACKTICKS.match(state.src, state.pos)
    assert opener
    start = opener.end()
    closer = state.find_closer(opener[0], start)
    if closer:
        content = state.src[start : closer[0]]
        if state.src.endswith("{math}", 0, state.pos):
            return state.add_span(SpanKind.INLINE_FORMULA, start, closer)
        if attribute := _RAW_ATTRIBUTE.match(state.src, closer[1]):
            return state.add_span(SpanKind.LATEX, start, (closer[0], attribute.end()))
        is_suspect = "\n" in content or state.src[state.pos - 1 : state.pos].isalnum()
        if not is_suspect or not (DISPLAY_OPENER.search(content) or DIRECTIVE_OPENER.search(content)):
            return state.add_span(SpanKind.CODE, start, closer)
        if state.closers.count_closers(opener[0], state.pos, state.posMax) % 2 == 0:
            return state.add_span(SpanKind.AMBIGUOUS_CODE if "\n" in content else SpanKind.CODE, start, closer)
    state.pos = start
    return True


def _parse_comment(state: SpanState) -> bool:
    """Parses an HTML comment. One that opens in the middle of a line ends in its paragraph, unless it is ours."""
    if not state.src.startswith("<!--", state.pos):
        return False
    start = state.pos + len("<!--")
    is_multiline = state.is_at_line_start() or bool(DIRECTIVE_OPENER.match(state.src, state.pos))
    closer = state.find_closer("-->", start, is_multiline)
    return state.add_span(SpanKind.COMMENT if closer else SpanKind.UNCLOSED, start, closer)


def _parse_html_element(state: SpanState) -> bool:
    """Parses an HTML tag, and the element's body too if that is code or mathematics."""
    tag = _HTML_TAG.match(state.src, state.pos, state.posMax)
    tag_name = _TAG_NAME.match(state.src, state.pos)
    if not tag or not tag_name or "$$" in tag[0] and not re.search("[\"']", tag[0]):
        return False
    name = tag_name[1].lower()
    kind = _classify_element(name, tag[0])
    if kind:
        is_multiline = name not in ("code", "kbd", "samp") or state.is_at_line_start()
        closer = state.find_closer(f"</{name}>", tag.end(), is_multiline)
        if closer and state.src.find(tag_name[0], tag.end(), closer[0]) < 0:  # else the closer is another element's
            return state.add_span(kind, tag.end(), closer)
        if kind in (SpanKind.EMBEDDED_DISPLAY, SpanKind.MATHML):
            return state.add_span(SpanKind.UNCLOSED, tag.end())
    if name.removeprefix("/") in _CONTAINER_ELEMENTS:
        return state.add_span(SpanKind.CONTAINER_CLOSE if name[0] == "/" else SpanKind.CONTAINER_OPEN, tag.end())
    state.pos = tag.end()
    return True


def _classify_element(name: str, tag: str) -> SpanKind | None:
    """Returns the kind of the element `name` with the start tag `tag`, or None if its body is Markdown."""
    is_display = "display" in tag or "block" in tag
    if name == "d-math" or name == "script" and "math/tex" in tag:
        return SpanKind.EMBEDDED_DISPLAY if is_display else SpanKind.INLINE_FORMULA
    if name == "script":
        return SpanKind.SCRIPT
    if name == "math" and is_display:
        return SpanKind.MATHML
    if _MATH_CLASS.search(tag) and (name in ("div", "p", "pre") or name == "span" and is_display):
        return SpanKind.EMBEDDED_DISPLAY
    return SpanKind.CODE if name in _CODE_ELEMENTS else None


def _parse_template_tag(state: SpanState) -> bool:
    """Parses a paired Liquid tag, Hugo shortcode or kramdown comment."""
    opener = _TEMPLATE_OPENER.match(state.src, state.pos)
    if not opener:
        return False
    name = opener[1] or "comment"
    if name in ("highlight", "comment"):
        closer = state.find_closer(name, opener.end(), is_multiline=True)
        return closer is not None and state.add_span(SpanKind.CODE, opener.end(), closer)
    closer = state.find_formula_closer(name, opener.end())
    if not closer:  # a lone `{{< katex >}}` only loads the renderer
        return False
    is_display = "display" in opener[0] or state.is_at_line_start() and _LINE_END.match(state.src, closer[1])
    if not is_display and DISPLAY_OPENER.search(state.src, opener.end(), closer[0]):
        return False
    return state.add_span(SpanKind.EMBEDDED_DISPLAY if is_display else SpanKind.INLINE_FORMULA, opener.end(), closer)
