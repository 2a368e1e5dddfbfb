"""Splits a row into segments: formulas, words, punctuation, gaps and bracketed asides. No token is left out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, takewhile

from checker.documents.displays.lexicon import Role, get_role
from checker.documents.displays.markers import TEXT_PUNCTUATION
from checker.documents.displays.scanning import (
    ARROW_KINDS,
    INFIX_KINDS,
    PUNCTUATION_KINDS,
    SPACING_KINDS,
    WIDE_KINDS,
    count_open_brackets,
    find_group_end,
    find_relations,
    find_top_level,
    format_tokens,
    get_depth_change,
    get_neighbour_kind,
    has_relation,
    make_error_token,
    remove_spacing,
)
from checker.documents.displays.shapes import is_name
from checker.documents.displays.words import resolve_words
from checker.syntax.errors import FatalReadError
from checker.syntax.lexer.tokens import Token
from checker.syntax.limits import MAX_NESTING
from checker.syntax.parser.cursor import OPERAND_END_KINDS
from checker.syntax.parser.formulas import RELATION_KINDS

MAX_ROW_SEGMENTS = 1_000
SEPARATOR_ROLES = frozenset([Role.COMMA, Role.COLON, Role.STOP, Role.GAP, Role.COLUMN])
_ROLE_BY_KIND = {",": Role.COMMA, ":": Role.COLON, ".": Role.STOP, ";": Role.STOP, "gap": Role.GAP}
_ROLE_BY_KIND |= {"column": Role.COLUMN, "forall": Role.FOR_ALL, **dict.fromkeys(ARROW_KINDS, Role.ARROW)}
LABEL = re.compile(r"[*']+|(\\d?dagger|†|‡|\\(club|spade|heart|diamond)suit|\\bigstar|\\diamond|\\triangle)+"
                    r"|(?i:i{1,3}|iv|vi{0,3}|ix)|[a-hA-H](\.?\d+)?|\d+(\.\d+)*[a-e'*]?")  # fmt: skip
_ITEM_MARK = re.compile(r"\d+[.)]|([a-h]|i{1,3}|iv|v)\)|\\bullet|•")
_ENDS_SEGMENT = frozenset(["", "prose", "forall", ":", *PUNCTUATION_KINDS, *ARROW_KINDS])
_MAX_SCRIPT_TOKENS = 80  # how far before a gap a big operator is sought


@dataclass
class Segment:
    """A part of a row. The tokens of a formula have no spacing; an aside has the segments inside it as `children`.

    `anchors` are the columns in which a relation of the formula touches an alignment mark, and `indent` is the number
    of columns and gaps before the formula.
    """

    role: Role
    tokens: list[Token]
    children: list[Segment] = field(default_factory=list)
    anchors: set[int] = field(default_factory=set)
    indent: tuple[int, int] = (0, 0)

    @property
    def is_relation(self) -> bool:
        return self.role is Role.FORMULA and has_relation(self.tokens)


def split_segments(tokens: Sequence[Token], depth: int = 0) -> list[Segment]:
    """Returns the segments of the row `tokens`, at whose start `depth` brackets of an earlier row are open."""
    if max(accumulate(map(get_depth_change, tokens)), default=0) > MAX_NESTING:
        raise FatalReadError(f"brackets are nested more than {MAX_NESTING} deep", tokens[0].location)
    segments = _Segmenter(resolve_words(tokens, depth), depth).read_segments()
    if len(segments) > MAX_ROW_SEGMENTS:
        message = f"this row has more than {MAX_ROW_SEGMENTS:,} formulas, words and separators"
        raise FatalReadError(message, tokens[0].location)
    return segments


class _Segmenter:
    """One pass over the tokens of a row."""

    def __init__(self, tokens: list[Token], depth: int) -> None:
        self.tokens = tokens
        self.depth = depth
        self.segments: list[Segment] = []
        self.formula: Segment | None = None  # the last segment, while tokens may be added to it
        self.formula_has_relation = False
        self.is_quantified = False  # the parser of the language reads the rest of the formula, separators included
        self.column = 0
        self.gap_count = 0  # in the current column

    def read_segments(self) -> list[Segment]:
        """Returns the segments of the row."""
        index = 0
        while index < len(self.tokens):
            index = self._read_segment_part(index)
        for segment in self.segments:
            if segment.role is Role.FORMULA:
                segment.tokens = remove_spacing(segment.tokens)
        return _merge_ranges(self.segments)

    def _read_segment_part(self, index: int) -> int:
        """Reads the token at `index`, or the run or group that it starts, and returns the index after that."""
        token = self.tokens[index]
        if token.kind in SPACING_KINDS:
            return self._read_spacing(index)
        if not self.depth and token.kind in ("(", "[", r"\{") and (end := self._read_aside(index)):
            return end
        if not self.depth and (length := self._measure_item_mark(index)):
            return index + length
        role = get_role(token.text) if token.kind == "prose" else _ROLE_BY_KIND.get(token.kind)
        if token.kind == "exists":
            self.is_quantified = True
        elif token.kind == "forall" and self.formula:
            self.is_quantified |= self._awaits_operand()
        elif token.kind == "forall":
            self.is_quantified = bool(find_top_level(self.tokens[index : index + _MAX_SCRIPT_TOKENS], ["exists"]))
        is_last = get_neighbour_kind(self.tokens, index, 1, SPACING_KINDS | PUNCTUATION_KINDS) == ""
        if role is None or self.depth or (self.is_quantified and token.kind != "prose" and not is_last):
            self._extend_formula(index)
        elif self.is_quantified and role in (Role.SUCH_THAT, Role.WHERE, Role.AND, Role.OR) and self.formula:
            self._add_quantifier_word(token, role)
        else:
            self._add_segment(Segment(role, [token]))
        return index + 1

    def _measure_item_mark(self, index: int) -> int:
        """Returns the number of tokens of the `1.`, `ii)` or `\\bullet` that starts the row at `index`, or 0."""
        if len(self.segments) > 2 or any(segment.role not in SEPARATOR_ROLES for segment in self.segments):
            return 0
        mark = list(takewhile(lambda token: token.kind not in SPACING_KINDS, self.tokens[index : index + 5]))
        is_mark = _ITEM_MARK.fullmatch("".join(token.raw for token in mark))
        return len(mark) if is_mark and has_relation(self.tokens[index + len(mark) :]) else 0

    def _add_segment(self, segment: Segment) -> None:
        self.segments.append(segment)
        self.formula, self.formula_has_relation, self.is_quantified = None, False, False

    def _awaits_operand(self) -> bool:
        """Returns whether the current formula ends in an operator, a relation or a negation."""
        assert self.formula
        tokens = self.formula.tokens
        return get_neighbour_kind(tokens, len(tokens), -1) not in OPERAND_END_KINDS | {"…", "∞", "unknown", "error"}

    def _extend_formula(self, index: int) -> None:
        """Adds the token at `index` to the current formula, and starts one if there is none."""
        token = self.tokens[index]
        if self.formula is None:
            self.formula = Segment(Role.FORMULA, [], indent=(self.column, self.gap_count))
            self.segments.append(self.formula)
        if token.kind in RELATION_KINDS and not self.depth:
            self.formula_has_relation = True
            if "column" in (get_neighbour_kind(self.tokens, index, step, ["gap", "space"]) for step in (-1, 1)):
                self.formula.anchors.add(self.column)
        self.formula.tokens.append(token)
        self.depth = max(self.depth + get_depth_change(token), 0)

    def _add_quantifier_word(self, token: Token, role: Role) -> None:
        """Adds "such that", "and" or "or" to a formula that has a quantifier, as a token of the language."""
        assert self.formula
        tokens = self.formula.tokens
        while tokens[-1].kind in (",", ":", *SPACING_KINDS):
            tokens.pop()
        tokens.append(token.with_kind(role.value if role in (Role.AND, Role.OR) else ":"))

    def _read_spacing(self, start: int) -> int:
        """Reads the run of spacing at `start`, which ends the formula or lies inside it, and returns its end."""
        end = start
        while end < len(self.tokens) and self.tokens[end].kind in SPACING_KINDS:
            is_column = self.tokens[end].kind == "column"
            self.column += is_column
            self.gap_count = 0 if is_column else self.gap_count + (self.tokens[end].kind == "gap")
            end += 1
        run = self.tokens[start:end]
        wide = [token for token in run if token.kind in WIDE_KINDS]
        if self.depth and wide and self._is_remark_in_bracket(end):
            self.depth = 0
        elif self.formula and (self.depth or not wide or not self._is_separator(start, end)):
            self.formula.tokens += self._get_inner_spacing(start, end)
            return end
        if wide:
            role = Role.COLUMN if any(token.kind == "column" for token in wide) else Role.GAP
            self._add_segment(Segment(role, wide))
        return end

    def _is_remark_in_bracket(self, start: int) -> bool:
        """Returns whether the row from `start` is words that follow a bracket which a later row closes."""
        rest = self.tokens[start:]
        has_words = any(token.kind == "prose" for token in rest[:4])
        return has_words and count_open_brackets(rest, 1) == 1

    def _is_separator(self, start: int, end: int) -> bool:
        """Returns whether the wide spacing `tokens[start:end]` ends the current formula."""
        following = get_neighbour_kind(self.tokens, end - 1, 1)
        column_count = sum(token.kind == "column" for token in self.tokens[start:end])
        if self.is_quantified:
            return following == ""
        if following in _ENDS_SEGMENT:
            return True
        if self._awaits_operand():
            return following in ("(", "[") and self._is_worded_group(end)
        if following in RELATION_KINDS:
            return self.formula_has_relation and column_count > 1  # the next of several chains side by side
        if following == "-":
            is_binary = self.tokens[min(end + 1, len(self.tokens) - 1)].kind in SPACING_KINDS
            return self.formula_has_relation and not is_binary and has_relation(self._get_cell(end))
        if following in INFIX_KINDS or self._follows_big_operator(start):
            return False
        is_alignment_point = column_count == 1 and self.column % 2 and self.tokens[start:end][-1].kind == "column"
        return self.formula_has_relation or not is_alignment_point

    def _get_cell(self, start: int) -> list[Token]:
        """Returns the tokens from `start` to the next separator."""
        rest = self.tokens[start : start + _MAX_SCRIPT_TOKENS * 4]
        return rest[: next(iter(find_top_level(rest, _ENDS_SEGMENT | {"gap"})), len(rest))]

    def _get_inner_spacing(self, start: int, end: int) -> list[Token]:
        """Returns what the spacing `tokens[start:end]` adds to the current formula."""
        assert self.formula
        token = self.tokens[start]
        is_wide = any(inner.kind in WIDE_KINDS for inner in self.tokens[start:end])
        following = get_neighbour_kind(self.tokens, end - 1, 1)
        if self.depth or self._awaits_operand() or self._follows_big_operator(start):
            return [token]
        if self.is_quantified:
            has_body = bool(find_top_level(self.formula.tokens, [":"]))
            starts_body = is_wide and not has_body and following not in _ENDS_SEGMENT | INFIX_KINDS | {"exists"}
            return [token.with_kind(":") if starts_body else token]
        cell = remove_spacing(self._get_cell(end))
        if self.formula_has_relation and following == "word" and is_name(cell[: next(iter(find_relations(cell)), 0)]):
            message = f"this is ambiguous: `{format_tokens(cell)}` may be a new formula, or its left side a factor"
            return [make_error_token(cell[0], f"{message}; write `\\quad` or `\\cdot` before it")]
        return [token]

    def _follows_big_operator(self, index: int) -> bool:
        """Returns whether a command and its scripts end at `index`, as a sum and its limits do."""
        depth = 0
        for position in range(index - 1, max(index - _MAX_SCRIPT_TOKENS, 0), -1):
            kind = self.tokens[position].kind
            depth += (kind == "}") - (kind == "{")
            if depth or kind in ("_", "^"):
                continue
            if self.tokens[position - 1].kind not in ("_", "^"):
                return False
            if position > 1 and self.tokens[position - 2].kind == "command":
                return True
        return False

    def _is_worded_group(self, start: int) -> bool:
        """Returns whether the bracket at `start` holds words."""
        inner = self.tokens[start + 1 : find_group_end(self.tokens, start)]
        return bool(find_top_level(inner, ["prose"])) or [token.kind for token in inner[:3]].count("prose") > 0

    def _read_aside(self, start: int) -> int | None:
        """Reads the bracket at `start` if it is a label or an aside, and returns its end. Returns None otherwise."""
        end = find_group_end(self.tokens, start)
        opener, inner = self.tokens[start], self.tokens[start + 1 : end - 1]
        if self.is_quantified or count_open_brackets(self.tokens[start:end]):
            return None
        is_apart = self.formula is None or self.tokens[start - 1].kind in SPACING_KINDS
        ends_formula = self.formula is None or not self._awaits_operand()
        text = "".join("." if token.kind == "." else token.text for token in remove_spacing(inner))
        is_citation = opener.kind == "[" and self.formula is None and text.isdigit()
        may_be_label = (opener.kind == "(" or is_citation) and LABEL.fullmatch(text) and is_apart and ends_formula
        if may_be_label and self._read_label(start, end, text):
            return end
        if not self._is_remark(start, is_apart) and not (ends_formula and self._is_condition(start, end, is_apart)):
            return None
        self._add_segment(Segment(Role.ASIDE, self.tokens[start:end], _Segmenter(inner, 0).read_segments()))
        return end

    def _get_adjacent_token(self) -> Token | None:
        """Returns the last token of the current formula that is not spacing, if there is such a formula."""
        tokens = self.formula.tokens if self.formula else []
        return next((token for token in reversed(tokens) if token.kind not in SPACING_KINDS), None)

    def _is_remark(self, start: int, is_apart: bool) -> bool:
        """Returns whether the bracket at `start` holds words and is no factor, as it is in `2\\;(\\text{OPT})`."""
        if not self._is_worded_group(start):
            return False
        if any(t.kind == "prose" and get_role(t.text) is not Role.WORDS for t in self.tokens[start + 1 : start + 3]):
            return True
        adjacent = self._get_adjacent_token()
        follows_coefficient = adjacent is not None and adjacent.kind == "number" and adjacent.text not in ("0", "1")
        return is_apart and (self.tokens[start].text == TEXT_PUNCTUATION or not follows_coefficient)

    def _is_condition(self, start: int, end: int, is_apart: bool) -> bool:
        """Returns whether the bracket `tokens[start:end]` is a condition after a formula.

        It is none if it may be the operand of a connective, or an indicator such as `b\\,[a > 0]`.
        """
        opener, inner = self.tokens[start], self.tokens[start + 1 : end - 1]
        if not has_relation(inner) and all(token.kind != "forall" for token in inner[:2]):
            return False
        following = get_neighbour_kind(self.tokens, end - 1, 1)
        if following not in _ENDS_SEGMENT - ARROW_KINDS and not (following == "(" and self.tokens[end].kind != "("):
            return False
        if adjacent := self._get_adjacent_token():
            is_spaced = is_apart or opener.has_leading_space
            is_bracket = opener.kind == "(" or opener.text == TEXT_PUNCTUATION
            return is_spaced and is_bracket and not adjacent.text.startswith(r"\mathbb")
        roles = [segment.role for segment in self.segments[-4:] if segment.role not in (Role.GAP, Role.COLUMN)]
        return Role.FORMULA in roles and roles[-1] in SEPARATOR_ROLES | {Role.FORMULA, Role.ASIDE, Role.WORDS}

    def _read_label(self, start: int, end: int, text: str) -> bool:
        """Returns whether `tokens[start:end]`, a number or a mark in brackets, is a label at an end of the row."""
        tokens = self.tokens
        is_last = get_neighbour_kind(tokens, end - 1, 1, SPACING_KINDS | PUNCTUATION_KINDS) in ("", "prose")
        is_first = all(segment.role in SEPARATOR_ROLES for segment in self.segments)
        if is_last and not is_first:
            previous = self.segments[-1].role
            if self.formula is None and previous not in SEPARATOR_ROLES | {Role.ASIDE}:
                return False
            is_wide = self.formula is None
        elif is_first and end < len(tokens) and tokens[end].kind in SPACING_KINDS and has_relation(tokens[end:]):
            following = get_neighbour_kind(tokens, end - 1, 1)
            is_wide = get_neighbour_kind(tokens, end - 1, 1, ["space"]) in WIDE_KINDS
            is_number = text[0].isdigit() or tokens[start + 1].kind not in ("word", "number")
            if following in INFIX_KINDS and not (is_number and (following == "-" or self._is_aligned_label(end))):
                return False
        else:
            return False
        if (
            not is_wide
            and text != "1"
            and re.fullmatch(r"\d+(\.\d+)?|[a-h]", text)
            and tokens[start].text != TEXT_PUNCTUATION
        ):
            message = (
                f"this is ambiguous: `({text})` may be a factor or a label; write `\\cdot`, or `\\quad` or `\\tag`"
            )
            self._extend_formula(start)
            assert self.formula
            self.formula.tokens[-1], self.depth = make_error_token(tokens[start], message), 0
        return True

    def _is_aligned_label(self, end: int) -> bool:
        """Returns whether a gap follows the bracket that ends at `end`, and then a further column."""
        return sum(token.kind in WIDE_KINDS for token in self.tokens[end : end + 4]) > 1


def _merge_ranges(segments: list[Segment]) -> list[Segment]:
    """Returns `segments` with each list such as `k = 1, 2, \\dots, n` as one formula."""
    merged: list[Segment] = []
    for segment in segments:
        if segment.role is Role.FORMULA and len(merged) > 1 and merged[-1].role is Role.COMMA:
            head, comma, item = merged[-2], merged[-1].tokens[0], segment.tokens
            is_item = item[0].kind in ("number", "…") or head.tokens[-1].kind == "…"
            if head.is_relation and is_item and not segment.is_relation:
                merged.pop()
                head.tokens += [_check_digit_group(head.tokens[-1], comma, item[0]), *item]
                continue
        merged.append(segment)
    for segment in merged:
        if any(token.kind == "…" for token in segment.tokens):
            segment.tokens = [t.with_kind(",") if t.kind == "error" and t.raw == "," else t for t in segment.tokens]
    return merged


def _check_digit_group(left: Token, comma: Token, right: Token) -> Token:
    """Returns `comma`, or an error token if it stands between digits as in `1,000`."""
    if (left.kind, right.kind) != ("number", "number") or comma.has_leading_space or right.has_leading_space:
        return comma
    readings = f"`{left.raw}.{right.raw}` or `{left.raw}{right.raw}`"
    return make_error_token(comma, f"this is ambiguous: it may mean {readings}; write the one that you mean")
