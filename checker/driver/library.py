"""The standard library and its extensions, loaded with prebuilt proofs. A proof is parsed and replayed on first use."""

import json
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from itertools import takewhile
from pathlib import Path

from checker.certificate import evidence
from checker.certificate.evidence import JsonObject
from checker.certificate.format import Certificate
from checker.codec import decode_module, encode_module
from checker.kernel.replay import Derivation
from checker.kernel.scopes import Obligation, generate_obligations
from checker.kernel.statements import Module
from checker.theories.extensions import EXTENSIONS

LIBRARY_DIRECTORY = Path(__file__).parent.parent / "library"
LIBRARY_CERTIFICATE_PATH = LIBRARY_DIRECTORY / "certificate.json"
# In the directory of an extension: a line with its modules, and then a line with the proof of each obligation.
EXTENSION_FILE_NAME = "proofs.jsonl"


class Library:
    """The modules of `certificate`, and on demand those of the `extensions`. Without arguments it is empty."""

    def __init__(self, certificate: Certificate | None = None, extensions: Sequence[str] = ()) -> None:
        self._certificate = certificate
        self.modules: tuple[Module, ...] = tuple(entry.module for entry in certificate.entries) if certificate else ()
        self._extension_names = tuple(extensions)
        self._extensions: dict[str, tuple[Module, ...]] = {}
        self._proof_lines: dict[Module, list[str]] = {}  # of each loaded module of an extension

    def select_extensions(self, extensions: Sequence[str]) -> Library:
        """Returns the library that has the same certificate, and only these `extensions`."""
        return Library(self._certificate, extensions)

    def load_extension(self, name: str) -> tuple[Module, ...]:
        """Returns the modules of the extension `name`, or none if this library does not have it."""
        if name not in self._extensions:
            path = LIBRARY_DIRECTORY / name / EXTENSION_FILE_NAME
            is_available = name in self._extension_names and path.is_file()
            self._extensions[name] = self._parse_extension(path.read_text("ascii")) if is_available else ()
        return self._extensions[name]

    def _parse_extension(self, text: str) -> tuple[Module, ...]:
        """Returns the modules in `text`, which `format_extension` wrote, and keeps the lines of their proofs."""
        header, *lines = text.splitlines()
        modules: list[Module] = []
        for entry in json.loads(header):
            extension_modules = [module for name in entry["extensions"] for module in self.load_extension(name)]
            uses = (*self.modules, *extension_modules, *(modules[index] for index in entry["uses"]))
            modules.append(decode_module(entry, uses))
            self._proof_lines[modules[-1]], lines = lines[: entry["proof_count"]], lines[entry["proof_count"] :]
        return tuple(modules)

    def format_extension(self, modules: Sequence[Module], derivations: Mapping[Obligation, Derivation]) -> str:
        """Returns the file of the extension that has `modules`, each after those that it uses, and `derivations`."""
        entries, proofs = [], []
        for module in modules:
            obligations = generate_obligations(module).obligations
            header = {
                "extensions": [name for name in EXTENSIONS if set(self._extensions.get(name, ())) & set(module.uses)],
                "uses": [modules.index(used) for used in module.uses if used in modules],
                "proof_count": len(obligations),
            }
            entries.append(header | encode_module(module, module.body[0].origin.file if module.body else ""))
            proofs += [
                evidence.encode_derivation(derivations[each], evidence.get_available_facts(each), "library")
                for each in obligations
            ]
        return "".join(f"{json.dumps(row, separators=(',', ':'))}\n" for row in [entries, *proofs])

    def count_lemmas(self, obligation: Obligation) -> int:
        """Returns the number of library lemmas of `obligation`, which are its first lemmas."""
        return _count_lemmas(tuple(takewhile(self._has_module, obligation.module.uses)))

    def _has_module(self, module: Module) -> bool:
        return module in self._proof_lines or module in self.modules

    @cached_property
    def _proof_records(self) -> dict[tuple[Module, int], JsonObject]:
        """The `proved` records, by module and obligation index."""
        records = {}
        for record in self._certificate.records if self._certificate else ():
            module_index, obligation_index = record["obligation"]
            if record["verdict"] == "proved":
                records[self.modules[module_index], obligation_index] = record
        return records

    def load_derivation(self, lemma: Obligation) -> Derivation | None:
        """Returns the recorded derivation of `lemma`, or None. Raises `KernelError` if it is invalid."""
        if lemma.module in self._proof_lines:
            data = json.loads(self._proof_lines[lemma.module][lemma.index])
            return evidence.decode_derivation(data, evidence.get_available_facts(lemma))
        record = self._proof_records.get((lemma.module, lemma.index))
        return self._certificate.decode_derivation(lemma, record) if self._certificate and record else None


@cache
def _count_lemmas(modules: tuple[Module, ...]) -> int:
    return len(generate_obligations(Module("", (), modules)).lemmas)


@cache
def load_standard_library() -> Library:
    return Library(Certificate.parse_lazily(LIBRARY_CERTIFICATE_PATH.read_text("ascii")), EXTENSIONS)
