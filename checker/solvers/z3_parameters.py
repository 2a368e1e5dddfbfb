"""Isolation from z3's global parameters, which are shared with any other code in the process that uses z3."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

lazy import z3

_SET_OPTION = re.compile(r"^\(set-option :(\S+) (.*)\)$", re.MULTILINE)


class _ThreadState(threading.local):
    """The z3 context through which one thread reads the global parameters, and the top-level parameters' names."""

    context: Any = None
    top_level_names: tuple[str, ...] = ()


_thread_state = _ThreadState()
_lock = threading.Lock()


def _replace_lock() -> None:
    """Discard the lock in a forked child, where the thread that may have held it does not exist."""
    global _lock
    _lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_replace_lock)


@contextmanager
def use_default_parameters() -> Iterator[None]:
    """Run the block with z3's default global parameters, and then restore those that the caller had set.

    Blocks in different threads run one at a time.
    """
    with _lock:
        saved = _read_parameters()
        z3.reset_params()
        overrides = dict(saved.items() - _read_parameters().items())
        try:
            yield
        finally:
            for name, value in overrides.items():
                z3.set_param(name, value)


def _read_parameters() -> dict[str, str]:
    """Return the value of each top-level parameter, and of each module parameter that has been set."""
    state = _thread_state
    if state.context is None:
        state.context = z3.Context()
        descriptions = state.context.param_descrs()
        state.top_level_names = tuple(descriptions.get_name(index) for index in range(descriptions.size()))
    module_parameters = z3.Z3_eval_smtlib2_string(state.context.ref(), "(get-info :parameters)")
    return {name: z3.get_param(name) for name in state.top_level_names} | dict(_SET_OPTION.findall(module_parameters))
