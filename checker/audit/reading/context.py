"""What a context file and the `stepcheck:` comments of a document state, which overrides what would be inferred."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from checker.audit.reading.parsing import SortTable
from checker.documents.formats import Document
from checker.documents.items import Directive, DirectiveComment, Item
from checker.documents.reader import DocumentReader
from checker.documents.tex.tokens import tokenize_tex
from checker.kernel.statements import Assume, Statement, Theorem
from checker.syntax import Error, Loader
from checker.syntax.errors import SourceLocation
from checker.syntax.files import read_text
from checker.syntax.lexer.tokens import SourceText
from checker.syntax.scope import Scope, ScopeEntry


@dataclass
class StatedContext:
    """`assumptions` has each with the theorem that it belongs to, and `errors` those of the context file."""

    sorts: SortTable = field(default_factory=dict)
    definitions: dict[str, ScopeEntry] = field(default_factory=dict)
    assumptions: list[tuple[Assume, Theorem | None]] = field(default_factory=list)
    theorems: list[Theorem] = field(default_factory=list)
    errors: list[Error] = field(default_factory=list)

    def add_scope(self, scope: Scope) -> None:
        """Adds the declarations and the definitions of `scope` itself."""
        for name, entry in scope.entries.items():
            for each in filter(None, (entry.overload, entry)):
                if each.term.op == "symbol":
                    self.sorts[name, each.declared_sort.is_indexed] = each.declared_sort
                else:
                    self.definitions[name] = each

    def add_statements(self, statements: Sequence[Statement], theorem: Theorem | None = None) -> None:
        """Adds the explicit assumptions among `statements`, which are those of `theorem`, and of their theorems."""
        for statement in statements:
            if isinstance(statement, Theorem):
                self.theorems.append(statement)
                self.add_statements(statement.body, statement)
            elif isinstance(statement, Assume) and not statement.implicit:
                self.assumptions.append((statement, theorem))


def scan_document(document: Document, context_path: Path | None) -> tuple[list[Item], StatedContext]:
    """Returns the items of `document`, and what its comments and the file at `context_path` state.

    Raises ReadError if that file cannot be read, or if the document exceeds a limit.
    """
    builder = Loader().create_builder(document.path)
    context = StatedContext()
    items: list[Item] = []

    def record_items() -> Iterator[Item]:
        for item in chain([_read_context_file(context_path)] if context_path else [], document.scan_items()):
            items.append(item)
            yield item  # a comment may define a macro, so the reader applies it before the scan goes on
            if isinstance(item, DirectiveComment):
                for frame in builder.frames[:2]:
                    context.add_scope(frame.scope)

    DocumentReader(builder, document.interpreter).read_items(record_items())
    source = builder.build_source(document.text)
    context.add_statements(source.module.body)
    context.errors = [error for error in source.errors if context_path and error.file == str(context_path)]
    return items, context


def _read_context_file(path: Path) -> DirectiveComment:
    """Returns the statements of the file at `path` as one comment."""
    page = SourceText(read_text(path), SourceLocation(str(path), 1, 1))
    lines, start = [], 0
    for line in page.text.split("\n"):
        lines.append(Directive(list(tokenize_tex(page, start, start + len(line))), len(line) - len(line.lstrip())))
        start += len(line) + 1
    return DirectiveComment(lines)
