"""Starts and stops worker processes.

A caller may have threads, solver state or an unguarded main script, so by default its process is neither forked nor
imported again. On Linux, workers come from a fork server. Elsewhere, system libraries are unsafe after a fork, and
each worker is a new interpreter.
"""

import atexit
import os
import signal
import socket
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from contextlib import suppress
from multiprocessing.connection import Pipe
from pathlib import Path
from typing import Any, override

from checker.driver.library import load_standard_library
from checker.driver.workers.limits import SINGLE_THREAD_ENVIRONMENT
from checker.driver.workers.start_method import is_direct_fork_enabled
from checker.kernel.statements import Module
lazy from checker.driver.workers.fork_server import fork_worker, kill_worker, preload_modules

CAN_FORK = sys.platform == "linux"
WORKER_MODULE = f"{__package__}.worker_main"
FORK_SERVER_MODULE = f"{__package__}.fork_server"
PACKAGE_PARENT = Path(__file__).absolute().parents[3]
# It imports this copy of the package, even if another module called `checker` comes first in the caller's path.
BOOTSTRAP_SCRIPT = """\
import sys
_, module_name, function_name, handle, package_parent, *search_path = sys.argv
sys.path[:] = [package_parent]
import checker
sys.path[:] = search_path
getattr(__import__(module_name, fromlist=[function_name]), function_name)(int(handle))
"""


class WorkerProcess(ABC):
    """A running worker, and the parent's end of its job `connection`."""

    def __init__(self) -> None:
        self.connection, self._worker_end = Pipe()
        self.inherited_modules: Sequence[Module] = ()
        self.inherited_imports: Collection[str] = ()

    @abstractmethod
    def get_pid(self) -> int | None:
        """Returns the process id, or None if the process could not be started."""

    def stop(self) -> int | None:
        """Kills the process and waits for it. Returns its exit code (negative for a signal), or None if unknown."""
        with self.connection:
            return self._kill_process()

    @abstractmethod
    def _kill_process(self) -> int | None: ...


class ForkedProcess(WorkerProcess):
    """A worker that is forked from this process, and so inherits its `imports` and the parsed `modules`."""

    def __init__(self, imports: Collection[str], modules: Sequence[Module]) -> None:
        super().__init__()
        self.inherited_imports, self.inherited_modules = imports, modules
        with self._worker_end:
            # Blocked until the worker ignores it.
            previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            try:
                self._pid = fork_worker(self._worker_end, modules)
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)

    @override
    def get_pid(self) -> int:
        return self._pid

    @override
    def _kill_process(self) -> int | None:
        return kill_worker(self._pid)


class ServerForkedProcess(WorkerProcess):
    """A worker that the fork server creates with `imports` and the library. The constructor does not wait."""

    def __init__(self, imports: Collection[str]) -> None:
        super().__init__()
        self.inherited_imports, self.inherited_modules = imports, load_standard_library().modules
        self._pid: int | None = None
        self._control, server_end = Pipe()
        with self._worker_end, server_end:
            _fork_server.send_request(" ".join(imports).encode(), [self._worker_end.fileno(), server_end.fileno()])

    @override
    def get_pid(self) -> int | None:
        if self._pid is None:
            with suppress(EOFError, OSError):
                self._pid = self._control.recv()
        return self._pid

    @override
    def _kill_process(self) -> int | None:
        exit_code: int | None = None
        with self._control, suppress(EOFError, OSError):  # without a server, the worker exits at end of file
            self.get_pid()
            self._control.send(None)
            exit_code = self._control.recv()
        return exit_code


class SpawnedProcess(WorkerProcess):
    """A worker in a new interpreter."""

    def __init__(self) -> None:
        super().__init__()
        with self._worker_end:
            self._process = start_interpreter(WORKER_MODULE, "serve_inherited_handle", self._worker_end.fileno())

    @override
    def get_pid(self) -> int:
        return self._process.pid

    @override
    def _kill_process(self) -> int:
        self._process.kill()
        return self._process.wait()


class _ForkServerClient:
    """The connection to this process's fork server, which starts on demand and lasts until this process exits."""

    def __init__(self) -> None:
        self._server: tuple[socket.socket, subprocess.Popen[bytes]] | None = None

    def send_request(self, request: bytes, descriptors: list[int]) -> None:
        """Sends `request` and `descriptors` to the server, starting one if none is running."""
        if self._server:
            with suppress(ConnectionError):
                socket.send_fds(self._server[0], [request], descriptors)
                return
            self.stop_server()
        client_end, server_end = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with server_end:
            client_end.setblocking(True)  # overrides the caller's default timeout
            server_end.setblocking(True)
            self._server = client_end, start_interpreter(FORK_SERVER_MODULE, "serve_requests", server_end.fileno())
            socket.send_fds(client_end, [request], descriptors)

    def stop_server(self) -> None:
        """Makes the server exit, and waits for it."""
        if self._server:
            client_end, process = self._server
            self._server = None
            with client_end:
                client_end.shutdown(socket.SHUT_WR)
            process.wait()

    def detach_server(self) -> None:
        """Forgets the parent's server in a forked child, which starts its own if it needs one."""
        if self._server:
            client_end, process = self._server
            self._server = None
            client_end.close()
            process.poll()  # marks it as finished, since it is not a child of this process


_fork_server = _ForkServerClient()
atexit.register(_fork_server.stop_server)
if CAN_FORK:
    os.register_at_fork(after_in_child=_fork_server.detach_server)


def start_worker_process(imports: Collection[str], modules: Sequence[Module]) -> WorkerProcess:
    """Returns a new worker, which inherits `imports` and `modules` where possible.

    After `enable_direct_fork`, it is forked from this process unless a library has started a thread.
    """
    if not CAN_FORK:
        return SpawnedProcess()
    if is_direct_fork_enabled():
        preload_modules(imports)
        if len(os.listdir("/proc/self/task")) == 1:
            return ForkedProcess(imports, modules)
    return ServerForkedProcess(imports)


def start_interpreter(module_name: str, function_name: str, handle: int) -> subprocess.Popen[bytes]:
    """Returns a new interpreter that inherits `handle`, and passes it to `function_name` of `module_name`."""
    options: dict[str, Any]
    if sys.platform == "win32":
        os.set_handle_inheritable(handle, True)
        startup_info = subprocess.STARTUPINFO(lpAttributeList={"handle_list": [handle]})
        options = {"startupinfo": startup_info, "creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    else:
        options = {"pass_fds": [handle], "process_group": 0}  # so that Ctrl-C reaches only the caller
    search_path = [os.path.abspath(entry) for entry in sys.path]
    arguments = [module_name, function_name, str(handle), str(PACKAGE_PARENT), *search_path]
    return subprocess.Popen(
        [sys.executable, "-c", BOOTSTRAP_SCRIPT, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        cwd=PACKAGE_PARENT,  # so that it does not keep the caller's directory in use
        env=os.environ | SINGLE_THREAD_ENVIRONMENT,
        **options,
    )
