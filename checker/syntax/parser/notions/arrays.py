"""Parses the built-in functions and constants of vectors and matrices that have dimensions."""

from collections.abc import Callable, Sequence
from functools import partial

from checker.kernel.sorts import INT, REAL, is_vector, make_vector_sort
from checker.kernel.terms import (
    IDENTITY,
    ONE,
    ZERO,
    ZERO_VECTOR,
    Term,
    abstract_symbols,
    make_identity,
    make_number,
    make_op,
    make_symbol,
    make_zero,
)
from checker.syntax.errors import FatalReadError, ReadError, make_ambiguity_error
from checker.syntax.lexer.tokens import Token
from checker.syntax.limits import MAX_LITERAL_LENGTH
from checker.syntax.parser import algebra
from checker.syntax.parser.algebra import (
    Value,
    coerce_to_sort,
    coerce_to_square,
    coerce_to_vector,
    get_operand_spaces,
    get_term,
)
from checker.syntax.parser.big_operators import ARGUMENT_OPENERS, BigOperatorParser
from checker.syntax.parser.names import Script, reject_scripts, split_subscript
from checker.syntax.spaces import make_space
from checker.theories import coordinates, matrices
from checker.theories.spaces import Space

_EIGENVALUES = frozendict(min=matrices.make_least_eigenvalue, max=matrices.make_largest_eigenvalue)


def _parse_call(
    make_value: Callable[..., Term], arity: int, parser: BigOperatorParser, token: Token, scripts: list[Script]
) -> Value | None:
    """Return `make_value(parser, token, *arguments)` for the `arity` arguments here, or None if there are none."""
    is_delimited = parser.kind in ARGUMENT_OPENERS
    if not is_delimited and not (arity == 1 and parser.kind == "word"):
        return None
    reject_scripts(token.text, scripts)
    arguments = parser.parse_enclosed(parser.parse_value_list) if is_delimited else [parser.parse_bare_argument(token)]
    algebra.check_argument_count(token.text, arity, len(arguments), token)
    return parser.parse_postfix(make_value(parser, token, *arguments))


def _make_trace(parser: BigOperatorParser, token: Token, value: Value) -> Term:
    if token.is_tex and value.sort == REAL:  # a 1 by 1 matrix
        return algebra.get_term(value)
    matrix = parser.scope.move_to_sole_space(coerce_to_square(value, "the argument of `trace`", token))
    return matrices.make_trace(get_operand_spaces(matrix, "the trace", token)[0], matrix)


def _make_invertibility(parser: BigOperatorParser, token: Token, value: Value) -> Term:
    matrix = coerce_to_square(value, "the argument of `invertible`", token)
    return parser.quantify_outcomes(matrices.make_invertibility(matrix))


def _make_eigenvalue(name: str, parser: BigOperatorParser, token: Token, value: Value) -> Term:
    matrix = parser.scope.move_to_sole_space(coerce_to_square(value, f"the argument of `lambda_{name}`", token))
    get_operand_spaces(matrix, "an eigenvalue", token)
    return _EIGENVALUES[name](matrix)


def _make_diagonal(_: BigOperatorParser, token: Token, value: Value) -> Term:
    vector = coerce_to_vector(value, "the argument of `diag`", token)
    return coordinates.make_diagonal_matrix(get_operand_spaces(vector, "`diag`", token)[0], vector)


def _make_basis_vector(parser: BigOperatorParser, token: Token, dimension: Value, index: Value) -> Term:
    space = parser.coerce_to_space(dimension, token)
    return coordinates.make_basis_vector(space, coerce_to_sort(index, INT, "the index of `basis`", token))


def _make_ones(parser: BigOperatorParser, token: Token, dimension: Value) -> Term:
    return coordinates.make_ones(parser.coerce_to_space(dimension, token))


def _make_identity(parser: BigOperatorParser, token: Token, dimension: Value) -> Term:
    return make_identity(parser.coerce_to_space(dimension, token).name)


def parse_trace(parser: BigOperatorParser, token: Token, scripts: list[Script]) -> Value | None:
    """Return the value of `trace(A)`, or None. In a document, the power in `tr(A B)^2` may apply to the matrix."""
    start, end = parser.position, parser.get_group_end(parser.position)
    if token.is_tex and parser.kind in ("(", "[") and parser.tokens[end].kind == "^" and end > start + 3:
        argument = parser.get_written_text(start, end)
        power = parser.get_written_text(end, parser.get_group_end(end + 1))
        if parser.join_texts(end + 1, parser.get_group_end(end + 1)).strip("{}") not in ("T", "⊤"):
            readings = f"({token.raw}{argument}){power}", f"{token.raw}({argument}{power})"
            raise make_ambiguity_error(*readings, token.location)
    return _parse_call(_make_trace, 1, parser, token, scripts)


parse_invertibility = partial(_parse_call, _make_invertibility, 1)
parse_diagonal = partial(_parse_call, _make_diagonal, 1)
parse_basis_vector = partial(_parse_call, _make_basis_vector, 2)
parse_ones = partial(_parse_call, _make_ones, 1)
parse_identity = partial(_parse_call, _make_identity, 1)
parse_hadamard = partial(_parse_call, lambda _, token, left, right: algebra.multiply_coordinates(left, right, token), 2)


def parse_eigenvalue(parser: BigOperatorParser, token: Token, scripts: list[Script]) -> Value | None:
    """Return the value of `lambda_min(A)` or `lambda_max(A)`, or None if `token` has no such subscript."""
    subscripts = [script for script in scripts if script.is_subscript and script.text in _EIGENVALUES]
    if len(subscripts) != 1:
        return None
    value = _parse_call(partial(_make_eigenvalue, subscripts[0].text), 1, parser, token, [])
    powers = [script for script in scripts if script not in subscripts]
    return value and parser.apply_scripts(value, powers, is_trailing=False)


def _parse_subscript_space(parser: BigOperatorParser, subscript: Script) -> Space:
    return parser.parse_script_content(subscript, parser.parse_space)


def _find_space(parser: BigOperatorParser, token: Token, example: str) -> Space | None:
    """Return the one space in use, for `token`, or None if none has a dimension. With several, suggest `example`."""
    space = parser.scope.find_sole_space()
    if not space and any(parser.scope.collect_space_names()):
        raise ReadError(f"several spaces are in use: give the dimension, as in `{example}`", token.location)
    return space


def parse_identity_sign(parser: BigOperatorParser, _: Token, scripts: list[Script]) -> Value:
    """Return the value of `I` or `I_d`."""
    subscript, others = split_subscript(scripts)
    identity = make_identity(_parse_subscript_space(parser, subscript).name) if subscript else IDENTITY
    return parser.apply_scripts(identity, others)


def parse_zero_sign(parser: BigOperatorParser, _: Token, scripts: list[Script]) -> Value:
    """Return the value of a bold 0, whose subscript may give its dimension."""
    subscript, others = split_subscript(scripts)
    zero = make_zero(make_vector_sort(_parse_subscript_space(parser, subscript).name)) if subscript else ZERO_VECTOR
    return parser.apply_scripts(zero, others)


def parse_ones_sign(parser: BigOperatorParser, token: Token, scripts: list[Script]) -> Value | None:
    """Return the value of a bold 1, in the space of its subscript or else the one space in use; or None."""
    subscript, others = split_subscript(scripts)
    space = _parse_subscript_space(parser, subscript) if subscript else _find_space(parser, token, r"\mathbf{1}_d")
    return parser.apply_scripts(coordinates.make_ones(space), others) if space else None


def parse_basis_sign(parser: BigOperatorParser, token: Token, scripts: list[Script]) -> Value | None:
    """Return the value of `e_i` in the one space in use, or None if there is no such space or no subscript."""
    subscript, others = split_subscript(scripts)
    if not subscript or not (space := _find_space(parser, token, "basis(d, i)")):
        return None
    index = coerce_to_sort(parser.parse_script_content(subscript, parser.parse_expression), INT, "an index", token)
    return parser.apply_scripts(coordinates.make_basis_vector(space, index), others)


def parse_vector(parser: BigOperatorParser, token: Token, scripts: list[Script]) -> Value | None:
    """Return the value of `vector(e for i in 1..d)`, or None if no such brackets follow."""
    clause = parser.find_token(parser.position + 1, "for") if parser.kind == "(" and not scripts else None
    if clause is None:
        return None
    binders, body = parser.parse_enclosed(lambda: parser.parse_comprehension(clause, parser.parse_expression))
    binder, domain = binders[0], binders[0].domain
    if len(binders) > 1 or binder.test or not domain.is_range or domain.lower is not ONE or not domain.upper:
        raise ReadError("`vector` has one index, over a range `1..d`", token.location)
    function = abstract_symbols([binder.entry.term], coerce_to_sort(body, REAL, "a coordinate", token))
    return parser.parse_postfix(coordinates.make_vector(parser.coerce_to_space(domain.upper, token), function))


def parse_array_literal(parser: BigOperatorParser) -> Value | None:
    """Return the value of `[1, 2]`, `[[1, 0], [0, 1]]` or a matrix environment, or None if none opens here."""
    opener, start = parser.token, parser.position + 1
    items = [index for index in parser.iterate_level(start) if parser.tokens[index].kind != ","]
    has_comma = _is_list(parser, start)
    if items and all(parser.tokens[index].kind == "[" for index in items):
        is_environment = opener.raw.startswith(r"\begin")
        if has_comma or is_environment or len(items) == 1 and _is_list(parser, start + 1):
            rows = parser.parse_enclosed(lambda: parser.parse_list(lambda: _parse_row(parser)))
            return _make_matrix(rows, opener, is_environment)
    return _make_vector(_parse_row(parser), opener) if has_comma else None


def _is_list(parser: BigOperatorParser, start: int) -> bool:
    """Return whether the brackets around `start` hold a comma that belongs to no binder."""
    return parser.find_token(start, ",") is not None and parser.find_token(start, "for", "forall", "exists") is None


def _parse_row(parser: BigOperatorParser) -> list[Value]:
    if parser.kind != "[":
        raise parser.make_unexpected_error("a row of the matrix, in brackets")
    return parser.parse_enclosed(lambda: parser.parse_list(parser.parse_expression))


def _make_literal_space(length: int, token: Token) -> Space:
    if length > MAX_LITERAL_LENGTH:
        raise FatalReadError(f"a row or a column has more than {MAX_LITERAL_LENGTH:,} entries", token.location)
    return make_space(make_number(length))


def _make_vector(entries: Sequence[Value], token: Token) -> Term:
    reals = [coerce_to_sort(entry, REAL, "each entry of a vector or a matrix", token) for entry in entries]
    return coordinates.make_vector_literal(_make_literal_space(len(reals), token), reals)


def _stack_blocks(blocks: Sequence[Value], token: Token) -> Term:
    """Return the vector that has the coordinates of each of `blocks` in turn. A real counts as one coordinate."""
    index, offset = make_symbol("i#block", INT), ZERO
    branches: list[tuple[Term, Term]] = []
    for block in blocks:
        if is_vector(block.sort):
            [space] = get_operand_spaces(get_term(block), "a block of a vector", token)
            value = coordinates.make_coordinate(space, get_term(block), index if offset is ZERO else index - offset)
        else:
            space, value = make_space(ONE), coerce_to_sort(block, REAL, "each entry of a vector", token)
        offset = make_space(offset + space.dimension).dimension
        branches.append((make_op("le", index, offset), value))
    _, body = branches.pop()
    for test, value in reversed(branches):
        body = make_op("if", test, value, body)
    return coordinates.make_vector(make_space(offset), abstract_symbols([index], body))


def _make_matrix(rows: list[list[Value]], token: Token, is_environment: bool) -> Value:
    """Return the matrix of `rows`. If it `is_environment`, one column is a vector, and one row a transposed vector."""
    for row in rows:
        if len(row) != len(rows[0]):
            raise ReadError(f"the rows of this matrix have {len(rows[0])} and {len(row)} entries", token.location)
    if is_environment and len(rows[0]) == 1:
        entries = [entry for [entry] in rows]
        return (
            _stack_blocks(entries, token)
            if any(is_vector(entry.sort) for entry in entries)
            else _make_vector(entries, token)
        )
    vectors = [_make_vector(row, token) for row in rows]
    if is_environment and len(rows) == 1:
        return algebra.RowVector(vectors[0])
    return coordinates.make_matrix_literal(_make_literal_space(len(rows), token), vectors)
