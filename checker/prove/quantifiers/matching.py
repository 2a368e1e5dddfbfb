"""Matches the written form of a lemma against written terms, to find values for the lemma's variables."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from checker.kernel.normal import normalize_term
from checker.kernel.sorts import INT, SCALARS, Arrow, is_subsort, is_vector
from checker.kernel.terms import ONE, Term, apply_lambda, make_bound_variable, make_lambda, make_number, make_op
from checker.logic.destructors import get_head, is_redex, is_symbol_application
from checker.logic.offsets import get_constant_value
from checker.prove.core.formulas import match_linear
from checker.prove.quantifiers.triggers import solve_linear

type Substitution = dict[Term, Term]

_COMMUTATIVE_OPERATORS = ("add", "mul", "inner", "eq")


def match_pattern(
    pattern: Term, term: Term, values: Substitution, variables: frozenset[Term]
) -> Iterator[Substitution]:
    """Yields each extension of `values`, a substitution for `variables`, under which `pattern` equals `term`."""
    if pattern.symbols.isdisjoint(variables):
        if normalize_term(pattern) is normalize_term(term):
            yield values
    elif pattern in variables:
        value = values.get(pattern, term)
        if not term.loose and is_subsort(term.sort, pattern.sort) and normalize_term(value) is normalize_term(term):
            yield values | {pattern: value}
    elif pattern.op == "apply" and get_head(pattern) in variables and _is_higher_order_match(pattern, term):
        function, *arguments = pattern.args
        yield from match_pattern(
            function, make_lambda(term, *(argument.sort for argument in arguments)), values, variables
        )
    elif pattern.op == "div" and pattern.args[0] is ONE and (constant := _get_nonzero_constant(term)):
        yield from match_pattern(pattern.args[1], make_number(1 / constant), values, variables)
    elif pattern.op == "apply" and get_head(pattern) in variables and (member := _split_family(pattern, term)):
        yield from _match_arguments(pattern.args, member, values, variables)
    elif pattern.op == "add" != term.op and is_vector(term.sort) and len(variables) == 1:
        yield from _solve_for_variable(pattern, term, values, variables)
    elif pattern.op == "mul" and pattern.args[0] in variables and term.op == "neg" and is_vector(term.sort):
        factor, *others = term.args[0].args if term.args[0].op == "mul" else (ONE, *term.args)
        yield from match_pattern(pattern, make_op("mul", -factor, *others), values, variables)
    elif pattern.op == term.op and len(pattern.args) == len(term.args):
        if pattern.op != "lambda" or pattern.data.sorts == term.data.sorts:
            yield from _match_arguments(pattern.args, term.args, values, variables)
        if pattern.op in _COMMUTATIVE_OPERATORS and len(term.args) == 2:
            yield from _match_arguments(pattern.args, term.args[::-1], values, variables)
    elif is_redex(term):
        yield from match_pattern(pattern, apply_lambda(*term.args), values, variables)
    elif pattern.sort == term.sort == INT:
        yield from _solve_for_variable(pattern, term, values, variables)


def _solve_for_variable(
    pattern: Term, term: Term, values: Substitution, variables: frozenset[Term]
) -> Iterator[Substitution]:
    """Like `match_pattern`, for a `pattern` that is linear in its one variable."""
    if len(occurring := pattern.symbols & variables) == 1:
        (variable,) = occurring
        if (form := match_linear(pattern, variable)) and (solution := solve_linear(form, term, variable)):
            yield from match_pattern(variable, solution, values, variables)


def _match_arguments(
    patterns: Sequence[Term], terms: Sequence[Term], values: Substitution, variables: frozenset[Term]
) -> Iterator[Substitution]:
    """Like `match_pattern`, for `patterns` and `terms` pairwise."""
    if not patterns:
        yield values
        return
    for extended in match_pattern(patterns[0], terms[0], values, variables):
        yield from _match_arguments(patterns[1:], terms[1:], extended, variables)


def _get_nonzero_constant(term: Term) -> Fraction | None:
    """Returns the value of `term` if it is a nonzero number such as 2/3, which then matches 1/q; otherwise None."""
    value = None if term.symbols or term.loose or term.sort not in SCALARS else get_constant_value(term)
    return Fraction(value) if value else None


def _split_family(pattern: Term, term: Term) -> tuple[Term, ...] | None:
    """Returns the `term` f(i, x) as the function f(i) and its argument x, for a `pattern` g(y); otherwise None."""
    if not is_symbol_application(term) or len(pattern.args) != 2 or len(term.args) <= 2 or term.loose:
        return None
    function, *indices, argument = term.args
    if not is_vector(argument.sort):
        return None
    return make_lambda(function(*indices, make_bound_variable(0, argument.sort)), argument.sort), argument


def _is_higher_order_match(pattern: Term, term: Term) -> bool:
    """Returns whether `pattern` applies a function to exactly the innermost indices, and `term` has no others.

    A `term` that applies a symbol to the same indices is matched structurally instead.
    """
    arguments = pattern.args[1:]
    indices = [argument.data[0] if argument.op == "bound" else -1 for argument in reversed(arguments)]
    return (
        indices == list(range(len(indices)))
        and term.loose <= {argument.data for argument in arguments}
        and not (is_symbol_application(term) and term.args[1:] == arguments)
        and not isinstance(term.sort, Arrow)
    )
