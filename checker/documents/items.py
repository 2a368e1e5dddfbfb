"""The items that scanning a document yields, in source order."""

from typing import NamedTuple

from checker.documents.tex.tokens import TexToken
from checker.syntax.errors import ReadError


class Directive(NamedTuple):
    """One line of a `stepcheck:` comment."""

    tokens: list[TexToken]
    indent: int


class DirectiveComment(NamedTuple):
    """The directives on consecutive lines. It is empty if the comment cannot be applied; a ScanError then follows."""

    lines: list[Directive]


class Formula(NamedTuple):
    """A formula with its macros expanded. `opener` is its first source token. With `error` it is unreadable."""

    tokens: list[TexToken]
    opener: TexToken
    environment: str  # `$` when it is inline
    preceding_text: str  # since the previous formula
    enclosing_environments: tuple[str, ...] = ()  # outermost first
    error: ReadError | None = None

    @property
    def is_display(self) -> bool:
        return self.environment != "$"


class Boundary(NamedTuple):
    """A heading, the end of a proof, or the start of a loaded file."""

    token: TexToken
    title: str = ""
    level: int = 0  # of a heading, counted from 1


class ScanError(NamedTuple):
    """Text that could not be interpreted. It is reported only inside a theorem, unless `is_fatal`.

    With `hides_statements`, the unread text may hold an assumption, so the rest of the block is not checked.
    """

    error: ReadError
    token: TexToken
    is_fatal: bool = False
    hides_statements: bool = False


type Item = DirectiveComment | Formula | Boundary | ScanError
