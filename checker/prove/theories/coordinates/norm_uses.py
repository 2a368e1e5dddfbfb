"""Recognises the norms, other than the Euclidean one, that a branch contains."""

from functools import cache
from typing import NamedTuple

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.polynomials import add_polynomials, make_polynomial_term, multiply_polynomials
from checker.kernel.sorts import INT, is_matrix
from checker.kernel.terms import ONE, Term, join_terms, make_op, make_symbol
from checker.logic.binders import instantiate_binder
from checker.logic.polynomials import get_atoms, remove_factors
from checker.prove.core.atoms import collect_written_terms, get_inner_operands
from checker.prove.core.branch import Branch
from checker.prove.quantifiers.dimensions import get_norm_facts
from checker.prove.theories.coordinates.words import get_word
from checker.theories.norms import match_norm_assumption
from checker.theories.notions import match_notion

_MAX_WRITTEN_FACTS = 40
_INDEX = make_symbol("#coordinate", INT)
_NOTION_KINDS = frozendict(
    norm_1="one", norm_inf="sup", norm_p="power", norm_op="operator", norm_F="frobenius", norm_F_power="frobenius"
)


class NormUse(NamedTuple):
    """The norm of this `kind` at the normal vector or matrix `operand`, whose value consists of `atoms`.

    `kind` is one, sup, power, declared, dual, operator or frobenius, and starts the names of its lemmas. `parameters`
    are the exponent of a power norm, or the symbols of a declared norm and of its dual.
    """

    kind: str
    operand: Term
    atoms: tuple[Term, ...]
    parameters: tuple[Term, ...] = ()


def find_norm_uses(branch: Branch) -> dict[NormUse, int]:
    """Returns the norms that the goal and the facts of `branch` use, each with its generation, the lowest first."""
    task = branch.context.task
    written = [
        *branch.written_terms,
        *(term for fact in task.facts[-_MAX_WRITTEN_FACTS:] for term in _list_norms(fact.formula)),
    ]
    uses = [use for use in map(_match_written_norm, written) if use and all(map(branch.atoms.__contains__, use.atoms))]
    atoms = [atom for op in ("sum", "greatest", "sqrt") for atom in branch.get_closed_atoms(op)]
    uses += filter(None, map(_match_normal_norm, atoms))
    for fact in get_norm_facts(task.facts):
        symbols = match_norm_assumption(fact.formula) or ()
        for kind, symbol in zip(("declared", "dual"), symbols, strict=True):
            uses += [NormUse(kind, atom.args[1], (atom,), symbols) for atom in branch.get_closed_atoms(symbol)]
    distinct: dict[tuple[str, tuple[Term, ...]], NormUse] = {}
    for use in uses:
        if use.atoms and any(atom in branch.active_atoms for atom in use.atoms):
            distinct.setdefault((use.kind, use.atoms), use)
    generations = {use: branch.get_generation(*use.atoms) for use in distinct.values()}
    return dict(sorted(generations.items(), key=lambda item: item[1]))


@cache
def _list_norms(formula: Term) -> list[Term]:
    return [term for term in collect_written_terms(formula) if _match_written_norm(term)]


@cache
def _match_written_norm(term: Term) -> NormUse | None:
    """Returns the use that the closed, written `term` is, or None. The radicand of a matrix norm counts as one."""
    match match_notion(term), term.op, term.args:
        case (str(name), (operand, *others)), _, _ if name in _NOTION_KINDS:
            kind = _NOTION_KINDS[name]
            return NormUse(kind, normalize_term(operand), _list_atoms(term), tuple(others) if kind == "power" else ())
        case _, "rayleigh", (Term(op="mul", args=(Term(op="transpose", args=(left,)), right)),) if left is right:
            return NormUse("operator", normalize_term(right), _list_atoms(term))
        case _, "sum", (
            _,
            _,
            Term(args=(Term(op="inner", args=(Term(op="mul", args=(matrix, axis)) as image, other)),)),
        ):
            if image is other and axis.op == "basis" and not matrix.loose:
                return NormUse("frobenius", normalize_term(matrix), _list_atoms(term))
    return None


def _list_atoms(term: Term) -> tuple[Term, ...]:
    return tuple(get_atoms(expand_term(term)))


@cache
def _match_normal_norm(atom: Term) -> NormUse | None:
    """Returns the use that the closed, normal `atom` is, or None. A matrix norm is only recognised at a product."""
    if atom.op == "sqrt":
        operand = _match_gram_matrix(atom.args[0])
        kind = "operator" if atom.args[0].op == "rayleigh" else "frobenius"
        return NormUse(kind, operand, (atom,)) if operand else None
    size = instantiate_binder(atom, _INDEX)
    if size.op != "max" or atom.args[0] is not ONE or expand_term(size.args[0] + size.args[1]):
        return None
    summands = []
    for monomial, coefficient in expand_term(size.args[0]).items():
        indexed = [factor for factor in monomial if _INDEX in factor.symbols]
        if len(indexed) != 1 or not (vector := _match_coordinate(indexed[0])):
            return None
        summands.append(multiply_polynomials({remove_factors(monomial, *indexed): coefficient}, expand_term(vector)))
    if len({next(iter(summand))[-1].sort for summand in summands}) != 1:
        return None
    return NormUse("one" if atom.op == "sum" else "sup", make_polynomial_term(add_polynomials(summands)), (atom,))


def _match_coordinate(atom: Term) -> Term | None:
    """Returns the vector of which `atom` is the coordinate at the index, or None."""
    pairs = get_inner_operands(atom) if atom.op == "inner" else ()
    vectors = (other for axis, other in pairs if axis.op == "basis" and axis.args[0] is _INDEX)
    return next((vector for vector in vectors if _INDEX not in vector.symbols), None)


def _match_gram_matrix(radicand: Term) -> Term | None:
    """Returns the product B if `radicand` is the greatest eigenvalue or the trace of Bᵀ B, and otherwise None."""
    word: tuple[Term, ...] = ()
    if radicand.op == "rayleigh" and len(expand_term(radicand.args[0])) == 1:
        word = get_word(radicand.args[0])
    elif radicand.op == "sum" and (product := instantiate_binder(radicand, _INDEX)).op == "inner":
        word = get_word(product.args[1])[:-1]
    half = word[len(word) // 2 :]
    if len(word) < 2 or not all(is_matrix(factor.sort) and _INDEX not in factor.symbols for factor in word):
        return None
    matrix = join_terms("mul", half, ONE)
    return normalize_term(matrix) if get_word(normalize_term(make_op("transpose", matrix) * matrix)) == word else None
