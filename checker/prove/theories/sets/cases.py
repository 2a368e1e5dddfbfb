"""Case analysis on membership: splits a branch until no conditional, such as an indicator, remains in a polynomial."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from checker.kernel.normal import expand_term, negate_formula, normalize_term
from checker.kernel.polynomials import Polynomial, add_polynomials, make_polynomial_term, multiply_polynomials
from checker.kernel.rules import (
    Multiple,
    Product,
    Proof,
    assume_formula,
    combine_facts,
    cut_lemma,
    eliminate_disjunction,
    instantiate_axiom,
)
from checker.kernel.sorts import INT, SCALARS
from checker.kernel.terms import FALSE, ONE, TRUE, Term, make_op
from checker.logic.binders import instantiate_binder
from checker.logic.polynomials import get_atoms, split_by_atom
from checker.prove.core.atoms import collect_written_terms
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import (
    TRUE_PROOF,
    ZERO_PRODUCT,
    discharge_premises,
    merge_hypotheses,
    prove_by_contradiction,
    prove_conjunction,
    prove_excluded_middle,
    refute_by_negation,
    refute_disjunction,
    resolve_clause,
    split_conjunction,
)
from checker.prove.core.formulas import get_left_side, is_index_constraint, is_scalar_literal, make_literal
from checker.prove.theories.sets.membership import add_membership_facts

MAX_SPLIT_DEPTH = 12
_CASE_WORK = 12

type CaseProver = Callable[[Branch, Term], Proof | None]
"""`prove_case(branch, literal)` returns a proof of the normal `literal`, or of false, from `branch`; or None."""


class Case(NamedTuple):
    """`branch` assumes `literals`. There the original polynomial is `polynomial` plus the `multiples` of equalities."""

    branch: Branch
    literals: tuple[Term, ...]
    polynomial: Polynomial
    multiples: tuple[Multiple, ...]


class Split(NamedTuple):
    """The subtrees `children`, one for each disjunct of `alternatives`."""

    branch: Branch
    alternatives: Proof
    children: list[CaseTree]


type CaseTree = Case | Split


def split_cases(branch: Branch, polynomial: Polynomial) -> CaseTree:
    """Returns the cases of the conditionals of the scalar `polynomial`. Does not change `branch`."""
    child = branch.fork()
    add_membership_facts(child, get_atoms(polynomial))
    return _split_case(Case(child, (), polynomial, ()))


def _split_case(case: Case) -> CaseTree:
    """Returns `case` with its decided conditionals substituted, and split on the literals of the others."""
    branch = case.branch
    branch.context.budget.spend(_CASE_WORK)
    branch.propagate_clauses()
    for literal in reversed(case.literals):
        if not branch.refutation and (refutation := branch.signs.refute_formula(literal)):
            branch.set_refutation(refutation)
    if branch.refutation:
        return case
    case = _substitute_decided(case)
    undecided = [literal for atom in _get_conditionals(case) for literal in _find_open_literals(branch, atom.args[0])]
    if not undecided or len(case.literals) >= MAX_SPLIT_DEPTH:
        return case
    # Membership implies bounds on the index, so those seldom need a split of their own.
    alternatives = prove_excluded_middle(min(undecided, key=lambda each: (each.op != "ne", is_index_constraint(each))))
    children = []
    for literal in alternatives.conclusion.args:
        child = branch.fork()
        child.add_fact(assume_formula(literal), 0)
        children.append(_split_case(case._replace(branch=child, literals=(*case.literals, literal))))
    return Split(branch, alternatives, children)


def _get_conditionals(case: Case) -> list[Term]:
    return [atom for atom in get_atoms(case.polynomial) if atom.op == "if" and atom.sort in SCALARS]


def _substitute_decided(case: Case) -> Case:
    """Returns `case` with each conditional whose test the signs decide replaced by its value."""
    for atom in _get_conditionals(case):
        if equality := evaluate_conditional(case.branch, atom):
            value = add_polynomials([{(atom,): 1}, expand_term(-get_left_side(equality.conclusion))])
            coefficient, remainder = split_by_atom(case.polynomial, atom)
            polynomial = add_polynomials([remainder, multiply_polynomials(coefficient, value)])
            multiples = (*case.multiples, (equality, make_polynomial_term(coefficient)))
            return _substitute_decided(case._replace(polynomial=polynomial, multiples=multiples))
    return case


def evaluate_conditional(branch: Branch, atom: Term) -> Proof | None:
    """Returns a proof that the conditional `atom` equals one of its values, or None if its test is undecided."""
    test = atom.args[0]
    for position, excluded in enumerate((test, negate_formula(test))):
        if refutation := branch.signs.refute_formula(excluded):
            alternatives = instantiate_axiom("conditional", atom.args)
            other = alternatives.conclusion.args[position]
            selected = resolve_clause(alternatives, {other: _refute_conjunction(other, excluded, refutation)})
            return split_conjunction(selected)[-1]
    return None


def _refute_conjunction(conjunction: Term, part: Term, refutation: Proof) -> Proof:
    """Returns a refutation of `conjunction`, given a `refutation` of `part`, whose conjuncts are among its own."""
    if part.op == "and" and part in refutation.hypotheses:
        refutation = cut_lemma(prove_conjunction(part, {each: assume_formula(each) for each in part.args}), refutation)
    return merge_hypotheses(conjunction, refutation)


def _find_open_literals(branch: Branch, formula: Term) -> Iterator[Term]:
    """Yields the undecided literals and quantified formulas on which the normal `formula` depends on `branch`."""
    if branch.signs.refute_formula(formula) or branch.signs.refute_formula(negate_formula(formula)):
        return
    if formula.op not in ("and", "or"):
        yield formula
        return
    for operand in formula.args:
        yield from _find_open_literals(branch, operand)


def list_open_cases(tree: CaseTree) -> list[Case]:
    """Returns the cases of `tree` that are not refuted."""
    if isinstance(tree, Split):
        return [case for child in tree.children for case in list_open_cases(child)]
    return [] if tree.branch.refutation else [tree]


def join_cases(tree: CaseTree, prove_case: Callable[[Case], Proof | None]) -> Proof | None:
    """Returns the one conclusion that `prove_case` proves in every open case of `tree`, or false; or None."""
    if isinstance(tree, Case):
        proof = tree.branch.refutation or prove_case(tree)
        return proof and tree.branch.discharge_witnesses(proof)
    proofs = []
    for child in tree.children:
        if not (proof := join_cases(child, prove_case)):
            return None
        proofs.append(proof)
    return tree.branch.discharge_witnesses(eliminate_disjunction(tree.alternatives, proofs))


def restate_literal(case: Case, fact: Proof) -> Proof:
    """Returns the equality or inequality `fact`, which is about the original polynomial, for that of `case`."""
    multiples = [(equality, -multiplier) for equality, multiplier in case.multiples]
    if fact.conclusion.op == "eq":
        return combine_facts([], [(fact, ONE), *multiples])
    return combine_facts([(1, [fact], ())], multiples)


def prove_by_signs(branch: Branch, literal: Term) -> Proof | None:
    return branch.signs.prove_formula(literal)


def refute_by_cases(branch: Branch, formula: Term, prove_case: CaseProver = prove_by_signs) -> Proof | None:
    """Returns a proof of false from the normal `formula`, such as a negated premise of a lemma, or None.

    An existential formula is refuted at a fresh index, by its last conjunct. Does not change `branch`.
    """
    if formula.op == "or":
        refutations = []
        for disjunct in formula.args:
            if not (refutation := refute_by_cases(branch, disjunct, prove_case)):
                return None
            refutations.append(refutation)
        return refute_disjunction(formula, refutations)
    if formula.op == "exists":
        child = enter_index_scope(branch)
        *bounds, violation = split_conjunction(child.name_witness(assume_formula(formula), child.scope_indices[-1]))
        child.add_facts(bounds, 0)
        refutation = child.refutation or refute_by_cases(child, violation.conclusion, prove_case)
        return refutation and child.discharge_witnesses(cut_lemma(violation, refutation))
    if not is_scalar_literal(formula, "ge", "gt", "ne"):
        return branch.signs.refute_formula(formula)
    literal = negate_formula(formula)
    proof = prove_by_cases(branch, literal.op, expand_term(get_left_side(literal)), prove_case)
    return proof if not proof or proof.conclusion is FALSE else refute_by_negation(formula, proof)


def enter_index_scope(branch: Branch) -> Branch:
    """Returns a copy of `branch`, without its goal, whose innermost scope has a fresh index with no bounds.

    The written sums of the goal give the written terms of the copy, so that lemmas match their summands.
    """
    index = branch.context.make_fresh_symbol("k", INT)
    summands = [instantiate_binder(term, index) for term in branch.written_terms if term.op == "sum"]
    written_terms = [term for summand in summands for term in collect_written_terms(summand)]
    child = branch.fork_for_scope(index, index, written_terms)
    child.increase_generations()
    return child


def prove_by_cases(
    branch: Branch, relation: str, polynomial: Polynomial, prove_case: CaseProver = prove_by_signs
) -> Proof | None:
    """Returns a proof that `polynomial` has the `relation` (ge, gt or eq) to 0, or a proof of false; or None.

    `prove_case` proves what remains in each case. Does not change `branch`.
    """

    def prove_original(case: Case) -> Proof | None:
        literal = make_literal(relation, case.polynomial)
        proof = TRUE_PROOF if literal is TRUE else prove_case(case.branch, literal)
        if not proof or proof.conclusion is FALSE:
            return proof
        if relation == "eq":
            multiples = [*case.multiples] if literal is TRUE else [*case.multiples, (proof, ONE)]
            return combine_facts([], multiples) if multiples else proof
        if literal is not TRUE:
            return combine_facts([(1, [proof], ())], case.multiples)
        # A product with a square is not strict.
        constant = case.polynomial.get((), 0)
        product: Product = (constant, (), [ONE] if relation == "ge" else []) if constant else ZERO_PRODUCT
        return combine_facts([product], case.multiples)

    return join_cases(split_cases(branch, polynomial), prove_original)


def apply_lemma(branch: Branch, lemma: Proof | None, prove_case: CaseProver = prove_by_signs) -> Proof | None:
    """Returns the conclusion of `lemma`, or None if there is no lemma or `refute_by_cases` fails on a premise."""
    return lemma and discharge_premises(lemma, lambda disjunct: refute_by_cases(branch, disjunct, prove_case))


def eliminate_conditionals(branch: Branch, fact: Proof) -> Proof | None:
    """Returns the equality or inequality `fact` without its conditionals: as one literal, or as a clause of cases."""
    if not is_scalar_literal(fact.conclusion, "eq", "ge"):
        return fact
    tree = split_cases(branch, expand_term(get_left_side(fact.conclusion)))
    results = {case.literals: make_literal(fact.conclusion.op, case.polynomial) for case in list_open_cases(tree)}
    if len(set(results.values())) <= 1:
        return join_cases(tree, lambda case: restate_literal(case, fact))
    disjuncts = {literals: normalize_term(make_op("and", *literals, result)) for literals, result in results.items()}
    clause = normalize_term(make_op("or", *disjuncts.values()))

    def refute_negation(case: Case) -> Proof:
        restated = restate_literal(case, fact)
        if restated.conclusion is FALSE:
            return restated
        proofs = {literal: assume_formula(literal) for literal in case.literals} | {restated.conclusion: restated}
        disjunct = disjuncts[case.literals]
        return refute_by_negation(negate_formula(disjunct), prove_conjunction(disjunct, proofs))

    refutation = join_cases(tree, refute_negation)
    return refutation and prove_by_contradiction(clause, refutation)
