"""The normal form, the axioms and the side conditions, against an oracle that shares no code with the kernel."""

import random
import re
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import pytest

from checker.kernel.axioms import AXIOMS
from checker.kernel.conditions import get_side_conditions
from checker.kernel.errors import SizeLimitError
from checker.kernel.normal import negate_formula, normalize_term
from checker.kernel.rules import instantiate_axiom
from checker.kernel.sorts import BOOL, REAL, VECTOR
from checker.kernel.terms import TRUE, make_number, make_op
from tests.support.oracle import DomainError, PrecisionError, is_equal
from tests.support.random_models import draw_total_model
from tests.support.random_terms import SAMPLED_AXIOMS, SORTS, STRESS_SCALE, VALUE_SORTS, TermGenerator

MIN_DECIDED_SHARE = 0.8
TERM_DEPTH = 3


def iter_trials(name, count):
    """Yields `count` pairs of a term generator and a total model, seeded by `name`."""
    for seed in range(count * STRESS_SCALE):
        rng = random.Random(f"{name} {seed}")
        yield TermGenerator(rng), draw_total_model(rng, SORTS)


def assert_property(check_trial, name, count):
    """Runs `check_trial` on the trials of `name` and `count`. Few may be skipped for the size of their numbers."""
    decided_count = 0
    for generator, model in iter_trials(name, count):
        with suppress(PrecisionError, SizeLimitError):
            check_trial(generator, model)
            decided_count += 1
    assert decided_count > MIN_DECIDED_SHARE * count * STRESS_SCALE


@pytest.mark.parametrize("sort", [*VALUE_SORTS, BOOL])
def test_normal_form_preserves_value(sort):
    def check_trial(generator, model):
        term = generator.draw_term(sort, TERM_DEPTH)
        assert is_equal(model.evaluate_tree(term), model.evaluate_tree(normalize_term(term))), term

    assert_property(check_trial, sort, 300)


@pytest.mark.parametrize("sort", [*VALUE_SORTS, BOOL])
def test_normal_form_is_idempotent(sort):
    def check_trial(generator, _):
        term = generator.draw_term(sort, TERM_DEPTH)
        assert normalize_term(normalize_term(term)) is normalize_term(term), term

    assert_property(check_trial, sort, 300)


def test_negation_inverts_value_and_is_an_involution():
    def check_trial(generator, model):
        formula = generator.draw_term(BOOL, TERM_DEPTH)
        assert model.evaluate_tree(negate_formula(formula)) != model.evaluate_tree(formula), formula
        assert negate_formula(negate_formula(formula)) is normalize_term(formula), formula

    assert_property(check_trial, "negation", 150)


@pytest.mark.parametrize("sort", [REAL, VECTOR, BOOL])
def test_side_conditions_hold_exactly_where_term_is_defined(sort):
    def check_trial(generator, model):
        term = generator.draw_term(sort, TERM_DEPTH)
        are_satisfied = all(map(model.evaluate_tree, get_side_conditions(term)))
        model.is_total = False
        try:
            model.evaluate_tree(term)
        except DomainError:
            assert not are_satisfied, term
        else:
            assert are_satisfied, term

    assert_property(check_trial, f"conditions {sort}", 300)


@pytest.mark.parametrize(
    "make_exponent",
    [
        lambda value: make_number(value),
        lambda value: -make_op("div", -value.numerator, value.denominator),
        lambda value: make_op("add", value, Fraction(1, 3), Fraction(-1, 3)),
    ],
    ids=["number", "quotient", "expression"],
)
@pytest.mark.parametrize(
    ("base", "exponent", "is_defined", "is_defined_strictly"),
    [
        (0, 0, True, True),
        (0, 2, True, True),
        (0, -1, False, False),
        (0, Fraction(1, 2), True, False),
        (0, Fraction(-1, 2), False, False),
        (-2, -1, True, True),
        (-2, Fraction(1, 2), False, False),
        (2, Fraction(-1, 2), True, True),
    ],
)
def test_side_conditions_of_power(base, exponent, is_defined, is_defined_strictly, make_exponent):
    term = make_op("pow", base, make_exponent(exponent))
    for strict_powers, expected in ((False, is_defined), (True, is_defined_strictly)):
        assert all(normalize_term(formula) is TRUE for formula in get_side_conditions(term, strict_powers)) == expected


@pytest.mark.parametrize("name", SAMPLED_AXIOMS)
def test_axiom_is_true(name):
    def check_trial(generator, model):
        arguments = generator.draw_axiom_arguments(name)
        assert model.evaluate_tree(AXIOMS[name](*arguments)), arguments
        assert model.evaluate_tree(instantiate_axiom(name, arguments).conclusion), arguments

    assert_property(check_trial, name, 60)


@pytest.mark.parametrize(
    "make_formula",
    [
        lambda t: make_op("eq", t / t, 1),
        lambda t: make_op("eq", make_op("sqrt", t * t), t),
        lambda t: make_op("gt", make_op("exp", t), t + 1),
        lambda t: make_op("eq", make_op("exp", make_op("log", t)), t),
        lambda t: make_op("eq", make_op("pow", 0, t), 0),
    ],
)
def test_oracle_rejects_axiom_without_its_premise(make_formula):
    trials = iter_trials("unsound", 40)
    assert not all(model.evaluate_tree(make_formula(generator.draw_term(REAL, 0))) for generator, model in trials)


def test_manual_lists_every_axiom():
    manual = (Path(__file__).parents[2] / "docs/trust.md").read_text(encoding="utf-8")
    rows = [row for section in manual.split("| axiom |")[1:] for row in section.partition("\n\n")[0].splitlines()]
    assert {name for row in rows for name in re.findall(r"`(\w+)`", row.partition(" | ")[0])} == {*AXIOMS}
