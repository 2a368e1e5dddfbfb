"""The open buffers, and the conversion between source locations and the client's URIs and positions."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from lsprotocol import types
from pygls.uris import from_fs_path

from checker.lsp.messages import Buffer
from checker.report.phrases import Location
from checker.syntax.errors import ReadError, SourceLocation
from checker.syntax.files import read_text, unsaved_contents

_CODECS = frozendict({"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)})  # and unit bytes


class Workspace:
    """The `buffers`, by real path, which every reader of sources sees. Columns are sent in `position_encoding`."""

    def __init__(self, position_encoding: str) -> None:
        self.buffers: dict[str, Buffer] = {}
        self._codec, self._unit_bytes = _CODECS[position_encoding]
        self.get_lines = lru_cache(_read_lines)

    def put_buffer(self, buffer: Buffer) -> None:
        self.buffers[buffer.path] = buffer
        unsaved_contents[buffer.path] = _encode_text(buffer.text)
        self.get_lines.cache_clear()

    def remove_buffer(self, path: str) -> None:
        self.buffers.pop(path, None)
        unsaved_contents.pop(path, None)
        self.get_lines.cache_clear()

    def get_uri(self, path: str) -> str:
        """Returns the URI of the file `path`, as the client spells it if the file is open."""
        buffer = self.buffers.get(real_path := os.path.realpath(path))
        return buffer.uri if buffer else from_fs_path(real_path) or ""

    def get_line(self, path: str, line: int) -> str:
        """Returns the text of `line`, counted from 1, of the file `path`, or "" if there is none."""
        lines = self.get_lines(path)
        return lines[line - 1] if 0 < line <= len(lines) else ""

    def convert_to_position(self, location: Location) -> types.Position:
        """Returns the client's position for `location`."""
        prefix = self.get_line(location.file, location.line)[: max(location.column - 1, 0)]
        return types.Position(max(location.line - 1, 0), len(prefix.encode(self._codec)) // self._unit_bytes)

    def convert_to_location(self, path: str, position: types.Position) -> SourceLocation:
        """Returns the source location of the client's `position` in the file `path`."""
        data = self.get_line(path, position.line + 1).encode(self._codec)[: position.character * self._unit_bytes]
        return SourceLocation(path, position.line + 1, len(data.decode(self._codec, "ignore")) + 1)

    def convert_to_range(self, location: Location) -> types.Range:
        """Returns the range from `location` to the end of its line. That of a notebook's cell is the file's start."""
        if location.cell is not None:
            return types.Range(types.Position(0, 0), types.Position(0, 0))
        end_column = max(len(self.get_line(location.file, location.line).rstrip()) + 1, location.column)
        end = SourceLocation(location.file, location.line, end_column)
        return types.Range(self.convert_to_position(location), self.convert_to_position(end))


@contextmanager
def override_content(path: str, text: str) -> Iterator[None]:
    """Makes the readers of sources see `text` at `path` during a block."""
    previous = dict(unsaved_contents)
    unsaved_contents[os.path.realpath(path)] = _encode_text(text)
    try:
        yield
    finally:
        unsaved_contents.clear()
        unsaved_contents.update(previous)


def _encode_text(text: str) -> bytes:
    return text.encode("utf-8", "replace")  # an unpaired surrogate becomes one character, so no column moves


def _read_lines(path: str) -> list[str]:
    """Returns the lines of the buffer or the UTF-8 file at `path`, or none if it is unreadable."""
    with suppress(ReadError):
        return read_text(Path(path)).split("\n")
    return []
