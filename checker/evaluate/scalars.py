"""Arithmetic and logic on values that are either concrete, or symbolic: kernel terms in unknown scalars."""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from checker.evaluate import reals
from checker.evaluate.reals import Number, Real
from checker.kernel.normal import expand_term
from checker.kernel.operators import RELATIONS
from checker.kernel.sorts import BOOL, INT
from checker.kernel.terms import FALSE, TRUE, Term, check_bit_length, join_terms, make_term

type Scalar = Number | Term
type Truth = bool | Term
NATURAL_PREFIX = "?natural"  # of the name of an unknown that is bound with the guard `>= 0`

_RELATION_TESTS = frozendict({relation: getattr(operator, relation) for relation in RELATIONS})
SCALAR_FUNCTIONS: frozendict[str, Callable[..., Number]] = frozendict(
    {
        "sqrt": reals.compute_sqrt,
        "exp": reals.compute_exp,
        "log": reals.compute_log,
        "pow": reals.compute_power,
        "floor": reals.compute_floor,
        "ceil": lambda value: -reals.compute_floor(-1 * value),
        "abs": lambda value: reals.compute_sign(value) * value,
        "min": lambda left, right: left if compare_scalars("le", left, right) else right,
        "max": lambda left, right: left if compare_scalars("ge", left, right) else right,
    }
)


def make_value_term(value: Scalar | Truth) -> Term:
    """Returns the kernel term of a concrete or symbolic `value`."""
    if isinstance(value, Term):
        return value
    if isinstance(value, bool):
        return TRUE if value else FALSE
    return reals.make_real_term(value)


def add_scalars(summands: Iterable[Scalar]) -> Scalar:
    """Returns the sum of `summands`, in which the concrete ones are added up."""
    concrete: Number = 0
    symbolic = []
    for summand in summands:
        if isinstance(summand, Term):
            symbolic.append(summand)
        elif summand:
            concrete = concrete + summand if concrete else summand
    if not symbolic:
        return concrete if isinstance(concrete, Real) else check_bit_length(concrete)
    if concrete:
        symbolic.append(make_value_term(concrete))
    return join_terms("add", symbolic, symbolic[0])


def multiply_scalars(left: Scalar, right: Scalar) -> Scalar:
    """Returns `left * right`. A concrete factor 0 or 1 is simplified away."""
    if not isinstance(left, Term) and not isinstance(right, Term):
        product = left * right
        return product if isinstance(product, Real) else check_bit_length(product)
    factor, symbolic = (right, left) if isinstance(left, Term) else (left, right)
    if factor == 1:
        return symbolic
    if factor == 0:
        return 0
    return make_term("mul", (make_value_term(factor), make_value_term(symbolic)))


def subtract_scalars(left: Scalar, right: Scalar) -> Scalar:
    return add_scalars([left, multiply_scalars(-1, right)])


def divide_scalars(dividend: Scalar, divisor: Scalar) -> Scalar:
    """Returns `dividend / divisor`, where division by 0 gives 0, as in the kernel."""
    if isinstance(divisor, Term):
        return make_term("div", (make_value_term(dividend), divisor))
    return multiply_scalars(dividend, reals.compute_inverse(divisor))


def apply_scalar_function(op: str, *arguments: Scalar) -> Scalar:
    """Returns the value at `arguments` of `op`, which is a key of `SCALAR_FUNCTIONS`."""
    if any(isinstance(argument, Term) for argument in arguments):
        return make_term(op, tuple(map(make_value_term, arguments)))
    return SCALAR_FUNCTIONS[op](*arguments)


def compare_scalars(relation: str, left: Scalar, right: Scalar) -> Truth:
    """Returns whether `relation` holds between `left` and `right`, or that formula if it depends on unknowns."""
    test = _RELATION_TESTS[relation]
    if not isinstance(left, Term) and not isinstance(right, Term):
        if isinstance(left, Real) or isinstance(right, Real):
            return bool(test(reals.compute_sign(left + -1 * right), 0))
        return bool(test(left, right))
    left_term, right_term = make_value_term(left), make_value_term(right)
    if left_term is right_term:
        return bool(test(0, 0))
    if left_term.sort == right_term.sort == INT:
        outcomes = {bool(test(possible_sign, 0)) for possible_sign in _get_possible_signs(left_term - right_term)}
        if len(outcomes) == 1:
            return outcomes.pop()
    return make_term(relation, (left_term, right_term))


def _get_possible_signs(integer: Term) -> set[int]:
    """Returns a superset of the signs that the term `integer` takes."""
    polynomial = expand_term(integer)
    if all(
        atom.op == "symbol" and atom.name.startswith(NATURAL_PREFIX) for monomial in polynomial for atom in monomial
    ):
        # Over natural unknowns, the value leaves the constant term only in the directions of the other coefficients.
        signs = {reals.compute_sign(coefficient) for coefficient in (polynomial.get((), 0), *polynomial.values())}
        if not {-1, 1} <= signs:
            return signs
    return {-1, 0, 1}


def negate_truth(truth: Truth) -> Truth:
    """Returns the negation of `truth`, without a double `not`."""
    if isinstance(truth, Term):
        return truth.args[0] if truth.op == "not" else make_term("not", (truth,))
    return not truth


def combine_truths(is_conjunction: bool, truths: Iterable[Truth]) -> Truth:
    """Returns the conjunction or disjunction of `truths`, which it consumes only up to one that decides it."""
    symbolic = []
    for truth in truths:
        if isinstance(truth, Term):
            symbolic.append(truth)
        elif truth != is_conjunction:
            return truth
    if not symbolic:
        return is_conjunction
    return join_terms("and" if is_conjunction else "or", list(dict.fromkeys(symbolic)), TRUE)


def map_entries(operation: Callable[..., Any], *values: Any) -> Any:
    """Returns `operation` of the scalar `values`, or of corresponding entries of vectors or matrices (tuples)."""
    if isinstance(values[0], tuple):
        return tuple([map_entries(operation, *components) for components in zip(*values, strict=True)])
    return operation(*values)


def get_entries(value: Any) -> list[Scalar]:
    """Returns the scalars of `value`, which is a scalar, a vector or a matrix, in row-major order."""
    if isinstance(value, tuple):
        return [entry for component in value for entry in get_entries(component)]
    return [value]


def select_branch(test: Truth, if_true: Callable[[], Any], if_false: Callable[[], Any]) -> Any:
    """Returns `if_true()` or `if_false()`, as `test` says. A symbolic `test` gives a conditional over both."""
    if not isinstance(test, Term):
        return if_true() if test else if_false()
    true_value, false_value = if_true(), if_false()
    if isinstance(true_value, bool) or (isinstance(true_value, Term) and true_value.sort == BOOL):
        true_case = combine_truths(True, [test, true_value])
        false_case = combine_truths(True, [negate_truth(test), false_value])
        return combine_truths(False, [true_case, false_case])

    def select_entry(true_entry: Scalar, false_entry: Scalar) -> Scalar:
        if true_entry == false_entry:
            return true_entry
        return make_term("if", (test, make_value_term(true_entry), make_value_term(false_entry)))

    return map_entries(select_entry, true_value, false_value)


def compute_dot_product(left: Iterable[Scalar], right: Iterable[Scalar]) -> Scalar:
    return add_scalars(map(multiply_scalars, left, right, strict=False))
