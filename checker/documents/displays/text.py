"""Splits the argument of `\\text` into words, punctuation and mathematics."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from checker.documents.displays import commands
from checker.documents.displays.lexicon import IDEOGRAPHS, PHRASE_PATTERN, REFERENCE
from checker.documents.displays.markers import TEXT_PUNCTUATION, Marker, MarkerTable
from checker.documents.displays.names import NameTable
from checker.documents.tex.tokens import ExpandedText, TexToken, TokenStream
from checker.syntax.lexer import spelling

_MATH_CLOSERS = {"$": "$", r"\(": r"\)"}
_OPERAND = r"(?:[A-Za-z](?![^\W\d_])(?:\([^()]{1,30}\))?|[α-ωΑ-Ω]|\\[A-Za-z]+|\d+(?:\.\d+)?)"
_PLAIN_MATH = re.compile(rf"(?:(?:{_OPERAND}|[-+*/^_|=<>≤≥≠∈∀]|!=)\s*)++")
_RELATION = re.compile(r"[=<>≤≥≠∈∀]|\\(?:[lgn]eq?|in|forall)\b")
_PUNCTUATION = {"（": "(", "）": ")", "，": ",", "、": ",", "。": ".", "；": ";", "：": ":"} | {
    c: c for c in "()[],.;:"
}


@cache
def _get_text_pattern() -> re.Pattern[str]:
    """Returns the pattern for one element of running text."""
    return re.compile(
        rf"(?P<space>\s+)|(?P<dots>\.\.\.|…|\\[lc]?dots)|(?P<phrase>{PHRASE_PATTERN}|[{IDEOGRAPHS}]+)"
        rf"|(?P<punctuation>[{re.escape(''.join(_PUNCTUATION))}])"
        r"|(?P<word>(?:[^\s()\[\],.;:（），、。；：=<>≤≥≠]|\.(?=\w))+|.)"
    )


class TextSplitter:
    """Converts text to a list of markers and of the TeX tokens of the mathematics in it."""

    def __init__(self, markers: MarkerTable, names: NameTable) -> None:
        self.markers = markers
        self.names = names

    def split_text(self, content: Sequence[TexToken]) -> list[TexToken]:
        """Returns the markers and math tokens for `content`, the argument of a text command."""
        stream = TokenStream(content)
        result: list[TexToken] = []
        words: list[TexToken] = []
        while token := stream.pop():
            text = token.text
            if text in _MATH_CLOSERS or text == r"\ensuremath":
                result += self._split_words(words)
                words = []
                is_delimited = text in _MATH_CLOSERS
                result += (
                    stream.read_until([_MATH_CLOSERS[text]], token) if is_delimited else stream.read_argument(token)
                )
            elif commands.SPACE_WIDTHS.get(text, 0) >= commands.MIN_GAP_WIDTH:
                result += [*self._split_words(words), token]
                words = []
            elif text in commands.SPACE_WIDTHS:
                words += token.synthesize_tokens(" ")
            elif text in commands.REFERENCES:
                stream.read_optional_argument(token)
                reference = Marker("prose", REFERENCE, f"{text}{{{stream.read_argument_text(token)}}}")
                result += [*self._split_words(words), self.markers.add_marker(reference, token)]
                words = []
            elif text in commands.REMOVED_ARGUMENT_COUNTS:
                for _ in range(commands.REMOVED_ARGUMENT_COUNTS[text]):
                    stream.read_argument(token)
            elif text not in ("{", "}") and text not in spelling.TEXT_COMMANDS and text not in commands.TEXT_STYLES:
                words.append(token)
        return [*result, *self._split_words(words)]

    def _split_words(self, tokens: list[TexToken]) -> Iterator[TexToken]:
        """Yields the markers for `tokens`, text without `$`, and the tokens of what is written in it as a formula."""
        if not tokens:
            return
        source = ExpandedText(tokens, False)
        origins = dict(zip(source.offsets, tokens, strict=False))
        text, offset, origin = source.text, 0, tokens[0]
        while match := _get_text_pattern().match(text, offset):
            origin = origins.get(offset, origin)
            end = match.end() if match.lastgroup in ("space", "phrase") else self._find_math_end(text, match)
            if match.lastgroup == "space":
                yield self.markers.add_marker(Marker("space"), origin)
            elif match.lastgroup == "phrase":
                yield self.markers.add_marker(Marker("prose", match[0], match[0]), origin)
            elif end > offset:
                yield from origin.synthesize_tokens(text[offset:end])
            elif match.lastgroup == "punctuation":
                kind = _PUNCTUATION[match[0]]
                if kind in "([":  # a bracket of the text is not the argument list of the name before it
                    yield self.markers.add_marker(Marker("space"), origin)
                yield self.markers.add_marker(Marker(kind, TEXT_PUNCTUATION, match[0]), origin)
            else:
                yield self.markers.add_marker(Marker("prose", match[0], match[0]), origin)
            offset = end if end > offset else match.end()

    def _find_math_end(self, text: str, match: re.Match[str]) -> int:
        """Returns the end of the mathematics that `text` has at the start of `match`, or that start if it has none."""
        start, word = match.start(), match[0]
        if match.lastgroup == "dots":
            return match.end()
        if run := _PLAIN_MATH.match(text, start):
            continues_sum = not text[:start].strip() and re.match(r"\+|- ", run[0])
            if continues_sum or _RELATION.search(run[0]):
                return start + len(run[0].rstrip())
        name = spelling.GREEK_NAMES.get(word, word.removeprefix("\\"))
        is_article = word in ("a", "A", "I") and re.match(r"\s+[^\W\d]", text[match.end() : match.end() + 3])
        is_symbol = len(word) == 1 or name in spelling.GREEK_LETTERS
        is_bound = len(word) == 1 and word.isalpha() and re.search(r"(?i)\b(all|every|each|any)\s+$", text[:start][-9:])
        return match.end() if is_bound or (is_symbol and self.names.is_declared(name) and not is_article) else start
