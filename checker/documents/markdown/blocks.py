"""Configures markdown-it's block parser for the union of the supported dialects."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.fence import make_fence_rule
from markdown_it.token import Token
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin
from mdit_py_plugins.myst_blocks import myst_block_plugin

from checker.documents.markdown.excerpts import Excerpt
from checker.documents.markdown.fences import is_container_info
from checker.documents.markdown.inline import DIRECTIVE_OPENER, DISPLAY_OPENER, CloserIndex, Span, SpanState, parse_span

MAX_BLOCK_DEPTH = 60  # markdown-it levels; a list takes two

_INDENTED_CONTAINER = re.compile(r"(!!!|\?\?\?\+?|===[+!]*(?= +\")) *[\w\"]")
# Quarto prints this in no format. With `when-format` or a like attribute, it prints in some.
_HIDDEN_DIV = re.compile(
    r":::+\s*(\{(?:\s*[.#][\w-]+)*?\s*\.content-hidden(?:\s+[.#][\w-]+)*\s*\}|content-hidden)[\s:]*"
)
_SETEXT_UNDERLINE = re.compile(r"(=+|-+)\s*")
_INTERRUPTED_BLOCKS = ["paragraph", "reference", "blockquote", "list"]
_parse_colon_fence = make_fence_rule(markers=(":",))


class Paragraph(NamedTuple):
    """Text without its container prefixes, and the spans in it. `heading_level` is 0 unless it is a heading."""

    excerpt: Excerpt
    spans: list[Span]
    heading_level: int = 0


class BlockTree:
    """The markdown-it tokens of `excerpt`, and the means to map their lines back to the page."""

    def __init__(self, excerpt: Excerpt) -> None:
        self.excerpt = excerpt
        self.closers = CloserIndex(excerpt.text)
        self.tokens: list[Token] = []
        parser = _create_parser()
        self.state = StateBlock(excerpt.text, parser, {"tree": self}, self.tokens)
        parser.block.tokenize(self.state, 0, self.state.lineMax)

    def get_lines(self, start_line: int, end_line: int) -> Excerpt:
        """Returns the source from `start_line` up to `end_line`, without the final line break."""
        return self.excerpt[self.state.bMarks[start_line] : self.state.eMarks[end_line - 1]]

    def get_content(self, token: Token, start_line: int) -> Excerpt:
        """Returns the content of `token`, whose lines are suffixes of the source lines from `start_line` on."""

        def iterate_ranges() -> Iterator[tuple[int, int]]:
            for line, text in enumerate(token.content.removesuffix("\n").split("\n"), start_line):
                end = self.state.eMarks[line]
                start = end - len(text.lstrip(" "))
                # A tab that was partly consumed as indentation appears as spaces in `text`.
                while start > end - len(text) and self.excerpt.text[start - 1] in " \t":
                    start -= 1
                yield start, end + 1

        return self.excerpt.join_ranges(iterate_ranges() if token.content else ())

    def parse_line(self, line: int) -> Paragraph:
        """Returns the source line with index `line` as a paragraph."""
        return parse_paragraph(self.get_lines(line, line + 1))


def parse_paragraph(excerpt: Excerpt) -> Paragraph:
    """Returns `excerpt` with its spans, ignoring any block structure."""
    parser = _create_parser()
    state = SpanState(excerpt.text, parser, CloserIndex(excerpt.text), 0, len(excerpt.text))
    parser.inline.tokenize(state)
    return Paragraph(excerpt, state.spans)


@cache
def _create_parser() -> MarkdownIt:
    """Returns the shared parser.

    HTML blocks are parsed as paragraphs, since MathJax typesets the formulas in them and Pandoc reads their Markdown.
    """
    parser = MarkdownIt("commonmark", {"maxNesting": 2 * MAX_BLOCK_DEPTH})
    parser.enable("table").disable(["html_block", "lheading"])
    parser.use(front_matter_plugin).use(deflist_plugin).use(footnote_plugin).use(myst_block_plugin)
    rules = parser.block.ruler
    rules.before("front_matter", "depth_limit", _parse_too_deep_block)
    rules.before("fence", "colon_fence", _parse_colon_line, {"alt": _INTERRUPTED_BLOCKS})
    rules.before("fence", "indented_container", _parse_indented_container, {"alt": _INTERRUPTED_BLOCKS})
    rules.before("fence", "interruption", _is_interruption, {"alt": ["blockquote"]})
    rules.at("paragraph", _parse_paragraph_block)
    parser.inline.ruler.before("escape", "span", parse_span)
    parser.inline.ruler.enableOnly(["text", "span", "escape"])
    return parser


def _get_line_text(state: StateBlock, line: int) -> str:
    """Returns the text of `line` after its container prefix and indentation."""
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]


def _parse_too_deep_block(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    """Block rule that marks nesting beyond `MAX_BLOCK_DEPTH`, which markdown-it would discard silently."""
    if state.level < MAX_BLOCK_DEPTH:
        return False
    state.push("too_deep", "", 0).map = [start_line, end_line]
    state.line = end_line
    return True


def _parse_colon_line(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    """Block rule for `:::`.

    The markers of a container are ordinary text, so Pandoc's and MyST's different nesting rules do not matter.
    """
    text = _get_line_text(state, start_line)
    if not text.startswith(":::") or state.is_code_block(start_line):
        return False
    if silent or _HIDDEN_DIV.fullmatch(text) and _skip_hidden_div(state, start_line, end_line):
        return True
    return not is_container_info(text.lstrip(":")) and _parse_colon_fence(state, start_line, end_line, silent)


def _skip_hidden_div(state: StateBlock, start_line: int, end_line: int) -> bool:
    """Passes over the div that opens at `start_line`. Returns False if it is never closed, or holds an annotation."""
    depth = 0
    for line in range(start_line, end_line):
        text = _get_line_text(state, line)
        if DIRECTIVE_OPENER.search(text) or depth > MAX_BLOCK_DEPTH:
            break
        if text.startswith(":::"):
            depth += 1 if text.strip(": \t") else -1
        if not depth:
            state.line = line + 1
            return True
    return False


def _parse_indented_container(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    """Block rule for MkDocs admonitions and tabs. Unlike the `admon` plug-in, it continues after two blank lines."""
    if state.is_code_block(start_line) or not _INDENTED_CONTAINER.match(_get_line_text(state, start_line)):
        return False
    if not silent:
        state.push("container_open", "div", 1)
        state.push("inline", "", 0).map = [start_line, start_line + 1]
        outer_indent, state.blkIndent = state.blkIndent, state.sCount[start_line] + 4
        state.line = start_line + 1
        state.md.block.tokenize(state, state.line, end_line)
        state.blkIndent = outer_indent
        state.push("container_close", "div", -1)
    return True


def _is_interruption(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    """Terminator rule: a comment ends a blockquote or a table, and a display without cells ends a table."""
    if not silent:
        return False
    text = _get_line_text(state, start_line)
    is_display = state.parentType == "table" and bool(DISPLAY_OPENER.match(text)) and "|" not in text
    return is_display or text.startswith("<!--")


def _find_paragraph_end(state: StateBlock, line: int, end_line: int, is_comment: bool) -> int:
    """Returns the first line after `line` that does not continue its paragraph, or `end_line`.

    With `is_comment`, the paragraph starts with an HTML comment, and ends at a line that ends with `-->`.
    """
    terminators = state.md.block.ruler.getRules("paragraph")
    for next_line in range(line + 1, end_line):
        if state.isEmpty(next_line) or is_comment and _get_line_text(state, next_line - 1).rstrip().endswith("-->"):
            return next_line
        if state.sCount[next_line] < 0 or state.is_code_block(next_line):  # a lazy continuation line
            continue
        if _get_setext_level(state, next_line) or any(rule(state, next_line, end_line, True) for rule in terminators):
            return next_line
    return end_line


def _get_setext_level(state: StateBlock, line: int) -> int:
    """Returns the heading level that `line` gives to the paragraph above it, or 0 if it is no underline."""
    text = _get_line_text(state, line)
    if state.sCount[line] < state.blkIndent or not _SETEXT_UNDERLINE.fullmatch(text):
        return 0
    return 1 if text.startswith("=") else 2


def _parse_paragraph_block(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    """Block rule for a paragraph, which continues to the end of any display or comment that it opens.

    A row of a display that starts with `+`, `-` or `>` therefore starts no list or blockquote.
    """
    tree: BlockTree = state.env["tree"]
    start = state.bMarks[start_line] + state.tShift[start_line]
    inline_state = SpanState(state.src, state.md, tree.closers, start, state.eMarks[end_line - 1])
    is_comment = state.src.startswith("<!--", start)
    outer_type, state.parentType = state.parentType, "paragraph"
    last_line = start_line
    while True:
        state.line = _find_paragraph_end(state, last_line, end_line, is_comment)
        inline_state.posMax = state.eMarks[state.line - 1]
        state.md.inline.tokenize(inline_state)
        last_line = bisect_left(state.eMarks, inline_state.pos)
        if not state.line <= last_line < end_line:
            break
    state.parentType = outer_type

    ranges = [(start, state.eMarks[start_line] + 1)]
    ranges += [(state.bMarks[line], state.eMarks[line] + 1) for line in range(start_line + 1, state.line)]
    excerpt = tree.excerpt.join_ranges(ranges)
    spans = [_relocate_span(span, tree.excerpt, excerpt) for span in inline_state.spans]
    heading_level = _get_setext_level(state, state.line) if state.line < end_line and not is_comment else 0
    if heading_level:
        state.line += 1
    token = state.push("paragraph", "p", 0)
    token.map = [start_line, state.line]
    token.meta["paragraph"] = Paragraph(excerpt, spans, heading_level)
    return True


def _relocate_span(span: Span, source: Excerpt, target: Excerpt) -> Span:
    """Returns `span` with its indices into `source` converted to indices into `target`, a part of `source`."""

    def convert_index(index: int) -> int:
        return bisect_left(target.offsets, source.offsets[index]) if index < len(source.text) else len(target.text)

    return Span(span.kind, *map(convert_index, (span.start, span.content_start, span.content_end, span.end)))
