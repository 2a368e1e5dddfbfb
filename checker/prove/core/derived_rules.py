"""Derived rules: common compositions of the kernel's rules. A *refutation* of a formula proves false from it."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction

from checker.kernel.normal import expand_term, negate_formula, normalize_term
from checker.kernel.polynomials import Polynomial, make_polynomial_term, scale_polynomial
from checker.kernel.rules import (
    Product,
    Proof,
    assume_formula,
    combine_facts,
    cut_lemma,
    discharge_negation,
    eliminate_disjunction,
    eliminate_existential,
    instantiate_axiom,
    resolve_opposites,
    select_conjunct,
)
from checker.kernel.terms import FALSE, TRUE, ZERO, Rational, Term, join_terms, make_number, quantify_symbols
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_disjuncts
from checker.prove.core.formulas import INEQUALITIES, get_left_side

TRUE_PROOF = combine_facts([(1, (), ())], [])
ZERO_PRODUCT: Product = (1, (), (ZERO,))  # turns a combination of equalities into an inequality


def get_polynomial(fact: Proof) -> Polynomial:
    """Returns the p of a `fact` p >= 0, p > 0, p = 0 or p != 0."""
    return expand_term(fact.conclusion.args[0])


def is_constant_fact(fact: Proof) -> bool:
    """Returns whether the conclusion of `fact` is true or false, and so has no polynomial."""
    return not fact.conclusion.args


def collect_proof_nodes(proof: Proof) -> list[Proof]:
    """Returns `proof` and each distinct proof below it."""
    visited: dict[Proof, None] = {}
    stack: list[object] = [proof]
    while stack:
        item = stack.pop()
        if isinstance(item, tuple):
            stack += item
        elif isinstance(item, Proof) and item not in visited:
            visited[item] = None
            stack += item.arguments
    return list(visited)


# Propositional logic


def split_conjunction(proof: Proof) -> list[Proof]:
    """Returns a proof of each conjunct of `proof`, or just `proof` if it proves no conjunction."""
    if proof.conclusion.op != "and":
        return [proof]
    return [select_conjunct(proof, position) for position in range(len(proof.conclusion.args))]


def discharge_hypotheses(facts: Sequence[Proof], proof: Proof) -> Proof:
    """Returns `proof` without the hypotheses that `facts` prove."""
    for fact in facts:
        if fact.conclusion in proof.hypotheses:
            proof = cut_lemma(fact, proof)
    return proof


def merge_hypotheses(formula: Term, proof: Proof) -> Proof:
    """Returns `proof` with the hypothesis `formula` instead of the hypotheses that are its conjuncts."""
    return discharge_hypotheses(split_conjunction(assume_formula(formula)), proof) if formula.op == "and" else proof


def refute_by_negation(formula: Term, negation: Proof) -> Proof:
    """Returns a refutation of `formula`, given a proof of its `negation`."""
    return resolve_opposites(assume_formula(formula), negation)


def refute_by_hypothesis(formula: Term) -> Proof:
    """Returns a refutation of `formula` that has its negation as a further hypothesis."""
    return refute_by_negation(formula, assume_formula(negate_formula(formula)))


def refute_disjunction(formula: Term, refutations: Sequence[Proof]) -> Proof:
    """Returns a refutation of `formula`, given `refutations` of its disjuncts in order."""
    return eliminate_disjunction(assume_formula(formula), refutations) if formula.op == "or" else refutations[0]


def prove_by_contradiction(goal: Term, refutation: Proof) -> Proof:
    """Returns a proof of the normal formula `goal`, given a `refutation` of the conjuncts of its negation."""
    return discharge_negation(goal, merge_hypotheses(negate_formula(goal), refutation))


def prove_conjunction(goal: Term, proofs: Mapping[Term, Proof]) -> Proof:
    """Returns a proof of the normal formula `goal`, given `proofs` of its conjuncts."""
    if goal is TRUE:
        return TRUE_PROOF
    if goal.op != "and":
        return proofs[goal]
    refutations = [refute_by_negation(negate_formula(part), proofs[part]) for part in goal.args]
    return discharge_negation(goal, refute_disjunction(negate_formula(goal), refutations))


def resolve_clause(clause: Proof, refutations: Mapping[Term, Proof]) -> Proof:
    """Returns a proof of the one disjunct of `clause` that is not in `refutations`, or of false if all are."""
    disjuncts = get_disjuncts(clause.conclusion)
    if len(disjuncts) == 1:
        return cut_lemma(clause, refutations[disjuncts[0]]) if refutations else clause
    return eliminate_disjunction(
        clause, [refutations.get(disjunct) or assume_formula(disjunct) for disjunct in disjuncts]
    )


def assume_premises(clause: Proof, disjuncts: Iterable[Term]) -> Proof:
    """Returns a proof of the disjunct of `clause` that is not in `disjuncts`, assuming the negations of those."""
    return resolve_clause(clause, {disjunct: refute_by_hypothesis(disjunct) for disjunct in disjuncts})


def discharge_premises(clause: Proof, refute: Callable[[Term], Proof | None]) -> Proof | None:
    """Returns a proof of the last disjunct of `clause`, or None if `refute` fails on a disjunct before it."""
    refutations = {}
    for disjunct in get_disjuncts(clause.conclusion)[:-1]:
        if not (refutation := refute(disjunct)):
            return None
        refutations[disjunct] = refutation
    return resolve_clause(clause, refutations)


def prove_implication(premises: Sequence[Term], proof: Proof) -> Proof:
    """Returns the clause "`premises` imply the conclusion of `proof`", which no longer has them as hypotheses."""
    clause = normalize_term(join_terms("or", [*map(negate_formula, premises), proof.conclusion], FALSE))
    if clause is TRUE:
        return TRUE_PROOF
    if proof.conclusion is FALSE:
        return prove_by_contradiction(clause, proof)
    refutations = [refute_by_hypothesis(disjunct) for disjunct in get_disjuncts(proof.conclusion)]
    return prove_by_contradiction(clause, cut_lemma(proof, refute_disjunction(proof.conclusion, refutations)))


def prove_excluded_middle(formula: Term) -> Proof:
    """Returns a proof of "not `formula`, or `formula`"."""
    return prove_implication([formula], assume_formula(formula))


def resolve_premise(clause: Proof, premise: Proof) -> Proof:
    """Returns `clause` without the disjunct that negates `premise`."""
    disjuncts = get_disjuncts(clause.conclusion)
    *others, last = [disjunct for disjunct in disjuncts if disjunct is not negate_formula(premise.conclusion)] or [
        FALSE
    ]
    conclusion = assume_premises(clause, (disjunct for disjunct in disjuncts if disjunct is not last))
    return cut_lemma(premise, prove_implication([negate_formula(disjunct) for disjunct in others], conclusion))


# Quantifiers and equality


def refute_existential(existential: Term, name: Term, refutation: Proof) -> Proof:
    """Returns a refutation of `existential`, given a `refutation` of the conjuncts of its body at the fresh `name`."""
    body = normalize_term(instantiate_binder(existential, name))
    return eliminate_existential(assume_formula(existential), name, merge_hypotheses(body, refutation))


def generalize_proof(name: Term, proof: Proof) -> Proof:
    """Returns the conclusion of `proof` for all values of the symbol `name`, which no hypothesis may contain."""
    goal = normalize_term(quantify_symbols("forall", [name], proof.conclusion))
    if goal.op != "forall":
        return proof
    return discharge_negation(
        goal,
        eliminate_existential(
            assume_formula(negate_formula(goal)), name, refute_by_negation(negate_formula(proof.conclusion), proof)
        ),
    )


def apply_congruence(left: Term, right: Term, function: Term, equality: Proof) -> Proof:
    """Returns a proof of `function`(`left`) = `function`(`right`), given the `equality` `left` = `right`."""
    implication = instantiate_axiom("congruence", [left, right, function])
    disequality = negate_formula(equality.conclusion)
    if disequality not in get_disjuncts(implication.conclusion):
        return implication
    return resolve_clause(implication, {disequality: refute_by_negation(disequality, equality)})


# Arithmetic


def combine_linearly(*weighted_facts: tuple[Rational, Proof]) -> Proof:
    """Returns the sum of scalar literals, each times its weight. The weight of an inequality must be positive."""
    products = [(weight, [fact], ()) for weight, fact in weighted_facts if fact.conclusion.op in INEQUALITIES]
    return combine_facts(
        products, [(fact, make_number(weight)) for weight, fact in weighted_facts if fact.conclusion.op == "eq"]
    )


def weaken_equality(equality: Proof, sign: int) -> Proof:
    """Returns a proof of `sign` p >= 0 from the `equality` p = 0."""
    return combine_facts([ZERO_PRODUCT], [(equality, make_number(sign))])


def prove_square_nonnegative(term: Term) -> Proof:
    """Returns a proof that the square of the scalar `term`, or the squared norm of the vector, is nonnegative."""
    return combine_facts([(1, (), (term,))], [])


def prove_square_positive(disequality: Proof) -> Proof:
    """Returns a proof of p² > 0 from the `disequality` p != 0."""
    trichotomy = instantiate_axiom("trichotomy", [get_left_side(disequality.conclusion)])
    positive, negative, is_zero = map(assume_formula, trichotomy.conclusion.args)
    squares = [combine_facts([(1, [fact, fact], ())], []) for fact in (positive, negative)]
    return eliminate_disjunction(trichotomy, [*squares, resolve_opposites(is_zero, disequality)])


def prove_norm_positive(disequality: Proof) -> Proof:
    """Returns a proof of ‖v‖² > 0 from the `disequality` v != 0."""
    definite = instantiate_axiom("definite", [get_left_side(disequality.conclusion)])
    is_zero, *_ = definite.conclusion.args
    return resolve_clause(definite, {is_zero: refute_by_negation(is_zero, disequality)})


def prove_zero_by_trichotomy(term: Term, positive: Proof, negative: Proof) -> Proof:
    """Returns a proof of `term` = 0, given the refutations `positive` of `term` > 0 and `negative` of `term` < 0."""
    trichotomy = instantiate_axiom("trichotomy", [term])
    *_, is_zero = trichotomy.conclusion.args
    return eliminate_disjunction(trichotomy, [positive, negative, assume_formula(is_zero)])


def round_integer_bound(fact: Proof) -> Proof | None:
    """Returns a stronger form of `fact`, a bound on integers, or None. For example, 2 n > 1 gives n >= 1."""
    if fact.conclusion.op not in INEQUALITIES:
        return None
    polynomial = get_polynomial(fact)
    variable_part = {monomial: coefficient for monomial, coefficient in polynomial.items() if monomial}
    factor = Fraction(
        math.lcm(*(coefficient.denominator for coefficient in variable_part.values())),
        math.gcd(*(coefficient.numerator for coefficient in variable_part.values())),
    )
    offset = polynomial.get((), 0) * factor
    rounded_offset = math.floor(offset) if fact.conclusion.op == "ge" else math.ceil(offset) - 1
    if rounded_offset == offset:
        return None
    dichotomy = instantiate_axiom(
        "discrete", [make_polynomial_term(scale_polynomial(variable_part, factor)) + (rounded_offset + 1)]
    )
    too_small, _ = dichotomy.conclusion.args
    return resolve_clause(dichotomy, {too_small: combine_linearly((factor, fact), (1, assume_formula(too_small)))})
