"""Text cut from a page, in which every character keeps its source offset."""

import html
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html.entities import html5
from itertools import chain

from checker.documents.tex.tokens import TexToken, tokenize_tex
from checker.syntax.lexer.tokens import SourceText

# Markup that the site generator or the browser resolves before the formula is typeset.
_MARKUP = r"(?P<entity>&#?\w{1,32};)|(?P<tag><br\s*/?>|<!--[^<>]*-->|\{%-?\s*(?:end)?raw\s*-?%\})"
_FORMULA_MARKUP = re.compile(rf"{_MARKUP}|\\(?P<escaped>[*_])|\\.")
_ESCAPED_FORMULA_MARKUP = re.compile(rf"{_MARKUP}|\\(?P<escaped>[^A-Za-z\s,;!])")


@dataclass(frozen=True, slots=True)
class Excerpt:
    """`text[i]` is at `offsets[i]` in `page`. Container prefixes, such as `> `, are not part of `text`."""

    page: SourceText
    text: str
    offsets: Sequence[int]

    @classmethod
    def from_page(cls, page: SourceText) -> Excerpt:
        """Returns the whole of `page`."""
        return cls(page, page.text, range(len(page.text)))

    def __getitem__(self, indices: slice) -> Excerpt:
        return Excerpt(self.page, self.text[indices], self.offsets[indices])

    def join_ranges(self, ranges: Iterable[tuple[int, int]]) -> Excerpt:
        """Returns the concatenation of the `(start, end)` index ranges in `ranges`."""
        parts = [self[start:end] for start, end in ranges]
        if len(parts) == 1:
            return parts[0]
        offsets = list(chain.from_iterable(part.offsets for part in parts))
        return Excerpt(self.page, "".join(part.text for part in parts), offsets)

    def make_token(self, start: int, end: int) -> TexToken:
        """Returns one token for the non-empty index range from `start` to `end`."""
        return TexToken(self.text[start:end], self.page, self.offsets[start])

    def tokenize(self) -> list[TexToken]:
        """Returns the TeX tokens of the text, each at its source offset."""
        tokens = tokenize_tex(SourceText(self.text, self.page.start))
        return [TexToken(token.text, self.page, self.offsets[token.offset]) for token in tokens]

    def decode_markup(self, is_escaped: bool = False) -> Excerpt:
        """Returns a formula with its HTML entities and Markdown escapes decoded.

        With `is_escaped`, the formula is written for a renderer that unescapes all punctuation, as in `\\\\[ \\\\]`.
        """
        pattern = _ESCAPED_FORMULA_MARKUP if is_escaped else _FORMULA_MARKUP
        parts: list[str] = []
        offsets: list[int] = []
        index = 0
        for match in pattern.finditer(self.text):
            decoded = _decode_match(match)
            if decoded != match[0]:
                parts += [self.text[index : match.start()], decoded]
                offsets += self.offsets[index : match.start()]
                offsets += [self.offsets[match.start()]] * len(decoded)
                index = match.end()
        return Excerpt(self.page, "".join(parts) + self.text[index:], [*offsets, *self.offsets[index:]])


def _decode_match(match: re.Match[str]) -> str:
    """Returns the text that the markup in `match` stands for."""
    if match["tag"]:
        return " "
    entity = match["entity"]
    if entity and (entity.startswith("&#") or entity[1:] in html5):
        return html.unescape(entity)
    return match["escaped"] or match[0]
