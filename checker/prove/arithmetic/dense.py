"""The dense Positivstellensatz program for a few scalars: every product of rows and every square, up to a degree."""

from collections.abc import Sequence
from functools import reduce
from itertools import combinations, combinations_with_replacement

from checker.prove.arithmetic.blocks import Block, is_within_size_limit
from checker.prove.arithmetic.columns import Column, has_strict_column
from checker.prove.arithmetic.laurent import PackedPolynomial, multiply_packed, pack_variable
from checker.prove.arithmetic.pruning import prune_program
from checker.prove.arithmetic.row_system import RowSystem
from checker.prove.arithmetic.rows import Row

MAX_VARIABLES = 6
MAX_INEQUALITIES = 10
MAX_PROGRAM_DEGREE = 64  # the monomials are listed before their count is checked
MAX_COLUMN_FACTORS = 3  # distinct inequalities in a column
MAX_BLOCK_FACTORS = 2  # distinct inequalities that multiply a sum of squares


def build_dense_program(
    system: RowSystem, extra_degree: int, basis_size: int
) -> tuple[list[Column], list[Block]] | None:
    """Return the pruned columns and blocks up to the degree of the rows of `system` plus `extra_degree`.

    Returns None if there are vectors or too many variables, if the degree is too high, if the blocks exceed
    `basis_size`, or if pruning shows that there is no solution.
    """
    ring, rows = system.ring, system.rows
    variables = sorted({index for row in rows for term in row.polynomial for index, _ in ring.get_exponents(term)})
    if not rows or len(variables) > MAX_VARIABLES or any(ring.atoms[index].op == "inner" for index in variables):
        return None
    degrees = {row: _compute_cleared_degree(row) for row in rows}
    max_degree = max(degrees.values()) + extra_degree
    max_degree += max_degree % 2
    if max_degree > MAX_PROGRAM_DEGREE:
        return None

    inequalities = [row for row in rows if row.relation != "eq" and degrees[row]][:MAX_INEQUALITIES]
    products = [factors for count in range(MAX_COLUMN_FACTORS + 1) for factors in combinations(inequalities, count)]
    strict_rows = [row for row in inequalities if row.relation == "gt"]
    products += [(row,) * exponent for row in strict_rows for exponent in range(2, max_degree + 1)]
    generators = [pack_variable(index) for index in variables]
    columns = [
        make_cleared_column(system, (row,), multiplier)
        for row in rows
        if row.relation == "eq"
        for multiplier in list_monomials(generators, max_degree - degrees[row])
    ]
    blocks = []
    for factors in products:
        spare_degree = max_degree - sum(degrees[row] for row in factors)
        if spare_degree < 0:
            continue
        columns.append(make_cleared_column(system, factors))
        if spare_degree >= 2 and len(set(factors)) == len(factors) <= MAX_BLOCK_FACTORS:
            roots = list_monomials(generators, spare_degree // 2)
            blocks.append(Block(columns[-1], [{(root, None): 1} for root in roots], {}))
    if not is_within_size_limit(blocks, basis_size):
        return None
    columns, blocks = prune_program(columns, blocks, system.context)
    return (columns, blocks) if has_strict_column(columns) else None


def list_monomials(generators: Sequence[int], max_degree: int) -> list[int]:
    """Return every product of at most `max_degree` of the monomials `generators`, with repetition."""
    return [sum(factors) for factors in combinations_with_replacement([0, *generators], max_degree)]


def compute_denominator(row: Row) -> int:
    """Return the least positive monomial whose product with `row` has no negative exponent."""
    exponents: dict[int, int] = {}
    for monomial in row.polynomial:
        for variable, exponent in row.scope.ring.get_exponents(monomial):
            exponents[variable] = max(exponents.get(variable, 0), -exponent)
    denominator = 0
    for variable, exponent in exponents.items():
        if exponent % 2 and row.scope.get_variable_sign(variable).sign != 1:
            exponent += 1
        denominator += exponent * pack_variable(variable)
    return denominator


def make_cleared_column(system: RowSystem, factors: tuple[Row, ...], multiplier: int = 0) -> Column:
    """Return the product of `factors`, their denominators and `multiplier`, in the outer scope of `system`.

    If the first factor is not an equality, `multiplier` must be positive.
    """
    multiplier += sum(map(compute_denominator, factors))
    initial: PackedPolynomial = {multiplier: 1}
    polynomial = reduce(multiply_packed, [row.polynomial for row in factors], initial)
    is_strict = all(row.relation == "gt" for row in factors)
    is_free = bool(factors) and factors[0].relation == "eq"
    return Column(polynomial, system.outer_scope, factors, multiplier, is_strict, is_free)


def _compute_cleared_degree(row: Row) -> int:
    """Return the degree of `row` after it is multiplied by its denominator."""
    denominator = compute_denominator(row)
    return max((row.scope.ring.get_degree(monomial + denominator) for monomial in row.polynomial), default=0)
