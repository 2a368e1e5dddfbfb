"""The test oracle: the value of an expression in a small model. It imports nothing from `checker`.

An expression is any tree with `op`, `args` and `data`: a kernel term, or a tree from tests/stress/oracle_parser.py.
A scalar is a Fraction, rounded to 160 digits where it is irrational; vectors and matrices are arrays of them.
"""

import math
import operator
import re
from dataclasses import dataclass
from decimal import Context
from fractions import Fraction
from functools import reduce
from itertools import product

import mpmath
import numpy as np
import sympy

DECIMAL_CONTEXT = Context(prec=160)
ROUNDING_ERROR = Fraction(1, 10**110)  # a smaller magnitude is 0
MIN_MAGNITUDE, MAX_MAGNITUDE = Fraction(1, 10**30), 10**30  # of a reliable rounded number
MAX_RANGE_LENGTH = MAX_EXPONENT = 200
MAX_EXP_OPERAND = 60
ORDER_TESTS = {op: getattr(operator, op) for op in ("lt", "le", "gt", "ge")}
ARRAY_SORT = re.compile(r"(vector|matrix)(?:\((.*)\))?")
# A central difference of order 8, whose error is below the rounding error: the weight of each multiple of the step.
DIFFERENCE_STEP = Fraction(1, 10**16)
DIFFERENCE_WEIGHTS = {1: Fraction(4, 5), 2: Fraction(-1, 5), 3: Fraction(4, 105), 4: Fraction(-1, 280)}
MAX_SLOPE_JUMP = Fraction(1, 10**6)  # between the one-sided quotients of a differentiable function, relative to it


class DomainError(Exception):
    """A side condition fails."""


class PrecisionError(Exception):
    """A number is too large or too small for a reliable result."""


@dataclass
class Function:
    """The value of a function: the sorts of its parameters, and a Python callable."""

    parameters: tuple
    implementation: object


@dataclass
class RandomVariable:
    """A value for each outcome."""

    values: list


def make_array(entries):
    return np.vectorize(Fraction, otypes=[object])(np.array(entries, dtype=object))


def is_array(value):
    return isinstance(value, np.ndarray)


def round_value(value):
    """Returns `value` with a bounded size, and rounding errors as 0. Raises `PrecisionError` if it is unreliable."""
    if is_array(value):
        return np.array([round_value(entry) for entry in value], dtype=object)
    value = Fraction(value)
    if value.denominator < MAX_MAGNITUDE and abs(value.numerator) < MAX_MAGNITUDE:
        return value
    if abs(value) < ROUNDING_ERROR:
        return Fraction(0)
    if not MIN_MAGNITUDE < abs(value) < MAX_MAGNITUDE:
        raise PrecisionError
    return Fraction(_convert_to_decimal(value))


def _convert_to_decimal(value):
    return DECIMAL_CONTEXT.divide(value.numerator, value.denominator)


def is_equal(left, right):
    """Returns whether `left` and `right` are equal up to rounding errors."""
    return left == right if isinstance(left, bool | frozenset) else not np.any(round_value(left - right))


def approximate_floor(value):
    """Returns the floor of `value`, where a value within rounding error of an integer is that integer."""
    return Fraction(round(value) if is_equal(value, round(value)) else math.floor(value))


def approximate_sqrt(value):
    return round_value(Fraction(DECIMAL_CONTEXT.sqrt(_convert_to_decimal(value))))


def approximate_exp(value):
    if abs(value) > MAX_EXP_OPERAND:
        raise PrecisionError
    return round_value(Fraction(DECIMAL_CONTEXT.exp(_convert_to_decimal(value))))


def approximate_log(value):
    return round_value(Fraction(DECIMAL_CONTEXT.ln(_convert_to_decimal(value))))


def compute_inverse(matrix):
    """Returns the inverse of `matrix`, or zeros if it is singular."""
    exact = sympy.Matrix(matrix.tolist())
    if not round_value(Fraction(str(exact.det()))):
        return matrix * 0
    return round_value(make_array([[str(entry) for entry in row] for row in exact.inv().tolist()]))


def approximate_rayleigh_maximum(matrix):
    """Returns the largest eigenvalue of the symmetric part of `matrix`."""
    with mpmath.workdps(DECIMAL_CONTEXT.prec):
        rows = [[mpmath.mpf(entry.numerator) / entry.denominator for entry in row] for row in (matrix + matrix.T) / 2]
        value = Fraction(str(max(mpmath.eigsy(mpmath.matrix(rows), eigvals_only=True))))
    nearest = value.limit_denominator(10**9)
    return nearest if abs(value - nearest) < ROUNDING_ERROR else round_value(value)


def list_axes(point):
    """Returns the unit directions at the scalar, vector or matrix `point`, in row-major order."""
    if not is_array(point):
        return [Fraction(1)]
    return [make_array(row).reshape(point.shape) for row in np.identity(point.size, int)]


def approximate_derivative(function, point):
    """Returns the derivative, gradient or Jacobian of the callable `function` at `point`, by difference quotients."""
    slopes = []
    for axis in list_axes(point):
        offsets = [(weight, multiple * DIFFERENCE_STEP * axis) for multiple, weight in DIFFERENCE_WEIGHTS.items()]
        change = sum(weight * (function(point + offset) - function(point - offset)) for weight, offset in offsets)
        slopes.append(round_value(change / DIFFERENCE_STEP))
    if not is_array(point):
        return slopes[0]
    return make_array(slopes).T if is_array(slopes[0]) else make_array(slopes).reshape(point.shape)


def is_differentiable(function, point):
    """Returns whether the callable `function` is defined near `point`, and has one slope on both sides of each axis."""
    try:
        offsets = [DIFFERENCE_STEP * axis for axis in list_axes(point)]
        jumps = [function(point + offset) + function(point - offset) - 2 * function(point) for offset in offsets]
        changes = [function(point + offset) - function(point - offset) for offset in offsets]
    except DomainError:
        return False
    tolerance = MAX_SLOPE_JUMP * (1 + abs(function(point)))
    is_bounded = all(np.all(abs(change) < tolerance) for change in changes)
    return is_bounded and all(np.all(abs(jump) < tolerance * DIFFERENCE_STEP) for jump in jumps)


def get_shape(sort, get_dimension):
    """Returns the shape of the values of `sort`, where `get_dimension(space)` is the dimension of a space."""
    if not (match := isinstance(sort, str) and ARRAY_SORT.fullmatch(sort)):
        return ()
    spaces = match[2].split(", ") if match[2] else [""] * (1 if match[1] == "vector" else 2)
    return tuple(map(get_dimension, spaces))


def multiply_values(left, right):
    """Returns `left * right`: the matrix or dot product if both are arrays."""
    return round_value(left @ right if is_array(left) and is_array(right) else left * right)


class Model:
    """`values` by symbol name, with outcomes 0, 1, ... of the relative `weights`.

    A space has its entry in `dimensions`, or else this `dimension`.

    If `is_total`, an undefined value is 0, as in the kernel; otherwise it raises `DomainError`.
    An unbounded quantifier ranges over `get_samples(sort)`; `depends_on_samples` records that they did not decide it.
    """

    def __init__(self, values, dimension, get_samples, weights=(1,), is_total=False, dimensions=frozendict()):
        self.dimensions = dimensions
        self.values, self.dimension, self.get_samples, self.is_total = values, dimension, get_samples, is_total
        self.weights = [Fraction(weight) / sum(weights) for weight in weights]
        self.outcome = 0
        self.depends_on_samples = False

    def get_dimension(self, space):
        return self.dimensions.get(space or "", self.dimension)

    def make_zero(self, sort):
        shape = get_shape(sort, self.get_dimension)
        return make_array(np.zeros(shape, int)) if shape else Fraction(0)

    def is_true_at_every_outcome(self, formula):
        """Returns whether `formula` always holds. It visits every outcome, so that an undefined one raises."""
        truths = [self.evaluate_at_outcome(outcome, formula, ()) for outcome in range(len(self.weights))]
        return all(truths)

    def evaluate_at_outcome(self, outcome, tree, environment):
        outer_outcome, self.outcome = self.outcome, outcome
        try:
            return self.evaluate_tree(tree, environment)
        finally:
            self.outcome = outer_outcome

    def evaluate_tree(self, tree, environment=()):
        """Returns the value of `tree` at the current outcome. `environment` has the bound values, innermost last."""
        args = tree.args
        operands = (self.evaluate_tree(operand, environment) for operand in args)  # evaluated on demand
        match tree.op:
            case "number":
                return Fraction(tree.data)
            case "symbol":
                value = self.values[tree.data[0]]
                return value.values[self.outcome] if isinstance(value, RandomVariable) else value
            case "bound":
                return environment[-1 - tree.data[0]]
            case "lambda":
                return Function(tree.data[0], lambda *values: self.evaluate_tree(args[0], (*environment, *values)))
            case "and":
                return all(operands)
            case "or":
                return any(operands)
            case "implies":
                return not next(operands) or next(operands)
            case "if":
                return self.evaluate_tree(args[1] if next(operands) else args[2], environment)
            case "mask":
                return next(operands) if next(operands) else self.make_zero(tree.sort)
            case "require":
                value = self.evaluate_tree(args[1], environment)
                return value if self._evaluate_totally(args[0], environment) else self._handle_undefined(value)
            case "zero":
                return make_array([0] * self.get_dimension(tree.data))
            case "identity":
                return make_array(np.identity(self.get_dimension(tree.data), int))
            case "basis":
                index = next(operands)
                return make_array([int(axis + 1 == index) for axis in range(self.get_dimension(tree.data))])
            case "has_dimension":
                return next(operands) == self.get_dimension(tree.data)
            case "call":
                return tree.data(*operands)
            case "special_form":
                return tree.data(self, tree, environment)
            case "sum" | "prod" | "least" | "greatest" | "every" | "some":
                return self._fold_range(tree, *operands)
        return self._apply_operator(tree.op, *operands)

    def _evaluate_totally(self, tree, environment):
        was_total, self.is_total = self.is_total, True
        try:
            return self.evaluate_tree(tree, environment)
        finally:
            self.is_total = was_total

    def _compute_mean(self, function, is_included):
        """Returns the mean of the `Function` `function`, defined everywhere, over the outcomes that `is_included`."""
        values = [function.implementation(outcome) for outcome in range(len(self.weights))]
        weights = [weight * is_included(outcome) for outcome, weight in enumerate(self.weights)]
        weights = weights if any(weights) else self.weights
        return round_value(sum(weight * value for weight, value in zip(weights, values, strict=True)) / sum(weights))

    def _handle_undefined(self, total_value=Fraction(0)):
        """Returns `total_value` in a total model, and otherwise raises `DomainError`."""
        if not self.is_total:
            raise DomainError
        return total_value

    def _require_integer(self, value):
        """Returns `value`, which is undefined unless it is an integer."""
        integer = approximate_floor(value)
        return integer if is_equal(value, integer) else self._handle_undefined(integer)

    def _fold_range(self, tree, lower, upper, body):
        """Returns the big operator or bounded quantifier `tree` of the function `body`, from `lower` to `upper`."""
        if upper - lower > MAX_RANGE_LENGTH:
            raise PrecisionError
        indices = range(int(self._require_integer(lower)), int(self._require_integer(upper)) + 1)
        values = [body.implementation(Fraction(index)) for index in indices]
        match tree.op:
            case "sum":
                return round_value(sum(values, self.make_zero(tree.sort)))
            case "prod":
                return reduce(multiply_values, values, Fraction(1))
            case "every":
                return all(values)
            case "some":
                return any(values)
        if not values:
            return self._handle_undefined()
        return min(values) if tree.op == "least" else max(values)

    def _call_function(self, callee, arguments):
        """Returns the `Function` `callee` at the list `arguments`, whose indices must have their sorts."""
        for position, sort in enumerate(callee.parameters):
            if sort in ("nat", "int"):
                arguments[position] = self._require_integer(arguments[position])
            if sort == "nat" and arguments[position] < 0:
                self._handle_undefined()
        return callee.implementation(*arguments)

    def _raise_to_power(self, base, exponent):
        """Returns `base`^`exponent`."""
        if base == 0 and exponent > 0:
            return Fraction(0)
        if not is_equal(exponent, approximate_floor(exponent)):
            return approximate_exp(exponent * approximate_log(base)) if base > 0 else self._handle_undefined()
        if abs(exponent) > MAX_EXPONENT:
            raise PrecisionError
        if exponent < 0 and base == 0:
            return self._handle_undefined()
        result = round_value(base ** int(approximate_floor(exponent)))
        if base and not result:
            raise PrecisionError
        return result

    def _evaluate_quantifier(self, op, predicate):
        """Returns the quantifier `op` of the `Function` `predicate` over the samples."""
        if predicate.parameters == ("outcome",):
            truths = [predicate.implementation(outcome) for outcome in range(len(self.weights))]
            return all(truths) if op == "forall" else any(truths)
        points = product(*map(self.get_samples, predicate.parameters))
        truths = [predicate.implementation(*point) for point in points]
        truth = all(truths) if op == "forall" else any(truths)
        self.depends_on_samples |= truth == (op == "forall")
        return truth

    def _apply_operator(self, op, *operands):
        """Returns `op` applied to the values `operands`."""
        match op, *operands:
            case "add", *_:
                return round_value(sum(operands))
            case "mul", *_:
                return reduce(multiply_values, operands)
            case "neg", value:
                return -value
            case "div", dividend, divisor:
                return round_value(dividend / divisor) if divisor else self._handle_undefined(dividend * 0)
            case "pow", base, exponent:
                return self._raise_to_power(base, exponent)
            case "inner", left, right:
                return round_value(sum(left * right)) if is_array(left * right) else Fraction(0)
            case "norm", vector:
                return approximate_sqrt(multiply_values(vector, vector))
            case "transpose", matrix:
                return matrix.T
            case "sqrt", value:
                return approximate_sqrt(value) if value >= 0 else self._handle_undefined()
            case "log", value:
                return approximate_log(value) if value > 0 else self._handle_undefined()
            case "exp", value:
                return approximate_exp(value)
            case "abs", value:
                return abs(value)
            case "floor", value:
                return approximate_floor(value)
            case "ceil", value:
                return -approximate_floor(-value)
            case "whole", value:
                return self._require_integer(value)
            case "min", *_:
                return min(operands)
            case "max", *_:
                return max(operands)
            case "list", *_:
                return make_array(operands)
            case "outer", column, row:
                return round_value(np.outer(column, row))
            case "inverse", matrix:
                return compute_inverse(matrix)
            case "rayleigh", matrix:
                return approximate_rayleigh_maximum(matrix)
            case "expectation", function:
                return self._compute_mean(function, lambda _: True)
            case "conditional_expectation", partition, outcome, function:
                for other in range(len(self.weights)):
                    partition.implementation(other, other)  # raises where it is undefined
                return self._compute_mean(function, lambda other: partition.implementation(outcome, other))
            case "derivative", function, point:
                if not self.is_total and not is_differentiable(function.implementation, point):
                    raise DomainError
                return approximate_derivative(function.implementation, point)
            case "differentiable", function, point:
                return is_differentiable(function.implementation, point)
            case "tangent", function, _, point:
                return function.implementation(point)
            case "has_derivative", function, derivative:
                self.depends_on_samples = True
                return all(
                    is_differentiable(function.implementation, point)
                    and is_equal(
                        approximate_derivative(function.implementation, point), derivative.implementation(point)
                    )
                    for point in self.get_samples(*function.parameters)
                )
            case "apply", Function() as callee, *arguments:
                return self._call_function(callee, arguments)
            case ("true" | "false",):
                return op == "true"
            case "not", truth:
                return not truth
            case "eq" | "iff", left, right:
                return is_equal(left, right)
            case "ne", left, right:
                return not is_equal(left, right)
            case "lt" | "le" | "gt" | "ge", left, right:
                return ORDER_TESTS[op](round_value(left - right), 0)
            case "forall" | "exists", predicate:
                return self._evaluate_quantifier(op, predicate)
        raise ValueError(f"the oracle has no value for the operator `{op}` at {operands}")
