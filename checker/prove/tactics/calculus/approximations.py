"""Replaces an exponential or a logarithm by a Taylor or Padé bound, or takes logarithms of both sides."""

from collections.abc import Iterator
from itertools import islice

from checker.kernel.normal import expand_term
from checker.kernel.polynomials import make_polynomial_term, match_constant_polynomial
from checker.kernel.rules import Proof, instantiate_axiom
from checker.kernel.terms import Term, make_number
from checker.logic.polynomials import split_by_atom
from checker.logic.traversal import has_operator
from checker.prove.core.atoms import get_argument
from checker.prove.core.derived_rules import get_polynomial, split_conjunction
from checker.prove.tactics.calculus.algebra import find_outer_atoms
from checker.prove.tactics.calculus.goals import Goal, InequalityProver, conclude_literal, make_inequality, make_product

BOUND_LEMMAS = frozendict(
    exp=("exp_positive", "exp_below_inverse"),
    log=("log_tangent", "log_pade_second", "log_pade_third", "log_root_tangent"),
)
_TAYLOR_DEGREES = (1, 3, 5)
_MAX_ATTEMPTS = 2  # bounds that are tried after they pass at the samples
_BOUND_WORK = 40


def prove_by_approximation(prover: InequalityProver, goal: Goal) -> Proof | None:
    """Returns a proof of `goal` from that with a bound in place of one exponential or logarithm, or None."""
    for weight, bound, remainder in islice(_find_approximations(prover, goal), _MAX_ATTEMPTS):
        nonnegative = prover.prove_inequality(expand_term(weight), False, goal.cell)
        rest = nonnegative and prover.prove_inequality(expand_term(remainder), goal.strict, goal.cell)
        if nonnegative and rest:
            return conclude_literal(
                goal.formula, [make_product(rest), make_product(nonnegative, make_inequality(bound))]
            )
    return None


def _find_approximations(prover: InequalityProver, goal: Goal) -> Iterator[tuple[Term, Proof, Term]]:
    """Yields w, a proof of b >= 0 and r, with `goal` = w b + r, where w and r are nonnegative at the samples."""
    for atom in find_outer_atoms(goal.polynomial, "exp", "log"):
        coefficient, _ = split_by_atom(goal.polynomial, atom)
        if not atom.symbols or not (sign := goal.cell.estimate_sign(coefficient)):
            continue
        weight = make_polynomial_term(coefficient) * sign
        for bound in _iter_bounds(prover, goal, atom):
            if bound.conclusion.op in ("ge", "gt") and get_polynomial(bound).get((atom,)) == sign:
                prover.context.budget.spend(_BOUND_WORK)
                remainder = goal.term - weight * make_polynomial_term(get_polynomial(bound))
                if goal.cell.estimate_sign(expand_term(remainder)) in (0, 1):
                    yield weight, bound, remainder


def _iter_bounds(prover: InequalityProver, goal: Goal, atom: Term) -> Iterator[Proof]:
    """Yields algebraic bounds on the exponential or logarithm `atom` that hold on the cell of `goal`."""
    for name in BOUND_LEMMAS[atom.op]:
        if lemma := prover.apply_lemma(name, goal.cell, get_argument(atom)):
            yield from split_conjunction(lemma)
    if atom.op == "exp":
        for degree in _TAYLOR_DEGREES:
            yield instantiate_axiom("exp_taylor", [get_argument(atom), make_number(degree)])


def take_exponentials(prover: InequalityProver, goal: Goal) -> Proof | None:
    """Returns a proof of the weak `goal` c log(u) + r, where u has an exponential, from a bound on u; or None."""
    for atom in find_outer_atoms(goal.polynomial, "log")[:1]:
        slope = match_constant_polynomial(split_by_atom(goal.polynomial, atom)[0])
        if slope and not goal.strict and atom.symbols and has_operator(atom, "exp"):
            name = "log_at_least" if slope > 0 else "log_at_most"
            bound = prover.apply_lemma(name, goal.cell, get_argument(atom), atom - goal.term / slope)
            return bound and conclude_literal(goal.formula, [(max(slope, -slope), [bound], ())])
    return None


def take_logarithms(prover: InequalityProver, goal: Goal) -> Proof | None:
    """Returns a proof of the `goal` a exp(u) >= b or b >= a exp(u), for positive a and b, from its logarithm; or None.

    This is tried only where u has a logarithm, as for a power with a variable exponent.
    """
    atoms = [
        atom
        for atom in find_outer_atoms(goal.polynomial, "exp")
        if find_outer_atoms(expand_term(get_argument(atom)), "log")
    ]
    if not atoms:
        return None
    exponent = get_argument(atoms[0])
    coefficient, offset = split_by_atom(goal.polynomial, atoms[0])
    if not (sign := goal.cell.estimate_sign(coefficient)) or goal.cell.estimate_sign(offset) != -sign:
        return None
    scale, target = make_polynomial_term(coefficient) * sign, make_polynomial_term(offset) * -sign
    name = "scaled_exp_above" if sign > 0 else "scaled_exp_below"
    proof = prover.apply_lemma(f"{name}_strictly" if goal.strict else name, goal.cell, scale, exponent, target)
    return proof if proof and proof.conclusion is goal.formula else None
