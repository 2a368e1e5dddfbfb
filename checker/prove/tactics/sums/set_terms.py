"""Proves what a comparison of sums over sets needs of one term, in one case of membership."""

from functools import partial

from checker.kernel.normal import negate_formula
from checker.kernel.rules import (
    Proof,
    assume_formula,
    discharge_negation,
    eliminate_disjunction,
    instantiate_axiom,
)
from checker.kernel.terms import Term
from checker.logic.polynomials import get_atoms
from checker.prove.core.atoms import collect_atoms, get_top_level_atoms
from checker.prove.core.branch import Branch
from checker.prove.core.clauses import Clause
from checker.prove.core.derived_rules import (
    combine_linearly,
    get_polynomial,
    split_conjunction,
)
from checker.prove.core.formulas import INEQUALITIES, is_scalar_literal
from checker.prove.core.theory import TheorySet
from checker.prove.quantifiers.hints import add_lemmas_in_scope
from checker.prove.quantifiers.premise_selection import is_parameter_bound
from checker.prove.tactics.search import ProofSearch
from checker.prove.theories.registry import THEORIES
from checker.prove.theories.sets.cases import (
    CaseProver,
    prove_by_signs,
)

MIN_OMITTED_LITERALS = 3  # for which a first search without them pays
_LOCAL_SHARE = 0.3  # of the remaining work
MAX_SPLIT_MAXIMA = 3  # in one term
_FUNCTIONS = ("exp", "log", "pow", "sqrt", "div")  # in whose arguments a value of a label is substituted


def make_case_prover(search: ProofSearch, split_depth: int) -> CaseProver:
    """Returns the prover that tries signs, and then `search`."""

    def prove_case(branch: Branch, literal: Term) -> Proof | None:
        if proof := prove_by_signs(branch, literal):
            return proof
        if clause := _find_value_cases(branch, literal):
            return _prove_for_values(branch, clause, literal, prove_case)
        refute = partial(
            _refute_by_maxima, search, negated_goal=assume_formula(negate_formula(literal)), split_depth=split_depth
        )
        local = _restrict_to_index(branch)
        refutation = (
            branch.context.run_subsearch("facts at the index", _LOCAL_SHARE, partial(refute, local)) if local else None
        )
        if not refutation:
            add_lemmas_in_scope(branch)
            refutation = refute(branch)
        return refutation and discharge_negation(literal, refutation)

    return prove_case


def _restrict_to_index(branch: Branch) -> Branch | None:
    """Returns a branch with the bounds of `branch` and its literals at the innermost index; None if it omits few."""
    if not branch.scope_indices:
        return None
    index = branch.scope_indices[-1]
    literals = [
        fact for fact in branch.literals if index in fact.conclusion.symbols or is_parameter_bound(fact.conclusion)
    ]
    if len(branch.literals) - len(literals) < MIN_OMITTED_LITERALS:
        return None
    local = Branch(branch.context, TheorySet(THEORIES)).fork_for_scope(index, index, branch.written_terms)
    local.add_facts(literals, 1)
    return local


def _find_value_cases(branch: Branch, literal: Term) -> Clause | None:
    """Returns a clause of `branch` such as y = 1 or y = -1, whose atom is in an argument of `literal`; or None."""
    arguments = {
        atom for outer in get_top_level_atoms(literal) if outer.op in _FUNCTIONS for atom in collect_atoms(outer)
    }
    for clause in branch.clauses:
        atoms = {atom for disjunct in clause.open_disjuncts for atom in get_top_level_atoms(disjunct)}
        is_enumeration = len(atoms) == 1 and all(is_scalar_literal(each, "eq") for each in clause.open_disjuncts)
        if is_enumeration and atoms <= arguments:
            return clause
    return None


def _prove_for_values(branch: Branch, clause: Clause, literal: Term, prove_case: CaseProver) -> Proof | None:
    """Returns a proof of `literal` by `prove_case` in each open case of `clause`, or None."""
    proofs = dict(clause.refutations)
    for case in clause.open_disjuncts:
        child = branch.fork()
        child.add_fact(assume_formula(case), 0)
        child.propagate_clauses()
        if not (proof := child.refutation or prove_case(child, literal)):
            return None
        proofs[case] = child.discharge_witnesses(proof)
    return eliminate_disjunction(clause.proof, [proofs[case] for case in clause.proof.conclusion.args])


def _refute_by_maxima(search: ProofSearch, branch: Branch, negated_goal: Proof, split_depth: int) -> Proof | None:
    """Returns a refutation of `negated_goal` with each argument in place of each maximum that it bounds, or None."""
    polynomial = get_polynomial(negated_goal) if negated_goal.conclusion.op in INEQUALITIES else {}
    maxima = [atom for atom in get_atoms(polynomial) if atom.op == "max" and polynomial.get((atom,), 0) > 0]
    if not 0 < len(maxima) <= MAX_SPLIT_MAXIMA:
        return search.derive_contradiction(branch, negated_goal, split_depth)
    alternatives = split_conjunction(instantiate_axiom("maximum", maxima[0].args))[-1]
    refutations = []
    for case in map(assume_formula, alternatives.conclusion.args):
        child = branch.fork()
        child.add_fact(case, 1)
        restated = combine_linearly((1, negated_goal), (-polynomial[maxima[0],], case))
        if not (refutation := _refute_by_maxima(search, child, restated, split_depth)):
            return None
        refutations.append(refutation)
    return eliminate_disjunction(alternatives, refutations)
