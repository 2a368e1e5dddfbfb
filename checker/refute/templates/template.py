"""The model template: all that is chosen before the search for numbers begins."""

from collections.abc import Mapping
from dataclasses import dataclass

from checker.evaluate import Witness
from checker.kernel.polynomials import get_term_key
from checker.kernel.terms import Term
from checker.refute.templates.definitions import Recurrence
from checker.refute.templates.families import Family
from checker.refute.templates.trees import Tree
from checker.theories.companions import get_owner

MAX_DIMENSION = 8
BLOCK_SIZE = 2  # a sparse matrix is diagonal outside its leading block of this size, so its eigenvalues are roots


@dataclass(frozen=True)
class ModelTemplate:
    """A model whose only unknowns are finitely many numbers.

    `fixed` has the dimensions, the integers that are used as indices, the declared norms, the bounds of finite sets,
    and the values that the caller fixed. `tree` is the probability space, if a value is random.
    The members of finite sets lie in `0..set_bound`.
    A function that has no entry in `families` is a table. The sequences in `eventually_constant` are constant from the
    index `horizon` on, and those in `recurrences` are computed in that order.
    """

    fixed: Witness
    families: Mapping[Term, Family]
    eventually_constant: frozenset[Term]
    recurrences: Mapping[Term, Recurrence]
    horizon: int
    tree: Tree | None = None
    set_bound: int = 0
    has_sparse_matrices: bool = False

    @property
    def is_structured(self) -> bool:
        """Whether it has a probability space, a named space or a finite set, and so is one of many similar ones."""
        return bool(self.tree or self.fixed.dimensions or self.set_bound)

    def get_family(self, function: Term) -> Family:
        """Returns the family of the symbol `function`. A gradient or a projection has that of its owner."""
        return self.families.get(get_owner(function), Family.TABLE)

    def __str__(self) -> str:
        parts = [f"dimension {self.fixed.dimension}"]
        parts += [str(self.tree)] if self.tree else []
        parts += ["sparse matrices"] if self.has_sparse_matrices else []
        parts += [
            f"{symbol.name} = {value.data}" for symbol, value in self.fixed.values.items() if value.op == "number"
        ]
        parts += [f"{function.name}: {family}" for function, family in self.families.items()]
        parts += [f"{sequence.name}: {Family.RECURRENCE}" for sequence in self.recurrences]
        for sequence in sorted(self.eventually_constant, key=get_term_key):
            parts.append(f"{sequence.name}: constant from index {self.horizon}")
        return ", ".join(parts)
