"""Replays a certificate, using only the kernel and the evaluator."""

import json
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

from checker.certificate import evidence
from checker.certificate.comparison import match_sources
from checker.certificate.evidence import ConfirmedWitness, JsonObject, decode_field, is_expected_verdict
from checker.certificate.format import Certificate, ModuleEntry
from checker.certificate.limits import REPLAY_TIMEOUT_SECONDS, limit_cpu_time, validate_timeout
from checker.certificate.selection import SCOPE_OVERFLOW_MESSAGE, find_scope_overflow, is_selected
from checker.kernel.errors import KernelError
from checker.kernel.replay import Derivation, ProofRegistry
from checker.kernel.scopes import Obligation, generate_obligations
from checker.kernel.statements import Module

MAX_CERTIFICATE_BYTES = 200 << 20
DECODED_BYTES_PER_SECOND = 1e6  # extends the time limit for decoding a large file


class DamagedCertificate(ValueError):
    """A file that is not a certificate, or whose evidence the kernel or the evaluator rejects."""


@dataclass(frozen=True)
class Finding:
    """A verdict that the evidence supports. Unless it is `certified`, it depends on an oracle leaf."""

    verdict: str
    certified: bool
    counterexample: ConfirmedWitness | None = field(default=None, repr=False)


@dataclass(frozen=True, eq=False)
class Verification:
    """The result of replaying a certificate.

    `claims` has the obligations that the certificate claims, and all those of the sources that it was compared with.
    `examples` meet the assumptions of a step. `oracles` has the solver of each oracle leaf.
    `sources` maps each source path to the entry that has the same statements, or to None.
    """

    entries: tuple[ModuleEntry, ...] = field(repr=False)
    claims: tuple[Obligation, ...] = field(repr=False)
    findings: Mapping[Obligation, Finding] = field(repr=False)
    examples: Mapping[Obligation, ConfirmedWitness] = field(repr=False)
    axioms: tuple[str, ...]
    oracles: tuple[tuple[Obligation, str], ...] = field(repr=False)
    sources: Mapping[str, ModuleEntry | None] = field(repr=False)

    def is_passing(self, claim: Obligation) -> bool:
        """Returns whether `claim` has its expected verdict, and no oracle leaf supports it."""
        finding = self.findings.get(claim)
        return bool(finding and finding.certified and is_expected_verdict(claim, finding.verdict))

    @property
    def passed(self) -> bool:
        return all(self.sources.values()) and all(map(self.is_passing, self.claims))


def verify_certificate(
    content: bytes, sources: Mapping[str, Module] | None = None, timeout: float = REPLAY_TIMEOUT_SECONDS
) -> Verification:
    """Returns the result of replaying the certificate `content`, and of comparing it with `sources` (by path).

    Raises `DamagedCertificate`, also if one record takes more than `timeout` seconds of CPU time.
    """
    validate_timeout(timeout)
    try:
        with limit_cpu_time(timeout + len(content) / DECODED_BYTES_PER_SECOND):
            certificate = _decode_certificate(content)
    except KernelError as error:
        raise DamagedCertificate(str(error)) from error
    replayer = _RecordReplayer(certificate)
    for record_number, record in enumerate(certificate.records, 1):
        try:
            with limit_cpu_time(timeout):
                replayer.replay_record(record)
        except KernelError as error:
            raise DamagedCertificate(f"record {record_number}: {error}") from error
    matched = match_sources(certificate, sources or {})
    claims = [
        obligation
        for entry in certificate.entries
        for obligation in generate_obligations(entry.module).obligations
        if entry in matched.values() or (entry.checked and is_selected(obligation, certificate.only))
    ]
    if not any(claim.is_step for claim in claims):
        raise DamagedCertificate("expected at least one claimed step, got none")
    return Verification(
        entries=tuple(certificate.entries),
        claims=tuple(claims),
        findings=replayer.findings,
        examples=replayer.examples,
        axioms=tuple(sorted(replayer.axioms)),
        oracles=tuple(replayer.oracles),
        sources=matched,
    )


def _decode_certificate(content: bytes) -> Certificate:
    """Returns the certificate in `content`, with its obligations generated. Raises `KernelError` if it is invalid."""
    if len(content) > MAX_CERTIFICATE_BYTES:
        raise KernelError(f"the file is larger than {MAX_CERTIFICATE_BYTES >> 20} MB")
    try:
        data = json.loads(content)
    except ValueError as error:
        raise KernelError(f"invalid JSON: {error}") from error
    certificate = Certificate(data)
    for entry in certificate.entries:
        if find_scope_overflow(entry.module):
            raise KernelError(SCOPE_OVERFLOW_MESSAGE)
        generate_obligations(entry.module)
    return certificate


class _RecordReplayer:
    """Replays the records of `certificate` in order, and collects what they establish."""

    def __init__(self, certificate: Certificate) -> None:
        self._certificate = certificate
        self._ledger = ProofRegistry()
        self.findings: dict[Obligation, Finding] = {}
        self.examples: dict[Obligation, ConfirmedWitness] = {}
        self.axioms: set[str] = set()
        self.oracles: list[tuple[Obligation, str]] = []

    def replay_record(self, record: JsonObject) -> None:
        """Stores the finding or the example of `record`. Raises `KernelError` if its evidence is invalid."""
        obligation = self._certificate.resolve_obligation(record.get("obligation"))
        verdict = decode_field(record, "verdict", str)
        if verdict == "consistent":
            self.examples[obligation] = self._confirm_witness(obligation, evidence.EXAMPLE, record)
        elif obligation in self.findings:
            raise KernelError(f"field `obligation`: expected one verdict for {record['obligation']}, got a second")
        else:
            self.findings[obligation] = self._check_verdict(obligation, verdict, record)

    def _check_verdict(self, obligation: Obligation, verdict: str, record: JsonObject) -> Finding:
        """Returns the finding for `obligation`. Raises `KernelError` unless `record` supports `verdict`."""
        if verdict == "proved":
            return Finding(
                verdict, self._ledger.accept_derivation(obligation, self._decode_derivation(obligation, record))
            )
        if verdict == "vacuous" and obligation.is_step:
            derivation = self._decode_derivation(obligation, record)
            evidence.check_derivation(obligation, evidence.CONTRADICTION, derivation)
            return Finding(verdict, self._ledger.is_certified(derivation))
        counterexample = self._confirm_witness(obligation, evidence.COUNTEREXAMPLE, record)
        if verdict != counterexample.verdict:
            raise KernelError(f"field `verdict`: expected {counterexample.verdict!r}, got {reprlib.repr(verdict)}")
        return Finding(verdict, True, counterexample)

    def _confirm_witness(self, obligation: Obligation, query: str, record: JsonObject) -> ConfirmedWitness:
        """Returns the witness of `record`, which must answer `query` about `obligation` with certified proofs."""
        confirmed = evidence.confirm_witness(obligation, query, record, partial(self._decode_derivation, obligation))
        if not all(map(self._ledger.is_certified, confirmed.proofs)):
            raise KernelError("field `proofs`: expected certified lemmas, got one that depends on an oracle leaf")
        return confirmed

    def _decode_derivation(self, obligation: Obligation, data: JsonObject) -> Derivation:
        """Returns the derivation in `data` for `obligation`, and collects its axioms and oracle leaves."""
        derivation = self._certificate.decode_derivation(obligation, data)
        for rule, name, *_ in self._certificate.load_proof_data(data["proof"])["rules"]:
            if rule == "axiom":
                self.axioms.add(name)
            elif rule == "oracle":
                self.oracles.append((obligation, name))
        return derivation
