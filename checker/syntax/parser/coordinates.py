"""The meaning of coordinates, and of the slices in `g_{1:T,i}`. Each `token` locates an error."""

from collections.abc import Sequence

from checker.kernel.sorts import INT, Arrow, get_spaces
from checker.kernel.terms import Term, iter_subterms, make_symbol
from checker.syntax.errors import ReadError
from checker.syntax.lexer.tokens import Token
from checker.syntax.parser.algebra import Value, describe_value, get_operand_spaces, get_term
from checker.syntax.spaces import get_space
from checker.theories import norms
from checker.theories.coordinates import make_coordinate, make_entry
from checker.theories.notions import match_notion

# Applied to `lower` and `upper`, it stands for the index `lower:upper` until a norm binds that.
SLICE = make_symbol("#slice", Arrow((INT, INT), INT))


def select_coordinate(value: Value, indices: Sequence[Value], token: Token) -> Term:
    """Return the coordinate of the vector `value`, or the entry of the matrix `value`, at `indices`."""
    term = get_term(value)
    spaces = get_operand_spaces(term, "a coordinate", token)
    if len(indices) != len(spaces):
        expected = "one index" if len(spaces) == 1 else "two indices"
        raise ReadError(f"a coordinate of {describe_value(value)} has {expected}, not {len(indices)}", token.location)
    for index in indices:
        if index.sort != INT:
            raise ReadError(f"the index of a coordinate must be an int, not {describe_value(index)}", token.location)
    if len(spaces) == 1:
        return make_coordinate(spaces[0], term, get_term(indices[0]))
    return make_entry(spaces[0], spaces[1], term, get_term(indices[0]), get_term(indices[1]))


def find_index_dimension(index: Term, term: Term) -> Term | None:
    """Return the one dimension in which the symbol `index` selects coordinates in `term`, or None."""
    dimensions = set()
    for notion in filter(None, map(match_notion, iter_subterms(term))):
        if notion.name in ("coordinate", "entry"):
            array, *indices = notion.arguments
            names = (name for name, used in zip(get_spaces(array.sort), indices, strict=True) if used is index)
            dimensions |= {space.dimension for space in map(get_space, names) if space}
    return dimensions.pop() if len(dimensions) == 1 else None


def match_plain_norm(value: Value) -> Term | None:
    """Return the vector of which `value` is the Euclidean or the declared norm, or None."""
    term = get_term(value)
    is_declared = term.op == "apply" and norms.is_norm_symbol(term.args[0])
    return term.args[-1] if term.op == "norm" or is_declared else None


def make_slice_error(token: Token | None = None) -> ReadError:
    return ReadError("an index such as `1:T` is read only as in `\\|g_{1:T,i}\\|_2`", token.location if token else None)
