"""Expands the paths that a user gives, and loads and validates each file."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path

from checker.certificate.limits import limit_cpu_time
from checker.certificate.selection import SCOPE_OVERFLOW_MESSAGE, find_scope_overflow, iterate_statements
from checker.driver.library import Library
from checker.driver.results import Problem
from checker.driver.settings import SettingsError, load_settings
from checker.kernel.conditions import get_side_conditions
from checker.kernel.errors import KernelError, SizeLimitError
from checker.kernel.scopes import Obligation, generate_obligations
from checker.kernel.statements import Assume, Block, Claim, Obtain, Origin
from checker.syntax import Loader, Source
from checker.syntax.errors import ReadError, SourceLocation
from checker.syntax.source import DOCUMENT_SUFFIXES
lazy from checker import documents
lazy from checker.driver.workers.jobs import get_run_search

INPUT_SUFFIXES = (".proof", *DOCUMENT_SUFFIXES)
IGNORED_DIRECTORIES = ("node_modules", "__pycache__", "site-packages")


@dataclass(frozen=True, eq=False)
class LoadedFile:
    """`sources` has every source that `source` uses, in dependency order, and then `source` itself.

    `texts` and `hashes` (SHA-256) are by path, for every file that was read.
    """

    source: Source
    sources: tuple[Source, ...]
    texts: dict[str, str]
    hashes: dict[str, str]

    @property
    def path(self) -> str:
        return str(self.source.path)

    @property
    def obligations(self) -> list[Obligation]:
        return generate_obligations(self.source.module).obligations

    @property
    def displays(self) -> dict[str, int]:
        """The display counts of a document, under their keys in the JSON report."""
        if not (counts := self.source.displays):
            return {}
        return {
            "checked": counts.checked,
            "skipped": counts.skipped,
            "outside": counts.outside,
            "unread": counts.unread,
        }


def find_candidate_files(directory: Path) -> Iterator[Path]:
    """Yields the proof files and documents under `directory`, sorted, except hidden, installed and excluded ones.

    Directories that cannot be listed are yielded last, so that reading them reports the error.
    """
    unlistable: list[Path] = []
    for parent, subdirectories, names in os.walk(directory, onerror=lambda e: unlistable.append(Path(e.filename))):
        if "pyvenv.cfg" in names and parent != str(directory):
            subdirectories.clear()
            continue
        with suppress(SettingsError):  # reading a file reports it
            settings = load_settings(parent)
            if not settings.is_excluded(directory):  # a path that is given by name is always checked
                for entries in (subdirectories, names):
                    entries[:] = [name for name in entries if not settings.is_excluded(Path(parent, name))]
        subdirectories[:] = sorted(
            name for name in subdirectories if not name.startswith(".") and name not in IGNORED_DIRECTORIES
        )
        for name in sorted(names):
            if name.lower().endswith(INPUT_SUFFIXES) and not name.startswith("."):
                yield Path(parent, name)
    yield from unlistable


def is_document(path: Path) -> bool:
    return path.suffix.lower() in DOCUMENT_SUFFIXES


def is_annotated(path: Path) -> bool:
    """Returns whether the document at `path` has a `stepcheck:` comment."""
    return path.is_file() and documents.is_annotated(path)


class SourceReader:
    """Yields the input errors of each file, and then the file. The part of a file that was parsed is still checked."""

    def __init__(self, library: Library, validate_runs: bool = True) -> None:
        """Every file can cite `library`. `validate_runs` checks each `run` statement, which imports search code."""
        self._loader = Loader(library.modules, library.load_extension)
        self._load_settings = cache(load_settings)
        self._validate_runs = validate_runs
        self._blocking_errors: dict[Source, list[Problem]] = {}

    def read_paths(self, paths: Iterable[str | Path]) -> Iterator[LoadedFile | Problem]:
        """Yields the errors and files under `paths`, each file once. A path with nothing to check is an error."""
        stepless_sources: list[Source] = []  # given by name, and an error unless another file uses them
        used_sources: set[Source] = set()
        visited: set[str] = set()
        for path in map(Path, paths):
            file_paths = list(self.find_input_files(path)) if os.path.isdir(path) else [path]
            is_single_file = file_paths == [path]
            has_output = False
            for file_path in file_paths:
                if (real_path := os.path.realpath(file_path)) in visited:
                    has_output = True
                    continue
                visited.add(real_path)
                for item in self.read_file(file_path):
                    has_output |= _is_reportable(item)
                    if isinstance(item, LoadedFile):
                        used_sources.update(item.sources[:-1])
                        if is_single_file and not has_output:
                            stepless_sources.append(item.source)
                    yield item
            if not has_output and not is_single_file:
                missing = "no .proof file with a step, and no document with a `stepcheck:` comment"
                yield Problem(str(path), 0, 0, f"this directory contains {missing}")
        yield from (_build_no_step_error(source) for source in stepless_sources if source not in used_sources)

    def read_file(self, path: Path) -> Iterator[LoadedFile | Problem]:
        """Yields the errors of the file at `path`, and then the file unless they prevent checking it."""
        return self._validate_source(self._load_source(path))

    def read_text(self, text: str, name: str) -> Iterator[LoadedFile | Problem]:
        """Yields the errors and the file, for a proof file that has the path `name` and the content `text`."""
        source = self._loader.load_text(text, name)
        items = list(self._validate_source(source, sha256(text.encode(errors="replace")).hexdigest()))
        yield from items
        if not any(map(_is_reportable, items)):
            yield _build_no_step_error(source)

    def find_input_files(self, directory: Path) -> Iterator[Path]:
        """Yields the proof files under `directory`, and the annotated documents that no other one includes."""
        paths = list(find_candidate_files(directory))
        annotated = [path for path in paths if is_document(path) and is_annotated(path)]
        included: set[str] = set()
        for path in annotated:
            if len(annotated) > 1 and path.suffix.lower() == ".tex":
                pages = {os.path.realpath(page) for page, _ in self._load_source(path).texts}
                included |= pages - {os.path.realpath(path)}
        roots = {path for path in annotated if os.path.realpath(path) not in included} or set(annotated)
        return (path for path in paths if not is_document(path) or path in roots)

    def _load_source(self, path: Path) -> Source:
        """Returns the source at `path`, or an empty one with an error if the settings of its project are invalid."""
        try:
            macro_paths = self._load_settings(path.parent).macros
        except SettingsError as failure:
            location = SourceLocation(failure.error.file, failure.error.line, failure.error.column)
            return self._loader.make_failed_source(path, ReadError(failure.error.message, location))
        return (
            documents.load_document(path, self._loader, macro_paths) if is_document(path) else self._loader.load(path)
        )

    def _validate_source(self, source: Source, digest: str = "") -> Iterator[LoadedFile | Problem]:
        """Yields the errors of `source`, and then its file if it can be checked. `digest` overrides its hash."""
        yield from (Problem.from_location(error, error.message) for error in source.errors)
        sources = tuple(_collect_dependencies(source, {}))
        for dependency in sources:
            if dependency not in self._blocking_errors:
                self._blocking_errors[dependency] = list(_find_size_errors(dependency))
                if self._validate_runs:
                    self._blocking_errors[dependency] += _find_run_errors(dependency)
            if errors := self._blocking_errors[dependency]:
                yield from errors
                return
        texts = {path: text for each in sources for (path, cell), text in each.texts.items() if cell is None}
        texts |= {str(each.path): each.text for each in sources}
        hashes = {path: digest if digest and path == str(source.path) else _hash_file(path) for path in texts}
        yield LoadedFile(source, sources, texts, hashes)


def _collect_dependencies(source: Source, collected: dict[Source, None]) -> dict[Source, None]:
    """Adds the sources that `source` uses, and then `source`, to the ordered set `collected`, and returns it."""
    if source not in collected:
        for used in source.uses:
            _collect_dependencies(used, collected)
        collected[source] = None
    return collected


def _find_size_errors(source: Source) -> Iterator[Problem]:
    """Yields an error at the first statement of `source` whose scope or side conditions exceed a limit."""
    origin = Origin(str(source.path), 1, 1)
    try:
        if overflow := find_scope_overflow(source.module):
            origin = overflow.origin
            raise SizeLimitError(SCOPE_OVERFLOW_MESSAGE)
        with limit_cpu_time():
            for statement in iterate_statements(source.module.body):
                origin = statement.origin
                if isinstance(statement, Assume | Claim | Obtain | Block):
                    get_side_conditions(statement.hypothesis if isinstance(statement, Block) else statement.formula)
            for obligation in generate_obligations(source.module).obligations:
                origin = obligation.origin
                get_side_conditions(obligation.formula)
    except KernelError as error:
        yield Problem.from_location(origin, f"this cannot be checked: {error}")


def _find_run_errors(source: Source) -> Iterator[Problem]:
    """Yields an error at each invalid `run` statement of `source`."""
    for run in source.runs.values():
        try:
            get_run_search(run)
        except ValueError as error:
            yield Problem.from_location(run.origin, str(error))


def _is_reportable(item: LoadedFile | Problem) -> bool:
    """Returns whether `item` is an error, or a file that has a step."""
    return isinstance(item, Problem) or any(obligation.is_step for obligation in item.obligations)


def _build_no_step_error(source: Source) -> Problem:
    return Problem(str(source.path), 1, 1, f"{source.path.name} holds no step")


def _hash_file(path: str) -> str:
    """Returns the SHA-256 of the regular file at `path`, or "" if it cannot be read."""
    try:
        return sha256(Path(path).read_bytes()).hexdigest() if os.path.isfile(path) else ""
    except OSError:
        return ""
