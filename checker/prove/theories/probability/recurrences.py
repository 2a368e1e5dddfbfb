"""Strong induction over the recurrence that defines a random sequence, for claims that its terms agree."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from checker.kernel.normal import normalize_term
from checker.kernel.rules import Proof, assume_formula, discharge_negation, eliminate_disjunction, instantiate_axiom
from checker.kernel.sorts import INT
from checker.kernel.terms import Term, abstract_symbols, make_op, quantify_symbols, substitute_symbols
from checker.logic.destructors import get_head
from checker.logic.offsets import get_constant_offset
from checker.logic.traversal import replace_argument
from checker.prove.core.context import instantiate_cached
from checker.prove.core.derived_rules import discharge_premises, generalize_proof, prove_implication
from checker.prove.theories.probability.equations import discharge_conjuncts
from checker.prove.theories.probability.knowledge import Knowledge, get_defined_values
from checker.prove.theories.probability.schemas import get_random_applications, substitute_normal

MAX_ORDER = 3  # initial values of one recurrence


class Recurrence(NamedTuple):
    """The sequence of `value`, over its argument at `position`, has `order` initial values from the index `start`."""

    value: Term
    position: int
    start: Term
    order: int

    def get_term(self, index: Term) -> Term:
        return normalize_term(replace_argument(self.value, self.position, index))


def find_recurrence(knowledge: Knowledge, value: Term) -> Recurrence | None:
    """Returns the recurrence that defines the sequence of the application `value`, or None."""
    for schema in knowledge.schemas:
        for pattern in get_defined_values(schema):
            if get_head(pattern) is not get_head(value):
                continue
            others = [term for term in get_random_applications(schema.conclusion) if get_head(term) is get_head(value)]
            for position, argument in enumerate(pattern.args):
                counters = [variable for variable in schema.variables if variable in argument.symbols]
                if argument.sort != INT or len(counters) != 1:
                    continue
                offsets = [get_constant_offset(argument, term.args[position]) or 0 for term in others]
                order = int(max(*offsets, get_constant_offset(argument, counters[0]) or 0, 0))
                lower, _ = schema.get_range(counters[0])
                if 0 < order <= MAX_ORDER and lower and lower.symbols.isdisjoint(schema.variables):
                    return Recurrence(value, position, substitute_normal(argument - order, {counters[0]: lower}), order)
    return None


def prove_by_recurrence(
    knowledge: Knowledge,
    recurrence: Recurrence,
    move_term: Callable[[Term], Term],
    prove_term: Callable[[Knowledge, Term], Proof | None],
    hypotheses: Sequence[Term],
) -> Proof | None:
    """Returns the equation of `recurrence.value` with its image under `move_term`, or None.

    `prove_term` proves that equation for one term of the sequence, from its definition and from `hypotheses`.
    """
    value, position, start, order = recurrence
    last = value.args[position]
    bound = knowledge.make_symbol(INT, value, *hypotheses)
    index = knowledge.make_symbol(INT, value, bound, *hypotheses)
    term = recurrence.get_term(index)
    claim = make_op("eq", term, move_term(term))
    is_in_range = make_op("and", make_op("le", start, index), make_op("le", index, bound), make_op("le", index, last))
    invariant = quantify_symbols("forall", [index], make_op("implies", is_in_range, claim))
    principle = instantiate_axiom("induction", [start - 1, abstract_symbols([bound], invariant)])
    if not knowledge.signs.prove_formula(normalize_term(make_op("le", start, last))):
        return None

    # The step: the claim at `index` <= `bound` + 1, by cases.
    hypothesis = assume_formula(invariant)
    bounds = [make_op("le", start, index), make_op("le", index, bound + 1), make_op("le", index, last)]
    step_knowledge = knowledge.add_facts([hypothesis, *map(assume_formula, bounds)])

    def prove_from(first: Term, initial_count: int, known: Knowledge) -> Proof | None:
        """Returns `claim`, given that `index` >= `first`, where `initial_count` initial values remain."""
        if not initial_count:
            return prove_term(known, term)
        cases = instantiate_axiom("discrete", [index - first])
        is_first, is_later = map(assume_formula, cases.conclusion.args)
        at_first = known.add_facts([is_first])
        initial = prove_term(at_first, recurrence.get_term(first))
        equality = at_first.signs.prove_formula(normalize_term(make_op("eq", first, index)))
        later = initial and prove_from(normalize_term(first + 1), initial_count - 1, known.add_facts([is_later]))
        if not initial or not equality or not later:
            return None
        congruence = instantiate_axiom("congruence", [first, index, abstract_symbols([index], claim)])
        moved = discharge_conjuncts(congruence, equality, initial)
        return eliminate_disjunction(cases, [moved, later]) if moved.conclusion is later.conclusion else None

    step = prove_from(start, order, step_knowledge)
    if not step or step.conclusion is not normalize_term(claim):
        return None
    step = generalize_proof(index, prove_implication(list(map(normalize_term, bounds)), step))
    premises = [normalize_term(make_op("ge", bound, start - 1)), hypothesis.conclusion]
    step = generalize_proof(bound, prove_implication(premises, step))

    # The base case is vacuous.
    vacuous = [normalize_term(substitute_symbols(part, {bound: start - 1})) for part in is_in_range.args]
    contradiction = knowledge.add_facts([assume_formula(vacuous[0])]).signs.refute_formula(vacuous[1])
    if not contradiction:
        return None
    absurd = discharge_negation(claim, contradiction)
    base = generalize_proof(index, prove_implication(vacuous, absurd))

    conclusion = discharge_conjuncts(principle, base, step)
    for _ in range(2):
        if conclusion.conclusion.op != "forall":
            return None
        if not (instance := discharge_premises(instantiate_cached(conclusion, last), knowledge.signs.refute_formula)):
            return None
        conclusion = instance
    return conclusion
