"""Turns a literal about rational functions into one about a homogeneous polynomial."""

from collections.abc import Iterator

from checker.kernel.polynomials import Polynomial, make_polynomial_term, scale_polynomial
from checker.kernel.rules import Multiple, Product, Proof, combine_facts
from checker.kernel.terms import Term
from checker.logic.polynomials import get_atoms, remove_factors
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import get_polynomial, is_constant_fact
from checker.prove.core.formulas import is_scalar_literal


def clear_denominators(branch: Branch, fact: Proof) -> Proof | None:
    """Returns the literal `fact` times its divisors, or None if `branch` does not give the sign of one."""
    while not is_constant_fact(fact) and (inverse := _find_inverse(get_polynomial(fact))):
        cancellation = branch.signs.prove_cancellation(inverse)
        if not cancellation or not (cleared := _eliminate_atom(branch, fact, inverse, cancellation)):
            return None
        fact = cleared
    return fact


def generate_constrained_forms(branch: Branch, fact: Proof) -> Iterator[Proof]:
    """Yields consequences of the polynomial inequality `fact`, each by one constraint of `branch` on its atoms.

    A consequence is homogeneous if the degrees allow it, and otherwise has one atom fewer.
    """
    variables = set(get_atoms(get_polynomial(fact)))
    for literal in branch.literals:
        if not is_scalar_literal(literal.conclusion, "eq", "ge", "gt"):
            continue
        atoms = [atom for atom in get_atoms(get_polynomial(literal)) if atom.op != "div"]
        if len(atoms) < 2 or not variables.issuperset(atoms):
            continue
        if not (constraint := clear_denominators(branch, literal)) or is_constant_fact(constraint):
            continue
        form = _homogenize_fact(branch, fact, constraint)
        if not form and constraint.conclusion.op == "eq":
            form = next(filter(None, (_eliminate_atom(branch, fact, atom, constraint) for atom in atoms)), None)
        if form:
            yield form


def _eliminate_atom(branch: Branch, fact: Proof, atom: Term, equality: Proof) -> Proof | None:
    """Returns the literal `fact` without `atom`, by the `equality` t `atom` + r = 0; or None unless t has a sign."""
    coefficient = _get_cofactor(get_polynomial(equality), atom)
    if atom in get_atoms(coefficient):
        return None
    for sign in (1, -1):
        factor = scale_polynomial(coefficient, sign)
        if branch.signs.prove_literal("gt", factor):
            while not is_constant_fact(fact) and (cofactor := _get_cofactor(get_polynomial(fact), atom)):
                multiplier = make_polynomial_term(scale_polynomial(cofactor, -sign))
                fact = _multiply_and_add(branch, fact, factor, [], [(equality, multiplier)])
            return fact
    return None


def _get_cofactor(polynomial: Polynomial, atom: Term) -> Polynomial:
    """Returns the terms of `polynomial` that have `atom`, each divided by it once."""
    return {remove_factors(monomial, atom): value for monomial, value in polynomial.items() if atom in monomial}


def _split_by_degree(polynomial: Polynomial) -> dict[int, Polynomial]:
    """Returns the homogeneous parts of `polynomial`, by increasing degree."""
    parts: dict[int, Polynomial] = {}
    for monomial, coefficient in polynomial.items():
        parts.setdefault(len(monomial), {})[monomial] = coefficient
    return dict(sorted(parts.items()))


def _find_inverse(polynomial: Polynomial) -> Term | None:
    return next((atom for atom in get_atoms(polynomial) if atom.op == "div"), None)


def _homogenize_fact(branch: Branch, fact: Proof, constraint: Proof) -> Proof | None:
    """Returns a homogeneous or constant consequence of `fact` and `constraint`, or None.

    `constraint` must compare two homogeneous polynomials, as a b c = 1 does. The part of `fact` with the lowest degree
    is multiplied by their quotient, until one degree remains.
    """
    constraint_parts = _split_by_degree(get_polynomial(constraint))
    if len(constraint_parts) != 2:
        return None
    (low_degree, low_part), (high_degree, _) = constraint_parts.items()
    degrees = _split_by_degree(get_polynomial(fact)).keys()
    if len(degrees) == 1 or len({degree % (high_degree - low_degree) for degree in degrees}) > 1:
        return None
    sign = 1 if next(iter(low_part.values())) > 0 else -1
    factor = scale_polynomial(low_part, sign)
    if not branch.signs.prove_literal("gt", factor):
        return None
    while not is_constant_fact(fact) and len(parts := _split_by_degree(get_polynomial(fact))) > 1:
        multiplier = scale_polynomial(parts[min(parts)], -sign)
        if constraint.conclusion.op == "eq":
            fact = _multiply_and_add(branch, fact, factor, [], [(constraint, make_polynomial_term(multiplier))])
        elif product := _multiply_fact(branch, constraint, multiplier, "ge"):
            fact = _multiply_and_add(branch, fact, factor, [product], [])
        else:
            return None
    return fact


def _multiply_fact(branch: Branch, fact: Proof, factor: Polynomial, relation: str) -> Product | None:
    """Returns the inequality `fact` times `factor`, or None unless `branch` gives `factor` the `relation` to 0."""
    if not (sign := branch.signs.prove_literal(relation, factor)):
        return None
    return (factor[()], [fact], ()) if is_constant_fact(sign) else (1, [fact, sign], ())


def _multiply_and_add(
    branch: Branch, fact: Proof, factor: Polynomial, products: list[Product], multiples: list[Multiple]
) -> Proof:
    """Returns the literal `fact` times `factor`, which is positive in `branch`, plus `products` and `multiples`."""
    branch.context.budget.spend(len(get_polynomial(fact)) * len(factor))
    if fact.conclusion.op == "eq":
        return combine_facts(products, [(fact, make_polynomial_term(factor)), *multiples])
    product = _multiply_fact(branch, fact, factor, "gt")
    assert product
    return combine_facts([product, *products], multiples)
