"""The input files of a check, which no output may replace."""

import os
from collections.abc import Sequence

from checker.commands.outputs import OutputFile, validate_outputs
from checker.driver.library import load_standard_library
from checker.driver.results import Results
from checker.driver.sources import LoadedFile, SourceReader


def get_input_paths(results: Results) -> set[str]:
    """Returns the path of every file that the check with these `results` read, or failed to read."""
    read_paths = {path for file in results.files for path in file.hashes}
    return read_paths | {error.file for error in results.errors if error.file}


def validate_check_outputs(outputs: Sequence[OutputFile], paths: Sequence[str]) -> None:
    """Raises `UsageError` unless a check of `paths` may write all `outputs`. Runs no proof search."""
    validate_outputs(outputs, paths)
    # Only --force lets a source file pass that test. Then the sources are parsed, to find the files that they include.
    if any(output.force and output.path and os.path.isfile(output.path) for output in outputs):
        for item in SourceReader(load_standard_library()).read_paths(paths):
            validate_outputs(outputs, item.hashes if isinstance(item, LoadedFile) else [item.file])
