from fractions import Fraction
from random import Random

import pytest

from checker.evaluate import evaluate_term, make_witness
from checker.refute.search.system import ConstraintSystem
from tests.support.refuter import get_symbol, parse_constraints


@pytest.mark.parametrize(
    "text",
    [
        "a = b^3 and b = c + 1",
        "2 a + 3 b = 7",
        "|a| = 3",
        "a^2 - a = 1",
        "2 exp(a) = 6",
        "a = 1 or a = -2",
        "a > 1 and b <= a",
    ],
)
def test_constraints_hold_at_every_point(text):
    constraints = parse_constraints(text)
    system = ConstraintSystem(constraints)
    random = Random(0)
    for _ in range(20):
        solution = system.compute_solution([Fraction(random.randint(-9, 9), 2) for _ in system.free_unknowns])
        assert all(evaluate_term(constraint, make_witness(1, solution)) for constraint in constraints)


def test_feasible_parameter_is_unchanged():
    assert ConstraintSystem(parse_constraints("a > 1 and a <= 9")).compute_solution([5]) == {get_symbol("a"): 5}


def test_definitions_are_acyclic():
    system = ConstraintSystem(parse_constraints("a = b^3", "b = a^3"))
    assert system.free_unknowns == [get_symbol("b")]
    assert system.compute_solution([2]) == {get_symbol("a"): 8, get_symbol("b"): 2}
