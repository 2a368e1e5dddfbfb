"""Encodes statements and their evidence as a certificate. The same input gives the same text."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from checker import evaluate
from checker.certificate.evidence import JsonObject
from checker.certificate.format import FORMAT_NAME, PROOFS_HEADER, VERSION
from checker.certificate.selection import iterate_statements
from checker.codec import encode_module, encode_proof
from checker.evaluate import Witness
from checker.kernel.replay import Derivation
from checker.kernel.rules import Proof
from checker.kernel.scopes import Obligation, generate_obligations
from checker.kernel.statements import Module, Statement, Theorem
from checker.version import __version__


class CheckedFile(NamedTuple):
    """A file that the certificate makes claims about. `hashes` has the SHA-256 of each path read for it."""

    module: Module
    path: str
    hashes: Mapping[str, str]


class CertificateWriter:
    """Collects records, each after those that it depends on, and formats the certificate."""

    def __init__(self, files: Sequence[CheckedFile], decided: Iterable[Obligation]) -> None:
        """Includes all of `files` and, of the modules that they use, the theorems with a `decided` obligation."""
        self._files = {file.module: file for file in files}
        self._decided_statements = {obligation.statement for obligation in decided}
        self._modules: list[JsonObject] = []
        self._records: list[JsonObject] = []
        self._proof_indices: dict[Proof, int] = {}
        self._references: dict[Statement, list[int]] = {}  # [MODULE, INDEX] of each statement's obligation
        self._replacements: dict[Module, dict[Module, int]] = {}
        for file in files:
            self._include_module(file.module)

    def add_proof(self, obligation: Obligation, verdict: str, derivation: Derivation) -> None:
        """Adds the record that `derivation` gives `obligation` the `verdict`."""
        self._add_record(obligation, verdict, self._encode_derivation(obligation, derivation))

    def add_witness(self, obligation: Obligation, verdict: str, witness: Witness, proofs: Iterable[Derivation]) -> None:
        """Adds the record that `witness`, with `proofs` of its unevaluated formulas, gives the `verdict`."""
        encoded_proofs = [self._encode_derivation(obligation, derivation) for derivation in proofs]
        self._add_record(obligation, verdict, {"witness": evaluate.encode_witness(witness), "proofs": encoded_proofs})

    def format_text(self, only: Sequence[str]) -> str:
        """Returns the text of the certificate, which claims the steps that the patterns in `only` select."""
        header = {"format": FORMAT_NAME, "version": VERSION, "writer": f"stepcheck {__version__}", "only": only}
        return (
            f"{json.dumps(header).removesuffix('}')},\n"
            f'"modules": [\n{_format_rows(self._modules)}\n],\n'
            f'"records": [\n{_format_rows(self._records)}\n],'
            f"{PROOFS_HEADER}{_format_rows(map(encode_proof, self._proof_indices))}\n]}}\n"
        )

    def _include_module(self, module: Module) -> dict[Module, int]:
        """Returns the written modules that replace `module`, with their indices.

        That is its pruned copy or, if none of its statements is needed, the replacements of the modules that it uses.
        """
        if module not in self._replacements:
            uses = {pruned: index for used in module.uses for pruned, index in self._include_module(used).items()}
            if module in self._files or self._has_decided_statement(module.body):
                index = len(self._modules)
                self._replacements[module] = {self._write_module(module, uses): index}
            else:
                self._replacements[module] = uses
        return self._replacements[module]

    def _write_module(self, module: Module, uses: dict[Module, int]) -> Module:
        """Writes and returns `module` without its unneeded theorems. `uses` has its written imports and indices."""
        file = self._files.get(module)
        body = [
            statement
            for statement in module.body
            if file or not isinstance(statement, Theorem) or self._has_decided_statement(statement.body)
        ]
        pruned = Module(module.name, tuple(body), tuple(uses))
        for obligation in generate_obligations(pruned).obligations:
            self._references[obligation.statement] = [len(self._modules), obligation.index]
        header = {"checked": bool(file), "sha256": dict(file.hashes) if file else {}, "uses": list(uses.values())}
        self._modules.append(header | encode_module(pruned, file.path if file else body[0].origin.file))
        return pruned

    def _has_decided_statement(self, body: Sequence[Statement]) -> bool:
        return not self._decided_statements.isdisjoint(iterate_statements(body))

    def _add_record(self, obligation: Obligation, verdict: str, evidence: JsonObject) -> None:
        self._records.append({"obligation": self._references[obligation.statement], "verdict": verdict, **evidence})

    def _encode_derivation(self, obligation: Obligation, derivation: Derivation) -> JsonObject:
        """Returns `derivation` as references to the proof table, and to the facts and lemmas of `obligation`."""
        facts = [fact for fact in derivation.uses if fact in obligation.facts]
        return {
            "proof": self._proof_indices.setdefault(derivation.proof, len(self._proof_indices)),
            "facts": [obligation.facts.index(fact) for fact in facts],
            "lemmas": [
                self._references[fact.dependencies[0].statement] for fact in derivation.uses if fact not in facts
            ],
        }


def _format_rows(rows: Iterable[JsonObject]) -> str:
    return ",\n".join(json.dumps(row, separators=(",", ":")) for row in rows)
