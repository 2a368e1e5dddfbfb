"""Queries on a list of tokens, at the level outside all brackets."""

from collections.abc import Container, Iterable, Iterator, Sequence

from checker.syntax.errors import ReadError
from checker.syntax.lexer.spelling import BRACKETS, CLOSING_BRACKETS
from checker.syntax.lexer.tokens import Token
from checker.syntax.parser.formulas import RELATION_KINDS

ARROW_KINDS = frozenset(["implies", "iff", "⟸"])
OPERATOR_KINDS = frozenset(["+", "-", "*", "·", "/", "±", "and", "or"])
INFIX_KINDS = RELATION_KINDS | OPERATOR_KINDS
LOGIC_KINDS = ARROW_KINDS | {"and", "or", "not", "forall", "exists", "for", "->"}
WIDE_KINDS = frozenset(["gap", "column"])
SPACING_KINDS = WIDE_KINDS | {"space"}
PUNCTUATION_KINDS = frozenset([",", ".", ";"])


def get_depth_change(token: Token) -> int:
    """Returns 1 if `token` opens a bracket, -1 if it closes one, and 0 otherwise."""
    return (token.kind in BRACKETS) - (token.kind in CLOSING_BRACKETS)


def count_open_brackets(tokens: Iterable[Token], depth: int = 0) -> int:
    """Returns the bracket depth after `tokens`, starting from `depth`. A surplus closing bracket is ignored."""
    for token in tokens:
        depth = max(depth + get_depth_change(token), 0)
    return depth


def iter_top_level(tokens: Sequence[Token], depth: int = 0) -> Iterator[int]:
    """Yields the indices of `tokens` outside all brackets, outermost opening brackets included."""
    for index, token in enumerate(tokens):
        if not depth:
            yield index
        depth = max(depth + get_depth_change(token), 0)


def find_top_level(tokens: Sequence[Token], kinds: Container[str]) -> list[int]:
    """Returns the indices outside all brackets at which `tokens` has one of `kinds`."""
    return [index for index in iter_top_level(tokens) if tokens[index].kind in kinds]


def find_relations(tokens: Sequence[Token]) -> list[int]:
    """Returns the indices of the relations of `tokens` outside all brackets."""
    return find_top_level(tokens, RELATION_KINDS)


def has_relation(tokens: Sequence[Token]) -> bool:
    """Returns whether `tokens` has a relation outside all brackets."""
    return any(tokens[index].kind in RELATION_KINDS for index in iter_top_level(tokens))


def find_group_end(tokens: Sequence[Token], start: int) -> int:
    """Returns the index after the token at `start`, or after the bracket that it opens."""
    depth = 0
    for index in range(start, len(tokens)):
        depth += get_depth_change(tokens[index])
        if depth <= 0:
            return index + 1
    return len(tokens)


def get_neighbour_kind(tokens: Sequence[Token], index: int, step: int, skipped: Container[str] = SPACING_KINDS) -> str:
    """Returns the kind of the nearest token from `index` in direction `step` that is not `skipped`, or ""."""
    index += step
    while 0 <= index < len(tokens) and tokens[index].kind in skipped:
        index += step
    return tokens[index].kind if 0 <= index < len(tokens) else ""


def strip_tokens(tokens: Sequence[Token], kinds: Container[str] = SPACING_KINDS | PUNCTUATION_KINDS) -> list[Token]:
    """Returns `tokens` without those of `kinds` at either end."""
    kept = [index for index, token in enumerate(tokens) if token.kind not in kinds]
    return list(tokens[kept[0] : kept[-1] + 1]) if kept else []


def remove_spacing(tokens: Iterable[Token]) -> list[Token]:
    """Returns `tokens` without spacing tokens. A token after one has a leading space."""
    kept: list[Token] = []
    follows_spacing = False
    for token in tokens:
        if token.kind not in SPACING_KINDS:
            token.has_leading_space |= follows_spacing
            kept.append(token)
        follows_spacing = token.kind in SPACING_KINDS
    return kept


def add_brackets(tokens: Sequence[Token]) -> list[Token]:
    """Returns `tokens` in round brackets."""
    return [tokens[0].with_kind("("), *tokens, tokens[-1].with_kind(")")]


def join_formulas(formulas: Iterable[Sequence[Token]], kind: str) -> list[Token]:
    """Returns `formulas` joined by the connective `kind`, each in brackets if it has a connective of its own."""
    joined: list[Token] = []
    for formula in formulas:
        if joined:
            joined.append(formula[0].with_kind(kind))
        joined += add_brackets(formula) if find_top_level(formula, LOGIC_KINDS - {kind}) else formula
    return joined


def get_words(tokens: Iterable[Token]) -> set[str]:
    """Returns the names that occur in `tokens`."""
    return {token.text for token in tokens if token.kind == "word"}


def format_tokens(tokens: Iterable[Token]) -> str:
    """Returns the source text of `tokens`, with single spaces."""
    parts = []
    previous = ""
    for token in tokens:
        raw = " " if token.kind in SPACING_KINDS else token.raw
        needs_space = token.has_leading_space or (previous[:1] == "\\" and raw[:1].isalpha())
        parts.append(f" {raw}" if needs_space else raw)
        previous = raw
    return " ".join("".join(parts).split())


def make_error_token(token: Token, message: str) -> Token:
    """Returns a token at the location of `token` that makes its link unreadable, with `message` as the cause."""
    return token.with_kind("error", message)


def check_error_tokens(tokens: Iterable[Token]) -> None:
    """Raises the ReadError of the first error token in `tokens`, if there is one."""
    for token in tokens:
        if token.kind == "error":
            raise ReadError(token.text, token.location)
