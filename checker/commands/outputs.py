"""The files that `--output`, `--certificate`, `--plot` and `--lean` name, and the rules for replacing them."""

import os
import stat
from argparse import ArgumentParser
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from checker.commands import UsageError
from checker.commands.signatures import OutputKind, has_signature
from checker.commands.streams import encode_content, write_stdout
from checker.driver.storage import replace_file

type InputPaths = Collection[str | Path]

STDOUT_DESCRIPTOR = 1
STDERR_DESCRIPTOR = 2


def add_force_argument(parser: ArgumentParser) -> None:
    """Adds `--force` to `parser`."""
    parser.add_argument("--force", action="store_true", help="replace an existing output file, whatever it contains")


@dataclass(frozen=True)
class OutputFile:
    """The destination of one option. A `path` of None is standard output, and `force` is the value of `--force`."""

    kind: OutputKind
    path: str | None
    force: bool = False

    def validate_path(self, input_paths: InputPaths) -> None:
        """Raises `UsageError` if the file is one of `input_paths`, is not writable, or must not be replaced."""
        path = self.path
        if path is None:
            return
        if not os.path.basename(path) or os.path.isdir(path):
            raise UsageError(f"{self.kind.option} {path!r} is a directory; expected a file path")
        if any(_is_same_file(path, input_path) for input_path in input_paths):
            raise UsageError(f"{path} is an input file, which is never replaced; give {self.kind.option} another path")
        with _report_os_error(path):
            if _is_stream(path):
                return
            _require_write_access(path)
            if not self.force and os.path.exists(path) and not _is_empty(path) and not has_signature(path, self.kind):
                raise UsageError(
                    f"{path} exists and is not {self.kind.description}; "
                    f"give {self.kind.option} another path, or add --force to replace it"
                )

    def write_content(self, content: str | bytes, input_paths: InputPaths) -> None:
        """Writes `content` atomically, with its newlines unchanged. Raises `UsageError` on failure.

        The path is validated again, because the file may have changed and `input_paths` is now complete.
        """
        if self.path is None:
            write_stdout(content)
            return
        self.validate_path(input_paths)
        data = encode_content(content)
        with _report_os_error(self.path):
            if (descriptor := _find_standard_descriptor(self.path)) is None:
                replace_file(Path(self.path), data)
            else:
                # Opening /dev/stdout again would truncate a log to which the shell redirected it.
                with open(descriptor, "wb", closefd=False) as stream:
                    stream.write(data)

    def remove_stale_file(self) -> bool:
        """Removes the file if it is an earlier output of this kind, and returns whether it did."""
        if self.path is None:
            return False
        with _report_os_error(self.path):
            if _is_stream(self.path) or not has_signature(self.path, self.kind):
                return False
            os.remove(os.path.realpath(self.path))
        return True


def validate_outputs(outputs: Sequence[OutputFile], input_paths: InputPaths) -> None:
    """Raises `UsageError` unless all `outputs` are distinct and may be written. Call it before any long work."""
    for first, second in combinations(outputs, 2):
        path, other_path = first.path or second.path, first.path and second.path
        if path and other_path and _is_same_file(path, other_path):
            raise UsageError(f"{first.kind.option} and {second.kind.option} name the same file, {path}")
        if path and not other_path and os.path.isfile(path) and _is_open_as(path, STDOUT_DESCRIPTOR):
            raise UsageError(f"the report on standard output is also redirected to {path}; add --output FILE")
    for output in outputs:
        output.validate_path(input_paths)


@contextmanager
def _report_os_error(path: str) -> Iterator[None]:
    """Converts an `OSError` to a `UsageError` that names `path`."""
    try:
        yield
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from error


def _is_same_file(first: str | Path, second: str | Path) -> bool:
    """Returns whether the paths `first` and `second` name one file, which need not exist."""
    try:
        return os.path.samefile(first, second)
    except OSError:
        return os.path.realpath(first) == os.path.realpath(second)
    except ValueError:  # an input named a path with a null character
        return False


def _is_open_as(path: str, descriptor: int) -> bool:
    """Returns whether `path` names the file that `descriptor` refers to."""
    with suppress(OSError):
        return os.path.samestat(os.stat(path), os.fstat(descriptor))
    return False


def _find_standard_descriptor(path: str) -> int | None:
    """Returns the descriptor of standard output or standard error if `path` names its file, or else None."""
    return next((number for number in (STDOUT_DESCRIPTOR, STDERR_DESCRIPTOR) if _is_open_as(path, number)), None)


def _is_stream(path: str) -> bool:
    """Returns whether a write to `path` replaces no content: it is a pipe, a character device or a standard stream."""
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        return False
    return stat.S_ISFIFO(mode) or stat.S_ISCHR(mode) or _find_standard_descriptor(path) is not None


def _is_empty(path: str) -> bool:
    return os.path.isfile(path) and os.path.getsize(path) == 0


def _require_write_access(path: str) -> None:
    """Raises `UsageError` unless the file at `path` and the directory for its temporary copy are writable."""
    directory = os.path.dirname(os.path.realpath(path))
    if not os.path.isdir(directory):
        raise UsageError(f"cannot write {path}: the directory {directory} does not exist")
    if not os.access(directory, os.W_OK | os.X_OK):
        raise UsageError(f"cannot write {path}: the directory {directory} is read-only")
    if os.path.exists(path) and not os.access(path, os.W_OK):
        raise UsageError(f"cannot write {path}: the file is read-only")
