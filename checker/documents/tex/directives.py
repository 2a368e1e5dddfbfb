"""Reads `stepcheck:` comments."""

import re

from checker.documents.items import Directive, DirectiveComment
from checker.documents.tex.tokens import DIRECTIVE_COMMENT, TexToken, TokenStream
from checker.syntax.lexer.tokens import SourceText

_TOKEN = re.compile(r"\\[A-Za-z@]+|\\.|#[1-9#]|.")


def make_directive(page: SourceText, start: int, end: int) -> Directive:
    """Returns the directive in `page.text[start:end]`, in which `%` is an ordinary character."""
    text = page.text[start:end]
    tokens = [TexToken(match[0], page, start + match.start()) for match in _TOKEN.finditer(text)]
    expanded = text.expandtabs()
    return Directive(tokens, len(expanded) - len(expanded.lstrip()))


def read_directive_comment(first: TexToken, stream: TokenStream) -> DirectiveComment | None:
    """Returns the directives on consecutive lines from the comment `first`, or None if it is a plain comment."""
    lines = []
    token: TexToken | None = first
    while token:
        if prefix := DIRECTIVE_COMMENT.match(token.text):
            lines.append(make_directive(token.page, token.offset + prefix.end(), token.offset + len(token.text)))
        elif not lines:
            return None
        elif token.text != " ":
            stream.push([token])
            break
        token = stream.pop()
    return DirectiveComment(lines)
