"""The normal form. It uses only identities that hold for all values, with 1/0 = 0.

A value becomes a polynomial over atoms whose operands are normal. A formula becomes `and`, `or` and quantifiers
over the literals p > 0, p >= 0, p = 0, p != 0, and over predicates and their negations.
Certificates depend on the exact result, so a change here needs a new certificate format.
"""

import math
import operator
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cache, reduce

from checker.kernel.derivatives import unfold_notation
from checker.kernel.errors import RuleError
from checker.kernel.operators import DERIVATIVE_OPERATORS, LINEAR_BINDERS, is_natural_literal
from checker.kernel.polynomials import (
    Polynomial,
    add_polynomials,
    check_product_size,
    exponentiate_polynomial,
    get_monomial_key,
    get_term_key,
    make_constant_polynomial,
    make_polynomial_term,
    match_constant_polynomial,
    multiply_polynomials,
    scale_polynomial,
)
from checker.kernel.sorts import BOOL, INT, OUTCOME_SORT, SCALARS, Arrow, Sort, get_carrier_sort, is_vector
from checker.kernel.terms import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Rational,
    Term,
    apply_lambda,
    join_terms,
    make_bound_variable,
    make_lambda,
    make_term,
    make_zero,
    shift_indices,
)
from checker.kernel.work_limit import limit_work

MAX_UNROLLED_LENGTH = 12  # a big operator over at most this many indices is written out

_NEGATED_RELATIONS = frozendict(eq="ne", ne="eq", lt="ge", ge="lt", le="gt", gt="le")
_MIRRORED_RELATIONS = frozendict(lt="gt", le="ge")
_LITERAL_TESTS = frozendict(gt=operator.gt, ge=operator.ge, eq=operator.eq, ne=operator.ne)


@cache
def normalize_term(term: Term) -> Term:
    """Returns the normal form of `term`, which has the same value in every model."""
    if term.sort == BOOL:
        return _normalize_formula(term, True)
    if term.op == "lambda":
        return make_lambda(normalize_term(term.args[0]), *map(get_carrier_sort, term.data.sorts))
    if isinstance(term.sort, Arrow):
        return term
    return make_polynomial_term(expand_term(term), term.sort)


def negate_formula(formula: Term) -> Term:
    """Returns the normal form of the negation of `formula`."""
    return _normalize_formula(formula, False)


@cache
def unfold_derivatives(term: Term) -> Term:
    """Returns a term with the value of `term`, and with none of the `DERIVATIVE_OPERATORS`."""
    if term.op in DERIVATIVE_OPERATORS:
        return unfold_derivatives(unfold_notation(term, normalize_term))
    return make_term(term.op, tuple(map(unfold_derivatives, term.args)), term.data)


# Scalars


def _make_atom(op: str, *args: Term) -> Polynomial:
    """Returns the polynomial that consists of `op` applied to the normal terms `args`."""
    return {(make_term(op, args),): 1}


@cache
@limit_work
def expand_term(term: Term) -> Polynomial:
    """Returns the polynomial of `term`, which is a scalar, a vector or a matrix."""
    args = term.args
    match term.op:
        case "number":
            return make_constant_polynomial(term.data)
        case "symbol" | "bound" | "identity":
            return {(term,): 1}
        case "zero":
            return {}
        case "add":
            return add_polynomials([expand_term(summand) for summand in args])
        case "neg":
            return scale_polynomial(expand_term(args[0]), -1)
        case "mul":
            return _expand_product(args)
        case "div":
            return multiply_polynomials(expand_term(args[0]), _expand_inverse(args[1]))
        case "pow":
            return _expand_power(*args)
        case "inner":
            return expand_inner_product(expand_term(args[0]), expand_term(args[1]))
        case "transpose":
            return _expand_transpose(args[0])
        case "outer":
            return _extend_bilinearly(_expand_outer_product, expand_term(args[0]), expand_term(args[1]))
        case "apply" if args[0].op == "lambda":
            return expand_term(apply_lambda(*args))
        case "apply" | "basis" | "inverse" | "rayleigh":
            return {(make_term(term.op, tuple(map(normalize_term, args)), term.data),): 1}
        case "require":
            return expand_term(args[1])
        case "mask":
            return multiply_polynomials(_expand_conditional(args[0], ONE, ZERO), expand_term(args[1]))
        case "derivative" | "tangent":
            return expand_term(unfold_derivatives(term))
        case "expectation" | "conditional_expectation":
            return _expand_expectation(*args)
        case "norm":
            return _expand_norm(args[0])
        case "abs":
            return _expand_maximum(args[0], -args[0])
        case "max":
            return _expand_maximum(*args)
        case "min":
            return scale_polynomial(_expand_maximum(-args[0], -args[1]), -1)
        case "floor" | "whole":
            return _expand_floor(normalize_term(args[0]))
        case "ceil":
            return scale_polynomial(_expand_floor(normalize_term(-args[0])), -1)
        case "if":
            return _expand_conditional(*args)
        case "sum" | "prod" | "least" | "greatest":
            lower, upper, function = args
            return _expand_big_operator(term.op, normalize_term(lower), normalize_term(upper), function)
        case "sqrt":
            return _expand_sqrt(normalize_term(args[0]))
        case "exp":
            operand = normalize_term(args[0])
            return make_constant_polynomial(1) if operand is ZERO else _make_atom("exp", operand)
        case "log":
            operand = normalize_term(args[0])
            return {} if operand is ONE else _make_atom("log", operand)
    raise RuleError("normal form", "a known operator of values", term.op)


def _expand_product(factors: tuple[Term, ...]) -> Polynomial:
    """Returns the polynomial of the product of `factors`. Scalars commute; matrices and a vector keep their order."""
    polynomials = [expand_term(factor) for factor in factors if factor.sort in SCALARS]
    arrays = [expand_term(factor) for factor in factors if factor.sort not in SCALARS]
    if arrays:
        product = arrays.pop()
        for matrix in reversed(arrays):
            product = _extend_bilinearly(_multiply_array_atoms, matrix, product)
        polynomials.append(product)
    return reduce(multiply_polynomials, polynomials)


def _expand_sqrt(radicand: Term) -> Polynomial:
    """Returns the polynomial of the square root of the normal term `radicand`: a constant, if it is rational."""
    if radicand.op == "number" and radicand.data >= 0:
        root = Fraction(math.isqrt(radicand.data.numerator), math.isqrt(radicand.data.denominator))
        if root * root == radicand.data:
            return make_constant_polynomial(root)
    return _make_atom("sqrt", radicand)


def _split_leading_coefficient(polynomial: Polynomial) -> tuple[Rational, Polynomial]:
    """Returns the leading coefficient of `polynomial`, and the monic polynomial that it multiplies; 0 for zero."""
    if not polynomial:
        return 0, polynomial
    leading = polynomial[max(polynomial, key=get_monomial_key)]
    return leading, scale_polynomial(polynomial, 1 / Fraction(leading))


def _expand_norm(vector: Term) -> Polynomial:
    """Returns the polynomial of the norm of `vector`, by ||c v|| = |c| ||v|| for a rational c."""
    leading, monic = _split_leading_coefficient(expand_term(vector))
    if not leading:
        return {}
    return scale_polynomial(_make_atom("norm", make_polynomial_term(monic)), max(leading, -leading))


def _expand_inverse(divisor: Term) -> Polynomial:
    """Returns the polynomial of 1/`divisor`. The laws 1/(a b) = (1/a)(1/b) and 1/(1/a) = a also hold at 0."""
    if divisor.op == "mul":
        return reduce(multiply_polynomials, map(_expand_inverse, divisor.args))
    if divisor.op == "pow":
        base, exponent = divisor.args
        if base.op != "norm" and is_natural_literal(exponent):
            return exponentiate_polynomial(_expand_inverse(base), exponent.data)
    leading, monic = _split_leading_coefficient(expand_term(divisor))
    if not leading:
        return {}
    if len(monic) > 1:
        return scale_polynomial(_make_atom("div", ONE, make_polynomial_term(monic)), 1 / Fraction(leading))
    [monomial] = monic
    inverses = [expand_term(atom.args[1]) if atom.op == "div" else _make_atom("div", ONE, atom) for atom in monomial]
    return reduce(multiply_polynomials, inverses, make_constant_polynomial(1 / Fraction(leading)))


def _expand_power(base: Term, exponent: Term) -> Polynomial:
    """Returns the polynomial of `base`^`exponent`: an atom, unless `exponent` is a constant integer."""
    value = match_constant_polynomial(expand_term(exponent))
    if value is None or value.denominator != 1:
        return _make_atom("pow", normalize_term(base), normalize_term(exponent))
    if value < 0:
        return exponentiate_polynomial(_expand_inverse(base), int(-value))
    if base.op == "norm" and value % 2 == 0:
        vector = expand_term(base.args[0])
        return exponentiate_polynomial(expand_inner_product(vector, vector), int(value) // 2)
    return exponentiate_polynomial(expand_term(base), int(value))


def _expand_maximum(left: Term, right: Term) -> Polynomial:
    """Returns the polynomial of max(`left`, `right`): an atom, unless their difference is constant."""
    difference = match_constant_polynomial(expand_term(left - right))
    if difference is None:
        return _make_atom("max", *sorted([normalize_term(left), normalize_term(right)], key=get_term_key))
    return expand_term(left if difference >= 0 else right)


def _expand_floor(operand: Term) -> Polynomial:
    """Returns the polynomial of the floor of the normal term `operand`."""
    if operand.sort == INT:
        return expand_term(operand)
    if operand.op == "number":
        return make_constant_polynomial(math.floor(operand.data))
    return _make_atom("floor", operand)


def _expand_conditional(test: Term, if_true: Term, if_false: Term) -> Polynomial:
    """Returns the polynomial of `if test then if_true else if_false`: an atom, unless `test` is constant."""
    test = normalize_term(test)
    if test is TRUE:
        return expand_term(if_true)
    if test is FALSE:
        return expand_term(if_false)
    return _make_atom("if", test, normalize_term(if_true), normalize_term(if_false))


# Big operators


def _expand_big_operator(op: str, lower: Term, upper: Term, function: Term) -> Polynomial:
    """Returns the polynomial of `op` over the lambda `function`, between the normal limits `lower` and `upper`."""
    last_offset = match_constant_polynomial(expand_term(upper - lower))
    if last_offset is not None and last_offset < MAX_UNROLLED_LENGTH and (last_offset >= 0 or op in ("sum", "prod")):
        values = [apply_lambda(function, lower + offset) for offset in range(int(last_offset) + 1)]
        return _expand_unrolled(op, values)
    [body] = function.args
    if op == "least":
        return scale_polynomial(_expand_big_operator("greatest", lower, upper, make_lambda(-body, INT)), -1)
    if op != "sum":
        return _make_atom(op, lower, upper, normalize_term(function))
    return _distribute_binder("sum", (lower, upper), body, INT)


def _expand_expectation(*args: Term) -> Polynomial:
    """Returns the polynomial of the expectation with the operands `args`. One cell conditions on nothing."""
    *condition, function = args
    if condition:
        outcomes = [make_bound_variable(index, OUTCOME_SORT) for index in (1, 0)]
        is_same_cell = normalize_term(shift_indices(condition[0], 2)(*outcomes))
        if is_same_cell is not TRUE:
            operands = (make_lambda(is_same_cell, OUTCOME_SORT, OUTCOME_SORT), normalize_term(condition[1]))
            return _distribute_binder("conditional_expectation", operands, function.args[0], OUTCOME_SORT)
    return _distribute_binder("expectation", (), function.args[0], OUTCOME_SORT)


def _expand_unrolled(op: str, values: list[Term]) -> Polynomial:
    """Returns the polynomial of the big operator `op` over `values`, which only a sum or a product may lack."""
    if op == "sum":
        return add_polynomials([expand_term(value) for value in values])
    if op == "prod":
        return expand_term(join_terms("mul", values, ONE))
    binary_op = "max" if op == "greatest" else "min"
    return expand_term(reduce(lambda left, right: make_term(binary_op, (left, right)), values))


def _distribute_binder(op: str, operands: tuple[Term, ...], body: Term, sort: Sort) -> Polynomial:
    """Returns the linear binder `op`, with the normal `operands`, over each monomial of `body`.

    Factors without the bound variable, which has this `sort`, move out. The expectation of 1 is 1.
    """
    summands = []
    for monomial, coefficient in expand_term(body).items():
        dependent = [atom for atom in monomial if (0, sort) in atom.loose]
        factors = [expand_term(shift_indices(atom, -1)) for atom in monomial if (0, sort) not in atom.loose]
        if dependent or op == "sum":
            factors.append(_make_atom(op, *operands, make_lambda(join_terms("mul", dependent, ONE), sort)))
        summands.append(reduce(multiply_polynomials, factors, make_constant_polynomial(coefficient)))
    return add_polynomials(summands)


def _map_over_sum(atom: Term, linear_map: Callable[[Term], Term]) -> Polynomial:
    """Returns the polynomial of the linear binder `atom` with `linear_map` applied to its body."""
    *operands, function = atom.args
    return expand_term(make_term(atom.op, (*operands, make_lambda(linear_map(function.args[0]), *function.data.sorts))))


# Vectors and matrices


def _extend_bilinearly(
    multiply_atoms: Callable[[Term, Term], Polynomial], left: Polynomial, right: Polynomial
) -> Polynomial:
    """Returns the bilinear product of `left` and `right` that is `multiply_atoms` on vector or matrix atoms."""
    check_product_size(left, right)
    products = []
    for left_monomial, left_coefficient in left.items():
        for right_monomial, right_coefficient in right.items():
            scalar_atoms = tuple(sorted(left_monomial[:-1] + right_monomial[:-1], key=get_term_key))
            atom_product = multiply_atoms(left_monomial[-1], right_monomial[-1])
            products.append(multiply_polynomials({scalar_atoms: left_coefficient * right_coefficient}, atom_product))
    return add_polynomials(products)


def expand_inner_product(left: Polynomial, right: Polynomial) -> Polynomial:
    """Returns the inner product of the vector polynomials `left` and `right`."""
    return _extend_bilinearly(_expand_gram_entry, left, right)


@cache
def _multiply_array_atoms(matrix: Term, operand: Term) -> Polynomial:
    """Returns the atom `matrix` times the matrix or vector atom `operand`, with products nested to the right."""
    if matrix.op == "identity":
        return {(operand,): 1}
    if operand.op == "identity":
        return {(matrix,): 1}
    if matrix.op in LINEAR_BINDERS:
        return _map_over_sum(matrix, lambda body: body * shift_indices(operand, 1))
    if operand.op in LINEAR_BINDERS:
        return _map_over_sum(operand, lambda body: shift_indices(matrix, 1) * body)
    if operand.op == "outer":
        return expand_term(make_term("outer", (matrix * operand.args[0], operand.args[1])))
    if matrix.op == "outer":
        column, row = matrix.args
        if is_vector(operand.sort):
            return expand_term(make_term("inner", (row, operand)) * column)
        return expand_term(make_term("outer", (column, make_term("transpose", (operand,)) * row)))
    if matrix.op == "mul":
        first, rest = matrix.args
        return expand_term(first * (rest * operand))
    return _make_atom("mul", matrix, operand)


def _expand_outer_product(column: Term, row: Term) -> Polynomial:
    """Returns the polynomial of the vector atom `column` times the transpose of the vector atom `row`."""
    if column.op in LINEAR_BINDERS:
        return _map_over_sum(column, lambda body: make_term("outer", (body, shift_indices(row, 1))))
    if row.op in LINEAR_BINDERS:
        return _map_over_sum(row, lambda body: make_term("outer", (shift_indices(column, 1), body)))
    return _make_atom("outer", column, row)


def _transpose_factor(factor: Term) -> Term:
    """Returns the transpose of the matrix atom `factor`, which is no matrix product or sum."""
    if factor.op == "inverse":
        return make_term("inverse", (normalize_term(make_term("transpose", factor.args)),))
    if factor.op in ("outer", "identity"):
        return make_term(factor.op, factor.args[::-1], factor.data)
    return factor.args[0] if factor.op == "transpose" else make_term("transpose", (factor,))


def _expand_transpose(matrix: Term) -> Polynomial:
    """Returns the polynomial of the transpose of `matrix`."""
    return add_polynomials(
        [
            multiply_polynomials({monomial[:-1]: coefficient}, _transpose_atom(monomial[-1]))
            for monomial, coefficient in expand_term(matrix).items()
        ]
    )


def _transpose_atom(atom: Term) -> Polynomial:
    """Returns the polynomial of the transpose of the matrix atom `atom`."""
    if atom.op in LINEAR_BINDERS:
        return _map_over_sum(atom, lambda body: make_term("transpose", (body,)))
    if atom.op == "mul":
        first, rest = atom.args
        return expand_term(make_term("transpose", (rest,)) * make_term("transpose", (first,)))
    return {(_transpose_factor(atom),): 1}


@cache
def _expand_gram_entry(left_atom: Term, right_atom: Term) -> Polynomial:
    """Returns <`left_atom`, `right_atom`> as <u, M v>, with all matrices on the right, in the lesser orientation."""
    first, second = sorted([left_atom, right_atom], key=lambda atom: (atom.op not in LINEAR_BINDERS, atom.key))
    if first.op in LINEAR_BINDERS:
        return _map_over_sum(first, lambda body: make_term("inner", (body, shift_indices(second, 1))))
    orientations = []
    for left, right in ((left_atom, right_atom), (right_atom, left_atom)):
        while left.op == "mul":
            factor, left = left.args
            right = _transpose_factor(factor) * right
        orientations.append(make_term("inner", (left, right)))
    return {(min(orientations, key=get_term_key),): 1}


# Formulas


def make_literal(op: str, polynomial: Polynomial, sort: Sort) -> Term:
    """Returns the normal form of `polynomial op 0`, where `op` is gt, ge, eq or ne and the zero has this `sort`."""
    value = match_constant_polynomial(polynomial)
    if value is None:
        return make_term(op, (make_polynomial_term(polynomial), make_zero(sort)))
    return TRUE if _LITERAL_TESTS[op](value, 0) else FALSE


def _join_formulas(is_conjunction: bool, formulas: Iterable[Term]) -> Term:
    """Returns the flat conjunction or disjunction of the normal `formulas`, without duplicates and constants."""
    op, neutral, absorbing = ("and", TRUE, FALSE) if is_conjunction else ("or", FALSE, TRUE)
    operands = dict.fromkeys(
        operand
        for formula in formulas
        for operand in (formula.args if formula.op == op else [formula])
        if operand is not neutral
    )
    return absorbing if absorbing in operands else join_terms(op, list(operands), neutral)


def _normalize_relation(op: str, left: Term, right: Term) -> Term:
    """Returns the normal form of the relation `op` between `left` and `right`."""
    if op in _MIRRORED_RELATIONS:
        op, left, right = _MIRRORED_RELATIONS[op], right, left
    difference = add_polynomials([expand_term(left), scale_polynomial(expand_term(right), -1)])
    return make_literal(op, difference, left.sort)


@cache
@limit_work
def _normalize_formula(formula: Term, is_positive: bool) -> Term:
    """Returns the normal form of `formula` if `is_positive`, and otherwise that of its negation."""
    op, args = formula.op, formula.args
    if op in _NEGATED_RELATIONS:
        return _normalize_relation(op if is_positive else _NEGATED_RELATIONS[op], *args)
    match op:
        case "true" | "false":
            return TRUE if (formula is TRUE) == is_positive else FALSE
        case "not":
            return _normalize_formula(args[0], not is_positive)
        case "and" | "or":
            operands = [_normalize_formula(operand, is_positive) for operand in args]
            return _join_formulas((op == "and") == is_positive, operands)
        case "implies":
            premise, conclusion = args
            operands = [_normalize_formula(premise, not is_positive), _normalize_formula(conclusion, is_positive)]
            return _join_formulas(not is_positive, operands)
        case "iff":
            implications = (make_term("implies", args), make_term("implies", args[::-1]))
            return _normalize_formula(make_term("and", implications), is_positive)
        case "forall" | "exists":
            [function] = args
            body = _normalize_formula(function.args[0], is_positive)
            if body in (TRUE, FALSE):  # no sort is empty
                return body
            quantifier = "forall" if (op == "forall") == is_positive else "exists"
            return make_term(quantifier, (make_lambda(body, *function.data.sorts),))
        case "apply" if args[0].op == "lambda":
            return _normalize_formula(apply_lambda(*args), is_positive)
        case "require":
            return _normalize_formula(args[1], is_positive)
        case "differentiable":
            return _normalize_formula(unfold_derivatives(formula), is_positive)
        case "apply" | "symbol" | "bound" | "has_dimension" | "has_derivative":
            predicate = make_term(op, tuple(map(normalize_term, args)), formula.data)
            return predicate if is_positive else make_term("not", (predicate,))
    raise RuleError("normal form", "a known operator of formulas", op)
