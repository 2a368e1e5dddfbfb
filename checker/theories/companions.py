"""Companion symbols: those that a declaration introduces implicitly, the gradient or the projection of their owner."""

from typing import NamedTuple

from checker.kernel.sorts import BOOL, REAL, Arrow, is_vector
from checker.kernel.terms import Term
from checker.theories.gradients import is_gradient_name, make_gradient_symbol, match_gradient
from checker.theories.sets import is_projection_name, make_projection_symbol, match_projection


class CompanionName(NamedTuple):
    """The parts of a companion's name. `kind` is `gradients.GRADIENT` or `sets.PROJECTION`."""

    kind: str
    owner_name: str

    def replace_owner(self, owner_name: str) -> str:
        """Return the name of the companion of this kind that belongs to `owner_name`."""
        return f"{self.kind} {owner_name}"


def is_companion_name(name: str) -> bool:
    """Return whether `name` is the name of a gradient or a projection."""
    return is_gradient_name(name) or is_projection_name(name)


def match_companion_name(name: str) -> CompanionName | None:
    """Return the parts of the symbol or parameter name `name`, or None if it is not a companion's name."""
    return CompanionName(*name.split(" ", 1)) if is_companion_name(name) else None


def get_companion(owner: Term) -> Term | None:
    """Return the gradient or the projection of the symbol `owner`, or None if its sort has neither."""
    if not isinstance(owner.sort, Arrow) or not any(map(is_vector, owner.sort.parameters)):
        return None
    if owner.sort.result == BOOL:
        return make_projection_symbol(owner)
    if owner.sort.result == REAL:
        return make_gradient_symbol(owner)
    return None


def get_owner(term: Term) -> Term:
    """Return the function of a gradient symbol, the set of a projection symbol, and any other `term` unchanged."""
    return match_gradient(term) or match_projection(term) or term
