import math

import numpy as np
import pytest

from checker.evaluate import UndecidedError
from checker.kernel.errors import RuleError
from checker.refute.search.gauss_newton import make_array_operations
from checker.refute.search.operations import FLOAT_OPERATIONS
from tests.support.refuter import compile_tape


@pytest.mark.parametrize(
    ("relation", "expected"),
    [
        ("<", [True, False, False]),
        ("<=", [True, True, False]),
        ("=", [False, True, False]),
        ("!=", [True, False, True]),
        (">=", [False, True, True]),
        (">", [False, False, True]),
    ],
)
@pytest.mark.parametrize("sides", ["a^3 {} 8", "a^3 - 8 {} 0"])
def test_residual_is_zero_exactly_where_relation_holds(sides, relation, expected):
    tape = compile_tape(sides.format(relation))
    assert [tape.is_feasible([value]) for value in (1.0, 2.0, 3.0)] == expected


def test_overflow_gives_infinite_residual():
    residual, _ = compile_tape("exp(a) < 0").evaluate_point([1000.0])
    assert residual == math.inf


def test_arrays_and_floats_have_same_operations():
    assert make_array_operations(np.zeros((1, 1))).keys() == FLOAT_OPERATIONS.keys()


@pytest.mark.parametrize(("text", "operator"), [("||u|| + 1 > 2", "norm"), ("a > 0 iff b > 0", "iff")])
def test_raises_on_unknown_operator(text, operator):
    with pytest.raises(RuleError, match=operator):
        compile_tape(text)


def test_quantifier_in_condition_is_undecided():
    with pytest.raises(UndecidedError):
        compile_tape("(if (forall p in real: p^4 > a) then 1 else 0) > 0")
