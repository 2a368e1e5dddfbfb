"""Decides what the words beside a formula may do to it.

Words that the lexicon does not know are a comment only where they cannot change the meaning. Otherwise a claim is
checked as if they were absent, which is its strongest reading, and a failure is reported as an ambiguity; an
assumption is an error. A formula among the words is checked too.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import takewhile

from checker.documents.displays.chains import CONSEQUENCE_ROLES, QUALIFIER_ROLES, QUANTIFIER_ROLES, Reason
from checker.documents.displays.lexicon import Role
from checker.documents.displays.names import NameTable
from checker.documents.displays.scanning import format_tokens, get_words
from checker.documents.displays.segments import SEPARATOR_ROLES, Segment
from checker.documents.displays.shapes import get_bounded_name
from checker.syntax.parser.formulas import RELATION_KINDS

_WIDE_ROLES = (Role.GAP, Role.COLUMN)
_CONDITION_ROLES = frozenset([Role.IF, Role.UNLESS, Role.OTHERWISE])
_RESTRICTING_ROLES = (
    QUALIFIER_ROLES | _CONDITION_ROLES | {Role.RESTRICTION, Role.IN_EXPECTATION, Role.SUPPOSE, Role.EQUALITY_CASE}
)
# After one of these a formula says how a rule is applied, as in "by (3) with x = y", and is not asserted.
_INSTANTIATING_ROLES = _RESTRICTING_ROLES | {Role.PREPOSITION, Role.PREDICATE}
_OBJECT_PREPOSITIONS = ("to", "in", "into", "at", "with")  # after these, only a formula about one name is an instance
_PREDICATE = re.compile(r"(?i)(which |and |this )?(is|are|equals)\b")
_JUSTIFICATION = re.compile(r"after\b|on \w+ing\b|under [A-Z]")  # as in "on rearranging" or "under Assumption 1"
_NOUN = re.compile(r"[A-Z].*|.*(ity|ness|tion|[ae]nce|ment)|-\w+")  # a proper name, an abstract noun, or "-smooth"
_ANNOTATION_ADVICE = "say what it means with a rule such as `read \\text{...} as \\text{if}`, or `read \\text{...} as`"


class Position(Enum):
    """Where a remark stands."""

    RUNNING = auto()  # in the line of the formulas
    MARGIN = auto()  # in brackets or in a column of its own, where a justification is customary
    INTERTEXT = auto()


class _Effect(Enum):
    """What a remark may do to the formula beside it."""

    NONE = auto()
    RESTRICTS = auto()
    UNREADABLE = auto()


@dataclass
class Remark:
    """The effect of some words on the formula beside them. `doubt` and `error` are messages, or empty."""

    text: str
    reasons: list[Reason] = field(default_factory=list)
    doubt: str = ""
    error: str = ""


def skip_separators(segments: Sequence[Segment], index: int) -> int:
    """Returns the index of the first segment from `index` on that is not punctuation or spacing."""
    while index < len(segments) and segments[index].role in SEPARATOR_ROLES:
        index += 1
    return index


def get_role_at(segments: Sequence[Segment], index: int) -> Role | None:
    """Returns the role of the segment at `index`, or None if that is out of range."""
    return segments[index].role if 0 <= index < len(segments) else None


def find_remark_end(segments: Sequence[Segment], start: int, position: Position, is_leading: bool) -> int:
    """Returns the index after the remark that starts at `start`. One that `is_leading` has no formula before it."""
    holds_formulas = position is not Position.RUNNING or segments[start].role is Role.REASON
    last_relation = max((index for index, segment in enumerate(segments) if segment.is_relation), default=-1)
    has_formula = segments[start].is_relation
    for index in range(start + 1, len(segments) if position is not Position.INTERTEXT else 0):
        segment, previous = segments[index], segments[index - 1].role
        following = skip_separators(segments, index + 1)
        if segment.is_relation:
            is_main = is_leading and index == last_relation and previous in SEPARATOR_ROLES
            is_apart = previous is Role.STOP or (has_formula and previous in _WIDE_ROLES)
            if not holds_formulas or is_main or is_apart or segment.anchors or segment.tokens[0].kind in RELATION_KINDS:
                return index
            has_formula = True
        elif segment.role in CONSEQUENCE_ROLES or segment.role is Role.ARROW:
            if index < last_relation and not (segment.role is Role.ARROW and segments[index - 1].is_relation):
                return index
        elif segment.role in QUALIFIER_ROLES and get_role_at(segments, following) is Role.FORMULA:
            is_apart = previous in _WIDE_ROLES or (previous is Role.COMMA and not has_formula)
            is_particle = previous is Role.WORDS and segment.tokens[0].text == "with"  # as in "combined with"
            if not (holds_formulas or is_particle) or (is_apart and segment.role is not Role.WHERE):
                return index
    return len(segments)


def _flatten_segments(segments: Sequence[Segment]) -> list[Segment]:
    """Returns `segments` with each aside replaced by what it holds."""
    return [inner for outer in segments for inner in (_flatten_segments(outer.children) or [outer])]


def _collect_reasons(segments: Sequence[Segment], is_quotation: bool) -> list[Reason]:
    """Returns the formulas among `segments` that the remark asserts: all that no word beside them governs."""
    content = [segment for segment in segments if segment.role not in SEPARATOR_ROLES]
    reasons: list[Reason] = []
    is_asserted = True  # the last formula
    for index, segment in enumerate(content):
        if not segment.is_relation:
            continue
        previous, following = get_role_at(content, index - 1), get_role_at(content, index + 1)
        continues_last = previous in (Role.ARROW, Role.THEN, Role.FORMULA) or (
            previous is Role.AND and index > 1 and content[index - 2].is_relation
        )
        is_object = index > 0 and content[index - 1].tokens[0].text in _OBJECT_PREPOSITIONS
        is_instance = get_bounded_name(segment.tokens) is not None if is_object else previous in _INSTANTIATING_ROLES
        is_asserted = (is_asserted or not continues_last) and not is_instance
        is_asserted &= following not in QUANTIFIER_ROLES | _CONDITION_ROLES
        tokens = segment.tokens
        if previous is Role.ARROW and reasons:
            tokens = [*reasons.pop().tokens, *content[index - 1].tokens, *tokens]
        if is_asserted:
            reasons.append(Reason(tokens, is_quotation))
    return reasons


def _get_mentioned_names(segments: Sequence[Segment], names: NameTable) -> set[str]:
    """Returns the declared values that `segments` may state something about, unlike "L" in "L-smooth"."""
    mentioned = set()
    for index, segment in enumerate(segments):
        before = segments[index - 1].tokens[-1].text if index else ""
        after = segments[index + 1].tokens[0].text if index + 1 < len(segments) else ""
        if segment.role is Role.FORMULA and before.lower() != "of" and not after.startswith("-"):
            mentioned |= {name for name in get_words(segment.tokens) if names.is_declared(name)}
    return mentioned


def read_remark(
    segments: Sequence[Segment], position: Position, names: NameTable, is_assumption: bool, is_connective: bool
) -> Remark:
    """Returns the effect of the remark `segments`. One that `is_connective` is followed by a formula in its row."""
    text = " ".join(format_tokens(segment.tokens) for segment in segments)
    text = re.sub(r" (?=[,.:;-])", "", " ".join(text.split())).strip(" ,")
    segments = _flatten_segments(segments)
    is_justification = segments[0].role is Role.REASON or position is Position.INTERTEXT
    remark = Remark(text, _collect_reasons(segments, is_justification))
    if is_assumption:
        effect = _Effect.NONE if _is_title(segments, position, names, is_connective) else _Effect.UNREADABLE
    elif is_justification:
        effect = _Effect.RESTRICTS if _has_condition(segments) else _Effect.NONE
    else:
        effect = _get_effect_on_claim(segments, text, position, names, is_connective)
    if effect is _Effect.UNREADABLE:
        remark.error = f"the words `{text}` stand inside a formula, and may change its meaning; {_ANNOTATION_ADVICE}"
    elif effect is _Effect.RESTRICTS:
        remark.doubt = format_word_doubt(text)
    return remark


def _has_condition(segments: Sequence[Segment]) -> bool:
    """Returns whether the justification `segments` holds a condition or a limit."""
    roles = {segment.role for segment in segments}
    is_limit = any(token.kind == "->" for segment in segments for token in segment.tokens)
    is_range = Role.FOR in roles and any(segment.is_relation for segment in segments)
    return bool(roles & (_CONDITION_ROLES | {Role.SUPPOSE})) or is_limit or is_range


def _is_title(segments: Sequence[Segment], position: Position, names: NameTable, is_connective: bool) -> bool:
    """Returns whether the remark `segments` evidently only names or justifies the assumption beside it."""
    roles = {segment.role for segment in segments}
    first, word = segments[0].role, segments[0].tokens[0].text
    has_relation = any(segment.is_relation for segment in segments)
    if first is Role.REASON and position is not Position.INTERTEXT:
        is_cited = word.lower() not in ("as", "from") or has_relation or Role.WORDS not in roles or Role.TITLE in roles
        return is_cited and Role.RESTRICTION not in roles and not _has_condition(segments)
    if has_relation or roles & (_RESTRICTING_ROLES | {Role.OR, Role.DENIAL, Role.PREDICATE}):
        return False
    if position is Position.INTERTEXT:
        return first in CONSEQUENCE_ROLES | {Role.AND, Role.REASON} or word[:1].isupper()
    if first is Role.PREPOSITION or _get_mentioned_names(segments, names):
        return False
    if position is Position.RUNNING:
        return Role.TITLE in roles and not is_connective
    return Role.TITLE in roles or any(_NOUN.fullmatch(segment.tokens[0].text) for segment in segments)


def _get_effect_on_claim(
    segments: Sequence[Segment], text: str, position: Position, names: NameTable, is_connective: bool
) -> _Effect:
    """Returns what the remark `segments`, whose text is `text`, may do to the claim beside it."""
    roles = {segment.role for segment in segments}
    description = list(takewhile(lambda segment: segment.role is not Role.REASON, segments))
    has_values = any(not names.is_function(name) for name in _get_mentioned_names(description, names))
    starts_with_logic = segments[0].role in _RESTRICTING_ROLES | {Role.PREPOSITION}
    is_restricting = has_values or starts_with_logic or bool(roles & _RESTRICTING_ROLES) or "?" in text
    is_restricting |= any(segment.is_relation for segment in description)
    is_predicate = _PREDICATE.match(text) is not None and (is_restricting or Role.PREDICATE in roles)
    rebinds = roles & QUANTIFIER_ROLES and any(map(names.is_constrained, _get_mentioned_names(segments, names)))
    is_running = position is Position.RUNNING
    if Role.DENIAL in roles or is_predicate or rebinds:
        return _Effect.UNREADABLE
    if _JUSTIFICATION.match(text) and not has_values:
        return _Effect.RESTRICTS
    if is_running and not is_connective and (has_values or starts_with_logic or segments[0].role is Role.PREDICATE):
        return _Effect.UNREADABLE
    if is_running and is_connective and segments[0].tokens[0].text.lower() in ("not", "neither", "nor"):
        return _Effect.UNREADABLE
    return _Effect.RESTRICTS if is_restricting or (is_running and roles & {Role.PREDICATE, Role.OR}) else _Effect.NONE


def format_word_doubt(text: str) -> str:
    """Returns the advice for a step that fails when it is read without the words `text`."""
    return f"it was read without `{text}`, which may restrict it; {_ANNOTATION_ADVICE}"
