"""A limit on the work of expanding one formula, because a short formula can expand to an exponentially large one."""

import threading
from collections.abc import Callable
from functools import wraps

from checker.kernel.errors import SizeLimitError

MAX_WORK = 3_000_000  # the unit is one product of two monomials
CALL_COST = 25


class _WorkCounter(threading.local):
    """The number of active `limit_work` calls in this thread, and the work since the outermost one began."""

    call_depth = 0
    spent = 0


_counter = _WorkCounter()


def charge_work(work: int) -> None:
    """Counts `work`. Raises `SizeLimitError` if the enclosing `limit_work` call has exceeded `MAX_WORK`."""
    spent = _counter.spent = _counter.spent + work
    if spent > MAX_WORK and _counter.call_depth:
        raise SizeLimitError("a formula is too large once it is expanded")


def limit_work[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Returns `function` with a budget of `MAX_WORK` for each outermost call, which the calls within it share."""

    @wraps(function)
    def call_with_limit(*args: P.args, **kwargs: P.kwargs) -> R:
        outer_depth = _counter.call_depth
        if not outer_depth:
            _counter.spent = 0
        _counter.call_depth = outer_depth + 1
        try:
            charge_work(CALL_COST)
            return function(*args, **kwargs)
        finally:
            _counter.call_depth = outer_depth

    return call_with_limit
