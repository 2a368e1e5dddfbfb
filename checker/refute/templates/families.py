"""The families from which a template takes each function, set and sequence, and the order in which they are tried."""

from enum import Enum, StrEnum, auto
from typing import NamedTuple

from checker.kernel.sorts import BOOL, INT, REAL, Arrow, is_vector


class Family(StrEnum):
    """A parametric form for the value of a function symbol. `formulas.make_member` builds the formula."""

    TABLE = auto()  # arbitrary values at finitely many arguments

    # Sequences.
    RECURRENCE = auto()  # computed by the recurrence that an assumption states
    EVENTUALLY_CONSTANT = auto()  # a table that is constant from the template's horizon on
    HARMONIC = auto()
    ARITHMETIC = auto()
    GEOMETRIC = auto()
    FAST_GEOMETRIC = auto()

    # Real-valued functions. Those after QUADRATIC add a function of the first coordinate t.
    AFFINE = auto()  # also for other result sorts
    QUADRATIC = auto()  # isotropic
    ANISOTROPIC_QUADRATIC = auto()  # quadratic, plus t^2/2
    ABSOLUTE_VALUE = auto()  # affine, plus |t|
    QUADRATIC_ABSOLUTE_VALUE = auto()
    SQUARED_HINGE = auto()  # affine, plus max(t, 0)^2/2
    QUADRATIC_SQUARED_HINGE = auto()
    HUBER = auto()
    SIGMOID = auto()
    UNRELATED_GRADIENT = auto()  # quadratic, with a gradient symbol that differs from the gradient by a constant

    # Vector-valued functions.
    LINEAR_MAP = auto()  # affine, with a matrix coefficient
    CLIPPED = auto()  # affine, plus t clipped to [-1, 1] along the first axis

    # Sets, with their projections.
    WHOLE_SPACE = auto()
    UNIT_BOX = auto()
    BOX = auto()
    HALF_SPACE = auto()
    POINT = auto()
    TWO_POINTS = auto()
    AXIS = auto()
    DIAGONAL = auto()
    BALL = auto()
    UNRELATED_PROJECTION = auto()  # a point, with the identity as its projection symbol


class FamilyOption(NamedTuple):
    """A `family` that a symbol may take. Templates are enumerated by increasing total `cost`."""

    family: Family
    cost: int


class CompanionUse(Enum):
    """Where constraints restrict the gradient or the projection of a symbol."""

    NOWHERE = auto()
    AT_POINTS = auto()
    EVERYWHERE = auto()


MAX_FAMILY_COST = 4

# The families whose formulas have case distinctions, which make grounding expensive.
PIECEWISE_FAMILIES = frozenset(
    {
        Family.ABSOLUTE_VALUE,
        Family.QUADRATIC_ABSOLUTE_VALUE,
        Family.SQUARED_HINGE,
        Family.QUADRATIC_SQUARED_HINGE,
        Family.HUBER,
        Family.SIGMOID,
        Family.CLIPPED,
        Family.BOX,
        Family.HALF_SPACE,
        Family.BALL,
    }
)

# The families of real-valued functions that have a corner, unless its coefficient is 0.
CORNER_FAMILIES = frozenset({Family.ABSOLUTE_VALUE, Family.QUADRATIC_ABSOLUTE_VALUE})

# The families that are formulas in the first index of a sequence.
CLOSED_FORM_FAMILIES = frozenset({Family.HARMONIC, Family.ARITHMETIC, Family.GEOMETRIC, Family.FAST_GEOMETRIC})

# Options for all sequences at once. A linear iteration contracts them at one rate, even if its recurrence is implicit.
COMMON_RATE_OPTIONS = (FamilyOption(Family.GEOMETRIC, 1), FamilyOption(Family.FAST_GEOMETRIC, 2))


def get_function_options(
    sort: Arrow, dimension: int, is_quantified: bool, companion_use: CompanionUse
) -> list[FamilyOption]:
    """Returns the options in this `dimension` for a function of `sort`, which has a parameter that is not an index.

    `is_quantified` says that an assumption constrains the function at all arguments, which a table cannot satisfy.
    """
    if sort.result == BOOL:
        return _get_set_options(dimension, companion_use)
    if sort.result == REAL:
        options = _get_real_function_options(dimension, companion_use)
    else:
        options = [FamilyOption(Family.AFFINE, 0)]
        if is_vector(sort.result) and any(map(is_vector, sort.parameters)):
            if dimension > 1 or sort.result not in sort.parameters:
                options.append(FamilyOption(Family.LINEAR_MAP, 0))
            options.append(FamilyOption(Family.CLIPPED, 2))
    return options if is_quantified else [options[0], FamilyOption(Family.TABLE, 1)]


def _get_real_function_options(dimension: int, companion_use: CompanionUse) -> list[FamilyOption]:
    """Returns the options in this `dimension` for a real-valued function, whose gradient has `companion_use`."""
    options = [
        FamilyOption(Family.QUADRATIC, 0),
        FamilyOption(Family.AFFINE, 2),
        FamilyOption(Family.ABSOLUTE_VALUE, 2),
        FamilyOption(Family.HUBER, 3),
    ]
    if dimension > 1:
        options.append(FamilyOption(Family.ANISOTROPIC_QUADRATIC, 0))
    options += [
        FamilyOption(Family.SIGMOID, 3),
        FamilyOption(Family.QUADRATIC_SQUARED_HINGE, 3),
        FamilyOption(Family.QUADRATIC_ABSOLUTE_VALUE, 4),
        FamilyOption(Family.SQUARED_HINGE, 4),
    ]
    if companion_use is CompanionUse.AT_POINTS:
        options.append(FamilyOption(Family.UNRELATED_GRADIENT, 1))
    return options


def _get_set_options(dimension: int, companion_use: CompanionUse) -> list[FamilyOption]:
    """Returns the options in this `dimension` for a set, whose projection has `companion_use`."""
    is_projection_quantified = companion_use is CompanionUse.EVERYWHERE
    options = [
        FamilyOption(Family.WHOLE_SPACE, 0),
        FamilyOption(Family.UNIT_BOX, 1),
        FamilyOption(Family.BOX, 3),
        FamilyOption(Family.HALF_SPACE, 2),
        FamilyOption(Family.POINT, 3),
    ]
    if companion_use is CompanionUse.AT_POINTS:
        options.append(FamilyOption(Family.UNRELATED_PROJECTION, 2))
    if not is_projection_quantified:
        options.append(FamilyOption(Family.TWO_POINTS, 2))
    if dimension > 1:
        options += [FamilyOption(Family.AXIS, 1), FamilyOption(Family.DIAGONAL, 1)]
        # The projection onto a ball is not piecewise polynomial, so the evaluator cannot check it at all points.
        if not is_projection_quantified:
            options.append(FamilyOption(Family.BALL, 2))
    return options


def get_sequence_options(sort: Arrow, has_recurrence: bool) -> list[FamilyOption]:
    """Returns the options for a sequence of `sort` that an assumption constrains at every index."""
    if has_recurrence:
        return [FamilyOption(Family.RECURRENCE, 0), FamilyOption(Family.EVENTUALLY_CONSTANT, 1)]
    if sort.result == INT:
        return [FamilyOption(Family.EVENTUALLY_CONSTANT, 0), FamilyOption(Family.ARITHMETIC, 2)]
    return [
        FamilyOption(Family.EVENTUALLY_CONSTANT, 0),
        FamilyOption(Family.HARMONIC, 2),
        FamilyOption(Family.ARITHMETIC, 2),
        FamilyOption(Family.GEOMETRIC, 3),
    ]
