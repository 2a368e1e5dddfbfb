"""Sorts: the types of terms, and the subsort relation between them.

Vectors and matrices belong to named inner-product spaces. That of the plain sorts `vector` and `matrix` is "".
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

REAL = "real"
INT = "int"
NAT = "nat"  # only as a parameter: an `int` with the side condition that it is not negative
VECTOR = "vector"
MATRIX = "matrix"
BOOL = "bool"
OUTCOME_SORT = "outcome"  # of a probability space; it has no literals and no equality
SCALARS = (REAL, INT)
_ARRAY_PATTERN = re.compile(r"vector\(([^,]+)\)|matrix\((?!, \)$)([^,]*), ([^,]*)\)")


class Arrow(NamedTuple):
    """The sort of a function. A parameter may be a function; the result may not."""

    parameters: tuple[Sort, ...]
    result: Sort


type Sort = str | Arrow
PARTITION = Arrow((OUTCOME_SORT, OUTCOME_SORT), BOOL)  # a sigma-algebra, as the outcomes that it cannot distinguish


def make_vector_sort(space: str) -> str:
    return f"vector({space})" if space else VECTOR


def make_matrix_sort(row_space: str, column_space: str) -> str:
    return f"matrix({row_space}, {column_space})" if row_space or column_space else MATRIX


@cache
def get_spaces(sort: Sort) -> tuple[str, ...]:
    """Returns the space of a vector `sort`, the row and column spaces of a matrix `sort`, and () for any other."""
    if isinstance(sort, str) and (match := _ARRAY_PATTERN.fullmatch(sort)):
        return tuple(space for space in match.groups() if space is not None)
    return ("",) if sort == VECTOR else ("", "") if sort == MATRIX else ()


@cache
def is_vector(sort: Sort) -> bool:
    return len(get_spaces(sort)) == 1


@cache
def is_matrix(sort: Sort) -> bool:
    return len(get_spaces(sort)) == 2


def rename_spaces(sort: Sort, names: frozendict[str, str]) -> Sort:
    """Returns `sort` with each space that is a key of `names` replaced by its value."""
    if isinstance(sort, Arrow):
        parameters = tuple(rename_spaces(parameter, names) for parameter in sort.parameters)
        return Arrow(parameters, rename_spaces(sort.result, names))
    spaces = [names.get(space, space) for space in get_spaces(sort)]
    return make_vector_sort(*spaces) if is_vector(sort) else make_matrix_sort(*spaces) if spaces else sort


def get_carrier_sort(parameter: Sort) -> Sort:
    """Returns the sort of the arguments that a parameter of sort `parameter` takes: `int` for `nat`."""
    return INT if parameter == NAT else parameter


def is_sort(candidate: Sort) -> bool:
    """Returns whether `candidate` is a sort that a term may have."""
    if isinstance(candidate, Arrow):
        return (
            all(is_sort(get_carrier_sort(parameter)) for parameter in candidate.parameters)
            and type(candidate.result) is str
            and is_sort(candidate.result)
        )
    return candidate in (REAL, INT, BOOL, OUTCOME_SORT) or bool(get_spaces(candidate))


def is_subsort(actual: Sort, expected: Sort) -> bool:
    """Returns whether every value of sort `actual` is a value of sort `expected`. Parameters are contravariant."""
    if isinstance(actual, Arrow) and isinstance(expected, Arrow):
        return (
            len(actual.parameters) == len(expected.parameters)
            and all(
                is_subsort(get_carrier_sort(expected_parameter), actual_parameter)
                for actual_parameter, expected_parameter in zip(actual.parameters, expected.parameters, strict=True)
            )
            and is_subsort(actual.result, expected.result)
        )
    return actual == get_carrier_sort(expected) or (actual == INT and expected == REAL)


def find_common_sort(sorts: Sequence[Sort]) -> Sort | None:
    """Returns the least scalar, vector or matrix sort that includes each of `sorts`, or None if there is none."""
    first = sorts[0]
    if all(sort == first for sort in sorts):
        return first if first in SCALARS or get_spaces(first) else None
    return REAL if all(sort in SCALARS for sort in sorts) else None
