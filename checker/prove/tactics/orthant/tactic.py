"""Proves an inequality between rational functions of a few nonnegative quantities."""

from functools import partial
from itertools import chain, islice

from checker.kernel.normal import negate_formula
from checker.kernel.rules import Proof, assume_formula, discharge_negation
from checker.kernel.terms import FALSE, Term
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import is_constant_fact
from checker.prove.core.saturation import saturate_round
from checker.prove.tactics.orthant.homogenization import clear_denominators, generate_constrained_forms
from checker.prove.tactics.orthant.subdivision import refute_by_subdivision

_MAX_CONSTRAINTS = 3
_FORM_SHARE = 0.9  # of the remaining work, for each form of the goal


def prove_on_orthant(branch: Branch, goal: Term) -> Proof | None:
    """Returns a proof of the scalar inequality `goal` from the signs and constraints of `branch`, or None."""
    branch = branch.fork()
    branch.focus_on_goal(goal)
    saturate_round(branch, 1)
    if not (cleared := clear_denominators(branch, assume_formula(negate_formula(goal)))):
        return None
    constrained = () if is_constant_fact(cleared) else generate_constrained_forms(branch, cleared)
    for form in chain([cleared], islice(constrained, _MAX_CONSTRAINTS)):
        refutation: Proof | None = form
        if not is_constant_fact(form):
            search = partial(refute_by_subdivision, branch, form)
            refutation = branch.context.run_subsearch("difference substitution", _FORM_SHARE, search)
        if refutation and refutation.conclusion is FALSE:
            return discharge_negation(goal, branch.discharge_witnesses(refutation))
    return None
