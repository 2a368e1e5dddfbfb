"""Probability, coordinates and finite sets as documents write them, and `read` rules with parameters."""

import pytest

from checker.kernel.normal import normalize_term

STOCHASTIC = (
    r"let \mathcal{F} : filtration; let x, g : nat -> random vector; let i : nat -> random nat; let t, n : nat; "
    "let X, Y, xi : random real; let f : vector -> real; let f : vector, real -> real; let h : nat, vector -> real; "
    "let a : real"
)
SAMPLED = "let i : random nat; let g : random vector; let v : nat -> vector; assume g = v(i)"
TWO_VECTORS = "let x, y : vector; let xi : random vector; let f : vector, vector -> real"
COORDINATES = (
    r"let d, n, t : nat; let x, y \in \mathbb{R}^d; let A \in \mathbb{R}^{d \times d}; let g : nat -> \mathbb{R}^d; "
    r"let \mathcal{M} : finset; let s : nat -> real; let psi : vector(d) -> real; let a : real"
)
DIVERGENCE = COORDINATES + r"; read D_\psi(#1, #2) as \psi(#1) - \psi(#2) - \langle \nabla\psi(#2), #1 - #2 \rangle"


def make_page(declarations, display):
    return f"% stepcheck: theorem t; {declarations}\n\\[ {display} \\]\n"


@pytest.mark.parametrize(
    ("declarations", "display", "expected"),
    [
        (STOCHASTIC, r"\mathbb{E}_t \|g_t\|^2 \le a \quad a.s.", r"E[||g(t)||^2 | \mathcal{F}(t)] <= a"),
        (STOCHASTIC, r"\E\left[\left. X \right| \mathcal{F}_{t-1}\right] = a", "E_{t-1}[X] = a"),
        (STOCHASTIC, r"\mathbf{E}[|X|^2|Y] = a", "E[abs(X)^2 | Y] = a"),
        (STOCHASTIC, r"\Pr\{X > a\} \le \mathbb{P}(|X| > a \mid Y)", "P(X > a) <= P(abs(X) > a | Y)"),
        (STOCHASTIC, r"\mathrm{Var}(X) = \text{Cov}[X, Y] + Var(Y)", "Var(X) = Cov(X, Y) + Var(Y)"),
        (STOCHASTIC, r"\nabla f(x_t; \xi) = \nabla f(x_t)", "grad f(x(t), xi) = grad f(x(t))"),
        (STOCHASTIC, r"\nabla_x f(x_t; \xi) = g_t", "grad f(x(t), xi) = g(t)"),
        (STOCHASTIC, r"\mathbb{E} g_t^\top x_t = a", "E[<g(t), x(t)>] = a"),
        (COORDINATES, r"\#\{i \in [n] : s_i > 0\} = a", "card({i in 1..n : s(i) > 0}) = a"),
        (COORDINATES, r"\sum_{i \in \mathcal{M}, i < t} s_i = a", r"sum(s(i) for i in \mathcal{M} if i < t) = a"),
        (STOCHASTIC, r"g_t = \nabla h_{i_t}(x_t) \text{ almost surely}", "g(t) = grad h(i(t), x(t))"),
        (STOCHASTIC, r"\mathbb{E} a X^2 / 2 = a", "a/2 E[X^2] = a"),
        (STOCHASTIC, r"\E{X + Y} = \E{X \mid Y}", "E[X + Y] = E[X | Y]"),
        (STOCHASTIC, r"\mathbb{E} a \nabla f(x_t) = 0", "a E[grad f(x(t))] = 0"),
        (STOCHASTIC, r"\mathbb{E} g_t^\top \nabla f(x_t) = a", "E[<g(t), grad f(x(t))>] = a"),
        (STOCHASTIC, r"\mathbb{E} \frac{1}{n} \sum_{j=1}^n f(x_j) = a", "E[1/n sum(f(x(j)) for j in 1..n)] = a"),
        (STOCHASTIC, r"\mathbb{E} (1 - a) X = \mathbb{E} a \cdot \log Y", "(1 - a) E[X] = a E[log(Y)]"),
        (STOCHASTIC, r"\mathbb{E} X \cdot \mathbb{E} Y = \mathbb{E}(X) Y", "E[X] E[Y] = E[X] Y"),
        (STOCHASTIC, r"\mathbb{E}[(X + Y)^2] = \mathbb{E}[X + Y]^2", "E[(X + Y)^2] = (E[X] + E[Y])^2"),
        (SAMPLED + "; assume uniform(i, 1..3)", r"\mathbb{E}_{i \in [3]} g = 0", "E[g] = 0"),
        (TWO_VECTORS, r"\nabla_x f(x; \xi) = \nabla f(y; \xi)", "grad f(x, xi) = grad f(y, xi)"),
        (COORDINATES, r"A^2_{nt} = (A + A)^2_{nt} + (A A)_{nt}^\top", "A[n, t]^2 = (A + A)[n, t]^2 + ((A A)^T)[n, t]"),
        (COORDINATES, r"\langle A, A \rangle_F = \operatorname{tr}(A)^2", "trace(A^T A) = trace(A)^2"),
        (
            COORDINATES,
            r"\sum_{i=1}^n \sum_{j \ne i}^t s_j = a",
            "sum(sum(s(j) for j in 1..t if j != i) for i in 1..n) = a",
        ),
        (STOCHASTIC, r"X \le Y \text{ in expectation}", "E[X] <= E[Y]"),
        (STOCHASTIC + r"; read \mathbb{E}_{i_#1} as \mathbb{E}_#1", r"\mathbb{E}_{i_{t+1}} X = a", "E_{t+1}[X] = a"),
        (SAMPLED, r"\underset{i \sim D}{\mathbb{E}} g = \mathbb{E}_i[v_i]", "E[g] = E[v(i)]"),
        (
            COORDINATES,
            r"\sum_{t \in \mathcal{M}} s_t = |\mathcal{M}|",
            r"sum(s(t) for t in \mathcal{M}) = card(\mathcal{M})",
        ),
        (COORDINATES, r"\sum_i |x_i| = \max_j g_{t,j}", "sum(|x[i]| for i in 1..d) = max(g(t)[j] for j in 1..d)"),
        (COORDINATES + "; let u : vector; let B : matrix", r"B x = u", "B x = u"),
        (COORDINATES, r"x_i \ge 0 \quad \forall i", "x[i] >= 0 for i in 1..d"),
        (COORDINATES, r"\|g_{1:n,t}\|_2 = a", "sqrt(sum(g(k)[t]^2 for k in 1..n)) = a"),
        (COORDINATES, r"\operatorname{tr}(A) = \langle A, I \rangle", "trace(A) = trace(A^T)"),
        (COORDINATES, r"\mathbf{1}^\top x = {n \choose t}", "<ones(d), x> = binomial(n, t)"),
        (
            COORDINATES,
            r"\begin{bmatrix} 1 \\ a \\ \end{bmatrix} = \begin{pmatrix} 1 & 2 \end{pmatrix}^T",
            "[1, a] = [1, 2]",
        ),
        (
            COORDINATES,
            r"\begin{pmatrix} x \\ 1 \end{pmatrix} = 0",
            "vector((if i <= d then x[i] else 1) for i in 1..d+1) = 0",
        ),
        (COORDINATES + "; assume s(b) > 0 for b in 1..n", r"\max_b s_b = a", "max(s(b) for b in 1..n) = a"),
        (
            DIVERGENCE,
            r"2 D_\psi\left(x, x + y\right)^2 = a",
            "2 (psi(x) - psi(x + y) + <grad psi(x + y), y>)^2 = a",
        ),
        (COORDINATES + "; read N(#1) as 2 #1^2", "N(N(a))^2 = N(a + 1)", "64 a^8 = 2 (a + 1)^2"),
        (COORDINATES + r"; read F(#1) as \psi(A #1)", "F(x + y) = a", "psi(A (x + y)) = a"),
    ],
)
def test_reads_display(pages, declarations, display, expected):
    actual, stated = pages.links(make_page(declarations, display) + f"% stepcheck: step {expected}\n")
    assert normalize_term(actual.formula) is normalize_term(stated.formula)


def test_comma_before_relation_does_not_continue_previous_row(pages):
    source = pages.load("% stepcheck: HEAD\n" + r"\begin{align} a &\le b \\ c, &\le a \end{align}")
    assert "a comma stands between" in " ".join(error.message for error in source.errors)


def test_fixed_condition_may_govern_random_relation(pages):
    assert pages.claims(make_page(STOCHASTIC, r"X \le a \quad \text{if } a > 0")) == ["a > 0 implies X <= a"]


@pytest.mark.parametrize(
    ("declarations", "display", "message"),
    [
        (STOCHASTIC, r"\mathbb{E}_{i_t}[g_t] = 0", "state the meaning"),
        (STOCHASTIC, r"\mathbb{E}_{X \sim D}[X Y] = 0", "state the meaning"),
        (STOCHASTIC, r"\mathbb{E} X Y = 0", "ambiguous"),
        (STOCHASTIC, r"\mathbb{E} X \log X = 0", "ambiguous"),
        (STOCHASTIC, r"\mathbb{E} X \mathbb{1}[X > 0] = 0", "ambiguous"),
        (STOCHASTIC, r"\mathbb{E} X \cdot Y = 0", "ambiguous"),
        (STOCHASTIC, r"\mathbb{E}(X - a)(Y - a) = 0", "ambiguous"),
        (STOCHASTIC, r"\mathbb{E}(x_t - x_0)^\top g_t = 0", "ambiguous"),
        (STOCHASTIC, r"\mathbb{E}(x_t - x_0)^2 = 0", "ambiguous"),
        (STOCHASTIC, r"\mathbb{E}[X - \mathbb{E} X]^2 = 0", "ambiguous"),
        (STOCHASTIC, r"\Pr(\exists t \in [n] : i_t > 0, i_t < 5) = 0", "over the comma"),
        (STOCHASTIC, r"\Pr(i_t > 0, i_t < 5, \forall t \in [n]) = 0", "over the comma"),
        (STOCHASTIC, r"\mathbb{E}[X]_+ = 0", "ambiguous"),
        (STOCHASTIC, r"\mathbb{E}_n[h_n(x_t)] = 0", "may average over `n`"),
        (SAMPLED, r"\mathbb{E}_{i \sim \mathrm{Unif}[3]} g = 0", "state it in an assumption"),
        (TWO_VECTORS, r"\nabla_x f(x, y) = \nabla_y f(x, y)", "one gradient"),
        (COORDINATES, r"\operatorname{tr}(A^\top A)^{-1} = a", "ambiguous"),
        (COORDINATES, r"\operatorname{tr}[A + A]^2 = a", "ambiguous"),
        (COORDINATES, r"(A + A)_{nt}^{-1} = a", "ambiguous"),
        (COORDINATES, r"\sum_{j=1}^n s_j = \max_j x_j", "`1..n` above"),
        (COORDINATES, r"\sum_{j \ne t}^n s_j = a", "no range"),
        (STOCHASTIC, r"X \le a \quad \text{if } Y > 0", "every outcome"),
        (SAMPLED, r"\mathbb{E}_{i \sim D}[g] = \mathbb{E}_{i \sim Q}[g]", "one probability measure"),
        ("let i : nat -> random nat; let t : nat", r"\mathbb{E}_{i_t}[i_t i_0] = 0", "state the meaning"),
        ("let X : random real; let t : nat", r"\mathbb{E}_t[X] = 0", "let F : filtration"),
        (COORDINATES, r"g_1^{(t)} = 0", "ambiguous"),
        (COORDINATES, r"|A| = 0", "absolute value"),
        (COORDINATES, r"\|g_{1:n}\| = 0", "1:T"),
        (COORDINATES + "; read N(#1) as #2", "a = a", "not a parameter"),
        (COORDINATES + "; read #1! as #1", "a = a", "cannot start"),
        (COORDINATES + "; read N(#1) as #1 #1", "N(" * 9 + "a" + ")" * 9 + " = a", "nested more than"),
    ],
)
def test_rejects_display(pages, declarations, display, message):
    assert message in pages.load(make_page(declarations, display)).errors[0].message
