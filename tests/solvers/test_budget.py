import pytest

from checker.solvers.budget import BudgetExhausted, WorkBudget


def test_spend_raises_only_on_overdraft():
    budget = WorkBudget(10)
    budget.spend(10)
    assert budget.is_exhausted
    with pytest.raises(BudgetExhausted):
        budget.spend(1)


def test_charge_reports_remaining_work():
    budget = WorkBudget(10)
    assert [budget.charge(5), budget.charge(5), budget.charge(5)] == [True, False, False]
    assert (budget.remaining, budget.spent) == (-5, 15)


def test_charges_each_key_once():
    budget = WorkBudget(10)
    for key in "aba":
        budget.charge_once(key, 3)
    assert budget.remaining == 4


def test_share_restores_reserve_after_exhaustion():
    budget = WorkBudget(100)
    with pytest.raises(BudgetExhausted), budget.limit_to_share(0.25):
        budget.spend(26)
    assert budget.remaining == 74
