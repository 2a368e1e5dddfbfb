"""The stages that a failing step runs."""

import pytest

import checker
from tests.support.worker_patches import discard_witnesses, replace_with


@pytest.mark.parametrize(("lower_bound", "is_searched"), [(1, False), (-1, True)])
def test_model_search_omits_only_proved_side_conditions(patch_workers, capsys, lower_bound, is_searched):
    patch_workers("checker.driver.workers.jobs:WitnessSelector.select_witness", replace_with(discard_witnesses))
    checker.check_text(f"let x : real\nassume x^3 > {lower_bound}\nstep 1 / (x^3 + 1/2) > 5\n", trace=True)
    assert ("search at effort 1 for a violation of side condition" in capsys.readouterr().err) == is_searched
