"""Guesses the text edits that may express a repair. Terms have no source ranges, so `fixes` tests each guess."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from checker.kernel.operators import RELATIONS
from checker.kernel.terms import Term
from checker.report.explain.normal_form_layout import open_conclusion
from checker.syntax import show

MAX_OCCURRENCES = 3  # of the changed tokens, the nearest to the relation first
MAX_BOUNDARIES = 6  # of one side
MAX_SIDE_LENGTH = 600
MAX_CONTINUATION_LINES = 3  # of the statement after which an assumption is inserted

_TOKEN = re.compile(r"\\[A-Za-z]+|\d+|[A-Za-z]+|[<>!]=|\S")
_RELATION = r"<=|>=|!=|==|[=<>≤≥≠⩽⩾]|\\(?:[lg]eq?(?:slant|q)?|[lg]t|neq?)(?![A-Za-z])"
_SIDE_END = re.compile(
    rf"(?:\s|\\[,;!])*(?:{_RELATION}|\\\\|\\[\])]|[&$,;#%]|\.(?![\d.])|(?<=\s)(?:for|by|expect|and)\b|$"
    r"|\\(?:end|label|tag|q?quad|text|qedhere|nonumber|notag|forall)(?![A-Za-z]))",
    re.MULTILINE,
)
_SIDE_START = re.compile(
    rf"(?:{_RELATION}|\\\\|\\[\[(]|[&$,;]|:(?=\s)|\b(?:step|show|and|implies)\b|^"
    r"|\\(?:begin|label|text)\{[^{}]*\}|\\q?quad\b)\s*",
    re.MULTILINE,
)
_MACRO_DEFINITION = re.compile(r"\\(?:[gex]?def|(?:re)?newcommand)(?![A-Za-z])")
_COMMENT_FORMATS = frozendict({".proof": "%s", ".tex": "%% stepcheck: %s"})
_MARKDOWN_COMMENT_FORMAT = "<!-- stepcheck: %s -->"


class Replacement(NamedTuple):
    """Replaces the characters from offset `start` to `end` of a file with `text`."""

    start: int
    end: int
    text: str

    def apply_to(self, source: str) -> str:
        return source[: self.start] + self.text + source[self.end :]


def generate_claim_edits(source: str, offset: int, old: Term, new: Term, spelling: str) -> Iterator[Replacement]:
    """Yields edits of `source` that may turn the claim `old`, whose relation is at `offset`, into `new`.

    The smallest come first, since they keep the author's notation. New text is in `spelling`.
    """
    old, new = open_conclusion(old), open_conclusion(new)
    relation = re.compile(_RELATION).match(source, offset)
    is_relation = old.op in RELATIONS and new.op in RELATIONS
    if relation and is_relation and old.args == new.args:
        symbols = re.findall(_RELATION, show(new, spelling).removeprefix(show(new.args[0], spelling)))
        separator = " " if source[relation.end() :][:1].isalpha() else ""  # a letter would extend a TeX command
        yield from (Replacement(offset, relation.end(), symbol + separator) for symbol in symbols[:1])
    yield from _generate_token_edits(source, offset, show(old, spelling), show(new, spelling))
    if relation and is_relation and old.args[0] is new.args[0]:
        start = len(source) - len(source[relation.end() :].lstrip(" \t\n&"))
        ends = (match.start() for match in _SIDE_END.finditer(source, start + 1, start + MAX_SIDE_LENGTH))
        yield from _generate_side_edits(
            source, ((start, end) for end in ends), " " * (start == relation.end()), new.args[1], spelling
        )
    elif relation and is_relation:
        end = len(source[:offset].rstrip(" \t\n&"))
        starts = [match.end() for match in _SIDE_START.finditer(source, max(end - MAX_SIDE_LENGTH, 0), end - 1)]
        yield from _generate_side_edits(source, ((start, end) for start in reversed(starts)), "", new.args[0], spelling)


def _generate_side_edits(
    source: str, spans: Iterator[tuple[int, int]], prefix: str, side: Term, spelling: str
) -> Iterator[Replacement]:
    """Yields the replacement by `prefix` and `side` of the first `spans` of `source` whose brackets are balanced."""
    balanced = (
        (start, end)
        for start, end in dict.fromkeys(spans)
        if all(
            source.count(opener, start, end) == source.count(closer, start, end)
            for opener, closer in ("()", "[]", "{}")
        )
    )
    return (Replacement(start, end, prefix + show(side, spelling)) for start, end in islice(balanced, MAX_BOUNDARIES))


def _generate_token_edits(source: str, offset: int, old: str, new: str) -> Iterator[Replacement]:
    """Yields the difference of the printed formulas `old` and `new`, at its occurrences near `offset` in `source`."""
    old_tokens, new_tokens = _TOKEN.findall(old), _TOKEN.findall(new)
    prefix_count = _count_common_tokens(old_tokens, new_tokens)
    suffix_count = _count_common_tokens(old_tokens[prefix_count:][::-1], new_tokens[prefix_count:][::-1])
    window = max(offset - MAX_SIDE_LENGTH, 0), offset + MAX_SIDE_LENGTH
    new_matches = list(_TOKEN.finditer(new))
    for context_count in (0, 1):
        first, kept_count = max(prefix_count - context_count, 0), max(suffix_count - context_count, 0)
        removed = old_tokens[first : len(old_tokens) - kept_count]
        inserted = new_matches[first : len(new_matches) - kept_count]
        if removed:
            text = new[inserted[0].start() : inserted[-1].end()] if inserted else ""
            matches = re.compile(r"[\s&]*".join(map(re.escape, removed))).finditer(source, *window)
            for match in sorted(matches, key=lambda match: abs(match.start() - offset))[:MAX_OCCURRENCES]:
                is_in_macro = _MACRO_DEFINITION.search(source, source.rfind("\n", 0, match.start()) + 1, match.start())
                if not is_in_macro and "&" not in match[0] and "\n" not in match[0]:  # the layout stays
                    yield Replacement(match.start(), match.end(), text)


def _count_common_tokens(first: list[str], second: list[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))))


def generate_assumption_edits(source: str, suffix: str, line: int, formula: str) -> Iterator[Replacement]:
    """Yields insertions of `assume formula` after the statement at `line` of `source`, a file with `suffix`."""
    statement = _COMMENT_FORMATS.get(suffix, _MARKDOWN_COMMENT_FORMAT) % f"assume {formula}"
    lines = source.split("\n")
    for index in range(line, min(line + MAX_CONTINUATION_LINES + 1, len(lines))):
        offset = sum(len(text) + 1 for text in lines[:index])
        neighbours = [lines[line - 1], lines[index]]  # the second is for the first statement of a block
        for indentation in dict.fromkeys(text[: len(text) - len(text.lstrip())] for text in neighbours):
            yield Replacement(offset, offset, f"{indentation}{statement}\n")
