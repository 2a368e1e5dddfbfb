"""Proves a rate for all values of its parameters, with one certificate for each region of them."""

from collections.abc import Iterable, Sequence
from functools import partial

from checker.kernel.normal import expand_term, negate_formula
from checker.kernel.operators import LINEAR_BINDERS
from checker.kernel.rules import (
    Proof,
    assume_formula,
    cut_lemma,
    discharge_negation,
    eliminate_disjunction,
    instantiate_axiom,
)
from checker.kernel.sorts import get_spaces
from checker.kernel.terms import Term, iter_subterms
from checker.logic.destructors import get_final_conclusion
from checker.logic.polynomials import get_atoms
from checker.logic.traversal import has_operator
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import get_polynomial, split_conjunction
from checker.prove.core.formulas import COMPARISONS, get_left_side, is_scalar_literal
from checker.prove.core.theory import TheorySet
from checker.prove.rates.domain import ParameterDomain
from checker.prove.rates.instances import InstanceCollector, get_vector_universals, unroll_recurrences
from checker.prove.rates.program import RateProgram
from checker.prove.tactics.registry import PROOF_SEARCH
from checker.prove.tactics.search import decompose_negated_goal
from checker.prove.theories.registry import THEORIES

MAX_PARAMETERS = 10
MAX_CASES = 16
_SIGN_SHARE = 0.08  # of the remaining work, for the general search for the sign of one polynomial
_UNSUPPORTED_OPERATORS = ("prod", "greatest", "exp", "log", "pow", "if", "floor", "exists", *LINEAR_BINDERS)


def is_rate_goal(goal: Term) -> bool:
    """Returns whether the normal `goal` concludes a weak inequality about finitely many vectors."""
    conclusion = get_final_conclusion(goal)
    while conclusion.op == "or":
        conclusion = get_final_conclusion(conclusion.args[-1])
    return conclusion.op == "ge" and _has_vector(conclusion) and not has_operator(goal, *_UNSUPPORTED_OPERATORS)


def prove_rate(branch: Branch, goal: Term) -> Proof | None:
    """Returns a proof of `goal`, for which `is_rate_goal` holds, from the facts of `branch`; or None."""
    branch = branch.fork()
    negated_goal = assume_formula(negate_formula(goal))
    while negated_goal.conclusion.op in ("exists", "and"):
        negated_goal = decompose_negated_goal(branch, negated_goal)
    if negated_goal.conclusion.op != "gt":
        return None
    branch.add_fact(negated_goal, 0)
    unroll_recurrences(branch, negated_goal.conclusion)
    branch.propagate_clauses()
    refutation = branch.refutation or _CaseSearch(branch, negated_goal).derive_contradiction()
    if not refutation:
        return None
    branch.context.record_engine(refutation, "clarabel")
    return discharge_negation(goal, branch.discharge_witnesses(refutation))


def _has_vector(term: Term) -> bool:
    return any(get_spaces(subterm.sort) for subterm in iter_subterms(term))


def _get_scalar_atoms(term: Term) -> list[Term]:
    """Returns the atoms of `term` that do not depend on a vector, and those inside inverses, roots and maxima."""
    atoms = []
    for atom in get_atoms(expand_term(term)):
        if atom.op != "div" and not atom.loose and not _has_vector(atom):
            atoms.append(atom)
        if atom.op in ("div", "sqrt", "max"):
            atoms += [inner for operand in atom.args for inner in _get_scalar_atoms(operand)]
    return atoms


def _find_parameters(formulas: Iterable[Term]) -> list[Term]:
    """Returns the scalars of `formulas` that are factors of a coefficient, and those that a literal relates to one.

    Any other scalar, such as an optimal value, occurs linearly and is an unknown of the program.
    """
    sides = [get_left_side(term) for term in iter_subterms(*formulas) if term.op in COMPARISONS]
    operands = [operand for term in iter_subterms(*sides) if term.op == "max" for operand in term.args]
    parameters: dict[Term, None] = {}
    for side in filter(_has_vector, (*sides, *operands)):
        for monomial in expand_term(side):
            for atom in monomial:
                if len(monomial) > 1 or atom.op in ("div", "sqrt"):
                    parameters |= dict.fromkeys(_get_scalar_atoms(atom))
    groups = [_get_scalar_atoms(side) for side in sides if not _has_vector(side)]
    while related := [
        atom for group in groups if parameters.keys() & group for atom in group if atom not in parameters
    ]:
        parameters |= dict.fromkeys(related)
    return list(parameters)


class _CaseSearch:
    """Refutes `negated_goal` from the facts of `branch`, by cases on the parameters."""

    def __init__(self, branch: Branch, negated_goal: Proof) -> None:
        self._branch, self._negated_goal, self._context = branch, negated_goal, branch.context
        self._literals = [
            fact
            for fact in branch.literals
            if fact.conclusion.op in ("ge", "gt", "eq") and not has_operator(fact.conclusion, *_UNSUPPORTED_OPERATORS)
        ]
        facts = (*self._literals, *get_vector_universals(branch))
        self._parameters = _find_parameters([fact.conclusion for fact in facts])
        self._symbols = frozenset(symbol for atom in self._parameters for symbol in atom.symbols)
        self._case_count = 0

    def derive_contradiction(self) -> Proof | None:
        """Returns a proof of false, or None."""
        if len(self._parameters) > MAX_PARAMETERS:
            return None
        formulas = [fact.conclusion for fact in self._literals]
        maxima = [term for term in iter_subterms(*formulas) if term.op == "max"]
        return self._split_maxima(maxima, self._literals)

    def _split_maxima(self, maxima: Sequence[Term], facts: Sequence[Proof]) -> Proof | None:
        """Returns a proof of false from `facts`, by cases on those `maxima` that need an upper bound; or None."""
        if not maxima:
            return self._refute_case(facts)
        maximum, *others = maxima
        *bounds, cases = split_conjunction(instantiate_axiom("maximum", maximum.args))
        facts = [*facts, *bounds]
        goal_terms = get_polynomial(self._negated_goal).items()
        if maximum not in self._parameters and not any(maximum in term and value > 0 for term, value in goal_terms):
            return self._split_maxima(others, facts)
        refutations = []
        for case in cases.conclusion.args:
            if not (refutation := self._split_maxima(others, [*facts, assume_formula(case)])):
                return None
            refutations.append(refutation)
        return eliminate_disjunction(cases, refutations)

    def _is_parameter_fact(self, fact: Proof) -> bool:
        if not is_scalar_literal(fact.conclusion, *COMPARISONS) or _has_vector(fact.conclusion):
            return False
        return all(atom in self._parameters for atom in _get_scalar_atoms(get_left_side(fact.conclusion)))

    def _refute_case(self, facts: Sequence[Proof]) -> Proof | None:
        """Returns a proof of false from `facts`, or None. A sign that the certificate assumes opens a further case."""
        self._case_count += 1
        if self._case_count > MAX_CASES:
            return None
        tracer = self._context.tracer
        bounds = list(filter(self._is_parameter_fact, facts))
        domain = ParameterDomain(self._parameters, bounds, self._context.budget, self._prove_sign)
        if domain.refutation or not domain.cloud:
            return domain.refutation and domain.discharge_definitions(domain.refutation)
        constraints = [
            fact for fact in facts if fact not in bounds and fact.conclusion is not self._negated_goal.conclusion
        ]
        constraints += InstanceCollector(self._branch, domain).collect_instances()
        refutation = RateProgram(domain, self._negated_goal, constraints).derive_contradiction()
        tracer.log_line("parametric program, %d facts: %s", len(constraints), "succeeded" if refutation else "failed")
        if not refutation:
            return None
        for position, (hypothesis, complement) in reversed(list(enumerate(domain.assumptions))):
            if hypothesis.conclusion in refutation.hypotheses:
                tracer.log_line("case %s", complement.conclusion)
                earlier = [assumption.hypothesis for assumption in domain.assumptions[:position]]
                # The other case defines the spare symbols anew, so it cannot assume a sign of one.
                if not all(fact.conclusion.symbols <= self._symbols for fact in (*earlier, complement)):
                    return None
                if not (other := self._refute_case([*facts, *earlier, complement])):
                    return None
                refutation = cut_lemma(discharge_negation(hypothesis.conclusion, other), refutation)
        return domain.discharge_definitions(refutation)

    def _prove_sign(self, goal: Term, facts: Sequence[Proof]) -> Proof | None:
        """Returns a proof of the scalar inequality `goal` from `facts` by the general search, or None."""
        branch = Branch(self._context, TheorySet(THEORIES))
        branch.add_facts(facts, 0)
        return self._context.run_subsearch("sign", _SIGN_SHARE, partial(PROOF_SEARCH.prove_goal, branch, goal, 0))
