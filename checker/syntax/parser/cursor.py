"""A position in one statement's tokens, whose brackets are paired beforehand."""

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass

from checker.syntax.errors import FatalReadError, ReadError
from checker.syntax.lexer.spelling import BRACKETS, CLOSING_BRACKETS, KEYWORDS, RELATION_OPERATORS
from checker.syntax.lexer.tokens import Token
from checker.syntax.limits import MAX_NESTING

OPERAND_END_KINDS = frozenset(["word", "number", "|", "‖", "'", "*", "⊤", "!", "∅", *CLOSING_BRACKETS])
INNER_PRODUCT_BOUNDARIES = KEYWORDS | {":", *RELATION_OPERATORS}  # an inner product `<a, b>` spans none of these kinds
GIVEN = "given"  # the kind of the bar that starts the condition of an expectation
_MAX_LOOKAHEAD = 4


@dataclass
class _OpenAngle:
    """A `<` that may open an inner product."""

    index: int
    has_comma: bool = False


@dataclass
class _BracketLevel:
    opener_index: int | None  # None outside all brackets
    has_quantifier: bool = False


def mark_inner_products(
    tokens: Sequence[Token],
    boundaries: Container[str] = INNER_PRODUCT_BOUNDARIES,
    is_inner_product: Callable[[int, int], bool] | None = None,
) -> list[Token]:
    """Return `tokens` with the `<` and `>` of each `<a, b>` changed to `⟨` and `⟩`.

    No inner product spans a token whose kind is in `boundaries`. `is_inner_product` may reject a pair of indices.
    """
    replacements: dict[int, list[Token]] = {}
    levels: list[list[_OpenAngle]] = [[]]  # one list for each open bracket
    for index, token in enumerate(tokens):
        open_angles = levels[-1]
        may_close = token.kind in (">", ">=") and open_angles and open_angles[-1].has_comma
        if token.kind in BRACKETS:
            levels.append([])
        elif token.kind in CLOSING_BRACKETS:
            levels = levels[:-1] or [[]]
        elif token.kind == "<":
            open_angles.append(_OpenAngle(index))
        elif token.kind == "," and open_angles:
            open_angles[-1].has_comma = True
        elif may_close and (not is_inner_product or is_inner_product(open_angles[-1].index, index)):
            opener_index = open_angles.pop().index
            replacements[opener_index] = [tokens[opener_index].with_kind("⟨")]
            replacements[index] = [token.with_kind("⟩")]
            if token.kind == ">=":
                replacements[index].append(token.with_kind("="))
        elif token.kind in boundaries:
            open_angles.clear()
    return [marked for index, token in enumerate(tokens) for marked in replacements.get(index, [token])]


def _pair_brackets(tokens: Sequence[Token]) -> tuple[list[Token], dict[int, int]]:
    """Return `tokens` ready for parsing, and the index of the closing bracket for the index of each opening one.

    Inner products are marked, and a trailing `forall`, with any comma before it, becomes `for`.
    """
    result: list[Token] = []
    closer_indices: dict[int, int] = {}
    levels = [_BracketLevel(None)]
    for token in mark_inner_products(tokens):
        level = levels[-1]
        if token.kind in BRACKETS:
            levels.append(_BracketLevel(len(result)))
            if len(levels) > MAX_NESTING + 1:
                raise FatalReadError(f"brackets are nested more than {MAX_NESTING} deep", token.location)
        elif token.kind in CLOSING_BRACKETS:
            if level.opener_index is None:
                raise ReadError(f"this `{token.raw}` closes nothing", token.location)
            _check_closer(result, level.opener_index, token)
            closer_indices[level.opener_index] = len(result)
            levels.pop()
        elif token.kind in ("forall", "exists", "for"):
            follows_formula = len(result) > 1 and result[-1].kind in (*OPERAND_END_KINDS, ",", "for")
            if token.kind == "forall" and follows_formula and not level.has_quantifier:
                token = token.with_kind("for")
            if token.kind != "for":
                level.has_quantifier = True
            elif result and result[-1].kind in (",", "for"):
                result.pop()
        elif token.kind in ("unknown", "prose"):
            raise ReadError(_describe_unreadable_token(token), token.location)
        result.append(token)
    if (opener_index := levels[-1].opener_index) is not None:
        raise ReadError(f"this `{result[opener_index].raw}` is never closed", result[opener_index].location)
    return result, closer_indices


def _check_closer(tokens: list[Token], opener_index: int, closer: Token) -> None:
    """Raise unless `closer` matches the bracket at `opener_index` in `tokens`, or ends a half-open interval."""
    opener = tokens[opener_index]
    is_interval = (
        opener_index > 0 and tokens[opener_index - 1].kind == "in" and opener.kind + closer.kind in ("(]", "[)")
    )
    if BRACKETS[opener.kind] != closer.kind and not is_interval:
        raise ReadError(f"this `{opener.raw}` is never closed: `{closer.raw}` comes first", opener.location)


def _describe_unreadable_token(token: Token) -> str:
    """Return the error message for `token`, whose kind is `prose` or `unknown`."""
    if token.kind == "prose":
        return f"the words `{token.text}` stand inside a formula"
    if token.raw in '"“':
        return f"this `{token.raw}` is never closed"
    if not token.raw.isprintable():
        return f"the character {ascii(token.raw)} is not part of the language"
    return f"`{token.raw}` is not part of the language"


class TokenCursor:
    """`tokens[position]` is the current token. Tokens of kind `end` follow the last one, so lookahead is safe."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self.tokens, self.closer_positions = _pair_brackets(tokens)
        self.token_count = len(self.tokens)
        self.tokens += [tokens[-1].with_kind("end")] * _MAX_LOOKAHEAD
        self.position = 0

    @property
    def token(self) -> Token:
        return self.tokens[self.position]

    @property
    def kind(self) -> str:
        return self.tokens[self.position].kind

    @property
    def next_kind(self) -> str:
        return self.tokens[self.position + 1].kind

    @property
    def previous_token(self) -> Token:
        return self.tokens[self.position - 1]

    def take_token(self) -> Token:
        """Consume and return the current token."""
        self.position += 1
        return self.tokens[self.position - 1]

    def accept_token(self, *kinds: str) -> bool:
        """Consume the current token if it has one of the `kinds`, and return whether it has."""
        if self.tokens[self.position].kind not in kinds:
            return False
        self.position += 1
        return True

    def expect_token(self, kind: str, description: str = "") -> Token:
        """Consume and return a token of `kind`. At another, raise an error that says `description` was expected."""
        if self.kind != kind:
            raise self.make_unexpected_error(description or f"`{kind}`")
        return self.take_token()

    def expect_end(self) -> None:
        if self.kind != "end":
            raise self.make_unexpected_error("the end of the statement")

    def parse_list[Item](self, parse_item: Callable[[], Item]) -> list[Item]:
        """Return the results of `parse_item` for one or more items with commas between."""
        items = [parse_item()]
        while self.accept_token(","):
            items.append(parse_item())
        return items

    def make_unexpected_error(self, expected: str) -> ReadError:
        """Return the error that the current token is not what `expected` describes."""
        actual = f"nothing after `{self.token.raw}`" if self.kind == "end" else f"`{self.token.raw}`"
        return ReadError(f"expected {expected}, found {actual}", self.token.location)

    def get_group_end(self, start: int) -> int:
        """Return the position past the token at `start`, or past the bracketed group that it opens."""
        return self.closer_positions.get(start, start) + 1

    def iterate_level(self, start: int) -> Iterator[int]:
        """Yield the positions from `start` to the end of the enclosing brackets, skipping the inside of inner ones."""
        while start < self.token_count and self.tokens[start].kind not in CLOSING_BRACKETS:
            yield start
            start = self.get_group_end(start)

    def find_token(self, start: int, *kinds: str) -> int | None:
        """Return the first position of `iterate_level(start)` whose token has one of the `kinds`, or None."""
        return next((index for index in self.iterate_level(start) if self.tokens[index].kind in kinds), None)

    def count_tokens(self, start: int, kind: str) -> int:
        """Return the number of positions of `iterate_level(start)` whose token has `kind`."""
        return sum(self.tokens[index].kind == kind for index in self.iterate_level(start))

    def join_texts(self, start: int, end: int) -> str:
        """Return the canonical text of `tokens[start:end]`, without spaces."""
        return "".join(token.text for token in self.tokens[start:end])

    def get_written_text(self, start: int, end: int) -> str:
        """Return `tokens[start:end]` as they were written, for a message."""
        texts = (f" {token.raw}" if token.has_leading_space else token.raw for token in self.tokens[start:end])
        return "".join(texts).strip()
