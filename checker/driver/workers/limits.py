"""The CPU and memory limits of a worker process. They count CPU time, so the machine's load does not affect them."""

import gc
import os
import signal
import sys
import threading
import time
from functools import cache
from pathlib import Path
lazy import ctypes
lazy import resource

SINGLE_THREAD_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "RAYON_NUM_THREADS": "1"}
MAX_WORKER_GROWTH_BYTES = 1500 << 20
GARBAGE_COLLECTION_THRESHOLDS = (3_000_000, 50, 100)
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
TRIM_THRESHOLD_BYTES = 128 << 20
MMAP_THRESHOLD_BYTES = 32 << 20
STATM_DATA_FIELD = 5
WATCHDOG_POLL_SECONDS = 0.05
WATCHDOG_EXIT_CODE = 124


class _CpuWatchdog:
    """A thread that replaces the profiling timer on platforms that have none."""

    def __init__(self) -> None:
        self._deadline: float | None = None
        threading.Thread(target=self._watch_clock, daemon=True).start()

    def set_limit(self, seconds: float) -> float:
        """Sets the limit as `set_cpu_limit` does, and returns the remainder of the previous one."""
        previous_deadline, now = self._deadline, time.process_time()
        self._deadline = now + seconds if seconds else None
        return 0 if previous_deadline is None else max(previous_deadline - now, sys.float_info.epsilon)

    def _watch_clock(self) -> None:
        while (deadline := self._deadline) is None or time.process_time() < deadline:
            time.sleep(WATCHDOG_POLL_SECONDS)
        os._exit(WATCHDOG_EXIT_CODE)


@cache
def _get_watchdog() -> _CpuWatchdog:
    return _CpuWatchdog()


def set_cpu_limit(seconds: float) -> float:
    """Terminates this process, even inside a solver, after `seconds` more of CPU time; 0 removes the limit.

    Returns the remainder of the previous limit.
    """
    if not hasattr(signal, "setitimer"):
        return _get_watchdog().set_limit(seconds)
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    return signal.setitimer(signal.ITIMER_PROF, seconds)[0]


def is_timeout_exit(exit_code: int | None) -> bool:
    """Returns whether `exit_code`, which is negative for a signal, is that of a process at its CPU limit."""
    return exit_code == WATCHDOG_EXIT_CODE or (hasattr(signal, "SIGPROF") and exit_code == -signal.SIGPROF)


def reduce_garbage_collection() -> None:
    """Makes collections rare. Terms are never freed, so a collection finds little and is slow."""
    gc.freeze()
    gc.set_threshold(*GARBAGE_COLLECTION_THRESHOLDS)


def retain_freed_memory() -> None:
    """Stops glibc from returning the memory of each z3 query to the system, which costs a quarter of a short run."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(M_TRIM_THRESHOLD, TRIM_THRESHOLD_BYTES)
        mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD_BYTES)


def get_data_size() -> int:
    """Returns the size in bytes of this process's data segment on Linux, and 0 elsewhere."""
    if sys.platform != "linux":
        return 0
    return int(Path("/proc/self/statm").read_text().split()[STATM_DATA_FIELD]) * resource.getpagesize()


def set_memory_limit() -> None:
    """Limits the growth of this process to `MAX_WORKER_GROWTH_BYTES`, on Linux."""
    if sys.platform == "linux":
        inherited = [limit for limit in resource.getrlimit(resource.RLIMIT_DATA) if limit != resource.RLIM_INFINITY]
        limit = min([get_data_size() + MAX_WORKER_GROWTH_BYTES, *inherited])
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
