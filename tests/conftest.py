import logging
import subprocess
import sys
from dataclasses import replace
from functools import partial
from itertools import count
from logging.handlers import BufferingHandler
from pathlib import Path
from textwrap import dedent

import pytest

from checker.cli import main
from checker.driver.scheduling.run_context import LOGGER_NAME
from checker.driver.workers.limits import reduce_garbage_collection
from checker.driver.workers.pool import WorkerPool
from tests.support.worker_patches import call_with_patch

# These are test inputs, many of them wrong on purpose, and not proofs for the pytest plugin to check.
collect_ignore_glob = ["*.proof", "*.tex", "*.md", "*.qmd", "*.Rmd", "*.ipynb"]

SEARCH_MODULES = [
    *["z3", "sympy", "numpy", "scipy", "highspy", "clarabel", "multiprocessing"],
    *["checker.prove", "checker.refute", "checker.solvers"],
]
_cache_numbers = count()
_error_handler = BufferingHandler(capacity=sys.maxsize)


def pytest_collection_finish():
    reduce_garbage_collection()
    logging.getLogger(LOGGER_NAME).addHandler(_error_handler)


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    """Returns a cache directory that no other test or run shares."""
    directory = tmp_path_factory.getbasetemp() / "caches" / str(next(_cache_numbers))
    monkeypatch.setenv("STEPCHECK_CACHE", str(directory))
    return directory


@pytest.fixture(autouse=True)
def pop_internal_errors():
    """Fails a test in which a search hit an internal error, unless the test removes it with the yielded function."""

    def pop_messages():
        messages = [record.getMessage() for record in _error_handler.buffer]
        _error_handler.flush()
        return messages

    yield pop_messages
    if messages := pop_messages():
        pytest.fail("\n".join(messages), pytrace=False)


@pytest.fixture
def write_file(tmp_path, monkeypatch):
    """Returns a function that writes dedented text to a file in a temporary working directory, and returns its name."""
    monkeypatch.chdir(tmp_path)

    def write_text(name, text):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(dedent(text).lstrip("\n"), encoding="utf-8")
        return name

    return write_text


@pytest.fixture
def run_stepcheck(capsys):
    """Returns a function that runs the command in this process, and returns its exit status and all its output."""
    return lambda *arguments: (main(list(map(str, arguments))), "".join(capsys.readouterr()))


@pytest.fixture
def run_without_search():
    """Returns a function that runs the command in a process that can import no search code and start no worker."""
    script = f"import sys; sys.modules.update(dict.fromkeys({SEARCH_MODULES})); import checker.cli as c; c.console()"
    return lambda *arguments: subprocess.run(
        [sys.executable, "-c", script, *map(str, arguments)], capture_output=True, text=True, timeout=120
    )


@pytest.fixture
def patch_workers(monkeypatch):
    """Returns a function that replaces "module:attribute" with `build_replacement(original)` during every job.

    Workers are not forked from the test process, so `monkeypatch` alone does not affect them, and `build_replacement`
    must be picklable. tests/support/worker_patches.py has examples.
    """

    def add_patch(target, build_replacement):
        submit_job = WorkerPool.submit_job

        def submit_patched_job(pool, job, *arguments):
            function = partial(call_with_patch, target, build_replacement, job.function)
            return submit_job(pool, replace(job, function=function), *arguments)

        monkeypatch.setattr(WorkerPool, "submit_job", submit_patched_job)

    return add_patch
