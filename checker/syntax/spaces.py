"""The spaces that dimensions name, and the values such as `I` that take whichever shape is needed."""

from functools import cache

from checker.kernel.normal import expand_term
from checker.kernel.polynomials import Monomial
from checker.kernel.sorts import Arrow, Sort, get_spaces
from checker.kernel.terms import (
    ONE,
    ZERO,
    ZERO_VECTOR,
    Rational,
    Term,
    iter_subterms,
    join_terms,
    make_number,
    make_zero,
    substitute_spaces,
)
from checker.theories.spaces import Space

# A name determines its space, so spaces are interned as terms are.
_SPACES_BY_NAME: dict[str, Space] = {}


def make_space(dimension: Term) -> Space:
    """Return the space of `dimension`, a polynomial in integer symbols. Equal polynomials give one space."""
    monomials = [
        (sorted(atoms, key=lambda atom: atom.name), factor) for atoms, factor in expand_term(dimension).items()
    ]
    monomials.sort(key=lambda item: (item[1] < 0, -len(item[0]), [atom.name for atom in item[0]]))
    name, summands = "", []
    for atoms, coefficient in monomials:
        factors = _list_factors(tuple(atoms), -coefficient if coefficient < 0 else coefficient)
        name += (" - " if coefficient < 0 else " + ") + " ".join(map(repr, factors))
        product = join_terms("mul", factors, ONE)
        summands.append(-product if coefficient < 0 else product)
    name = name.removeprefix(" + ").strip().replace(",", " ; ")
    return _SPACES_BY_NAME.setdefault(name, Space(name, join_terms("add", summands, ZERO)))


def _list_factors(atoms: Monomial, coefficient: Rational) -> list[Term]:
    return list(atoms) if atoms and coefficient == 1 else [make_number(coefficient), *atoms]


def get_space(name: str) -> Space | None:
    """Return the space that `make_space` has given this `name`, or None for the space of plain `vector`."""
    return _SPACES_BY_NAME.get(name)


@cache
def list_space_names(sort: Sort) -> tuple[str, ...]:
    """Return the name of each space in `sort`, in its parameters too, from left to right."""
    if isinstance(sort, Arrow):
        return tuple(name for part in (*sort.parameters, sort.result) for name in list_space_names(part))
    return get_spaces(sort)


def find_spaces(term: Term) -> list[Space]:
    """Return the spaces with a dimension that occur in `term`."""
    if not _SPACES_BY_NAME:
        return []
    names = {name for subterm in iter_subterms(term) for name in list_space_names(subterm.sort)}
    return [space for name in sorted(names) if (space := get_space(name))]


@cache
def is_shapeless(term: Term) -> bool:
    """Return whether `term` is a plain vector or matrix only because it is built from `I` and zeros."""
    if set(get_spaces(term.sort)) != {""}:
        return False
    quantifiers = (part for part in iter_subterms(term) if part.op in ("forall", "exists"))
    return not any(
        "" in list_space_names(part.sort) for part in (*term.symbols, *(each.args[0] for each in quantifiers))
    )


def move_to_space(term: Term, name: str) -> Term:
    """Return `term` in the space `name` if it is shapeless, and otherwise unchanged."""
    return substitute_spaces(term, frozendict({"": name})) if name and is_shapeless(term) else term


def fit_shape(term: Term, sort: Sort) -> Term:
    """Return `term` at `sort` if it is a zero or is shapeless and can have that shape. Otherwise its sort differs."""
    spaces = get_spaces(sort)
    if spaces and term in (ZERO, ZERO_VECTOR):
        return make_zero(sort)
    return move_to_space(term, spaces[0]) if len(set(spaces)) == 1 else term
