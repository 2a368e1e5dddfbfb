"""Evaluation under a witness, and the confirmation of witnesses."""

import copy
import json
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from checker.evaluate import (
    InvalidWitnessError,
    ModelQuery,
    UndecidedError,
    UndefinedError,
    Witness,
    compute_sqrt,
    confirm_witness,
    decode_witness,
    encode_witness,
    evaluate_term,
    make_model_query,
    make_value_literal,
    make_witness,
    open_universals,
)
from checker.kernel.scopes import generate_obligations
from checker.kernel.sorts import INT, NAT, REAL, Arrow
from checker.kernel.terms import abstract_symbols, make_number, make_op, make_symbol
from checker.syntax import Loader

DECLARATIONS = """
let a, b : real
let n : int
let u, v : vector
let A : matrix
let s : nat -> real
"""
VALUES = {"a": 2, "b": 0, "n": 3, "u": (3, 4), "v": (1, 0), "A": ((0, 1), (0, 0)), "s": {1: 5, 2: -1}}


def parse_queries(text):
    source = Loader(()).load_text(text, "test.proof")
    assert not source.errors
    return [make_model_query(obligation) for obligation in generate_obligations(source.module).obligations]


def make_test_witness(query, dimension=2, condition=None, **changes):
    """Returns a witness for `query` with `VALUES`, overridden by `changes`, where `_` stands for `#` in a name."""
    names = {s.name.replace("#", "_"): s for s in (*query.symbols, *open_universals(query.claim)[0])}
    data = {names[name]: value for name, value in (VALUES | changes).items() if name in names}
    return replace(make_witness(dimension, data), condition=condition)


def evaluate_formula(formula, **changes):
    query = parse_queries(f"{DECLARATIONS}step {formula}\n")[-1]
    return evaluate_term(query.claim, make_test_witness(query, **changes))


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("||u||", "5"),
        ("||u + v||", "4 sqrt(2)"),
        ("<u, A u> + <v, A^T u>", "12"),
        ("<v, A A^T v> - <v, A^T A v> + <v, (A + I) u/a>", "9/2"),
        ("sum(s(k) for k in 0..n) + sum(k for k in 5..2)", "4"),
        ("prod(k for k in 1..n) + prod(k for k in 5..2)", "7"),
        ("10 min(s(k) for k in 1..n) + max(s(k) for k in 1..n)", "-5"),
        ("||sum(k u for k in 1..n) + sum(v for k in 1..0)||", "30"),
        ("sum(sum(i j for j in 1..i) for i in 1..n)", "25"),
        ("floor(-a/3) + ceil(a/3) + |b - a| + min(a, n) + max(a, n)", "7"),
        ("b^0 + a^(-n) + (-a)^n", "-55/8"),
        ("if b != 0 then 1/b else a", "2"),
        ("exp(n log(a))", "8"),
    ],
)
def test_computes_value(term, expected):
    assert evaluate_formula(f"{term} = {expected}") is True
    assert evaluate_formula(f"{term} = {expected} + 1") is False


@pytest.mark.parametrize(
    ("formula", "truth"),
    [
        ("b != 0 and 1/b > 0", False),
        ("b = 0 or 1/b > 0", True),
        ("b > 0 implies log(b) > 0", True),
        ("a > 0 iff b > 0", False),
        ("not a < 0 iff b = 0", True),
        ("u != 3 v", True),
        ("A^T = A", False),
        ("s(k) != 0 for k in 1..2", True),
        ("s(k) != 0 for k in 1..3", False),
        ("exists k in 2..n: s(k) > 0", False),
        ("exists k in 1..n: s(k) > 0", True),
        ("s(k) <= 5 for k in nat", True),
        ("s(k) = 0 for k in 3..", True),
        ("s(k) = 0 for k in 2..", False),
        ("forall k in int: k >= 0 implies s(k) >= 0", False),
        ("exists k in nat: s(k) = 7", False),
        ("<p, A p> >= 0 for p in vector", False),
        ("<p, (A + I) p> >= 0 for p in vector", True),
        ("<p, (A + I/2) p> >= 0 for p in vector", True),
        ("<p, (A + I/2) p> + <p, v> + 9 >= 0 for p in vector", False),
        ("<p, u>^2 <= 25 ||p||^2 for p in vector", True),
        ("<p, u>^2 <= 24 ||p||^2 for p in vector", False),
        ("||A p|| <= ||p|| for p in vector", True),
        ("||A p|| <= ||p||/2 for p in vector", False),
        ("t^2 - a t + 1 >= 0 for t in real", True),
        ("t^2 - a t + 1 > 0 for t in real", False),
        ("t^2 - 2 sqrt(a) t + a >= 0 for t in real", True),
        ("exists t in real: t^2 = a", True),
        ("exists t in real: t^2 = -a", False),
        ("A A p = 0 for p in vector", True),
        ("|t| <= t^2 + 1/4 for t in real", True),
    ],
)
def test_decides_formula(formula, truth):
    assert evaluate_formula(formula) is truth


@pytest.mark.parametrize(
    "formula",
    [
        "k <= 1000 for k in nat",
        "k != 1000 for k in 1..10^9",
        "forall k in int: k >= -1000",
        "|t| <= t^2 + 1/5 for t in real",
        "t^3 >= 0 for t in real",
        "||p|| <= -a ||p|| for p in vector",
        "t >= 0 implies t > 0 for t in real",
    ],
)
def test_unsupported_false_formula_is_undecided(formula):
    with pytest.raises(UndecidedError):
        evaluate_formula(formula)


@pytest.mark.parametrize(
    "term",
    [
        "0 (1/b)",
        "sqrt(-a)^2",
        "log(b)",
        "b^(-1)",
        "(-a)^(1/2)",
        "s(n - 4)",
        "s(n/2)",
        "min(k for k in 1..0)",
        "sum(1/k for k in 0..n)",
    ],
)
def test_detects_undefined_term(term):
    with pytest.raises(UndefinedError):
        evaluate_formula(f"{term} = 0")


@pytest.mark.parametrize("formula", ["sum(s(k) for k in 1..10^9) = 0", "n^(10^30) > 0", "exp(exp(exp(10 n))) > 1"])
def test_limits_work(formula):
    with pytest.raises(UndecidedError):
        evaluate_formula(formula)


class TestConfirm:
    query = parse_queries(DECLARATIONS + "assume sqrt(a) > 1\nstep s(k)/a >= 1/(b + 1) for k in 1..n\n")[-1]

    def test_accepts_a_counterexample(self):
        assert confirm_witness(self.query, make_test_witness(self.query, k_at0=2)) == ()

    @pytest.mark.parametrize(
        ("changes", "message"),
        [
            ({"k_at0": 1}, "claim holds"),
            ({"k_at0": 4}, "claim holds"),
            ({"k_at0": 2, "a": 1}, "is false"),
            ({"k_at0": 2, "a": -1}, "assumption 1 is not defined"),
            ({"k_at0": 2, "b": -1}, "claim is not defined"),
            ({}, "has no value"),
            ({"k_at0": 2, "condition": 9}, "expected a side condition index below"),
        ],
    )
    def test_rejects_invalid_counterexample(self, changes, message):
        with pytest.raises(InvalidWitnessError, match=message):
            confirm_witness(self.query, make_test_witness(self.query, **changes))

    def test_undefined_requires_failing_side_condition(self):
        last = len(self.query.obligation.conditions) - 1
        assert confirm_witness(self.query, make_test_witness(self.query, condition=last, k_at0=1, b=-1)) == ()
        with pytest.raises(InvalidWitnessError):
            confirm_witness(self.query, make_test_witness(self.query, condition=last, k_at0=1))

    def test_rejects_vector_of_another_dimension(self):
        query = parse_queries(DECLARATIONS + "step u = v\n")[-1]
        with pytest.raises(UndecidedError, match="does not have the dimension 3"):
            confirm_witness(query, make_test_witness(query, dimension=3))

    def test_returns_undecided_assumption_as_closed_formula(self):
        query = parse_queries(DECLARATIONS + "assume exp(t) >= a t for t in real\nstep a = 0\n")[-1]
        [formula] = confirm_witness(query, make_test_witness(query))
        assert formula.op == "forall" and not formula.symbols
        assert confirm_witness(
            query, decode_witness(json.loads(json.dumps(encode_witness(make_test_witness(query)))))
        ) == (formula,)


def test_query_has_only_relevant_assumptions_in_scope():
    text = "let a : real\nassume a > 0\nobtain c : real with c > a\n"
    text += "step a > 1\nsuppose a > 2:\n  step c > 3\nassume a > 9\n"
    _, unrelated, related = parse_queries(text)
    assert (len(unrelated.symbols), len(unrelated.assumptions)) == (1, 1)
    assert (len(related.symbols), len(related.assumptions)) == (2, 3)


def test_later_assumption_applies_only_where_defined():
    circular, _ = parse_queries("let b : real\nassume 1/b > 0\nassume 2/b > 0\nstep b > 0\n")[:2]
    assert confirm_witness(circular, make_test_witness(circular, condition=0)) == ()
    with pytest.raises(InvalidWitnessError):
        confirm_witness(circular, make_test_witness(circular, b=-1))  # an assumption is never refuted
    guarded = parse_queries("let b : real\nassume 1/b > 0\nassume b > 0\nstep b > 0\n")[0]
    with pytest.raises(InvalidWitnessError):
        confirm_witness(guarded, make_test_witness(guarded, condition=0))


class TestRecurrences:
    s, k = make_symbol("s", Arrow((NAT,), REAL)), make_symbol("k", INT)

    def confirm_recurrence(self, rule, assumption):
        query = parse_queries(f"let s : nat -> real\nassume {assumption} for k in nat\nstep s(5) < 32\n")[-1]
        values = {self.s: abstract_symbols([self.k], rule, sorts=[NAT])}
        return confirm_witness(query, Witness(1, values, {self.s: {(0,): make_number(1)}}))

    def test_recurrence_satisfies_its_equation(self):
        assert self.confirm_recurrence(self.s(self.k - 1) * 2, "s(k+1) = 2 s(k)") == ()

    def test_equation_that_fails_at_large_index_remains(self):
        rule = make_op("if", make_op("lt", self.k, 100), self.s(self.k - 1) * 2, 0)
        assert self.confirm_recurrence(rule, "s(k+1) = 2 s(k)") != ()

    def test_invariant_holds_by_induction(self):
        assert self.confirm_recurrence(self.s(self.k - 1) * 2, "s(k) > 0") == ()

    @pytest.mark.parametrize("assumption", ["s(k) < 10^9", "k >= 50 implies s(k) < 0"])
    def test_bound_that_fails_at_large_index_remains(self, assumption):
        assert self.confirm_recurrence(self.s(self.k - 1) * 2, assumption) != ()

    def test_induction_requires_base_case(self):
        query = parse_queries("let s : nat -> real\nassume s(k) < 0 for k in 50..\nstep s(5) < 32\n")[-1]
        values = {self.s: abstract_symbols([self.k], self.s(self.k - 1) * 2, sorts=[NAT])}
        assert confirm_witness(query, Witness(1, values, {self.s: {(0,): make_number(1)}})) != ()

    @pytest.mark.parametrize("index", [k, k + 1, make_number(7), k - 2])
    def test_rejects_ill_founded_recurrence(self, index):
        with pytest.raises(UndecidedError, match="not well-founded"):
            self.confirm_recurrence(self.s(index) + 32, "s(k) >= 0")

    def make_summing_rule(self, lower, upper):
        """Returns a rule that sums from `lower` to `upper` only at large indices, where the limits are symbolic."""
        j = make_symbol("j", INT)
        return make_op(
            "if", make_op("lt", self.k, 100), 32, make_op("sum", lower, upper, abstract_symbols([j], self.s(j)))
        )

    def test_recurrence_may_sum_earlier_elements(self):
        assert (
            self.confirm_recurrence(
                self.make_summing_rule(0, self.k - 1), "k >= 100 implies s(k) = sum(s(j) for j in 0..k-1)"
            )
            == ()
        )

    @pytest.mark.parametrize(("lower", "upper"), [(0, k), (0, k + 1), (-1, k - 1)])
    def test_rejects_sum_over_later_or_negative_indices(self, lower, upper):
        with pytest.raises(UndecidedError, match="not well-founded"):
            self.confirm_recurrence(self.make_summing_rule(lower, upper), "s(k) >= 0")


A, N, S = make_symbol("a", REAL), make_symbol("n", INT), make_symbol("s", Arrow((NAT,), REAL))
F = make_symbol("f", Arrow((REAL,), REAL))
SAMPLE = make_witness(2, {A: 1 + compute_sqrt(2), N: -3, S: {1: Fraction(1, 3)}, make_symbol("u", "vector"): (1, 2)})


@pytest.mark.parametrize(
    "build",
    [
        lambda: Witness(0, {}),
        lambda: Witness(10**9, {}),
        lambda: Witness(1, {}, condition=-1),
        lambda: Witness(1, {N: make_number(Fraction(1, 2))}),
        lambda: Witness(1, {A: A + 1}),
        lambda: Witness(1, {A: make_value_literal((1,))}),
        lambda: Witness(1, {S: S}),
        lambda: Witness(1, {F: abstract_symbols([A], F(A) + 1)}),
        lambda: Witness(1, {}, {S: {}}),
        lambda: replace(SAMPLE, entries={S: {(1, 2): make_number(1)}}),
        lambda: replace(SAMPLE, entries={S: {(Fraction(1, 2),): make_number(1)}}),
        lambda: replace(SAMPLE, entries={S: {(1,): A}}),
    ],
)
def test_rejects_malformed_witness(build):
    with pytest.raises(InvalidWitnessError):
        build()


def test_witness_round_trips_through_json():
    assert decode_witness(json.loads(json.dumps(encode_witness(SAMPLE)))) == SAMPLE


def iter_json_slots(data):
    """Yields each container of the JSON `data` with each of its keys or indices."""
    if not isinstance(data, dict | list):
        return
    for key in data if isinstance(data, dict) else range(len(data)):
        yield data, key
        yield from iter_json_slots(data[key])


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.integers(0, 999), st.sampled_from([None, True, -1, 0, 3, 1.5, "", "1/0", "real", "sqrt", "#list", [], [[]], {}])
)
def test_damaged_data_raises_only_documented_errors(slot_index, replacement):
    data = copy.deepcopy(encode_witness(SAMPLE))
    slots = list(iter_json_slots(data))
    container, key = slots[slot_index % len(slots)]
    container[key] = replacement
    query = ModelQuery((A, N, S), (make_op("gt", A, N),), make_op("gt", S(make_number(1)), 1))
    try:
        remaining = confirm_witness(query, decode_witness(data))
    except InvalidWitnessError, UndecidedError:
        return
    assert remaining == () and evaluate_term(query.claim, decode_witness(data)) is False


def test_imports_only_standard_library():
    code = "import sys; before = {*sys.modules}; import checker.evaluate; print(*{*sys.modules} - before)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {name.partition(".")[0] for name in loaded} - sys.stdlib_module_names == {"checker"}
