"""Derives a contradiction with sums of squares, from a sequence of ever larger semidefinite programs."""

from collections.abc import Iterator, Sequence
from itertools import islice

from checker.kernel.rules import Proof
from checker.prove.arithmetic.blocks import Block, BlockGenerator
from checker.prove.arithmetic.columns import Column, ColumnGenerator, has_strict_column
from checker.prove.arithmetic.combination import MAX_FACTORS, build_contradiction
from checker.prove.arithmetic.dense import build_dense_program
from checker.prove.arithmetic.facial_reduction import SumOfSquaresProgram, solve_exactly
from checker.prove.arithmetic.parametric import generate_parametric_programs
from checker.prove.arithmetic.pruning import prune_program
from checker.prove.arithmetic.row_system import RowSystem
from checker.prove.core.branch import Branch
from checker.prove.core.rewriting import EliminationMode
from checker.prove.core.summation_scope import SummationScope

BATCH_SIZES = (0, 30, 100, 300, 900)  # columns that each round generates
GOAL_PRODUCT_BATCH = 30  # the round after which the goal is multiplied by the factor rows
PARAMETRIC_BATCH = 100  # the round before which the parametric programs are tried
LAST_REQUIRED_BATCH = 100  # a later round is skipped if no new column is left
MAX_PARAMETRIC_PROGRAMS = 4
MAX_GOAL_ROWS = 2
CLOSURE_ROUNDS = 2  # in which products of basis elements give further basis elements
MAX_CLOSURE_BASIS_SIZE = 12
DENSE_EXTRA_DEGREES = (0, 2, 4)
GOAL_PRODUCT_COST = 1
OFF_DIAGONAL_COST = 2


def derive_contradiction_by_squares(
    branch: Branch, summations: Sequence[SummationScope], mode: EliminationMode
) -> Proof | None:
    """Return a proof of false from the literals of `branch` and `summations`, or None if none is found.

    `mode` says which equalities are substituted first.
    """
    system = RowSystem(branch, summations, mode)
    for columns, blocks in _generate_programs(system):
        if addends := solve_exactly(SumOfSquaresProgram(columns, blocks), system.context):
            return build_contradiction(system, addends, "clarabel")
    return None


def _generate_programs(system: RowSystem) -> Iterator[tuple[list[Column], list[Block]]]:
    """Yield the columns and blocks of each program to try for `system`: the sparse ones, and then the dense ones."""
    yield from _generate_sparse_programs(system)
    if not system.inner_scopes:
        for extra_degree in DENSE_EXTRA_DEGREES:
            if program := build_dense_program(system, extra_degree, system.context.strategy.basis_size):
                yield program


def _generate_sparse_programs(system: RowSystem) -> Iterator[tuple[list[Column], list[Block]]]:
    """Yield programs for `system` whose columns are generated in batches, and whose blocks follow those columns."""
    strategy = system.context.strategy
    column_generator = ColumnGenerator(system, MAX_FACTORS)
    block_generator = BlockGenerator(system, strategy.basis_size)
    generated = column_generator.columns
    previous_column_count = previous_variable_count = 0
    for batch_size in BATCH_SIZES:
        if batch_size == PARAMETRIC_BATCH and not system.inner_scopes:
            yield from islice(generate_parametric_programs(block_generator), MAX_PARAMETRIC_PROGRAMS)
        if batch_size > strategy.column_limit:
            return
        has_candidates = column_generator.generate_columns(batch_size)
        if not has_candidates and batch_size > LAST_REQUIRED_BATCH and len(generated) == previous_column_count:
            return
        columns, blocks = prune_program(generated, _build_blocks(block_generator, generated), system.context)
        off_diagonal_monomials = [monomial for block in blocks for monomial in block.off_diagonal_monomials]
        variable_count = sum(block.variable_count for block in blocks)
        if variable_count > strategy.basis_size**2:
            return
        has_changed = (len(generated), variable_count) != (previous_column_count, previous_variable_count)
        if has_changed and any(len(block.basis) > 1 for block in blocks) and has_strict_column(columns):
            yield columns, blocks
        previous_column_count, previous_variable_count = len(generated), variable_count
        if batch_size == GOAL_PRODUCT_BATCH:
            for goal in system.goal_rows[:MAX_GOAL_ROWS]:
                for factor in block_generator.factor_rows:
                    column_generator.add_column((goal, factor), 0, GOAL_PRODUCT_COST)
        for monomial in off_diagonal_monomials:
            column_generator.request_monomial(monomial, True, OFF_DIAGONAL_COST)
            column_generator.request_monomial(monomial, False, OFF_DIAGONAL_COST)


def _build_blocks(generator: BlockGenerator, columns: Sequence[Column]) -> list[Block]:
    """Extend `generator` with the monomials of `columns`, and return its blocks."""
    generator.add_monomials(list(dict.fromkeys(monomial for column in columns for monomial in column.polynomial)))
    for _ in range(CLOSURE_ROUNDS):  # a product of two basis elements may be the square of a third
        small_blocks = [
            block
            for block in generator.build_blocks()
            if len(block.basis) <= MAX_CLOSURE_BASIS_SIZE and not block.factor.rows and block.is_scalar
        ]
        generator.add_monomials([monomial for block in small_blocks for monomial in block.off_diagonal_monomials])
    return generator.build_blocks()
