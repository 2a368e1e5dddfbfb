"""A priority queue of jobs over worker processes that can be killed. Their results are untrusted data.

The wall clock affects only which worker runs a job, and when. Limits and budgets count CPU time.
"""

import heapq
import itertools
import os
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any
lazy from multiprocessing.connection import wait
lazy from pkgutil import walk_packages

from checker.driver.event_loop import Future
from checker.driver.locking import release_kernel_lock
from checker.driver.workers.limits import is_timeout_exit
from checker.driver.workers.messages import JobRequest, JobResponse, JobResult, ModuleDefinition
from checker.kernel.scopes import Obligation
from checker.kernel.statements import Module
lazy from checker.driver.workers.processes import WorkerProcess, start_worker_process
lazy from checker.driver.workers.worker_main import SLOW_IMPORTS

MAX_DEFAULT_JOBS = 8
MIN_POLL_INTERVAL_SECONDS = 0.002
RESTART_GROWTH_BYTES = 500 << 20  # terms are never freed, so a worker that has grown by this much is replaced
# One worker takes the jobs that need sympy, so that only it pays for the import, until one of these is exceeded.
MAX_SYMPY_QUEUE_LENGTH = 40
QUEUE_TIMEOUT_SECONDS = 0.6
# A worker that is asleep and has used no CPU time at this many consecutive checks is deadlocked.
MAX_STALLED_CHECKS = 30
STALL_CHECK_INTERVAL_SECONDS = 1.0
STAT_CPU_FIELDS = slice(11, 13)  # utime and stime in /proc/PID/stat, counted from the state field
SEARCH_PACKAGES = ("checker.prove", "checker.refute", "checker.repair", "checker.solvers")

# Workers inherit these. The set grows by the slow modules that earlier workers have imported.
_preloaded_imports = {"checker.driver.workers.jobs", "resource", "checker.prove", "checker.refute.search.queries"}


@dataclass(eq=False)
class Job:
    """The call `function(obligation, *arguments)`, limited to `cpu_limit` seconds.

    If it `is_traced`, `log_lines` receives the worker's log.
    """

    function: Callable[..., Any]
    obligation: Obligation
    arguments: tuple[Any, ...]
    cpu_limit: float
    is_traced: bool = False
    log_lines: list[str] = field(default_factory=list)
    future: Future[JobResult] = field(default_factory=Future)


type JobQueue = list[tuple[int, int, Job]]  # a heap by priority, and then by submission order


class _Worker:
    """The pool's state for `process`."""

    def __init__(self, process: WorkerProcess) -> None:
        self.process = process
        self.module_ids = {module: module_id for module_id, module in enumerate(process.inherited_modules)}
        self.has_sympy = "sympy" in process.inherited_imports
        self.job: Job | None = None
        self.job_start_time = 0.0
        self._last_check_time = 0.0
        self._last_cpu_fields: list[str] = []
        self._stalled_check_count = 0

    def define_module(self, module: Module) -> list[ModuleDefinition]:
        """Gives `module` and its dependencies ids, and returns the definitions that the process lacks, in order."""
        if module in self.module_ids:
            return []
        dependencies = [definition for used in module.uses for definition in self.define_module(used)]
        self.module_ids[module] = len(self.module_ids)
        used_ids = [self.module_ids[used] for used in module.uses]
        return [*dependencies, ModuleDefinition(self.module_ids[module], module.name, module.body, used_ids)]

    def assign_job(self, job: Job) -> None:
        self.job = job
        self.job_start_time = self._last_check_time = time.monotonic()
        self._stalled_check_count = 0

    def is_stalled(self) -> bool:
        """Returns whether the process is deadlocked, where /proc shows that. One that waits for a CPU is not."""
        if time.monotonic() < self._last_check_time + STALL_CHECK_INTERVAL_SECONDS:
            return False
        self._last_check_time = time.monotonic()
        try:
            fields = Path(f"/proc/{self.process.get_pid()}/stat").read_bytes().rpartition(b")")[2].decode().split()
        except OSError:
            return False
        if fields[0] == "S" and fields[STAT_CPU_FIELDS] == self._last_cpu_fields:
            self._stalled_check_count += 1
        else:
            self._stalled_check_count = 0
        self._last_cpu_fields = fields[STAT_CPU_FIELDS]
        return self._stalled_check_count >= MAX_STALLED_CHECKS


def import_search_modules() -> None:
    """Imports now all that a search may need, so that no worker which is forked from this process has to."""
    for name in (*SEARCH_PACKAGES, *SLOW_IMPORTS, *sorted(_preloaded_imports)):
        package = import_module(name)
        for module in walk_packages(package.__path__, f"{name}.") if name in SEARCH_PACKAGES else ():
            import_module(module.name)
    _preloaded_imports.update(SLOW_IMPORTS)


class WorkerPool:
    """Up to `size` workers, by default one per core. They start on demand, so a fully cached run starts none."""

    def __init__(self, size: int | None = None) -> None:
        self._size = size or min(os.process_cpu_count() or 1, MAX_DEFAULT_JOBS)
        self._workers: list[_Worker] = []
        self._general_queue: JobQueue = []
        self._sympy_queue: JobQueue = []
        self._sequence_numbers = itertools.count()
        self._next_poll_time = 0.0
        self._submitted_modules: dict[Module, None] = {}

    @property
    def queue_length(self) -> int:
        return len(self._general_queue) + len(self._sympy_queue)

    @property
    def is_idle(self) -> bool:
        return not self.queue_length and not any(worker.job for worker in self._workers)

    def submit_job(self, job: Job, priority: int, needs_sympy: bool) -> Future[JobResult]:
        """Queues `job`, and returns the future of its result. The lowest `priority` value runs first."""
        self._submitted_modules[job.obligation.module] = None
        queue = self._sympy_queue if needs_sympy else self._general_queue
        heapq.heappush(queue, (priority, next(self._sequence_numbers), job))
        return job.future

    def poll_workers(self, timeout: float) -> None:
        """Dispatches queued jobs, and receives the messages that arrive within `timeout` seconds.

        A worker that finishes is idle until the next call, so that a step's next job reuses that worker's memo tables.
        """
        self._dispatch_jobs()
        busy_workers = {worker.process.connection: worker for worker in self._workers if worker.job}
        if not busy_workers:
            return
        with release_kernel_lock():
            ready = wait(busy_workers, timeout)
        for connection, worker in busy_workers.items():
            if connection in ready:
                self._receive_messages(worker)
            elif worker.is_stalled():
                self._fail_job(worker, is_stalled=True)

    def poll_if_due(self) -> None:
        """Polls without blocking if jobs are queued, at most once per `MIN_POLL_INTERVAL_SECONDS`."""
        if self.queue_length and time.monotonic() > self._next_poll_time:
            self.poll_workers(0)
            self._next_poll_time = time.monotonic() + MIN_POLL_INTERVAL_SECONDS

    def cancel_jobs(self) -> None:
        """Discards the queued jobs, and stops the workers that have one. The idle workers stay."""
        self._general_queue.clear()
        self._sympy_queue.clear()
        self._submitted_modules.clear()
        for worker in [worker for worker in self._workers if worker.job]:
            self._remove_worker(worker)

    def close(self) -> None:
        """Stops every worker."""
        while self._workers:
            self._workers.pop().process.stop()

    def _dispatch_jobs(self) -> None:
        """Sends queued jobs to idle workers, and starts workers up to the size of the pool."""
        while self.queue_length:
            idle_workers = [worker for worker in self._workers if not worker.job]
            worker = max(idle_workers, key=lambda worker: worker.has_sympy, default=None)
            if not worker and len(self._workers) >= self._size:
                return
            if not (queue := self._select_queue(worker)):
                return
            _, _, job = heapq.heappop(queue)
            worker = worker or self._start_worker()
            worker.has_sympy |= queue is self._sympy_queue
            self._send_job(worker, job)

    def _select_queue(self, worker: _Worker | None) -> JobQueue:
        """Returns the queue with the next job for `worker`, or for a new worker if that is None. It may be empty."""
        sympy_workers = [other for other in self._workers if other.has_sympy]
        if worker in sympy_workers or not sympy_workers or len(self._sympy_queue) > MAX_SYMPY_QUEUE_LENGTH:
            return self._sympy_queue or self._general_queue
        if all(time.monotonic() > other.job_start_time + QUEUE_TIMEOUT_SECONDS for other in sympy_workers):
            return self._general_queue or self._sympy_queue
        return self._general_queue

    def _start_worker(self) -> _Worker:
        process = start_worker_process(sorted(_preloaded_imports), _collect_modules(self._submitted_modules))
        self._workers.append(_Worker(process))
        return self._workers[-1]

    def _send_job(self, worker: _Worker, job: Job) -> None:
        worker.assign_job(job)
        request = JobRequest(
            new_modules=worker.define_module(job.obligation.module),
            module_id=worker.module_ids[job.obligation.module],
            obligation_index=job.obligation.index,
            function=job.function,
            arguments=job.arguments,
            cpu_limit=job.cpu_limit,
            is_traced=job.is_traced,
        )
        try:
            worker.process.connection.send(request)
        except OSError:
            self._fail_job(worker)

    def _receive_messages(self, worker: _Worker) -> None:
        """Receives the available log lines of the readable `worker`, and the result of its job if that is complete."""
        assert worker.job
        connection = worker.process.connection
        try:
            while isinstance(message := connection.recv(), str):
                worker.job.log_lines.append(message)
                if not connection.poll():
                    return
        except EOFError, OSError:
            self._fail_job(worker)
            return
        response: JobResponse = message
        _preloaded_imports.update(response.slow_imports)
        worker.has_sympy = "sympy" in response.slow_imports
        worker.job.future.set_result(response.result)
        worker.job = None
        if response.growth_bytes > RESTART_GROWTH_BYTES:
            self._remove_worker(worker)

    def _fail_job(self, worker: _Worker, is_stalled: bool = False) -> None:
        """Removes `worker`, which has exited or `is_stalled`. Its job is charged its whole CPU limit."""
        assert worker.job
        exit_code = self._remove_worker(worker)
        has_timed_out = not is_stalled and is_timeout_exit(exit_code)
        if is_stalled:
            failure = "the worker process stopped responding"
        elif has_timed_out:
            failure = "the search timed out"
        else:
            failure = f"the worker process exited with status {'unknown' if exit_code is None else exit_code}"
        result = JobResult(cpu_seconds=worker.job.cpu_limit, failure=failure, has_crashed=not has_timed_out)
        worker.job.future.set_result(result)

    def _remove_worker(self, worker: _Worker) -> int | None:
        """Stops `worker`, and returns its exit code."""
        self._workers.remove(worker)
        return worker.process.stop()


def _collect_modules(roots: Iterable[Module]) -> list[Module]:
    """Returns `roots` and the modules that they use directly or indirectly, each once."""
    modules = list(roots)
    seen = set(modules)
    for module in modules:
        modules += [used for used in dict.fromkeys(module.uses) if used not in seen]
        seen.update(module.uses)
    return modules
