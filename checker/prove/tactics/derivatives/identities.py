"""The identities that differentiation leaves: fractions, also term by term, and case by case."""

from functools import partial

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.polynomials import Polynomial, add_polynomials
from checker.kernel.rules import (
    Proof,
    combine_facts,
)
from checker.kernel.terms import ONE, Term
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_conjuncts, get_disjuncts
from checker.logic.polynomials import divide_exactly, get_atoms
from checker.logic.traversal import find_subterms, has_operator
from checker.prove.core.atoms import get_base, get_limits
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import (
    discharge_premises,
    get_polynomial,
    refute_by_negation,
    refute_existential,
)
from checker.prove.core.formulas import get_left_side, is_index_constraint, make_literal
from checker.prove.core.summation_scope import SummationScope
from checker.prove.tactics.derivatives.cases import make_sign_branch, refute_by_cases, refute_restatement
from checker.prove.tactics.derivatives.rational_functions import prove_fraction_zero
from checker.prove.tactics.search import ProofSearch
from checker.prove.tactics.sums.termwise import MAX_NESTED_SCOPES, merge_sums
from checker.prove.theories.coordinates.conversion import make_rule, rewrite_polynomial
from checker.prove.theories.coordinates.simplification import collect_indexed_heads, find_expansion
from checker.prove.theories.coordinates.simplifier import DeltaSimplifier

_NONLINEAR_OPERATORS = ("prod", "div", "exp", "pow", "sqrt", "norm", "if", "max")
_SIGN_SHARE = 0.4
_METHOD_SHARE = 0.6  # of the remaining work, for each method that has subgoals


def prove_identity(search: ProofSearch, branch: Branch, negated_goal: Proof, split_depth: int) -> Proof | None:
    """Returns a refutation of the scalar disequality `negated_goal`, or None."""
    formula = negated_goal.conclusion
    if not has_operator(formula, *_NONLINEAR_OPERATORS) or is_index_constraint(formula):
        return None
    signs = make_sign_branch(branch, formula)
    if signs.refutation:
        return signs.discharge_witnesses(signs.refutation)
    simplifier = DeltaSimplifier(branch.context, signs.signs)
    if equality := simplifier.convert_term(get_left_side(formula)):
        branch = _add_base_signs(search, branch, formula, simplifier)
    if equality := equality or prove_fraction_zero(signs, get_polynomial(negated_goal)):
        refutation = refute_restatement(search, branch, negated_goal, equality, split_depth)
        return refutation and signs.discharge_witnesses(refutation)
    methods = {
        "termwise identity": partial(_prove_termwise, search, branch, negated_goal, split_depth),
        "cases": partial(refute_by_cases, search, branch, signs, negated_goal, split_depth),
    }
    refutations = (branch.context.run_subsearch(name, _METHOD_SHARE, method) for name, method in methods.items())
    return next(filter(None, refutations), None)


def _add_base_signs(search: ProofSearch, branch: Branch, formula: Term, simplifier: DeltaSimplifier) -> Branch:
    """Returns a copy of `branch` that has the sign of each base of a power in `formula`, after `simplifier`.

    The side conditions are about the bases as they were written.
    """
    child = branch.fork()
    for base in dict.fromkeys(get_base(atom) for atom in find_subterms(formula, "sqrt", "pow") if not atom.loose):
        if rule := simplifier.convert_term(base):
            prove = partial(search.prove_goal, branch, make_literal("gt", expand_term(base)), 0)
            sign = branch.context.run_subsearch("sign of a base", _SIGN_SHARE, prove)
            child.add_facts([sign and combine_facts([(1, [sign], ())], [(rule, -ONE)])], 1)
    return child


def _prove_termwise(search: ProofSearch, branch: Branch, negated_goal: Proof, split_depth: int) -> Proof | None:
    """Returns a refutation of `negated_goal`, which is about sums over one range, from their merged terms; or None."""
    polynomial = get_polynomial(negated_goal)
    sums = [atom for atom in get_atoms(polynomial) if atom.op == "sum"]
    if not sums or len(branch.scope_indices) >= MAX_NESTED_SCOPES:
        return None
    scope = SummationScope.enter_range(branch, *get_limits(max(sums, key=lambda atom: atom.depth)))
    summand, remainder = merge_sums(scope, polynomial)
    if remainder and (share := divide_exactly(remainder, expand_term(scope.upper - scope.lower + 1))):
        summand, remainder = add_polynomials([summand, share]), {}
    goal = make_literal("eq", summand)
    if remainder:
        expansion = _expand_products(branch, negated_goal, remainder)
        return expansion and refute_restatement(search, branch, negated_goal, expansion, split_depth)
    if goal.op != "eq":
        return None
    scope.inner.increase_generations()
    if not (termwise := search.prove_goal(scope.inner, goal, split_depth)):
        return None

    def refute_violation(existential: Term) -> Proof:
        violation = get_conjuncts(normalize_term(instantiate_binder(existential, scope.index)))[-1]
        return refute_existential(existential, scope.index, refute_by_negation(violation, termwise))

    lemma = branch.context.cite_lemma("sum_zero", *scope.limits, scope.abstract_index(summand))
    if not lemma or [part.op for part in get_disjuncts(lemma.conclusion)] != ["exists", "eq"]:
        return None
    equality = discharge_premises(lemma, refute_violation)
    return equality and refute_restatement(search, branch, negated_goal, equality, split_depth)


def _expand_products(branch: Branch, negated_goal: Proof, remainder: Polynomial) -> Proof | None:
    """Returns `remainder`, a part of `negated_goal`, with its inner products as sums over coordinates; or None."""
    child = branch.fork()
    child.add_fact(negated_goal, 0)
    heads = collect_indexed_heads(child)
    rules = {
        atom: make_rule(atom, find_expansion(child, atom, heads)) for atom in get_atoms(remainder) if atom.op == "inner"
    }
    is_expandable = all(any(map(rules.get, monomial)) for monomial in remainder)
    return rewrite_polynomial(remainder, rules.get, branch.context.budget.spend) if is_expandable else None
