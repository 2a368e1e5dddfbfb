"""The result of `stepcheck perceptron` on a data set."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from checker.kernel.terms import Rational
from checker.perceptron.algorithm import Trace, Variant
from checker.perceptron.examples import Examples, Vector, clear_denominators, make_vector
from checker.perceptron.margins import Margin, Overlap
from checker.perceptron.tables import Dataset


class OverlapWitness(NamedTuple):
    """A `point` that is a combination of each class, with the coefficients of both by row index."""

    point: Vector
    positive_coefficients: dict[int, Fraction]
    negative_coefficients: dict[int, Fraction]


@dataclass(frozen=True)
class TrainingResult:
    """`examples` are those of the standard rule. Data that are not separable have no `trace` and no `bounds`."""

    dataset: Dataset
    variant: Variant
    examples: Examples
    separation: Margin | Overlap
    trace: Trace | None
    bounds: Mapping[str, Fraction | None]  # by theorem; None if the theorem does not cover the variant

    @cached_property
    def squared_radius(self) -> Fraction:
        return self.examples.compute_squared_radius()

    def split_weights(self, vector: Vector) -> tuple[Vector, Rational]:
        """Returns the feature weights in `vector`, and the offset: the bias input times its weight."""
        if not self.variant.bias:
            return vector, 0
        return vector[:-1], vector[-1] * self.variant.bias

    def make_witness(self, overlap: Overlap) -> OverlapWitness:
        """Returns the common point of the two classes that `overlap` implies."""
        # The bias coordinate forces each class to have half of the total, so its doubled coefficients sum to 1.
        factor = 2 if self.variant.bias else 1
        labels = self.dataset.points.labels
        positive, negative = (
            {index: factor * value for index, value in overlap.coefficients.items() if labels[index] == label}
            for label in (1, -1)
        )
        numerators, denominator = clear_denominators(list(positive.values()))
        total = self.examples.sum_rows(dict(zip(positive, numerators, strict=True)))
        point, _ = self.split_weights(make_vector(total, denominator * self.examples.scale))
        return OverlapWitness(point, positive, negative)
