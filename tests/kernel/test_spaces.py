"""Vectors of different spaces never mix, and only a lemma holds in every space."""

import pytest

from checker.codec import decode_proof, encode_proof
from checker.kernel.errors import RuleError
from checker.kernel.replay import Derivation, verify_derivation
from checker.kernel.rules import assume_formula, instantiate_axiom, instantiate_spaces
from checker.kernel.scopes import generate_obligations
from checker.kernel.sorts import REAL, VECTOR, is_sort, make_matrix_sort, make_vector_sort
from checker.kernel.statements import Assume, Claim, Module, Theorem
from checker.kernel.terms import (
    ONE,
    ZERO,
    abstract_symbols,
    make_op,
    make_symbol,
    make_term,
    quantify_symbols,
    substitute_spaces,
)

x, y = make_symbol("x", make_vector_sort("n")), make_symbol("y", make_vector_sort("m"))
A = make_symbol("A", make_matrix_sort("m", "n"))
v = make_symbol("v", VECTOR)
IS_LINE = make_term("has_dimension", (ONE,))
SQUARES = quantify_symbols("forall", [v], make_op("ge", make_op("inner", v, v), 0))


def test_product_has_the_row_space():
    assert (A * x).sort == y.sort
    assert (A * make_op("transpose", A)).sort == make_matrix_sort("m", "m")
    assert make_op("outer", y, x).sort == A.sort


@pytest.mark.parametrize(
    "operands",
    [("add", x, y), ("inner", x, y), ("eq", x, v), ("mul", A, y), ("mul", A, A), ("inverse", A), ("rayleigh", A)],
    ids=repr,
)
def test_rejects_mismatched_spaces(operands):
    with pytest.raises(RuleError):
        make_op(*operands)


@pytest.mark.parametrize("text", ["vector()", "matrix(, )", "vector(a, b)", "matrix(a)", "matrix(a, b, c)"])
def test_rejects_sort_with_a_second_spelling(text):
    assert not is_sort(text)


def derive_in_other_space(statement):
    """Returns the obligation of `statement`'s formula in the space `n`, and a derivation of it from `statement`."""
    formula = (statement.body[0] if isinstance(statement, Theorem) else statement).formula
    claim = Claim(substitute_spaces(formula, frozendict({"": "n"})))
    step = generate_obligations(Module("m", (statement, claim))).obligations[-1]
    proof = decode_proof(encode_proof(instantiate_spaces(assume_formula(formula), [("", "n")])))
    return step, Derivation(proof, step.facts + step.lemmas)


def test_lemma_holds_in_another_space():
    step, derivation = derive_in_other_space(Theorem("lemma", (Claim(SQUARES, shown=True),)))
    assert derivation.proof.conclusion is not assume_formula(SQUARES).conclusion
    verify_derivation(step, derivation, step.goal)


def test_assumption_does_not_hold_in_another_space():
    step, derivation = derive_in_other_space(Assume(IS_LINE))
    with pytest.raises(RuleError, match="a formula that a lemma supplies"):
        verify_derivation(step, derivation, step.goal)


def test_rejects_other_space_for_a_formula_with_a_symbol():
    with pytest.raises(RuleError, match="no symbol"):
        instantiate_spaces(assume_formula(make_op("eq", v, v * 0)), [("", "n")])


def test_rejects_mean_value_of_a_vector():
    t = make_symbol("t", REAL)
    with pytest.raises(RuleError, match="to a scalar"):
        instantiate_axiom("mean_value", [ZERO, ONE, abstract_symbols([t], t * t * x)])


def test_other_space_keeps_the_hypothesis_of_its_lemma():
    lemma = assume_formula(SQUARES)
    assert instantiate_spaces(lemma, [("", "n")]).hypotheses == {lemma.conclusion}
