"""Notation that has a second meaning in print is read correctly, or is a located error."""

import pytest

from checker.kernel.normal import normalize_term
from checker.syntax import Loader, show
from checker.syntax.errors import ReadError, SourceLocation
from checker.syntax.lexer.tokens import SourceText, tokenize
from checker.syntax.parser.formulas import FormulaParser
from checker.syntax.scope import Scope

DECLARATIONS = (
    r"a, b, d, L, epsilon, phi, \underline{b} : real, i, j, k, m, n : nat, x, y, z : vector, A, B : matrix, "
    "s, t : nat -> real, w : nat -> vector, f : vector -> real, g : real -> real"
)


class DisplayParser:
    """Parses formulas as a document's displays are parsed, in one scope."""

    def __init__(self, *assumptions):
        self.scope = Scope(allows_overloading=True)
        for _, name, kind in FormulaParser(self.tokenize_text(DECLARATIONS, False), self.scope).parse_declarations():
            self.scope.declare_symbol(name, kind)
        self.scope.assumptions += [self.parse_plain(text) for text in assumptions]

    def tokenize_text(self, text, is_tex):
        source = SourceText(text, SourceLocation("page.tex", 1, 1))
        source.is_tex = is_tex
        return tokenize(source, known=lambda name: bool(self.scope.get(name)))

    def parse_tokens(self, tokens, is_assumption=False):
        parser = FormulaParser(tokens, self.scope)
        parser.is_assumption = is_assumption
        formula = parser.parse_formula()
        parser.expect_end()
        return formula

    def parse_plain(self, text):
        return self.parse_tokens(self.tokenize_text(text, False))

    def parse_display(self, text, is_assumption=False):
        r"""Parses `text`, in which `\le \dots \le` is one relation token, as the display reader passes it."""
        tokens = []
        for token in self.tokenize_text(text, True):
            if tokens and tokens[-1].kind == "…" and tokens[-2].kind == token.kind and token.kind[0] in "<>=!":
                tokens[-2:] = [token.with_kind(token.kind, "…")]
            else:
                tokens.append(token)
        return self.parse_tokens(tokens, is_assumption)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (r"\|x\|_* = a", "dual norm"),
        (r"\|x\|_{\star}^2 = a", "dual norm"),
        (r"\|x\|_{\mathcal{H}} = a", "not known"),
        (r"\|x\|_k = a", "sequence of norms"),
        ("|||x||| = a", "`|||x|||`"),
        ("|||x||| - |||y||| = a", "`|||x|||`"),
        (r"\left|\left|\left| x \right|\right|\right| = a", "`|||x|||`"),
        (r"\lvert\lVert x \rVert\rvert^2 = a", "`|||x|||`"),
        ("x[1] = y[1]", "coordinate"),
        ("x [k] = y", "coordinate"),
        ("w_k[i] = y", "coordinate"),
        ("w[k][i + 1] = y", "coordinate"),
        ("w_k(i) = y", "coordinate"),
        ("(A x)[1] = y", "coordinate"),
        ("A[1] = B", "coordinate"),
        (r"2\frac{1}{2} a = b", r"(2 + \frac{1}{2})"),
        (r"3 \tfrac34 = b", r"3 \cdot"),
        (r"\underline{L} = a", "not declared"),
        (r"\underline{x} = x", "may be two symbols"),
        (r"\varphi = \phi", "may be two symbols"),
        (r"\mathsf{L} = L", "may be two symbols"),
        (r"\mathbf{1}^\top \mathbf{1} = n", "not declared"),
        (r"e^\top e = n", "not declared"),
        ("a_+ = b", "no such name"),
        (r"s_n + \dots + s_k = a", "ascend or descend"),
        (r"1 + \dots + (2n - 1) = a", "not clear"),
        (r"\sum_{i=1}^n s_i - t_i = s_i", r"(\sum_i s_i) - t_i"),
        (r"\prod_{i=1}^n (1 - s_i) a = b", r"(\prod (1 - s_i)) a"),
        (r"\prod_{i=1}^n s_i / \prod_{j=1}^n t_j = b", "ambiguous"),
        (r"\sum_{i=1}^n s_i = \sum_{i<j} s_i s_j", "all pairs"),
        (r"\prod_{k=n}^1 s_k = 1", "may descend"),
        (r"a \le 1 / 2 L", "`1/(2 L)`"),
        (r"\log 1 / a = b", "ambiguous"),
        (r"k \equiv n", "congruence"),
        (r"a > 0 \equiv b > 0", "equivalence"),
        (r"g(a) \not\equiv 0", "somewhere"),
        (r"\sqrt{2} \doteq 1.414", "approximate"),
        ("3!=6", "factorial"),
        ("g^{-1}(a) = b", "inverse"),
        ("g^2(a) = b", "iterate"),
        ("s^{-1}(n) = b", "ambiguous"),
        ("f''(x) y = a", "only if it is defined"),
        (r"\log{a}^2 = b", "ambiguous"),
        (r"\log 2\sqrt{a} = b", "ambiguous"),
        (r"x \times y \cdot z = 0", "not supported"),
        (r"A \bullet B = 0", "not supported"),
        (r"s_k > 0 \quad \forall k \in [1, n]", "declared as an integer"),
        (r"x = 0 \iff \langle x, y \rangle = 0 \quad \forall y", "ambiguous"),
        (r"\exists a : s_k \le a \text{ for all } k", "ambiguous"),
        *[(rf"a {sign} b", "not part of the language") for sign in (r"\approx", r"\ll", r"\propto")],
        (r"a \sim b", "expected the end"),
        (r"k = n \pmod{2}", "not part of the language"),
        (r"\binom{a}{x} = 1", "must be an int"),
        (r"\nabla^2 f(x) = y", "only if it is defined"),
        (r"\partial f(x) = y", "a derivative is written as"),
    ],
)
def test_rejects_notation_with_second_meaning(text, cause):
    with pytest.raises(ReadError) as raised:
        DisplayParser().parse_display(text)
    assert cause in raised.value.message
    assert raised.value.location.line == 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\|x\|_2 = \|y\|_{\ell^2}", "||x|| = ||y||"),
        (r"\left|\left| x \right|\right| = |\|x\| - \|y\||", "||x|| = abs(||x|| - ||y||)"),
        ("w[k] = a[b + 1] x", "w(k) = a (b + 1) x"),
        ("A[x + y] = x[a]_+", "A (x + y) = max(a, 0) x"),
        (r"2\frac{a}{2} = a^2\frac{1}{2} + 2\frac{3}{2} + \frac12\frac12", "a = a^2/2 + 3 + 1/4"),
        (r"\underline{x} = \underline{w}_k + \underline{0}", "x = w(k)"),
        (r"\underline{b} < b", r"\underline{b} < b"),
        (r"\varepsilon < \varepsilon^2", "epsilon < epsilon^2"),
        (r"\mathbf{w_{k+1}} = \mathbf{w_0} + w_k", "w(k + 1) = w(0) + w(k)"),
        (r"s_n + \dots + s_1 = s_k + \dots + s_{k+n}", "sum(s(i) for i in 1..n) = sum(s(i) for i in k..k+n)"),
        (r"s_n + s_{n-1} + \dots + s_k = a", "sum(s(i) for i in k..n) = a"),
        (r"s_{-n} + \dots + s_0 = a", "sum(s(i) for i in -n..0) = a"),
        (r"s_1 \cdots s_n / a \cdot b = L", "prod(s(i) for i in 1..n) / a b = L"),
        (r"s_k > 0, \forall k = n, \dots, 1", "s(k) > 0 for k in 1..n"),
        (r"\sum_{i=1}^n s_i - t_i = a", "sum(s(i) - t(i) for i in 1..n) = a"),
        (r"\prod_{i=1}^n a s_i = \prod_{i=1}^n (s_i a)", "prod(a s(i) for i in 1..n) = prod(a s(i) for i in 1..n)"),
        (r"a b \ge 0 \text{ for } a \text{ for } b > 0", "a b >= 0 for a in real, b in (0, ∞)"),
        (r"a b \ge 0 \quad \forall a, b > 0", "a b >= 0 for a in (0, ∞), b in (0, ∞)"),
        (r"s_i \le s_j \quad \forall 1 \le i, j \le n", "s(i) <= s(j) for i in 1..n, j in 1..n"),
        (
            r"\sum_{i=1}^n s_i = \sum_{j=1}^n \sum_{i<j} s_i",
            "s_1 + ... + s_n = sum(sum(s(i) for i in 1..j-1) for j in 1..n)",
        ),
        (r"L/2 \|x\|^2 = 1/2 f(1/L x)", "L ||x||^2 / 2 = f(x / L) / 2"),
        (r"\sum_{k=1}^0 s_k = a", "0 = a"),
        (r"s_k \equiv a", "s(k) = a"),
        (r"a \nless b", "a >= b"),
        (r"f^2(x) = \log^2 a", "f(x)^2 = log(a)^2"),
        (r"s_k > 0 \iff t_k > 0 \quad \forall k", "(s(k) > 0 iff t(k) > 0) for k in nat"),
        (r"s_0 < \dots < s_n", "0 < n implies s(0) < s(n)"),
    ],
)
def test_accepts_notation_with_one_meaning(text, expected):
    parser = DisplayParser()
    assert normalize_term(parser.parse_display(text)) is normalize_term(parser.parse_plain(expected))


@pytest.mark.parametrize(
    ("assumption", "text", "expected"),
    [
        ("k < n", r"s_n + \dots + s_k", "sum(s(i) for i in k..n)"),
        ("k < n", r"s_n \cdots s_k", "prod(s(i) for i in k..n)"),
        ("k <= m <= n", r"s_{k+1} + \dots + s_n", "sum(s(i) for i in k + 1..n)"),
        ("n >= k", r"s_n + \dots + s_{k+1}", "sum(s(i) for i in k + 1..n)"),
        ("k <= 10", r"s_k + \dots + s_{10}", "sum(s(i) for i in k..10)"),
        ("n <= 1", r"s_1 + \dots + s_n", "sum(s(i) for i in 1..n)"),
    ],
)
def test_assumptions_order_symbolic_ends(assumption, text, expected):
    assert show(DisplayParser(assumption).parse_display(text), "ascii") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"s_1 \le \dots \le s_n", "s(i) <= s(i + 1) for i in 1..n-1"),
        (r"s_n > \dots > s_0", "s(i + 1) > s(i) for i in 0..n-1"),
        (r"w_1 = \dots = w_n", "w(i) = w(i + 1) for i in 1..n-1"),
    ],
)
def test_assumed_elided_chain_relates_consecutive_terms(text, expected):
    parser = DisplayParser()
    pairwise, _ = parser.parse_display(text, is_assumption=True).args
    assert normalize_term(pairwise) is normalize_term(parser.parse_plain(expected))


@pytest.mark.parametrize("text", [r"a \le \dots \le b", r"s_1 \le s_3 \le \dots \le s_n", r"s_1 \ne \dots \ne s_n"])
def test_rejects_assumed_chain_with_unclear_pattern(text):
    with pytest.raises(ReadError, match="not clear"):
        DisplayParser().parse_display(text, is_assumption=True)


def test_rejects_summand_that_may_use_fixed_index():
    parser = DisplayParser("1 <= i <= n")
    with pytest.raises(ReadError, match="ambiguous"):
        parser.parse_display(r"\sum_{i=1}^n s_i - t_i")
    expected = "sum(s(k) - t(k) for k in 1..n)"
    for text in (r"\sum_{i=1}^n (s_i - t_i)", r"\sum_{k=1}^n s_k - t_k"):
        assert normalize_term(parser.parse_display(text)) is normalize_term(parser.parse_plain(expected))


def test_rejects_expectation_without_random_symbol():
    (error,) = Loader().load_text("let X, Y : real\nstep E[X Y] = E[X] E[Y]").errors
    assert (error.line, error.column) == (2, 6)
    assert "random" in error.message


@pytest.mark.parametrize(
    "text",
    [
        "let X : random real; let a : real; step E[a] = a",
        "let E, a : real; step E[a] = a E",
        "define mean(Y : random real) = E[Y] + E[1]\nstep mean(1) = 2",
    ],
)
def test_accepts_expectation_with_random_symbol_or_declared_name(text):
    assert not Loader().load_text(text).errors
