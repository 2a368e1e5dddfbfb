"""Reads source files, with a size limit and located decoding errors."""

import io
import os
from pathlib import Path

from checker.syntax.errors import ReadError, SourceLocation
from checker.syntax.limits import MAX_FILE_BYTES

DEFAULT_ENCODING = "utf-8"

# The UTF-8 contents of an editor's buffers, by real path, which are read instead of the files. Only `lsp` sets any.
unsaved_contents: dict[str, bytes] = {}


def get_unsaved_content(path: Path) -> bytes | None:
    """Returns the content of the editor's buffer for `path`, or None if there is none."""
    return unsaved_contents.get(os.path.realpath(path)) if unsaved_contents else None


def read_bytes(path: Path, max_bytes: int = MAX_FILE_BYTES) -> bytes:
    """Returns the contents of the regular file `path`. Raises ReadError if it is unreadable or exceeds `max_bytes`."""
    try:
        content = get_unsaved_content(path)
        if content is None and not path.is_file():
            raise ReadError(f"there is no file {path}")
        if (path.stat().st_size if content is None else len(content)) > max_bytes:
            raise ReadError(f"{path} is larger than {max_bytes:,} bytes")
        return path.read_bytes() if content is None else content
    except (OSError, ValueError) as error:
        raise ReadError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None


def decode_text(data: bytes, path: Path, encoding: str = DEFAULT_ENCODING) -> str:
    """Returns `data`, the contents of `path`, decoded from `encoding`, with `\\n` line ends and no byte order mark."""
    is_utf8 = encoding == DEFAULT_ENCODING or get_unsaved_content(path) is not None
    try:
        return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig" if is_utf8 else encoding).read()
    except UnicodeDecodeError as error:
        before = error.object[: error.start]
        location = SourceLocation(str(path), before.count(b"\n") + 1, len(before.rpartition(b"\n")[2]) + 1)
        cause = "UTF-8; save the file as UTF-8" if is_utf8 else f"valid in the declared encoding, {encoding}"
        raise ReadError(f"the byte 0x{error.object[error.start]:02X} is not {cause}", location) from None
    except LookupError, ValueError:
        location = SourceLocation(str(path), 1, 1)
        raise ReadError(f"the declared encoding `{encoding}` is not supported", location) from None


def read_text(path: Path, max_bytes: int = MAX_FILE_BYTES) -> str:
    """Returns the text of the UTF-8 file `path`, of at most `max_bytes`, with `\\n` line ends."""
    return decode_text(read_bytes(path, max_bytes), path)
