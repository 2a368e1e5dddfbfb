"""The Lean types of sorts. Each space and the outcomes have a type parameter, as the scalars do."""

import re
from collections.abc import Iterable, Mapping

from checker.export.lean.shapes import get_parameter_sorts
from checker.kernel.sorts import BOOL, INT, OUTCOME_SORT, REAL, Arrow, Sort, get_carrier_sort, get_spaces

SCALAR_TYPE = "𝕂"
OUTCOME_TYPE = "Ω"
SPACE_TYPE_PATTERN = re.compile(r"𝕍[A-Za-z0-9_]*")
_TYPES = frozendict({REAL: SCALAR_TYPE, INT: "Int", BOOL: "Prop", OUTCOME_SORT: OUTCOME_TYPE})
_SEPARATOR_WORDS = frozendict({" + ": "plus", " - ": "minus", " ": "times", "^": "pow"})


def format_space_type(space: str) -> str:
    """Returns the type parameter of `space`: `𝕍_d_plus_1` for `d + 1`. Distinct spaces have distinct ones."""

    def encode_separator(separator: re.Match[str]) -> str:
        return f"_{_SEPARATOR_WORDS.get(separator[0]) or separator[0].encode().hex()}_"

    return f"𝕍_{re.sub('[^A-Za-z0-9]+', encode_separator, space)}" if space else "𝕍"


def format_type(sort: Sort) -> str:
    """Returns the Lean type of `sort`."""
    if isinstance(sort, Arrow):
        parameter_types = [
            f"({format_type(parameter)})" if isinstance(parameter, Arrow) else format_type(parameter)
            for parameter in get_parameter_sorts(sort)
        ]
        return " → ".join([*parameter_types, format_type(sort.result)])
    match get_spaces(sort):
        case [space]:
            return format_space_type(space)
        case [rows, columns]:
            return " ".join(["Matrix", *map(format_space_type, dict.fromkeys([rows, columns]))])
    return _TYPES[str(get_carrier_sort(sort))]


def select_space_types(identifiers: Iterable[str]) -> list[str]:
    """Returns the type parameters of spaces among `identifiers`, in the order in which a declaration takes them."""
    return sorted(identifier for identifier in identifiers if identifier.startswith("𝕍"))


def select_type_parameters(identifiers: Iterable[str]) -> list[str]:
    """Returns the type parameters of a declaration that uses `identifiers`."""
    used = set(identifiers)
    return [SCALAR_TYPE, *select_space_types(used), *(used & {OUTCOME_TYPE})]


def rename_space_types(text: str, names: Mapping[str, str]) -> str:
    """Returns the generated `text` with the type of each space that is a key of `names` replaced, simultaneously."""
    types = {format_space_type(space): format_space_type(target) for space, target in names.items()}
    return SPACE_TYPE_PATTERN.sub(lambda name: types.get(name[0], name[0]), text)
