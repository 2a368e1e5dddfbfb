"""A CPU time limit for a native call that releases the GIL and can be interrupted from another thread."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

MIN_POLL_SECONDS = 0.01


@contextmanager
def interrupt_after_cpu_time(cpu_seconds: float, interrupt: Callable[[], object]) -> Iterator[threading.Event]:
    """Call `interrupt` from a watchdog thread, repeatedly, once the block has used `cpu_seconds` of CPU time.

    Yields an event that is set before the first call. Time in which the calling thread does not run is not counted.
    The watchdog is joined when the block ends.
    """
    read_clock = get_cpu_clock()
    deadline = read_clock() + cpu_seconds
    finished, expired = threading.Event(), threading.Event()

    def watch_clock() -> None:
        # A thread's CPU time advances no faster than wall-clock time, so this wait does not overshoot the deadline.
        while not finished.wait(max(deadline - read_clock(), MIN_POLL_SECONDS)):
            if read_clock() >= deadline:
                expired.set()
                interrupt()

    watchdog = threading.Thread(target=watch_clock, name="stepcheck-cpu-limit", daemon=True)
    watchdog.start()
    try:
        yield expired
    finally:
        finished.set()
        watchdog.join()


def get_cpu_clock() -> Callable[[], float]:
    """Return a function that reads the calling thread's CPU seconds from any thread.

    On platforms with no such clock, it reads the CPU seconds of the process.
    """
    if hasattr(time, "pthread_getcpuclockid"):
        return partial(time.clock_gettime, time.pthread_getcpuclockid(threading.get_ident()))
    return time.process_time
