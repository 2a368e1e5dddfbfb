"""The text of a kernel error."""

import pickle
from functools import reduce

from checker.kernel.errors import RuleError
from checker.kernel.sorts import REAL
from checker.kernel.terms import make_op, make_symbol

t = make_symbol("t", REAL)


def test_message_gives_rule_expected_and_actual():
    assert str(RuleError("combine", "a positive weight", -1)) == "combine: expected a positive weight, got -1"
    error = RuleError("clash", make_op("ge", t, 0), make_op("gt", t, 0))
    assert str(error) == "clash: expected ge(t, 0), got gt(t, 0)"


def test_message_is_short_for_a_huge_value():
    exponential_term = reduce(lambda term, _: term * term, range(200), t)
    for actual in (exponential_term, "x" * 10**6, [[0] * 1000] * 1000, 1 << 20_000):
        assert len(str(RuleError("value", "int", actual))) < 300


def test_message_escapes_control_characters_of_data():
    assert "\x1b" not in str(RuleError("proof", "the name of a rule", "\x1b[2J"))


def test_error_survives_pickling():
    error = pickle.loads(pickle.dumps(RuleError("assume", "a closed term", t)))
    assert (error.rule, error.expected, error.actual) == ("assume", "a closed term", t)
