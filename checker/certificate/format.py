"""Decodes a certificate: every statement, with its evidence. docs/certificates.md defines the format."""

import json
import reprlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from checker.certificate.evidence import JsonObject, decode_field, decode_value
from checker.codec import decode_module, decode_proof
from checker.kernel.errors import KernelError
from checker.kernel.replay import Derivation
from checker.kernel.rules import Proof
from checker.kernel.scopes import Fact, Obligation, generate_obligations
from checker.kernel.statements import Module

FORMAT_NAME = "stepcheck certificate"
VERSION = 3
STRICT_POWERS_VERSION = 1  # it has the same layout, but 0^r is undefined in it unless r is an integer
PROOFS_HEADER = '\n"proofs": [\n'  # one proof per line follows, so that each can be parsed separately


@dataclass(frozen=True)
class ModuleEntry:
    """A module of a certificate. A `checked` one has the certificate's claims; any other has only lemmas."""

    module: Module
    file: str
    checked: bool


class Certificate:
    """The statements and records of a certificate, not yet replayed. Invalid data raises `KernelError`."""

    def __init__(self, data: Any, load_proof_data: Callable[[int], JsonObject] | None = None) -> None:
        """`data` is the parsed JSON. `load_proof_data(index)` replaces its `proofs` table."""
        format_name = data.get("format") if type(data) is dict else None
        if format_name != FORMAT_NAME:
            raise KernelError(f"field `format`: expected {FORMAT_NAME!r}, got {reprlib.repr(format_name)}")
        version = decode_field(data, "version", int)
        if not 1 <= version <= VERSION:
            raise KernelError(f"field `version`: expected 1 to {VERSION}, got {version}")
        self.version: int = version
        self.only: tuple[str, ...] = decode_field(data, "only", [str])
        self.entries: list[ModuleEntry] = []
        for entry in decode_field(data, "modules", [dict]):
            uses = tuple(_get_item(self.entries, index, "uses").module for index in decode_field(entry, "uses", [int]))
            module = decode_module(entry, uses, strict_powers=version == STRICT_POWERS_VERSION)
            self.entries.append(ModuleEntry(module, entry["file"], decode_field(entry, "checked", bool)))
        self.records: tuple[JsonObject, ...] = decode_field(data, "records", [dict])
        proof_table: tuple[JsonObject, ...] = decode_field(data, "proofs", [dict])
        self.load_proof_data = load_proof_data or (lambda index: _get_item(proof_table, index, "proof"))
        self._proofs: dict[int, Proof] = {}

    @classmethod
    def parse_lazily(cls, text: str) -> Self:
        """Returns the certificate in `text`, which has the writer's layout. Each proof is parsed on first use."""
        head, _, proof_table = text.partition(PROOFS_HEADER)
        proof_lines = proof_table.split("\n")
        return cls(json.loads(head + PROOFS_HEADER + "]}"), lambda index: json.loads(proof_lines[index].rstrip(",")))

    def resolve_obligation(self, reference: Any, field: str = "obligation") -> Obligation:
        """Returns the obligation at `reference`, which is [MODULE, INDEX]. An error names `field`."""
        module_index, obligation_index = decode_value((int, int), reference, f"field `{field}`")
        module = _get_item(self.entries, module_index, field).module
        return _get_item(generate_obligations(module).obligations, obligation_index, field)

    def decode_derivation(self, obligation: Obligation, data: JsonObject) -> Derivation:
        """Returns the derivation in `data` over the facts of `obligation`. The caller checks its conclusion."""
        proof_index = decode_field(data, "proof", int)
        if proof_index not in self._proofs:
            self._proofs[proof_index] = decode_proof(self.load_proof_data(proof_index))
        facts = [_get_item(obligation.facts, index, "facts") for index in decode_field(data, "facts", [int])]
        lemmas = [self._resolve_lemma(obligation, reference) for reference in decode_field(data, "lemmas", [list])]
        return Derivation(self._proofs[proof_index], (*facts, *lemmas))

    def _resolve_lemma(self, obligation: Obligation, reference: Any) -> Fact:
        """Returns the lemma of `obligation` that the obligation at `reference` concludes."""
        cited = self.resolve_obligation(reference, "lemmas")
        for lemma in obligation.lemmas:
            if lemma.dependencies[0] is cited:
                return lemma
        raise KernelError(f"field `lemmas`: obligation {reference} is not in scope as a lemma")


def _get_item[T](items: Sequence[T], index: int, field: str) -> T:
    """Returns `items[index]` for a non-negative `index` that was read from `field`."""
    if index >= len(items):
        raise KernelError(f"field `{field}`: index {index} is out of range (length {len(items)})")
    return items[index]
