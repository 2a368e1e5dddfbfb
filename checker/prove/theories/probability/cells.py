"""Cells: from what holds at an arbitrary outcome of a cell to what holds of the mean over that cell."""

from dataclasses import dataclass
from functools import cached_property

from checker.kernel.normal import normalize_term
from checker.kernel.rules import Proof, assume_formula, instantiate_axiom
from checker.kernel.sorts import OUTCOME_SORT
from checker.kernel.terms import FALSE, ONE, TRUE, Term, abstract_symbols, make_op, quantify_symbols
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_disjuncts
from checker.prove.core.derived_rules import (
    TRUE_PROOF,
    combine_linearly,
    prove_zero_by_trichotomy,
    refute_existential,
    resolve_clause,
    split_conjunction,
    weaken_equality,
)
from checker.prove.core.formulas import get_left_side
from checker.prove.theories.probability.equations import (
    chain_equations,
    discharge_conjuncts,
    reverse_equation,
    rewrite_fact,
)
from checker.prove.theories.probability.knowledge import Knowledge
from checker.prove.theories.probability.measurability import OutcomePair, prove_refinement
from checker.prove.theories.probability.partitions import (
    ANY_OUTCOME,
    TRIVIAL_PARTITION,
    get_relations,
    prove_equivalence,
)

type Condition = tuple[Term, Term]  # a partition, and the outcome whose cell is meant

NO_CONDITION = (TRIVIAL_PARTITION, ANY_OUTCOME)


def get_condition(mean: Term) -> Condition:
    """Returns what the expectation `mean` is conditioned on."""
    return NO_CONDITION if mean.op == "expectation" else (mean.args[0], mean.args[1])


@dataclass(frozen=True)
class Cell:
    """The cell of `anchor` in `partition`, with the arbitrary outcome `member` in it."""

    knowledge: Knowledge
    partition: Term
    anchor: Term
    member: Term

    @staticmethod
    def enter_condition(knowledge: Knowledge, condition: Condition, *terms: Term) -> Cell:
        """Returns the cell of `condition`, with a member that is fresh for `terms`."""
        return Cell(knowledge, *condition, knowledge.make_symbol(OUTCOME_SORT, *condition, *terms))

    @property
    def condition(self) -> Condition:
        return self.partition, self.anchor

    @cached_property
    def pair(self) -> OutcomePair:
        relations = get_relations(self.partition, self.anchor, self.member)
        return OutcomePair(self.knowledge, self.anchor, self.member, relations)

    def get_integrand(self, mean: Term) -> Term:
        """Returns the normal body of the expectation `mean` at the member."""
        return normalize_term(instantiate_binder(mean, self.member))

    def make_mean(self, integrand: Term) -> Term:
        """Returns the normal form of the mean of `integrand`, a term in the member."""
        function = abstract_symbols([self.member], integrand)
        return normalize_term(make_op("conditional_expectation", self.partition, self.anchor, function))

    def freeze_fact(self, fact: Proof) -> Proof:
        """Returns the comparison `fact` with its measurable subterms at the anchor instead of the member."""
        constants = self.pair.find_constants(fact.conclusion)
        return rewrite_fact(fact, constants) if constants else fact

    def integrate_inequality(self, integrand: Term, pointwise: Proof) -> Proof | None:
        """Returns the sign of the mean of `integrand`, given its sign at the member as `pointwise`; or None.

        If `pointwise` proves false, so does the result, since no cell is empty.
        """
        if pointwise.conclusion is TRUE:
            return TRUE_PROOF
        if pointwise.conclusion is FALSE:
            if not self.pair.relations:
                return pointwise
            integrand = -ONE
        if not (equivalence := prove_equivalence(self.knowledge, self.partition)):
            return None
        function = abstract_symbols([self.member], integrand)
        laws = discharge_conjuncts(instantiate_axiom("expectation_sign", [*self.condition, function]), equivalence)
        denial = make_op("le" if pointwise.conclusion.op == "gt" else "lt", integrand, 0)
        is_counterexample = make_op("and", self.partition(self.anchor, self.member), denial)
        violation = normalize_term(quantify_symbols("exists", [self.member], is_counterexample))
        refutation = pointwise
        if pointwise.conclusion is not FALSE:
            refutation = combine_linearly((1, pointwise), (1, assume_formula(denial)))
        for law in split_conjunction(laws):
            if violation in get_disjuncts(law.conclusion) and refutation.conclusion is FALSE:
                return resolve_clause(law, {violation: refute_existential(violation, self.member, refutation)})
        return TRUE_PROOF if laws.conclusion is TRUE else None

    def integrate_equation(self, equation: Proof) -> Proof | None:
        """Returns the equation of the means of the sides of the scalar `equation` at the member, or None."""
        if equation.conclusion.op != "eq":
            return TRUE_PROOF
        difference = get_left_side(equation.conclusion)
        mean = self.make_mean(difference)
        if mean.op == "number":
            return TRUE_PROOF if not mean.data else None
        refutations = []
        for sign in (-1, 1):
            bound = self.integrate_inequality(difference * sign, weaken_equality(equation, sign))
            if not bound or bound.conclusion is not normalize_term(make_op("ge", mean * sign, 0)):
                return None
            refutations.append(combine_linearly((1, bound), (1, assume_formula(make_op("lt", mean * sign, 0)))))
        return prove_zero_by_trichotomy(mean, *refutations)

    def integrate_fact(self, fact: Proof) -> Proof | None:
        """Returns the scalar comparison `fact` at the member as one of means, or None."""
        if fact.conclusion.op == "eq":
            return self.integrate_equation(fact)
        return self.integrate_inequality(get_left_side(fact.conclusion), fact)

    def enter_subcell(self, partition: Term, *terms: Term) -> Cell | None:
        """Returns the cell of the member in `partition`, or None unless that refines this cell's partition."""
        if not prove_refinement(self.knowledge, partition, self.partition):
            return None
        return Cell.enter_condition(self.knowledge, (partition, self.member), self.anchor, *terms)

    def apply_tower(self, subcell: Cell, integrand: Term, inner_equation: Proof) -> Proof | None:
        """Returns E[X] = E[Y], given `inner_equation`: the mean of X over `subcell` is Y. Returns None on failure.

        `integrand` is X at the member of `subcell`, and must not mention the member of this cell.
        """
        partitions = (self.partition, subcell.partition)
        premises = [prove_equivalence(self.knowledge, partition) for partition in partitions]
        premises.append(prove_refinement(self.knowledge, subcell.partition, self.partition))
        if not all(premises) or not (outer_equation := self.integrate_equation(inner_equation)):
            return None
        function = abstract_symbols([subcell.member], integrand)
        axiom = instantiate_axiom("tower", [*partitions, self.anchor, function])
        tower = discharge_conjuncts(axiom, *filter(None, premises))
        return chain_equations(reverse_equation(tower), outer_equation) if tower.conclusion.op != "or" else None
