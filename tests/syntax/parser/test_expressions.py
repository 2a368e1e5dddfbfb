import pytest

from checker.kernel.normal import normalize_term
from checker.kernel.scopes import generate_obligations
from checker.kernel.sorts import INT, MATRIX, REAL, VECTOR, Arrow
from checker.kernel.terms import abstract_symbols, make_number, make_op, make_symbol
from checker.syntax import Loader, show
from checker.theories.probability import OUTCOME, make_almost_sure

a, b, c = (make_symbol(name, REAL) for name in "abc")
x, y, n, k = make_symbol("x", VECTOR), make_symbol("y", VECTOR), make_symbol("n", INT), make_symbol("k", INT)
s, A = make_symbol("s", Arrow(("nat",), REAL)), make_symbol("A", MATRIX)


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("-a^2", -make_op("pow", a, 2)),
        ("a^b^c", make_op("pow", a, make_op("pow", b, c))),
        ("a - b - c", make_op("add", a, -b, -c)),
        ("a/b/c", a / b / c),
        ("a/b c", a / b * c),
        ("a b/c", a * b / c),
        ("a(b + c)", a * (b + c)),
        ("a^-b c", make_op("pow", a, -b) * c),
        ("0.25", make_number(1) / 4),
        ("e^a", make_op("exp", a)),
        ("s(n/2)", s(make_op("whole", n / 2))),
        ("x^T A y", make_op("inner", x, A * y)),
        ("sum(s(k) for k in 1..n)", make_op("sum", 1, n, abstract_symbols([k], s(k)))),
    ],
)
def test_parses_precedence_and_associativity(reader, text, term):
    found = reader.parse_formula(f"{text} = c").args[0]
    assert found is term or text == "0.25" and found is normalize_term(term)


EQUIVALENT_SPELLINGS = {
    "<x, A x> = <grad f(x), y>": [r"\|x\|_A^2 = \nabla^\top f(x) y", "x' A x = f'(x)^T y"],
    "sum(s(k) for k in 1..n) + a/2 sum(s(k) for k in 1..m) > 0": [
        r"\sum_{k=1}^n s_k + \frac{a}{2} \sum_{k=1}^m s_k > 0"
    ],
    "max(a - b, 0) = ||proj(C, y)||": [r"(a - b)^+ = \|P_C(y)\|"],
    "<x, y> = a": ["⟨x, y⟩ = a", "xᵀy = a", "x·y = a", r"\langle x, y\rangle = a", r"x^\top y = a", "<x,y>=a"],
    "2 <x, y> <= a": [r"2 x \cdot y \le a", "2x^T y ≤ a", r"2\left< x, y \right> \leq a", r"2 x^{\mathsf{T}} y <= a"],
    "||x||^2 > 0": ["‖x‖² > 0", r"\|x\|_2^2 > 0", r"\lVert x\rVert^2_2 > 0", "norm(x)^2 > 0", r"\big\|x\big\|^{2} > 0"],
    "w(n+1) = 0": ["w_{n+1} = 0", "wₙ₊₁ = 0", "w^{(n+1)} = 0", "w^{n+1} = 0", "w^{[n+1]} = 0", "w⁽ⁿ⁺¹⁾ = 𝟎"],
    "<w(n), x> = a": ["w_n^T x = a", "w^T_n x = a", "w^T(n) x = a", r"w^{(n)\top} x = a", r"(w^n)^\top x = a"],
    "w(T) = x": ["w^T = x", "w_T = x"],
    "a^T = b": ["a^{T} = b", "aᵀ = b"],
    "<u^*, x> = a": [r"u^{*T} x = a", r"{u^\star}^\top x = a", r"u^{\ast\top} x = a", "(u^*)^T x = a"],
    "alpha eta = w_0": [r"α\eta = w₀", r"\alpha\,η = w_{0}"],
    r"\bar y = theta^*": [r"\overline{y} = \theta^{\ast}", "y\u0304 = θ^⋆", "\u0233 = θ^*"],
    r"\mathbf{v} = x": [r"\boldsymbol v = \mathbf{x}", r"𝐯 = \vec x", r"{\bf v} = x"],
    "1/2 L = a/b": [r"\frac12 L = \frac a b", r"\tfrac{1}{2}L = \dfrac{a}{b}", "1/2 × L = a ÷ b"],
    "sqrt(a) b = exp(c)": [r"\sqrt a b = e^{c}", r"√a b = \exp\left(c\right)", r"\sqrt{a}b = \mathrm{e}^c"],
    "log(s(n))/a = floor(b)": [r"\ln s_n / a = \lfloor b \rfloor", "ln(sₙ)/a = ⌊b⌋"],
    "sum(s(k) for k in 1..n) = a": [
        r"\sum_{k=1}^n s_k = a",
        "∑ₖ₌₁ⁿ sₖ = a",
        r"\sum_{1 \le k \le n} s_k = a",
        r"\sum\limits_{k \in [n]} s_k = a",
        r"\sum_{k \in \{1, \dots, n\}} s_k = a",
        r"s_1 + \dots + s_n = a",
        r"s_1 + s_2 + \cdots + s_{n-1} + s_n = a",
        r"s_n + s_{n-1} + \dots + s_1 = a",
    ],
    "sum(a^k for k in 0..n) + b = c": [r"1 + a + \dots + a^n + b = c"],
    "prod(1 + s(k) for k in 1..n) = c": [r"(1 + s_1) \cdots (1 + s_n) = c", r"\prod_{k=1}^n (1 + s_k) = c"],
    "sum(s(k) + a s(k)^2 for k in 1..n) + b = c": [r"\sum_{k=1}^n s_k + a s_k^2 + b = c"],
    "prod(s(k) for k in 1..n) prod(s(k) for k in 1..m) = c": [r"\prod_{k=1}^n s_k \prod_{k=1}^m s_k = c"],
    "sum(sum(p(i, j) for j in 1..m) + s(i) for i in 1..n) = c": [r"\sum_{i=1}^n \sum_{j=1}^m p_{i,j} + s_i = c"],
    "min(s(k) for k in 1..n) = max(a, b)": [
        r"\min_{1 \le k \le n} s_k = \max\{a, b\}",
        r"\min_{0<k<n+1} s_k = max(a,b)",
    ],
    "grad h(n, x) = grad f(w(n))": [r"\nabla h_n(x) = ∇f(wₙ)", r"\nabla_x h(n; x) = \nabla{f}(w^{(n)})"],
    "proj(C, x) in K(n)": [r"\Pi_C(x) \in K_n", r"\operatorname{proj}_{C}(x) ∈ K(n)"],
    "E[||g(n)||^2] = E[X]^2": [r"\mathbb{E}\|g_n\|^2 = 𝔼[X]²"],
    "<x, y>/(||x|| ||y||) = a": ["cos(x, y) = a", r"\cos\angle(x, y) = a"],
    "forall k in 1..n: s(k) > 0": ["s(k) > 0 for k in 1..n", r"\forall k \in \{1, 2, \ldots, n\}, s_k > 0"],
    "forall n in nat: s(n) > 0": [r"s_n > 0, \forall n", "s(n) > 0 for n in 0..", "∀ n ∈ ℕ: sₙ > 0"],
    "0 <= a and a < 1": ["0 <= a < 1", r"a \in [0, 1)"],
    "a = 1 or a = -1": [r"a \in \{1, -1\}", r"a = \pm 1"],
    "x in C and (forall v in C: f(x) <= f(v))": [r"x \in \arg\min_{v \in C} f(v)"],
    "a = a or (a > 0 and b > 0)": ["a = a or a > 0 and b > 0"],
    "(not a > 0) and b > 0": ["not a > 0 and b > 0", "¬ a > 0 ∧ b > 0"],
    "a > 0 implies (b > 0 implies c > 0)": ["a > 0 implies b > 0 implies c > 0"],
    "abs(abs(a) - abs(b)) <= abs(a - b)": ["||a| - |b|| <= |a - b|", r"\left| |a| - |b| \right| <= |a - b|"],
    "abs(norm(x) - norm(y)) = abs(a) abs(b)": ["| ||x|| - ||y|| | = |a| |b|", "|||x|| - ||y||| = |a||b|"],
    "norm(x - 2 norm(y) z) = abs(a - 2 abs(b))": ["||x - 2||y|| z|| = |a - 2|b||"],
    "norm(x) a norm(y) = abs(a) - 2 abs(b)": ["||x|| a ||y|| = |a| - 2|b|"],
    "a < (2 (<x, y>))": ["a < 2 <x, y>"],
    "<x, y> x = (1/2) y": ["x x^T y = 1/2y"],
    "<x, A y> + <z, y> = a": ["(x^T A + z^T) y = a"],
}


@pytest.mark.parametrize(
    ("plain", "other"), [(plain, other) for plain, others in EQUIVALENT_SPELLINGS.items() for other in others]
)
def test_spellings_parse_to_same_term(reader, plain, other):
    assert normalize_term(reader.parse_formula(other)) is normalize_term(reader.parse_formula(plain))


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ("1/2L", ("(1/2) L", "1/(2 L)")),
        (r"a/L\sqrt{b}", (r"(a/L) \sqrt{b}", r"a/(L \sqrt{b})")),
        ("a/b(c + 1)", ("(a/b) (c + 1)", "a/(b (c + 1))")),
        ("|a| b |c|", ("abs(a) b abs(c)", "abs(a abs(b) c)")),
        ("|a - 2|b - c| - 1|", ("abs(a - 2) b - c abs(-1)", "abs(a - 2 abs(b - c) - 1)")),
        ("1e-3", ("1 * 10^(-3)", "1 e - 3")),
        (r"\log 1/a", (r"\log(1) /a", r"\log(1 /a)")),
        ("s^2(n)", ("s(n)^2", "s(2) (n)")),
        ("E(X - 1)^2", ("E[(X - 1)^2]", "E[(X - 1)]^2")),
    ],
)
def test_ambiguity_error_shows_both_readings(reader, text, readings):
    message = reader.get_first_error(f"step {text} > 0").message
    assert all(f"`{reading}`" in message for reading in readings), message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x y = a", "an inner product is"),
        ("x A = y", "cannot multiply"),
        ("x + 1 = x", "between a vector"),
        ("x <= y", "compares numbers"),
        ("||a|| = a", "norm"),
        ("|x| = a", "absolute value"),
        ("x^2 = a", "base of a power"),
        (r"\|x\|_1 = a", "needs a dimension"),
        ("f(x, y) = a", "takes 1 argument"),
        ("f = a", "a function"),
        ("ab = c", "`a b`"),
        ("2 3 = a", "operator is missing"),
        ("a = b c)", "closes nothing"),
        ("a <= b >= c", "proves nothing"),
        ("grad V(n) = x", "has no derivative"),
        (r"\nabla_x f(A x) = x", "ambiguous"),
        (r"\sum_{k=1}^n s_k + a + s_k = b", "left free outside its sum"),
        (r"\sum_k s_k = b", "no range"),
        (r"s_1 + s_3 + \dots + s_n = b", "not clear"),
        (r"2 + 4 + \dots + 2n = b", "not clear"),
        (r"1 + 2 + 4 + \dots + 2^n = b", "not clear"),
        ("sum(s(k) for k in nat) = b", "finite range"),
        (r"a + \min_{v \in C} f(v) = b", "need not exist"),
        (r"\overline{a + b} = c", "accent"),
        ("not X > 0", "every outcome"),
        ("a > 0 implies X > 0", "every outcome"),
        ("forall k in 1..floor(X): s(k) > 0", "cannot be random"),
        ("a = b @ c", "`@`"),
    ],
)
def test_rejects_invalid_expression(reader, text, cause):
    error = reader.get_first_error(f"step {text}")
    assert cause in error.message
    assert error.line == reader.first_line


def test_matrix_order_uses_library_psd(reader, tmp_path):
    assert reader.parse_formula(r"0 \preceq A \preceq L I") is reader.parse_formula("psd(A) and psd(L I - A)")
    assert reader.parse_formula("A ⪰ B") is reader.parse_formula("psd(A - B)")
    assert "must be a matrix" in reader.get_first_error("step x ⪰ 0").message
    (tmp_path / "other.proof").write_text("define psd(M : matrix) = true")
    (tmp_path / "main.proof").write_text('use "other.proof"\nlet A : matrix\nstep A ⪰ 0', encoding="utf-8")
    (step,) = generate_obligations(Loader().load(tmp_path / "main.proof").module).obligations
    assert step.formula is reader.parse_formula("psd(A)")


def test_random_relation_quantifies_over_outcomes(reader):
    value = make_symbol("X", Arrow((OUTCOME.sort,), REAL))(OUTCOME)
    assert reader.parse_formula("X != a") is make_almost_sure(make_op("ne", value, a))
    assert reader.parse_formula("(if X > 0 or X < a then b else c) = a").args[0].data.names == (OUTCOME.name,)
    assert reader.parse_formula("E[a] = a") is make_op("eq", a, a)


@pytest.mark.parametrize("body", ["E[t^2] - E[t]^2", "exists c in real: t = c", "t > 0 or t <= 0", "first(2 t)"])
def test_rejects_random_argument_for_nonrandom_parameter(reader, body):
    definitions = f"define first(t : real) = E[t]\ndefine second(t : real) = {body}\ndefine third = "
    assert not reader.load_source(definitions + "second(E[X])").errors
    assert "not random" in reader.load_source(definitions + "second(X)").errors[0].message


def test_definition_does_not_capture_argument(reader):
    (link,) = reader.get_links("define S(j : nat) = sum(j k for k in 1..2)\nstep S(k) = 3 k for k in 0..5")
    assert normalize_term(link.formula) is normalize_term(reader.parse_formula("forall k in 0..5: 0 = 0"))


def test_binder_shadows_declared_name(reader):
    assert normalize_term(reader.parse_formula("sum(n for n in 1..3) = 6")).op == "true"
    assert show(reader.parse_formula("sum(s(n) for n in 1..n) = a"), "ascii") == "sum(s(n') for n' in 1..n) = a"


def test_declared_name_shadows_builtin(reader):
    (link,) = reader.get_links("let e, E, I, sum, w_1 : real\nstep e^2 + E[I] + sum(a) = w_1")
    assert {t.name for t in link.formula.symbols} == {"e", "E", "I", "sum", "a", "w_1"}


def test_function_argument_passes_its_gradient(reader):
    unfolded = show(reader.parse_formula("convex(h_n)"), "ascii", unfold=True)
    assert "h(n, y) - h(n, x) - <grad h(n, x), y - x> >= 0" in unfolded
    assert reader.get_links("define J(v : vector) = ||v||^2\nstep convex(J)")
    assert reader.get_links("define J(v : vector) = 1\ndefine at0(q : vector -> real) = q(0)\nstep at0(J) = 1")


def test_continuous_minimum_requires_naming_assumption(reader):
    named = r"assume a = \min_{v \in C} f(v)"
    (link,) = reader.get_links(named + "\n" + r"step f(x) - \min_{z \in C} f(z) >= b")
    assert show(link.formula, "ascii") == "f(x) - a >= b"
    elsewhere = f"theorem t:\n  {named}\n  step true\n" + r"step f(x) - \min_{z \in C} f(z) >= b"
    assert "need not exist" in reader.get_first_error(elsewhere).message
