"""Documents in layouts that are easy to misread. Each `false_` one has a false claim."""

from pathlib import Path

import pytest

import checker

DIRECTORY = Path(__file__).parent / "layouts"


@pytest.mark.parametrize("path", sorted(DIRECTORY.glob("true_*")), ids=lambda path: path.name)
def test_true_document_passes(path):
    assert checker.check(path, jobs=1).status == 0


@pytest.mark.parametrize("path", sorted(DIRECTORY.glob("false_*")), ids=lambda path: path.name)
def test_false_document_fails(path):
    report = checker.check(path, jobs=1)
    assert report.errors or any(step.verdict in ("refuted", "undefined") for step in report.steps)
