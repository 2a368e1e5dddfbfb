"""The mutation test finds the kernel's checks, so that a refactoring cannot silently disable it."""

import ast

import pytest

from tests.stress.mutate import ROOT, apply_mutant, find_mutants

MIN_MUTANT_COUNTS = {
    "axioms.py": 18,
    "conditions.py": 15,
    "operators.py": 25,
    "polynomials.py": 5,
    "replay.py": 5,
    "rules.py": 35,
    "scopes.py": 8,
    "terms.py": 5,
}


@pytest.mark.parametrize(("file_name", "min_count"), MIN_MUTANT_COUNTS.items())
def test_finds_mutants_that_compile(file_name, min_count):
    sources = {apply_mutant(mutant) for mutant in find_mutants([file_name])}
    assert len(sources) >= min_count
    assert (ROOT / "checker/kernel" / file_name).read_text("utf-8") not in sources
    for source in sources:
        ast.parse(source)
