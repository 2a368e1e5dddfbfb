import pytest

from checker.refute.constraints import (
    has_continuous_quantifier,
    instantiate_at_points,
    make_assumption_constraints,
    make_nonempty_range_constraints,
    split_conjuncts,
)
from checker.syntax import show
from tests.support.refuter import get_symbol, parse_formula


def format_formulas(formulas):
    return [show(formula, "ascii") for formula in formulas]


def test_splits_negated_implication():
    formula = parse_formula("a > 0 and b > 0 implies c > 0")
    assert split_conjuncts(formula, False) == tuple(map(parse_formula, ["a > 0", "b > 0", "not c > 0"]))
    assert split_conjuncts(formula, True) == (formula,)


def test_assumption_includes_its_side_conditions():
    assert format_formulas(make_assumption_constraints(parse_formula("1/a > b"))) == ["a != 0", "1/a > b"]


@pytest.mark.parametrize(
    ("text", "expected"), [("f(p) >= 0 for p in vector", True), ("s(k) >= 0 for k in nat", False), ("a > 0", False)]
)
def test_detects_continuous_quantifier(text, expected):
    assert has_continuous_quantifier(parse_formula(text)) is expected


def test_nonempty_ranges_skip_constant_and_nested_limits():
    formula = parse_formula("sum(s(j) for j in 0..k) >= sum(t(j) for j in 1..3) for k in 1..n")
    assert format_formulas(make_nonempty_range_constraints(formula)) == ["1 <= n"]


def test_instantiates_only_at_points_of_bound_sort():
    points = [get_symbol(name) for name in "uav"]
    instances = instantiate_at_points(parse_formula("f(p) >= 0 for p in vector"), points)
    assert format_formulas(instances) == ["f(u) >= 0", "f(v) >= 0"]
    assert instantiate_at_points(parse_formula("exists p in vector: f(p) >= 0"), points) == []
