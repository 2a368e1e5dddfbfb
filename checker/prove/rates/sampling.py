"""Seeded random points of a semialgebraic set. They guide the search, and prove nothing."""

import random
from collections.abc import Sequence
from fractions import Fraction
from math import isqrt
from typing import Any

lazy import numpy as np

from checker.solvers.flint_adapter import FunctionField, RationalFunction, RingElement, SamplePoint, get_terms
from checker.solvers.recognition import PRECISION

_POINT_COUNT = 6000
_LOG_DEVIATIONS = (0.5, 1.5, 3.0)  # of a coordinate, each for a third of the points
_NEGATIVE_SHARE = 0.15
_MAX_USEFUL_SLACK = 0.3  # a point with this relative distance from every bound is central
_ROUNDING_ERROR = 1e-13
_FLOAT_BITS = 40
_MODERATE_LOG = 3.0  # of the coordinates of a further sample, so that it is well-conditioned
_MIN_SLACK = 0.02  # of a further sample
_MAX_SAMPLES = 7


class PointCloud:
    """Points of `field` at which all `bounds` are positive, and the variables at `unit_indices` are 1."""

    def __init__(self, field: FunctionField, bounds: Sequence[RingElement], unit_indices: Sequence[int] = ()) -> None:
        self._field, self._bounds, self._unit_indices = field, bounds, unit_indices
        generator = np.random.default_rng(0)
        shape = (_POINT_COUNT, field.variable_count)
        points = np.exp(generator.normal(size=shape) * np.resize(_LOG_DEVIATIONS, _POINT_COUNT)[:, None])
        points[generator.random(shape) < _NEGATIVE_SHARE] *= -1
        points[:, list(unit_indices)] = 1
        self._points = points
        for index, relation in field.relations.items():
            root = field.variables[index]
            centre = -self.compute_values(relation // root - root) / 2
            discriminant = centre**2 - self.compute_values(relation % root)
            self._points[:, index] = centre + np.sign(self._points[:, index]) * np.sqrt(np.abs(discriminant))
            self._points = self._points[discriminant > 0]
        for bound in bounds:
            self._points = self._points[self.compute_values(bound) > 0]

    def __bool__(self) -> bool:
        return len(self._points) > 0

    def compute_values(self, polynomial: RingElement) -> Any:
        """Returns the array of the values of `polynomial` at the points, with 0 for those lost in rounding."""
        terms = self._compute_terms(polynomial)
        values = terms.sum(0)
        return np.where(np.abs(values) > _ROUNDING_ERROR * np.abs(terms).sum(0), values, 0)

    def _compute_terms(self, polynomial: RingElement) -> Any:
        """Returns the array of the values of each term of `polynomial` at each point."""
        terms = np.ones((len(polynomial), len(self._points)))
        for row, (exponents, coefficient) in zip(terms, get_terms(polynomial).items(), strict=True):
            row *= float(coefficient)
            for index in np.flatnonzero(exponents):
                row *= self._points[:, index] ** exponents[index]
        return terms

    def select_samples(self) -> list[SamplePoint]:
        """Returns a central, generic point, and then points that are extreme in a coordinate or close to a bound."""
        terms = map(self._compute_terms, [self._field.unit, *self._bounds])
        slacks = np.array([values.sum(0) / np.abs(values).sum(0) for values in terms])
        logarithms = np.log(np.abs(self._points)).T
        spread, slack = np.abs(logarithms).max(0), slacks.min(0)
        # Coordinates near 1 or near each other are often special, so the ideal point has distinct ones near 1.
        ideal = np.resize([-0.45, 0.35, -0.8, 0.6, -0.2], len(logarithms))[:, None]
        centre = int((np.log(np.minimum(slack, _MAX_USEFUL_SLACK)) - np.abs(logarithms - ideal).sum(0) / 2).argmax())
        moderate = np.flatnonzero((spread < _MODERATE_LOG) & (slack > _MIN_SLACK))
        scores = [score[moderate] for score in (*slacks, *logarithms, *-logarithms)] if len(moderate) else []
        extremes = dict.fromkeys(int(moderate[score.argmin()]) for score in scores if np.ptp(score) > _MIN_SLACK)
        others = [SamplePoint(list(map(Fraction, self._points[index]))) for index in extremes]
        return [self._make_generic_point(self._points[centre]), *others][:_MAX_SAMPLES]

    def _make_generic_point(self, estimate: Any) -> SamplePoint:
        """Returns a point near `estimate` with `PRECISION` random bits in each free coordinate."""
        field, generator = self._field, random.Random(0)
        values = [
            Fraction(value) + Fraction(generator.getrandbits(PRECISION - _FLOAT_BITS), 1 << PRECISION)
            for value in estimate
        ]
        for index in self._unit_indices:
            values[index] = Fraction(1)
        for index, relation in field.relations.items():
            root, point = field.variables[index], SamplePoint(values)
            slope, offset = (
                point.compute_fixed_point(RationalFunction(field, part, field.unit), PRECISION)
                for part in (relation // root - root, relation % root)
            )
            distance = isqrt(max(slope**2 - (offset << (PRECISION + 2)), 0))
            roots = [Fraction(sign * distance - slope, 2 << PRECISION) for sign in (1, -1)]
            values[index] = roots[abs(roots[1] - values[index]) < abs(roots[0] - values[index])]
        return SamplePoint(values)
