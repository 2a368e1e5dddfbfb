"""The pytest collectors and items that make each step of a proof file or an annotated document a test."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from checker.driver.cache import get_default_cache_directory
from checker.driver.check import CheckSession
from checker.driver.results import Problem
from checker.driver.sections import split_sections
from checker.driver.settings import SettingsError, load_settings
from checker.driver.sources import LoadedFile, is_annotated
from checker.escapes import escape_control_characters, escape_log_line
from checker.kernel.scopes import Obligation
from checker.report.phrases import format_location
lazy from checker.report.text import format_diagnostic

type ObligationsByStep = dict[Obligation, list[Obligation]]

_RUN_KEY: pytest.StashKey[CheckSession] = pytest.StashKey()
_MAIN_DOCUMENTS_KEY: pytest.StashKey[set[Path]] = pytest.StashKey()


def collect_file(path: Path, parent: pytest.Collector) -> ProofFile | None:
    """Returns a collector under `parent` if `path` is a proof file or an annotated document, and is not excluded."""
    if _is_excluded(path, parent.session):
        return None
    if path.suffix.lower() == ".proof" or is_annotated(path) and _is_main_document(path, parent.session):
        return ProofFile.from_parent(parent, path=path)
    return None


def close_run(config: pytest.Config) -> None:
    """Stops the workers that the session of `config` started, if any."""
    if _RUN_KEY in config.stash:
        config.stash[_RUN_KEY].close()


def _is_excluded(path: Path, session: pytest.Session) -> bool:
    """Returns whether the settings exclude `path`, and `session` was not given it or its excluded directory by name."""
    try:
        settings = load_settings(path)
    except SettingsError:  # reading the file reports it
        return False
    named_paths = filter(session.isinitpath, (path, *path.parents))
    return settings.is_excluded(path) and not any(map(settings.is_excluded, named_paths))


def _is_main_document(path: Path, session: pytest.Session) -> bool:
    """Returns False if `path` is input by another document, and `session` was not given it by name."""
    config = session.config
    if path.suffix.lower() != ".tex" or session.isinitpath(path) or not path.is_relative_to(config.rootpath):
        return True
    if _MAIN_DOCUMENTS_KEY not in config.stash:
        config.stash[_MAIN_DOCUMENTS_KEY] = set(_get_run(config).reader.find_input_files(config.rootpath))
    return path in config.stash[_MAIN_DOCUMENTS_KEY]


def _get_run(config: pytest.Config) -> CheckSession:
    """Returns the checker run that all tests of the session of `config` share."""
    if _RUN_KEY not in config.stash:
        try:
            paths = [config.invocation_params.dir / argument.partition("::")[0] for argument in config.args]
            options = load_settings(*paths).build_options(
                timeout=config.option.stepcheck_timeout,
                jobs=1 if _is_xdist_worker(config) else None,
                require_certified=config.option.stepcheck_require_certified,
            )
        except (SettingsError, ValueError) as error:
            raise pytest.UsageError(str(error)) from error
        cache_directory = None if config.option.stepcheck_no_cache else get_default_cache_directory().resolve()
        config.stash[_RUN_KEY] = CheckSession(replace(options, cache=cache_directory))
    return config.stash[_RUN_KEY]


def _is_xdist_worker(config: pytest.Config) -> bool:
    """Returns whether `config` belongs to a pytest-xdist worker, which runs only some of the tests."""
    return hasattr(config, "workerinput")


def _group_by_step(obligations: list[Obligation]) -> ObligationsByStep:
    """Returns `obligations` grouped by step. Side conditions of assumptions go with the next step, or the last."""
    groups: ObligationsByStep = {}
    pending: list[Obligation] = []
    for obligation in obligations:
        pending.append(obligation)
        if obligation.is_step:
            groups[obligation], pending = pending, []
    if groups:
        groups[next(reversed(groups))] += pending
    return groups


def _make_unique_name(text: str, name_counts: Counter[str]) -> str:
    """Returns `text` as a node name, numbered if `name_counts` has it already, and updates `name_counts`."""
    name = escape_control_characters(text).replace("::", ":")
    name_counts[name] += 1
    return name if name_counts[name] == 1 else f"{name}.{name_counts[name]}"


class ProofFile(pytest.File):
    """Collects the theorems of a proof file or document."""

    def collect(self) -> Iterator[pytest.Item | pytest.Collector]:
        directory = self.config.invocation_params.dir
        path = self.path
        if path.is_relative_to(directory) and Path.cwd() == directory:
            path = path.relative_to(directory)
        entries = list(_get_run(self.config).reader.read_file(path))
        if problems := [entry for entry in entries if not isinstance(entry, LoadedFile)]:
            yield ReadFailure.from_parent(self, name="readable", problems=problems)
        name_counts: Counter[str] = Counter()
        for file in (entry for entry in entries if isinstance(entry, LoadedFile)):
            groups = _group_by_step(file.obligations)
            for section in split_sections(file.source.module):
                steps = {step: groups[step] for step in section.obligations if step.is_step}
                name = _make_unique_name(section.name, name_counts)
                yield Theorem.from_parent(self, name=name, file=file, steps=steps)


class Theorem(pytest.Collector):
    """Collects the `steps` of one theorem of `file`."""

    def __init__(self, *, file: LoadedFile, steps: ObligationsByStep, **node_arguments: Any) -> None:
        super().__init__(**node_arguments)
        self.file, self.steps = file, steps

    def collect(self) -> Iterator[pytest.Item]:
        name_counts: Counter[str] = Counter()
        for step, obligations in self.steps.items():
            origin = step.origin
            location = f"line{origin.line}" if origin.cell is None else f"cell{origin.cell}-line{origin.line}"
            name = _make_unique_name(origin.label or location, name_counts)
            yield Step.from_parent(self, name=name, file=self.file, obligations=obligations, line=origin.line)


class Step(pytest.Item):
    """A test that passes if all `obligations` of the step at `line` of `file` do."""

    def __init__(self, *, file: LoadedFile, obligations: list[Obligation], line: int, **node_arguments: Any) -> None:
        super().__init__(**node_arguments)
        self.file, self.obligations, self.line = file, obligations, line
        self.is_scheduled = False

    def runtest(self) -> None:
        run = _get_run(self.config)
        if not self.is_scheduled and not _is_xdist_worker(self.config):  # schedule all steps, to use every core
            for item in self.session.items:
                if isinstance(item, Step):
                    item.is_scheduled = True
                    run.start_obligations(item.file, item.obligations)
        step_results = [run.decide_obligation(self.file, obligation) for obligation in self.obligations]
        if not all(result.passed and result.obligation not in run.scheduler.alarms for result in step_results):
            results = run.build_results([self.file], self.obligations)
            alarms = [f"ALARM, a fault in stepcheck itself: {alarm.message}" for alarm in results.alarms]
            failures = [format_diagnostic(results, result) for result in step_results if not result.passed]
            pytest.fail("\n".join(alarms + failures), pytrace=False)

    def reportinfo(self) -> tuple[os.PathLike[str], int, str]:
        return self.path, self.line - 1, self.nodeid.partition("::")[2]


class ReadFailure(pytest.Item):
    """A test that fails with `problems`. A collection error would stop the other files from being checked."""

    def __init__(self, *, problems: list[Problem], **node_arguments: Any) -> None:
        super().__init__(**node_arguments)
        self.problems = problems

    def runtest(self) -> None:
        lines = (escape_log_line(f"{format_location(problem)}: error: {problem.message}") for problem in self.problems)
        pytest.fail("\n".join(lines), pytrace=False)

    def reportinfo(self) -> tuple[os.PathLike[str], int, str]:
        return self.path, max(self.problems[0].line - 1, 0), self.path.name
