"""Proves that the matrices whose inverses a branch contains are invertible, so that rewriting can cancel them."""

from collections.abc import Callable, Iterator
from functools import partial

from checker.kernel.derivatives import make_inverse_equations
from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.polynomials import make_polynomial_term
from checker.kernel.rules import Proof, assume_formula, combine_facts, instantiate_axiom
from checker.kernel.sorts import INT, is_matrix
from checker.kernel.terms import ONE, Term, join_terms, make_op
from checker.logic.destructors import get_body, get_bound_sort, get_conjuncts, get_disjuncts, get_head, get_operands
from checker.logic.traversal import find_subterms, has_operator
from checker.prove.core.atoms import get_indices
from checker.prove.core.branch import Branch
from checker.prove.core.context import instantiate_cached
from checker.prove.core.derived_rules import (
    discharge_premises,
    prove_norm_positive,
    resolve_clause,
    split_conjunction,
)
from checker.prove.core.formulas import get_left_side, open_universal
from checker.prove.quantifiers.dimensions import find_basis
from checker.prove.tactics.search import ProofSearch
from checker.prove.theories.coordinates.citations import cite_dimensional_lemma
from checker.prove.theories.coordinates.conversion import get_value, lift_rule, make_rule
from checker.prove.theories.coordinates.simplification import make_simplifier
from checker.prove.theories.coordinates.words import get_word

MAX_INVERSES = 5

_INVERTIBILITY_SHARE = 0.35  # of the remaining work, for each method

type _Method = Callable[[], Proof | None]


def establish_inverses(search: ProofSearch, branch: Branch, split_depth: int) -> Proof | None:
    """Adds to `branch` that its relevant inverses exist, where a search proves it. Returns a refutation, or None."""
    if branch.signs_only or "inverse" not in branch.atoms_by_head:
        return None
    inverses = branch.sort_by_generation(branch.get_closed_atoms("inverse"))[:MAX_INVERSES]
    pending = [atom for atom in inverses if branch.applied_rules.add_if_new("invertible", atom)]
    for inverse in pending:
        _instantiate_at_indices(branch, inverse.args[0])
    for inverse in sorted(pending, key=lambda atom: atom.depth):
        branch.propagate_clauses()
        lemma = cite_dimensional_lemma(branch.context, branch.signs, "inverse_definite", inverse.args[0])
        branch.add_facts([lemma and discharge_premises(lemma, branch.signs.refute_formula)], 1)
        for method in () if branch.refutation else _list_methods(search, branch, inverse, split_depth):
            if proof := branch.context.run_subsearch("invertibility", _INVERTIBILITY_SHARE, method):
                branch.add_fact(proof, 1)
                break
    return branch.refutation


def _instantiate_at_indices(branch: Branch, matrix: Term) -> None:
    """Adds the facts of `branch` about all members of a sequence of matrices, at the member that is in `matrix`."""
    members = [atom for atom in find_subterms(matrix, "apply") if is_matrix(atom.sort)]
    for universal, generation in list(branch.universals.items()):
        conclusion = get_conjuncts(get_disjuncts(open_universal(universal.conclusion))[-1])[0]
        if conclusion.op == "eq" and is_matrix(get_left_side(conclusion).sort):
            for member in members:
                if get_bound_sort(universal.conclusion) == INT and get_head(member) in conclusion.symbols:
                    branch.add_facts(
                        [instantiate_cached(universal, index) for index in get_indices(member)], generation
                    )


def _list_methods(search: ProofSearch, branch: Branch, inverse: Term, split_depth: int) -> list[_Method]:
    """Returns the searches for facts about the atom `inverse`. One that gives a value that is in use comes first."""
    [matrix] = inverse.args
    formulas: dict[bool, list[_Method]] = {True: [], False: []}
    for formula, is_needed in _generate_formulas(branch, matrix):
        formulas[is_needed].append(partial(_apply_formula, search, branch, formula, split_depth))
    if _has_quadratic_form(branch, inverse) and (
        lemma := cite_dimensional_lemma(branch.context, branch.signs, "inverse_definite", matrix)
    ):
        formulas[True].append(partial(_apply_formula, search, branch, lemma, split_depth))
    if _is_known_invertible(branch, inverse):
        return formulas[True]
    return [*formulas[True], partial(_prove_injective, search, branch, matrix, split_depth), *formulas[False]]


def _has_quadratic_form(branch: Branch, inverse: Term) -> bool:
    """Returns whether the goal of `branch` is an inequality that contains <v, `inverse` v>."""
    products = [atom for literal in branch.goal_literals[:1] for atom in find_subterms(literal.conclusion, "inner")]
    return any(get_word(product.args[1]) == (inverse, product.args[0]) for product in products)


def _state_invertibility(matrix: Term) -> Term:
    return normalize_term(make_inverse_equations(matrix, make_op("inverse", matrix)))


def _is_known_invertible(branch: Branch, inverse: Term) -> bool:
    """Returns whether the equalities of `branch` already cancel the atom `inverse` against its matrix."""
    equations = get_conjuncts(_state_invertibility(inverse.args[0]))
    if all(equation in branch.signs.facts for equation in equations):
        return True
    simplifier = make_simplifier(branch)
    sides = [get_left_side(equation) for equation in equations if equation.op == "eq"]
    return bool(sides) and not any(get_value(side, simplifier.convert_term(side)) for side in sides)


def _prove_injective(search: ProofSearch, branch: Branch, matrix: Term, split_depth: int) -> Proof | None:
    """Returns that `matrix` is invertible, if a search shows that it maps no other vector than 0 to 0; or None."""
    basis = find_basis(branch.context, matrix.sort)
    alternatives = basis and basis.instantiate_axiom("nonsingular", matrix)
    if not alternatives or [case.op for case in get_disjuncts(alternatives.conclusion)] != ["and", "exists"]:
        return None
    _, singular = alternatives.conclusion.args
    child = branch.fork_for_subgoal()
    nonzero, is_null = split_conjunction(child.name_witness(assume_formula(singular)))
    child.add_facts([is_null, combine_facts([], [(is_null, child.witnesses[-1].name)])], 0)
    if has_operator(matrix, "basis"):
        refutation = search.refute_negated_goal(child, nonzero, split_depth)
    else:
        child.add_fact(nonzero, 0)
        refutation = search.refute_negated_goal(child, prove_norm_positive(nonzero), split_depth)
    return refutation and resolve_clause(alternatives, {singular: child.discharge_witnesses(refutation)})


def _apply_formula(search: ProofSearch, branch: Branch, lemma: Proof, split_depth: int) -> Proof | None:
    """Returns the conclusion of `lemma`, if a search proves its premises, and otherwise None."""
    return discharge_premises(lemma, partial(search.refute_formula, branch.fork_for_subgoal(), split_depth=split_depth))


def _state_product_inverse(matrix: Term) -> Proof | None:
    """Returns that the inverse of the product `matrix` is that of its factors in reverse, if those cancel it; or None.

    This serves in a space without a dimension, where the absence of null vectors does not give an inverse.
    """
    polynomial = expand_term(matrix)
    if len(polynomial) != 1:
        return None
    [(monomial, coefficient)] = polynomial.items()
    word = get_word(monomial[-1])
    if any(factor.sort != matrix.sort for factor in word) or (matrix.op != "inverse" and word == (matrix,)):
        return None
    inverses = [factor.args[0] if factor.op == "inverse" else make_op("inverse", factor) for factor in reversed(word)]
    candidate = join_terms("mul", inverses, monomial[-1]) / make_polynomial_term({monomial[:-1]: coefficient})
    return instantiate_axiom("inverse_unique", [matrix, candidate])


def _is_diagonal(matrix: Term) -> bool:
    """Returns whether the normal `matrix` combines the identity and at least one sum of multiples of e(i) e(i)ᵀ."""
    atoms = [monomial[-1] for monomial in expand_term(matrix) if monomial[-1].op != "identity"]
    summands = [get_operands(get_body(atom), "mul")[-1] if atom.op == "sum" else ONE for atom in atoms]
    return bool(summands) and all(
        summand.op == "outer" and summand.args[0] is summand.args[1] and summand.args[0].op == "basis"
        for summand in summands
    )


def _generate_formulas(branch: Branch, matrix: Term) -> Iterator[tuple[Proof, bool]]:
    """Yields the lemmas that give the inverse of `matrix`, each with whether `branch` is likely to need that value.

    If an equality gives `matrix` as an update of rank one, adds to `branch` that the two have the same inverse.
    """
    cite = partial(cite_dimensional_lemma, branch.context, branch.signs)
    basis = find_basis(branch.context, matrix.sort)
    if not basis and (uniqueness := _state_product_inverse(matrix)):
        yield uniqueness, False
    is_planar = basis and basis.space.dimension.data == 2 and has_operator(matrix, "basis")
    if is_planar and (lemma := cite("inverse_by_determinant", matrix)):
        yield lemma, True
    if _is_diagonal(matrix) and (lemma := cite("inverse_diagonal", matrix)):
        yield lemma, True
    rules = [make_rule(matrix, equality) for equality in branch.get_equalities(is_matrix)]
    for rule in [None, *filter(None, rules)]:
        polynomial = get_value(matrix, rule)
        updates = [monomial for monomial in polynomial if monomial[-1].op == "outer"]
        if len(updates) != 1 or len(polynomial) == 1:
            continue
        *scalars, outer = update = updates[0]
        column, row = outer.args
        base = make_polynomial_term({monomial: value for monomial, value in polynomial.items() if monomial != update})
        scaled = make_polynomial_term({tuple(scalars): polynomial[update]}) * column
        inverses = [make_op("inverse", normalize_term(form)) for form in (base, make_op("transpose", base))]
        is_needed = any(map(branch.atoms.__contains__, inverses)) and (not rule or polynomial[update] > 0)
        if rule and is_needed:
            branch.add_facts([lift_rule(make_op("inverse", matrix), matrix, rule)], 1)
        if (is_needed or not rule) and (lemma := cite("sherman_morrison", base, scaled, row)):
            yield lemma, is_needed
