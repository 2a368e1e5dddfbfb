"""Decides which words and symbols of a row are parts of a formula: names, connectives in brackets, assignments."""

import re
from collections.abc import Sequence

from checker.documents.displays.lexicon import Role, get_role
from checker.documents.displays.scanning import (
    INFIX_KINDS,
    OPERATOR_KINDS,
    SPACING_KINDS,
    WIDE_KINDS,
    find_top_level,
    get_depth_change,
    get_neighbour_kind,
    has_relation,
    remove_spacing,
)
from checker.syntax.lexer.tokens import Token
from checker.syntax.parser.cursor import OPERAND_END_KINDS
from checker.syntax.parser.formulas import RELATION_KINDS

ASSIGNMENT_ARROWS = (r"\gets", r"\leftarrow", r"\longleftarrow", "←")
_NAME_ROLES = (Role.WORDS, Role.TITLE, Role.RESTRICTION, Role.PREDICATE, Role.PREPOSITION)
_OPERAND_STARTS = frozenset(["word", "number", "command", "(", "‖", "|", "⟨", r"\lVert", r"\lvert"])
_KEYWORD_KINDS = {Role.AND: "and", Role.OR: "or", Role.IMPLIES: "implies", Role.IFF: "iff"}


def resolve_words(tokens: Sequence[Token], depth: int) -> list[Token]:
    """Returns the row `tokens`, with the words that belong to a formula as tokens of the language.

    `depth` is the number of brackets that are open at its start.
    """
    tokens = _resolve_symbols(tokens)
    if not any(token.kind == "prose" for token in tokens):
        return tokens
    return _resolve_keywords(_resolve_names(tokens), depth)


def _resolve_symbols(tokens: Sequence[Token]) -> list[Token]:
    """Returns `tokens` with the meaning of `\\gets`, `\\to`, `//` and dots that lead to a label settled."""
    result = list(tokens)
    for index in find_top_level(tokens, ["unknown", "->", "/", "…"]):
        token = tokens[index]
        previous, following = get_neighbour_kind(tokens, index, -1), get_neighbour_kind(tokens, index, 1)
        if token.raw in ASSIGNMENT_ARROWS and has_relation(tokens[:index]) and "prose" in (following, previous):
            result[index] = token.with_kind("prose", "by")
        elif token.raw in ASSIGNMENT_ARROWS and index:
            # An algorithm's arrow is an equation, unless it overwrites what it reads.
            left, right = (_spell_tokens(side) for side in (tokens[:index], tokens[index + 1 :]))
            result[index] = token if left in right else token.with_kind("=")
        elif token.kind == "->" and has_relation(tokens[index:]) and (not previous or has_relation(tokens[:index])):
            if not re.match(r" (\+ )?(∞|0 [^.]?$)", _spell_tokens(tokens[index + 1 : index + 3])):
                result[index] = token.with_kind("implies")
        elif token.kind == "/" and following == "/" and previous:
            result[index : index + 2] = [token.with_kind("gap"), token.with_kind("prose", "by")]
            result[index + 1].raw = "//"
        elif token.kind == "…" and _is_leader(tokens, index):
            result[index] = token.with_kind("gap")
    return result


def _spell_tokens(tokens: Sequence[Token]) -> str:
    return "".join(f" {token.text}" for token in tokens if token.kind not in SPACING_KINDS) + " "


def _is_leader(tokens: Sequence[Token], index: int) -> bool:
    """Returns whether the dots at `index` lead to the label of the row, unlike those of `n (n-1) \\cdots (1)`."""
    rest = "".join(token.text for token in tokens[index : index + 40] if token.kind not in SPACING_KINDS)
    is_apart = rest.startswith("……") or (index > 0 and tokens[index - 1].kind in SPACING_KINDS | {"…"})
    follows_operand = get_neighbour_kind(tokens, index, -1, SPACING_KINDS | {"…"}) in OPERAND_END_KINDS | {",", "."}
    return is_apart and follows_operand and re.fullmatch(r"…+\([\w.*']{1,5}\)[.,]?", rest) is not None


def _resolve_names(tokens: list[Token]) -> list[Token]:
    """Returns `tokens` with each run of words that stands where an operand does as one name."""
    result: list[Token] = []
    start = 0
    while start < len(tokens):
        end = start
        while end < len(tokens) and tokens[end].kind == "prose" and get_role(tokens[end].text) in _NAME_ROLES:
            is_continued = [token.kind for token in tokens[end + 1 : end + 3]] == ["space", "prose"]
            end += 2 if is_continued and get_role(tokens[end + 2].text) in _NAME_ROLES else 1
        words = [token.text for token in tokens[start:end] if token.kind == "prose"]
        if words and "".join(words).isidentifier() and _is_operand(tokens, start, end, len(words)):
            result.append(tokens[start].with_kind("word", "".join(words)))
            result[-1].raw = " ".join(words)
        else:
            result += tokens[start : max(end, start + 1)]
        start = max(end, start + 1)
    return result


def _is_operand(tokens: Sequence[Token], start: int, end: int, word_count: int) -> bool:
    """Returns whether to pass over the words `tokens[start:end]` could change the value of a formula."""
    previous = get_neighbour_kind(tokens, start, -1, ["space"])
    following = get_neighbour_kind(tokens, end - 1, 1, ["space", "column"])
    before_gap = get_neighbour_kind(tokens, start, -1)
    if previous in INFIX_KINDS or (previous == "{" and following == "}"):
        return True
    if previous == "column" and before_gap in INFIX_KINDS and tokens[start - 2].kind != "column":
        return following not in _OPERAND_STARTS
    if previous == "prose":
        return False
    is_apart = previous in WIDE_KINDS and before_gap in OPERAND_END_KINDS
    if following in RELATION_KINDS | OPERATOR_KINDS | {"_", "^"} and not is_apart:
        return not (previous in OPERAND_END_KINDS and word_count > 1)
    if previous == "word" and tokens[start - 1].kind == "space" and _starts_cell(tokens, start - 2):
        return False  # words about a name, as in "($n$ terms)"
    if previous in OPERAND_END_KINDS:
        is_unknown_word = word_count == 1 and get_role(tokens[start].text) is Role.WORDS
        is_connective = tokens[start - 1].kind == "space" and has_relation(tokens[end:])
        is_ideograph = (
            not tokens[start].text.isascii() and len(tokens[start].text) > 1 and tokens[start].text > "\u2e80"
        )
        return (is_unknown_word or (previous == "number" and tokens[start - 1].kind != "space")) and not (
            is_connective or is_ideograph
        )
    touches_operand = end < len(tokens) and tokens[end].kind in _OPERAND_STARTS
    return word_count == 1 and touches_operand and tokens[start].text.isascii() and not is_apart


def _starts_cell(tokens: Sequence[Token], index: int) -> bool:
    """Returns whether the token at `index` is set apart from the formula before it, perhaps behind a bracket."""
    index -= get_neighbour_kind(tokens, index, -1, ()) == "("
    previous = get_neighbour_kind(tokens, index, -1, ["space"])
    return previous in WIDE_KINDS and get_neighbour_kind(tokens, index, -1) not in INFIX_KINDS


def _resolve_keywords(tokens: list[Token], depth: int) -> list[Token]:
    """Returns `tokens` with connectives as keywords of the language where they cannot separate two statements."""
    result = list(tokens)
    has_else = any(token.kind == "prose" and token.text == "else" for token in tokens)
    has_then = any(token.kind == "prose" and token.text == "then" for token in tokens)
    for index, token in enumerate(tokens):
        depth = max(depth + get_depth_change(token), 0)
        if token.kind != "prose":
            continue
        role = get_role(token.text)
        if has_else and has_then and token.text in ("if", "then", "else"):
            result[index] = token.with_kind(token.text)
        elif depth and token.text == "for" and get_neighbour_kind(tokens, index, -1) in OPERAND_END_KINDS:
            is_generator = [other.kind for other in remove_spacing(tokens[index + 1 : index + 6])][:2] == ["word", "in"]
            result[index] = token.with_kind("for") if is_generator else token
        elif role in _KEYWORD_KINDS and (depth or role in (Role.IMPLIES, Role.IFF)):
            neighbours = {get_neighbour_kind(tokens, index, step) for step in (-1, 1)}
            is_first = get_neighbour_kind(tokens, index, -1) in (",", "(", "[")
            if "prose" not in neighbours and not is_first:
                result[index] = token.with_kind(_KEYWORD_KINDS[role])
    return result
