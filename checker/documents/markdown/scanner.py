"""Converts the blocks of Markdown pages to document items."""

import re
from collections.abc import Iterable, Iterator

from markdown_it.token import Token

from checker.documents.items import Item, ScanError
from checker.documents.markdown.blocks import MAX_BLOCK_DEPTH, BlockTree, parse_paragraph
from checker.documents.markdown.configuration import Dialect, detect_dialect
from checker.documents.markdown.excerpts import Excerpt
from checker.documents.markdown.fences import FenceKind, classify_fence, get_label, split_equations, split_options
from checker.documents.markdown.inline import DIRECTIVE_OPENER, DISPLAY_OPENER
from checker.documents.markdown.notebook import NotebookCell
from checker.documents.markdown.paragraphs import RELATION, ParagraphScanner, make_error
from checker.documents.tex.interpreter import TexInterpreter
from checker.documents.tex.tokens import TexToken
from checker.syntax.lexer.tokens import SourceText

MAX_DIRECTIVE_DEPTH = 20

_YAML_START = re.compile(r"\s*(#|[\w\"'-][^\n:$]*:(\s|$)|\Z)")
_LIST_CODE_INDENT = 8  # Python-Markdown and Pandoc read less indentation as the text of a list item
_MATH_FENCE = re.compile(r"(```|~~~|:::)\{?math\b")
_RST_MATH = re.compile(r"\bmath::")


def scan_pages(pages: Iterable[SourceText], interpreter: TexInterpreter) -> Iterator[Item]:
    """Yields the items of `pages`, a Markdown file or a notebook's cells. `interpreter` expands their macros."""
    paragraphs = ParagraphScanner(interpreter)
    for page in pages:
        paragraphs.start_page(detect_dialect(page))
        for item in _scan_page(page, paragraphs):
            if isinstance(item, ScanError) and paragraphs.is_formula_requested:  # it may be the formula of an `assume`
                item = item._replace(hides_statements=True)
            yield item


def _scan_page(page: SourceText, paragraphs: ParagraphScanner) -> Iterator[Item]:
    """Yields the items of `page`, according to its markup language."""
    excerpt = Excerpt.from_page(page)
    match page.language if isinstance(page, NotebookCell) else "markdown":
        case "latex":
            yield from paragraphs.scan_latex(excerpt)
        case "html":
            yield from paragraphs.scan_paragraph(parse_paragraph(excerpt))
        case "rst":
            if directive := _RST_MATH.search(page.text):
                opener = excerpt.make_token(*directive.span())
                yield make_error("reStructuredText is not read; write this display in a Markdown cell", opener)
        case _:
            yield from BlockScanner(excerpt, paragraphs, 0).scan_blocks()


class BlockScanner:
    """Scans `excerpt`, which is a page or the body of a directive nested `depth` deep."""

    def __init__(self, excerpt: Excerpt, paragraphs: ParagraphScanner, depth: int) -> None:
        self.tree = BlockTree(excerpt)
        self.paragraphs = paragraphs
        self.depth = depth
        self.list_depth = 0

    def scan_blocks(self) -> Iterator[Item]:
        """Yields the items of all blocks, in source order."""
        scanned_line = -1  # the cells of a table row share a line, which is scanned once: a formula may contain `|`
        heading_level = 0
        for token in self.tree.tokens:
            start_line, end_line = token.map or (0, 0)
            match token.type:
                case "paragraph":
                    yield from self.paragraphs.scan_paragraph(token.meta["paragraph"])
                case "heading_open":
                    heading_level = len(token.markup)
                case "inline" | "myst_target" | "myst_block_break" if start_line != scanned_line:
                    paragraph = self.tree.parse_line(start_line)._replace(heading_level=heading_level)
                    scanned_line, heading_level = start_line, 0
                    yield from self.paragraphs.scan_paragraph(paragraph)
                case "list_item_open" | "dd_open":
                    self.list_depth += 1
                    self.paragraphs.add_prose("- ")
                case "list_item_close" | "dd_close":
                    self.list_depth -= 1
                case "fence":
                    yield from self._scan_fence(token, start_line, end_line)
                case "code_block":
                    yield from self._scan_indented_code(token, start_line)
                case "front_matter":
                    yield from self._scan_front_matter(start_line, end_line)
                case "myst_line_comment":
                    yield from self._scan_percent_lines(start_line, end_line)
                case "too_deep":
                    message = f"blocks are nested more than {MAX_BLOCK_DEPTH} levels deep"
                    yield make_error(message, self._get_line_token(start_line), is_fatal=True)

    def _get_line_token(self, line: int, marker: str = "") -> TexToken:
        """Returns a token at the first `marker` of the non-blank `line`, or else after its indentation."""
        excerpt = self.tree.get_lines(line, line + 1)
        start = excerpt.text.find(marker or excerpt.text.lstrip(" \t")[:1])
        return excerpt.make_token(start, start + max(len(marker), 1))

    def _scan_nested(self, body: Excerpt, opener: TexToken) -> Iterator[Item]:
        """Yields the items of the Markdown `body` of the block that starts at `opener`."""
        if self.depth >= MAX_DIRECTIVE_DEPTH:
            yield make_error(f"directives are nested more than {MAX_DIRECTIVE_DEPTH} deep", opener, is_fatal=True)
        else:
            yield from BlockScanner(body, self.paragraphs, self.depth + 1).scan_blocks()

    def _scan_front_matter(self, start_line: int, end_line: int) -> Iterator[Item]:
        """Defines the macros in front matter. Other text between two `---` lines is scanned as Markdown."""
        body = self.tree.get_lines(start_line + 1, end_line - 1)
        is_first_block = self.depth == 0 and body.page.start.cell in (None, 1)
        if is_first_block and _YAML_START.match(body.text) and not DIRECTIVE_OPENER.search(body.text):
            yield from self.paragraphs.scan_front_matter(body)
        else:
            yield from self._scan_nested(body, self._get_line_token(start_line))

    def _scan_percent_lines(self, start_line: int, end_line: int) -> Iterator[Item]:
        """Scans lines that start with `%`, which are a comment in MyST and text in every other dialect."""
        excerpt = self.tree.get_lines(start_line, end_line)
        if self.paragraphs.dialect is Dialect.MYST and not DIRECTIVE_OPENER.search(excerpt.text):
            return
        if display := DISPLAY_OPENER.search(excerpt.text):
            message = "a display after `%` is a comment in MyST and printed elsewhere; use `<!-- -->` or remove the `%`"
            opener = excerpt.make_token(*display.span())
            yield make_error(message, opener, is_fatal=bool(DIRECTIVE_OPENER.search(excerpt.text)))
        else:
            yield from self.paragraphs.scan_paragraph(parse_paragraph(excerpt))

    def _scan_indented_code(self, token: Token, start_line: int) -> Iterator[Item]:
        """Reports a display in the indented block `token` if some renderers do not take that block for code."""
        line = self.tree.get_lines(start_line, start_line + 1).text.expandtabs(4)
        is_list_text = self.list_depth > 0 and len(line) - len(line.lstrip()) < _LIST_CODE_INDENT * self.list_depth
        has_mathematics = any(pattern.search(token.content) for pattern in (DISPLAY_OPENER, _MATH_FENCE))
        has_directive = bool(DIRECTIVE_OPENER.search(token.content))
        if (has_mathematics or has_directive) and (is_list_text or self.paragraphs.container_depth > 0):
            message = "this indented block is code in some renderers and text in others; unindent it or fence it"
            yield make_error(message, self._get_line_token(start_line), is_fatal=has_directive)

    def _scan_fence(self, token: Token, start_line: int, end_line: int) -> Iterator[Item]:
        """Yields the items of the fenced block `token`, which spans the lines from `start_line` up to `end_line`."""
        opener = self._get_line_token(start_line, token.markup)
        body = self.tree.get_content(token, start_line + 1)
        first_line = self.tree.get_lines(start_line, start_line + 1)
        _, _, argument_text = token.info.partition("}")
        argument = first_line[len(first_line.text) - len(argument_text) :]
        options, _ = split_options(body.text)
        kind = classify_fence(token.info, body.text)
        match kind:
            case FenceKind.MATH | FenceKind.MATH_DIRECTIVE:
                content = body[len(options) :]
                if kind is FenceKind.MATH:
                    _, _, extra_text = token.info.strip().partition(" ")
                    if RELATION.search(extra_text) and "{" not in token.info and '"' not in token.info:
                        yield make_error("the formula of a `math` fence must start on the next line", opener)
                    equations = [content]
                else:
                    equations = [argument, *split_equations(content)]
                yield from self._scan_equations(equations, opener, get_label(options))
            case FenceKind.MARKDOWN:
                yield from self.paragraphs.scan_paragraph(parse_paragraph(argument))
                yield from self._scan_nested(body, opener)
            case FenceKind.LATEX:
                yield from self.paragraphs.scan_latex(body[len(options) :])
            case FenceKind.HTML:
                yield from self.paragraphs.scan_paragraph(parse_paragraph(body))
            case FenceKind.INCLUDE:
                yield make_error("included files are not read, so their displays cannot be checked", opener)
            case FenceKind.UNKNOWN:
                text = f"{argument.text}\n{body.text[len(options) :]}"
                has_directive = bool(DIRECTIVE_OPENER.search(text))
                if has_directive or DISPLAY_OPENER.search(text) or RELATION.search(text) or _RST_MATH.search(text):
                    name = token.info.strip()[:40]
                    message = f"the block `{name}` may print mathematics, but is not read; use `$$` or a code fence"
                    yield make_error(message, opener, is_fatal=has_directive)
            case FenceKind.CODE:
                line_count = body.text.removesuffix("\n").count("\n") + 1
                is_unclosed = start_line + 1 + line_count == end_line
                has_directive = bool(DIRECTIVE_OPENER.search(body.text))
                if is_unclosed and (has_directive or DISPLAY_OPENER.search(body.text)):
                    yield make_error(f"this `{token.markup}` is never closed", opener, is_fatal=has_directive)

    def _scan_equations(self, equations: list[Excerpt], opener: TexToken, label: str) -> Iterator[Item]:
        """Yields a display for each non-blank one of `equations`. The first starts at `opener` and has `label`."""
        for index, equation in enumerate(equation for equation in equations if equation.text.strip()):
            if index:
                opener, label = equation.make_token(0, 1), ""
            yield from self.paragraphs.scan_embedded_display(equation, opener, label)
