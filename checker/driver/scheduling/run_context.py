"""The state that all the searches of one run share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
lazy import logging

from checker.certificate import evidence
from checker.driver.cache import Cache, build_claim_names
from checker.driver.event_loop import EventLoop, Future
from checker.driver.library import Library
from checker.driver.options import Options
from checker.driver.results import StepResult
from checker.driver.tracing import Trace, format_location
from checker.driver.workers.pool import WorkerPool
from checker.escapes import escape_log_line
from checker.kernel.replay import ProofRegistry
from checker.kernel.scopes import Fact, Obligation
from checker.kernel.statements import Module
from checker.syntax import Run, Source

LOGGER_NAME = "checker.driver"


class FileContext:
    """The state of one source file. Its jobs run before those of files with a higher `priority` value."""

    def __init__(self, source: Source, cache: Cache, priority: int) -> None:
        self.source = source
        self.cache = cache
        self.priority = priority
        self._claim_names = build_claim_names(source.module)

    def get_run(self, obligation: Obligation) -> Run | None:
        """Returns the `run` statement of the theorem of `obligation`, or None."""
        return self.source.runs.get(obligation.theorem)

    def build_cache_key(self, obligation: Obligation, query: str) -> str:
        """Returns the key for `query` about `obligation`. It omits the facts: an entry is valid while it replays."""
        name = self._claim_names[obligation]
        if query in (evidence.EXAMPLE, evidence.CONTRADICTION):
            formula_keys = tuple(fact.formula.key for fact in evidence.get_assumptions(obligation))
            name = f"{obligation.theorem} {hash(formula_keys):x}"
        is_witness_query = query in (evidence.EXAMPLE, evidence.COUNTEREXAMPLE, evidence.UNDEFINED)
        if is_witness_query and (run := self.get_run(obligation)):
            name += f" {run.algorithm}{run.options}{run.bindings}"
        return f"{query} {name}"


@dataclass
class RunContext:
    """`request_verdict` returns the future verdict of an obligation, and starts its search if necessary."""

    options: Options
    pool: WorkerPool
    library: Library
    request_verdict: Callable[[Obligation], Future[StepResult]]
    loop: EventLoop = field(default_factory=EventLoop)
    ledger: ProofRegistry = field(default_factory=ProofRegistry)
    file_contexts: dict[Module, FileContext] = field(default_factory=dict)
    traces: list[Trace] = field(default_factory=list)
    internal_errors: dict[Obligation, list[str]] = field(default_factory=dict)

    async def find_unproved_facts(self, facts: Sequence[Fact]) -> set[Fact]:
        """Returns those of `facts` that depend on an obligation whose verdict is not `proved`, or cannot be reused."""
        verdicts = [(fact, self.request_verdict(need)) for fact in facts for need in fact.dependencies]
        unproved = {fact for fact, future in verdicts if (await future).verdict != "proved"}
        return unproved.union(filter(self.ledger.generalizes_null_set, facts))

    def report_internal_error(self, obligation: Obligation, description: str) -> None:
        """Records a bug in the search for `obligation`: in the note of its result, and in the error log."""
        message = f"internal error: {description}"
        messages = self.internal_errors.setdefault(obligation, [])
        if message not in messages:
            messages.append(message)
            logging.getLogger(LOGGER_NAME).error(
                "%s", escape_log_line(f"{format_location(obligation.origin)}: {message}")
            )
