"""Derives a contradiction from the literals of a branch with one linear combination, which the kernel then checks."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from checker.kernel.normal import expand_term
from checker.kernel.polynomials import Polynomial, add_polynomials, make_polynomial_term, multiply_polynomials
from checker.kernel.rules import Multiple, Product, Proof
from checker.kernel.terms import FALSE, Rational, Term
from checker.logic.binders import instantiate_binder
from checker.prove.arithmetic.columns import Column, ColumnGenerator, has_strict_column
from checker.prove.arithmetic.linear_program import find_farkas_multipliers
from checker.prove.arithmetic.pruning import prune_columns
from checker.prove.arithmetic.row_system import RowSystem
from checker.prove.arithmetic.rows import RowScope
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import ZERO_PRODUCT
from checker.prove.core.rewriting import EliminationMode
from checker.prove.core.summation_scope import SummationScope

FIRST_BATCH_SIZE = 40  # columns in the first batch, which are enough for 19 proofs in 20
BATCH_GROWTH_FACTOR = 2  # a later batch has this many times the columns of all earlier batches
MAX_FACTORS = 2  # rows in a product
MAX_SPECULATIVE_FACTORS = 3
COLUMNS_PRUNED_PER_WORK = 4
SOLVER_BASE_WORK = 40
SOLVER_WORK_PER_COLUMN = 2


class WeightedColumn(NamedTuple):
    """One addend of a combination: `weight` times `column` times the square of each of `square_roots`."""

    column: Column
    weight: Rational
    square_roots: tuple[Term, ...] = ()


class ProductSearch:
    """A linear program over products of the literals of `branch` and `sections`, which grows from call to call."""

    def __init__(
        self, branch: Branch, sections: list[SummationScope], mode: EliminationMode = EliminationMode.VECTORS
    ) -> None:
        self.branch = branch
        self.summations = sections
        self._mode = mode
        self._solved_count = 0  # columns in the largest program that has been solved
        self._requested_count = 0  # columns that have been requested from the generator
        self._has_candidates = True

    @cached_property
    def _generator(self) -> ColumnGenerator:
        max_factors = MAX_SPECULATIVE_FACTORS if self.branch.context.strategy.speculative_instances else MAX_FACTORS
        return ColumnGenerator(RowSystem(self.branch, self.summations, self._mode), max_factors)

    def derive_contradiction(self, max_columns: int) -> Proof | None:
        """Return a proof of false, or None if there is none with `max_columns` generated columns over all calls."""
        generator = self._generator  # building the rows may close the branch
        proof = self.branch.refutation
        if not proof and not self._requested_count:
            proof = self._solve_program()
        while not proof and self._has_candidates and self._requested_count < max_columns:
            batch_size = max(FIRST_BATCH_SIZE, BATCH_GROWTH_FACTOR * self._requested_count)
            batch_size = min(batch_size, max_columns - self._requested_count)
            self._requested_count += batch_size
            self._has_candidates = generator.generate_columns(batch_size)
            proof = self._solve_program()
        return proof

    def _solve_program(self) -> Proof | None:
        """Return a proof of false from the current columns; None if there is none, or pruning leaves nothing new."""
        generator, context = self._generator, self.branch.context
        columns = prune_columns(generator.columns)
        context.budget.spend(len(generator.columns) // COLUMNS_PRUNED_PER_WORK)
        if len(columns) <= self._solved_count or not has_strict_column(columns):
            return None
        self._solved_count = len(columns)
        context.budget.spend(SOLVER_BASE_WORK + SOLVER_WORK_PER_COLUMN * len(columns))
        weights = find_farkas_multipliers(columns)
        if not weights:
            return None
        addends = [WeightedColumn(column, weight) for column, weight in weights.items()]
        return build_contradiction(generator.system, addends, "z3")


def build_contradiction(system: RowSystem, addends: Sequence[WeightedColumn], engine: str) -> Proof | None:
    """Return the kernel's proof of false from `addends`, which are over the rows of `system`, or None.

    `engine` is recorded as the solver that found the combination.
    """
    products, multiples = _collect_addends(system.outer_scope, addends)
    for scope in system.inner_scopes:
        summed = _sum_addends(scope, addends)
        if summed and summed.conclusion is FALSE:
            return summed
        if summed and summed.conclusion.args:
            products.append((1, [summed], ()))
    proof = system.outer_scope.rewriter.combine_reduced(products or [ZERO_PRODUCT], multiples, {})
    system.context.record_engine(proof, engine)
    return proof if proof.conclusion is FALSE else None


def _collect_addends(scope: RowScope, addends: Sequence[WeightedColumn]) -> tuple[list[Product], list[Multiple]]:
    """Return the `addends` of `scope` as arguments of the kernel's `combine`. Linking rows are skipped."""
    products: list[Product] = []
    multipliers: dict[Proof, Polynomial] = {}
    for column, weight, square_roots in addends:
        facts = [row.fact for row in column.rows if row.fact]
        if column.scope is not scope or len(facts) < len(column.rows):
            continue
        for row in column.rows:
            weight *= row.scale
        if column.is_free:
            equality = facts[0]
            multiplier = {scope.unpack_monomial(column.multiplier): weight}
            multipliers[equality] = add_polynomials([multipliers.get(equality, {}), multiplier])
        elif sign := scope.prove_sign(column.multiplier):
            products.append((weight, [*facts, *sign.facts], (*sign.squares, *square_roots)))
    return products, [(equality, make_polynomial_term(multiplier)) for equality, multiplier in multipliers.items()]


def _sum_addends(scope: RowScope, addends: Sequence[WeightedColumn]) -> Proof | None:
    """Return the inequality between sums that the `addends` of the inner `scope` give, or None if they give none."""
    summation = scope.summation
    assert summation
    summands = [
        multiply_polynomials(
            {column.scope.unpack_monomial(column.multiplier): weight * row.scale},
            expand_term(instantiate_binder(row.linked_sum, summation.index)),
        )
        for column, weight, _ in addends
        for row in column.rows
        if row.linked_sum and row.scope is scope
    ]
    products, multiples = _collect_addends(scope, addends)
    if not (summands or products or multiples):
        return None
    summand = add_polynomials(summands)
    return summation.sum_inequality(
        summand, scope.rewriter.combine_reduced([*products, ZERO_PRODUCT], multiples, summand)
    )
