"""Evaluates other claims at a counterexample, as a cheap filter before any proof search."""

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction

from checker.evaluate import (
    Evaluator,
    InvalidWitnessError,
    UndecidedError,
    UndefinedError,
    Witness,
    evaluate_term,
    open_universals,
)
from checker.kernel.errors import KernelError
from checker.kernel.terms import Term
from checker.logic.destructors import Relation, match_relation, split_implication

MAX_EVALUATION_WORK = 300_000
EVALUATION_ERRORS = (KernelError, UndecidedError, UndefinedError, InvalidWitnessError)


class ModelFilter:
    """Evaluates terms at the values of `witness`, within one shared work budget."""

    def __init__(self, witness: Witness) -> None:
        self._evaluator = Evaluator(witness, MAX_EVALUATION_WORK)

    def evaluate_term(self, term: Term) -> object:
        """Returns the value of `term`, or None if it is undefined or cannot be computed."""
        if not term.symbols <= self._evaluator.witness.values.keys():
            return None
        try:
            return evaluate_term(term, self._evaluator)
        except EVALUATION_ERRORS:
            return None

    def satisfies_claim(self, claim: Term) -> bool:
        """Returns whether `claim` is true at the witness's values for its symbols and its bound variables."""
        _, instance = open_universals(claim)
        return self.evaluate_term(instance) is True

    def satisfies_edit(self, build_claim: Callable[[], Term]) -> bool:
        """Returns whether `build_claim` gives a well-formed claim that the witness satisfies."""
        with suppress(*EVALUATION_ERRORS):
            return self.satisfies_claim(build_claim())
        return False

    def evaluate_difference(self, claim: Term) -> Fraction | None:
        """Returns the left minus the right side of `claim` (for vectors, summed over coordinates) if it is rational."""
        relation = match_concluding_relation(claim)
        if not relation:
            return None
        difference = self.evaluate_term(relation.left - relation.right)
        coordinates = difference if isinstance(difference, tuple) else (difference,)
        if all(isinstance(coordinate, int | Fraction) for coordinate in coordinates):
            return Fraction(sum(coordinates))
        return None


def match_concluding_relation(claim: Term) -> Relation | None:
    """Returns the comparison that `claim` concludes once its quantifiers are opened, or None."""
    _, instance = open_universals(claim)
    _, conclusion = split_implication(instance)
    return match_relation(conclusion)
