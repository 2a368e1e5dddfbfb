"""Inputs with known, model-labelled verdicts: `expect` marks each that is not `proved`."""

from pathlib import Path

import pytest

from checker.driver.check import Options, check_paths
from checker.report import render_report

CASE_FILES = sorted(Path(__file__).parent.glob("*/*.proof"))


@pytest.mark.parametrize("path", CASE_FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_steps_get_expected_verdicts(path):
    results = check_paths([path], Options(cache=None, require_certified=True, timeout=30))
    assert results.status == 0, render_report("text", results)
