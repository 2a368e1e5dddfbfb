"""Runs Lean, and parses its output."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

_CACHE_DIRECTORY = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
LEAN = shutil.which("lean") or shutil.which("lean", path=_CACHE_DIRECTORY / "stepcheck" / "lean" / "bin")
STANDARD_AXIOMS = {"propext", "Classical.choice", "Quot.sound"}
SEEDS = range(*map(int, os.environ.get("LEAN_SEEDS", "0:1").split(":")))

requires_lean = pytest.mark.skipif(not LEAN, reason="Lean is not installed; see docs/lean.md")


class LeanResult(NamedTuple):
    """`axioms` are those that each theorem depends on. Lean exits 0 on `sorry`, so they must be read too."""

    status: int
    output: str
    axioms: dict[str, set[str]]

    @property
    def accepted(self):
        return {name for name, axioms in self.axioms.items() if axioms <= STANDARD_AXIOMS}


def run_lean(path):
    process = subprocess.run([LEAN, "--threads=1", path], capture_output=True, encoding="utf-8", timeout=1800)
    matches = re.findall(
        r"^'Stepcheck\.Theorems\.(.*)' (?:depends on axioms: \[([^]]*)\]|does not)", process.stdout, re.M
    )
    return LeanResult(
        process.returncode,
        process.stdout + process.stderr,
        {name: set(re.findall(r"[\w.]+", axioms)) for name, axioms in matches},
    )


def assert_accepted(path):
    """Asserts that Lean accepts every theorem at `path`, with no warning and only `STANDARD_AXIOMS`."""
    result = run_lean(path)
    assert result.status == 0 and "warning" not in result.output, result.output[:4000]
    assert len(result.accepted) == Path(path).read_text("utf-8").count("\n#print axioms ") > 0, result.output[:4000]
    return result
