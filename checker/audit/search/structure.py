"""The errors that no sorts and no premises remove: unbalanced brackets, mixed sorts and an index outside its sum."""

import re
from collections.abc import Sequence

from checker.audit.reading.generalization import find_indices
from checker.audit.reading.links import CLAIM_ROLES, Link
from checker.documents.displays.scanning import find_relations
from checker.documents.tex.tokens import join_tokens
from checker.kernel.terms import Term, iter_subterms
from checker.logic.destructors import match_big_operator, match_relation
from checker.syntax.errors import SourceLocation
from checker.syntax.lexer.tokens import Token
from checker.theories.names import strip_suffix

# A numeral beside a vector may stand for each of its coordinates, so only named values count.
_SORT_ERROR = re.compile(
    r"`[-+]` cannot be used between an? (real|(transposed )?vector) \(`\D.*\) and an? (real|(transposed )?vector) \(`\D"
)


def find_unbalanced_bracket(link: Link) -> tuple[SourceLocation, str] | None:
    """Returns the location and the description of a round bracket of the unreadable `link` that has no partner."""
    tex_tokens = link.occurrence.formula.tokens
    texts = [token.text for token in tex_tokens]
    source = join_tokens(tex_tokens).replace(" ", "")
    is_surplus = texts.count("(") != texts.count(")") and texts.count("[") == texts.count("]")
    if not is_surplus or r"\right." in source or r"\left." in source:
        return None
    start = next(iter(find_relations(link.tokens)), -1) + 1 if link.previous else 0
    if token := _find_unpaired(link.tokens[start:]):
        return token.location, "this `(` is never closed" if token.kind == "(" else "this `)` closes nothing"
    return None


def find_sort_error(link: Link) -> tuple[SourceLocation, str] | None:
    """Returns the location and the description of a sum or a comparison in `link` that no sorts make meaningful."""
    error = link.error
    if not error or not error.location or link.role not in CLAIM_ROLES or not _SORT_ERROR.match(error.message):
        return None
    is_repeated = link.previous and link.previous.error and _SORT_ERROR.match(link.previous.error.message)
    has_convention = any(token.kind == "…" or token.raw == r"\partial" for token in link.tokens)  # such as a layout
    has_vector_notation = any(token.kind in ("‖", r"\lVert", "⟨") for token in link.tokens)
    return (error.location, error.message) if has_vector_notation and not is_repeated and not has_convention else None


def _find_unpaired(tokens: Sequence[Token]) -> Token | None:
    """Returns the first closing round bracket of `tokens` that closes nothing, or else the first that stays open."""
    openers: list[Token] = []
    for token in tokens:
        if token.kind == ")" and not openers:
            return token
        if token.kind in ("(", ")"):
            openers = [*openers, token] if token.kind == "(" else openers[:-1]
    return next(iter(openers), None)


def find_escaped_index(link: Link) -> str:
    """Returns the index that the left side of `link` only sums over, and that its right side has outside any sum."""
    relation = match_relation(link.formula) if link.formula and not link.is_opaque else None
    if not relation:
        return ""
    free_names = {symbol.name for symbol in find_indices(relation.right) - relation.left.symbols}
    return min(free_names & _get_summation_indices(relation.left) & _get_summation_indices(relation.right), default="")


def _get_summation_indices(term: Term) -> set[str]:
    operators = filter(None, map(match_big_operator, iter_subterms(term)))
    return {strip_suffix(name) for operator in operators for name in operator.function.data.names}
