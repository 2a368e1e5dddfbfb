"""Converts the user's names to Lean identifiers. No character of a name can become Lean syntax."""

import re
from collections.abc import Hashable, Set
from itertools import count

from checker.escapes import escape_control_characters
from checker.export.lean.prelude import DEFINITIONS_FILE, load_declarations, load_keywords
from checker.syntax.lexer.spelling import GREEK_LETTERS
from checker.theories.names import get_base_name, strip_suffix

_LETTERS = "A-Za-zα-κμ-ωΑ-ΟΡΤ-Ωℓ"  # λ, Π and Σ are notation in Lean
_PLAIN_IDENTIFIER = re.compile(rf"[{_LETTERS}][{_LETTERS}0-9_'₀-₉]*")
# The printers emit these, in addition to the prelude's definitions.
_RESERVED_NAMES = (
    "max",
    "min",
    "Int",
    "Nat",
    "True",
    "False",
    "And",
    "Exists",
    "default",
    "Certificate",
    "𝕂",
    "𝕍",
    "Ω",
    "_",
)
_MAX_PRIME_COUNT = 2
_OUTCOME_NAMES = ("#outcome", "#other_outcome")


def make_identifier(name: str) -> str:
    """Returns the unquoted identifier for `name`: `α` for `alpha`, and `grad_f` for `grad f`."""
    name = "ω" if strip_suffix(name) in _OUTCOME_NAMES else get_base_name(name).replace(" ", "_")
    if match := re.match("[A-Za-z]+", name):
        letter, rest = GREEK_LETTERS.get(match[0], ""), name[match.end() :]
        is_compound_word = rest.lstrip("_")[1:].isalpha()
        if re.fullmatch(f"[{_LETTERS}]", letter) and not is_compound_word:
            name = letter + rest
    return re.sub("[«»]", "'", escape_control_characters(name)) or "'"


def quote_identifier(identifier: str) -> str:
    """Returns `identifier`, in «» if it is a keyword or has other characters than Lean allows."""
    is_plain = _PLAIN_IDENTIFIER.fullmatch(identifier) and identifier not in load_keywords()
    return identifier if is_plain else f"«{identifier}»"


class NameScope:
    """Assigns identifiers that are unique in this scope and in `parent`, except that `shadowable` ones are reused."""

    def __init__(self, parent: NameScope | None = None, shadowable: Set[str] = frozenset()) -> None:
        self.assigned: dict[Hashable, str] = {}
        self._taken: set[str] = set() if parent else {*_RESERVED_NAMES, *load_declarations(DEFINITIONS_FILE)}
        self._parent = parent
        self._shadowable = shadowable

    def assign_name(self, key: Hashable, preferred_name: str, use_scope: NameScope | None = None) -> str:
        """Returns the quoted identifier of `key`. A new one is based on `preferred_name`, and free in `use_scope`."""
        if key not in self.assigned:
            base = make_identifier(preferred_name)
            for index in count():
                candidate = base + ("'" * index if index <= _MAX_PRIME_COUNT else f"_{index + 1}")
                if self._is_free(candidate) and not (use_scope and candidate in use_scope._taken):
                    break
            self._taken.add(candidate)
            self.assigned[key] = quote_identifier(candidate)
        return self.assigned[key]

    def _is_free(self, identifier: str) -> bool:
        is_in_parent = self._parent is not None and identifier in self._parent._taken
        return identifier not in self._taken and (not is_in_parent or quote_identifier(identifier) in self._shadowable)
