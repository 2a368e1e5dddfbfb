from fractions import Fraction
from math import dist
from random import Random

import pytest

from checker.evaluate import evaluate_term, make_value_literal, make_witness
from checker.kernel.sorts import BOOL, REAL, VECTOR, Arrow
from checker.kernel.terms import make_number, make_symbol
from checker.refute.templates.families import MAX_FAMILY_COST, CompanionUse, Family, get_function_options
from checker.refute.templates.formulas import make_member

POINT = make_symbol("p", VECTOR)
STEP = Fraction(1, 1000)


def get_options(result_sort, companion_use=CompanionUse.NOWHERE):
    return get_function_options(Arrow((VECTOR,), result_sort), 2, True, companion_use)


def get_coefficient(name, sort):
    if sort == VECTOR:
        return make_value_literal((2, 0) if name == "end too" else (1, -1))
    return make_number(Fraction(-1, 2) if name == "end below" else Fraction(3, 2))


def evaluate_at(term, point):
    return evaluate_term(term, make_witness(2, {POINT: point}))


def draw_points(count):
    """Returns `count` points whose coordinates are further than STEP from every breakpoint."""
    random = Random(0)
    return [tuple(Fraction(2 * random.randint(-9, 9) + 1, 8) for _ in range(2)) for _ in range(count)]


@pytest.mark.parametrize("family", [option.family for option in get_options(REAL)])
def test_companion_is_gradient(family):
    value, gradient = make_member(family, REAL, [POINT], {"": 2}, get_coefficient)
    for x, y in draw_points(12):
        # Central differences are exact for piecewise quadratics.
        differences = [
            evaluate_at(value, (x + dx, y + dy)) - evaluate_at(value, (x - dx, y - dy))
            for dx, dy in ((STEP, 0), (0, STEP))
        ]
        assert [difference / (2 * STEP) for difference in differences] == list(evaluate_at(gradient, (x, y)))


@pytest.mark.parametrize("family", [option.family for option in get_options(BOOL, CompanionUse.EVERYWHERE)])
def test_companion_is_projection(family):
    membership, projection = make_member(family, BOOL, [POINT], {"": 2}, get_coefficient)
    images = {point: evaluate_at(projection, point) for point in draw_points(12)}
    for point, image in images.items():
        assert evaluate_at(membership, image)
        assert dist(point, image) == min(dist(point, other) for other in images.values())


@pytest.mark.parametrize("result_sort", [REAL, BOOL, VECTOR])
def test_raises_on_family_without_formula(result_sort):
    with pytest.raises(ValueError, match="recurrence"):
        make_member(Family.RECURRENCE, result_sort, [POINT], {"": 2}, get_coefficient)


@pytest.mark.parametrize("result_sort", [REAL, BOOL, VECTOR])
def test_costs_are_within_pruning_bound(result_sort):
    costs = [option.cost for option in get_options(result_sort, CompanionUse.AT_POINTS)]
    assert costs[0] == 0 and max(costs) <= MAX_FAMILY_COST
