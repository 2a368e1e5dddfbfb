"""The entry point `prove`: its results, and how it treats errors."""

from pathlib import Path

import pytest

from checker.certificate.evidence import encode_derivation, get_available_facts
from checker.kernel.errors import KernelError, SizeLimitError
from checker.kernel.rules import select_conjunct
from checker.prove import EFFORT_LEVELS, find_proof
from checker.prove.attempts import run_attempt
from checker.prove.core.derived_rules import TRUE_PROOF
from checker.prove.core.strategies import STRATEGY_LEVELS
from checker.prove.theories.scalars.floors import FloorTheory
from tests.support.prover import load_obligations, parse_last_step, prove_step

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def empty_attempt_cache():
    run_attempt.cache_clear()
    yield
    run_attempt.cache_clear()


@pytest.mark.parametrize(
    ("claim", "engine"),
    [
        ("(x + y)^2 = x^2 + 2 x y + y^2", "sympy"),
        ("0 <= x and x <= 1 and x <= y implies x y + 1 >= x + x^2", "z3"),
        ("x^4 + y^4 + 2 >= 4 x y", "clarabel"),
    ],
)
def test_reports_engine(claim, engine):
    assert prove_step(parse_last_step(f"step {claim}")).engine == engine


def test_lists_only_used_facts():
    step = parse_last_step("assume p: a <= b\nassume q: c >= a\nassume r: b <= 1\nstep a <= 1 by q")
    assert sorted(fact.origin.label for fact in prove_step(step).derivation.uses) == ["p", "r"]


def test_resumed_search_skips_lower_levels_only_for_failed_conjunct(caplog):
    step = parse_last_step("assume a > 1\nstep a > 0 and x^4 + y^4 + 2 >= 4 x y")
    failed_key = find_proof(step.goal, step.facts, effort=0).failed_key
    run_attempt.cache_clear()
    with caplog.at_level("DEBUG", "checker.prove"):
        assert find_proof(step.goal, step.facts, effort=1, failed_key=failed_key).derivation
    assert "strategy 'side condition'" in caplog.text and "strategy 'relevant facts'" not in caplog.text


def test_marks_oracle_proof(monkeypatch):
    oracle_strategies = [strategy for level in STRATEGY_LEVELS for strategy in level if strategy.allows_oracle]
    monkeypatch.setattr("checker.prove.STRATEGY_LEVELS", [oracle_strategies])
    claim = "step x^4 y^2 + x^2 y^4 + c^6 >= {} x^2 y^2 c^2"
    assert prove_step(parse_last_step(claim.format(3)), EFFORT_LEVELS[:1]).derivation.proof.uses_oracle
    assert not prove_step(parse_last_step(claim.format(4)), EFFORT_LEVELS[:1])


def test_proof_is_independent_of_search_order():
    def encode_proof(step):
        run_attempt.cache_clear()
        return encode_derivation(prove_step(step).derivation, get_available_facts(step), "")

    steps = load_obligations(ROOT / "proofs/optimization/nesterov.proof")
    assert [encode_proof(step) for step in steps] == [encode_proof(step) for step in reversed(steps)][::-1]


def test_propagates_kernel_error_of_faulty_theory(monkeypatch):
    monkeypatch.setattr(FloorTheory, "instantiate_axioms", lambda *_: select_conjunct(TRUE_PROOF, 0))
    with pytest.raises(KernelError, match="conjunct"):
        prove_step(parse_last_step("step floor(x) <= x"))


def test_size_limit_gives_no_proof(monkeypatch):
    def exceed_size_limit(*_):
        raise SizeLimitError("a term is too large")

    monkeypatch.setattr(FloorTheory, "instantiate_axioms", exceed_size_limit)
    assert prove_step(parse_last_step("step floor(x) <= x")) is None
