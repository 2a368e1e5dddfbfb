"""The theorems that an attempt starts from: those that hints cite, and those that match the goal.

`sources` maps the normal form of each selected fact to that fact.
"""

from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby

from checker.kernel.normal import negate_formula, normalize_term
from checker.kernel.operators import LINEAR_BINDERS
from checker.kernel.rules import Proof
from checker.kernel.scopes import Fact, Obligation
from checker.kernel.sorts import BOOL, INT, is_vector
from checker.kernel.statements import Hint
from checker.kernel.terms import TRUE, Term, apply_lambda, iter_subterms
from checker.logic.binders import instantiate_binder
from checker.logic.destructors import get_bound_sort, get_disjuncts, is_redex, is_symbol_application
from checker.prove.core.atoms import collect_atoms, collect_written_terms, get_top_level_atoms
from checker.prove.core.branch import Branch
from checker.prove.core.context import Task, assume_cached
from checker.prove.core.derived_rules import discharge_premises, refute_by_negation, split_conjunction
from checker.prove.core.strategies import RECENT_FACTS
from checker.prove.quantifiers.chains import get_step_number, prove_chain_conclusion
from checker.prove.quantifiers.lemma_instantiation import (
    find_fact_instances,
    find_lemma_instances,
    generalize_over_rounds,
    has_matching_side,
    instantiate_by_name,
)
from checker.theories.names import strip_suffix

_MAX_MATCHED_FACTS = 30  # whose terms the premises of a lemma are matched against
_MAX_FORWARD_ASSUMPTIONS = 40
_MAX_GENERALIZED_STEPS = 12
_MAX_UNCITED_LEMMAS = 12
_MAX_UNCITED_INSTANCES = 2  # of each
_NEUTRAL_OVERLAP = 0.5  # of an instance that has no compound atom
_OVERLAP_TOLERANCE = 0.2
_DISTINCTIVE_OPERATORS = frozenset(["prod", "exp", "log", "apply", "sqrt", *LINEAR_BINDERS])

# Labels in the library. Theories cite a rule by name; a forward lemma applies whenever its assumptions hold.
_RULE_LABEL = "rule"
_NAMED_LABEL = "named"  # of an inequality that is tried only where one of its sides occurs in the goal
_FORWARD_LABEL = "always"


def apply_hints(branch: Branch, sources: dict[Term, Fact]) -> None:
    """Queues on `branch` the instances of the facts and lemmas that the hints of its task cite."""
    context = branch.context
    hinted_facts = context.task.hinted_facts
    labels_with_values = {hint.name for hint in context.task.hints if hint.name and hint.values}
    for fact in context.task.facts if hinted_facts else ():
        if fact in hinted_facts and fact.origin.label not in labels_with_values:
            branch.queue_hint_instances(find_fact_instances(fact, branch.written_terms, context))
    for hint in context.task.hints:
        if not hint.name:
            continue
        values = get_hint_values(hint)
        for fact in context.task.facts:
            if values and fact.origin.label == hint.name:
                formula = fact.formula
                while is_redex(formula):
                    formula = apply_lambda(*formula.args)
                branch.queue_hint_instances(
                    [instantiate_by_name(assume_cached(fact.formula), formula, values, context)]
                )
        if hint.name in context.lemmas:
            _queue_cited_lemmas(branch, hint, _collect_fact_terms(branch, sources))


def _queue_cited_lemmas(branch: Branch, hint: Hint, fact_terms: list[Term]) -> None:
    """Queues on `branch` the instances of the lemmas that `hint` names, with premises among `fact_terms`."""
    context, values = branch.context, get_hint_values(hint)
    lemmas = context.lemmas[hint.name]
    context.mark_hinted(normalize_term(lemma.formula) for lemma in lemmas)
    instances = [
        instance
        for lemma in lemmas
        for instance in find_lemma_instances(lemma, values, branch.written_terms, fact_terms, context)
    ]
    if not values:
        instances = _select_overlapping(instances, branch)
    _queue_lemma_instances(branch, hint.name, instances)


def add_lemmas_in_scope(branch: Branch) -> None:
    """Queues instances of lemmas that match the summands of the goal, on the `branch` of a summation scope.

    Their premises may be assumptions about a family, such as `smooth(f(i), L)`, at an index of the scopes.
    """
    context, strategy = branch.context, branch.strategy
    hints = [hint for hint in context.task.hints if hint.name in context.lemmas]
    matches_uncited = strategy.speculative_instances or strategy.lemmas_in_scopes
    if context.task.is_side_condition or not branch.written_terms or not (hints or matches_uncited):
        return
    formulas = [fact.formula for fact in context.task.facts if fact.kind != "step"][-_MAX_MATCHED_FACTS:]
    fact_terms = _collect_member_terms(formulas, [*branch.scope_indices, *_find_member_indices(branch)])
    for hint in hints:
        _queue_cited_lemmas(branch, hint, fact_terms)
    if matches_uncited:
        _queue_matching_lemmas(branch, fact_terms)


def get_hint_values(hint: Hint) -> dict[str, Term]:
    """Returns the values of `hint` by the names of their variables, without suffixes."""
    return {strip_suffix(name): value for name, value in hint.values}


def _queue_lemma_instances(branch: Branch, name: str, instances: list[Proof]) -> None:
    for instance in instances:
        branch.context.tracer.log_line("lemma %s: %s", name, instance.conclusion)
    branch.queue_hint_instances(instances)


def _select_overlapping(instances: list[Proof], branch: Branch) -> list[Proof]:
    """Returns those of `instances` whose conclusions have the largest share of atoms that `branch` also has."""
    formulas = [normalize_term(term) for term in branch.written_terms if term.sort == BOOL]
    known = {*branch.atoms, *(atom for formula in formulas for atom in collect_atoms(formula))}

    def compute_overlap(instance: Proof) -> float:
        conclusion = get_disjuncts(instance.conclusion)[-1]
        atoms = [atom for atom in get_top_level_atoms(conclusion) if atom.args and atom.op != "div"]
        return sum(atom in known for atom in atoms) / len(atoms) if atoms else _NEUTRAL_OVERLAP

    best = max(map(compute_overlap, instances), default=0)
    threshold = best - _OVERLAP_TOLERANCE if best > _NEUTRAL_OVERLAP else best
    return [instance for instance in instances if compute_overlap(instance) >= threshold]


def _collect_fact_terms(branch: Branch, sources: dict[Term, Fact]) -> list[Term]:
    formulas = [fact.formula for fact in list(sources.values())[-_MAX_MATCHED_FACTS:]]
    return _collect_member_terms(formulas, _find_member_indices(branch))


def _find_member_indices(branch: Branch) -> list[Term]:
    """Returns each i for which the goal of `branch` applies a member f(i) of a family of functions to a vector."""
    applications = filter(is_symbol_application, branch.written_terms)
    return [term.args[1] for term in applications if term.args[1].sort == INT and is_vector(term.args[-1].sort)]


def _collect_member_terms(formulas: list[Term], indices: list[Term]) -> list[Term]:
    """Returns the written terms of `formulas`, and of those about every integer at each of `indices`."""
    instances = [
        instantiate_binder(formula, index)
        for formula in formulas
        if formula.op == "forall" and get_bound_sort(formula) == INT
        for index in dict.fromkeys(indices)
    ]
    return [term for formula in [*formulas, *instances] for term in collect_written_terms(formula)]


def _index_conjuncts(facts: Iterable[Fact]) -> dict[Term, tuple[Proof, Fact]]:
    """Returns each conjunct of `facts`, by its normal form, with the fact that it belongs to."""
    return {part.conclusion: (part, fact) for fact in facts for part in split_conjunction(assume_cached(fact.formula))}


def _get_step_obligations(task: Task) -> set[Obligation]:
    """Returns the obligations of the steps that are facts of `task`."""
    return {fact.dependencies[0] for fact in task.facts if fact.kind == "step"}


def add_generalized_steps(branch: Branch, sources: dict[Term, Fact]) -> None:
    """Adds to `branch` the earlier steps about one round, for every round. Extends `sources` with their premises."""
    task, strategy = branch.context.task, branch.strategy
    obligations = _get_step_obligations(task)
    steps = [lemma for lemma in task.lemmas if lemma.kind == "general" and lemma.dependencies[0] in obligations]
    if strategy.fact_count < RECENT_FACTS or strategy.cited_steps_only:
        steps = [step for step in steps if step.origin.label in task.hinted_labels]
    if not steps:
        return
    assumptions = [fact for fact in task.facts if fact.kind != "step"]
    proofs = {formula: part for formula, (part, _) in _index_conjuncts(assumptions).items()}
    for _, group in groupby(steps[-_MAX_GENERALIZED_STEPS:], lambda step: get_step_number(step) - step.origin.link):
        chain = list(group)
        generalized = [
            fact for step in chain for fact in generalize_over_rounds(step, chain, proofs, branch.context)[-1:]
        ]
        links = tuple(fact for fact in generalized if fact.conclusion is not TRUE)
        conclusion = prove_chain_conclusion(links) if len(links) > 1 else None
        omits_links = conclusion and strategy.fact_count <= RECENT_FACTS
        branch.add_facts([conclusion] if omits_links else [conclusion, *links], 1)
    sources.update({normalize_term(fact.formula): fact for fact in assumptions})


def add_uncited_lemmas(branch: Branch, sources: dict[Term, Fact]) -> None:
    """Applies the forward lemmas to `branch`, and queues instances of other uncited lemmas that match the goal."""
    for lemma in _get_uncited_lemmas(branch.context.task):
        if lemma.origin.label == _FORWARD_LABEL:
            _apply_forward_lemma(branch, lemma, sources)
    _queue_matching_lemmas(branch, _collect_fact_terms(branch, sources))


def _get_uncited_lemmas(task: Task) -> list[Fact]:
    labels, obligations = {hint.name for hint in task.hints}, _get_step_obligations(task)
    return [
        lemma
        for lemma in task.lemmas
        if lemma.kind == "lemma" and lemma.theorem not in labels and lemma.dependencies[0] not in obligations
    ]


def _queue_matching_lemmas(branch: Branch, fact_terms: list[Term]) -> None:
    """Queues instances of the uncited lemmas that match the written terms of `branch`, and `fact_terms`."""
    context, lemmas = branch.context, _get_uncited_lemmas(branch.context.task)
    goal_operators = _collect_distinctive_operators(branch.written_terms)
    candidates = [
        lemma
        for lemma in reversed(lemmas)
        if not lemma.origin.label.startswith((_RULE_LABEL, _FORWARD_LABEL, _NAMED_LABEL))
        and _get_distinctive_operators(lemma.local_formula) <= goal_operators
    ]
    candidates.sort(key=lambda lemma: -len(_get_distinctive_operators(lemma.local_formula)))
    named = [
        lemma
        for lemma in lemmas
        if lemma.origin.label == _NAMED_LABEL and has_matching_side(lemma, branch.written_terms)
    ]
    for lemma in named + candidates[:_MAX_UNCITED_LEMMAS]:
        instances = find_lemma_instances(lemma, {}, branch.written_terms, fact_terms, context, strict=True)
        _queue_lemma_instances(branch, lemma.theorem, instances[:_MAX_UNCITED_INSTANCES])


def _apply_forward_lemma(branch: Branch, lemma: Fact, sources: dict[Term, Fact]) -> None:
    """Adds to `branch` the conclusion of each instance of `lemma` whose premises are all assumptions."""
    assumptions = [fact for fact in branch.context.task.facts if fact.kind != "step"][-_MAX_FORWARD_ASSUMPTIONS:]
    conjuncts = _index_conjuncts(assumptions)
    if sum(formula.op == "forall" and is_vector(get_bound_sort(formula)) for formula in conjuncts) < 2:
        return

    def refute_by_assumption(disjunct: Term) -> Proof | None:
        entry = conjuncts.get(negate_formula(disjunct))
        return refute_by_negation(disjunct, entry[0]) if entry else None

    terms = [term for fact in assumptions for term in collect_written_terms(fact.formula)]
    for instance in find_lemma_instances(lemma, {}, terms, terms, branch.context):
        if conclusion := discharge_premises(instance, refute_by_assumption):
            sources.update({normalize_term(fact.formula): fact for _, fact in conjuncts.values()})
            branch.context.tracer.log_line("lemma %s: %s", lemma.theorem, conclusion.conclusion)
            branch.add_fact(conclusion, 1)


@lru_cache(maxsize=4096)
def _get_distinctive_operators(conclusion: Term) -> frozenset[str]:
    """Returns the operators that a goal must contain for a lemma with `conclusion` to be tried on it."""
    return _collect_distinctive_operators([conclusion])


def _collect_distinctive_operators(terms: Iterable[Term]) -> frozenset[str]:
    """Returns the distinctive operators in `terms`. A power counts only if its exponent need not be an integer."""
    return frozenset(
        term.op
        for term in iter_subterms(*terms)
        if term.op in _DISTINCTIVE_OPERATORS or (term.op == "pow" and term.args[-1].sort != INT)
    )
