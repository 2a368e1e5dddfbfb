"""The small edits that undo a slip of the pen. They apply to tokens, so that a repair can be shown in the source."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from checker.audit.findings import SourceRepair
from checker.audit.reading.links import format_source
from checker.audit.reading.parsing import tokenize_text
from checker.audit.reading.spans import SCRIPT_KINDS, SIGN_KINDS, skip_scripts, split_summands
from checker.documents.displays.scanning import find_group_end
from checker.documents.tex.tokens import ExpandedText, TexToken
from checker.kernel.sorts import INT, NAT, REAL
from checker.kernel.terms import Term
from checker.syntax.lexer.spelling import BRACKETS, CLOSING_BRACKETS
from checker.syntax.lexer.tokens import Token
from checker.syntax.parser.decorations import find_entry
from checker.syntax.scope import NAT_SORT, DeclaredSort, Scope

REVERSED = "the relation reversed"
INEQUALITY = "an inequality in place of ="
OTHER_NAME = "another name"
FACTOR_ADDED, FACTOR_REMOVED = "a missing factor", "a factor removed"

_MAX_FACTOR_NAMES = 5
_EXCERPT_WIDTH = 60  # characters on each side of an edit
_RELATIONS = {"=": (r"\le", r"\ge"), "<=": (r"\ge",), ">=": (r"\le",), "<": (">",), ">": ("<",)}
_SUMMAND_LEADS = frozenset([*SIGN_KINDS, *_RELATIONS, "(", "[", "{", "⟨", r"\lVert", ","])


class Edit(NamedTuple):
    """Replaces the tokens from `start` up to `end` by `pieces`: LaTeX text, and ranges of the original tokens."""

    kind: str
    start: int
    end: int
    pieces: tuple[str | range, ...]

    def apply_to(self, tokens: Sequence[Token]) -> list[Token]:
        """Returns `tokens` after this edit."""
        inserted = [
            token
            for piece in self.pieces
            for token in (
                tokenize_text(piece, tokens[0].location) if isinstance(piece, str) else tokens[piece.start : piece.stop]
            )
        ]
        return [*tokens[: self.start], *inserted, *tokens[self.end :]]


class EditGenerator:
    """Generates the edits of the link `tokens`, with its relation at `relation_index` and its names in `scope`."""

    def __init__(self, tokens: Sequence[Token], relation_index: int, scope: Scope) -> None:
        self.tokens, self.relation_index, self.scope = tokens, relation_index, scope
        self.script_indices: set[int] = set()  # of the tokens in an index, a limit or a decoration
        for index, token in enumerate(tokens[:-1]):
            base = next((other for other in reversed(tokens[:index]) if other.kind in ("word", "command")), token)
            is_power = token.kind == "^" and (base.text == "e" or tokens[index - 1].kind in CLOSING_BRACKETS - {"}"})
            if token.kind in SCRIPT_KINDS and not is_power:
                self.script_indices.update(range(index + 1, find_group_end(tokens, index + 1)))

    def generate_edits(self, side: range) -> Iterator[Edit]:
        """Yields the edits of the tokens in `side`, the most plausible first."""
        return chain(
            self._generate_sign_edits(side),
            self._generate_power_edits(side),
            self._generate_number_edits(side),
            self._generate_index_edits(side),
            self._generate_swaps(side),
            self._generate_coefficient_edits(side),
            self._generate_factor_edits(side),
            self._generate_name_edits(side),
        )

    def generate_relation_edits(self) -> Iterator[Edit]:
        """Yields the edits of the relation."""
        index, kind = self.relation_index, self.tokens[self.relation_index].kind
        for text in _RELATIONS.get(kind, ()):
            yield Edit(INEQUALITY if kind == "=" else REVERSED, index, index + 1, (text,))

    def _get_kind(self, index: int) -> str:
        return self.tokens[index].kind if 0 <= index < len(self.tokens) else "="

    def _get_sort(self, index: int) -> DeclaredSort | None:
        """Returns the sort of the name at `index`, or None if no declared name is there."""
        token = self.tokens[index]
        entry = find_entry(self.scope, token.text) if token.kind == "word" else None
        return entry.declared_sort if entry else None

    def _find_operands(self, side: range) -> Iterator[range]:
        """Yields the span of each name in `side` with its scripts, outside any index."""
        for index in side:
            if self.tokens[index].kind == "word" and index not in self.script_indices:
                end = index + 1
                while end < skip_scripts(self.tokens, end) and not self._is_exponent(end):
                    end = end + 1 if self._get_kind(end) not in SCRIPT_KINDS else find_group_end(self.tokens, end + 1)
                yield range(index, end)

    def _is_exponent(self, index: int) -> bool:
        """Returns whether the script whose mark is at `index` is a square or a transpose."""
        texts = [
            token.text
            for token in self.tokens[index : find_group_end(self.tokens, index + 1)]
            if token.kind not in "{}"
        ]
        return texts in (["^", "2"], ["^", "T"], ["^", "⊤"])

    def _generate_sign_edits(self, side: range) -> Iterator[Edit]:
        for index in reversed(side):
            if self.tokens[index].kind in SIGN_KINDS and index not in self.script_indices:
                is_leading = self._get_kind(index - 1) in _SUMMAND_LEADS
                replacement = ("-",) if self.tokens[index].kind == "+" else () if is_leading else ("+",)
                yield Edit("a sign changed", index, index + 1, replacement)

    def _generate_power_edits(self, side: range) -> Iterator[Edit]:
        """Yields the edits that remove a square, or square a name, a norm or a bracket."""
        ends = [span.stop for span in self._find_operands(side) if self._get_kind(span.stop) != "("]
        for index in side:
            kind = self.tokens[index].kind
            if (
                kind == "^"
                and self._is_exponent(index)
                and "2" in (self._get_text(index + 1), self._get_text(index + 2))
            ):
                yield Edit("a square removed", index, find_group_end(self.tokens, index + 1), ())
            elif kind in (")", "]", "‖", "|", r"\rVert", r"\rvert") and index not in self.script_indices:
                ends.append(find_group_end(self.tokens, index + 2) if self._get_kind(index + 1) == "_" else index + 1)
        for end in sorted(ends, reverse=True):
            if self._get_kind(end) != "^" and self._get_kind(end - 2) != "^":
                yield Edit("a missing square", end, end, ("^2",))

    def _get_text(self, index: int) -> str:
        return self.tokens[index].text if index < len(self.tokens) else ""

    def _generate_number_edits(self, side: range) -> Iterator[Edit]:
        """Yields the edits that change a whole number that is no index."""
        for index in reversed(side):
            token = self.tokens[index]
            if (
                token.kind != "number"
                or not token.text.isdigit()
                or index in self.script_indices
                or not int(token.text)
            ):
                continue
            value = int(token.text)
            is_coefficient = (
                self._get_kind(index + 1) in ("word", "command", "‖", *BRACKETS) and self._get_kind(index - 1) != "^"
            )
            for new in dict.fromkeys([value // 2 if value % 2 == 0 else 0, 2 * value, value + 1, value - 1]):
                if new > 0:
                    is_removed = new == 1 and is_coefficient and self.tokens[index - 1].text != "frac"
                    yield Edit("another constant", index, index + 1, () if is_removed else (str(new),))

    def _generate_index_edits(self, side: range) -> Iterator[Edit]:
        """Yields the edits that move an index, a limit or a count by one."""
        for index in reversed(side):
            token, sort = self.tokens[index], self._get_sort(index)
            is_script = self._get_kind(index - 1) in SCRIPT_KINDS
            has_offset = self._get_kind(index + 1) in SIGN_KINDS and self._get_text(index + 2) == "1" and not is_script
            is_alone = self._get_kind(index - 1) in ("{", "(", ",", "=") and self._get_kind(index + 1) in (
                "}",
                ")",
                ",",
            )
            kind = "an index moved by one"
            if (
                token.kind == "number"
                and index in self.script_indices
                and token.text in ("0", "1")
                and (is_script or is_alone)
            ):
                yield Edit(kind, index, index + 1, ("1" if token.text == "0" else "0",))
            elif not sort or sort.result not in (NAT, INT) or sort.parameters:
                continue
            elif has_offset:
                yield Edit(kind, index + 1, index + 3, ())
                yield Edit(kind, index + 1, index + 2, ("-" if self._get_kind(index + 1) == "+" else "+",))
            elif is_script or is_alone:
                for offset in ("+1", "-1"):
                    own = range(index, index + 1)
                    yield Edit(kind, index, index + 1, ("{", own, f"{offset}}}") if is_script else (own, offset))

    def _generate_swaps(self, side: range) -> Iterator[Edit]:
        """Yields the edits that exchange the operands of a difference in brackets, or of a fraction."""
        for index in reversed(side):
            end = find_group_end(self.tokens, index)
            if self.tokens[index].kind in ("(", "[") and index not in self.script_indices:
                parts = list(split_summands(self.tokens[index + 1 : end - 1]))
                if len(parts) == 2 and self.tokens[sign := index + 1 + parts[1].start].kind == "-":
                    pieces = range(sign + 1, end - 1), " - ", range(index + 1, sign)
                    yield Edit("two operands exchanged", index + 1, end - 1, pieces)
            elif self.tokens[index].text == "frac" and self._get_kind(index + 1) == "{":
                middle = find_group_end(self.tokens, index + 1)
                end = find_group_end(self.tokens, middle)
                yield Edit("a fraction inverted", index + 1, end, (range(middle, end), range(index + 1, middle)))

    def _find_summand_starts(self, side: range) -> list[int]:
        return [
            index
            for index in reversed(side)
            if self._get_kind(index - 1) in _SUMMAND_LEADS and index not in self.script_indices
            if self.tokens[index].kind not in SIGN_KINDS
            if self._get_kind(index - 1) != "(" or index < 2 or not self._is_function(index - 2)
        ]

    def _is_function(self, index: int) -> bool:
        sort = self._get_sort(index)
        return sort is not None and bool(sort.parameters) and find_group_end(self.tokens, index + 1) == index + 4

    def _generate_coefficient_edits(self, side: range) -> Iterator[Edit]:
        """Yields the edits that put a sign, a 2 or a half before a summand."""
        for index in self._find_summand_starts(side):
            if self._get_kind(index - 1) not in SIGN_KINDS:
                yield Edit("a sign changed", index, index, ("-",))
            if self.tokens[index].kind != "number":
                yield Edit("a missing factor 2", index, index, ("2 ",))
                if self.tokens[index].text != "frac":
                    yield Edit("a missing factor 1/2", index, index, (r"\frac{1}{2} ",))

    def _generate_factor_edits(self, side: range) -> Iterator[Edit]:
        """Yields the edits that remove a scalar name or a fraction, or put a scalar of the link before a summand."""
        whole = range(len(self.tokens))
        scalars = [span for span in self._find_operands(whole) if self._is_scalar(span)]
        for span in scalars:
            if span.start in side:
                is_alone = self._get_kind(span.start - 1) in _SUMMAND_LEADS and self._get_kind(span.stop) in (
                    *SIGN_KINDS,
                    *CLOSING_BRACKETS,
                    "/",
                    "=",
                )
                yield Edit(FACTOR_REMOVED, span.start, span.stop, ("1",) if is_alone else ())
        for index in side:
            if self.tokens[index].text == "frac" and self._get_text(index + 2) == "1":
                end = find_group_end(self.tokens, find_group_end(self.tokens, index + 1))
                if self._get_kind(end) not in (*SIGN_KINDS, "="):
                    yield Edit(FACTOR_REMOVED, index, end, ())
        limits = [range(index, index + 1) for index in sorted(self.script_indices) if self._is_upper_limit(index)]
        for span in list({self._get_key(span): span for span in (*limits, *scalars)}.values())[:_MAX_FACTOR_NAMES]:
            for index in self._find_summand_starts(side):
                if self.tokens[index].kind == "number":
                    yield Edit(FACTOR_ADDED, index + 1, index + 1, (" ", span, " "))
                else:
                    yield Edit(FACTOR_ADDED, index, index, (span, " "))

    def _is_upper_limit(self, index: int) -> bool:
        """Returns whether the name at `index` is a whole superscript after a subscript, as `n` is in a sum."""
        mark = index - 1 - (self._get_kind(index - 1) == "{" and self._get_kind(index + 1) == "}")
        return self._get_sort(index) == NAT_SORT and self._get_kind(mark) == "^" and self._get_kind(mark - 1) == "}"

    def _is_scalar(self, span: range) -> bool:
        sort = self._get_sort(span.start)
        return sort is not None and sort.result in (REAL, NAT, INT) and all(item.is_index for item in sort.parameters)

    def _get_key(self, span: range) -> tuple[str, ...]:
        return tuple(token.text for token in self.tokens[span.start : span.stop] if token.kind not in "{}")

    def _generate_name_edits(self, side: range) -> Iterator[Edit]:
        """Yields the edits that replace a name by another of the link, where both also occur elsewhere in it."""
        operands = list(self._find_operands(range(len(self.tokens))))
        keys = [self._get_key(span) for span in operands]
        for span, key in zip(operands, keys, strict=True):
            sort = self._get_sort(span.start)
            if span.start not in side or not sort or keys.count(key) < 2:
                continue
            for other_key, other in dict(zip(keys, operands, strict=True)).items():
                other_sort = self._get_sort(other.start)
                if other_key != key and other_sort and other_sort.result == sort.result:
                    yield Edit(OTHER_NAME, span.start, span.stop, (other,))


def describe_edit(edit: Edit, tokens: Sequence[Token], formula: Term) -> SourceRepair:
    """Returns `edit` of the link `tokens`, after which it says `formula`, as a change to the author's source."""
    span = _find_source_span(tokens, edit.start, edit.end)
    texts = [piece if isinstance(piece, str) else _get_source_text(tokens, piece) for piece in edit.pieces]
    if not span:
        return SourceRepair(edit.kind, formula, format_source(tokens), format_source(edit.apply_to(tokens)))
    anchor, start, end = span
    text, inserted = anchor.page.text, "".join(texts)
    if inserted[-1:].isalpha() and text[end : end + 1].isalpha() or not inserted and text[start - 1].isalpha():
        inserted += " "
    line_start, line_end = text.rfind("\n", 0, start) + 1, f"{text}\n".find("\n", end)
    before = (
        text[line_start:start] if start - line_start <= _EXCERPT_WIDTH else f"…{text[start - _EXCERPT_WIDTH : start]}"
    )
    after = text[end:line_end] if line_end - end <= _EXCERPT_WIDTH else f"{text[end : end + _EXCERPT_WIDTH]}…"
    old, new = (" ".join(f"{before}{middle}{after}".split()) for middle in (text[start:end], inserted))
    return SourceRepair(edit.kind, formula, old, new, anchor.page.get_location(start), text[start:end], inserted)


def _get_tex_token(token: Token) -> TexToken | None:
    """Returns the TeX token at which `token` starts, or None if it is not from a document."""
    source = token.source_text
    if not isinstance(source, ExpandedText) or token.offset not in source.offsets[:-1]:
        return None
    return source.tokens[source.offsets.index(token.offset)]


def _is_written(token: Token, tex_token: TexToken | None) -> bool:
    """Returns whether `token`, which starts at `tex_token`, stands in the source as it is."""
    return tex_token is not None and not tex_token.depth and tex_token.page.text.startswith(token.raw, tex_token.offset)


def _find_source_span(tokens: Sequence[Token], start: int, end: int) -> tuple[TexToken, int, int] | None:
    """Returns a token on the page of `tokens[start:end]` and their offsets there, or None if a macro produces them."""
    if start == end:
        previous = _get_tex_token(tokens[start - 1]) if start else None
        following = _get_tex_token(tokens[start]) if start < len(tokens) else None
        if previous and _is_written(tokens[start - 1], previous) and not _is_in_font(previous):
            offset = previous.offset + len(tokens[start - 1].raw)
            is_spaced = tokens[start - 1].kind in _SUMMAND_LEADS and previous.page.text[offset : offset + 1] == " "
            return previous, offset + is_spaced, offset + is_spaced
        is_separate = (
            following
            and (not previous or previous.offset < following.offset)
            and tokens[start].kind not in CLOSING_BRACKETS
        )
        return (
            (following, following.offset, following.offset)
            if following and is_separate and not _is_in_font(following)
            else None
        )
    first, last = _get_tex_token(tokens[start]), _get_tex_token(tokens[end - 1])
    if not first or not last or not _is_written(tokens[start], first) or not _is_written(tokens[end - 1], last):
        return None
    stop = last.offset + len(tokens[end - 1].raw)
    text = first.page.text[first.offset : stop]
    is_balanced = text.count("{") == text.count("}") and text.count(r"\left") == text.count(r"\right")
    return (first, first.offset, stop) if text and is_balanced and not _is_in_font(first) else None


def _is_in_font(tex_token: TexToken) -> bool:
    """Returns whether `tex_token` is the argument of a font or an accent, as `x` is in `\\bar{x}`."""
    before = tex_token.page.text[max(tex_token.offset - 12, 0) : tex_token.offset].rstrip("{ ")
    return before.endswith(("bf", "bar", "hat", "vec", "tilde", "symbol", "cal", "overline", "bm", "rm"))


def _get_source_text(tokens: Sequence[Token], span: range) -> str:
    """Returns the source of the `tokens` in `span`, or else their expanded text."""
    if found := _find_source_span(tokens, span.start, span.stop):
        anchor, start, end = found
        return anchor.page.text[start:end]
    return format_source(tokens[span.start : span.stop])
