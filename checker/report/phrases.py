"""Text that every format shares. A `Phrase` keeps its terms and facts, so that each format can typeset or link them."""

from collections.abc import Iterable, Sequence
from string.templatelib import Template

from checker.certificate.description import ValueText
from checker.driver.results import Problem, StepResult
from checker.kernel.scopes import Fact, Obligation
from checker.kernel.statements import Origin
from checker.kernel.terms import Term
from checker.report.citations import format_citation
from checker.syntax import show
from checker.syntax.errors import SourceLocation
from checker.syntax.printer.declared_norms import mark_norms

type PhrasePart = str | Term | Fact | Obligation
type Phrase = tuple[PhrasePart, ...]
type Location = Origin | Problem | SourceLocation


def make_phrase(template: Template) -> Phrase:
    """Returns the parts of `template`, each of whose interpolations is a `PhrasePart` or a `Phrase`.

    Unlike a template, the result is compared and hashed by value.
    """
    parts: list[PhrasePart] = []
    for item in template:
        value = item if isinstance(item, str) else item.value
        parts += value if isinstance(value, tuple) else [value]
    return tuple(parts)


def join_phrases(phrases: Sequence[Phrase], last_separator: str = " and ", separator: str = ", ") -> Phrase:
    """Returns `phrases` joined by `separator`, with `last_separator` before the last."""
    parts: list[PhrasePart] = []
    for index, phrase in enumerate(phrases):
        if index:
            parts.append(last_separator if index == len(phrases) - 1 else separator)
        parts += phrase
    return tuple(parts)


def join_parts(parts: Iterable[PhrasePart], last_separator: str = " and ") -> Phrase:
    """Returns `parts` joined by commas, with `last_separator` before the last."""
    return join_phrases([(part,) for part in parts], last_separator)


def mark_phrase_norms(phrase: Phrase, obligation: Obligation) -> Phrase:
    """Returns `phrase` with its terms as they are printed in the theorem of `obligation`."""
    return tuple(
        mark_norms(part, obligation.module, obligation.theorem) if isinstance(part, Term) else part for part in phrase
    )


def get_claim(step: StepResult) -> Term:
    """Returns the formula of `step` as it is printed."""
    return mark_norms(step.formula, step.obligation.module, step.theorem)


def format_phrase(phrase: Phrase) -> str:
    """Returns `phrase` as plain text."""
    return "".join(map(_format_part, phrase))


def _format_part(part: PhrasePart) -> str:
    if isinstance(part, str):
        return part
    return show(part) if isinstance(part, Term) else format_citation(part)


def format_location(location: Location) -> str:
    """Returns `location` as `file:cell N:line:column`, without the parts that it lacks."""
    parts = [location.file]
    if location.cell is not None:
        parts.append(f"cell {location.cell}")
    if location.line:
        parts.append(str(location.line))
        if location.column:
            parts.append(str(location.column))
    return ":".join(parts)


def format_value(value: ValueText) -> str:
    """Returns `value` as text, with brackets around a vector or a matrix."""
    return value if isinstance(value, str) else f"[{', '.join(map(format_value, value))}]"


def get_value_separator(name: str) -> str:
    """Returns the text between `name` and its value. A set has the name `p in C`, and a condition as its value."""
    return " iff " if " in " in name else " = "


def format_count(count: int, noun: str) -> str:
    """Returns `count` followed by `noun`, in the plural unless `count` is 1."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def capitalize_first(text: str) -> str:
    """Returns `text` with its first character in upper case, and the others unchanged."""
    return text[:1].upper() + text[1:]


def truncate_text(text: str, max_length: int) -> str:
    """Returns `text`, cut to `max_length` characters that end in an ellipsis if it is longer."""
    return text if len(text) <= max_length else text[: max_length - 1] + "…"
