"""Proof search: from a goal and facts to a proof that the kernel accepts. Nothing here is trusted.

Imports run one way: `attempts`, `rates`, `tactics`, `theories`, then `quantifiers` and `arithmetic`, then `core`.
docs/search.md explains how to read a trace, and how to add a theory or a tactic.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from checker.kernel.normal import expand_term, normalize_term
from checker.kernel.replay import Derivation
from checker.kernel.rules import Proof
from checker.kernel.scopes import Fact
from checker.kernel.statements import Hint
from checker.kernel.terms import FALSE, TRUE, Term
from checker.logic.destructors import get_conjuncts, get_final_conclusion
from checker.logic.traversal import has_operator
from checker.prove.attempts import TaskProof, needs_uncited_facts, run_attempt, run_guided_attempt
from checker.prove.core.atoms import collect_atoms, get_indices, get_top_level_atoms
from checker.prove.core.context import Task
from checker.prove.core.derived_rules import discharge_hypotheses, prove_conjunction
from checker.prove.core.formulas import is_index_constraint
from checker.prove.core.strategies import (
    HINTED_FACTS,
    ISOLATED_GOAL_STRATEGY,
    NO_FACTS_STRATEGY,
    RECENT_FACTS,
    SIDE_CONDITION_STRATEGY,
    STRATEGY_LEVELS,
    Strategy,
)
from checker.prove.rates.cases import is_rate_goal
from checker.prove.tactics.calculus.tactic import is_calculus_task
from checker.prove.tactics.derivatives.tactic import is_curvature_task
from checker.solvers.sympy_adapter import divide_difference

EFFORT_LEVELS = tuple(range(len(STRATEGY_LEVELS)))
MANY_FACTS = 14  # with more facts in scope, the goal is first tried in isolation

_LEVEL_DESCRIPTIONS = (
    "substitution of equalities, and products of the nearest facts",
    "premise selection by counterexamples, sums of squares, induction, and earlier theorems",
    "all facts in scope, with further instances and cases",
    "larger work limits",
)


@dataclass(frozen=True)
class ProofSearchResult:
    """A `derivation` and the `engine` that it is credited to; or None, and the `tried_methods`.

    `failed_key` is the key of the conjunct that was not proved.
    """

    derivation: Derivation | None
    engine: str = ""
    tried_methods: tuple[str, ...] = ()
    failed_key: int | None = None


def find_proof(
    goal: Term,
    facts: Sequence[Fact],
    lemmas: Sequence[Fact] = (),
    hints: Sequence[Hint] = (),
    effort: int = 0,
    failed_key: int | None = None,
) -> ProofSearchResult:
    """Searches for a proof of `goal` from `facts` and `lemmas`, with the strategies up to the level `effort`.

    If `goal` is a conjunction, its last conjunct is the claim, and the others are side conditions.
    `failed_key` is from the result of the previous effort, whose strategies are not repeated on that conjunct.
    Raises KernelError only for a bug in the prover, or TooLarge if the goal itself exceeds the kernel's limits.
    """
    proofs: dict[Term, Proof] = {}
    sources: dict[Term, Fact] = {}
    reusable: list[Term] = []  # conjuncts that later ones may assume, since they were costly to prove
    *conditions, claim = get_conjuncts(goal)
    engine = "sympy" if _is_closed_identity(claim) else ""
    for formula in [*conditions, claim]:
        for part in get_conjuncts(normalize_term(formula)):
            if part is TRUE or part in proofs:
                continue
            is_side_condition = formula is not claim or (is_index_constraint(part) and part is not FALSE)
            task = Task(part, formula, tuple(facts), tuple(lemmas), tuple(hints), is_side_condition)
            if not (result := _prove_task(task, effort, tuple(reusable), is_resumed=part.key == failed_key)):
                return ProofSearchResult(None, tried_methods=_LEVEL_DESCRIPTIONS[: effort + 1], failed_key=part.key)
            proofs[part] = discharge_hypotheses(list(proofs.values()), result.proof)
            sources |= result.sources
            is_costly = result.engine != "kernel" or part.op == "gt" or has_operator(part, "inverse")
            if result.sources and not is_index_constraint(part) and is_costly:
                reusable.append(part)
            if formula is claim or not engine:
                engine = result.engine
    proof = proofs.get(normalize_term(goal)) or prove_conjunction(normalize_term(goal), proofs)
    uses = dict.fromkeys(fact for formula, fact in sources.items() if formula in proof.hypotheses)
    return ProofSearchResult(Derivation(proof, tuple(uses)), engine or "kernel")


def _prove_task(task: Task, effort: int, proved_conjuncts: tuple[Term, ...], is_resumed: bool) -> TaskProof | None:
    """Returns the proof of `task` under the first strategy up to the level `effort` that finds one, or None.

    If `is_resumed`, the lower levels have already failed.
    """
    strategies = [strategy for level in STRATEGY_LEVELS[: effort + 1] for strategy in level]
    if is_resumed:
        strategies = list(STRATEGY_LEVELS[effort])
    elif task.is_side_condition:
        if result := run_attempt(Task(task.goal, task.goal, is_side_condition=True), NO_FACTS_STRATEGY, ()):
            return result
        strategies.insert(0, SIDE_CONDITION_STRATEGY)
    elif len(task.facts) > MANY_FACTS and not task.hints:
        strategies.insert(0, ISOLATED_GOAL_STRATEGY)
    for strategy in strategies:
        run_strategy = run_guided_attempt if strategy.model_guided else run_attempt
        if _is_applicable(strategy, task) and (result := run_strategy(task, strategy, proved_conjuncts)):
            return result
    return None


def _is_applicable(strategy: Strategy, task: Task) -> bool:
    """Returns whether `strategy` is likely to do more for `task` than repeat the work of another strategy."""
    if strategy.rate_only:
        return is_rate_goal(task.goal)
    if strategy.is_applicable:
        return strategy.is_applicable(task.goal, [fact.formula for fact in task.facts])
    if strategy.fact_count == HINTED_FACTS and strategy.round_count > 1:
        return not needs_uncited_facts(task)
    if strategy.needs_curvature:
        return is_curvature_task(task)
    if strategy.calculus_only:
        return is_calculus_task(task)
    if strategy.fact_count != RECENT_FACTS:
        return True
    if strategy.induction_only:
        counters = {name for atom in collect_atoms(task.goal) for index in get_indices(atom) for name in index.symbols}
        atoms = get_top_level_atoms(task.goal)
        return task.goal.op == "forall" or any(atom.op in ("sum", "prod", "pow") or atom in counters for atom in atoms)
    return strategy.speculative_splits or bool(task.hints) or len(task.facts) > 2 * MANY_FACTS


def _is_closed_identity(claim: Term) -> bool:
    """Returns whether `claim` concludes an equality that needs no fact, and sympy confirms that its sides agree."""
    conclusion = get_final_conclusion(claim)
    if conclusion.op != "eq" or normalize_term(conclusion) is not TRUE:
        return False
    return divide_difference(*map(expand_term, conclusion.args)) is not None
