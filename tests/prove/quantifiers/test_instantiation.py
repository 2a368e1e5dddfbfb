import pytest

from checker.prove.core.saturation import saturate_round
from checker.prove.quantifiers.instance_candidates import find_candidates
from checker.prove.quantifiers.instantiation import InstantiationTheory
from tests.support.prover import has_fact, parse_formula, parse_term, saturate_branch


def test_instantiates_only_at_matching_atoms():
    branch = saturate_branch([InstantiationTheory], "forall k in int: f(k) >= 0", goal="f(n) <= g(m)")
    assert has_fact(branch, "f(n) >= 0")
    assert not has_fact(branch, "f(m) >= 0")


def test_follows_recurrence_one_step_per_round():
    branch = saturate_branch([InstantiationTheory], "forall k in int: f(k + 1) <= f(k)", goal="f(n) <= c")
    assert has_fact(branch, "f(n) <= f(n - 1)")
    assert not has_fact(branch, "f(n - 1) <= f(n - 2)")
    saturate_round(branch, 2)
    assert has_fact(branch, "f(n - 1) <= f(n - 2)")


def test_does_not_instantiate_integer_at_fraction():
    branch = saturate_branch([InstantiationTheory], "forall k in int: f(2 k) >= 0", goal="f(n) <= c")
    assert branch.instance_count == 0


@pytest.mark.parametrize(
    ("universal", "value"),
    [
        ("forall t in real: 2 t != a", "a/2"),
        ("forall t in real: t <= a or t >= b", "(a + b)/2"),
        ("forall t in real: exp(t) != a", "log(a)"),
        ("forall z in vector: ||z||^2 + 2 <u, z> >= c", "-u"),
    ],
)
def test_proposes_value_without_trigger(universal, value):
    assert find_candidates(parse_formula(universal), saturate_branch([], goal="x <= y"))[0] is parse_term(value)
