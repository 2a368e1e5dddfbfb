"""The results of the jobs of a search that found no certified proof, so that a later run need not repeat them.

A failure cannot be replayed. It is reused only while the input of the search, its timeout and its code are the same.
"""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path
lazy from importlib import metadata

from checker.certificate.evidence import JsonObject, get_available_facts
from checker.driver.scheduling.run_context import FileContext
from checker.driver.workers.messages import JobResult
from checker.kernel.scopes import Obligation
from checker.kernel.terms import Term

PACKAGE_DIRECTORY = Path(__file__).parents[2]
SOLVER_DISTRIBUTIONS = ("clarabel", "highspy", "numpy", "python-flint", "scipy", "sympy", "z3-solver")


@cache
def compute_code_digest() -> str:
    """Returns a digest of this package's modules and of the solvers' versions. A checkout changes under one version."""
    digest = sha256()
    for path in sorted(PACKAGE_DIRECTORY.rglob("*.py")):
        digest.update(path.read_bytes())
    for name in SOLVER_DISTRIBUTIONS:
        with suppress(metadata.PackageNotFoundError):
            digest.update(f"{name} {metadata.version(name)}".encode())
    return digest.hexdigest()


class JobCache:
    """The job results of the search `name` about `obligation`. Their values are untrusted data."""

    def __init__(self, file_context: FileContext, obligation: Obligation, name: str, timeout: float) -> None:
        self._file_context = file_context
        self._obligation = obligation
        self._name = name
        self._timeout = timeout
        self._results: JsonObject = {}

    @cached_property
    def _key(self) -> str:
        return self._file_context.build_cache_key(self._obligation, f"jobs of {self._name}")

    @cached_property
    def _input_digest(self) -> str:
        """A digest of all that the results depend on, apart from the claim, which is part of the key."""
        obligation, run = self._obligation, self._file_context.get_run(self._obligation)
        facts = [
            (fact.kind, fact.formula.key, fact.theorem, fact.origin.label, fact.origin.link)
            for fact in get_available_facts(obligation)
        ]
        hints = [(hint.name, hint.on, _get_value_keys(hint.values)) for hint in obligation.origin.hints]
        symbols = [symbol.key for binding in obligation.bindings for symbol in binding.symbols]
        algorithm = run and (run.algorithm, run.options, run.bindings)
        description = (compute_code_digest(), float(self._timeout), facts, hints, symbols, algorithm)
        return sha256(ascii(description).encode()).hexdigest()

    def get_result(self, job_key: str) -> JobResult | None:
        """Returns the result that an earlier run with the same input saved under `job_key`, or None."""
        match self._file_context.cache.get_entry(self._key):
            case {"input": digest, "results": dict(results)} if digest == self._input_digest:
                match results.get(job_key):
                    case [value, float(cpu_seconds), str(failure)] if 0 <= cpu_seconds <= self._timeout:
                        return JobResult(value, cpu_seconds, failure)
        return None

    def add_result(self, job_key: str, result: JobResult) -> None:
        """Records `result` under `job_key`, unless its job crashed."""
        if not result.has_crashed and not result.is_internal_error:
            self._results[job_key] = [result.value, result.cpu_seconds, result.failure]

    def save_results(self) -> None:
        """Puts the recorded results in the cache of the file."""
        file_cache = self._file_context.cache
        if self._results and file_cache.is_enabled:
            entry = {"input": self._input_digest, "results": dict(self._results)}
            loaded = file_cache.get_entry(self._key)
            file_cache.put_entry(self._key, loaded if loaded == entry else entry)


def _get_value_keys(values: Iterable[tuple[str, Term]]) -> list[tuple[str, int]]:
    return [(name, value.key) for name, value in values]
