"""A CPU time limit for kernel and evaluator calls in the current thread, on input that may be arbitrarily costly."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
lazy import ctypes

from checker.cpu_limit import interrupt_after_cpu_time
from checker.kernel.errors import SizeLimitError

REPLAY_TIMEOUT_SECONDS = 5.0  # to replay one proof or counterexample, or to generate the obligations of one file
MIN_TIMEOUT_SECONDS = 0.001
MAX_TIMEOUT_SECONDS = 1_000_000


class CpuTimeout(BaseException):
    """Interrupts a thread at its CPU time limit. It is not an `Exception`, so ordinary handlers do not catch it."""


def validate_timeout(seconds: float) -> None:
    """Raises ValueError if `seconds` is out of range."""
    if not MIN_TIMEOUT_SECONDS <= seconds <= MAX_TIMEOUT_SECONDS:
        raise ValueError(f"the timeout must be from {MIN_TIMEOUT_SECONDS} to {MAX_TIMEOUT_SECONDS} seconds")


@contextmanager
def limit_cpu_time(seconds: float = REPLAY_TIMEOUT_SECONDS) -> Iterator[None]:
    """Raises `TooLarge` if the block uses more than `seconds` of this thread's CPU time, or exhausts stack or heap."""
    can_receive_signals = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    try:
        with _interrupt_by_signal(seconds) if can_receive_signals else _interrupt_by_watchdog(seconds):
            yield
    except CpuTimeout:
        raise SizeLimitError(f"expansion exceeds the limit of {seconds:g} s of CPU time") from None
    except RecursionError, MemoryError:
        raise SizeLimitError("expansion exceeds the stack or memory limit") from None


@contextmanager
def _interrupt_by_signal(seconds: float) -> Iterator[None]:
    """Raises `CpuTimeout` in the main thread after `seconds`. It starts no thread, so the process can still fork."""
    deadline = time.thread_time() + seconds

    def handle_alarm(*_: object) -> None:
        remaining_seconds = deadline - time.thread_time()
        if remaining_seconds <= 0:
            raise CpuTimeout
        signal.setitimer(signal.ITIMER_VIRTUAL, remaining_seconds)  # the timer also counts the other threads

    previous_handler = signal.signal(signal.SIGVTALRM, handle_alarm)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
        yield
    finally:
        signal.signal(signal.SIGVTALRM, signal.SIG_IGN)  # a pending alarm must not restart the timer
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous_handler)


@contextmanager
def _interrupt_by_watchdog(seconds: float) -> Iterator[None]:
    """Raises `CpuTimeout` in the current thread after `seconds`, as an asynchronous exception from another thread."""
    thread_id = threading.get_ident()

    @cache  # the watchdog calls it repeatedly, and a second exception would interrupt the cleanup
    def raise_timeout() -> None:
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread_id), ctypes.py_object(CpuTimeout))

    with interrupt_after_cpu_time(seconds, raise_timeout):
        yield
