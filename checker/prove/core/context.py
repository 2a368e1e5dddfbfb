"""The state that all branches of one proof attempt share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache

from checker.kernel.errors import SizeLimitError
from checker.kernel.operators import EXPECTATIONS
from checker.kernel.rules import Proof, assume_formula, instantiate_universal
from checker.kernel.scopes import Fact
from checker.kernel.sorts import Sort, is_subsort
from checker.kernel.statements import Hint
from checker.kernel.terms import Term, make_symbol
from checker.logic.destructors import get_bound_sort
from checker.logic.traversal import has_operator
from checker.prove.core.spaces import SpaceNames, infer_spaces, instantiate_spaces_cached
from checker.prove.core.strategies import Strategy
from checker.prove.core.tracing import Tracer
from checker.solvers.budget import BudgetExhausted, WorkBudget

# The same instances and assumptions recur across branches and steps. Caching also makes equal proofs identical.
PROOF_CACHE_SIZE = 50_000
instantiate_cached = lru_cache(maxsize=PROOF_CACHE_SIZE)(instantiate_universal)
assume_cached = lru_cache(maxsize=PROOF_CACHE_SIZE)(assume_formula)

_CITATION_WORK = 8
_EXPECTATION_WORK_FACTOR = 2  # such a goal is proved both outside its expectations and inside them


@dataclass(frozen=True)
class Task:
    """One formula to prove, with what its proof may use."""

    goal: Term  # a conjunct of the normal form of `formula`
    formula: Term  # as the author wrote it
    facts: tuple[Fact, ...] = ()
    lemmas: tuple[Fact, ...] = ()
    hints: tuple[Hint, ...] = ()
    is_side_condition: bool = False  # if so, signs and ranges are tried before any solver
    selected_facts: tuple[Fact, ...] = ()  # treated as if hints cited them

    @property
    def hinted_labels(self) -> set[str]:
        return {hint.name for hint in self.hints if hint.name}

    @property
    def hinted_facts(self) -> set[Fact]:
        labels = self.hinted_labels
        return {fact for fact in self.facts if fact.origin.label in labels}.union(self.selected_facts)


class ProverContext:
    """The task, strategy, work budget, lemmas and trace of one attempt."""

    def __init__(self, task: Task, strategy: Strategy) -> None:
        self.task, self.strategy = task, strategy
        self.tracer = Tracer()
        has_expectation = not task.is_side_condition and has_operator(task.goal, *EXPECTATIONS)
        self.budget = WorkBudget(strategy.work_limit * (_EXPECTATION_WORK_FACTOR if has_expectation else 1))
        self.lemmas: dict[str, list[Fact]] = {}  # the shown claims of each theorem, by its name
        for lemma in task.lemmas:
            if lemma.kind == "lemma":
                self.lemmas.setdefault(lemma.theorem, []).append(lemma)
        self.cited_lemmas: dict[Term, Fact] = {}  # the lemmas assumed so far, by their normal forms
        self.assumed_facts: dict[Term, Fact] = {}  # likewise, the facts that a theory uses without their selection
        self.engines: dict[Proof, str] = {}  # the solver that found each combination
        self.chains: dict[Proof, list[Proof]] = {}  # for each link of a chain of relations, all links of that chain
        self._hinted_formulas: set[Term] = set()
        self._symbol_count = 0

    def run_subsearch[T](self, name: str | None, share: float, search: Callable[[], T]) -> T | None:
        """Returns `search()`, or None if it exceeds a size limit or the fraction `share` of the remaining work.

        `name`, unless it is None, heads a section of the trace. Any other KernelError is a bug, and propagates.
        """
        initial_work = self.budget.spent
        result, outcome = None, "aborted"
        try:
            with self.budget.limit_to_share(share):
                if name:
                    self.tracer.begin_section("%s (work limit %d)", name, self.budget.remaining)
                result = search()
            outcome = "succeeded" if result else "failed"
        except BudgetExhausted:
            outcome = "stopped: work limit reached"
        except SizeLimitError as error:
            outcome = f"stopped: {error}"
        finally:
            if name:
                self.tracer.end_section(outcome, self.budget.spent - initial_work)
        return result

    def switch_strategy(self, strategy: Strategy) -> None:
        """Continues under the options of `strategy`, with the work that remains."""
        self.strategy = strategy

    def record_engine(self, proof: Proof, engine: str) -> None:
        """Records that the solver `engine` found `proof`."""
        self.engines[proof] = engine

    def record_chains(self, chains: dict[Proof, list[Proof]]) -> None:
        """Records the chains among the selected facts, so that their links are instantiated together."""
        self.chains = chains

    def mark_hinted(self, formulas: Iterable[Term]) -> None:
        """Records that hints cite the normal `formulas`."""
        self._hinted_formulas.update(formulas)

    def is_hinted(self, fact: Proof) -> bool:
        """Returns whether `fact` depends on a formula that a hint cites."""
        return not fact.hypotheses.isdisjoint(self._hinted_formulas)

    def make_fresh_symbol(self, stem: str, sort: Sort) -> Term:
        """Returns a new symbol of `sort` whose name starts with `stem`."""
        self._symbol_count += 1
        return make_symbol(f"{stem}#{self._symbol_count}'", sort)

    def assume_lemma(self, lemma: Fact, spaces: SpaceNames = ()) -> Proof:
        """Returns `lemma` as a hypothesis, in these `spaces`, and records it as a possible source of the proof."""
        proof = assume_cached(lemma.formula)
        self.cited_lemmas[proof.conclusion] = lemma
        return instantiate_spaces_cached(proof, spaces) if spaces else proof

    def assume_fact(self, fact: Fact) -> Proof:
        """Returns `fact` of the task as a hypothesis, and records it as a possible source of the proof."""
        proof = assume_cached(fact.formula)
        self.assumed_facts.setdefault(proof.conclusion, fact)
        return proof

    def cite_lemma(self, name: str, *values: Term) -> Proof | None:
        """Returns the lemma `name` with its leading variables instantiated at `values`, in their spaces.

        Returns None if a value does not have the sort of its variable, or if the lemma is not in scope, as happens
        while the library itself is checked.
        """
        if name not in self.lemmas:
            return None
        self.budget.spend(_CITATION_WORK)
        lemma = self.lemmas[name][0]
        sorts = tuple(value.sort for value in values)
        proof = self.assume_lemma(lemma, infer_spaces(assume_cached(lemma.formula).conclusion, sorts))
        for value in values:
            if proof.conclusion.op != "forall":
                break
            if not is_subsort(value.sort, get_bound_sort(proof.conclusion)):
                return None
            proof = instantiate_cached(proof, value)
        return proof
