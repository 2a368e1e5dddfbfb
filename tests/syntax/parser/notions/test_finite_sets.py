import pytest

from checker.kernel.sorts import INT
from checker.kernel.terms import ONE, make_op, make_symbol
from checker.theories import finite_sets

DECLARATIONS = """
let S, U : finset; let R : nat -> finset; let C : set; let X : nat -> random real
let s : nat -> real; let a : real; let k, n : nat
"""
S, N = make_symbol("S", finite_sets.FINITE_SET), make_symbol("n", INT)


def test_parses_cardinality_of_difference(notation):
    difference = finite_sets.make_difference(finite_sets.make_range_set(ONE, N), S)
    expected = make_op("eq", finite_sets.make_cardinality(difference), N)
    assert notation.parse_formula("card(difference({1..n}, S)) = n") is expected


def test_declaration_adds_finiteness_assumption(notation):
    [step] = notation.get_steps("step true")
    assert finite_sets.make_finiteness_assumption(S) in [fact.formula for fact in step.facts]


@pytest.mark.parametrize(
    ("first", "second", "statements"),
    [
        ("|S ∪ U| = |S ∩ U|", "card(union(S, U)) = card(intersection(S, U))", ""),
        (r"[n] \setminus \{k\} \subseteq S", "subset(difference({1..n}, {k}), S)", ""),
        (r"S = \{1, \dots, n\}", "S = {1..n}", ""),
        (r"S != \emptyset", "not S = {}", ""),
        (r"|\{k\}| = 1", "card({k}) = 1", ""),
        ("k in {1, n}", "k = 1 or k = n", ""),
        ("k in {t in S : s(t) > 0}", "k in S and s(k) > 0", ""),
        ("|{a}| = 1", "abs(a) = 1", ""),
        ("f({k}) = f([n])", "f(T) = f({1..n})", "let f : finset -> real; define T = {k, k}"),
        ("2 {k + 1} = n", "2 k + 2 = n", ""),
        (r"\sum_{i \in S} s_i = a", "sum(s(i) for i in S) = a", ""),
        (r"\max_{i \in [n] : s_i > 0} s_i = a", "max(s(i) for i in 1..n if s(i) > 0) = a", ""),
        (r"\prod_{j=1, j \ne k}^n s_j = a", "prod(s(j) for j in {t in 1..n : t != k}) = a", ""),
        (r"\sum_{i=1}^n \sum_{j \ne i} s_j = a", "sum(sum(s(j) for j in 1..n if j != i) for i in 1..n) = a", ""),
        ("s(i) > 0 for i in R(k) if i > 1", "forall i in int: i in R(k) and i > 1 implies s(i) > 0", ""),
        ("card(T(k)) = n", "card(union(S, R(k))) = n", "define T(j : nat) = union(S, R(j))"),
        ("total(S) = a", "sum(s(i) for i in S) = a", "define total(T : finset) = sum(s(i) for i in T)"),
        (r"n! = \binom{n}{k}", "factorial(n) = binomial(n, k)", ""),
        ("card(k) = union", "k = 2", "define card(j : nat) = j; define union = 2"),
    ],
)
def test_equivalent_spellings(notation, first, second, statements):
    assert notation.have_same_meaning(first, second, statements)


def test_argument_of_finite_set_parameter_must_hold_naturals(notation):
    [step] = notation.get_steps("define size(T : finset) = card(T)\nstep size({k - 1..n}) >= 0")
    assert make_op("ge", make_symbol("k", INT) - 1, 0) in step.conditions


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("step card(union(S, C)) = 0", "must be a finset, not a set"),
        ("step card(R) = 0", "must be a finset"),
        ("define even(j : int) = (3 in S)\nstep card(even) = 0", "formula about an int"),
        ("step a in S", "must be an int"),
        ("step card({a, 1}) = 0", "must be an int"),
        ("step card({1..}) = 0", "finite range"),
        ("step |{k}| = 1", "ambiguous"),
        ("step S <= U", "subset(S, T)"),
        ("step S + U = S", "cannot be used between"),
        (r"step S \subset U", "ambiguous"),
        ("step S ∪ U ∖ S = U", "ambiguous"),
        (r"step \sum_{j \ne k} s_j = 0", "no range"),
        (r"step \sum_{n \ne k} s_n = 0", "ambiguous"),
        ("step sum(sum(s(j) for j in 1..i) for i in 1..n) = \\sum_j s_j", "depends on another index"),
        ("step s(i) > 0 for i in {t in 1..n : X(t) > 0}", "cannot be random"),
        ("let T : random finset", "cannot be random"),
    ],
)
def test_rejects_invalid_statement(notation, text, message):
    assert message in notation.get_error_message(text)
