"""Finds the derivatives in a formula, and writes what each equals as simply as possible."""

from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from operator import add, mul

from checker.kernel.errors import KernelError
from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.polynomials import Monomial, Polynomial, get_term_key, make_polynomial_term
from checker.kernel.sorts import BOOL, INT, SCALARS
from checker.kernel.terms import (
    INDEX,
    ONE,
    ZERO,
    Term,
    apply_lambda,
    join_terms,
    make_lambda,
    make_number,
    make_op,
)
from checker.logic.destructors import get_body, get_operands, is_redex
from checker.logic.traversal import has_operator, rewrite_bottom_up
from checker.report.explain.normal_form_layout import cancel_inverses, extract_common_factor, open_conclusion
from checker.syntax import show
from checker.syntax.printer.normal_forms import prettify_normal_form
lazy from checker.solvers.flint_adapter import (
    FunctionField,
    RationalFunction,
    RingElement,
    factor_polynomial,
    get_terms,
)

MAX_DERIVATIVES = 3  # that are shown for one formula
MAX_TEXT_LENGTH = 300  # characters of a derivative that is shown
_MAX_FACTORED_MONOMIALS = 200


def compute_derivatives(formula: Term) -> list[tuple[Term, Term]]:
    """Returns the outermost derivatives in the conclusion of `formula`, each with an equal term that has none."""
    if not has_operator(formula, "derivative"):
        return []
    results = []
    for derivative in list(dict.fromkeys(_find_derivatives(open_conclusion(formula))))[:MAX_DERIVATIVES]:
        try:
            simplified = simplify_derivative(derivative)
        except KernelError:
            continue
        if len(show(simplified)) <= MAX_TEXT_LENGTH:
            results.append((derivative, simplified))
    return results


def _find_derivatives(term: Term) -> Iterator[Term]:
    """Yields the outermost subterms of `term` that are written as a derivative, and have no loose index."""
    if not has_operator(term, "derivative"):
        return
    if term.op == "derivative" or (is_redex(term) and has_operator(term.args[0], "derivative")):
        if not term.loose and term.sort != BOOL:
            yield term
    else:
        for operand in term.args:
            yield from _find_derivatives(operand)


def simplify_derivative(derivative: Term) -> Term:
    """Returns the shortest of several forms that equal `derivative` wherever it is defined."""
    normal = normalize_term(derivative)
    for rewrite in (_select_summand, _evaluate_basis_product):
        normal = normalize_term(rewrite_bottom_up(normal, rewrite))
    expanded = make_polynomial_term(cancel_inverses(expand_term(normal)), derivative.sort)
    candidates = [prettify_normal_form(expanded)]
    if 0 < len(polynomial := expand_term(expanded)) <= _MAX_FACTORED_MONOMIALS:
        candidates += [extract_common_factor(expanded), _factor_coefficients(polynomial)]
    return min(candidates, key=lambda candidate: len(show(candidate)))


def _select_summand(term: Term) -> Term:
    """Returns the summand at j if `term` sums a multiple of <e_i, e_j> over all coordinates i; otherwise `term`."""
    if term.op != "sum" or term.args[0] is not ONE:
        return term
    factors = get_operands(get_body(term), "mul")
    for delta in factors:
        if delta.op == "inner" and all(axis.op == "basis" for axis in delta.args):
            others = [axis.args[0] for axis in delta.args if axis.args[0] is not INDEX]
            is_whole_range = show(term.args[1], "ascii") == delta.args[0].data
            if is_whole_range and len(others) == 1 and INDEX.data not in others[0].loose:
                rest = join_terms("mul", [factor for factor in factors if factor is not delta], ONE)
                return apply_lambda(make_lambda(rest, INT), apply_lambda(make_lambda(others[0], INT), ZERO))
    return term


def _evaluate_basis_product(term: Term) -> Term:
    """Returns the Kronecker delta if `term` is the inner product of two basis vectors, and otherwise `term`."""
    if term.op != "inner" or any(axis.op != "basis" for axis in term.args):
        return term
    return make_op("if", make_op("eq", *(axis.args[0] for axis in term.args)), 1, 0)


def _factor_coefficients(polynomial: Polynomial) -> Term:
    """Returns `polynomial` as one factored quotient or, for a vector or a matrix, one for each atom of that sort."""
    coefficients: dict[Monomial, Polynomial] = {}
    for monomial, value in polynomial.items():
        scalar_count = sum(atom.sort in SCALARS for atom in monomial)
        coefficients.setdefault(monomial[scalar_count:], {})[monomial[:scalar_count]] = value
    summands = [
        _factor_quotient(scalar, list(map(prettify_normal_form, array))) for array, scalar in coefficients.items()
    ]
    return join_terms("add", sorted(summands, key=lambda summand: summand.op == "neg"), ZERO)


def _factor_quotient(polynomial: Polynomial, last_factors: list[Term]) -> Term:
    """Returns the scalar `polynomial` times `last_factors`, as a quotient of irreducible factors in lowest terms."""
    term = make_polynomial_term(polynomial)
    atoms = sorted(set(_iterate_atoms(term)), key=get_term_key)
    field = FunctionField(len(atoms))

    def convert_term(value: Term) -> RationalFunction:
        if value.op == "number":
            return field.make_constant(value.data)
        if value.op == "div":
            return convert_term(value.args[0]) / convert_term(value.args[1])
        if value.op in ("add", "mul"):
            return reduce(add if value.op == "add" else mul, map(convert_term, value.args))
        return field.make_monomial({atoms.index(value): 1})

    def list_factors(element: RingElement) -> tuple[Fraction, list[Term]]:
        constant, factors = factor_polynomial(element)
        bases = [prettify_normal_form(_convert_element(factor, atoms)) for factor, _ in factors]
        powers = [
            base if count == 1 else make_op("pow", base, count) for base, (_, count) in zip(bases, factors, strict=True)
        ]
        return constant, sorted(powers, key=lambda power: power.depth)

    quotient = convert_term(term)
    (upper_constant, upper), (lower_constant, lower) = map(list_factors, (quotient.numerator, quotient.denominator))
    constant = upper_constant / lower_constant
    for factors, integer in ((upper, abs(constant.numerator)), (lower, constant.denominator)):
        factors[:0] = [make_number(integer)] if integer != 1 else []
    magnitude = join_terms("mul", upper + last_factors, ONE)
    if lower:
        magnitude /= join_terms("mul", lower, ONE)
    return -magnitude if constant < 0 else magnitude


def _iterate_atoms(term: Term) -> Iterator[Term]:
    """Yields the operands of the rational expression `term` that are no numbers."""
    if term.op in ("add", "mul", "div"):
        for operand in term.args:
            yield from _iterate_atoms(operand)
    elif term.op != "number":
        yield term


def _convert_element(element: RingElement, atoms: list[Term]) -> Term:
    """Returns the normal form of the polynomial `element` at `atoms`, which are sorted by key."""
    polynomial: Polynomial = {}
    for exponents, value in get_terms(element).items():
        polynomial[tuple(atom for atom, count in zip(atoms, exponents, strict=False) for _ in range(count))] = value
    return make_polynomial_term(polynomial)
