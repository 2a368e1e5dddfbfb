"""What the declarations in scope say about the names of a display."""

import re
from collections.abc import Container, Sequence

from checker.kernel.errors import KernelError
from checker.kernel.sorts import get_spaces
from checker.syntax.errors import ReadError
from checker.syntax.lexer.spelling import FUNCTION_NAMES
from checker.syntax.lexer.tokens import Token
from checker.syntax.parser.formulas import FormulaParser
from checker.syntax.parser.notions.registry import READERS
from checker.syntax.scope import Scope, ScopeEntry
from checker.theories.probability import is_random

_OPERATOR_WORDS = FUNCTION_NAMES | {"arg", "argmin", "argmax", "dom", "Proj", "E", "T"}
_NOTION_WORDS = frozenset(
    ["Var", "var", "Cov", "cov", "Pr", "Prob", "tr", "Tr", "trace", "Trace", "diag", "Diag", "card"]
)
_FONT = re.compile(r"\\(?:mathbf|vec)\{(.*)\}")


class NameTable:
    """Queries on the names of `scope`.

    `new_words` are runs of letters that the display itself introduces as names, and `bound_names` are the names that
    the `for` clause of its annotation binds.
    """

    def __init__(self, scope: Scope, new_words: Container[str] = (), bound_names: Container[str] = ()) -> None:
        self.scope = scope
        self.new_words = new_words
        self.bound_names = bound_names

    def _get_entry(self, name: str) -> ScopeEntry | None:
        """Returns the declaration of `name`, or of `name` without its bold font."""
        return self.scope.get(name) or self.scope.get(_FONT.sub(r"\1", name))

    def is_word(self, letters: str) -> bool:
        """Returns whether `letters` is one name or part of one, and not a product of single letters."""
        in_scope = any(
            letters in scope.multiletter_words or letters in scope.entries for scope in self.scope.iterate_scopes()
        )
        return in_scope or letters in self.new_words

    def is_name(self, word: str) -> bool:
        """Returns whether `word`, set as text, is a declared name or a built-in function."""
        return word in _OPERATOR_WORDS or word in _NOTION_WORDS or self.is_word(word)

    def is_lexeme(self, letters: str) -> bool:
        """Returns whether `letters` in a formula is one word. A built-in one yields to a product of declared names.

        In a product such as `tr`, the first letter may be the index of a sum, which is not declared.
        """
        return self.is_word(letters) or letters in READERS and not all(map(self.is_declared, letters[1:]))

    def is_declared(self, name: str) -> bool:
        """Returns whether a declaration, a definition or the annotation gives `name` a meaning."""
        return name in self.bound_names or self._get_entry(name) is not None

    def is_random(self, name: str) -> bool:
        """Returns whether `name`, with or without an index, is a random symbol or is defined from one."""
        entry = self._get_entry(name)
        entries = [each for each in (entry, entry and entry.overload) if each]
        return any(each.declared_sort.is_random or is_random(each.term) for each in entries)

    def is_index(self, name: str) -> bool:
        """Returns whether `name` is a declared integer."""
        entry = self._get_entry(name)
        return entry is not None and entry.declared_sort.is_index

    def is_natural(self, name: str) -> bool:
        """Returns whether `name` is a declared `nat`."""
        entry = self._get_entry(name)
        return entry is not None and str(entry.declared_sort) == "nat"

    def is_function(self, name: str) -> bool:
        """Returns whether `name` is a sequence or a function."""
        entry = self._get_entry(name)
        return entry is not None and bool(
            entry.declared_sort.parameters or (entry.overload and entry.overload.declared_sort.parameters)
        )

    def has_coordinates(self, name: str) -> bool:
        """Returns whether the values of `name` are vectors or matrices with dimensions."""
        entry = self._get_entry(name)
        return entry is not None and any(get_spaces(entry.declared_sort.result))

    def is_constrained(self, name: str) -> bool:
        """Returns whether `name` has a fixed meaning: it is defined, or a hypothesis in scope mentions it."""
        if name in self.bound_names:
            return True
        entry = self._get_entry(name)
        if entry is None:
            return False
        return entry.term.op != "symbol" or any(
            entry.term in formula.symbols for formula in self.scope.get_assumptions()
        )

    def find_error(self, tokens: Sequence[Token]) -> ReadError | None:
        """Returns why `tokens` is not a formula over the names in scope, or None if it is one."""
        try:
            parser = FormulaParser(tokens, self.scope)
            parser.parse_proposition(parser.parse_formula, "a condition")
            parser.expect_end()
        except ReadError as error:
            return error
        except KernelError as error:
            return ReadError(str(error))
        return None

    def is_readable(self, tokens: Sequence[Token]) -> bool:
        """Returns whether `tokens` is a formula over the names in scope."""
        return self.find_error(tokens) is None
