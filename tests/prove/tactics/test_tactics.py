"""Each tactic is needed for one true goal, and fails without an error on a false variant of it."""

from dataclasses import replace

import pytest

from checker.prove.tactics.induction import prove_by_induction
from checker.prove.tactics.registry import PROOF_SEARCH
from checker.prove.theories.registry import THEORIES
from tests.support.prover import make_branch, parse_formula

BARE_SEARCH = replace(PROOF_SEARCH, goal_tactics={}, early_tactics={}, branch_tactics={}, fallback_tactics={})


def select_tactic(name):
    """Returns a search that has only the tactic `name`."""
    return replace(
        PROOF_SEARCH,
        goal_tactics={operator: entry for operator, entry in PROOF_SEARCH.goal_tactics.items() if entry[0] == name},
        early_tactics={key: tactic for key, tactic in PROOF_SEARCH.early_tactics.items() if key == name},
        branch_tactics={key: tactic for key, tactic in PROOF_SEARCH.branch_tactics.items() if key == name},
        fallback_tactics={key: tactic for key, tactic in PROOF_SEARCH.fallback_tactics.items() if key == name},
    )


@pytest.mark.parametrize(
    ("name", "assumptions", "true_goal", "false_goal"),
    [
        ("equality", ["x y = 1", "x^2 = y"], "x^3 = 1", "x^3 = 2"),
        ("witness", [], "exists k in int: k > x", "exists k in int: k > x and k < x + 1"),
        ("evident cases", [], "(if x > 0 then x else -x)^3 >= x^3", "(if x > 0 then -x else x)^3 >= x^3"),
        ("monotonicity of a large goal", ["0 < x", "x < y"], "x^9 / (1 + y)^9 < y^9", "y^9 / (1 + y)^9 < x^9"),
        ("speculative cases", ["x > 1 or x < -1"], "x^2 > 1", "x^3 > 1"),
    ],
)
def test_tactic_proves_only_true_goal(name, assumptions, true_goal, false_goal):
    def prove_with(search, goal):
        return search.prove_goal(make_branch(THEORIES, *assumptions), parse_formula(goal), 3)

    assert prove_with(select_tactic(name), true_goal).conclusion is parse_formula(true_goal)
    assert prove_with(select_tactic(name), false_goal) is None
    assert prove_with(BARE_SEARCH, true_goal) is None


def test_induction_needs_base_case_and_matching_name():
    def prove_from(base_case, variable_name):
        branch = make_branch(THEORIES, base_case, "forall k in int: f(k + 1) >= 2 f(k)", "n >= 0")
        return prove_by_induction(PROOF_SEARCH, branch, parse_formula("f(n) >= 1"), variable_name)

    assert prove_from("f(0) >= 1", "n").conclusion is parse_formula("f(n) >= 1")
    assert prove_from("f(0) >= 0", "n") is None
    assert prove_from("f(0) >= 1", "m") is None
