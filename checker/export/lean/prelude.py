"""The Lean declarations that are the same for every proof. An export includes only those that it uses.

In prelude/*.lean a blank line separates declarations, and each block includes its instances and notation.
"""

import re
from collections.abc import Iterable, Set
from functools import cache
from importlib.resources import files

from checker.export.lean.types import OUTCOME_TYPE, SPACE_TYPE_PATTERN, select_space_types, select_type_parameters

# In the order in which a declaration takes them. Each requires `OrderedField 𝕂`.
_SCALAR_CLASSES = ("Floor", "Sqrt", "Exp", "Power", "MeanValue")
_SPACE_CLASSES = ("Coordinates", "RankNullity", "Rayleigh")  # a declaration takes each for all its spaces
_DECLARATION_NAME = re.compile(r"^(?:class|def|abbrev|theorem|structure|inductive) (\w+)(?=\s)", re.MULTILINE)
_DOC_COMMENT = re.compile(r"/--.*?-/")
_IDENTIFIER = re.compile(f"{SPACE_TYPE_PATTERN.pattern}|{OUTCOME_TYPE}|[A-Za-z][A-Za-z0-9_]*")
DEFINITIONS_FILE = "notions.lean"
_THEOREM_FILES = ("ring.lean", "normal.lean", "rules.lean")  # in dependency order


def find_identifiers(text: str) -> set[str]:
    """Returns the identifiers in the Lean `text`, which must contain no name chosen by the user."""
    return set(_IDENTIFIER.findall(text))


def _read_resource(file_name: str) -> str:
    return (files(__package__) / "prelude" / file_name).read_text("utf-8")


@cache
def load_keywords() -> frozenset[str]:
    """Returns the tokens of core Lean that have the form of identifiers."""
    return frozenset(_read_resource("keywords.txt").split())


@cache
def load_declarations(file_name: str) -> dict[str, str]:
    """Returns the block of each declaration in the prelude file `file_name`, by name."""
    blocks = _read_resource(file_name).strip().split("\n\n")
    return {name: block for block in blocks for name in _DECLARATION_NAME.findall(block)}


@cache
def _compute_dependency_closures() -> dict[str, frozenset[str]]:
    """Returns, for each declaration, its own name and those of its transitive dependencies."""
    closures: dict[str, frozenset[str]] = {}
    for file_name in (DEFINITIONS_FILE, *_THEOREM_FILES):
        for name, block in load_declarations(file_name).items():
            identifiers = find_identifiers(_DOC_COMMENT.sub("", block))
            closures[name] = frozenset([name]).union(*(closures.get(identifier, ()) for identifier in identifiers))
    closures[OUTCOME_TYPE] = closures["Probability"]
    return closures


def find_required_declarations(identifiers: Iterable[str]) -> set[str]:
    """Returns the prelude's declarations among `identifiers`, and their transitive dependencies."""
    return set().union(*(_compute_dependency_closures().get(identifier, ()) for identifier in identifiers))


def format_type_parameters(identifiers: Set[str]) -> str:
    """Returns the type parameters of a declaration that uses `identifiers`."""
    return " ".join(select_type_parameters(identifiers))


def format_instance_binders(identifiers: Set[str]) -> list[str]:
    """Returns the instance binders of a declaration that uses `identifiers`."""
    required = find_required_declarations(identifiers)
    spaces = select_space_types(identifiers)
    binders = ["[OrderedField 𝕂]", *(f"[Space 𝕂 {space}]" for space in spaces)]
    binders += [f"[{name} {space}]" for name in _SPACE_CLASSES if name in required for space in spaces]
    if OUTCOME_TYPE in identifiers:
        binders.append(f"[Probability 𝕂 {OUTCOME_TYPE}]")
        binders += [f"[RandomVectors {OUTCOME_TYPE} {space}]" for space in spaces if "RandomVectors" in required]
    return binders + [f"[{name} 𝕂]" for name in _SCALAR_CLASSES if name in required]


def format_theorem_head(name: str, identifiers: Set[str]) -> str:
    """Returns the start of the theorem `name`, with the type and instance binders that `identifiers` require."""
    type_binder = f"({format_type_parameters(identifiers)} : Type)"
    return " ".join(["theorem", name, type_binder, *format_instance_binders(identifiers)])


def select_declarations(identifiers: Iterable[str]) -> tuple[list[str], list[str]]:
    """Returns the texts of the definitions, and those of the theorems, that `identifiers` require."""
    required = find_required_declarations([*identifiers, "OrderedField", "Space"])

    def select_blocks(*file_names: str) -> list[str]:
        blocks = (block for file in file_names for name, block in load_declarations(file).items() if name in required)
        return list(dict.fromkeys(blocks))

    return select_blocks(DEFINITIONS_FILE), select_blocks(*_THEOREM_FILES)
