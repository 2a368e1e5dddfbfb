"""Finds the relations between sums or products of one term over several sets, from the cases of an index."""

from collections.abc import Sequence
from itertools import product
from math import sumprod
from operator import le
from typing import NamedTuple

from checker.kernel.normal import expand_term
from checker.kernel.polynomials import match_constant_polynomial
from checker.kernel.sorts import REAL
from checker.kernel.terms import Term, make_op, make_symbol, substitute_symbols
from checker.logic.polynomials import split_by_atom
from checker.prove.core.branch import Branch
from checker.prove.theories.sets.cases import enter_index_scope, list_open_cases, split_cases
from checker.prove.theories.sets.common_range import PLACEHOLDER

MAX_INEQUALITIES = 8
_TERM_MARKER = make_symbol("#term", REAL)

type Vector = tuple[int, ...]  # an entry for each set


class Relation(NamedTuple):
    """The total of the sums times `coefficients`, without the terms at `points`, is 0 (eq) or at least 0 (ge)."""

    operator: str
    coefficients: Vector
    points: Sequence[Term]


def find_relations(branch: Branch, masks: Sequence[Term], term: Term, points: Sequence[Term]) -> list[Relation]:
    """Returns the relations, with coefficients in -1..1, between the sums of `term` over the sets of `masks`.

    `masks` are indicators, and like `term` they are at PLACEHOLDER. A relation has `points` only if it needs them.
    """
    vectors = _collect_vectors(branch, masks, term)
    if vectors is None:
        return []
    relations = _select_relations(vectors, len(masks), ())
    if points:
        is_other = make_op("and", *(make_op("ne", PLACEHOLDER, point) for point in points), make_op("true"))
        other_vectors = _collect_vectors(branch, [make_op("mask", is_other, mask) for mask in masks], term)
        for relation in _select_relations(other_vectors, len(masks), points) if other_vectors is not None else ():
            values = [sumprod(relation.coefficients, vector) for vector in vectors]
            if any(values) if relation.operator == "eq" else any(value < 0 for value in values):
                relations.append(relation)
    return relations


def _collect_vectors(branch: Branch, masks: Sequence[Term], term: Term) -> list[Vector] | None:
    """Returns the values of `masks` in each case of an index, times each sign that `term` may have there.

    Returns None if the case analysis leaves a mask undecided.
    """
    scope = enter_index_scope(branch)
    markers = [make_symbol(f"#set{position}", REAL) for position in range(len(masks))]
    total = make_op("add", _TERM_MARKER * term, *(marker * mask for marker, mask in zip(markers, masks, strict=True)))
    tree = split_cases(scope, expand_term(substitute_symbols(total, {PLACEHOLDER: scope.scope_indices[-1]})))
    vectors: dict[Vector, None] = {}
    for case in list_open_cases(tree):
        values = [match_constant_polynomial(split_by_atom(case.polynomial, marker)[0]) for marker in markers]
        if None in values:
            return None
        value = split_by_atom(case.polynomial, _TERM_MARKER)[0]
        for sign in (1, -1) if any(values) else ():
            if not case.branch.signs.prove_literal("ge", {monomial: -sign * each for monomial, each in value.items()}):
                vectors[tuple(sign * int(entry or 0) for entry in values)] = None
    return list(vectors)


def _select_relations(vectors: Sequence[Vector], size: int, points: Sequence[Term]) -> list[Relation]:
    """Returns independent equalities and the tightest inequalities that hold at all `vectors` of `size` entries."""
    equalities: dict[int, Vector] = {}  # by the position of the last nonzero coefficient
    inequalities: dict[Vector, Vector] = {}  # by their values at `vectors`
    for coefficients in sorted(product((1, 0, -1), repeat=size), key=lambda entries: -entries.count(0))[1:]:
        values = tuple(int(sumprod(coefficients, vector)) for vector in vectors)
        if not any(values):
            equalities.setdefault(max(position for position, entry in enumerate(coefficients) if entry), coefficients)
        elif min(values) >= 0:
            inequalities.setdefault(values, coefficients)
    minimal: list[Vector] = []
    for values in sorted(inequalities, key=sum):
        if not any(all(map(le, smaller, values, strict=True)) for smaller in minimal):
            minimal.append(values)
    return [
        *(Relation("eq", coefficients, points) for coefficients in equalities.values()),
        *(Relation("ge", inequalities[values], points) for values in minimal[:MAX_INEQUALITIES]),
    ]
