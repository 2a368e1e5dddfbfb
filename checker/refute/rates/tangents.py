"""The forms of facts about functions that rates use. The prover shares them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.polynomials import make_polynomial_term
from checker.kernel.sorts import BOOL, REAL, VECTOR, Arrow, is_vector
from checker.kernel.terms import ZERO, Term, iter_subterms, join_terms, make_op, make_symbol
from checker.logic.destructors import get_head, is_symbol_application
from checker.logic.polynomials import split_by_atom
from checker.theories.gradients import make_gradient_symbol, match_gradient

BASE, TARGET = make_symbol("base#rate", VECTOR), make_symbol("target#rate", VECTOR)
REAL_FUNCTION = Arrow((VECTOR,), REAL)


class TangentGap(NamedTuple):
    """The distance at TARGET from its tangent at BASE, of Σ `weights`[f] f plus `curvature`/2 times the squared norm.

    It is nonnegative for all BASE and TARGET exactly if that function is convex, with the gradients as subgradients.
    """

    weights: dict[Term, Term]
    curvature: Term


def get_function(application: Term) -> Term:
    """Returns the function symbol of `application`; for a gradient, that of its function."""
    return match_gradient(get_head(application)) or get_head(application)


def get_applications(*terms: Term) -> list[Term]:
    """Returns the subterms of `terms` that apply a declared function."""
    return list(filter(is_symbol_application, iter_subterms(*terms)))


def make_tangent_gap(function: Term) -> Term:
    """Returns the distance of `function` at TARGET from its tangent at BASE."""
    return function(TARGET) - function(BASE) - make_op("inner", make_gradient_symbol(function)(BASE), TARGET - BASE)


def match_tangent_gap(term: Term) -> TangentGap | None:
    """Returns the normal scalar `term` as a tangent gap, or None."""
    polynomial = expand_term(term)

    def get_coefficient(atom: Term) -> Term:
        return make_polynomial_term(split_by_atom(polynomial, atom)[0])

    functions = dict.fromkeys(map(get_function, get_applications(term)))
    weights = {function: get_coefficient(function(TARGET)) for function in functions if function.sort == REAL_FUNCTION}
    half_curvature, step = get_coefficient(make_op("inner", TARGET, TARGET)), TARGET - BASE
    gaps = [weight * make_tangent_gap(function) for function, weight in weights.items()]
    if expand_term(join_terms("add", gaps, ZERO) + half_curvature * make_op("inner", step, step)) != polynomial:
        return None
    return TangentGap(weights, normalize_term(half_curvature * 2))


def collect_points(literals: Iterable[Term], universals: Sequence[Term]) -> dict[Term, dict[Term, None]]:
    """Returns, for each function, the vectors at which the formulas `literals` and `universals` apply it.

    Functions that one universal relates at all points share their points.
    """
    points: dict[Term, dict[Term, None]] = {}
    for application in get_applications(*literals, *universals):
        arguments = [point for point in application.args[1:] if is_vector(point.sort) and not point.loose]
        points.setdefault(get_function(application), {}).update(dict.fromkeys(arguments))
    for universal in universals:
        related = [get_function(term) for term in get_applications(universal) if term.loose and term.sort != BOOL]
        points |= dict.fromkeys(related, {point: None for function in related for point in points[function]})
    return points
