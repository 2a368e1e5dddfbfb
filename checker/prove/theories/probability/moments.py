"""Inequalities between moments: a variance is not negative, and the Cauchy-Schwarz inequality."""

from collections.abc import Iterable, Iterator
from itertools import combinations, permutations, product

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.operators import EXPECTATIONS, LINEAR_BINDERS
from checker.kernel.polynomials import make_polynomial_term
from checker.kernel.rules import Proof, combine_facts, instantiate_axiom
from checker.kernel.sorts import SCALARS, is_vector
from checker.kernel.terms import ONE, ZERO, Rational, Term, abstract_symbols, join_terms, make_number, make_op
from checker.logic.destructors import get_body
from checker.logic.polynomials import get_atoms, remove_factors, split_by_atom
from checker.logic.traversal import has_operator, replace_subterms
from checker.prove.core.atoms import get_monomial_root, is_squared_norm
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import (
    combine_linearly,
    generalize_proof,
    get_polynomial,
    prove_square_nonnegative,
    split_conjunction,
)
from checker.prove.core.formulas import get_left_side
from checker.prove.theories.probability.cells import Cell, get_condition
from checker.prove.theories.probability.distributions import EVALUATION_RULES
from checker.prove.theories.probability.equations import get_right_side, rewrite_fact
from checker.prove.theories.probability.rewriting import is_scalar_mean, rewrite_atom, rewrite_term
from checker.prove.theories.probability.schemas import has_outcome
from checker.prove.theories.probability.scope import ExpectationScope
from checker.prove.theories.probability.structure import NESTING_RULES, cite_conditional_lemma, get_factors
from checker.prove.theories.probability.tableau import prove_by_cases

MAX_ROOTS = 6
_TWO = make_number(2)


def derive_moment_bounds(scope: ExpectationScope) -> Iterator[Proof | None]:
    """Yields the inequalities for the second moments of `scope` whose first moments matter."""
    cell, outer = scope.cell, scope.outer
    means = [mean for mean in scope.get_means() if outer.atoms[mean] <= 1]
    roots = [
        *_find_written_roots(scope.inner.written_terms),
        *(root for mean in means for root in _find_roots(scope, mean)),
    ]
    roots = list(dict.fromkeys(root for root in roots if cell.member in root.symbols))[:MAX_ROOTS]
    for fact in scope.inner.literals:
        if not fact.hypotheses and cell.member not in fact.conclusion.symbols and fact not in outer.literals:
            yield fact  # such as the square of a measurable vector
    yield from (_prove_union_bound(scope, mean) for mean in means)
    for root in roots:
        square = _make_square(cell.make_mean(root))
        first_moments = get_atoms(
            expand_term(get_right_side(square, rewrite_term(cell.knowledge, square, NESTING_RULES)))
        )
        if outer.strategy.speculative_instances or all(atom in outer.atoms for atom in first_moments):
            yield _prove_variance_nonnegative(cell, root)
    centred = [normalize_term(root - cell.make_mean(root)) for root in roots if cell.make_mean(root) in outer.atoms]
    is_nonlinear = any(
        len(monomial) > 1 and all(map(is_scalar_mean, monomial))
        for fact in outer.goal_literals[:1]
        for monomial in get_polynomial(fact)
    )
    pairs = [*combinations(roots, 2), *combinations(centred, 2)]
    for left, right in pairs if is_nonlinear or outer.strategy.speculative_instances else ():
        if left.sort == right.sort or (left.sort in SCALARS and right.sort in SCALARS):
            has_vectors = is_vector(left.sort)
            mixed = cell.make_mean(make_op("inner", left, right) if has_vectors else left * right)
            if all(atom in outer.atoms for atom in get_atoms(expand_term(mixed))):
                name = "vector_moment_product" if has_vectors else "moment_product"
                yield cite_conditional_lemma(
                    cell, name, *(abstract_symbols([cell.member], root) for root in (left, right))
                )


def _prove_union_bound(scope: ExpectationScope, mean: Term) -> Proof | None:
    """Returns P(C and D) >= P(C) + P(D) - 1 if `mean` is the left side and both others are in use; otherwise None."""
    cell = scope.cell
    indicators = get_factors(cell.get_integrand(mean))
    if len(indicators) != 2 or not all(
        factor.op == "if" and factor.args[1:] == (ONE, ZERO) and cell.make_mean(factor) in scope.outer.atoms
        for factor in indicators
    ):
        return None
    neither = normalize_term((ONE - indicators[0]) * (ONE - indicators[1]))
    is_binary = prove_by_cases(cell.knowledge.context, neither, neither * neither, indicators)
    return is_binary and cell.integrate_fact(combine_facts([(1, (), (neither,))], [(is_binary, ONE)]))


def derive_norm_bounds(scope: ExpectationScope) -> Iterator[Proof | None]:
    """Yields ‖E[V]‖ <= E[‖V‖] for each norm of expectations over the cell of `scope`."""
    cell = scope.cell
    for norm in scope.outer.get_relevant_atoms("norm"):
        means = [
            atom for atom in get_atoms(expand_term(norm.args[0])) if atom.op in EXPECTATIONS and is_vector(atom.sort)
        ]
        if integrands := {mean: cell.get_integrand(mean) for mean in means if get_condition(mean) == cell.condition}:
            vector = replace_subterms(norm.args[0], integrands)
            yield cite_conditional_lemma(cell, "norm_of_mean", abstract_symbols([cell.member], vector))


def derive_exponential_bounds(branch: Branch, cell: Cell) -> Iterator[Proof | None]:
    """Yields Hoeffding's lemma for each E[exp(t X + c)] over `cell` in the goal of `branch`, if X is bounded."""
    for mean in branch.get_relevant_atoms("expectation") + branch.get_relevant_atoms("conditional_expectation"):
        if get_body(mean).op != "exp" or get_condition(mean) != cell.condition or branch.atoms[mean]:
            continue
        exponent = expand_term(cell.get_integrand(mean).args[0])
        values = [atom for atom in get_atoms(exponent) if cell.member in atom.symbols]
        if len(values) == 1 and values[0].op == "apply":
            slope, offset = map(make_polynomial_term, split_by_atom(exponent, values[0]))
            if cell.member not in slope.symbols:
                yield _cite_hoeffding_lemma(cell, values[0], slope, offset)


def _cite_hoeffding_lemma(cell: Cell, value: Term, slope: Term, offset: Term) -> Proof | None:
    """Returns the bound on the mean of exp(`slope` `value` + `offset`), or None if `value` lacks a bound."""
    bounds = cell.knowledge.find_bounds(value, cell.member)
    magnitude = normalize_term(make_op("abs", value))
    for bound in [
        bound for bound in bounds if bound.conclusion.op != "ne" and get_polynomial(bound).get((magnitude,)) == -1
    ]:
        sides = split_conjunction(instantiate_axiom("maximum", magnitude.args))[:2]
        bounds += [combine_linearly((1, bound), (1, side)) for side in sides]
    limits: dict[Rational, tuple[Term, Proof]] = {}
    for bound in [bound for bound in bounds if bound.conclusion.op == "ge"]:
        sign = get_polynomial(bound).get((value,), 0)
        if sign in (1, -1) and not has_outcome(limit := normalize_term(value - get_left_side(bound.conclusion) * sign)):
            limits[sign] = (limit, generalize_proof(cell.member, bound))
    if limits.keys() != {1, -1}:
        return None
    (lower, is_above), (upper, is_below) = limits[1], limits[-1]
    function = abstract_symbols([cell.member], value)
    lemma = cite_conditional_lemma(
        cell, "bounded_exponential_moment", function, lower, upper, slope, offset, premises=[is_above, is_below]
    )
    first_moment = cell.make_mean(value)
    evaluation = rewrite_atom(cell.knowledge, first_moment, EVALUATION_RULES)
    if not lemma or not evaluation or lemma.conclusion.op != "ge":
        return lemma
    return rewrite_fact(lemma, {first_moment: (get_right_side(first_moment, evaluation), evaluation)})


def _make_square(value: Term) -> Term:
    return make_op("inner", value, value) if is_vector(value.sort) else value * value


def _prove_variance_nonnegative(cell: Cell, value: Term) -> Proof | None:
    square = prove_square_nonnegative(value - cell.make_mean(value))
    return cell.integrate_fact(square) if square.conclusion.args else None


def _find_written_roots(terms: Iterable[Term]) -> Iterator[Term]:
    """Yields the sums that are squared among the written `terms`."""
    for term in terms:
        if term.op == "pow" and term.args[1] is _TWO:
            base = term.args[0]
            root = normalize_term(base.args[0] if base.op == "norm" else base)
            if root.op == "add":
                yield root


def derive_young_bounds(cell: Cell, written_terms: Iterable[Term]) -> Iterator[Proof | None]:
    """Yields E[(A - B)²] >= 0 if `written_terms` square A, B and A + B, which have sums that hide the squares."""
    roots = list(dict.fromkeys(_find_written_roots(written_terms)))[:MAX_ROOTS]
    if any(has_operator(root, *LINEAR_BINDERS) for root in roots):
        for (left, right), sign in product(permutations(roots, 2), (1, -1)):
            if left.sort == right.sort and normalize_term(left + right * sign) in roots:
                square = prove_square_nonnegative(left - right * sign)
                yield cell.integrate_fact(square) if square.conclusion.args else None


def _find_roots(scope: ExpectationScope, mean: Term) -> Iterator[Term]:
    """Yields the scalars and vectors whose square is the integrand of `mean`."""
    factors = get_factors(scope.cell.get_integrand(mean))
    if (root := get_monomial_root(factors)) is not None:
        yield join_terms("mul", root, ONE)
        if (magnitude := normalize_term(make_op("abs", join_terms("mul", root, ONE)))) in scope.inner.active_atoms:
            yield magnitude
    for square in filter(is_squared_norm, factors):
        if (weight := get_monomial_root(remove_factors(factors, square))) is not None:
            yield make_polynomial_term({(*weight, square.args[0]): 1})
            if (norm := make_op("norm", square.args[0])) in scope.inner.active_atoms:
                yield join_terms("mul", [*weight, norm], ONE)
