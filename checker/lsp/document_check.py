"""The check of one proof file or annotated document, whose results can be read while it runs."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import batched
from pathlib import Path

from checker import documents
from checker.documents.tex.project import Project, is_main_source
from checker.driver.check import CheckSession
from checker.driver.library import load_standard_library
from checker.driver.options import Options
from checker.driver.results import Problem, Results, StepResult
from checker.driver.sources import LoadedFile, SourceReader
from checker.driver.workers.pool import WorkerPool
from checker.kernel.scopes import Obligation
from checker.report.totals import format_summary
from checker.syntax.errors import SourceLocation

BATCH_SIZE = 4  # obligations that are replayed between two polls of the workers and of the client
POLL_SECONDS = 0.01


@dataclass(eq=False)
class DocumentCheck:
    """The file at `path`, which is `file` unless its `errors` prevent a check.

    `steps` has the verdicts so far, and `results` is set once the check is complete.
    """

    path: Path
    file: LoadedFile | None = None
    errors: list[Problem] = field(default_factory=list)
    steps: dict[Obligation, StepResult] = field(default_factory=dict)
    results: Results | None = None

    @cached_property
    def input_paths(self) -> set[str]:
        """The real paths of the files that it read or failed to read."""
        paths = [self.path, *(self.file.texts if self.file else ()), *(error.file for error in self.errors)]
        return {os.path.realpath(path) for path in paths}

    def run_searches(
        self, options: Options, pool: WorkerPool, edit: SourceLocation, on_progress: Callable[[], None]
    ) -> None:
        """Decides the steps in `pool`, those nearest to `edit` first.

        It calls `on_progress` often, which may raise an exception to cancel the check.
        """
        if not self.file:
            self.results = Results((), tuple(self.errors))
            return
        edited_names = {name for name in self.file.texts if os.path.realpath(name) == edit.file}
        obligations = sorted(
            self.file.obligations,
            key=lambda each: (each.origin.file not in edited_names, abs(each.origin.line - edit.line)),
        )
        with CheckSession(options, pool=pool) as session:
            pending: list[Obligation] = []
            for batch in batched(obligations, BATCH_SIZE, strict=False):
                session.start_obligations(self.file, batch)
                session.advance_searches(0)
                pending = self._collect_steps(session, [*pending, *batch])
                on_progress()
            while session.advance_searches(POLL_SECONDS):
                pending = self._collect_steps(session, pending)
                on_progress()
            self._collect_steps(session, pending)
            self.results = session.build_results([self.file], obligations, self.errors)

    def list_failures(self) -> Sequence[object]:
        """Returns the results so far that have a diagnostic."""
        return [step for step in self.steps.values() if not step.passed]

    def format_summary(self) -> str:
        """Returns the one line that sums up the complete check."""
        assert self.results
        return format_summary(self.results)

    def _collect_steps(self, session: CheckSession, obligations: list[Obligation]) -> list[Obligation]:
        """Records the verdicts that `session` has for `obligations`, and returns those whose report is pending."""
        scheduler = session.scheduler
        for obligation in obligations:
            if scheduler.request_verdict(obligation).is_done:
                self.steps[obligation] = scheduler.get_result(obligation)
        return [obligation for obligation in obligations if not scheduler.request_report(obligation).is_done]


def load_file(path: Path) -> DocumentCheck:
    """Returns the check of the file at `path`, parsed and not yet started."""
    items = list(SourceReader(load_standard_library()).read_file(path))
    file = next((item for item in items if isinstance(item, LoadedFile)), None)
    return DocumentCheck(path, file, list(dict.fromkeys(item for item in items if isinstance(item, Problem))))


def load_buffer(real_path: str, text: str) -> DocumentCheck | None:
    """Returns the check that covers the buffer at `real_path` with `text`, or None if it has nothing annotated.

    A LaTeX file is checked as a part of the main file that inputs it.
    """
    path = shorten_path(real_path)
    suffix = path.suffix.lower()
    if suffix == ".tex" and not is_main_source(text) and (main_name := Project(path).find_main_file()):
        main_path = shorten_path(os.path.realpath(path.parent / main_name))
        if documents.is_annotated(main_path) and real_path in (check := load_file(main_path)).input_paths:
            return check
    if suffix == ".proof" or (suffix in documents.SUFFIXES and documents.is_annotated(path)):
        return load_file(path)
    return None


def shorten_path(real_path: str) -> Path:
    """Returns `real_path` relative to the working directory if it is inside, so that the command shares its cache."""
    path = Path(real_path)
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
