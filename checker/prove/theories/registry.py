"""The list of theories. To add one, subclass `core.theory.Theory` in a module of its own, and list it here."""

from checker.prove.core.theory import Theory
from checker.prove.quantifiers.instantiation import InstantiationTheory
from checker.prove.theories.coordinates.eigenvalues import RayleighTheory
from checker.prove.theories.coordinates.norms import GeneralNormTheory
from checker.prove.theories.coordinates.quadratic_forms import QuadraticFormTheory
from checker.prove.theories.coordinates.simplification import SimplificationTheory
from checker.prove.theories.probability.theory import MeanSignTheory, ProbabilityTheory
from checker.prove.theories.scalars.conditionals import ConditionalTheory
from checker.prove.theories.scalars.congruence import CongruenceTheory
from checker.prove.theories.scalars.exponent_sums import ExponentSumTheory
from checker.prove.theories.scalars.extrema import ExtremumTheory
from checker.prove.theories.scalars.floors import FloorTheory
from checker.prove.theories.scalars.integer_values import IntegerValueTheory
from checker.prove.theories.scalars.integers import IntegerTheory
from checker.prove.theories.scalars.inverses import InverseTheory
from checker.prove.theories.scalars.roots import RootTheory
from checker.prove.theories.scalars.squares import SquareTheory
from checker.prove.theories.scalars.squaring import SquaringTheory
from checker.prove.theories.sets.counting import CountingTheory
from checker.prove.theories.sets.extrema import SetExtremumTheory
from checker.prove.theories.sets.products import SetProductTheory
from checker.prove.theories.sets.sums import SetSumTheory
from checker.prove.theories.sums.cauchy_schwarz import SumCauchySchwarzTheory
from checker.prove.theories.sums.diagonal import DiagonalTheory
from checker.prove.theories.sums.ranges import RangeTheory
from checker.prove.theories.sums.telescoping import TelescopingTheory
from checker.prove.theories.sums.termwise import TermwiseTheory
from checker.prove.theories.sums.written_squares import WrittenSquareTheory
from checker.prove.theories.transcendental.exponentials import ExponentialTheory
from checker.prove.theories.transcendental.inequalities import ExpLogInequalityTheory
from checker.prove.theories.transcendental.integer_powers import IntegerPowerTheory
from checker.prove.theories.transcendental.logarithms import LogarithmTheory
from checker.prove.theories.transcendental.real_powers import RealPowerTheory
from checker.prove.theories.vectors.definiteness import DefinitenessTheory
from checker.prove.theories.vectors.gram import GramTheory
from checker.prove.theories.vectors.inner_products import InnerProductTheory
from checker.prove.theories.vectors.maps import VectorMapTheory
from checker.prove.theories.vectors.norms import NormTheory
from checker.prove.theories.vectors.substitution import VectorSubstitutionTheory

# Within a phase, theories run in this order. The order decides which proof is found, so append new theories.
THEORIES: tuple[type[Theory], ...] = (
    # Theories without `propagate`.
    InverseTheory,
    ExtremumTheory,  # also Phase.RELATION
    ConditionalTheory,
    FloorTheory,
    VectorMapTheory,
    MeanSignTheory,
    # Theories that export from summation scopes.
    TermwiseTheory,
    TelescopingTheory,  # also Phase.ROUND
    SumCauchySchwarzTheory,
    # Phase.SUBSTITUTION and Phase.INSTANTIATION.
    ProbabilityTheory,
    IntegerTheory,
    VectorSubstitutionTheory,
    InstantiationTheory,
    # Phase.RELATION.
    SquareTheory,
    InnerProductTheory,
    RootTheory,
    SquaringTheory,
    NormTheory,
    RangeTheory,
    IntegerPowerTheory,
    RealPowerTheory,
    LogarithmTheory,
    ExpLogInequalityTheory,
    ExponentialTheory,
    CongruenceTheory,
    DefinitenessTheory,
    ExponentSumTheory,
    IntegerValueTheory,
    DiagonalTheory,
    WrittenSquareTheory,
    GramTheory,
    SetSumTheory,
    SetProductTheory,
    SetExtremumTheory,
    CountingTheory,
    GeneralNormTheory,  # Phase.SUBSTITUTION
    QuadraticFormTheory,  # Phase.SUBSTITUTION
    SimplificationTheory,
    RayleighTheory,
)
