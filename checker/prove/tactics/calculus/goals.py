"""Goals of the form "a polynomial is nonnegative on a cell", and the recursive prover that applies methods to them.

A proof of a goal has as hypotheses only the bounds of its cell, and library lemmas.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from checker.kernel.normal import expand_term, negate_formula, normalize_term
from checker.kernel.polynomials import Polynomial, make_polynomial_term, match_constant_polynomial, scale_polynomial
from checker.kernel.rules import (
    Multiple,
    Product,
    Proof,
    assume_formula,
    combine_facts,
    discharge_negation,
)
from checker.kernel.terms import FALSE, TRUE, Rational, Term, make_number, substitute_symbols
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import TRUE_PROOF, discharge_premises, refute_by_negation
from checker.prove.core.formulas import get_left_side, make_literal
from checker.prove.tactics.calculus.cells import Bound, Cell, Interval

MAX_DEPTH = 48  # of nested goals
MAX_MONOMIALS = 160
_GOAL_WORK = 25
_MONOMIAL_WORK = 4


class Inequality(NamedTuple):
    """`proof` shows that `polynomial` is nonnegative or positive. For a constant, its conclusion is just true."""

    polynomial: Polynomial
    proof: Proof


class Goal(NamedTuple):
    """`polynomial` is nonnegative on `cell`; with `strict`, positive."""

    polynomial: Polynomial
    strict: bool
    cell: Cell

    @property
    def term(self) -> Term:
        return make_polynomial_term(self.polynomial)

    @property
    def formula(self) -> Term:
        return make_literal("gt" if self.strict else "ge", self.polynomial)


type Method = Callable[[InequalityProver, Goal], Proof | None]
type MethodSelector = Callable[[Goal], Iterable[Method]]


class InequalityProver:
    """Proves goals by the methods that `select_methods` yields, with the lemmas and the work budget of `branch`."""

    def __init__(self, branch: Branch, select_methods: MethodSelector) -> None:
        self.branch, self.context, self._select_methods = branch, branch.context, select_methods
        self._results: dict[tuple[Term, Cell], Proof | None] = {}
        self._cells: dict[Cell, Cell] = {}  # equal cells share their samples
        self._depth = 0

    def prove_inequality(self, polynomial: Polynomial, strict: bool, cell: Cell) -> Inequality | None:
        """Returns that `polynomial` is nonnegative on `cell` (positive, if `strict`), or None."""
        goal = Goal(polynomial, strict, cell)
        formula = goal.formula
        if formula in (TRUE, FALSE):
            return Inequality(polynomial, TRUE_PROOF) if formula is TRUE else None
        cell = cell.project_onto(formula.symbols)
        cell = self._cells.setdefault(cell, cell)
        if (formula, cell) not in self._results and self._depth < MAX_DEPTH and len(polynomial) <= MAX_MONOMIALS:
            self._results[formula, cell] = None  # a circular subgoal fails
            self._depth += 1
            try:
                self._results[formula, cell] = self._apply_methods(goal._replace(cell=cell))
            finally:
                self._depth -= 1
        proof = self._results.get((formula, cell))
        return Inequality(polynomial, proof) if proof else None

    def _apply_methods(self, goal: Goal) -> Proof | None:
        """Returns the first proof of `goal` that a method finds. A goal that fails at a sample is not tried."""
        self.context.budget.spend(_GOAL_WORK + _MONOMIAL_WORK * len(goal.polynomial))
        if not _holds_at_samples(goal):
            return None
        return next(filter(None, (method(self, goal) for method in self._select_methods(goal))), None)

    def prove_sign(self, polynomial: Polynomial, strict: bool, cell: Cell) -> tuple[int, Inequality] | None:
        """Returns a sign s, and that s `polynomial` is nonnegative on `cell` (positive, if `strict`); or None."""
        sign = cell.estimate_sign(polynomial)
        if sign is None:
            return None
        sign = sign or 1
        inequality = self.prove_inequality(scale_polynomial(polynomial, sign), strict, cell)
        return (sign, inequality) if inequality else None

    def refute_literal(self, literal: Term, cell: Cell) -> Proof | None:
        """Returns a proof of false from `literal`, an inequality or an equality that holds nowhere on `cell`."""
        if literal.op in ("ge", "gt"):
            opposite = self.prove_inequality(expand_term(-get_left_side(literal)), literal.op == "ge", cell)
            return refute_by_negation(literal, opposite.proof) if opposite else None
        if literal.op == "eq" and (signed := self.prove_sign(expand_term(get_left_side(literal)), True, cell)):
            sign, inequality = signed
            return combine_facts([(1, [inequality.proof], ())], [(assume_formula(literal), make_number(-sign))])
        return None

    def discharge_clause(self, clause: Proof | None, cell: Cell) -> Proof | None:
        """Returns the conclusion of the implication `clause` if its premises hold on `cell`, and otherwise None."""
        return clause and discharge_premises(clause, lambda literal: self.refute_literal(literal, cell))

    def apply_lemma(self, name: str, cell: Cell, *values: Term) -> Proof | None:
        """Returns the conclusion of the lemma `name` at `values` if its premises hold on `cell`, and otherwise None."""
        return self.discharge_clause(self.context.cite_lemma(name, *map(normalize_term, values)), cell)


def _holds_at_samples(goal: Goal) -> bool:
    """Returns whether `goal` holds at the samples of its cell; a strict one, also at the closed bounds."""
    sign = goal.cell.estimate_sign(goal.polynomial)
    if not goal.strict:
        return sign in (0, 1)
    return sign == 1 and all(
        goal.cell.estimate_sign(evaluate_at(goal.term, interval.variable, bound.value)) != 0
        for interval in goal.cell.free_intervals
        for bound in (interval.lower, interval.upper)
        if bound and not bound.strict
    )


def evaluate_at(term: Term, variable: Term, value: Term) -> Polynomial:
    """Returns the polynomial of `term` with `value` for `variable`."""
    return expand_term(substitute_symbols(term, {variable: value}))


def make_inequality(proof: Proof) -> Inequality:
    """Returns the inequality that `proof` concludes, which must not be constant."""
    return Inequality(expand_term(get_left_side(proof.conclusion)), proof)


def assume_bound(variable: Term, side: int, bound: Bound) -> Inequality:
    """Returns, as a hypothesis, that `variable` has `bound` on `side`."""
    polynomial = expand_term((variable - bound.value) * side)
    return Inequality(polynomial, assume_formula(make_literal("gt" if bound.strict else "ge", polynomial)))


def assume_bounds(interval: Interval, *sides: int) -> list[Inequality]:
    """Returns, as hypotheses, the finite bounds of `interval` on `sides`."""
    return [assume_bound(interval.variable, side, bound) for side in sides if (bound := interval.get_bound(side))]


def make_product(*factors: Inequality, weight: Rational = 1, squares: Sequence[Term] = ()) -> Product:
    """Returns the product of `factors`, `weight` and the squares of `squares`. Constant factors join the weight."""
    facts = []
    for polynomial, proof in factors:
        if (value := match_constant_polynomial(polynomial)) is None:
            facts.append(proof)
        else:
            weight *= value
    return weight, facts, squares


def conclude_literal(
    literal: Term,
    products: Iterable[Product],
    multiples: Iterable[Multiple] = (),
    multipliers: Sequence[Inequality] = (),
) -> Proof:
    """Returns a proof of the inequality `literal`, whose left side is p.

    The product of p and the positive `multipliers` must equal the sum of `products` and of `multiples` of equalities.
    """
    if literal is TRUE:
        return TRUE_PROOF
    negation = make_inequality(assume_formula(negate_formula(literal)))
    summands = [make_product(negation, *multipliers), *(product for product in products if product[0])]
    equalities = [(fact, factor) for fact, factor in multiples if fact.conclusion is not TRUE]
    return discharge_negation(literal, combine_facts(summands, equalities))
