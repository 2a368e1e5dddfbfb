"""The assumption of *rotation invariance*, and every part of the search that relies on it.

Assumption: if one orthogonal map is applied to all the values of a model, the result is a model. It is made only for
the plain space, and only while no constraint states its dimension, since `basis` is the one operator that refers to a
coordinate; tests/refute/templates/test_rotation_invariance.py checks that. A declared norm is a function, and a fixed
value, so it switches the assumption off. An error here would lose counterexamples, but never give a false one.
"""

from collections.abc import Sequence

from checker.evaluate.evaluator import Value
from checker.evaluate.witness import get_result_sort
from checker.kernel.sorts import VECTOR, Arrow, get_spaces
from checker.kernel.terms import Term, iter_subterms, make_op
from checker.refute.constraints import has_continuous_quantifier
from checker.refute.templates.cells import CELLS
from checker.refute.templates.template import ModelTemplate


def cap_dimensions(dimensions: range, open_symbols: Sequence[Term], constraints: Sequence[Term]) -> range:
    """Returns the `dimensions` that are worth trying for `constraints`, whose unassigned symbols are `open_symbols`.

    A rotation moves n vectors into the first n coordinates. So the dimension is capped at the number of vector symbols,
    unless a function, a matrix or a quantifier provides further vectors. A stated dimension replaces them all.
    """
    if any(constraint.op == "has_dimension" and not constraint.data for constraint in constraints):
        return dimensions[:1]
    if any(_has_array_sort(symbol) for symbol in open_symbols if symbol.sort != VECTOR):
        return dimensions
    for constraint in filter(has_continuous_quantifier, constraints):
        if any("" in get_spaces(term.sort) for term in iter_subterms(constraint)):
            return dimensions
    vector_count = sum(symbol.sort == VECTOR for symbol in open_symbols)
    return dimensions[: max(vector_count + 1 - dimensions[0], 1)]


def make_rotation_constraints(template: ModelTemplate, free_unknowns: Sequence[Term]) -> list[Term]:
    """Returns constraints that put the i-th vector among `free_unknowns` in the span of the first i axes.

    They break the symmetry for z3. There are none if a family or a fixed value of `template` may refer to the axes.
    """
    fixed = template.fixed
    if template.families or "" in fixed.dimensions or any(value.op != "number" for value in fixed.values.values()):
        return []
    return [
        make_op("eq", coordinate, 0)
        for rank, coordinates in enumerate(_group_coordinates(free_unknowns))
        for coordinate in coordinates
        if CELLS[coordinate].component[0] > rank
    ]


def make_orthonormal_point(free_unknowns: Sequence[Term], dimension: int) -> list[float]:
    """Returns values for `free_unknowns`: the vectors are successive axes of this `dimension`, and all else is 1.

    Up to rotation this is the only orthonormal system, and a random search rarely finds one in many dimensions.
    """
    coordinate_values = {
        coordinate: float(CELLS[coordinate].component[0] == rank % dimension)
        for rank, coordinates in enumerate(_group_coordinates(free_unknowns))
        for coordinate in coordinates
    }
    return [coordinate_values.get(unknown, 1.0) for unknown in free_unknowns]


def _group_coordinates(unknowns: Sequence[Term]) -> list[list[Term]]:
    """Returns those `unknowns` that are coordinates of vectors, in one list for each vector, ordered by name."""
    vectors: dict[tuple[Term, tuple[Value, ...]], list[Term]] = {}
    for unknown in sorted(unknowns, key=lambda unknown: unknown.name):
        if (cell := CELLS.get(unknown)) and get_result_sort(cell.source) == VECTOR:
            vectors.setdefault((cell.source, cell.arguments), []).append(unknown)
    return list(vectors.values())


def _has_array_sort(symbol: Term) -> bool:
    """Returns whether `symbol` is a vector or a matrix of the plain space, or a function that takes or returns one."""
    sorts = (*symbol.sort.parameters, symbol.sort.result) if isinstance(symbol.sort, Arrow) else (symbol.sort,)
    return any("" in get_spaces(sort) for sort in sorts)
