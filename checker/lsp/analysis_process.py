"""The server's end of the analysis process."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Pipe

from checker.driver.workers.processes import start_interpreter
from checker.lsp.messages import AnalysisMessage, ServerMessage

ANALYSIS_MODULE = f"{__package__}.analysis"


class AnalysisProcess:
    """Starts the process. The running event loop calls `on_message` with its messages, and `on_exit` if it fails."""

    def __init__(self, on_message: Callable[[AnalysisMessage], None], on_exit: Callable[[int], None]) -> None:
        self._on_message, self._on_exit = on_message, on_exit
        self._loop = asyncio.get_running_loop()
        self._connection, child_end = Pipe()
        with child_end:
            self._process = start_interpreter(ANALYSIS_MODULE, "serve_connection", child_end.fileno())
        self._is_stopping = False
        self._sender = ThreadPoolExecutor(1)  # a send blocks while the process is busy and the pipe is full
        threading.Thread(target=self._receive_messages, daemon=True).start()

    def send_message(self, message: ServerMessage) -> None:
        """Queues `message`. If it cannot be sent the process has exited, which `on_exit` reports."""
        self._sender.submit(self._connection.send, message)

    def stop(self) -> None:
        """Makes the process stop its workers and exit, and waits for it."""
        self._is_stopping = True
        self._process.terminate()
        self._process.wait()
        self._sender.shutdown(cancel_futures=True)

    def _receive_messages(self) -> None:
        with suppress(RuntimeError):  # the event loop is closed
            with suppress(EOFError, OSError):
                while True:
                    self._loop.call_soon_threadsafe(self._on_message, self._connection.recv())
            exit_code = self._process.wait()
            if not self._is_stopping:
                self._loop.call_soon_threadsafe(self._on_exit, exit_code)
