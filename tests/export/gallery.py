"""Lean accepts the export of each worked proof. It takes minutes, so only `make lean` runs it."""

import re
from pathlib import Path

import pytest

from checker.cli import main
from tests.export.runner import assert_accepted, requires_lean

PROOFS = sorted((Path(__file__).parents[2] / "proofs").glob("*/*.proof"))
DOCUMENTED_REFUSAL = re.compile("`(derivative|differentiable|has_derivative|quadratic_remainder|null_set)` has no Lean")


@requires_lean
@pytest.mark.parametrize("path", PROOFS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_lean_accepts(path, tmp_path, capsys):
    if main(["export", str(path), "--lean", str(tmp_path / "out.lean")]) == 0:
        assert_accepted(tmp_path / "out.lean")
        return
    *reasons, _ = capsys.readouterr().err.splitlines()
    assert reasons and all(map(DOCUMENTED_REFUSAL.search, reasons)), reasons
    pytest.skip(reasons[0])
