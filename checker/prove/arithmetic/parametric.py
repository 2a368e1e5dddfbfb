"""Programs for inequalities between a few vectors with a few parameters, such as L, μ and a step size.

Each fact is multiplied by every product of the parameters' bounds. Dimensional analysis keeps the program small: all
terms of a proof must have the same physical dimension, as η L and 1 do.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations_with_replacement

from checker.kernel.sorts import Sort
from checker.kernel.terms import Term
from checker.prove.arithmetic.blocks import BasisPolynomial, Block, BlockGenerator, is_within_size_limit
from checker.prove.arithmetic.columns import Column, has_strict_column
from checker.prove.arithmetic.dense import compute_denominator, list_monomials, make_cleared_column
from checker.prove.arithmetic.laurent import LaurentRing
from checker.prove.arithmetic.pruning import prune_program
from checker.prove.arithmetic.rows import Row
from checker.solvers.linear_algebra import EchelonForm

MAX_PARAMETERS = 4
MAX_BOUNDS = 6
MAX_FACTS = 7
MAX_FACT_FACTORS = 4  # bounds that multiply a fact
MAX_BLOCK_FACTORS = 3  # distinct bounds that multiply a sum of squares
MAX_GOAL_FACTORS = 2  # strict bounds that multiply the goal to give a target dimension
MAX_BASIS_DEGREE = 2  # in the parameters
PRODUCTS_PER_WORK = 8
_VECTOR_OPERATORS = ("inner", "norm")

type Dimension = frozenset[tuple[Term, Fraction]]


class DimensionAnalysis:
    """Dimensions of monomials over `ring`: exponent vectors, modulo the differences within each of `rows`."""

    def __init__(self, ring: LaurentRing, rows: Sequence[Row]) -> None:
        self._ring = ring
        self._relations = EchelonForm[Term]()
        for row in rows:
            first, *others = row.polynomial
            for monomial in others:
                self._relations.add_equation(self._count_exponents(monomial - first), _choose_least_term)

    def compute_dimension(self, monomial: int, *vectors: Term) -> Dimension:
        """Return the dimension of the product of `monomial` and `vectors`."""
        return frozenset(self._relations.reduce_row(self._count_exponents(monomial, *vectors)).items())

    def _count_exponents(self, monomial: int, *vectors: Term) -> dict[Term, int]:
        """Return the exponents of `monomial` times `vectors`; an inner product or a norm counts as its arguments."""
        exponents: dict[Term, int] = {}
        for atom, exponent in [*self._ring.get_factors(monomial), *((vector, 1) for vector in vectors)]:
            for quantity in atom.args if atom.op in _VECTOR_OPERATORS else (atom,):
                exponents[quantity] = exponents.get(quantity, 0) + exponent
        return exponents


def _choose_least_term(row: dict[Term, Fraction]) -> Term:
    return min(row, key=lambda term: term.key)


def generate_parametric_programs(generator: BlockGenerator) -> Iterator[tuple[list[Column], list[Block]]]:
    """Yield pruned columns and blocks for each dimension that a multiple of the goal can have, the simplest first.

    Yields nothing unless the row system of `generator` has a goal, a few parameters and a few facts.
    """
    system = generator.system
    ring, context = system.ring, system.context
    atoms = {row: {atom for term in row.polynomial for atom, _ in ring.get_factors(term)} for row in system.rows}
    rows = [
        row
        for row in system.rows
        if row.fact
        and row.fact.hypotheses - context.cited_lemmas.keys()
        and all(atom.op != "div" for atom in atoms[row])
    ]
    parameters = _find_parameters(ring, rows)
    bounds = [row for row in rows if atoms[row] and atoms[row] <= parameters and row.relation != "eq"]
    facts = [row for row in rows if not atoms[row] <= parameters]
    goal = next((row for row in system.goal_rows if row in facts and row.relation == "gt"), None)
    if not goal or not 0 < len(parameters) <= MAX_PARAMETERS or len(facts) > MAX_FACTS:
        return
    bounds = sorted(bounds, key=lambda row: max(map(ring.get_degree, row.polynomial)))[:MAX_BOUNDS]
    analysis = DimensionAnalysis(ring, [*bounds, *facts])
    multipliers = [
        factors for count in range(MAX_FACT_FACTORS + 1) for factors in combinations_with_replacement(bounds, count)
    ]
    monomials = sorted(set(list_monomials(list(map(ring.pack_atom, parameters)), MAX_BASIS_DEGREE)))
    inequalities = [fact for fact in facts if fact.relation != "eq"]
    products = [(fact, *factors) for fact in inequalities for factors in multipliers]
    block_factors = [factors for factors in multipliers if len(set(factors)) == len(factors) <= MAX_BLOCK_FACTORS]
    goal_multiples = [
        (goal, *factors)
        for factors in multipliers
        if len(factors) <= MAX_GOAL_FACTORS and all(row.relation == "gt" for row in factors)
    ]

    def compute_product_dimension(factors: tuple[Row, ...]) -> Dimension:
        return analysis.compute_dimension(_get_representative_monomial(factors))

    def build_basis(factors: tuple[Row, ...], target: Dimension, sort: Sort) -> list[BasisPolynomial]:
        """Return the basis elements of `sort` whose squares, times `factors`, have the dimension `target`."""
        representative = _get_representative_monomial(factors)
        return [
            {(monomial, vector): 1}
            for vector in generator.vectors
            if vector.sort == sort
            for monomial in monomials
            if analysis.compute_dimension(representative + 2 * monomial, vector, vector) == target
        ]

    for target in dict.fromkeys(map(compute_product_dimension, goal_multiples)):
        context.budget.spend(len(multipliers) * (len(facts) + len(monomials)) // PRODUCTS_PER_WORK)
        columns = [
            make_cleared_column(system, factors) for factors in products if compute_product_dimension(factors) == target
        ]
        blocks = [
            Block(make_cleared_column(system, factors), basis, generator.inner_products[system.outer_scope])
            for factors in block_factors
            for sort in dict.fromkeys(vector.sort for vector in generator.vectors)
            if (basis := build_basis(factors, target, sort))
        ]
        if is_within_size_limit(blocks, generator.basis_size):
            columns, blocks = prune_program(columns, blocks, context)
            if has_strict_column(columns):
                yield columns, blocks


def _find_parameters(ring: LaurentRing, rows: Sequence[Row]) -> set[Term]:
    """Return the scalars that multiply an inner product or a norm in `rows`, whose monomials are over `ring`."""
    return {
        atom
        for row in rows
        for monomial in row.polynomial
        if ring.has_operator(monomial, *_VECTOR_OPERATORS)
        for atom, _ in ring.get_factors(monomial)
        if atom.op in ("symbol", "apply")
    }


def _get_representative_monomial(factors: tuple[Row, ...]) -> int:
    """Return a monomial with the dimension of the product of `factors` and their denominators."""
    return sum(next(iter(row.polynomial)) + compute_denominator(row) for row in factors)
