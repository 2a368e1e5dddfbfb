"""Writes to standard output and standard error, either of which may be full or closed."""

import sys
from contextlib import suppress

from checker.commands import UsageError


def encode_content(content: str | bytes) -> bytes:
    """Returns `content` as bytes. Text becomes UTF-8, with newlines unchanged and lone surrogates escaped."""
    return content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content


def write_stdout(content: str | bytes) -> None:
    """Writes `content` to standard output and flushes it. Raises `UsageError` if the write fails."""
    try:
        if isinstance(content, str):
            sys.stdout.write(encode_content(content).decode("utf-8"))
        else:
            sys.stdout.buffer.write(content)
        sys.stdout.flush()
    except OSError as error:
        raise UsageError(f"cannot write to standard output: {error.strerror}") from error


def write_stderr(message: str, end: str = "\n") -> None:
    """Writes `message` and `end` to standard error. A failure is ignored, because it cannot be reported."""
    with suppress(OSError):
        print(message, end=end, file=sys.stderr, flush=True)
