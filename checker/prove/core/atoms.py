"""Destructors for the atoms of normal terms. An *atom* is a factor of a monomial, or a predicate."""

from functools import cache

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.polynomials import Monomial, Polynomial
from checker.kernel.sorts import BOOL, INT, Arrow, Sort, is_matrix
from checker.kernel.terms import (
    ONE,
    Rational,
    Term,
    abstract_symbols,
    apply_lambda,
    iter_subterms,
    join_terms,
    make_op,
    make_symbol,
)
from checker.logic.destructors import QUANTIFIERS, get_head, is_redex
from checker.logic.polynomials import get_atoms
from checker.logic.traversal import replace_argument

MAX_WRITTEN_TERMS = 400  # beyond this many, no further definition is unfolded
_POLYNOMIAL_OPERATORS = {"add", "mul", "number", "zero", "bound", "identity"}


def is_symbol(term: Term, sort: Sort) -> bool:
    return term.op == "symbol" and term.sort == sort


def is_matrix_product(term: Term) -> bool:
    """Returns whether `term` is a matrix times a vector or a matrix."""
    return term.op == "mul" and is_matrix(term.args[0].sort)


def is_squared_norm(atom: Term) -> bool:
    """Returns whether `atom` is <v, v>."""
    return atom.op == "inner" and atom.args[0] is atom.args[1]


def has_factors(monomial: Monomial, factors: Monomial) -> bool:
    """Returns whether the monomial `factors` divides `monomial`."""
    return all(monomial.count(atom) >= factors.count(atom) for atom in factors)


def get_monomial_root(monomial: Monomial) -> Monomial | None:
    """Returns the monomial whose square is `monomial`, or None."""
    return monomial[::2] if monomial[::2] == monomial[1::2] else None


def sort_by_coefficient(polynomial: Polynomial) -> list[tuple[Monomial, Rational]]:
    """Returns the monomials of `polynomial` with their coefficients, in ascending order of those."""
    return sorted(polynomial.items(), key=lambda item: item[1])


def get_argument(atom: Term) -> Term:
    """Returns the one argument of a root, norm, exponential or logarithm."""
    return atom.args[0]


def get_divisor(inverse: Term) -> Term:
    """Returns the t of the atom `inverse` = 1/t."""
    return inverse.args[1]


def get_base(power: Term) -> Term:
    return power.args[0]


def get_exponent(power: Term) -> Term:
    return power.args[1]


def get_limits(atom: Term) -> tuple[Term, Term]:
    """Returns the lower and upper limit of the sum or product `atom`."""
    return atom.args[0], atom.args[1]


def split_first_factor(product: Term) -> tuple[Term, Term]:
    """Returns the first factor of `product`, and the product of the others."""
    first, *others = product.args
    return first, join_terms("mul", others, ONE)


def get_atom_head(atom: Term) -> Term | str:
    """Returns the function symbol that `atom` applies, or else its operator."""
    return atom.args[0] if atom.op == "apply" else atom.op


def get_indices(atom: Term) -> list[Term]:
    """Returns the closed integer arguments of an application: k and 1 for w(k, 1)."""
    if atom.op != "apply":
        return []
    return [argument for argument in atom.args[1:] if argument.sort == INT and not argument.loose]


def strip_matrices(vector: Term) -> Term:
    """Returns the v of the `vector` A B v."""
    while is_matrix_product(vector):
        _, vector = vector.args
    return vector


@cache
def get_inner_factorizations(atom: Term) -> tuple[tuple[Term, Term], ...]:
    """Returns each (u, v) with <u, v> = `atom`, moving its matrices from right to left one at a time."""
    left, right = atom.args
    pairs = [(left, right)]
    while is_matrix_product(right):
        matrix, right = right.args
        left = normalize_term(make_op("transpose", matrix) * left)
        pairs.append((left, right))
    return tuple(pairs)


def get_inner_operands(atom: Term) -> tuple[tuple[Term, Term], tuple[Term, Term]]:
    """Returns both (u, v) with <u, v> = `atom` in which u has no matrix."""
    factorizations = get_inner_factorizations(atom)
    return factorizations[0], factorizations[-1][::-1]


@cache
def collect_atoms(term: Term) -> tuple[Term, ...]:
    """Returns the atoms of `term` at every depth, also under binders, in pre-order."""
    return tuple(filter(_is_atom, iter_subterms(term)))


def _is_atom(term: Term) -> bool:
    if term.sort == BOOL:
        return term.op == "apply"
    return not isinstance(term.sort, Arrow) and (term.op not in _POLYNOMIAL_OPERATORS or is_matrix_product(term))


@cache
def get_top_level_atoms(term: Term) -> tuple[Term, ...]:
    """Returns the atoms in which the value or formula `term` is a polynomial, and the vectors of its inner products."""
    if term.op in (*QUANTIFIERS, "has_derivative") or (term.op == "apply" and term.sort == BOOL):
        return ()
    if term.sort == BOOL:
        return tuple(atom for argument in term.args for atom in get_top_level_atoms(argument))
    atoms = []
    for atom in get_atoms(expand_term(term)):
        atoms.append(atom)
        if atom.op == "inner":
            atoms += map(strip_matrices, atom.args)
    return tuple(atoms)


def collect_written_terms(formula: Term) -> list[Term]:
    """Returns the closed subterms of `formula` without normalizing it, and those of the definitions that it uses."""
    found: dict[Term, None] = {}
    pending = [formula]
    while pending and len(found) < MAX_WRITTEN_TERMS:
        for term in iter_subterms(pending.pop()):
            if not term.loose and term not in found:
                found[term] = None
                if is_redex(term):
                    pending.append(apply_lambda(*term.args))
    return list(found)


@cache
def get_defined_atom(formula: Term) -> Term | None:
    """Returns the W(t) of a `formula` W(t) = ... in which W does not occur again, or None."""
    if formula.op != "eq":
        return None
    candidates = [
        monomial[0]
        for monomial, coefficient in expand_term(formula.args[0]).items()
        if coefficient == 1 and len(monomial) == 1 and monomial[0].op in ("apply", "symbol", "sum")
    ]
    heads = list(map(get_head, collect_atoms(formula)))
    return candidates[0] if len(candidates) == 1 and heads.count(get_head(candidates[0])) == 1 else None


def make_placeholder(sort: Sort) -> Term:
    """Returns the symbol that stands for the variable of a pattern, or of an opened universal formula."""
    return make_symbol("#hole", sort)


def abstract_argument(term: Term, position: int, sort: Sort) -> Term:
    """Returns the function that puts a value of `sort` at the index `position` of the arguments of `term`."""
    return abstract_symbols([make_placeholder(sort)], replace_argument(term, position, make_placeholder(sort)))
