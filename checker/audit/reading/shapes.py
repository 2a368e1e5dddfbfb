"""Gives vectors and matrices their dimensions, in a part of a document that uses coordinates, inverses or traces.

The formulas are first read in one space. Unification then separates the dimensions that no formula ties together, so
that nothing is proved only because a matrix was taken for a square one.
"""

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import count

from checker.audit.reading.parsing import NameKey, SortTable, make_scope, parse_formula
from checker.audit.reading.sorts import UsedFormula
from checker.kernel.sorts import INT, MATRIX, REAL, VECTOR, get_spaces, make_matrix_sort, make_vector_sort
from checker.kernel.terms import ONE, Term, make_symbol
from checker.logic.destructors import get_body, get_head
from checker.syntax.scope import NAT_SORT, DeclaredSort
from checker.syntax.spaces import make_space
from checker.theories.companions import get_owner
from checker.theories.names import strip_suffix

type _Shape = tuple[Hashable, ...]  # a variable for each dimension: none, one, or rows and columns

_DIMENSION_ERROR = re.compile("needs a dimension")
_SPARE_DIMENSION_NAMES = ("d", "n", "m", "p", "q")


def assign_dimensions(
    formulas: Sequence[UsedFormula], sorts: SortTable, stated: Mapping[str, tuple[str, ...]]
) -> SortTable:
    """Returns `sorts` with dimensions if one of `formulas` needs them. `stated` has those that the text gives."""
    keys = {(use.name, bool(use.indices)) for _, usage in formulas for use in usage.uses}
    coordinates = [key for key in sorted(keys) if (key[0], False) in keys and _is_coordinate(key, sorts)]
    plain_results = _parse_formulas(formulas, sorts)
    if not coordinates and not any(isinstance(item, str) and _DIMENSION_ERROR.search(item) for item in plain_results):
        return sorts
    stated = _find_summed_dimensions(formulas, coordinates) | dict(stated)
    kept = {key: sort for key, sort in sorts.items() if key not in coordinates}
    first = next((name for names in stated.values() for name in names), None) or next(_generate_names(kept))
    uniform = {(first, False): NAT_SORT} | {key: sort.move_to_space(_get_space(first)) for key, sort in kept.items()}
    uniform[first, False] = NAT_SORT
    terms = [item for item in _parse_formulas(formulas, uniform) if isinstance(item, Term)]
    separated = _ShapeUnifier(terms).separate_spaces(kept, stated, first)
    counts = [_count_terms(_parse_formulas(formulas, table)) for table in (separated, uniform)]
    if max(counts) < _count_terms(plain_results):
        return sorts
    return separated if counts[0] >= counts[1] else uniform


def _parse_formulas(formulas: Sequence[UsedFormula], sorts: SortTable) -> list[Term | str]:
    """Returns each of `formulas` under `sorts`, or its error message."""
    scope = make_scope(sorts)
    results = (
        parse_formula(tokens, scope, {name: (ONE, ONE) for _, name in usage.rangeless_operators})
        for tokens, usage in formulas
    )
    return [result.formula or str(result.error) for result in results]


def _count_terms(results: Iterable[Term | str]) -> int:
    return sum(isinstance(result, Term) for result in results)


def _is_coordinate(key: NameKey, sorts: SortTable) -> bool:
    """Returns whether the indexed name `key` has real values, and an index for each dimension of the plain name."""
    whole, entry = sorts.get((key[0], False)), sorts.get(key)
    if not key[1] or not whole or not entry or whole.parameters or entry.result != REAL:
        return False
    return entry.parameters == {VECTOR: (NAT_SORT,), MATRIX: (NAT_SORT, NAT_SORT)}.get(whole.result)


def _find_summed_dimensions(formulas: Sequence[UsedFormula], keys: Sequence[NameKey]) -> dict[str, tuple[str, ...]]:
    """Returns for each vector of `keys` the upper limit of a sum over its coordinates."""
    return {
        use.name: (upper,)
        for _, usage in formulas
        for use in usage.uses
        for index, _, upper in usage.ranges
        if (use.name, True) in keys and upper.isalpha()
        if [[token.text for token in group] for group in use.indices] == [[index]]
    }


def _generate_names(sorts: SortTable) -> Iterator[str]:
    """Yields the names for dimensions that `sorts` does not have."""
    yield from (name for name in _SPARE_DIMENSION_NAMES if (name, False) not in sorts and (name, True) not in sorts)
    yield from (f"dim{number}" for number in count(1))


def _get_space(dimension: str) -> str:
    return make_space(make_symbol(dimension, INT)).name


class _ShapeUnifier:
    """The classes of the dimensions in `formulas` that must be equal. A variable is a name and a position."""

    def __init__(self, formulas: Iterable[Term]) -> None:
        self._parents: dict[Hashable, Hashable] = {}
        for formula in formulas:
            self._infer_shape(formula, ())

    def _find_root(self, variable: Hashable) -> Hashable:
        while variable in self._parents:
            variable = self._parents[variable]
        return variable

    def _unify(self, *variables: Hashable) -> None:
        roots = list(dict.fromkeys(map(self._find_root, variables)))
        self._parents.update(dict.fromkeys(roots[1:], roots[0]) if roots else {})

    def _unify_shapes(self, *shapes: _Shape) -> None:
        for column in zip(*filter(None, shapes), strict=False):
            self._unify(*column)

    def _get_variables(self, symbol: Term, position: int | None, sort: object) -> _Shape:
        """Returns the variables of the parameter of `symbol` at `position`, or of its result. That has `sort`."""
        size = len(get_spaces(sort)) if isinstance(sort, str) else 0
        return tuple((strip_suffix(symbol.name), position, axis) for axis in range(size))

    def _infer_shape(self, term: Term, bound: tuple[_Shape, ...]) -> _Shape:
        """Returns the shape of `term`, whose loose variables have the shapes `bound`, and unifies its parts."""
        size = len(get_spaces(term.sort)) if isinstance(term.sort, str) else 0
        if term.op == "bound":
            return bound[-1 - term.data[0]]
        if term.op == "lambda":
            variables = tuple(
                tuple(object() for _ in get_spaces(sort)) if isinstance(sort, str) else () for sort in term.data.sorts
            )
            return self._infer_shape(get_body(term), bound + variables)
        if term.op == "derivative":
            point = self._infer_shape(term.args[1], bound)
            return self._infer_shape(get_body(term.args[0]), (*bound, point)) + point
        head = get_head(term)
        shapes = [self._infer_shape(item, bound) for item in (term.args[1:] if term.op == "apply" else term.args)]
        if head.op == "symbol":
            owner = get_owner(head)
            for position, (argument, shape) in enumerate(zip(term.args[1:], shapes, strict=True)):
                self._unify_shapes(self._get_variables(owner, position, argument.sort), shape)
            return self._get_variables(head, None, term.sort) if owner is head else next(filter(None, shapes), ())
        return self._combine_shapes(term.op, list(filter(None, shapes)), size)

    def _combine_shapes(self, operator: str, shapes: list[_Shape], size: int) -> _Shape:
        """Returns the shape, of `size` dimensions, of `operator` applied to arrays of `shapes`."""
        if operator == "transpose":
            return shapes[0][::-1]
        if operator == "outer":
            return shapes[0] + shapes[1]
        if operator == "mul" and shapes:
            for left, right in zip(shapes, shapes[1:], strict=False):
                self._unify(left[-1], right[0])
            return (shapes[0][0], shapes[-1][-1])[:size]
        if operator in ("inverse", "identity", "basis", "zero") or operator == "apply" and size:
            self._unify(root := object(), *(variable for shape in shapes for variable in shape))
            return (root,) * size
        self._unify_shapes(*shapes)
        return shapes[-1] if shapes and size else ()

    def separate_spaces(self, sorts: SortTable, stated: Mapping[str, tuple[str, ...]], default: str) -> SortTable:
        """Returns `sorts` with one space for each class: the `stated` one, `default` for the first, or a new one."""
        names: dict[Hashable, str] = {}
        for name, dimensions in stated.items():
            for axis, dimension in enumerate(dimensions):
                names.setdefault(self._find_root((name, None, axis)), dimension)
        spare_names = (name for name in _generate_names(sorts) if name not in (default, *names.values()))
        mentioned = {*self._parents, *self._parents.values()}

        def move_sort(name: str, position: int | None, sort: DeclaredSort) -> DeclaredSort:
            spaces = []
            for axis in range({VECTOR: 1, MATRIX: 2}.get(sort.result, 0)):
                root = self._find_root((name, position, axis))
                if root not in names:
                    is_default = default not in names.values() or root not in mentioned and sort.result == VECTOR
                    names[root] = default if is_default else next(spare_names)
                spaces.append(_get_space(names[root]))
            if not spaces:
                return sort._replace(result=sort.move_to_space(_get_space(default)).result)
            return sort._replace(result=make_vector_sort(*spaces) if len(spaces) == 1 else make_matrix_sort(*spaces))

        moved = {
            key: move_sort(key[0], None, sort)._replace(
                parameters=tuple(move_sort(key[0], position, each) for position, each in enumerate(sort.parameters))
            )
            for key, sort in sorts.items()
        }
        dimension_sorts = {(name, False): NAT_SORT for name in (default, *names.values())}
        return dimension_sorts | moved | dimension_sorts
