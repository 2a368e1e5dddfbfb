import pytest

from checker.kernel.sorts import INT, OUTCOME_SORT, REAL, Arrow
from checker.kernel.terms import ONE, make_op, make_symbol
from checker.theories import probability
from checker.theories.probability import FILTRATION, OUTCOME, make_almost_sure, make_expectation

DECLARATIONS = """
let F : filtration; let G : sigma_algebra
let X, Y, Z : random real; let i : random nat; let s : nat -> random real; let g : random vector
let a : real; let k, n : nat
"""
X, Y, Z = (make_symbol(name, Arrow((OUTCOME_SORT,), REAL))(OUTCOME) for name in "XYZ")
INDEX = make_symbol("i", Arrow((OUTCOME_SORT,), INT))(OUTCOME)
K, N, A = make_symbol("k", INT), make_symbol("n", INT), make_symbol("a", REAL)
PAST = probability.make_sigma_algebra(make_symbol("F", FILTRATION), K)
POSITIVE = make_op("gt", Y, 0)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("E[X | F(k)]", make_expectation(X, [PAST])),
        ("E_k[X]", make_expectation(X, [PAST])),
        (r"\mathbb{E}\left[X \mid F_k\right]", make_expectation(X, [PAST])),
        ("𝔼ₖ[X]", make_expectation(X, [PAST])),
        ("E_k[X | Y]", make_expectation(X, [PAST, Y])),
        ("E[X | Y, Z]", make_expectation(X, [Y, Z])),
        ("E[|X| | Y]", make_expectation(make_op("abs", X), [Y])),
        ("E[X |Y| | Z]", make_expectation(X * make_op("abs", Y), [Z])),
        ("E[X | |Y|]", make_expectation(X, [make_op("abs", Y)])),
        ("E[X |Y|]", make_expectation(X * make_op("abs", Y))),
        ("E[X | Y > 0]", probability.make_event_expectation(X, POSITIVE)),
        ("P(Y > 0 | F(k))", probability.make_probability(POSITIVE, [PAST])),
        ("P(not Y > 0)", probability.make_probability(make_op("not", POSITIVE))),
        ("Var(X | Y)", probability.make_covariance(X, X, [Y])),
        ("Cov(X, Y)", probability.make_covariance(X, Y)),
    ],
)
def test_parses_value(notation, text, expected):
    equation = make_op("eq", expected, A)
    assert notation.parse_formula(f"{text} = a") is (
        make_almost_sure(equation) if probability.is_random(expected) else equation
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("measurable(X, F(k))", probability.make_measurability(X, [PAST])),
        ("measurable(X, Y, Z)", probability.make_measurability(X, [Y, Z])),
        ("independent(X, (Y, Z) | F(k))", probability.make_independence([X], [Y, Z], [PAST])),
        ("uniform(i, 1..n | F(k))", probability.make_uniformity(INDEX, ONE, N, [PAST])),
    ],
)
def test_distribution_formula_is_not_random(notation, text, expected):
    assert notation.parse_formula(f"not {text}") is make_op("not", expected)


@pytest.mark.parametrize(
    ("first", "second", "statements"),
    [
        ("P(X > 0, Y > 0) = a", "P(X > 0 and Y > 0) = a", ""),
        ("P(s(j) > 0 for j in 1..n | G) = a", "P(forall j in 1..n: s(j) > 0 | G) = a", ""),
        ("P(large) = a", "P(X > a) = a", "define large = (X > a)"),
        ("P(large ∪ Y_large) = a", "P(X > a or Y > a) = a", "define large = (X > a); define Y_large = (Y > a)"),
        (
            "convex(f(., a))",
            "forall u, v in vector: f(v, a) - f(u, a) - <grad f(u, a), v - u> >= 0",
            "let f : vector, real -> real",
        ),
        (r"P(\bigcup_{j=1}^n \{s_j > 0\}) = a", "P(exists j in 1..n: s(j) > 0) = a", ""),
        (r"P(\bigcap_{j \in [n]} D_j) = a", "P(s(j) > 0 for j in 1..n) = a", "define D(j : nat) = (s(j) > 0)"),
        ("E[X | s_{1:n}] = a", "E[X | σ(s(1), ..., s(n))] = a", "let sigma : real"),
        ("large", "X > a", "define large = (X > a)"),
        ("E[X | s(1), s(2), ..., s(n)] = a", "E[X | s(1), ..., s(n)] = a", ""),
        ("P(a) = Var", "a + 1 = 2", "define P(t : real) = t + 1; define Var = 2"),
    ],
)
def test_equivalent_spellings(notation, first, second, statements):
    assert notation.have_same_meaning(first, second, statements)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("step E[X | F(i)] = 0", "cannot be random"),
        ("step E[X | F] = 0", "such as `F(k)`"),
        ("step E[X | s] = 0", "not a function"),
        ("step E[X | F(k), Y > 0] = 0", "not both"),
        ("step E_k[X | Y > 0] = 0", "not both"),
        ("step E[X|Y|Z|Y] = 0", "ambiguous"),
        ("step E[X | k] = 0", "not random"),
        ("let f : vector, vector -> real\nstep convex(f(., .))", "one vector argument"),
        ("let f : vector, vector -> real\nassume convex(f(., g))\nstep convex(f(g, .))", "one gradient"),
        ("let f : vector, vector -> real\nassume convex(f(g))\nstep grad f(g; g) = 0", "one gradient"),
        ("let f : vector(n), vector(k) -> real\nstep convex(f(ones(n), .))", "first vector argument"),
        ("step E(X - a)(Y - a) = 0", "ambiguous"),
        (r"step \bigcup_{j=1}^n \{s_j > 0\}", "only of events"),
        ("step E_i[X] = 0", "ambiguous"),
        ("step E_a[X] = 0", "declared `random`"),
        ("let H : filtration\nstep E_k[X] = 0", "there are 2"),
        ("step E[X | Y] > 0 or E[X | Y] <= 0", "every outcome"),
        ("step not P(X > 0 | G) = 0", "every outcome"),
        ("suppose Var(X | Y) > 0:", "every outcome"),
        ("step P(X) = 0", "must be a formula"),
        ("step Var(g) = 0", "must be a real"),
        ("step Cov(X) = 0", "takes 2 arguments"),
        ("step uniform(i, 1..i)", "cannot be random"),
        ("step uniform(X, 1..n)", "random integer"),
        ("step uniform(i, 1..n | Y > 0)", "not on an event"),
        ("step independent(s(j) for j in 1..i)", "cannot be random"),
        ("step independent(X, Y, Z)", "two arguments"),
        ("step measurable(X, Y, G)", "one value"),
        ("step s(j) > 0 for j in 1..i", "cannot be random"),
        ("let H : nat -> filtration", "one index"),
        ("let H : random filtration", "cannot be random"),
        ("define m(j : nat) = E[X | F(j)]\nstep m(i) = 0", "not random"),
        ("define m(j : nat) = E_j[X]\nstep m(i) = 0", "not random"),
        ("define m(t : real) = P(X > t)\nstep m(Y) = 0", "not random"),
        ("define m(t : real) = measurable(t, G)\nstep m(Y)", "not random"),
        ("define m(t : real) = (X > t)\nstep m(Y)", "not random"),
        ("define m(j : nat) = (forall l in 1..j: s(l) > 0)\nstep m(i)", "not random"),
    ],
)
def test_rejects_invalid_statement(notation, text, message):
    assert message in notation.get_error_message(text)


def test_sorts_add_their_assumptions(notation):
    [step] = notation.get_steps("step true")
    assumptions = {fact.formula for fact in step.facts}
    assert probability.make_filtration_assumption(make_symbol("F", FILTRATION)) in assumptions
    assert make_almost_sure(make_op("le", 0, INDEX)) in assumptions
