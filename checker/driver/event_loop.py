"""A minimal event loop, so that the search for each obligation is sequential code while others run.

`asyncio` costs a tenth of a warm run to import, and cannot be nested in the event loop of a notebook.
"""

from collections import deque
from collections.abc import Callable, Coroutine, Generator
from typing import Any


class Future[T]:
    """An awaitable value. `result` exists once `is_done` is true."""

    result: T

    def __init__(self) -> None:
        self.is_done = False
        self._callbacks: list[Callable[[], None]] = []

    def __await__(self) -> Generator[Future[T], None, T]:
        if not self.is_done:
            yield self
        return self.result

    def set_result(self, result: T) -> None:
        """Stores `result` and runs the callbacks."""
        self.result = result
        self.is_done = True
        for callback in self._callbacks:
            callback()
        self._callbacks.clear()

    def add_done_callback(self, callback: Callable[[], None]) -> None:
        """Registers `callback` for `set_result`. The future must not be done yet."""
        self._callbacks.append(callback)


class EventLoop:
    """Runs coroutines that await only `Future`s, in first-in, first-out order."""

    def __init__(self) -> None:
        self._ready_queue: deque[tuple[Coroutine[Any, Any, Any], Future[Any]]] = deque()
        self._unfinished: set[Coroutine[Any, Any, Any]] = set()
        self._idle_future: Future[None] = Future()

    def create_task[T](self, coroutine: Coroutine[Any, Any, T]) -> Future[T]:
        """Schedules `coroutine`, and returns the future of its result."""
        future: Future[T] = Future()
        self._ready_queue.append((coroutine, future))
        self._unfinished.add(coroutine)
        return future

    def wait_until_idle(self) -> Future[None]:
        """Returns a future that resolves when the ready queue is empty."""
        return self._idle_future

    def run_next_task(self) -> bool:
        """Runs one task up to its next suspension. Returns False if no task is ready."""
        if not self._ready_queue:
            idle_future, self._idle_future = self._idle_future, Future()
            idle_future.set_result(None)
        if not self._ready_queue:
            return False
        task = self._ready_queue.popleft()
        coroutine, future = task
        try:
            awaited = coroutine.send(None)
        except StopIteration as stop:
            self._unfinished.remove(coroutine)
            future.set_result(stop.value)
        else:
            awaited.add_done_callback(lambda: self._ready_queue.append(task))
        return True

    def close(self) -> None:
        """Cancels the unfinished tasks."""
        for coroutine in self._unfinished:
            coroutine.close()
