"""Small random models for the oracle. They favour zero, ties and empty ranges, where unsound rules tend to fail."""

import math
import random
from fractions import Fraction
from functools import cache, partial
from itertools import product

import numpy as np

from tests.support.oracle import Function, Model, get_shape, is_array, make_array

REALS = [Fraction(text) for text in ("0", "0", "1", "1", "-1", "2", "-2", "1/2", "-1/2", "3", "1/4", "3/2", "-5/3")]
COORDINATES = [0, 0, 1, 1, -1, 2, -2, Fraction(1, 2)]
DIMENSIONS = (1, 2, 2, 3)
SAMPLED_INTEGERS = range(-7, 9)
MAX_SAMPLED_CORNERS = 9
LARGE_COORDINATE = 40
POSITIVE_FUNCTION_PROBABILITY = 0.3
WEIGHTS = (1, 2, 3)  # of the outcomes of a model that is drawn
OTHER_SPACE = "h"


def get_dimension(dimension, space):
    """Returns the dimension of `space` in a model whose plain vectors have this `dimension`."""
    return dimension % max(DIMENSIONS) + 1 if space == OTHER_SPACE else dimension


def draw_value(rng, sort, dimension):
    """Returns a value of `sort` in this `dimension`, drawn from `rng`. A function's sort is (parameters, result)."""
    match sort:
        case "real":
            return rng.choice(REALS)
        case "int":
            return Fraction(rng.randint(-2, 3))
        case "nat":
            return Fraction(rng.randint(0, 3))
        case "bool":
            return rng.random() < 0.5
        case "outcome":
            return rng.randrange(len(WEIGHTS))
    if shape := get_shape(sort, partial(get_dimension, dimension)):
        return make_array(rng.choices(COORDINATES, k=math.prod(shape))).reshape(shape)
    parameters, result = sort
    seed = rng.random()
    is_positive = result == "real" and rng.random() < POSITIVE_FUNCTION_PROBABILITY

    def draw_result(*arguments):
        fingerprints = [_get_fingerprint(argument) for argument in arguments]
        value = draw_value(random.Random(f"{seed}{fingerprints}"), result, dimension)
        return abs(value) + Fraction(1, 2) if is_positive else value

    return Function(tuple(parameters), draw_result)


def _get_fingerprint(value):
    """Returns integers that are equal for values that differ from `value` only by rounding errors."""
    if is_array(value):
        return [_get_fingerprint(entry) for entry in value]
    return round(value * 10**20 + Fraction(1, 7))


@cache
def get_samples(sort, dimension):
    """Returns the values of `sort` in this `dimension` over which an unbounded quantifier ranges."""
    if sort in ("int", "nat"):
        return [Fraction(integer) for integer in SAMPLED_INTEGERS if sort == "int" or integer >= 0]
    if sort == "real":
        return sorted(set(REALS))
    if len(shape := get_shape(sort, partial(get_dimension, dimension))) == 1:
        [dimension] = shape
        corners = list(product((0, 1, -1), repeat=dimension))[:MAX_SAMPLED_CORNERS]
        return [make_array(vector) for vector in (*corners, *(LARGE_COORDINATE * np.identity(dimension, int)))]
    return [draw_value(random.Random(seed), sort, dimension) for seed in range(3)]


def make_model(values, dimension, **options):
    """Returns the `Model` with these `values`, `dimension` and `options`, and the standard samples."""
    options.setdefault("dimensions", {OTHER_SPACE: get_dimension(dimension, OTHER_SPACE)})
    return Model(values, dimension, partial(get_samples, dimension=dimension), **options)


def draw_total_model(rng, sorts):
    """Returns a total model, drawn from `rng`, with a value for each name in `sorts`."""
    dimension = rng.choice(DIMENSIONS)
    values = {name: draw_value(rng, sort, dimension) for name, sort in sorts.items()}
    return make_model(values, dimension, is_total=True, weights=WEIGHTS)
