"""The index of the theorems that a hint may cite."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from checker.kernel.statements import Block, Claim, Let, Module, Statement, Theorem
from checker.kernel.terms import Term
from checker.theories.extensions import EXTENSIONS, find_extensions

type ExtensionLoader = Callable[[str], Sequence[Module]]  # returns the modules of a library extension, by its name


class TheoremIndex:
    """Theorems by name, which several may share.

    Each is stored with the top-level statements of its file, since it may use their symbols.
    """

    def __init__(self, library: Sequence[Module], load_extension: ExtensionLoader) -> None:
        self._library = tuple(library)
        self._load_extension = load_extension
        self._extensions: dict[str, Sequence[Module]] = {}
        self.bodies_by_name: dict[str, list[Sequence[Statement]]] = {}
        self._modules: set[Module] = set()
        for module in library:
            self.add_module(module)
        self.library_names = set(self.bodies_by_name)

    @property
    def library_modules(self) -> tuple[Module, ...]:
        """The modules of the library, and then those of the extensions that have been added."""
        return (*self._library, *(module for name in EXTENSIONS for module in self._extensions.get(name, ())))

    def add_extensions(self, names: Iterable[str] = EXTENSIONS) -> None:
        """Add the theorems of the library extensions `names`."""
        for name in sorted(set(names) - self._extensions.keys()):
            known_names = set(self.bodies_by_name)
            self._extensions[name] = self._load_extension(name)
            for module in self._extensions[name]:
                self.add_module(module)
            self.library_names |= self.bodies_by_name.keys() - known_names

    def add_extensions_for(self, statements: Sequence[Statement]) -> None:
        """Add the extensions that concern `statements`. The bodies of blocks and theorems are not searched."""
        terms = [statement.hypothesis for statement in statements if isinstance(statement, Block)]
        terms += _iterate_body_terms([statement for statement in statements if not isinstance(statement, Block)])
        self.add_extensions(find_extensions(terms))

    def add_theorem(self, name: str, *bodies: Sequence[Statement]) -> None:
        self.bodies_by_name.setdefault(name, []).extend(bodies)

    def iterate_terms(self, name: str) -> Iterator[Term]:
        """Yield the declared symbols and the formulas of each theorem called `name`."""
        for body in self.bodies_by_name[name]:
            yield from _iterate_body_terms(body)

    def add_module(self, module: Module) -> None:
        """Add the theorems of `module` and of the modules that it uses. Top-level steps form a theorem of its name."""
        if module in self._modules:
            return
        self._modules.add(module)
        for dependency in module.uses:
            self.add_module(dependency)
        top_level = [statement for statement in module.body if not isinstance(statement, Theorem)]
        for statement in module.body:
            if isinstance(statement, Theorem):
                self.add_theorem(statement.name, statement.body, top_level)
        if any(isinstance(statement, Claim | Block) for statement in top_level):
            self.add_theorem(module.name, top_level)


def _iterate_body_terms(body: Sequence[Statement]) -> Iterator[Term]:
    """Yield the declared symbols and the formulas of `body` and of its blocks, but not of its theorems."""
    for statement in body:
        match statement:
            case Theorem():
                continue
            case Block():
                yield from _iterate_body_terms(statement.body)
            case Let():
                yield statement.symbol
            case _:
                yield statement.formula
