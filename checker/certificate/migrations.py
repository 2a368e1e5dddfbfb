"""Compares today's reading of a source with the statements of a certificate of format 1 or 2.

Those formats state random values on a finite space, declared implicitly: see `theories/finite_probability.py`.
"""

from collections.abc import Sequence
from functools import cache

from checker.kernel.normal import normalize_term
from checker.kernel.sorts import INT, OUTCOME_SORT, Arrow, Sort
from checker.kernel.statements import Assume, Let, Statement
from checker.kernel.terms import Term, make_term
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_bound_sort
from checker.theories import finite_probability
from checker.theories.finite_probability import OUTCOME, PROBABILITY_AXIOMS, PROBABILITY_SYMBOLS

FIRST_ABSTRACT_VERSION = 3  # the first format whose expectations are not finite sums

_SPACE_DECLARATION = [
    *((Let, symbol) for symbol in PROBABILITY_SYMBOLS),
    *((Assume, each) for each in PROBABILITY_AXIOMS),
]


def remove_finite_space(body: Sequence[Statement]) -> list[Statement]:
    """Returns `body` without each complete declaration of a finite probability space."""
    remaining: list[Statement] = []
    for statement in body:
        remaining.append(statement)
        if list(map(_describe_declaration, remaining[-len(_SPACE_DECLARATION) :])) == _SPACE_DECLARATION:
            del remaining[-len(_SPACE_DECLARATION) :]
    return remaining


def _describe_declaration(statement: Statement) -> tuple[type, Term] | None:
    if isinstance(statement, Let):
        return Let, statement.symbol
    return (Assume, statement.formula) if isinstance(statement, Assume) else None


def encode_finitely(term: Term, is_implicit: bool = False) -> Term:
    """Returns `term` with integers as outcomes. Raises `RuleError` if it has a notion that the old formats lack.

    An assumption that `is_implicit` holds at every integer in those formats, and its binders have other names, so it
    is returned in normal form.
    """
    return normalize_term(_encode_term(term, False)) if is_implicit else _encode_term(term, True)


@cache
def _encode_term(term: Term, has_ranges: bool) -> Term:
    """Returns `term` with integers as outcomes. If it `has_ranges`, a quantifier is over those of the finite space."""
    operands, data = tuple([_encode_term(operand, has_ranges) for operand in term.args]), term.data
    if term.op in ("symbol", "bound"):
        data = (data[0], _encode_sort(term.sort))
    elif term.op == "lambda":
        data = data._replace(sorts=tuple(map(_encode_sort, data.sorts)))
    elif term.op == "expectation":
        return finite_probability.make_expectation(instantiate_binder(operands[0], OUTCOME))
    elif has_ranges and term.op == "forall" and get_bound_sort(term) == OUTCOME_SORT:
        return finite_probability.make_almost_sure(instantiate_binder(operands[0], OUTCOME))
    return make_term(term.op, operands, data)


def _encode_sort(sort: Sort) -> Sort:
    if isinstance(sort, Arrow):
        return Arrow(tuple(map(_encode_sort, sort.parameters)), sort.result)
    return INT if sort == OUTCOME_SORT else sort
