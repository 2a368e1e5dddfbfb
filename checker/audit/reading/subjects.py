"""Recognises the name that an equation may define."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from checker.audit.reading.usage import NameUse, collect_usage, format_group
from checker.documents.displays.scanning import find_relations
from checker.syntax.errors import ReadError
from checker.syntax.lexer.tokens import Token

_INDEX_ARGUMENT = re.compile(r"\d+|[a-zA-Z][-+]\d")


class Subject(NamedTuple):
    """The `use` of a name that is a whole side of an equation, and the `other_uses` of names on the other side."""

    use: NameUse
    other_uses: list[NameUse]
    averaged_names: set[str]

    @property
    def name(self) -> str:
        return self.use.name

    @property
    def selectors(self) -> list[str]:
        """The text of each index, and of a superscript that may be one."""
        return [format_group(group) for group in (*self.use.indices, self.use.exponent) if group]

    @property
    def key(self) -> tuple[str, ...]:
        """Equal for two equations that define the same thing, as for `x_k` and `x_{t+1}`, but not `x_0`."""
        groups = (*self.selectors, *map(format_group, self.use.arguments))
        return self.name, *(text if text.isdigit() or "*" in text else "" for text in groups)

    @property
    def is_recurrence(self) -> bool:
        return bool(self.use.selectors) and any(use.name == self.name for use in self.other_uses)

    @property
    def is_assignment(self) -> bool:
        """Whether it has the form `a = a + 1`."""
        own = format_group(self.use.selectors)
        return {format_group(use.selectors) for use in self.other_uses if use.name == self.name} == {own}


def find_subject(tokens: Sequence[Token], is_reversed: bool = False) -> Subject | None:
    """Returns the name that is the left side of the equation `tokens`, or with `is_reversed` its right, or None."""
    relations = find_relations(tokens)
    if len(relations) != 1 or tokens[relations[0]].kind not in ("=", ":=", "=:"):
        return None
    side, other = tokens[: relations[0]], tokens[relations[0] + 1 :]
    if is_reversed:
        side, other = other, side
    if not side or not other:
        return None
    try:
        uses, other_usage = collect_usage(side).uses, collect_usage(other)
    except ReadError:
        return None
    if not uses or uses[0].start or any(token.text in ("T", "⊤", "'") for token in side[uses[0].end - 1 : uses[0].end]):
        return _find_decorated_subject(side, uses, other_usage.uses, other_usage.averaged_names)
    use = uses[0]
    argument_length = sum(len(argument) + 1 for argument in use.arguments) + 1 if use.arguments else 0
    if len(side) != use.end + argument_length or not all(map(_is_parameter, use.arguments)):
        return None
    return Subject(use, other_usage.uses, other_usage.averaged_names)


def _find_decorated_subject(
    side: Sequence[Token], uses: list[NameUse], other_uses: list[NameUse], averaged_names: set[str]
) -> Subject | None:
    """Returns the subject of a `side` such as `w'` or `R_T`, which is no derivative and no transpose, or None."""
    is_name = bool(uses) and not uses[0].start and uses[0].end == len(side)
    is_transpose = len(side) > 1 and side[-2].kind == "^" and side[-1].kind != "'"
    return Subject(uses[0], other_uses, averaged_names) if is_name and not is_transpose else None


def _is_parameter(argument: Sequence[Token]) -> bool:
    """Returns whether `argument` is a name, perhaps with a script, or an index. In `b(x + y)`, `b` is a factor."""
    if len(argument) == 1 or _INDEX_ARGUMENT.fullmatch(format_group(argument)):
        return True
    return (
        len(argument) == 3 and argument[0].kind == "word" and argument[1].kind == "_" and argument[2].kind == "number"
    )
