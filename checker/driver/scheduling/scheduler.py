"""Decides obligations concurrently and on demand. Only the kernel's ledger and the evaluator are trusted."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from checker.certificate.evidence import ASSUMPTION_KINDS, ConfirmedWitness, is_expected_verdict
from checker.driver.cache import Cache
from checker.driver.event_loop import Future
from checker.driver.examples import build_example, build_near_miss
from checker.driver.library import Library
from checker.driver.options import Options
from checker.driver.readings import find_readings
from checker.driver.results import Problem, StepResult, Verdict
from checker.driver.scheduling.consistency import ConsistencyResults, check_consistency, get_last_assumption
from checker.driver.scheduling.definedness import AssumptionGroup
from checker.driver.scheduling.obligation_search import ObligationSearch, ReplayedProof
from checker.driver.scheduling.run_context import FileContext, RunContext
from checker.driver.scheduling.schedule import run_stages
from checker.driver.sections import Section, split_sections
from checker.driver.workers.pool import WorkerPool
from checker.kernel.errors import KernelError
from checker.kernel.scopes import Obligation
from checker.kernel.statements import Assume
from checker.syntax import Source
lazy from checker.driver.scheduling.alarms import check_against_runs
lazy from checker.driver.scheduling.ambiguity import build_ambiguity_errors, find_common_counterexample
lazy from checker.driver.scheduling.diagnosis import attach_causes, diagnose_failure, find_missing_conditions


class ObligationScheduler:
    """Starts one task for each requested verdict, report or consistency check, and stores its future."""

    def __init__(self, options: Options, pool: WorkerPool, library: Library) -> None:
        self.context = RunContext(options, pool, library, self.request_verdict)
        self.alarms: dict[Obligation, Problem] = {}
        self._sections: dict[Obligation, Section] = {}
        self._verdicts: dict[Obligation, Future[StepResult]] = {}
        self._reports: dict[Obligation, Future[StepResult]] = {}
        self._searches: dict[Obligation, ObligationSearch] = {}
        self._assumption_groups: dict[Obligation, AssumptionGroup] = {}
        self._consistency: dict[Section, Future[ConsistencyResults]] = {}

    def close(self) -> None:
        """Cancels the unfinished tasks, and writes the traces that are still buffered."""
        self.context.loop.close()
        for trace in self.context.traces:
            trace.flush()

    def register_source(self, source: Source) -> None:
        """Makes the obligations of `source` available for requests."""
        if source.module in self.context.file_contexts:
            return
        options = self.context.options
        cache = Cache(None if options.trace else options.cache, str(source.path))
        priority = len(self._sections) + len(self.context.file_contexts)  # one value per obligation, and one per file
        self.context.file_contexts[source.module] = FileContext(source, cache, priority)
        for section in split_sections(source.module):
            self._sections.update(dict.fromkeys(section.obligations, section))

    def get_section(self, obligation: Obligation) -> Section:
        return self._sections[obligation]

    def get_result(self, obligation: Obligation) -> StepResult:
        """Returns the report of the decided `obligation` if it is complete, and otherwise its verdict."""
        report = self._reports.get(obligation)
        return report.result if report and report.is_done else self._verdicts[obligation].result

    def request_verdict(self, obligation: Obligation) -> Future[StepResult]:
        """Returns a future that resolves as soon as `obligation` has a verdict, which other steps may wait for."""
        if obligation not in self._verdicts:
            self._verdicts[obligation] = self.context.loop.create_task(self._decide_obligation(obligation))
        return self._verdicts[obligation]

    def request_report(self, obligation: Obligation) -> Future[StepResult]:
        """Returns a future of the verdict of `obligation` together with its diagnosis."""
        if obligation not in self._reports:
            self._reports[obligation] = self.context.loop.create_task(self._build_report(obligation))
        return self._reports[obligation]

    def request_consistency(self, section: Section) -> Future[ConsistencyResults]:
        """Returns a future of the consistency of the assumptions at each step of `section`."""
        if section not in self._consistency:
            steps = [obligation for obligation in section.obligations if obligation.is_step]
            self._consistency[section] = self.context.loop.create_task(check_consistency(self.context, steps))
        return self._consistency[section]

    async def _decide_obligation(self, obligation: Obligation) -> StepResult:
        """Returns the verdict of `obligation`."""
        if obligation.module not in self.context.file_contexts:
            return await self._replay_library_lemma(obligation)
        contradiction_future = self.context.loop.create_task(self._find_contradiction(obligation))
        search, group_proof = await self._start_search(obligation)
        self._searches[obligation] = search
        outcome = group_proof or await run_stages(search, contradiction_future)
        if isinstance(outcome, ConfirmedWitness):  # which also shows that the assumptions are satisfiable
            return await self._build_refutation(search, outcome)
        if contradiction := await contradiction_future:
            derivation = contradiction.derivation
            return self._build_result(
                search,
                "vacuous",
                self.context.ledger.is_certified(derivation),
                engine=contradiction.engine,
                contradiction=tuple(fact for fact in derivation.uses if fact.kind in ASSUMPTION_KINDS),
                contradiction_proof=derivation,
            )
        if outcome:
            is_certified = self.context.ledger.accept_derivation(obligation, outcome.derivation)
            return self._build_result(
                search, "proved", is_certified, engine=outcome.engine, derivation=outcome.derivation
            )
        return await self._build_undecided_result(search)

    async def _start_search(self, obligation: Obligation) -> tuple[ObligationSearch, ReplayedProof | None]:
        """Returns the search for `obligation` and, for an assumption, any proof that its group has found."""
        if not isinstance(obligation.statement, Assume):
            subject = f"step {obligation.origin.label}".rstrip() if obligation.is_step else "side conditions"
            return ObligationSearch(self.context, obligation, subject), None
        if obligation not in self._assumption_groups:
            group = AssumptionGroup(self.context, obligation)
            self._assumption_groups.update(dict.fromkeys(group.searches, group))
        group = self._assumption_groups[obligation]
        return group.searches[obligation], await group.proofs[obligation]

    async def _replay_library_lemma(self, lemma: Obligation) -> StepResult:
        """Returns the verdict of the library obligation `lemma`, whose prebuilt proof is replayed like any other."""
        with suppress(KernelError):
            derivation = self.context.library.load_derivation(lemma)
            if derivation and not await self.context.find_unproved_facts(derivation.uses):
                is_certified = self.context.ledger.accept_derivation(lemma, derivation)
                return StepResult(lemma, "proved", True, is_certified, "library", derivation)
        return StepResult(lemma, "unknown", False, note="the library's certificate does not prove it")

    async def _find_contradiction(self, obligation: Obligation) -> ReplayedProof | None:
        """Returns a proof of `false` from well-defined assumptions of the step `obligation`, or None."""
        if not obligation.is_step:
            return None
        results = await self.request_consistency(self._sections[obligation])
        proof = results[get_last_assumption(obligation)].contradiction
        return proof if proof and not await self.context.find_unproved_facts(proof.derivation.uses) else None

    async def _build_refutation(self, search: ObligationSearch, counterexample: ConfirmedWitness) -> StepResult:
        """Returns the result for `counterexample`, which is `unknown` if it depends on how a statement is read."""
        if readings := find_readings(search.obligation, search.file_context.source.ambiguities):
            common = await find_common_counterexample(search, readings, counterexample)
            if not common:
                errors = build_ambiguity_errors(search.obligation, readings, counterexample.witness)
                note = "; ".join(["it fails under some readings of an ambiguous statement", *search.failures])
                return self._build_result(search, "unknown", note=note, errors=errors)
            counterexample = common
        example = build_example(counterexample)
        engine = "run" if example.tables else "evaluator"
        result = self._build_result(search, counterexample.verdict, engine=engine, counterexample=example)
        return attach_causes(search, result, search.conditional_proof)

    async def _build_undecided_result(self, search: ObligationSearch) -> StepResult:
        """Returns `conditional` or `unknown`, for a `search` that found neither a proof nor a counterexample."""
        proof = search.conditional_proof
        if not proof and (missing_conditions := await find_missing_conditions(search)):
            return self._build_result(search, "conditional", follows_from=missing_conditions)
        result = self._build_result(
            search,
            "conditional" if proof else "unknown",
            engine=proof.engine if proof else "",
            tried=tuple(search.tried_methods),
            note="; ".join(search.failures),
            near_miss=build_near_miss(search.obligation, search.near_miss) if search.near_miss else None,
        )
        return attach_causes(search, result, proof)

    def _build_result(
        self, search: ObligationSearch, verdict: Verdict, is_certified: bool = False, **fields: Any
    ) -> StepResult:
        """Returns the result of `search` with `verdict` and `fields`. `is_certified` describes its proof, if any."""
        uses_oracle = verdict in ("proved", "vacuous") and not is_certified
        search.trace.add_line(f"verdict: {verdict}{', not certified' if uses_oracle else ''}")
        if not is_certified:
            search.job_cache.save_results()
        is_rejected = uses_oracle and self.context.options.require_certified
        return StepResult(
            search.obligation,
            verdict,
            passed=is_expected_verdict(search.obligation, verdict) and not is_rejected,
            certified=is_certified and verdict == "proved",
            seconds=search.spent_seconds,
            cached=not search.has_run_job,
            **fields,
        )

    async def _build_report(self, obligation: Obligation) -> StepResult:
        """Returns the verdict of `obligation`, with the diagnosis of a failure and any internal errors."""
        result = await self.request_verdict(obligation)
        search = self._searches[obligation]
        if result.verdict == "proved" and search.has_run_job and (alarm := await check_against_runs(search)):
            self.alarms[obligation] = alarm
        if not result.passed and result.verdict not in ("proved", "vacuous"):
            result = await diagnose_failure(search, result)
            search.job_cache.save_results()
        if obligation.is_step:
            await self.request_consistency(self._sections[obligation])
        search.trace.flush()
        notes = [result.note, *sorted(self.context.internal_errors.get(obligation, ()))]
        return replace(result, note="; ".join(filter(None, notes)), seconds=search.spent_seconds)
