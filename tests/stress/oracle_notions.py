"""The notions of probability, coordinates and finite sets, computed directly and not through the product's encodings.

A function of `VALUE_NOTIONS` takes values. One of `RANDOM_NOTIONS` takes the weights, the outcomes of the current
cell, and for each argument the list of its values at all outcomes.
"""

import math
from fractions import Fraction
from itertools import product

import numpy as np

from tests.support.oracle import (
    DomainError,
    approximate_exp,
    approximate_log,
    approximate_rayleigh_maximum,
    approximate_sqrt,
    compute_inverse,
    is_equal,
    round_value,
)


def require_condition(condition, value=None):
    """Returns `value`. Raises `DomainError` unless `condition` holds."""
    if not condition:
        raise DomainError
    return value


def get_entry(array, *indices):
    require_condition(all(index in range(1, size + 1) for index, size in zip(indices, array.shape, strict=True)))
    return array[tuple(int(index) - 1 for index in indices)]


def compute_norm(subscript, array):
    """Returns the norm of `array` that has this `subscript`."""
    match subscript:
        case "inf":
            return max(abs(array))
        case "F":
            return approximate_sqrt(np.sum(array * array))
        case "op":
            return approximate_sqrt(approximate_rayleigh_maximum(array.T @ array))
    total = sum(abs(array) ** int(subscript))
    return total and approximate_exp(approximate_log(total) / int(subscript))


def invert_matrix(matrix):
    inverse = compute_inverse(matrix)
    return require_condition(np.any(inverse), inverse)


def compute_largest_eigenvalue(matrix):
    return require_condition(is_equal(matrix, matrix.T), approximate_rayleigh_maximum(matrix))


def count_naturals(function, *values):
    require_condition(all(value >= 0 and value.denominator == 1 for value in values))
    return Fraction(function(*map(int, values)))


VALUE_NOTIONS = {
    "trace": np.trace,
    "hadamard": lambda left, right: left * right,
    "diag": lambda vector: np.diag(vector) * Fraction(1),
    "invertible": lambda matrix: bool(np.any(compute_inverse(matrix))),
    "pd": lambda matrix: is_equal(matrix, matrix.T) and approximate_rayleigh_maximum(-matrix) < 0,
    "lambda_max": compute_largest_eigenvalue,
    "lambda_min": lambda matrix: -compute_largest_eigenvalue(-matrix),
    "card": lambda members: Fraction(len(members)),
    "union": frozenset.union,
    "intersection": frozenset.intersection,
    "difference": frozenset.difference,
    "subset": frozenset.issubset,
    "factorial": lambda count: count_naturals(math.factorial, count),
    "binomial": lambda total, count: count_naturals(math.comb, total, count),
}


def compute_mean(weights, cell, values):
    total = require_condition(cell, sum(weights[outcome] for outcome in cell))
    return round_value(sum(weights[outcome] * values[outcome] for outcome in cell) / total)


def compute_covariance(weights, cell, left, right):
    left_mean, right_mean = (compute_mean(weights, cell, values) for values in (left, right))
    return compute_mean(weights, cell, [(x - left_mean) * (y - right_mean) for x, y in zip(left, right, strict=True)])


def is_independent(weights, cell, left, right):
    def get_probability(*conditions):
        truths = [all(is_equal(values[each], values[at]) for values, at in conditions) for each in range(len(weights))]
        return compute_mean(weights, cell, truths)

    return all(
        get_probability((left, i), (right, j)) == get_probability((left, i)) * get_probability((right, j))
        for i, j in product(cell, repeat=2)
    )


RANDOM_NOTIONS = {
    "E": compute_mean,
    "P": compute_mean,
    "Var": lambda weights, cell, values: compute_covariance(weights, cell, values, values),
    "Cov": compute_covariance,
    "independent": is_independent,
    "measurable": lambda _, cell, values, known: all(
        is_equal(values[i], values[j]) for i, j in product(cell, repeat=2) if is_equal(known[i], known[j])
    ),
}


def evaluate_random_notion(name, argument_count, model, tree, environment):
    """Returns the notion `name` at the first `argument_count` operands of `tree`, given the others."""
    outcomes = range(len(model.weights))
    columns = [[model.evaluate_at_outcome(each, operand, environment) for each in outcomes] for operand in tree.args]
    cell = [
        each
        for each in outcomes
        if all(
            values[each] if isinstance(values[each], bool) else is_equal(values[each], values[model.outcome])
            for values in columns[argument_count:]
        )
    ]
    return RANDOM_NOTIONS[name](model.weights, cell, *columns[:argument_count])


def fold_set(op, members, function):
    """Returns the big operator `op` of the oracle's `function` over the set `members`."""
    values = [function.implementation(member) for member in sorted(members)]
    if op in ("sum", "prod"):
        return round_value(sum(values, Fraction(0)) if op == "sum" else math.prod(values, start=Fraction(1)))
    require_condition(values)
    return min(values) if op == "min" else max(values)
