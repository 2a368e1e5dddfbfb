"""Reparametrises ground constraints, so that most of them hold for all values of the parameters."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from checker.evaluate import Evaluator, Number, Witness
from checker.evaluate.evaluator import Value
from checker.evaluate.piecewise import split_by_degree
from checker.kernel.errors import SizeLimitError
from checker.kernel.normal import expand_term
from checker.kernel.polynomials import Polynomial, get_term_key, make_polynomial_term
from checker.kernel.sorts import INT, is_subsort
from checker.kernel.terms import ZERO, Term, join_terms, make_op, make_symbol
from checker.logic.destructors import get_conjuncts
from checker.logic.polynomials import get_atoms
from checker.refute.templates.cells import collect_cells

MAX_EXPANDED_DEPTH = 9  # a deeper equation is not expanded to a polynomial
MAX_SOLVED_ATOMS = 24  # of one equation, the atoms for which it is tried as a quadratic
EXACT_EVALUATION_LIMIT = 300_000
_INVERSE_FUNCTIONS = frozendict(exp="log", log="exp")


@cache
def make_parameter(unknown: Term) -> Term:
    """Returns the free parameter of `unknown`. The unknown equals it whenever that satisfies the constraints."""
    return make_symbol(f"{unknown.name}'", unknown.sort)


class ConstraintSystem:
    """The ground `constraints`, with acyclic `definitions` of their `unknowns` in terms of parameters.

    `free_unknowns` are those whose parameters occur in a definition. A *point* has one number for each of them.
    `implied_constraints` hold at every point.
    """

    def __init__(self, constraints: Sequence[Term]) -> None:
        self.constraints = constraints
        unknowns = set(collect_cells(constraints)).union(*[constraint.symbols for constraint in constraints])
        self.unknowns = sorted(unknowns, key=get_term_key)
        self.definitions = {unknown: make_parameter(unknown) for unknown in self.unknowns}
        self.implied_constraints: set[Term] = set()
        self.solved_unknowns: set[Term] = set()

        self.solve_equations([constraint for constraint in constraints if constraint.op == "eq"])
        for constraint in constraints:
            if constraint.op == "or":
                self._enforce_disjunction(constraint)
        for relations in (("lt", "gt"), ("le", "ge")):
            for constraint in constraints:
                if constraint.op in relations:
                    self._enforce_bound(constraint)

        used_symbols = frozenset[Term]().union(*[definition.symbols for definition in self.definitions.values()])
        self.free_unknowns = [unknown for unknown in self.unknowns if make_parameter(unknown) in used_symbols]

    def solve_equations(self, equations: Sequence[Term]) -> None:
        """Defines unknowns by `equations`. Each pass takes those that the simpler ones before it could not use."""
        for try_solving in (self._solve_assignment, self._solve_linear, self._solve_nonlinear):
            equations = [equation for equation in equations if not try_solving(equation)]

    def make_evaluator(self, parameter_values: Mapping[Term, Number]) -> Evaluator:
        """Returns an evaluator of terms in the unknowns, at these `parameter_values`."""
        return _DefinitionEvaluator(parameter_values, self.definitions)

    def compute_solution(self, point: Iterable[Number]) -> dict[Term, Number]:
        """Returns the exact value of each unknown at `point`. Raises `UndecidedError` past the evaluation limit."""
        evaluator = self.make_evaluator(dict(zip(map(make_parameter, self.free_unknowns), point, strict=True)))
        return {unknown: evaluator.compute_value(unknown) for unknown in self.unknowns}

    def _can_define(self, target: Term, *terms: Term) -> bool:
        """Returns whether `target` is an unsolved unknown on which `terms` do not depend, even indirectly."""
        if target.op != "symbol" or target in self.solved_unknowns:
            return False
        reachable = set[Term]().union(*[term.symbols for term in terms])
        stack = list(reachable)
        while stack and target not in reachable:
            if (definition := self.definitions.get(stack.pop())) is not None:
                stack += definition.symbols - reachable
                reachable |= definition.symbols
        return target not in reachable

    def _define_unknown(self, unknown: Term, value: Term) -> None:
        self.definitions[unknown] = value
        self.solved_unknowns.add(unknown)

    def _solve_assignment(self, equation: Term) -> bool:
        """Defines an unknown that is one side of `equation` by the other side, and returns whether it could."""
        for target, value in (equation.args, equation.args[::-1]):
            if is_subsort(value.sort, target.sort) and self._can_define(target, value):
                self.implied_constraints.add(equation)
                self._define_unknown(target, value)
                return True
        return False

    def _solve_linear(self, equation: Term) -> bool:
        """Solves `equation` for an unknown of degree 1 with a numeric coefficient, and returns whether it could."""
        for unknown, constant, linear, quadratic in _find_quadratics(equation):
            if quadratic is ZERO and linear.op == "number" and self._can_define(unknown, constant):
                self._define_unknown(unknown, -constant / linear)
                return True
        return False

    def _solve_nonlinear(self, equation: Term) -> bool:
        """Solves `equation` for an unknown under abs, exp or log, or of degree 1 or 2. Returns whether it could."""
        for side, value in (equation.args, equation.args[::-1]):
            if side.op == "abs":
                [operand] = side.args
                if operand.sort != INT and self._can_define(operand, value):
                    self._define_unknown(
                        operand, make_op("if", make_op("ge", make_parameter(operand), 0), value, -value)
                    )
                    return True
        if (inverted := _invert_transcendental(equation)) and self._solve_nonlinear(inverted):
            return True
        for polynomial in _find_quadratics(equation):
            if self._can_define(polynomial.unknown, polynomial.constant, polynomial.linear, polynomial.quadratic):
                self._define_unknown(polynomial.unknown, make_nearest_root(polynomial))
                return True
        return False

    def _enforce_disjunction(self, disjunction: Term) -> None:
        """Redefines the unknowns that the cases of `disjunction` assign.

        Those that every case assigns take the nearest case. Otherwise the last case applies if no other one holds.
        """
        cases = [_find_assignments(case) for case in disjunction.args]
        shared_unknowns = [unknown for unknown in cases[0] if all(unknown in case for case in cases)]
        values = [case[unknown] for case in cases for unknown in shared_unknowns]
        if shared_unknowns and all(self._can_define(unknown, *values) for unknown in shared_unknowns):
            for unknown, value in _select_nearest_case(shared_unknowns, cases).items():
                self._define_unknown(unknown, value)
            return
        other_cases = join_terms("or", disjunction.args[:-1], disjunction)
        for unknown, value in cases[-1].items():
            if self._can_define(unknown, value, other_cases):
                self.definitions[unknown] = make_op("if", other_cases, self.definitions[unknown], value)

    def _enforce_bound(self, inequality: Term) -> None:
        """Redefines an unknown that is one side of `inequality`, so that it satisfies the bound.

        It is clipped to a weak bound, where counterexamples tend to lie, and reflected by at most 1 at a strict one.
        """
        smaller = inequality.args[0] if inequality.op in ("le", "lt") else inequality.args[1]
        for unknown, bound in (inequality.args, inequality.args[::-1]):
            if not is_subsort(bound.sort, unknown.sort) or not self._can_define(unknown, bound):
                continue
            is_upper_bound, value = unknown is smaller, self.definitions[unknown]
            if inequality.op in ("le", "ge"):
                self.definitions[unknown] = make_op("min" if is_upper_bound else "max", value, bound)
            else:
                margin = make_op("if", make_op("eq", value, bound), 1, make_op("min", make_op("abs", value - bound), 1))
                is_within = make_op("lt" if is_upper_bound else "gt", value, bound)
                reflected = bound - margin if is_upper_bound else bound + margin
                self.definitions[unknown] = make_op("if", is_within, value, reflected)
            return


class _DefinitionEvaluator(Evaluator):
    """Evaluates each unknown by its entry in `definitions`, at the given `parameter_values`."""

    def __init__(self, parameter_values: Mapping[Term, Number], definitions: Mapping[Term, Term]) -> None:
        super().__init__(Witness(1, {}), EXACT_EVALUATION_LIMIT)
        self.cached_values.update(parameter_values)
        self._definitions = definitions

    def resolve_symbol(self, name: Term, *arguments: Value) -> Value:
        return self.compute_value(self._definitions[name])


class Quadratic(NamedTuple):
    """The equation `constant + linear * unknown + quadratic * unknown^2 = 0`."""

    unknown: Term
    constant: Term
    linear: Term
    quadratic: Term


@cache
def _find_quadratics(equation: Term) -> list[Quadratic]:
    """Returns `equation` as a polynomial in each real unknown of degree 1 or 2, with those of degree 1 first."""
    left, right = equation.args
    for side, other_side in ((left, right), (right, left)):
        if side.op == "sqrt":
            left, right = side.args[0], other_side * other_side
    polynomial = _expand_if_small(left - right, equation.depth)
    atoms = set(get_atoms(polynomial))
    nested_unknowns = {unknown for atom in atoms if atom.op != "symbol" for unknown in atom.symbols}
    quadratics = []
    for atom in sorted(atoms - nested_unknowns, key=get_term_key)[:MAX_SOLVED_ATOMS]:
        if atom.op == "symbol" and atom.sort != INT and all(monomial.count(atom) <= 2 for monomial in polynomial):
            quadratics.append(
                Quadratic(
                    atom, *[make_polynomial_term(coefficient) for coefficient in split_by_degree(polynomial, atom)]
                )
            )
    return sorted(quadratics, key=lambda entry: entry.quadratic is not ZERO)


def make_nearest_root(polynomial: Quadratic) -> Term:
    """Returns the root of `polynomial` that is nearest to the parameter of its unknown; the vertex if none is real."""
    unknown, constant, linear, quadratic = polynomial
    parameter = make_parameter(unknown)
    linear_root = -constant / linear
    if linear.op != "number":
        linear_root = make_op("if", make_op("eq", linear, 0), parameter, linear_root)
    if quadratic is ZERO:
        return linear_root
    vertex = -linear / (quadratic * 2)
    radius = make_op("sqrt", make_op("max", vertex * vertex - constant / quadratic, 0))
    root = make_op("if", make_op("ge", parameter, vertex), vertex + radius, vertex - radius)
    return root if quadratic.op == "number" else make_op("if", make_op("eq", quadratic, 0), linear_root, root)


def _invert_transcendental(equation: Term) -> Term | None:
    """Returns u = log(c) if `equation` is equivalent to exp(u) = c, u = exp(c) for log(u) = c, and otherwise None."""
    left, right = equation.args
    polynomial = _expand_if_small(left - right, equation.depth)
    match [monomial for monomial in polynomial if any(atom.symbols for atom in monomial)]:
        case [(atom,) as varying] if atom.op in _INVERSE_FUNCTIONS:
            constant_part = {monomial: value for monomial, value in polynomial.items() if monomial != varying}
            constant = -make_polynomial_term(constant_part) / polynomial[varying]
            return make_op("eq", atom.args[0], make_op(_INVERSE_FUNCTIONS[atom.op], constant))
    return None


def _expand_if_small(term: Term, depth: int) -> Polynomial:
    """Returns the polynomial of `term`, or the empty one if `depth` or a kernel limit says that it is too large."""
    if depth > MAX_EXPANDED_DEPTH:
        return {}
    try:
        return expand_term(term)
    except SizeLimitError:
        return {}


def _find_assignments(case: Term) -> dict[Term, Term]:
    """Returns the value of each unknown that is the left side of an equation among the conjuncts of `case`."""
    equations = [conjunct.args for conjunct in get_conjuncts(case) if conjunct.op == "eq"]
    return {left: right for left, right in equations if left.op == "symbol" and is_subsort(right.sort, left.sort)}


def _select_nearest_case(unknowns: Sequence[Term], cases: Sequence[Mapping[Term, Term]]) -> dict[Term, Term]:
    """Returns a term for each of `unknowns`: its value in that of `cases` nearest to the parameters in the 1-norm."""

    def make_distance(case: Mapping[Term, Term]) -> Term:
        return join_terms(
            "add", [make_op("abs", make_parameter(unknown) - case[unknown]) for unknown in unknowns], ZERO
        )

    first_case, *other_cases = cases
    nearest = {unknown: first_case[unknown] for unknown in unknowns}
    least_distance = make_distance(first_case)
    for case in other_cases:
        distance = make_distance(case)
        is_nearer = make_op("lt", distance, least_distance)
        nearest = {unknown: make_op("if", is_nearer, case[unknown], nearest[unknown]) for unknown in unknowns}
        least_distance = make_op("min", distance, least_distance)
    return nearest
