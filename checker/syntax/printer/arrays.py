"""The notation of coordinates, literals, matrix functions and norms other than the Euclidean one."""

from functools import cache

from checker.kernel.derivatives import make_inverse_equations
from checker.kernel.sorts import SCALARS, get_spaces, is_matrix, make_vector_sort
from checker.kernel.terms import Term, make_op
from checker.syntax.printer.builder_protocol import Builder, build_call, build_comprehension, build_infix
from checker.syntax.printer.functions import LIST_NOTATION, NORM_NOTATION, FunctionNotation
from checker.syntax.printer.layout import (
    CommaList,
    Identifier,
    Layout,
    Numeral,
    Operand,
    Power,
    Precedence,
    Product,
    Subscripted,
    Template,
)
from checker.syntax.printer.sorts import build_dimension, build_sort
from checker.theories.notions import Notion

_NORM_SUBSCRIPTS = frozendict[str, Layout](
    norm_1=Numeral("1"),
    norm_2=Numeral("2"),
    norm_inf=Template("infinity"),
    norm_F=Identifier("F"),
    norm_op=Identifier("op"),
)


@cache
def has_own_shape(term: Term) -> bool:
    """Return whether the text of `term` shows its shape, which that of `0` or `2 I` does not."""
    if term.op in ("add", "neg", "mul", "div", "transpose", "outer"):
        return any(has_own_shape(operand) for operand in term.args if operand.sort not in SCALARS)
    return term.op not in ("zero", "identity")


def build_array_operator(builder: Builder, term: Term) -> Layout | None:
    """Return the layout of `term` if its operator is one of spaces, or it unfolds a notion of them; otherwise None."""
    match term.op, term.args:
        case "outer", (column, row):
            transposed = Operand(Power(builder.build_term(row), None), Precedence.POWER)
            return Product((builder.build_operand(column, Precedence.POWER), transposed), may_end_open=False)
        case "basis", (index,):
            return _build_basis_vector(builder, term, index)
        case "has_dimension", (dimension,):
            size = build_call(builder, "dim", build_sort(make_vector_sort(term.data or "")))
            return build_infix(size, "eq", builder.build_operand(dimension, Precedence.SUM), Precedence.RELATION)
        case "inverse", (matrix,):
            if builder.is_exact:
                return builder.build_builtin_call(FunctionNotation("inverse_or_zero"), [matrix])
            return _build_inverse(builder, matrix)
        case "rayleigh", _:
            return builder.build_builtin_call(FunctionNotation("rayleigh"), term.args)
        case "inner", (left, right) if not builder.is_exact:
            return _build_inner_coordinate(builder, left, right) or _build_inner_coordinate(builder, right, left)
        case "sqrt", (Term(op="rayleigh", args=[Term(op="mul", args=[left, matrix])]),):
            if is_matrix(matrix.sort) and left is make_op("transpose", matrix):
                return build_norm(builder, matrix, _NORM_SUBSCRIPTS["norm_op"])
        case "and", (Term(op="eq", args=[Term(op="mul", args=[_, Term(op="inverse") as inverse]), _]), _):
            if term is make_inverse_equations(inverse.args[0], inverse):
                return builder.build_builtin_call(FunctionNotation("invertible"), inverse.args)
    return None


def build_array_notion(builder: Builder, term: Term, notion: Notion) -> Layout | None:
    """Return the layout of `term`, which uses `notion`, or None if that is no notion of vectors or matrices."""
    match notion:
        case ("coordinate" | "entry", [array, *indices]):
            return build_coordinate(builder, array, *indices)
        case ("basis", [index]):
            return _build_basis_vector(builder, term, index)
        case ("vector", [function]):
            return _build_vector(builder, term, function)
        case ("vector_literal" | "matrix_literal", entries):
            return build_call(builder, LIST_NOTATION, *builder.build_sides(entries))
        case ("inverse", [matrix]):
            return _build_inverse(builder, matrix)
        case (name, [array]) if name in _NORM_SUBSCRIPTS:
            return build_norm(builder, array, _NORM_SUBSCRIPTS[name])
        case ("norm_p", [vector, exponent]):
            return build_norm(builder, vector, builder.build_term(exponent))
        case ("norm_F_power", [matrix, exponent]):
            return Power(build_norm(builder, matrix, _NORM_SUBSCRIPTS["norm_F"]), builder.build_term(exponent))
    return None


def build_norm(builder: Builder, array: Term, subscript: Layout | None) -> Layout:
    """Return `array` between double bars, with `subscript` if there is one."""
    norm = builder.build_builtin_call(NORM_NOTATION, [array])
    return Subscripted(norm, subscript) if subscript else norm


def build_coordinate(builder: Builder, array: Term, *indices: Term) -> Layout:
    """Return the coordinate of the vector or matrix `array` at `indices`."""
    [content] = builder.build_sides([array])
    return Template("coordinate", (Operand(content, Precedence.ATOM), CommaList(tuple(builder.build_sides(indices)))))


def _build_inner_coordinate(builder: Builder, axis: Term, vector: Term) -> Layout | None:
    """Return <`axis`, `vector`> as a coordinate or an entry, or None unless only `axis` is a basis vector."""
    if axis.op != "basis" or vector.op == "basis":
        return None
    match vector:
        case Term(op="mul", args=[matrix, Term(op="basis", args=[column])]) if is_matrix(matrix.sort):
            if matrix.op == "transpose":
                return build_coordinate(builder, matrix.args[0], column, axis.args[0])
            return build_coordinate(builder, matrix, axis.args[0], column)
    return build_coordinate(builder, vector, axis.args[0])


def _build_basis_vector(builder: Builder, vector: Term, index: Term) -> Layout:
    return build_call(builder, "basis", build_dimension(*get_spaces(vector.sort)), builder.build_term(index))


def _build_inverse(builder: Builder, matrix: Term) -> Layout:
    return Power(builder.build_term(matrix), Template("negative", (Numeral("1"),), Precedence.SUM))


def _build_vector(builder: Builder, vector: Term, function: Term) -> Layout:
    """Return `vector`, whose coordinates are the values of the lambda `function`, as `vector(e for i in 1..d)`."""
    (index,), body = builder.names.open_binder(function)
    indices = Template("range", (Numeral("1"), build_dimension(*get_spaces(vector.sort))))
    name = Identifier(builder.names.get_name(index))
    layout = build_comprehension(builder.build_operand(body, Precedence.SUM), name, indices)
    builder.names.release_names([index])
    return build_call(builder, "vector", layout)
