"""Fixes the parameters of a query, so that its constraints become linear in inner products and function values."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.operators import RELATIONS
from checker.kernel.polynomials import make_polynomial_term
from checker.kernel.sorts import INT, NAT, SCALARS, VECTOR, Arrow
from checker.kernel.terms import (
    FALSE,
    TRUE,
    ZERO,
    Term,
    iter_subterms,
    join_terms,
    make_number,
    make_op,
    substitute_symbols,
)
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_bound_sort, get_conjuncts, get_disjuncts, get_head
from checker.logic.polynomials import get_atoms
from checker.logic.traversal import has_operator, rewrite_bottom_up
from checker.refute.constraints import collect_symbols
from checker.refute.rates.tangents import (
    BASE,
    REAL_FUNCTION,
    TARGET,
    TangentGap,
    collect_points,
    get_applications,
    get_function,
    match_tangent_gap,
)
from checker.theories.sets import SET, match_projection

_PARAMETER_VALUES = (
    1,
    1,
    1,
    2,
    2,
    3,
    4,
    Fraction(1, 2),
    Fraction(1, 2),
    Fraction(1, 4),
    Fraction(3, 2),
    Fraction(1, 10),
)
_PARAMETER_TRIALS = 400
_ROOT_DENOMINATOR = 1000
_MAX_ITERATIONS = 6
_SEQUENCE_SORTS = (Arrow((INT,), VECTOR), Arrow((NAT,), VECTOR))


class UnsupportedConstraintError(Exception):
    """A constraint has none of the forms that `RateProblem` represents."""


class PointwiseConstraint(NamedTuple):
    """`term` is nonnegative for every value of TARGET that is in all of `sets`."""

    term: Term
    sets: tuple[Term, ...]


@dataclass
class RateProblem:
    """Constraints with numbers for coefficients. Each scalar term is linear in inner products and other atoms."""

    inequalities: dict[Term, bool] = field(default_factory=dict)  # nonnegative terms, and whether each is strict
    equalities: list[Term] = field(default_factory=list)  # scalars and vectors that are 0
    gaps: list[TangentGap] = field(default_factory=list)  # nonnegative everywhere
    pointwise: list[PointwiseConstraint] = field(default_factory=list)
    members: dict[Term, list[Term]] = field(default_factory=dict)  # of each set
    points: dict[Term, dict[Term, None]] = field(default_factory=dict)  # of each function and set

    is_exact: bool = True  # false if roots were rounded, or recurrences were cut off

    @property
    def all_points(self) -> list[Term]:
        return list(dict.fromkeys(point for points in self.points.values() for point in points))

    def compute_curvature_ranges(self) -> dict[Term, tuple[Fraction, Fraction]]:
        """Returns the least and the greatest curvature of each function for which `gaps` give both."""
        limits: dict[Term, tuple[list[Fraction], list[Fraction]]] = {}
        for weights, curvature in self.gaps:
            if len(weights) == 1:
                [(function, weight)] = weights.items()
                limits.setdefault(function, ([], []))[weight.data < 0].append(-Fraction(curvature.data) / weight.data)
        return {function: (max(lower), min(upper)) for function, (lower, upper) in limits.items() if lower and upper}

    def add_formula(self, formula: Term) -> None:
        """Adds the normal `formula`. Raises `UnsupportedConstraintError` if it has no supported form."""
        for part in get_conjuncts(formula):
            if part.op in ("ge", "gt"):
                self.inequalities[_square_norms(part.args[0])] = part.op == "gt"
                for maximum in iter_subterms(part):
                    if maximum.op == "max":
                        self.inequalities |= {normalize_term(maximum - operand): False for operand in maximum.args}
            elif part.op == "eq":
                self.equalities.append(part.args[0])
            elif part.op == "apply" and get_head(part).sort == SET:
                self.members.setdefault(get_head(part), []).append(part.args[1])
            elif _is_vector_universal(part):
                self._add_universal(part)
            elif part is not TRUE:
                raise UnsupportedConstraintError

    def add_projections(self, formulas: Sequence[Term]) -> None:
        """Adds the conditions that characterize each closed application of a projection in `formulas`."""
        for image in get_applications(*formulas):
            if not image.loose and (name := match_projection(get_head(image))):
                self.members.setdefault(name, []).append(image)
                self.points.setdefault(name, {})[image] = None
                angle = make_op("inner", image - image.args[1], TARGET - image)
                self.pointwise.append(PointwiseConstraint(normalize_term(angle), (name,)))

    def _add_universal(self, universal: Term) -> None:
        """Adds the normal formula `universal` about all vectors."""
        if any(match_projection(get_head(term)) for term in get_applications(universal)):
            return  # every set is an interval, with its projection
        for position, part in enumerate(_open_universal(universal, TARGET)):
            *guards, conclusion = get_disjuncts(part)
            memberships = [normalize_term(make_op("not", guard)) for guard in guards]
            if conclusion.op == "ge" and all(term.op == "apply" and term.args[1:] == (TARGET,) for term in memberships):
                sets = tuple(map(get_head, memberships))
                self.pointwise.append(PointwiseConstraint(_square_norms(conclusion.args[0]), sets))
            elif _is_vector_universal(part):
                swapped = _open_universal(_open_universal(universal, BASE)[position], TARGET)
                for pair in zip(_open_universal(part, BASE), swapped, strict=True):
                    gaps = [match_tangent_gap(literal.args[0]) for literal in pair if literal.op == "ge"]
                    gap = next(filter(None, gaps), None)
                    if not gap or any(term.op != "number" for term in (gap.curvature, *gap.weights.values())):
                        raise UnsupportedConstraintError
                    self.gaps.append(gap)
            else:
                raise UnsupportedConstraintError


def _is_vector_universal(formula: Term) -> bool:
    return formula.op == "forall" and get_bound_sort(formula) == VECTOR


def _open_universal(universal: Term, variable: Term) -> tuple[Term, ...]:
    return get_conjuncts(normalize_term(instantiate_binder(universal, variable)))


def _square_norms(term: Term) -> Term:
    """Returns A² - B² if `term` is A - B for positive multiples of norms or of 1, and otherwise `term`."""
    polynomial = expand_term(term)
    if len(polynomial) > 2 or not polynomial or not all(atom.op == "norm" for atom in get_atoms(polynomial)):
        return term
    squares = [
        make_op("pow", make_polynomial_term({monomial: 1}), 2) * (value * max(value, -value))
        for monomial, value in polynomial.items()
    ]
    return normalize_term(join_terms("add", squares, ZERO))


def _has_vector(term: Term) -> bool:
    return any(subterm.sort == VECTOR for subterm in iter_subterms(term))


def _find_parameters(constraints: Sequence[Term]) -> list[Term]:
    """Returns the scalar symbols of the normal `constraints`, except those that only occur as summands by vectors."""
    parameters: set[Term] = set()
    for relation in iter_subterms(*constraints):
        if relation.op in RELATIONS:
            for monomial in expand_term(relation.args[0]):
                if len(monomial) != 1 or monomial[0].op != "symbol" or not _has_vector(relation):
                    parameters.update(*(atom.symbols for atom in monomial))
    return [symbol for symbol in collect_symbols(constraints) if symbol in parameters and symbol.sort in SCALARS]


def _approximate_roots(formula: Term) -> Term:
    """Returns the normal form of `formula`, with a nearby rational number in place of each root of a number."""

    def round_root(term: Term) -> Term:
        if term.op == "sqrt" and (radicand := normalize_term(term.args[0])).op == "number" and radicand.data > 0:
            return make_number(Fraction(radicand.data**0.5).limit_denominator(_ROOT_DENOMINATOR))
        return term

    return normalize_term(rewrite_bottom_up(formula, round_root) if has_operator(formula, "sqrt") else formula)


def _unroll_recurrences(formulas: Sequence[Term]) -> list[Term]:
    """Returns the normal `formulas`, with those about all integers instantiated below the greatest literal index."""
    indices = [term.args[1].data for term in get_applications(*formulas) if term.args[1].op == "number"]
    if (last_index := max(indices, default=0)) > _MAX_ITERATIONS:
        raise UnsupportedConstraintError
    instances = []
    for formula in formulas:
        if formula.op == "forall" and get_bound_sort(formula) == INT:
            instances += [instantiate_binder(formula, make_number(index)) for index in range(last_index)]
        else:
            instances.append(formula)
    return list(map(normalize_term, instances))


def has_rate_form(constraints: Sequence[Term]) -> bool:
    """Returns whether `constraints` apply a real function, and otherwise only gradients, sets and sequences."""
    sorts = {get_function(term).sort for term in get_applications(*constraints) if not match_projection(get_head(term))}
    return REAL_FUNCTION in sorts and sorts <= {REAL_FUNCTION, SET, *_SEQUENCE_SORTS}


def iter_problems(constraints: Sequence[Term]) -> Iterator[tuple[Mapping[Term, Term], RateProblem]]:
    """Yields distinct rational values for the parameters of `constraints`, each with the problem that remains."""
    formulas = [part for constraint in constraints for part in get_conjuncts(normalize_term(constraint))]
    parameters, generator = _find_parameters(formulas), random.Random(0)
    bounds = [formula for formula in formulas if formula.symbols <= set(parameters)]
    choices = [
        [value for value in _PARAMETER_VALUES if symbol.sort != INT or value.denominator == 1] for symbol in parameters
    ]
    for numbers in dict.fromkeys(tuple(map(generator.choice, choices)) for _ in range(_PARAMETER_TRIALS)):
        values = dict(zip(parameters, map(make_number, numbers), strict=True))
        if not all(_approximate_roots(substitute_symbols(bound, values)) is TRUE for bound in bounds):
            continue
        instances = [normalize_term(substitute_symbols(formula, values)) for formula in formulas]
        if FALSE in instances:
            continue
        exact_instances, instances = instances, _unroll_recurrences(list(map(_approximate_roots, instances)))
        problem = RateProblem(is_exact=instances == exact_instances)
        for instance in instances:
            problem.add_formula(instance)
        problem.points = collect_points(instances, list(filter(_is_vector_universal, instances)))
        problem.add_projections(instances)
        yield values, problem
