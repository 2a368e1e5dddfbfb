"""Side conditions: when a term, as written, is defined. `operators.py` assigns a rule to each operator."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache

from checker.kernel.errors import RuleError, SizeLimitError
from checker.kernel.operators import OPERATORS, SideConditionRule, is_natural_literal
from checker.kernel.sorts import INT, NAT, OUTCOME_SORT, Arrow
from checker.kernel.terms import (
    INDEX,
    TRUE,
    Term,
    apply_lambda,
    join_terms,
    make_between,
    make_bound_variable,
    make_op,
    make_term,
    shift_indices,
)
from checker.kernel.work_limit import limit_work

MAX_CONDITIONS = 5000
MAX_LITERAL_DEPTH = 3  # of an exponent such as -(1/2), whose conditions are stated without the exponent


def get_side_conditions(term: Term, strict_powers: bool = False) -> tuple[Term, ...]:
    """Returns the formulas that hold together exactly when `term` is defined, innermost first.

    With `strict_powers`, as in format 1 certificates, a power with a non-integer exponent needs a positive base.
    """
    return _collect_conditions(term, strict_powers)


@cache
@limit_work
def _collect_conditions(term: Term, strict_powers: bool) -> tuple[Term, ...]:
    """Returns the distinct side conditions of `term`. Raises `SizeLimitError` above `MAX_CONDITIONS`."""
    formulas = tuple(dict.fromkeys(_apply_rule(term, strict_powers)))
    if len(formulas) > MAX_CONDITIONS:
        raise SizeLimitError(f"a formula has more than {MAX_CONDITIONS} side conditions")
    return formulas


def _apply_rule(term: Term, strict_powers: bool) -> list[Term]:
    """Returns the side conditions of `term`, by the rule of its operator. They may repeat."""
    rule, args = OPERATORS[term.op].side_condition_rule, term.args
    match rule:
        case SideConditionRule.DEFERRED:
            return []
        case SideConditionRule.STATED:
            return [*_collect_conditions(args[1], strict_powers), args[0]]
        case SideConditionRule.SHORT_CIRCUIT:
            return _get_short_circuit_conditions(term, strict_powers)
        case SideConditionRule.SELECTED_BRANCH:
            test, *branches = args
            formulas = list(_collect_conditions(test, strict_powers))
            for guard, branch in zip((test, make_op("not", test)), branches, strict=False):
                formulas += _get_guarded_conditions(guard, branch, strict_powers)
            return formulas
        case SideConditionRule.QUANTIFIED_BODY:
            [function] = args
            return _quantify_conditions(function, _collect_conditions(function.args[0], strict_powers))
    operand_conditions = [formula for operand in args for formula in _collect_conditions(operand, strict_powers)]
    return [*operand_conditions, *_get_domain_conditions(rule, args, strict_powers)]


def _get_domain_conditions(rule: SideConditionRule, args: tuple[Term, ...], strict_powers: bool) -> list[Term]:
    """Returns what `rule` requires of the operands `args`, beyond that they are defined."""
    match rule:
        case SideConditionRule.TOTAL:
            return []
        case SideConditionRule.NONZERO_DIVISOR:
            _, divisor = args
            if divisor.op == "number" and divisor.data != 0:
                return []
            return [make_op("ne", divisor, 0)]
        case SideConditionRule.NONNEGATIVE_OPERAND:
            return [make_op("ge", args[0], 0)]
        case SideConditionRule.POSITIVE_OPERAND:
            return [make_op("gt", args[0], 0)]
        case SideConditionRule.INTEGER_OPERAND:
            return [_make_integrality_condition(args[0])]
        case SideConditionRule.POWER:
            base, exponent = args
            return _get_power_conditions(base, exponent, strict_powers)
        case SideConditionRule.APPLICATION:
            return _get_application_conditions(args[0], args[1:], strict_powers)
        case SideConditionRule.RANGE:
            lower, upper, function = args
            return _get_range_conditions(lower, upper, function, strict_powers)
        case SideConditionRule.EVERY_OUTCOME:
            outcome = make_bound_variable(0, OUTCOME_SORT)
            parts = [shift_indices(args[0], 1)(outcome, outcome)] if len(args) > 1 else []
            parts.append(args[-1].args[0])
            formulas = [formula for part in parts for formula in _collect_conditions(part, strict_powers)]
            return _quantify_conditions(args[-1], formulas)
        case SideConditionRule.TANGENT:
            return _get_application_conditions(args[0], args[2:], strict_powers)
        case SideConditionRule.DERIVATIVE:
            return [*_get_application_conditions(args[0], args[1:], strict_powers), make_term("differentiable", args)]
        case SideConditionRule.NONEMPTY_RANGE:
            lower, upper, function = args
            return [make_op("le", lower, upper), *_get_range_conditions(lower, upper, function, strict_powers)]
    raise RuleError("side conditions", "a known side-condition rule", rule)


def _get_short_circuit_conditions(formula: Term, strict_powers: bool) -> list[Term]:
    """Returns that each operand of `formula` (`and`, `or` or `implies`) is defined unless earlier ones decide it."""
    result = list(_collect_conditions(formula.args[0], strict_powers))
    for index, operand in enumerate(formula.args[1:], 1):
        if _collect_conditions(operand, strict_powers):
            if formula.op == "or":
                guard = make_op("not", join_terms("or", formula.args[:index], TRUE))
            else:
                guard = join_terms("and", formula.args[:index], TRUE)
            result += _get_guarded_conditions(guard, operand, strict_powers)
    return result


def _get_guarded_conditions(guard: Term, term: Term, strict_powers: bool) -> list[Term]:
    """Returns that `term` is defined wherever `guard` holds."""
    return [make_op("implies", guard, formula) for formula in _collect_conditions(term, strict_powers)]


def _quantify_conditions(function: Term, formulas: Sequence[Term]) -> list[Term]:
    """Returns each of `formulas` for all values of the parameter of the lambda `function`, which they refer to."""
    return [make_op("forall", make_term("lambda", (formula,), function.data)) for formula in formulas]


def _get_range_conditions(lower: Term, upper: Term, function: Term, strict_powers: bool) -> list[Term]:
    """Returns that the body of the lambda `function` is defined at each index from `lower` to `upper`."""
    is_in_range = make_between(shift_indices(lower, 1), INDEX, shift_indices(upper, 1))
    return _quantify_conditions(function, _get_guarded_conditions(is_in_range, function.args[0], strict_powers))


def _get_application_conditions(function: Term, arguments: tuple[Term, ...], strict_powers: bool) -> list[Term]:
    """Returns that no `nat` parameter of `function` is negative, and that a lambda is defined at `arguments`."""
    assert isinstance(function.sort, Arrow)
    index_conditions = [
        make_op("ge", argument, 0)
        for argument, parameter in zip(arguments, function.sort.parameters, strict=True)
        if parameter == NAT and not is_natural_literal(argument)
    ]
    if function.op != "lambda":
        return index_conditions
    return [*index_conditions, *_collect_conditions(apply_lambda(function, *arguments), strict_powers)]


def _get_power_conditions(base: Term, exponent: Term, strict_powers: bool) -> list[Term]:
    """Returns that `exponent` is an integer if `base` is negative, and is not negative if `base` is 0."""
    if is_natural_literal(exponent):
        return []
    has_no_pole = make_op("or", make_op("ge", exponent, 0), make_op("ne", base, 0))
    if exponent.sort == INT:
        return [has_no_pole]
    is_integer = _make_integrality_condition(exponent)
    if strict_powers:
        return [make_op("or", make_op("gt", base, 0), make_op("and", is_integer, has_no_pole))]
    value = _match_rational_literal(exponent)
    if value is not None and value.denominator > 1:
        return [make_op("ge" if value > 0 else "gt", base, 0)]
    return [make_op("or", make_op("ge", base, 0), is_integer), has_no_pole]


def _make_integrality_condition(term: Term) -> Term:
    return make_op("eq", make_op("floor", term), term)


def _match_rational_literal(term: Term) -> Fraction | None:
    """Returns the value of `term` if it is a number, or a negation or quotient of such literals; otherwise None."""
    if term.op == "number":
        return Fraction(term.data)
    if term.op not in ("neg", "div") or term.depth > MAX_LITERAL_DEPTH:
        return None
    match [_match_rational_literal(operand) for operand in term.args]:
        case [Fraction() as value]:
            return -value
        case [Fraction() as numerator, Fraction() as denominator] if denominator:
            return numerator / denominator
    return None
