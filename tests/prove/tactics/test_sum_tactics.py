"""The methods for sums, recurrences and sets prove a step, and do not prove it once an assumption is weakened."""

import pytest

from tests.support.prover import parse_last_step, prove_step

SUM = "sum(f(k) for k in 1..n)"
SEGMENTS = "let C : set\nassume 0 <= t and t <= 1 implies (1 - t) p + t q in C for t in real, p, q in C\n"
NOISE = "let e : int -> random real\n"

# By method: a proof text with a placeholder, the value that makes its last step true, and one that makes it false.
CASES = {
    "one term": (
        f"assume {{}}\nstep {SUM} = f(m) + sum(if k != m then f(k) else 0 for k in 1..n)",
        "1 <= m <= n",
        "1 <= m",
    ),
    "two terms": (
        f"assume 1 <= m <= n and {{}}\nassume f(k) >= 0 for k in 1..n\nstep f(1) + f(m) <= {SUM}",
        "m != 1",
        "n >= 1",
    ),
    "exchange": (
        NOISE + "assume i != j implies E[e(i) e(j)] {} 0 for i in 1..n, j in 1..n\n"
        "step E[sum(e(i) for i in 1..n)^2] <= sum(E[e(i)^2] for i in 1..n)",
        "<=",
        ">=",
    ),
    "common factor": (
        f"assume n >= 1\nassume |g(k)| <= 1 for k in 1..n\nstep {SUM}^{{0}} sum(g(k) for k in 1..n) <= n {SUM}^{{0}}",
        "2",
        "3",
    ),
    "integer value": (
        "assume x = sum(if f(k) > 0 then {} else 0 for k in 1..n) and x <= y\nstep x <= floor(y)",
        "1",
        "1/2",
    ),
    "contraction": (
        "assume n >= 0 and 0 <= a < 1 and {}\nassume f(k + 1) <= a f(k) + c for k in 0..n\n"
        "step f(n) <= a^n f(0) + c / (1 - a)",
        "c >= 0",
        "c <= 0",
    ),
    "membership": (SEGMENTS + "assume u in C and v in C and w = u + {} (v - u)\nstep w in C", "(1/3)", "3"),
}


@pytest.mark.parametrize("name", CASES)
def test_proves_only_true_step(name):
    text, true_value, false_value = CASES[name]
    assert prove_step(parse_last_step(text.format(true_value)), [0])
    assert prove_step(parse_last_step(text.format(false_value)), [0]) is None
