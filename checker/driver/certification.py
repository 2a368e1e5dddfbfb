"""Connects the certificate package to the results of a check and to source files."""

from collections.abc import Sequence
from pathlib import Path

from checker.certificate.limits import REPLAY_TIMEOUT_SECONDS
from checker.certificate.verifier import MAX_CERTIFICATE_BYTES, Verification, verify_certificate
from checker.certificate.writer import CertificateWriter, CheckedFile
from checker.driver.results import Problem, Results
from checker.kernel.statements import Module
lazy from checker.driver.library import load_standard_library
lazy from checker.driver.sources import SourceReader


def write_certificate(results: Results) -> str:
    """Returns the text of the certificate for `results`.

    Raises ValueError if they have input errors: the certificate would verify although it omits part of the input.
    """
    if results.errors:
        raise ValueError(f"a check with input errors has no certificate: {results.errors[0]}")
    files = [CheckedFile(file.module, file.path, file.hashes) for file in results.files]
    writer = CertificateWriter(files, results.decided_steps)
    for obligation, step in results.decided_steps.items():
        if step.counterexample and step.counterexample.witness:
            writer.add_witness(obligation, step.verdict, step.counterexample.witness, step.counterexample.proofs)
        elif derivation := step.derivation if step.verdict == "proved" else step.contradiction_proof:
            writer.add_proof(obligation, step.verdict, derivation)
    for theorem in results.theorems:
        if theorem.example_at and theorem.example and theorem.example.witness:
            writer.add_witness(theorem.example_at, "consistent", theorem.example.witness, theorem.example.proofs)
    return writer.format_text(results.only)


def verify_file(
    path: str | Path, sources: Sequence[str | Path] = (), timeout: float = REPLAY_TIMEOUT_SECONDS
) -> Verification:
    """Returns the result of replaying the certificate at `path`, and of comparing its statements with `sources`.

    `timeout` is the CPU time for each record. Raises `DamagedCertificate`, OSError if the file cannot be read, and
    ValueError if a source has an input error.
    """
    with open(path, "rb") as file:
        content = file.read(MAX_CERTIFICATE_BYTES + 1)
    return verify_certificate(content, _read_modules(sources) if sources else {}, timeout)


def _read_modules(paths: Sequence[str | Path]) -> dict[str, Module]:
    """Returns the module of each file under `paths`. Raises ValueError at the first input error."""
    modules = {}
    # A `run` statement only directs the search, so it is not part of a certificate.
    for item in SourceReader(load_standard_library(), validate_runs=False).read_paths(paths):
        if isinstance(item, Problem):
            location = f"{item.file}:{item.line}" if item.line else item.file
            raise ValueError(f"{location}: {item.message}")
        modules[item.path] = item.source.module
    return modules
