"""The formula of each family, in terms of named coefficients.

The names of coefficients enter the keys of terms, which order the unknowns: renaming one changes the witnesses found.
"""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from checker.evaluate.witness import LIST_SYMBOL_NAME, make_value_literal
from checker.kernel.sorts import BOOL, INT, REAL, Sort, get_spaces, is_matrix, is_vector, make_matrix_sort
from checker.kernel.terms import ONE, TRUE, ZERO, Term, join_terms, make_number, make_op, make_zero
from checker.logic.destructors import get_head, is_symbol_application
from checker.refute.templates.families import CLOSED_FORM_FAMILIES, Family

type CoefficientLookup = Callable[[str, Sort], Term]  # from the name and the sort of a coefficient to its term

_HALF = make_number(Fraction(1, 2))
_MINUS_ONE = make_number(-1)
_GEOMETRIC_RATIOS = frozendict({Family.GEOMETRIC: _HALF, Family.FAST_GEOMETRIC: make_number(Fraction(1, 4))})
_FAMILIES_WITH_QUADRATIC_TERM = frozenset(
    {
        Family.QUADRATIC,
        Family.ANISOTROPIC_QUADRATIC,
        Family.QUADRATIC_ABSOLUTE_VALUE,
        Family.QUADRATIC_SQUARED_HINGE,
        Family.UNRELATED_GRADIENT,
    }
)

_CENTRE, _SECOND_POINT, _LOWER_LIMIT, _UPPER_LIMIT = "end", "end too", "end below", "end above"
# The coefficients at whose values the formula of a set changes from one case to another.
BREAKPOINT_COEFFICIENTS = frozenset({_CENTRE, _SECOND_POINT, _LOWER_LIMIT, _UPPER_LIMIT})


class Member(NamedTuple):
    """The `value` of a function, and that of its gradient or its projection."""

    value: Term
    companion: Term | None = None


def make_member(
    family: Family,
    result_sort: Sort,
    arguments: Sequence[Term],
    dimensions: Mapping[str, int],
    get_coefficient: CoefficientLookup,
) -> Member:
    """Returns the formula of `family` in spaces of these `dimensions`, for a function with `result_sort`.

    `arguments` has the index of a closed-form sequence, or else the function's arguments that are not indices.
    """
    if family in CLOSED_FORM_FAMILIES:
        [index] = arguments
        varying = _make_product(_make_index_profile(family, index), get_coefficient("b", result_sort))
        return Member(_make_sum(result_sort, varying, get_coefficient("c", result_sort)))
    if result_sort == BOOL:
        return _make_set(family, arguments[-1], dimensions, get_coefficient)
    if result_sort == REAL:
        usable_arguments = [argument for argument in arguments if not is_matrix(argument.sort)]
        return _make_real_function(family, usable_arguments, dimensions, get_coefficient)
    return _make_map(family, result_sort, arguments, dimensions, get_coefficient)


def _make_axis(sort: Sort, dimensions: Mapping[str, int], position: int = 0) -> Term:
    """Returns the basis vector at `position`, from 0, of the vector `sort`, whose space is in `dimensions`."""
    [space] = get_spaces(sort)
    return make_value_literal([int(index == position) for index in range(dimensions[space])], sort)


def is_syntactic_zero(term: Term) -> bool:
    """Returns whether `term` is a zero literal of any sort, or a product with such a factor."""
    if is_symbol_application(term) and get_head(term).name == LIST_SYMBOL_NAME:
        return all(map(is_syntactic_zero, term.args[1:]))
    if term.op in ("mul", "inner", "outer"):
        return any(map(is_syntactic_zero, term.args))
    return term is ZERO or term.op == "zero"


def _make_sum(sort: Sort, *summands: Term) -> Term:
    """Returns the sum, of this `sort`, of the `summands` that are not zero."""
    return join_terms("add", [summand for summand in summands if not is_syntactic_zero(summand)], make_zero(sort))


def _make_product(*factors: Term) -> Term:
    """Returns the product of `factors`, with the numbers merged into a sign and a leading factor other than 1."""
    constant = Fraction(1)
    remaining = []
    for factor in factors:
        if factor.op == "number":
            constant *= factor.data
        else:
            remaining.append(factor)
    if abs(constant) != 1:
        remaining.insert(0, make_number(abs(constant)))
    product = join_terms("mul", remaining, ONE)
    return -product if constant < 0 and not is_syntactic_zero(product) else product


def _make_clipped(value: Term, lower: Term = _MINUS_ONE, upper: Term = ONE) -> Term:
    """Returns `value` clipped to the interval from `lower` to `upper`."""
    return lower if lower is upper else make_op("max", lower, make_op("min", value, upper))


def _make_index_profile(family: Family, index: Term) -> Term:
    """Returns the factor by which a sequence of the closed-form `family` depends on `index`."""
    match family:
        case Family.GEOMETRIC | Family.FAST_GEOMETRIC:
            return make_op("pow", _GEOMETRIC_RATIOS[family], index)
        case Family.HARMONIC:
            return ONE / (index + 1)
        case Family.ARITHMETIC:
            return index
    raise ValueError(f"expected a closed-form family of sequences, got `{family}`")


def _make_map(
    family: Family,
    result_sort: Sort,
    arguments: Sequence[Term],
    dimensions: Mapping[str, int],
    get_coefficient: CoefficientLookup,
) -> Member:
    """Returns the function of `family` at `arguments`, whose `result_sort` is int, vector or matrix."""
    if family not in (Family.AFFINE, Family.LINEAR_MAP, Family.CLIPPED):
        raise ValueError(f"expected a family of functions to {result_sort}, got `{family}`")
    summands = []
    for position, argument in enumerate(arguments):
        if argument.sort == REAL and result_sort != INT:
            summands.append(_make_product(argument, get_coefficient(f"b{position}", result_sort)))
        elif family is Family.LINEAR_MAP and is_vector(argument.sort):
            slope_sort = make_matrix_sort(*get_spaces(result_sort), *get_spaces(argument.sort))
            summands.append(_make_product(get_coefficient(f"a{position}", slope_sort), argument))
        elif argument.sort == result_sort:
            summands.append(_make_product(get_coefficient(f"a{position}", REAL), argument))
            if family is Family.CLIPPED:
                first_axis = _make_axis(result_sort, dimensions)
                clipped = _make_clipped(make_op("inner", first_axis, argument))
                summands.append(_make_product(get_coefficient(f"k{position}", REAL), clipped, first_axis))
    return Member(_make_sum(result_sort, *summands, get_coefficient("c", result_sort)))


def _make_real_function(
    family: Family, arguments: Sequence[Term], dimensions: Mapping[str, int], get_coefficient: CoefficientLookup
) -> Member:
    """Returns the function of `family` at the reals and vectors `arguments`, and its derivative.

    That is in the first vector, or else in the first real.
    """
    variable = next(
        (argument for argument in arguments if is_vector(argument.sort)), arguments[0] if arguments else ZERO
    )
    summands: list[Term] = []
    gradient_summands: list[Term] = []
    for position, argument in enumerate(arguments):
        is_point = is_vector(argument.sort)
        first_axis = _make_axis(argument.sort, dimensions) if is_point else ONE
        slope = get_coefficient(f"b{position}", argument.sort)
        derivatives = [slope]
        if family in _FAMILIES_WITH_QUADRATIC_TERM:
            curvature = get_coefficient(f"a{position}", REAL)
            square = make_op("pow", make_op("norm", argument) if is_point else argument, 2)
            summands.append(_make_product(_HALF, curvature, square))
            derivatives.insert(0, _make_product(curvature, argument))
            for other_position, other in enumerate(arguments[:position]):
                if other.sort == argument.sort:
                    coupling = get_coefficient(f"m{other_position}.{position}", REAL)
                    cross_term = make_op("inner", other, argument) if is_point else other * argument
                    summands.append(_make_product(coupling, cross_term))
                    if other is variable:
                        gradient_summands.append(_make_product(coupling, argument))
        if family is Family.UNRELATED_GRADIENT:  # only assumptions relate a gradient symbol to its function
            derivatives.append(get_coefficient(f"stray{position}", argument.sort))
        elif family not in (Family.QUADRATIC, Family.AFFINE):
            weight = get_coefficient(f"k{position}", REAL)
            coordinate = make_op("inner", first_axis, argument) if is_point else argument
            profile, profile_derivative = _make_coordinate_profile(family, coordinate)
            summands.append(_make_product(weight, profile))
            derivatives.append(_make_product(weight, profile_derivative, first_axis))
        summands.append(make_op("inner", slope, argument) if is_point else _make_product(slope, argument))
        if argument is variable:
            gradient_summands = derivatives
    return Member(_make_sum(REAL, *summands, get_coefficient("c", REAL)), _make_sum(variable.sort, *gradient_summands))


def _make_coordinate_profile(family: Family, coordinate: Term) -> tuple[Term, Term]:
    """Returns the function of one `coordinate` that `family` adds, and its derivative.

    The breakpoints are fixed at 0, 1 and -1, since the values of the other symbols can be translated instead.
    """
    parabola = _HALF * make_op("pow", coordinate, 2)
    is_nonnegative = make_op("ge", coordinate, 0)
    match family:
        case Family.ANISOTROPIC_QUADRATIC:
            return parabola, coordinate
        case Family.ABSOLUTE_VALUE | Family.QUADRATIC_ABSOLUTE_VALUE:
            return make_op("abs", coordinate), make_op("if", is_nonnegative, 1, -1)
        case Family.SQUARED_HINGE | Family.QUADRATIC_SQUARED_HINGE:
            return make_op("if", is_nonnegative, parabola, 0), make_op("if", is_nonnegative, coordinate, 0)
        case Family.HUBER:
            right_part = make_op("if", make_op("gt", coordinate, 1), coordinate - _HALF, parabola)
            return make_op("if", make_op("lt", coordinate, -1), -coordinate - _HALF, right_part), _make_clipped(
                coordinate
            )
        case Family.SIGMOID:
            clipped = _make_clipped(coordinate)
            magnitude = make_op("abs", clipped)
            return clipped * (ONE - magnitude / 2), ONE - magnitude
    raise ValueError(f"expected a family of real-valued functions, got `{family}`")


def _make_set(family: Family, point: Term, dimensions: Mapping[str, int], get_coefficient: CoefficientLookup) -> Member:
    """Returns the membership of `point`, whose space is in `dimensions`, in the set of `family`, and its projection."""
    sort = point.sort
    if not is_vector(sort):
        return Member(TRUE)
    axes = [_make_axis(sort, dimensions, position) for position in range(dimensions[get_spaces(sort)[0]])]
    # The diagonal is not parallel to a side of a box, so two sets can meet at an angle.
    diagonal = make_value_literal([1] * len(axes), sort)
    diagonal_scale = make_number(Fraction(1, len(axes)))
    match family:
        case Family.WHOLE_SPACE:
            return Member(TRUE, point)
        case Family.POINT | Family.UNRELATED_PROJECTION:
            centre = get_coefficient(_CENTRE, sort)
            return Member(make_op("eq", point, centre), centre if family is Family.POINT else point)
        case Family.TWO_POINTS:
            first, second = get_coefficient(_CENTRE, sort), get_coefficient(_SECOND_POINT, sort)
            return Member(make_op("or", make_op("eq", point, first), make_op("eq", point, second)), first)
        case Family.BALL:
            return _make_ball(point, get_coefficient(_CENTRE, sort), get_coefficient("r", REAL))
        case Family.AXIS:
            return _make_line(point, axes[0], ONE)
        case Family.DIAGONAL:
            return _make_line(point, diagonal, diagonal_scale)
        case Family.HALF_SPACE:
            lower, height = get_coefficient(_LOWER_LIMIT, REAL), make_op("inner", diagonal, point)
            deficit = make_op("max", 0, _make_sum(REAL, lower, -height))
            return Member(make_op("ge", height, lower), point + _make_product(diagonal_scale, deficit, diagonal))
        case Family.UNIT_BOX:
            return _make_box(point, axes, _MINUS_ONE, ONE)
        case Family.BOX:
            return _make_box(point, axes, get_coefficient(_LOWER_LIMIT, REAL), get_coefficient(_UPPER_LIMIT, REAL))
    raise ValueError(f"expected a family of sets, got `{family}`")


def _make_ball(point: Term, centre: Term, radius: Term) -> Member:
    """Returns the membership and the projection of `point` for the ball with `centre` and `radius`."""
    offset = point if is_syntactic_zero(centre) else point - centre
    distance = make_op("norm", offset)
    is_inside = make_op("le", distance, radius)
    return Member(is_inside, make_op("if", is_inside, point, _make_sum(point.sort, centre, radius / distance * offset)))


def _make_line(point: Term, direction: Term, scale: Term) -> Member:
    """Returns the membership and the projection of `point` for the span of `direction`; `scale` is 1/‖direction‖²."""
    projection = _make_product(scale, make_op("inner", direction, point), direction)
    return Member(make_op("eq", point, projection), projection)


def _make_box(point: Term, axes: Sequence[Term], lower: Term, upper: Term) -> Member:
    """Returns the membership and the projection of `point` for the box from `lower` to `upper` along all `axes`."""
    bounds, components = [], []
    for axis in axes:
        coordinate = make_op("inner", axis, point)
        bounds += [make_op("le", lower, coordinate), make_op("le", coordinate, upper)]
        components.append(_make_clipped(coordinate, lower, upper) * axis)
    return Member(join_terms("and", bounds, TRUE), _make_sum(point.sort, *components))
