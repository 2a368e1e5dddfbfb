"""Proves the standard library, or one extension, and stores the proofs. For maintainers: `make library` runs it.

The existing proofs are tried first, so only the steps that an edit affects need a search.
"""

import os
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from checker.certificate import evidence
from checker.commands.arguments import add_search_arguments, build_search_options
from checker.commands.progress import ProgressLine
from checker.driver.cache import build_claim_names
from checker.driver.certification import write_certificate
from checker.driver.check import CheckSession, Options
from checker.driver.library import (
    EXTENSION_FILE_NAME,
    LIBRARY_CERTIFICATE_PATH,
    LIBRARY_DIRECTORY,
    Library,
    load_standard_library,
)
from checker.driver.results import Results
from checker.driver.sources import LoadedFile
from checker.driver.storage import replace_file
from checker.kernel.errors import KernelError
from checker.kernel.statements import Module
from checker.report import render_report
from checker.report.totals import format_summary
from checker.syntax import Source
from checker.theories.extensions import EXTENSIONS

DEFAULT_TIMEOUT_SECONDS = 60


def prove_library(options: Options, library: Library, directory: Path, existing: Sequence[Module]) -> Results:
    """Returns the results of checking the proof files in `directory` with `options`, on top of `library`.

    `existing` are the prebuilt modules of those files. `directory` is relative to the package, so that the recorded
    paths are the same on every machine.
    """
    existing_proofs = _load_existing_proofs(existing) if options.cache else {}
    with ProgressLine() as progress, CheckSession(options, library, progress.show_step_count) as session:
        files = [item for path in sorted(directory.glob("*.proof")) for item in session.reader.read_file(path)]
        for file in files:
            if isinstance(file, LoadedFile):
                session.start_obligations(file, ())
        for file_context in session.scheduler.context.file_contexts.values():
            for name, proof in existing_proofs.items():
                file_context.cache.seed_entry(f"{evidence.GOAL} {name}", proof)
        return session.check_files(files)


def _load_existing_proofs(modules: Sequence[Module]) -> dict[str, evidence.JsonObject]:
    """Returns the prebuilt proofs of `modules` that still replay, as cache entries by claim name."""
    existing_proofs = {}
    for module in modules:
        for obligation, name in build_claim_names(module).items():
            with suppress(KernelError):
                if derivation := load_standard_library().load_derivation(obligation):
                    existing_proofs[name] = evidence.encode_derivation(
                        derivation, evidence.get_available_facts(obligation), "library"
                    )
    return existing_proofs


def _select_failures(results: Results) -> Results:
    """Returns `results` with only the theorems that have a failed step."""
    files = []
    for file in results.files:
        theorems = tuple(theorem for theorem in file.theorems if not all(step.passed for step in theorem.steps))
        files.append(replace(file, theorems=theorems))
    return replace(results, files=tuple(files))


def _format_proofs(results: Results, library: Library, extension: str | None) -> str:
    """Returns the prebuilt file of `extension`, or the certificate of the library, from its passing `results`."""
    if extension:
        modules = dict.fromkeys(source.module for file in results.files for source in _list_sources(file.source))
        derivations = {each: step.derivation for each, step in results.decided_steps.items() if step.derivation}
        return library.format_extension(list(modules), derivations)
    files = [replace(file, theorems=()) for file in results.files]  # omits the examples, which slow start-up
    return write_certificate(replace(results, files=tuple(files)))


def _list_sources(source: Source) -> list[Source]:
    """Returns `source`, after the sources that it uses."""
    return [*(each for used in source.uses for each in _list_sources(used)), source]


def main() -> int:
    """Rewrites the prebuilt proofs if every step is certified, and returns the exit status."""
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("extension", nargs="?", choices=EXTENSIONS, help="build this extension, not the library itself")
    add_search_arguments(parser)
    parser.set_defaults(timeout=DEFAULT_TIMEOUT_SECONDS)
    arguments = parser.parse_args()
    options, extension, standard = build_search_options(arguments), arguments.extension, load_standard_library()
    options = replace(options, require_certified=True, cache=options.cache and options.cache.resolve())
    os.chdir(LIBRARY_DIRECTORY.parent)
    directory = Path(LIBRARY_DIRECTORY.name, extension or "")
    if extension:
        library = standard.select_extensions(EXTENSIONS[: EXTENSIONS.index(extension)])
        existing, path = standard.load_extension(extension), directory / EXTENSION_FILE_NAME
    else:
        library, existing, path = Library(), standard.modules, LIBRARY_CERTIFICATE_PATH
    results = prove_library(options, library, directory, existing)
    if results.passed and not options.only:
        replace_file(path, _format_proofs(results, library, extension).encode())
        print(f"{format_summary(results)}; wrote {path}")
    else:
        print(render_report("text", _select_failures(results)), end="")
        print(f"In all, {format_summary(results)}. {path} is unchanged.")
    return results.status


if __name__ == "__main__":
    sys.exit(main())
