"""Finite sets of indices, encoded as predicates on integers, each with bounds that follow from its form.

A declared set has a companion symbol, its bound, and its members lie between 0 and that. Both take the indices of a
sequence of sets first. Any other set is a lambda whose body is a notion, with the tested integer as its last argument.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import NamedTuple

from checker.kernel.sorts import BOOL, INT, NAT, Arrow, get_carrier_sort
from checker.kernel.terms import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Term,
    abstract_symbols,
    apply_lambda,
    join_terms,
    make_between,
    make_op,
    make_symbol,
    quantify_symbols,
)
from checker.logic.destructors import is_redex
from checker.theories.notions import make_binder, make_notion, make_quantifier, match_notion

FINITE_SET = Arrow((INT,), BOOL)
BOUND = "bound"
_PREFIX = f"{BOUND} "
_MEMBER = make_symbol("#member", INT)


class FilteredRange(NamedTuple):
    """The integers in `lower..upper` that satisfy the predicate `test`."""

    lower: Term
    upper: Term
    test: Term


def is_bound_name(name: str) -> bool:
    """Returns whether `name` is the name of the bound of a declared set."""
    return name.startswith(_PREFIX)


def make_bound_symbol(set_symbol: Term) -> Term:
    """Returns the companion of the symbol of a finite set, or of a sequence of them. It is declared right after it."""
    assert isinstance(set_symbol.sort, Arrow)
    parameters = set_symbol.sort.parameters[:-1]
    return make_symbol(_PREFIX + set_symbol.name, Arrow(parameters, INT) if parameters else INT)


def match_bound_symbol(term: Term) -> Term | None:
    """Returns the set symbol whose bound is `term`, or None if `term` is no such symbol."""
    if term.op != "symbol" or not is_bound_name(term.name):
        return None
    parameters = term.sort.parameters if isinstance(term.sort, Arrow) else ()
    return make_symbol(term.name.removeprefix(_PREFIX), Arrow((*parameters, INT), BOOL))


def make_finiteness_assumption(set_symbol: Term) -> Term:
    """Returns the implicit assumption that the members of `set_symbol` lie between 0 and its bound."""

    def build_body(predicate: Term, bound: Term) -> Term:
        assert isinstance(predicate.sort, Arrow)
        sorts = predicate.sort.parameters
        variables = [make_symbol(f"i#{position}", get_carrier_sort(sort)) for position, sort in enumerate(sorts)]
        *indices, member = variables
        guards = [make_op("ge", index, 0) for index, sort in zip(variables, sorts, strict=True) if sort == NAT]
        is_member = join_terms("and", [*guards, predicate(*variables)], TRUE)
        is_in_range = make_between(ZERO, member, bound(*indices) if indices else bound)
        return quantify_symbols("forall", variables, make_op("implies", is_member, is_in_range))

    return make_notion("finite", build_body, set_symbol, make_bound_symbol(set_symbol))


def _make_set(name: str, build_test: Callable[..., Term], *arguments: Term) -> Term:
    """Returns the set of the integers at which the notion `name` holds, with `arguments` and then that integer."""
    return abstract_symbols([_MEMBER], make_notion(name, build_test, *arguments, _MEMBER))


def make_range_set(lower: Term, upper: Term) -> Term:
    return _make_set("range", lambda lower, upper, member: make_between(lower, member, upper), lower, upper)


def make_list_set(elements: Sequence[Term]) -> Term:
    """Returns the set of the integers `elements`, which may repeat, and may be none."""

    def build_test(*arguments: Term) -> Term:
        return join_terms("or", [make_op("eq", arguments[-1], element) for element in arguments[:-1]], FALSE)

    return _make_set("list", build_test, *elements)


def make_filtered_set(superset: Term, test: Term) -> Term:
    """Returns the members of `superset` that satisfy the lambda `test`."""
    return _make_set("filter", partial(_join_tests, "and"), superset, test)


def make_intersection(left: Term, right: Term) -> Term:
    return _make_set("intersection", partial(_join_tests, "and"), left, right)


def make_union(left: Term, right: Term) -> Term:
    return _make_set("union", partial(_join_tests, "or"), left, right)


def make_difference(left: Term, right: Term) -> Term:
    def build_test(left: Term, right: Term, member: Term) -> Term:
        return make_op("and", left(member), make_op("not", right(member)))

    return _make_set("difference", build_test, left, right)


def _join_tests(op: str, left: Term, right: Term, member: Term) -> Term:
    return make_op(op, left(member), right(member))


def make_inclusion(left: Term, right: Term) -> Term:
    """Returns that the set `left` is a subset of the set `right`."""
    return make_notion("subset", partial(_compare_sets, "implies"), left, right)


def make_set_equality(left: Term, right: Term) -> Term:
    return make_notion("set_equal", partial(_compare_sets, "iff"), left, right)


def _compare_sets(op: str, left: Term, right: Term) -> Term:
    return make_quantifier("forall", "i", INT, partial(_join_tests, op, left, right))


def get_filtered_range(finite_set: Term) -> FilteredRange:
    """Returns the set `finite_set` as a range and a test. Raises `ValueError` if its form gives it no bounds."""
    lower, upper, formula = _split_membership(finite_set(_MEMBER))
    return FilteredRange(lower, upper, abstract_symbols([_MEMBER], formula))


def _split_membership(formula: Term) -> tuple[Term, Term, Term]:
    """Returns bounds on `_MEMBER` that `formula` implies, and what remains of `formula` within them."""
    match match_notion(formula):
        case ("range", [lower, upper, _]):
            return lower, upper, TRUE
        case ("list", [*elements, _]) if elements:
            lower, upper = (reduce(partial(make_op, op), elements) for op in ("min", "max"))
            return lower, upper, formula
        case ("list", _):
            return ONE, ZERO, FALSE
        case ("union", [left, right, _]):
            bounds = zip(
                ("min", "max"), _split_membership(left(_MEMBER)), _split_membership(right(_MEMBER)), strict=False
            )
            lower, upper = (make_op(*operands) for operands in bounds)
            return lower, upper, formula
        case ("filter" | "intersection" | "difference" as name, [left, right, _]):
            lower, upper, test = _split_membership(left(_MEMBER))
            other_test = make_op("not", right(_MEMBER)) if name == "difference" else right(_MEMBER)
            return lower, upper, other_test if test is TRUE else make_op("and", test, other_test)
    if is_redex(formula):
        return _split_membership(apply_lambda(*formula.args))
    if formula.op != "apply" or formula.args[0].op != "symbol":
        raise ValueError("expected a finite set")
    symbol, *indices, _ = formula.args
    bound = make_bound_symbol(symbol)
    return ZERO, bound(*indices) if indices else bound, formula


def make_set_fold(op: str, finite_set: Term, function: Term) -> Term:
    """Returns the big operator `op` of the lambda `function` over `finite_set`. An extremum needs a member.

    The notion's arguments are `finite_set`, `function`, and the three parts of its `FilteredRange`.
    """

    def build_body(_: Term, function: Term, lower: Term, upper: Term, test: Term) -> Term:
        masked = make_binder("j", INT, lambda index: make_op("mask", test(index), function(index)))
        if op == "sum":
            return make_op("sum", lower, upper, masked)
        # Outside the set, the term is one that cannot change the result.
        neutral = ONE if op == "prod" else make_op("least" if op == "greatest" else "greatest", lower, upper, masked)
        padded = make_binder("i", INT, lambda index: make_op("if", test(index), function(index), neutral))
        if op == "prod":
            return make_op(op, lower, upper, padded)
        has_member = make_quantifier(
            "exists", "i", INT, lambda index: make_op("and", make_between(lower, index, upper), test(index))
        )
        return make_op("require", has_member, make_op(op, lower, upper, padded))

    return make_notion(f"set_{op}", build_body, finite_set, function, *get_filtered_range(finite_set))


def make_cardinality(finite_set: Term) -> Term:
    """Returns the number of members of `finite_set`. The notion's arguments are it and its `FilteredRange`."""

    def build_body(_: Term, lower: Term, upper: Term, test: Term) -> Term:
        return make_op("sum", lower, upper, make_binder("i", INT, lambda index: make_op("mask", test(index), 1)))

    return make_notion("card", build_body, finite_set, *get_filtered_range(finite_set))
