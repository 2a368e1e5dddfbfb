"""Atomic file replacement: a concurrent reader or an interrupted process never sees a partial file."""

import os
from pathlib import Path


def replace_file(path: Path, data: bytes) -> None:
    """Replaces the content of `path` with `data`, following symbolic links and keeping the permission bits.

    A pipe or a device cannot be replaced, and is written directly.
    """
    if path.exists() and not path.is_file():
        path.write_bytes(data)
        return
    path = path.resolve()
    temporary_path = path.with_name(f".stepcheck-{os.urandom(8).hex()}.tmp")
    try:
        with temporary_path.open("xb") as file:
            if path.exists():
                temporary_path.chmod(path.stat().st_mode)  # before the write, so that private content stays private
            file.write(data)
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)
