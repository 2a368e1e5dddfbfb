"""Project settings: `[tool.stepcheck]` in `pyproject.toml`, or the top level of `stepcheck.toml`."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Any
lazy import tomllib

from checker.driver.options import Options
from checker.syntax.errors import Error, ReadError, SourceLocation, suggest_name
from checker.syntax.files import decode_text, read_bytes

SETTINGS_FILE_NAME = "stepcheck.toml"
PYPROJECT_FILE_NAME = "pyproject.toml"
_EXPECTED_VALUES = frozendict(
    {
        "timeout": ((int, float), "a number of seconds"),
        "jobs": ((int,), "an integer"),
        "require-certified": ((bool,), "true or false"),
        "exclude": ((list,), "an array of glob patterns in quotes"),
        "macros": ((list,), "an array of file names in quotes"),
    }
)


class SettingsError(Exception):
    """A settings file is unreadable or invalid. `error` has the location and the cause."""

    def __init__(self, error: Error) -> None:
        super().__init__(str(error))
        self.error = error


@dataclass(frozen=True)
class ProjectSettings:
    """The settings in the file at the absolute `path`, or the defaults if that is None. `macros` are absolute."""

    path: Path | None = None
    timeout: float = Options.timeout
    jobs: int | None = None
    require_certified: bool = False
    exclude: tuple[str, ...] = ()
    macros: tuple[Path, ...] = ()

    def build_options(self, **overrides: Any) -> Options:
        """Returns these settings as options, with those of `overrides` that are not None. May raise ValueError."""
        options = Options(timeout=self.timeout, jobs=self.jobs, require_certified=self.require_certified)
        return replace(options, **{name: value for name, value in overrides.items() if value is not None})

    def is_excluded(self, path: Path) -> bool:
        """Returns whether a pattern of `exclude` matches `path`, or a directory above it in the project."""
        if not self.path or not self.exclude or self.path.parent not in Path(os.path.abspath(path)).parents:
            return False
        relative = PurePath(os.path.relpath(path, self.path.parent))
        patterns = [text.lstrip("/") if "/" in text.rstrip("/") else f"**/{text}" for text in self.exclude]
        return any(part.full_match(pattern) for part in (relative, *relative.parents[:-1]) for pattern in patterns)


def load_settings(*paths: str | Path) -> ProjectSettings:
    """Returns the settings in the nearest directory that has some and contains all `paths`. May raise `SettingsError`.

    Without `paths`, the search starts in the working directory.
    """
    for path in list_settings_paths(*paths):
        if os.path.isfile(path) and (settings := _read_settings(path)):
            return settings
    return ProjectSettings()


def list_settings_paths(*paths: str | Path) -> list[Path]:
    """Returns the paths at which the settings of `paths` may be, in order of precedence."""
    first, *others = [Path(os.path.abspath(path)) for path in paths or (".",)]
    return [
        directory / name
        for directory in (first, *first.parents)
        if all(path.is_relative_to(directory) for path in others)
        for name in (SETTINGS_FILE_NAME, PYPROJECT_FILE_NAME)
    ]


def _read_settings(path: Path) -> ProjectSettings | None:
    """Returns the settings in the file at `path`, or None for a `pyproject.toml` that has none."""
    start = SourceLocation(str(path), 1, 1)
    is_pyproject = path.name == PYPROJECT_FILE_NAME
    try:
        data = read_bytes(path)
        if is_pyproject and b"stepcheck" not in data.replace(b"\0", b"").lower():  # its errors are not stepcheck's
            return None
        text = decode_text(data, path)
        content = tomllib.loads(text)
    except ReadError as error:
        raise SettingsError(error.to_error(start)) from None
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(Error(str(path), error.lineno, error.colno, f"invalid TOML: {error.msg}")) from None
    except (ValueError, RecursionError) as error:
        raise SettingsError(ReadError(f"invalid TOML: {error}").to_error(start)) from None
    settings, key = ProjectSettings(path), "stepcheck"
    try:
        if (table := _get_tool_table(content) if is_pyproject else content) is None:
            return None
        for key, value in table.items():
            settings = _apply_setting(settings, key, value, path.parent)
    except ValueError as error:
        raise SettingsError(ReadError(str(error)).to_error(_locate_key(text, key, start))) from None
    return settings


def _get_tool_table(pyproject: dict[str, Any]) -> dict[str, Any] | None:
    """Returns `[tool.stepcheck]` of `pyproject`, or None. Raises ValueError if it is misspelt or is not a table."""
    tools = pyproject.get("tool")
    for name, table in tools.items() if isinstance(tools, dict) else ():
        if name.lower() == "stepcheck":
            if name != "stepcheck" or not isinstance(table, dict):
                raise ValueError("the settings must be a table named `[tool.stepcheck]`, in lower case")
            return table
    return None


def _apply_setting(settings: ProjectSettings, key: str, value: Any, directory: Path) -> ProjectSettings:
    """Returns `settings` with `value` for `key`, whose paths are relative to `directory`. May raise ValueError."""
    if key not in _EXPECTED_VALUES:
        advice = suggest_name(key, list(_EXPECTED_VALUES)) or f"; the settings are {', '.join(_EXPECTED_VALUES)}"
        if key in ("tool", "stepcheck"):
            advice = f"; {SETTINGS_FILE_NAME} has its settings at the top level, with no table header"
        raise ValueError(f"unknown setting `{key}`{advice}")
    types, description = _EXPECTED_VALUES[key]
    is_list = type(value) is list
    if type(value) not in types or (is_list and not all(type(item) is str and item for item in value)):
        raise ValueError(f"`{key}` must be {description}, not {value!r}")
    if key == "macros":
        value = _resolve_files(value, directory)
    fields: dict[str, Any] = {key.replace("-", "_"): tuple(value) if is_list else value}
    settings = replace(settings, **fields)
    settings.build_options()  # validates the ranges
    return settings


def _resolve_files(names: list[str], directory: Path) -> Iterator[Path]:
    """Yields the absolute path of each of `names` in `directory`. Raises ValueError for one that is not a file."""
    for name in names:
        if not os.path.isfile(directory / name):
            raise ValueError(f"`macros` names {name!r}, but there is no file {directory / name}")
        yield directory / name


def _locate_key(text: str, key: str, default: SourceLocation) -> SourceLocation:
    """Returns the location of `key` in the TOML `text`, or `default`. `tomllib` does not record locations."""
    header = re.search(r"(?m)^[^#\n]*\btool\W+stepcheck\b", text)
    pattern = re.compile(rf"""(?mi)^(?:[^#\n]*?[\s.,{{\["'])??({re.escape(key)})["']?\s*[=.\]]""")
    if not (match := pattern.search(text, header.start() if header else 0)):
        return default
    before = text[: match.start(1)]
    return default._replace(line=before.count("\n") + 1, column=len(before.rpartition("\n")[2]) + 1)
