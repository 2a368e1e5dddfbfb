"""The settings of one check."""

from dataclasses import dataclass, field
from pathlib import Path

from checker.certificate.limits import validate_timeout
from checker.driver.cache import get_default_cache_directory

MAX_JOBS = 256


@dataclass(frozen=True)
class Options:
    """`only` has THEOREM or THEOREM:LABEL patterns. `timeout` is in seconds of CPU time for each step.

    `cache` is the cache directory, or None. `trace` logs each search to standard error, and bypasses the cache.
    """

    only: tuple[str, ...] = ()
    timeout: float = 10.0
    jobs: int | None = None
    cache: Path | None = field(default_factory=get_default_cache_directory)
    require_certified: bool = False
    trace: bool = False

    def __post_init__(self) -> None:
        validate_timeout(self.timeout)
        if self.jobs is not None and not 1 <= self.jobs <= MAX_JOBS:
            raise ValueError(f"the number of jobs must be from 1 to {MAX_JOBS}")
