"""The extensions of the library. Each is loaded only by a file that has one of its operators, sorts or notions."""

from collections.abc import Iterable

from checker.kernel.operators import DERIVATIVE_OPERATORS
from checker.kernel.sorts import OUTCOME_SORT, Arrow
from checker.kernel.terms import Term, iter_subterms
from checker.theories.notions import match_notion

EXTENSIONS = ("sets", "coordinates", "derivatives", "probability")  # each may use those before it

_OPERATOR_EXTENSIONS = frozendict(
    dict.fromkeys(["has_dimension", "inverse", "rayleigh", "outer"], "coordinates")
    | dict.fromkeys([*DERIVATIVE_OPERATORS, "has_derivative"], "derivatives")
)
_SET_NOTIONS = "finite range list filter union intersection difference factorial binomial"
_NOTION_EXTENSIONS = frozendict(dict.fromkeys(_SET_NOTIONS.split(), "sets"), is_norm="coordinates")


def find_extensions(terms: Iterable[Term]) -> set[str]:
    """Returns the names of the extensions whose lemmas concern `terms`."""
    return {name for subterm in iter_subterms(*terms) if (name := _get_extension(subterm))}


def _get_extension(term: Term) -> str | None:
    """Returns the name of the extension that the root of `term` belongs to, or None."""
    if isinstance(term.sort, Arrow):
        return "probability" if OUTCOME_SORT in term.sort.parameters else None
    if notion := match_notion(term):
        return _NOTION_EXTENSIONS.get(notion.name)
    return _OPERATOR_EXTENSIONS.get(term.op)
