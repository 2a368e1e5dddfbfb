"""Proofs and witnesses from earlier runs. They are replayed like any others, so no entry can make a verdict false."""

import json
import os
from collections import Counter
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from checker.certificate.evidence import JsonObject
from checker.driver.storage import replace_file
from checker.kernel.scopes import Obligation, generate_obligations
from checker.kernel.statements import Module
from checker.kernel.terms import Term

MAX_UNUSED_ENTRIES = 200  # retained so that undoing an edit needs no search
MAX_CACHE_FILE_BYTES = 200 << 20
FILE_NAME_DIGITS = 24


def get_default_cache_directory() -> Path:
    return Path(os.environ.get("STEPCHECK_CACHE") or ".stepcheck_cache")


def build_claim_names(module: Module) -> dict[Obligation, str]:
    """Returns a name for each obligation of `module`, which edits elsewhere in the file do not change."""
    names: dict[Obligation, str] = {}
    occurrences: Counter[tuple[str, Term]] = Counter()
    for obligation in generate_obligations(module).obligations:
        claim = (obligation.theorem, obligation.formula)
        occurrences[claim] += 1
        names[obligation] = f"{obligation.theorem} {obligation.formula.key:x} {occurrences[claim]}"
    return names


class Cache:
    """The entries of one source file. Only later runs see new entries, so the order of work does not affect results."""

    def __init__(self, directory: Path | None, source_path: str) -> None:
        """Loads the entries of `source_path` from `directory`. If that is None, nothing is loaded or saved."""
        digest = sha256(os.fsencode(os.path.normpath(source_path))).hexdigest()
        self._path = directory / f"{digest[:FILE_NAME_DIGITS]}.json" if directory else None
        self._loaded_entries = _load_entries(self._path) if self._path else {}
        self._used_entries: dict[str, JsonObject] = {}
        self._is_modified = False

    @property
    def is_enabled(self) -> bool:
        return self._path is not None

    def get_entry(self, key: str) -> JsonObject | None:
        """Returns the entry that an earlier run saved under `key`, or None."""
        entry = self._loaded_entries.get(key)
        return entry if type(entry) is dict else None

    def put_entry(self, key: str, entry: JsonObject) -> None:
        """Marks `entry` as used by this run, to be saved under `key`."""
        if self._path:
            self._used_entries[key] = entry
            self._is_modified |= entry is not self._loaded_entries.get(key)

    def seed_entry(self, key: str, entry: JsonObject) -> None:
        """Treats `entry` as loaded, unless `key` already has one."""
        self._loaded_entries.setdefault(key, entry)

    def save_entries(self, is_partial_run: bool) -> None:
        """Writes the cache file, ignoring I/O errors. If `is_partial_run`, no unused entry is evicted."""
        if not self._path or not self._is_modified:
            return
        unused = [(key, entry) for key, entry in _load_entries(self._path).items() if key not in self._used_entries]
        entries = self._used_entries | dict(unused if is_partial_run else unused[:MAX_UNUSED_ENTRIES])
        with suppress(OSError):
            if not self._path.parent.exists():
                self._path.parent.mkdir(parents=True, exist_ok=True)
                replace_file(self._path.parent / ".gitignore", b"*\n")
            # A cache that was distributed with the sources can contain a link to any file.
            if self._path.is_symlink() or not self._path.is_file():
                self._path.unlink(missing_ok=True)
            replace_file(self._path, json.dumps(entries, separators=(",", ":")).encode())
        self._is_modified = False


def _load_entries(path: Path) -> dict[str, JsonObject]:
    """Returns the entries in the file at `path`, or none if it is missing, too large or invalid."""
    try:
        if not path.is_file() or path.stat().st_size > MAX_CACHE_FILE_BYTES:
            return {}
        entries = json.loads(path.read_bytes())
    except OSError, ValueError, RecursionError:
        return {}
    return entries if type(entries) is dict else {}
