"""Tracks the printed line, to tell when inline math prints like a display."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from checker.documents.tex import names
from checker.documents.tex.formulas import BOX_COMMANDS
from checker.documents.tex.names import make_commands
from checker.documents.tex.prose import has_relation
from checker.documents.tex.tokens import END_OF_FILE, TexToken, TokenStream, join_tokens

_LINE_BREAKS = make_commands("\\ par newline linebreak")
_LINE_ENDS = _LINE_BREAKS | {r"\end", END_OF_FILE}
_CENTERING_COMMANDS = make_commands("centerline centering resizebox adjustbox hfill")
_CENTERING_ENVIRONMENTS = ("center", "adjustbox")
_DISPLAY_OPENERS = {r"\[", *(f"\\begin{{{name}}}" for name in names.DISPLAY_ENVIRONMENTS)}
# What may follow a display on its line: punctuation, spacing, a label and an equation number.
_TRAILER = re.compile(r"(?:[\s.,;}]|\\(?:q?quad|hfill|qed|[,; ])|\\label\{[^{}]*\}|\([\w.*]{1,4}\))*")
_MAX_TRAILER_TOKENS = 60


class Placement(Enum):
    INLINE = auto()
    DISPLAY = auto()
    MIXED = auto()  # a centred line that also has text, which may be a condition of the formula


class PrintedLine:
    """The state of the current output line. The contents of a box count as a line of their own."""

    def __init__(self) -> None:
        self.is_empty = True
        self._is_centered = self._is_in_box = False

    def add_command(self, name: str) -> None:
        """Records the effect of the text-mode command `name`."""
        self._is_centered |= name in _CENTERING_COMMANDS
        if name in _LINE_BREAKS or name in BOX_COMMANDS:
            self.is_empty, self._is_in_box = True, name in BOX_COMMANDS
        elif name == r"\item":
            self.is_empty = False

    def get_placement(self, tokens: Sequence[TexToken], environments: Sequence[str], stream: TokenStream) -> Placement:
        """Returns how the inline formula `tokens`, inside `environments` and followed by `stream`, prints."""
        if not has_relation(tokens) or not names.NON_PROSE_ENVIRONMENTS.isdisjoint(environments):
            return Placement.INLINE
        if any(token.text in _DISPLAY_OPENERS for token in tokens):
            return Placement.DISPLAY
        has_display_style = join_tokens(tokens).lstrip("{ ").startswith((r"\displaystyle", r"\begin{array}"))
        is_centered = names.FLOAT_ENVIRONMENTS.isdisjoint(environments) and (
            self._is_centered or any(name in _CENTERING_ENVIRONMENTS for name in environments[-1:])
        )
        if self.is_empty and (has_display_style or is_centered) and self._is_at_end(stream):
            return Placement.DISPLAY
        return Placement.MIXED if is_centered and (self.is_empty or has_display_style) else Placement.INLINE

    def _is_at_end(self, stream: TokenStream) -> bool:
        """Returns whether `stream` has only a trailer before the line ends. Consumes nothing."""
        tokens: list[TexToken] = []
        depth = 0
        while len(tokens) < _MAX_TRAILER_TOKENS and (token := stream.pop()):
            depth += (token.text == "{") - (token.text == "}")
            if token.text in _LINE_ENDS or depth < 0 and self._is_in_box:
                stream.push([token])
                break
            tokens.append(token)
        stream.push(tokens)
        return _TRAILER.fullmatch(join_tokens(token for token in tokens if token.text[0] != "%")) is not None
