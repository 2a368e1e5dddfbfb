"""The pytest plugin's hooks. `checker.pytest_nodes` has its collectors and test items.

This file is installed as the top-level module `stepcheck_pytest`, and pytest imports it in every project, including
those that have a `checker` module of their own. It therefore imports stepcheck only when a proof is collected, and
keeps stepcheck's modules out of `sys.modules` while the project's code runs.
"""

import sys
from argparse import BooleanOptionalAction
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

import pytest

DOCUMENT_SUFFIXES = (".tex", ".md", ".markdown", ".qmd", ".rmd", ".ipynb")  # as in `checker.syntax.source`

_PACKAGE = "checker"
_NODES_MODULE = "checker.pytest_nodes"
_NODES_FILE = Path("checker", "pytest_nodes.py")


class IsolatedPackage:
    """stepcheck's modules, which take the name `checker` only inside `activate`."""

    def __init__(self) -> None:
        self.modules: dict[str, ModuleType] = {}
        self.is_active = False
        directories = (Path(entry).absolute() for entry in sys.path)
        directory = next((directory for directory in directories if (directory / _NODES_FILE).is_file()), None)
        if directory is None:
            raise pytest.UsageError("stepcheck's `checker` package is not on sys.path; reinstall stepcheck")
        self.parent_directory = directory

    @contextmanager
    def activate(self) -> Iterator[ModuleType]:
        """Makes `checker` refer to stepcheck, also in worker processes, and yields `checker.pytest_nodes`."""
        if self.is_active:
            yield import_module(_NODES_MODULE)
            return
        project_modules = _replace_modules(self.modules)
        sys.path.insert(0, str(self.parent_directory))
        self.is_active = True
        try:
            yield import_module(_NODES_MODULE)
        finally:
            self.is_active = False
            sys.path.remove(str(self.parent_directory))
            self.modules = _replace_modules(project_modules)


_PACKAGE_KEY: pytest.StashKey[IsolatedPackage] = pytest.StashKey()


def _replace_modules(modules: dict[str, ModuleType]) -> dict[str, ModuleType]:
    """Replaces `checker` and its submodules in `sys.modules` with `modules`, and returns those that it removed."""
    removed = {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] == _PACKAGE}
    sys.modules.update(modules)
    return removed


def _activate_package(config: pytest.Config) -> AbstractContextManager[ModuleType]:
    """Returns the context in which stepcheck's code can run, in the session of `config`."""
    if _PACKAGE_KEY not in config.stash:
        config.stash[_PACKAGE_KEY] = IsolatedPackage()
    return config.stash[_PACKAGE_KEY].activate()


def _get_node_context(node: pytest.Collector | pytest.Item) -> AbstractContextManager[object]:
    """Returns the context in which `node` must be collected or run."""
    return _activate_package(node.config) if type(node).__module__ == _NODES_MODULE else nullcontext()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("stepcheck", "steps of proofs")
    group.addoption("--stepcheck-timeout", type=float, metavar="SECONDS", help="timeout for each step")
    group.addoption("--stepcheck-no-cache", action="store_true", help="neither read nor write stepcheck's cache")
    group.addoption(
        "--stepcheck-require-certified", action=BooleanOptionalAction, help="fail a step that has no certificate"
    )


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if not _is_candidate(file_path):
        return None
    with _activate_package(parent.config) as nodes:
        collector: pytest.Collector | None = nodes.collect_file(file_path, parent)
    return collector


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Generator[None, object, object]:
    with _get_node_context(collector):
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, object, object]:
    with _get_node_context(item):
        return (yield)


def pytest_sessionfinish(session: pytest.Session) -> None:
    if _PACKAGE_KEY in session.config.stash:
        with _activate_package(session.config) as nodes:
            nodes.close_run(session.config)


def _is_candidate(path: Path) -> bool:
    """Returns whether `path` is a proof file, or a document that may have a `stepcheck:` comment."""
    suffix = path.suffix.lower()
    if suffix == ".tex":  # its comments may all be in the files that it inputs
        return _has_marked_tex_file(path.parent)
    return suffix == ".proof" or suffix in DOCUMENT_SUFFIXES and _has_marker(path)


def _has_marker(path: Path) -> bool:
    """Returns whether the file `path` contains the word `stepcheck`."""
    return path.is_file() and b"stepcheck" in path.read_bytes().lower()


@cache
def _has_marked_tex_file(directory: Path) -> bool:
    """Returns whether any `.tex` file under `directory` contains the word `stepcheck`."""
    return any(map(_has_marker, directory.rglob("*.tex", case_sensitive=False)))
