"""The lock that serialises API calls from different threads.

The memo tables, the standard library and the connection to the fork server are global to the process. An API call
holds the lock except while it waits for its workers, so the searches of concurrent calls still overlap.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_kernel_lock = threading.RLock()


@contextmanager
def hold_kernel_lock() -> Iterator[None]:
    """Holds the lock during a block or, as a decorator, during each call."""
    with _kernel_lock:
        yield


@contextmanager
def release_kernel_lock() -> Iterator[None]:
    """Releases the lock during a block that uses no global state, if this thread holds it."""
    lock = _kernel_lock
    try:
        lock.release()
    except RuntimeError:  # the command and the pytest plugin do not take the lock
        was_held = False
    else:
        was_held = True
    try:
        yield
    finally:
        if was_held:
            lock.acquire()


def _replace_lock() -> None:
    """Replaces the lock in a forked child, where the thread that held it may not exist."""
    global _kernel_lock
    _kernel_lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_replace_lock)
