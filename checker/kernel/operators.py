"""The table of operators. Each row has a sort rule and a side-condition rule; its key is its name in certificates.

Every pass over terms has its own dispatch, and tests/kernel/test_operators.py runs each row through each pass.
"""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple, Protocol

from checker.kernel.sorts import (
    BOOL,
    INT,
    NAT,
    OUTCOME_SORT,
    PARTITION,
    REAL,
    SCALARS,
    Arrow,
    Sort,
    find_common_sort,
    get_carrier_sort,
    get_spaces,
    is_matrix,
    is_sort,
    is_subsort,
    is_vector,
    make_matrix_sort,
    make_vector_sort,
)

RELATIONS = ("eq", "ne", "lt", "le", "gt", "ge")
BIG_OPERATORS = ("sum", "prod", "least", "greatest")
EXPECTATIONS = ("expectation", "conditional_expectation")
LINEAR_BINDERS = ("sum", *EXPECTATIONS)  # linear in the body of their last operand, which is a lambda
DERIVATIVE_OPERATORS = ("derivative", "differentiable", "tangent")  # notation that `derivatives.py` unfolds
DATA_OPERATORS = ("number", "symbol", "bound", "lambda")
SPACE_OPERATORS = ("zero", "identity", "basis", "has_dimension")  # their `data` is a space, or None for ""


class Operand(Protocol):
    """The fields of a `Term` that sort rules read."""

    op: str
    data: Any
    sort: Sort
    loose: frozenset[tuple[int, Sort]]


class SortRule(NamedTuple):
    """`infer_sort(args, data)` returns the sort of a term, or None unless the operands are as `expected` describes."""

    expected: str
    infer_sort: Callable[[Sequence[Operand], Any], Sort | None]


class SideConditionRule(Enum):
    """When a term is defined. `conditions.py` builds the formulas of each rule."""

    # Every operand is defined, and:
    TOTAL = auto()  # nothing more
    NONZERO_DIVISOR = auto()
    NONNEGATIVE_OPERAND = auto()
    POSITIVE_OPERAND = auto()
    INTEGER_OPERAND = auto()
    POWER = auto()  # a negative base has an integer exponent, and a negative exponent has a non-zero base
    APPLICATION = auto()  # `nat` arguments are not negative, and the body of a lambda is defined at the arguments
    RANGE = auto()  # the body is defined at each index of the range
    NONEMPTY_RANGE = auto()  # likewise, and the range is not empty
    EVERY_OUTCOME = auto()  # the body, and a partition, are defined at each outcome
    TANGENT = auto()  # the function is defined at the point
    DERIVATIVE = auto()  # the lambda is defined and `differentiable` at the point
    # Only the operands that are evaluated are defined:
    STATED = auto()  # the second, and the first holds
    SHORT_CIRCUIT = auto()  # each, unless those to its left decide the value
    SELECTED_BRANCH = auto()
    QUANTIFIED_BODY = auto()  # at every value of the bound variable
    DEFERRED = auto()  # none: the body counts where the lambda is applied


class Operator(NamedTuple):
    """A row of `OPERATORS`. Neither rule has a default."""

    sort_rule: SortRule
    side_condition_rule: SideConditionRule


def _make_fixed_rule(parameters: tuple[str, ...], result: Sort) -> SortRule:
    """Returns the rule of an operator that takes subsorts of `parameters` and always has the sort `result`."""

    def infer_sort(args: Sequence[Operand], _: Any) -> Sort | None:
        return result if _has_sorts(args, parameters) else None

    return SortRule(f"operands of sorts ({', '.join(parameters)})", infer_sort)


def _make_scalar_rule(operand_count: int) -> SortRule:
    """Returns the rule of an operator that takes `operand_count` scalars, and is an integer if they all are."""
    parameters = (REAL,) * operand_count

    def infer_sort(args: Sequence[Operand], _: Any) -> Sort | None:
        return _find_operand_sort(args) if _has_sorts(args, parameters) else None

    return SortRule(f"operands of sorts ({', '.join(parameters)})", infer_sort)


def _make_space_rule(parameters: tuple[str, ...], make_sort: Callable[[str], Sort]) -> SortRule:
    """Returns the rule of an operator whose data is a space, and whose sort is `make_sort(space)`."""

    def infer_sort(args: Sequence[Operand], space: Any) -> Sort | None:
        is_space = space is None or (type(space) is str and space != "" and is_vector(make_vector_sort(space)))
        return make_sort(space or "") if is_space and _has_sorts(args, parameters) else None

    return SortRule(f"a space and operands of sorts ({', '.join(parameters)})", infer_sort)


def _infer_array_sort(op: str, args: Sequence[Operand], _: Any) -> Sort | None:
    match op, [get_spaces(operand.sort) for operand in args]:
        case "norm", [[_]]:
            return REAL
        case ("inner", [[left], [right]]) | ("rayleigh", [[left, right]]) if left == right:
            return REAL
        case ("outer", [[rows], [columns]]) | ("transpose", [[columns, rows]]):
            return make_matrix_sort(rows, columns)
        case "inverse", [[rows, columns]] if rows == columns:
            return args[0].sort
    return None


def _has_sorts(args: Sequence[Operand], parameters: Sequence[Sort]) -> bool:
    """Returns whether `args` has one operand for each of `parameters`, of that sort or a subsort."""
    if len(args) != len(parameters):
        return False
    return all(is_subsort(operand.sort, parameter) for operand, parameter in zip(args, parameters, strict=True))


def _find_operand_sort(args: Sequence[Operand]) -> Sort | None:
    return find_common_sort([operand.sort for operand in args])


def _infer_number_sort(args: Sequence[Operand], value: Any) -> Sort | None:
    if args or type(value) not in (int, Fraction):
        return None
    return INT if type(value) is int else REAL


def _infer_symbol_sort(args: Sequence[Operand], data: tuple[str, Sort]) -> Sort | None:
    name, sort = data
    return sort if not args and type(name) is str and is_sort(sort) else None


def _infer_bound_sort(args: Sequence[Operand], data: tuple[int, Sort]) -> Sort | None:
    index, sort = data
    return sort if not args and type(index) is int and index >= 0 and is_sort(sort) else None


def _infer_lambda_sort(args: Sequence[Operand], signature: Any) -> Sort | None:
    if len(args) != 1:
        return None
    [body] = args
    bound_sorts = [get_carrier_sort(sort) for sort in reversed(signature.sorts)]
    has_consistent_indices = all(index >= len(bound_sorts) or bound_sorts[index] == sort for index, sort in body.loose)
    function_sort = Arrow(signature.sorts, body.sort)
    return function_sort if has_consistent_indices and is_sort(function_sort) else None


def _infer_application_sort(args: Sequence[Operand], _: Any) -> Sort | None:
    if not args or not isinstance(function_sort := args[0].sort, Arrow):
        return None
    return function_sort.result if _has_sorts(args[1:], function_sort.parameters) else None


def _infer_addition_sort(args: Sequence[Operand], _: Any) -> Sort | None:
    return _find_operand_sort(args) if len(args) >= 2 else None


def _infer_negation_sort(args: Sequence[Operand], _: Any) -> Sort | None:
    return _find_operand_sort(args) if len(args) == 1 else None


def _infer_product_sort(args: Sequence[Operand], _: Any) -> Sort | None:
    if len(args) < 2:
        return None
    array_sorts = [operand.sort for operand in args if operand.sort not in SCALARS]
    if not array_sorts:
        return _find_operand_sort(args)
    if not (spaces := get_spaces(array_sorts.pop())):
        return None
    for sort in reversed(array_sorts):
        if not is_matrix(sort) or get_spaces(sort)[1] != spaces[0]:
            return None
        spaces = (get_spaces(sort)[0], *spaces[1:])
    return make_vector_sort(*spaces) if len(spaces) == 1 else make_matrix_sort(*spaces)


def _infer_quotient_sort(args: Sequence[Operand], _: Any) -> Sort | None:
    if not _has_sorts(args[1:], (REAL,)):
        return None
    return REAL if args[0].sort in SCALARS else _find_operand_sort(args[:1])


def _infer_power_sort(args: Sequence[Operand], _: Any) -> Sort | None:
    if not _has_sorts(args, (REAL, REAL)):
        return None
    base, exponent = args
    return base.sort if is_natural_literal(exponent) else REAL


def _infer_conditional_sort(args: Sequence[Operand], _: Any) -> Sort | None:
    return _find_operand_sort(args[1:]) if len(args) == 3 and args[0].sort == BOOL else None


def _infer_mask_sort(args: Sequence[Operand], data: Any) -> Sort | None:
    return _infer_conditional_sort([*args, *args[1:]], data)


def _infer_sum_sort(args: Sequence[Operand], _: Any) -> Sort | None:
    match [operand.sort for operand in args]:
        case ["int", "int", Arrow(("int",), result)]:
            return find_common_sort([result]) if args[2].op == "lambda" else None
    return None


def _infer_scalar_fold_sort(args: Sequence[Operand], data: Any) -> Sort | None:
    sort = _infer_sum_sort(args, data)
    return sort if sort in SCALARS else None


def _infer_expectation_sort(parameters: tuple[Sort, ...], args: Sequence[Operand], _: Any) -> Sort | None:
    match args and args[-1].op == "lambda" and args[-1].sort:
        case Arrow(("outcome",), result) if _has_sorts(args[:-1], parameters):
            return REAL if result == INT else find_common_sort([result])
    return None


def _infer_derivative_sort(args: Sequence[Operand], _: Any) -> Sort | None:
    match [operand.sort for operand in args]:
        case [Arrow((parameter,), result), point] if args[0].op == "lambda" and is_subsort(point, parameter):
            if result in SCALARS and (parameter == REAL or get_spaces(parameter)):
                return parameter
            if parameter == REAL:
                return find_common_sort([result])
            if is_vector(parameter) and is_vector(result):
                return make_matrix_sort(*get_spaces(result), *get_spaces(parameter))
    return None


def _infer_tangent_sort(result: Sort, args: Sequence[Operand], _: Any) -> Sort | None:
    match args and args[0].sort:
        case Arrow((point,), "real") as function if point == REAL or is_vector(point):
            points = [point] if result == REAL else []
            return result if _has_sorts(args, (function, Arrow((point,), point), *points)) else None
    return None


def _infer_requirement_sort(args: Sequence[Operand], _: Any) -> Sort | None:
    return args[1].sort if len(args) == 2 and args[0].sort == BOOL and isinstance(args[1].sort, str) else None


def _infer_equality_sort(args: Sequence[Operand], _: Any) -> Sort | None:
    return BOOL if len(args) == 2 and _find_operand_sort(args) else None


def _infer_connective_sort(args: Sequence[Operand], _: Any) -> Sort | None:
    return BOOL if len(args) >= 2 and all(operand.sort == BOOL for operand in args) else None


def _infer_quantifier_sort(args: Sequence[Operand], _: Any) -> Sort | None:
    match [operand.sort for operand in args]:
        case [Arrow((parameter,), "bool")]:
            return BOOL if args[0].op == "lambda" and parameter != NAT else None
    return None


def is_natural_literal(operand: Operand) -> bool:
    """Returns whether `operand` is a `number` with a non-negative integer value."""
    return type(operand.data) is int and operand.data >= 0


_NUMBER = SortRule("an int or a Fraction, and no operand", _infer_number_sort)
_SYMBOL = SortRule("a name and a sort, and no operand", _infer_symbol_sort)
_BOUND = SortRule("a non-negative index and a sort, and no operand", _infer_bound_sort)
_LAMBDA = SortRule("a body that is no function, whose indices have the parameters' sorts", _infer_lambda_sort)
_APPLICATION = SortRule("a function and arguments of its parameters' sorts", _infer_application_sort)
_ADDITION = SortRule("two or more values of one sort", _infer_addition_sort)
_NEGATION = SortRule("one scalar, vector or matrix", _infer_negation_sort)
_PRODUCT = SortRule("two or more factors, whose matrices and final vector have matching spaces", _infer_product_sort)
_QUOTIENT = SortRule("a value and a scalar divisor", _infer_quotient_sort)
_POWER = SortRule("a scalar base and a scalar exponent", _infer_power_sort)
_CONDITIONAL = SortRule("a formula and two values of one sort", _infer_conditional_sort)
_MASK = SortRule("a formula and a value", _infer_mask_sort)
_SUM = SortRule("two integers and a lambda from int to a value", _infer_sum_sort)
_SCALAR_FOLD = SortRule("two integers and a lambda from int to a scalar", _infer_scalar_fold_sort)
_EQUALITY = SortRule("two values of one sort", _infer_equality_sort)
_CONNECTIVE = SortRule("two or more formulas", _infer_connective_sort)
_QUANTIFIER = SortRule("a lambda from one parameter other than nat to a formula", _infer_quantifier_sort)
_REQUIREMENT = SortRule("a formula, and a value or a formula", _infer_requirement_sort)
_EXPECTATION = SortRule("a lambda from an outcome to a value", partial(_infer_expectation_sort, ()))
_CELL_MEAN = SortRule(
    "a partition, an outcome and a lambda", partial(_infer_expectation_sort, (PARTITION, OUTCOME_SORT))
)
_DERIVATIVE = SortRule("a lambda of one parameter, and a value for it", _infer_derivative_sort)
_DIFFERENTIABLE = SortRule(_DERIVATIVE.expected, lambda args, data: _infer_derivative_sort(args, data) and BOOL)
_TANGENT = SortRule("a function, its derivative and a point", partial(_infer_tangent_sort, REAL))
_HAS_DERIVATIVE = SortRule("a function and its derivative", partial(_infer_tangent_sort, BOOL))
_REAL_FUNCTION = _make_fixed_rule((REAL,), REAL)
_ROUNDING = _make_fixed_rule((REAL,), INT)
_ORDER = _make_fixed_rule((REAL, REAL), BOOL)
_ARRAY_OPERANDS = frozendict(
    inner="two vectors of one space",
    norm="a vector",
    outer="two vectors",
    transpose="a matrix",
    inverse="a square matrix",
    rayleigh="a square matrix",
)

OPERATORS: frozendict[str, Operator] = frozendict(
    {
        # Leaves and functions.
        "number": Operator(_NUMBER, SideConditionRule.TOTAL),
        "symbol": Operator(_SYMBOL, SideConditionRule.TOTAL),
        "bound": Operator(_BOUND, SideConditionRule.TOTAL),
        "lambda": Operator(_LAMBDA, SideConditionRule.DEFERRED),
        "apply": Operator(_APPLICATION, SideConditionRule.APPLICATION),
        # Scalars, vectors and matrices.
        "add": Operator(_ADDITION, SideConditionRule.TOTAL),
        "neg": Operator(_NEGATION, SideConditionRule.TOTAL),
        "mul": Operator(_PRODUCT, SideConditionRule.TOTAL),
        "div": Operator(_QUOTIENT, SideConditionRule.NONZERO_DIVISOR),
        "if": Operator(_CONDITIONAL, SideConditionRule.SELECTED_BRANCH),
        "mask": Operator(_MASK, SideConditionRule.SELECTED_BRANCH),  # `if` with 0 as its last operand
        "require": Operator(_REQUIREMENT, SideConditionRule.STATED),
        # Scalars. `whole` is the `floor` of a value that must be an integer.
        "pow": Operator(_POWER, SideConditionRule.POWER),
        "sqrt": Operator(_REAL_FUNCTION, SideConditionRule.NONNEGATIVE_OPERAND),
        "exp": Operator(_REAL_FUNCTION, SideConditionRule.TOTAL),
        "log": Operator(_REAL_FUNCTION, SideConditionRule.POSITIVE_OPERAND),
        "floor": Operator(_ROUNDING, SideConditionRule.TOTAL),
        "ceil": Operator(_ROUNDING, SideConditionRule.TOTAL),
        "whole": Operator(_ROUNDING, SideConditionRule.INTEGER_OPERAND),
        "abs": Operator(_make_scalar_rule(1), SideConditionRule.TOTAL),
        "min": Operator(_make_scalar_rule(2), SideConditionRule.TOTAL),
        "max": Operator(_make_scalar_rule(2), SideConditionRule.TOTAL),
        # Vectors and matrices. A singular matrix has the `inverse` 0; `rayleigh` is the maximum of <v, A v> / <v, v>.
        "zero": Operator(_make_space_rule((), make_vector_sort), SideConditionRule.TOTAL),
        "identity": Operator(
            _make_space_rule((), lambda space: make_matrix_sort(space, space)), SideConditionRule.TOTAL
        ),
        "basis": Operator(_make_space_rule((INT,), make_vector_sort), SideConditionRule.TOTAL),
        "has_dimension": Operator(_make_space_rule((INT,), lambda _: BOOL), SideConditionRule.TOTAL),
        **{
            op: Operator(SortRule(expected, partial(_infer_array_sort, op)), SideConditionRule.TOTAL)
            for op, expected in _ARRAY_OPERANDS.items()
        },
        # A mean over all outcomes, or over the cell of one outcome in a partition.
        "expectation": Operator(_EXPECTATION, SideConditionRule.EVERY_OUTCOME),
        "conditional_expectation": Operator(_CELL_MEAN, SideConditionRule.EVERY_OUTCOME),
        # Derivatives of a lambda at a point. `tangent(f, g, x)` is f(x), where g is claimed to be the derivative of f.
        "derivative": Operator(_DERIVATIVE, SideConditionRule.DERIVATIVE),
        "differentiable": Operator(_DIFFERENTIABLE, SideConditionRule.TOTAL),
        "has_derivative": Operator(_HAS_DERIVATIVE, SideConditionRule.TOTAL),  # that claim, at every point
        "tangent": Operator(_TANGENT, SideConditionRule.TANGENT),
        # Big operators: a lower limit, an upper limit and a lambda.
        "sum": Operator(_SUM, SideConditionRule.RANGE),
        "prod": Operator(_SCALAR_FOLD, SideConditionRule.RANGE),
        "least": Operator(_SCALAR_FOLD, SideConditionRule.NONEMPTY_RANGE),
        "greatest": Operator(_SCALAR_FOLD, SideConditionRule.NONEMPTY_RANGE),
        # Formulas.
        "eq": Operator(_EQUALITY, SideConditionRule.TOTAL),
        "ne": Operator(_EQUALITY, SideConditionRule.TOTAL),
        "lt": Operator(_ORDER, SideConditionRule.TOTAL),
        "le": Operator(_ORDER, SideConditionRule.TOTAL),
        "gt": Operator(_ORDER, SideConditionRule.TOTAL),
        "ge": Operator(_ORDER, SideConditionRule.TOTAL),
        "true": Operator(_make_fixed_rule((), BOOL), SideConditionRule.TOTAL),
        "false": Operator(_make_fixed_rule((), BOOL), SideConditionRule.TOTAL),
        "not": Operator(_make_fixed_rule((BOOL,), BOOL), SideConditionRule.TOTAL),
        "and": Operator(_CONNECTIVE, SideConditionRule.SHORT_CIRCUIT),
        "or": Operator(_CONNECTIVE, SideConditionRule.SHORT_CIRCUIT),
        "implies": Operator(_make_fixed_rule((BOOL, BOOL), BOOL), SideConditionRule.SHORT_CIRCUIT),
        "iff": Operator(_make_fixed_rule((BOOL, BOOL), BOOL), SideConditionRule.TOTAL),
        "forall": Operator(_QUANTIFIER, SideConditionRule.QUANTIFIED_BODY),
        "exists": Operator(_QUANTIFIER, SideConditionRule.QUANTIFIED_BODY),
    }
)
