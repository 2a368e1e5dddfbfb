"""An operator, axiom or rule that has no translation is an error, and never produces Lean text."""

import pytest

from checker import check_text
from checker.export.lean import ExportError, export_theorems
from checker.export.lean.axioms import translate_axiom
from checker.export.lean.errors import TranslationError
from checker.export.lean.lemmas import LemmaTable
from checker.export.lean.shapes import get_shape
from checker.kernel.derivatives import VARIABLE
from checker.kernel.replay import Derivation
from checker.kernel.rules import assume_formula, discharge_negation, trust_oracle
from checker.kernel.sorts import REAL
from checker.kernel.terms import ONE, ZERO, make_lambda, make_op


class UnknownTerm:
    """The kernel refuses to construct a term with this operator."""

    op, args, sort = "sign", (), REAL


@pytest.mark.parametrize("translate", [get_shape, LemmaTable().format_term])
def test_rejects_unknown_operator(translate):
    with pytest.raises(TranslationError, match="operator `sign`"):
        translate(UnknownTerm())


@pytest.mark.parametrize("name", ["choice", "null_set", "quadratic_remainder"])
def test_rejects_axiom_without_theorem(name):
    with pytest.raises(TranslationError, match=f"axiom `{name}`"):
        translate_axiom(LemmaTable(), name, ())


def test_rejects_derivative_of_power():
    function = make_lambda(make_op("pow", 2, VARIABLE), REAL)
    with pytest.raises(TranslationError, match="derivative of operator `pow`"):
        translate_axiom(LemmaTable(), "mean_value", (ZERO, ONE, function))


def test_rejects_oracle_rule():
    step = check_text("let t : real\nstep t^2 >= 0", cache=False, jobs=1).steps[0].obligation
    proof = discharge_negation(step.formula, trust_oracle("z3", [assume_formula(make_op("not", step.formula))]))
    with pytest.raises(ExportError) as error:
        export_theorems([step], {step: Derivation(proof, ())})
    assert error.value.reasons == {step: "rule `oracle` has no Lean translation"}
