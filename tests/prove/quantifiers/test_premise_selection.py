import pytest

from checker.prove.core.strategies import BOUND_FACTS, HINTED_FACTS
from checker.prove.quantifiers.premise_selection import DISTANT_GENERATION, select_premises
from tests.support.prover import parse_formula, parse_last_step

FACTS = {
    "bound": "x > 0",
    "cited": "h(x) + h(y) + h(a) <= h(b) + 1",
    "related": "h(x) + x^2 + y^2 <= h(y) + 1",
    "distant": "f(1) + f(2) + x <= g(1) + 1",
    "unrelated": "<u, v> + <v, w> >= 1",
}


@pytest.mark.parametrize(
    ("fact_count", "expected"),
    [
        (BOUND_FACTS, {"bound": 1}),
        (HINTED_FACTS, {"bound": 1, "cited": 0}),
        (30, {"bound": 1, "cited": 0, "related": 1, "distant": DISTANT_GENERATION}),
    ],
)
def test_selects_facts_with_generations(fact_count, expected):
    step = parse_last_step("".join(f"assume {label}: {text}\n" for label, text in FACTS.items()) + "step h(x) <= 1")
    cited = {fact for fact in step.facts if fact.origin.label == "cited"}
    premises, _ = select_premises(step.formula, step.facts, cited, fact_count)
    labels = {parse_formula(text): label for label, text in FACTS.items()}
    assert {labels[premise.conclusion]: generation for premise, generation in premises} == expected
