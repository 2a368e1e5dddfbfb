"""Rewrites a scalar that is neither a ring operation nor an atom one step towards its normal form."""

from fractions import Fraction

from checker.export.lean.normalization.rewriting import EqualityProver, Rewrite
from checker.export.lean.normalization.vectors import rewrite_inner_product
from checker.export.lean.proof_terms import make_application
from checker.export.lean.shapes import (
    CAST_OPERATORS,
    apply_to_boxed,
    box_term,
    expand_boxed,
    get_shape,
    is_box,
    normalize_boxed,
    unbox_term,
    unfold_redex,
)
from checker.kernel.normal import MAX_UNROLLED_LENGTH
from checker.kernel.operators import BIG_OPERATORS, is_natural_literal
from checker.kernel.polynomials import (
    get_monomial_key,
    make_polynomial_term,
    match_constant_polynomial,
    scale_polynomial,
)
from checker.kernel.sorts import INT, OUTCOME_SORT, PARTITION, REAL, Sort
from checker.kernel.terms import (
    ONE,
    TRUE,
    ZERO,
    Rational,
    Term,
    join_terms,
    make_bound_variable,
    make_lambda,
    make_number,
    make_op,
    make_zero,
    shift_indices,
)
from checker.logic.destructors import get_body
from checker.logic.traversal import replace_argument

_BINARY_OPERATORS = frozendict(sum="add", prod="mul", greatest="max")  # by the big operator that folds each


def rewrite_scalar(prover: EqualityProver, term: Term) -> Rewrite:
    """Returns the next rewrite of the scalar `term`. Its result is `term` itself if no rule applies."""
    return _apply_operator_rule(prover, term) or prover.simplify_term(term) or Rewrite("", term)


def _apply_operator_rule(prover: EqualityProver, term: Term) -> Rewrite | None:
    """Returns the rewrite of `term` that is specific to its operator, or None if there is none."""
    match get_shape(term):
        case "unfold", _ if term.sort == INT:
            return _rewrite_cast(unfold_redex(term))
        case "div", (dividend, divisor):
            if dividend is ONE:
                return _rewrite_inverse(prover, divisor)
            return Rewrite("div_inverse", dividend * _make_inverse(divisor))
        case "square", (vector,):
            return Rewrite("", make_op("inner", vector, vector))
        case "natural_power" | "integer_power" | "power" as kind, (base, exponent):
            return _rewrite_power(prover, kind, base, exponent)
        case "inner", _:
            return rewrite_inner_product(prover, term)
        case "norm", (vector,):
            return _rewrite_norm(prover, vector)
        case "abs", (operand,):
            return Rewrite("abs_max", make_op("max", operand, -operand))
        case "min", (left, right):
            return Rewrite("min_max", -make_op("max", -left, -right))
        case "max", _:
            return _rewrite_maximum(prover, term)
        case "ceil", (operand,):
            return Rewrite("ceil_floor", -make_op("floor", -operand))
        case "floor", _:
            return _rewrite_floor(prover, term)
        case "sqrt", (radicand,) if (root := normalize_boxed(term)).op == "number":
            boxed_root = box_term(root, REAL)
            is_root = make_op("and", make_op("ge", boxed_root, 0), make_op("eq", boxed_root * boxed_root, radicand))
            return Rewrite(make_application("sqrt_of", prover.prove_valid(is_root)), root)
        case "exp", (operand,) if operand is ZERO:
            return Rewrite("exp_zero", ONE)
        case "log", (operand,) if operand is ONE:
            return Rewrite("log_one", ZERO)
        case "least", (lower, upper, function):
            return Rewrite("least_greatest", -make_op("greatest", lower, upper, make_lambda(-get_body(function), INT)))
        case "sum" | "prod" | "greatest", _:
            return _rewrite_big_operator(prover, term)
        case "mask", (test, value):
            return Rewrite("mask_mul", make_op("if", test, 1, 0) * value)
        case "expectation" | "conditional_expectation", _:
            return _rewrite_expectation(prover, term)
    return None


def _rewrite_power(prover: EqualityProver, kind: str, base: Term, exponent: Term) -> Rewrite | None:
    """Returns the rewrite of `base ^ exponent`, whose shape is `kind`, or None if its exponent is not simpler."""
    if kind == "natural_power":  # only an even power of a norm is not a ring operation
        while is_box(base):
            base = unfold_redex(base)
        (vector,), half = base.args, exponent.data // 2
        return Rewrite(make_application("norm_even", half), make_op("pow", make_op("inner", vector, vector), half))
    normal = normalize_boxed(exponent)
    if kind == "integer_power" and normal.op == "number":
        theorem = "pow_natural"
        if normal.data < 0:
            theorem, base = "pow_negative", _make_inverse(base)
        proof = make_application(theorem, abs(normal.data), prover.prove_equal(exponent, normal, INT))
        return Rewrite(proof, make_op("pow", box_term(base, REAL), abs(normal.data)))
    if kind == "power" and normal.sort == INT:
        integer = box_term(normal, INT)
        proof = make_application("pow_integral", prover.prove_equal(exponent, integer, REAL))
        return Rewrite(proof, make_op("pow", base, integer))
    return None


def _rewrite_norm(prover: EqualityProver, vector: Term) -> Rewrite:
    """Returns the rewrite of the norm of `vector` that extracts its leading coefficient."""
    if not expand_boxed(vector):
        return Rewrite(
            make_application("norm_null", prover.prove_equal(vector, make_zero(vector.sort), vector.sort)), ZERO
        )
    coefficient, monic = _split_leading_coefficient(vector)
    proof = make_application("norm_scaled", prover.prove_equal(vector, make_number(coefficient) * monic, vector.sort))
    return Rewrite(proof, make_op("abs", coefficient) * make_op("norm", monic))


def _rewrite_maximum(prover: EqualityProver, maximum: Term) -> Rewrite:
    """Returns the rewrite that decides `maximum`, or else normalises or swaps its operands."""
    left, right = maximum.args
    difference = match_constant_polynomial(expand_boxed(left - right))
    if difference is None:
        return prover.simplify_term(maximum) or Rewrite("max_comm", make_op("max", right, left))
    theorem, relation, larger = ("max_left", "ge", left) if difference >= 0 else ("max_right", "le", right)
    return Rewrite(
        make_application(theorem, prover.prove_valid(make_op(relation, box_term(left, REAL), right))), larger
    )


def _rewrite_floor(prover: EqualityProver, term: Term) -> Rewrite | None:
    """Returns the rewrite that evaluates `term`, a `floor` or a `whole`, or makes it a `floor`; or else None."""
    (operand,) = term.args
    normal = normalize_boxed(operand)
    if normal.sort == INT or normal.op == "number":
        integer = box_term(normalize_boxed(term), INT)
        lower = box_term(integer, REAL)
        bounds = make_op("and", make_op("le", lower, operand), make_op("lt", operand, lower + 1))
        return Rewrite(make_application("floor_of", prover.prove_valid(bounds)), integer)
    return Rewrite("", make_op("floor", operand)) if term.op == "whole" else None


def _rewrite_cast(integer: Term) -> Rewrite:
    """Returns the rewrite that moves the cast of the term `integer` to its operands."""
    kind, operands = get_shape(integer)
    if kind == "number":
        return Rewrite("cast_numeral", integer)
    if integer.op in CAST_OPERATORS:
        return Rewrite("", integer)
    if kind in BIG_OPERATORS:
        lower, upper, function = operands
        return Rewrite(f"cast_{kind}", make_op(kind, lower, upper, make_lambda(box_term(get_body(function), INT), INT)))
    if kind == "natural_power":
        base, exponent = operands
        return Rewrite("cast_pow", make_op("pow", box_term(base, INT), exponent))
    casts = [box_term(operand, INT) if operand.sort == INT else operand for operand in operands]
    return Rewrite(f"cast_{kind}", casts[0] - casts[1] if kind == "sub" else make_op(kind, *casts))


def _make_inverse(term: Term) -> Term:
    return make_op("div", 1, term)


def _split_leading_coefficient(term: Term) -> tuple[Rational, Term]:
    """Returns the leading coefficient of the non-zero `term`, and the normal form of `term` divided by it."""
    polynomial = expand_boxed(term)
    coefficient = polynomial[max(polynomial, key=get_monomial_key)]
    return coefficient, make_polynomial_term(scale_polynomial(polynomial, 1 / Fraction(coefficient)))


def _is_product(term: Term) -> bool:
    """Returns whether the kernel inverts `term` factor by factor."""
    if term.op != "pow":
        return term.op == "mul"
    base, exponent = term.args
    return is_natural_literal(exponent) and base.op != "norm"


def _rewrite_inverse(prover: EqualityProver, divisor: Term) -> Rewrite:
    """Returns the rewrite of `1 / divisor`. Like the kernel, it splits a product before it expands the factors."""
    kind, operands = get_shape(divisor)
    if _is_product(unboxed := unbox_term(divisor)):
        match kind, operands:
            case "mul", (left, right):
                return Rewrite("inverse_mul", _make_inverse(left) * _make_inverse(right))
            case "natural_power", (base, exponent):
                return Rewrite("inverse_pow", make_op("pow", _make_inverse(base), exponent))
        return prover.replace_operands(_make_inverse(divisor), ONE, unboxed)
    value = match_constant_polynomial(expand_boxed(divisor))
    if value == 0:
        return Rewrite(make_application("inverse_zero", prover.prove_equal(divisor, ZERO, REAL)), ZERO)
    if value is not None:
        inverse = make_number(1 / Fraction(value))
        return Rewrite(make_application("inverse_of", prover.prove_equal(inverse * divisor, ONE, REAL)), inverse)
    coefficient, monic = _split_leading_coefficient(divisor)
    if divisor is monic and kind == "div":
        return Rewrite("inverse_inverse", operands[1])
    product = monic if coefficient == 1 else make_number(coefficient) * monic
    return prover.replace_operands(_make_inverse(divisor), ONE, product)


def _rewrite_big_operator(prover: EqualityProver, term: Term) -> Rewrite | None:
    """Returns the rewrite that normalises the limits of `term`, unrolls a short range or splits a sum; or None."""
    lower, upper, function = term.args
    normal_limits = normalize_boxed(lower), normalize_boxed(upper)
    if (lower, upper) != normal_limits:
        return prover.replace_operands(term, *normal_limits, function)
    last_offset = match_constant_polynomial(expand_boxed(upper - lower))
    if last_offset is not None and last_offset < MAX_UNROLLED_LENGTH and (last_offset >= 0 or term.op != "greatest"):
        return _unroll_range(prover, term, last_offset)
    return _distribute_binder(prover, term, "sum", INT) if term.op == "sum" else None


def _rewrite_expectation(prover: EqualityProver, term: Term) -> Rewrite:
    """Returns the rewrite that normalises the partition of the expectation `term`, or else uses its linearity."""
    *condition, function = term.args
    if condition:
        partition, _ = condition
        if partition.op != "lambda":  # Lean identifies a function with its eta expansion
            variables = [make_bound_variable(index, OUTCOME_SORT) for index in (1, 0)]
            expanded = make_lambda(shift_indices(partition, 2)(*variables), *PARTITION.parameters)
            return Rewrite("", replace_argument(term, 0, expanded))
        normal_condition = list(map(normalize_boxed, condition))
        if condition != normal_condition:
            return prover.replace_operands(term, *normal_condition, function)
        if get_body(partition) is TRUE:
            return Rewrite("mean_trivial", make_op("expectation", function))
    if get_body(function) is ONE:
        return Rewrite("mean_one", ONE)
    return _distribute_binder(prover, term, "mean", OUTCOME_SORT)


def _distribute_binder(prover: EqualityProver, term: Term, theorem_prefix: str, sort: Sort) -> Rewrite:
    """Returns the rewrite that expands or splits the body of the linear binder `term`, whose variable has `sort`."""
    *operands, function = term.args
    body = _separate_constant_factors(get_body(function), sort)
    if function is not make_lambda(body, sort):
        return prover.replace_operands(term, *operands, make_lambda(body, sort))
    kind, parts = get_shape(body)
    binders = [make_op(term.op, *operands, make_lambda(part, sort)) for part in parts]
    if kind == "add":
        return Rewrite(f"{theorem_prefix}_add", make_op("add", *binders))
    return Rewrite(f"{theorem_prefix}_mul", shift_indices(parts[0], -1) * binders[1])


def _unroll_range(prover: EqualityProver, term: Term, last_offset: Rational) -> Rewrite:
    """Returns the rewrite that splits off the last value of the big operator `term`. `last_offset` is upper - lower."""
    lower, upper, function = term.args
    if last_offset < 0:
        proof = make_application(f"{term.op}_empty", prover.prove_valid(make_op("lt", upper, lower)))
        return Rewrite(proof, ZERO if term.op == "sum" else ONE)
    last_value = apply_to_boxed(function, upper)
    if last_offset == 0 and term.op == "greatest":
        return Rewrite(make_application("greatest_single", prover.prove_equal(lower, upper, INT)), last_value)
    result = make_op(
        _BINARY_OPERATORS[term.op], make_op(term.op, lower, upper - 1, function), box_term(last_value, REAL)
    )
    return Rewrite(make_application(f"{term.op}_last", prover.prove_valid(make_op("le", lower, upper))), result)


def _separate_constant_factors(summand: Term, sort: Sort) -> Term:
    """Returns `summand` as monomials: the factors without the bound variable, of this `sort`, times the others."""
    polynomial = expand_boxed(summand)
    products = []
    for monomial in sorted(polynomial, key=get_monomial_key):
        constants = [atom for atom in monomial if (0, sort) not in atom.loose]
        if polynomial[monomial] != 1:
            constants.insert(0, make_number(polynomial[monomial]))
        dependent = join_terms("mul", [atom for atom in monomial if (0, sort) in atom.loose], ONE)
        products.append(join_terms("mul", constants, ONE) * dependent if constants else dependent)
    return join_terms("add", products, ZERO * ONE)
