"""The messages between the server and the analysis process. Each `path` is a real path."""

from typing import Any, NamedTuple

from lsprotocol import types


class Configuration(NamedTuple):
    """The first message. `position_encoding` is the unit of columns that the client has agreed to."""

    root_directory: str
    position_encoding: str


class Buffer(NamedTuple):
    """The current content of an open document."""

    path: str
    uri: str
    version: int | None
    text: str


class BufferClosed(NamedTuple):
    path: str


class FileChanged(NamedTuple):
    """The file at `path` was written, created or deleted."""

    path: str


class Query(NamedTuple):
    """A request of the LSP `method` about `range`, which is empty for a position."""

    query_id: int
    method: str
    path: str
    range: types.Range


class Answer(NamedTuple):
    query_id: int
    result: Any


type ServerMessage = Configuration | Buffer | BufferClosed | FileChanged | Query
type AnalysisMessage = Answer | types.PublishDiagnosticsParams | types.LogMessageParams
