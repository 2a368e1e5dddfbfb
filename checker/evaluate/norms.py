"""The values that a witness may give to a declared norm and its dual."""

from enum import StrEnum

from checker.evaluate.witness import Witness
from checker.kernel.sorts import Arrow, get_spaces, make_vector_sort
from checker.kernel.terms import Rational, Term, abstract_symbols, make_number, make_op, make_symbol
from checker.logic.destructors import get_body
from checker.theories.norms import make_one_norm, make_sup_norm
from checker.theories.spaces import Space


class NormKind(StrEnum):
    EUCLIDEAN = "2"
    ONE = "1"
    SUP = "inf"


_DUAL_KINDS = frozendict(
    {NormKind.EUCLIDEAN: NormKind.EUCLIDEAN, NormKind.ONE: NormKind.SUP, NormKind.SUP: NormKind.ONE}
)


def make_norm_pair(space: str, dimension: int, kind: NormKind, scale: Rational) -> tuple[Term, Term]:
    """Returns the lambdas of `scale` times the norm of this `kind` on `space` of this `dimension`, and of its dual."""
    point, coordinates = make_symbol("p", make_vector_sort(space)), Space(space, make_number(dimension))
    bodies = {
        NormKind.EUCLIDEAN: make_op("norm", point),
        NormKind.ONE: make_one_norm(coordinates, point),
        NormKind.SUP: make_sup_norm(coordinates, point),
    }
    norm, dual = bodies[kind], bodies[_DUAL_KINDS[kind]]
    if scale != 1:
        norm, dual = make_number(scale) * norm, dual / scale
    return abstract_symbols([point], norm), abstract_symbols([point], dual)


def has_norm_pair(witness: Witness, norm: Term, dual: Term) -> bool:
    """Returns whether `witness` gives the symbols `norm` and `dual` a result of `make_norm_pair` with a scale > 0."""
    if any(symbol not in witness.values or symbol in witness.entries for symbol in (norm, dual)):
        return False
    assert isinstance(norm.sort, Arrow)
    [space] = get_spaces(norm.sort.parameters[0])
    values = witness.values[norm], witness.values[dual]
    body = get_body(values[0])
    scale = body.args[0].data if body.op == "mul" and body.args[0].op == "number" else 1
    return scale > 0 and any(
        make_norm_pair(space, witness.get_dimension(space), kind, scale) == values for kind in NormKind
    )
