"""A proof about expectations cannot depend on the finiteness or the discreteness of the probability space."""

from fractions import Fraction

import pytest

from checker.kernel.axioms import AXIOMS
from checker.kernel.errors import RuleError
from checker.kernel.normal import negate_formula, normalize_term
from checker.kernel.replay import Derivation, ProofRegistry
from checker.kernel.rules import (
    assume_formula,
    eliminate_disjunction,
    eliminate_existential,
    instantiate_axiom,
    resolve_opposites,
)
from checker.kernel.scopes import generate_obligations
from checker.kernel.sorts import INT, OUTCOME_SORT, REAL, Arrow
from checker.kernel.statements import Assume, Block, Claim, Let, Module, Obtain
from checker.kernel.terms import ONE, make_op, make_symbol, quantify_symbols
from checker.prove.core.derived_rules import merge_hypotheses
from checker.theories.probability import OUTCOME, bind_outcome, make_almost_sure, make_expectation, make_partition
from tests.support.oracle import Function
from tests.support.random_models import make_model

X = make_symbol("X", Arrow((OUTCOME_SORT,), REAL))
t, n = make_symbol("t", REAL), make_symbol("n", INT)


def state_null_set(parameter):
    """Returns the premises and the conclusion of `null_set` for X - `parameter`, and its proof from those premises."""
    value = X(OUTCOME) - parameter
    premises = [make_almost_sure(make_op("ge", value, 0)), make_op("le", make_expectation(value), 0)]
    conclusion = make_almost_sure(make_op("eq", value, 0))
    cases = [resolve_opposites(assume_formula(each), assume_formula(negate_formula(each))) for each in premises]
    axiom = instantiate_axiom("null_set", [bind_outcome(value)])
    return premises, conclusion, eliminate_disjunction(axiom, [*cases, assume_formula(conclusion)])


@pytest.mark.parametrize("op", ["greatest", "least", "sum"])
def test_rejects_big_operator_over_outcomes(op):
    with pytest.raises(RuleError, match=op):
        make_op(op, 1, n, bind_outcome(X(OUTCOME)))


@pytest.mark.parametrize("axiom", ["greatest_bounds", "greatest_attained", "sum_last"])
def test_rejects_finite_axiom_at_a_random_value(axiom):
    with pytest.raises(RuleError):
        instantiate_axiom(axiom, [ONE, n, X])


def test_rejects_equality_and_induction_on_outcomes():
    with pytest.raises(RuleError, match="eq"):
        make_op("eq", OUTCOME, OUTCOME)
    with pytest.raises(RuleError):
        instantiate_axiom("induction", [ONE, bind_outcome(make_op("gt", X(OUTCOME), 0))])


@pytest.mark.parametrize(("parameter", "is_accepted"), [(n, True), (t, False)])
def test_only_an_integer_of_a_null_set_is_a_witness(parameter, is_accepted):
    premises, conclusion, proof = state_null_set(parameter)
    refutation = resolve_opposites(proof, assume_formula(negate_formula(conclusion)))
    assert (parameter in refutation.fixed_symbols) != is_accepted
    body = make_op("and", *premises, make_op("not", conclusion))
    refutation = merge_hypotheses(normalize_term(body), refutation)
    existential = assume_formula(quantify_symbols("exists", [parameter], body))
    if is_accepted:
        assert eliminate_existential(existential, parameter, refutation).hypotheses == {existential.conclusion}
    else:
        with pytest.raises(RuleError, match="no occurrence of the witness"):
            eliminate_existential(existential, parameter, refutation)


@pytest.mark.parametrize(("parameter", "is_accepted"), [(n, True), (t, False)])
def test_only_an_integer_of_a_null_set_is_generalized_by_a_block(parameter, is_accepted):
    premises, conclusion, proof = state_null_set(parameter)
    block = Block((*map(Assume, premises), Claim(conclusion)), (parameter,))
    general = (
        generate_obligations(Module("m", (Let(X), block, Claim(make_op("true"))))).obligations[-1].facts[-1].formula
    )
    inner, outer = generate_obligations(Module("m", (Let(X), block, Claim(general)))).obligations
    registry = ProofRegistry()
    assert registry.accept_derivation(inner, Derivation(proof, inner.facts))
    reuse = Derivation(assume_formula(general), outer.facts)
    if is_accepted:
        assert registry.accept_derivation(outer, reuse)
    else:
        with pytest.raises(RuleError, match="countably many null sets"):
            registry.accept_derivation(outer, reuse)


def test_rejects_null_set_of_an_obtained_value():
    premises, conclusion, proof = state_null_set(t)
    body = (Let(X), Obtain((t,), make_op("true")), *map(Assume, premises), Claim(conclusion))
    step = generate_obligations(Module("m", body)).obligations[-1]
    with pytest.raises(RuleError, match="no symbol of an `obtain`"):
        ProofRegistry().accept_derivation(step, Derivation(proof, step.facts[1:]))


def test_sign_of_a_mean_needs_the_sign_only_on_its_cell():
    partition = make_partition([make_op("gt", X(OUTCOME), 0)])
    _, laws = AXIOMS["expectation_sign"](partition, OUTCOME, X).args
    values = {OUTCOME.name: 0, "X": Function((OUTCOME_SORT,), [Fraction(1), Fraction(-1)].__getitem__)}
    model = make_model(values, 1, weights=(1, 1))
    assert all(model.evaluate_tree(part) for law in laws.args for part in law.args)
