"""The main loop of a worker process: receive a job, run it under resource limits, and send the result."""

import builtins
import logging
import multiprocessing.connection
import os
import signal
import sys
import time
import traceback
from collections.abc import Mapping, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from checker.driver.workers import limits
from checker.driver.workers.limits import SINGLE_THREAD_ENVIRONMENT, set_cpu_limit
from checker.driver.workers.messages import JobRequest, JobResponse, JobResult
from checker.kernel.errors import SizeLimitError
from checker.kernel.scopes import Obligation, generate_obligations
from checker.kernel.statements import Module

SLOW_IMPORTS = ("z3", "sympy", "numpy", "highspy", "scipy.sparse", "clarabel", "flint", "checker.repair.search")
STDOUT_DESCRIPTOR = 1


def serve_jobs(connection: Connection, inherited_modules: Sequence[Module] = ()) -> None:
    """Runs the jobs from `connection` until it is closed. The index of one of `inherited_modules` is its id."""
    _configure_process()
    clock = _JobClock()
    logger = logging.getLogger("checker")
    logger.addHandler(_ConnectionHandler(connection))
    modules = dict(enumerate(inherited_modules))
    initial_size = limits.get_data_size()
    with suppress(EOFError, OSError):
        while True:
            request: JobRequest = connection.recv()
            for module_id, name, body, used_ids in request.new_modules:
                modules[module_id] = Module(name, body, tuple(modules[used_id] for used_id in used_ids))
            logger.setLevel(logging.DEBUG if request.is_traced else logging.CRITICAL)
            obligation = generate_obligations(modules[request.module_id]).obligations[request.obligation_index]
            result = _run_job(request, obligation, clock)
            slow_imports = [name for name in SLOW_IMPORTS if name in sys.modules]
            connection.send(JobResponse(result, slow_imports, limits.get_data_size() - initial_size))


def serve_inherited_handle(handle: int) -> None:
    """The entry point of a spawned worker: serves the connection whose descriptor or Windows handle is `handle`."""
    serve_jobs(open_inherited_handle(handle))


def open_inherited_handle(handle: int) -> Connection:
    """Returns the connection whose descriptor or Windows handle is `handle`."""
    if sys.platform == "win32":
        return multiprocessing.connection.PipeConnection(handle)
    return Connection(handle)


def _configure_process() -> None:
    """Sets the signal handlers, the output, the environment and the memory limits of this process."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops its workers
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_SETMASK, ())  # an inherited mask could block the CPU limit's signal
    os.dup2(os.open(os.devnull, os.O_WRONLY), STDOUT_DESCRIPTOR)  # a solver's output must not enter a report
    os.environ.update(SINGLE_THREAD_ENVIRONMENT)
    limits.set_memory_limit()
    limits.retain_freed_memory()
    limits.reduce_garbage_collection()


class _ConnectionHandler(logging.Handler):
    """Sends each record to `connection` immediately, so that the log of a job survives its timeout."""

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self._connection = connection

    def emit(self, record: logging.LogRecord) -> None:
        self._connection.send(record.getMessage())


class _JobClock:
    """CPU time without the time of imports, since it depends on scheduling which job triggers an import."""

    def __init__(self) -> None:
        self._import_module = builtins.__import__
        self._is_importing = False
        self._import_seconds = 0.0
        builtins.__import__ = self._import_untimed

    def get_seconds(self) -> float:
        return time.process_time() - self._import_seconds

    def _import_untimed(
        self,
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> Any:
        """Returns what `__import__` returns. The clock and the CPU limit are paused if it may load a module."""
        namespace = getattr(sys.modules.get(name), "__dict__", None)
        if self._is_importing or (namespace is not None and all(member in namespace for member in fromlist or ())):
            return self._import_module(name, globals, locals, fromlist, level)
        start_time = time.process_time()
        remaining_seconds = set_cpu_limit(0)
        self._is_importing = True
        try:
            return self._import_module(name, globals, locals, fromlist, level)
        finally:
            self._import_seconds += time.process_time() - start_time
            self._is_importing = False
            set_cpu_limit(remaining_seconds)


def _run_job(request: JobRequest, obligation: Obligation, clock: _JobClock) -> JobResult:
    """Returns the result of `request` for `obligation`, timed by `clock`. Exceeding the CPU limit ends the process."""
    start_time = clock.get_seconds()
    set_cpu_limit(request.cpu_limit)
    try:
        result = JobResult(request.function(obligation, *request.arguments))
    except SizeLimitError as error:
        result = JobResult(failure=str(error))
    except MemoryError, RecursionError:
        result = JobResult(failure="the search exceeded the memory limit", has_crashed=True)
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        location = f"{os.path.basename(frame.filename)}:{frame.lineno}"
        result = JobResult(failure=f"{type(error).__name__} at {location}: {error}", is_internal_error=True)
    set_cpu_limit(0)
    return result._replace(cpu_seconds=clock.get_seconds() - start_time)
