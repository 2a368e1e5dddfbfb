"""Sums over the pairs below or above the diagonal, as in the square of a sum."""

from typing import override

from checker.kernel.normal import normalize_term
from checker.kernel.sorts import INT, SCALARS
from checker.kernel.terms import ONE, Term, abstract_symbols, join_terms, make_symbol
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_operands
from checker.logic.polynomials import remove_factors
from checker.prove.core.atoms import get_limits
from checker.prove.core.branch import Branch
from checker.prove.core.theory import Theory

_ROW, _COLUMN = make_symbol("#row", INT), make_symbol("#column", INT)


class DiagonalTheory(Theory):
    """A sum over all pairs is the sum over the diagonal, plus both orders of each pair on one side of it."""

    operators = ("sum",)
    required_lemmas = ("sum_diagonal", "sum_diagonal_above")

    @override
    def instantiate_axioms(self, branch: Branch, atom: Term, generation: int) -> None:
        if atom.sort not in SCALARS or generation > 0 or atom in branch.derived_atoms:
            return
        lower, upper = get_limits(atom)
        factors = get_operands(instantiate_binder(atom, _ROW), "mul")
        lemmas: dict[tuple[Term, ...], str] = {
            (lower, normalize_term(_ROW - 1)): "sum_diagonal",
            (normalize_term(_ROW + 1), upper): "sum_diagonal_above",
        }
        for nested in factors:
            if nested.op == "sum" and (name := lemmas.get(tuple(map(normalize_term, get_limits(nested))))):
                summand = join_terms(
                    "mul", [*remove_factors(factors, nested), instantiate_binder(nested, _COLUMN)], ONE
                )
                lemma = self.cite_lemma(branch, name, lower, upper, abstract_symbols([_ROW, _COLUMN], summand))
                branch.add_derived(lemma, generation)
