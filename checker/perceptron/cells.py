"""Compares and quotes the cells that hold column names and labels."""

import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from itertools import islice

from checker.perceptron.numerals import MAX_QUOTED_LENGTH, normalize_numeral

MISSING_VALUES = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "?"})
MAX_EXPONENT_LENGTH = 4
MAX_LISTED_CELLS = 8


@lru_cache(maxsize=1024)
def normalize_cell(cell: str) -> str | Decimal:
    """Returns a key that is equal for all spellings of `cell`: `Yes` and `yes`, or `+1` and `1.0`."""
    numeral = normalize_numeral(cell, ".") or normalize_numeral(cell, ",")
    if numeral and len(numeral.lower().partition("e")[2]) <= MAX_EXPONENT_LENGTH:
        return Decimal(numeral)
    return " ".join(unicodedata.normalize("NFKC", cell).replace("−", "-").casefold().split())


def is_missing(cell: str) -> bool:
    return normalize_cell(cell) in MISSING_VALUES


def quote_cell(cell: str) -> str:
    return repr(cell.strip()[:MAX_QUOTED_LENGTH])


def quote_cells(cells: Iterable[str]) -> str:
    """Returns a comma-separated list of `cells` for a message, truncated after `MAX_LISTED_CELLS`."""
    quoted = [quote_cell(cell) for cell in islice(cells, MAX_LISTED_CELLS + 1)]
    if len(quoted) > MAX_LISTED_CELLS:
        quoted[-1] = "..."
    return ", ".join(quoted)
