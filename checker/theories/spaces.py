"""Spaces of finite dimension. The kernel knows a space by its name, and an implicit assumption gives its dimension."""

from collections.abc import Callable
from typing import NamedTuple

from checker.kernel.sorts import INT
from checker.kernel.terms import ONE, Term, make_between, make_op, make_term
from checker.theories.notions import make_binder


class Space(NamedTuple):
    """The space with this `name`, whose `dimension` is an integer term with no loose index."""

    name: str
    dimension: Term

    def make_assumption(self) -> Term:
        """Returns the formula that gives this space its dimension."""
        return make_term("has_dimension", (self.dimension,), self.name or None)

    def make_axis(self, index: Term) -> Term:
        """Returns the basis vector at `index`, with no side condition."""
        return make_term("basis", (index,), self.name or None)

    def make_range_test(self, index: Term) -> Term:
        """Returns that `index` is the index of a coordinate."""
        return make_between(ONE, index, self.dimension)

    def fold_axes(self, op: str, build_term: Callable[[Term], Term], name: str = "i") -> Term:
        """Returns the big operator `op` of `build_term(axis)` over the basis vectors. `name` is that of the index."""
        return make_op(op, 1, self.dimension, make_binder(name, INT, lambda index: build_term(self.make_axis(index))))


def match_dimension_assumption(formula: Term) -> Space | None:
    """Returns the space of which `formula` states the dimension, or None if it is another formula."""
    return Space(formula.data or "", formula.args[0]) if formula.op == "has_dimension" else None
