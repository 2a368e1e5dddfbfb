"""A quick run of invariance.py."""

from pathlib import Path

import pytest

from tests.stress.invariance import VARIANTS, get_verdicts

TRAPS_DIRECTORY = Path(__file__).parents[1] / "cases/traps"
SAMPLE_PATHS = [TRAPS_DIRECTORY / f"{name}.proof" for name in ("citing", "scope", "vacuous")]


@pytest.fixture(scope="module")
def baseline_verdicts():
    return get_verdicts(SAMPLE_PATHS)


@pytest.mark.parametrize("name", VARIANTS)
def test_variant_changes_no_verdict(name, baseline_verdicts):
    if edit := VARIANTS[name].get("edit"):
        assert any(edit(text) != text for text in (path.read_text("utf-8") for path in SAMPLE_PATHS))
    assert get_verdicts(SAMPLE_PATHS, **VARIANTS[name]) == baseline_verdicts
