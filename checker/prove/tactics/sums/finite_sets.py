"""Goals about sums and products over finite sets, which are compared term by term in each case of membership."""

from collections.abc import Sequence
from functools import partial

from checker.kernel.polynomials import (
    Polynomial,
    add_polynomials,
    make_polynomial_term,
    multiply_polynomials,
    scale_polynomial,
)
from checker.kernel.rules import (
    Multiple,
    Proof,
    assume_formula,
    combine_facts,
    cut_lemma,
    resolve_opposites,
)
from checker.kernel.sorts import BOOL, INT, SCALARS
from checker.kernel.terms import FALSE, ONE, Term, substitute_symbols
from checker.logic.destructors import get_conjuncts
from checker.logic.offsets import match_index_offset
from checker.logic.polynomials import get_atoms, remove_factors, split_by_atom, subtract_polynomials
from checker.logic.traversal import has_operator
from checker.prove.core.atoms import collect_atoms, get_atom_head, get_indices, get_top_level_atoms
from checker.prove.core.branch import Branch
from checker.prove.core.clauses import Clause
from checker.prove.core.derived_rules import (
    combine_linearly,
    discharge_premises,
    get_polynomial,
    resolve_clause,
)
from checker.prove.core.formulas import INEQUALITIES, is_scalar_literal
from checker.prove.core.saturation import saturate_round
from checker.prove.quantifiers.dimensions import find_basis
from checker.prove.tactics.equations import refute_disequality
from checker.prove.tactics.search import ProofSearch
from checker.prove.tactics.splitting import split_clause
from checker.prove.tactics.sums.set_terms import make_case_prover
from checker.prove.tactics.sums.termwise import MAX_NESTED_SCOPES
from checker.prove.theories.sets.cases import (
    CaseProver,
    prove_by_cases,
    refute_by_cases,
)
from checker.prove.theories.sets.common_range import (
    MAX_POINTS,
    PLACEHOLDER,
    WeightedSums,
    abstract_index,
    compare_sums,
    find_points,
)
from checker.prove.theories.sets.index_sets import find_enclosing_ranges, get_summation_set, split_summand
from checker.prove.theories.sets.membership import (
    get_last_index,
    has_finite_sets,
    is_masked_sum,
    is_membership,
)
from checker.prove.theories.sets.products import compare_products, is_masked_product

_TERMWISE_SHARE = 0.6  # of the remaining work


def refute_set_disequality(search: ProofSearch, branch: Branch, negated_goal: Proof, split_depth: int) -> Proof | None:
    """Like `refute_disequality`, but first compares the sums over sets of `negated_goal` by terms, and by cases."""
    if not is_scalar_literal(negated_goal.conclusion, "ne") or not _has_set_fold(branch, get_polynomial(negated_goal)):
        return refute_disequality(search, branch, negated_goal, split_depth)
    refute = partial(_refute_by_terms, search, branch, negated_goal, split_depth)
    if refutation := branch.context.run_subsearch("tactic terms over sets", _TERMWISE_SHARE, refute):
        return refutation
    branch.focus_on_goal(negated_goal.conclusion)
    saturate_round(branch, 1)
    if branch.refutation or not split_depth or not (clause := _find_point_cases(branch)):
        return branch.refutation or refute_disequality(search, branch, negated_goal, split_depth)
    refutations = dict(clause.refutations)
    for case in clause.open_disjuncts:
        branch.context.tracer.log_line("case %s", case)
        child = branch.fork()
        child.add_fact(assume_formula(case), 0)
        if not (refutation := refute_disequality(search, child, negated_goal, split_depth - 1)):
            return None
        refutations[case] = child.discharge_witnesses(refutation)
    return resolve_clause(clause.proof, refutations)


def compare_set_sums(search: ProofSearch, branch: Branch, split_depth: int) -> Proof | None:
    """Proves an inequality between sums or products over sets from that between their terms."""
    if not branch.goal_literals or branch.goal_literals[0].conclusion.op not in INEQUALITIES:
        return None
    negated_goal = branch.goal_literals[0]
    if not _has_set_fold(branch, get_polynomial(negated_goal)) or not branch.applied_rules.add_if_new(
        "sets", negated_goal
    ):
        return None
    refute = partial(_refute_by_terms, search, branch, negated_goal, split_depth)
    return branch.context.run_subsearch(None, _TERMWISE_SHARE if branch.context.task.hints else 1, refute)


def split_membership_cases(search: ProofSearch, branch: Branch, split_depth: int) -> Proof | None:
    """Returns a refutation by the cases of a listed member of a set, or of a clause about memberships; or None."""
    if not split_depth or not has_finite_sets(branch.context):
        return None
    if clause := _find_point_cases(branch):
        return split_clause(search, branch, clause, split_depth)
    clause = next((clause for clause in branch.clauses if _is_membership_choice(branch, clause)), None)
    # A split on membership alone is cheap, so it does not count towards the depth.
    return split_clause(search, branch, clause, split_depth + 1) if clause else None


def _find_point_cases(branch: Branch) -> Clause | None:
    """Returns a clause of `branch` that relates sums or products over sets in each case of a single member, or None."""

    def is_case(disjunct: Term) -> bool:
        atoms = get_top_level_atoms(disjunct.args[-1]) if disjunct.op == "and" else ()
        return any(_is_set_fold(atom) and branch.atoms.get(atom) == 0 for atom in atoms)

    return next((clause for clause in branch.clauses if all(map(is_case, clause.open_disjuncts))), None)


def _is_membership_choice(branch: Branch, clause: Clause) -> bool:
    """Returns whether `clause` of `branch` offers only memberships and comparisons of integers, close to the goal."""
    cases = clause.open_disjuncts
    atoms = [atom for case in cases for atom in collect_atoms(case)]
    if (
        clause.generation > 1
        or not any(map(is_membership, atoms))
        or any(atom.sort not in (INT, BOOL) for atom in atoms)
    ):
        return False
    # An implication is left to unit propagation, unless it is part of the goal.
    is_implication = any(part.op in ("not", "ne") for case in cases for part in get_conjuncts(case))
    return not has_operator(clause.proof.conclusion, "forall", "exists", "if") and not (
        clause.generation and is_implication
    )


def _is_set_fold(atom: Term) -> bool:
    return is_masked_sum(atom) or is_masked_product(atom)


def _has_set_fold(branch: Branch, polynomial: Polynomial) -> bool:
    """Returns whether `polynomial` has a sum or a product over a set, which may be opened on `branch`."""
    if len(branch.scope_indices) >= MAX_NESTED_SCOPES or not has_finite_sets(branch.context):
        return False
    return any(
        _is_set_fold(atom) and atom.symbols.issuperset(branch.scope_indices[-1:]) for atom in get_atoms(polynomial)
    )


def _has_other_set_fold(branch: Branch, negated_goal: Proof) -> bool:
    """Returns whether a premise of the goal of `branch` has a sum or product over a set that `negated_goal` lacks."""
    branch.propagate_clauses()
    atoms = get_top_level_atoms(negated_goal.conclusion)
    return any(_is_set_fold(atom) and atom not in atoms and branch.atoms[atom] == 0 for atom in branch.active_atoms)


def _refute_by_terms(search: ProofSearch, branch: Branch, negated_goal: Proof, split_depth: int) -> Proof | None:
    """Returns a refutation of `branch` and `negated_goal` from a comparison of the terms of the goal, or None."""
    if branch.in_induction and not branch.scope_indices and _has_other_set_fold(branch, negated_goal):
        return None  # the step of an induction needs its hypothesis
    relation = "eq" if negated_goal.conclusion.op == "ne" else "ge"
    polynomial = scale_polynomial(get_polynomial(negated_goal), 1 if relation == "eq" else -1)
    prove_case = make_case_prover(search, split_depth)
    fact = compare_folds(branch, relation, polynomial, prove_case, is_strict=negated_goal.conclusion.op == "ge")
    if not fact or fact.conclusion.op != relation:
        return fact if fact and fact.conclusion is FALSE else None
    # What remains of the goal are the terms that were taken out, and the part that has no sum.
    child = branch.fork_for_subgoal()
    if relation == "ge":
        remainder = combine_linearly((1, negated_goal), (1, fact))
        refutation = (
            remainder if remainder.conclusion is FALSE else refute_by_cases(child, remainder.conclusion, prove_case)
        )
        return refutation and cut_lemma(remainder, refutation)
    if not (difference := subtract_polynomials(polynomial, get_polynomial(fact))):
        return resolve_opposites(fact, negated_goal)
    proof = prove_by_cases(child, "eq", difference, prove_case)
    if not proof or proof.conclusion is FALSE:
        return proof
    return resolve_opposites(combine_linearly((1, fact), (1, proof)), negated_goal)


def compare_folds(
    branch: Branch, relation: str, polynomial: Polynomial, prove_case: CaseProver, is_strict: bool = False
) -> Proof | None:
    """Returns that the sums or products of `polynomial`, less some terms, have the `relation` (eq or ge) to 0; or None.

    With `is_strict`, the terms at the known members are taken out, since one of them may be positive.
    """
    if sides := _match_products(polynomial):
        return compare_products(branch, relation, *sides, (), prove_case)
    polynomial, expansions = _expand_inner_products(branch, polynomial)
    if telescoped := _telescope_remainder(branch, polynomial):
        polynomial = add_polynomials([polynomial, get_polynomial(telescoped)])
        expansions.append((telescoped, -ONE))
    sums, remainder = _collect_sums(polynomial)
    points = _select_points(branch, sums, remainder) if sums and not telescoped and (remainder or is_strict) else []
    if not sums or (remainder and not points and not telescoped):
        return None
    fact = compare_sums(branch, relation, sums, points, prove_case)
    if not fact or not expansions or fact.conclusion.op != relation:
        return fact
    return (
        combine_facts([], [(fact, ONE), *expansions])
        if relation == "eq"
        else combine_facts([(1, [fact], ())], expansions)
    )


def _match_products(polynomial: Polynomial) -> tuple[Sequence[Term], Sequence[Term]] | None:
    """Returns the factors of the two sides if `polynomial` is a difference of products over sets or 1, or None."""
    sides = {coefficient: monomial for monomial, coefficient in polynomial.items()}
    if len(polynomial) == 2 and sides.keys() == {1, -1} and all(atom.op == "prod" for atom in get_atoms(polynomial)):
        return sides[1], sides[-1]
    return None


def _expand_inner_products(branch: Branch, polynomial: Polynomial) -> tuple[Polynomial, list[Multiple]]:
    """Returns `polynomial` with its inner products as sums over coordinates, if it has a sum over coordinates.

    The second result is the multiples of equalities by which `polynomial` exceeds the first.
    """
    multiples: list[Multiple] = []
    if not any(atom.op == "sum" and has_operator(atom, "basis") for atom in get_atoms(polynomial)):
        return polynomial, multiples
    for atom in get_atoms(polynomial):
        if (
            atom.op != "inner"
            or has_operator(atom, "basis")
            or not (basis := find_basis(branch.context, atom.args[0].sort))
        ):
            continue
        left, right = atom.args
        expansion = combine_facts([], [(combine_facts([], [(basis.completeness, right)]), left)])
        coefficient, _ = split_by_atom(polynomial, atom)
        multiples.append((expansion, make_polynomial_term(coefficient)))
        polynomial = subtract_polynomials(polynomial, multiply_polynomials(coefficient, get_polynomial(expansion)))
    return polynomial, multiples


def _telescope_remainder(branch: Branch, polynomial: Polynomial) -> Proof | None:
    """Returns the terms of `polynomial` at the end of a sequence, such as w(n + 1), as a telescoping sum; or None.

    The sum is over a range that ends at n, and that encloses the set of a sum of `polynomial`.
    """
    sums, remainder = _collect_sums(polynomial)
    masked = next(filter(is_masked_sum, sums), None)
    if not masked or branch.in_induction or not has_operator(make_polynomial_term(remainder), "apply"):
        return None
    for lower, upper in find_enclosing_ranges(branch, get_summation_set(masked)):
        counter, offset = match_index_offset(upper) or (ONE, 0)
        final = {
            monomial: coefficient
            for monomial, coefficient in remainder.items()
            if any(
                counter in index.symbols
                for atom in monomial
                for each in collect_atoms(atom)
                for index in get_indices(each)
            )
        }
        if final:
            sequence = substitute_symbols(make_polynomial_term(final), {counter: PLACEHOLDER - (offset + 1)})
            lemma = branch.context.cite_lemma("telescope", lower, upper, abstract_index(sequence))
            equality = lemma and discharge_premises(lemma, branch.signs.refute_formula)
            return equality if equality and equality.conclusion.op == "eq" else None
    return None


def _collect_sums(polynomial: Polynomial) -> tuple[WeightedSums, Polynomial]:
    """Returns the sums of `polynomial` with their coefficients, and the remainder. A common sum is a coefficient."""
    common = [
        atom for atom in get_atoms(polynomial) if len(polynomial) > 1 and all(atom in each for each in polynomial)
    ]
    sums: WeightedSums = {}
    remainder: Polynomial = {}
    for monomial, coefficient in polynomial.items():
        factors = [atom for atom in monomial if atom.op == "sum" and atom.sort in SCALARS and atom not in common]
        if len(factors) > 1:
            return {}, polynomial
        if factors:
            weight = {remove_factors(monomial, *factors): coefficient}
            sums[factors[0]] = add_polynomials([sums.get(factors[0], {}), weight])
        else:
            remainder[monomial] = coefficient
    return sums, remainder


def _select_points(branch: Branch, sums: WeightedSums, remainder: Polynomial) -> list[Term]:
    """Returns the indices whose terms may have to be taken out of `sums`, to account for `remainder`."""
    listed = find_points(branch, list(sums))
    terms = [split_summand(atom)[1] for atom in sums]
    heads = {
        get_atom_head(atom) for term in terms for atom in collect_atoms(term) if get_last_index(atom) is PLACEHOLDER
    }
    outside = collect_atoms(make_polynomial_term(remainder))
    written = [index for atom in outside if get_atom_head(atom) in heads and (index := get_last_index(atom))]
    members = [fact.conclusion.args[-1] for fact in branch.literals if is_membership(fact.conclusion)]
    return list(dict.fromkeys([*listed, *written] or (members if remainder.keys() <= {()} else [])))[:MAX_POINTS]
