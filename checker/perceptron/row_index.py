"""Recognises a column that identifies the rows. As a feature it would make any data sorted by class separable."""

import re
from collections.abc import Sequence

import numpy as np

from checker.perceptron.numerals import is_numeral
from checker.perceptron.screening import Floats

# What pandas and readr call the row names of a file that they read without being told of them.
PLACEHOLDER_NAME = re.compile(r"Unnamed: 0(\.\d+)?|\.\.\.1")
_IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[ _.])?(id|idx|index)|row[ _.]?(id|names?|number)?|level_0|no\.?|nr\.?|#)|.*[a-z]I[Dd]"
)
# A column without a name, or with the name that R's `read.csv` gives to row names.
_UNINFORMATIVE_NAMES = ("", "X")
MIN_WARNING_ROWS = 3
MIN_ERROR_ROWS = 5  # in fewer rows a real feature often counts 1, 2, 3


def is_counter(cells: Sequence[str]) -> bool:
    """Returns whether `cells` are two or more consecutive integers that start at 0 or 1."""
    if len(cells) < 2 or cells[0] not in ("0", "1"):
        return False
    return all(cell == str(number) for number, cell in enumerate(cells, int(cells[0])))


def is_row_name_column(cells: Sequence[str]) -> bool:
    """Returns whether `cells` could be row names: they are distinct, and each is a natural number or a text."""
    return len(set(cells)) == len(cells) and all(cell.isdecimal() or not is_numeral(cell) for cell in cells)


def is_probable_index(name: str, values: Floats) -> bool:
    """Returns whether the column with this `name` (empty if it has none) and these `values` is probably an index."""
    if _IDENTIFIER_NAME.fullmatch(name):
        return bool((values == np.rint(values)).all()) and len(np.unique(values)) == len(values)
    return name in _UNINFORMATIVE_NAMES and len(values) >= MIN_ERROR_ROWS and is_possible_index(values)


def is_possible_index(values: Floats) -> bool:
    """Returns whether `values` number the rows from 0 or 1, in any order."""
    first = values.min()
    if len(values) < MIN_WARNING_ROWS or first not in (0, 1):
        return False
    return np.array_equal(np.sort(values), first + np.arange(len(values)))
