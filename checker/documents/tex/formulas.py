"""Reads the tokens of one formula, with its macros expanded."""

import re
from collections.abc import Generator
from contextlib import suppress

from checker.documents.items import DirectiveComment
from checker.documents.tex import names
from checker.documents.tex.directives import read_directive_comment
from checker.documents.tex.environments import (
    END_OF_ENVIRONMENT,
    begin_environment,
    end_environment,
    is_environment_defined,
    read_environment_name,
)
from checker.documents.tex.loader import run_definitions
from checker.documents.tex.macros import NO_VALUE, Macro, Undefined
from checker.documents.tex.names import make_commands
from checker.documents.tex.packages import FALLBACK_COMMANDS, FALLBACK_DEFINITIONS
from checker.documents.tex.processor import MacroProcessor, UndecidedError, enclose_in_braces
from checker.documents.tex.rewriting import RewriteRules
from checker.documents.tex.tokens import (
    END_OF_FILE,
    PARAGRAPH,
    DocumentLimitError,
    TexToken,
    TokenStream,
    join_tokens,
)
from checker.syntax.errors import ReadError
from checker.syntax.lexer import spelling

CLOSERS = {"$": "$", "$$": "$$", r"\[": r"\]", r"\(": r"\)"}
INLINE_OPENERS = ("$", r"\(", "math")
# The commands that scale or move a box, with their number of mandatory arguments before its contents.
BOX_COMMANDS = {r"\resizebox": 2, r"\scalebox": 1, r"\adjustbox": 1, r"\makebox": 0, r"\centerline": 0}
_KEY_COMMANDS = make_commands("label ref eqref cref Cref cite")  # their argument is not expanded
_TEXT_COMMANDS = spelling.TEXT_COMMANDS | make_commands("intertext shortintertext hbox textbf emph")
_SPACING_COMMANDS = make_commands(", ; : ! quad qquad nonumber notag displaystyle textstyle small allowbreak") | {" "}
_MARGIN_NOTE = re.compile(r"[^#]*?\\margin(note|par)")
_MAX_MARGIN_NOTE_PREFIX = 80  # tokens


def accept_second_dollar(stream: TokenStream) -> bool:
    """Returns whether the very next token is `$`, and consumes it if so."""
    token = stream.pop()
    if token and token.text != "$":
        stream.push([token])
    return token is not None and token.text == "$"


def skip_box_arguments(token: TexToken, stream: TokenStream) -> None:
    """Consumes the arguments of the box command `token` that come before its contents."""
    stream.accept("*")
    for _ in range(BOX_COMMANDS[token.text]):
        stream.read_argument(token)
    while stream.read_optional_argument(token) is not None:
        pass


class FormulaScanner:
    """Reads a formula up to the closer of `environment`. An inner `\\begin{name}` or `\\end{name}` becomes one token.

    Unless `has_groups`, definitions outlast the formula, as they do in MathJax.
    """

    def __init__(
        self, processor: MacroProcessor, rules: RewriteRules, stream: TokenStream, environment: str, has_groups: bool
    ) -> None:
        self.processor, self.rules, self.stream, self.has_groups = processor, rules, stream, has_groups
        self.closer = CLOSERS.get(environment, environment)
        self.tokens: list[TexToken] = []
        self.error: ReadError | None = None
        self._outer_modes: list[bool] = []  # `is_math_mode` outside each open brace
        self._nested_count = 0  # open inner environments that have the name of the closer
        self._is_closed = self._is_done = False
        self.has_overrun = False  # whether a missing closer made the formula absorb the text after it

    def scan_body(self, opener: TexToken) -> Generator[DirectiveComment]:
        """Fills `tokens` and `error` for the formula that `opener` starts, and yields the comments inside it."""
        processor = self.processor
        outer_mode, processor.is_math_mode = processor.is_math_mode, True
        self._open_group("$")
        while not self._is_done and (token := self.stream.pop()):
            if token.text[0] == "%":
                if comment := read_directive_comment(token, self.stream):
                    yield comment
                continue
            try:
                self._process_token(token)
            except DocumentLimitError:
                raise
            except UndecidedError as error:
                self._resolve_branches(error)
            except ReadError as error:
                self.error = self.error or error
        self._close_group("$")
        processor.is_math_mode = outer_mode
        if not self._is_closed:
            self.has_overrun = self.stream.peek_text() != "}"
            self.error = self.error or ReadError(f"this formula is never closed by `{self.closer}`", opener.location)

    def _open_group(self, name: str) -> None:
        if self.has_groups:
            self.processor.table.open_group(name)

    def _close_group(self, name: str) -> None:
        if self.has_groups:
            self.processor.table.close_group(name)

    def _resolve_branches(self, error: UndecidedError) -> None:
        """Records `error`, unless its branches differ only in spacing. The first branch is read on for its closer."""
        contents = {tuple(t.text for t in branch if t.text not in _SPACING_COMMANDS) for branch in error.branches}
        if len(contents) != 1 or len(error.branches) == 1:
            self.error = self.error or error
        if error.branches:
            self.stream.push(error.branches[0])

    def _process_token(self, token: TexToken) -> None:
        text, processor, stream = token.text, self.processor, self.stream
        if text == PARAGRAPH:
            self._is_done = not token.depth and self.closer in ("$", "$$", r"\]")
        elif self.rules.apply_rule(token, stream):
            pass
        elif not token.is_command:
            self._process_character(token)
        elif self._convert_margin_note(token) or processor.execute_token(token, stream):
            self._is_done = text == END_OF_FILE and self.closer == "$"
        elif text in (r"\begin", r"\end"):
            self._process_environment(token, text, read_environment_name(processor, token, stream))
        elif text[1:].removeprefix("end") in names.DISPLAY_ENVIRONMENTS:  # as in `\equation ... \endequation`
            half = r"\end" if text.startswith(r"\end") else r"\begin"
            self._process_environment(token, half, text[1:].removeprefix("end"))
        elif text.startswith(END_OF_ENVIRONMENT):
            processor.table.close_group(text.removeprefix(END_OF_ENVIRONMENT))
        elif text == self.closer and not self._outer_modes:
            self._is_closed = self._is_done = True
        else:
            self._process_command(token)

    def _process_character(self, token: TexToken) -> None:
        text, processor = token.text, self.processor
        if text == "$" and not self._outer_modes:
            if self.closer == "$" or self.closer == "$$" and accept_second_dollar(self.stream):
                self._is_closed = self._is_done = True
                return
        elif text == "$":
            processor.is_math_mode = not processor.is_math_mode
        elif text == "{":
            self._outer_modes.append(processor.is_math_mode)
            previous = next((other.text for other in reversed(self.tokens[-2:]) if not other.is_blank), "")
            processor.is_math_mode &= previous not in _TEXT_COMMANDS
            self._open_group("{")
        elif text == "}" and self._outer_modes:
            processor.is_math_mode = self._outer_modes.pop()
            self._close_group("{")
        elif text == "}" and self.closer == "$":  # as in the column specification `>{$}`
            self.stream.push([token])
            self._is_done = True
            return
        elif text == "&":
            self._end_cell()
        self.tokens.append(token)

    def _end_cell(self) -> None:
        if self.has_groups and not self._outer_modes and self.processor.table.groups:
            self.processor.table.restart_group()

    def _process_environment(self, token: TexToken, half: str, name: str) -> None:
        """Handles `\\begin{name}` or `\\end{name}`, as `half` says."""
        is_begin = half == r"\begin"
        if name == self.closer:
            self._nested_count += 1 if is_begin else -1
        is_alias = not is_begin and self.closer == r"\]" and name in ("equation*", "displaymath")
        if self._nested_count < 0 or is_alias and not self._outer_modes:
            self._is_closed = self._is_done = True
        elif name not in names.DISPLAY_ENVIRONMENTS and is_environment_defined(self.processor, name):
            (begin_environment if is_begin else end_environment)(self.processor, name, token, self.stream)
        else:
            (self._open_group if is_begin else self._close_group)(r"\begingroup")
            self.tokens.append(TexToken(f"{half}{{{name}}}", token.page, token.offset))

    def _process_command(self, token: TexToken) -> None:
        """Handles a command that is neither a macro nor an assignment."""
        text, stream, processor = token.text, self.stream, self.processor
        if isinstance(processor.table.get_meaning(token), Undefined) and text not in spelling.COMMAND_NAMES:
            raise ReadError(f"`{text}` is undefined here", token.location)
        if text == NO_VALUE:
            raise ReadError("a macro prints an optional argument that was not given", token.location)
        if text in FALLBACK_COMMANDS and not token.is_fixed:
            run_definitions(processor, FALLBACK_DEFINITIONS)
            stream.push([token])
        elif text in BOX_COMMANDS:
            self._unwrap_box(token)
        else:
            self.tokens.append(token)
            self._read_command_arguments(token)

    def _read_command_arguments(self, token: TexToken) -> None:
        """Applies the side effect of the command `token`, and copies the arguments that must not be expanded."""
        text, stream = token.text, self.stream
        if text in _KEY_COMMANDS:
            self.tokens += enclose_in_braces(stream.read_argument(token), token)
        elif text == r"\tag":
            stream.accept("*")
            label = stream.read_argument(token)
            with suppress(UndecidedError):  # a tag may show a counter whose value is not known
                label = self.processor.expand_fully(label)
            self.tokens += enclose_in_braces(label, token)
        elif text in (r"\norm", r"\abs"):
            stream.accept("*")
            if stream.peek_text() == "[":
                raise ReadError(f"the optional argument of `{text}` is not known; define `{text}`", token.location)
        elif text in (r"\begingroup", r"\endgroup"):
            (self._open_group if text == r"\begingroup" else self._close_group)(r"\begingroup")
        elif text == r"\\":
            self._end_cell()

    def _unwrap_box(self, token: TexToken) -> None:
        """Replaces a box that holds inline math by that math, and any other box by `\\text`."""
        skip_box_arguments(token, self.stream)
        contents = self.stream.read_argument(token)
        visible = [part for part in contents if not part.is_blank]
        delimiters = [part for part in visible if part.text in ("$", r"\(", r"\)")]
        if len(delimiters) == 2 and delimiters == [visible[0], visible[-1]]:
            self.stream.push([part for part in contents if part not in delimiters])
        else:
            self.stream.push([token.copy_with_text(r"\text", True), *enclose_in_braces(contents, token)])

    def _convert_margin_note(self, token: TexToken) -> bool:
        """Replaces a macro that only sets its arguments in the margin by `\\marginpar`. Returns whether it did."""
        macro = self.processor.table.get_meaning(token)
        if not isinstance(macro, Macro) or not _MARGIN_NOTE.match(join_tokens(macro.body[:_MAX_MARGIN_NOTE_PREFIX])):
            return False
        if any(
            part.text in (r"\\", "&") or spelling.SYMBOL_KINDS.get(part.text, "{") not in "{}[]" for part in macro.body
        ):
            return False
        self.processor.table.used_macros[token.text] = macro
        arguments = self.processor.read_arguments(macro, token, self.stream)
        note = (arguments[-1] if arguments else None) or []
        self.stream.push([token.copy_with_text(r"\marginpar", True), *enclose_in_braces(note, token)])
        return True
