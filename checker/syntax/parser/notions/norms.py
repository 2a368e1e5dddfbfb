"""Parses what follows a pair of bars: the subscript that selects a norm, and a power."""

import re

from checker.kernel.sorts import INT, REAL, SCALARS, get_spaces, is_matrix, is_vector
from checker.kernel.terms import ZERO, Term, abstract_symbols, iter_subterms, make_op, make_symbol
from checker.logic.destructors import get_head
from checker.logic.traversal import replace_subterms
from checker.syntax.errors import FatalReadError, ReadError
from checker.syntax.lexer.tokens import Token
from checker.syntax.parser import algebra
from checker.syntax.parser.algebra import Value, coerce_to_sort, coerce_to_vector, get_operand_spaces, get_term
from checker.syntax.parser.coordinates import SLICE, make_slice_error, match_plain_norm
from checker.syntax.parser.names import Script, split_subscript
from checker.syntax.parser.operands import OperandParser
from checker.syntax.scope import Scope
from checker.theories import norms
from checker.theories.finite_sets import make_cardinality
from checker.theories.notions import match_notion

_ELL_SUBSCRIPT = re.compile(r"^ell[_^]\{?([12∞])\}?$")  # as in `\|x\|_{\ell_1}`
_SLICE_INDEX = make_symbol("s#slice", INT)
_SUP_NORM_NAMES = ("∞", "inf", "infty")
_OPERATOR_NORM_NAMES = ("", "2", "op")
_FROBENIUS_NORM_NAMES = ("F", "Fro", "fro")


def parse_magnitude(parser: OperandParser, value: Value, token: Token, is_norm: bool) -> Value:
    """Return the norm of `value` if `is_norm`, and else its absolute value or its size, with the scripts here.

    In a document, single bars around a vector are a norm too. `token` is the opening bar or the function's name.
    """
    if not is_norm and token.is_tex:
        value = match_plain_norm(value) or value  # `\left|\left| x` is one norm
        is_norm = is_vector(value.sort)
    scripts = parser.parse_scripts()
    if not is_norm and algebra.is_finite_set(value):
        return parser.apply_scripts(make_cardinality(get_term(value)), scripts)
    if not is_norm and scripts and scripts[0].text == "+":
        return parser.apply_scripts(algebra.make_positive_part(value, token), scripts[1:])
    subscript, other_scripts = split_subscript(scripts)
    name = _ELL_SUBSCRIPT.sub(r"\1", subscript.text) if subscript else ""
    if not is_norm and name in ("", "2"):
        magnitude = make_op("abs", coerce_to_sort(value, REAL, "the argument of an absolute value", token))
    elif named_norm := _make_named_norm(value, name, parser.scope, subscript.mark if subscript else token):
        magnitude = named_norm
    else:
        assert subscript
        return _parse_parametric_norm(parser, get_term(value), subscript, other_scripts)
    return parser.apply_scripts(magnitude, other_scripts)


def _parse_parametric_norm(
    parser: OperandParser, vector: Term, subscript: Script, other_scripts: list[Script]
) -> Value:
    """Return the norm of `vector` for the real p or the matrix A in `subscript`, with `other_scripts` applied.

    The latter is the root of `<vector, A vector>`.
    """
    token = parser.tokens[subscript.start]
    unknown_error = ReadError(f"the `{subscript.text}`-norm is not known", subscript.mark.location)
    is_undeclared = token.kind == "word" and token.text != "I" and not parser.is_declared_name(subscript.start)
    if is_undeclared or token.kind == "*":
        raise unknown_error
    parameter = parser.parse_script_content(subscript, parser.parse_expression)
    if is_matrix(parameter.sort):
        image = algebra.multiply_factors([(token, parameter), (token, vector)])
        square = algebra.make_inner_product(vector, image, token)
        if [script.text for script in other_scripts] == ["2"]:
            return square
        return parser.apply_scripts(make_op("sqrt", square), other_scripts)
    if not isinstance(parameter, Term) or parameter.sort not in SCALARS or parameter is ZERO:
        raise unknown_error
    if parameter.sort == INT and parameter.symbols:
        raise FatalReadError(
            f"this is ambiguous: the integer `{subscript.text}` may be the exponent of the norm, or its index in "
            "a sequence of norms; declare an exponent as a real",
            subscript.mark.location,
        )
    role = f"the `{subscript.text}`-norm"
    [space] = get_operand_spaces(coerce_to_vector(vector, role, token), role, subscript.mark)
    return parser.apply_scripts(norms.make_p_norm(space, vector, parameter), other_scripts)


def _make_named_norm(value: Value, name: str, scope: Scope, token: Token) -> Term | None:
    """Return the norm of `value` whose subscript is `name`, or None if no norm of a vector has that name."""
    if len(get_spaces(value.sort)) == 2:
        return _make_matrix_norm(scope.move_to_sole_space(get_term(value)), name, token)
    if SLICE in get_term(value).symbols:
        return _make_slice_norm(get_term(value), name, token)
    vector = coerce_to_vector(value, "the argument of a norm", token)
    if name == "2" or not name and not scope.find_norm_scope():
        return make_op("norm", vector)
    if name in ("", "*"):
        if not (norm_scope := scope.find_norm_scope()):
            raise FatalReadError(
                "the dual norm `||x||_*` needs the declaration `let ||.|| : norm`; the Euclidean norm is `||x||`",
                token.location,
            )
        norm, dual = norm_scope.get_norm_symbols(*get_spaces(vector.sort))
        return (dual if name else norm)(vector)
    if name != "1" and name not in _SUP_NORM_NAMES:
        return None
    [space] = get_operand_spaces(vector, f"the `{name}`-norm", token)
    return norms.make_one_norm(space, vector) if name == "1" else norms.make_sup_norm(space, vector)


def _make_matrix_norm(matrix: Term, name: str, token: Token) -> Term:
    """Return the norm of `matrix` whose subscript is `name`."""
    _, columns = get_operand_spaces(matrix, "a norm", token)
    if name in _OPERATOR_NORM_NAMES:
        return norms.make_operator_norm(matrix)
    if name in _FROBENIUS_NORM_NAMES:
        return norms.make_frobenius_norm(columns, matrix)
    raise ReadError(f"the norms of a matrix are `||A||_op` and `||A||_F`, not the `{name}`-norm", token.location)


def _make_slice_norm(value: Term, name: str, token: Token) -> Term:
    """Return the Euclidean norm of `value`, which is one coordinate of a run of vectors, as `g_{1:T,i}` is."""
    notion = match_notion(value)
    slices = [part for part in iter_subterms(value) if part.op == "apply" and get_head(part) is SLICE]
    if name not in ("", "2") or len(slices) != 1 or not notion or not is_vector(notion.arguments[0].sort):
        raise make_slice_error(token)
    [(_, lower, upper)] = [part.args for part in slices]
    square = make_op("pow", replace_subterms(value, {slices[0]: _SLICE_INDEX}), 2)
    return make_op("sqrt", make_op("sum", lower, upper, abstract_symbols([_SLICE_INDEX], square)))
