"""Removes from a formula what only changes its look, and replaces layout and words by markers.

Nothing that can carry mathematics is removed: a note goes to its row, and an unknown command reaches the parser,
which rejects it.
"""

import re
from collections.abc import Callable, Container, Sequence

from checker.documents.displays import commands
from checker.documents.displays.lexicon import IDEOGRAPHS, REFERENCE, Role, get_role
from checker.documents.displays.markers import Marker, MarkerTable, Note, NoteKind
from checker.documents.displays.names import NameTable
from checker.documents.displays.text import TextSplitter
from checker.documents.tex.tokens import TexToken, TokenStream, join_tokens
from checker.syntax.errors import FatalReadError, ReadError
from checker.syntax.lexer import spelling
from checker.syntax.limits import MAX_NESTING

_LOOKAHEAD = 48  # TeX tokens that a length, an overlay or a bookdown label can have
_LENGTH = r"\s*(?P<size>-?[\d.]+)\s*(?P<unit>[a-z]{2})"
_ROW_SPACING = r"\*?\s*\[\s*-?([\d.]+\s*[a-z]{2}|[\d.]*\s*\\(jot|[a-z]*(skip|height|sep)[a-z]*))\s*\]|\*"
_TEXT_CELL = re.compile(r"(?!\{)(?:[\s(]*[A-Za-z]{2}|[^{]*(?:\$|\\\())")
_OVERLAY = r"<[-+.,\d ()]+>"
_BOLD_SYMBOL = re.compile(r"\s*\\(?:boldmath\s*\$(.*)\$|bf (\w))\s*")
_BIG_OPERATOR = re.compile(
    r"\\(sum|prod|min|max|argmin|argmax|sup|inf|lim)\b|\{(arg\W*)?(min|max)\}|^\s*(\\math\w+\s*\{?[EP]\}?|\\E|\\Pr)\s*$"
)
_DEFINITION_MARK = re.compile(r"(?i)de?f\.?|Delta|(bigtriangleup|vartriangle|triangle)|Δ|△")
# Over a relation these make it another one, such as equality in distribution.
_RELATION_MODIFIER = re.compile(
    r"[dDELpP+c.~∼]|law|dist\w*\.?|distribution|i\.?i\.?d\.?|w\.?h\.?p\.?|sim|approx|cdot|dot|times|bullet|mod\b.*"
    r"|.*(\bto|rightarrow|→)\s*(infty|∞|0).*"
)
_BARE_PHRASE = r"(?:[A-Za-z]{2,}|s\.t\.|i\.e\.|a\.s\.)(?![A-Za-z])"
_STRUCTURAL_ROLES = frozenset(Role) - {Role.WORDS, Role.TITLE, Role.PREPOSITION, Role.RESTRICTION, Role.PREDICATE}


class PresentationFilter:
    """One pass over the TeX tokens of a formula. Without `reads_words`, text is left for the lexer."""

    def __init__(
        self, tokens: Sequence[TexToken], markers: MarkerTable, names: NameTable, reads_words: bool = True
    ) -> None:
        self.reads_words = reads_words
        self.stream = TokenStream(tokens)
        self.markers = markers
        self.names = names
        self.splitter = TextSplitter(markers, names)
        self.output: list[TexToken] = []
        self.group_starts: list[int] = []  # the index in `output` of each open brace
        self.row = Marker("break")
        self.matrix_depth = 0  # of open environments such as `pmatrix`, whose layout the lexer reads
        self.relation_marks: set[str] = set()  # the notes that have been set on relations

    def filter_tokens(self, origin: TexToken) -> list[TexToken]:
        """Returns the filtered tokens. Each row ends in a `break` marker; the last one is located at `origin`."""
        while token := self.stream.pop():
            if len(self.group_starts) > MAX_NESTING:
                raise FatalReadError(f"braces are nested more than {MAX_NESTING} deep", token.location)
            try:
                _HANDLERS.get(token.text, PresentationFilter._read_other)(self, token)
            except FatalReadError:
                raise
            except ReadError as error:
                self._emit_marker("error", token, error.message)
        self._end_row(origin)
        return self.output

    def read_numbered_cases(self, origin: TexToken) -> None:
        """Rewrites the body of the `numcases` environment at `origin`, whose argument is the left side, as `cases`."""
        left_side = self.stream.read_argument(origin)
        self.wrap_text_columns({1})
        body = list(iter(self.stream.pop, None))
        self._push_parts(origin, left_side, Marker("block", "cases"), body, Marker("end_block"))

    def wrap_text_columns(self, columns: Container[int]) -> None:
        """Puts `\\text` around the cells of the remaining rows that are in `columns`, which TeX sets as text."""
        result: list[TexToken] = []
        cell: list[TexToken] = []
        column = depth = 0
        for token in iter(self.stream.pop, None):
            depth += token.text.startswith(("{", r"\begin{")) - token.text.startswith(("}", r"\end{"))
            if depth or token.text not in ("&", r"\\", r"\label", r"\tag"):
                cell.append(token)
                continue
            result += [*(_wrap_text_cell(cell) if column in columns else cell), token]
            cell, column = [], 0 if token.text == r"\\" else column + (token.text == "&")
        self.stream.push(result + (_wrap_text_cell(cell) if column in columns else cell))

    def _emit_marker(self, kind: str, origin: TexToken, text: str = "") -> None:
        self.output.append(self.markers.add_marker(Marker(kind, text, origin.text), origin))

    def _push_parts(self, origin: TexToken, *parts: str | Marker | Sequence[TexToken]) -> None:
        """Puts `parts` back to be read next. A string is TeX source, and is located at `origin` as a marker is."""
        tokens: list[TexToken] = []
        for part in parts:
            if isinstance(part, Marker):
                tokens.append(self.markers.add_marker(part, origin))
            else:
                tokens += origin.synthesize_tokens(part) if isinstance(part, str) else part
        self.stream.push(tokens)

    def _peek_text(self) -> str:
        """Returns the text of the next few tokens."""
        tokens = [token for _ in range(_LOOKAHEAD) if (token := self.stream.pop())]
        self.stream.push(tokens)
        return "".join(token.text for token in tokens)

    def _consume_match(self, pattern: str) -> re.Match[str] | None:
        """Returns the match of `pattern` at the start of the stream, and removes the matched tokens."""
        match = re.match(pattern, self._peek_text())
        remaining = match.end() if match else 0
        while remaining > 0 and (token := self.stream.pop()):
            remaining -= len(token.text)
        return match

    def _get_previous_text(self) -> str:
        """Returns the text of the last output token that is not a source space."""
        return next((token.text for token in reversed(self.output) if token.text != " "), "")

    def _is_in_script(self) -> bool:
        """Returns whether the next output token is part of a subscript or superscript."""
        openers = [self.output[start - 1].text for start in self.group_starts if start]
        return any(text in ("^", "_") for text in (self._get_previous_text(), *openers))

    def _read_other(self, token: TexToken) -> None:
        """Reads a token that has no entry in the table of handlers."""
        if token.text.isalpha() and self.reads_words:
            self._read_letter(token)
        elif environment := commands.LAYOUT_ENVIRONMENT.fullmatch(token.text):
            self._read_environment(token, environment["name"], environment["half"] == "begin")
        else:
            if matrix := spelling.MATRIX_DELIMITER.fullmatch(token.text):
                self.matrix_depth = max(self.matrix_depth + (1 if matrix["half"] == "begin" else -1), 0)
            self.output.append(token)

    def _read_letter(self, token: TexToken) -> None:
        """Reads a letter. Ideographs, and a connective typed without `\\text` between spaces, are words."""
        previous = self.markers.get_marker(self._get_previous_text())
        follows_spacing = not self.output or (previous and previous.kind in ("space", "gap", "column", "break"))
        is_ideograph = re.match(f"[{IDEOGRAPHS}]", token.text) and not self.names.is_declared(token.text)
        if is_ideograph or follows_spacing or self._get_previous_text() == "(":
            match = re.match(f"[{IDEOGRAPHS}]+" if is_ideograph else _BARE_PHRASE, token.text + self._peek_text())
            is_spaced = match and (
                match[0] == "a.s." or re.match(r"\s*(\\[ ,;:]|~|\\q?quad)", match.string[match.end() :])
            )
            is_keyword = match and is_spaced and get_role(match[0]) in _STRUCTURAL_ROLES
            if match and (is_ideograph or (is_keyword and not self.names.is_word(match[0]))):
                self._consume_match(re.escape(match[0][1:]))
                self.output.append(self.markers.add_marker(Marker("prose", match[0], match[0]), token))
                return
        self.output.append(token)

    def _read_open_bracket(self, token: TexToken) -> None:
        if label := self._consume_match(r"\\#(eq:[\w:/-]+)\)"):  # bookdown
            self.row.labels.append(label[1])
        else:
            self.output.append(token)

    def _read_open_brace(self, token: TexToken) -> None:
        self.group_starts.append(len(self.output))
        self.output.append(token)

    def _read_close_brace(self, token: TexToken) -> None:
        """Ends a group, and removes it if it is an empty script."""
        start = self.group_starts.pop() if self.group_starts else 0
        is_script = start > 0 and self.output[start - 1].text in ("_", "^")
        if is_script and all(inner.text in (" ", r"\,") for inner in self.output[start + 1 :]):
            del self.output[start - 1 :]
        else:
            self.output.append(token)

    def _read_spaces(self, first: TexToken) -> None:
        """Reads a run of spaces. By its total width it is a `gap`, a `space`, or only a separator of tokens."""
        if first.text == r"\!" and self._get_previous_text() == r"\nabla":
            self._consume_match(r"(\\!){2,9}\\nabla")  # struck twice, for bold
        width = 0.0
        token: TexToken | None = first
        while token and (token_width := self._measure_space(token)) is not None:
            width += token_width
            token = self.stream.pop()
        self.stream.push([token] if token else [])
        if width >= commands.MIN_SPACE_WIDTH and not self._is_in_script():
            self._emit_marker("gap" if width >= commands.MIN_GAP_WIDTH else "space", first)
        elif width > 0:
            self.output += first.synthesize_tokens(r"\,")

    def _measure_space(self, token: TexToken) -> float | None:
        """Returns the width in mu of the space that `token` starts, and consumes its argument; None for no space."""
        text = token.text
        if text in commands.PHANTOMS:
            content = self.stream.read_argument(token)
            return commands.MIN_SPACE_WIDTH * 2 * sum(inner.text not in "{} " for inner in content)
        if text in commands.SKIPS:
            length = self._consume_match(_LENGTH)
        elif text in commands.SPACES_WITH_ARGUMENT:
            self.stream.accept("*")
            length = re.match(_LENGTH, self.stream.read_argument_text(token))
        else:
            return 0 if text == " " else commands.SPACE_WIDTHS.get(text)
        if length and re.fullmatch(r"-?(\d+\.?\d*|\.\d+)", length["size"]):
            return float(length["size"]) * commands.UNIT_WIDTHS.get(length["unit"], commands.MIN_GAP_WIDTH)
        return commands.MIN_GAP_WIDTH

    def _read_column(self, token: TexToken) -> None:
        if self.matrix_depth:
            self.output.append(token)
        else:
            self._emit_marker("column", token)

    def _read_row_break(self, token: TexToken) -> None:
        self._consume_match(_ROW_SPACING)
        if self.matrix_depth:
            self.output.append(token.copy_with_text(r"\\"))
        else:
            self._end_row(token)

    def _end_row(self, origin: TexToken) -> None:
        self.output.append(self.markers.add_marker(self.row, origin))
        self.row = Marker("break")

    def _read_decoration(self, token: TexToken) -> None:
        """Removes a command that changes only colour, size or position, with the arguments that say how."""
        text = token.text
        if text in commands.WITH_OVERLAY:
            self._consume_match(_OVERLAY)
        if text in commands.WITH_OPTIONAL_ARGUMENT:
            self.stream.read_optional_argument(token)
        if text == r"\vspace":
            self.stream.accept("*")
        for _ in range(commands.REMOVED_ARGUMENT_COUNTS.get(text, 0)):
            removed = self.stream.read_argument(token)
            if text == r"\noalign" and re.search(r"\$|\\(text|[hm]box)", join_tokens(removed)):
                self._push_intertext(token, removed)
        if text in commands.BOXES:
            content = self.stream.read_argument(token)
            self._push_parts(token, [inner for inner in content if inner.text != "$"])
        elif text in commands.SPLICED:
            content = self.stream.read_argument(token)
            if text == r"\mathop" and _is_relation(content):
                self._consume_match(r"\s*\\limits")
                while (note := self._read_script(token, "^_")) is not None:
                    self._annotate_relation(token, note, content)
                self._push_parts(token, content)
            else:
                self._push_operand(token, content)

    def _push_operand(self, token: TexToken, content: list[TexToken]) -> None:
        """Puts `content`, the argument of the command `token`, back: in braces if it is a whole script."""
        if self._get_previous_text() in ("^", "_"):
            self._push_parts(token, "{", content, "}")
        else:
            self._push_parts(token, content)

    def _read_script(self, token: TexToken, marks: str) -> list[TexToken] | None:
        """Returns the script that follows, if it starts with one of `marks`."""
        if not any(map(self.stream.accept, marks)):
            return None
        content = self.stream.read_argument(token)
        if len(content) == 1 and (
            content[0].text in spelling.TEXT_COMMANDS or content[0].text in spelling.FONT_COMMANDS
        ):
            content += [*token.synthesize_tokens("{"), *self.stream.read_argument(token), *token.synthesize_tokens("}")]
        return content

    def _read_brace(self, token: TexToken) -> None:
        """Reads `\\underbrace` and the like."""
        self.stream.read_optional_argument(token)
        subject = self.stream.read_argument(token)
        if note := self._read_script(token, "_" if "under" in token.text else "^"):
            self.row.notes.append(Note(NoteKind.TERM, note, subject))
        self._push_parts(token, subject)

    def _read_stack(self, token: TexToken) -> None:
        """Reads `\\overset` and the like, whose first argument is a limit, a note, or else part of a symbol."""
        note, base = self.stream.read_argument(token), self.stream.read_argument(token)
        if join_tokens(base) == "&":  # `\overset{note}&=` of the package aligned-overset
            base = self.stream.read_argument(token)
        base_text, note_text = join_tokens(base), join_tokens(note)
        if _is_relation(base):
            self._annotate_relation(token, note, base)
        elif _BIG_OPERATOR.search(base_text) and "brace" not in base_text:
            base += [*token.synthesize_tokens("_{" if token.text == r"\underset" else "^{"), *note]
            base += token.synthesize_tokens("}")
        elif "brace" in base_text or re.search(r"\\(text|mbox|[lg]eq?\b)|[=<>]", note_text):
            self.row.notes.append(Note(NoteKind.TERM, note, base))
        else:
            raise ReadError(f"`{token.text}` makes a new symbol of `{base_text}` here; give it a name with `read`")
        self._push_parts(token, base)

    def _annotate_relation(self, token: TexToken, note: list[TexToken], relation: list[TexToken]) -> None:
        """Records `note`, which is set on `relation`. A mark that makes it another relation is an error."""
        mark = re.sub(r"\\(text\w*|math\w+|mbox|rm|tiny|scriptsize)\b|[\\{}$]", " ", join_tokens(note)).strip()
        is_next_letter = len(mark) == 1 and chr(ord(mark) - 1) in self.relation_marks  # as `d` after `c`
        self.relation_marks.add(mark)
        if _RELATION_MODIFIER.fullmatch(mark) and not _is_arrow(relation) and not is_next_letter:
            message = f"`{mark}` on `{join_tokens(relation).strip()}` may make it another relation"
            self._emit_marker(
                "error", token, f"{message}; if it is only a reference, write it in brackets, or use `read`"
            )
        elif _DEFINITION_MARK.fullmatch(mark) and join_tokens(relation).strip() == "=":
            relation[:] = [self.markers.add_marker(Marker("=", "def", "="), token)]
        else:
            self.row.notes.append(Note(NoteKind.RELATION, note))

    def _read_extensible_relation(self, token: TexToken) -> None:
        relation = token.synthesize_tokens(commands.EXTENSIBLE_RELATIONS[token.text])
        for note in (self.stream.read_optional_argument(token), self.stream.read_argument(token)):
            self._annotate_relation(token, note or [], relation)
        self._push_parts(token, relation)

    def _read_cancellation(self, token: TexToken) -> None:
        """Reads `\\cancelto{value}{term}`."""
        self.row.notes.append(Note(NoteKind.MARGIN, self.stream.read_argument(token)))

    def _read_margin_note(self, token: TexToken) -> None:
        self.stream.read_optional_argument(token)
        self._add_margin_note(token, self.stream.read_argument(token))
        if token.text == r"\marginnote":
            self._consume_match(_ROW_SPACING.removesuffix(r"|\*"))

    def _add_margin_note(self, token: TexToken, content: list[TexToken]) -> None:
        text = [*token.synthesize_tokens(r"\text{"), *content, *token.synthesize_tokens("}")]
        self.row.notes.append(Note(NoteKind.MARGIN, text))

    def _read_label(self, token: TexToken) -> None:
        """Reads `\\label` or `\\tag`. A tag of several words, or with a relation, is also a note."""
        self.stream.accept("*")
        content = self.stream.read_argument(token)
        name = re.sub(r"\\text\w*|[{}$]", "", join_tokens(content).strip())
        self.row.labels.append(name if token.text == r"\label" or name[:1] == "(" else f"({name})")
        if token.text == r"\tag" and re.search(r"\S\s+\S|[=<>≤≥]|\\([lgn]eq?|forall)\b|w\.h\.p", name):
            self._add_margin_note(token, content)

    def _read_equation_number(self, token: TexToken) -> None:
        self.row.labels.append(join_tokens(iter(self.stream.pop, None)).strip())

    def _read_reference(self, token: TexToken) -> None:
        self.stream.read_optional_argument(token)
        self._emit_marker("space", token)
        self._push_parts(token, Marker("prose", REFERENCE, f"{token.text}{{{self.stream.read_argument_text(token)}}}"))

    def _read_circled_label(self, token: TexToken) -> None:
        content = self.stream.read_argument_text(token) if token.text[0] == "\\" else token.text
        self._push_parts(token, Marker("space"), Marker("prose", REFERENCE, f"({content})"))

    def _read_end_mark(self, token: TexToken) -> None:
        """Removes a mark such as `\\square` at the end of a row. Elsewhere it is an operator, which is not known."""
        if not re.match(r"[\s.,}$]*(\\\\|\\(end|label|tag|nonumber|notag)|$)", self._peek_text()):
            self.output.append(token)

    def _read_word_symbol(self, token: TexToken) -> None:
        self._push_parts(token, Marker("space"), Marker("prose", commands.WORD_SYMBOLS[token.text], token.text))

    def _read_slide_selection(self, token: TexToken) -> None:
        """Reads a command such as `\\only<2>`, whose content depends on the slide. The parser rejects the command."""
        self._consume_match(_OVERLAY)
        self.output.append(token)

    def _read_alias(self, token: TexToken) -> None:
        """Reads a customary macro that the document does not define. A group after `\\E` is its argument."""
        if token.text == r"\E" and self.stream.peek_text() == "{":
            self._push_parts(token, "(", self.stream.read_argument(token), ")")
        self._push_parts(token, commands.ALIASES[token.text])

    def _read_split_fraction(self, token: TexToken) -> None:
        """Reads `\\splitfrac`, one expression on two lines."""
        self._push_parts(token, self.stream.read_argument(token), " ", self.stream.read_argument(token))

    def _read_substack(self, token: TexToken) -> None:
        """Reads `\\substack`, whose lines are a list."""
        for inner in reversed(self.stream.read_argument(token)):
            self._push_parts(inner, "," if inner.text == r"\\" else [inner])

    def _read_infix_fraction(self, token: TexToken) -> None:
        """Rewrites `{a \\over b}` as `\\frac`, and `{n \\choose k}` as `\\binom`."""
        if not self.group_starts:
            raise ReadError(f"`{token.text}` needs braces around its two parts")
        start, denominator = self.group_starts[-1], self.stream.read_until("}", token)
        self.output[start:start] = token.synthesize_tokens(r"{\frac" if token.text == r"\over" else r"{\binom")
        self.output += token.synthesize_tokens("}")
        self._push_parts(token, "{", denominator, "}}")

    def _read_environment(self, token: TexToken, name: str, is_start: bool) -> None:
        """Reads the start or the end of the nested environment `name`, a block of rows."""
        if not is_start:
            self._consume_match(r"\s*\\right\s*\\(\}|rbrace)")
            self._emit_marker("end_block", token)
            return
        self._consume_match(r"\[[tbc]\]")
        if name in commands.WITH_COLUMN_ARGUMENT:
            self.stream.read_argument(token)
        if brace := re.search(r"\\left\s*\\(\{|lbrace)\s*$", join_tokens(self.output[-4:])):
            del self.output[-len(re.findall(r"\\left|\\\{|\\lbrace|\s", brace[0])) :]
            name = "cases"
        self._emit_marker("block", token, "cases" if name.endswith("cases") else name)

    def _read_text(self, token: TexToken) -> None:
        self._push_text(token, self.stream.read_argument(token))

    def _read_paragraph_box(self, token: TexToken) -> None:
        """Reads `\\parbox[position]{width}{text}`."""
        self.stream.read_optional_argument(token)
        self.stream.read_argument(token)
        self._push_text(token, [inner for inner in self.stream.read_argument(token) if inner.text != r"\\"])

    def _push_text(self, token: TexToken, content: list[TexToken]) -> None:
        """Reads `content` as text, unless it is a name, a bold symbol or an index."""
        text = join_tokens(content)
        is_identifier = re.fullmatch(r"\s*[A-Za-z](\w|\\_)*\s*", text, re.ASCII)
        if _BOLD_SYMBOL.fullmatch(text):
            self._push_parts(token, r"\mathbf{", [inner for inner in content if inner.text not in ("$", r"\bf")], "}")
        elif not self.reads_words or (is_identifier and (self._is_in_script() or self.names.is_name(text.strip()))):
            self.output += [*token.synthesize_tokens(r"\text{"), *content, *token.synthesize_tokens("}")]
        elif self._is_in_script() and re.fullmatch(r"\(\w([-+]\d)?\)|\d+", text):
            self._push_operand(token, content)
        elif not text.strip():
            self._emit_marker("space", token)
        else:
            self._push_parts(token, self.splitter.split_text(content))

    def _read_upright(self, token: TexToken) -> None:
        """Reads `\\mathrm`, `\\operatorname` or `\\textbf`, whose argument is a name in that font, or else text."""
        self.stream.accept("*")
        content = self.stream.read_argument(token)
        source = join_tokens(content)
        words = re.sub(r"\\[ ,;:!]|~", " ", source).strip()
        if re.fullmatch(r"arg\s*m(in|ax)", words):
            self.output += token.synthesize_tokens(f"\\text{{{words.replace(' ', '')}}}")
            return
        is_keyword = get_role(words) in _STRUCTURAL_ROLES and not self.names.is_word(words)
        has_spaces = token.text == r"\textbf" or words != source.strip() or "." in words
        is_sentence = has_spaces and re.match(r"[ (]*[A-Za-z]{2,}[ .)-]|\([A-Za-z]{2}", words)
        if (is_keyword or is_sentence) and self.reads_words and not self._is_in_script():
            self._push_parts(token, self.splitter.split_text(content))
        else:
            self.output.append(token)
            self._push_parts(token, "{", content, "}")

    def _read_intertext(self, token: TexToken) -> None:
        self._push_intertext(token, self.stream.read_argument(token))

    def _push_intertext(self, token: TexToken, content: list[TexToken]) -> None:
        """Reads `content`, text between two rows, as rows of its own: its prose, and each display in it."""
        stream = TokenStream(content)
        parts: list[str | Marker | list[TexToken]] = []
        prose: list[TexToken] = []
        while inner := stream.pop():
            if inner.text == r"\[":
                display = stream.read_until([r"\]"], inner)
            elif inner.text == "$" and stream.accept("$"):
                display = stream.read_until("$$", inner)
            elif inner.text.startswith(r"\begin{"):
                display = stream.read_until([inner.text.replace("begin", "end", 1)], inner)
            else:
                prose.append(inner)
                continue
            parts += [r"\\", Marker("intertext"), self.splitter.split_text(prose), r"\\", Marker("nested"), display]
            prose = []
        self._push_parts(token, *parts, r"\\", Marker("intertext"), self.splitter.split_text(prose), r"\\{}")


def _wrap_text_cell(cell: list[TexToken]) -> list[TexToken]:
    """Returns `cell` in `\\text`, unless it is written as mathematics: with no `$`, and starting with no word."""
    if not _TEXT_CELL.match(join_tokens(cell)):
        return cell
    return [*cell[0].synthesize_tokens(r"\text{"), *cell, *cell[-1].synthesize_tokens("}")]


def _get_symbol_kind(tokens: Sequence[TexToken]) -> str:
    """Returns the kind of the one symbol that `tokens` spells, or ""."""
    return spelling.SYMBOL_KINDS.get(re.sub(r"[\s{}&]", "", join_tokens(tokens)), "")


def _is_arrow(tokens: Sequence[TexToken]) -> bool:
    return _get_symbol_kind(tokens) in ("implies", "iff", "⟸")


def _is_relation(tokens: Sequence[TexToken]) -> bool:
    """Returns whether `tokens` is one relation or arrow, perhaps with a note set on it already."""
    if tokens and tokens[0].text in commands.STACKS:
        stream = TokenStream(tokens[1:])
        stream.read_argument(tokens[0])
        return _is_relation(stream.read_argument(tokens[0]))
    return _is_arrow(tokens) or _get_symbol_kind(tokens) in (
        *spelling.RELATION_OPERATORS,
        "⪯",
        "⪰",
        "≺",
        "≻",
        "⊆",
        "in",
    )


_HANDLERS: frozendict[str, Callable[[PresentationFilter, TexToken], None]] = frozendict(
    {
        text: handler
        for texts, handler in [
            ([*commands.REMOVED_ARGUMENT_COUNTS, *commands.SPLICED, r"\fbox"], PresentationFilter._read_decoration),
            (["("], PresentationFilter._read_open_bracket),
            (["{"], PresentationFilter._read_open_brace),
            (["}"], PresentationFilter._read_close_brace),
            (["&"], PresentationFilter._read_column),
            ([*commands.SPACE_WIDTHS, *commands.SKIPS], PresentationFilter._read_spaces),
            ([*commands.SPACES_WITH_ARGUMENT, *commands.PHANTOMS], PresentationFilter._read_spaces),
            ([*commands.ROW_BREAKS], PresentationFilter._read_row_break),
            ([*commands.BRACES], PresentationFilter._read_brace),
            ([*commands.STACKS], PresentationFilter._read_stack),
            ([*commands.EXTENSIBLE_RELATIONS], PresentationFilter._read_extensible_relation),
            ([r"\cancelto"], PresentationFilter._read_cancellation),
            ([*commands.MARGIN_NOTES], PresentationFilter._read_margin_note),
            ([r"\label", r"\tag"], PresentationFilter._read_label),
            ([r"\eqno", r"\leqno"], PresentationFilter._read_equation_number),
            ([*commands.REFERENCES], PresentationFilter._read_reference),
            ([r"\textcircled", *"①②③④⑤⑥⑦⑧⑨⑩"], PresentationFilter._read_circled_label),
            ([*commands.END_MARKS], PresentationFilter._read_end_mark),
            ([*commands.WORD_SYMBOLS], PresentationFilter._read_word_symbol),
            ([*commands.SLIDE_SELECTIONS], PresentationFilter._read_slide_selection),
            ([*commands.ALIASES], PresentationFilter._read_alias),
            ([r"\splitfrac", r"\splitdfrac"], PresentationFilter._read_split_fraction),
            ([r"\parbox"], PresentationFilter._read_paragraph_box),
            ([r"\substack"], PresentationFilter._read_substack),
            ([r"\over", r"\choose"], PresentationFilter._read_infix_fraction),
            ([*spelling.TEXT_COMMANDS, *commands.TEXT_ALIASES], PresentationFilter._read_text),
            ([r"\mathrm", r"\operatorname", r"\textbf"], PresentationFilter._read_upright),
            ([*commands.INTERTEXTS], PresentationFilter._read_intertext),
        ]
        for text in texts
    }
)
