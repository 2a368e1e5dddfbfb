import pytest

from checker import refute
from checker.evaluate import InvalidWitnessError, Witness
from checker.kernel.errors import RuleError, SizeLimitError
from checker.kernel.terms import TRUE
from checker.refute.search import candidates, confirmation, witnesses
from checker.refute.templates import grounding
from tests.support.refuter import describe_last_step, find_witness, parse_query

# The functions that a test replaces with one that raises.
STAGES = [
    (witnesses, "split_components"),
    (grounding, "remove_quantifiers"),
    (candidates, "ConstraintSystem"),
    (candidates, "shrink_point"),
    (candidates, "assemble_witness"),
]


def patch_to_raise(monkeypatch, module, name, error):
    def raise_error(*_):
        raise error

    monkeypatch.setattr(grounding, "_GROUNDING_CACHE", {})
    monkeypatch.setattr(module, name, raise_error)


def test_independent_component_can_increase_dimension():
    text = "let a, b, v : vector\nassume a != 0 and b != 0 and <a, b> = 0\nstep v = 0"
    assert len(describe_last_step(text).values["v"]) == 2


@pytest.mark.parametrize("assumption", ["a{index} > {index}", "a{index} > c + {index}", "a{index} < a{successor}"])
def test_solves_many_assumptions(assumption):
    names = ", ".join(f"a{index}" for index in range(121))
    lines = [f"assume {assumption.format(index=index, successor=index + 1)}" for index in range(120)]
    text = "\n".join([f"let c, {names} : real", *lines, "step a7 < 50"])
    assert find_witness(parse_query(text), efforts=(0, 1))


@pytest.mark.parametrize(("module", "name"), [*STAGES, (confirmation, "confirm_witness")])
def test_kernel_error_propagates(monkeypatch, module, name):
    patch_to_raise(monkeypatch, module, name, RuleError("add", "scalars", "a formula"))
    with pytest.raises(RuleError):
        any(refute.find_counterexamples(parse_query("let a : real\nstep a > 0")))


@pytest.mark.parametrize(("module", "name"), STAGES)
def test_size_limit_ends_search_without_witness(monkeypatch, module, name):
    patch_to_raise(monkeypatch, module, name, SizeLimitError("a number has too many bits"))
    assert not any(refute.find_counterexamples(parse_query("let a : real\nstep a > 0")))


def test_malformed_witness_propagates(monkeypatch):
    query = parse_query("let a : real\nstep a > 0")
    monkeypatch.setattr(witnesses, "merge_witnesses", lambda *_: Witness(1, dict.fromkeys(query.symbols, TRUE)))
    with pytest.raises(InvalidWitnessError):
        any(refute.find_counterexamples(query))
