"""Norms other than the Euclidean norm of a vector: by coordinates, of matrices, and declared ones."""

from checker.kernel.operators import is_natural_literal
from checker.kernel.sorts import REAL, Arrow, is_vector, make_vector_sort
from checker.kernel.terms import ONE, Term, apply_lambda, make_op, make_symbol, quantify_symbols
from checker.theories.names import add_suffix, strip_suffix
from checker.theories.notions import make_notion, match_notion
from checker.theories.spaces import Space

NORM_NAME = "#norm"
DUAL_NORM_NAME = "#dual"


def make_one_norm(space: Space, vector: Term) -> Term:
    """Returns the sum of the absolute coordinates of `vector`, which belongs to `space`."""
    return make_notion("norm_1", lambda vector: space.fold_axes("sum", lambda axis: _get_size(vector, axis)), vector)


def make_sup_norm(space: Space, vector: Term) -> Term:
    """Returns the greatest absolute coordinate of `vector`, which belongs to `space`."""
    return make_notion(
        "norm_inf", lambda vector: space.fold_axes("greatest", lambda axis: _get_size(vector, axis)), vector
    )


def make_p_norm(space: Space, vector: Term, exponent: Term) -> Term:
    """Returns the norm with this `exponent`, which must be at least 1, of `vector`, which belongs to `space`."""

    def build_body(vector: Term, exponent: Term) -> Term:
        total = space.fold_axes("sum", lambda axis: make_op("pow", _get_size(vector, axis), exponent))
        return make_op("require", make_op("ge", exponent, 1), make_op("pow", total, ONE / exponent))

    return make_notion("norm_p", build_body, vector, exponent)


def _get_size(vector: Term, axis: Term) -> Term:
    return make_op("abs", make_op("inner", vector, axis))


def make_operator_norm(matrix: Term) -> Term:
    """Returns the greatest singular value of `matrix`."""
    return make_notion(
        "norm_op", lambda matrix: make_op("sqrt", make_op("rayleigh", make_op("transpose", matrix) * matrix)), matrix
    )


def make_frobenius_norm(columns: Space, matrix: Term) -> Term:
    """Returns the Frobenius norm of `matrix`, whose domain is the space `columns`."""

    def build_body(matrix: Term) -> Term:
        return make_op("sqrt", columns.fold_axes("sum", lambda axis: make_op("inner", matrix * axis, matrix * axis)))

    return make_notion("norm_F", build_body, matrix)


def make_power(base: Term, exponent: Term) -> Term:
    """Returns `base` to the power `exponent`. An even power of a Frobenius norm has no root, so it is smooth at 0."""
    notion = match_notion(base)
    if not notion or notion.name != "norm_F" or not is_natural_literal(exponent) or exponent.data % 2:
        return make_op("pow", base, exponent)

    def build_body(matrix: Term, _: Term) -> Term:
        [square] = apply_lambda(base.args[0], matrix).args
        return make_op("pow", square, exponent.data // 2)

    return make_notion("norm_F_power", build_body, *notion.arguments, exponent)


def make_norm_symbols(space: str, suffix: int | str = "") -> tuple[Term, Term]:
    """Returns the symbols of a declared norm on `space` and of its dual. `suffix` distinguishes declarations."""
    sort = Arrow((make_vector_sort(space),), REAL)
    return make_symbol(add_suffix(NORM_NAME, suffix), sort), make_symbol(add_suffix(DUAL_NORM_NAME, suffix), sort)


def is_norm_symbol(term: Term) -> bool:
    """Returns whether `term` is the symbol of a declared norm or of its dual."""
    return term.op == "symbol" and strip_suffix(term.name) in (NORM_NAME, DUAL_NORM_NAME)


def make_norm_assumption(norm: Term, dual: Term) -> Term:
    """Returns that the function `norm` is a norm, equivalent to the Euclidean one, and that `dual` is its dual."""
    return make_notion("is_norm", _state_norm_axioms, norm, dual)


def match_norm_assumption(formula: Term) -> tuple[Term, Term] | None:
    """Returns the arguments from which `make_norm_assumption` builds `formula`, or None if there are none."""
    match match_notion(formula):
        case ("is_norm", [Term(sort=Arrow((str(sort),), "real")) as norm, dual]):
            if is_vector(sort) and dual.sort == norm.sort and make_norm_assumption(norm, dual) is formula:
                return norm, dual
    return None


def _state_norm_axioms(norm: Term, dual: Term) -> Term:
    """Returns the triangle inequality, homogeneity and equivalence of `norm`, and the two laws that define `dual`."""
    assert isinstance(norm.sort, Arrow)
    left, right = (make_symbol(name, norm.sort.parameters[0]) for name in "xy")
    factor, product = make_symbol("c", REAL), make_op("inner", left, right)
    length = make_op("norm", left)
    is_between = make_op("and", make_op("le", factor * length, norm(left)), make_op("le", factor * norm(left), length))
    is_equivalent = make_op("and", make_op("gt", factor, 0), quantify_symbols("forall", [left], is_between))
    is_maximiser = make_op("and", make_op("le", norm(right), 1), make_op("eq", product, dual(left)))
    return make_op(
        "and",
        quantify_symbols("forall", [left, right], make_op("le", norm(left + right), norm(left) + norm(right))),
        quantify_symbols(
            "forall", [factor, left], make_op("eq", norm(factor * left), make_op("abs", factor) * norm(left))
        ),
        quantify_symbols("exists", [factor], is_equivalent),
        quantify_symbols("forall", [left, right], make_op("le", product, dual(left) * norm(right))),
        quantify_symbols("forall", [left], quantify_symbols("exists", [right], is_maximiser)),
    )
