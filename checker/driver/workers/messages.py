"""The messages between the pool and a worker. During a job, a worker also sends each log line as a string."""

from collections.abc import Callable
from typing import Any, NamedTuple

from checker.kernel.statements import Statement


class ModuleDefinition(NamedTuple):
    """A module that the worker does not have yet. `used_ids` identify modules that it already has."""

    module_id: int
    name: str
    body: tuple[Statement, ...]
    used_ids: list[int]


class JobRequest(NamedTuple):
    """Asks for `function(obligation, *arguments)`, within `cpu_limit` seconds."""

    new_modules: list[ModuleDefinition]
    module_id: int
    obligation_index: int
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    cpu_limit: float
    is_traced: bool


class JobResult(NamedTuple):
    """The return `value` of a job, or in `failure` the reason that it has none.

    A job `has_crashed` if it ended for a reason outside the search, so that a rerun may end differently.
    """

    value: Any = None
    cpu_seconds: float = 0.0
    failure: str = ""
    is_internal_error: bool = False
    has_crashed: bool = False


class JobResponse(NamedTuple):
    """`slow_imports` names the slow modules that the worker has imported. `growth_bytes` is since its start."""

    result: JobResult
    slow_imports: list[str]
    growth_bytes: int
