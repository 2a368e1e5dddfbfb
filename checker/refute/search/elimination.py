"""Gaussian elimination on ground constraints, for templates whose equations share many unknowns.

Means, measurability and matrix products give such equations. Solving each of them alone soon meets a cycle.
"""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache

from checker.evaluate import UndecidedError
from checker.evaluate.piecewise import split_by_degree
from checker.kernel.errors import SizeLimitError
from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.operators import is_natural_literal
from checker.kernel.polynomials import Polynomial, get_term_key, make_polynomial_term, scale_polynomial
from checker.kernel.sorts import INT
from checker.kernel.terms import FALSE, Term, make_op, substitute_symbols
from checker.logic.polynomials import get_atoms, remove_factors
from checker.refute.constraints import is_random_symbol
from checker.refute.search.system import ConstraintSystem, Quadratic, make_nearest_root, make_parameter
from checker.refute.templates.cells import CELLS
from checker.refute.templates.trees import BRANCH_PROBABILITY

MAX_MONOMIALS = 600  # by the estimate of `_estimate_size`
MAX_EXPONENT = 8
MONOMIAL_WORK = 2
GENERIC_DENOMINATOR = 1009  # of the coordinates of the point at which a redundant equation is recognised


class EliminatedSystem(ConstraintSystem):
    """A system that substitutes the solutions of earlier equations into each equation before it solves that.

    `is_infeasible` says that a constraint is false after the substitution. `work` is the cost of the construction.
    """

    def __init__(self, constraints: Sequence[Term]) -> None:
        self.work = 0
        self.is_infeasible = False
        self._solutions: dict[Term, Term] = {}  # those definitions that are substituted; none mentions a key
        self._bounded = {side for bound in constraints if bound.op in ("lt", "le", "gt", "ge") for side in bound.args}
        super().__init__(constraints)

    def solve_equations(self, equations: Sequence[Term]) -> None:
        """Solves `equations`: first assignments, then those that are linear in an unknown, and then the rest."""
        for unknown in self.unknowns:
            if unknown in CELLS and CELLS[unknown].source is BRANCH_PROBABILITY:
                self.definitions[unknown] = _make_probability(make_parameter(unknown))
        pending = []
        for equation in sorted(equations, key=lambda equation: equation.depth > 1):
            if not self._solve_assignment(equation):
                pending.append(equation)
        self._solutions = _close_definitions({unknown: self.definitions[unknown] for unknown in self.solved_unknowns})
        pending_count = math.inf
        while len(pending) < pending_count:
            pending_count = len(pending)
            pending = [equation for equation in pending if not self._eliminate_unknown(equation)]
        self.is_infeasible |= any(map(self._is_false, self.constraints))
        for equation in () if self.is_infeasible else pending:
            if not self._is_redundant(equation) and not self._solve_for_root(equation):
                self._solve_nonlinear(equation)

    def _enforce_bound(self, inequality: Term) -> None:
        """Also raises an unknown until its square is an upper bound, as that of a variance is."""
        smaller, larger = inequality.args if inequality.op in ("le", "lt") else reversed(inequality.args)
        if inequality.op in ("le", "ge") and larger.op == "pow" and larger.args[1].data == 2:
            root = make_op("sqrt", make_op("max", smaller, 0))
            super()._enforce_bound(make_op("ge", larger.args[0], root))
        else:
            super()._enforce_bound(inequality)

    def _substitute_solutions(self, term: Term) -> Term | None:
        """Returns `term` in the unknowns that have no solution, or None if that is too large to expand."""
        substituted = substitute_symbols(term, self._solutions)
        size = _estimate_size(substituted)
        if size > MAX_MONOMIALS:
            return None
        self.work += MONOMIAL_WORK * size
        return substituted

    def _is_false(self, constraint: Term) -> bool:
        """Returns whether `constraint` is false for all values of the unknowns that have no solution."""
        if constraint.op in ("and", "or"):
            return (any if constraint.op == "and" else all)(map(self._is_false, constraint.args))
        if constraint.op in ("ne", "lt", "gt") and (substituted := self._substitute_solutions(constraint)):
            with suppress(SizeLimitError):
                return normalize_term(substituted) is FALSE
        return False

    def _expand_equation(self, equation: Term) -> Polynomial | None:
        """Returns the difference of the sides of `equation` without a common factor, or None if it is too large."""
        difference = self._substitute_solutions(equation.args[0] - equation.args[1])
        try:
            polynomial = expand_term(difference) if difference else None
        except SizeLimitError:
            return None
        if not polynomial or len(polynomial) == 1:
            return polynomial
        for atom in next(iter(polynomial)):
            if all(atom in monomial for monomial in polynomial):
                polynomial = {remove_factors(monomial, atom): value for monomial, value in polynomial.items()}
        return polynomial

    def _find_targets(self, polynomial: Polynomial, max_degree: int) -> list[Term]:
        """Returns the real unknowns that have at most `max_degree` in `polynomial`, the least restricted first."""
        atoms = get_atoms(polynomial)
        nested = {unknown for atom in atoms if atom.op != "symbol" for unknown in atom.symbols}
        excess = {atom for monomial in polynomial for atom in monomial if monomial.count(atom) > max_degree}
        targets = [atom for atom in atoms if atom.op == "symbol" and atom.sort != INT]

        def get_rank(unknown: Term) -> tuple[bool, bool, int]:
            is_random = unknown in CELLS and is_random_symbol(CELLS[unknown].source)
            return unknown in self._bounded, not is_random, get_term_key(unknown)

        return sorted(set(targets) - nested - excess - self.solved_unknowns, key=get_rank)

    def _eliminate_unknown(self, equation: Term) -> bool:
        """Solves `equation` for an unknown with a numeric coefficient. Returns whether that or nothing was needed."""
        polynomial = self._expand_equation(equation)
        if polynomial is None:
            return False
        if polynomial.keys() <= {()}:
            self.is_infeasible |= bool(polynomial)
            self.implied_constraints.add(equation)
            return True
        coupled = {atom for monomial in polynomial if len(monomial) > 1 for atom in monomial}
        targets = self._find_targets(polynomial, 1)
        for unknown in targets:
            if unknown in coupled or (unknown in self._bounded and targets[0] not in self._bounded):
                continue
            rest = {monomial: value for monomial, value in polynomial.items() if monomial != (unknown,)}
            value = make_polynomial_term(scale_polynomial(rest, -1 / Fraction(polynomial[unknown,])))
            self._define_unknown(unknown, value)
            self.implied_constraints.add(equation)
            replacement = {unknown: value}
            self._solutions = {key: substitute_symbols(term, replacement) for key, term in self._solutions.items()}
            self._solutions[unknown] = value
            return True
        return False

    def _solve_for_root(self, equation: Term) -> bool:
        """Solves `equation` for an unknown of degree 1 or 2 with any coefficients, and returns whether it could."""
        polynomial = self._expand_equation(equation) or {}
        for unknown in dict.fromkeys([*self._find_targets(polynomial, 1), *self._find_targets(polynomial, 2)]):
            coefficients = [make_polynomial_term(part) for part in split_by_degree(polynomial, unknown)]
            if self._can_define(unknown, *coefficients):
                self._define_unknown(unknown, make_nearest_root(Quadratic(unknown, *coefficients)))
                return True
        return False

    def _is_redundant(self, equation: Term) -> bool:
        """Returns whether `equation` follows from the definitions so far, as far as one generic point shows."""
        if len(self.solved_unknowns) == len(self._solutions):
            return False
        self.work += len(self.unknowns)
        point = {make_parameter(unknown): _get_generic_value(unknown) for unknown in self.unknowns}
        try:
            return self.make_evaluator(point).compute_value(equation) is True
        except UndecidedError, SizeLimitError:
            return False


def _get_generic_value(unknown: Term) -> int | Fraction:
    """Returns an arbitrary positive value for `unknown` that is the same in every process."""
    return 1 if unknown.sort == INT else Fraction(1 + unknown.key % (GENERIC_DENOMINATOR - 1), GENERIC_DENOMINATOR)


def _make_probability(parameter: Term) -> Term:
    """Returns a term that is `parameter` if that is strictly between 0 and 1, and otherwise a unit fraction."""
    is_inside = make_op("and", make_op("gt", parameter, 0), make_op("lt", parameter, 1))
    return make_op("if", is_inside, parameter, make_op("div", 1, make_op("abs", parameter) + 2))


def _close_definitions(definitions: Mapping[Term, Term]) -> dict[Term, Term]:
    """Returns the acyclic `definitions`, substituted into each other until none mentions a key."""

    @cache
    def close_definition(unknown: Term) -> Term:
        value = definitions[unknown]
        return substitute_symbols(
            value, {other: close_definition(other) for other in value.symbols & definitions.keys()}
        )

    return {unknown: close_definition(unknown) for unknown in definitions}


@cache
def _estimate_size(term: Term) -> int:
    """Returns a bound on the monomials of `term` and of each of its operands, up to just above `MAX_MONOMIALS`."""
    sizes = [_estimate_size(operand) for operand in term.args]
    if max(sizes, default=0) > MAX_MONOMIALS:
        return MAX_MONOMIALS + 1
    if term.op in ("mul", "div"):
        return math.prod(sizes if term.op == "mul" else sizes[:1])
    if term.op == "pow" and is_natural_literal(term.args[1]):
        return int(sizes[0] ** min(term.args[1].data, MAX_EXPONENT))
    return sum(sizes) if term.op in ("add", "neg", "ne", "lt", "gt") else 1
