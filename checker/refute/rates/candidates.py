"""The search for a counterexample to a rate: parameters, then iterates, then functions."""

from collections.abc import Iterator, Sequence
from itertools import islice

from checker.evaluate import Witness, make_value_literal
from checker.kernel.errors import SizeLimitError
from checker.kernel.normal import expand_term
from checker.kernel.operators import DERIVATIVE_OPERATORS
from checker.kernel.sorts import VECTOR
from checker.kernel.terms import Term, abstract_symbols, make_op, make_symbol, substitute_spaces
from checker.logic.polynomials import get_atoms
from checker.logic.traversal import has_operator
from checker.refute.constraints import collect_symbols, find_named_spaces, is_random_symbol
from checker.refute.rates.gram import GramProgram
from checker.refute.rates.problem import RateProblem, UnsupportedConstraintError, has_rate_form, iter_problems
from checker.refute.rates.splines import SplineFit
from checker.refute.templates.structures import is_structure_symbol
from checker.refute.tracing import LOGGER
from checker.theories.gradients import make_gradient_symbol

MAX_PARAMETER_SAMPLES = 3


def iter_rate_candidates(constraints: Sequence[Term]) -> Iterator[Witness]:
    """Yields unconfirmed witnesses for `constraints`, if they have the form of a rate.

    One that lacks a vector or a sequence must be completed.
    """
    spaces = frozenset[str]().union(*map(find_named_spaces, constraints))
    if len(spaces) != 1:
        yield from _iter_plain_candidates(constraints)
        return
    [space] = spaces
    to_plain, to_named = frozendict({space: ""}), frozendict({"": space})
    sizes = set(collect_symbols(constraint for constraint in constraints if constraint.op == "has_dimension"))
    plain = [substitute_spaces(constraint, to_plain) for constraint in constraints if not constraint.symbols <= sizes]
    for witness in _iter_plain_candidates(plain):
        values = {
            substitute_spaces(symbol, to_named): substitute_spaces(value, to_named)
            for symbol, value in witness.values.items()
        }
        yield Witness(witness.dimension, values, dimensions={space: witness.dimension})


def _iter_plain_candidates(constraints: Sequence[Term]) -> Iterator[Witness]:
    """Implements `iter_rate_candidates` for `constraints` in the plain space."""
    if any(map(_is_unsupported, constraints)) or not has_rate_form(constraints):
        return
    try:
        for parameters, problem in islice(iter_problems(constraints), MAX_PARAMETER_SAMPLES):
            LOGGER.debug("  Gram matrix at the parameters %s", parameters)
            for witness in _solve_problem(problem):
                yield Witness(witness.dimension, {**parameters, **witness.values})
    except UnsupportedConstraintError, SizeLimitError:
        LOGGER.debug("  Gram matrix: a constraint has an unsupported form or exceeds a limit")


def _is_unsupported(constraint: Term) -> bool:
    """Returns whether `constraint` says something that a Gram matrix of plain vectors does not determine."""
    return (
        bool(find_named_spaces(constraint))
        or has_operator(constraint, "basis", *DERIVATIVE_OPERATORS, "has_derivative")
        or any(is_random_symbol(symbol) or is_structure_symbol(symbol) for symbol in constraint.symbols)
    )


def _solve_problem(problem: RateProblem) -> Iterator[Witness]:
    """Yields candidates for `problem`: on the line if its Gram matrix can have rank 1, and otherwise in the plane."""
    program = GramProgram(problem)
    solution = program.solve_relaxation()
    if not solution:
        return
    coordinates = program.find_coordinates(solution)
    if coordinates is None:
        if quadratics := _make_extremal_quadratics(problem):
            yield Witness(2, quadratics)
        return
    equalities = [term for term in problem.equalities if not problem.is_exact]
    inexact = {atom for term in equalities for atom in get_atoms(expand_term(term))}
    for points in program.iter_rounded_points(coordinates):
        witness = SplineFit(problem, points).find_witness()
        LOGGER.debug("      spline fit: %s", "feasible" if witness else "infeasible")
        if witness:
            yield Witness(1, {key: value for key, value in witness.values.items() if key not in inexact})


def _make_extremal_quadratics(problem: RateProblem) -> dict[Term, Term]:
    """Returns, for each smooth function of `problem` and its gradient, the planar quadratic with both its limits."""
    argument, values = make_symbol("p", VECTOR), {}
    for function, (lower, upper) in problem.compute_curvature_ranges().items():
        gradient = make_value_literal([[lower, 0], [0, upper]]) * argument
        values[function] = abstract_symbols([argument], make_op("inner", argument, gradient) / 2)
        values[make_gradient_symbol(function)] = abstract_symbols([argument], gradient)
    return values
