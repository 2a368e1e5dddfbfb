"""Each rule for expectations proves a true step, and does not prove the step without the fact that it needs."""

from dataclasses import replace

import pytest

from checker.driver.library import load_standard_library
from checker.driver.sources import SourceReader
from checker.kernel.errors import RuleError
from checker.kernel.normal import normalize_term
from checker.kernel.replay import Derivation, verify_derivation
from checker.logic.destructors import get_conjuncts
from checker.prove.attempts import run_attempt
from checker.prove.core.context import Task
from tests.support.prover import TEST_STRATEGY, prove_step

DECLARATIONS = """\
let F : filtration
let X, Y, Z : random real
let U, V : random vector
let d, s : nat -> random real
let i : random nat
let j, k, N : nat
let a, b, c : real
let f : int -> real
let h : real -> real
"""
REJECTION_STRATEGY = replace(TEST_STRATEGY, work_limit=2_500)
WALK = "assume s(0) = 1\nassume s(t+1) = s(t) d(t) and measurable(d(t), F({})) for t in 0..N-1\n"

# By rule: a proof text with a placeholder, the value that makes its last step true, and one that makes it false.
CASES = {
    "monotonicity": ("assume {}\nstep E[X^2] <= E[X]", "0 <= X <= 1", "0 <= X"),
    "sign": ("assume X {} 0\nstep E[X | F(k)] > 0", ">", ">="),
    "pull-out": ("assume measurable(Y, F({}))\nstep E_k[exp(Y) X] = exp(Y) E_k[X]", "k", "k + 1"),
    "pull-out under a sum": (
        "assume measurable(d(t), F({})) for t in 1..N\n"
        "step E_k[X sum(d(t) for t in 1..N)] = E_k[X] sum(d(t) for t in 1..N)",
        "k",
        "t",
    ),
    "tower": ("assume {}\nstep E[E[X | F(k)] | F(j)] = E[X | F(j)]", "j <= k", "k <= j"),
    "tower with a factor": ("assume measurable(Y, F({}))\nstep E[Y E_k[X]] = E[Y X]", "k", "k + 1"),
    "order of sources": ("step E[X | Y, Z] = E[X | {}]", "Z, Y, Y + Z", "Y + Z"),
    "refinement": ("step measurable(F(k), F({}))", "k + 2", "j"),
    "formula": ("step measurable(max(X, 0) + E[Z | Y], {})", "X, Y", "X, Z"),
    "event": ("step measurable(if X > 0 then 1 else 0, {})", "X > 0", "X > 1"),
    "recurrence": (WALK + "step measurable(s(N), F(N))", "t + 1", "t + 2"),
    "two initial values": (
        "assume s(0) = 0 and s(1) = {}\nassume s(t+2) = s(t+1) - s(t) for t in nat\nstep measurable(s(N), F(0))",
        "1",
        "X",
    ),
    "unbiasedness": (
        "assume measurable(V, F(k)) and {} = V\nstep E[||U - V||^2] = E[||U||^2] - E[||V||^2]",
        "E_k[U]",
        "E_k[2 U]",
    ),
    "exchange with a sum": ("step E_k[sum(d(t) for t in 1..N)] = sum({} for t in 1..N)", "E_k[d(t)]", "E[d(t)]"),
    "product": ("assume independent(X, {})\nstep E[h(X) Y^2] = E[h(X)] E[Y^2]", "Y", "Z"),
    "conditional product": ("assume independent(U, V{})\nstep E_k[<U, V>] = <E_k[U], E_k[V]>", " | F(k)", ""),
    "functions of independent values": ("assume independent(X, Y)\nstep independent(X^2, {})", "h(Y)", "X + Y"),
    "mutual independence": (
        "assume {}\nstep E[prod(d(t) for t in 1..N)] = prod(E[d(t)] for t in 1..N)",
        "independent(d(t) for t in 1..N)",
        "independent(d(t) for t in 2..N)",
    ),
    "fresh sample": (
        "assume measurable(Y, F(k)) and independent(X, F({}))\n"
        "assume E[h(t + X)] = t for t in real\nstep E_k[h(Y + X)] = Y",
        "k",
        "0",
    ),
    "cross terms": (
        "assume measurable(d(t), F({})) and E_t[d(t)] = 0 for t in 1..N\n"
        "step E[sum(d(t) for t in 1..N)^2] = sum(E[d(t)^2] for t in 1..N)",
        "t + 1",
        "t + 2",
    ),
    "uniform index": ("assume uniform(i, 1..N{})\nstep N E_k[f(i)] = sum(f(t) for t in 1..N)", " | F(k)", ""),
    "importance weights": (
        "assume 1 <= i <= N\nassume f(t) > 0 and P(i = t) = {} for t in 1..N\nstep E[1 / f(i)] = N",
        "f(t)",
        "f(t)^2",
    ),
    "total probability": (
        "assume 1 <= i{}\nassume P(i = t) = f(t) for t in 1..N\nstep sum(f(t) for t in 1..N) = 1",
        " <= N",
        "",
    ),
    "drawn term": ("assume 1 <= i{}\nstep sum(if i = t then d(t) else 0 for t in 1..N) = d(i)", " <= N", ""),
    "two values": ("assume P(X = 1) = 1/2 and P(X = -1) = {}\nstep E[X] = 0", "1/2", "1/4"),
    "binary integer": ("assume i <= {} and P(i = 1) = a\nstep E[i] = a", "1", "2"),
    "nested conditional": (
        "assume P(X > 0) = {}\nstep E[h(if X > 0 then a else b)] = c h(a) + (1 - c) h(b)",
        "c",
        "1 - c",
    ),
    "Markov": ("assume a > 0 and {} >= 0\nstep P(X >= a) <= E[X] / a", "X", "E[X]"),
    "Chebyshev": ("assume a > 0\nstep P(|X - E[X]| >= a) <= Var(X) / {}", "a^2", "a"),
    "tail from a bound": ("assume a > 0 and Var(X) <= b\nstep P(|X - E[X]| >= a) <= b / {}", "a^2", "a"),
    "Jensen": ("step exp(E_k[X]) {} E_k[exp(X)]", "<=", ">="),
    "variance": ("step ||E_k[U]||^2 <= {}", "E_k[||U||^2]", "E[||U||^2]"),
    "Hoeffding's lemma": ("assume |X| <= 1 and E_k[X] = 0\nstep E_k[exp(a X)] <= exp(a^2 / {})", "2", "4"),
    "Hoeffding's inequality": (
        "assume N >= 1 and c > 0 and independent(d(t) for t in 1..N)\nassume 0 <= d(t) <= {} for t in 1..N\n"
        "step P(sum(d(t) - E[d(t)] for t in 1..N) >= c) <= exp(-2 c^2 / N) by hoeffding",
        "1",
        "9",
    ),
    "Chernoff": (
        "assume a {} 0 and E[exp(a X)] <= exp(b)\nstep P(X >= c) <= exp(b - a c)",
        ">",
        "!=",
    ),
    "maximum": ("assume independent(X, {})\nstep P(max(X, Y) <= a) = P(X <= a) P(Y <= a)", "Y", "Z"),
    "minimum": ("assume independent(X, Y)\nstep P({}(X, Y) > a) = P(X > a) P(Y > a)", "min", "max"),
    "covariance matrix": (
        "let W : random vector(N)\nlet A : matrix(k, N)\nassume E[W W^T] = a I\nstep E[||A W||^2] = {} trace(A A^T)",
        "a",
        "a^2",
    ),
    "two-sided tail": ("assume P(X >= a) <= c and P(X <= -a) <= c\nstep P(|X| >= a) <= {}", "2 c", "c"),
    "mean from a tail": ("assume 0 <= X <= b and a >= 0 and P(X > a) <= c\nstep E[X] <= a + {}", "b c", "c"),
    "complement of a universal event": (
        "assume P(exists t in 1..N: d(t) > a) <= c\nstep P(forall t in 1..N: d(t) {} a) >= 1 - c",
        "<=",
        "<",
    ),
    "counts of draws": (
        "let A : nat -> random nat\nassume {} <= A(t) <= k for t in 1..N\n"
        "step sum(sum(if A(t) = m then 1 else 0 for t in 1..N) for m in 1..k) = N",
        "1",
        "0",
    ),
    "union bound": ("assume P(d(t) > a) <= c for t in 1..N\nstep P(exists t in 1..N: d(t) > a) <= {}", "N c", "c"),
    "uniform event": (
        "assume P(d(t) > a) <= c for t in 1..N\nstep P(forall t in 1..N: d(t) <= a) >= 1 - {}",
        "N c",
        "c",
    ),
    "union bound over a set": (
        "let H : finset\nassume P(d(t) > a) <= c for t in H\nstep P(exists t in H: d(t) > a) <= {}",
        "card(H) c",
        "c",
    ),
    "null set": ("assume P(X > 0) {}\nstep X > 0", "= 1", ">= 1/2"),
}


def parse_step(text):
    loaded, *_ = SourceReader(load_standard_library()).read_text(DECLARATIONS + text, "test.proof")
    return loaded.obligations[-1]


@pytest.mark.parametrize("name", CASES)
def test_proves_only_true_step(name):
    text, true_value, false_value = CASES[name]
    assert prove_step(parse_step(text.format(true_value)), [0])
    step = parse_step(text.format(false_value))
    tasks = [
        Task(goal, step.formula, step.facts, step.lemmas, step.origin.hints)
        for goal in get_conjuncts(normalize_term(step.formula))
    ]
    assert not all(run_attempt(task, REJECTION_STRATEGY, ()) for task in tasks)


def test_proof_lists_measurability_fact_that_no_hint_cites():
    step = parse_step("assume known: measurable(Y, F(k))\nstep E_k[X Y] = Y E_k[X]")
    derivation = prove_step(step, [0]).derivation
    assert "known" in [fact.origin.label for fact in derivation.uses]
    others = tuple(fact for fact in derivation.uses if fact.origin.label != "known")
    with pytest.raises(RuleError, match="hypotheses"):
        verify_derivation(step, Derivation(derivation.proof, others), step.goal)
