"""Blocks: sums of squares with unknown coefficients, chosen so that they can cancel the monomials of the columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

from checker.kernel.operators import LINEAR_BINDERS
from checker.kernel.sorts import Sort, is_vector
from checker.kernel.terms import Rational, Term
from checker.prove.arithmetic.columns import MAX_FACTOR_LENGTH, Column
from checker.prove.arithmetic.laurent import PackedPolynomial, multiply_by_monomial, multiply_packed
from checker.prove.arithmetic.row_system import RowSystem
from checker.prove.arithmetic.rows import Row, RowScope
from checker.prove.core.atoms import get_inner_factorizations

MAX_FACTOR_ROWS = 5  # inequalities that may multiply a sum of squares
BASIS_SIZE_SLACK = 2  # before pruning, a basis may be this many times the strategy's size
ENTRY_COUNT_SLACK = 2  # before pruning, the blocks may have this many times the entries of one of that size

type BasisElement = tuple[int, Term | None]  # a monomial, times a vector or alone
type BasisPolynomial = dict[BasisElement, Rational]
type InnerProductCache = dict[tuple[Term, Term], PackedPolynomial]


@dataclass(eq=False)
class Block:
    """`factor` times bᵀ Q b, where b is `basis` and Q is an unknown positive semidefinite matrix."""

    factor: Column
    basis: list[BasisPolynomial]
    inner_products: InnerProductCache

    @property
    def is_scalar(self) -> bool:
        return all(vector is None for polynomial in self.basis for _, vector in polynomial)

    @property
    def variable_count(self) -> int:
        """The number of entries in the lower triangle of Q."""
        return len(self.basis) * (len(self.basis) + 1) // 2

    @property
    def off_diagonal_monomials(self) -> list[int]:
        pairs = combinations(range(len(self.basis)), 2)
        return [monomial for i, j in pairs for monomial in self.expand_entry(i, j)]

    def select_basis(self, indices: Iterable[int]) -> Block:
        """Return this block with only the basis polynomials at `indices`."""
        return replace(self, basis=[self.basis[index] for index in indices])

    def expand_entry(self, row_index: int, column_index: int) -> PackedPolynomial:
        """Return the polynomial that the entry of Q at `row_index` and `column_index` multiplies."""
        total: PackedPolynomial = {}
        for left, left_coefficient in self.basis[row_index].items():
            for right, right_coefficient in self.basis[column_index].items():
                for monomial, coefficient in self._multiply_elements(left, right).items():
                    total[monomial] = total.get(monomial, 0) + left_coefficient * right_coefficient * coefficient
        return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}

    def _multiply_elements(self, left: BasisElement, right: BasisElement) -> PackedPolynomial:
        """Return `factor` times the product, or the inner product, of `left` and `right`."""
        (left_monomial, left_vector), (right_monomial, right_vector) = left, right
        monomial = left_monomial + right_monomial
        if left_vector is None or right_vector is None:
            return multiply_by_monomial(self.factor.polynomial, monomial)
        vectors = left_vector, right_vector
        if vectors not in self.inner_products:
            self.inner_products[vectors] = self.factor.scope.pack_inner_product(*vectors)
        return multiply_packed(self.factor.polynomial, multiply_by_monomial(self.inner_products[vectors], monomial))


def is_within_size_limit(blocks: Sequence[Block], basis_size: int) -> bool:
    """Return whether the unpruned `blocks` are small enough for a strategy with the given `basis_size`."""
    return sum(len(block.basis) ** 2 for block in blocks) <= ENTRY_COUNT_SLACK * basis_size**2


class _BlockKey(NamedTuple):
    """A block's factor is `factor_row`, if there is one, times the monomial `squarefree_part`."""

    factor_row: Row | None
    squarefree_part: int
    vector_sort: Sort | None  # of the basis elements; None for scalars


class BlockGenerator:
    """Builds blocks over `system` from the square roots of given monomials, for a strategy with `basis_size`.

    `vectors` are the basis vectors of the outer scope. `factor_rows` are the inequalities that may multiply a block.
    """

    def __init__(self, system: RowSystem, basis_size: int) -> None:
        self.system = system
        self.basis_size = basis_size
        self._ring = system.ring
        scopes = [system.outer_scope, *system.inner_scopes]
        self.inner_products: dict[RowScope, InnerProductCache] = {scope: {} for scope in scopes}
        self._squared_norms = {scope: self._find_squared_norms(scope) for scope in scopes}
        self.vectors = list(self._squared_norms[system.outer_scope])
        self.factor_rows = [row for row in system.rows if self._is_factor_row(row)][:MAX_FACTOR_ROWS]
        self._bases: dict[_BlockKey, dict[BasisElement, None]] = {}
        self._visited_monomials: set[int] = set()

    def add_monomials(self, monomials: Sequence[int]) -> None:
        """Add the basis elements whose squares, alone or times a monomial of a factor row, are among `monomials`."""
        new_monomials = [monomial for monomial in monomials if monomial not in self._visited_monomials]
        self._visited_monomials.update(new_monomials)
        self.system.context.budget.spend(len(new_monomials))
        for monomial in new_monomials:
            self._add_square_roots(None, monomial)
            for row in self.factor_rows:
                for divisor in row.polynomial:
                    if divisor and self._has_variables_of(monomial, divisor):
                        self._add_square_roots(row, monomial - divisor)

    def build_blocks(self) -> list[Block]:
        """Return a block for each factor that has more than one basis element so far."""
        blocks = []
        for (row, multiplier, _), elements in self._bases.items():
            if len(elements) < 2:
                continue
            scope = self.system.get_scope(multiplier)
            known = scope.get_sign(multiplier)
            polynomial = multiply_by_monomial(row.polynomial if row else {0: 1}, multiplier, known.sign if known else 1)
            factor = Column(polynomial, scope, (row,) if row else (), multiplier, is_strict=False, is_free=False)
            basis: list[BasisPolynomial] = [{element: 1} for element in elements]
            blocks.append(Block(factor, basis[: BASIS_SIZE_SLACK * self.basis_size], self.inner_products[scope]))
        return blocks

    def _is_factor_row(self, row: Row) -> bool:
        """Return whether `row` is a short inequality of the outer scope, such as a bound on a parameter."""
        length = len(row.polynomial)
        if row.relation == "eq" or not 1 < length <= MAX_FACTOR_LENGTH:
            return False
        if row.scope is not self.system.outer_scope or row in self.system.goal_rows:
            return False
        return length == 2 or not any(
            self._ring.has_operator(term, "inner", "apply", *LINEAR_BINDERS) for term in row.polynomial
        )

    def _find_squared_norms(self, scope: RowScope) -> dict[Term, int]:
        """Return the vectors in use whose squared norm is one monomial in `scope`, each with that monomial."""
        products = [atom for atom in self._ring.atoms if atom.op == "inner"]
        vectors = [vector for product in products for pair in get_inner_factorizations(product) for vector in pair]
        vectors += [
            atom
            for operator in LINEAR_BINDERS
            for atom in scope.branch.get_closed_atoms(operator)
            if is_vector(atom.sort)
        ]
        if scope is self.system.outer_scope:
            indices = [inner.summation.index for inner in self.system.inner_scopes if inner.summation]
            vectors = [vector for vector in vectors if vector.symbols.isdisjoint(indices)]
        norms = {vector: scope.pack_inner_product(vector, vector) for vector in dict.fromkeys(vectors)}
        return {vector: next(iter(norm)) for vector, norm in norms.items() if len(norm) == 1}

    def _has_variables_of(self, monomial: int, divisor: int) -> bool:
        """Return whether each variable of `divisor` occurs in `monomial`, with an exponent of the same sign."""
        exponents = dict(self._ring.get_exponents(monomial))
        return all(exponents.get(index, 0) * exponent > 0 for index, exponent in self._ring.get_exponents(divisor))

    def _add_square_roots(self, factor_row: Row | None, monomial: int) -> None:
        """Add each element whose square is `monomial` up to a factor of known sign, to a block with `factor_row`."""
        scope = self.system.get_scope(monomial)
        squared_norms: list[tuple[Term | None, int]] = [(None, 0), *self._squared_norms[scope].items()]
        for vector, squared_norm in squared_norms:
            if self._has_variables_of(monomial, squared_norm) or not self._ring.has_operator(squared_norm, "inner"):
                squarefree_part, root = self._ring.split_square(monomial - squared_norm)
                known = scope.get_sign(squarefree_part)
                if known and known.sign and scope.get_sign(root) is not None:
                    key = _BlockKey(factor_row, squarefree_part, vector.sort if vector else None)
                    self._bases.setdefault(key, {})[root, vector] = None
