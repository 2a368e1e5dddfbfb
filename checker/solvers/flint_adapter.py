"""The FLINT adapter: rational functions of several variables, integer relations, and exact linear programs."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

lazy import flint

from checker.kernel.terms import Rational

type RingElement = Any  # a polynomial with rational coefficients: flint.fmpq_mpoly
type Exponents = tuple[int, ...]

_MAX_PIVOTS = 400
_RELATION_SIZE_SHARE = 0.75  # of the size of an accidental integer relation, in bits


def _make_rational(value: Rational) -> Any:
    return flint.fmpq(value.numerator, value.denominator)


def _make_fraction(value: Any) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def get_terms(polynomial: RingElement) -> dict[Exponents, Fraction]:
    """Returns the coefficient of each monomial of `polynomial`."""
    return {tuple(map(int, exponents)): _make_fraction(value) for exponents, value in polynomial.terms()}


def factor_polynomial(polynomial: RingElement) -> tuple[Fraction, list[tuple[RingElement, int]]]:
    """Returns the constant factor of `polynomial`, and its irreducible factors with their multiplicities."""
    constant, factors = polynomial.factor()
    return _make_fraction(constant), [(factor, int(multiplicity)) for factor, multiplicity in factors]


class FunctionField:
    """The rational functions of `variable_count` variables, some of which may be roots of quadratics."""

    def __init__(self, variable_count: int) -> None:
        self.variable_count = max(variable_count, 1)
        self._ring = flint.fmpq_mpoly_ctx.get(("p", self.variable_count), "lex")
        self.variables: Sequence[RingElement] = self._ring.gens()
        self.unit: RingElement = self._ring.constant(1)
        # By variable index, a monic quadratic in it that is 0. It has no variable of a later relation.
        self.relations: dict[int, RingElement] = {}

    def make_polynomial(self, terms: Mapping[Exponents, Rational]) -> RingElement:
        return self._ring.from_dict({exponents: _make_rational(value) for exponents, value in terms.items()})

    def make_constant(self, value: Rational) -> RationalFunction:
        return RationalFunction(self, self.unit * _make_rational(value), self.unit)

    def make_monomial(self, exponents: Mapping[int, int]) -> RationalFunction:
        """Returns the product of the variables to the powers `exponents`, by variable index. They may be negative."""
        numerator = denominator = self.unit
        for index, exponent in exponents.items():
            numerator = numerator * self.variables[index] ** max(exponent, 0)
            denominator = denominator * self.variables[index] ** max(-exponent, 0)
        return self.make_quotient(numerator, denominator)

    @contextmanager
    def fix_units(self, indices: Sequence[int]) -> Iterator[None]:
        """Substitutes 1 for the variables at `indices` in the relations, for the duration of the block."""
        relations = self.relations
        self.relations = {index: relation.subs(dict.fromkeys(indices, 1)) for index, relation in relations.items()}
        try:
            yield
        finally:
            self.relations = relations

    def reduce_polynomial(self, polynomial: RingElement) -> RingElement:
        """Returns the remainder of `polynomial` modulo the relations."""
        for index, relation in reversed(self.relations.items()):
            while quotient := polynomial // self.variables[index] ** 2:
                polynomial = polynomial - quotient * relation
        return polynomial

    def make_quotient(self, numerator: RingElement, denominator: RingElement) -> RationalFunction:
        """Returns `numerator / denominator` in lowest terms, with a monic denominator that has no root variable."""
        if self.relations:
            numerator, denominator = self.reduce_polynomial(numerator), self.reduce_polynomial(denominator)
            for index, relation in reversed(self.relations.items()):
                root = self.variables[index]
                if slope := denominator // root:
                    conjugate = denominator - slope * (root + relation // root)
                    numerator = self.reduce_polynomial(numerator * conjugate)
                    denominator = self.reduce_polynomial(denominator * conjugate)
        if denominator.is_one():
            return RationalFunction(self, numerator, denominator)
        divisor = numerator.gcd(denominator) * denominator.leading_coefficient()
        return RationalFunction(self, numerator / divisor, denominator / divisor)


class RationalFunction:
    """An element of `field`. `FunctionField.make_quotient` creates one in canonical form."""

    __slots__ = ("denominator", "field", "numerator")

    def __init__(self, field: FunctionField, numerator: RingElement, denominator: RingElement) -> None:
        self.field, self.numerator, self.denominator = field, numerator, denominator

    def __repr__(self) -> str:
        return f"({self.numerator})/({self.denominator})"

    def __bool__(self) -> bool:
        return not self.numerator.is_zero()

    def __neg__(self) -> RationalFunction:
        return RationalFunction(self.field, -self.numerator, self.denominator)

    def __add__(self, other: RationalFunction) -> RationalFunction:
        if self.denominator == other.denominator:
            return self.field.make_quotient(self.numerator + other.numerator, self.denominator)
        numerator = self.numerator * other.denominator + other.numerator * self.denominator
        return self.field.make_quotient(numerator, self.denominator * other.denominator)

    def __sub__(self, other: RationalFunction) -> RationalFunction:
        return self + -other

    def __mul__(self, other: RationalFunction) -> RationalFunction:
        return self.field.make_quotient(self.numerator * other.numerator, self.denominator * other.denominator)

    def __truediv__(self, other: RationalFunction) -> RationalFunction:
        return self.field.make_quotient(self.numerator * other.denominator, self.denominator * other.numerator)

    @property
    def size(self) -> int:
        """A measure of complexity: the number of terms plus the degree, of the numerator and the denominator."""
        return sum(len(part) + int(part.total_degree()) for part in (self.numerator, self.denominator))

    @property
    def variable_indices(self) -> set[int]:
        parts = (self.numerator, self.denominator)
        return {index for part in parts for index, degree in enumerate(part.degrees()) if degree > 0}

    def substitute_ones(self, indices: Sequence[int]) -> RationalFunction:
        """Returns this function with 1 for the variables at `indices`."""
        values = dict.fromkeys(indices, 1)
        return self.field.make_quotient(self.numerator.subs(values), self.denominator.subs(values))


class SamplePoint:
    """Exact `values` for the variables of a field."""

    def __init__(self, values: Sequence[Fraction]) -> None:
        self.values = values
        self._arguments = [_make_rational(value) for value in values]

    def compute_float(self, function: RationalFunction) -> float:
        return float(function.numerator(*self._arguments) / function.denominator(*self._arguments))

    def compute_fixed_point(self, function: RationalFunction, precision: int) -> int:
        """Returns the value of `function` times 2^`precision`, rounded down."""
        value = function.numerator(*self._arguments) / function.denominator(*self._arguments)
        return int((value.p << precision) // value.q)


def find_integer_relation(values: Sequence[int], precision: int) -> list[int] | None:
    """Returns small integers c with Σ c·value = 0, or None. `values` are scaled by 2^`precision`, and rounded."""
    count = len(values)
    lattice = flint.fmpz_mat([[*(int(row == column) for column in range(count)), values[row]] for row in range(count)])
    *relation, residual = map(int, lattice.lll().tolist()[0])
    bit_count = max(abs(entry) for entry in (*relation, residual)).bit_length()
    return relation if (bit_count + 1) * count < _RELATION_SIZE_SHARE * precision else None


def find_nonnegative_combination[Key: Hashable](
    columns: Sequence[Mapping[Key, Rational]], target_key: Key
) -> dict[int, Fraction] | None:
    """Returns positive weights, by index, for which `columns` sum to 1 at `target_key` and to 0 elsewhere; or None.

    This is the first phase of the simplex method, on a tableau whose last row is the objective. Dantzig's rule
    selects the first pivots, and Bland's rule, which cannot cycle, the rest.
    """
    keys = list(dict.fromkeys([target_key, *(key for column in columns for key in column)]))
    rows = [[*(_make_rational(column.get(key, 0)) for column in columns), int(key == target_key)] for key in keys]
    tableau = flint.fmpq_mat([*rows, [sum(entries) for entries in zip(*rows, strict=True)]])
    row_count, column_count = len(keys), len(columns)
    basis = list(range(-row_count, 0))  # negative indices are the artificial variables
    for pivot_count in range(_MAX_PIVOTS):
        if not tableau[row_count, column_count]:
            weights = {index: tableau[row, column_count] for row, index in enumerate(basis)}
            return {index: _make_fraction(weight) for index, weight in weights.items() if weight}
        gains = [tableau[row_count, index] for index in range(column_count)]
        if not (improving := [index for index, gain in enumerate(gains) if gain > 0]):
            return None
        entering = max(improving, key=gains.__getitem__) if pivot_count < 2 * row_count else improving[0]
        entries = [tableau[row, entering] for row in range(row_count + 1)]
        *_, leaving = min(
            (tableau[row, column_count] / entries[row], basis[row], row) for row in range(row_count) if entries[row] > 0
        )
        pivot_row = flint.fmpq_mat([[tableau[leaving, index] for index in range(column_count + 1)]]) / entries[leaving]
        entries[leaving] -= 1
        tableau -= flint.fmpq_mat(row_count + 1, 1, entries) * pivot_row
        basis[leaving] = entering
    return None


def solve_linear_system(matrix: Sequence[Sequence[int]], targets: Sequence[Sequence[int]]) -> list[list[Fraction]]:
    """Returns the X with `matrix` X = `targets`, for a regular `matrix`."""
    solution = flint.fmpq_mat(matrix).solve(flint.fmpq_mat(targets))
    return [[_make_fraction(entry) for entry in row] for row in solution.tolist()]
