"""The statements that a formula needs before it: the dimensions of its spaces, and the declared norms on them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from checker.kernel.normal import expand_term
from checker.kernel.statements import Assume, Let, Origin, Statement
from checker.kernel.terms import TRUE, Term, join_terms, make_op
from checker.syntax.errors import ReadError
from checker.syntax.scope import Scope
from checker.syntax.spaces import find_spaces, list_space_names
from checker.theories.names import strip_suffix
from checker.theories.norms import is_norm_symbol, make_norm_assumption
from checker.theories.spaces import Space


@dataclass
class OpenBlock:
    """The names and the statements of a block so far, with the spaces, norms and derivatives that they declare."""

    scope: Scope
    body: list[Statement] = field(default_factory=list, kw_only=True)
    spaces: set[str] = field(default_factory=set, kw_only=True)
    norms: set[Term] = field(default_factory=set, kw_only=True)
    derivatives: set[Term] = field(default_factory=set, kw_only=True)


def check_dimensions(term: Term, scope: Scope) -> list[Space]:
    """Return the spaces of `term`. Raise if a dimension has a variable that `scope` does not declare."""
    spaces = find_spaces(term)
    for space in spaces:
        for variable in space.dimension.symbols.difference(entry.term for entry in scope.iterate_entries()):
            raise ReadError(
                f"`{strip_suffix(variable.name)}` is bound in this statement, so it cannot be part of a dimension; "
                "declare it by `let`"
            )
    return spaces


def _find_new_spaces(term: Term, blocks: Sequence[OpenBlock]) -> list[Space]:
    spaces = check_dimensions(term, blocks[-1].scope)
    return [space for space in spaces if not any(space.name in block.spaces for block in blocks)]


def find_new_constraint(terms: Sequence[Term], blocks: Sequence[OpenBlock]) -> Term:
    """Return that the dimensions which `terms` are the first in the open `blocks` to need are at least 1.

    A dimension such as `d + 1`, for which that always holds, is left out.
    """
    spaces = dict.fromkeys(space for term in terms for space in _find_new_spaces(term, blocks))
    polynomials = {space.dimension: expand_term(space.dimension) for space in spaces}
    constraints = [
        make_op("ge", dimension, 1)
        for dimension, polynomial in polynomials.items()
        if polynomial.get((), 0) < 1 or min(polynomial.values()) < 0
    ]
    return join_terms("and", constraints, TRUE)


def declare_spaces(term: Term, blocks: Sequence[OpenBlock], origin: Origin) -> list[Statement]:
    """Return the assumptions, for the last of the open `blocks`, of the dimensions that `term` is the first to need."""
    new_spaces = _find_new_spaces(term, blocks)
    blocks[-1].spaces.update(space.name for space in new_spaces)
    return [Assume(space.make_assumption(), origin, True) for space in new_spaces]


def declare_norms(term: Term, blocks: Sequence[OpenBlock], origin: Origin) -> list[Statement]:
    """Declare the norms that `term` is the first to need, and return the new statements.

    Each goes to the outermost of the open `blocks` that has both the `let ||.|| : norm` and the norm's space.
    """
    statements: list[Statement] = []
    for symbol in sorted(filter(is_norm_symbol, term.symbols), key=lambda symbol: symbol.name):
        if any(symbol in block.norms for block in blocks):
            continue
        [space] = list_space_names(symbol.sort)
        norm_index, (norm, dual) = next(
            (index, symbols)
            for index, block in enumerate(blocks)
            if block.scope.has_norm and symbol in (symbols := block.scope.get_norm_symbols(space))
        )
        space_index = next((index for index, block in enumerate(blocks) if space in block.spaces), 0)
        block = blocks[max(norm_index, space_index)]
        declaration: list[Statement] = [
            Let(norm, origin, "norm"),
            Let(dual, origin),
            Assume(make_norm_assumption(norm, dual), origin, True),
        ]
        block.norms |= {norm, dual}
        block.body += declaration
        statements += declaration
    return statements
