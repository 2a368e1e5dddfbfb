"""The main loop of the analysis process: it checks the outdated buffers, and answers requests meanwhile."""

import gc
import os
import signal
import time
import traceback
from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from lsprotocol import types

from checker import documents
from checker.driver.library import load_standard_library
from checker.driver.memory import release_memory
from checker.driver.options import Options
from checker.driver.results import Problem, StepResult
from checker.driver.settings import PYPROJECT_FILE_NAME, SETTINGS_FILE_NAME, SettingsError, load_settings
from checker.driver.workers.limits import reduce_garbage_collection
from checker.driver.workers.pool import WorkerPool, import_search_modules
from checker.driver.workers.start_method import enable_direct_fork
from checker.driver.workers.worker_main import open_inherited_handle
from checker.kernel.scopes import generate_obligations
from checker.lsp.audit_queries import answer_audit_query
from checker.lsp.diagnostics import DiagnosticsByPath, generate_findings, group_diagnostics
from checker.lsp.document_audit import DocumentAudit
from checker.lsp.document_check import DocumentCheck, load_buffer, shorten_path
from checker.lsp.fixes import build_quick_fixes
from checker.lsp.messages import Answer, Buffer, BufferClosed, Configuration, FileChanged, Query, ServerMessage
from checker.lsp.navigation import find_definition, format_hover, is_in_file
from checker.lsp.workspace import Workspace
from checker.syntax.errors import SourceLocation

CHECKS_PER_RELEASE = 25  # after this many checks, the workers are replaced and the unused terms are freed
MIN_PUBLISH_INTERVAL_SECONDS = 0.03
CLEAR_DELAY_SECONDS = 0.3  # until a check that has found nothing yet clears the diagnostics of the previous one


class _CheckInterrupted(Exception):
    """A message has made the running check outdated, or another one more urgent."""


class Analyzer:
    """Serves the messages of `connection`, whose first was `configuration`."""

    def __init__(self, connection: Connection, configuration: Configuration) -> None:
        self._connection = connection
        self._workspace = Workspace(configuration.position_encoding)
        self._pool = WorkerPool()
        self._pool_size: int | None = None
        self._check_count = 0
        self._outdated: dict[str, int] = {}  # the edited line of each buffer to check; the last one is next
        self._is_interrupted = False
        self._checks: dict[str, DocumentCheck] = {}  # by buffer; the files of one document share a check
        self._diagnostics: dict[DocumentCheck, DiagnosticsByPath] = {}
        self._published_paths: set[str] = set()
        self._queries: list[Query] = []
        self._quick_fixes: dict[StepResult, list[types.CodeAction]] = {}

    def serve_messages(self) -> None:
        """Runs until the connection fails."""
        try:
            while True:
                self._receive_messages(None if not self._outdated else 0)
                if self._outdated:
                    self._check_next_buffer()
        finally:
            self._pool.close()

    def _receive_messages(self, timeout: float | None = 0) -> None:
        """Handles the messages that are available within `timeout` seconds, and answers the queries that it can."""
        while self._connection.poll(timeout):
            self._handle_message(self._connection.recv())
            timeout = 0
        for query in [query for query in self._queries if query.path not in self._outdated]:
            self._queries.remove(query)
            result = None
            try:
                result = self._answer_query(query)
            except Exception:
                self._log_message(
                    f"internal error in {query.method}: {traceback.format_exc()}", types.MessageType.Error
                )
            self._connection.send(Answer(query.query_id, result))

    def _poll_client(self) -> None:
        """Handles the available messages during a check. Raises `_CheckInterrupted` if it should stop."""
        self._receive_messages()
        if self._is_interrupted:
            raise _CheckInterrupted

    def _handle_message(self, message: ServerMessage) -> None:
        match message:
            case Query():
                self._queries.append(message)
            case Buffer(path=path, text=text):
                previous = self._workspace.buffers.get(path)
                self._workspace.put_buffer(message)
                self._invalidate_dependents(path)
                self._outdated.pop(path, None)
                self._outdated[path] = _find_edited_line(previous.text, text) if previous else 1
                self._is_interrupted = True
            case BufferClosed(path):
                self._workspace.remove_buffer(path)
                self._outdated.pop(path, None)
                self._checks.pop(path, None)
                self._invalidate_dependents(path)
                self._publish_diagnostics(set(self._published_paths))
                self._is_interrupted = True
            case FileChanged(path) if Path(path).name in (SETTINGS_FILE_NAME, PYPROJECT_FILE_NAME):
                self._invalidate_buffers(list(self._workspace.buffers))
            case FileChanged(path):
                self._workspace.get_lines.cache_clear()
                self._invalidate_dependents(path, is_content_known=path in self._workspace.buffers)

    def _invalidate_dependents(self, path: str, is_content_known: bool = False) -> None:
        """Marks the buffers that read `path`, unless `is_content_known`, or that may have failed to load it."""
        self._invalidate_buffers(
            [
                buffer_path
                for buffer_path, check in self._checks.items()
                if (not is_content_known if path in check.input_paths else check.errors)
            ]
        )

    def _invalidate_buffers(self, paths: list[str]) -> None:
        self._outdated = dict.fromkeys(paths, 1) | self._outdated
        self._is_interrupted |= bool(paths)

    def _check_next_buffer(self) -> None:
        """Checks the most recently edited buffer until it is complete, or a message interrupts it."""
        path, edited_line = self._outdated.popitem()
        self._is_interrupted = False
        self._quick_fixes.clear()
        try:
            self._run_check(SourceLocation(path, edited_line, 1))
        except _CheckInterrupted:
            if path in self._workspace.buffers:
                self._outdated = {path: edited_line} | self._outdated
        except EOFError, ConnectionError:
            raise
        except Exception as error:
            self._log_message(f"internal error in {path}: {traceback.format_exc()}", types.MessageType.Error)
            problem = Problem(path, 1, 1, f"internal error in stepcheck: {error!r}; the server's log has the traceback")
            self._checks[path] = check = DocumentCheck(Path(path), errors=[problem])
            self._update_diagnostics(check)
        self._receive_messages()
        self._check_count += 1
        if self._check_count % CHECKS_PER_RELEASE == 0:
            self._pool.close()
            release_memory()

    def _run_check(self, edit: SourceLocation) -> None:
        """Checks the buffer of `edit`, and publishes its diagnostics as they change. May raise `_CheckInterrupted`."""
        start_time = time.monotonic()
        buffer = self._workspace.buffers[edit.file]
        check, options = _load_check(buffer)
        if not check:
            self._checks.pop(buffer.path, None)
            self._publish_diagnostics({buffer.path, *self._published_paths})
            self._log_message(f"skipped {buffer.uri} version {buffer.version}")
            return
        self._checks[buffer.path] = check
        for path in [path for path, other in self._checks.items() if other.path == check.path]:
            self._checks[path] = check
            self._outdated.pop(path, None)
        if options.jobs != self._pool_size:
            self._pool.close()
            self._pool, self._pool_size = WorkerPool(options.jobs), options.jobs
        published_failures: Sequence[object] | None = None
        next_publish_time = start_time

        def publish_progress() -> None:
            nonlocal published_failures, next_publish_time
            self._poll_client()
            failures, now = check.list_failures(), time.monotonic()
            has_news = failures or check.errors or now > start_time + CLEAR_DELAY_SECONDS
            if has_news and failures != published_failures and now >= next_publish_time:
                self._update_diagnostics(check)
                published_failures = failures
                next_publish_time = time.monotonic() + max(MIN_PUBLISH_INTERVAL_SECONDS, time.monotonic() - now)

        publish_progress()
        check.run_searches(options, self._pool, edit, publish_progress)
        self._update_diagnostics(check)
        seconds = time.monotonic() - start_time
        self._log_message(f"checked {buffer.uri} version {buffer.version} in {seconds:.2f} s: {check.format_summary()}")

    def _update_diagnostics(self, check: DocumentCheck) -> None:
        """Replaces the diagnostics of `check`, and publishes those of each file that this affects."""
        self._diagnostics[check] = group_diagnostics(generate_findings(check), self._workspace)
        own_paths = [path for path, other in self._checks.items() if other is check]
        self._publish_diagnostics({*own_paths, *self._diagnostics[check], *self._published_paths})

    def _publish_diagnostics(self, paths: set[str]) -> None:
        """Sends the diagnostics that the checks of the open buffers have for each of `paths`."""
        self._diagnostics = {check: self._diagnostics.get(check, {}) for check in self._checks.values()}
        for path in sorted(paths - self._outdated.keys()):
            merged: list[types.Diagnostic] = []
            for diagnostics in self._diagnostics.values():
                merged += [diagnostic for diagnostic in diagnostics.get(path, ()) if diagnostic not in merged]
            if merged:
                self._published_paths.add(path)
            else:
                self._published_paths.discard(path)
            buffer = self._workspace.buffers.get(path)
            version = buffer.version if buffer else None
            self._connection.send(types.PublishDiagnosticsParams(self._workspace.get_uri(path), merged, version))

    def _answer_query(self, query: Query) -> Any:
        """Returns the result of `query`, from the verdicts that are known so far."""
        check, workspace = self._checks.get(query.path), self._workspace
        if isinstance(check, DocumentAudit):
            return answer_audit_query(check, query, workspace)
        if not check or not check.file:
            return None
        cursor = workspace.convert_to_location(query.path, query.range.start)
        if query.method == types.TEXT_DOCUMENT_HOVER:
            text = format_hover(check, cursor)
            return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text)) if text else None
        if query.method == types.TEXT_DOCUMENT_DEFINITION:
            origin = find_definition(check.file, cursor, workspace.get_line(query.path, cursor.line))
            return (
                types.Location(workspace.get_uri(origin.file), workspace.convert_to_range(origin)) if origin else None
            )
        actions: list[types.CodeAction] = []
        for step in check.steps.values():
            is_selected = cursor.line <= step.line <= query.range.end.line + 1
            if step.repairs and is_selected and is_in_file(step.origin, query.path):
                if step not in self._quick_fixes:
                    self._quick_fixes[step] = build_quick_fixes(check, step, workspace)
                actions += self._quick_fixes[step]
        return actions

    def _log_message(self, message: str, message_type: types.MessageType = types.MessageType.Log) -> None:
        self._connection.send(types.LogMessageParams(message_type, message))


def _find_edited_line(old_text: str, new_text: str) -> int:
    """Returns the number of the first line that differs between `old_text` and `new_text`, or 1 if none does."""
    pairs = zip_longest(old_text.split("\n"), new_text.split("\n"))
    return next((number for number, (old, new) in enumerate(pairs, 1) if old != new), 1)


def _load_check(buffer: Buffer) -> tuple[DocumentCheck | None, Options]:
    """Returns the check or the audit of `buffer`, or None if it gets neither, and the options of its project."""
    try:
        settings = load_settings(buffer.path)
    except SettingsError as failure:
        errors = [Problem.from_location(failure.error, failure.error.message), Problem(buffer.path, 1, 1, str(failure))]
        return DocumentCheck(Path(buffer.path), errors=errors), Options()
    if settings.is_excluded(Path(buffer.path)):
        return None, settings.build_options()
    check = load_buffer(buffer.path, buffer.text)
    if not check and Path(buffer.path).suffix.lower() in documents.SUFFIXES:
        check = DocumentAudit(shorten_path(buffer.path))
    return check, settings.build_options()


def serve_connection(handle: int) -> None:
    """The entry point of the process: serves the connection `handle` until it is closed, or until SIGTERM."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(EOFError, ConnectionError, KeyboardInterrupt):
        connection = open_inherited_handle(handle)
        configuration: Configuration = connection.recv()
        os.chdir(configuration.root_directory)
        enable_direct_fork()
        reduce_garbage_collection()
        import_search_modules()
        for module in load_standard_library().modules:
            generate_obligations(module)
        gc.freeze()
        Analyzer(connection, configuration).serve_messages()
    os._exit(0)  # skips a garbage collection over every term
