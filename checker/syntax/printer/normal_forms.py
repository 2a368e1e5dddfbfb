"""Rewrites normal forms into conventional notation, for printing only."""

from collections import Counter
from fractions import Fraction
from functools import cache

from checker.kernel.normal import normalize_term
from checker.kernel.operators import LINEAR_BINDERS
from checker.kernel.sorts import BOOL, INT, OUTCOME_SORT, SCALARS, get_spaces
from checker.kernel.terms import (
    ONE,
    ZERO,
    Signature,
    Term,
    apply_lambda,
    iter_subterms,
    join_terms,
    make_bound_variable,
    make_number,
    make_op,
    make_zero,
    shift_indices,
)
from checker.logic.destructors import get_conjuncts, get_operands
from checker.logic.traversal import map_arguments, replace_arguments

# These never occur in a normal form.
_ELIMINATED_OPERATORS = ("neg", "lt", "le", "implies", "iff", "abs", "min", "mask", "require", "derivative")


def needs_prettifying(term: Term) -> bool:
    """Return whether `term` is a normal form with an unconventional part. A formula as typed never is."""

    def is_unconventional(part: Term) -> bool:
        if part.op == "mul" and term.sort != BOOL:
            has_repeated_factor = len(set(part.args)) < len(part.args)
            return has_repeated_factor or any(factor.op == "div" for factor in part.args)
        return _is_negative_number(part) or part.op == "lambda"

    return _has_normal_shape(term) and any(map(is_unconventional, iter_subterms(term)))


@cache
def _has_normal_shape(term: Term) -> bool:
    """Return whether `term` has nothing that normalisation removes."""
    match term.op, term.args:
        case operator, _ if operator in _ELIMINATED_OPERATORS:
            return False
        case "lambda", _ if term.data != Signature(term.data.sorts):
            return False
        case "div", (numerator, _) if numerator is not ONE:
            return False
        case "pow", (_, exponent) if exponent.op == "number" and exponent.sort == INT:
            return False
        case "eq" | "ne" | "gt" | "ge", (_, right) if right.op != "number" and right is not make_zero(right.sort):
            return False
    return all(map(_has_normal_shape, term.args))


@cache
def prettify_normal_form(term: Term) -> Term:
    """Return the normal form `term` with powers for repeated factors, one quotient, and positive summands first."""
    match term.op, term.args:
        case _ if get_spaces(term.sort) and term is make_zero(term.sort):
            return term
        case operator, (*operands, function) if operator in LINEAR_BINDERS:
            operands = [
                (_prettify_partition if each.op == "lambda" else prettify_normal_form)(each) for each in operands
            ]
            body = _prettify_indicators(function.args[0], allows_factors=operator == "sum")
            return replace_arguments(term, [*operands, replace_arguments(function, [body])])
        case "max", (left, right) if normalize_term(-left) is right:
            return make_op("abs", min(map(prettify_normal_form, (left, right)), key=_get_summand_order))
        case "mul", factors:
            return _prettify_monomial(factors)
        case "inner", (left, right) if left is right:
            return make_op("pow", make_op("norm", prettify_normal_form(left)), 2)
        case "add", summands:
            return replace_arguments(term, sorted(map(prettify_normal_form, summands), key=_get_summand_order))
    return map_arguments(term, prettify_normal_form)


def _prettify_indicators(monomial: Term, allows_factors: bool) -> Term:
    """Return `monomial` as a `mask` if its factors are all indicators, or, with `allows_factors`, if some are."""
    factors = get_operands(monomial, "mul")
    indicators = [factor for factor in factors if factor.op == "if" and factor.args[1:] == (ONE, ZERO)]
    others = [factor for factor in factors if factor not in indicators]
    if not indicators or (others and not allows_factors):
        return prettify_normal_form(monomial)
    test = join_terms("and", [prettify_normal_form(indicator.args[0]) for indicator in indicators], ONE)
    return make_op("mask", test, prettify_normal_form(join_terms("mul", others, ONE)))


def _prettify_partition(partition: Term) -> Term:
    """Return the normal form `partition` with `X(a) = X(b)` in place of each conjunct `X(a) - X(b) = 0`."""
    first, second = (make_bound_variable(index, OUTCOME_SORT) for index in (1, 0))

    def prettify_conjunct(conjunct: Term) -> Term:
        if conjunct.op != "eq":
            return prettify_normal_form(conjunct)
        difference, _ = conjunct.args
        summands = [summand for summand in get_operands(difference, "add") if second.data not in summand.loose]
        source = join_terms("add", summands, make_zero(difference.sort))
        other = apply_lambda(shift_indices(replace_arguments(partition, [source]), 2), second, first)
        if normalize_term(source - other) is not difference:
            return prettify_normal_form(conjunct)
        return make_op("eq", prettify_normal_form(source), prettify_normal_form(other))

    conjuncts = [prettify_conjunct(conjunct) for conjunct in get_conjuncts(partition.args[0])]
    return replace_arguments(partition, [join_terms("and", conjuncts, ONE)])


def _is_negative_number(term: Term) -> bool:
    return term.op == "number" and term.data < 0


def _get_summand_order(summand: Term) -> tuple[bool, bool]:
    """Return a sort key that puts negative summands last, and a number last among those of its sign."""
    return summand.op == "neg" or _is_negative_number(summand), summand.op == "number"


def _prettify_monomial(factors: tuple[Term, ...]) -> Term:
    """Return the product of `factors` as a signed quotient of two products of powers."""
    coefficient = Fraction(1)
    numerator_powers, denominator_powers = Counter[Term](), Counter[Term]()
    for factor in factors:
        if factor.op == "number":
            coefficient *= factor.data
        elif factor.op == "div":
            _, divisor = factor.args
            denominator_powers[prettify_normal_form(divisor)] += 1
        elif factor.sort in SCALARS:
            numerator_powers[prettify_normal_form(factor)] += 1
    non_scalars = [prettify_normal_form(factor) for factor in factors if factor.sort not in SCALARS]
    monomial = join_terms("mul", _list_factors(abs(coefficient.numerator), numerator_powers) + non_scalars, ONE)
    if divisors := _list_factors(coefficient.denominator, denominator_powers):
        monomial /= join_terms("mul", divisors, ONE)
    return -monomial if coefficient < 0 else monomial


def _list_factors(coefficient: int, powers: Counter[Term]) -> list[Term]:
    """Return `coefficient` unless it is 1, then the `powers` of symbols by name, and then the other `powers`."""
    factors = [] if coefficient == 1 else [make_number(coefficient)]
    symbols = sorted((base for base in powers if base.op == "symbol"), key=lambda base: base.name)
    for base in (*symbols, *(base for base in powers if base.op != "symbol")):
        factors.append(make_op("pow", base, powers[base]) if powers[base] > 1 else base)
    return factors
