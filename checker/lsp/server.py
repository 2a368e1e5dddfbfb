"""The protocol's handlers. They forward buffers and requests to the analysis process, and relay its messages."""

import asyncio
import itertools
import os
from pathlib import Path
from typing import Any
from urllib.parse import quote

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from checker.lsp.analysis_process import AnalysisProcess
from checker.lsp.messages import (
    AnalysisMessage,
    Answer,
    Buffer,
    BufferClosed,
    Configuration,
    FileChanged,
    Query,
    ServerMessage,
)
from checker.version import __version__

WATCHED_PATTERNS = ("**/*.{proof,tex,sty,cls}", "**/{stepcheck,pyproject}.toml")
UNTITLED_SUFFIXES = frozendict(stepcheck=".proof", proof=".proof", latex=".tex", tex=".tex", markdown=".md")


class StepcheckServer(LanguageServer):
    """Holds the open buffers, so that it can replace an analysis process that has failed."""

    def __init__(self) -> None:
        super().__init__("stepcheck", __version__, types.TextDocumentSyncKind.Full)
        self.has_shut_down = False
        self.buffers: dict[str, Buffer] = {}  # by URI
        self._analysis: AnalysisProcess | None = None
        self._answers: dict[int, asyncio.Future[Any]] = {}
        self._query_ids = itertools.count()

    @property
    def root_directory(self) -> str:
        """The client's root directory if it exists, and otherwise the working directory."""
        paths = [self.workspace.root_path, *map(to_fs_path, self.workspace.folders)]
        return os.path.realpath(next((path for path in paths if path and os.path.isdir(path)), "."))

    def start_analysis(self) -> AnalysisProcess:
        """Returns the analysis process. If none is running, it starts one and sends it the open buffers."""
        if not self._analysis:
            self._analysis = AnalysisProcess(self._relay_message, self._handle_analysis_exit)
            encoding = types.PositionEncodingKind(self.workspace.position_encoding or "utf-16").value
            self._analysis.send_message(Configuration(self.root_directory, encoding))
            for buffer in self.buffers.values():
                self._analysis.send_message(buffer)
        return self._analysis

    def stop_analysis(self) -> None:
        if self._analysis:
            self._analysis.stop()
            self._analysis = None

    def send_message(self, message: ServerMessage) -> None:
        self.start_analysis().send_message(message)

    def update_buffer(self, uri: str) -> None:
        """Sends the current text of the document `uri` to the analysis, if it is a file or an untitled buffer."""
        document, path = self.workspace.get_text_document(uri), to_fs_path(uri)
        if uri.startswith("untitled:") and (suffix := UNTITLED_SUFFIXES.get(document.language_id or "")):
            path = str(Path(self.root_directory, quote(uri, safe="") + suffix))
        if path and "\0" not in path:
            buffer = Buffer(os.path.realpath(path), uri, document.version, document.source)
            self.send_message(buffer)
            self.buffers[uri] = buffer

    def report_file_change(self, uri: str) -> None:
        if (path := to_fs_path(uri)) and "\0" not in path:
            self.send_message(FileChanged(os.path.realpath(path)))

    async def run_query(self, method: str, uri: str, text_range: types.Range) -> Any:
        """Returns the result of the request `method` about `text_range` of the document `uri`, or None."""
        if uri not in self.buffers or not self._analysis:
            return None
        query_id = next(self._query_ids)
        self._answers[query_id] = asyncio.get_running_loop().create_future()
        self.send_message(Query(query_id, method, self.buffers[uri].path, text_range))
        try:
            return await self._answers[query_id]
        finally:
            del self._answers[query_id]

    def _relay_message(self, message: AnalysisMessage) -> None:
        if isinstance(message, Answer):
            if (future := self._answers.get(message.query_id)) and not future.done():
                future.set_result(message.result)
        elif isinstance(message, types.LogMessageParams):
            self.window_log_message(message)
        else:
            buffer = self.buffers.get(message.uri)
            if not buffer or buffer.version == message.version:  # otherwise a check of a newer version follows
                self.text_document_publish_diagnostics(message)

    def _handle_analysis_exit(self, exit_code: int) -> None:
        self.stop_analysis()
        for query_id in self._answers:
            self._relay_message(Answer(query_id, None))
        message = f"stepcheck's analysis process exited with status {exit_code}; the next edit restarts it"
        self.window_show_message(types.ShowMessageParams(types.MessageType.Error, message))


def create_server() -> StepcheckServer:
    """Returns a server with all its handlers."""
    server = StepcheckServer()

    @server.feature(types.INITIALIZED)
    def start_session(params: types.InitializedParams) -> None:
        server.start_analysis()
        workspace = server.client_capabilities.workspace
        watching = workspace.did_change_watched_files if workspace else None
        if watching and watching.dynamic_registration:
            watchers = [types.FileSystemWatcher(pattern) for pattern in WATCHED_PATTERNS]
            options = types.DidChangeWatchedFilesRegistrationOptions(watchers)
            registration = types.Registration("sources", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            server.client_register_capability(types.RegistrationParams([registration]))

    @server.feature(types.SHUTDOWN)
    def end_session(params: None) -> None:
        server.has_shut_down = True
        server.stop_analysis()

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def open_document(params: types.DidOpenTextDocumentParams) -> None:
        server.update_buffer(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def change_document(params: types.DidChangeTextDocumentParams) -> None:
        server.update_buffer(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def close_document(params: types.DidCloseTextDocumentParams) -> None:
        if buffer := server.buffers.pop(params.text_document.uri, None):
            server.send_message(BufferClosed(buffer.path))

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def save_document(params: types.DidSaveTextDocumentParams) -> None:
        server.report_file_change(params.text_document.uri)

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def change_files(params: types.DidChangeWatchedFilesParams) -> None:
        for change in params.changes:
            server.report_file_change(change.uri)

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    async def get_hover(params: types.HoverParams) -> Any:
        text_range = types.Range(params.position, params.position)
        return await server.run_query(types.TEXT_DOCUMENT_HOVER, params.text_document.uri, text_range)

    @server.feature(types.TEXT_DOCUMENT_DEFINITION)
    async def find_definition(params: types.DefinitionParams) -> Any:
        text_range = types.Range(params.position, params.position)
        return await server.run_query(types.TEXT_DOCUMENT_DEFINITION, params.text_document.uri, text_range)

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
    async def list_quick_fixes(params: types.CodeActionParams) -> Any:
        return await server.run_query(types.TEXT_DOCUMENT_CODE_ACTION, params.text_document.uri, params.range)

    return server
