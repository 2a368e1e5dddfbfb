"""Disjunctions that wait on a branch until all their disjuncts but one are refuted."""

from dataclasses import dataclass, field

from checker.kernel.rules import Proof, assume_formula, combine_facts, eliminate_disjunction
from checker.kernel.terms import ONE, Term, join_terms
from checker.prove.core.formulas import get_left_side


@dataclass(frozen=True, eq=False)
class Clause:
    """A proved disjunction. By convention the last disjunct is its conclusion, and the others negate its premises."""

    proof: Proof
    generation: int
    splittable: bool = True  # if False, it only takes part in unit propagation
    refutations: dict[Term, Proof] = field(default_factory=dict)  # a proof of false from each refuted disjunct

    @property
    def open_disjuncts(self) -> list[Term]:
        return [disjunct for disjunct in self.proof.conclusion.args if disjunct not in self.refutations]

    @property
    def last_disjunct(self) -> Term:
        return self.proof.conclusion.args[-1]


def prove_product_zero(clause: Clause) -> Proof:
    """Returns a proof of a b = 0 from a `clause` whose open disjuncts are a = 0 and b = 0 (or more such)."""

    def prove_case(disjunct: Term) -> Proof:
        others = [get_left_side(other) for other in clause.open_disjuncts if other is not disjunct]
        return combine_facts([], [(assume_formula(disjunct), join_terms("mul", others, ONE))])

    disjuncts = clause.proof.conclusion.args
    return eliminate_disjunction(
        clause.proof, [clause.refutations.get(disjunct) or prove_case(disjunct) for disjunct in disjuncts]
    )
