"""The spaces at which a lemma is used. A lemma holds in every space, whichever it is stated in."""

from collections.abc import Iterator
from functools import lru_cache

from checker.kernel.rules import instantiate_spaces
from checker.kernel.sorts import Arrow, Sort, get_spaces
from checker.kernel.terms import Term
from checker.logic.destructors import get_body, get_bound_sort, get_disjuncts

type SpaceNames = tuple[tuple[str, str], ...]  # each space of a lemma, with the space that replaces it

_CACHE_SIZE = 4096
instantiate_spaces_cached = lru_cache(maxsize=_CACHE_SIZE)(instantiate_spaces)


def collect_spaces(sort: Sort) -> Iterator[str]:
    """Yields the spaces of `sort` in order; for a function, those of its parameters and then of its result."""
    if isinstance(sort, Arrow):
        for part in (*sort.parameters, sort.result):
            yield from collect_spaces(part)
    else:
        yield from get_spaces(sort)


@lru_cache(maxsize=_CACHE_SIZE)
def infer_spaces(lemma: Term, sorts: tuple[Sort, ...]) -> SpaceNames:
    """Returns the renaming under which the leading variables of the normal formula `lemma` may have these `sorts`."""
    names: dict[str, str] = {}
    for sort in sorts:
        lemma = get_disjuncts(lemma)[-1]
        if lemma.op != "forall":
            break
        for stated, actual in zip(collect_spaces(get_bound_sort(lemma)), collect_spaces(sort), strict=False):
            names.setdefault(stated, actual)
        lemma = get_body(lemma)
    return tuple((stated, actual) for stated, actual in names.items() if stated != actual)
