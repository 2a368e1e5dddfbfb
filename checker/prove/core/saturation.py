"""The saturation loop: runs the theories on a branch, and on the summation scopes of its sums."""

from checker.kernel.normal import normalize_term
from checker.kernel.sorts import SCALARS
from checker.kernel.terms import Term
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_body
from checker.logic.polynomials import expand_difference
from checker.prove.core.atoms import get_limits
from checker.prove.core.branch import Branch
from checker.prove.core.derived_rules import get_polynomial
from checker.prove.core.formulas import get_quantifier_range, is_scalar_literal
from checker.prove.core.summation_scope import SummationScope
from checker.prove.core.theory import Phase, get_theories

MAX_PASSES = 8  # over the theories, in one round
MAX_SCOPES = 4  # of one branch


def saturate_round(branch: Branch, round_number: int) -> None:
    """Adds to `branch` its instances up to the generation `round_number`, and what the theories derive from them."""
    branch.start_round(round_number)
    get_theories(branch).propagate(branch, Phase.ROUND)
    saturate_to_fixpoint(branch)


def saturate_to_fixpoint(branch: Branch) -> None:
    """Runs the theories until `branch` is refuted or gains nothing, at most MAX_PASSES times."""
    theories = get_theories(branch)
    for _ in range(MAX_PASSES):
        size = len(branch.signs.facts), len(branch.active_atoms)
        _instantiate_axioms(branch)
        theories.propagate(branch, Phase.SUBSTITUTION)
        instance_count = branch.instance_count
        theories.propagate(branch, Phase.INSTANTIATION)
        if branch.instance_count > instance_count:
            _instantiate_axioms(branch)
        if not branch.refutation and not branch.signs_only:
            theories.propagate(branch, Phase.RELATION)
        if branch.refutation or size == (len(branch.signs.facts), len(branch.active_atoms)):
            return
    branch.propagate_clauses()


def _instantiate_axioms(branch: Branch) -> None:
    """Propagates the clauses of `branch`, and adds the axioms of every active atom that has none yet."""
    theories = get_theories(branch)
    branch.propagate_clauses()
    while not branch.refutation and (atoms := branch.take_new_active_atoms()):
        branch.context.budget.spend(len(atoms))
        for atom in atoms:
            theories.instantiate_axioms(branch, atom)
        branch.propagate_clauses()


def saturate_scopes(branch: Branch) -> list[SummationScope]:
    """Returns the unrefuted scopes of the sums of the saturated `branch`, and adds to it what they imply."""
    other_scopes = get_theories(branch).open_scopes(branch)  # first, since they may introduce sums
    scopes = [_saturate_scope(branch, lower, upper) for lower, upper in _select_ranges(branch)]
    fact_count = len(branch.signs.facts)
    for scope in scopes:
        if scope.inner.refutation:
            branch.add_fact(scope.prove_empty(scope.inner.refutation), 0)
        else:
            get_theories(branch).export_from_scope(scope)
    scopes += other_scopes
    if scopes:
        saturate_to_fixpoint(branch)
    for scope in scopes:
        # A sign that one scope exported may be needed inside another scope, or inside the same one.
        for fact in list(branch.signs.facts.values())[fact_count:]:
            is_comparison = is_scalar_literal(fact.conclusion, "ge", "gt", "ne")
            if is_comparison and fact in branch.literals and len(get_polynomial(fact)) == 1:
                scope.inner.add_derived(fact, branch.literals[fact])
        scope.inner.propagate_clauses()
        scope.record_sums()
    return [scope for scope in scopes if not scope.inner.refutation]


def _select_ranges(branch: Branch) -> list[tuple[Term, Term]]:
    """Returns the limits of the relevant sums and products of `branch`, except those of empty ranges."""
    atoms = branch.sort_by_generation([*branch.get_relevant_atoms("sum"), *branch.get_relevant_atoms("prod")])
    if branch.round_number <= 1 and branch.scope_indices:
        atoms = [atom for atom in atoms if branch.scope_indices[-1] in atom.symbols]
    ranges = [get_limits(atom) for atom in atoms if atom.sort in SCALARS and get_body(atom).loose]
    if branch.strategy.speculative_instances and branch.round_number > 1 and not ranges:
        limits = [get_quantifier_range(universal.conclusion) for universal in branch.universals]
        ranges = [(lower, upper) for lower, upper in limits if lower and upper and (lower.symbols or upper.symbols)][:1]
    ranges = [pair for pair in dict.fromkeys(ranges) if not branch.signs.prove_literal("gt", expand_difference(*pair))]
    return ranges[:MAX_SCOPES]


def _saturate_scope(branch: Branch, lower: Term, upper: Term) -> SummationScope:
    """Returns the scope of the range `lower`..`upper`, saturated from the summands of the sums over it."""
    scope = SummationScope.enter_range(branch, lower, upper)
    scope.inner.mark_auxiliary()
    for atom in [*scope.get_outer_atoms("sum"), *scope.get_outer_atoms("prod")]:
        summand = normalize_term(instantiate_binder(atom, scope.index))
        scope.inner.activate_atoms(summand, min(branch.atoms[atom], branch.round_number - 1))
    saturate_round(scope.inner, branch.round_number)
    return scope
