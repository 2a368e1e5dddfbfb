"""Text to tokens, in all three spellings. Fonts and accents become part of a name; spacing and sizing are dropped."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from checker.syntax.errors import SourceLocation
from checker.syntax.lexer import spelling


class SourceText:
    """`text` and the location of its `start`. `is_tex` is set for a document's formula, where `ab` is two letters."""

    is_tex = False

    def __init__(self, text: str, start: SourceLocation) -> None:
        self.text = text
        self.start = start

    @cached_property
    def _line_offsets(self) -> list[int]:
        return [0, *(newline.end() for newline in re.finditer("\n", self.text))]

    def get_location(self, offset: int) -> SourceLocation:
        """Return the location of the character at `offset` in the text."""
        line_index = bisect_right(self._line_offsets, offset) - 1
        file, line, first_column, cell = self.start
        column = offset - self._line_offsets[line_index] + (1 if line_index else first_column)
        return SourceLocation(file, line + line_index, column, cell)


@dataclass(slots=True, eq=False)
class Token:
    """`kind` is word, number, string, command, prose, unknown or end, or else the keyword or symbol itself.

    `text` is the same for all spellings of the token, and `raw` is as written at `offset` in `source_text`.
    """

    kind: str
    text: str
    raw: str
    source_text: SourceText = field(repr=False)
    offset: int
    has_leading_space: bool

    @property
    def location(self) -> SourceLocation:
        return self.source_text.get_location(self.offset)

    @property
    def is_tex(self) -> bool:
        """Whether the token is from a document's formula."""
        return self.source_text.is_tex

    def with_kind(self, kind: str, text: str = "") -> Token:
        """Return a token at the same location with `kind`, and with `text`, which defaults to `kind`."""
        return Token(kind, text or kind, self.raw, self.source_text, self.offset, self.has_leading_space)


_LETTERS = "A-Za-zÀ-ÖØ-öø-ɏЀ-ӿ"  # Latin and Cyrillic
_MULTICHARACTER_SYMBOLS = sorted(
    (text for text in spelling.SYMBOL_KINDS if len(text) > 1 and not text[0].isalpha() and text[0] != "\\"),
    key=len,
    reverse=True,
)
_TOKEN = re.compile(
    r"(?P<space>[\s\u200b\u2060-\u2062\ufeff]+)"
    rf"|(?P<word>[{_LETTERS}][{_LETTERS}0-9]*)"
    r"|(?P<number>[0-9]+(?:\.[0-9]+)?|(?<![.\w)])\.[0-9]+)"
    r"|(?P<command>\\(?:[A-Za-z]+|.))"
    r'|(?P<string>["“][^"”\n]*["”])'
    rf"|(?P<symbol>{'|'.join(map(re.escape, _MULTICHARACTER_SYMBOLS))}|.)",
    re.DOTALL,
)
_BRACED_WORDS = re.compile(r"\*?\s*\{\s*((?:[A-Za-z](?:[A-Za-z0-9]|\\_)*+\s*+)++)\}")  # never backtracks
_UNBRACED_ARGUMENT = re.compile(r"\s*([A-Za-z0-9])")
_ARGUMENT_COUNTS = {"frac": 2, "binom": 2, "sqrt": 1}
_ANGLE_NAME = re.compile(  # `\cos\theta` is one name, which the document defines
    r"\s*(?:(\{)|(?:\\left)?(\())?\s*\\?(?P<name>theta|phi|varphi|psi|alpha|beta)(?![a-z])"
    r"(?(1)\s*\})(?(2)\s*(?:\\right)?\))"
)
_NABLA_INDEX = re.compile(  # `\nabla_t` with no function after it is a sequence, which the document defines
    r"(\^\S+?)?_(\{\s*(?:[iknst]|\\tau)(?:[-+]\d)?\s*\}|[iknst]|\\tau)(?!\s*(?:[fFhJL]|\\ell|\\mathcal))"
)
_INDICATOR_EVENT = re.compile(r"[}\s]*(_|(\\left|\\[bB]ig+l?)?\s*(\\\{|[(\[]))")  # after a bold 1
_GROUP_END = re.compile(r"\s*\}")
_DIGITS = re.compile("[0-9]+")
_ACCENT_NAMES = {mark: name for name, mark in spelling.ACCENTS.items()} | {"\u0305": "bar"}
_SCRIPT_CHARACTERS = {"^": spelling.SUPERSCRIPTS, "_": spelling.SUBSCRIPTS}


def tokenize(
    source_text: SourceText, start: int = 0, end: int | None = None, known: Callable[[str], bool] = bool
) -> list[Token]:
    """Return the tokens between the offsets `start` and `end` of `source_text`. Unreadable text has the kind `unknown`.

    In a document's formula, a run of letters is one word only if `known` returns true for it.
    """
    return _Lexer(source_text, start, len(source_text.text) if end is None else end, known).scan_tokens()


class _Group(NamedTuple):
    """An open brace."""

    outer_font: str
    is_emitted: bool  # whether its braces are tokens
    accent_start: int | None  # the index of its first token, if it is the argument of an accent


class _Lexer:
    """In each method, `raw` is the text just matched, `start` is its offset, and `self.offset` is past it."""

    def __init__(self, source_text: SourceText, start: int, end: int, is_known: Callable[[str], bool]) -> None:
        self.source_text = source_text
        self.text = source_text.text
        self.is_tex = source_text.is_tex
        self.offset = start
        self.end = end
        self.is_known = is_known
        self.tokens: list[Token] = []
        self.groups: list[_Group] = []
        self.matrix_depth = 0  # the number of open environments such as `pmatrix`
        self.font = ""
        self.font_start = 0  # the number of tokens before `font` was selected
        # These apply to the next token only.
        self.has_pending_space = True
        self.pending_delimiters: dict[str, str] | None = None  # the kinds after a sizing command such as `\left`
        self.pending_font: str | None = None
        self.pending_accents: list[str] = []

    def scan_tokens(self) -> list[Token]:
        """Return all the tokens."""
        while match := self.match_pattern(_TOKEN):
            start, raw = self.offset, match[0]
            self.offset = match.end()
            match match.lastgroup:
                case "space":
                    self.scan_space()
                case "word":
                    self.scan_word(raw, start)
                case "number":
                    self.emit_number(raw, raw, start)
                case "string":
                    self.emit_token("string", raw[1:-1], raw, start)
                case _:
                    self.scan_symbol(raw, start)
        if self.pending_accents or self.pending_font is not None or not all(group.is_emitted for group in self.groups):
            self.emit_token("unknown", "", "{", self.end - 1)
        return self.tokens

    def match_pattern(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Return the match of `pattern` at the current offset, without consuming it."""
        return pattern.match(self.text, self.offset, self.end)

    @property
    def next_character(self) -> str:
        return self.text[self.offset : self.offset + 1]

    @property
    def current_font(self) -> str:
        return self.font if self.pending_font is None else self.pending_font

    def emit_token(self, kind: str, text: str, raw: str, start: int) -> None:
        """Append a token of `kind` and `text`. Under an accent, only a name is readable."""
        if self.pending_accents:
            kind, raw = "unknown", f"\\{self.pending_accents[0]} {raw}"
            self.pending_accents = []
        self.tokens.append(Token(kind, text, raw, self.source_text, start, self.has_pending_space))
        self.has_pending_space = False
        self.pending_delimiters = None
        self.pending_font = None

    def emit_name(self, text: str, raw: str, start: int) -> None:
        """Append the word `text`, wrapped in the commands for its font and its accents, combining ones included."""
        while self.offset < self.end and self.next_character in _ACCENT_NAMES:
            self.pending_accents.insert(0, _ACCENT_NAMES[self.next_character])
            self.offset += 1
        font = self.current_font
        is_domain = self.tokens and self.tokens[-1].kind == "in"
        if is_domain and (font, text) == ("mathbf", "R") and not self.is_known(r"\mathbf{R}"):
            font = "mathbb"
        for style in filter(None, [font, *reversed(self.pending_accents)]):
            text = f"\\{style}{{{text}}}"
        self.pending_accents = []
        self.emit_token("word", text, raw, start)

    def emit_number(self, digits: str, raw: str, start: int) -> None:
        """Append the numeral `digits`. A 0 or a 1 in a vector's font is a name, or an indicator before an event."""
        font = self.current_font
        if digits == "1" and (font == "mathbb" or font == "mathbf" and self.match_pattern(_INDICATOR_EVENT)):
            self.emit_token("command", "indicator", raw, start)
            return
        fills_group = len(self.tokens) == self.font_start and self.match_pattern(_GROUP_END)
        is_bold = font == "mathbf" and (self.pending_font is not None or fills_group)
        if digits in ("0", "1") and (is_bold or self.pending_accents in (["vec"], ["underline"])):
            self.pending_font, self.pending_accents = "mathbf", []
            self.emit_name(digits, raw, start)
        else:
            self.emit_token("unknown" if font == "mathbb" else "number", digits, raw, start)

    def scan_space(self) -> None:
        """Record a space, unless TeX needs it to end a command, as in `\\eta L`."""
        ends_command = self.is_tex and self.tokens and self.tokens[-1].raw[1:].isalpha()
        if not (ends_command and self.next_character.isalpha()):
            self.has_pending_space = True

    def scan_word(self, raw: str, start: int) -> None:
        """Append the keyword or name `raw`, or only its first letter where TeX takes one letter at a time."""
        if self.pending_font is not None or self.is_tex and (self.pending_accents or not self.is_one_word(raw)):
            raw, self.offset = raw[0], start + 1
        decomposed = unicodedata.normalize("NFD", raw)
        if raw in spelling.KEYWORDS and "_" not in (self.text[start - 1 : start], self.next_character):
            self.emit_token(raw, raw, raw, start)
        elif len(decomposed) == 2 and decomposed[1] in _ACCENT_NAMES:  # ȳ is y with a bar
            self.pending_accents.append(_ACCENT_NAMES[decomposed[1]])
            self.emit_name(decomposed[0], raw, start)
        else:
            self.emit_name(raw, raw, start)

    def is_one_word(self, letters: str) -> bool:
        """Return whether `letters` in a document's formula are one word, and not a product."""
        return letters in spelling.FUNCTION_NAMES or self.is_known(letters) and letters not in spelling.GREEK_LETTERS

    def scan_symbol(self, raw: str, start: int) -> None:
        """Handle `raw`, which is a command or a character that starts no word or number."""
        if raw == "{":
            self.open_group(start)
        elif raw == "}":
            self.close_group(start)
        elif raw == "." and self.pending_delimiters is not None:  # `\right.`
            self.pending_delimiters = None
        elif raw == "**" and [token.kind for token in self.tokens[-2:]] == ["^", "{"]:  # as in `f^{**}`
            self.offset = start + 1
            self.scan_operator("*", start)
        elif raw in spelling.SYMBOL_KINDS:
            self.scan_operator(raw, start)
        elif raw == r"\cos" and (angle := self.match_pattern(_ANGLE_NAME)):
            self.offset = angle.end()
            self.emit_name(f"\\cos{{{angle['name']}}}", self.text[start : self.offset], start)
        elif raw in (r"\nabla", "∇") and self.match_pattern(_NABLA_INDEX):
            self.emit_name("nabla", raw, start)
        elif raw in spelling.COMMAND_NAMES:
            self.scan_function_command(raw, start)
        elif raw in (r"\begin", r"\end", "&", r"\\") and self.scan_matrix_layout(raw, start):
            pass
        elif raw in spelling.SPACING_COMMANDS:
            self.has_pending_space = True
        elif not raw.startswith("\\"):
            self.scan_character(raw, start)
        elif raw not in spelling.INVISIBLE_COMMANDS:
            self.scan_command(raw, start)

    def scan_matrix_layout(self, raw: str, start: int) -> bool:
        """Append the tokens of `[[a, b], [c, d]]` that `raw` stands for in a `pmatrix`, and return whether it does."""
        delimiter = spelling.MATRIX_DELIMITER.match(self.text, start, self.end)
        if delimiter and raw == r"\begin":
            kinds, self.matrix_depth = "[[", self.matrix_depth + 1
        elif not self.matrix_depth or raw in (r"\begin", r"\end") and not delimiter:
            return False
        elif delimiter:
            kinds, self.matrix_depth = "]]", self.matrix_depth - 1
            if self.tokens[-1].raw == r"\\":  # the last row is empty
                del self.tokens[-3:]
        else:
            kinds = "," if raw == "&" else "],["
        if delimiter:
            raw, self.offset = delimiter[0], delimiter.end()
        for kind in kinds:
            self.emit_token(kind, kind, raw, start)
        return True

    def scan_operator(self, raw: str, start: int) -> None:
        """Append the operator or delimiter `raw`, merged with a `\\not` or with half of a `:=` before it."""
        kind = spelling.SYMBOL_KINDS[raw]
        if self.pending_delimiters:
            kind = self.pending_delimiters.get(kind, kind)
        previous = self.tokens[-1] if self.tokens else None
        if previous and previous.raw == r"\not" and kind in spelling.NEGATED_RELATIONS:
            kind, raw = spelling.NEGATED_RELATIONS[kind], self.tokens.pop().raw + raw
        elif previous and self.is_tex and (previous.kind, kind) in ((":", "="), ("=", ":")):
            kind = raw = self.tokens.pop().kind + kind
        self.emit_token(kind, kind, raw, start)

    def scan_function_command(self, raw: str, start: int) -> None:
        """Append the command `raw`, and its one-character arguments, as in `\\frac12`."""
        name = spelling.COMMAND_NAMES[raw]
        if name == "grad":
            self.pending_accents = [accent for accent in self.pending_accents if accent != "vec"]
        self.emit_token("command", name, raw, start)
        if not raw.startswith("\\"):
            return
        for _ in range(_ARGUMENT_COUNTS.get(name, 0)):
            if argument := self.match_pattern(_UNBRACED_ARGUMENT):
                self.offset = argument.end()
                emit = self.emit_number if argument[1].isdigit() else self.emit_name
                emit(argument[1], argument[1], argument.start(1))

    def open_group(self, start: int) -> None:
        """Handle a `{`. A document's braces group only where they hold an argument: `2{a+b}` prints as 2a+b."""
        follows_gradient = self.tokens and self.tokens[-1].text == "grad"
        holds_name = self.pending_font is not None or self.pending_accents or follows_gradient
        is_emitted = not holds_name and (not self.is_tex or self.is_argument_expected())
        self.groups.append(_Group(self.font, is_emitted, len(self.tokens) if self.pending_accents else None))
        if self.pending_font is not None:
            self.font, self.font_start = self.pending_font, len(self.tokens)
            self.pending_font = None
        if is_emitted:
            self.emit_token("{", "{", "{", start)

    def is_argument_expected(self) -> bool:
        """Return whether the last tokens are a script mark, a command, or a `\\frac` and its numerator."""
        if not self.tokens:
            return False
        if self.tokens[-1].kind in ("^", "_", "command"):
            return True
        depth = 0
        for index in range(len(self.tokens) - 1, 0, -1):
            depth += {"}": 1, "{": -1}.get(self.tokens[index].kind, 0)
            if depth <= 0:
                command = self.tokens[index - 1]
                return command.kind == "command" and _ARGUMENT_COUNTS.get(command.text) == 2
        return False

    def close_group(self, start: int) -> None:
        """Handle a `}`. An accent may cover only one name with its scripts."""
        group = self.groups.pop() if self.groups else _Group("", True, None)
        self.font = group.outer_font
        if group.is_emitted:
            self.emit_token("}", "}", "}", start)
        elif group.accent_start is not None:
            content = self.tokens[group.accent_start :]
            if len(content) > 1 and content[1].kind not in ("_", "^", "'"):
                self.emit_token("unknown", "", "an accent over several symbols", start)

    def scan_command(self, raw: str, start: int) -> None:
        """Handle the command `raw`: text, a Greek letter, a size, a font or an accent."""
        is_upright = raw in spelling.TEXT_COMMANDS or spelling.FONT_COMMANDS.get(raw) == ""
        if is_upright and self.scan_upright_word(start):
            return
        if raw in spelling.TEXT_COMMANDS:
            self.scan_prose(start)
        elif raw[1:] in spelling.GREEK_LETTERS or raw[1:] in spelling.GREEK_VARIANTS:
            self.emit_name(raw[1:], raw, start)
        elif raw in spelling.SIZING_COMMANDS:
            self.pending_delimiters = spelling.SIZING_COMMANDS[raw]
        elif raw in spelling.FONT_COMMANDS:
            self.pending_font = spelling.FONT_COMMANDS[raw] or self.pending_font or self.font
        elif raw in spelling.FONT_SWITCHES:
            self.font, self.font_start = spelling.FONT_SWITCHES[raw], len(self.tokens)
        elif raw in spelling.ACCENT_COMMANDS:
            self.pending_accents.append(spelling.ACCENT_COMMANDS[raw])
        else:
            self.emit_token("unknown", raw, raw, start)

    def scan_upright_word(self, start: int) -> bool:
        """Append the argument of `\\text` or `\\mathrm` if it is one keyword or name, and return whether it is."""
        argument = self.match_pattern(_BRACED_WORDS)
        if not argument:
            return False
        phrase = " ".join(argument[1].replace("\\_", "_").split())
        word = spelling.KEYWORD_PHRASES.get(phrase, phrase)
        if " " in word:
            return False
        self.offset = argument.end()
        raw = self.text[start : self.offset]
        if word in spelling.KEYWORDS:
            self.emit_token(word, word, raw, start)
        else:
            self.emit_name(word, raw, start)
        return True

    def scan_prose(self, start: int) -> None:
        """Append the argument of a text command as a `prose` token, unless it is blank."""
        depth = 0
        while self.offset < self.end:
            character = self.next_character
            depth += {"{": 1, "}": -1}.get(character, 0)
            self.offset += 1
            if depth <= 0 and not character.isspace():
                break
        raw = self.text[start : self.offset]
        if prose := raw.partition("{")[2][:-1].strip():
            self.emit_token("prose", prose, raw, start)
        self.has_pending_space = True

    def scan_character(self, raw: str, start: int) -> None:
        """Handle the character `raw`: a script, a Greek letter, or a letter in a mathematical font."""
        for mark, characters in _SCRIPT_CHARACTERS.items():
            if raw in characters:
                self.scan_unicode_script(mark, start)
                return
        letter = raw if raw in spelling.GREEK_NAMES else unicodedata.normalize("NFKC", raw)
        if letter != raw:
            unicode_name = unicodedata.name(raw, "")
            fonts = (font for word, font in spelling.UNICODE_FONTS.items() if word in unicode_name)
            self.pending_font = next(fonts, None)
        if letter in spelling.GREEK_NAMES:
            suffix = ""
            if not self.is_tex and (digits := self.match_pattern(_DIGITS)):
                suffix, self.offset = digits[0], digits.end()
            self.emit_name(spelling.GREEK_NAMES[letter] + suffix, raw + suffix, start)
        elif raw == "𝟎":
            self.emit_number(letter, raw, start)
        elif letter.isalpha() and len(letter) == 1 and unicodedata.category(raw) != "Lm":
            self.emit_name(letter, raw, start)
        else:
            self.emit_token("unknown", raw, raw, start)

    def scan_unicode_script(self, mark: str, start: int) -> None:
        """Append the run of Unicode superscripts or subscripts at `start` as `mark` and a group."""
        while self.offset < self.end and self.next_character in _SCRIPT_CHARACTERS[mark]:
            self.offset += 1
        content = unicodedata.normalize("NFKC", self.text[start : self.offset])
        for part in [mark, "{", *re.findall("[0-9]+|.", content), "}"]:
            if kind := spelling.SYMBOL_KINDS.get(part):
                self.emit_token(kind, kind, part, start)
            else:
                self.emit_token("number" if part.isdigit() else "word", part, part, start)
