"""Converts the spans of paragraphs to document items."""

import re
from collections.abc import Iterator

from checker.documents.items import Boundary, DirectiveComment, Formula, Item, ScanError
from checker.documents.markdown.blocks import Paragraph, parse_paragraph
from checker.documents.markdown.configuration import Dialect, extract_macro_definitions
from checker.documents.markdown.excerpts import Excerpt
from checker.documents.markdown.inline import DIRECTIVE_OPENER, DISPLAY_OPENER, Span, SpanKind
from checker.documents.tex.directives import make_directive
from checker.documents.tex.interpreter import TexInterpreter
from checker.documents.tex.names import RELATION_COMMANDS
from checker.documents.tex.tokens import TexToken, join_tokens
from checker.syntax.errors import ReadError

RELATION = re.compile(
    rf"[=<>≤≥≠∈≈≡⪯⪰⩽⩾⇒⇔]|(?:{'|'.join(map(re.escape, sorted(RELATION_COMMANDS)))}|\\n[lg]eq|\\perp)(?![A-Za-z])"
)
_CONTEXT_LENGTH = 200  # characters beside a formula that are searched for words
_LABEL = re.compile(
    r"[ \t]*\((?P<myst>[\w:.-]+)\)(?=[ \t]*(?:\n|\Z))|\s{0,8}\{:?[ \t]*#(?P<id>[\w:.-]+)(?:[ \t][^{}\n]*)?\}"
)
_MARKUP = re.compile(r"<[^<>]*>|\{[%{:][^{}]*\}\}?|\[\^[^\[\]]*\]:?|&\w+;|^[ \t>]*\d+[.)]")
_CENTERING_TAG = re.compile(r"(?i)<[^<>]*\bcenter\b[^<>]*>\s*$")
_CONDITION_WORD = re.compile(r"\b(if|when(ever)?|where|for( all| any| every)?|let|suppose|assume|with)\s+\Z", re.I)
_FORMULA_REQUEST = re.compile(
    r"[;:\n]\s*(assume|define|step|show|suppose|skip)( +[^\s;]+:| +(for|by|#)[^;]*)?[\s-]*>\Z"
)
_LEADING_OPERATOR = re.compile(r"\s*([-+]|\\(times|cdot)\b)")
_NESTED_DIRECTIVE = re.compile(rf"\n[ \t]*{DIRECTIVE_OPENER.pattern}", re.IGNORECASE)
_DEFINED_NAME = re.compile(r"\\(?:def|\w*command\*?)[\s{]*(\\[A-Za-z]+)")
_QUOTED_DEFINITION = re.compile(r'"(\\\\(?:def|\w*command|Declare)[^"\n]*)"')
_COMMAND = re.compile(r"\\[A-Za-z]+")
_FOREIGN_CONTENT = re.compile(
    r"(?P<image>latex\.codecogs\.com/|/render/math\?|math\.vercel\.app)"
    r"|(?:\{\{<|\{%-?) *include(?:_relative)? +[\"']?[\w./-]+\.(?:q?md|Rmd|markdown|tex)\b|^-+8<-+ ",
    re.MULTILINE,
)


def make_error(message: str, token: TexToken, is_fatal: bool = False) -> ScanError:
    """Returns an error item at `token`. With `is_fatal`, the unread text may hold `stepcheck:` comments."""
    return ScanError(ReadError(message), token, is_fatal, hides_statements=is_fatal)


def _get_line_context(excerpt: Excerpt, span: Span) -> tuple[str, str]:
    """Returns the text of `excerpt` before and after `span` on its line."""
    before = excerpt.text[max(span.start - _CONTEXT_LENGTH, 0) : span.start].rpartition("\n")[2]
    return before, excerpt.text[span.end : span.end + _CONTEXT_LENGTH].partition("\n")[0]


def _has_words(before: str, after: str) -> bool:
    """Returns whether the text `before` or `after` a formula has more than markup and punctuation."""
    neighbours = before.rpartition("-->")[2] + after.partition("<!--")[0]
    return re.search(r"\w", _MARKUP.sub("", neighbours)) is not None


def _prints_as_display(excerpt: Excerpt, span: Span) -> bool:
    """Returns whether the inline formula `span` is a relation that is a paragraph in display style, or is centred."""
    content = excerpt.text[span.content_start : span.content_end]
    before, after = _get_line_context(excerpt, span)
    is_paragraph = len(excerpt.text) < len(content) + _CONTEXT_LENGTH and not _has_words(
        excerpt.text[: span.start], excerpt.text[span.end :]
    )
    is_styled = is_paragraph and content.lstrip().startswith(r"\displaystyle")
    is_centered = _CENTERING_TAG.search(before) is not None and not _has_words(before, after)
    return (is_styled or is_centered) and RELATION.search(content) is not None


class ParagraphScanner:
    """Scans the paragraphs of one document, whose macros `interpreter` holds."""

    def __init__(self, interpreter: TexInterpreter) -> None:
        self.interpreter = interpreter
        self.dialect = Dialect.OTHER
        self.container_depth = 0  # open HTML elements and LaTeX environments
        self.display_macros: set[str] = set()  # macros that expand to a display delimiter
        self.is_formula_requested = False  # whether the last comment applies to the next formula

    def start_page(self, dialect: Dialect) -> None:
        """Resets the state for a page of `dialect`."""
        self.dialect, self.container_depth = dialect, 0

    def add_prose(self, text: str) -> None:
        """Appends `text` to the text that precedes the next formula."""
        self.interpreter.prose.append(text)

    def scan_paragraph(self, paragraph: Paragraph) -> Iterator[Item]:
        """Yields the items of `paragraph`."""
        excerpt = paragraph.excerpt
        if paragraph.heading_level and excerpt.text:
            yield Boundary(excerpt.make_token(0, 1), excerpt.text.strip("#> \t\n"), paragraph.heading_level)
        index = 0
        for span in paragraph.spans:
            yield from self._scan_prose(excerpt[index : span.start])
            yield from self._scan_span(excerpt, span)
            label = _LABEL.match(excerpt.text, span.end) if span.kind is SpanKind.DISPLAY else None
            index = label.end() if label else span.end
        yield from self._scan_prose(excerpt[index:])
        self.add_prose("\n" if excerpt.text.endswith("\n") else "\n\n")

    def scan_front_matter(self, excerpt: Excerpt) -> Iterator[Item]:
        """Defines the macros of the YAML text `excerpt`, and yields any errors in them."""
        yield from self._scan_macro_table(excerpt, is_script=False)
        for scalar in _QUOTED_DEFINITION.finditer(excerpt.text):
            yield from self.scan_latex(excerpt[scalar.start(1) : scalar.end(1)].decode_markup(is_escaped=True))
        for span in parse_paragraph(excerpt).spans:
            content = excerpt[span.content_start : span.content_end]
            if span.kind is SpanKind.LATEX:
                yield from self.scan_latex(content)
            elif span.kind is SpanKind.SCRIPT:
                yield from self._scan_macro_table(content, is_script=True)

    def scan_latex(self, excerpt: Excerpt) -> Iterator[Item]:
        """Yields the items of the raw LaTeX `excerpt`, in which `stepcheck:` comments may have either syntax."""
        names = list(_DEFINED_NAME.finditer(excerpt.text))
        ends = [name.start() for name in names[1:]] + [len(excerpt.text)]
        for name, end in zip(names, ends, strict=False):
            if DISPLAY_OPENER.search(excerpt.text, name.end(), end):
                self.display_macros.add(name[1])
        index = 0
        while opener := DIRECTIVE_OPENER.search(excerpt.text, index):
            yield from self.interpreter.scan_tokens(iter(excerpt[index : opener.start()].tokenize()))
            end = excerpt.text.find("-->", opener.end())
            if end < 0:
                yield make_error("this `<!--` is never closed", excerpt.make_token(*opener.span()), is_fatal=True)
                return
            index = end + len("-->")
            yield from self._scan_comment(excerpt[opener.start() : index])
        yield from self.interpreter.scan_tokens(iter(excerpt[index:].tokenize()))

    def scan_embedded_display(self, content: Excerpt, opener: TexToken, label: str = "") -> Iterator[Item]:
        """Yields the display `content`, the body of the fence or tag at `opener`, with or without its delimiters."""
        text = re.sub(r"^(\s|<[^<>]*>)*", "", content.text)
        if text.startswith(("$", r"\[", r"\\[")):
            yield from self.scan_paragraph(parse_paragraph(content))
            return
        if cdata := re.match(r"[\s%]*<!\[CDATA\[(.*?)%?\]\]>\s*\Z", content.text, re.DOTALL):  # kramdown's output
            content = content[cdata.start(1) : cdata.end(1)]
        yield from self._scan_formula(content, opener, "$$", label)

    def _scan_macro_table(self, excerpt: Excerpt, is_script: bool) -> Iterator[Item]:
        """Defines the macros of a table in `excerpt`, which is JavaScript if `is_script` and otherwise YAML."""
        for tokens in extract_macro_definitions(excerpt, is_script):
            yield from self.interpreter.scan_tokens(iter(tokens))

    def _scan_prose(self, excerpt: Excerpt) -> Iterator[Item]:
        """Records the text `excerpt`, and reports anything in it that prints a display that cannot be read."""
        self.add_prose(excerpt.text)
        for match in _FOREIGN_CONTENT.finditer(excerpt.text):
            subject = "a formula in an image" if match["image"] else "an included file"
            yield make_error(f"{subject} is not read, so it cannot be checked", excerpt.make_token(*match.span()))
        for match in _COMMAND.finditer(excerpt.text):
            if match[0] == r"\begin":
                message = "this `\\begin` is escaped or malformed, so its environment is not read"
                yield make_error(message, excerpt.make_token(*match.span()))
            elif match[0] in self.display_macros:
                message = f"`{match[0]}` opens a display outside a formula; write its delimiters in the Markdown"
                yield make_error(message, excerpt.make_token(*match.span()))

    def _scan_span(self, excerpt: Excerpt, span: Span) -> Iterator[Item]:
        """Yields the items of `span`, whose indices refer to `excerpt`."""
        opener = excerpt.make_token(span.start, max(span.content_start, span.start + 1))
        content = excerpt[span.content_start : span.content_end]
        match span.kind:
            case SpanKind.INLINE_FORMULA:
                if excerpt.text.endswith("{math}", 0, span.start):
                    opener = excerpt.make_token(span.start - len("{math}"), span.content_start)
                yield from self._scan_formula(content, opener, "$$" if _prints_as_display(excerpt, span) else "$")
            case SpanKind.DISPLAY:
                yield from self._scan_display(excerpt, span, opener)
            case SpanKind.EMBEDDED_DISPLAY:
                yield from self.scan_embedded_display(content, opener)
            case SpanKind.LATEX:
                yield from self.scan_latex(content)
            case SpanKind.COMMENT:
                yield from self._scan_comment(excerpt[span.start : span.end])
            case SpanKind.SCRIPT:
                yield from self._scan_macro_table(content, is_script=True)
            case SpanKind.CONTAINER_OPEN:
                self.container_depth += 1
            case SpanKind.CONTAINER_CLOSE:
                self.container_depth = max(self.container_depth - 1, 0)
            case SpanKind.UNCLOSED:
                is_directive = bool(DIRECTIVE_OPENER.match(excerpt.text, span.start))
                yield make_error(f"this `{opener.text}` is never closed", opener, is_directive)
            case SpanKind.AMBIGUOUS_CODE:
                message = "this code span runs over a line break and contains a display or a `stepcheck:` comment"
                is_directive = bool(DIRECTIVE_OPENER.search(content.text))
                yield make_error(f"{message}; escape the backtick, or use a code fence", opener, is_directive)
            case SpanKind.MATHML:
                yield make_error("MathML is not read; write this display in LaTeX", opener)

    def _scan_comment(self, comment: Excerpt) -> Iterator[Item]:
        """Yields the statements of the HTML comment `comment`, if it is a `stepcheck:` comment."""
        if _NESTED_DIRECTIVE.search(comment.text):
            message = "this `<!--` is not closed before the next `stepcheck:` comment"
            yield make_error(message, comment.make_token(0, len("<!--")), is_fatal=True)
        elif opener := DIRECTIVE_OPENER.match(comment.text):
            self.is_formula_requested = bool(_FORMULA_REQUEST.search(comment.text[-_CONTEXT_LENGTH:]))
            end = len(comment.text.removesuffix(">").rstrip("-"))
            lines = re.compile("[^\n]+").finditer(comment.text, opener.end(), end)
            ranges = [(comment.offsets[line.start()], comment.offsets[line.end() - 1] + 1) for line in lines]
            yield DirectiveComment([make_directive(comment.page, start, end) for start, end in ranges])

    def _scan_formula(self, content: Excerpt, opener: TexToken, environment: str, label: str = "") -> Iterator[Item]:
        """Yields the formula `content`, which starts at `opener`. `label` applies unless it has a label itself."""
        self.is_formula_requested = False
        tokens = content.decode_markup(is_escaped=opener.text in (r"\\[", r"\\(")).tokenize()
        if label and r"\label" not in content.text:
            tokens += (tokens[-1] if tokens else opener).synthesize_tokens(f"\\label{{{label}}}")
        yield from self.interpreter.scan_formula(opener, environment, tokens)

    def _scan_display(self, excerpt: Excerpt, span: Span, opener: TexToken) -> Iterator[Item]:
        """Yields the display `span` of `excerpt`, or an inline formula if it is `$$ $$` used as one."""
        content = excerpt[span.content_start : span.content_end]
        if len(content.text) > 2 and content.text[0] == content.text[-1] == "`":
            content = content[1:-1]
        environment = opener.text[len(r"\begin{") : -1] if opener.text.startswith(r"\begin") else "$$"
        label_match = _LABEL.match(excerpt.text, span.end)
        label = label_match["myst"] or label_match["id"] if label_match else ""
        before, after = _get_line_context(excerpt, span)
        is_in_text = opener.text == "$$" and not label and _has_words(before, after)
        is_requested = self.is_formula_requested
        for item in self._scan_formula(content, opener, environment, label):
            if isinstance(item, Formula) and is_in_text and "\n" not in content.text:
                yield from self._resolve_double_dollar(item, before, is_requested)
            else:
                yield item

    def _resolve_double_dollar(self, formula: Formula, before: str, is_requested: bool) -> Iterator[Item]:
        """Yields `formula`, a `$$ $$` within a line of text, as a display or as an inline formula.

        `before` is the text before it on its line, and `is_requested` whether a comment applies to it.
        """
        text = join_tokens(formula.tokens)
        is_continuation = _LEADING_OPERATOR.match(text) and not formula.preceding_text.strip()
        if self.dialect is Dialect.KRAMDOWN or not (RELATION.search(text) or is_continuation or formula.error):
            yield formula._replace(environment="$")
        elif self.dialect is not Dialect.POSSIBLY_KRAMDOWN or is_requested:
            yield formula
        else:
            if not _CONDITION_WORD.search(before):
                yield make_error(
                    "`$$` within a line of text is inline in Jekyll and a display elsewhere; put it on its own line,"
                    " mark it with `step` or `skip`, or add Jekyll's `layout` to the front matter",
                    formula.opener,
                )
            yield formula._replace(environment="$")
