"""Splits text into statements and blocks, by line, `;` and indentation."""

import re
from dataclasses import dataclass, field

from checker.syntax.errors import ReadError
from checker.syntax.lexer.spelling import STATEMENT_KEYWORDS
from checker.syntax.lexer.tokens import SourceText, Token, tokenize

BLOCK_KEYWORDS = ("theorem", "for", "suppose")
_LINE = re.compile(r'(?P<indent>[^\S\n]*)(?P<code>(?:"[^"\n]*"|[^#\n])*)(?:#(?P<comment>.*))?\n?')


@dataclass
class StatementTokens:
    """One statement's tokens. `depth` counts the blocks around it, and `remark` is the comment just above it."""

    tokens: list[Token]
    depth: int = 0
    remark: str = ""
    layout_error: ReadError | None = None
    indent: int = field(default=0, repr=False)

    @property
    def keyword(self) -> str:
        return self.tokens[0].raw


def split_statements(source_text: SourceText) -> list[StatementTokens]:
    """Return the statements of `source_text` in order. A line that is indented further continues a statement."""
    statements: list[StatementTokens] = []
    block_indents: list[int] = []  # outermost first
    comment_lines: list[str] = []
    for line in _LINE.finditer(source_text.text):
        tokens = tokenize(source_text, *line.span("code")) if line["code"].strip() else []
        if not tokens:
            comment_lines = [] if line["comment"] is None else [*comment_lines, line["comment"].strip()]
            continue
        indent = len(line["indent"].expandtabs())
        previous = statements[-1] if statements else None
        if previous and indent > previous.indent and not _is_block_body(previous, tokens[0]):
            _append_tokens(statements, previous, tokens)
            continue
        while block_indents and indent < block_indents[-1]:
            block_indents.pop()
        error = None
        if not block_indents or indent > block_indents[-1]:
            if previous and indent <= previous.indent:
                error = ReadError("this line is not indented like any statement above it", tokens[0].location)
            block_indents.append(indent)
        statement = StatementTokens([], len(block_indents) - 1, " ".join(comment_lines), error, indent)
        _append_tokens(statements, statement, tokens)
        comment_lines = []
    return statements


def _is_block_body(previous: StatementTokens, first_token: Token) -> bool:
    """Return whether an indented line that starts with `first_token` is in the block that `previous` opens."""
    if previous.keyword not in BLOCK_KEYWORDS:
        return False
    # After `suppose label:` the formula may follow on the next line.
    return first_token.raw in STATEMENT_KEYWORDS or previous.tokens[-1].kind == ":" and previous.keyword != "suppose"


def _append_tokens(statements: list[StatementTokens], current: StatementTokens, tokens: list[Token]) -> None:
    """Append `tokens` to `current`, starting a new statement at each `;`. Add each nonempty one to `statements`."""
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        if token.kind == ";" and not (following and following.kind == "word" and _has_open_parenthesis(current)):
            current = StatementTokens([], current.depth, indent=current.indent)
            continue
        if not current.tokens:
            statements.append(current)
        current.tokens.append(token)


def _has_open_parenthesis(statement: StatementTokens) -> bool:
    """Return whether `statement` ends inside parentheses, as it does at the `;` of `f(w; x)`."""
    kinds = [token.kind for token in statement.tokens]
    return kinds.count("(") > kinds.count(")")
