"""Converts formulas to constraints: formulas that a model must all satisfy, split at their conjunctions."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import filterfalse, product

from checker.evaluate import UndecidedError
from checker.evaluate.evaluator import split_guard
from checker.evaluate.queries import make_sufficient_condition
from checker.evaluate.witness import INDEX_SORTS
from checker.kernel.conditions import get_side_conditions
from checker.kernel.polynomials import get_term_key
from checker.kernel.sorts import BOOL, INT, OUTCOME_SORT, Arrow, get_spaces
from checker.kernel.terms import FALSE, INDEX, TRUE, Term, apply_lambda, iter_subterms, join_terms, make_op
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import (
    QUANTIFIERS,
    get_bound_sort,
    get_final_conclusion,
    is_redex,
    match_big_operator,
    match_quantifier,
)
from checker.logic.quantifiers import find_unbounded_symbols
from checker.logic.traversal import Rewrite, find_subterms, has_operator, rewrite_top_down
from checker.theories.notions import match_notion

MAX_INSTANCES_PER_QUANTIFIER = 30

# Templates satisfy these implicit assumptions by construction.
IMPLICIT_NOTIONS = ("filtration", "sigma_algebra", "finite", "is_norm")
# Grounding decides these notions as a whole, so they are not unfolded.
ATOMIC_NOTIONS = (*IMPLICIT_NOTIONS, "independent", "measurable", "invertible")
_UNSPLIT_NOTIONS = (*ATOMIC_NOTIONS, "uniform")


def collect_symbols(formulas: Iterable[Term]) -> list[Term]:
    """Returns the symbols of `formulas`, in an order that is the same in every process."""
    return sorted({symbol for formula in formulas for symbol in formula.symbols}, key=get_term_key)


def is_random_symbol(symbol: Term) -> bool:
    """Returns whether the last parameter of `symbol` is an outcome, as for a random value or a sigma-algebra."""
    return isinstance(symbol.sort, Arrow) and symbol.sort.parameters[-1:] == (OUTCOME_SORT,)


def is_finite_set(symbol: Term) -> bool:
    """Returns whether `symbol` has the sort of a finite set, or of a sequence of them."""
    return isinstance(symbol.sort, Arrow) and symbol.sort.result == BOOL and symbol.sort.parameters[-1:] == (INT,)


def is_notion(term: Term, *names: str) -> bool:
    """Returns whether `term` is the use of a notion that has one of these `names`."""
    return (notion := match_notion(term)) is not None and notion.name in names


@cache
def has_notion(formula: Term, name: str) -> bool:
    return any(is_notion(term, name) for term in find_subterms(formula, "apply"))


@cache
def find_named_spaces(term: Term) -> frozenset[str]:
    """Returns the spaces of `term` and its subterms, except the plain one unless its dimension is stated."""
    if term.op == "has_dimension":
        return frozenset([term.data or ""])
    return frozenset(filter(None, get_spaces(term.sort))).union(*map(find_named_spaces, term.args))


@cache
def has_continuous_quantifier(term: Term) -> bool:
    """Returns whether `term` says something of all reals, vectors or matrices, other than in an atomic notion."""
    if term.op == "differentiable" and has_operator(term, "tangent"):  # it asks for `has_derivative`
        return True
    if term.op == "has_derivative" or (term.op in QUANTIFIERS and get_bound_sort(term) not in INDEX_SORTS):
        return True
    return any(map(has_continuous_quantifier, term.args[1:] if is_notion(term, *ATOMIC_NOTIONS) else term.args))


@cache
def find_endless_symbols(formula: Term) -> frozenset[Term]:
    """Returns the symbols of `formula` under an integer quantifier that neither a limit nor a finite set bounds."""

    def expose_limits(term: Term, recurse: Rewrite) -> Term | None:
        if is_notion(term, *IMPLICIT_NOTIONS):
            return TRUE
        if term.op == "apply" and term.args[0].op == "symbol" and is_finite_set(term.args[0]):
            return make_op("and", term, make_op("le", term.args[-1], 0))
        if term.sort == BOOL and is_redex(term) and not is_notion(term, *ATOMIC_NOTIONS):
            return recurse(join_terms("and", split_guard(term), TRUE))
        return None

    match get_final_conclusion(formula):  # a table that is 0 from some index on satisfies the sort `random nat`
        case Term(op="le", args=[Term(data=0), Term(op="apply", args=[function, *_])]) if is_random_symbol(function):
            return frozenset()
    symbols = find_unbounded_symbols(formula)
    return symbols and symbols & find_unbounded_symbols(rewrite_top_down(formula, expose_limits))


@cache
def split_conjuncts(formula: Term, is_positive: bool = True) -> tuple[Term, ...]:
    """Returns constraints whose conjunction is `formula`, or its negation unless `is_positive`."""
    if formula.op == ("and" if is_positive else "or"):
        return tuple(conjunct for operand in formula.args for conjunct in split_conjuncts(operand, is_positive))
    if formula.op == "implies" and not is_positive:
        premise, conclusion = formula.args
        return split_conjuncts(premise, True) + split_conjuncts(conclusion, False)
    if formula.op == "not":
        return split_conjuncts(formula.args[0], not is_positive)
    if is_redex(formula) and not is_notion(formula, *_UNSPLIT_NOTIONS):
        return split_conjuncts(apply_lambda(*formula.args), is_positive)
    if formula is (TRUE if is_positive else FALSE):
        return ()
    return (formula if is_positive else make_op("not", formula),)


def make_definedness_constraints(formula: Term) -> tuple[Term, ...]:
    """Returns the constraints under which `formula` is defined, except those that `independent` has for all values."""
    if is_notion(formula, *IMPLICIT_NOTIONS):
        return ()
    try:
        conditions = list(map(make_sufficient_condition, get_side_conditions(formula)))
    except UndecidedError:
        return (FALSE,)
    return split_conjuncts(join_terms("and", list(filterfalse(_has_function_quantifier, conditions)), TRUE))


@cache
def _has_function_quantifier(formula: Term) -> bool:
    return any(isinstance(get_bound_sort(quantifier), Arrow) for quantifier in find_subterms(formula, *QUANTIFIERS))


@cache
def make_assumption_constraints(assumption: Term) -> tuple[Term, ...]:
    """Returns the constraints under which `assumption` is defined and true."""
    return make_definedness_constraints(assumption) + split_conjuncts(assumption)


@cache
def make_nonempty_range_constraints(formula: Term) -> tuple[Term, ...]:
    """Returns `lower <= upper` for the ranges of the big operators and universal quantifiers of `formula`.

    A range is skipped if it is constant, or depends on the index of an enclosing binder.
    """
    limits: list[tuple[Term, Term]] = []
    for term in () if is_notion(formula, *IMPLICIT_NOTIONS) else iter_subterms(formula):
        if big_operator := match_big_operator(term):
            limits.append((big_operator.lower, big_operator.upper))
        elif (quantifier := match_quantifier(term)) and quantifier.operator == "forall":
            inequalities = [guard.args for guard in quantifier.guards if guard.op == "le"]
            lower_limits = [left for left, right in inequalities if right is INDEX]
            upper_limits = [right for left, right in inequalities if left is INDEX]
            limits += product(lower_limits, upper_limits)
    return tuple(
        make_op("le", lower, upper)
        for lower, upper in limits
        if not lower.loose and not upper.loose and (lower.symbols or upper.symbols)
    )


def instantiate_at_points(formula: Term, points: Sequence[Term]) -> list[Term]:
    """Returns consequences of `formula` that have no continuous quantifier: its instances at the terms `points`."""
    if not has_continuous_quantifier(formula):
        return [formula]
    if formula.op == "forall" and (sort := get_bound_sort(formula)) not in INDEX_SORTS:
        bodies = [instantiate_binder(formula, point) for point in points if point.sort == sort]
        conjuncts = [conjunct for body in bodies for conjunct in split_conjuncts(body)]
        instances = [instance for conjunct in conjuncts for instance in instantiate_at_points(conjunct, points)]
        return instances[:MAX_INSTANCES_PER_QUANTIFIER]
    if formula.op == "implies":
        premise, conclusion = formula.args
        if not has_continuous_quantifier(premise):
            return [make_op("implies", premise, instance) for instance in instantiate_at_points(conclusion, points)]
    return []
