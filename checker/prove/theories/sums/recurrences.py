"""Recognizes recurrences: universal facts that relate a potential F at k + 1 to F at k."""

from functools import cache
from typing import NamedTuple

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.polynomials import Monomial, Polynomial, add_polynomials, make_polynomial_term, scale_polynomial
from checker.kernel.sorts import INT
from checker.kernel.terms import Rational, Term, substitute_symbols
from checker.logic.destructors import get_disjuncts
from checker.logic.polynomials import divide_exactly, get_atoms, subtract_polynomials
from checker.prove.core.atoms import collect_atoms, get_atom_head, get_indices, get_limits, make_placeholder
from checker.prove.core.formulas import get_left_side, is_scalar_literal, match_linear, open_universal

ROUND_INDEX = make_placeholder(INT)  # the k of the polynomials that this module returns


@cache
def find_potential(universal: Term) -> Polynomial:
    """Returns the F(k) of a `universal` F(k + 1) <= F(k) + R(k), or 0 if it is no recurrence."""
    remainder, parts = _get_recurrence(universal), list[Polynomial]()
    for _ in range(2):  # F itself may have two consecutive indices
        next_value = scale_polynomial(_select_latest_terms(remainder), -1)
        parts.append(_shift_back(next_value))
        remainder = add_polynomials([subtract_polynomials(remainder, parts[-1]), next_value])
    return add_polynomials(parts)


class AffineRecurrence(NamedTuple):
    """F(k + 1) <= `ratio` F(k) + `offset`, for F = `potential`. The ratio and the offset may depend on k."""

    potential: Polynomial
    ratio: Polynomial
    offset: Polynomial


@cache
def match_affine_recurrence(universal: Term) -> AffineRecurrence | None:
    """Returns the parts of a `universal` F(k + 1) <= r(k) F(k) + b(k) with r != 1, or None."""
    recurrence = _get_recurrence(universal)
    latest = _select_latest_terms(recurrence)
    potential, remainder = _shift_back(scale_polynomial(latest, -1)), subtract_polynomials(recurrence, latest)
    indexed_atoms = {atom for atom in get_atoms(potential) if ROUND_INDEX in atom.symbols}
    offset = {
        monomial: coefficient for monomial, coefficient in remainder.items() if indexed_atoms.isdisjoint(monomial)
    }
    ratio = divide_exactly(subtract_polynomials(remainder, offset), potential) if potential else None
    return AffineRecurrence(potential, ratio, offset) if ratio and ratio != {(): 1} else None


@cache
def match_geometric_recurrence(universal: Term) -> tuple[Polynomial, Polynomial] | None:
    """Returns F(k) and r(k) for a `universal` F(k + 1) <= F(k) r(k) with r != 1, or None.

    F may have a constant term, as f(x(k)) - f* has.
    """
    if not (affine := match_affine_recurrence(universal)):
        return None
    potential, ratio, constant = affine
    offset = divide_exactly(constant, subtract_polynomials(ratio, {(): 1}))
    return (
        None
        if offset is None or ROUND_INDEX in make_polynomial_term(offset).symbols
        else (add_polynomials([potential, offset]), ratio)
    )


def _get_recurrence(universal: Term) -> Polynomial:
    """Returns the polynomial of the conclusion of `universal`, or 0 if that is no scalar equality or inequality."""
    conclusion = normalize_term(get_disjuncts(open_universal(universal))[-1]) if universal.op == "forall" else universal
    return expand_term(get_left_side(conclusion)) if is_scalar_literal(conclusion, "ge", "gt", "eq") else {}


def _shift_back(polynomial: Polynomial) -> Polynomial:
    """Returns `polynomial` at k - 1."""
    return expand_term(substitute_symbols(make_polynomial_term(polynomial), {ROUND_INDEX: ROUND_INDEX - 1}))


def _select_latest_terms(polynomial: Polynomial) -> Polynomial:
    """Returns the terms of `polynomial` with the latest value of a sequence that also occurs at an earlier index."""
    offsets_by_head: dict[Term | str, dict[Term, Rational]] = {}
    for atom in (nested for outer in get_atoms(polynomial) for nested in collect_atoms(outer)):
        for index in get_limits(atom)[1:] if atom.op in ("sum", "prod") else get_indices(atom):
            if (form := match_linear(index, ROUND_INDEX)) and form.slope == 1 and form.offset.keys() <= {()}:
                offsets_by_head.setdefault(get_atom_head(atom), {})[atom] = form.offset.get((), 0)
    latest_atoms = {
        atom
        for offsets in offsets_by_head.values()
        for atom, offset in offsets.items()
        if offset == max(offsets.values()) > min(offsets.values())
    }

    def is_latest_term(monomial: Monomial) -> bool:
        if all(latest_atoms.isdisjoint(collect_atoms(atom)) for atom in monomial):
            return False
        # A term that does not also occur at the previous index belongs to R.
        previous = set(get_atoms(_shift_back({tuple(atom for atom in monomial if atom.args and atom.op != "div"): 1})))
        return any(previous <= set(other) for other in polynomial if other != monomial)

    return {monomial: coefficient for monomial, coefficient in polynomial.items() if is_latest_term(monomial)}
