"""Kernel terms as Lean represents them: operators are binary, and an integer is not a scalar until it is cast.

Substitution can change the shape or the sort of a kernel term (`a + x` becomes `a - b`, and a comparison of reals
becomes one of integers), whereas Lean's substitution changes neither. So a substituted value is *boxed*: wrapped in
the identity function of the variable's sort. `unbox_term` recovers the term that the kernel built.
"""

from functools import cache
from typing import NamedTuple

from checker.export.lean.errors import TranslationError
from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.operators import BIG_OPERATORS, EXPECTATIONS, RELATIONS, is_natural_literal
from checker.kernel.polynomials import Polynomial
from checker.kernel.sorts import (
    BOOL,
    INT,
    OUTCOME_SORT,
    PARTITION,
    REAL,
    SCALARS,
    Arrow,
    Sort,
    get_carrier_sort,
    is_vector,
)
from checker.kernel.terms import (
    ONE,
    Signature,
    Term,
    apply_lambda,
    join_terms,
    make_bound_variable,
    make_lambda,
    make_number,
    make_op,
    make_term,
    shift_indices,
)
from checker.logic.destructors import QUANTIFIERS, is_redex
from checker.logic.traversal import map_arguments

_BOX_TITLE = "#box"
# Lean casts an integer term with one of these operators as a whole, and pushes the cast into any other.
CAST_OPERATORS = ("symbol", "bound", "apply", "require", "floor", "whole", "ceil")
# The operators that have the same operands in Lean, unless `get_shape` has a special case.
_DIRECT_OPERATORS = frozenset(
    {"number", "symbol", "bound", "lambda", "apply", "neg", "div", "if", "sqrt", "exp", "log", "floor", "ceil"}
    | {"abs", "min", "max", "zero", "inner", "norm", "identity", "transpose", "true", "false", "not", "implies", "iff"}
    | {"mask", "outer", "basis", "has_dimension", "inverse", "rayleigh"}
    | {*BIG_OPERATORS, *EXPECTATIONS, *RELATIONS, *QUANTIFIERS}
)


class Shape(NamedTuple):
    """The root of a Lean term. `kind` is a kernel operator, or one of the following.

    - `sub`: a subtraction;
    - `smul`, `act` and `compose`: multiplication by a scalar, of a vector by a matrix, and of two matrices;
    - `square`: the squared norm of its operand;
    - `natural_power`, `integer_power` and `power`: a power with a literal, an integer or a real exponent;
    - `unfold`: the application of a lambda, or a `require`, which Lean's statements omit like all side conditions.
    """

    kind: str
    operands: tuple[Term, ...]


def get_parameter_sorts(sort: Sort) -> list[Sort]:
    """Returns the parameter sorts of the function sort `sort`, with `int` for `nat`."""
    assert isinstance(sort, Arrow)
    return [get_carrier_sort(parameter) for parameter in sort.parameters]


def is_box(term: Term) -> bool:
    return is_redex(term) and term.args[0].data.title == _BOX_TITLE


def box_term(term: Term, sort: Sort) -> Term:
    """Returns `term` as a value of exactly `sort`, whose shape cannot affect an enclosing term."""
    if isinstance(sort, Arrow):
        assert isinstance(term.sort, Arrow)
        sorts = get_parameter_sorts(sort)
        if get_parameter_sorts(term.sort) == sorts and term.sort.result == sort.result:
            return term
        variables = [make_bound_variable(len(sorts) - 1 - index, each) for index, each in enumerate(sorts)]
        return make_lambda(box_term(shift_indices(term, len(sorts))(*variables), sort.result), *sorts)
    if term.sort == sort and (term.op in ("symbol", "bound") or is_box(term)):
        return term
    return make_term("lambda", (make_bound_variable(0, sort),), Signature((sort,), (), _BOX_TITLE))(term)


@cache
def unbox_term(term: Term) -> Term:
    """Returns `term` with every box removed."""
    return unbox_term(term.args[1]) if is_box(term) else map_arguments(term, unbox_term)


@cache
def apply_to_boxed(function: Term, *values: Term) -> Term:
    """Returns the body of the lambda `function` at the boxed `values`, which has the shape that Lean computes."""
    return apply_lambda(function, *map(box_term, values, get_parameter_sorts(function.sort), strict=True))


def unfold_redex(redex: Term) -> Term:
    """Returns what `redex`, whose shape is `unfold`, stands for. Both are definitionally equal in Lean."""
    return redex.args[1] if redex.op == "require" or is_box(redex) else apply_to_boxed(*redex.args)


def normalize_boxed(term: Term) -> Term:
    """Returns the kernel's normal form of `term`, which may contain boxes."""
    return normalize_term(unbox_term(term))


def expand_boxed(term: Term) -> Polynomial:
    """Returns the kernel's polynomial of `term`, which may contain boxes."""
    return expand_term(unbox_term(term))


def is_atom(term: Term) -> bool:
    """Returns whether `term` has no box, and is an atom of the kernel's polynomials."""
    return unbox_term(term) is term and expand_term(term) == {(term,): 1}


@cache
def get_shape(term: Term) -> Shape:
    """Returns the root of `term` in Lean. Raises `TranslationError` for an unknown operator."""
    args = term.args
    match term.op:
        case "number" if term.data.denominator != 1:
            return Shape("div", (make_number(term.data.numerator), make_number(term.data.denominator)))
        case "number" if term.data < 0:
            return Shape("neg", (make_number(-term.data),))
        case "add":
            leading, last = join_terms("add", args[:-1], ONE), args[-1]
            return Shape("sub", (leading, *last.args)) if last.op == "neg" else Shape("add", (leading, last))
        case "mul":
            return _get_product_shape(term)
        case "div" if term.sort not in SCALARS:
            dividend, divisor = args
            return Shape("smul", (make_op("div", 1, divisor), dividend))
        case "pow":
            base, exponent = args
            if not is_natural_literal(exponent):
                return Shape("integer_power" if exponent.sort == INT else "power", args)
            is_squared_norm = base.op == "norm" and exponent.data == 2
            return Shape("square", base.args) if is_squared_norm else Shape("natural_power", args)
        case "and" | "or":
            return Shape(term.op, (args[0], join_terms(term.op, args[1:], ONE)))
        case "apply" if is_redex(term):
            return Shape("unfold", args)
        case "require":
            return Shape("unfold", args)
        case "whole":
            return Shape("floor", args)
        case operator if operator in _DIRECT_OPERATORS:
            return Shape(operator, args)
    raise TranslationError(f"operator `{term.op}` has no Lean translation")


def _get_product_shape(product: Term) -> Shape:
    """Returns the shape of `product`. Scalars associate to the left, and matrices to the right."""
    factors = product.args
    if product.sort in SCALARS:
        return Shape("mul", (join_terms("mul", factors[:-1], ONE), factors[-1]))
    if scalars := [factor for factor in factors if factor.sort in SCALARS]:
        arrays = [factor for factor in factors if factor.sort not in SCALARS]
        return Shape("smul", (join_terms("mul", scalars, ONE), join_terms("mul", arrays, ONE)))
    return Shape("act" if is_vector(product.sort) else "compose", (factors[0], join_terms("mul", factors[1:], ONE)))


def get_operand_sorts(term: Term, sort: Sort) -> list[Sort]:
    """Returns the sorts at which Lean elaborates the operands of `get_shape(term)`, if `term` is expected at `sort`."""
    kind, operands = get_shape(term)
    match kind:
        case "add" | "sub" | "mul" | "neg" | "div" | "abs" | "min" | "max":
            return [sort] * len(operands)
        case "natural_power" | "integer_power":
            return [sort, INT]
        case "if" | "mask":
            return [BOOL, sort, sort]
        case "basis" | "has_dimension":
            return [INT]
        case "expectation" | "conditional_expectation":
            sorts: list[Sort] = [PARTITION, OUTCOME_SORT, Arrow((OUTCOME_SORT,), sort)]
            return sorts[-len(operands) :]
        case "sum" | "prod" | "least" | "greatest":
            return [INT, INT, Arrow((INT,), sort)]
        case "apply":
            return [operands[0].sort, *get_parameter_sorts(operands[0].sort)]
        case "eq" | "ne" | "lt" | "le" | "gt" | "ge" if operands[0].sort == operands[1].sort:
            return [operand.sort for operand in operands]
    return [REAL if operand.sort in SCALARS else operand.sort for operand in operands]
