"""Derivatives in reals, vectors and matrices, against sympy and against difference quotients.

Each random expression is built twice: as a kernel term, and as a sympy expression in the coordinates of dimension 2.
"""

import random
from collections import Counter
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np
import pytest
import sympy

from checker.kernel.conditions import get_side_conditions
from checker.kernel.normal import normalize_term, unfold_derivatives
from checker.kernel.sorts import INT, MATRIX, OUTCOME_SORT, REAL, VECTOR, Arrow
from checker.kernel.terms import Term, abstract_symbols, make_number, make_op, make_symbol
from tests.support.oracle import PrecisionError, is_differentiable, list_axes, make_array
from tests.support.random_models import make_model
from tests.support.random_terms import STRESS_SCALE

DIMENSION = 2
VALUES = [Fraction(value) for value in (-2, -1, 0, 0, 1, 1, 2, Fraction(1, 2))]  # few, so that ties and poles occur
STEP = Fraction(1, 10**20)
TOLERANCE = Fraction(1, 10**9)


class Expression(NamedTuple):
    term: Term
    reference: object


def make_variable(name, sort, *shape):
    coordinates = sympy.symarray(name, shape, real=True)
    return Expression(make_symbol(name, sort), sympy.Matrix(coordinates) if shape else sympy.Symbol(name, real=True))


VARIABLES = {
    REAL: [make_variable(name, REAL) for name in "st"],
    VECTOR: [make_variable(name, VECTOR, DIMENSION) for name in "uv"],
    MATRIX: [make_variable(name, MATRIX, DIMENSION, DIMENSION) for name in "AB"],
}


def select_branch(is_true, if_true, if_false):
    if isinstance(if_true, sympy.MatrixBase):
        return sympy.Matrix(
            *if_true.shape, [select_branch(is_true, *pair) for pair in zip(if_true, if_false, strict=True)]
        )
    return sympy.Piecewise((if_true, is_true), (if_false, True))


def make_conditional(left, right, if_true, if_false):
    return make_op("if", make_op("gt", left, right), if_true, if_false)


def list_rules(sort):
    """Returns the operand sorts, the kernel constructor and the sympy constructor of each operation into `sort`."""

    def make_rule(op, sorts, build_reference):
        return sorts, partial(make_op, op), build_reference

    rules = [
        make_rule("add", (sort, sort), lambda a, b: a + b),
        make_rule("neg", (sort,), lambda a: -a),
        make_rule("mul", (REAL, sort), lambda a, b: a * b),
        make_rule("div", (sort, REAL), lambda a, b: a / b),
        ((REAL, REAL, sort, sort), make_conditional, lambda a, b, c, d: select_branch(a > b, c, d)),
    ]
    if sort == VECTOR:
        return [*rules, *[make_rule("mul", (MATRIX, VECTOR), lambda a, b: a * b)] * 3]
    if sort == MATRIX:
        return [
            *rules,
            make_rule("mul", (MATRIX, MATRIX), lambda a, b: a * b),
            make_rule("transpose", (MATRIX,), lambda a: a.T),
            make_rule("outer", (VECTOR, VECTOR), lambda a, b: a * b.T),
            make_rule("inverse", (MATRIX,), lambda a: a.adjugate() / (a[0, 0] * a[1, 1] - a[0, 1] * a[1, 0])),
        ]
    powers = [
        ((REAL,), lambda a, n=n: make_op("pow", a, n), lambda a, n=n: a ** sympy.Rational(n))
        for n in (2, 3, -1, Fraction(3, 2))
    ]
    return [
        *rules,
        *powers,
        *[make_rule("inner", (VECTOR, VECTOR), lambda a, b: a.dot(b))] * 6,
        make_rule("norm", (VECTOR,), lambda a: sympy.sqrt(a.dot(a))),
        make_rule("pow", (REAL, REAL), lambda a, b: a**b),
        make_rule("exp", (REAL,), sympy.exp),
        make_rule("log", (REAL,), sympy.log),
        make_rule("sqrt", (REAL,), sympy.sqrt),
        make_rule("abs", (REAL,), lambda a: select_branch(a >= 0, a, -a)),
        make_rule("max", (REAL, REAL), lambda a, b: select_branch(a >= b, a, b)),
        make_rule("min", (REAL, REAL), lambda a, b: select_branch(a <= b, a, b)),
    ]


def draw_expression(rng, sort, depth, indices=()):
    """Returns an expression of `sort` that may use the `indices` of the enclosing sums and products."""
    if depth == 0:
        number = rng.randint(1, 3)
        constants = [*indices, Expression(make_number(number), sympy.Integer(number))] if sort == REAL else []
        return rng.choice([*VARIABLES[sort], *VARIABLES[sort], *constants])
    if rng.random() < 0.15:
        index = Expression(make_symbol(f"k{depth}", INT), sympy.Symbol(f"k{depth}", real=True))
        op = rng.choice(["sum", "prod"]) if sort == REAL else "sum"
        body = draw_expression(rng, sort, depth - 1, (*indices, index))
        first, second = (body.reference.subs(index.reference, value) for value in (1, 2))
        # The limit is a symbol, so that the normal form does not write the range out.
        term = make_op(op, 1, make_symbol("n", INT), abstract_symbols([index.term], body.term))
        return Expression(term, first + second if op == "sum" else first * second)
    sorts, build_term, build_reference = rng.choice(list_rules(sort))
    terms, references = zip(
        *(draw_expression(rng, each, max(0, depth - rng.choice([1, 1, 2])), indices) for each in sorts), strict=True
    )
    return Expression(build_term(*terms), build_reference(*references))


def list_entries(reference):
    return list(reference) if isinstance(reference, sympy.MatrixBase) else [reference]


def differentiate_expression(expression, variable):
    """Returns the derivative of `expression` in `variable`, and the kernel's condition for it."""
    arguments = abstract_symbols([variable.term], expression.term), variable.term
    if variable.term.sort == REAL:
        reference = expression.reference.diff(variable.reference)
    elif expression.term.sort == VECTOR:
        reference = expression.reference.jacobian(variable.reference)
    else:
        reference = variable.reference.applyfunc(expression.reference.diff)
    return Expression(make_op("derivative", *arguments), reference), make_op("differentiable", *arguments)


def draw_case(rng):
    """Returns an expression, which may itself be a derivative, and a variable in which it has a derivative."""
    sort = rng.choice([REAL, REAL, REAL, REAL, VECTOR, MATRIX])
    expression = draw_expression(rng, sort, 3)
    for order in range(rng.choice([1, 1, 2]), 0, -1):
        sorts = [REAL] if expression.term.sort == MATRIX else [REAL, VECTOR]
        sorts += [MATRIX] * 6 if expression.term.sort in (REAL, INT) else []
        variables = [each for sort in sorts for each in VARIABLES[sort] if each.term in expression.term.symbols]
        variable = rng.choice(variables or VARIABLES[REAL])
        if order > 1:
            expression, _ = differentiate_expression(expression, variable)
    return expression, variable


def draw_values(rng):
    """Returns the values of the variables by name, and those of their coordinates by sympy symbol."""
    values, coordinates = {"n": Fraction(2)}, {}
    for variable in (each for variables in VARIABLES.values() for each in variables):
        entries = {symbol: rng.choice(VALUES) for symbol in list_entries(variable.reference)}
        coordinates |= {symbol: sympy.Rational(value) for symbol, value in entries.items()}
        array = make_array(list(entries.values()))
        values[variable.term.name] = {REAL: array[0], VECTOR: array}.get(
            variable.term.sort, array.reshape(-1, len(array) // 2 or 1)
        )
    return values, coordinates


def assert_close(actual, expected, context):
    assert np.all(abs(actual - expected) <= TOLERANCE * (1 + abs(expected))), context


def test_derivative_exists_and_agrees_with_sympy_and_quotients_where_its_conditions_hold():
    trial_count, counts = 120 * STRESS_SCALE, Counter()
    for seed in range(trial_count):
        rng = random.Random(seed)
        try:
            expression, variable = draw_case(rng)
            derivative, condition = differentiate_expression(expression, variable)
        except TypeError, ValueError:  # sympy cannot compare a value that is undefined everywhere
            continue
        values, coordinates = draw_values(rng)
        model = make_model(values, DIMENSION, is_total=True)
        with suppress(PrecisionError):
            if not model.evaluate_tree(unfold_derivatives(condition)):
                counts["excluded"] += 1
                continue
            slope = model.evaluate_tree(normalize_term(derivative.term))
            function = model.evaluate_tree(abstract_symbols([variable.term], unfold_derivatives(expression.term)))
            point = values[variable.term.name]
            assert is_differentiable(function.implementation, point), seed
            is_jacobian = expression.term.sort == variable.term.sort == VECTOR
            for axis in list_axes(point):
                expected = (
                    slope * axis
                    if variable.term.sort == REAL
                    else slope @ axis
                    if is_jacobian
                    else np.sum(slope * axis)
                )
                for step in (STEP, -STEP):
                    change = function.implementation(point + step * axis) - function.implementation(point)
                    assert_close(change / step, expected, seed)
            counts[variable.term.sort] += 1
            counts["nested"] += expression.term.op == "derivative"
            with suppress(TypeError):  # a part without the variable is undefined, where the kernel is total
                entries = [entry.xreplace(coordinates).evalf(30) for entry in list_entries(derivative.reference)]
                if all(entry.is_real for entry in entries) and is_defined(expression, values):
                    assert_close(np.ravel(slope), make_array([Fraction(str(entry)) for entry in entries]), seed)
                    counts["sympy"] += 1
    assert min(counts[key] for key in (REAL, VECTOR, MATRIX, "nested", "excluded")) > trial_count / 30, counts
    assert counts["sympy"] > trial_count / 2, counts


def is_defined(expression, values):
    """Returns whether the side conditions of `expression` hold at `values`."""
    model = make_model(values, DIMENSION, is_total=True)
    return all(model.evaluate_tree(unfold_derivatives(each)) for each in get_side_conditions(expression.term))


def test_gradient_keeps_constant_expectation():
    point, outcome = make_symbol("u", VECTOR), make_symbol("outcome", OUTCOME_SORT)
    sample = make_symbol("g", Arrow((OUTCOME_SORT,), VECTOR))(outcome)
    mean = make_op("expectation", abstract_symbols([outcome], sample))
    gradient = make_op("derivative", abstract_symbols([point], make_op("inner", mean, point)), point)
    assert normalize_term(gradient) is normalize_term(mean)


@pytest.mark.parametrize(("exponent", "order", "exists"), [(1, 1, False), (2, 1, True), (2, 2, False)])
def test_tie_needs_tangent_branches_and_excludes_second_derivative(exponent, order, exists):
    variable = VARIABLES[REAL][0]
    expression = Expression(make_op("pow", make_op("max", variable.term, 0), exponent), variable.reference)
    for _ in range(order):
        expression, condition = differentiate_expression(expression, variable)
    assert make_model({"s": Fraction(0)}, 1, is_total=True).evaluate_tree(unfold_derivatives(condition)) == exists
