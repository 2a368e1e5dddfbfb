"""TeX tokens with their source locations, and a token stream that supports pushback."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence

from checker.syntax.errors import FatalReadError, ReadError, SourceLocation
from checker.syntax.lexer.tokens import SourceText

_TOKEN = re.compile(
    r"\\begin\{(?P<verbatim>[BL]?[Vv]erbatim\*?|lstlisting|minted|alltt|filecontents\*?|luacode\*?)\}"
    r"(?:.*?\\end\{(?P=verbatim)\}|.*)"
    r"|(?P<inline>\\(?:verb\*?|lstinline(?:\[[^\]\n]{0,200}\])?|mintinline\{\w+\})"
    r"(?:(?P<delimiter>[^A-Za-z\s{\[@])[^\n]{0,500}?(?P=delimiter)|\{[^{}\n]*\})|\\(?:url|href)\{[^{}\n]*\})"
    r"|\\[A-Za-z@]+|\\.|%[^\n]*|#[1-9#]|(?P<space>\s+)|.",
    re.DOTALL,
)
DIRECTIVE_PREFIX = re.compile(r"\s*stepcheck\s*[:：]", re.IGNORECASE)
DIRECTIVE_COMMENT = re.compile(f"%+{DIRECTIVE_PREFIX.pattern}", re.IGNORECASE)
PARAGRAPH = r"\par"
END_OF_FILE = "\\ end of file"  # a sentinel: the tokenizer never produces this text
PACKAGE_SUFFIXES = (".cls", ".sty", ".def", ".clo")
MAX_DOCUMENT_TOKENS = 3_000_000  # from all macros and loaded files of a document


class DocumentLimitError(FatalReadError):
    """The document as a whole exceeds a limit, so scanning stops."""


class UnreadTextError(ReadError):
    """Part of the document was not read. This is an error outside theorems too."""

    def __init__(self, message: str, location: SourceLocation, hides_statements: bool = True) -> None:
        super().__init__(message, location)
        self.hides_statements = hides_statements


class TexToken:
    """A token at `offset` in `page`, produced by `depth` nested macro expansions.

    With `is_fixed` it has its built-in meaning, whatever the document defines. `is_rewritten` marks the output of a
    `read` rule, and `is_internal` a token from the body of a macro that a class or package file defines.
    """

    __slots__ = ("depth", "is_fixed", "is_internal", "offset", "page", "is_rewritten", "rule_depth", "text")

    def __init__(self, text: str, page: SourceText, offset: int, depth: int = 0, is_fixed: bool = False) -> None:
        self.text, self.page, self.offset, self.depth, self.is_fixed = text, page, offset, depth, is_fixed
        self.is_rewritten = self.is_internal = False
        self.rule_depth = 0  # the number of `read` rules that have had this token in an argument

    @property
    def location(self) -> SourceLocation:
        return self.page.get_location(self.offset)

    @property
    def is_blank(self) -> bool:
        return self.text == " " or self.text[0] == "%"

    @property
    def is_directive(self) -> bool:
        return DIRECTIVE_COMMENT.match(self.text) is not None

    @property
    def is_command(self) -> bool:
        return self.text[0] == "\\"

    @property
    def is_control_word(self) -> bool:
        return self.is_command and self.text[1:].replace("@", "a").isalpha()

    @property
    def is_from_package(self) -> bool:
        """Whether the token was written in a class or package file."""
        return self.is_internal or self.page.start.file.endswith(PACKAGE_SUFFIXES)

    def copy_with_text(self, text: str, is_fixed: bool = False) -> TexToken:
        """Returns a single token with `text` at this token's location."""
        return TexToken(text, self.page, self.offset, self.depth, is_fixed)

    def synthesize_tokens(self, text: str) -> list[TexToken]:
        """Returns the tokens of `text`, fixed, at this token's location."""
        return [self.copy_with_text(token.text, True) for token in tokenize_tex(SourceText(text, self.page.start))]


def tokenize_tex(page: SourceText, start: int = 0, end: int | None = None) -> Iterator[TexToken]:
    """Yields the tokens of `page.text[start:end]`, omitting verbatim text."""
    for match in _TOKEN.finditer(page.text, start, len(page.text) if end is None else end):
        text = match[0]
        if match["space"]:
            yield TexToken(PARAGRAPH if text.count("\n") > 1 else " ", page, match.start())
        elif not match["verbatim"] and not match["inline"]:
            yield TexToken("\\ " if text[1:].isspace() and text[0] == "\\" else text, page, match.start())


def join_tokens(tokens: Iterable[TexToken]) -> str:
    """Returns source text that tokenizes to `tokens`."""
    return "".join(_separate_control_words([token.text for token in tokens]))


def _separate_control_words(texts: Sequence[str]) -> list[str]:
    """Returns `texts` with a space appended to each control word that precedes a letter."""
    return [
        f"{text} " if text[1:].isalpha() and following[:1].isalpha() else text
        for text, following in zip(texts, [*texts[1:], ""], strict=False)
    ]


def get_significant_texts(tokens: Iterable[TexToken]) -> tuple[str, ...]:
    """Returns the texts of `tokens` as TeX's lexer sees them: without comments and spaces after control words."""
    texts = []
    skips_space = False
    for token in tokens:
        if not token.is_blank:
            texts.append(token.text)
            skips_space = token.is_control_word
        elif token.text != " ":
            skips_space = True
        elif not skips_space:
            texts.append(" ")
    return tuple(texts)


class ExpandedText(SourceText):
    """The joined text of `tokens`, which maps each offset back to the location of its token."""

    def __init__(self, tokens: Sequence[TexToken], is_tex: bool) -> None:
        texts = _separate_control_words([token.text for token in tokens])
        super().__init__("".join(texts), tokens[0].page.start)
        self.tokens, self.is_tex = tokens, is_tex
        self.offsets = [0]
        for text in texts:
            self.offsets.append(self.offsets[-1] + len(text))

    def get_location(self, offset: int) -> SourceLocation:
        return self.tokens[min(bisect_right(self.offsets, offset), len(self.tokens)) - 1].location


class TokenStream:
    """A stack of token sources. In each method, `caller` is the command that errors are reported at."""

    def __init__(self, tokens: Iterable[TexToken]) -> None:
        self.pending: list[TexToken] = []  # in reverse order
        self.sources: list[Iterator[TexToken]] = [iter(tokens)]
        self._lookahead_count = 0

    def pop(self) -> TexToken | None:
        """Removes and returns the next token, or returns None at the end."""
        if self.pending:
            return self.pending.pop()
        while self.sources:
            if token := next(self.sources[-1], None):
                return token
            self.sources.pop()
        return None

    def push(self, tokens: Sequence[TexToken]) -> None:
        self.pending += reversed(tokens)

    def insert(self, tokens: Iterator[TexToken]) -> None:
        """Like `push`, but consumes `tokens` lazily."""
        self.sources += [reversed(self.pending), tokens]
        self.pending = []

    def clear(self) -> None:
        self.pending, self.sources = [], []

    def backtrack(self, tokens: Sequence[TexToken], caller: TexToken) -> None:
        """Pushes back `tokens` after a lookahead."""
        self.push(tokens)
        self._count_lookahead(len(tokens), caller)

    def _count_lookahead(self, count: int, caller: TexToken) -> None:
        """Records that `count` tokens will be read again. Raises DocumentLimitError if that takes quadratic time."""
        self._lookahead_count += count
        if self._lookahead_count > MAX_DOCUMENT_TOKENS:
            message = (
                f"the arguments of commands such as `{caller.text}` exceed {MAX_DOCUMENT_TOKENS:,} tokens in total"
            )
            raise DocumentLimitError(message, caller.location)

    def peek_text(self) -> str:
        """Returns the text of the next directive or token that is not blank, or "" at the end. Consumes nothing."""
        tokens = []
        while token := self.pop():
            tokens.append(token)
            if not token.is_blank or token.is_directive:
                break
        self.push(tokens)
        return token.text if token else ""

    def accept(self, text: str) -> bool:
        """Returns whether the next token, after spaces and plain comments, is `text`, and consumes it if so."""
        skipped = []
        while token := self.pop():
            if token.text == text:
                return True
            skipped.append(token)
            if not token.is_blank or token.is_directive:
                break
        self.push(skipped)
        return False

    def read_until(self, delimiter: Sequence[str], caller: TexToken) -> list[TexToken]:
        """Returns the tokens before `delimiter`, outside braces. If it is missing, raises and consumes nothing."""
        tokens: list[TexToken] = []
        significant: list[int] = []  # indices in `tokens`
        depth, size = 0, len(delimiter)
        follows_comment = False
        while token := self.pop():
            is_comment = token.text[0] == "%" and not token.is_directive
            is_dropped = is_comment or follows_comment and token.text == " " and " " in delimiter
            follows_comment = is_comment
            if is_dropped:
                continue
            tokens.append(token)
            if token.text == " " and len(tokens) > 1 and tokens[-2].is_control_word:
                continue
            significant.append(len(tokens) - 1)
            may_end = not depth and token.text == delimiter[-1]
            if may_end and [tokens[index].text for index in significant[-size:]] == list(delimiter):
                self._count_lookahead(len(tokens), caller)
                return tokens[: significant[-size]]
            depth += (token.text == "{") - (token.text == "}")
            ends_paragraph = not depth and token.text == PARAGRAPH and not token.depth and delimiter[-1] != "}"
            if depth < 0 or ends_paragraph or token.text == END_OF_FILE:
                break
        self.backtrack(tokens, caller)
        raise ReadError(f"the argument of `{caller.text}` never ends: a `{delimiter[-1]}` is missing", caller.location)

    def read_token(self, caller: TexToken) -> TexToken:
        """Returns the next token that is not blank. A directive before it stays in the stream."""
        directives = []
        while (token := self.pop()) and token.is_blank:
            if token.is_directive:
                directives.append(token)
        self.push(directives)
        if not token or token.text in ("}", END_OF_FILE):
            self.push([token] if token else [])
            raise ReadError(f"`{caller.text}` lacks an argument", caller.location)
        return token

    def read_argument(self, caller: TexToken) -> list[TexToken]:
        """Returns an undelimited argument: the contents of a brace group, or a single token."""
        token = self.read_token(caller)
        return self.read_until("}", caller) if token.text == "{" else [token]

    def read_optional_argument(self, caller: TexToken) -> list[TexToken] | None:
        """Returns the contents of the next `[...]`, or None if no bracket follows."""
        return self.read_until("]", caller) if self.accept("[") else None

    def read_argument_text(self, caller: TexToken) -> str:
        return join_tokens(self.read_argument(caller)).strip()

    def read_groups(self, caller: TexToken) -> list[list[TexToken]]:
        """Returns the contents of all the brace groups that follow."""
        groups = []
        while self.accept("{"):
            groups.append(self.read_until("}", caller))
        return groups

    def read_rest_of_file(self) -> list[TexToken]:
        """Returns the tokens before the end of the current file, which stays in the stream."""
        tokens = []
        while (token := self.pop()) and token.text != END_OF_FILE:
            tokens.append(token)
        self.push([token] if token else [])
        return tokens

    def read_environment_body(self, name: str, caller: TexToken, is_verbatim: bool = False) -> list[TexToken]:
        """Returns the tokens before `\\end{name}`, which stays in the stream. A verbatim body does not nest."""
        suffix = ["{", *name, "}"]
        tokens: list[TexToken] = []
        depth = 0
        while token := self.pop():
            tokens.append(token)
            if token.text == END_OF_FILE:
                break
            if token.text != "}" or [other.text for other in tokens[-len(suffix) :]] != suffix:
                continue
            start = len(tokens) - len(suffix) - 1
            while start > 0 and tokens[start].text == " ":
                start -= 1
            if tokens[start].text == r"\begin" and not is_verbatim:
                depth += 1
            elif tokens[start].text == r"\end" and (depth := depth - 1) < 0:
                self.push(tokens[start:])
                return tokens[:start]
        self.backtrack(tokens, caller)
        raise UnreadTextError(f"`\\begin{{{name}}}` has no `\\end{{{name}}}`", caller.location)
