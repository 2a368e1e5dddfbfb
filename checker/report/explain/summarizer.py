"""Computes the `ProofSummary` of a kernel proof."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from checker.kernel.errors import SizeLimitError
from checker.kernel.normal import expand_term, negate_formula, normalize_term
from checker.kernel.polynomials import Polynomial, make_constant_polynomial, make_polynomial_term, multiply_polynomials
from checker.kernel.replay import Derivation
from checker.kernel.rules import Multiple, Product, Proof
from checker.kernel.scopes import Fact, Obligation
from checker.kernel.sorts import BOOL, INT, SCALARS
from checker.kernel.terms import FALSE, ONE, Term, iter_subterms, make_op
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_conjuncts
from checker.logic.traversal import has_operator
from checker.report.explain.notation import Witnesses
from checker.report.explain.summaries import (
    NEGATED_GOAL,
    Premise,
    ProofSummary,
    Split,
    SplitKind,
    Summand,
    add_summaries,
    combine_summaries,
    convert_to_direct_proof,
    convert_to_substitution,
    make_leaf,
)

MAX_VISITED_NODES = 4000

_NEGATED_INDUCTION_STEP = Premise("negated_goal", "induction step")
_CASE_SPLIT_AXIOMS = ("maximum", "conditional", "discrete", "definite")

type _Context = dict[Term, ProofSummary]  # the summary of each hypothesis
type _Branch = tuple[Term, Proof]  # a disjunct, and the proof that assumes it


def summarize_proof(obligation: Obligation, derivation: Derivation) -> tuple[ProofSummary, Witnesses]:
    """Returns the summary of the `derivation` of `obligation`, and the witness symbols that it introduces.

    Raises `SizeLimitError` if the proof is too large to explain.
    """
    summarizer = _Summarizer(obligation)
    context = {normalize_term(fact.formula): make_leaf(Premise("fact", fact)) for fact in derivation.uses}
    summary = summarizer.summarize_node(derivation.proof, context)
    if derivation.proof.conclusion.op == "eq":
        summary = convert_to_substitution(summary)
    return summary, summarizer.witnesses


class _Summarizer:
    """Summarises the nodes of a proof of `obligation`. A `context` has the summary of each open hypothesis."""

    def __init__(self, obligation: Obligation) -> None:
        claim = normalize_term(obligation.formula)
        conditions = {part for condition in obligation.conditions for part in get_conjuncts(normalize_term(condition))}
        self.witnesses: dict[Term, Term | None] = {}
        self._negated_side_conditions = {negate_formula(part) for part in conditions - set(get_conjuncts(claim))}
        self._is_integer_claim = _is_integer_formula(claim)
        self._visit_count = 0
        self._cache: dict[tuple[Proof, tuple[int, ...]], tuple[ProofSummary, _Context]] = {}

    def summarize_node(self, proof: Proof, context: _Context) -> ProofSummary:
        """Returns the summary of `proof` in `context`."""
        key = proof, tuple(id(context.get(hypothesis)) for hypothesis in proof.hypotheses)
        if key not in self._cache:
            self._visit_count += 1
            if self._visit_count > MAX_VISITED_NODES:
                raise SizeLimitError(f"the proof has more than {MAX_VISITED_NODES} nodes to summarise")
            # `context` is stored to keep the objects alive whose ids are in `key`.
            self._cache[key] = self._summarize_rule(proof, context), context
        return self._cache[key][0]

    def _is_index_condition(self, formula: Term) -> bool:
        """Returns whether `formula` is about integers only, while the claim is not."""
        return not self._is_integer_claim and _is_integer_formula(formula)

    def _summarize_rule(self, proof: Proof, context: _Context) -> ProofSummary:
        conclusion = proof.conclusion
        if conclusion is FALSE and proof.hypotheses and all(map(self._is_index_condition, proof.hypotheses)):
            return ProofSummary()
        if conclusion is not FALSE and self._is_index_condition(conclusion):
            return make_leaf(Premise("formula", conclusion))
        match proof.rule, proof.arguments:  # by the rule's name in certificates
            case "assume", _:
                return context.get(conclusion, ProofSummary())
            case "axiom", (name, values):
                return make_leaf(Premise("axiom", name, values))
            case "spaces", (lemma, _):
                return self.summarize_node(lemma, context)
            case "oracle", (solver, _):
                return make_leaf(Premise("oracle", solver))
            case "cut", (lemma, rest):
                return self.summarize_node(rest, context | {lemma.conclusion: self.summarize_node(lemma, context)})
            case "contradiction", (_, refutation):
                return self.summarize_node(refutation, context | {negate_formula(conclusion): make_leaf(NEGATED_GOAL)})
            case "clash", sides:
                return self._summarize_clash(sides, context)
            case "conjunct", (conjunction, _):
                return _select_conjunct(self.summarize_node(conjunction, context), conjunction.conclusion, conclusion)
            case "instantiate", (universal, value):
                summary = self.summarize_node(universal, context)
                if premise := summary.match_leaf("fact", "induction_hypothesis"):
                    return make_leaf(replace(premise, values=(*premise.values, value)))
                return summary
            case "witness", (existential, witness, rest):
                return self._summarize_witness(existential, witness, rest, context)
            case "cases", (disjunction, branches):
                return self._summarize_cases(disjunction, branches, context)
            case "combine", (products, multiples):
                summary = self._summarize_combination(products, multiples, context)
                return convert_to_direct_proof(summary) if conclusion is FALSE else summary
        raise ValueError(f"rule `{proof.rule}` has no summary")

    def _summarize_clash(self, sides: Sequence[Proof], context: _Context) -> ProofSummary:
        """Returns the summary of the contradiction between the two `sides`."""
        summaries = []
        for side in sides:
            summary = self.summarize_node(side, context)
            summaries.append(convert_to_substitution(summary) if side.conclusion.op == "eq" else summary)
        if any(self._is_index_condition(side.conclusion) for side in sides):
            return ProofSummary()
        return convert_to_direct_proof(add_summaries(*summaries))

    def _summarize_witness(self, existential: Proof, witness: Term, rest: Proof, context: _Context) -> ProofSummary:
        """Records the `witness` of `existential`, and returns the summary of `rest`."""
        summary = self.summarize_node(existential, context)
        axiom = summary.match_leaf("axiom")
        if axiom and axiom.subject == "greatest_attained":
            self.witnesses[witness] = normalize_term(make_op("greatest", *axiom.values))
        else:
            self.witnesses[witness] = None
        hypothesis = normalize_term(instantiate_binder(existential.conclusion, witness))
        return self.summarize_node(rest, context | {hypothesis: summary})

    def _summarize_combination(
        self, products: Sequence[Product], multiples: Sequence[Multiple], context: _Context
    ) -> ProofSummary:
        """Returns the weighted sum of `products`, with the equalities of `multiples` as substitutions."""
        weighted_summaries = [self._summarize_product(product, context) for product in products]
        for equality, _ in multiples:
            if not self._is_index_condition(equality.conclusion):
                substitution = convert_to_substitution(self.summarize_node(equality, context))
                weighted_summaries.append((substitution, make_constant_polynomial(1)))
        return combine_summaries(weighted_summaries)

    def _summarize_product(self, product: Product, context: _Context) -> tuple[ProofSummary, Polynomial]:
        """Returns the summary of `product` and its weight, which absorbs the factors that are monomials."""
        coefficient, facts, roots = product
        weight = make_constant_polynomial(coefficient)
        factors = [(self.summarize_node(fact, context), expand_term(fact.conclusion.args[0])) for fact in facts]
        for root in roots:
            square = expand_term(make_square(root))
            if any(square):
                factors.append((make_leaf(Premise("square", normalize_term(root))), square))
            else:  # a constant
                weight = multiply_polynomials(weight, square)

        def is_absorbable(summary: ProofSummary, value: Polynomial) -> bool:
            return len(value) == 1 and NEGATED_GOAL not in summary.factors

        def get_sort_key(factor: tuple[ProofSummary, Polynomial]) -> tuple[bool, bool, int]:
            summary, value = factor
            is_essential = NEGATED_GOAL in summary.factors or len(value) > 1
            return is_essential, summary.match_leaf("fact") is not None, make_polynomial_term(value).depth

        factors.sort(key=get_sort_key)
        while len(factors) > 1 and is_absorbable(*factors[0]):
            _, value = factors.pop(0)
            weight = multiply_polynomials(weight, value)
        if not factors:
            return ProofSummary(), weight
        if len(factors) == 1:
            return factors[0][0], weight
        # A derived factor is stated without its derivation.
        premises = [
            summary.match_leaf() or Premise("formula", make_op("ge", make_polynomial_term(value), 0))
            for summary, value in factors
        ]
        return ProofSummary((Summand(tuple(premises), ONE),)), weight

    def _summarize_cases(self, disjunction: Proof, proofs: Sequence[Proof], context: _Context) -> ProofSummary:
        """Returns the summary of a split on `disjunction`, with one of `proofs` for each disjunct.

        The kernel uses this rule for induction, conjunctive goals and modus ponens too.
        """
        summary = self.summarize_node(disjunction, context)
        branches = [
            (disjunct, proof)
            for disjunct, proof in zip(disjunction.conclusion.args, proofs, strict=True)
            if not self._is_index_condition(disjunct)
        ]
        axiom = summary.match_leaf("axiom")
        axiom_name = axiom.subject if axiom else ""
        if axiom and axiom_name == "induction":
            return self._summarize_induction(axiom.values, branches, context)
        if axiom_name == "trichotomy":
            return self._summarize_split("directions", branches, context)
        if summary.match_leaf("negated_goal") and disjunction.rule != "conjunct":
            goals = [(disjunct, proof) for disjunct, proof in branches if disjunct not in self._negated_side_conditions]
            if all(proof.conclusion is FALSE for _, proof in goals):
                return self._summarize_split("conjuncts", goals, context)
        open_branches = [(disjunct, proof) for disjunct, proof in branches if proof.conclusion is not FALSE]
        match open_branches or branches[-1:]:
            case [consequent] if open_branches or len(branches) == 1 or _is_implication(summary):
                return self._summarize_modus_ponens(summary, branches, consequent, context)
        if axiom_name == "maximum":  # the two cases are merged, since which operand is larger seldom matters
            summaries = [self.summarize_node(proof, context | {disjunct: summary}) for disjunct, proof in branches]
            return convert_to_substitution(add_summaries(summary, *summaries))
        return self._summarize_split("cases", branches, context)

    def _summarize_modus_ponens(
        self, implication: ProofSummary, branches: Sequence[_Branch], consequent: _Branch, context: _Context
    ) -> ProofSummary:
        """Returns the summary of the branch `consequent`. The other `branches` prove antecedents of `implication`."""
        conclusion, rest = consequent
        subproofs = [
            self.summarize_node(proof, context | {disjunct: make_leaf(NEGATED_GOAL)})
            for disjunct, proof in branches
            if disjunct is not conclusion and not _is_sign_condition(disjunct)
        ]
        axiom = implication.match_leaf("axiom")
        if premise := implication.match_leaf("fact"):
            implication = make_leaf(replace(premise, subproofs=(*premise.subproofs, *filter(None, subproofs))))
        elif any(subproofs) and not (axiom and axiom.subject in ("greatest_attained", "inverse")):
            implication = add_summaries(implication, *map(convert_to_substitution, subproofs))
        return self.summarize_node(rest, context | {conclusion: implication})

    def _summarize_split(self, kind: SplitKind, branches: Sequence[_Branch], context: _Context) -> ProofSummary:
        """Returns a split of this `kind` into `branches`, or their one summary if they do not differ."""
        summaries = []
        for disjunct, proof in branches:
            # A case assumes its disjunct, whereas a conjunct or a direction is proved by refuting it.
            premise = Premise("formula", disjunct) if kind == "cases" else NEGATED_GOAL
            summary = self.summarize_node(proof, context | {disjunct: make_leaf(premise)})
            if summary or kind == "cases":
                summaries.append((disjunct, summary))
        if len({summary for _, summary in summaries}) < 2:
            return summaries[0][1] if summaries else ProofSummary()
        return ProofSummary(splits=(Split(kind, tuple(summaries)),))

    def _summarize_induction(
        self, values: tuple[Term, ...], branches: Sequence[_Branch], context: _Context
    ) -> ProofSummary:
        """Returns the split on the induction axiom at `values`: the base fails, the step fails, or the claim holds."""
        last_by_operator = {disjunct.op: disjunct for disjunct, _ in branches}
        premises = {
            last_by_operator.get("exists"): _NEGATED_INDUCTION_STEP,
            last_by_operator.get("forall"): Premise("induction_result"),
        }
        summaries = []
        for disjunct, proof in branches:
            hypothesis = make_leaf(premises.get(disjunct, NEGATED_GOAL))
            summaries.append((disjunct, self.summarize_node(proof, context | {disjunct: hypothesis})))
        return ProofSummary(splits=(Split("induction", tuple(summaries), values),))


def find_axiom_names(proof: Proof) -> set[str]:
    """Returns the names of the axioms that `proof` instantiates."""
    names: set[str] = set()
    visited: set[Proof] = set()
    stack: list[object] = [proof]
    while stack:
        match stack.pop():
            case Proof(rule="axiom", arguments=(name, _)):
                names.add(name)
            case Proof() as node if node not in visited:
                visited.add(node)
                stack += node.arguments
            case tuple() as arguments:
                stack += arguments
    return names


def make_square(root: Term) -> Term:
    """Returns the square of the scalar `root`, or the squared norm of the vector `root`."""
    return make_op("pow", root if root.sort in SCALARS else make_op("norm", root), 2)


def _select_conjunct(summary: ProofSummary, conjunction: Term, conjunct: Term) -> ProofSummary:
    """Returns the summary of `conjunct`, given the `summary` of `conjunction`.

    The last conjunct of a negated implication is the negated goal, and the others are its antecedents.
    """
    premise = summary.match_leaf("negated_goal")
    if not premise:
        return summary
    if conjunct is conjunction.args[-1]:
        return make_leaf(NEGATED_GOAL)
    if premise == _NEGATED_INDUCTION_STEP and conjunct is conjunction.args[1]:
        return make_leaf(Premise("induction_hypothesis"))
    return make_leaf(Premise("formula", conjunct))


@cache
def _is_integer_formula(formula: Term) -> bool:
    return all(term.sort in (INT, BOOL) or term.op in ("lambda", "number") for term in iter_subterms(formula))


def _is_sign_condition(formula: Term) -> bool:
    """Returns whether the normal `formula` compares a scalar monomial with 0."""
    if formula.op not in ("ge", "gt", "eq", "ne"):
        return False
    side, _ = formula.args
    return side.sort in SCALARS and len(expand_term(side)) == 1


def _is_implication(summary: ProofSummary) -> bool:
    """Returns whether the disjunction that `summary` proves encodes an implication, and not a case split."""
    premise = summary.match_leaf()
    if not premise:
        return True
    if isinstance(fact := premise.subject, Fact):
        return fact.kind in ("lemma", "general") or not has_operator(fact.formula, "or")
    return premise.kind != "formula" and premise.subject not in _CASE_SPLIT_AXIOMS
