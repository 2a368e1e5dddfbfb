"""One attempt: a search for the proof of one task under one strategy."""

from dataclasses import dataclass
from functools import lru_cache, partial

from checker.kernel.normal import normalize_term
from checker.kernel.polynomials import get_term_key
from checker.kernel.rules import Proof
from checker.kernel.scopes import Fact
from checker.kernel.sorts import INT
from checker.kernel.terms import Term, iter_subterms, make_op
from checker.logic.destructors import get_conjuncts
from checker.prove.core.branch import Branch
from checker.prove.core.context import ProverContext, Task
from checker.prove.core.derived_rules import collect_proof_nodes, discharge_hypotheses
from checker.prove.core.strategies import RECENT_FACTS, SIDE_CONDITION_STRATEGY, Strategy
from checker.prove.core.theory import TheorySet
from checker.prove.quantifiers.model_selection import find_defined_parameters, restrict_to_sufficient_facts
from checker.prove.quantifiers.premise_selection import is_parameter_bound
from checker.prove.rates.cases import prove_rate
from checker.prove.tactics.calculus.tactic import prove_by_calculus
from checker.prove.tactics.induction import prove_by_induction
from checker.prove.tactics.initial_branch import initialize_branch
from checker.prove.tactics.invariant_synthesis import prove_by_invariants
from checker.prove.tactics.orthant.tactic import prove_on_orthant
from checker.prove.tactics.registry import PROOF_SEARCH
from checker.prove.theories.registry import THEORIES

ENGINES = ("clarabel", "z3", "sympy")  # a proof is credited to the first of these that found a part of it

# Shares of the remaining work for the first of two methods.
_INDUCTION_SHARE = 0.85
_HINTED_INDUCTION_SHARE = 0.8
_DIRECT_SHARE = 0.7

_MAX_PARAMETER_SIGNS = 4


@dataclass(frozen=True)
class TaskProof:
    proof: Proof
    sources: dict[Term, Fact]  # the fact behind each hypothesis, except those that earlier conjuncts prove
    engine: str


@lru_cache(maxsize=256)
def run_attempt(task: Task, strategy: Strategy, proved_conjuncts: tuple[Term, ...]) -> TaskProof | None:
    """Returns a proof of `task` under `strategy`, or None. It may assume the `proved_conjuncts` of the same goal.

    The result is cached, since each effort level starts with the strategies of the levels below it.
    """
    context = ProverContext(task, strategy)
    context.tracer.log_line("goal %s", task.goal)
    search = partial(_search_proof, Branch(context, TheorySet(THEORIES)), proved_conjuncts)
    return context.run_subsearch(f"strategy '{strategy.name}'", 1, search)


def run_guided_attempt(task: Task, strategy: Strategy, proved_conjuncts: tuple[Term, ...]) -> TaskProof | None:
    """Like `run_attempt`, from the facts that the model search finds sufficient.

    The sign of a defined parameter is proved first, since it often suffices, and the definition would enlarge the goal.
    """
    signs = _prove_parameter_signs(task)
    restricted = restrict_to_sufficient_facts(task, tuple(signs))
    result = restricted and run_attempt(restricted, strategy, (*proved_conjuncts, *signs))
    if not result:
        return None
    sources = result.sources | {formula: fact for sign in signs.values() for formula, fact in sign.sources.items()}
    proof = discharge_hypotheses([sign.proof for sign in signs.values()], result.proof)
    return TaskProof(proof, sources, result.engine)


def needs_uncited_facts(task: Task) -> bool:
    """Returns whether the hinted facts and the bounds of `task` leave a counterexample, which other facts exclude."""
    restricted = restrict_to_sufficient_facts(task, tuple(_prove_parameter_signs(task)))
    selected = restricted.selected_facts if restricted else ()
    parts = (get_conjuncts(normalize_term(fact.formula)) for fact in selected)
    return any(not any(map(is_parameter_bound, conjuncts)) for conjuncts in parts)


def _prove_parameter_signs(task: Task) -> dict[Term, TaskProof]:
    """Returns the proof of `p > 0`, by that formula, for each defined parameter p of `task` whose sign is evident."""
    signs = {}
    for parameter in find_defined_parameters(task)[:_MAX_PARAMETER_SIGNS]:
        formula = normalize_term(make_op("gt", parameter, 0))
        sign_task = Task(formula, formula, task.facts, task.lemmas, is_side_condition=True)
        if result := run_attempt(sign_task, SIDE_CONDITION_STRATEGY, ()):
            signs[formula] = result
    return signs


def _search_proof(branch: Branch, proved_conjuncts: tuple[Term, ...]) -> TaskProof | None:
    """Returns a proof of the task of the empty `branch`, with its sources and its engine, or None."""
    context = branch.context
    try:
        sources = initialize_branch(branch, proved_conjuncts)
        proof = _apply_methods(branch)
    finally:
        context.tracer.log_statistics()
    if not proof:
        return None
    proof = branch.discharge_witnesses(proof)
    engines = {context.engines.get(node) for node in collect_proof_nodes(proof)} if context.engines else set()
    sources = context.assumed_facts | context.cited_lemmas | sources
    used = {formula: sources[formula] for formula in sorted(proof.hypotheses, key=get_term_key) if formula in sources}
    return TaskProof(proof, used, next((engine for engine in ENGINES if engine in engines), "kernel"))


def _apply_methods(branch: Branch) -> Proof | None:
    """Returns a proof of the goal of the initialized `branch`: direct, by induction or by invariants; or None."""
    context, task, strategy = branch.context, branch.context.task, branch.strategy
    if strategy.rate_only:
        return prove_rate(branch, task.goal)
    if strategy.orthant_only:
        return prove_on_orthant(branch, task.goal)
    prove_directly = partial(PROOF_SEARCH.prove_goal, branch, task.goal, strategy.split_depth)
    prove_inductively = partial(prove_by_induction, PROOF_SEARCH, branch, task.goal)
    hinted_names = [hint.on for hint in task.hints if hint.name == "induction"]
    if strategy.calculus_only:
        return prove_by_calculus(PROOF_SEARCH, branch, task.goal)
    if strategy.induction_only and strategy.fact_count <= RECENT_FACTS:
        return prove_inductively(*hinted_names[:1])
    if strategy.induction_only:
        proof = context.run_subsearch("induction", _INDUCTION_SHARE, prove_inductively)
        return proof or prove_by_invariants(PROOF_SEARCH, branch, task.goal)
    if hinted_names and not task.is_side_condition:
        proof = context.run_subsearch("induction", _HINTED_INDUCTION_SHARE, partial(prove_inductively, hinted_names[0]))
        return proof or prove_directly()
    if strategy.exhaustive and any(term.sort == INT for term in iter_subterms(task.goal)):
        return context.run_subsearch("direct proof", _DIRECT_SHARE, prove_directly) or prove_inductively()
    return prove_directly()
