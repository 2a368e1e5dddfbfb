import re
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from checker.kernel.scopes import generate_obligations
from checker.syntax import show
from checker.syntax.explanation import format_explanation
from checker.syntax.lexer import spelling

SEED_STATEMENTS = r"""
step (1): ||w(k+1)||^2 <= sum(<w(j), x> + s(j) for j in 1..k) for k in 1..n by induction on k expect refuted
show \sum_{k=1}^{n} \frac{\|g_k\|_2^2}{\sqrt{k}} + e^{-a} \le \mathbb{E}\left[ X^2 \right] \cdot \min\{a, |b|\}
assume q: forall u, v in C: h_n(u) >= \nabla f(v)^\top A (u - proj(K(n), v)) and not a in [0, 1)
obtain o: t : nat -> real with t(1) = (if a > 0 or b != 1 then s_1 + \dots + s_n else -∏ₖ₌₁ⁿ sₖ) by t = s
define W(q : vector -> real, Y : random real) = convex(q) and E[Y] = \max_{1 \le i < m} p_{i,i} - \log_2 θ^*
for k in 1.., v in vector: ¶  suppose big: x \in \arg\min_{z \in C} f(z): ¶    step a ⟹ b > 0 ⟺ V(k) = \pm r by big
theorem t "title": ¶  run perceptron(rate = 1/2, start = zero) with w = weights ¶  let \hat{q}_0, d' : nat, int -> set
assume a = \min_{v \in C} f(v) ¶step \nabla_x h(n; x) = \bar{\mathbf{v}}, \forall n \ge 1
let F : filtration ¶step E_n[X | g(1)] + P(|X| > a, X < 1 | F(m)) = Var(X | X > 0) - \mathbb{E} a Cov(X, X)
let i : random nat, G : sigma_algebra ¶step uniform(i, 1..n | G) and independent(g(j) for j in 1..n) or measurable(i, G)
define D(j : nat) = (X > s(j)) ¶step \Pr[D(1) \cup D(n) \mid g_1, \dots, g_n] = E[X | independent(X, (g_1, g_2))]
let M : matrix(m, n), v : vector(n + 1), q : nat -> \mathbb{R}^n ¶step tr((M^T M + a I)^(-1)) = v[1] q_{1,n} + ||M||_F^2
let ||.|| : norm ¶let v : vector(n) ¶step ||v ⊙ ones(n)||_* + ||v||_a = lambda_min(v v^T + diag(v))  for m in 1..n
step [[1, a], [0, 1]] \begin{pmatrix} 1 \\ b \end{pmatrix} = vector(s(i) for i in 1..2) + basis(2, 1)_1 [1, 2]
let S : finset ¶define U(R : finset) = {t in R : s(t) > 0} ∖ {n} ¶step |U(S)|! = max(s(i) for i in U({1..n}) if i > m)
let S : nat -> finset ¶step S_1 \cup [n] \subseteq \{1, \dots, m\} or \sum_{i=1}^n \prod_{j \ne i} s_j = \binom{n}{2}
""".strip().split("\n")
INSERTED_TOKENS = sorted(
    {
        *spelling.SYMBOL_KINDS,
        *spelling.COMMAND_NAMES,
        *spelling.KEYWORDS,
        *spelling.FONT_COMMANDS,
        "\n",
        "\n  ",
        "\\",
        '"',
        "\0",
    }
)


def make_mutated_statement(random):
    pieces, spare = (re.findall(r"\\\w+|\w+|.", random.choice(SEED_STATEMENTS)) for _ in range(2))
    for _ in range(random.randint(1, 3)):
        at, start = random.randrange(len(pieces) + 1), random.randrange(len(spare))
        pieces[at : at + random.choice([0, 1, 1, 3, 99])] = random.choice(
            [[], [random.choice(INSERTED_TOKENS)], spare[start : start + random.randint(1, 8)]]
        )
    return "".join(pieces).replace("¶", "\n")


@settings(max_examples=500, derandomize=True, deadline=None, database=None)
@given(
    st.one_of(
        st.integers(0, 2**32).map(lambda seed: make_mutated_statement(Random(seed))),
        st.text(max_size=12).map("step ".__add__),
    )
)
def test_mutated_text_parses_or_gives_located_error(reader, text):
    source = reader.load_source(text)
    assert all(reader.first_line <= error.line <= source.text.count("\n") + 1 for error in source.errors)
    for obligation in generate_obligations(source.module).obligations:
        assert show(obligation.goal, "latex")
    assert format_explanation(source, lambda *_: True)
