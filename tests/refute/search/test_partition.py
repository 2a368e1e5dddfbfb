from itertools import pairwise

from checker.kernel.sorts import REAL
from checker.kernel.terms import make_op, make_symbol
from checker.refute.search.partition import iter_cores, split_components
from tests.support.refuter import get_symbol, parse_constraints


def test_goal_component_comes_first():
    unrelated, indirect, direct, goal = parse_constraints("m > 0", "c > b", "b > a", "a > 0")
    assert split_components([unrelated, indirect, direct], [goal], ()) == [(indirect, direct, goal), (unrelated,)]


def test_fixed_symbol_links_nothing():
    assumption, goal = parse_constraints("b > a", "a > 0")
    assert split_components([assumption], [goal], {get_symbol("a")}) == [(goal,), (assumption,)]


def test_gradient_is_linked_to_its_function():
    assumption, goal = parse_constraints("grad f(u) = 0", "f(v) > 0")
    assert split_components([assumption], [goal], ()) == [(assumption, goal)]


def test_cores_grow_along_chain():
    unknowns = [make_symbol(f"x{index}", REAL) for index in range(10)]
    goal = make_op("gt", unknowns[0], 0)
    chain = [make_op("lt", left, right) for left, right in pairwise(unknowns)]
    assert list(iter_cores([goal, *chain], [goal])) == [(goal,), (goal, *chain[:1]), (goal, *chain[:2])]
