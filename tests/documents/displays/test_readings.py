import pytest

from checker.kernel.scopes import generate_obligations
from checker.syntax import DisplayCounts, show

HEAD = "% stepcheck: HEAD\n"

READINGS = {
    r"a &= b \\ &\le c": ["a = b", "b <= c"],
    r"a = {} & b + {} \\ & + c": ["a = b + c"],
    r"a &= b = \\ &= c \le \\[3pt] & \eta": ["a = b", "b = c", "c <= eta"],
    r"a &= b \\ c &= \eta \\ -a &\le b": ["a = b", "c = eta", "-a <= b"],
    r"a &= b \\ &\quad - c \le \eta": ["a = b - c", "b - c <= eta"],
    r"& a \\ &= \Big( b \right. \\ & \left. + c \Big) \eta": ["a = (b + c) eta"],
    r"a &= \Big( b \\ &\qquad - c \Big), \\ &\le \big[ 1 \\ & + c \big].": ["a = b - c", "b - c <= 1 + c"],
    r"a &= b && f \text{ is convex} \\ &= c && \eta\text{-smoothness} \\ &= 1": ["a = b", "b = c", "c = 1"],
    r"a &= (b && \text{(one)} \\[\medskipamount] &+ \langle u, \\ & v \rangle)": ["a = b + <u, v>"],
    r"s^{(k)^2} = s^{(k)2} + e^{(k+1)^2}": ["s(k)^2 = s(k)^2 + exp((k + 1)^2)"],
    r"a = \qty{b + c} \qty(b + 1) \ip{u}{v} + \braket{u | v}": ["a = (b + c) (b + 1) <u, v> + <u, v>"],
    r"\nabla\!\!\!\!\nabla f(u) = v \quad \forall u \in \mathbf{R}^d": ["forall u in vector: grad f(u) = v"],
    r"a &= b \\ &\quad \times c \\ [b + c] &= a": ["a = b c", "b + c = a"],
    r"a &= b, & c &= \eta": ["a = b", "c = eta"],
    r"a = b \qquad c = \eta \quad\text{and}\quad a > 0": ["a = b", "c = eta", "a > 0"],
    r"a &= <u, v> \\ <v, u> &= b \\ <u, u> c &\ge 0": ["a = <u, v>", "<v, u> = b", "<u, u> c >= 0"],
    r"a &< b \\ c &< <u, v> \\ &< 2<u, u>": ["a < b", "c < <u, v>", "<u, v> < 2 <u, u>"],
    r"a &< b, c > 0": ["a < b", "c > 0"],
    r"a &= b \\ &< c, \quad \eta > 0": ["a = b", "b < c", "eta > 0"],
    r"<u, v>=a \\ <<u, v> u, v> \not< b": ["<u, v> = a", "<<u, v> u, v> >= b"],
    r"\begin{cases} a & a > 0 \\ 0 & \text{otherwise} \end{cases} \ge a": ["(if a > 0 then a else 0) >= a"],
    r"a &= b \\ &< c, \eta \ge 0": ["a = b", "b < c", "eta >= 0"],
    r"a \ge b \;\;\;\; c > 0 ~~~ (3) \\ a = b \ (1) \\ a = b \, (3)": ["a >= b", "c > 0", "a = b", "a = b * 3"],
    r"a = \sum_{i=1}^n ~~~ s_i \, b \le \eta \;\;\; + c": [
        "a = sum(s(i) b for i in 1..n)",
        "sum(s(i) b for i in 1..n) <= eta + c",
    ],
    r"(2) \quad a = b \hfill (3) \\ (ii)\ c > 0 \\ (2) a = b": ["a = b", "c > 0", "2 a = b"],
    r"(a) \quad = b": ["a = b"],
    r"a = b \quad \text{by the " + "extraordinarily " * 9 + r"long lemma, (3)}": ["a = b"],
    r"a > 1 \implies a > 0 \iff 2a > 0": ["a > 1 implies a > 0", "a > 0 iff 2 a > 0"],
    r"a &= b & c &= 1 \\ &= 2 & &= 4": ["a = b", "b = 2", "c = 1", "1 = 4"],
    r"a = b \text{ + c}": ["a = b + c"],
    r"a = b \text{ unless we have } c = 1": ["not (c = 1) implies a = b"],
    r"a^2 \ge a \quad (a \ge 1)": ["a >= 1 implies a^2 >= a"],
    r"a = b \quad \text{(by expanding)} \quad \le c": ["a = b", "b <= c"],
    r"a \ge 0, \quad \text{which implies} \quad b \ge 0": ["a >= 0", "b >= 0"],
    r"a \ge 0 \quad \text{więc} \quad b \ge 0": ["a >= 0", "b >= 0"],
    r"a \ge 0 \quad \text{so $b \ge 0$.}": ["a >= 0", "b >= 0"],
    r"a &= b \intertext{and, since \[ c > 0, \] we get} &\le c": ["a = b", "b <= c", "c > 0"],
    r"a b \ge 0 \quad \forall a, \forall b > 0": ["forall a, b in real: 0 < b implies a b >= 0"],
    r"\forall j \ge 1, \quad s_j > 0": ["forall j in int: j >= 1 implies s(j) > 0"],
    r"s_k \ge 0 \ \forall k \implies a \ge 0": ["(forall k in nat: s(k) >= 0) implies a >= 0"],
    r"\text{If } a > 0, \text{ then } a^2 > 0": ["a > 0 implies a^2 > 0"],
    r"a \ge 0, b \ge 0 \implies ab \ge 0": ["a >= 0 and b >= 0 implies a b >= 0"],
    r"a = 1, \text{ or } a = 2": ["a = 1 or a = 2"],
    r"a > 0, b, c \le 1": ["a > 0", "b <= 1", "c <= 1"],
    r"s_k \le b \quad \text{for k = 1, ..., n}": ["forall k in 1..n: s(k) <= b"],
    r"a \le b \quad if \ c > 0": ["c > 0 implies a <= b"],
    r"1. \quad a \le b \qquad [3] \\ \text{(b)}\ b \le c": ["a <= b", "b <= c"],
    r"a = \frac{\splitfrac{b}{+c}}{2}": ["a = (b + c)/2"],
    r"a = \mathbb{I} (b > 0)": ["a = (if b > 0 then 1 else 0)"],
    r"a, b > 0": ["a > 0", "b > 0"],
    r"a > 1 \\ \implies a > 0 \\ \iff 2a > 0": ["a > 1", "a > 0", "2 a > 0"],
    r"\Rightarrow a > 0": ["a > 0"],
    r"s_n \le s_{n-1} \le \dots \le s_0": ["s(n) <= s(n - 1)", "s(n - 1) <= s(0)"],
    r"s_2 \ge \dots \ge s_n": ["2 <= n implies s(2) >= s(n)"],
    r"s_k &> 0 \quad \forall k \\ &\ge a": ["forall k in nat: s(k) > 0", "forall k in nat: 0 >= a"],
    r"s_i > 0, \qquad i = 1, \dots, n.": ["forall i in 1..n: s(i) > 0"],
    r"s_k > 0 \quad \text{for all $k \ge 1$}": ["forall k in 1..: s(k) > 0"],
    r"s_k > 0 \quad (\forall k)": ["forall k in nat: s(k) > 0"],
    r"a > 0 \quad \text{if } b > 0": ["b > 0 implies a > 0"],
    r"a &= b && \text{by (1), as $c \le 1$} \\ &= c \quad (\text{since } b = c)": ["a = b", "b = c"],
    r"a &= b & \mathrm{by\ convexity} \\ &= c \qquad (b > 0) \\ &= 1 && \eqref{one}": ["a = b", "b = c", "c = 1"],
    r"a \overset{(i)}{=} \underbrace{b + c}_{\le 1} \stackrel{!}{<} \boxed{\color{red} 1} \qedhere": [
        "a = b + c",
        "b + c < 1",
    ],
    r"a = 2{b + c} = {b \over c} = \frac bc = ab": ["a = 2 b + c", "2 b + c = b/c", "b/c = b/c", "b/c = a b"],
    r"<u, v> \le |u| |v| = u^2 = \lVert v \lVert^2": [
        "<u, v> <= ||u|| ||v||",
        "||u|| ||v|| = ||u||^2",
        "||u||^2 = ||v||^2",
    ],
    r"x_{k+1} \gets x_k - \eta \nabla f(x_k)": ["x(k + 1) = x(k) - eta grad f(x(k))"],
    r"a = \begin{cases} b, & \text{if } b > 0 \\ 0 & \text{otherwise} \end{cases}": ["a = (if b > 0 then b else 0)"],
    r"V_k := s_k^2 \ge 0 \\ V_{k+1} \le V_k": ["s(k)^2 >= 0", "V(k + 1) <= V(k)"],
    r"\text{total loss} := a + b \\ \text{total loss} \le c": ["totalloss <= c"],
    r"a &= b && b \le 1 \\ &= c, \quad c > 0 \\ &= 1": ["a = b", "b = c", "c = 1"],
    r"a &= b & c &= 1 \\ b &= 2 & -c &= 4": ["a = b", "c = 1", "b = 2", "-c = 4"],
    r"a &= b \\ a + c \\ &= 1 \\ &\quad (a + b)": ["a = b", "a + c = 1 (a + b)"],
    r"a &= b \quad \text{if } c > 0 \\ &\le 1": ["c > 0 implies a = b", "c > 0 implies b <= 1"],
    r"a = b, \text{ where } c = 1, b > 0": ["c = 1 and b > 0 implies a = b"],
    r"a = b \quad \text{(if $c > 0$)}": ["c > 0 implies a = b"],
    r"s_k = a \quad (k = 1, 2, \ldots, n)": ["forall k in 1..n: s(k) = a"],
    r"s_k = a \quad \forall k \in \mathbb{N}_+": ["forall k in 1..: s(k) = a"],
    r"\exists k \text{ s.t. } s_k \not= a": ["exists k in nat: s(k) != a"],
    r"a &\le b, \quad \text{or} \\ c &\le b": ["a <= b", "c <= b"],
    r"a \le b + c =: r \\ r \mathop{\ge}\limits^{(i)} a": ["a <= b + c", "r >= a"],
    r"(\texttt{GD}) \quad a = b. \addtocounter{equation}{1}": ["a = b"],
    r"(u^T v)^T = a": ["<u, v> = a"],
    r"a \le b \impliedby a < b": ["a < b implies a <= b"],
    r"a &\le b \\ &\dots \\ &\le c": ["a <= b", "b <= c"],
    r"\left\{\begin{array}{l} a = b \\ c = 1 \end{array}\right.": ["a = b", "c = 1"],
    r"\|x^{\textsf{(k+1)}}\|_{} = \left|\left| \underline{u} \right|\right|_2": ["||x(k + 1)|| = ||u||"],
    r"\cos\theta := u^T v \\ \cos(\theta) \le 1": [r"\cos{theta} <= 1"],
    r"\nabla_k := \nabla f(x_k) \\ \nabla_k^T u = a": ["<nabla(k), u> = a"],
    r"a = \bigtriangledown f(u)^t \symbf{v} + \vec{\nabla}_{\!} f(u) \cdot \mbox{\boldmath$v$}": [
        "a = <grad f(u), v> + <grad f(u), v>"
    ],
    r"(u, v) = \langle u \mid v \rangle = x^{(k)^T} u": ["<u, v> = <u, v>", "<u, v> = <x(k), u>"],
    r"a = \cos(\angle(u, v))": ["a = <u, v>/(||u|| ||v||)"],
    r"a = \mathbb{1}[b > 0] + \mathbb{I}_{\{c = 1\}}": ["a = (if b > 0 then 1 else 0) + (if c = 1 then 1 else 0)"],
    r"a = |b|_+ \mkern 2mu \mathopen{}\mathclose\bgroup\left( b + c \aftergroup\egroup\right)": [
        "a = max(b, 0) (b + c)"
    ],
    r"a \xlongequal{why} \alert<2->{b} + \mathcolor{red}{c}": ["a = b + c"],
    r"a &= b \quad (ii) \\ &= c \quad \cdots (2) \\ &= 1 \quad \textbf{(by def)} \\ &= 2 // \text{so}": [
        *["a = b", "b = c", "c = 1", "1 = 2"]
    ],
    r"a = b \text{, so } c = 1 \quad \text{hence} \quad c > 0": ["a = b", "c = 1", "c > 0"],
    r"\forall c \in [0, 1] \qquad \qquad c \le 1": ["forall c in real: 0 <= c <= 1 implies c <= 1"],
    r"a \le b + c \triangleq r \\ r > 0": ["a <= b + c", "r > 0"],
    r"a \le b \triangleq c": ["a <= b", "b = c"],
    r"a = \left\{ \begin{array}{ll} b & b \ge 0 \\ 0 & b < 0 \end{array} \right.": ["a = (if b >= 0 then b else 0)"],
    r"u \in \partial f(v)": ["forall x in vector: f(x) >= f(v) + <u, x - v>"],
    r"\sum_{i=1}^{i=n} s_i = \sum_{i < k} s_i": ["sum(s(i) for i in 1..n) = sum(s(i) for i in 1..k - 1)"],
    r"\sum_{i=1}^n s_i = \sum_{i : s_i > 0} s_i": [
        "sum(s(i) for i in 1..n) = sum((if s(i) > 0 then s(i) else 0) for i in 1..n)"
    ],
    r"\sum_{i=1}^n s_i = \sum_i s_i = \sum s_i": ["sum(s(i) for i in 1..n) = sum(s(i) for i in 1..n)"] * 2,
}


@pytest.mark.parametrize("rows", READINGS)
def test_reads_display_as_printed(pages, rows):
    assert pages.claims(HEAD + f"\\begin{{align*}} {rows} \\end{{align*}}") == READINGS[rows]


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        (r"a = 1/\eta b", "ambiguous"),
        (r"a = \ln(1 + b)^n", "ambiguous"),
        (r"a = 1{,}000", "ambiguous"),
        (r"a = 1e-3", "ambiguous"),
        (r"a \le 2\,\text{OPT}", "`OPT` is not declared"),
        (r"a = b \quad \text{with high probability}", "stand inside a formula"),
        (r"a = b \quad \text{is false}", "stand inside a formula"),
        (r"a = b \text{ which is at most } c", "stand inside a formula"),
        (r"a = 2b \; (3)", "factor or a label"),
        (r"a = 2 \ b = 3", "a new formula"),
        (r"a \stackrel{d}{=} b", "another relation"),
        (r"a = \overset{\sim}{b}", "new symbol"),
        (r"a = \left( \begin{array}{c} b \\ c \end{array} \right)", "entries"),
        (r"a = b \; [c > 0]", "cannot be a factor"),
        (r"a \le 2 \; (\text{OPT})", "OPT"),
        (r"a = b \square c", r"`\square`"),
        (r"a = \log b c", "ambiguous"),
        (r"a = s_10", "first digit"),
        (r"a = b^{(k)}", "not declared as a sequence"),
        (r"u = a + v", "between a real"),
        (r"\sum_{i=1}^n s_i = s_i", "left free outside its sum"),
        (r"a = \int_0^1 b", r"`\int`"),
        (r"a = \begin{cases} b & b > 0 \\ 0 & b < 0 \end{cases}", "otherwise"),
        (r"a = \begin{cases} b & b \ge 0, c > 0 \\ 0 & b < 0, c \le 0 \end{cases}", "otherwise"),
        (r"(u, v) = (v, u)", "expected `)`"),
        (r"a = b(u, v)", "expected `)`"),
        (r"a = \only<1>{b} \only<2>{c}", r"`\only`"),
        (r"a = \sum_{i \le n} s_i", "finite range"),
        (r"u \in \partial f(v) + v", "subdifferential"),
        (r"u \gets u + v", r"`\gets`"),
    ],
)
def test_unreadable_display_does_not_affect_next_display(pages, formula, cause):
    source = pages.load(HEAD + f"\\[ {formula} \\]\n\\[ a = a \\]")
    assert [(error.line, cause in error.message) for error in source.errors] == [(2, True)], source.errors
    assert [show(o.formula) for o in generate_obligations(source.module).obligations] == ["a = a"]
    assert source.displays == DisplayCounts(checked=1, unread=1)
