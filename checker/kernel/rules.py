"""The inference rules: the only ways to make a `Proof`. Hypotheses and conclusions are closed normal formulas.

A rule has a fixed name in certificates, which is its key in `RULES` and the `rule` of its proofs and errors.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any

from checker.kernel.axioms import AXIOMS
from checker.kernel.errors import RuleError
from checker.kernel.normal import (
    expand_inner_product,
    expand_term,
    make_literal,
    negate_formula,
    normalize_term,
    unfold_derivatives,
)
from checker.kernel.polynomials import Polynomial, add_polynomials, make_constant_polynomial, multiply_polynomials
from checker.kernel.sorts import BOOL, INT, REAL, SCALARS, Sort, is_vector
from checker.kernel.terms import FALSE, Rational, Term, apply_lambda, make_term, substitute_spaces

type Product = tuple[Rational, Sequence[Proof], Sequence[Term]]  # a weight, inequalities, and terms to square
type Multiple = tuple[Proof, Term]  # an equality and its multiplier


class Proof:
    """A sequent: `conclusion` holds wherever `hypotheses` do. `RULES[rule](*arguments)` derives it again.

    `uses_oracle` says whether it depends on an unverified solver result. `schemas` are the formulas that it uses in
    other spaces, which only lemmas may supply. It discards null sets that depend on `fixed_symbols`, so none of those
    may be generalised. An integer may: it has countably many values.
    """

    __slots__ = ("arguments", "conclusion", "fixed_symbols", "hypotheses", "rule", "schemas", "uses_oracle")

    def __init__(
        self,
        rule: str,
        arguments: tuple[Any, ...],
        conclusion: Term,
        premises: Iterable[tuple[Proof, Term | None]] = (),
    ) -> None:
        """`premises` pairs each premise with the hypothesis that the rule discharges from it, or None."""
        self.rule, self.arguments, self.conclusion = rule, arguments, conclusion
        self.hypotheses: frozenset[Term] = frozenset([conclusion] if rule == "assume" else [])
        self.schemas: frozenset[Term] = frozenset([arguments[0].conclusion] if rule == "spaces" else [])
        self.fixed_symbols: frozenset[Term] = frozenset()
        if rule == "axiom" and arguments[0] == "null_set":
            self.fixed_symbols = frozenset(name for name in arguments[1][0].symbols if name.sort != INT)
        self.uses_oracle: bool = rule == "oracle"
        for premise, discharged in premises:
            self.hypotheses |= premise.hypotheses - {discharged} if discharged else premise.hypotheses
            self.uses_oracle |= premise.uses_oracle
            if premise.schemas or premise.fixed_symbols:
                self.schemas |= premise.schemas
                self.fixed_symbols |= premise.fixed_symbols


def _check_closed(rule: str, term: Term) -> None:
    """Raises a `RuleError` of `rule` if `term` has a loose de Bruijn index."""
    if term.loose:
        raise RuleError(rule, "a closed term", term)


def _check_conclusion(rule: str, proof: Proof, op: str) -> None:
    """Raises a `RuleError` of `rule` unless the conclusion of `proof` has the operator `op`."""
    if proof.conclusion.op != op:
        raise RuleError(rule, f"a conclusion with the operator `{op}`", proof.conclusion)


def _normalize_closed_formula(rule: str, formula: Term) -> Term:
    """Returns the normal form of `formula`. Raises a `RuleError` of `rule` unless it is a closed formula."""
    _check_closed(rule, formula)
    if formula.sort != BOOL:
        raise RuleError(rule, "a term of sort bool", formula.sort)
    return normalize_term(formula)


def assume_formula(formula: Term) -> Proof:
    """Returns a proof of `formula` from the hypothesis `formula`."""
    return Proof("assume", (formula,), _normalize_closed_formula("assume", formula))


def instantiate_axiom(name: str, terms: Sequence[Term]) -> Proof:
    """Returns a proof, with no hypothesis, of the axiom `name` at the closed `terms`."""
    if name not in AXIOMS:
        raise RuleError("axiom", "the name of an axiom", name)
    schema = AXIOMS[name]
    if len(terms) != schema.__code__.co_argcount:
        raise RuleError(name, f"a term count of {schema.__code__.co_argcount}", len(terms))
    for term in terms:
        _check_closed(name, term)
    return Proof("axiom", (name, tuple(terms)), normalize_term(schema(*map(unfold_derivatives, terms))))


def instantiate_spaces(lemma: Proof, names: Sequence[tuple[str, str]]) -> Proof:
    """Returns a proof of the conclusion of `lemma`, with the first space of each pair in `names` as the second."""
    if lemma.conclusion.symbols:
        raise RuleError("spaces", "a formula with no symbol", lemma.conclusion)
    conclusion = normalize_term(substitute_spaces(lemma.conclusion, frozendict(names)))
    return Proof("spaces", (lemma, tuple(names)), conclusion, [(lemma, None)])


def cut_lemma(lemma: Proof, rest: Proof) -> Proof:
    """Returns a proof of the conclusion of `rest`, in which `lemma` supplies the hypothesis that it concludes."""
    return Proof("cut", (lemma, rest), rest.conclusion, [(lemma, None), (rest, lemma.conclusion)])


def discharge_negation(formula: Term, refutation: Proof) -> Proof:
    """Returns a proof of `formula`, given a `refutation` that derives false from its negation."""
    _check_conclusion("contradiction", refutation, "false")
    conclusion = _normalize_closed_formula("contradiction", formula)
    return Proof("contradiction", (formula, refutation), conclusion, [(refutation, negate_formula(formula))])


def resolve_opposites(proof: Proof, opposite: Proof) -> Proof:
    """Returns a proof of false, given that `opposite` concludes the negation of what `proof` concludes."""
    negation = negate_formula(proof.conclusion)
    if opposite.conclusion is not negation:
        raise RuleError("clash", negation, opposite.conclusion)
    return Proof("clash", (proof, opposite), FALSE, [(proof, None), (opposite, None)])


def select_conjunct(proof: Proof, index: int) -> Proof:
    """Returns a proof of the conjunct at `index` of the conclusion of `proof`."""
    _check_conclusion("conjunct", proof, "and")
    conjuncts = proof.conclusion.args
    if not 0 <= index < len(conjuncts):
        raise RuleError("conjunct", f"an index below {len(conjuncts)}", index)
    return Proof("conjunct", (proof, index), conjuncts[index], [(proof, None)])


def eliminate_disjunction(proof: Proof, branches: Sequence[Proof]) -> Proof:
    """Returns a proof of what follows from each disjunct of the conclusion of `proof`.

    Each of `branches` may assume its disjunct. Those that do not conclude false must share one conclusion.
    """
    _check_conclusion("cases", proof, "or")
    disjuncts = proof.conclusion.args
    if len(branches) != len(disjuncts):
        raise RuleError("cases", f"a branch count of {len(disjuncts)}", len(branches))
    conclusion = FALSE
    for branch in branches:
        if conclusion is FALSE:
            conclusion = branch.conclusion
        elif branch.conclusion not in (conclusion, FALSE):
            raise RuleError("cases", conclusion, branch.conclusion)
    premises = [(proof, None), *zip(branches, disjuncts, strict=False)]
    return Proof("cases", (proof, tuple(branches)), conclusion, premises)


def instantiate_universal(proof: Proof, value: Term) -> Proof:
    """Returns a proof of the instance at `value` of the universal formula that `proof` concludes."""
    _check_closed("instantiate", value)
    _check_conclusion("instantiate", proof, "forall")
    [predicate] = proof.conclusion.args
    # Differentiation reads syntax, so a function that still held a derivative might differ at equal arguments.
    instance = apply_lambda(predicate, unfold_derivatives(value))
    return Proof("instantiate", (proof, value), normalize_term(instance), [(proof, None)])


def eliminate_existential(proof: Proof, name: Term, rest: Proof) -> Proof:
    """Returns a proof of the conclusion of `rest`, given a `proof` of an existential formula.

    `rest` may assume the body of that formula at the symbol `name`, which must occur nowhere else in the sequent.
    """
    _check_conclusion("witness", proof, "exists")
    [predicate] = proof.conclusion.args
    [bound_sort] = predicate.data.sorts
    if name.op != "symbol" or name.sort != bound_sort:
        raise RuleError("witness", f"a symbol of sort {bound_sort}", name)
    instance = normalize_term(apply_lambda(predicate, name))
    for term in (predicate, rest.conclusion, *rest.fixed_symbols, *(rest.hypotheses - {instance})):
        if name in term.symbols:
            raise RuleError("witness", f"no occurrence of the witness {name.name!r}", term)
    return Proof("witness", (proof, name, rest), rest.conclusion, [(proof, None), (rest, instance)])


def combine_facts(products: Sequence[Product], multiples: Sequence[Multiple]) -> Proof:
    """Returns a proof of the sign of the sum of non-negative `products` and of `multiples` of equalities.

    This is the one rule of arithmetic. The sum is 0 without `products`, and positive if one of them cannot be 0.
    """
    products = tuple((weight, tuple(facts), tuple(squares)) for weight, facts, squares in products)
    multiples = tuple(multiples)
    summands = [_expand_product(*product) for product in products]
    sorts: set[Sort] = {REAL} if products else set()
    for equality, multiplier in multiples:
        multiple = _make_multiple(equality, multiplier)
        sorts.add(REAL if multiple.sort in SCALARS else multiple.sort)
        summands.append(expand_term(multiple))
    if len(sorts) != 1:
        raise RuleError("combine", "summands of one sort", sorts)
    if not products:
        relation = "eq"
    elif any(not squares and all(fact.conclusion.op == "gt" for fact in facts) for _, facts, squares in products):
        relation = "gt"
    else:
        relation = "ge"
    conclusion = make_literal(relation, add_polynomials(summands), sorts.pop())
    inequalities = [(fact, None) for _, facts, _ in products for fact in facts]
    equalities = [(equality, None) for equality, _ in multiples]
    return Proof("combine", (products, multiples), conclusion, [*inequalities, *equalities])


def _expand_product(weight: Rational, facts: Sequence[Proof], squares: Sequence[Term]) -> Polynomial:
    """Returns `weight` times the left sides of the inequalities `facts`, times the square of each of `squares`."""
    if not weight > 0:
        raise RuleError("combine", "a positive weight", weight)
    factors = []
    for fact in facts:
        if fact.conclusion.op not in ("ge", "gt"):
            raise RuleError("combine", "an inequality as a factor", fact.conclusion)
        factors.append(expand_term(fact.conclusion.args[0]))
    factors += map(_expand_square, squares)
    return reduce(multiply_polynomials, factors, make_constant_polynomial(weight))


def _expand_square(term: Term) -> Polynomial:
    """Returns the square of the scalar `term`, or the squared norm of the vector `term`."""
    _check_closed("combine", term)
    if term.sort not in SCALARS and not is_vector(term.sort):
        raise RuleError("combine", "a scalar or a vector to square", term.sort)
    polynomial = expand_term(term)
    if is_vector(term.sort):
        return expand_inner_product(polynomial, polynomial)
    return multiply_polynomials(polynomial, polynomial)


def _make_multiple(equality: Proof, multiplier: Term) -> Term:
    """Returns the left side of `equality` times `multiplier`; their inner product, if both are vectors."""
    _check_closed("combine", multiplier)
    _check_conclusion("combine", equality, "eq")
    left_side, _ = equality.conclusion.args
    if not is_vector(multiplier.sort):
        return multiplier * left_side
    return make_term("inner" if is_vector(left_side.sort) else "mul", (left_side, multiplier))


def trust_oracle(solver: str, facts: Sequence[Proof]) -> Proof:
    """Returns a proof of false from the unverified claim of `solver` that `facts` are contradictory."""
    facts = tuple(facts)
    return Proof("oracle", (solver, facts), FALSE, [(fact, None) for fact in facts])


RULES: frozendict[str, Callable[..., Proof]] = frozendict(
    {
        "assume": assume_formula,
        "axiom": instantiate_axiom,
        "spaces": instantiate_spaces,
        "cut": cut_lemma,
        "contradiction": discharge_negation,
        "clash": resolve_opposites,
        "conjunct": select_conjunct,
        "cases": eliminate_disjunction,
        "instantiate": instantiate_universal,
        "witness": eliminate_existential,
        "combine": combine_facts,
        "oracle": trust_oracle,
    }
)
