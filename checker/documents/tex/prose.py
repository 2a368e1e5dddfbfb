"""Collects the text between formulas, and detects mathematics in it that an unknown macro or environment typesets."""

import re
from collections.abc import Sequence

from checker.documents.tex import names
from checker.documents.tex.tokens import TexToken, join_tokens

_MAX_SEGMENT_TOKENS = 400
_UNKNOWN = "\ue000"  # stands for an unknown command in the text of a segment
_OPTIONS = re.compile(rf"(?<={_UNKNOWN})\*?\s*(\[[^\]]*\]|<[-+.,\d ]*>)+")
_WORDED_ARGUMENT = re.compile(r"\\(text\w*|mbox|math(rm|it|sf)|operatorname)\s*\{[^{}]*\}")
_LENGTH_ASSIGNMENT = re.compile(r"=\s*-?[\d.]*\s*((pt|cm|mm|em|ex|in|bp)\b|\\\w*(width|height|skip))")
_KEY_ASSIGNMENT = re.compile(r"(?<=[{,])\s*[A-Za-z]+=(-?[\d.]+|[a-z]{2,})(?=[,}])")
# A word of prose: not a short product such as `abc`, nor a name such as `loss = ...`, but the key in `{color=red}`.
_WORD = re.compile(
    r"(?<![\\A-Za-z])(?:[A-Za-z]{4,}+(?!\s*[&=<>_]|\()|(?i:the|and|for|is|are|of|to|in|on|we|let|has|if|use|set)\b)"
    r"|(?<=[{,])\s*[a-z]{3,}\s*=|[^\W\x00-\u036f\u0370-\u03ff]{2,}"
)
_MATH_TOKENS = names.RELATION_COMMANDS | names.MATH_ONLY_COMMANDS | frozenset("=<>^")
_DELIMITER_PREFIXES = [(r"\b", r"\e"), (r"\B", r"\E"), (r"\beg", r"\end"), (r"\begin", r"\end"), (r"\start", r"\stop")]
_DISPLAY_ENVIRONMENT = re.compile(r"(?i)\\begin\{(eq|\w*(eq[ns]?\b|equation|align|math\b|display))")
_DISPLAY_COMMAND = re.compile(r"\\(?:[bB]eq[a-z]*|[bB]ea?|bal?|balign|start(?:equation|formula))")
_COMMAND = re.compile(r"\\[A-Za-z@]+")
_PLAIN_RELATION = re.compile(rf"[\w)\]|}}'{_UNKNOWN}][\s&]*:?[=<>]")


def has_relation(tokens: Sequence[TexToken]) -> bool:
    return any(token.text in ("=", "<", ">") or token.text in names.RELATION_COMMANDS for token in tokens)


class HiddenMathDetector:
    """Accumulates a segment: the text from an unknown command or environment, `suspect`, to the next break."""

    def __init__(self) -> None:
        self.suspect: TexToken | None = None
        self.tokens: list[TexToken] = []
        self._texts: list[str] = []
        self._last_unknown_index = 0
        self._is_delimited = False  # `suspect` evidently opens a display, so words in the segment are part of it
        self._is_in_prose = True  # and not in a table, a picture or an algorithm, whose text may have `=`
        self._is_ended = False  # a known command has followed the mathematics
        self._has_math_token = False  # a cheap necessary condition for `_holds_math`

    def _reset_segment(self, suspect: TexToken | None) -> None:
        self.suspect, self.tokens, self._texts, self._has_math_token = suspect, [], [], False
        self._is_delimited = suspect is not None and _DISPLAY_ENVIRONMENT.match(suspect.text) is not None
        self._is_in_prose, self._is_ended = True, False

    def end_segment(self) -> None:
        """Ends the segment at a command that typesets no mathematics. It is kept only if it holds some."""
        if self.suspect and self._holds_math():
            self._is_ended = True
        else:
            self._reset_segment(None)

    def is_display_delimiter(self, token: TexToken) -> bool:
        """Returns whether the unknown `token` is named like the start of a display, or closes the current segment."""
        is_opener = _DISPLAY_COMMAND.fullmatch(token.text) or _DISPLAY_ENVIRONMENT.match(token.text)
        return bool(is_opener) or (self.suspect is not None and _are_delimiters(self.suspect.text, token.text))

    def add_unknown(self, token: TexToken, is_in_prose: bool = True) -> None:
        """Adds the unknown command or environment `token`. Unless it `is_in_prose`, a bare `=` after it is text."""
        is_full = len(self.tokens) >= _MAX_SEGMENT_TOKENS
        self._is_delimited |= self.suspect is not None and _are_delimiters(self.suspect.text, token.text)
        if self.suspect and self._holds_math():
            if is_full or self._is_ended:
                return
        elif self.suspect is None or is_full or _WORD.search(join_tokens(self.tokens[self._last_unknown_index + 1 :])):
            self._reset_segment(token)
            self._is_in_prose = is_in_prose
        self._last_unknown_index = len(self.tokens)
        self.tokens.append(token)
        self._texts.append(_UNKNOWN)

    def add_token(self, token: TexToken) -> None:
        if self.suspect and not (token.is_internal or self._is_ended) and len(self.tokens) < _MAX_SEGMENT_TOKENS:
            self.tokens.append(token)
            self._has_math_token |= token.text in _MATH_TOKENS
            self._texts.append(f"{token.text} " if token.is_control_word else token.text)

    def take_math(self, ends_segment: bool) -> tuple[TexToken, list[TexToken]] | None:
        """Returns the suspect and its tokens if they hold mathematics. Then, or if `ends_segment`, it resets."""
        result = (self.suspect, self.tokens) if self.suspect and self._holds_math() else None
        if result or ends_segment:
            self._reset_segment(None)
        return result

    def _holds_math(self) -> bool:
        """Returns whether the segment has syntax that TeX rejects in text, or a relation and no words around it."""
        if not self._has_math_token:
            return False
        text = _LENGTH_ASSIGNMENT.sub(" ", _WORDED_ARGUMENT.sub("x", _OPTIONS.sub("", "".join(self._texts))))
        text = text if self._is_in_prose else _KEY_ASSIGNMENT.sub("", text)
        commands = set(_COMMAND.findall(text))
        if re.search(r"(?<!\\)\^", text) or commands & (names.RELATION_COMMANDS | names.MATH_ONLY_COMMANDS):
            return True
        return any(
            _PLAIN_RELATION.search(piece) or not names.RELATION_COMMANDS.isdisjoint(piece)
            for piece in ([text[1:]] if self._is_delimited else _find_wordless_pieces(text, self._is_in_prose))
        )


def _are_delimiters(opener: str, closer: str) -> bool:
    """Returns whether the commands `opener` and `closer` are named as a pair, as `\\beq` and `\\eeq` are."""
    return any(
        opener.startswith(start) and closer == end + opener.removeprefix(start) for start, end in _DELIMITER_PREFIXES
    )


def _find_wordless_pieces(text: str, may_be_open: bool) -> list[str]:
    """Returns the parts of `text` that start at an unknown command and end without a word in between.

    They end at a brace or another unknown command, or, if they `may_be_open`, with `text`.
    """
    first_word = _WORD.search(_COMMAND.sub(lambda match: " " * len(match[0]), text))
    if first_word is None and may_be_open:
        return [text[1:]]
    prefix = text[1 : first_word.start() if first_word else None]
    return [prefix[: max(prefix.rfind(_UNKNOWN), prefix.rfind("}"), 0)]]
