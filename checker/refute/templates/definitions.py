"""Finds the assumptions that define a symbol: the explicit formula of a function, or the recurrence of a sequence."""

from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from functools import cache
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from checker.evaluate.witness import INDEX_SORTS, get_index_positions, is_sequence, make_default_value
from checker.kernel.normal import expand_term
from checker.kernel.operators import EXPECTATIONS
from checker.kernel.polynomials import get_term_key, make_polynomial_term, scale_polynomial
from checker.kernel.sorts import BOOL, INT, Arrow, is_subsort
from checker.kernel.terms import (
    TRUE,
    Rational,
    Term,
    abstract_symbols,
    apply_lambda,
    iter_subterms,
    join_terms,
    make_op,
    make_symbol,
    quantify_symbols,
    substitute_symbols,
)
from checker.logic.binders import instantiate_binder, open_binder
from checker.logic.destructors import get_body, is_redex, is_symbol_application, match_application, match_big_operator
from checker.logic.offsets import add_offset, get_constant_offset
from checker.logic.traversal import Rewrite, rewrite_top_down
from checker.refute.constraints import find_endless_symbols, is_finite_set, is_random_symbol
from checker.theories.gradients import match_gradient


class Recurrence(NamedTuple):
    """`rule` is the sequence as a lambda whose body is `if guard then value else default`.

    `dependencies` are the sequences that it reads at its own index.
    """

    rule: Term
    dependencies: tuple[Term, ...]


class _Equation(NamedTuple):
    """`function(*arguments) = value`, for all values of `variables` that satisfy `guard`."""

    function: Term
    arguments: tuple[Term, ...]
    value: Term
    variables: tuple[Term, ...]
    guard: Term

    @property
    def sort(self) -> Arrow:
        assert isinstance(self.function.sort, Arrow)
        return self.function.sort


def find_explicit_definitions(constraints: Sequence[Term], excluded: Collection[Term]) -> dict[Term, Term]:
    """Returns the lambda of each function of reals or vectors that `constraints` define, unless it is in `excluded`.

    No lambda mentions a key of the result.
    """
    definitions: dict[Term, Term] = {}
    for constraint in constraints:
        for orientations in _find_equations(constraint):
            for equation in orientations:
                function = equation.function
                if function in definitions or function in excluded or not _is_explicit_definition(equation):
                    continue
                rule = substitute_symbols(_make_definition_lambda(equation), definitions)
                if function not in rule.symbols:
                    definitions = {
                        other: substitute_symbols(body, {function: rule}) for other, body in definitions.items()
                    }
                    definitions[function] = rule
    return definitions


def find_recurrences(constraints: Sequence[Term]) -> dict[Term, Recurrence]:
    """Returns the recurrences in `constraints` by sequence, in evaluation order; none if they depend on each other."""
    recurrences: dict[Term, Recurrence] = {}
    for orientations in _find_unbounded_equations(constraints):
        for equation in orientations:
            if equation.function not in recurrences and (recurrence := _match_recurrence(equation)):
                recurrences[equation.function] = recurrence
                break
    graph = {sequence: recurrence.dependencies for sequence, recurrence in recurrences.items()}
    try:
        order = list(TopologicalSorter(graph).static_order())
    except CycleError:
        return {}
    return {sequence: recurrences[sequence] for sequence in order if sequence in recurrences}


def find_equated_sequences(constraints: Sequence[Term]) -> set[Term]:
    """Returns the sequences that `constraints` equate to a term at every index, by implicit recurrences too."""
    functions = (orientations[0].function for orientations in _find_unbounded_equations(constraints) if orientations)
    return set(filter(is_sequence, functions))


def make_additive_noise_formulas(formula: Term, variables: tuple[Term, ...] = ()) -> Iterator[Term]:
    """Yields `g(p, v) = mean(p) + v` for all p and v, for each `E[g(p, noise)] = mean(p)` for all p in `formula`.

    No family of g follows a mean that is not affine. `variables` are those of the enclosing quantifiers.
    """
    if formula.op == "forall":
        variable, body = open_binder(formula, f"?k{len(variables)}")
        yield from make_additive_noise_formulas(body, (*variables, variable))
    elif formula.op in ("and", "implies"):
        for part in formula.args[formula.op == "implies" :]:
            yield from make_additive_noise_formulas(part, variables)
    elif formula.op == "eq" and formula.args[0].op in EXPECTATIONS:
        sample, mean = get_body(formula.args[0]), formula.args[1]
        if not is_symbol_application(sample) or sample.args[0] in mean.symbols:
            return
        function, *arguments = sample.args
        noise = make_symbol("?noise", sample.sort)
        parameters = [noise if argument.loose and argument.sort == noise.sort else argument for argument in arguments]
        points = {parameter for parameter in parameters if parameter in variables}
        if (
            points
            and len(points) + 1 == len(parameters)
            and noise in parameters
            and mean.symbols.isdisjoint(set(variables) - points)
        ):
            yield quantify_symbols("forall", parameters, make_op("eq", function(*parameters), mean + noise))


def _find_unbounded_equations(constraints: Sequence[Term]) -> Iterator[list[_Equation]]:
    """Yields the orientations of each equation in those `constraints` that have an unbounded integer quantifier."""
    for constraint in constraints:
        if find_endless_symbols(constraint):
            yield from _find_equations(constraint)


@cache
def _find_equations(
    formula: Term, variables: tuple[Term, ...] = (), premises: tuple[Term, ...] = ()
) -> list[list[_Equation]]:
    """Returns, for each universally quantified equation of `formula`, its orientations that isolate an application.

    `variables` and `premises` are those of the enclosing quantifiers and implications.
    """
    if formula.op == "forall":
        variable, body = open_binder(formula, f"?k{len(variables)}")
        return _find_equations(body, (*variables, variable), premises)
    if formula.op == "implies":
        premise, conclusion = formula.args
        return _find_equations(conclusion, variables, (*premises, premise))
    if formula.op == "and":
        return [equation for conjunct in formula.args for equation in _find_equations(conjunct, variables, premises)]
    if formula.op not in ("eq", "iff") or not variables:
        return []
    orientations = []
    for isolated, value in _isolate_terms(formula):
        if is_symbol_application(isolated) and is_subsort(value.sort, isolated.sort):
            function, *arguments = isolated.args
            if function not in variables and not is_finite_set(function):
                orientations.append(
                    _Equation(function, (*arguments,), value, variables, join_terms("and", premises, TRUE))
                )
    return [orientations]


def _isolate_terms(equation: Term) -> Iterator[tuple[Term, Term]]:
    """Yields pairs (term, value) that solve `equation`: for each side, and each linear atom of a sum on the left."""
    left, right = equation.args
    yield left, right
    yield right, left
    if left.op == "add":
        polynomial = expand_term(left - right)
        for atom in sorted((monomial[0] for monomial in polynomial if len(monomial) == 1), key=get_term_key):
            remainder = {monomial: value for monomial, value in polynomial.items() if monomial != (atom,)}
            yield atom, make_polynomial_term(scale_polynomial(remainder, -1 / Fraction(polynomial[atom,])), left.sort)


def _is_explicit_definition(equation: _Equation) -> bool:
    """Returns whether the arguments of `equation` are a permutation of its variables, and are not all indices.

    That a gradient is the mean of a random value constrains that value, and does not define the gradient.
    """
    if match_gradient(equation.function) and any(map(is_random_symbol, equation.value.symbols)):
        return False
    arguments, variables = equation.arguments, equation.variables
    is_permutation = len(arguments) == len(variables) and set(arguments) == set(variables)
    return is_permutation and any(argument.sort not in INDEX_SORTS for argument in arguments)


def _make_definition_lambda(equation: _Equation) -> Term:
    """Returns the lambda that has the value of `equation` where its guard holds, and is zero or false elsewhere."""
    if equation.guard is TRUE:
        body = equation.value
    elif equation.value.sort == BOOL:
        body = make_op("and", equation.guard, equation.value)
    else:
        body = make_op("if", equation.guard, equation.value, make_default_value(equation.value.sort))
    return abstract_symbols(equation.arguments, body, sorts=equation.sort.parameters)


@cache
def _match_recurrence(equation: _Equation) -> Recurrence | None:
    """Returns the recurrence of an `equation` s(k + c, i, ...) = ... over the integers k, i, ..., or None.

    The value may read s only at indices below k + c.
    """
    first_argument, *other_arguments = equation.arguments
    step_indices = [variable for variable in equation.variables if variable not in other_arguments]
    has_only_indices = len(equation.variables) == len(equation.arguments) == len(get_index_positions(equation.sort))
    if len(step_indices) != 1 or not has_only_indices:
        return None
    [index] = step_indices
    if index.sort != INT or (offset := get_constant_offset(first_argument, index)) is None:
        return None
    guarded_value = make_op("if", equation.guard, equation.value, make_default_value(equation.sort.result))
    body = _shift_index(guarded_value, index, int(offset))
    reads = set(_find_sequence_reads(body, index))
    if any(sequence is equation.function and read_offset >= 0 for sequence, read_offset in reads):
        return None
    dependencies = tuple(sorted({sequence for sequence, read_offset in reads if read_offset == 0}, key=get_term_key))
    return Recurrence(abstract_symbols([index, *other_arguments], body, sorts=equation.sort.parameters), dependencies)


def _find_sequence_reads(body: Term, index: Term) -> Iterator[tuple[Term, Rational]]:
    """Yields (s, c) for each s(`index` + c, ...) in `body`. A big operator is read at its upper limit."""
    for term in iter_subterms(body):
        if big_operator := match_big_operator(term):
            yield from _find_sequence_reads(instantiate_binder(term, big_operator.upper), index)
        elif is_redex(term):
            yield from _find_sequence_reads(apply_lambda(*term.args), index)
        elif (application := match_application(term)) and is_sequence(application.function):
            offset = get_constant_offset(application.arguments[0], index)
            if offset is not None:
                yield application.function, offset


def _shift_index(term: Term, index: Term, offset: int) -> Term:
    """Returns `term` at `index - offset`, with k - 1 + 1 simplified to k, and 0 <= k - 1 to 1 <= k."""

    def shift_subterm(subterm: Term, _: Rewrite) -> Term | None:
        if index not in subterm.symbols:
            return subterm
        if subterm.op == "le":
            left, right = subterm.args
            if right is index and left.op == "number":
                return make_op("le", left.data + offset, index)
        if subterm.sort == INT and (own_offset := get_constant_offset(subterm, index)) is not None:
            return add_offset(index, own_offset - offset)
        return None

    return rewrite_top_down(term, shift_subterm)
