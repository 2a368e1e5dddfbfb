"""Refutes a polynomial inequality by a nonnegative combination of products of bounds (a Handelman certificate)."""

from collections.abc import Hashable, Sequence
from fractions import Fraction
from math import lcm, prod
from operator import add
from typing import NamedTuple

from checker.kernel.rules import Product, Proof
from checker.prove.rates.scaling import Scaling, make_powers
from checker.solvers.affine_programs import find_sparse_combination
from checker.solvers.budget import WorkBudget
from checker.solvers.flint_adapter import FunctionField, RingElement, get_terms

_EXTRA_DEGREES = (0, 1, 3)
_MAX_PRODUCTS = 5000
_MAX_COLUMNS = 400
_MAX_DIMENSIONS = 4  # linear programs for each degree
_STRICT = "strict"  # the row that requires a strictly positive product


class Bound(NamedTuple):
    """`proof` shows that `polynomial` is positive or nonnegative."""

    polynomial: RingElement
    proof: Proof

    @property
    def is_strict(self) -> bool:
        return self.proof.conclusion.op == "gt"


def find_vanishing_products(
    field: FunctionField, hypothesis: Bound, bounds: Sequence[Bound], budget: WorkBudget, is_thorough: bool
) -> list[Product] | None:
    """Returns products of `bounds` and `hypothesis`, one of them strict, whose sum is 0 in `field`; or None.

    Unless `is_thorough`, the degree of the products stays near that of `hypothesis`.
    """
    factors = [hypothesis, *bounds]
    polynomials = [*(factor.polynomial for factor in factors), *field.relations.values()]
    monomials = [list(map(make_powers, get_terms(polynomial))) for polynomial in polynomials]
    scaling = Scaling(monomials)
    exponents = [scaling.compute_dimension(first) for first, *_ in monomials]
    scale = lcm(*(exponent.denominator for dimension in exponents for exponent in dimension.values()))
    dimensions = [[int(scale * row.get(index, 0)) for index in range(field.variable_count)] for row in exponents]
    degrees = [int(factor.polynomial.total_degree()) for factor in factors]
    extra_degrees = _EXTRA_DEGREES if is_thorough else (0, 1) if field.relations else (0,)
    highest = max(degree for degree in degrees if is_thorough or degree <= degrees[0] + _EXTRA_DEGREES[-1])
    for max_degree in sorted({base + extra for base in (degrees[0], highest) for extra in extra_degrees}):
        # A product is the indices of its factors, its degree and its dimension. `hypothesis` occurs at most once.
        products = [((), 0, (0,) * field.variable_count), ((0,), degrees[0], tuple(dimensions[0]))]
        for index in range(1, len(factors)):
            for indices, degree, dimension in products:  # the loop extends the list that it iterates
                if degree + degrees[index] <= max_degree and len(products) < _MAX_PRODUCTS:
                    total = tuple(map(add, dimension, dimensions[index], strict=True))
                    products.append(((*indices, index), degree + degrees[index], total))
        budget.spend(len(products) // 8)
        groups: dict[tuple[int, ...], list[tuple[int, ...]]] = {}
        for indices, _, dimension in products:
            groups.setdefault(dimension, []).append(indices)
        targets = [dimension for indices, _, dimension in sorted(products, key=lambda row: row[1]) if 0 in indices]
        for target in list(dict.fromkeys(targets))[:_MAX_DIMENSIONS]:
            candidates = [[factors[index] for index in indices] for indices in groups[target][:_MAX_COLUMNS]]
            if combination := _solve_products(field, candidates, budget):
                return combination
    return None


def _solve_products(
    field: FunctionField, candidates: Sequence[Sequence[Bound]], budget: WorkBudget
) -> list[Product] | None:
    """Returns weighted products among `candidates`, one of them strict, whose sum is 0 in `field`; or None."""
    columns: list[dict[Hashable, Fraction]] = []
    for factors in candidates:
        polynomial = field.reduce_polynomial(prod((factor.polynomial for factor in factors), start=field.unit))
        columns.append({_STRICT: Fraction(all(factor.is_strict for factor in factors))})
        columns[-1].update(get_terms(polynomial).items())
    budget.spend(sum(map(len, columns)))
    weights = find_sparse_combination(columns, _STRICT)
    if not weights:
        return None
    return [(weight, [factor.proof for factor in candidates[index]], ()) for index, weight in weights.items()]
