"""Closes a formula over the variables for which the text means it: the index k of `x_{k+1} = x_k - g_k`."""

import re
from collections.abc import Container, Iterable

from checker.kernel.conditions import get_side_conditions
from checker.kernel.polynomials import get_term_key
from checker.kernel.sorts import BOOL, INT, NAT, REAL, Arrow, is_vector
from checker.kernel.terms import (
    TRUE,
    Term,
    iter_subterms,
    join_terms,
    make_op,
    make_symbol,
    quantify_symbols,
    substitute_symbols,
)
from checker.logic.destructors import Relation, is_symbol_application, match_relation
from checker.theories.names import is_internal_name, strip_suffix
from checker.theories.probability import is_random, make_almost_sure, match_almost_sure

_POINT_NAME = re.compile(r"(\\mathbf\{|\\vec\{)?([uvwxyz]|theta)\}?'?")


def find_arguments(formula: Term) -> list[Term]:
    """Returns each argument of a declared function or sequence in `formula`."""
    return [item for term in iter_subterms(formula) if is_symbol_application(term) for item in term.args[1:]]


def find_indices(formula: Term) -> set[Term]:
    """Returns the integer symbols that occur in an index in `formula`."""
    return {
        symbol
        for argument in find_arguments(formula)
        if argument.sort == INT
        for symbol in argument.symbols
        if symbol.sort == INT and not is_internal_name(symbol.name)
    }


def find_points(formula: Term, constrained: Container[Term]) -> set[Term]:
    """Returns the names such as x and y that are arguments in `formula`, and are not `constrained`."""
    values = (term for term in iter_subterms(formula) if is_symbol_application(term) and term.sort != BOOL)
    return {
        argument
        for term in values
        for argument in term.args[1:]
        if argument.op == "symbol"
        and (argument.sort == REAL or is_vector(argument.sort))
        and _POINT_NAME.fullmatch(strip_suffix(argument.name))
        if argument not in constrained
    }


def is_index_condition(formula: Term) -> bool:
    """Returns whether `formula` is about integers alone."""
    return all(symbol.sort == INT for symbol in formula.symbols)


def get_index_conditions(formula: Term) -> list[Term]:
    """Returns the side conditions of `formula` that keep an index in its range, as `k - 1 >= 0` does for `x_{k-1}`."""
    return [item for item in get_side_conditions(formula) if item.op in ("le", "ge") and is_index_condition(item)]


def generalize_formula(formula: Term, variables: Iterable[Term], guards: Iterable[Term] = ()) -> Term:
    """Returns `formula` for all `variables` at which it is defined and `guards` hold. An integer is a `nat`."""
    symbols = sorted(variables, key=get_term_key)
    if not symbols:
        return formula
    bounds = [make_op("le", 0, symbol) for symbol in symbols if symbol.sort == INT]
    conditions = [
        item
        for item in (*guards, *get_side_conditions(formula))
        if not item.symbols.isdisjoint(symbols) and is_index_condition(item) and not _is_evident(item)
    ]
    premise = join_terms("and", list(dict.fromkeys([*bounds, *conditions])), TRUE)
    return quantify_symbols("forall", symbols, formula if premise is TRUE else make_op("implies", premise, formula))


def _is_evident(condition: Term) -> bool:
    """Returns whether `condition` is a quantified one, or says that a sum of `nat`s is not negative."""
    is_sign = condition.op in ("le", "ge") and not any(term.op == "neg" for term in iter_subterms(condition))
    return condition.op == "forall" or is_sign and any(side.op == "number" and not side.data for side in condition.args)


def transfer_to_iterates(formula: Term, goal: Term) -> Term | None:
    """Returns `formula`, which is about one step from `x` to `x^+`, for each step of the sequence `x` of `goal`."""
    symbols = {strip_suffix(symbol.name): symbol for symbol in formula.symbols if symbol.op == "symbol"}
    for sequence in sorted(goal.symbols - formula.symbols, key=get_term_key):
        name = strip_suffix(sequence.name)
        point, successor = symbols.get(name), symbols.get(f"{name}^+")
        if point and successor and sequence.sort == Arrow((NAT,), str(point.sort)) and successor not in goal.symbols:
            index = make_symbol("k#step", INT)
            values = {point: sequence(index), successor: sequence(index + 1)}
            return generalize_formula(substitute_symbols(formula, values), [index])
    return None


def open_relation(formula: Term | None) -> Relation | None:
    """Returns the comparison that `formula` is, at an arbitrary outcome if its sides are random; or None."""
    return match_relation(match_almost_sure(formula) or formula) if formula else None


def make_relation(operator: str, left: Term, right: Term) -> Term:
    """Returns the comparison of `left` and `right` by `operator`, which holds almost surely if they are random."""
    formula = make_op(operator, left, right)
    return make_almost_sure(formula) if is_random(formula) else formula
