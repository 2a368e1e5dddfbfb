"""An assumption is read at its weakest, and text that may weaken it further is an error."""

import pytest

from checker.kernel.statements import Assume
from checker.syntax import show

HEAD = "% stepcheck: HEAD; let X : random real\n% stepcheck: assume\n"

READINGS = {
    r"b = 0 \qquad (a \le 0).": ["a <= 0 implies b = 0"],
    r"X \le a \quad \text{in expectation}.": ["E[X] <= a"],
    r"k \le n, n \ge 1": ["k <= n", "n >= 1"],
    r"a = 0, \text{ or} \\ b = 0.": ["a = 0 or b = 0"],
    r"a = 1, a = 2, \text{ or } b = 3": ["a = 1 or a = 2 or b = 3"],
    r"b &= 0 && \text{if } a \le 0, \\ b &= 1 && \text{otherwise.}": [
        "a <= 0 implies b = 0",
        "not (a <= 0) implies b = 1",
    ],
    r"b &= 0 && a \le 0, \\ b &= 1 && a > 0": ["a <= 0 implies b = 0", "a > 0 implies b = 1"],
    r"a = 0 \text{ and } b = 0 \text{ if } c > 0.": ["c > 0 implies a = 0", "c > 0 implies b = 0"],
    r"0 \le a, b \le 1": ["0 <= a <= 1", "0 <= b <= 1"],
    r"0 \le a, \quad b \le 1": ["0 <= a", "b <= 1"],
    r"c \le a, b \le \eta": ["c <= a", "b <= eta"],
    r"a, b \ge 0 \implies c \ge 0.": ["a >= 0 and b >= 0 implies c >= 0"],
    r"\begin{cases} a = 1 \\ b = 2 \end{cases} \implies c = 3": ["a = 1 and b = 2 implies c = 3"],
    r"a &= 2 \intertext{and} b &= 3.": ["a = 2", "b = 3"],
    r"a+b=2 \\ -a+b=0": ["a + b = 2", "-a + b = 0"],
    r"a = 2 \hphantom{MMMMMM} b = 3.": ["a = 2", "b = 3"],
    r"s_{k+1} = s_k, \quad k \ge 1": ["forall k in 1..: s(k + 1) = s(k)"],
    r"s_{k+1} = s_k, k \ge 1": ["k >= 1 implies s(k + 1) = s(k)"],
    r"s_0 = 0, \quad s_{k+1} = s_k \quad \forall k \ge 0": ["s(0) = 0", "forall k in nat: s(k + 1) = s(k)"],
    r"s_j &= 1 \\ x_j &= u, \quad j = 1, 2, \dots": ["forall j in 1..: s(j) = 1", "forall j in 1..: x(j) = u"],
    r"\|x_k\| \le c \quad \forall k, c > 0": ["forall k in nat: c > 0 implies ||x(k)|| <= c"],
    r"a b \le 1 \text{ for } a > 0": ["a > 0 implies a b <= 1"],
    r"k = 2m \text{ for some } m \in \mathbb{N}": ["exists m in nat: k = 2 m"],
    r"a = b + d, \quad \text{where } d = 2c": ["a = b + d"],
    r"a = b \quad \text{(update rule)}": ["a = b"],
    r"a = 0 \\ c = 0 \quad \text{if } b > 0": ["b > 0 implies a = 0", "b > 0 implies c = 0"],
    r"a = 0; \\ c = 0 \quad \text{if } b > 0": ["a = 0", "b > 0 implies c = 0"],
    r"a = 0, \quad b > 0 \\ a = 1, \quad b \le 0": ["b > 0 implies a = 0", "b <= 0 implies a = 1"],
    r"s_k > 0 \quad \forall k < n \text{ with } k > 2": [
        "forall k in int: 0 <= k < n implies (k > 2 implies s(k) > 0)"
    ],
    r"\begin{cases} a > 0 \\ c > 0 \end{cases} \text{ or } b = 0": ["a > 0 and c > 0 or b = 0"],
    r"a = 1 \text{ and} \\ b = 2 \implies c = 3": ["a = 1 and b = 2 implies c = 3"],
    r"b = 0 \quad \text{as soon as } a \le 0": ["a <= 0 implies b = 0"],
    r"\begin{cases} b \le 0 & a = 0 \\ c = 1 & a \ne 0 \end{cases}": ["a = 0 implies b <= 0", "a != 0 implies c = 1"],
    r"a > 0 \text{ or } b > 0, \quad c > 0": ["a > 0 or b > 0", "c > 0"],
    r"\|u\| = 1 \quad \text{(unit length)}": ["||u|| = 1"],
    r"a > 1 \\ \implies a > 0": ["a > 1"],
}


def load_assumptions(pages, rows):
    source = pages.load(HEAD + f"\\begin{{align*}} {rows} \\end{{align*}}")
    (theorem,) = source.module.body
    return source, [s for s in theorem.body if isinstance(s, Assume) and not s.implicit]


@pytest.mark.parametrize("rows", READINGS)
def test_reads_weakest_assumption(pages, rows):
    source, assumptions = load_assumptions(pages, rows)
    assert not source.errors
    assert [show(assumption.formula, "ascii") for assumption in assumptions] == READINGS[rows]


@pytest.mark.parametrize(
    "rows",
    [
        r"k = n \quad (\text{mod } 2)",
        r"s_k = 0 \quad \text{for } k \text{ even}",
        r"s_k = 0 \quad \text{(k odd)}",
        r"s_k \le 1 \quad \text{for infinitely many } k",
        r"s_k \le 1 \quad \text{eventually}",
        r"X \le 1 \quad \text{(on average)}",
        r"X \le 1 \quad \text{średnio}",
        r"X \le 1 \quad \text{w.p. } 1/2",
        r"X \stackrel{d}{=} -X",
        r"a \ge 0 \quad \text{jeśli} \quad b \ge 0",
        r"a = 1 \text{ if } b > 0, \quad c = 2",
        r"X \le 1 \quad \text{(średnio)}",
        r"a \le 1 \quad \text{from some point on}",
        r"a &> 0 \intertext{or, failing that,} b &> 0",
        r"a > 0 \\ \iff b > 0",
        r"a = b \\ - c \le 1",
        r"f(u) \le 1 \quad \forall u, \|u\| \le 1",
        r"\text{Case 1:} \quad b = 0 \\ \text{Case 2:} \quad b = 1",
        r"a > 0 \\ \text{or} \\ b < 0 \\ c < 0",
    ],
)
def test_rejects_assumption_that_may_be_weaker(pages, rows):
    source, assumptions = load_assumptions(pages, rows)
    assert {error.line for error in source.errors} == {3}
    assert not assumptions
