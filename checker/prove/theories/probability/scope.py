"""Expectation scopes: a branch with an arbitrary outcome of a cell, from which facts about the means follow."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import override

from checker.kernel.normal import normalize_term
from checker.kernel.operators import EXPECTATIONS, LINEAR_BINDERS
from checker.kernel.polynomials import Polynomial, make_polynomial_term
from checker.kernel.rules import Proof
from checker.kernel.sorts import OUTCOME_SORT
from checker.kernel.terms import ONE, Term, make_lambda, make_op, make_symbol
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import is_symbol_application
from checker.logic.traversal import replace_subterms, rewrite_top_down, unfold_definitions
from checker.prove.core.atoms import collect_written_terms
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import TRUE_PROOF
from checker.prove.core.summation_scope import SummationScope
from checker.prove.theories.probability.cells import Cell, Condition, get_condition
from checker.prove.theories.probability.knowledge import Knowledge
from checker.prove.theories.probability.measurability import is_closed_value
from checker.prove.theories.probability.rewriting import is_scalar_mean

_MEAN_OF_ONE = make_op("expectation", make_lambda(ONE, OUTCOME_SORT))  # links the constants of the two branches
_NAME_MODULUS = 10**6


@dataclass(kw_only=True)
class ExpectationScope(SummationScope):
    """To a linear program, the mean over `cell` is a sum of one term, whose index is the member of `cell`."""

    cell: Cell
    excluded: frozenset[Term] = field(default_factory=frozenset)  # means that equalities replace by canonical ones

    @staticmethod
    def enter_cell(
        outer: Branch, knowledge: Knowledge, condition: Condition, excluded: frozenset[Term]
    ) -> ExpectationScope:
        """Returns a scope for the cell of `condition`."""
        partition, anchor = condition
        name = f"w#{len(outer.scope_outcomes)}.{partition.key % _NAME_MODULUS}.{anchor.key % _NAME_MODULUS}'"
        cell = Cell(knowledge, partition, anchor, make_symbol(name, OUTCOME_SORT))
        inner = outer.fork_for_outcome(cell.member, _freeze_written_terms(cell, get_written_integrands(outer, cell)))
        return ExpectationScope(ONE, ONE, cell.member, outer, inner, cell=cell, excluded=excluded)

    @property
    @override
    def nonempty_proof(self) -> Proof:
        return TRUE_PROOF

    def get_means(self) -> list[Term]:
        """Returns the active scalar expectations of the outer branch over this cell."""
        atoms = [atom for operator in EXPECTATIONS for atom in self.outer.get_closed_atoms(operator, True)]
        return [
            atom
            for atom in atoms
            if is_scalar_mean(atom) and get_condition(atom) == self.cell.condition
            if atom in self.outer.active_atoms and atom not in self.excluded
        ]

    @override
    def record_sums(self) -> None:
        self.sums = [*self.get_means(), _MEAN_OF_ONE]

    @override
    def sum_inequality(self, summand: Polynomial, termwise: Proof) -> Proof | None:
        return self.cell.integrate_inequality(make_polynomial_term(summand), self.inner.discharge_witnesses(termwise))


def is_mean_over(term: Term, condition: Condition) -> bool:
    """Returns whether the written `term` is an expectation with this `condition`."""
    if term.op not in EXPECTATIONS or any(operand.loose for operand in term.args[:-1]):
        return False
    return tuple(map(normalize_term, get_condition(term))) == condition


def get_written_integrands(branch: Branch, cell: Cell) -> list[Term]:
    """Returns the subterms of the written expectations of `branch` over `cell`, also those in sums, at its member."""

    def open_mean(term: Term, _: object) -> Term | None:
        return instantiate_binder(term, cell.member) if is_mean_over(term, cell.condition) else None

    terms = []
    for term in branch.written_terms:
        if term.op in LINEAR_BINDERS and (opened := rewrite_top_down(term, open_mean)) is not term:
            terms += collect_written_terms(opened)
    return list(dict.fromkeys(terms))


def _freeze_written_terms(cell: Cell, terms: Sequence[Term]) -> list[Term]:
    """Returns `terms` with their measurable applications and sums at the anchor of `cell`."""
    values = [term for term in terms if is_symbol_application(term) or term.op == "sum"]
    constants = [
        value for value in values if is_closed_value(value) and cell.pair.prove_agreement(normalize_term(value))
    ]
    replacements = {
        term: cell.pair.move_to_anchor(term)
        for term in map(unfold_definitions, constants)
        if cell.member in term.symbols
    }
    if not replacements:
        return list(terms)
    return list(dict.fromkeys(replace_subterms(unfold_definitions(term), replacements) for term in terms))
