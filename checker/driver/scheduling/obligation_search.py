"""The search for evidence about one obligation: from the cache or from workers, within one CPU budget.

All evidence is replayed in this process before it is used.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

from checker import evaluate
from checker.certificate import evidence
from checker.certificate.evidence import (
    CONTRADICTION,
    COUNTEREXAMPLE,
    DEFINED,
    GOAL,
    ConfirmedWitness,
    JsonObject,
    decode_field,
)
from checker.certificate.limits import REPLAY_TIMEOUT_SECONDS, limit_cpu_time
from checker.driver.readings import Readings
from checker.driver.scheduling.job_cache import JobCache
from checker.driver.scheduling.run_context import RunContext
from checker.driver.tracing import Trace
from checker.driver.workers.pool import Job
from checker.evaluate import InvalidWitnessError, UndecidedError
from checker.kernel.errors import KernelError, SizeLimitError
from checker.kernel.replay import Derivation
from checker.kernel.scopes import Fact, Obligation
from checker.logic.destructors import get_final_conclusion
lazy from checker.driver.workers import jobs

CACHE_LOOKUP = -1  # the effort that only reads the cache
MAX_EFFORT = 2
EFFORTS = (CACHE_LOOKUP, 0, 1, MAX_EFFORT)
JOB_BUDGET_SHARE = 0.7  # of the remaining time, so that a job that times out leaves some for the next
MIN_JOB_SHARE = 0.05  # of the timeout; with less remaining, no job starts
FOLLOW_UP_SHARE = 0.3  # of the timeout, for each phase that follows the main search


@dataclass(frozen=True)
class ReplayedProof:
    """A derivation that the kernel has checked, the `engine` that found it, and its encoded `data`."""

    derivation: Derivation
    engine: str
    data: JsonObject = field(repr=False)


class CachePolicy(NamedTuple):
    """`variant` distinguishes the jobs of one stage. `is_reusable` validates a value from the cache."""

    variant: int
    is_reusable: Callable[[Any], bool]


class ObligationSearch:
    """The state of a search. Facts are identified by their index in `facts`.

    Proofs may use neither the `withheld` facts, which the query rules out, nor the `failed` ones.
    `conditional_proof` is the first proof of the goal that used a failed fact.
    `tried_methods` and `failures` are ordered sets of messages for the report.
    """

    def __init__(self, context: RunContext, obligation: Obligation, subject: str) -> None:
        """`subject` names the search in the trace and in the cache."""
        self.context = context
        self.obligation = obligation
        self.file_context = context.file_contexts[obligation.module]
        self.priority = self.file_context.priority + obligation.index
        self.withheld: frozenset[int] = frozenset()
        self.failed: frozenset[int] = frozenset()
        self.spent_seconds = 0.0
        self.has_run_job = False
        self.tried_methods: dict[str, None] = {}
        self.failures: dict[str, None] = {}
        self.conditional_proof: ReplayedProof | None = None
        self.near_miss: JsonObject | None = None
        self.trace = Trace(context.options.trace, obligation.origin, subject)
        self.trace.add_line("cache: bypassed")
        context.traces.append(self.trace)
        self.job_cache = JobCache(self.file_context, obligation, subject, context.options.timeout)
        self._has_crashed = False
        self._budget_seconds = context.options.timeout
        self._failed_attempts: set[tuple[str, int, frozenset[int]]] = set()
        self._failed_keys: dict[tuple[str, int, frozenset[int]], int | None] = {}

    @property
    def facts(self) -> tuple[Fact, ...]:
        return evidence.get_available_facts(self.obligation)

    @property
    def _replay_timeout(self) -> float:
        return max(self.context.options.timeout, REPLAY_TIMEOUT_SECONDS)

    def find_fact_indices(self, predicate: Callable[[Fact], bool]) -> frozenset[int]:
        return frozenset([index for index, fact in enumerate(self.facts) if predicate(fact)])

    def reset_budget(self) -> None:
        """Sets the remaining CPU time to that of one follow-up phase."""
        self._budget_seconds = self.spent_seconds + self.context.options.timeout * FOLLOW_UP_SHARE

    async def run_job(
        self,
        stage: str,
        function: Callable[..., Any],
        *arguments: Any,
        budget_share: float = JOB_BUDGET_SHARE,
        needs_sympy: bool = False,
        cache_policy: CachePolicy | None = None,
    ) -> Any:
        """Returns what `function(obligation, *arguments)` returns in a worker, or None if it fails or has no time.

        `stage` names the job in the trace. It may use `budget_share` of the remaining CPU time. With a `cache_policy`,
        the result of an earlier run can replace the job.
        """
        options = self.context.options
        job_key = f"{stage} {cache_policy.variant:x}" if cache_policy else ""
        cached = self.job_cache.get_result(job_key) if cache_policy else None
        if cache_policy and cached and (cached.value is None or cache_policy.is_reusable(cached.value)):
            self._budget_seconds -= cached.cpu_seconds  # so that the later jobs have the same limits as in that run
            self.job_cache.add_result(job_key, cached)
            if cached.failure:
                self._record_failure(cached.failure, is_internal_error=False)
            return cached.value
        remaining_seconds = self._budget_seconds - self.spent_seconds
        if remaining_seconds < options.timeout * MIN_JOB_SHARE:
            self.trace.add_line(f"{stage}: skipped, the CPU budget is exhausted")
            return None
        self.has_run_job = True
        cpu_limit = remaining_seconds * budget_share
        job = Job(function, self.obligation, arguments, cpu_limit, options.trace)
        result = await self.context.pool.submit_job(job, self.priority, needs_sympy)
        self.spent_seconds += result.cpu_seconds
        self.trace.add_line(f"{stage}: used {result.cpu_seconds:.3f} s of {cpu_limit:.3f} s")
        for line in job.log_lines:
            self.trace.add_line(f"  {line}")
        # A crash is charged its whole limit, so a later job may time out only because of it.
        self._has_crashed |= result.has_crashed
        if cache_policy and not self._has_crashed:
            self.job_cache.add_result(job_key, result)
        if result.failure:
            self._record_failure(result.failure, result.is_internal_error)
        return result.value

    async def attempt_proof(self, query: str, effort: int, excluded: frozenset[int]) -> ReplayedProof | None:
        """Returns a proof for `query` at `effort`, or None. The facts that it uses are not yet known to hold."""
        if (query, effort, excluded) in self._failed_attempts:
            return None
        data = await self._fetch_proof(query, effort, excluded)
        if data is None:
            self._failed_attempts.add((query, effort, excluded))
            return None
        try:
            proof = self._replay_proof(query, data, excluded)
        except KernelError as error:
            self.record_rejection(effort, "the kernel rejected a proof", error)
            return None
        if effort == CACHE_LOOKUP and proof.derivation.proof.uses_oracle:
            return None  # an oracle leaf cannot be replayed, and the cache is not trusted
        self.trace.add_line(f"  proof by {proof.engine} replayed; facts used: {len(proof.derivation.uses)}")
        return proof

    async def find_proof(self, query: str, effort: int) -> ReplayedProof | None:
        """Returns a proof for `query` at `effort` from facts that hold, or None.

        The first attempt assumes that every fact holds, so that steps run in parallel. A contradiction waits only for
        its lemmas, since the side conditions of an assumption may be waiting for it.
        """
        while proof := await self.attempt_proof(query, effort, self.withheld | self.failed):
            awaited = [fact for fact in proof.derivation.uses if query != CONTRADICTION or fact.kind == "lemma"]
            unproved = await self.context.find_unproved_facts(awaited)
            if not unproved:
                if not proof.derivation.proof.uses_oracle:
                    self.store_in_cache(query, proof.data)
                return proof
            if effort == CACHE_LOOKUP:
                break
            lines = ", ".join(map(str, sorted({fact.origin.line for fact in unproved})))
            self.trace.add_line(f"  proof discarded: it uses unproved facts (line {lines})")
            self.failed |= self.find_fact_indices(unproved.__contains__)
            if query == GOAL:
                self.conditional_proof = self.conditional_proof or proof
            if query != CONTRADICTION:
                await self.exclude_failed_facts()
        return None

    async def exclude_failed_facts(self) -> None:
        """Adds every unproved earlier step to `failed`, so that the next attempt does not depend on timing."""
        earlier = [fact for index, fact in enumerate(self.facts) if fact.kind != "lemma" and index not in self.withheld]
        unproved = await self.context.find_unproved_facts(earlier)
        self.failed |= self.find_fact_indices(unproved.__contains__)

    async def find_witness(self, query: str, effort: int, is_quick: bool = False) -> ConfirmedWitness | None:
        """Returns a confirmed witness for `query`, or None. If `is_quick`, it does a fraction of `effort`'s work."""
        if effort == CACHE_LOOKUP:
            data = self.load_from_cache(query)
        else:
            stage = f"{'quick ' if is_quick else ''}witness search ({query}), effort {effort}"
            run = self.file_context.get_run(self.obligation)
            is_defined = query == COUNTEREXAMPLE and effort > 0 and not is_quick and await self._is_defined()
            arguments = (query, effort, run, self.context.library.count_lemmas(self.obligation), is_quick, is_defined)
            policy = CachePolicy(int(is_defined), self._is_reusable_witness_result)
            result = await self.run_job(stage, jobs.find_witness, *arguments, cache_policy=policy)
            data, near_miss = result or (None, None)
            self.near_miss = self.near_miss or near_miss
        if data and (confirmed := await self.confirm_witness(query, data, effort)):
            self.store_in_cache(query, data)
            return confirmed
        return None

    async def confirm_witness(
        self, query: str, data: JsonObject, effort: int, readings: Readings | None = None
    ) -> ConfirmedWitness | None:
        """Returns the witness in `data`, found at `effort`, if it answers `query` (under all `readings`), or None."""
        library_lemmas = self.obligation.lemmas[: self.context.library.count_lemmas(self.obligation)]
        decode_derivation = partial(evidence.decode_derivation, facts=library_lemmas)
        try:
            with limit_cpu_time(self._replay_timeout):
                confirmed = evidence.confirm_witness(self.obligation, query, data, decode_derivation)
                proofs = confirmed.proofs
                if readings:
                    question = readings.build_question(self.obligation, confirmed.witness.condition)
                    witness = replace(confirmed.witness, condition=None)
                    reading_proofs = tuple(map(decode_derivation, decode_field(data, "reading_proofs", [dict])))
                    evidence.check_witness(self.obligation, question, witness, reading_proofs)
                    proofs += reading_proofs
        except KernelError as error:
            self.record_rejection(effort, "the evaluator rejected a witness", error)
            return None
        if await self.context.find_unproved_facts([fact for proof in proofs for fact in proof.uses]):
            return None
        if not all(map(self.context.ledger.is_certified, proofs)):
            return None
        self.trace.add_line("  witness confirmed")
        return confirmed

    def load_from_cache(self, query: str) -> JsonObject | None:
        return self.file_context.cache.get_entry(self.file_context.build_cache_key(self.obligation, query))

    def store_in_cache(self, query: str, data: JsonObject) -> None:
        self.file_context.cache.put_entry(self.file_context.build_cache_key(self.obligation, query), data)

    def record_rejection(self, effort: int, description: str, error: KernelError) -> None:
        """Records that evidence found at `effort` failed its check with `error`.

        A stale cache entry is normal. A worker's result can exceed a limit; any other rejection is a bug.
        """
        if effort != CACHE_LOOKUP:
            exceeds_limit = isinstance(error, SizeLimitError) or isinstance(
                error.__cause__, SizeLimitError | UndecidedError
            )
            self._record_failure(f"{description}: {error}", is_internal_error=not exceeds_limit)

    async def _is_defined(self) -> bool:
        """Returns whether the lowest effort proves the side conditions, if there are any, from facts that hold."""
        if not self.obligation.conditions:
            return False
        proof = await self.attempt_proof(DEFINED, 0, self.withheld | self.failed)
        return proof is not None and not await self.context.find_unproved_facts(proof.derivation.uses)

    def _record_failure(self, message: str, is_internal_error: bool) -> None:
        if is_internal_error:
            self.trace.add_line(f"  internal error: {message}")
            self.context.report_internal_error(self.obligation, message)
        else:
            self.trace.add_line(f"  stopped: {message}")
            self.failures[message] = None

    def _replay_proof(self, query: str, data: JsonObject, excluded: frozenset[int]) -> ReplayedProof:
        """Returns the proof in `data`. Raises `KernelError` unless it answers `query` without the `excluded` facts."""
        with limit_cpu_time(self._replay_timeout):
            derivation = evidence.decode_derivation(data, self.facts, excluded)
            evidence.check_derivation(self.obligation, query, derivation)
        return ReplayedProof(derivation, decode_field(data, "engine", str), data)

    def _is_reusable_proof_result(self, query: str, excluded: frozenset[int], value: Any) -> bool:
        """Returns whether the cached `value` of `jobs.find_proof` is a failure, or a certified proof for `query`."""
        match value:
            case [None, list(tried_methods), int() | None]:
                return all(type(method) is str for method in tried_methods)
            case [dict(data), [], None]:
                with suppress(KernelError):
                    return not self._replay_proof(query, data, excluded).derivation.proof.uses_oracle
        return False

    def _is_reusable_witness_result(self, value: Any) -> bool:
        """Returns whether the cached `value` of `jobs.find_witness` is a failure, whose near miss breaks the claim."""
        match value:
            case [None, None]:
                return True
            case [None, dict(near_miss)]:
                question = replace(evidence.build_question(self.obligation, COUNTEREXAMPLE), assumptions=())
                with suppress(KernelError, InvalidWitnessError, UndecidedError), limit_cpu_time(self._replay_timeout):
                    evaluate.confirm_witness(question, evaluate.decode_witness(near_miss))
                    return True
        return False

    async def _fetch_proof(self, query: str, effort: int, excluded: frozenset[int]) -> JsonObject | None:
        """Returns an unchecked proof for `query` that avoids the `excluded` facts, from the cache or a worker."""
        if effort == CACHE_LOOKUP:
            return self.load_from_cache(query)
        stage = f"proof search ({query}), effort {effort}"
        is_identity = (
            query == GOAL and self.obligation.is_step and get_final_conclusion(self.obligation.formula).op == "eq"
        )
        policy = CachePolicy(hash(excluded), partial(self._is_reusable_proof_result, query, excluded))
        failed_key = self._failed_keys.get((query, effort - 1, excluded))
        result = await self.run_job(
            stage, jobs.find_proof, query, excluded, effort, failed_key, needs_sympy=is_identity, cache_policy=policy
        )
        data, tried_methods, self._failed_keys[query, effort, excluded] = result or (None, (), None)
        if query != DEFINED:
            self.tried_methods.update(dict.fromkeys(tried_methods))
        return data
