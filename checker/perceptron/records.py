"""Splits a delimited text file into records, and skips its titles and comments."""

import csv
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from checker.perceptron.numerals import is_numeral

# In order of precedence. The comma is late, because it may be the decimal mark in a file with another separator.
SEPARATORS = "\t;|, "
PROGRESS_INTERVAL_LINES = 1000
NOT_UTF8_MESSAGE = "the file is not UTF-8 text; save it as CSV in UTF-8"


class DataError(Exception):
    """A file cannot be read as labelled data. The message gives the location and the cause."""


class Record(NamedTuple):
    """A row that is not blank. `cells` omits trailing empty cells, and `field_count` includes them."""

    line_number: int
    cells: list[str]
    field_count: int


def detect_separator(first_lines: Sequence[str]) -> str:
    """Returns the first of `SEPARATORS` that most of `first_lines` contain outside quotes."""
    lines = [line for line in first_lines if line.strip() and not line.startswith("#")]
    if not lines:
        raise DataError("the file contains no data")
    if any("\0" in line for line in lines):
        raise DataError(NOT_UTF8_MESSAGE)
    unquoted_lines = ["".join(line.strip().split('"')[::2]) for line in lines]
    for separator in SEPARATORS:
        if 2 * sum(separator in line for line in unquoted_lines) > len(lines):
            return separator
    return max(SEPARATORS.replace(" ", ""), key=unquoted_lines[-1].count)


def parse_records(lines: Iterable[str], separator: str, on_progress: Callable[[int], None]) -> Iterator[Record]:
    """Yields the records of `lines`, split at `separator`. Calls `on_progress` periodically with the line number."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line_number = 1
    try:
        for cells in reader:
            field_count = len(cells)
            while cells and not cells[-1].strip():
                cells.pop()
            if cells:
                yield Record(line_number, cells, field_count)
            line_number = reader.line_num + 1
            if line_number % PROGRESS_INTERVAL_LINES == 0:
                on_progress(line_number)
    except csv.Error as error:
        raise DataError(f"row {line_number}: {error}; check for an unclosed quotation mark") from error


def is_comment(record: Record) -> bool:
    """Returns whether `record` starts with `#` and has no number after it, as a row with `#N/A` or `#1` has."""
    return record.cells[0].startswith("#") and not any(map(is_numeral, record.cells[1:]))


def get_modal_width(records: Sequence[Record]) -> int:
    """Returns the most frequent cell count of `records`, ignoring comments. A tie goes to the later record."""
    widths = Counter(len(record.cells) for record in reversed(records) if not is_comment(record))
    return max(widths, key=widths.__getitem__, default=0)


def skip_titles(sample: list[Record], may_have_header: bool) -> list[Record]:
    """Returns `sample` from the first row of its table on.

    If `may_have_header`, every row above a full-width row of names is a title. Otherwise only comments and rows with
    a single text cell are.
    """
    filled_cells = [[cell for cell in record.cells if cell.strip()] for record in sample]
    width = get_modal_width(sample)
    for index, (record, cells) in enumerate(zip(sample, filled_cells, strict=True)):
        if len(record.cells) == width and len(cells) > 1:
            if may_have_header and not any(map(is_numeral, cells)):
                return sample[index:]
            break
    for index, (record, cells) in enumerate(zip(sample, filled_cells, strict=True)):
        if not is_comment(record) and (len(cells) > 1 or is_numeral(cells[0])):
            return sample[index:]
    raise DataError("no row has both a feature and a label, separated by a comma, a semicolon or a tab")
