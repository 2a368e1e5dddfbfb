"""Generalises the atoms of an equality to variables, so that many equalities share one short lemma."""

from checker.export.lean.shapes import CAST_OPERATORS, get_shape, is_atom, is_box, normalize_boxed
from checker.kernel.operators import RELATIONS
from checker.kernel.sorts import INT, REAL, SCALARS, is_vector
from checker.kernel.terms import Term, make_symbol, make_term
from checker.logic.traversal import map_arguments, replace_argument

_ARITHMETIC_KINDS = ("add", "sub", "neg", "mul", "smul", "natural_power", "inner", *RELATIONS)


def generalize_equality(left: Term, right: Term) -> tuple[Term, Term, dict[Term, Term]]:
    """Returns generalisations of `left` and `right` that have one normal form, and the atom of each new variable."""
    for abstracts_inner_products in (True, False):
        variables: dict[Term, Term] = {}
        left_pattern = _abstract_atoms(left, variables, abstracts_inner_products)
        right_pattern = _abstract_atoms(right, variables, abstracts_inner_products)
        if normalize_boxed(left_pattern) is normalize_boxed(right_pattern):
            return left_pattern, right_pattern, {variable: atom for atom, variable in variables.items()}
    return left, right, {}


def _abstract_atoms(term: Term, variables: dict[Term, Term], abstracts_inner_products: bool) -> Term:
    """Returns `term` with a variable for each atom under its arithmetic. Adds new ones to `variables`, by atom."""

    def abstract_operand(operand: Term) -> Term:
        return _abstract_atoms(operand, variables, abstracts_inner_products)

    if term.sort == INT:  # a variable is cast as a whole, so it can replace only a term that is too
        is_replaceable = term.op in CAST_OPERATORS
    else:
        is_replaceable = (term.sort == REAL or is_vector(term.sort)) and (
            abstracts_inner_products or term.op != "inner"
        )
    if is_replaceable and is_atom(term):
        return variables.setdefault(term, make_symbol(f"#{len(variables)}", term.sort))
    if is_box(term):
        return replace_argument(term, 1, abstract_operand(term.args[1]))
    kind, operands = get_shape(term)
    if kind == "square":
        return replace_argument(term, 0, make_term("norm", (abstract_operand(operands[0]),)))
    is_division_by_number = kind == "div" and operands[1].op == "number" and term.sort in SCALARS
    if kind in _ARITHMETIC_KINDS or is_division_by_number:
        return map_arguments(term, abstract_operand)
    return term
