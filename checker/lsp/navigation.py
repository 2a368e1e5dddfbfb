"""Hover and go-to-definition."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from textwrap import indent

from checker.certificate.selection import iterate_statements
from checker.driver.library import LIBRARY_DIRECTORY
from checker.driver.results import StepResult
from checker.driver.sources import LoadedFile
from checker.kernel.statements import Assume, Block, Claim, Obtain, Origin, Statement, Theorem
from checker.lsp.document_check import DocumentCheck
from checker.report.citations import format_citation, select_citable_facts
from checker.report.outcomes import format_status
from checker.report.text import format_details
from checker.syntax import show
from checker.syntax.errors import SourceLocation


def is_in_file(origin: Origin, real_path: str) -> bool:
    """Returns whether the line of `origin` is a line of the file at `real_path`, which that of a cell is not."""
    return origin.cell is None and os.path.realpath(origin.file) == real_path


def format_hover(check: DocumentCheck, cursor: SourceLocation) -> str:
    """Returns Markdown about the statement of `check` on the line of `cursor`, or "" if there is none."""
    statements = [
        statement
        for statement in iterate_statements(check.file.source.module.body if check.file else ())
        if statement.origin.line == cursor.line and is_in_file(statement.origin, cursor.file)
        if isinstance(statement, Claim | Obtain) or (isinstance(statement, Assume) and not statement.implicit)
    ]
    if not statements:
        return ""
    statement = next((each for each in reversed(statements) if each.origin.column <= cursor.column), statements[0])
    step = next((step for step in check.steps.values() if step.obligation.statement is statement), None)
    if step and (step.obligation.is_step or not step.passed):
        heading, details = format_status(step), format_details(step) + _format_premises(step)
    else:
        heading, details = "assumption" if isinstance(statement, Assume) else "being checked", show(statement.formula)
    return f"**{heading}**\n\n{indent(details.rstrip(), ' ' * 4)}"  # a code block, which no text can close


def _format_premises(step: StepResult) -> str:
    """Returns a line for each fact that the proof of `step` uses. A lemma has only its name."""
    return "".join(
        f"uses {format_citation(fact)}{'' if fact.kind == 'lemma' else f': {show(fact.formula)}'}\n"
        for fact in select_citable_facts(step.uses)
    )


def find_definition(file: LoadedFile, cursor: SourceLocation, line_text: str) -> Origin | None:
    """Returns the origin of the label, theorem or definition that `line_text`, in `file`, names at `cursor`."""
    matches = [
        (name, origin)
        for name, origin in _generate_targets(file, cursor)
        if name and name in line_text
        for match in re.finditer(rf"(?<!\w){re.escape(name)}(?!\w)", line_text)
        if match.start() < cursor.column <= match.end() + 1
    ]
    return max(matches, key=lambda match: len(match[0]))[1] if matches else None


def _generate_targets(file: LoadedFile, cursor: SourceLocation) -> Iterator[tuple[str, Origin]]:
    """Yields the names that can be cited at `cursor` in `file`, with their origins, the innermost scope first."""
    body = file.source.module.body
    theorems = [statement for statement in body if isinstance(statement, Theorem)]
    enclosing = [theorem for theorem in theorems if _starts_before(theorem, cursor)][-1:]
    yield from _generate_labels([*enclosing, *(statement for statement in body if not isinstance(statement, Theorem))])
    for source in reversed(file.sources):
        yield from ((each.name, each.origin) for each in source.module.body if isinstance(each, Theorem))
        enclosing_names = [theorem.name for theorem in enclosing]
        definitions = sorted(source.definitions, key=lambda definition: definition.theorem not in enclosing_names)
        yield from ((definition.name, definition.origin) for definition in definitions)
    own_modules = {source.module for source in file.sources}
    for module in (module for module in file.source.module.uses if module not in own_modules):
        for lemma in (statement for statement in module.body if isinstance(statement, Theorem)):
            yield lemma.name, replace(lemma.origin, file=str(LIBRARY_DIRECTORY.parent / lemma.origin.file))
    yield from _generate_labels(theorems)


def _starts_before(theorem: Theorem, cursor: SourceLocation) -> bool:
    """Returns whether `theorem` has a statement at or above `cursor`, in the same file."""
    origins = (statement.origin for statement in iterate_statements([theorem]))
    return any(origin.line <= cursor.line and is_in_file(origin, cursor.file) for origin in origins)


def _generate_labels(body: Sequence[Statement]) -> Iterator[tuple[str, Origin]]:
    for statement in iterate_statements(body):
        if isinstance(statement, Assume | Claim | Obtain | Block):
            yield statement.origin.label, statement.origin
