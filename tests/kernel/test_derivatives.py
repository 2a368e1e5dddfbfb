"""The kernel's derivatives and the axiom `mean_value`, against the oracle."""

import random
from contextlib import suppress
from fractions import Fraction

import pytest

from checker.kernel.axioms import AXIOMS
from checker.kernel.derivatives import VARIABLE, differentiate_term
from checker.kernel.errors import RuleError
from checker.kernel.rules import instantiate_axiom
from checker.kernel.sorts import INT, OUTCOME_SORT, REAL, VECTOR, Arrow
from checker.kernel.terms import (
    IDENTITY,
    INDEX,
    ONE,
    ZERO,
    make_lambda,
    make_number,
    make_op,
    make_symbol,
    shift_indices,
)
from tests.support.oracle import Model, PrecisionError, approximate_exp, approximate_log, approximate_sqrt
from tests.support.random_models import REALS, draw_total_model
from tests.support.random_terms import ELEMENTARY_OPERATORS, SORTS, STRESS_SCALE, TermGenerator

t = VARIABLE
u = make_symbol("u", VECTOR)
STEP = Fraction(1, 10**20)
TOLERANCE = Fraction(1, 10**6)


def test_derivative_equals_both_difference_quotients_where_its_conditions_hold():
    trial_count, decided_count = 400 * STRESS_SCALE, 0
    for seed in range(trial_count):
        rng = random.Random(seed)
        term = TermGenerator(rng).draw_elementary_function(3, [*ELEMENTARY_OPERATORS, ("pow", 2)])
        model, point = draw_total_model(rng, SORTS), rng.choice(REALS)
        slope, conditions = differentiate_term(term)
        with suppress(PrecisionError):
            if all(model.evaluate_tree(condition, (point,)) for condition in conditions):
                expected, value = model.evaluate_tree(slope, (point,)), model.evaluate_tree(term, (point,))
                for step in (STEP, -STEP):
                    quotient = (model.evaluate_tree(term, (point + step,)) - value) / step
                    assert abs(quotient - expected) <= TOLERANCE * (1 + abs(expected)), (term, point)
                decided_count += 1
    assert decided_count > trial_count / 3


def evaluate_instance(body, lower, upper, samples):
    """Returns the truth of the premise and of the conclusion of `mean_value`, with quantifiers over `samples`."""
    model = Model({}, 1, lambda _: list(map(Fraction, samples)), is_total=True)
    arguments = make_number(lower), make_number(upper), make_lambda(body, REAL)
    premise, conclusion = map(model.evaluate_tree, AXIOMS["mean_value"](*arguments).args)
    assert model.evaluate_tree(instantiate_axiom("mean_value", arguments).conclusion) == (conclusion or not premise)
    return premise, conclusion


@pytest.mark.parametrize(
    ("body", "lower", "upper", "witness"),
    [
        (t * t - t, -1, 2, Fraction(1, 2)),
        (make_op("pow", t, 3), -3, 0, -approximate_sqrt(Fraction(3))),
        (ONE / t, -4, -1, -2),
        (make_op("sqrt", t), 1, 9, 4),
        (make_op("pow", t, Fraction(1, 2)), 1, 9, 4),
        (make_op("log", t), 1, 2, 1 / approximate_log(Fraction(2))),
        (make_op("exp", t), 0, 1, approximate_log(approximate_exp(Fraction(1)) - 1)),
    ],
)
def test_conclusion_holds_at_the_witness_only(body, lower, upper, witness):
    assert evaluate_instance(body, lower, upper, [lower, witness, upper]) == (True, True)
    assert evaluate_instance(body, lower, upper, [lower, witness + TOLERANCE, upper]) == (True, False)


@pytest.mark.parametrize(
    ("body", "lower", "upper"),
    [
        (ONE / t, -1, 1),
        (ONE / t, 0, 1),
        (ONE / t, -1, 0),
        (t / t, 0, 1),
        (make_op("pow", t, -1), -1, 1),
        (make_op("pow", 0, t), 0, 1),
        (make_op("log", t), 0, 1),
        (make_op("log", t * t), -1, 2),
        (make_op("sqrt", t * t), -1, 2),
        (make_op("pow", t * t, Fraction(1, 2)), -1, 2),
        (make_op("exp", ONE / t), -1, 1),
        (make_op("abs", t), -1, 1),
        (make_op("max", t, 0), -1, 1),
        (make_op("if", make_op("gt", t, 0), 1, 0), -1, 1),
        (t, 1, 1),
        (t, 1, 0),
    ],
)
def test_premise_excludes_singularities_and_empty_intervals(body, lower, upper):
    samples = [Fraction(index, 4) for index in range(-8, 9)]
    assert evaluate_instance(body, lower, upper, samples) == (False, False)


@pytest.mark.parametrize(
    "body",
    [
        make_op("floor", t),
        make_symbol("h", Arrow((REAL,), REAL))(t),
        make_op("greatest", 1, 3, make_lambda(shift_indices(t, 1) * INDEX, INT)),
        make_op("sum", 1, make_op("floor", t), make_lambda(INDEX, INT)),
        make_op("expectation", make_lambda(shift_indices(t, 1), OUTCOME_SORT)),
        make_op("rayleigh", t * IDENTITY),
        make_op("pow", 2, make_op("floor", t)),
        make_op("if", make_op("gt", make_op("floor", t), 0), 1, 0),
    ],
)
def test_rejects_term_without_a_rule(body):
    with pytest.raises(RuleError, match=r"^derivative: "):
        instantiate_axiom("mean_value", [ZERO, ONE, make_lambda(body, REAL)])


@pytest.mark.parametrize(
    "function",
    [
        make_symbol("h", Arrow((REAL,), REAL)),
        make_lambda(INDEX, INT),
        make_lambda(t, REAL, REAL),
        make_lambda(t * u, REAL),
    ],
)
def test_rejects_function_that_is_no_lambda_of_one_real(function):
    with pytest.raises(RuleError, match=r"^mean_value: "):
        instantiate_axiom("mean_value", [ZERO, ONE, function])
