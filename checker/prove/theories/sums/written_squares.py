"""The squared norm of a sum of vectors, as the goal writes it. The normal form splits such a sum into several."""

from typing import override

from checker.kernel.normal import expand_term
from checker.kernel.sorts import INT, is_vector
from checker.kernel.terms import Term, abstract_symbols, make_op, make_symbol
from checker.logic.binders import instantiate_binder
from checker.logic.polynomials import get_atoms
from checker.prove.core.atoms import get_limits
from checker.prove.core.branch import Branch
from checker.prove.core.theory import Phase, Theory

_INDEX = make_symbol("#k", INT)


class WrittenSquareTheory(Theory):
    """‖Σ a‖² <= n Σ ‖a‖², for a written sum Σ a, if the goal has both sides."""

    operators = ("sum",)
    required_lemmas = ("square_of_named_sum",)
    phase = Phase.RELATION

    @override
    def propagate(self, branch: Branch) -> None:
        for total in branch.written_terms:
            if total.op == "sum" and is_vector(total.sort) and (total,) not in self.applied_rules:
                summand = instantiate_binder(total, _INDEX)
                squares = make_op(
                    "sum", *get_limits(total), abstract_symbols([_INDEX], make_op("inner", summand, summand))
                )
                if _is_in_goal(branch, squares) and _is_in_goal(branch, make_op("inner", total, total)):
                    self.applied_rules.add((total,))
                    branch.add_derived(self.cite_lemma(branch, "square_of_named_sum", *total.args, total), 0)


def _is_in_goal(branch: Branch, term: Term) -> bool:
    """Returns whether the goal of `branch` has every sum in the normal form of `term`."""
    return all(branch.atoms.get(atom) == 0 for atom in get_atoms(expand_term(term)) if atom.op == "sum")
