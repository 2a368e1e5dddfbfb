"""Each rule derives its sequent from valid arguments, and rejects invalid ones with a structured error."""

from fractions import Fraction

import pytest

from checker.kernel.normal import negate_formula, normalize_term
from checker.kernel.rules import (
    RULES,
    assume_formula,
    combine_facts,
    cut_lemma,
    discharge_negation,
    eliminate_disjunction,
    eliminate_existential,
    instantiate_axiom,
    instantiate_universal,
    resolve_opposites,
    select_conjunct,
    trust_oracle,
)
from checker.kernel.sorts import BOOL, INT, MATRIX, REAL, VECTOR, Arrow
from checker.kernel.terms import (
    FALSE,
    INDEX,
    ONE,
    ZERO_VECTOR,
    abstract_symbols,
    make_bound_variable,
    make_lambda,
    make_number,
    make_op,
    make_symbol,
    quantify_symbols,
)
from tests.support.rule_errors import assert_rule_error

s, t, n, k = make_symbol("s", REAL), make_symbol("t", REAL), make_symbol("n", INT), make_symbol("k", INT)
u, v, A = make_symbol("u", VECTOR), make_symbol("v", VECTOR), make_symbol("A", MATRIX)
# P and Q are in normal form.
P, Q, R = make_op("gt", s, 0), make_op("ge", t, 0), make_op("eq", s, t)
NOT_P, P_AND_Q, P_OR_Q = make_op("not", P), make_op("and", P, Q), make_op("or", P, Q)
T_POSITIVE = make_op("gt", t, 0)
SOME_POSITIVE = quantify_symbols("exists", [s], P)
SOME_ABOVE_T = normalize_term(quantify_symbols("exists", [s], make_op("gt", s, t)))
EVERY_INTEGER = quantify_symbols("forall", [k], make_op("ge", k * k, k))
INTEGER_PREDICATE = Arrow((INT,), BOOL)
OPEN_FORMULA = make_op("ge", INDEX, 0)
OPEN_PREDICATE = make_lambda(make_op("ge", make_bound_variable(1, INT), 0), INT)
ASSUMED_P, ASSUMED_Q, ASSUMED_R, ASSUMED_FALSE = map(assume_formula, (P, Q, R, FALSE))


def assert_sequent(proof, hypotheses, conclusion):
    """Asserts that `proof` has these `hypotheses` and this `conclusion`, and that replaying its rule gives the same."""
    assert proof.hypotheses == set(map(normalize_term, hypotheses))
    assert proof.conclusion is normalize_term(conclusion)
    replayed = RULES[proof.rule](*proof.arguments)
    assert (replayed.hypotheses, replayed.conclusion) == (proof.hypotheses, proof.conclusion)


def derive_false(formula):
    """Returns a proof of false from `formula` and its negation."""
    return resolve_opposites(assume_formula(formula), assume_formula(make_op("not", formula)))


# The rule, its arguments, and the error's expected and actual values.
REJECTED_APPLICATIONS = [
    ("assume", [OPEN_FORMULA], "a closed term", OPEN_FORMULA),
    ("assume", [s], "sort bool", REAL),
    ("axiom", ["choice", []], "the name of an axiom", "choice"),
    ("contradiction", [P, ASSUMED_Q], "`false`", Q),
    ("contradiction", [OPEN_FORMULA, ASSUMED_FALSE], "a closed term", OPEN_FORMULA),
    ("clash", [ASSUMED_Q, ASSUMED_Q], negate_formula(Q), Q),
    ("clash", [ASSUMED_Q, assume_formula(make_op("le", t, 0))], negate_formula(Q), negate_formula(T_POSITIVE)),
    ("conjunct", [assume_formula(P_OR_Q), 0], "`and`", P_OR_Q),
    ("conjunct", [assume_formula(P_AND_Q), 2], "an index below 2", 2),
    ("cases", [assume_formula(P_AND_Q), [ASSUMED_P, ASSUMED_P]], "`or`", P_AND_Q),
    ("cases", [assume_formula(P_OR_Q), [ASSUMED_P]], "a branch count of 2", 1),
    ("cases", [assume_formula(P_OR_Q), [ASSUMED_P, ASSUMED_Q]], P, Q),
    ("instantiate", [assume_formula(SOME_ABOVE_T), t], "`forall`", SOME_ABOVE_T),
    ("instantiate", [assume_formula(EVERY_INTEGER), INDEX], "a closed term", INDEX),
    ("witness", [assume_formula(EVERY_INTEGER), n, ASSUMED_FALSE], "`exists`", normalize_term(EVERY_INTEGER)),
    ("witness", [assume_formula(SOME_POSITIVE), t + 1, ASSUMED_FALSE], "a symbol of sort real", t + 1),
    ("witness", [assume_formula(SOME_POSITIVE), n, ASSUMED_FALSE], "a symbol of sort real", n),
    ("witness", [assume_formula(SOME_POSITIVE), t, assume_formula(T_POSITIVE)], "no occurrence", T_POSITIVE),
    ("witness", [assume_formula(SOME_POSITIVE), s, derive_false(P)], "no occurrence", negate_formula(P)),
    ("witness", [assume_formula(SOME_ABOVE_T), t, ASSUMED_FALSE], "no occurrence", SOME_ABOVE_T.args[0]),
    ("combine", [[(0, [ASSUMED_P], [])], []], "a positive weight", 0),
    ("combine", [[(-1, [ASSUMED_P], [])], []], "a positive weight", -1),
    ("combine", [[(1, [assume_formula(make_op("ne", s, 0))], [])], []], "an inequality", make_op("ne", s, 0)),
    ("combine", [[], [(ASSUMED_Q, t)]], "`eq`", Q),
    ("combine", [[], [(ASSUMED_R, INDEX)]], "a closed term", INDEX),
    ("combine", [[(1, [], [INDEX])], []], "a closed term", INDEX),
    ("combine", [[(1, [], [A])], []], "a scalar or a vector", MATRIX),
    ("combine", [[(1, [], [])], [(assume_formula(make_op("eq", u, ZERO_VECTOR)), t)]], "one sort", {REAL, VECTOR}),
    ("combine", [[], [(ASSUMED_R, u), (ASSUMED_R, A)]], "one sort", {VECTOR, MATRIX}),
    ("combine", [[], []], "one sort", set()),
]
# The axiom, its terms, and the error's rule, expected and actual values. A sort error names its operator as the rule.
REJECTED_AXIOM_INSTANCES = [
    ("discrete", [t], "discrete", "sort int", REAL),
    ("discrete", [n / 2], "discrete", "sort int", REAL),
    ("discrete", [make_op("pow", 2, n)], "discrete", "sort int", REAL),
    ("discrete", [INDEX], "discrete", "a closed term", INDEX),
    ("discrete", [n, n], "discrete", "a term count of 1", 2),
    ("induction", [t, abstract_symbols([s], P)], "induction", "sort int", REAL),
    ("induction", [ONE, OPEN_PREDICATE], "induction", "a closed term", OPEN_PREDICATE),
    ("power_next", [s, t], "power_next", "sort int", REAL),
    ("power_zero", [u, t], "eq", "one sort", [VECTOR, INT]),
    *(("exp_taylor", [t, degree], "exp_taylor", "odd", degree) for degree in (n, *map(make_number, (2, -1, 65)))),
    ("inverse", [u], "ne", "one sort", [VECTOR, INT]),
    ("definite", [t], "inner", "two vectors", [REAL, REAL]),
    ("extensional", [t], "axiom", "a matrix", REAL),
    ("congruence", [s, t, make_lambda(OPEN_FORMULA, INT)], "apply", "parameters", [INTEGER_PREDICATE, REAL]),
    ("prod_last", [ONE, n, make_lambda(A, INT)], "prod", "scalar", [INT, INT, Arrow((INT,), MATRIX)]),
    ("sum_last", [ONE, t, make_lambda(INDEX, INT)], "sum", "two integers", [INT, REAL, Arrow((INT,), INT)]),
]


@pytest.mark.parametrize(("rule", "arguments", "expected", "actual"), REJECTED_APPLICATIONS)
def test_rule_rejects_invalid_arguments(rule, arguments, expected, actual):
    assert_rule_error(lambda: RULES[rule](*arguments), rule, expected, actual)


@pytest.mark.parametrize(("name", "terms", "rule", "expected", "actual"), REJECTED_AXIOM_INSTANCES)
def test_axiom_rejects_invalid_terms(name, terms, rule, expected, actual):
    assert_rule_error(lambda: instantiate_axiom(name, terms), rule, expected, actual)


@pytest.mark.parametrize("value", [make_number(Fraction(1, 2)), t, u])
def test_instantiate_rejects_value_of_another_sort(value):
    proof = assume_formula(EVERY_INTEGER)
    assert_rule_error(lambda: instantiate_universal(proof, value), "apply", "sorts", [INTEGER_PREDICATE, value.sort])


def test_assume_keeps_its_hypothesis():
    assert_sequent(ASSUMED_P, [P], P)


def test_axiom_has_no_hypothesis():
    assert_sequent(instantiate_axiom("discrete", [n]), [], make_op("or", make_op("le", n, 0), make_op("ge", n, 1)))


def test_induction_step_has_its_hypothesis_and_its_range():
    claim, is_in_range = make_symbol("claim", INTEGER_PREDICATE), make_op("ge", k, n)
    step = quantify_symbols("forall", [k], make_op("implies", make_op("and", is_in_range, claim(k)), claim(k + 1)))
    conclusion = quantify_symbols("forall", [k], make_op("implies", is_in_range, claim(k)))
    expected = make_op("implies", make_op("and", claim(n), step), conclusion)
    assert_sequent(instantiate_axiom("induction", [n, claim]), [], expected)


def test_cut_discharges_lemma_only_from_rest():
    lemma = select_conjunct(assume_formula(P_AND_Q), 0)
    assert_sequent(cut_lemma(lemma, derive_false(P)), [P_AND_Q, NOT_P], FALSE)
    assert_sequent(cut_lemma(ASSUMED_P, ASSUMED_P), [P], P)


def test_contradiction_discharges_only_the_negation():
    assert_sequent(discharge_negation(P, derive_false(P)), [P], P)
    assert_sequent(discharge_negation(Q, derive_false(P)), [P, NOT_P], Q)


def test_clash_keeps_hypotheses_of_both_premises():
    assert_sequent(derive_false(P), [P, make_op("le", s, 0)], FALSE)


def test_conjunct_selects_by_index():
    assert_sequent(select_conjunct(assume_formula(P_AND_Q), 1), [P_AND_Q], Q)


def test_cases_discharges_each_disjunct_in_its_own_branch():
    disjunction = assume_formula(P_OR_Q)
    assert_sequent(eliminate_disjunction(disjunction, [ASSUMED_P, derive_false(Q)]), [P_OR_Q, make_op("not", Q)], P)
    assert_sequent(eliminate_disjunction(disjunction, [derive_false(P), ASSUMED_Q]), [P_OR_Q, NOT_P], Q)
    assert_sequent(eliminate_disjunction(disjunction, [ASSUMED_P, ASSUMED_P]), [P_OR_Q, P], P)
    assert eliminate_disjunction(disjunction, [derive_false(P), derive_false(Q)]).conclusion is FALSE


def test_instantiate_accepts_values_and_functions():
    assert_sequent(instantiate_universal(assume_formula(EVERY_INTEGER), n), [EVERY_INTEGER], make_op("ge", n * n, n))
    f = make_symbol("f", Arrow((INT,), REAL))
    every_function = quantify_symbols("forall", [f], make_op("ge", f(n), t))
    instance = instantiate_universal(assume_formula(every_function), abstract_symbols([s], s * 2))
    assert_sequent(instance, [every_function], make_op("ge", n * 2, t))


def test_instantiate_avoids_capture():
    unbounded = quantify_symbols("forall", [s], quantify_symbols("exists", [t], make_op("gt", t, s)))
    assert instantiate_universal(assume_formula(unbounded), t).conclusion is SOME_ABOVE_T


def test_witness_discharges_the_instance():
    none_positive = quantify_symbols("forall", [s], make_op("le", s, 0))
    rest = resolve_opposites(assume_formula(T_POSITIVE), instantiate_universal(assume_formula(none_positive), t))
    proof = eliminate_existential(assume_formula(SOME_POSITIVE), t, rest)
    assert_sequent(proof, [SOME_POSITIVE, none_positive], FALSE)


def test_combine_adds_products_squares_and_multiples():
    proof = combine_facts([(2, [ASSUMED_P, ASSUMED_Q], [s - 1]), (1, [], [u])], [(ASSUMED_R, -t)])
    total = s * t * (s - 1) * (s - 1) * 2 + make_op("inner", u, u) - t * (s - t)
    assert_sequent(proof, [P, Q, R], make_op("ge", total, 0))


@pytest.mark.parametrize(
    ("products", "conclusion"),
    [
        ([(1, [ASSUMED_P], []), (1, [ASSUMED_Q], [])], make_op("gt", s + t, 0)),
        ([(1, [ASSUMED_P, ASSUMED_Q], [])], make_op("ge", s * t, 0)),
        ([(1, [ASSUMED_P], [t])], make_op("ge", s * t * t, 0)),
    ],
)
def test_combine_is_strict_only_with_a_positive_product(products, conclusion):
    assert combine_facts(products, []).conclusion is normalize_term(conclusion)


@pytest.mark.parametrize(
    ("equality", "multiplier", "conclusion"),
    [
        (make_op("eq", u, v), A, make_op("eq", A * u, A * v)),
        (make_op("eq", u, v), u, make_op("eq", make_op("inner", u, u - v), 0)),
        (R, u, make_op("eq", s * u, t * u)),
    ],
)
def test_combine_multiplies_vectors_and_matrices(equality, multiplier, conclusion):
    assert_sequent(combine_facts([], [(assume_formula(equality), multiplier)]), [equality], conclusion)


def test_combine_keeps_hypotheses_from_iterators():
    proof = combine_facts(iter([(1, iter([ASSUMED_Q]), [])]), iter([(ASSUMED_R, t)]))
    assert proof.hypotheses == {Q, normalize_term(R)}


def test_oracle_flag_propagates_to_dependent_proofs():
    leaf = trust_oracle("z3", [ASSUMED_P])
    assert_sequent(leaf, [P], FALSE)
    assert cut_lemma(discharge_negation(Q, leaf), ASSUMED_Q).uses_oracle
    assert not cut_lemma(discharge_negation(Q, derive_false(P)), ASSUMED_Q).uses_oracle
