"""Assembles verdicts into `Results`, in an order that does not depend on which search finished first."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from checker.certificate.evidence import get_assumptions
from checker.driver.examples import build_example
from checker.driver.results import Consistency, Example, FileResult, Results, StepResult, TheoremResult
from checker.driver.scheduling.consistency import ConsistencyResult, get_last_assumption
from checker.driver.scheduling.scheduler import ObligationScheduler
from checker.driver.sections import Section
from checker.driver.sources import LoadedFile
from checker.kernel.replay import Derivation
from checker.kernel.scopes import Obligation


class ResultBuilder:
    """Builds the results of the `requested` obligations, which `scheduler` has decided."""

    def __init__(self, scheduler: ObligationScheduler, requested: Iterable[Obligation]) -> None:
        self._scheduler = scheduler
        self._requested = set(requested)
        self._decided: dict[Obligation, StepResult] = {}

    def collect_results(self, files: Sequence[LoadedFile]) -> Results:
        """Returns the results of `files`. Their `errors` are those at ambiguous statements."""
        file_results = tuple(map(self._build_file_result, files))
        alarms, options = self._scheduler.alarms, self._scheduler.context.options
        return Results(
            files=file_results,
            errors=tuple(dict.fromkeys(error for step in self._decided.values() for error in step.errors)),
            decided_steps=self._decided,
            alarms=tuple(alarms[obligation] for obligation in self._decided if obligation in alarms),
            require_certified=options.require_certified,
            only=options.only,
        )

    def _build_file_result(self, file: LoadedFile) -> FileResult:
        """Returns the results of the sections of `file` that have a requested obligation."""
        requested = [obligation for obligation in file.obligations if obligation in self._requested]
        file_sections = dict.fromkeys(map(self._scheduler.get_section, requested))
        theorems = tuple(filter(None, map(self._build_theorem_result, file_sections)))
        return FileResult(
            file.path, file.texts, file.hashes, file.source.module, theorems, file.displays, source=file.source
        )

    def _record_step(self, obligation: Obligation) -> StepResult:
        """Returns the result of `obligation`, and records it after the results that it depends on."""
        if obligation not in self._decided:
            step = self._scheduler.get_result(obligation)
            witness_proofs = step.counterexample.proofs if step.counterexample else ()
            self._record_dependencies(filter(None, [step.derivation, step.contradiction_proof, *witness_proofs]))
            self._decided[obligation] = step
        return self._decided[obligation]

    def _record_dependencies(self, derivations: Iterable[Derivation]) -> None:
        for derivation in derivations:
            for dependency in derivation.dependencies:
                self._record_step(dependency)

    def _build_theorem_result(self, section: Section) -> TheoremResult | None:
        """Returns the result of `section`, or None if it has no result to report."""
        results = [self._record_step(obligation) for obligation in section.obligations if obligation in self._requested]
        steps = tuple(result for result in results if self._is_reported(result))
        if not steps:
            return None
        if claims := [step.obligation for step in steps if step.obligation.is_step]:
            last_obligation = claims[-1]
            consistency = self._scheduler.request_consistency(section).result[get_last_assumption(last_obligation)]
        else:
            last_obligation = steps[-1].obligation
            consistency = ConsistencyResult(last_obligation)
        contradiction = next((step.contradiction_proof for step in steps if step.contradiction_proof), None)
        example = None if contradiction else self._select_example(consistency, steps)
        status: Consistency = "undetermined"
        if contradiction:
            status = "contradictory"
        elif example:
            status = "consistent"
        confirmed = consistency.example if example else None
        assumptions = get_assumptions(last_obligation)
        used_facts = {fact for result in results for fact in result.uses}
        run = self._scheduler.context.file_contexts[last_obligation.module].get_run(last_obligation)
        return TheoremResult(
            name=section.name,
            title=section.title,
            origin=section.origin,
            body=section.body,
            lets=section.lets,
            assumptions=assumptions,
            unused=tuple(fact for fact in assumptions if fact not in used_facts and fact.kind == "assumption"),
            steps=steps,
            consistency=status,
            example=example,
            example_at=consistency.step if confirmed else None,
            empty_ranges=bool(confirmed and confirmed.has_empty_ranges),
            unmet_runs=bool(example and not example.tables and run),
            contradiction=contradiction,
        )

    def _is_reported(self, result: StepResult) -> bool:
        """Returns False if `result` is of a proved side condition or of a certified justification."""
        obligation = result.obligation
        if obligation.statement in self._scheduler.context.file_contexts[obligation.module].source.reasons:
            return not (result.certified and result.passed)
        return obligation.is_step or not result.passed

    def _select_example(self, consistency: ConsistencyResult, steps: Sequence[StepResult]) -> Example | None:
        """Returns values that meet the assumptions of `consistency`: its example, or a counterexample in `steps`."""
        if consistency.example:
            self._record_dependencies(consistency.example.proofs)
            return build_example(consistency.example)
        last_assumption = get_last_assumption(consistency.step)
        if not last_assumption:
            return Example({})
        for step in steps:
            has_same_assumptions = step.obligation.is_step and get_last_assumption(step.obligation) is last_assumption
            if step.counterexample and has_same_assumptions:
                return replace(step.counterexample, broken=None, sides=(), decimals=())
        return None
