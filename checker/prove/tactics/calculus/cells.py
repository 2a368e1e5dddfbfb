"""Cells, the regions on which an inequality is proved, and floating-point samples of them that guide the search."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

lazy import numpy as np
lazy from numpy.typing import NDArray

from checker.kernel.normal import expand_term
from checker.kernel.polynomials import Polynomial
from checker.kernel.terms import Term

LOWER, UPPER = SIDES = (1, -1)  # the sign of a variable minus its bound

_SAMPLE_MODULUS = 257  # a prime, so that each stride permutes the sample indices
_SAMPLE_STRIDE = 75
_ROUNDING_ERROR = 1e-14  # relative, of one operation, with a safety factor
_MIN_DEFINED_SHARE = 0.9
_MAX_FLOAT = 10**300
_MAX_EXPONENT = 200  # a sample with a larger argument of exp is discarded

type Array = NDArray[np.float64]


class Bound(NamedTuple):
    value: Term  # in normal form
    strict: bool


@dataclass(frozen=True)
class Interval:
    """The range of the real symbol `variable`. A bound that is None is infinite."""

    variable: Term
    lower: Bound | None = None
    upper: Bound | None = None

    @property
    def bound_symbols(self) -> frozenset[Term]:
        return frozenset(symbol for bound in (self.lower, self.upper) if bound for symbol in bound.value.symbols)

    def get_bound(self, side: int) -> Bound | None:
        return self.lower if side == LOWER else self.upper

    def replace_bound(self, side: int, bound: Bound | None) -> Interval:
        return replace(self, lower=bound) if side == LOWER else replace(self, upper=bound)


class Samples(NamedTuple):
    """The `values` of a term at the sample points, NaN where it is undefined, and estimates of their `errors`."""

    values: Array
    errors: Array

    @property
    def signs(self) -> Array:
        """1 or -1 where the value exceeds its error, and 0 elsewhere."""
        return np.where(np.abs(self.values) > self.errors, np.sign(self.values), 0.0)

    @property
    def is_defined(self) -> bool:
        """Whether the term has a finite value at some sample point."""
        return bool(np.isfinite(self.values).any())

    @property
    def is_mostly_defined(self) -> bool:
        """Whether the term is finite at nearly all sample points; exp overflows at the extreme ones."""
        return bool(np.isfinite(self.values).mean() > _MIN_DEFINED_SHARE)

    @property
    def sign(self) -> int | None:
        """1 or -1 if no sample has the other sign, 0 if all are zero, and None if both occur or none is defined."""
        signs = self.signs
        least, greatest = int(signs.min()), int(signs.max())
        return None if least * greatest < 0 or not self.is_defined else least or greatest


@dataclass(frozen=True)
class Cell:
    """A region in which the bounds of each of `intervals` contain only the variables of earlier ones."""

    intervals: tuple[Interval, ...] = ()

    @property
    def free_intervals(self) -> list[Interval]:
        """The intervals whose variables occur in no bound, last first."""
        used = {symbol for interval in self.intervals for symbol in interval.bound_symbols}
        return [interval for interval in reversed(self.intervals) if interval.variable not in used]

    def replace_interval(self, interval: Interval) -> Cell:
        """Returns the cell with `interval` last, and without any other for its variable, which must be in no bound."""
        return Cell((*(other for other in self.intervals if other.variable is not interval.variable), interval))

    def project_onto(self, symbols: Iterable[Term]) -> Cell:
        """Returns the cell of the variables in `symbols` and of those on which their bounds depend."""
        needed = set(symbols)
        for interval in reversed(self.intervals):
            if interval.variable in needed:
                needed |= interval.bound_symbols
        intervals = tuple(interval for interval in self.intervals if interval.variable in needed)
        return self if len(intervals) == len(self.intervals) else Cell(intervals)

    def sample_polynomial(self, polynomial: Polynomial) -> Samples:
        """Returns the samples of `polynomial`. They are in increasing order of the first variable."""
        with np.errstate(all="ignore"):
            return _evaluate_polynomial(polynomial, self._atom_samples)

    def estimate_sign(self, polynomial: Polynomial) -> int | None:
        """Returns `Samples.sign` of `polynomial`."""
        return self.sample_polynomial(polynomial).sign

    @cached_property
    def _atom_samples(self) -> dict[Term, Samples]:
        """The samples of the variables, which are denser near their bounds, and of each atom evaluated so far."""
        samples: dict[Term, Samples] = {}
        for index, interval in enumerate(self.intervals):
            indices = np.arange(1, _SAMPLE_MODULUS) * pow(_SAMPLE_STRIDE, index, _SAMPLE_MODULUS) % _SAMPLE_MODULUS
            fractions = (1 - np.cos(np.pi * indices / _SAMPLE_MODULUS)) / 2
            lower, upper = (
                _evaluate_polynomial(expand_term(bound.value), samples).values if bound else None
                for bound in (interval.lower, interval.upper)
            )
            if lower is not None and upper is not None:
                values = np.where(lower <= upper, lower + (upper - lower) * fractions, np.nan)
            elif lower is not None:
                values = lower + (1 + np.abs(lower)) * fractions / (1 - fractions)
            elif upper is not None:
                values = upper - (1 + np.abs(upper)) * (1 - fractions) / fractions
            else:
                values = 1 / (1 - fractions) - 1 / fractions
            samples[interval.variable] = Samples(values, np.abs(values) * _ROUNDING_ERROR)
        return samples


def _evaluate_polynomial(polynomial: Polynomial, atom_samples: dict[Term, Samples]) -> Samples:
    """Returns the samples of `polynomial`, and adds those of its atoms to `atom_samples`."""
    total, total_error = np.zeros(_SAMPLE_MODULUS - 1), np.zeros(_SAMPLE_MODULUS - 1)
    for monomial, coefficient in polynomial.items():
        product = np.full_like(total, float(coefficient) if -_MAX_FLOAT < coefficient < _MAX_FLOAT else np.nan)
        error = np.abs(product) * _ROUNDING_ERROR
        for atom in monomial:
            if atom not in atom_samples:
                atom_samples[atom] = _evaluate_atom(atom, atom_samples)
            values, errors = atom_samples[atom]
            product, error = product * values, error * np.abs(values) + np.abs(product) * errors
        total, total_error = total + product, total_error + error
    return Samples(total, total_error)


def _evaluate_atom(atom: Term, atom_samples: dict[Term, Samples]) -> Samples:
    """Returns the samples of the compound `atom`, with first-order error propagation."""
    *others, (operand, error) = (_evaluate_polynomial(expand_term(argument), atom_samples) for argument in atom.args)
    match atom.op:
        case "div":
            values = np.where(np.abs(operand) > error, 1 / operand, np.nan)
            errors = error * values**2
        case "exp":
            values = np.where(np.abs(operand) < _MAX_EXPONENT, np.exp(operand), np.nan)
            errors = error * values
        case "log":
            values, errors = np.where(operand > error, np.log(operand), np.nan), error / operand
        case "sqrt":
            values = np.sqrt(operand)
            errors = np.sqrt(operand + error) - values
        case "max":
            values, errors = np.maximum(others[0].values, operand), others[0].errors + error
        case "pow":
            [(base, base_error)] = others
            values = base**operand
            errors = np.abs(values) * (np.abs(operand * base_error / base) + np.abs(np.log(base)) * error)
        case _:
            raise ValueError(f"operator {atom.op!r} cannot be sampled")
    return Samples(values, errors + np.abs(values) * _ROUNDING_ERROR)
