"""Selects the method of this package that suits a goal. A file without derivatives skips them all."""

from functools import partial

from checker.kernel.rules import Proof
from checker.kernel.sorts import is_vector
from checker.logic.destructors import get_bound_sort
from checker.logic.traversal import has_operator
from checker.prove.core.branch import Branch
from checker.prove.core.context import Task
from checker.prove.core.formulas import is_scalar_literal
from checker.prove.tactics.derivatives.curvature import prove_by_curvature
from checker.prove.tactics.derivatives.identities import prove_identity
from checker.prove.tactics.derivatives.remainders import prove_differentiability
from checker.prove.tactics.search import TACTIC_SHARE, ProofSearch

_EXTENSION_LEMMA = "sqrt_exp"  # in scope only in a file that has a derivative


def is_curvature_task(task: Task) -> bool:
    """Returns whether the claim of `task` is about all vectors, and has the gradient of a defined function."""
    is_universal = task.goal.op == "forall" and is_vector(get_bound_sort(task.goal))
    return is_universal and not task.is_side_condition and has_operator(task.formula, "derivative")


def refute_about_derivatives(
    search: ProofSearch, branch: Branch, negated_goal: Proof, split_depth: int
) -> Proof | None:
    """Returns a proof of false from `branch` and `negated_goal`, or None. Does not change `branch`."""
    formula = negated_goal.conclusion
    if _EXTENSION_LEMMA not in branch.context.lemmas:
        return None
    if formula.op == "not" and formula.args[0].op == "has_derivative":
        name, method = "differentiability", prove_differentiability
    elif branch.signs_only:
        return None
    elif is_scalar_literal(formula, "ne"):
        name, method = "identity", prove_identity
    elif is_scalar_literal(formula, "gt") and not branch.scope_indices:
        name, method = "curvature", prove_by_curvature
    else:
        return None
    return branch.context.run_subsearch(name, TACTIC_SHARE, partial(method, search, branch, negated_goal, split_depth))
