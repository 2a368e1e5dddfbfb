"""Coordinates, which are inner products with basis vectors, and the vectors and matrices that are given by them."""

from collections.abc import Sequence

from checker.kernel.sorts import INT
from checker.kernel.terms import ONE, Term, join_terms, make_number, make_op
from checker.theories.notions import make_binder, make_notion
from checker.theories.spaces import Space


def make_coordinate(space: Space, vector: Term, index: Term) -> Term:
    """Returns the coordinate at `index` of `vector`, which belongs to `space`."""

    def build_body(vector: Term, index: Term) -> Term:
        return make_op("require", space.make_range_test(index), make_op("inner", vector, space.make_axis(index)))

    return make_notion("coordinate", build_body, vector, index)


def make_entry(rows: Space, columns: Space, matrix: Term, row: Term, column: Term) -> Term:
    """Returns the entry at `row` and `column` of `matrix`, which maps the space `columns` to the space `rows`."""

    def build_body(matrix: Term, row: Term, column: Term) -> Term:
        is_in_range = make_op("and", rows.make_range_test(row), columns.make_range_test(column))
        return make_op(
            "require", is_in_range, make_op("inner", rows.make_axis(row), matrix * columns.make_axis(column))
        )

    return make_notion("entry", build_body, matrix, row, column)


def make_basis_vector(space: Space, index: Term) -> Term:
    """Returns the basis vector of `space` at `index`, which must be in range."""
    return make_notion(
        "basis", lambda index: make_op("require", space.make_range_test(index), space.make_axis(index)), index
    )


def make_vector(space: Space, function: Term) -> Term:
    """Returns the vector of `space` whose coordinates are the values of the lambda `function` at 1, 2, ..."""

    def build_body(function: Term) -> Term:
        summand = make_binder("i", INT, lambda index: function(index) * space.make_axis(index))
        return make_op("sum", 1, space.dimension, summand)

    return make_notion("vector", build_body, function)


def make_vector_literal(space: Space, coordinates: Sequence[Term]) -> Term:
    """Returns the vector of `space` with these `coordinates`."""

    def build_body(*values: Term) -> Term:
        summands = [value * space.make_axis(make_number(index)) for index, value in enumerate(values, 1)]
        return join_terms("add", summands, ONE)

    return make_notion("vector_literal", build_body, *coordinates)


def make_matrix_literal(row_space: Space, rows: Sequence[Term]) -> Term:
    """Returns the matrix whose rows, indexed by the basis of `row_space`, are the vectors `rows`."""

    def build_body(*vectors: Term) -> Term:
        summands = [
            make_op("outer", row_space.make_axis(make_number(index)), row) for index, row in enumerate(vectors, 1)
        ]
        return join_terms("add", summands, ONE)

    return make_notion("matrix_literal", build_body, *rows)


def make_ones(space: Space) -> Term:
    """Returns the vector of `space` whose coordinates are all 1. The notion's argument is the dimension."""
    return make_notion("ones", lambda _: space.fold_axes("sum", lambda axis: axis), space.dimension)


def make_hadamard_product(space: Space, left: Term, right: Term) -> Term:
    """Returns the product by coordinates of the vectors `left` and `right` of `space`."""

    def build_body(left: Term, right: Term) -> Term:
        return space.fold_axes("sum", lambda axis: make_op("inner", left, axis) * make_op("inner", right, axis) * axis)

    return make_notion("hadamard", build_body, left, right)


def make_diagonal_matrix(space: Space, vector: Term) -> Term:
    """Returns the diagonal matrix with the coordinates of `vector`, which belongs to `space`."""

    def build_body(vector: Term) -> Term:
        return space.fold_axes("sum", lambda axis: make_op("inner", vector, axis) * make_op("outer", axis, axis))

    return make_notion("diag", build_body, vector)
