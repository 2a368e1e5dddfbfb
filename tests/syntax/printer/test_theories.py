"""The notation of probability, coordinates, finite sets and derivatives."""

from xml.etree import ElementTree

import pytest

from checker.kernel.normal import normalize_term
from checker.kernel.scopes import generate_obligations
from checker.kernel.sorts import INT, OUTCOME_SORT, REAL, Arrow
from checker.kernel.terms import abstract_symbols, make_op, make_symbol, make_term, quantify_symbols
from checker.report.html.mathml import render_mathml
from checker.syntax import Loader, show
from checker.syntax.printer.declared_norms import mark_euclidean_norms
from checker.theories.probability import OUTCOME, make_almost_sure, make_expectation, match_almost_sure
from tests.syntax.printer.test_terms import erase_bound_names

DECLARATIONS = """
let d, m, n, k, i : nat
let t, p : real
let x, y : vector(d)
let A : matrix(d, d)
let B : matrix(m, d + 1)
let w : nat -> vector(d)
let a : nat -> real
let f : vector(d) -> real
let S, T : finset
let K : nat -> finset
let X, Y : random real
let j : random nat
let Z : nat -> random real
let g : random vector(d)
let F : filtration
let G : sigma_algebra
define M = {l in 1..n : a(l) > 0}
define N(l : nat) = difference({1..l}, S)
define size(U : finset) = card(U)
define V = X + Y
let h : real -> real
define square(z : real) = z^2
define loss(l : nat, v : vector(d)) = <v, w(l)>^2
"""
FORMULAS = [
    "E[X Y + 1 | F(k)] <= E[X | Y, X + Y]",
    "E[|X| | G] = E[E[V | F(k + 1)] | F(k)]",
    "E[<g, x>] = <E[g], x>",
    "P(X > 0 and Y > t) <= P(X > 0 or Y > 0 | F(k))",
    "E[X | Y > 0] = P(X > 0 | Y > 0)",
    "P(exists l in 1..n: Z(l) > t) <= E[if X > 0 then Y else 0]",
    "Var(X) + Var(X | G) = Cov(X, Y) + Cov(X, Y | F(k))",
    "measurable(X, F(k)) and measurable(X + 1, Y, Z(k))",
    "independent(X, Y) and independent((X, Y), F(k) | G)",
    "independent(Z(l) for l in 1..n) and uniform(j, 1..n) and uniform(j, 1..n | F(k))",
    "forall l in 1..n: Z(l) >= a(j)",
    "x[i] + w(k)[i + 1] + (A x)[i] = B[1, i] + grad f(x)[i]",
    "[1, -2] = t * [t, 0]",
    "[[1, 0], [0, t]] = diag([1, t])",
    "vector(a(l) for l in 1..d) = ones(d) + basis(d, i) + hadamard(x, y)",
    "(A + t I)^(-1) = x y^T",
    "invertible(A) and trace(A) = trace(identity(d))",
    "lambda_min(A) <= lambda_max(A + A^T)",
    "||x||_1^2 + ||x||_inf + ||x||_p + ||x||_{p + 1} = ||B||_F^2 + ||B||_F + ||B||_op",
    "norm(||x||_1 y)_inf >= 0",
    "B = 0 and A = 0 and x = 0",
    "sum(a(l) for l in S) = prod(a(l) for l in union(S, K(k))) + max(a(l) for l in {i, k})",
    "sum(a(l) for l in 1..n if l != k) = min(a(l) for l in M if a(l) < 1)",
    "card(intersection(S, {1..n})) = card({l in T : a(l) > 0}) + size(S)",
    "i in S and k in M and n in N(k)",
    "subset(S, N(n)) and S = difference(T, M)",
    "forall l in S: a(l) > 0",
    "factorial(n) >= binomial(n, k)",
    "square'(t + 1) + square''(t) = h'(t) + diff(h(t^2), t)",
    "grad loss(k, x + y) = diff(f(A x), x) + hessian loss(k, x) y",
    "diff(diff(t^3 p, t), p) = diff(||x||^2, x[i]) + diff(trace(A), A[i, k])",
    "differentiable(f) and differentiable(h) and differentiable(square)",
]


def parse_formula(text, declarations=DECLARATIONS):
    source = Loader(()).load_text(f"{declarations}step ({text}) and true")
    assert not source.errors, f"{text}: {source.errors[0].message}"
    return generate_obligations(source.module).obligations[-1].formula.args[0]


@pytest.mark.parametrize("text", FORMULAS)
def test_formula_prints_as_written_and_parses_back(text):
    formula = parse_formula(text)
    assert show(formula, "ascii") == text
    for spelling in ("unicode", "latex"):
        assert erase_bound_names(parse_formula(show(formula, spelling))) is erase_bound_names(formula)
    for term in (formula, normalize_term(formula)):
        assert "#" not in "".join(ElementTree.fromstring(f"<p>{render_mathml(term)}</p>").itertext())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("P(X > t)", "P(X - t > 0)"),
        ("E[2 X | Y]", "2 E[X | Y]"),
        ("E[Z(k) | F(k)]", "E[Z(k) | F(k)]"),
        ("<x, basis(d, i)>", "x[i]"),
        ("A^T[i, k]", "A[k, i]"),
        ("||x||_1", "sum(|x[k]| for k in 1..d)"),
        ("||A||_op", "||A||_op"),
        ("card(S)", "sum(1 for k in 0..bound(S) if k in S)"),
    ],
)
def test_prints_normal_form_in_source_notation(text, expected):
    relation = parse_formula(f"{text} = 0")
    value, _ = (match_almost_sure(relation) or relation).args
    assert show(normalize_term(value), "ascii") == expected


def test_declared_norm_takes_the_plain_bars():
    declarations = "let ||.|| : norm\nlet x : vector\n"
    assert show(parse_formula("||x|| ||x||_* >= ||x||_2^2", declarations)) == "‖x‖ ‖x‖_* ≥ ‖x‖₂²"
    assert show(mark_euclidean_norms(parse_formula("||x||_2 >= 0", declarations))) == "‖x‖₂ ≥ 0"


def test_shows_quantifier_over_outcomes_where_the_language_would_read_another():
    value = make_symbol("X", Arrow((OUTCOME_SORT,), REAL))
    is_positive, is_negative = (make_op(operator, value(OUTCOME), 0) for operator in ("gt", "lt"))
    separate = make_op("or", make_almost_sure(is_positive), make_almost_sure(is_negative))
    assert show(separate, "ascii") == "X > 0 or X < 0"
    assert show(make_almost_sure(make_op("or", is_positive, is_negative)), "ascii") == "almost_surely(X > 0 or X < 0)"
    assert show(make_almost_sure(make_op("not", is_positive)), "ascii") == "almost_surely(not (X > 0))"
    assert show(make_op("mask", make_almost_sure(is_positive), 1), "ascii") == "if almost_surely(X > 0) then 1 else 0"
    other = make_symbol("#other", OUTCOME_SORT)
    mean = make_op("expectation", abstract_symbols([other], value(other) * value(OUTCOME)))
    assert show(make_expectation(mean), "ascii") == "E[E[omega -> X(omega) X]]"


def test_bound_variable_is_not_named_like_a_dimension():
    index = make_symbol("d#2", INT)
    formula = make_op("ne", make_term("basis", (index,), "d"), make_symbol("x", "vector(d)"))
    assert show(quantify_symbols("forall", [index], formula), "ascii") == "forall d' in int: basis(d, d') != x"


def test_exact_text_shows_total_operators():
    formula = parse_formula("A^(-1) x = x[i] x")
    assert show(formula, "ascii", unfold=True) == "A^(-1) x = x[i] x"
    assert show(formula, "ascii", unfold=True, exact=True) == (
        "require(invertible(A), inverse_or_zero(A)) x = require(1 <= i <= d, <x, basis(d, i)>) x"
    )
