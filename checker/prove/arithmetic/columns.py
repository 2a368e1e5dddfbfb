"""Column generation: which products of rows to give to the linear program.

This is a best-first search from the negated goal. Each monomial that must cancel is a request, which is expanded into
candidate products that could cancel it. The cheapest candidate becomes a column, and its monomials become requests.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations, count

from checker.kernel.operators import LINEAR_BINDERS
from checker.kernel.terms import Rational
from checker.prove.arithmetic.laurent import PackedPolynomial, multiply_by_monomial, multiply_packed
from checker.prove.arithmetic.row_system import RowSystem
from checker.prove.arithmetic.rows import Row, RowScope
from checker.prove.core.atoms import get_inner_factorizations

MAX_FACTOR_LENGTH = 3  # monomials in a row that may multiply another row
MAX_SEED_ROWS = 12  # that start the search if no row negates the goal
MAX_SEED_CONSEQUENCES = 4
MAX_EXCESS_DEGREE = 3  # the degree of the part of a divisor that the requested monomial lacks

# Costs only order the search. They are not charged to the work budget.
CONSEQUENCE_COST = 0.5  # of a seed that follows from the negated goal
DROPPABLE_COST = 1.0  # of a request that the monomial's own sign already satisfies
INNER_PRODUCT_BOUND_COST = 1.0
MIN_EXPANSION_COST = 0.4  # a request is expanded before any candidate that costs this much more
EXCESS_DEGREE_COST = 0.6  # per degree
CONSTANT_DIVISOR_COST = 1.5  # of cancelling a monomial with a multiple of a row's constant term
CONSTANT_MATCH_COST = 0.5  # of cancelling a constant with a row's constant term
MAX_FACTOR_DIVISOR_COST = 1  # exclusive; of a divisor in a product of several rows
SIGNED_QUOTIENT_COST = 2.0  # of a second factor, if the quotient has a known sign without one
UNSIGNED_QUOTIENT_COST = 0.8
FURTHER_FACTOR_COST = 1.5
RESTATEMENT_COST = 0.1  # of a candidate that only restates a sum
CANDIDATE_BASE_COST = 0.5
NEW_FRACTION_COST = 1.5  # times the fraction of a candidate's other monomials that are not requested
NEW_MONOMIAL_COST = 0.1
MAX_NEW_MONOMIALS_COSTED = 10
KNOWN_MONOMIAL_WEIGHT = 0.5  # how much an unrequested monomial counts as new, if some column has it
GENERATION_COST = 0.15
NO_NEW_MONOMIAL_DISCOUNT = 0.5

# Work, which is charged to the budget.
WORK_PER_BOUND_ROW = 4
DIVISORS_FOUND_PER_WORK = 6
DIVISORS_TRIED_PER_WORK = 8
CANDIDATES_PER_WORK = 4


@dataclass(eq=False, slots=True)
class Column:
    """`polynomial` is the product of `rows` and the monomial `multiplier`, negated if the multiplier is negative.

    It is 0 if it `is_free`, and only then may its weight be negative. Otherwise it is at least 0, and it is positive
    if it `is_strict`.
    """

    polynomial: PackedPolynomial
    scope: RowScope
    rows: tuple[Row, ...]
    multiplier: int
    is_strict: bool
    is_free: bool

    @property
    def max_coefficient(self) -> Rational:
        """The greatest magnitude of a coefficient, or 1 if there is none."""
        return max((max(coefficient, -coefficient) for coefficient in self.polynomial.values()), default=1)


def has_strict_column(columns: Sequence[Column]) -> bool:
    """Return whether one of `columns` is strict, which a contradiction requires."""
    return any(column.is_strict for column in columns)


class ColumnGenerator:
    """Generates `columns` from the rows of `system`, with at most `max_factors` rows in a product."""

    def __init__(self, system: RowSystem, max_factors: int) -> None:
        self.system = system
        self.columns: list[Column] = []
        self._max_factors = max_factors
        self._ring = system.ring
        self._context = system.context
        self._has_inner_products = any(atom.op == "inner" for atom in self._ring.atoms)
        self._marker_variables = {
            variable for scope in system.inner_scopes for variable, _ in self._ring.get_exponents(scope.marker)
        }

        self._rows_by_monomial: dict[int, list[Row]] = defaultdict(list)
        self._factors_by_monomial: dict[int, list[Row]] = defaultdict(list)
        self._monomials_by_variable: dict[int, list[int]] = defaultdict(list)
        self._divisors: dict[int, list[tuple[int, float]]] = {}

        self._requests: set[tuple[int, bool]] = set()  # (monomial, whether it needs a positive coefficient)
        self._column_monomials: set[int] = set()
        self._column_keys: set[tuple[int, ...]] = set()
        self._candidate_keys: set[tuple[int, ...]] = set()
        # Heaps ordered by cost, and then by insertion.
        self._sequence_numbers = count()
        self._candidates: list[tuple[float, int, tuple[Row, ...], int]] = []
        self._expansions: list[tuple[float, int, Callable[[float], None]]] = []

        self._index_rows(system.rows)
        self._add_seed_columns()

    def generate_columns(self, column_count: int) -> bool:
        """Add at least `column_count` columns and return True, or return False if the candidates run out first."""
        target_count = len(self.columns) + column_count
        candidates, expansions = self._candidates, self._expansions
        while len(self.columns) < target_count:
            if expansions and (not candidates or expansions[0][0] + MIN_EXPANSION_COST <= candidates[0][0]):
                cost, _, expand_request = heapq.heappop(expansions)
                expand_request(cost)
            elif candidates:
                cost, _, rows, multiplier = heapq.heappop(candidates)
                self.add_column(rows, multiplier, cost)
            else:
                return False
        return True

    def add_column(self, rows: tuple[Row, ...], multiplier: int, cost: float | None) -> None:
        """Add the product of `rows` and the monomial `multiplier`, unless it is present or its sign is unknown.

        Unless `cost` is None, the cancellation of its monomials is requested at that cost.
        """
        is_free = bool(rows) and rows[0].relation == "eq"
        scope = self.system.get_scope(multiplier)
        multiplier_sign = scope.get_sign(multiplier)
        if not multiplier_sign or not (is_free or multiplier_sign.sign):
            return
        product: PackedPolynomial = rows[0].polynomial if rows else {0: 1}
        for row in rows[1:]:
            product = multiply_packed(product, row.polynomial)
        polynomial = multiply_by_monomial(product, multiplier, 1 if is_free else multiplier_sign.sign)
        if (key := _make_product_key(rows, multiplier)) not in self._column_keys:
            self._column_keys.add(key)
            self._context.budget.spend(1 if rows else 0)
            is_strict = multiplier_sign.is_strict and all(row.relation == "gt" for row in rows)
            self.columns.append(Column(polynomial, scope, rows, multiplier, is_strict, is_free))
            for monomial in polynomial:
                if monomial not in self._column_monomials:
                    self._column_monomials.add(monomial)
                    self.add_column((), monomial, None)
        if cost is not None:
            for monomial, coefficient in polynomial.items():
                if is_free or coefficient < 0:
                    self.request_monomial(monomial, True, cost)
                if is_free or coefficient > 0:
                    self.request_monomial(monomial, False, cost)

    def request_monomial(self, monomial: int, is_positive: bool, cost: float) -> None:
        """Request, at `cost`, columns in which `monomial` has a positive (if `is_positive`) or negative coefficient."""
        if (monomial, is_positive) in self._requests:
            return
        self._requests.add((monomial, is_positive))
        own_sign = self.system.get_scope(monomial).get_sign(monomial)
        is_droppable = own_sign is not None and own_sign.sign == (1 if is_positive else -1)
        expansion_cost = cost + DROPPABLE_COST if is_droppable else cost
        self._schedule_expansion(expansion_cost, partial(self._expand_request, monomial, is_positive))
        if self._has_inner_products:
            add_bounds = partial(self._add_inner_product_bounds, monomial, is_positive)
            self._schedule_expansion(cost + INNER_PRODUCT_BOUND_COST, add_bounds)

    def _index_rows(self, rows: Sequence[Row]) -> None:
        """Record `rows` under each of their monomials."""
        for row in rows:
            if _is_implied_by_signs(row):
                continue
            for monomial in row.polynomial:
                if monomial not in self._rows_by_monomial:
                    for variable, _ in self._ring.get_exponents(monomial):
                        self._monomials_by_variable[variable].append(monomial)
                self._rows_by_monomial[monomial].append(row)
                if row.relation != "eq" and len(row.polynomial) <= MAX_FACTOR_LENGTH:
                    self._factors_by_monomial[monomial].append(row)

    def _add_seed_columns(self) -> None:
        """Add the constant 1 and each row alone. Only the rows nearest to the goal make requests."""
        system = self.system
        self.add_column((), 0, None)
        for row in system.goal_rows or sorted(system.rows, key=lambda row: row.generation)[:MAX_SEED_ROWS]:
            self._add_row_column(row, 0)
        for row in sorted(system.goal_consequences, key=lambda row: len(row.polynomial))[:MAX_SEED_CONSEQUENCES]:
            self._add_row_column(row, CONSEQUENCE_COST)
        for row in system.rows:
            self._add_row_column(row, None)

    def _add_row_column(self, row: Row, cost: float | None) -> None:
        """Add `row` summed over its scope, with `cost` as in `add_column`. A linking row already has the marker."""
        self.add_column((row,), 0 if row.linked_sum else row.scope.marker, cost)

    def _schedule_expansion(self, cost: float, expand_request: Callable[[float], None]) -> None:
        heapq.heappush(self._expansions, (cost, next(self._sequence_numbers), expand_request))

    def _add_inner_product_bounds(self, monomial: int, is_positive: bool, cost: float) -> None:
        """Add Cauchy-Schwarz rows for the inner products and pairs of squared norms in `monomial`.

        If any row is new, the request (`monomial`, `is_positive`) is expanded again at `cost`.
        """
        factors = [
            pair
            for atom, exponent in self._ring.get_factors(monomial)
            if exponent > 0 and atom.op == "inner"
            for pair in get_inner_factorizations(atom)
        ]
        pairs = [(left, right) for left, right in factors if left is not right]
        pairs += combinations([left for left, right in factors if left is right], 2)
        scope = self.system.get_scope(monomial)
        rows = [row for left, right in pairs for row in self.system.add_inner_product_bounds(scope, left, right)]
        if rows:
            self._context.budget.spend(WORK_PER_BOUND_ROW * len(rows))
            self._index_rows(rows)
            self._divisors.pop(monomial, None)
            self._expand_request(monomial, is_positive, cost)

    def _find_divisors(self, monomial: int) -> list[tuple[int, float]]:
        """Return the rows' monomials that nearly divide `monomial`, each with a cost for its excess degree.

        The constant monomial is always included, as the last entry.
        """
        if monomial in self._divisors:
            return self._divisors[monomial]
        exponents = dict(self._ring.get_exponents(monomial))
        candidates = [
            candidate
            for variable in exponents
            if variable not in self._marker_variables
            for candidate in self._monomials_by_variable.get(variable, ())
        ]
        if marker := self.system.get_scope(monomial).marker:
            candidates.append(marker)
        divisors = []
        for divisor in dict.fromkeys(candidates):
            excess_degree = 0
            for variable, exponent in self._ring.get_exponents(divisor):
                available = exponents.get(variable, 0)
                excess_degree += abs(exponent) if available * exponent <= 0 else max(abs(exponent) - abs(available), 0)
            if excess_degree <= MAX_EXCESS_DEGREE:
                divisors.append((divisor, EXCESS_DEGREE_COST * excess_degree))
        self._context.budget.spend(1 + len(divisors) // DIVISORS_FOUND_PER_WORK)
        divisors.append((0, CONSTANT_DIVISOR_COST if monomial else CONSTANT_MATCH_COST))
        self._divisors[monomial] = divisors
        return divisors

    def _expand_request(self, monomial: int, is_positive: bool, cost: float) -> None:
        """Add a candidate for each multiple of one row that meets the request (`monomial`, `is_positive`, `cost`)."""
        scope, outer_scope = self.system.get_scope(monomial), self.system.outer_scope
        divisors = self._find_divisors(monomial)
        self._context.budget.spend(1 + len(divisors) // DIVISORS_TRIED_PER_WORK)
        for divisor, divisor_cost in divisors:
            quotient, total_cost = monomial - divisor, cost + divisor_cost
            for row in self._rows_by_monomial.get(divisor, ()):
                if row.linked_sum:
                    if self._is_constant_multiplier(quotient, row.scope):
                        is_restatement = not divisor_cost and self._is_summed(divisor)
                        self._add_candidate((row,), quotient, total_cost, is_restatement)
                    continue
                if row.scope is not outer_scope and row.scope is not scope:
                    continue
                if monomial and not divisor and len(row.polynomial) > MAX_FACTOR_LENGTH:
                    continue
                if not (quotient_sign := scope.get_sign(quotient)):
                    continue
                if row.relation == "eq":
                    is_restatement = not divisor_cost and divisor != 0 and divisor == self._find_sum_factor(divisor)
                    self._add_candidate((row,), quotient, total_cost, is_restatement)
                    continue
                required_sign = 1 if (row.polynomial[divisor] > 0) == is_positive else -1
                if quotient_sign.sign == required_sign:
                    self._add_candidate((row,), quotient, total_cost)
                if divisor and divisor_cost < MAX_FACTOR_DIVISOR_COST and quotient != scope.marker:
                    self._schedule_expansion(
                        total_cost + (SIGNED_QUOTIENT_COST if quotient_sign.sign else UNSIGNED_QUOTIENT_COST),
                        partial(self._extend_product, (row,), quotient, required_sign, scope),
                    )

    def _extend_product(
        self, rows: tuple[Row, ...], monomial: int, required_sign: int, scope: RowScope, cost: float
    ) -> None:
        """Add candidates, at `cost`, that multiply `rows` by an inequality of `scope` that contains `monomial`.

        In that further factor, the coefficient of `monomial` has `required_sign`.
        """
        for divisor, divisor_cost in self._find_divisors(monomial)[:-1]:
            if divisor_cost >= MAX_FACTOR_DIVISOR_COST:
                continue
            quotient = monomial - divisor
            # A row of any length may be the second factor, if it needs no multiplier.
            is_complete = quotient == scope.marker
            index = self._rows_by_monomial if is_complete and len(rows) == 1 else self._factors_by_monomial
            for row in index.get(divisor, ()):
                quotient_sign = scope.get_sign(quotient)
                if not quotient_sign or row.relation == "eq" or row.scope not in (scope, self.system.outer_scope):
                    continue
                factors = (*rows, row)
                remaining_sign = required_sign if row.polynomial[divisor] > 0 else -required_sign
                if quotient_sign.sign == remaining_sign:
                    self._add_candidate(factors, quotient, cost + divisor_cost)
                if len(factors) < self._max_factors and not is_complete and not divisor_cost:
                    extend_again = partial(self._extend_product, factors, quotient, remaining_sign, scope)
                    self._schedule_expansion(cost + FURTHER_FACTOR_COST, extend_again)

    def _find_sum_factor(self, monomial: int) -> int:
        """Return the first sum that has the exponent 1 in `monomial`, as a monomial, or 0 if there is none."""
        sums = (
            atom for atom, exponent in self._ring.get_factors(monomial) if exponent == 1 and atom.op in LINEAR_BINDERS
        )
        return next(map(self._ring.pack_atom, sums), 0)

    def _is_summed(self, monomial: int) -> bool:
        """Return whether `monomial` has a sum or a marker as a factor."""
        return bool(self._find_sum_factor(monomial)) or self.system.get_scope(monomial) is not self.system.outer_scope

    def _is_constant_multiplier(self, monomial: int, scope: RowScope) -> bool:
        """Return whether `monomial` is a multiplier of the outer scope that does not depend on the index of `scope`."""
        assert scope.summation
        outer_scope = self.system.outer_scope
        return (
            self.system.get_scope(monomial) is outer_scope
            and not any(scope.summation.index in atom.symbols for atom, _ in self._ring.get_factors(monomial))
            and outer_scope.get_sign(monomial) is not None
        )

    def _add_candidate(self, rows: tuple[Row, ...], multiplier: int, cost: float, is_restatement: bool = False) -> None:
        """Queue the product of `rows` and `multiplier`, once, for a request of the given `cost`."""
        key = _make_product_key(rows, multiplier)
        if key in self._candidate_keys:
            return
        self._candidate_keys.add(key)
        if len(self._candidate_keys) % CANDIDATES_PER_WORK == 0:
            self._context.budget.spend(1)
        cost = cost + RESTATEMENT_COST if is_restatement else self._compute_candidate_cost(rows, multiplier, cost)
        heapq.heappush(self._candidates, (cost, next(self._sequence_numbers), rows, multiplier))

    def _compute_candidate_cost(self, rows: tuple[Row, ...], multiplier: int, request_cost: float) -> float:
        """Return `request_cost` plus a penalty for the unrequested monomials of `rows` times `multiplier`."""
        monomials = {multiplier}
        for row in rows:
            monomials = {monomial + factor for monomial in monomials for factor in row.polynomial}
        requests = self._requests
        new_count = sum(
            KNOWN_MONOMIAL_WEIGHT if monomial in self._column_monomials else 1
            for monomial in monomials
            if (monomial, True) not in requests and (monomial, False) not in requests
        )
        cost = request_cost + (
            CANDIDATE_BASE_COST
            + NEW_FRACTION_COST * new_count / max(len(monomials) - 1, 1)
            + NEW_MONOMIAL_COST * min(new_count, MAX_NEW_MONOMIALS_COSTED)
            + GENERATION_COST * sum(row.generation for row in rows)
        )
        return cost if new_count else cost * NO_NEW_MONOMIAL_DISCOUNT


def _make_product_key(rows: tuple[Row, ...], multiplier: int) -> tuple[int, ...]:
    """Return a key for the product of `rows` and `multiplier` that ignores the order of the rows."""
    return (multiplier, *sorted(map(id, rows)))


def _is_implied_by_signs(row: Row) -> bool:
    """Return whether `row` only states the sign of one monomial that its scope knows already."""
    if len(row.polynomial) != 1 or row.relation == "eq":
        return False
    [(monomial, coefficient)] = row.polynomial.items()
    known = row.scope.get_sign(monomial)
    return known is not None and known.sign * coefficient > 0 and (known.is_strict or row.relation == "ge")
