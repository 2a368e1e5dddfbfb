"""Dimensional analysis: the scalings of variables under which given polynomials are homogeneous."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction

from checker.solvers.linear_algebra import EchelonForm

type Powers = Mapping[Hashable, int]  # a monomial: the exponent of each variable


class Scaling:
    """The dimensions of monomials, if the monomials in each of `groups` have the same dimension.

    Dimensions are expressed in `units` where possible, preferring the earlier ones.
    """

    def __init__(self, groups: Iterable[Iterable[Powers]], units: Sequence[Hashable] = ()) -> None:
        self._relations = EchelonForm[Hashable]()
        ranks = {unit: rank for rank, unit in enumerate(units)}
        differences = {
            tuple((key, powers.get(key, 0) - first.get(key, 0)) for key in {**first, **powers}): None
            for first, *others in map(list, groups)
            for powers in others
        }
        for difference in differences:
            self._relations.add_equation(
                dict(difference), lambda row: max(row, key=lambda key: ranks.get(key, len(ranks)))
            )
        self.units = [unit for unit in units if unit not in self._relations.pivots]  # the independent ones

    def compute_dimension(self, powers: Powers) -> dict[Hashable, Fraction]:
        """Returns the monomial in independent variables that has the dimension of `powers`."""
        return self._relations.reduce_row(powers)


def make_powers(exponents: Sequence[int]) -> dict[Hashable, int]:
    """Returns the monomial with these `exponents`, whose variables are their indices."""
    return {index: exponent for index, exponent in enumerate(exponents) if exponent}
