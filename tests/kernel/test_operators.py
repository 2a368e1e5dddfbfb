"""Every pass over terms covers the table of operators, and raises on an operator that it does not know."""

from dataclasses import replace
from fractions import Fraction
from xml.etree import ElementTree

import pytest

from checker import refute
from checker.evaluate import Evaluator, ModelQuery, Witness, confirm_witness, evaluate_term, make_witness
from checker.export.lean import ExportError, export_theorems
from checker.kernel import conditions as conditions_module
from checker.kernel import terms
from checker.kernel.conditions import get_side_conditions
from checker.kernel.errors import RuleError
from checker.kernel.normal import negate_formula, normalize_term
from checker.kernel.operators import DERIVATIVE_OPERATORS, OPERATORS, Operator, SideConditionRule
from checker.kernel.replay import Derivation
from checker.kernel.rules import assume_formula, resolve_opposites
from checker.kernel.scopes import generate_obligations
from checker.kernel.sorts import INT, MATRIX, NAT, OUTCOME_SORT, REAL, VECTOR, Arrow, make_matrix_sort, make_vector_sort
from checker.kernel.statements import Assume, Claim, Let, Module
from checker.kernel.terms import (
    FALSE,
    IDENTITY,
    TRUE,
    ZERO_VECTOR,
    abstract_symbols,
    iter_subterms,
    make_number,
    make_op,
    make_symbol,
    quantify_symbols,
)
from checker.logic.traversal import has_operator
from checker.report.html.mathml import render_mathml
from checker.syntax import Loader, show
from checker.theories.coordinates import make_coordinate
from checker.theories.derivatives import make_derivative, make_differentiability
from checker.theories.gradients import make_gradient_symbol
from checker.theories.matrices import make_inverse, make_largest_eigenvalue
from checker.theories.probability import OUTCOME, bind_outcome, make_expectation, make_partition
from checker.theories.spaces import Space
from tests.support.oracle import DomainError, Function, make_array
from tests.support.random_models import make_model

s, t, n, k = make_symbol("s", REAL), make_symbol("t", REAL), make_symbol("n", INT), make_symbol("k", INT)
u, A, a = make_symbol("u", VECTOR), make_symbol("A", MATRIX), make_symbol("a", Arrow((NAT,), REAL))
X, f = make_symbol("X", Arrow((OUTCOME_SORT,), REAL)), make_symbol("f", Arrow((REAL,), REAL))
PLANE = Space("2", make_number(2))
x, B = make_symbol("x", make_vector_sort(PLANE.name)), make_symbol("B", make_matrix_sort(PLANE.name, PLANE.name))
DECLARATIONS = """let s, t : real; let n : int; let u : vector; let A : matrix; let a : nat -> real
let X : random real; let f : real -> real; let x : vector(2); let B : matrix(2, 2)
"""
VALUES = {s: 4, t: Fraction(-1, 2), n: 2, u: (3, 4), A: ((0, 1), (0, 0)), a: {0: 1, 1: 5, 2: 7}}
VALUES |= {x: (3, 4), B: ((2, 0), (0, 1)), X: {1: 0, 2: 3}}
WEIGHTS = (Fraction(1, 3), Fraction(2, 3))
FUNCTION_VALUES = {f: abstract_symbols([s], s * 3), make_gradient_symbol(f): abstract_symbols([s], make_number(3))}
SQUARE = abstract_symbols([s], s * s)
COORDINATE_EXAMPLE = make_op("eq", make_coordinate(PLANE, x, n), 4)
TANGENT_EXAMPLE = make_op("eq", make_derivative(abstract_symbols([s], f(s * 2)), s), 6)
IS_TRUE, IS_FALSE = make_op("gt", s, 0), make_op("gt", t, 0)
SEQUENCE = abstract_symbols([k], a(k))
SUM_EXAMPLE = make_op("eq", make_op("sum", 1, n, SEQUENCE), 12)

# For each operator, a formula that contains it and is true at `VALUES`.
TRUE_EXAMPLES = {
    **dict.fromkeys(["number", "symbol", "eq"], make_op("eq", s, 4)),
    **dict.fromkeys(["bound", "lambda", "apply", "sum"], SUM_EXAMPLE),
    "add": make_op("eq", s + n, 6),
    "neg": make_op("eq", -s, -4),
    "mul": make_op("eq", s * t, -2),
    "div": make_op("eq", s / t, -8),
    "if": make_op("eq", make_op("if", IS_FALSE, t, s), 4),
    "pow": make_op("eq", make_op("pow", s, t), Fraction(1, 2)),
    "sqrt": make_op("eq", make_op("sqrt", s), 2),
    "exp": make_op("gt", make_op("exp", s), 54),
    "log": make_op("gt", make_op("log", s), 1),
    "floor": make_op("eq", make_op("floor", t), -1),
    "ceil": make_op("eq", make_op("ceil", t), 0),
    "whole": make_op("eq", a(make_op("whole", s / 2)), 7),
    "abs": make_op("eq", make_op("abs", t), Fraction(1, 2)),
    "min": make_op("lt", make_op("min", s, t), 0),
    "max": make_op("eq", make_op("max", s, t), 4),
    "zero": make_op("ne", u, ZERO_VECTOR),
    "inner": make_op("eq", make_op("inner", u, A * u), 12),
    "norm": make_op("eq", make_op("norm", u), 5),
    "identity": make_op("ne", A, IDENTITY),
    "transpose": make_op("ne", make_op("transpose", A), A),
    "prod": make_op("eq", make_op("prod", 1, n, SEQUENCE), 35),
    "least": make_op("eq", make_op("least", 1, n, SEQUENCE), 5),
    "greatest": make_op("eq", make_op("greatest", 1, n, SEQUENCE), 7),
    "ne": make_op("ne", s, t),
    "lt": make_op("lt", t, s),
    "le": make_op("le", t, s),
    "gt": make_op("gt", s, t),
    "ge": make_op("ge", s, t),
    "true": make_op("and", TRUE, IS_TRUE),
    "false": make_op("or", FALSE, IS_TRUE),
    "not": make_op("not", IS_FALSE),
    "and": make_op("and", IS_TRUE, make_op("gt", n, 0)),
    "or": make_op("or", IS_FALSE, IS_TRUE),
    "implies": make_op("implies", IS_FALSE, make_op("lt", s, 0)),
    "iff": make_op("iff", IS_FALSE, make_op("lt", s, 0)),
    "forall": quantify_symbols("forall", [k], make_op("gt", k * k + s, 0)),
    "exists": quantify_symbols("exists", [k], make_op("eq", k, n)),
    "mask": make_op("eq", make_op("mask", IS_FALSE, 1), 0),
    **dict.fromkeys(["require", "basis"], COORDINATE_EXAMPLE),
    "has_dimension": PLANE.make_assumption(),
    "outer": make_op("ne", make_op("outer", u, u), A),
    "inverse": make_op("ne", make_inverse(B), B),
    "rayleigh": make_op("eq", make_largest_eigenvalue(B), 2),
    "expectation": make_op("eq", make_expectation(X(OUTCOME)), 2),
    "conditional_expectation": make_op(
        "eq", make_expectation(make_expectation(X(OUTCOME), [X(OUTCOME)]) * X(OUTCOME)), 6
    ),
    "derivative": make_op("eq", make_op("derivative", SQUARE, s), 8),
    "differentiable": make_op("differentiable", SQUARE, s),
    "tangent": TANGENT_EXAMPLE,
    "has_derivative": make_differentiability(f, make_gradient_symbol(f)),
}
UNDEFINED = make_op("log", t)
IS_UNDEFINED = make_op("gt", UNDEFINED, 0)
FIRST_OUTCOME = make_symbol("first", OUTCOME_SORT)
UNDEFINED_AT_ZERO = abstract_symbols([k], s / k)
# For each operator whose rule adds a condition or skips an operand, a term with it that is undefined at `VALUES`.
UNDEFINED_EXAMPLES = [
    s / (n - 2),
    s / 0,
    make_op("sqrt", t),
    UNDEFINED,
    make_op("whole", t),
    make_op("pow", t, Fraction(1, 2)),
    make_op("pow", t, t),
    make_op("pow", n - 2, -n),
    make_op("pow", n - 2, t),
    make_op("pow", n - 2, Fraction(-1, 2)),
    a(n - 3),
    UNDEFINED_AT_ZERO(n - 2),
    *(make_op(op, 0, n, UNDEFINED_AT_ZERO) for op in ("sum", "prod", "least", "greatest")),
    *(make_op(op, n, 1, SEQUENCE) for op in ("least", "greatest")),
    make_op("if", IS_UNDEFINED, s, s),
    make_op("if", IS_TRUE, UNDEFINED, s),
    make_op("if", IS_FALSE, s, UNDEFINED),
    make_op("and", IS_TRUE, IS_UNDEFINED),
    make_op("or", IS_FALSE, IS_UNDEFINED),
    make_op("implies", IS_TRUE, IS_UNDEFINED),
    *(quantify_symbols(op, [k], make_op("gt", s / k, 0)) for op in ("forall", "exists")),
    make_op("mask", IS_TRUE, UNDEFINED),
    make_op("require", IS_FALSE, s),
    make_expectation(s / X(OUTCOME)),
    make_op("conditional_expectation", make_partition([s / X(OUTCOME)]), FIRST_OUTCOME, bind_outcome(s)),
    make_op("derivative", abstract_symbols([s], make_op("abs", s)), n - 2),
    make_op("tangent", abstract_symbols([s], make_op("log", s)), SQUARE, t),
]


def make_oracle_model(is_total=False):
    """Returns `VALUES` as a model of the oracle."""
    values = {name.name: Fraction(VALUES[name]) for name in (s, t, n)}
    values |= {name.name: make_array(VALUES[name]) for name in (u, A, x, B)}
    values["X"] = Function((OUTCOME_SORT,), lambda outcome: Fraction(VALUES[X][outcome + 1]))
    values["a"] = Function((NAT,), lambda index: Fraction(VALUES[a].get(index, 0)))
    model = make_model(values | {FIRST_OUTCOME.name: 0}, 2, is_total=is_total, weights=WEIGHTS)
    model.values |= {name.name: model.evaluate_tree(function) for name, function in FUNCTION_VALUES.items()}
    return model


def make_example_witness():
    witness = make_witness(2, VALUES)
    return replace(witness, values={**witness.values, **FUNCTION_VALUES}, weights=WEIGHTS)


UNWRITTEN_OPERATORS = ("has_dimension", "differentiable")  # only implicit assumptions and side conditions have them


def check_oracle(formula):
    assert make_oracle_model().evaluate_tree(formula)


def check_normal_form(formula):
    assert make_oracle_model().evaluate_tree(normalize_term(formula))
    assert not make_oracle_model().evaluate_tree(negate_formula(formula))


def check_side_conditions(formula):
    assert all(map(make_oracle_model().evaluate_tree, get_side_conditions(formula)))


def check_evaluator(formula):
    # The evaluator leaves an unbounded `exists` that it cannot eliminate undecided; it must not call it false.
    assert Evaluator(make_example_witness()).compute_value(formula) is not False
    if formula.op != "exists":
        assert evaluate_term(formula, make_example_witness()) is True


def check_text_printers(formula):
    for spelling in ("unicode", "ascii", "latex"):
        if formula.op in UNWRITTEN_OPERATORS:
            assert show(formula, spelling)
            continue
        source = Loader(()).load_text(f"{DECLARATIONS}step {show(formula, spelling)}\n", "test.proof")
        assert not source.errors
        assert normalize_term(source.module.body[-1].formula) is normalize_term(formula)


def check_mathml_printer(formula):
    assert "".join(ElementTree.fromstring(f"<p>{render_mathml(formula)}</p>").itertext())


def check_refuter(formula):
    """Asserts that the refuter grounds `formula` and finds a model of it."""
    query = ModelQuery(tuple(name for name in (*VALUES, *FUNCTION_VALUES) if name in formula.symbols), (formula,))
    witnesses = (witness for effort in (0, 1) for witness in refute.find_counterexamples(query, effort))
    assert any(confirm_witness(query, witness) == () for witness in witnesses)


def check_lean_export(formula):
    """Asserts that a proof of false from `formula` and its negation is exported, or refused for a derivative."""
    negation = make_op("not", formula)
    module = Module(
        "example", (*map(Let, (*VALUES, *FUNCTION_VALUES)), Assume(formula), Assume(negation), Claim(FALSE, shown=True))
    )
    obligations = generate_obligations(module).obligations
    step = obligations[-1]
    proof = resolve_opposites(assume_formula(formula), assume_formula(negation))
    derivations = {step: Derivation(proof, step.facts)}
    if has_operator(formula, *DERIVATIVE_OPERATORS, "has_derivative"):
        with pytest.raises(ExportError, match="(derivative|differentiable)` has no Lean translation"):
            export_theorems([step], derivations)
    else:
        assert "#print axioms" in export_theorems([step], derivations)


PASSES = [
    check_oracle,
    check_normal_form,
    check_side_conditions,
    check_evaluator,
    check_text_printers,
    check_mathml_printer,
    check_refuter,
    check_lean_export,
]


@pytest.mark.parametrize("check_pass", PASSES)
@pytest.mark.parametrize("op", OPERATORS)
def test_pass_covers_operator(op, check_pass):
    formula = TRUE_EXAMPLES[op]
    assert op in {subterm.op for subterm in iter_subterms(formula)}
    check_pass(formula)


@pytest.mark.parametrize("term", UNDEFINED_EXAMPLES, ids=repr)
def test_side_condition_fails_where_term_is_undefined(term):
    with pytest.raises(DomainError):
        make_oracle_model().evaluate_tree(term)
    assert not all(map(make_oracle_model(is_total=True).evaluate_tree, get_side_conditions(term)))


def test_each_partial_operator_has_an_undefined_example():
    unconditional_rules = (SideConditionRule.TOTAL, SideConditionRule.DEFERRED)
    partial_operators = {op for op, row in OPERATORS.items() if row.side_condition_rule not in unconditional_rules}
    assert {term.op for term in UNDEFINED_EXAMPLES} == partial_operators


def test_table_row_requires_both_rules():
    with pytest.raises(TypeError):
        Operator(OPERATORS["exp"].sort_rule)


@pytest.mark.parametrize("template", ["exp", "not"])
@pytest.mark.parametrize(
    ("run_pass", "error_type"),
    [
        (normalize_term, RuleError),
        (get_side_conditions, RuleError),
        (lambda term: Evaluator(Witness(1, {})).compute_value(term), RuleError),
        (show, ValueError),
        (render_mathml, ValueError),
        (lambda term: make_oracle_model().evaluate_tree(term), ValueError),
    ],
    ids=["normal_form", "side_conditions", "evaluator", "text_printer", "mathml_printer", "oracle"],
)
def test_pass_raises_on_unknown_operator(run_pass, error_type, template, monkeypatch):
    op = f"unknown_{template}"
    extended_table = OPERATORS | {op: Operator(OPERATORS[template].sort_rule, f"{op}_rule")}
    for module in (terms, conditions_module):
        monkeypatch.setattr(module, "OPERATORS", extended_table)
    with pytest.raises(error_type, match=op):
        run_pass(make_op(op, TRUE if template == "not" else 1))
