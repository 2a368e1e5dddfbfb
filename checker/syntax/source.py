"""A file, as it was read."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from checker.kernel.statements import Assume, Claim, Module, Origin
from checker.kernel.terms import Term
from checker.syntax.errors import Error, SourceLocation
from checker.syntax.scope import ScopeEntry

DOCUMENT_SUFFIXES = (".tex", ".md", ".markdown", ".qmd", ".rmd", ".ipynb")  # lower case


class Run(NamedTuple):
    """`run ALGORITHM(option = WORD or EXPR, ...) with SYMBOL = OUTPUT, ...`. A word that is not declared is a str."""

    algorithm: str
    options: tuple[tuple[str, str | Term], ...]
    bindings: tuple[tuple[Term, str], ...]
    origin: Origin


class Definition(NamedTuple):
    name: str
    entry: ScopeEntry
    origin: Origin
    theorem: str


class DisplayCounts(NamedTuple):
    """A document's displayed formulas, counted by what became of them."""

    checked: int = 0
    skipped: int = 0
    outside: int = 0
    unread: int = 0


class Comment(NamedTuple):
    """Text inside a checked display that was not read as mathematics."""

    location: SourceLocation
    text: str


class Ambiguity(NamedTuple):
    """The closed formulas that one statement of a document may mean, and `advice` on how to select one.

    The formula of an ambiguous `Claim` implies every reading, and that of an ambiguous `Assume` follows from each.
    """

    readings: tuple[Term, ...]
    advice: str


@dataclass(eq=False)
class Source:
    """With errors, `module` holds what could be read, less every step that may rest on what could not."""

    module: Module
    path: Path
    text: str
    errors: tuple[Error, ...] = ()
    uses: tuple[Source, ...] = ()  # those that it names itself
    runs: dict[str, Run] = field(default_factory=dict)  # by theorem
    definitions: tuple[Definition, ...] = ()
    exports: dict[str, ScopeEntry] = field(default_factory=dict)  # the definitions that its users see
    wide_sum_readings: dict[Claim, Term] = field(default_factory=dict)  # with each sum taking all the terms after it
    texts: dict[tuple[str, int | None], str] = field(default_factory=dict)  # a document's files and cells
    displays: DisplayCounts | None = None  # None unless it is a document
    comments: tuple[Comment, ...] = ()
    ambiguities: dict[Claim | Assume, Ambiguity] = field(default_factory=dict)
    reasons: frozenset[Claim] = frozenset()  # read from the justification of a row; reported only if not certified

    def get_line(self, where: Origin | Error) -> str:
        """The text of the line that it points to, or nothing."""
        own = self.text if where.file == str(self.path) and where.cell is None else ""
        text = self.texts.get((where.file, where.cell), own)
        return "".join(text.split("\n")[where.line - 1 : where.line]) if where.line > 0 else ""
