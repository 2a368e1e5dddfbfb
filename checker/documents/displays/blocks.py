"""Reads the blocks of rows that are nested in a display: piecewise values, systems and aligned groups."""

from collections.abc import Sequence

from checker.documents.displays.lexicon import Role, get_role
from checker.documents.displays.scanning import (
    ARROW_KINDS,
    INFIX_KINDS,
    LOGIC_KINDS,
    SPACING_KINDS,
    add_brackets,
    count_open_brackets,
    find_relations,
    find_top_level,
    get_neighbour_kind,
    has_relation,
    join_formulas,
    make_error_token,
    remove_spacing,
    strip_tokens,
)
from checker.syntax.errors import FatalReadError
from checker.syntax.lexer.spelling import BRACKETS, OPPOSITE_RELATIONS
from checker.syntax.lexer.tokens import Token
from checker.syntax.limits import MAX_NESTING

_CONDITION_ROLES = (Role.IF, Role.FOR, Role.OTHERWISE)
_MAX_SPACING_TOKENS = 9  # between a block and a word beside it
# The orderings of two values under which each relation holds.
_ORDERINGS = frozendict({"<": "<", "<=": "<=", "=": "=", ">=": ">=", ">": ">", "!=": "<>"})
_MATRIX_DELIMITERS = frozenset([*BRACKETS, "|", "‖"])


def resolve_blocks(tokens: Sequence[Token]) -> list[Token]:
    """Returns `tokens` with each block replaced by one operand, or else by its rows."""
    stack: list[list[Token]] = [[]]
    for index, token in enumerate(tokens):
        if token.kind == "block":
            if len(stack) > MAX_NESTING:
                raise FatalReadError(f"environments are nested more than {MAX_NESTING} deep", token.location)
            stack.append([token])
        elif token.kind != "end_block":
            stack[-1].append(token)
        elif len(stack) == 1:
            stack[-1].append(make_error_token(token, f"this `{token.raw}` closes nothing"))
        else:
            opener, *body = stack.pop()
            stack[-1] += _resolve_block(opener, body, stack[-1], _get_following_kind(tokens, index))
    while len(stack) > 1:
        opener, *body = stack.pop()
        stack[-1] += [make_error_token(opener, f"this `{opener.raw}` is never closed"), *body]
    return stack[0]


def _get_following_kind(tokens: Sequence[Token], index: int) -> str:
    """Returns the kind of what follows the block that ends at `index`; a word such as "or" counts as an arrow."""
    following = strip_tokens(tokens[index + 1 : index + _MAX_SPACING_TOKENS])[:1]
    if following and following[0].kind == "prose" and get_role(following[0].text) in (Role.OR, Role.IMPLIES, Role.IFF):
        return "implies"
    return get_neighbour_kind(tokens, index, 1)


def _resolve_block(opener: Token, body: list[Token], preceding: list[Token], following_kind: str) -> list[Token]:
    """Returns the tokens that replace the block `body`, by what stands before and after it in its row."""
    rows = [row for row in _split_at(body, "break") if strip_tokens(row)]
    previous_kind = get_neighbour_kind(preceding, len(preceding), -1)
    starts_row = previous_kind in ("", "break")
    is_system = all(has_relation(_split_case(row)[0]) for row in rows)
    if opener.text == "cases" and not is_system:
        return _make_piecewise_value(opener, rows)
    is_operand = previous_kind in INFIX_KINDS | _MATRIX_DELIMITERS or following_kind in INFIX_KINDS
    if opener.text in ("array", "matrix") and is_operand and not is_system:
        return [make_error_token(opener, "a vector or a matrix is read by its entries only in `pmatrix` or `bmatrix`")]
    if len(rows) < 2:
        return body
    is_under_arrow = previous_kind in ARROW_KINDS and not _is_first_in_row(preceding)
    words = [token.text for token in strip_tokens(preceding[-_MAX_SPACING_TOKENS:])[-1:] if token.kind == "prose"]
    is_under_words = any(get_role(word) in (Role.IF, Role.OR, Role.IMPLIES, Role.IFF) for word in words)
    if is_under_arrow or is_under_words or following_kind in ARROW_KINDS or (is_operand and opener.text == "cases"):
        return _make_conjunction(rows)
    row_break = opener.with_kind("break", " ")
    # What follows the block applies to all its rows, so it gets a row of its own.
    ends_row = following_kind in ("", "break", "end_block", ".")
    starts_with_break = not starts_row and previous_kind not in INFIX_KINDS | ARROW_KINDS and is_system
    return [*([row_break] if starts_with_break else []), *body, *([] if ends_row else [row_break])]


def _is_first_in_row(preceding: Sequence[Token]) -> bool:
    """Returns whether the last token of `preceding`, spacing aside, is the first of its row."""
    index = len(preceding) - 1
    while preceding[index].kind in SPACING_KINDS:
        index -= 1
    return get_neighbour_kind(preceding, index, -1) in ("", "break")


def _split_at(tokens: Sequence[Token], kind: str) -> list[list[Token]]:
    """Returns the parts of `tokens` between those of `kind`."""
    parts: list[list[Token]] = [[]]
    for token in tokens:
        if token.kind == kind:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def _make_conjunction(rows: Sequence[list[Token]]) -> list[Token]:
    """Returns the conjunction of `rows`, in brackets. A row that starts with an operator continues the one before."""
    formulas: list[list[Token]] = []
    for row in rows:
        formula = _replace_connectives(row)
        if formulas and (not has_relation(formula) or formula[0].kind in INFIX_KINDS - {"-"}):
            formulas[-1] += formula
        else:
            formulas.append(formula)
    return add_brackets(join_formulas(formulas, "and"))


def _replace_connectives(tokens: Sequence[Token]) -> list[Token]:
    """Returns the formula `tokens`, with commas and the words "and" and "or" as connectives of the language."""
    formula = remove_spacing(strip_tokens(tokens))
    for index in find_top_level(formula, [",", "prose"]):
        token = formula[index]
        role = Role.AND if token.kind == "," else get_role(token.text)
        if role in (Role.AND, Role.OR):
            formula[index] = token.with_kind(role.value)
    return formula


def _split_case(row: Sequence[Token]) -> tuple[list[Token], list[Token]]:
    """Returns the value and the condition of one `row` of a piecewise definition; the condition may be empty."""
    row = strip_tokens(row)
    words = [index for index in find_top_level(row, ["prose"]) if get_role(row[index].text) in _CONDITION_ROLES]
    columns = [
        index
        for index in find_top_level(row, ["column"])
        if get_neighbour_kind(row, index, 1) not in OPPOSITE_RELATIONS
    ]
    start = next(iter(words or columns or find_top_level(row, ["gap"])), len(row))
    return strip_tokens(row[:start]), strip_tokens(row[start:])


def _make_piecewise_value(opener: Token, rows: Sequence[list[Token]]) -> list[Token]:
    """Returns `(if C then a else b)` for the `rows` of a `cases` block whose conditions are exhaustive."""
    values, conditions = [], []
    for row in rows:
        value, condition = _split_case(row)
        if condition and condition[0].kind == "prose" and get_role(condition[0].text) in (Role.IF, Role.FOR):
            condition = condition[1:]
        values.append(remove_spacing(value))
        conditions.append(_replace_connectives(condition))
    if not all(conditions) or any(map(count_open_brackets, values)) or not _are_exhaustive(conditions):
        message = "cases are read only if each has a condition, and the last is `otherwise` or all that remains"
        return [make_error_token(opener, message)]
    result: list[Token] = []
    for value, condition in zip(values[:-1], conditions, strict=False):
        result += [opener.with_kind("if"), *condition, opener.with_kind("then"), *value, opener.with_kind("else")]
    return [opener.with_kind("("), *result, *values[-1], opener.with_kind(")")]


def _are_exhaustive(conditions: Sequence[list[Token]]) -> bool:
    """Returns whether the last of `conditions` is "otherwise", or exactly one holds as they compare the same values."""
    if [get_role(token.text) for token in conditions[-1]] == [Role.OTHERWISE]:
        return True
    compared_sides, orderings = set(), ""
    for condition in conditions:
        relations = find_relations(condition)
        if len(relations) != 1 or find_top_level(condition, LOGIC_KINDS):
            return False
        texts, index = tuple(token.text for token in condition), relations[0]
        left, right, ordering = texts[:index], texts[index + 1 :], _ORDERINGS.get(condition[index].kind, "?")
        compared_sides.add(frozenset([left, right]))
        orderings += ordering if left <= right else ordering.translate(str.maketrans("<>", "><"))
    return len(compared_sides) == 1 and sorted(orderings) == sorted("<=>")
