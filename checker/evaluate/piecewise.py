"""Proves that a formula holds for all values, if each of its cases is a quadratic inequality over a polyhedron.

Integers, and atoms such as exp(x), are relaxed to arbitrary reals, and strict constraints to weak ones. So True is a
proof, and False means only that none was found.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction

from checker.kernel.normal import expand_term, negate_formula, normalize_term
from checker.kernel.polynomials import (
    Polynomial,
    add_polynomials,
    get_term_key,
    make_constant_polynomial,
    multiply_polynomials,
    scale_polynomial,
)
from checker.kernel.terms import FALSE, TRUE, Term, join_terms, make_op
from checker.logic.binders import open_binder
from checker.logic.destructors import get_disjuncts
from checker.logic.traversal import Rewrite, find_subterms, rewrite_top_down

MAX_STEPS = 4000
STEP_COST = 20  # in the evaluator's operations

# The literal `p op 0` compares these multiples of p with 0.
_LITERAL_SIGNS = frozendict(ge=(1,), gt=(1,), eq=(1, -1), ne=(1, -1))


def is_valid(formula: Term, charge: Callable[[int], None]) -> bool:
    """Returns True only if `formula` holds for all values of its symbols. `charge` receives the cost of each step."""
    return _ValidityProver(charge).prove_formula(normalize_term(formula))


class _ValidityProver:
    """One search of at most `MAX_STEPS` steps."""

    def __init__(self, charge: Callable[[int], None]) -> None:
        self._charge = charge
        self._step_count = 0

    def _take_step(self) -> bool:
        """Counts one step, and returns whether it is within the limit."""
        self._step_count += 1
        self._charge(STEP_COST)
        return self._step_count <= MAX_STEPS

    def prove_formula(self, formula: Term) -> bool:
        """Returns whether the normal `formula` is proved: by cases, until it is a clause of literals."""
        if formula in (TRUE, FALSE) or not self._take_step():
            return formula is TRUE
        disjuncts = get_disjuncts(formula)
        for index, disjunct in enumerate(disjuncts):
            if disjunct.op == "and":
                return self._prove_each_case(disjuncts, index, disjunct.args)
            if disjunct.op == "forall":
                _, body = open_binder(disjunct, f"?any{self._step_count}")
                return self._prove_each_case(disjuncts, index, [body])
        if conditionals := [subterm for subterm in find_subterms(formula, "if", "max") if not subterm.loose]:
            return self._split_conditional(formula, min(conditionals, key=lambda term: (term.depth, term.key)))
        return self._prove_clause(disjuncts)

    def _prove_each_case(self, disjuncts: Sequence[Term], index: int, cases: Sequence[Term]) -> bool:
        """Returns whether the disjunction of `disjuncts` is proved with each of `cases` at `index`."""
        before, after = disjuncts[:index], disjuncts[index + 1 :]
        return all(
            self.prove_formula(normalize_term(join_terms("or", [*before, case, *after], FALSE))) for case in cases
        )

    def _split_conditional(self, formula: Term, conditional: Term) -> bool:
        """Returns whether `formula` is proved for both branches of its subterm `conditional`: an `if` or a `max`."""
        test = conditional.args[0] if conditional.op == "if" else normalize_term(make_op("ge", *conditional.args))
        true_case = make_op("or", negate_formula(test), _resolve_conditional(formula, conditional, True))
        false_case = make_op("or", test, _resolve_conditional(formula, conditional, False))
        return all(self.prove_formula(normalize_term(case)) for case in (true_case, false_case))

    def _prove_clause(self, disjuncts: Sequence[Term]) -> bool:
        """Returns whether the negations of the linear `disjuncts` are infeasible, or imply a quadratic one."""
        literals = [(part.op, expand_term(part.args[0])) for part in disjuncts if part.op in _LITERAL_SIGNS]
        constraints = [
            scale_polynomial(polynomial, -sign)
            for op, polynomial in literals
            if op != "eq" and _get_degree(polynomial) <= 1
            for sign in _LITERAL_SIGNS[op]
        ]
        if self._prove_nonnegative(make_constant_polynomial(-1), constraints, False):
            return True
        return any(
            all(
                self._prove_nonnegative(scale_polynomial(polynomial, sign), constraints, op == "gt")
                for sign in _LITERAL_SIGNS[op]
            )
            for op, polynomial in literals
            if op != "ne" and _get_degree(polynomial) <= 2
        )

    def _prove_nonnegative(self, quadratic: Polynomial, constraints: Sequence[Polynomial], is_strict: bool) -> bool:
        """Returns whether `quadratic` >= 0 (> 0 if `is_strict`) is proved wherever the linear `constraints` are >= 0.

        Along one variable, the infimum is on a constraint, at the vertex of the parabola, or at infinity.
        """
        if any(constraint.keys() == {()} and constraint[()] < 0 for constraint in constraints):
            return True
        variables = {atom for polynomial in (quadratic, *constraints) for monomial in polynomial for atom in monomial}
        if not variables:
            value = quadratic.get((), 0)
            return value > 0 if is_strict else value >= 0
        if not self._take_step():
            return False
        variable = min(variables, key=get_term_key)
        _, slope, leading = split_by_degree(quadratic, variable)
        curvature = leading.get((), 0)
        independent_constraints = [constraint for constraint in constraints if (variable,) not in constraint]
        for direction in (1, -1):
            is_unbounded = all(direction * constraint.get((variable,), 0) >= 0 for constraint in constraints)
            if curvature <= 0 and is_unbounded:
                final_slope = make_constant_polynomial(-1) if curvature else scale_polynomial(slope, direction)
                if not self._prove_nonnegative(final_slope, independent_constraints, False):
                    return False
        candidates = [
            _solve_linear_equation(constraint, variable) for constraint in constraints if (variable,) in constraint
        ]
        if curvature > 0:
            candidates.append(scale_polynomial(slope, -1 / Fraction(2 * curvature)))
        elif not candidates:
            candidates.append(make_constant_polynomial(0))
        return all(
            self._prove_nonnegative(
                _substitute_variable(quadratic, variable, candidate),
                [_substitute_variable(constraint, variable, candidate) for constraint in constraints],
                is_strict,
            )
            for candidate in candidates
        )


def _get_degree(polynomial: Polynomial) -> int:
    return max(map(len, polynomial), default=0)


def split_by_degree(polynomial: Polynomial, variable: Term) -> list[Polynomial]:
    """Returns the coefficients of `variable`^0, ^1 and ^2 in `polynomial`, which has no higher power of it."""
    coefficients: list[Polynomial] = [{}, {}, {}]
    for monomial, coefficient in polynomial.items():
        cofactor = tuple(atom for atom in monomial if atom is not variable)
        coefficients[monomial.count(variable)][cofactor] = coefficient
    return coefficients


def _solve_linear_equation(linear: Polynomial, variable: Term) -> Polynomial:
    """Returns the value of `variable` at which the polynomial `linear` is 0."""
    offset, _, _ = split_by_degree(linear, variable)
    return scale_polynomial(offset, -1 / Fraction(linear[(variable,)]))


def _substitute_variable(quadratic: Polynomial, variable: Term, value: Polynomial) -> Polynomial:
    """Returns `quadratic` with `value` in place of `variable`, by Horner's rule."""
    offset, slope, leading = split_by_degree(quadratic, variable)
    if not slope and not leading:
        return offset
    cofactor = add_polynomials([slope, multiply_polynomials(value, leading)])
    return add_polynomials([offset, multiply_polynomials(value, cofactor)])


def _resolve_conditional(formula: Term, conditional: Term, takes_first: bool) -> Term:
    """Returns `formula` with the first branch of `conditional` in its place if `takes_first`, and otherwise the second.

    The branches of a `max` are its operands. Every `if` with the same test is resolved too.
    """

    def resolve_subterm(subterm: Term, recurse: Rewrite) -> Term | None:
        if subterm is conditional or (subterm.op == conditional.op == "if" and subterm.args[0] is conditional.args[0]):
            first, second = subterm.args[-2:]
            return recurse(first if takes_first else second)
        return None

    return rewrite_top_down(formula, resolve_subterm)
