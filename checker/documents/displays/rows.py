"""Converts a formula to rows of tokens of the language, with layout and words as tokens of their own."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from checker.documents.displays.blocks import resolve_blocks
from checker.documents.displays.commands import WITH_COLUMN_ARGUMENT
from checker.documents.displays.markers import MarkerTable, Note, NoteKind, is_reserved
from checker.documents.displays.names import NameTable
from checker.documents.displays.presentation import PresentationFilter
from checker.documents.displays.scanning import SPACING_KINDS, WIDE_KINDS, get_neighbour_kind
from checker.documents.items import Formula
from checker.documents.tex.tokens import ExpandedText, TexToken
from checker.syntax.errors import ReadError
from checker.syntax.lexer.tokens import Token, tokenize
from checker.syntax.parser.cursor import INNER_PRODUCT_BOUNDARIES, OPERAND_END_KINDS, mark_inner_products

_TEXT_COLUMNS = "stu"  # of IEEEeqnarray
_ENDS_INNER_PRODUCT = INNER_PRODUCT_BOUNDARIES | WIDE_KINDS | {"prose"}


@dataclass
class RowNote:
    """The tokens of a note that is set beside a row, and of the term that it annotates."""

    kind: NoteKind
    tokens: list[Token]
    subject: list[Token]


@dataclass
class Row:
    """One printed line. Its tokens may also be of the kinds `space`, `gap`, `column`, `prose` and `error`.

    `is_intertext` marks prose between two rows, and `is_nested` a display inside such prose.
    """

    tokens: list[Token] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    notes: list[RowNote] = field(default_factory=list)
    is_intertext: bool = False
    is_nested: bool = False


def split_rows(formula: Formula, names: NameTable) -> list[Row]:
    """Returns the rows of `formula`. Raises ReadError if the formula as a whole cannot be read."""
    if formula.error:
        raise formula.error
    if reserved := next((token for token in formula.tokens if is_reserved(token.text)), None):
        raise ReadError(f"the character {ascii(reserved.text)} has no meaning here", reserved.location)
    markers = MarkerTable()
    presentation = PresentationFilter(formula.tokens, markers, names)
    environment = formula.environment.rstrip("*")
    if environment in WITH_COLUMN_ARGUMENT:
        presentation.stream.read_optional_argument(formula.opener)
        specification = presentation.stream.read_argument_text(formula.opener)
        if environment.startswith("IEEE"):
            columns = filter(str.isalpha, specification)
            presentation.wrap_text_columns({index for index, column in enumerate(columns) if column in _TEXT_COLUMNS})
    elif environment in ("dmath", "darray", "dseries"):
        presentation.stream.read_optional_argument(formula.opener)
    elif environment.endswith("numcases"):
        presentation.read_numbered_cases(formula.opener)
    tokens = _tokenize_marked(presentation.filter_tokens(formula.opener), markers, names)
    rows = [Row()]
    resolved = resolve_blocks(tokens)
    kept = {token.text for token in resolved if token.kind == "break"}
    row_ends = (token for token in tokens if token.kind == "break")
    for token in resolved:
        row = rows[-1]
        if token.kind in ("intertext", "nested"):
            row.is_intertext, row.is_nested = token.kind == "intertext", token.kind == "nested"
        elif token.kind != "break":
            row.tokens.append(token)
        else:
            # The breaks inside a block that became one formula pass their labels and notes on to this row.
            while markers.get_marker(token.text) and (end := next(row_ends, None)):
                marker = markers.get_marker(end.text)
                assert marker
                row.labels += marker.labels
                row.notes += [_tokenize_note(note, markers, names) for note in marker.notes if note.content]
                if end.text in kept:
                    break
            row.tokens = mark_inner_products(row.tokens, _ENDS_INNER_PRODUCT, partial(_is_inner_product, row.tokens))
            rows.append(Row())
    return rows[:-1]


def tokenize_statement(tex_tokens: Sequence[TexToken], names: NameTable) -> list[Token]:
    """Returns the tokens of a statement in a comment, without the colours and sizes that its macros may bring."""
    markers = MarkerTable()
    filtered = PresentationFilter(tex_tokens, markers, names, reads_words=False).filter_tokens(tex_tokens[0])
    kept: list[TexToken] = []
    for token in filtered:
        marker = markers.get_marker(token.text)
        if marker and marker.kind == "error":
            raise ReadError(marker.text, token.location)
        kept += (
            token.synthesize_tokens(" " if marker.kind in (*SPACING_KINDS, "break") else marker.raw)
            if marker
            else [token]
        )
    return tokenize(ExpandedText(kept, False))


def _tokenize_marked(tex_tokens: list[TexToken], markers: MarkerTable, names: NameTable) -> list[Token]:
    """Returns the tokens of `tex_tokens`. The text of a `break` token is the character of its marker."""
    tokens = []
    for token in tokenize(ExpandedText(tex_tokens, True), known=names.is_lexeme):
        if marker := markers.get_marker(token.raw):
            token = token.with_kind(marker.kind, token.raw if marker.kind == "break" else marker.text)
            token.raw = marker.raw
        tokens.append(token)
    if tokens[-1].kind != "break":  # the lexer reports an unclosed group after the last token
        tokens.insert(-1, tokens.pop())
    # `\lVert v \lVert` prints as a norm, so bars whose directions do not match lose them.
    for left, right, bar in ((r"\lVert", r"\rVert", "‖"), (r"\lvert", r"\rvert", "|")):
        if sum((token.kind == left) - (token.kind == right) for token in tokens):
            tokens = [token.with_kind(bar) if token.kind in (left, right) else token for token in tokens]
    return tokens


def _tokenize_note(note: Note, markers: MarkerTable, names: NameTable) -> RowNote:
    """Returns `note` as tokens of one line."""

    def tokenize_line(tex_tokens: list[TexToken]) -> list[Token]:
        filtered = PresentationFilter(tex_tokens, markers, names).filter_tokens(note.content[0])
        tokens = _tokenize_marked(filtered, markers, names)[:-1]
        return [token.with_kind("space") if token.kind == "break" else token for token in tokens]

    return RowNote(note.kind, tokenize_line(note.content), tokenize_line(note.subject))


def _is_inner_product(tokens: Sequence[Token], opener: int, closer: int) -> bool:
    """Returns whether the `<` and `>` at these indices are brackets. In `a < b, c > 0` they are relations."""
    follows_operand = get_neighbour_kind(tokens, opener, -1) in OPERAND_END_KINDS
    if tokens[closer].kind == ">=":  # `<a, b>= 0`, but not `< a, b \ge 0`
        return tokens[closer].raw == ">=" and not follows_operand
    following = get_neighbour_kind(tokens, closer, 1, ["space"])
    return following != "number" and not (follows_operand and following in ("word", "command", "-"))
