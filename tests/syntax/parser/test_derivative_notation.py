"""The notation of derivatives, in proof files and in documents."""

import pytest

from checker.documents import load_document
from checker.kernel.normal import normalize_term
from checker.kernel.scopes import generate_obligations
from checker.kernel.statements import Let
from checker.kernel.terms import TRUE
from checker.syntax import Loader

DECLARATIONS = """\
let d, j, k : nat
let a, b, t, y : real
let w, x : vector(d)
let A : matrix(d, d)
let s : nat -> real
let u : nat -> vector(d)
let f : real -> real
let F : vector(d) -> real
define g(t : real) = a t^3
define L(w : vector(d)) = <w, x>^2
define h(i : nat, v : vector(d)) = <u(i), v>
define q(v : vector(d), c : real) = c <v, v>
define z = <w, x> + b
define loss = z^2
"""


def load_proof(text):
    return Loader().load_text(DECLARATIONS + text)


def load_formula(formula, directory):
    annotations = "".join(f"% stepcheck: {line}\n" for line in [*DECLARATIONS.splitlines(), "step"])
    path = directory / "a.tex"
    path.write_text(f"{annotations}\\[ {formula} \\]\n")
    return load_document(path, Loader())


def get_last_step(source):
    assert not source.errors, source.errors[0].message
    return generate_obligations(source.module).obligations[-1]


@pytest.mark.parametrize(
    "equation",
    [
        "g'(b) = 3 a b^2",
        "g''(b) = 6 a b",
        "g'''(b) = 6 a",
        "diff(g(t), a) = t^3",
        "diff(diff(a^2 t^3, t), a) = 6 a t^2",
        "diff(t sum(t for t in 1..3), t) = 6",
        "diff(t w, t) = w",
        "diff(y, t) = 0",
        "grad L(x) = 2 <x, x> x",
        "hessian L(w) = 2 x x^T",
        "diff(diff(L(w), w), w) = 2 x x^T",
        "grad h(k, w) = u(k)",
        "grad q(w, a) = 2 a w",
        "diff(loss, w[j]) = 2 z x[j]",
        "diff(loss, z) = 2 z",
        "diff(<w, A x>, A) = w x^T",
        "diff(<w, A x>, A[j, k]) = w[j] x[k]",
        "diff(s(k)^2, s(k)) = 2 s(k)",
        "diff(s(k) s(k + 1), s(k)) = s(k + 1)",
        "diff(s(j), s(k)) = delta_{j, k}",
        "diff(<u(k), x>, u(k)[j]) = x[j]",
        "diff(f(t^2), t) = 2 t f'(t^2)",
        "diff(F(t x), t) = <grad F(t x), x>",
        "forall p in real: diff(p^2, p) = 2 p",
    ],
)
def test_derivative_has_expected_value(equation):
    assert normalize_term(get_last_step(load_proof(f"step {equation}")).formula) is TRUE


@pytest.mark.parametrize(
    "equation",
    [
        r"\frac{d}{dt} a t^2 + b = 2 a t + b",
        r"\frac{\mathrm{d} g}{\mathrm{d} t} = 3 a t^2",
        r"\frac{d^2}{dt^2} g(t) = 6 a t",
        r"\frac{\partial^2 g(t)}{\partial a \partial t} = 3 t^2",
        r"\frac{\partial L}{\partial w_j} = 2 (w^T x) x_j",
        r"\frac{\partial}{\partial w} w^T A w = (A + A^T) w",
        r"\frac{\partial^2 L}{\partial w \partial w^T} = 2 x x^T",
        r"\frac{\partial}{\partial t} (t^2) x = 2 t x",
        r"\frac{\partial s_j}{\partial s_k} = \delta_{jk}",
        r"\frac{\partial}{\partial t^2} \pi t^4 = 2 \pi t^3 / t",
        r"\nabla_w \operatorname{tr}(w^T x) = x",
        r"\partial g(t) / \partial t + 1 = g'(t) + 1",
        r"\nabla_w L(w) \cdot w = 2 L(w)",
        r"\partial_t g(t) = g'(t)",
        r"\nabla_w L(u_k) = 2 (u_k^T x) x",
        r"\nabla_w L(w)^T x = 2 (w^T x) (x^T x)",
        r"\nabla_x L(w) = 2 (w^T x) w",
        r"\nabla_w \frac12 \|w - x\|^2 = w - x",
        r"\nabla^2 L(w) = \nabla_w^2 L",
        r"g^{\prime\prime}(b) = 6 a b",
    ],
)
def test_document_derivative_has_expected_value(equation, tmp_path):
    assert normalize_term(get_last_step(load_formula(equation, tmp_path)).formula) is TRUE


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        (r"\frac{\partial y}{\partial t} = 2", "not written in terms of"),
        (r"\frac{d}{dt} g(t) g(t) = 0", "may be that of `g(t)` or of"),
        (r"\frac{d}{dt} t^2 \cdot t = 0", "may be that of"),
        (r"\frac{\partial g}{\partial t}(1 - t) = 0", "arguments of the derivative, or a factor"),
        (r"\frac{d + t}{d t} = 1", "a differential or a factor"),
        (r"\frac{\partial^2 g(t)}{\partial t} = 0", "orders"),
        (r"\nabla_w L(2 w) = 0", "ambiguous"),
        (r"\nabla_w F(A w) = 0", "ambiguous"),
        (r"(a t)' = a", "takes no mark"),
        (r"\pi(t) = \pi_k", "is not declared"),
        (r"\partial F(w) = 0", "a derivative is written as"),
    ],
)
def test_ambiguous_document_derivative_is_rejected(formula, message, tmp_path):
    [error] = load_formula(formula, tmp_path).errors
    assert message in error.message


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("step diff(floor(t), t) = 0", "its variable is in `floor`"),
        ("step diff(f'(t), t) = 0", "a declared function with no derivative"),
        ("step f''(t) = 0", "only if it is defined"),
        ("step diff(k^2, k) = 0", "the variable of a derivative must be"),
        ("step diff(t^2, 2 t) = 0", "the variable of a derivative must be"),
        ("step diff(A w, w) = A", "a gradient is that of a real"),
        ("step diff(t > 0, t) = 0", "has no derivative"),
        ("step diff(L(w), z) = 0", "not written in terms of the defined `z`"),
        ("step forall b in real: diff(loss, b) = 0", "has another `b`"),
        ("define r(p, v : vector(d)) = <p, v>\nstep grad r(w, x) = x", "name the variable"),
        ("step differentiable(s)", "needs a real function"),
        ("step not differentiable(g)", "cannot be assumed or negated"),
        ("step differentiable(g) implies a = 0", "cannot be assumed or negated"),
        ("step (if differentiable(g) then 1 else 0) = 0", "cannot be assumed or negated"),
        ("assume f(p) = p^2 for p in real\nstep f'(t) = 2 t", "says nothing about `f'`"),
        ("step g" + "'" * 7 + "(t) = 0", "nested more than 6 deep"),
        ("assume differentiable(g)", "cannot be assumed or negated"),
        ("assume y = 2 t\nstep diff(y^2, t) = 0", "define y"),
        ("assume 2 t = y\nstep diff(y^2, t) = 0", "define y"),
        ("assume a = y + 1 and y = 2 t\nstep diff(a t, t) = a", "define a"),
        ("assume a = loss\nstep diff(a, w[j]) = 0", "define a"),
        ("assume x[i] = t for i in 1..d\nstep diff(z, t) = 0", "define x"),
        ("assume u(i + 1) = u(i) - t x for i in 0..k\nstep diff(L(u(k)), t) = 0", "define u"),
        ("assume s(k + 1) = 2 s(k)\nstep diff(s(k + 1), s(k)) = 0", "one member of `s` from another"),
        ("define D = diff(y^2, t)\nassume y = 2 t\nstep D = 0", "define y"),
        ("assume diff(y^2, t) = 0\nassume y = 2 t", "define y"),
        ("suppose y = 2 t:\n  step diff(y^2, t) = 0", "define y"),
        ("step forall p, c in real: c = 2 p implies diff(c^2, p) = 0", "define c"),
        ("assume a = exp(z)\nstep diff(a + z, z) = 1", "define a"),
    ],
)
def test_invalid_derivative_is_rejected(text, message):
    error, *_ = load_proof(text).errors
    assert message in error.message
    assert error.line == (DECLARATIONS + text).count("\n") + 1


@pytest.mark.parametrize(
    "text",
    [
        "assume t = 1/y\nstep diff(t y, t) = y",
        "assume a = 2 t\nstep diff(t y, t) = y",
        "assume A^T A w = A^T x\nstep diff(||A w - x||^2, w) = 0",
        "assume x = A w\nstep grad L(w) = 2 <w, x> x",
        "assume u(k + 1) = u(k) - x\nstep diff(L(u(k)), u(k)) = grad L(u(k))",
        "assume differentiable(f) and f(t) = t\nstep diff(f(t), t) = f'(t)",
    ],
)
def test_value_of_variable_is_no_dependency(text):
    assert not load_proof(text).errors


@pytest.mark.parametrize(
    ("text", "declaration_count"),
    [
        ("step f(t) = f(t)", 0),
        ("suppose differentiable(f):\n  step f'(t) = f'(t)\nstep f'(a) = f'(a)", 1),
        ("step forall f in real -> real: f'(t) = f'(t)", 0),
        ("define D(p : real -> real) = p'(0)\nstep D(f) = D(g)", 1),
        ("for p in real -> real if differentiable(p):\n  step p'(t) = p'(t)", 0),
        ("obtain p : real -> real with differentiable(p)\nstep p'(t) = p'(t)", 0),
    ],
)
def test_derivative_symbol_is_declared_with_its_function(text, declaration_count):
    source = load_proof(text)
    get_last_step(source)
    declared = [statement.symbol for statement in source.module.body if isinstance(statement, Let)]
    assert sum(symbol.name.startswith("grad") for symbol in declared) == 1 + declaration_count  # with `grad F`


def test_property_of_definition_has_side_conditions_of_its_gradient():
    [condition] = get_last_step(load_proof("define n(v : vector(d)) = ||v||\nstep convex(n)")).conditions
    assert normalize_term(condition) is not TRUE
    [condition] = get_last_step(load_proof("step convex(h(0))")).conditions
    assert normalize_term(condition) is TRUE


def test_constant_factor_of_document_derivative_is_checked_for_dependencies(tmp_path):
    [error] = load_formula(r"y = 2 t \implies \frac{d}{dt} t^2 y = 6 t^2", tmp_path).errors
    assert "define y" in error.message


def test_prime_after_bracket_differentiates_in_only_real():
    step = get_last_step(Loader().load_text("let t : real\nstep (t^3)'' + 1' = 6 t"))
    assert normalize_term(step.formula) is TRUE
    assert Loader().load_text("let t : real\nstep t' = 1").errors


@pytest.mark.parametrize("step", ["grad M(w) = 2 z x", "convex(M)"])
def test_rejects_parameter_that_shadows_symbol_of_inner_definition(step):
    [error] = load_proof(f"define M(w : vector(d)) = z^2\nstep {step}").errors
    assert "would hold fixed" in error.message


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (r"\nabla_w^2 L(w)^{-1} x = x", "hessian L(w)^(-1) x = x"),
        (r"\nabla_w L(w)_j = a", "grad L(w)[j] = a"),
    ],
)
def test_script_after_application_applies_to_derivative(formula, expected, tmp_path):
    steps = get_last_step(load_formula(formula, tmp_path)), get_last_step(load_proof(f"step {expected}"))
    assert normalize_term(steps[0].formula) is normalize_term(steps[1].formula)
