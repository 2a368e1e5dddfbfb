"""Decides whether a derivative exists. The kernel's conditions are only sufficient, so their failure shows nothing."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import count
from typing import Any

from checker.evaluate.piecewise import is_valid
from checker.evaluate.reals import UndecidedError
from checker.evaluate.scalars import (
    Scalar,
    Truth,
    add_scalars,
    compare_scalars,
    get_entries,
    make_value_term,
    map_entries,
    multiply_scalars,
)
from checker.evaluate.series import Series, expand_series
from checker.kernel.errors import RuleError
from checker.kernel.normal import normalize_term, unfold_derivatives
from checker.kernel.sorts import REAL
from checker.kernel.terms import TRUE, Term, abstract_symbols, make_bound_variable, make_op, make_symbol, shift_indices
from checker.logic.destructors import get_body
from checker.logic.traversal import has_operator

type Value = Any
type TermEvaluator = Callable[[Term], Value]

_ROOT_OF_OFFSET = make_symbol("?root_of_offset", REAL)  # the offset is plus or minus its square


def try_unfolding(term: Term) -> Term:
    """Returns `unfold_derivatives(term)`. Raises `UndecidedError` if an operator has no differentiation rule."""
    try:
        return unfold_derivatives(term)
    except RuleError as error:
        raise UndecidedError(str(error)) from error


def decide_differentiability(
    formula: Term, evaluate_term: TermEvaluator, prove_truth: Callable[[Truth], Truth]
) -> bool:
    """Returns whether the derivative that the `differentiable` `formula` names exists. Raises `UndecidedError`.

    `evaluate_term` evaluates a term in the environment of `formula`. `prove_truth` may turn a symbolic truth into True.
    """
    function, point = formula.args
    with suppress(UndecidedError):
        if prove_truth(evaluate_term(try_unfolding(formula))) is True:
            return True
    if _has_true_values(function, point, evaluate_term) and _is_singular(evaluate_term(function), evaluate_term(point)):
        return False
    raise UndecidedError("a derivative may or may not exist")


def _has_true_values(function: Term, point: Term, evaluate_term: TermEvaluator) -> bool:
    """Returns whether the evaluator's values of the lambda `function` near `point` are right wherever it has values.

    An inner derivative is a formula that may be wrong at a tie. In one real variable, ties are isolated or harmless.
    """
    body = get_body(function)
    if not has_operator(body, "derivative"):
        return True
    if body.op != "derivative" or body.args[1] is not make_bound_variable(0, REAL):
        return False
    inner = body.args[0]
    if (0, REAL) in inner.loose or has_operator(inner, "derivative"):
        return False
    exists = make_op("differentiable", shift_indices(inner, -1), point)
    return evaluate_term(try_unfolding(exists)) is True


def _is_singular(function: Callable[[Value], Value], point: Value) -> bool:
    """Returns True if `function` has a jump, an infinite slope or a corner at `point`, along one of a few lines."""
    if any(isinstance(entry, Term) for entry in get_entries(point)):
        return False
    values = get_entries(function(point))
    lines = [iter_lines(function, point, _ROOT_OF_OFFSET * _ROOT_OF_OFFSET * sign) for sign in (1, -1)]
    return any(
        any(map(_is_singular_entry, values, *map(get_entries, sides), strict=True))
        for sides in zip(*lines, strict=True)
    )


def iter_lines(function: Callable[[Value], Value], point: Value, offset: Scalar) -> Iterator[Value]:
    """Yields `function` at `point` plus `offset` times a direction, for each of a few directions."""
    for direction in _iter_directions(point):
        yield function(_move_point(point, direction, offset))


def _is_singular_entry(value: Scalar, *sides: Scalar) -> bool:
    """Returns True if `sides`, the terms of a scalar on either side of its `value`, have no common tangent."""
    expansions: list[Series] = []
    for side in sides:
        with suppress(UndecidedError):
            expansions.append(expand_series(make_value_term(side), _ROOT_OF_OFFSET))
    for series in expansions:
        if any(compare_scalars("ne", *pair) is True for pair in zip(series, (value, 0), strict=False)):
            return True
    slopes = [series[2] for series in expansions if len(series) > 2]
    return len(slopes) == 2 and compare_scalars("ne", add_scalars(slopes), 0) is True


def _iter_directions(point: Value) -> Iterator[Value]:
    """Yields each axis of the space of `point`, and then a direction whose coordinates all differ."""
    for axis in range(len(get_entries(point))):
        yield _build_array(point, partial(_get_axis_entry, axis))
    yield _build_array(point, lambda position: position + 1)


def _get_axis_entry(axis: int, position: int) -> int:
    return int(position == axis)


def _build_array(template: Value, get_entry: Callable[[int], Scalar]) -> Value:
    """Returns the value of the shape of `template` that has `get_entry(position)` at each row-major position."""
    positions = count()
    return map_entries(lambda _: get_entry(next(positions)), template)


def _move_point(point: Value, direction: Value, offset: Scalar) -> Value:
    return map_entries(lambda entry, slope: add_scalars([entry, multiply_scalars(slope, offset)]), point, direction)


def decide_derivative(
    function: Callable[[Value], Value],
    derivative: Callable[[Value], Value],
    origin: Value,
    charge_operations: Callable[[int], None],
) -> bool:
    """Returns whether the real `function` has `derivative` at every point. Raises `UndecidedError`.

    False means that it has none at the point `origin`. For True, the kernel differentiates along an unknown line.
    """
    point, direction = (_build_array(origin, partial(_make_unknown, name)) for name in ("point", "direction"))
    offset = _make_unknown("offset", 0)
    line = abstract_symbols([offset], make_value_term(function(_move_point(point, direction, offset))))
    expected = add_scalars(map(multiply_scalars, get_entries(derivative(point)), get_entries(direction), strict=True))
    is_equal = make_op("eq", make_op("derivative", line, 0), make_value_term(expected))
    with suppress(RuleError):
        formulas = (unfold_derivatives(formula) for formula in (make_op("differentiable", line, 0), is_equal))
        if all(normalize_term(formula) is TRUE or is_valid(formula, charge_operations) for formula in formulas):
            return True
    if _is_singular(function, origin):
        return False
    raise UndecidedError("a function may or may not have its stated derivative")


def _make_unknown(name: str, position: int) -> Term:
    return make_symbol(f"?derivative_{name}{position}", REAL)
