"""The meaning of each arithmetic operator at each sort, and the sort errors. Each `token` locates an error."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from checker.kernel.normal import expand_term
from checker.kernel.sorts import (
    BOOL,
    INT,
    MATRIX,
    NAT,
    PARTITION,
    REAL,
    SCALARS,
    VECTOR,
    Arrow,
    Sort,
    get_spaces,
    is_matrix,
    is_subsort,
    is_vector,
    make_vector_sort,
)
from checker.kernel.terms import ONE, ZERO, ZERO_VECTOR, Term, join_terms, make_op
from checker.logic.offsets import get_constant_value
from checker.syntax.errors import FatalReadError, ReadError
from checker.syntax.lexer.tokens import Token
from checker.syntax.printer.terms import show
from checker.syntax.spaces import fit_shape, get_space, is_shapeless, list_space_names, move_to_space
from checker.theories.coordinates import make_hadamard_product
from checker.theories.finite_sets import FINITE_SET
from checker.theories.matrices import make_inverse, make_trace
from checker.theories.norms import make_power
from checker.theories.spaces import Space

EULER_NUMBER = make_op("exp", 1)
MEMBER_NAME = "#member"  # of the last parameter of a finite set, which distinguishes that from a defined formula
_MAX_MATRIX_EXPONENT = 16
_MAX_QUOTED_LENGTH = 60
# Operators that mean a cross product, a convolution or a trace inner product between two operands of the sort.
_UNSUPPORTED_PRODUCTS: dict[Sort, tuple[str, ...]] = {
    VECTOR: ("×", r"\times", "∗", "⋆", r"\ast", r"\star"),
    MATRIX: ("•", "∙", r"\bullet", "⋆", r"\star"),
}


class RowVector(NamedTuple):
    """A transposed vector. It has no kernel term until a vector on its right makes an inner product."""

    vector: Term
    sort: str = "transposed vector"


type Value = Term | RowVector
# A summand or a factor, after its sign or operator, or else after its own first token.
type Operands = Sequence[tuple[Token, Value]]


def get_term(value: Value) -> Term:
    """Return `value`, or the vector that it transposes."""
    return value.vector if isinstance(value, RowVector) else value


def has_root_operator(value: Value, *operators: str) -> bool:
    """Return whether `value` is a term whose root is one of the `operators`."""
    return isinstance(value, Term) and value.op in operators


def get_member_sort(sort: Sort) -> str | None:
    """Return the sort of the vectors of which `sort` is a set, or None for any other sort."""
    match sort:
        case Arrow((str(member),), "bool") if is_vector(member):
            return member
    return None


def is_finite_set(value: Value) -> bool:
    """Return whether `value` is a finite set, and not just a formula about an integer."""
    term = get_term(value)
    return term.sort == FINITE_SET and (term.op == "symbol" or term.data.names[-1] == MEMBER_NAME)


def describe_sort(sort: Sort) -> str:
    """Return the name of `sort` with its indefinite article."""
    if isinstance(sort, Arrow):
        if member_sort := get_member_sort(sort):
            return "a set" + member_sort.removeprefix(VECTOR)
        spaces = ", ".join(dict.fromkeys(filter(None, map(make_vector_sort, filter(None, list_space_names(sort))))))
        function = f"a function over {spaces}" if spaces else "a function"
        return {FINITE_SET: "a finset", PARTITION: "a sigma-algebra"}.get(sort, function)
    return {BOOL: "a formula", INT: "an int"}.get(sort, f"a {sort}")


def describe_value(value: Value) -> str:
    """Return the sort and the abbreviated text of `value`, for a message."""
    text = show(get_term(value), "ascii")
    if len(text) > _MAX_QUOTED_LENGTH:
        text = text[: _MAX_QUOTED_LENGTH - len("...")] + "..."
    return f"{describe_sort(value.sort)} (`{text}`)"


def coerce_to_sort(value: Value, sort: Sort, role: str, token: Token) -> Term:
    """Return `value` at `sort`, or raise an error that calls it `role`.

    `0` and `I` take the shape of `sort`, and a real used as an integer gets the side condition that it is one.
    """
    if isinstance(value, Term):
        if is_subsort(value.sort, sort):
            return value
        if (fitted := fit_shape(value, sort)).sort == sort:
            return fitted
        if value.sort == REAL and sort in (INT, NAT):
            return make_op("whole", value)
    raise ReadError(f"{role} must be {describe_sort(sort)}, not {describe_value(value)}", token.location)


def coerce_to_summable(value: Value, role: str, token: Token) -> Term:
    """Return `value` as a vector, a matrix or a real, or raise an error that calls it `role`."""
    return coerce_to_sort(value, value.sort if get_spaces(value.sort) else REAL, role, token)


def coerce_to_vector(value: Value, role: str, token: Token) -> Term:
    """Return `value` as a vector of any space, or raise an error that calls it `role`."""
    return coerce_to_sort(value, value.sort if is_vector(value.sort) else VECTOR, role, token)


def coerce_to_matrix(value: Value, role: str, token: Token) -> Term:
    """Return `value` as a matrix of any shape, or raise an error that calls it `role`."""
    return coerce_to_sort(value, value.sort if is_matrix(value.sort) else MATRIX, role, token)


def coerce_to_square(value: Value, role: str, token: Token) -> Term:
    """Return `value` as a square matrix, or raise an error that calls it `role`."""
    matrix = coerce_to_matrix(value, role, token)
    if len(set(get_spaces(matrix.sort))) > 1:
        raise ReadError(f"{role} must be square, and {describe_value(matrix)} is not", token.location)
    return matrix


def coerce_to_finite_set(value: Value, role: str, token: Token) -> Term:
    """Return `value` as a finite set, or raise an error that calls it `role`."""
    if is_finite_set(value):
        return get_term(value)
    actual = "a formula about an int" if value.sort == FINITE_SET else describe_value(value)
    raise ReadError(f"{role} must be a finset, not {actual}", token.location)


def get_operand_spaces(term: Term, operation: str, token: Token) -> list[Space]:
    """Return the spaces of the vector or matrix `term`. Raise if one lacks the dimension that `operation` needs."""
    spaces = [space for name in get_spaces(term.sort) if (space := get_space(name))]
    if len(spaces) == len(get_spaces(term.sort)):
        return spaces
    advice = "declare it as `vector(d)`" if is_vector(term.sort) else "declare it as `matrix(m, n)`"
    if is_shapeless(term) and is_matrix(term.sort):
        advice = "write `identity(d)`"
    raise FatalReadError(
        f"{operation} needs a dimension, and {describe_value(term)} has none; {advice}", token.location
    )


def _find_reference(values: Sequence[Value]) -> Value:
    """Return the first of `values` that determines the sort of them all: `0` and `I` do so only as a last resort."""
    candidates = [value for value in values if value is not ZERO] or [ZERO]
    if all(value.sort == candidates[0].sort for value in candidates):
        return candidates[0]
    return min(candidates, key=lambda value: (value is ZERO_VECTOR, is_shapeless(get_term(value))))


def coerce_to_common_sort(values: Sequence[Value], tokens: Sequence[Token]) -> list[Term]:
    """Return `values` as terms of one sort. `tokens[i]` is the operator before `values[i]`."""
    reference = _find_reference(values)
    sort = REAL if reference.sort in SCALARS else reference.sort
    for index, value in enumerate(values):
        actual = value.sort if isinstance(value, RowVector) or value.sort == sort else fit_shape(value, sort).sort
        if sort != REAL and not get_spaces(sort) or not is_subsort(actual, sort):
            left, operator, right = (reference, tokens[index], value) if index else (value, tokens[-1], values[-1])
            raise ReadError(
                f"`{operator.raw}` cannot be used between {describe_value(left)} and {describe_value(right)}",
                operator.location,
            )
    return [coerce_to_sort(value, sort, "an operand", token) for value, token in zip(values, tokens, strict=True)]


def check_argument_count(name: str, expected: int, actual: int, token: Token) -> None:
    """Raise unless the function `name`, which takes `expected` arguments, has that many."""
    if actual != expected:
        noun = "argument" if expected == 1 else "arguments"
        raise ReadError(f"`{name}` takes {expected} {noun}, not {actual}", token.location)


def negate_value(value: Value, token: Token) -> Value:
    """Return `-value`."""
    if isinstance(value, RowVector):
        return RowVector(-value.vector)
    if _is_formula_or_function(value):
        raise ReadError(f"`{token.raw}` does not apply to {describe_value(value)}", token.location)
    return -value


def add_summands(summands: Operands) -> Value:
    """Return the sum of `summands`, each negated if its token is a minus sign."""
    if len(summands) == 1:
        [(token, value)] = summands
        return negate_value(value, token) if token.kind == "-" else value
    signs = [sign for sign, _ in summands]
    if all(isinstance(value, RowVector) for _, value in summands):
        return transpose_value(add_summands([(sign, get_term(value)) for sign, value in summands]), signs[0])
    terms = coerce_to_common_sort([value for _, value in summands], signs)
    return make_op("add", *(-term if sign.kind == "-" else term for sign, term in zip(signs, terms, strict=True)))


def transpose_value(value: Value, token: Token) -> Value:
    """Return the transpose of `value`. A scalar is its own."""
    if isinstance(value, RowVector):
        return value.vector
    if value.sort in SCALARS:
        return value
    if is_vector(value.sort):
        return RowVector(value)
    return make_op("transpose", coerce_to_matrix(value, "the operand of a transpose", token))


def make_inner_product(left: Value, right: Value, token: Token) -> Term:
    """Return the inner product of two vectors, or of two matrices that have dimensions."""
    reference = _find_reference([left, right])
    if not is_matrix(reference.sort) or "" in get_spaces(reference.sort):
        return make_op("inner", *_coerce_to_vectors(left, right, "an inner product", token))
    first, second = (
        coerce_to_sort(side, reference.sort, "each side of an inner product", token) for side in (left, right)
    )
    return make_trace(get_operand_spaces(first, "an inner product", token)[1], make_op("transpose", first) * second)


def _coerce_to_vectors(left: Value, right: Value, operation: str, token: Token) -> list[Term]:
    """Return the two sides of `operation` as vectors of one space."""
    sides = [coerce_to_vector(side, f"each side of {operation}", token) for side in (left, right)]
    sort = _find_reference(sides).sort
    first, second = sides = [side if side.sort == sort else fit_shape(side, sort) for side in sides]
    if first.sort != second.sort:
        raise ReadError(
            f"{operation} cannot be taken of {describe_value(first)} and {describe_value(second)}", token.location
        )
    return sides


def multiply_coordinates(left: Value, right: Value, token: Token) -> Term:
    """Return the product by coordinates of the vectors `left` and `right`."""
    sides = _coerce_to_vectors(left, right, "a product by coordinates", token)
    return make_hadamard_product(get_operand_spaces(sides[0], "a product by coordinates", token)[0], *sides)


def make_positive_part(value: Value, token: Token) -> Term:
    return make_op("max", coerce_to_sort(value, REAL, "the operand of a positive part", token), 0)


def multiply_factors(factors: Operands) -> Value:
    """Return the product of `factors`, in which `a^T b` and `a·b` are inner products."""
    if len(factors) == 1:
        [(_, value)] = factors
        return value
    terms: list[Term] = []
    inner_left: Term | None = None  # the left side of an inner product that has no vector on its right yet
    inner_right: list[Term] = []
    for index, (token, value) in enumerate(factors):
        if _is_formula_or_function(value) or isinstance(value, RowVector) and inner_left:
            raise ReadError(f"{describe_value(value)} cannot be a factor here", token.location)
        if index:
            _, previous = factors[index - 1]
            _check_product_operator(previous, token, value)
        if isinstance(value, RowVector):
            inner_left = value.vector
        elif inner_left:
            inner_right.append(value)
            if is_vector(value.sort):
                terms.append(make_inner_product(inner_left, _multiply_terms(inner_right, token), token))
                inner_left, inner_right = None, []
        elif is_vector(value.sort) and _starts_dot_product(factors, index):
            start = next((position for position, term in enumerate(terms) if is_matrix(term.sort)), len(terms))
            inner_left, terms = _multiply_terms([*terms[start:], value], token), terms[:start]
        else:
            terms.append(value)
    last_token, _ = factors[-1]
    if inner_left is None:
        return _multiply_terms(terms, last_token)
    transposed = [get_term(transpose_value(term, last_token)) for term in reversed(inner_right)]
    if any(is_vector(term.sort) for term in terms):
        row = _multiply_terms([*transposed, inner_left], last_token)
        return make_op("outer", _multiply_terms(terms, last_token), row)
    if any(is_matrix(term.sort) for term in terms):
        raise ReadError("a matrix cannot multiply a transposed vector", last_token.location)
    return RowVector(_multiply_terms([*terms, *transposed, inner_left], last_token))


def _check_product_operator(left: Value, operator: Token, right: Value) -> None:
    """Raise if `operator` between `left` and `right` is a product that the language lacks, as a cross product is."""
    kind = VECTOR if is_vector(right.sort) else MATRIX if is_matrix(right.sort) else ""
    if left.sort == right.sort and operator.raw in _UNSUPPORTED_PRODUCTS.get(kind, ()):
        advice = "; an inner product is `<a, b>`" if kind == VECTOR else ""
        raise ReadError(
            f"`{operator.raw}` is not supported between two values of sort {right.sort}{advice}", operator.location
        )


def _starts_dot_product(factors: Operands, vector_index: int) -> bool:
    """Return whether a dot is between the vector at `vector_index` in `factors` and the next vector."""
    has_dot = False
    for index in range(vector_index + 1, len(factors)):
        token, value = factors[index]
        has_dot |= token.kind == "·"
        if isinstance(value, RowVector) or is_vector(value.sort):
            next_factor = factors[index + 1 : index + 2]
            if has_dot and any(dot.kind == "·" and is_vector(third.sort) for dot, third in next_factor):
                raise ReadError("this is ambiguous: it may mean `(a·b) c` or `a (b·c)`; add brackets", token.location)
            return has_dot and is_vector(value.sort)
    return False


def _multiply_terms(terms: list[Term], token: Token) -> Term:
    """Return the product of `terms`, in which only scalars may follow a vector, and adjacent shapes must match."""
    terms = list(terms)
    neighbours = list(pairwise(index for index, term in enumerate(terms) if term.sort not in SCALARS))
    for left, right in neighbours:
        terms[right] = move_to_space(terms[right], get_spaces(terms[left].sort)[-1])
    for left, right in reversed(neighbours):
        terms[left] = move_to_space(terms[left], get_spaces(terms[right].sort)[0])
    for first, second in ((terms[left], terms[right]) for left, right in neighbours):
        if get_spaces(first.sort)[1:] != get_spaces(second.sort)[:1]:
            advice = "; an inner product is `<a, b>`" if is_vector(first.sort) and is_vector(second.sort) else ""
            raise ReadError(f"{describe_value(first)} cannot multiply {describe_value(second)}{advice}", token.location)
    return join_terms("mul", terms, ONE)


def divide_values(numerator: Value, denominator: Value, token: Token) -> Value:
    """Return `numerator / denominator`, for a scalar `denominator`."""
    divisor = coerce_to_sort(denominator, REAL, "a divisor", token)
    if isinstance(numerator, RowVector):
        return RowVector(numerator.vector / divisor)
    return coerce_to_summable(numerator, "a numerator", token) / divisor


def raise_to_power(base: Value, exponent: Value, token: Token) -> Term:
    """Return `base^exponent`. In a document, the square of a vector is that of its norm."""
    power = coerce_to_sort(exponent, REAL, "an exponent", token)
    if token.is_tex and is_vector(base.sort) and power.data == 2:
        return make_op("pow", make_op("norm", get_term(base)), power)
    if base is EULER_NUMBER:
        return make_op("exp", power)
    if is_matrix(base.sort):
        return _raise_matrix(get_term(base), power, token)
    result = make_power(coerce_to_sort(base, REAL, "the base of a power", token), power)
    if not result.symbols:
        expand_term(result)  # rejects 9^9^9 here, where the error has a location
    return result


def _raise_matrix(matrix: Term, power: Term, token: Token) -> Term:
    """Return `matrix` to the `power`, which is a small integer other than 0."""
    exponent = None if power.symbols else get_constant_value(power)
    if type(exponent) is not int or not 1 <= abs(exponent) <= _MAX_MATRIX_EXPONENT:
        raise ReadError(
            f"the exponent of {describe_value(matrix)} must be a numeral from 1 to {_MAX_MATRIX_EXPONENT}, "
            "or its negative",
            token.location,
        )
    factor = coerce_to_square(matrix, "a matrix with an inverse" if exponent < 0 else "the base of a power", token)
    return join_terms("mul", [make_inverse(factor) if exponent < 0 else factor] * abs(exponent), ONE)


def _is_formula_or_function(value: Value) -> bool:
    return value.sort == BOOL or isinstance(value.sort, Arrow)
