"""Random values, which are terms in the symbol OUTCOME, and the notions that are built from their expectations.

A *source* of information is a random value, a random formula, or a sigma-algebra: a term of the sort PARTITION.
"""

from collections.abc import Sequence
from functools import cache

from checker.kernel.axioms import state_equivalence
from checker.kernel.sorts import BOOL, INT, NAT, OUTCOME_SORT, PARTITION, REAL, Arrow
from checker.kernel.terms import (
    TRUE,
    Term,
    abstract_symbols,
    apply_lambda,
    join_terms,
    make_between,
    make_op,
    make_symbol,
    quantify_symbols,
    substitute_symbols,
)
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_bound_sort, get_conjuncts
from checker.theories.notions import make_binder, make_notion, make_quantifier, match_notion

OUTCOME = make_symbol("#outcome", OUTCOME_SORT)
FILTRATION = Arrow((NAT, OUTCOME_SORT, OUTCOME_SORT), BOOL)
_OTHER_OUTCOME = make_symbol("#other_outcome", OUTCOME_SORT)
_OUTCOME_PAIR = (OUTCOME, _OTHER_OUTCOME)


def is_random(term: Term) -> bool:
    """Returns whether OUTCOME is free in `term`."""
    return OUTCOME in term.symbols


def is_outcome_binder(binder: Term) -> bool:
    """Returns whether the first parameter of `binder`, a lambda, a quantifier or an expectation, is an outcome."""
    return get_bound_sort(binder) == OUTCOME_SORT


def bind_outcome(value: Term) -> Term:
    """Returns the random `value` as a function of the outcome."""
    return abstract_symbols([OUTCOME], value)


def make_almost_sure(formula: Term) -> Term:
    """Returns the formula that says that the random `formula` holds at every outcome."""
    return make_op("forall", bind_outcome(formula))


def match_almost_sure(term: Term) -> Term | None:
    """Returns the `formula` for which `term` is `make_almost_sure(formula)`, or None if there is none."""
    if term.op == "forall" and is_outcome_binder(term) and not is_random(term):
        return instantiate_binder(term, OUTCOME)
    return None


@cache
def has_almost_sure(formula: Term) -> bool:
    """Returns whether `formula` or a subformula relates random values. Notions such as `measurable` do not."""
    if formula.op == "forall" and is_outcome_binder(formula):
        return True
    return not match_notion(formula) and any(map(has_almost_sure, filter(_is_formula_or_predicate, formula.args)))


def _is_formula_or_predicate(term: Term) -> bool:
    return term.sort == BOOL or (term.op == "lambda" and term.args[0].sort == BOOL)


# Sigma-algebras


def make_sigma_algebra(family: Term, *indices: Term) -> Term:
    """Returns the member at `indices`, which are not random, of the `family` of sigma-algebras."""
    return abstract_symbols(_OUTCOME_PAIR, family(*indices, *_OUTCOME_PAIR))


def make_sigma_algebra_assumption(symbol: Term) -> Term:
    """Returns the implicit assumption about the declared sigma-algebra `symbol`."""
    return make_notion("sigma_algebra", state_equivalence, symbol)


def make_filtration_assumption(symbol: Term) -> Term:
    """Returns the implicit assumption that `symbol` is an increasing sequence of sigma-algebras."""

    def build_body(filtration: Term) -> Term:
        earlier, later = make_symbol("j", INT), make_symbol("k", INT)
        coarse, fine = make_sigma_algebra(filtration, earlier), make_sigma_algebra(filtration, later)
        is_partition = make_op("implies", make_op("ge", later, 0), state_equivalence(fine))
        are_ordered = make_op("and", make_op("ge", earlier, 0), make_op("le", earlier, later))
        is_increasing = make_op("implies", are_ordered, _state_refinement(coarse, fine))
        return make_op(
            "and",
            quantify_symbols("forall", [later], is_partition),
            quantify_symbols("forall", [earlier, later], is_increasing),
        )

    return make_notion("filtration", build_body, symbol)


def make_partition(sources: Sequence[Term]) -> Term:
    """Returns the sigma-algebra that `sources` generate: two outcomes share a cell if no source distinguishes them."""
    return abstract_symbols(_OUTCOME_PAIR, join_terms("and", [_state_agreement(source) for source in sources], TRUE))


def _state_agreement(source: Term) -> Term:
    """Returns that `source` does not distinguish the two outcomes of `_OUTCOME_PAIR`."""
    if source.sort == PARTITION:
        return apply_lambda(source, *_OUTCOME_PAIR) if source.op == "lambda" else source(*_OUTCOME_PAIR)
    return make_op(
        "iff" if source.sort == BOOL else "eq", source, substitute_symbols(source, {OUTCOME: _OTHER_OUTCOME})
    )


def match_partition(partition: Term) -> list[Term]:
    """Returns sources that generate `partition`. A part of no known form is returned as a sigma-algebra."""
    sources = []
    for part in get_conjuncts(_state_agreement(partition)):
        if part.op in ("eq", "iff") and _state_agreement(part.args[0]) is part:
            sources.append(part.args[0])
        elif part is not TRUE:
            sources.append(abstract_symbols(_OUTCOME_PAIR, part))
    return sources


def _state_refinement(coarse: Term, fine: Term) -> Term:
    """Returns that each cell of the partition `fine` lies within a cell of the partition `coarse`."""
    return quantify_symbols("forall", _OUTCOME_PAIR, make_op("implies", fine(*_OUTCOME_PAIR), coarse(*_OUTCOME_PAIR)))


def make_measurability(source: Term, given: Sequence[Term]) -> Term:
    """Returns that the sources `given` determine `source`."""
    return make_notion("measurable", _state_refinement, make_partition([source]), make_partition(given))


# Expectations


def make_expectation(value: Term, given: Sequence[Term] = ()) -> Term:
    """Returns the expectation of the random `value`. Given some sources, that is a random value too."""
    if not given:
        return make_op("expectation", bind_outcome(value))
    return make_op("conditional_expectation", make_partition(given), OUTCOME, bind_outcome(value))


def match_expectation(term: Term) -> Term | None:
    """Returns the `value` for which `term` is `make_expectation(value)`, or None if there is none."""
    return instantiate_binder(term, OUTCOME) if term.op == "expectation" and not is_random(term) else None


def make_probability(event: Term, given: Sequence[Term] = ()) -> Term:
    """Returns the probability of the random formula `event`, given the sources `given`."""
    return make_expectation(make_op("mask", event, 1), given)


def make_event_expectation(value: Term, event: Term) -> Term:
    """Returns the expectation of the random `value` given the random formula `event`, whose probability is not 0."""

    def build_body(value: Term, event: Term) -> Term:
        return make_expectation(make_op("mask", event(OUTCOME), value(OUTCOME))) / make_probability(event(OUTCOME))

    return make_notion("event_expectation", build_body, bind_outcome(value), bind_outcome(event))


def make_covariance(left: Term, right: Term, given: Sequence[Term] = ()) -> Term:
    """Returns the covariance of the random reals `left` and `right`, given the sources `given`.

    The notion's arguments are both as functions of the outcome, and then, with `given`, the partition and OUTCOME.
    """

    def build_body(left: Term, right: Term, *condition: Term) -> Term:
        def make_mean(value: Term) -> Term:
            return make_op("conditional_expectation" if condition else "expectation", *condition, bind_outcome(value))

        return make_mean(left(OUTCOME) * right(OUTCOME)) - make_mean(left(OUTCOME)) * make_mean(right(OUTCOME))

    condition = (make_partition(given), OUTCOME) if given else ()
    return make_notion("covariance", build_body, bind_outcome(left), bind_outcome(right), *condition)


# Distributions


def make_independence(left: Sequence[Term], right: Sequence[Term], given: Sequence[Term] = ()) -> Term:
    """Returns that the sources `left` are independent of the sources `right`, given the sources `given`."""
    return _make_partition_independence(make_partition(left), make_partition(right), make_partition(given))


def _make_partition_independence(left: Term, right: Term, given: Term) -> Term:
    def build_body(left: Term, right: Term, given: Term) -> Term:
        return make_op("and", _state_irrelevance(left, right, given), _state_irrelevance(right, left, given))

    return make_notion("independent", build_body, left, right, given)


def _state_irrelevance(subject: Term, other: Term, given: Term) -> Term:
    """Returns that no real value that the partition `subject` determines has another mean once `other` is known."""

    def build_body(function: Term) -> Term:
        value = function(OUTCOME)
        has_one_mean = make_op("eq", make_expectation(value, [other, given]), make_expectation(value, [given]))
        return make_op("implies", _state_refinement(make_partition([value]), subject), make_almost_sure(has_one_mean))

    return make_quantifier("forall", "U", Arrow((OUTCOME_SORT,), REAL), build_body)


def match_independence(formula: Term) -> tuple[Term, Term, Term] | None:
    """Returns the three partitions of `formula`, as `make_independence` orders them, or None for another formula."""
    match match_notion(formula):
        case ("independent", [left, right, given]) if left.sort == right.sort == given.sort == PARTITION:
            if _make_partition_independence(left, right, given) is formula:
                return left, right, given
    return None


def make_mutual_independence(index: Term, guard: Term, value: Term, given: Sequence[Term] = ()) -> Term:
    """Returns that the random `value`, at the values of the symbol `index` that satisfy `guard`, is independent.

    Each member is independent of all the others together. The notion's arguments are `guard` as a function of `index`,
    `value` as a function of `index` and the outcome, and the partition of `given`.
    """

    def build_body(guard: Term, family: Term, given: Term) -> Term:
        member, other = make_symbol("i#member", INT), make_symbol("j#member", INT)
        is_other = make_op("and", guard(other), make_op("ne", other, member))
        agreement = make_op("implies", is_other, _state_agreement(family(other, OUTCOME)))
        others = abstract_symbols(_OUTCOME_PAIR, quantify_symbols("forall", [other], agreement))
        independence = _make_partition_independence(make_partition([family(member, OUTCOME)]), others, given)
        return quantify_symbols("forall", [member], make_op("implies", guard(member), independence))

    arguments = abstract_symbols([index], guard), abstract_symbols([index, OUTCOME], value), make_partition(given)
    return make_notion("mutually_independent", build_body, *arguments)


def make_uniformity(value: Term, lower: Term, upper: Term, given: Sequence[Term] = ()) -> Term:
    """Returns that the random integer `value` is uniform on `lower..upper`, given the sources `given`.

    The notion's arguments are `value` as a function of the outcome, the limits and, with `given`, its partition.
    """

    def build_body(function: Term, lower: Term, upper: Term, *partition: Term) -> Term:
        def state_probability(index: Term) -> Term:
            probability = make_probability(make_op("eq", function(OUTCOME), index), partition)
            formula = make_op("eq", probability, make_op("div", 1, upper - lower + 1))
            return make_op(
                "implies", make_between(lower, index, upper), make_almost_sure(formula) if partition else formula
            )

        is_in_range = make_almost_sure(make_between(lower, function(OUTCOME), upper))
        return make_op(
            "and", make_op("le", lower, upper), is_in_range, make_op("forall", make_binder("j", INT, state_probability))
        )

    return make_notion(
        "uniform", build_body, bind_outcome(value), lower, upper, *([make_partition(given)] if given else [])
    )
