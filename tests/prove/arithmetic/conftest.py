import pytest

from checker.kernel.normal import normalize_term
from checker.kernel.rules import assume_formula
from checker.kernel.terms import FALSE
from checker.prove.arithmetic.row_system import RowSystem
from checker.prove.core.branch import Branch
from checker.prove.core.context import ProverContext, Task
from checker.prove.core.rewriting import EliminationMode
from checker.prove.core.strategies import Strategy
from checker.prove.core.theory import TheorySet
from checker.prove.theories.registry import THEORIES


@pytest.fixture
def make_branch():
    """A function that returns a branch with the given literals, of which the first is the negated goal."""

    def build_branch(*literals):
        strategy = Strategy("test", work_limit=200_000, fact_count=30, round_count=1, column_limit=300, basis_size=30)
        branch = Branch(ProverContext(Task(FALSE, FALSE), strategy), TheorySet(THEORIES))
        facts = [assume_formula(normalize_term(literal)) for literal in literals]
        for fact in facts:
            branch.add_fact(fact, 0)
        branch.set_goal_literals(facts[0])
        return branch

    return build_branch


@pytest.fixture
def make_system(make_branch):
    """A function that returns the row system of `make_branch(*literals)`."""
    return lambda *literals: RowSystem(make_branch(*literals), [], EliminationMode.VECTORS)
