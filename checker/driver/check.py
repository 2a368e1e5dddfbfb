"""Checks files: reads them, schedules each selected obligation, and collects the results."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

from checker.certificate.selection import is_selected, matches_pattern
from checker.driver.event_loop import Future
from checker.driver.library import Library, load_standard_library
from checker.driver.memory import release_memory_if_due
from checker.driver.options import Options
from checker.driver.result_builder import ResultBuilder
from checker.driver.results import Problem, Results, StepResult
from checker.driver.scheduling.scheduler import ObligationScheduler
from checker.driver.sources import LoadedFile, SourceReader
from checker.driver.workers.pool import WorkerPool
from checker.kernel.scopes import Obligation, generate_obligations

__all__ = ["CheckSession", "Options", "check_paths", "check_text"]

type ProgressCallback = Callable[[int, int], None]  # takes the number of decided steps, and of steps read so far

MAX_QUEUED_JOBS = 16  # reading pauses at this queue length, which keeps the workers busy while the next file is read
POLL_SECONDS = 0.2
MAX_LISTED_NAMES = 12


class CheckSession:
    """One run over any number of files. As a context manager, it stops its workers and saves the cache on exit."""

    def __init__(
        self,
        options: Options,
        library: Library | None = None,
        on_progress: ProgressCallback | None = None,
        pool: WorkerPool | None = None,
    ) -> None:
        """`library` defaults to the standard library. The idle workers of a given `pool` outlive the session."""
        release_memory_if_due()
        self._owns_pool = pool is None
        self._options = options
        self._on_progress = on_progress
        self._start_time = time.perf_counter()
        library = library or load_standard_library()
        self.reader = SourceReader(library)
        self._pool = pool or WorkerPool(options.jobs)
        self.scheduler = ObligationScheduler(options, self._pool, library)
        self._requested: dict[Obligation, Future[StepResult]] = {}
        self._pending: set[Obligation] = set()
        self._step_count = 0
        self._decided_step_count = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stops the workers and the unfinished searches, and saves the cache."""
        if self._owns_pool:
            self._pool.close()
        else:
            self._pool.cancel_jobs()
        self.scheduler.close()
        for module, file_context in self.scheduler.context.file_contexts.items():
            obligations = generate_obligations(module).obligations
            is_complete = not self._pending and all(map(self._requested.__contains__, obligations))
            file_context.cache.save_entries(is_partial_run=not is_complete or bool(file_context.source.errors))

    def start_obligations(self, file: LoadedFile, obligations: Iterable[Obligation]) -> None:
        """Schedules `obligations`, which belong to `file`. Their dependencies are scheduled on demand."""
        for source in file.sources:
            self.scheduler.register_source(source)
        for obligation in obligations:
            if obligation not in self._requested:
                self._requested[obligation] = self.scheduler.request_report(obligation)
                self._pending.add(obligation)
                if obligation.is_step:
                    self._step_count += 1
                self._requested[obligation].add_done_callback(partial(self._mark_decided, obligation))

    def decide_obligation(self, file: LoadedFile, obligation: Obligation) -> StepResult:
        """Returns the result of `obligation`, which belongs to `file`. Other scheduled searches advance meanwhile."""
        self.start_obligations(file, [obligation])
        self._run_until(lambda: self._requested[obligation].is_done)
        return self._requested[obligation].result

    def check_files(self, items: Iterable[LoadedFile | Problem]) -> Results:
        """Returns the results of the selected obligations of the files in `items`, with its input errors."""
        files: list[LoadedFile] = []
        errors: dict[Problem, None] = {}
        for item in items:
            if isinstance(item, Problem):
                errors[item] = None
                continue
            files.append(item)
            self.start_obligations(item, (each for each in item.obligations if is_selected(each, self._options.only)))
            self._run_until(lambda: self._pool.queue_length < MAX_QUEUED_JOBS)
        self._run_until(lambda: not self._pending)
        input_errors = list(errors) or list(_find_unmatched_patterns(self._options.only, files))
        return self.build_results(files, self._requested, input_errors)

    def build_results(
        self, files: Sequence[LoadedFile], decided: Iterable[Obligation], errors: Sequence[Problem] = ()
    ) -> Results:
        """Returns the results of the `decided` obligations of `files`, with the input `errors`."""
        results = ResultBuilder(self.scheduler, decided).collect_results(files)
        return replace(results, errors=(*errors, *results.errors), seconds=time.perf_counter() - self._start_time)

    def _mark_decided(self, obligation: Obligation) -> None:
        self._pending.remove(obligation)
        if obligation.is_step:
            self._decided_step_count += 1

    def advance_searches(self, timeout: float) -> bool:
        """Runs the ready tasks, and waits up to `timeout` seconds for a worker. Returns whether results are pending."""
        self._run_until(lambda: True)
        if self._pending:
            self._poll_pool(timeout)
        return bool(self._pending)

    def _run_until(self, is_finished: Callable[[], bool]) -> None:
        """Runs the event loop and the worker pool until `is_finished` returns true."""
        while True:
            while self.scheduler.context.loop.run_next_task():
                self._pool.poll_if_due()
            if self._on_progress:
                self._on_progress(self._decided_step_count, self._step_count)
            if is_finished():
                return
            self._poll_pool(POLL_SECONDS)

    def _poll_pool(self, timeout: float) -> None:
        if self._pool.is_idle:
            raise RuntimeError("deadlock: obligations are pending, but no task is ready and no job is running")
        self._pool.poll_workers(timeout)


def _find_unmatched_patterns(patterns: Sequence[str], files: Sequence[LoadedFile]) -> Iterator[Problem]:
    """Yields an error, which lists the valid names, for each of `patterns` that selects no step of `files`."""
    steps = [obligation for file in files for obligation in file.obligations if obligation.is_step]
    for pattern in patterns:
        if any(matches_pattern(pattern, step.theorem, step.origin.label) for step in steps):
            continue
        names = [step.theorem for step in steps]
        if (theorem := pattern.partition(":")[0]) in names:
            names = [
                f"{theorem}:{step.origin.label}" for step in steps if step.theorem == theorem and step.origin.label
            ]
        names = list(dict.fromkeys(names))
        if len(names) > MAX_LISTED_NAMES:
            names[MAX_LISTED_NAMES:] = ["..."]
        alternatives = f"; there are {', '.join(names)}" if names else ""
        yield Problem("", 0, 0, f"--only {pattern} names no step{alternatives}")


def check_paths(
    paths: Iterable[str | Path], options: Options | None = None, on_progress: ProgressCallback | None = None
) -> Results:
    """Returns the results of `paths`: proof files, documents or directories. Input errors are in their `errors`."""
    with CheckSession(options or Options(), on_progress=on_progress) as session:
        return session.check_files(session.reader.read_paths(paths))


def check_text(text: str, name: str = "input.proof", options: Options | None = None) -> Results:
    """Returns the results of a proof file that has the path `name` and the content `text`."""
    with CheckSession(options or Options()) as session:
        return session.check_files(session.reader.read_text(text, name))
