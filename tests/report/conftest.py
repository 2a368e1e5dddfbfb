from dataclasses import replace
from pathlib import Path
from textwrap import dedent

import pytest

from checker.driver.check import Options, check_paths, check_text
from checker.driver.results import Problem

UNCACHED = Options(cache=None, jobs=1)
MARKUP = "<script>alert(1)</script>]]>\n::error::x|`y`\x1b[2J\x9b\r##[error]\u202e\x00&amp;%0A[a](b)\ud800"
VERDICTS_PATH = Path(__file__).with_name("verdicts.proof")


@pytest.fixture(scope="session")
def check_source():
    """Returns a function that checks dedented proof text, with no cache."""
    return lambda text, name="input.proof": check_text(dedent(text).lstrip("\n"), name, UNCACHED)


@pytest.fixture(scope="session")
def mixed_results(check_source):
    """Returns results with proved, refuted, undefined and vacuous steps, and an expected failure."""
    return check_source(VERDICTS_PATH.read_text(), VERDICTS_PATH.name)


@pytest.fixture(scope="session")
def run_results():
    """Returns results whose counterexamples are runs of the perceptron, with their tables."""
    return check_paths([Path(__file__).parents[2] / "proofs/perceptron/distance_audit.proof"], UNCACHED)


@pytest.fixture(scope="session")
def markup_results(check_source):
    """Returns results with `MARKUP`, which no parser would accept, in every field that holds the user's text."""
    results = check_source(VERDICTS_PATH.read_text(), VERDICTS_PATH.name)
    (file,) = results.files
    path, line = f"::{MARKUP}", MARKUP.replace("\n", " ") + "\n"
    theorems = []
    for theorem in file.theorems:
        for step in theorem.steps:
            step.obligation.theorem = MARKUP
            origin = replace(step.origin, label=MARKUP, remark=MARKUP, file=path)
            object.__setattr__(step.obligation.statement, "origin", origin)
        for fact in theorem.assumptions:
            fact.origin = replace(fact.origin, label=MARKUP)
        steps = tuple(replace(step, note=MARKUP) for step in theorem.steps)
        theorems.append(replace(theorem, name=MARKUP, title=MARKUP, steps=steps))
    file = replace(file, path=path, theorems=tuple(theorems), texts={path: line * 40}, hashes={path: "0"})
    return replace(results, files=(file,), errors=(Problem(path, 1, 1, MARKUP),), certificate=MARKUP, only=(MARKUP,))
