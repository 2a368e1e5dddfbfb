"""Tests witnesses that have spaces, outcomes, finite sets, declared norms and derivatives, forged ones too."""

import json
from dataclasses import replace
from fractions import Fraction
from itertools import product
from random import Random

import pytest

from checker.evaluate import (
    Evaluator,
    InvalidWitnessError,
    ModelQuery,
    UndecidedError,
    Witness,
    confirm_witness,
    decode_witness,
    encode_witness,
    evaluate_term,
    make_default_value,
    make_value_literal,
    make_witness,
    open_universals,
)
from checker.evaluate.norms import NormKind, make_norm_pair
from checker.kernel.sorts import OUTCOME_SORT
from checker.kernel.terms import FALSE, TRUE, apply_lambda, make_bound_variable, make_lambda, make_op, make_term
from checker.logic.destructors import get_body
from checker.theories.norms import make_norm_assumption, make_norm_symbols, match_norm_assumption
from checker.theories.probability import make_filtration_assumption
from tests.support.refuter import parse_query

HALF, QUARTER = Fraction(1, 2), Fraction(1, 4)
RANDOM_REALS = "let X, Y, Z : random real\n"


def build_witness(query, data, **fields):
    """Returns the witness with the values of `data`, by name, and defaults. A list has a value for each outcome."""
    symbols = (*query.symbols, *open_universals(query.claim)[0])
    values = {symbol: data[symbol.name] for symbol in symbols if symbol.name in data}
    tables = {symbol: dict(enumerate(value, 1)) for symbol, value in values.items() if isinstance(value, list)}
    witness = make_witness(fields.pop("dimension", 1), values | tables, **fields)
    return replace(witness, values={symbol: make_default_value(symbol.sort) for symbol in symbols} | witness.values)


def evaluate_claim(text, data, **fields):
    query = parse_query(text)
    return evaluate_term(query.claim, build_witness(query, data, **fields))


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ("E[X] = 2", True),
        ("E[X] = 7/3", False),
        ("E[X | Y] = (if Y = 0 then 4/3 else 4)", True),
        ("E[X | Y] = E[X]", False),
        ("P(X > 1 | Y = 0) = 1/3", True),
        ("Var(X) = 3/2", True),
        ("measurable(Y, X)", True),
        ("measurable(X, Y)", False),
        ("independent(X, Z)", True),
        ("independent(X, Y)", False),
        ("independent(X, Y | Y)", True),
    ],
)
def test_evaluates_with_unequal_weights(claim, expected):
    data = {"X": [1, 2, 4], "Y": [0, 0, 1], "Z": [5, 5, 5]}
    assert evaluate_claim(f"{RANDOM_REALS}step {claim}", data, weights=(HALF, QUARTER, QUARTER)) is expected


def compute_mass(rows, *pattern):
    """Returns the total weight of the `rows` (weight, values...) that match `pattern`, in which None is any value."""
    return sum(
        weight for weight, *row in rows if all(key in (None, value) for key, value in zip(pattern, row, strict=True))
    )


def test_independence_is_the_product_rule():
    query, random, truths = parse_query(f"{RANDOM_REALS}step independent(X, Y | Z)"), Random(0), set()
    for _ in range(60):
        data = {name: random.choices((0, 1), k=4) for name in "XYZ"}
        weights = random.choice([(QUARTER,) * 4, tuple(Fraction(count, 9) for count in (1, 2, 2, 4))])
        truth = evaluate_term(query.claim, build_witness(query, data, weights=weights))
        rows = list(zip(weights, *data.values(), strict=True))
        assert truth is all(
            compute_mass(rows, x, y, z) * compute_mass(rows, None, None, z)
            == compute_mass(rows, x, None, z) * compute_mass(rows, None, y, z)
            for x, y, z in product((0, 1), repeat=3)
        )
        truths.add(truth)
    assert truths == {True, False}


def test_pairwise_independence_is_not_mutual():
    values = [(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)]
    table = {(index, outcome): row[index] for outcome, row in enumerate(values, 1) for index in range(3)}
    for last, expected in ((1, True), (2, False)):
        text = f"let X : nat -> random real\nstep independent(X(k) for k in 0..{last})"
        assert evaluate_claim(text, {"X": table}, weights=(QUARTER,) * 4) is expected


def test_filtration_check_agrees_with_its_definition():
    [symbol] = parse_query("let F : filtration\nstep true").symbols
    assumption, valid_count = make_filtration_assumption(symbol), 0
    pairs = list(product((1, 2), repeat=2))
    for first, second in product(product((FALSE, TRUE), repeat=4), repeat=2):
        entries = {(0, *pair): truth for pair, truth in zip(pairs, first, strict=True)}
        entries |= {(1, *pair): truth for pair, truth in zip(pairs, second, strict=True)}
        witness = Witness(1, {symbol: make_default_value(symbol.sort)}, {symbol: entries}, weights=(HALF, HALF))
        truth = Evaluator(witness).compute_value(assumption)
        assert truth is Evaluator(witness).compute_value(apply_lambda(*assumption.args))
        valid_count += truth
    assert valid_count == 1  # the later sigma-algebras are trivial, so the earlier ones must be


@pytest.mark.parametrize("weights", [(HALF, QUARTER), (1, 0), (2, -1)])
def test_rejects_weights_that_are_no_distribution(weights):
    with pytest.raises(InvalidWitnessError, match="weights"):
        Witness(1, {}, weights=weights)
    with pytest.raises(InvalidWitnessError, match="weights"):
        decode_witness(encode_witness(Witness(1, {})) | {"weights": list(map(str, weights))})


def test_rejects_outcome_outside_the_space():
    query = parse_query(f"{RANDOM_REALS}step X = 1")
    [outcome], _ = open_universals(query.claim)
    witness = build_witness(query, {"X": [1, 1]}, weights=(HALF, HALF))
    with pytest.raises(UndecidedError, match="outcome"):
        confirm_witness(query, replace(witness, values=witness.values | {outcome: make_value_literal(3, OUTCOME_SORT)}))


def test_encoding_has_optional_fields():
    witness = Witness(1, {}, dimensions={"d": 2, "d + 1": 3}, weights=(QUARTER, 3 * QUARTER))
    assert decode_witness(json.loads(json.dumps(encode_witness(witness)))) == witness
    assert encode_witness(Witness(1, {})).keys() == {"dimension", "condition", "terms", "values"}


@pytest.mark.parametrize("dimensions", [[["d", 0]], [["d", "2"]], [["d"]], {"d": 2}, None])
def test_rejects_damaged_dimensions(dimensions):
    with pytest.raises(InvalidWitnessError):
        decode_witness(encode_witness(Witness(1, {})) | {"dimensions": dimensions})


def test_dimension_must_be_that_of_its_symbol():
    query = parse_query("let d : nat\nlet x : vector(d)\nstep ||x||_1 >= ||x||")
    with pytest.raises(InvalidWitnessError, match="is false"):  # a sum over 1..d would miss a coordinate
        confirm_witness(query, build_witness(query, {"d": 1, "x": (0, 1)}, dimensions={"d": 2}))
    with pytest.raises(UndecidedError, match="dimension 1"):
        confirm_witness(query, build_witness(query, {"d": 1, "x": (0, 1)}, dimensions={"d": 1}))


def test_evaluates_rectangular_matrices():
    text = "let m, n : nat\nlet A : matrix(m, n)\nstep A^T A = I and A A^T != I and trace(A A^T) = n and A[2, 1] = 1"
    assert evaluate_claim(text, {"m": 2, "n": 1, "A": ((0,), (1,))}, dimensions={"m": 2, "n": 1}) is True


def test_decides_definiteness():
    query = parse_query("let A : matrix\nstep pd(A)")
    for first, coupling, second in product(range(-1, 3), repeat=3):
        witness = build_witness(query, {"A": ((first, coupling), (coupling, second))}, dimension=2)
        assert evaluate_term(query.claim, witness) is (first > 0 and first * second > coupling**2)


@pytest.mark.parametrize(("member", "bound", "is_valid"), [(2, 2, True), (2, 1, False), (-1, 2, False)])
def test_members_must_lie_within_the_bound(member, bound, is_valid):
    query = parse_query("let S : finset\nstep card(S) >= 2")
    witness = build_witness(query, {"S": {member: True}, "bound S": bound})
    if is_valid:
        assert confirm_witness(query, witness) == ()
    else:
        with pytest.raises(InvalidWitnessError, match="is false"):
            confirm_witness(query, witness)


NORM, DUAL = make_norm_symbols("d")
NORM_QUERY = ModelQuery((NORM, DUAL), (make_norm_assumption(NORM, DUAL),))


def make_norm_witness(norm, dual, dimension=2, **fields):
    return Witness(1, {NORM: norm, DUAL: dual}, dimensions={"d": dimension}, **fields)


@pytest.mark.parametrize("kind", NormKind)
def test_accepts_known_norm_pair(kind):
    witness = make_norm_witness(*make_norm_pair("d", 2, kind, 3))
    assert confirm_witness(NORM_QUERY, witness) == ()
    point = make_value_literal((3, -4), NORM.sort.parameters[0])
    expected = {"2": (15, 5), "1": (21, 4), "inf": (12, 7)}[kind]
    assert (evaluate_term(NORM(point), witness), 3 * evaluate_term(DUAL(point), witness)) == expected


def iter_forged_norm_witnesses():
    one, sup = make_norm_pair("d", 2, NormKind.ONE, 1)
    yield make_norm_witness(one, one)
    yield make_norm_witness(one, sup, dimension=3)
    yield make_norm_witness(*make_norm_pair("d", 2, NormKind.ONE, -1))
    yield make_norm_witness(make_norm_pair("d", 2, NormKind.ONE, 2)[0], sup)
    yield make_norm_witness(one, sup, entries={NORM: {(): sup}})
    notion, point = get_body(one).args
    impostor = make_term("lambda", (make_op("abs", 0) * HALF,), notion.data)  # keeps the title of the 1-norm
    yield make_norm_witness(make_term("lambda", (impostor(point),), one.data), sup)


@pytest.mark.parametrize("witness", list(iter_forged_norm_witnesses()))
def test_rejects_forged_norm_pair(witness):
    with pytest.raises(UndecidedError, match="no known pair"):
        confirm_witness(NORM_QUERY, witness)


@pytest.mark.parametrize(
    "text",
    [
        "let F : filtration\nstep true",
        "let ||.|| : norm\nlet x : vector\nstep ||x|| >= 0",
        f"{RANDOM_REALS}assume independent(X, Y)\nstep true",
    ],
)
def test_title_does_not_make_a_notion(text):
    query = parse_query(text)
    [assumption] = query.assumptions
    witness = build_witness(query, {})
    if symbols := match_norm_assumption(assumption):
        pair = zip(symbols, make_norm_pair("", 1, NormKind.EUCLIDEAN, 1), strict=True)
        witness = replace(witness, values=witness.values | dict(pair))
    function, *arguments = assumption.args
    assert Evaluator(witness).compute_value(assumption) is True
    assert Evaluator(witness).compute_value(make_term("lambda", (FALSE,), function.data)(*arguments)) is False


def confirm_undefined(text, data):
    """Returns whether some side condition of the last step of `text` is confirmed to fail at `data`."""
    query = parse_query(text)
    for condition in range(len(query.get_conditions(query.claim))):
        try:
            return confirm_witness(query, build_witness(query, data, condition=condition)) == ()
        except InvalidWitnessError, UndecidedError:
            continue
    return False


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ("diff(abs(t), t) = 0", True),
        ("diff(sqrt(t^2), t) = 0", True),
        ("diff(t abs(t), t) = 0", False),
        ("diff(abs(t) - abs(t), t) = 0", False),
        ("diff(sqrt(t^4), t) = 0", False),
        # The derivative is 1, although its formula gives 0.
        ("1 / diff(sqrt((t + t^2)^2) sign(t), t) = 1", False),
        ("1 / diff(t^2, t) = 1", True),
    ],
)
def test_undefined_needs_evidence_that_no_derivative_exists(claim, expected):
    assert confirm_undefined(f"let t : real\nstep {claim}", {"t": 0}) is expected


def test_declared_derivative_must_be_the_true_one():
    query = parse_query("let f : real -> real\nassume differentiable(f)\nstep false")
    function, derivative = query.symbols
    variable = make_bound_variable(0, "real")

    def confirm_pair(value, slope):
        values = {function: make_lambda(value, "real"), derivative: make_lambda(slope, "real")}
        return confirm_witness(query, Witness(1, values))

    assert confirm_pair(variable * variable, variable * 2) == ()
    with pytest.raises(UndecidedError):
        confirm_pair(variable * variable, variable)
    with pytest.raises(InvalidWitnessError):
        confirm_pair(make_op("abs", variable), variable / make_op("abs", variable))
