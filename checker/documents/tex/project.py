"""The files that a document may load: TeX sources under its project root, and nothing else."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from checker.documents.tex.encodings import find_declared_encoding
from checker.syntax.errors import ReadError, SourceLocation
from checker.syntax.files import DEFAULT_ENCODING, decode_text, read_bytes
from checker.syntax.lexer.tokens import SourceText

GENERATED_SUFFIXES = (".pgf", ".pdf_tex", ".eps_tex", ".pdf_t", ".pstex_t", ".pdftex_t", ".bbl")
TEX_SUFFIXES = (".tex", ".sty", ".cls", ".clo", ".def", ".ltx", ".tikz", ".tikzstyles", *GENERATED_SUFFIXES)
_MAX_NAME_LENGTH = 200
_MAX_SEARCHED_FILES = 200  # in one directory for a main file, or in one preamble for an encoding
_LOAD = re.compile(
    r"\\(?:input|include|subfile|subfileinclude|InputIfFileExists|(?:sub)?(?:import|inputfrom|includefrom))(?![A-Za-z])"
    r"|\\(?:usepackage|documentclass)"
)
_PREAMBLE_LOAD = re.compile(
    rb"(?m)^[^%\r\n]{0,200}?\\(?:documentclass\[([^\]]+)\]\{subfiles\}"
    rb"|(?:input|usepackage|documentclass)(?:\[[^\]]{0,200}\])?\{([^{}]{1,200})\})"
)


def may_load_files(text: str) -> bool:
    """Returns whether the TeX source `text` has a command that can load another file, without scanning it."""
    return _LOAD.search(text) is not None


def is_main_source(text: str) -> bool:
    """Returns whether the TeX source `text` is a main file, with a preamble of its own."""
    return re.search(r"(?m)^[^%\n]*\\documentclass(?!.*subfiles)", text) is not None


class Project:
    """Resolves and reads the files that the document at `path` loads. `pages` holds them, by resolved path."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.sources: dict[Path, SourceText] = {}
        self.encoding = DEFAULT_ENCODING  # of the files that declare none

    @cached_property
    def root(self) -> Path:
        """The document's repository; else the working directory, if it contains the document; else the document's."""
        directory = self.path.absolute().parent.resolve()
        if repository := next((path for path in (directory, *directory.parents) if (path / ".git").exists()), None):
            return repository
        working = Path.cwd().resolve()
        return working if directory.is_relative_to(working) and working != working.parent else directory

    def find_path(self, name: str, suffix: str, caller: str, directories: Sequence[Path] = ()) -> Path | None:
        """Returns the path of the file `name`, with or without `suffix`, or None if there is none.

        The search order is `directories`, the directory of the document, that of the file `caller`, and then the
        directories between the document and the root.
        """
        if not name or len(name) > _MAX_NAME_LENGTH or not name.isprintable():
            return None
        ancestors = [path for path in self.path.absolute().parent.resolve().parents if path.is_relative_to(self.root)]
        for directory in (*directories, self.path.parent, Path(caller).parent, *ancestors):
            for path in (directory / (name + suffix), directory / name):
                if path.is_file() and (suffix == ".tex" or path.suffix == suffix):
                    return path
        return None

    def is_main_file(self, path: Path) -> bool:
        return path.resolve() == self.path.resolve()

    def read_source(self, path: Path) -> SourceText:
        """Returns the text of `path`. Raises ReadError unless it is a readable TeX source under the root."""
        resolved = path.resolve()
        if resolved not in self.sources:
            self.sources[resolved] = SourceText(self._read_text(path), SourceLocation(str(path), 1, 1))
        return self.sources[resolved]

    def _read_bytes(self, path: Path) -> bytes:
        resolved = path.resolve()
        if not resolved.is_relative_to(self.root) or resolved.suffix.lower() not in TEX_SUFFIXES:
            raise ReadError(f"`{path}` is not a TeX source under the project root, {self.root}, so it is not read")
        return read_bytes(path)

    def _read_text(self, path: Path) -> str:
        data = self._read_bytes(path)
        return decode_text(data, path, find_declared_encoding(data) or self.encoding)

    def find_encoding(self, data: bytes) -> str:
        """Returns the encoding that the document `data`, or a local file that its preamble loads, declares."""
        if encoding := find_declared_encoding(data):
            return encoding
        for match in _PREAMBLE_LOAD.findall(data.partition(rb"\begin{document}")[0])[:_MAX_SEARCHED_FILES]:
            name = b"".join(match).decode("ascii", "replace")
            for suffix in (".tex", ".sty", ".cls"):
                with suppress(ReadError):  # the load itself reports it
                    path = self.find_path(name, suffix, str(self.path))
                    if path and (encoding := find_declared_encoding(self._read_bytes(path))):
                        return encoding
        return DEFAULT_ENCODING

    def find_main_file(self) -> str:
        """Returns the relative path of the main file beside or above the document that loads it, or ""."""
        load = re.compile(rf"\\(input|include|subfile)\s*\{{([^{{}}\n]*/)?{re.escape(self.path.stem)}(\.tex)?\}}")
        main_files: dict[str, str] = {}
        for prefix in ("", "../", "../../"):
            for path in sorted((self.path.parent / prefix).glob("*.tex"))[:_MAX_SEARCHED_FILES]:
                with suppress(ReadError):
                    if is_main_source(text := self._read_text(path)):
                        main_files[prefix + path.name] = text
        direct = [name for name, text in main_files.items() if load.search(text)]
        # Prefer the file with the most loads. If none loads the document directly, one may do so indirectly.
        return max(direct or main_files, key=lambda name: main_files[name].count("\\in"), default="")
