"""The axioms. Each schema returns a formula that is true of its arguments; `make_term` checks their sorts.

The argument of `_register_axiom` is the name in certificates. Certificates also depend on the order of each formula's
parts, so neither may change.
"""

from collections.abc import Callable
from fractions import Fraction
from math import factorial

from checker.kernel.derivatives import VARIABLE, Derivative, differentiate_term, make_inverse_equations, multiply_slope
from checker.kernel.errors import RuleError
from checker.kernel.sorts import (
    BOOL,
    INT,
    OUTCOME_SORT,
    REAL,
    SCALARS,
    VECTOR,
    Arrow,
    Sort,
    get_spaces,
    is_matrix,
    make_vector_sort,
)
from checker.kernel.terms import (
    INDEX,
    ONE,
    TRUE,
    ZERO_VECTOR,
    Term,
    join_terms,
    make_between,
    make_bound_variable,
    make_identity,
    make_lambda,
    make_op,
    make_term,
    make_zero,
)

TAYLOR_DEGREE_LIMIT = 64

type AxiomSchema = Callable[..., Term]
AXIOMS: dict[str, AxiomSchema] = {}
_OUTCOMES = tuple(make_bound_variable(index, OUTCOME_SORT) for index in range(3))  # by de Bruijn index


def _register_axiom(name: str) -> Callable[[AxiomSchema], AxiomSchema]:
    """Returns a decorator that adds a schema to `AXIOMS` under `name`."""
    return lambda schema: AXIOMS.setdefault(name, schema)


def _make_implication(premise: Term, conclusion: Term) -> Term:
    return make_op("implies", premise, conclusion)


def _quantify(op: str, body: Term, *sorts: Sort) -> Term:
    """Returns `body` under one quantifier `op` for each of `sorts`, the first outermost."""
    for sort in reversed(sorts):
        body = make_op(op, make_lambda(body, sort))
    return body


# Logic


@_register_axiom("congruence")
def _make_congruence_axiom(left: Term, right: Term, context: Term) -> Term:
    """Returns: left = right implies context(left) = context(right); for a predicate, one implies the other."""
    at_left, at_right = context(left), context(right)
    conclusion = make_op("implies" if at_left.sort == BOOL else "eq", at_left, at_right)
    return _make_implication(make_op("eq", left, right), conclusion)


@_register_axiom("induction")
def _make_induction_axiom(start: Term, claim: Term) -> Term:
    """Returns: claim(start), and claim(k) implies claim(k + 1) for all k >= start, give claim(k) for all k >= start."""
    if start.sort != INT:
        raise RuleError("induction", "a start of sort int", start.sort)
    is_in_range = make_op("ge", INDEX, start)
    step = _make_implication(make_op("and", is_in_range, claim(INDEX)), claim(INDEX + 1))
    premise = make_op("and", claim(start), _quantify("forall", step, INT))
    conclusion = _quantify("forall", _make_implication(is_in_range, claim(INDEX)), INT)
    return _make_implication(premise, conclusion)


@_register_axiom("conditional")
def _make_conditional_axiom(test: Term, if_true: Term, if_false: Term) -> Term:
    """Returns: `if test then if_true else if_false` is if_true where test holds, and if_false elsewhere."""
    value = make_op("if", test, if_true, if_false)
    true_case = make_op("and", test, make_op("eq", value, if_true))
    false_case = make_op("and", make_op("not", test), make_op("eq", value, if_false))
    return make_op("or", true_case, false_case)


# Scalars


@_register_axiom("trichotomy")
def _make_trichotomy_axiom(value: Term) -> Term:
    """Returns: value > 0 or value < 0 or value = 0."""
    return make_op("or", make_op("gt", value, 0), make_op("lt", value, 0), make_op("eq", value, 0))


@_register_axiom("discrete")
def _make_discreteness_axiom(integer: Term) -> Term:
    """Returns: integer <= 0 or integer >= 1."""
    if integer.sort != INT:
        raise RuleError("discrete", "a term of sort int", integer.sort)
    return make_op("or", make_op("le", integer, 0), make_op("ge", integer, 1))


@_register_axiom("floor")
def _make_floor_axiom(value: Term) -> Term:
    """Returns: floor(value) <= value < floor(value) + 1."""
    floor = make_op("floor", value)
    return make_op("and", make_op("le", floor, value), make_op("lt", value, floor + 1))


@_register_axiom("inverse")
def _make_inverse_axiom(value: Term) -> Term:
    """Returns: value != 0 implies value (1/value) = 1."""
    return _make_implication(make_op("ne", value, 0), make_op("eq", value * make_op("div", 1, value), 1))


@_register_axiom("square_root")
def _make_square_root_axiom(radicand: Term) -> Term:
    """Returns: radicand >= 0 implies sqrt(radicand) >= 0 and sqrt(radicand)^2 = radicand."""
    root = make_op("sqrt", radicand)
    conclusion = make_op("and", make_op("ge", root, 0), make_op("eq", root * root, radicand))
    return _make_implication(make_op("ge", radicand, 0), conclusion)


@_register_axiom("maximum")
def _make_maximum_axiom(left: Term, right: Term) -> Term:
    """Returns: max(left, right) is at least both, and is one of them."""
    maximum = make_op("max", left, right)
    is_attained = make_op("or", make_op("eq", maximum, left), make_op("eq", maximum, right))
    return make_op("and", make_op("ge", maximum, left), make_op("ge", maximum, right), is_attained)


# Vectors and matrices


@_register_axiom("norm")
def _make_norm_axiom(vector: Term) -> Term:
    """Returns: ||vector|| >= 0 and ||vector||^2 = <vector, vector>."""
    norm = make_op("norm", vector)
    return make_op("and", make_op("ge", norm, 0), make_op("eq", norm * norm, make_op("inner", vector, vector)))


@_register_axiom("definite")
def _make_definiteness_axiom(vector: Term) -> Term:
    """Returns: vector = 0 or <vector, vector> > 0."""
    return make_op(
        "or", make_op("eq", vector, make_zero(vector.sort)), make_op("gt", make_op("inner", vector, vector), 0)
    )


@_register_axiom("dimension")
def _make_dimension_axiom() -> Term:
    """Returns: some vector is not 0."""
    return _quantify("exists", make_op("ne", make_bound_variable(0, VECTOR), ZERO_VECTOR), VECTOR)


@_register_axiom("extensional")
def _make_extensionality_axiom(matrix: Term) -> Term:
    """Returns: matrix = 0, or matrix v != 0 for some vector v."""
    _, vector = _get_domain(matrix)
    has_nonzero_image = _quantify("exists", make_op("ne", matrix * vector, matrix * vector * 0), vector.sort)
    return make_op("or", make_op("eq", matrix, make_zero(matrix.sort)), has_nonzero_image)


def _get_domain(matrix: Term) -> tuple[str | None, Term]:
    """Returns the column space of `matrix`, as the data of an operator, and a bound variable of that space."""
    if not is_matrix(matrix.sort):
        raise RuleError("axiom", "a matrix", matrix.sort)
    space = get_spaces(matrix.sort)[1]
    return space or None, make_bound_variable(0, make_vector_sort(space))


@_register_axiom("inverse_unique")
def _make_unique_inverse_axiom(matrix: Term, candidate: Term) -> Term:
    """Returns: a two-sided inverse `candidate` of matrix is inverse(matrix)."""
    is_unique = make_op("eq", make_op("inverse", matrix), candidate)
    return _make_implication(make_inverse_equations(matrix, candidate), is_unique)


@_register_axiom("coordinates")
def _make_coordinates_axiom(dimension: Term, matrix: Term) -> Term:
    """Returns: if the domain of matrix has this dimension, that is positive, and its basis is orthonormal and spans."""
    space, _ = _get_domain(matrix)
    other = make_bound_variable(1, INT)
    unit, other_unit = make_term("basis", (INDEX,), space), make_term("basis", (other,), space)
    are_in_range = make_op("and", make_between(ONE, other, dimension), make_between(ONE, INDEX, dimension))
    has_product = make_op("eq", make_op("inner", other_unit, unit), make_op("if", make_op("eq", other, INDEX), 1, 0))
    is_orthonormal = _quantify("forall", _make_implication(are_in_range, has_product), INT, INT)
    projection = make_op("sum", 1, dimension, make_lambda(make_op("outer", unit, unit), INT))
    is_complete = make_op("eq", make_identity(space or ""), projection)
    conclusion = make_op("and", make_op("ge", dimension, 1), is_orthonormal, is_complete)
    return _make_implication(make_term("has_dimension", (dimension,), space), conclusion)


@_register_axiom("nonsingular")
def _make_nonsingularity_axiom(dimension: Term, matrix: Term) -> Term:
    """Returns: in finite dimension, the square matrix is invertible, or maps some non-zero vector to 0."""
    space, vector = _get_domain(matrix)
    is_null = make_op("and", make_op("ne", vector, vector * 0), make_op("eq", matrix * vector, vector * 0))
    is_invertible = make_inverse_equations(matrix, make_op("inverse", matrix))
    conclusion = make_op("or", is_invertible, _quantify("exists", is_null, vector.sort))
    return _make_implication(make_term("has_dimension", (dimension,), space), conclusion)


@_register_axiom("rayleigh")
def _make_rayleigh_axiom(dimension: Term, matrix: Term) -> Term:
    """Returns: in finite dimension, <v, matrix v> <= rayleigh(matrix) <v, v>, with equality at some unit vector."""
    space, vector = _get_domain(matrix)
    maximum, square = make_op("rayleigh", matrix), make_op("inner", vector, vector)
    form = make_op("inner", vector, matrix * vector)
    is_bound = _quantify("forall", make_op("le", form, maximum * square), vector.sort)
    is_maximiser = make_op("and", make_op("eq", square, 1), make_op("eq", form, maximum))
    conclusion = make_op("and", is_bound, _quantify("exists", is_maximiser, vector.sort))
    return _make_implication(make_term("has_dimension", (dimension,), space), conclusion)


# Big operators


@_register_axiom("greatest_bounds")
def _make_greatest_bounds_axiom(lower: Term, upper: Term, function: Term) -> Term:
    """Returns: the maximum of function over lower..upper is at least each of its values there."""
    is_bounded = make_op("le", function(INDEX), make_op("greatest", lower, upper, function))
    return _quantify("forall", _make_implication(make_between(lower, INDEX, upper), is_bounded), INT)


@_register_axiom("greatest_attained")
def _make_greatest_attained_axiom(lower: Term, upper: Term, function: Term) -> Term:
    """Returns: lower <= upper implies that the maximum of function over lower..upper is one of its values there."""
    is_maximum = make_op("eq", function(INDEX), make_op("greatest", lower, upper, function))
    is_attained = _quantify("exists", make_op("and", make_between(lower, INDEX, upper), is_maximum), INT)
    return _make_implication(make_op("le", lower, upper), is_attained)


@_register_axiom("sum_empty")
def _make_empty_sum_axiom(lower: Term, upper: Term, function: Term) -> Term:
    """Returns: upper < lower implies that the sum of function over lower..upper is 0."""
    total = make_op("sum", lower, upper, function)
    return _make_implication(make_op("lt", upper, lower), make_op("eq", total, make_zero(total.sort)))


@_register_axiom("sum_last")
def _make_last_summand_axiom(lower: Term, upper: Term, function: Term) -> Term:
    """Returns: lower <= upper implies that the sum up to upper is the sum up to upper - 1, plus function(upper)."""
    unfolded = make_op("sum", lower, upper - 1, function) + function(upper)
    conclusion = make_op("eq", make_op("sum", lower, upper, function), unfolded)
    return _make_implication(make_op("le", lower, upper), conclusion)


@_register_axiom("prod_empty")
def _make_empty_product_axiom(lower: Term, upper: Term, function: Term) -> Term:
    """Returns: upper < lower implies that the product of function over lower..upper is 1."""
    return _make_implication(make_op("lt", upper, lower), make_op("eq", make_op("prod", lower, upper, function), 1))


@_register_axiom("prod_last")
def _make_last_factor_axiom(lower: Term, upper: Term, function: Term) -> Term:
    """Returns: lower <= upper implies that the product up to upper is that up to upper - 1, times function(upper)."""
    unfolded = make_op("prod", lower, upper - 1, function) * function(upper)
    conclusion = make_op("eq", make_op("prod", lower, upper, function), unfolded)
    return _make_implication(make_op("le", lower, upper), conclusion)


# Powers, exp and log


@_register_axiom("power_next")
def _make_next_power_axiom(base: Term, exponent: Term) -> Term:
    """Returns: exponent >= 0 or base != 0 implies base^(exponent + 1) = base base^exponent."""
    if exponent.sort != INT:
        raise RuleError("power_next", "an exponent of sort int", exponent.sort)
    is_defined = make_op("or", make_op("ge", exponent, 0), make_op("ne", base, 0))
    conclusion = make_op("eq", make_op("pow", base, exponent + 1), base * make_op("pow", base, exponent))
    return _make_implication(is_defined, conclusion)


@_register_axiom("power_real")
def _make_real_power_axiom(base: Term, exponent: Term) -> Term:
    """Returns: base > 0 implies base^exponent = exp(exponent log(base))."""
    conclusion = make_op("eq", make_op("pow", base, exponent), make_op("exp", exponent * make_op("log", base)))
    return _make_implication(make_op("gt", base, 0), conclusion)


@_register_axiom("power_zero")
def _make_zero_base_axiom(base: Term, exponent: Term) -> Term:
    """Returns: base = 0 and exponent > 0 implies base^exponent = 0."""
    premise = make_op("and", make_op("eq", base, 0), make_op("gt", exponent, 0))
    return _make_implication(premise, make_op("eq", make_op("pow", base, exponent), 0))


@_register_axiom("exp_add")
def _make_exp_addition_axiom(left: Term, right: Term) -> Term:
    """Returns: exp(left + right) = exp(left) exp(right)."""
    return make_op("eq", make_op("exp", left + right), make_op("exp", left) * make_op("exp", right))


@_register_axiom("exp_taylor")
def _make_exp_taylor_axiom(value: Term, degree: Term) -> Term:
    """Returns: exp(value) is at least its Taylor polynomial of the odd literal degree."""
    if degree.data not in range(1, TAYLOR_DEGREE_LIMIT, 2):
        raise RuleError("exp_taylor", f"an odd literal degree below {TAYLOR_DEGREE_LIMIT}", degree)
    series = [make_op("pow", value, index) * Fraction(1, factorial(index)) for index in range(degree.data + 1)]
    return make_op("ge", make_op("exp", value), make_op("add", *series))


@_register_axiom("logarithm")
def _make_logarithm_axiom(value: Term) -> Term:
    """Returns: value > 0 implies exp(log(value)) = value."""
    return _make_implication(make_op("gt", value, 0), make_op("eq", make_op("exp", make_op("log", value)), value))


# Probability


def state_equivalence(partition: Term) -> Term:
    """Returns that the closed relation `partition` on outcomes is reflexive, and that related outcomes share a cell."""
    third, second, first = _OUTCOMES
    premise = make_op("and", partition(first, second), partition(first, third))
    is_euclidean = _quantify("forall", _make_implication(premise, partition(second, third)), *[OUTCOME_SORT] * 3)
    return make_op("and", _quantify("forall", partition(third, third), OUTCOME_SORT), is_euclidean)


def _make_cell_mean(partition: Term, outcome: Term, function: Term) -> Term:
    """Returns the mean of the closed `function` over the cell of `outcome` in `partition`."""
    return make_op("conditional_expectation", partition, outcome, make_lambda(function(_OUTCOMES[0]), OUTCOME_SORT))


@_register_axiom("expectation_sign")
def _make_expectation_sign_axiom(partition: Term, outcome: Term, function: Term) -> Term:
    """Returns: function >= 0 on the cell of outcome implies that its mean there is >= 0; and likewise with >."""
    laws = []
    for op in ("ge", "gt"):
        has_sign = _make_implication(partition(outcome, _OUTCOMES[0]), make_op(op, function(_OUTCOMES[0]), 0))
        conclusion = make_op(op, _make_cell_mean(partition, outcome, function), 0)
        laws.append(_make_implication(_quantify("forall", has_sign, OUTCOME_SORT), conclusion))
    return _make_implication(state_equivalence(partition), make_op("and", *laws))


@_register_axiom("expectation_measurable")
def _make_measurable_mean_axiom(partition: Term, first: Term, second: Term, function: Term) -> Term:
    """Returns: if the outcomes first and second share a cell, the means of function over their cells are equal."""
    means = [_make_cell_mean(partition, outcome, function) for outcome in (first, second)]
    premise = make_op("and", state_equivalence(partition), partition(first, second))
    return _make_implication(premise, make_op("eq", *means))


@_register_axiom("tower")
def _make_tower_axiom(coarse: Term, fine: Term, outcome: Term, function: Term) -> Term:
    """Returns: if each cell of fine lies in a cell of coarse, E[E[function | fine] | coarse] = E[function | coarse]."""
    second, first, _ = _OUTCOMES
    is_finer = _quantify("forall", _make_implication(fine(first, second), coarse(first, second)), *[OUTCOME_SORT] * 2)
    inner_mean = make_lambda(_make_cell_mean(fine, second, function), OUTCOME_SORT)
    means = [_make_cell_mean(coarse, outcome, integrand) for integrand in (inner_mean, function)]
    premise = make_op("and", state_equivalence(coarse), state_equivalence(fine), is_finer)
    return _make_implication(premise, make_op("eq", *means))


@_register_axiom("null_set")
def _make_null_set_axiom(function: Term) -> Term:
    """Returns: function >= 0 with mean 0 is 0 everywhere. That discards a null set: see `Proof.fixed_symbols`."""
    value = function(_OUTCOMES[0])
    is_nonnegative, is_zero = (_quantify("forall", make_op(op, value, 0), OUTCOME_SORT) for op in ("ge", "eq"))
    has_no_mass = make_op("le", make_op("expectation", make_lambda(value, OUTCOME_SORT)), 0)
    return _make_implication(make_op("and", is_nonnegative, has_no_mass), is_zero)


# Calculus


@_register_axiom("quadratic_remainder")
def _make_remainder_axiom(function: Term, derivative: Term, constant: Term) -> Term:
    """Returns: function has this derivative if each of its tangents errs by at most constant ||y - x||^2."""
    conclusion = make_op("has_derivative", function, derivative)
    assert isinstance(function.sort, Arrow)
    point, other = (make_bound_variable(index, *function.sort.parameters) for index in (1, 0))
    error = function(other) - function(point) - multiply_slope(derivative(point), other - point)
    is_small = make_op("le", make_op("abs", error), constant * multiply_slope(other - point, other - point))
    return _make_implication(_quantify("forall", is_small, point.sort, point.sort), conclusion)


@_register_axiom("mean_value")
def _make_mean_value_axiom(lower: Term, upper: Term, function: Term) -> Term:
    """Returns the mean value theorem for the lambda `function`, with the derivative that the kernel computes."""
    if function.op != "lambda" or function.data.sorts != (REAL,) or function.args[0].sort not in SCALARS:
        raise RuleError("mean_value", "a lambda from one real to a scalar", function)
    return state_mean_value_theorem(lower, upper, function, differentiate_term(function.args[0]))


def state_mean_value_theorem(lower: Term, upper: Term, function: Term, derivative: Derivative) -> Term:
    """Returns: function(upper) - function(lower) = (upper - lower) derivative(t) for some t strictly between them.

    The premises are lower < upper, and that the conditions of `derivative` hold on the whole closed interval.
    """
    slope, conditions = derivative
    is_differentiable = _make_implication(make_between(lower, VARIABLE, upper), join_terms("and", conditions, TRUE))
    premise = make_op("and", make_op("lt", lower, upper), _quantify("forall", is_differentiable, REAL))
    has_mean_slope = make_op("eq", function(upper) - function(lower), (upper - lower) * slope)
    is_witness = make_op("and", make_op("lt", lower, VARIABLE), make_op("lt", VARIABLE, upper), has_mean_slope)
    return _make_implication(premise, _quantify("exists", is_witness, REAL))
