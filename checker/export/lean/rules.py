"""Translates a derivation to a Lean term, rule by rule. Each node proves its conclusion, which is in normal form."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from checker.export.lean.axioms import translate_axiom
from checker.export.lean.errors import TranslationError
from checker.export.lean.lemmas import Lemma, LemmaTable, check_length
from checker.export.lean.normalization.equalities import NormalFormProver
from checker.export.lean.normalization.formulas import prove_normalization
from checker.export.lean.proof_terms import make_and_elimination, make_application, make_congruence, make_or_elimination
from checker.export.lean.shapes import apply_to_boxed, box_term, get_parameter_sorts, normalize_boxed
from checker.export.lean.spaces import Premise, extract_premises
from checker.export.lean.types import rename_space_types
from checker.kernel.normal import negate_formula, normalize_term
from checker.kernel.operators import RELATIONS
from checker.kernel.replay import Derivation
from checker.kernel.rules import Multiple, Product, Proof
from checker.kernel.scopes import Obligation
from checker.kernel.sorts import INT, REAL, SCALARS, is_vector
from checker.kernel.terms import Term, make_number, make_op, make_zero, substitute_spaces
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_lambda

MAX_LEMMA_DEPTH = 24  # rules in one lemma, from its root to a leaf
_CAST_THEOREMS = frozendict(gt="cast_positive", ge="cast_nonneg", eq="cast_null")


class StepLemma(NamedTuple):
    """The `lemma` of a step, which takes a proof of each of `premises`."""

    lemma: Lemma
    premises: list[Premise]


class _Equation(NamedTuple):
    left: Term
    right: Term
    proof: str


class DerivationTranslator:
    """Declares a lemma in `lemmas` for each step. Steps share the lemmas of their common subproofs."""

    def __init__(self, lemmas: LemmaTable) -> None:
        self._lemmas = lemmas
        self._prover = NormalFormProver(lemmas)
        self._hypothesis_names: dict[Term, str] = {}
        self._reference_counts: Counter[Proof] = Counter()
        self._lemma_instances: dict[Proof, str] = {}

    def translate_step(self, obligation: Obligation, derivation: Derivation) -> StepLemma:
        """Returns the lemma that the facts of `derivation`, as they are written, imply the formula of `obligation`."""
        proof, premises = extract_premises(obligation, derivation)
        self._count_references(proof)
        named_premises = {f"f{index}": premise for index, premise in enumerate(premises)}
        lines = [f"{self._bind_premise(premise, name)};" for name, premise in named_premises.items()]
        reduction = self._prover.prove_reduction(obligation.goal)
        goal_proof = make_application("Eq.mpr", reduction, self._translate_proof(proof, 0))
        condition_count = len(obligation.conditions)
        lines.append(make_and_elimination(goal_proof, condition_count, condition_count + 1))
        binders = [
            f"({name} : {self._lemmas.format_term(substitute_spaces(fact.formula, space_names))})"
            for name, (fact, space_names) in named_premises.items()
        ]
        statement = " ".join([*binders, ":", self._lemmas.format_term(obligation.formula)])
        return StepLemma(self._lemmas.declare_lemma("step", statement, "\n  ".join(lines)), premises)

    def _bind_premise(self, premise: Premise, proof: str) -> str:
        """Returns the `have` that makes `premise` a hypothesis, as the kernel normalises it, given its `proof`."""
        formula, space_names = premise.fact.formula, premise.space_names
        if not space_names:
            return self._bind_hypothesis(formula, proof)
        reduction = rename_space_types(self._prover.prove_reduction(formula), space_names)
        instance = substitute_spaces(normalize_term(formula), space_names)
        return self._bind_hypothesis(instance, make_application("Eq.mp", reduction, proof))

    def _count_references(self, root: Proof) -> None:
        stack = [root]
        while stack:
            proof = stack.pop()
            self._reference_counts[proof] += 1
            if self._reference_counts[proof] == 1:
                stack += _iterate_premises(proof.arguments)

    def _is_shared(self, proof: Proof) -> bool:
        """Returns whether `proof` has several references, and is more than a conjunct of a hypothesis."""
        return self._reference_counts[proof] > 1 and (proof.rule != "conjunct" or proof.arguments[0].rule != "assume")

    def _get_hypothesis_name(self, hypothesis: Term) -> str:
        return self._hypothesis_names.setdefault(hypothesis, f"h{len(self._hypothesis_names) + 1}")

    def _bind_hypothesis(self, formula: Term, proof: str) -> str:
        """Returns the `have` that makes the normal form of `formula` a hypothesis, given its `proof`."""
        return f"have {self._get_hypothesis_name(normalize_term(formula))} := {self._normalize_proof(formula, proof)}"

    def _normalize_proof(self, formula: Term, proof: str) -> str:
        """Returns a proof of the normal form of `formula`, from its `proof`."""
        if formula is normalize_boxed(formula):
            return proof
        if formula.op in RELATIONS:  # Lean infers the terms of a sign proof from the lemma, so that comes first
            return make_application("Eq.mp", self._prover.prove_reduction(formula), proof)
        return make_application("convert", proof, prove_normalization(self._prover, formula))

    def _normalize_negation(self, proof: Proof) -> str:
        """Returns a proof that the negated conclusion of `proof` equals its normal form."""
        return prove_normalization(self._prover, make_op("not", proof.conclusion))

    def _prove_conclusion(self, proof: Proof, formula: Term, formula_proof: str) -> str:
        """Returns a proof of the conclusion of `proof`, which must be the normal form of `formula`."""
        if normalize_boxed(formula) is not proof.conclusion:
            raise TranslationError(f"rule `{proof.rule}`: its Lean translation has a different conclusion")
        return self._normalize_proof(formula, formula_proof)

    def _translate_proof(self, proof: Proof, depth: int) -> str:
        """Returns the Lean term of `proof`. It becomes a lemma if it is shared, or its `depth` exceeds the limit."""
        if proof.rule == "assume":
            return self._get_hypothesis_name(proof.conclusion)
        if proof not in self._lemma_instances and (self._is_shared(proof) or depth > MAX_LEMMA_DEPTH):
            hypotheses = sorted(proof.hypotheses, key=lambda hypothesis: hypothesis.key)
            parameters = {self._get_hypothesis_name(hypothesis): hypothesis for hypothesis in hypotheses}
            binders = [f"({name} : {self._lemmas.format_term(formula)})" for name, formula in parameters.items()]
            statement = " ".join([*binders, ":", self._lemmas.format_term(proof.conclusion)])
            lemma = self._lemmas.declare_lemma("fact", statement, self._translate_rule(proof, 0))
            self._lemma_instances[proof] = lemma.format_instance({}, *parameters)
        return self._lemma_instances.get(proof) or check_length(self._translate_rule(proof, depth))

    def _translate_rule(self, proof: Proof, depth: int) -> str:
        """Returns the Lean term of the rule at the root of `proof`, which is at `depth` in its lemma."""

        def translate_premise(premise: Proof) -> str:
            return self._translate_proof(premise, depth + 1)

        def translate_branch(branch: Proof) -> str:
            text = translate_premise(branch)
            return text if branch.conclusion is proof.conclusion else make_application("False.elim", text)

        def translate_cut(lemma: Proof, rest: Proof) -> str:
            if lemma.rule == "assume":
                return translate_premise(rest)
            name = self._get_hypothesis_name(lemma.conclusion)
            return f"(have {name} := {translate_premise(lemma)}; {translate_premise(rest)})"

        def ascribe_conclusion(text: str) -> str:
            return f"({text} : {self._lemmas.format_term(proof.conclusion)})"

        match proof.rule, proof.arguments:  # by the rule's name in certificates
            case "axiom", (name, terms):
                return self._prove_conclusion(proof, *translate_axiom(self._lemmas, name, terms))
            case "cut", (lemma, rest):
                return translate_cut(lemma, rest)
            case "contradiction", (_, refutation):
                claim = self._lemmas.format_argument(proof.conclusion)
                hypothesis = self._get_hypothesis_name(negate_formula(proof.conclusion))
                function = f"fun {hypothesis} => {translate_premise(refutation)}"
                return make_application("refute", claim, self._normalize_negation(proof), function)
            case "clash", (first, second):
                for fact, opposite in ((first, second), (second, first)):
                    if opposite.rule == "contradiction" and self._reference_counts[opposite] == 1:
                        return translate_cut(fact, opposite.arguments[1])  # avoids a double negation
                return make_application(
                    "clash", translate_premise(first), self._normalize_negation(first), translate_premise(second)
                )
            case "conjunct", (conjunction, index):
                conjunct_count = len(conjunction.conclusion.args)
                return make_and_elimination(translate_premise(conjunction), index % conjunct_count, conjunct_count)
            case "cases", (disjunction, branches):
                disjunction_proof = translate_premise(disjunction)
                named_branches = [
                    (self._get_hypothesis_name(disjunct), translate_branch(branch))
                    for disjunct, branch in zip(disjunction.conclusion.args, branches, strict=True)
                ]
                return ascribe_conclusion(make_or_elimination(disjunction_proof, named_branches))
            case "instantiate", (universal, value):
                predicate = get_lambda(universal.conclusion)
                (sort,) = get_parameter_sorts(predicate.sort)
                instance = make_application(
                    translate_premise(universal), self._lemmas.format_argument(box_term(value, sort), sort)
                )
                return self._prove_conclusion(proof, apply_to_boxed(predicate, value), instance)
            case "witness", (existential, witness, rest):
                hypothesis = self._bind_hypothesis(instantiate_binder(existential.conclusion, witness), "found")
                body = f"fun found => {hypothesis}; {translate_premise(rest)}"
                elimination = make_application(
                    "Exists.elim", translate_premise(existential), self._lemmas.abstract_symbol(witness, body)
                )
                return ascribe_conclusion(elimination)
            case "combine", (products, multiples):
                return self._prove_conclusion(proof, *self._translate_combination(products, multiples, depth + 1))
        raise TranslationError(f"rule `{proof.rule}` has no Lean translation")

    def _translate_combination(
        self, products: Sequence[Product], multiples: Sequence[Multiple], depth: int
    ) -> tuple[Term, str]:
        """Returns the unexpanded comparison of the sum of `products` and `multiples` with 0, and its proof."""
        equations = [self._translate_multiple(equality, multiplier, depth) for equality, multiplier in multiples]
        equation = reduce(_add_equations, equations) if equations else None
        if equation and not products:
            left = box_term(equation.left, REAL) if equation.left.sort == INT else equation.left
            return make_op("eq", left, equation.right), equation.proof
        positive = next(filter(_is_positive_product, products), None)
        first, *rest = sorted(products, key=lambda product: product is not positive)
        total, proof = self._translate_product(first, positive is not None, depth)
        sign, relation = ("positive", "gt") if positive else ("nonneg", "ge")
        for product in rest:
            summand, summand_proof = self._translate_product(product, False, depth)
            total, proof = total + summand, make_application(f"plus_{sign}", proof, summand_proof)
        if not equation:
            return make_op(relation, box_term(total, REAL), 0), proof
        formula = make_op(relation, box_term(total, REAL) + equation.left, equation.right)
        return formula, make_application(f"balance_{sign}", proof, equation.proof)

    def _translate_product(self, product: Product, is_strict: bool, depth: int) -> tuple[Term, str]:
        """Returns the value of `product`, and a proof that it is positive if `is_strict`, or else non-negative."""
        weight, facts, roots = product
        factors: list[tuple[Term, str]] = []
        if weight != 1 or not (facts or roots):
            constant = box_term(make_number(weight), REAL)
            factors.append((constant, self._prover.prove_valid(make_op("gt" if is_strict else "ge", constant, 0))))
        for fact in facts:
            side, proof = self._translate_literal(fact, depth)
            if not is_strict and fact.conclusion.op != "ge":
                proof = make_application("weaken", proof)
            factors.append((side, proof))
        for root in roots:
            if is_vector(root.sort):
                factors.append((make_op("inner", root, root), "inner_nonneg"))
            else:
                factors.append((root * root, "square_nonneg"))
        theorem = "times_positive" if is_strict else "times_nonneg"
        value, proof = factors[0]
        for factor, factor_proof in factors[1:]:
            value, proof = value * factor, make_application(theorem, proof, factor_proof)
        return box_term(value, REAL), proof

    def _translate_literal(self, fact: Proof, depth: int) -> tuple[Term, str]:
        """Returns the term that `fact` compares with 0, and the proof of that comparison. An integer is cast."""
        side, proof = fact.conclusion.args[0], self._translate_proof(fact, depth)
        if side.sort != INT:
            return side, proof
        return box_term(side, INT), make_application(_CAST_THEOREMS[fact.conclusion.op], proof)

    def _translate_multiple(self, equality: Proof, multiplier: Term, depth: int) -> _Equation:
        """Returns the equation that results from multiplying both sides of `equality` by `multiplier`."""
        side, proof = self._translate_literal(equality, depth)
        operator = "inner" if is_vector(side.sort) and is_vector(multiplier.sort) else "mul"
        operands = side, make_zero(side.sort)
        # Lean writes a scalar first, and a vector last.
        if is_vector(multiplier.sort) or (side.sort in SCALARS and multiplier.sort not in SCALARS):
            left, right = (make_op(operator, operand, multiplier) for operand in operands)
            return _Equation(left, right, make_congruence(proof, "rfl"))
        left, right = (make_op(operator, multiplier, operand) for operand in operands)
        return _Equation(left, right, make_congruence(proof))


def _is_positive_product(product: Product) -> bool:
    _, facts, roots = product
    return not roots and all(fact.conclusion.op == "gt" for fact in facts)


def _add_equations(first: _Equation, second: _Equation) -> _Equation:
    return _Equation(first.left + second.left, first.right + second.right, make_congruence(first.proof, second.proof))


def _iterate_premises(arguments: object) -> Iterator[Proof]:
    """Yields the proofs in `arguments`, which are nested tuples."""
    if isinstance(arguments, Proof):
        yield arguments
    elif isinstance(arguments, tuple):
        for argument in arguments:
            yield from _iterate_premises(argument)
