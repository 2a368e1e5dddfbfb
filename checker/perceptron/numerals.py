"""Parses decimal numerals: to floats for screening, and to exact integers on demand."""

import re
import unicodedata
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Context, Decimal
from functools import lru_cache

import numpy as np

from checker.perceptron.examples import Row
from checker.perceptron.screening import MAX_MAGNITUDE, Floats

MAX_DECIMAL_PLACES = 100
MAX_EXPONENT = 400
MAX_QUOTED_LENGTH = 40  # of a cell in a message
_MAX_EXPONENT_TEXT_LENGTH = len("e-0400")
# A packed row is one string of cells with this delimiter. It takes a fifth of the memory of separate cells.
_DELIMITER = "|"
_NORMALIZED_ROW = re.compile(r"[-+0-9.eE| ]+")
_EXPONENT = re.compile("[eE][-+]?[0-9]+")
_EXACT_CONTEXT = Context(prec=2 * (MAX_DECIMAL_PLACES + MAX_EXPONENT))
_ASCII_REPLACEMENTS = str.maketrans({"−": "-", "–": "-", "’": " ", "'": " "})
_GROUP_SEPARATORS = {".": ",", ",": "."}  # by decimal mark
_NUMERAL_PATTERNS = {
    mark: re.compile(
        rf"[-+]?(?=[{mark}]?[0-9])([0-9]*|[1-9][0-9]{{0,2}}([ {group}][0-9]{{3}})+)([{mark}][0-9]*)?([eE][-+]?[0-9]+)?"
    )
    for mark, group in _GROUP_SEPARATORS.items()
}


class CellError(Exception):
    """The feature cell at `row_index` and `column_index` is invalid."""

    def __init__(self, row_index: int, column_index: int, message: str) -> None:
        super().__init__(message)
        self.row_index = row_index
        self.column_index = column_index


@lru_cache(maxsize=1 << 16)
def normalize_numeral(cell: str, decimal_mark: str) -> str | None:
    """Returns `cell` in Python's float syntax, or None if it is not a numeral with this `decimal_mark`."""
    text = cell if cell.isascii() else "".join(map(_normalize_width, cell))
    text = text.translate(_ASCII_REPLACEMENTS).strip()
    if not _NUMERAL_PATTERNS[decimal_mark].fullmatch(text):
        return None
    return text.replace(" ", "").replace(_GROUP_SEPARATORS[decimal_mark], "").replace(",", ".")


def _normalize_width(character: str) -> str:
    """Returns the ASCII form of a full-width `character` or a space. Full NFKC would turn 10² into 102."""
    if unicodedata.east_asian_width(character) == "F" or character.isspace():
        return unicodedata.normalize("NFKC", character)
    return character


def is_numeral(cell: str) -> bool:
    return any(normalize_numeral(cell, mark) for mark in _NUMERAL_PATTERNS)


def pack_row(cells: Sequence[str]) -> str:
    """Returns `cells` as one string for `parse_rows`. A delimiter inside a cell is replaced, and stays invalid."""
    packed_row = _DELIMITER.join(cells)
    if packed_row.count(_DELIMITER) < len(cells):
        return packed_row
    return _DELIMITER.join(cell.replace(_DELIMITER, "¦") for cell in cells)


def parse_rows(
    packed_rows: Sequence[str], column_count: int, decimal_mark: str, default_mark: str
) -> tuple[Callable[[int], Row], Floats, int]:
    """Returns a function from a row index to exact numerators, the nearest floats, and the common denominator.

    Each of `packed_rows` has `column_count` cells. An empty `decimal_mark` is inferred from the cells, with
    `default_mark` as the fallback. Raises `CellError` for a cell that is invalid or ambiguous.
    """
    floats = None
    if (decimal_mark or default_mark) == ".":
        floats = _parse_normalized_rows(packed_rows, column_count)
    if floats is None:
        decimal_mark = decimal_mark or _infer_decimal_mark(packed_rows, default_mark)
        packed_rows = [_normalize_row(row, index, decimal_mark) for index, row in enumerate(packed_rows)]
        floats = np.loadtxt(packed_rows, delimiter=_DELIMITER, ndmin=2)
    if not -MAX_MAGNITUDE <= floats.min() <= floats.max() <= MAX_MAGNITUDE:
        row_index, column_index = np.argwhere(abs(floats) > MAX_MAGNITUDE)[0].tolist()
        raise CellError(row_index, column_index, f"the magnitude is above {MAX_MAGNITUDE:.0e}, which is the limit")
    decimal_places = _count_decimal_places(packed_rows)

    def get_row(index: int) -> Row:
        text = packed_rows[index].replace(" ", "").lower()
        if "e" in text:
            return [int(Decimal(cell).scaleb(decimal_places, _EXACT_CONTEXT)) for cell in text.split(_DELIMITER)]
        parts = [cell.partition(".") for cell in text.split(_DELIMITER)]
        return [int(whole + fraction.ljust(decimal_places, "0")) for whole, _, fraction in parts]

    return get_row, floats, 10**decimal_places


def _parse_normalized_rows(packed_rows: Sequence[str], column_count: int) -> Floats | None:
    """The fast path: returns the floats of `packed_rows` if all are in Python's syntax, or else None."""
    if all(map(_NORMALIZED_ROW.fullmatch, packed_rows)):
        with suppress(ValueError), warnings.catch_warnings(action="ignore"):
            floats = np.loadtxt(packed_rows, delimiter=_DELIMITER, ndmin=2)
            return floats if floats.shape == (len(packed_rows), column_count) else None
    return None


def _infer_decimal_mark(packed_rows: Sequence[str], default_mark: str) -> str:
    """Returns the mark of the first cell of `packed_rows` that is a numeral with only one mark, or else a point.

    Raises `CellError` for a cell such as `1,234` if no cell decides. A point in it is accepted given a `default_mark`.
    """
    ambiguity = None
    for row_index, packed_row in enumerate(packed_rows):
        for column_index, cell in enumerate(packed_row.split(_DELIMITER)):
            with_point, with_comma = normalize_numeral(cell, "."), normalize_numeral(cell, ",")
            if bool(with_point) != bool(with_comma):
                return "." if with_point else ","
            if with_point != with_comma and not ambiguity and ("," in cell or not default_mark):
                message = f"{cell!r} is {with_point} or {with_comma}; give --decimal point or --decimal comma"
                ambiguity = CellError(row_index, column_index, message)
    if ambiguity:
        raise ambiguity
    return "."


def _normalize_row(packed_row: str, row_index: int, decimal_mark: str) -> str:
    """Returns `packed_row` in Python's syntax. Raises `CellError` at `row_index` for a cell that is no numeral."""
    cells = packed_row.split(_DELIMITER)
    numerals = [normalize_numeral(cell, decimal_mark) or "" for cell in cells]
    if all(numerals):
        return _DELIMITER.join(numerals)
    column_index = numerals.index("")
    cell = cells[column_index].strip()
    if not cell:
        message = "the cell is empty"
    elif is_numeral(cell):
        message = f"{cell!r} is not a number with the decimal mark {decimal_mark!r} of the other cells"
    else:
        advice = "--label names the column of the labels, and --ignore leaves one out"
        message = f"{cell[:MAX_QUOTED_LENGTH]!r} is not a decimal number ({advice})"
    raise CellError(row_index, column_index, message)


def _count_decimal_places(packed_rows: Sequence[str]) -> int:
    """Returns an n for which 10^n times every number in the normalized `packed_rows` is an integer."""
    text = "\n".join(packed_rows)

    def make_limit_error(offset: int, cause: str) -> CellError:
        row_prefix = text[text.rfind("\n", 0, offset) + 1 : offset]
        return CellError(text.count("\n", 0, offset), row_prefix.count(_DELIMITER), f"{cause}, which is the limit")

    digit_count, offset = 0, 0
    while longer_fraction := re.compile(rf"\.[0-9]{{{digit_count + 1},}}").search(text, offset):
        digit_count, offset = len(longer_fraction[0]) - 1, longer_fraction.end()
        if digit_count > MAX_DECIMAL_PLACES:
            raise make_limit_error(offset, f"the number has more than {MAX_DECIMAL_PLACES} decimal places")
    exponents = {exponent for row in packed_rows if "e" in row or "E" in row for exponent in _EXPONENT.findall(row)}
    for exponent in sorted(exponents):
        if len(exponent) > _MAX_EXPONENT_TEXT_LENGTH or abs(int(exponent[1:])) > MAX_EXPONENT:
            raise make_limit_error(text.index(exponent), f"the exponent is beyond ±{MAX_EXPONENT}")
    return digit_count - min([0, *(int(exponent[1:]) for exponent in exponents)])
