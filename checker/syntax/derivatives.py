"""What a statement with derivatives needs: the symbol `f'`, and that no fixed symbol depends on the variable."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from checker.kernel.sorts import BOOL, REAL, Arrow
from checker.kernel.statements import Assume, Let, Origin
from checker.kernel.terms import Term, apply_lambda, iter_subterms, make_symbol
from checker.logic.binders import open_parameters
from checker.logic.destructors import QUANTIFIERS, get_body, get_head, is_redex
from checker.logic.traversal import has_operator, has_subterm
from checker.syntax.errors import ReadError
from checker.syntax.implicit import OpenBlock
from checker.syntax.scope import Scope
from checker.theories.companions import get_owner
from checker.theories.constants import PI, PI_BOUNDS
from checker.theories.derivatives import get_variable_name, is_expression_derivative, split_coordinates
from checker.theories.gradients import match_gradient
from checker.theories.names import strip_suffix
from checker.theories.notions import match_notion


class _Use(NamedTuple):
    """The derivative `term` of the lambda `function`, whose variable is `point`."""

    term: Term
    function: Term
    point: Term


def find_derivative_symbols(term: Term, owners: Sequence[Term] | None = None) -> list[Term]:
    """Return the symbols `f'` in `term`, for the functions of a real among `owners`, or else for all."""
    symbols = [
        symbol
        for symbol in term.symbols
        if isinstance(symbol.sort, Arrow) and symbol.sort.result == REAL and (owner := match_gradient(symbol))
        if owners is None or owner in owners
    ]
    return sorted(symbols, key=lambda symbol: symbol.name)


def declare_derivatives(term: Term, blocks: Sequence[OpenBlock], origin: Origin) -> None:
    """Declare each `f'` that `term` is the first to need, in that one of the open `blocks` which declares `f`.

    Declare `PI` likewise, in the outermost block, with its bounds.
    """
    if PI in term.symbols and PI not in blocks[0].derivatives:
        blocks[0].derivatives.add(PI)
        blocks[0].body += [Let(PI, origin), Assume(PI_BOUNDS, origin, True)]
    for symbol in find_derivative_symbols(term):
        owner = match_gradient(symbol)
        block = next(
            (each for each in blocks if any(owner is entry.term for entry in each.scope.iterate_entries())), None
        )
        if block and symbol not in block.derivatives:
            block.derivatives.add(symbol)
            block.body.append(Let(symbol, origin))


def check_dependencies(formula: Term, is_assumed: bool, scope: Scope) -> None:
    """Raise if an assumed equation defines, from the variable of a derivative, a symbol that it holds fixed.

    The equations are the premises of `formula`, and the assumptions of `scope`. If `formula` `is_assumed`, its own
    equations count too, also for the derivatives in earlier assumptions.
    """
    _check_polarity(formula, not is_assumed)
    for symbol in () if is_assumed else find_derivative_symbols(formula):
        _check_relation(symbol, scope.get_assumptions())
    assumptions = scope.get_assumptions() if is_assumed or _find_uses(formula) else []
    uses = [use for each in (formula, *(assumptions if is_assumed else ())) for use in _find_uses(each)]
    if not uses:
        return
    equations = [equation for each in assumptions for equation in _iterate_equations(each, True)]
    equations += _iterate_equations(formula, is_assumed)
    for use in uses:
        relevant = [equation for equation in equations if not has_subterm(equation, use.term)]
        if dependent := _find_dependent_symbol(use, relevant):
            name, variable = (strip_suffix(get_variable_name(each)) for each in (dependent, get_head(use.point)))
            if dependent is get_head(use.point):
                advice = "declare the members that are fixed under other names, or `define` them"
                subject = f"one member of `{name}` from another"
            else:
                advice = f"write `define {name} = ...` to differentiate through it, or else use another variable"
                subject = f"`{name}` from `{variable}`"
            raise ReadError(
                f"this is ambiguous: an assumption defines {subject}, and the derivative in `{variable}` would hold "
                f"it fixed; {advice}"
            )


def _check_relation(derivative: Term, assumptions: Sequence[Term]) -> None:
    """Raise if `assumptions` give a formula for the function of the symbol `derivative`, and none relates the two."""
    function = get_owner(derivative)
    if any(derivative in each.symbols and has_operator(each, "forall", "has_derivative") for each in assumptions):
        return
    for assumption in assumptions:
        sides = (side for equation in _iterate_equations(assumption, True) for side in equation.args)
        if any(get_head(side) is function and not side.symbols <= assumption.symbols for side in sides):
            name = strip_suffix(function.name)
            raise ReadError(
                f"an assumption gives the values of `{name}`, which says nothing about `{name}'`; write "
                f"`define {name}(...) = ...` in its place"
            )


@cache
def _check_polarity(formula: Term, is_claimed: bool) -> None:
    """Raise unless `formula` uses `differentiable` of a definition only where it is claimed, as `is_claimed` says.

    The kernel replaces it by sufficient conditions, which must not be assumed or negated.
    """
    if not has_operator(formula, "differentiable"):
        return
    if not is_claimed:
        raise ReadError("`differentiable` of a defined function can be a step, but cannot be assumed or negated")
    if is_redex(formula):
        _check_polarity(apply_lambda(*formula.args), is_claimed)
    elif formula.op in QUANTIFIERS:
        _check_polarity(get_body(formula), is_claimed)
    elif formula.op != "differentiable":
        for index, operand in enumerate(formula.args):
            _check_polarity(operand, formula.op in ("and", "or") or formula.op == "implies" and index == 1)


def _open_quantifier(formula: Term) -> Term:
    """Return the body of the quantified `formula`, at a symbol with the name of its variable."""
    return open_parameters(formula, lambda name, sort: make_symbol(name or "#x", sort))[1]


@cache
def _find_uses(formula: Term) -> tuple[_Use, ...]:
    """Return the derivatives of expressions in `formula`, with the variables of its quantifiers as symbols."""
    subterms = list(iter_subterms(formula))
    if not any(term.op == "derivative" for term in subterms):
        return ()
    uses: list[_Use] = []
    for term in subterms:
        notion = match_notion(term)
        if term.op in QUANTIFIERS and not term.loose:
            uses += _find_uses(_open_quantifier(term))
        elif term.op == "derivative" or notion and notion.name == "partial_derivative":
            function, point, *_ = notion.arguments if notion else term.args
            if is_expression_derivative(function, point):
                uses.append(_Use(term, function, point))
    return tuple(dict.fromkeys(uses))


def _iterate_equations(formula: Term, is_assumed: bool) -> Iterator[Term]:
    """Yield the equations in the premises of `formula` and, if it `is_assumed`, those that it may assert."""
    if formula.op == "eq" and is_assumed:
        yield formula
    elif formula.op in QUANTIFIERS:
        yield from _iterate_equations(_open_quantifier(formula), is_assumed)
    elif is_redex(formula):
        yield from _iterate_equations(apply_lambda(*formula.args), is_assumed)
    elif formula.op in ("and", "or", "implies", "iff", "require"):
        for index, operand in enumerate(formula.args):
            if operand.sort == BOOL:
                yield from _iterate_equations(operand, is_assumed or formula.op == "implies" and index == 0)


def _find_dependent_symbol(use: _Use, equations: Sequence[Term]) -> Term | None:
    """Return a symbol of the expression of `use` that a chain of `equations` defines from its variable, or None."""
    variable = get_head(use.point)
    definitions = [pair for equation in equations for pair in _iterate_definitions(equation, variable)]
    dependents: list[Term] = []
    sources = [variable]
    while sources:
        source = sources.pop()
        for symbol, value in definitions:
            if symbol not in dependents and has_subterm(value, source):
                dependents.append(symbol)
                sources.append(symbol)
    return next((symbol for symbol in dependents if symbol in use.function.symbols), None)


def _iterate_definitions(equation: Term, variable: Term) -> Iterator[tuple[Term, Term]]:
    """Yield each symbol that is alone on a side of `equation`, at any indices, with the other side.

    `variable = value` only gives a value, and so does `f(variable) = value`. A recurrence defines `variable` itself.
    """
    left, right = equation.args
    for side, value in ((left, right), (right, left)):
        target = split_coordinates(side)[0]
        head = get_head(target)
        if head is variable:
            if target is not head and head.op == "symbol":
                yield head, value
            if side is left:
                return
        elif head.op == "symbol" and not has_subterm(target, variable):
            yield head, value
