"""Builds the layout of a sort, and of the dimension that names a space."""

import re

from checker.kernel.sorts import BOOL, INT, OUTCOME_SORT, PARTITION, Arrow, Sort, get_spaces, is_vector
from checker.syntax.printer.layout import Application, CommaList, Identifier, InfixChain, Layout, Precedence, Template

_SYMBOL_SUFFIX = re.compile(r"#\d+")  # the suffix of a symbol that shadows another


def build_dimension(space: str) -> Layout:
    """Return the layout of the name of `space`, which is the text of its dimension."""
    return Identifier(_SYMBOL_SUFFIX.sub("'", space))


def build_sort(sort: Sort, is_exact: bool = False) -> Layout:
    """Return `sort` as it is declared.

    With `is_exact`, no name is used that stands for an implicit assumption too, as `finset` and `filtration` do.
    """
    if not isinstance(sort, Arrow):
        return _build_named_sort(sort.partition("(")[0], get_spaces(sort))
    parameters, result = _split_arrow(sort, is_exact)
    if not parameters:
        return result
    layouts = [build_sort(parameter, is_exact) for parameter in parameters]
    grouped = [Template("sort_group", (part,)) if isinstance(part, InfixChain) else part for part in layouts]
    return InfixChain(CommaList(tuple(grouped)), (("arrow", result),), Precedence.LOWEST)


def _build_named_sort(name: str, spaces: tuple[str, ...]) -> Layout:
    if not any(spaces):
        return Identifier(name)
    return Application(Identifier(name), CommaList(tuple(build_dimension(space or "_") for space in spaces)))


def _split_arrow(sort: Arrow, is_exact: bool) -> tuple[tuple[Sort, ...], Layout]:
    """Return the parameters of `sort` that a declaration writes before the arrow, and what it writes after it."""
    leading, last = sort.parameters[:-1], sort.parameters[-1] if sort.parameters else None
    if last == OUTCOME_SORT and OUTCOME_SORT not in leading:
        return leading, Template("random_sort", (build_sort(sort.result),))
    if sort.result == BOOL and last and is_vector(last):
        return leading, _build_named_sort("set", get_spaces(last))
    if sort.result == BOOL and not is_exact:
        if last == INT:
            return leading, Identifier("finset")
        if sort.parameters[-2:] == PARTITION.parameters:
            return (), Identifier("sigma_algebra" if sort == PARTITION else "filtration")
    return sort.parameters, build_sort(sort.result)
