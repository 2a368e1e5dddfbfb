"""Inner products of two sums or expectations. The normal form nests the two binders, in an order that may vary."""

from functools import cache

from checker.kernel.normal import negate_formula, normalize_term
from checker.kernel.operators import LINEAR_BINDERS
from checker.kernel.rules import (
    Proof,
    assume_formula,
    discharge_negation,
    eliminate_existential,
    instantiate_universal,
)
from checker.kernel.sorts import REAL
from checker.kernel.terms import (
    ONE,
    Term,
    abstract_symbols,
    join_terms,
    make_lambda,
    make_op,
    make_symbol,
    quantify_symbols,
    shift_indices,
)
from checker.logic.destructors import get_body, get_bound_sort, get_operands
from checker.logic.traversal import replace_argument, rewrite_bottom_up
from checker.prove.core.derived_rules import apply_congruence
from checker.prove.theories.probability.equations import add_equations


def _replace_body(binder: Term, body: Term) -> Term:
    return replace_argument(binder, len(binder.args) - 1, make_lambda(body, get_bound_sort(binder)))


def _extract_operand(binder: Term) -> Term:
    """Returns <u, B[c V]> for the linear `binder` B[c <u, V>], if B does not bind u; otherwise `binder`."""
    *scalars, product = sorted(get_operands(get_body(binder), "mul"), key=lambda factor: factor.op == "inner")
    for fixed, varying in (product.args, product.args[::-1]) if product.op == "inner" and binder.sort == REAL else ():
        if (0, get_bound_sort(binder)) not in fixed.loose:
            total = _replace_body(binder, join_terms("mul", [*scalars, varying], ONE))
            return make_op("inner", shift_indices(fixed, -1), total)
    return binder


@cache
def expose_binders(term: Term) -> Term:
    """Returns `term` with each inner B[<u, V>], where u depends on an enclosing binder, written as <u, B[V]>.

    The result has the same normal form, and may have B[V] as a closed subterm.
    """
    return rewrite_bottom_up(
        term, lambda part: _extract_operand(part) if part.op in LINEAR_BINDERS and part.loose else part
    )


@cache
def split_product(atom: Term) -> tuple[Term, Term] | None:
    """Returns (A[U], B[V]) if the closed `atom` is their inner product, with the linear binder A outermost."""
    nested = [factor for factor in get_operands(get_body(atom), "mul") if factor.op in LINEAR_BINDERS]
    if len(nested) != 1 or (product := _extract_operand(expose_binders(atom))).op != "inner":
        return None
    inner, outer = product.args
    return (normalize_term(outer), normalize_term(inner)) if inner.op in LINEAR_BINDERS else None


def reorder_product(atom: Term) -> Proof | None:
    """Returns the equation of `atom` with the normal form of the product that `split_product` finds, or None."""
    if not (operands := split_product(atom)) or normalize_term(make_op("inner", *operands)) is atom:
        return None
    outer, inner = operands
    if outer.op not in LINEAR_BINDERS:
        return None
    # A symbol stands for the inner operand, since an inner product with a symbol has only one normal form.
    name = make_symbol("#operand", inner.sort)
    definition = make_op("eq", name, inner)
    context = abstract_symbols([name], normalize_term(make_op("inner", outer, name)))
    congruence = apply_congruence(name, inner, context, assume_formula(definition))
    equation = add_equations([(assume_formula(definition), outer), (congruence, -1)])
    existential = quantify_symbols("exists", [name], definition)
    instance = instantiate_universal(assume_formula(negate_formula(existential)), inner)
    if name in equation.conclusion.symbols:
        return None
    return eliminate_existential(discharge_negation(existential, instance), name, equation)
