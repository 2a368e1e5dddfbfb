"""The evaluator against the kernel's normal form and axioms, and against the oracle."""

import random
from contextlib import suppress
from fractions import Fraction

import pytest

from checker.evaluate import UndecidedError, UndefinedError, Witness, evaluate_term, make_value_literal
from checker.evaluate.witness import OUTCOME_AT, OUTCOME_INDEX
from checker.kernel.axioms import AXIOMS
from checker.kernel.errors import SizeLimitError
from checker.kernel.normal import normalize_term
from checker.kernel.sorts import BOOL, NAT, OUTCOME_SORT
from checker.kernel.terms import abstract_symbols, make_number, make_op
from tests.support.oracle import DomainError, Function, PrecisionError, is_array
from tests.support.random_models import DIMENSIONS, WEIGHTS, draw_value, make_model
from tests.support.random_terms import SAMPLED_AXIOMS, SORTS, STRESS_SCALE, SYMBOLS_BY_NAME, VALUE_SORTS, TermGenerator

MIN_DECIDED_SHARE = 0.2
s, t, m, n, u, v, A, B, y, R, o = (SYMBOLS_BY_NAME[name] for name in "stmnuvAByRo")
position = OUTCOME_INDEX(o)
FUNCTIONS = {
    "a": abstract_symbols([m], m * m - s, sorts=[NAT]),
    "b": abstract_symbols([m, n], m * t - n * n),
    "c": abstract_symbols([s], make_op("floor", s * 2) + n),
    "f": abstract_symbols([u], make_op("inner", u, u + v) - 1),
    "w": abstract_symbols([m], u * m + v, sorts=[NAT]),
    "M": abstract_symbols([m], A * m + B),
    "C": abstract_symbols([u], make_op("ge", make_op("inner", u, v), s)),
    "X": abstract_symbols([o], (position - 2) * s + t),
    "N": abstract_symbols([o], position * position * m - n),
    "V": abstract_symbols([o], u * position + v),
    "z": abstract_symbols([o], y * (position - 2)),
    "S": abstract_symbols([m], R * m),
}


def convert_to_tuples(value):
    """Returns the oracle's `value` with tuples in place of arrays."""
    if is_array(value):
        return tuple(map(convert_to_tuples, value))
    return value if isinstance(value, bool) else Fraction(value)


def make_literal(value, sort):
    """Returns the term of the oracle's `value`, which has this `sort`."""
    if sort == OUTCOME_SORT:
        return OUTCOME_AT(make_number(value + 1))
    return make_value_literal(convert_to_tuples(value), sort)


def iter_trials(name, count):
    """Yields `count` times, seeded by `name`: a term generator, a witness, and the same values as an oracle model."""
    for seed in range(count * STRESS_SCALE):
        rng = random.Random(f"{name} {seed}")
        dimension = rng.choice(DIMENSIONS)
        values = {key: draw_value(rng, sort, dimension) for key, sort in SORTS.items() if key not in FUNCTIONS}
        terms = {key: make_literal(value, SORTS[key]) for key, value in values.items()} | FUNCTIONS
        values[OUTCOME_INDEX.name] = Function((OUTCOME_SORT,), lambda outcome: Fraction(outcome + 1))
        model = make_model(values, dimension, weights=WEIGHTS)
        model.values |= {key: model.evaluate_tree(function) for key, function in FUNCTIONS.items()}
        symbol_values = {SYMBOLS_BY_NAME[key]: term for key, term in terms.items()}
        witness = Witness(dimension, symbol_values, dimensions=model.dimensions, weights=tuple(model.weights))
        yield TermGenerator(rng), witness, model


def assert_true_where_decided(draw_formula, name, count):
    """Asserts that each `draw_formula(generator)` is true unless undefined or undecided, and that enough are true."""
    decided_count = 0
    for generator, witness, _ in iter_trials(name, count):
        with suppress(UndecidedError, UndefinedError, SizeLimitError):
            formula = draw_formula(generator)
            assert evaluate_term(formula, witness) is True, formula
            decided_count += 1
    assert decided_count > MIN_DECIDED_SHARE * count * STRESS_SCALE


@pytest.mark.parametrize("sort", [*VALUE_SORTS, BOOL])
def test_term_equals_its_normal_form(sort):
    def draw_equality(generator):
        term = generator.draw_term(sort, 3)
        return make_op("iff" if sort == BOOL else "eq", term, normalize_term(term))

    assert_true_where_decided(draw_equality, sort, 60)


@pytest.mark.parametrize("name", SAMPLED_AXIOMS)
def test_axiom_is_true(name):
    assert_true_where_decided(lambda generator: AXIOMS[name](*generator.draw_axiom_arguments(name)), name, 20)


def test_evaluator_agrees_with_oracle():
    def get_truth(evaluate_formula, *arguments):
        try:
            return evaluate_formula(*arguments)
        except UndefinedError, DomainError:
            return "undefined"

    truths = []
    for generator, witness, model in iter_trials("verdicts", 200):
        formula = generator.draw_term(BOOL, 3)
        with suppress(UndecidedError, SizeLimitError, PrecisionError):
            expected = get_truth(model.evaluate_tree, formula)
            if not model.depends_on_samples:
                truths.append(expected)
                assert get_truth(evaluate_term, formula, witness) == expected, formula
    assert all(truths.count(truth) > 10 * STRESS_SCALE for truth in (True, False, "undefined"))
