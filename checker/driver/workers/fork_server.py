"""Forks workers, and the server process that does so on behalf of a caller that cannot fork safely (Linux only).

The server is a new, single-threaded interpreter. It loads the library and imports the solvers but never calls one, so
a worker inherits no threads, locks or solver state.

Each request is one packet: the names of the modules to import, and two descriptors.
The first becomes the worker's job connection. The second is its control connection, on which the server sends the
worker's process id and then, in response to any message or to end of file, kills it and sends its exit code.
"""

import os
import signal
import socket
import traceback
from collections.abc import Iterable, Sequence
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection, wait
from typing import NoReturn

from checker.driver.library import load_standard_library
from checker.driver.workers.worker_main import serve_jobs
from checker.kernel.scopes import generate_obligations
from checker.kernel.statements import Module

MAX_REQUEST_BYTES = 4096
FIRST_NONSTANDARD_DESCRIPTOR = 3


def preload_modules(names: Iterable[str]) -> None:
    """Imports the modules in `names`, so that forked workers do not each import them."""
    for name in names:
        import_module(name)


def fork_worker(connection: Connection, modules: Sequence[Module]) -> int:
    """Returns the process id of a new worker that serves `connection`, and inherits `modules`."""
    if pid := os.fork():
        return pid
    exit_code = 1
    try:
        # A worker that held the parent's end of a connection would prevent end of file when the parent exits.
        for descriptor in map(int, os.listdir("/proc/self/fd")):
            if descriptor >= FIRST_NONSTANDARD_DESCRIPTOR and descriptor != connection.fileno():
                with suppress(OSError):  # the descriptor of the listing is already closed
                    os.close(descriptor)
        serve_jobs(connection, modules)
        exit_code = 0
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(exit_code)


def kill_worker(pid: int) -> int | None:
    """Kills and reaps the child process `pid`. Returns its exit code, or None if the system has already reaped it."""
    with suppress(ProcessLookupError, ChildProcessError):
        os.kill(pid, signal.SIGKILL)
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    return None


def serve_requests(descriptor: int) -> NoReturn:
    """The entry point of the server: serves the socket `descriptor` until end of file, then kills its workers."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if the caller ignores it, exit codes are lost
    listener = socket.socket(fileno=descriptor)
    for module in load_standard_library().modules:
        generate_obligations(module)  # memoised, so that each worker inherits the result
    workers: dict[Connection, int] = {}  # the process id for each control connection
    try:
        while _handle_events(listener, workers):
            pass
    finally:
        for pid in workers.values():
            kill_worker(pid)
    os._exit(0)  # skips finalising the solver modules, which the caller would wait for


def _handle_events(listener: socket.socket, workers: dict[Connection, int]) -> bool:
    """Waits for requests on `listener` or the control connections of `workers`. Returns False at end of file."""
    ready = wait([listener, *workers])
    for control in [control for control in workers if control in ready]:
        exit_code = kill_worker(workers.pop(control))
        with control, suppress(EOFError, OSError):
            control.recv()
            control.send(exit_code)
    if listener in ready:
        request, descriptors, _, _ = socket.recv_fds(listener, MAX_REQUEST_BYTES, 2)
        if not request:
            return False
        preload_modules(request.decode().split())
        connection: Connection = Connection(descriptors[0])
        control = Connection(descriptors[1])
        with connection:
            workers[control] = fork_worker(connection, load_standard_library().modules)
        with suppress(OSError):
            control.send(workers[control])
    return True
