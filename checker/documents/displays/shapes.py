"""Recognises the shapes of short formulas: names, lists of names, bounds and ranges."""

from collections.abc import Sequence
from typing import NamedTuple

from checker.documents.displays.names import NameTable
from checker.documents.displays.scanning import (
    LOGIC_KINDS,
    OPERATOR_KINDS,
    find_group_end,
    find_relations,
    find_top_level,
    get_words,
    has_relation,
    iter_top_level,
)
from checker.syntax.lexer.tokens import Token

_ASCENDING = ("<", "<=")
_DESCENDING = (">", ">=")
_EQUALITIES = ("=", ":=", "=:")


def is_operand(tokens: Sequence[Token]) -> bool:
    """Returns whether `tokens` is a single operand that is not a number, such as `a`, `x_k`, `f(x)` or `\\|u\\|`."""
    has_operator = find_top_level(tokens, OPERATOR_KINDS | LOGIC_KINDS | {",", "…"})
    is_script = all(index and tokens[index - 1].kind in ("^", "_") for index in has_operator)
    return bool(get_words(tokens)) and is_script and not has_relation(tokens)


def get_bounded_name(tokens: Sequence[Token]) -> str | None:
    """Returns the name that `tokens` can bind, as in `k`, `k \\ge 1`, `1 \\le k \\le n` or `k = 1, \\dots, n`."""
    relations = find_relations(tokens)
    if find_top_level(tokens, LOGIC_KINDS):
        return None
    if relations[:1] == [1] and len(relations) == 1 or len(tokens) == 1:
        name = tokens[0]
    elif len(relations) == 2 and relations[1] - relations[0] == 2 and all(tokens[i].kind != "=" for i in relations):
        name = tokens[relations[0] + 1]
    else:
        return None
    return name.text if name.kind == "word" else None


def is_range(tokens: Sequence[Token]) -> bool:
    """Returns whether `tokens` gives a name the values of a list with dots."""
    return get_bounded_name(tokens) is not None and any(token.kind in ("…", "..") for token in tokens)


def is_equation(tokens: Sequence[Token]) -> bool:
    """Returns whether the first relation of `tokens` is an equality, and `tokens` is no range."""
    relations = find_relations(tokens)
    return bool(relations) and tokens[relations[0]].kind in _EQUALITIES and not is_range(tokens)


def is_constraint(tokens: Sequence[Token]) -> bool:
    """Returns whether `tokens` bounds a single name, or gives it a range or a set."""
    return get_bounded_name(tokens) is not None and len(tokens) > 1 and not is_equation(tokens)


def is_trivial_bound(tokens: Sequence[Token], names: NameTable) -> bool:
    """Returns whether `tokens` only repeats that a declared `nat` is one."""
    return names.is_natural(tokens[0].text) and [token.text for token in tokens[1:]] in (
        [">=", "0"],
        ["in", r"\mathbb{N}"],
    )


def is_argument(name: str, tokens: Sequence[Token], names: NameTable, is_index_only: bool = False) -> bool:
    """Returns whether `name` occurs in `tokens` in an index of a sequence or, unless `is_index_only`, an argument."""
    for index, token in enumerate(tokens):
        if token.kind != "word" or not (names.is_function(token.text) or names.has_coordinates(token.text)):
            continue
        end = index + 1
        while end + 1 < len(tokens) and tokens[end].kind in ("_", "^", "(", "["):
            is_script = tokens[end].kind in ("_", "^")
            if is_index_only and not is_script:
                break
            end = find_group_end(tokens, end + is_script)
        if name in get_words(tokens[index + 1 : end]):
            return True
    return False


def get_summation_indices(tokens: Sequence[Token]) -> set[str]:
    """Returns the names that may be bound by the big operators in `tokens`."""
    indices = set()
    for index, token in enumerate(tokens[:-2]):
        if token.kind == "command" and tokens[index + 1].kind == "_":
            script = tokens[index + 2 : find_group_end(tokens, index + 2)]
            indices |= {next((inner.text for inner in script if inner.kind == "word"), "")}
    return indices


def _get_direction(token: Token) -> tuple[str, str] | None:
    return next((kinds for kinds in (_ASCENDING, _DESCENDING) if token.kind in kinds), None)


def expand_list(items: Sequence[list[Token]]) -> tuple[list[list[Token]], list[list[Token]] | None]:
    """Returns the formulas that the comma-separated `items` state, and a second reading if they have one.

    `a, b > 0` states `a > 0` and `b > 0`, and `0 \\le a, b \\le 1` bounds both names on both sides. With a bound
    that is not constant, as in `c \\le a, b \\le d`, the items are separate formulas, and the list is a second reading.
    """
    separate = [list(item) for item in items]
    listed = [list(item) for item in items]
    start = 0
    while start < len(items):
        # A list is an optional head that ends in its first member, then members, then an optional tail.
        end = start + 1
        while end < len(items) and is_operand(items[end]):
            end += 1
        head, relations = items[start], find_relations(items[start])
        tail = items[end] if end < len(items) else []
        tail_start = next(iter(find_relations(tail)), 0)
        has_tail = is_operand(tail[:tail_start])
        if is_operand(head) and has_tail:
            for index in range(start, end):
                separate[index] += tail[tail_start:]
                listed[index] += tail[tail_start:]
        elif len(relations) == 1 and _get_direction(head[relations[0]]) and is_operand(head[relations[0] + 1 :]):
            prefix, first = head[: relations[0] + 1], head[relations[0] + 1 :]
            is_same_name = [t.text for t in first] == [t.text for t in tail[:tail_start]]
            has_tail = has_tail and _get_direction(tail[tail_start]) == _get_direction(prefix[-1]) and not is_same_name
            has_tail = has_tail and len(find_relations(tail)) == 1
            is_symmetric = [t.text for t in prefix[:-1]] == ["-", *(t.text for t in tail[tail_start + 1 :])]
            is_certain = end > start + 1 or not get_words(prefix) or is_symmetric
            for result in (listed, separate) if is_certain else (listed,):
                for index in range(start, end + has_tail):
                    member = first if index == start else tail[:tail_start] if index == end else items[index]
                    result[index] = [*prefix, *member, *(tail[tail_start:] if has_tail else [])]
            end += has_tail and is_certain
        else:
            end = start + 1
        start = end
    return separate, listed if listed != separate else None


class ElidedList(NamedTuple):
    """A `formula` about the general term of a list, and the `binder` of its index."""

    formula: list[Token]
    binder: list[Token]


def contract_elided_list(items: Sequence[list[Token]]) -> ElidedList | None:
    """Returns the comma-separated `items` as one formula if they have the form `s_1, \\dots, s_n \\ge 0`."""
    *first, last = items
    if len(first) < 2 or [token.kind for token in first[-1]] != ["…"] or not (relations := find_relations(last)):
        return None
    members = [*first[:-1], last[: relations[0]]]
    if not all(len(member) > 2 and is_name(member) and member[0].text == last[0].text for member in members):
        return None
    used_names = get_words(token for item in items for token in item)
    index = last[0].with_kind("word", next((name for name in "ijlm" if name not in used_names), "index"))
    indices = [member[3:-1] if member[2].kind == "{" else member[2:] for member in members]
    values = [token for value in (*indices[:-1], first[-1], indices[-1]) for token in (*value, index.with_kind(","))]
    return ElidedList([*last[:2], index, *last[relations[0] :]], [index, index.with_kind("="), *values[:-1]])


def is_name(tokens: Sequence[Token]) -> bool:
    """Returns whether `tokens` is one name, perhaps with a subscript."""
    has_subscript = len(tokens) > 2 and tokens[1].kind == "_" and find_group_end(tokens, 2) == len(tokens)
    return bool(tokens) and tokens[0].kind == "word" and (len(tokens) == 1 or has_subscript)


def convert_to_condition(tokens: Sequence[Token]) -> list[Token]:
    """Returns the binder `tokens` as a formula about its name."""
    if is_range(tokens) and tokens[1].kind == "=":
        return [tokens[0], tokens[1].with_kind("in"), *tokens[2:]]
    return list(tokens)


def split_links(tokens: Sequence[Token]) -> list[list[Token]]:
    """Returns each link of the chain `tokens` with its two sides; `tokens` itself if it has a connective."""
    relations = find_relations(tokens)
    if len(relations) < 2 or any(tokens[index].kind in LOGIC_KINDS for index in iter_top_level(tokens)):
        return [list(tokens)]
    bounds = [-1, *relations, len(tokens)]
    return [list(tokens[start + 1 : end]) for start, end in zip(bounds, bounds[2:], strict=False)]
