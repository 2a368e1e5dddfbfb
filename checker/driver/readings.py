"""The readings of the ambiguous statements that an obligation depends on, as a stronger question for the refuter.

An ambiguous claim is recorded as its strongest reading and an ambiguous assumption as its weakest, so a proof holds
under every reading. A counterexample need not: it must also answer `Readings.build_question`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from checker import evaluate
from checker.evaluate import ModelQuery
from checker.kernel.conditions import get_side_conditions
from checker.kernel.scopes import Obligation
from checker.kernel.statements import Assume, Claim
from checker.kernel.terms import FALSE, TRUE, Term, join_terms
from checker.syntax.source import Ambiguity


@dataclass(frozen=True)
class Readings:
    """`own` is the ambiguity of the obligation's statement. `assumed` has those of its facts, by index."""

    own: Ambiguity | None
    assumed: dict[int, Ambiguity]

    @property
    def has_inexpressible_reading(self) -> bool:
        """Whether a reading is a placeholder, so that no witness can be shown to apply under all of them."""
        return any(map(has_placeholder, filter(None, [self.own, *self.assumed.values()])))

    def build_question(self, obligation: Obligation, condition: int | None) -> ModelQuery:
        """Returns the question whose witnesses meet every assumed reading and break every reading of `obligation`.

        They also break the recorded formula: its side condition at index `condition`, or the claim if that is None.
        That formula is the first disjunct, so its binders are opened with the same symbols as in the recorded question.
        """
        assumed_facts = [
            replace(obligation.facts[index], local_formula=reading)
            for index, ambiguity in self.assumed.items()
            for reading in ambiguity.readings
        ]
        other_facts = [fact for fact in obligation.facts if obligation not in fact.dependencies]
        question = evaluate.make_model_query(replace(obligation, facts=(*other_facts, *assumed_facts)))
        own_readings = self.own.readings if self.own else ()
        goals = [
            build_reading_goal(obligation, reading) for reading in own_readings if reading is not obligation.formula
        ]
        return replace(
            question,
            claim=join_terms("or", [evaluate.get_target_formula(question, condition), *goals], FALSE),
            assumed=False,
        )


def is_placeholder(reading: Term) -> bool:
    """Returns whether `reading` is a constant, which stands for a meaning that the language cannot state."""
    return reading is TRUE or reading is FALSE


def has_placeholder(ambiguity: Ambiguity) -> bool:
    return any(map(is_placeholder, ambiguity.readings))


def build_reading_goal(obligation: Obligation, reading: Term) -> Term:
    """Returns the formula that is false exactly where `obligation` fails when its statement is read as `reading`."""
    if obligation.is_step:
        return join_terms("and", [*get_side_conditions(reading), reading], TRUE)
    return join_terms("and", get_side_conditions(reading), TRUE)


def find_readings(obligation: Obligation, ambiguities: Mapping[Claim | Assume, Ambiguity]) -> Readings | None:
    """Returns the entries of `ambiguities` that `obligation` depends on, or None if there are none."""
    by_content = {
        (statement.origin, statement.formula): ambiguity
        for statement, ambiguity in ambiguities.items()
        if isinstance(statement, Assume)
    }
    assumed = {
        index: by_content[fact.origin, fact.local_formula]
        for index, fact in enumerate(obligation.facts if by_content else ())
        if fact.kind in ("assumption", "sort")
        and obligation not in fact.dependencies
        and (fact.origin, fact.local_formula) in by_content
    }
    own = ambiguities.get(obligation.statement) if isinstance(obligation.statement, Claim | Assume) else None
    return Readings(own, assumed) if own or assumed else None
