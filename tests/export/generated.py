"""Lean accepts whatever is certified of the generated theorems. Only `pytest tests/export/generated.py` runs it."""

import pytest

from checker import check_text
from checker.export.lean import export_theorems
from tests.export.runner import SEEDS, assert_accepted, requires_lean
from tests.support.random_theorems import generate_theorems

CHUNK_SIZE = 100


@requires_lean
@pytest.mark.parametrize("chunk", SEEDS)
def test_lean_accepts(chunk, tmp_path):
    theorems = [
        theorem for seed in range(chunk * CHUNK_SIZE, (chunk + 1) * CHUNK_SIZE) for theorem in generate_theorems(seed)
    ]
    results = check_text("\n".join(map(str, theorems)), timeout=0.3, jobs=1, cache=False)
    derivations = {step: result.derivation for step, result in results.decided_steps.items() if result.certified}
    steps = [result.obligation for result in results.steps if result.obligation.is_step and result.certified]
    (tmp_path / "out.lean").write_text(export_theorems(steps, derivations), "utf-8")
    assert len(assert_accepted(tmp_path / "out.lean").accepted) > CHUNK_SIZE / 4
