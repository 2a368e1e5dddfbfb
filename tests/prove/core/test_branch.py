import pytest

from checker.kernel.rules import assume_formula
from checker.kernel.terms import FALSE
from tests.support.prover import has_fact, make_branch, parse_formula, parse_term


@pytest.mark.parametrize(
    ("assumptions", "consequence", "is_derived"),
    [
        (["2 n > 1"], "n >= 1", True),
        (["2 x > 1"], "x >= 1", False),
        (["x >= y", "y >= x"], "x = y", True),
        (["x != 0"], "x^2 > 0", True),
        (["u != 0"], "<u, u> > 0", True),
        (["x > 1", "x > 0 implies y > 0"], "y > 0", True),
        (["x >= 0", "x > 0 implies y > 0"], "y > 0", False),
        (["x = 1 or x = 2"], "(x - 1) (x - 2) = 0", True),
    ],
)
def test_derives_consequences(assumptions, consequence, is_derived):
    branch = make_branch([], *assumptions)
    branch.propagate_clauses()
    assert has_fact(branch, consequence) == is_derived


def test_opposite_facts_refute_branch():
    assert make_branch([], "x > y", "x <= y").refutation.conclusion is FALSE
    assert make_branch([], "x >= y", "x <= y").refutation is None


def test_fork_does_not_change_parent():
    parent = make_branch([], "x > 0")
    child = parent.fork()
    child.add_fact(assume_formula(parse_formula("y > 0 and (a > 0 or b > 0)")), 0)
    assert has_fact(child, "x > 0") and has_fact(child, "y > 0")
    assert not has_fact(parent, "y > 0")
    assert (list(parent.atoms), parent.clauses) == ([parse_term("x")], [])


def test_defers_fact_until_second_round():
    branch = make_branch([])
    branch.defer_fact(assume_formula(parse_formula("x > 0")))
    branch.start_round(1)
    assert not has_fact(branch, "x > 0")
    branch.start_round(2)
    assert has_fact(branch, "x > 0")
