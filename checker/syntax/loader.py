"""Loads proof files, and the files that they `use`."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from checker.kernel.statements import Module
from checker.syntax.builder import Builder
from checker.syntax.errors import Error, ReadError, SourceLocation
from checker.syntax.files import read_text
from checker.syntax.lexer.layout import split_statements
from checker.syntax.lexer.tokens import SourceText
from checker.syntax.limits import MAX_FILE_BYTES, MAX_NESTING
from checker.syntax.scope import ScopeEntry
from checker.syntax.source import Source
from checker.syntax.theorems import ExtensionLoader

DEFINITIONS_PATH = Path(__file__).parent.parent / "library" / "definitions.proof"


@cache
def load_standard_definitions() -> dict[str, ScopeEntry]:
    """Return the library's definitions by name. Every other file sees them. Each holds of a random argument a.s."""
    definitions = Loader()._parse_text(read_text(DEFINITIONS_PATH), DEFINITIONS_PATH, dict).exports
    return {name: entry._replace(nonrandom_parameters=frozenset()) for name, entry in definitions.items()}


class Loader:
    """Reads each file once. Bad input never raises: see `Source.errors`."""

    def __init__(self, library: Sequence[Module] = (), load_extension: ExtensionLoader = lambda _: ()) -> None:
        self.library = tuple(library)
        self._load_extension = load_extension
        self._sources: dict[Path, Source] = {}
        self._load_stack: list[Path] = []

    def load(self, path: str | Path) -> Source:
        """Return the source in the proof file at `path`."""
        path = Path(path)
        try:
            text = read_text(path)
        except ReadError as error:
            return self.make_failed_source(path, error)
        resolved_path = path.resolve()
        if resolved_path not in self._sources:
            self._load_stack.append(resolved_path)
            try:
                self._sources[resolved_path] = self.load_text(text, str(path))
            finally:
                self._load_stack.pop()
        return self._sources[resolved_path]

    def load_text(self, text: str, name: str = "input.proof") -> Source:
        """Return the source in `text`. `name` is the path that it would have; `use` is relative to that."""
        if len(text) > MAX_FILE_BYTES:
            error = ReadError(f"{name} is longer than {MAX_FILE_BYTES:,} characters")
            return self.make_failed_source(Path(name), error)
        text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        return self._parse_text(text, Path(name), load_standard_definitions)

    def create_builder(self, path: Path) -> Builder:
        """Return a builder for the document at `path`, whose `use` statements this loader resolves."""
        return Builder(path, self.library, load_standard_definitions, self._load_dependency, self._load_extension)

    def make_failed_source(self, path: Path, error: ReadError) -> Source:
        """Return an empty source for `path` that reports `error`."""
        return Source(Module(path.stem, (), self.library), path, "", (error.to_error(SourceLocation(str(path), 1, 1)),))

    def _parse_text(self, text: str, path: Path, get_definitions: Callable[[], dict[str, ScopeEntry]]) -> Source:
        """Return the source in `text`, from `path`, in the scope of the definitions that `get_definitions` returns."""
        builder = Builder(path, self.library, get_definitions, self._load_dependency, self._load_extension)
        statements = split_statements(SourceText(text, SourceLocation(str(path), 1, 1)))
        for statement in statements:
            builder.close_blocks(statement.depth)
            builder.read_statement(statement)
        if not statements:
            builder.errors.append(Error(str(path), 1, 1, f"{path.name} holds no step"))
        return builder.build_source(text)

    def _load_dependency(self, path: Path) -> Source:
        """Return the source at `path` for a `use` statement. Raise ReadError if it is missing, cyclic or invalid."""
        if path.suffix.lower() != ".proof" or "\0" in str(path):
            raise ReadError(f"`use` takes a .proof file, not {path.name}")
        if not path.is_file():
            raise ReadError(f"there is no file {path} to use")
        resolved_path = path.resolve()
        if resolved_path in self._load_stack:
            cycle = [*self._load_stack[self._load_stack.index(resolved_path) :], resolved_path]
            raise ReadError(f"the `use` statements form a cycle: {' -> '.join(member.name for member in cycle)}")
        if len(self._load_stack) > MAX_NESTING:
            raise ReadError(f"`use` statements are nested more than {MAX_NESTING} deep")
        source = self.load(path)
        if source.errors:
            raise ReadError(f"{path.name} cannot be used: {source.errors[0]}")
        return source
