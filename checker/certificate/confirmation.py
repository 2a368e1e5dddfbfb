"""Decides which presentation data of a certificate is true: the titles of notions, and the names of spaces."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress

from checker.certificate.selection import iterate_statements
from checker.kernel.errors import RuleError
from checker.kernel.normal import unfold_derivatives
from checker.kernel.sorts import INT, Sort, get_spaces
from checker.kernel.statements import Assume, Block, Claim, Let, Module, Obtain, Statement
from checker.kernel.terms import Term, apply_lambda, iter_subterms, make_symbol, make_term
from checker.logic.destructors import is_redex
from checker.logic.traversal import Rewrite, rewrite_top_down
from checker.syntax import show
from checker.syntax.spaces import list_space_names
from checker.theories import coordinates, counting, derivatives, matrices, norms, probability
from checker.theories.notions import match_notion
from checker.theories.probability import OUTCOME
from checker.theories.spaces import Space, match_dimension_assumption

type Spaces = Mapping[str, Space]  # by name, those whose dimension an assumption in scope gives

_PLAIN_SPACE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_ +-]*")
_MAX_DIMENSION_DEPTH = 4  # of a sum of products, some of them negated
# The constructor of each notion that takes its arguments alone.
_CONSTRUCTORS = frozendict[str, Callable[..., Term]](
    inverse=matrices.make_inverse,
    invertible=matrices.make_invertibility,
    lambda_max=matrices.make_largest_eigenvalue,
    lambda_min=matrices.make_least_eigenvalue,
    norm_op=norms.make_operator_norm,
    is_norm=norms.make_norm_assumption,
    factorial=counting.make_factorial,
    binomial=counting.make_binomial,
    sigma_algebra=probability.make_sigma_algebra_assumption,
    filtration=probability.make_filtration_assumption,
    measurable=lambda subject, given: probability.make_measurability(subject, [given]),
    independent=lambda *partitions: probability.make_independence(*([each] for each in partitions)),
    event_expectation=lambda value, event: probability.make_event_expectation(value(OUTCOME), event(OUTCOME)),
    covariance=lambda left, right, *condition: probability.make_covariance(
        left(OUTCOME), right(OUTCOME), condition[:1]
    ),
    uniform=lambda value, lower, upper, *given: probability.make_uniformity(value(OUTCOME), lower, upper, given),
)
# The constructor of each notion that takes the last space of its first argument before its arguments.
_SPACE_CONSTRUCTORS = frozendict[str, Callable[..., Term]](
    coordinate=coordinates.make_coordinate,
    hadamard=coordinates.make_hadamard_product,
    diag=coordinates.make_diagonal_matrix,
    trace=matrices.make_trace,
    norm_1=norms.make_one_norm,
    norm_inf=norms.make_sup_norm,
    norm_p=norms.make_p_norm,
    norm_F=norms.make_frobenius_norm,
)


def unfold_unconfirmed(formula: Term, spaces: Spaces) -> Term:
    """Returns `formula` with every definition unfolded and every title removed, but those of confirmed notions."""

    def unfold_subterm(term: Term, recurse: Rewrite) -> Term | None:
        if _is_confirmed(term, spaces):
            return term.args[0](*map(recurse, term.args[1:]))
        if is_redex(term):
            return recurse(apply_lambda(*term.args))
        if term.op == "lambda":
            return make_term("lambda", (recurse(term.args[0]),), term.data._replace(title=""))
        return recurse(unfold_derivatives(term)) if term.op == "differentiable" else None

    return rewrite_top_down(formula, unfold_subterm)


def _is_confirmed(term: Term, spaces: Spaces) -> bool:
    """Returns whether `term` uses a notion, and applies the lambda that the constructor of that notion builds."""
    if notion := match_notion(term):
        # Forged arguments may have any number and any sorts.
        with suppress(RuleError, LookupError, TypeError, ValueError, AssertionError):
            sample = _rebuild_notion(term.sort, notion.name, notion.arguments, spaces)
            return sample is not None and sample.args[0] is term.args[0]
    return False


def _rebuild_notion(sort: Sort, name: str, arguments: tuple[Term, ...], spaces: Spaces) -> Term | None:
    """Returns a use of the notion `name`, of this `sort`, at the sorts of `arguments`, or None to unfold it."""
    placeholders = [make_symbol(f"#argument{index}", argument.sort) for index, argument in enumerate(arguments)]
    if name in _CONSTRUCTORS:
        return _CONSTRUCTORS[name](*placeholders)

    def get_sort_spaces(array_sort: Sort) -> list[Space]:
        return [spaces[space] for space in get_spaces(array_sort)]

    match name, arguments:
        case _, (array, *_) if name in _SPACE_CONSTRUCTORS:
            return _SPACE_CONSTRUCTORS[name](get_sort_spaces(array.sort)[-1], *placeholders)
        case "entry", (matrix, _, _):
            rows, columns = get_sort_spaces(matrix.sort)
            return coordinates.make_entry(rows, columns, *placeholders)
        case "vector_literal" | "matrix_literal", _ if get_sort_spaces(sort)[0].dimension.data == len(arguments):
            make_literal = (
                coordinates.make_vector_literal if name == "vector_literal" else coordinates.make_matrix_literal
            )
            return make_literal(get_sort_spaces(sort)[0], placeholders)
        case "norm_F_power", (matrix, exponent):
            return norms.make_power(norms.make_frobenius_norm(get_sort_spaces(matrix.sort)[-1], matrix), exponent)
        case "mutually_independent", (Term(op="lambda"), Term(op="lambda"), _):
            index, (guard, family, given) = make_symbol("#index", INT), placeholders
            return probability.make_mutual_independence(index, guard(index), family(index, OUTCOME), [given])
        case "second_derivative" | "hessian", (Term(op="lambda") as function, point):
            return derivatives.make_second_derivative(function, point)
        case "partial_derivative", (Term(op="lambda") as function, point, *indices):
            return derivatives.make_partial_derivative(function, point, get_sort_spaces(point.sort), indices)
    return None


def choose_space_names(module: Module) -> frozendict[str, str]:
    """Returns a neutral name for each space of `module` whose own name is not plainly the text of its dimension."""
    terms = list(iter_subterms(*(term for each in iterate_statements(module.body) for term in _list_terms(each))))
    dimensions: dict[str, set[str]] = {}
    for term in terms:
        for name in list_space_names(term.sort):
            dimensions.setdefault(name, set())
        if space := match_dimension_assumption(term):
            is_simple = not term.loose and term.depth <= _MAX_DIMENSION_DEPTH
            dimensions.setdefault(space.name, set()).add(show(space.dimension, "ascii") if is_simple else "")
    misleading = [
        name
        for name, texts in dimensions.items()
        if name and (texts != {name} or not _PLAIN_SPACE_NAME.fullmatch(name))
    ]
    return frozendict({name: f"«space {number}»" for number, name in enumerate(misleading, 1)})


def _list_terms(statement: Statement) -> tuple[Term, ...]:
    """Returns the symbols that `statement` declares, and its formula."""
    match statement:
        case Let(symbol):
            return (symbol,)
        case Assume(formula) | Claim(formula):
            return (formula,)
        case Obtain(symbols, formula) | Block(_, symbols, formula):
            return (*symbols, formula)
    return ()
