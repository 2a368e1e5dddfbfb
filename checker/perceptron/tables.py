"""Reads labelled data from a CSV or TSV file."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path

import numpy as np

from checker.perceptron.cells import is_missing, normalize_cell, quote_cell, quote_cells
from checker.perceptron.headers import SAMPLE_SIZE, find_header
from checker.perceptron.numerals import CellError, pack_row, parse_rows
from checker.perceptron.records import (
    NOT_UTF8_MESSAGE,
    DataError,
    Record,
    detect_separator,
    get_modal_width,
    is_comment,
    parse_records,
    skip_titles,
)
from checker.perceptron.row_index import PLACEHOLDER_NAME, is_possible_index, is_probable_index
from checker.perceptron.screening import Floats, ScreenedPoints

MAX_FILE_BYTES = 500_000_000
MAX_FEATURES = 4000


@dataclass(frozen=True)
class TableOptions:
    """The user's options for reading a table. A column is given by name, or by number from 1.

    An empty string or None selects the default, which is inferred from the file.
    """

    label_column: str = ""
    positive_class: str = ""
    ignored_columns: Sequence[str] = ()
    kept_columns: Sequence[str] = ()  # features even if they resemble a row index
    decimal_mark: str = ""
    has_header: bool | None = None


@dataclass(frozen=True)
class Dataset:
    """The points of a table, and how the table was interpreted."""

    points: ScreenedPoints
    line_numbers: list[int]  # of each point
    feature_names: list[str]
    label_name: str
    positive_class: str
    negative_classes: list[str]
    ignored_names: list[str]
    warnings: list[str]


@dataclass(frozen=True)
class _Columns:
    """The role of each column, by index. `header` is empty if the table has none."""

    header: list[str]
    count: int
    label: int
    features: list[int]
    ignored: list[int]
    kept: set[int]

    def get_header_cell(self, index: int) -> str:
        return self.header[index] if self.header else ""

    def get_name(self, index: int) -> str:
        return self.get_header_cell(index) or f"column {index + 1}"

    def format_column(self, index: int) -> str:
        """Returns the number of the column at `index`, with its name if the table has a header."""
        name = f" ({quote_cell(self.header[index])})" if self.header else ""
        return f"column {index + 1}{name}"


def read_dataset(path: Path, options: TableOptions, on_progress: Callable[[int], None] = lambda _: None) -> Dataset:
    """Returns the table at `path`, read with `options`. Raises `DataError` for a file that is invalid or ambiguous.

    `on_progress` is called periodically with the current line number.
    """
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise DataError(f"the file is larger than {MAX_FILE_BYTES // 10**6} MB, which is the limit")
        with path.open(encoding="utf-8-sig") as file:
            first_lines = list(islice(file, SAMPLE_SIZE))
            separator = detect_separator(first_lines)
            records = parse_records(chain(first_lines, file), separator, on_progress)
            sample = skip_titles(list(islice(records, SAMPLE_SIZE)), options.has_header is not False)
            header = find_header(sample, first_lines, options.has_header, options.label_column, options.positive_class)
            if header:
                del sample[0]
            columns = _assign_columns(header, sample, options)
            return _build_dataset(chain(sample, records), columns, separator, options)
    except OSError as error:
        raise DataError(f"cannot read the file: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise DataError(NOT_UTF8_MESSAGE) from error


def _find_column(column: str, header: list[str], column_count: int) -> int:
    """Returns the index of `column`, which is a name in `header` or else a number from 1 to `column_count`."""
    matches = [index for index, name in enumerate(header) if name == column]
    matches = matches or [index for index, name in enumerate(header) if normalize_cell(name) == normalize_cell(column)]
    if len(matches) > 1:
        raise DataError(f"{len(matches)} columns are called {column!r}; give the column number instead")
    if matches:
        return matches[0]
    if column.isdecimal() and 1 <= int(column) <= column_count:
        return int(column) - 1
    if header:
        raise DataError(f"there is no column {column!r}; the columns are {quote_cells(header)}")
    raise DataError(f"there is no column {column!r}; the file has no header, so give 1 to {column_count}")


def _assign_columns(header: list[str], sample: list[Record], options: TableOptions) -> _Columns:
    """Returns the role of each column, from `options`, the `header` and the data records in `sample`."""
    count = len(header) or get_modal_width(sample)
    label = _find_column(options.label_column, header, count) if options.label_column else count - 1
    kept = {_find_column(column, header, count) for column in options.kept_columns}

    def is_ignored_by_default(index: int) -> bool:
        """Returns whether the column at `index` holds the row names of a data frame, or is unnamed and blank."""
        if header and header[index]:
            return PLACEHOLDER_NAME.fullmatch(header[index]) is not None
        if header and index == 0:
            return True
        return not any(index < len(record.cells) and record.cells[index].strip() for record in sample)

    ignored = set(filter(is_ignored_by_default, range(count))) - kept
    ignored |= {_find_column(column, header, count) for column in options.ignored_columns}
    features = [index for index in range(count) if index != label and index not in ignored]
    if not features:
        raise DataError("there is no feature: a row needs at least one number beside its label")
    if len(features) > MAX_FEATURES:
        raise DataError(f"there are {len(features):,} features, and the limit is {MAX_FEATURES:,}")
    return _Columns(header, count, label, features, sorted(ignored - {label}), kept)


def _extract_rows(records: Iterable[Record], columns: _Columns) -> Iterator[tuple[int, str, str]]:
    """Yields the line number, the packed feature cells and the label of each data row in `records`."""
    other_columns = sorted([columns.label, *columns.ignored], reverse=True)
    for record in records:
        if is_comment(record):
            continue
        line_number, cells, _ = record
        if len(cells) > columns.count:
            reference = "the header has" if columns.header else "the other rows have"
            raise DataError(f"row {line_number} has {len(cells)} cells, and {reference} {columns.count}")
        cells += [""] * (columns.count - len(cells))
        label = cells[columns.label].strip()
        if is_missing(label):
            cause = "missing" if label else "empty"
            raise DataError(f"row {line_number}, {columns.format_column(columns.label)}: the label is {cause}")
        for index in other_columns:
            del cells[index]
        yield line_number, pack_row(cells), label


def _build_dataset(records: Iterable[Record], columns: _Columns, separator: str, options: TableOptions) -> Dataset:
    """Returns the data set in `records`, whose `columns` are delimited by `separator`."""
    rows = list(_extract_rows(records, columns))
    if not rows:
        raise DataError("the file has a header and no data")
    line_numbers, packed_rows, labels = zip(*rows, strict=True)
    default_mark = "" if separator == ";" else "."  # semicolons are usual where the decimal mark is a comma
    try:
        get_row, floats, scale = parse_rows(packed_rows, len(columns.features), options.decimal_mark, default_mark)
    except CellError as error:
        column = columns.format_column(columns.features[error.column_index])
        raise DataError(f"row {line_numbers[error.row_index]}, {column}: {error}") from error
    label_name = columns.get_name(columns.label)
    positive_class, negative_classes = _split_classes(labels, options.positive_class, label_name)
    positive_key = normalize_cell(positive_class)
    signs = np.array([1 if normalize_cell(label) == positive_key else -1 for label in labels], dtype=np.int64)
    return Dataset(
        points=ScreenedPoints(get_row, floats, signs, scale),
        line_numbers=list(line_numbers),
        feature_names=[columns.get_name(index) for index in columns.features],
        label_name=label_name,
        positive_class=positive_class,
        negative_classes=negative_classes,
        ignored_names=[columns.get_name(index) for index in columns.ignored],
        warnings=_check_index_columns(columns, floats),
    )


def _check_index_columns(columns: _Columns, floats: Floats) -> list[str]:
    """Returns a warning for each feature in `floats` that may be a row index. Raises `DataError` if one probably is."""
    warnings: list[str] = []
    if len(columns.features) == 1:
        return warnings
    for index, values in zip(columns.features, floats.T, strict=True):
        name = columns.get_header_cell(index)
        if index in columns.kept or not (name or index == columns.features[0]):
            continue
        # A header of numbers takes precedence over column numbers, so a named column is given by its name.
        argument = quote_cell(name) if name else index + 1
        message = (
            f"{columns.format_column(index)} looks like a row index; "
            f"give --ignore {argument} to leave it out, or --keep {argument} to train on it"
        )
        if is_probable_index(name, values):
            raise DataError(message)
        if index == columns.features[0] and is_possible_index(values):
            warnings.append(message)
    return warnings


def _split_classes(labels: Sequence[str], positive_class: str, label_name: str) -> tuple[str, list[str]]:
    """Returns the positive class and the other classes in `labels`, the cells of the column `label_name`.

    If `positive_class` is empty there must be two, and it is the greater number, `+`, or the later in the alphabet.
    """
    classes: dict[str | Decimal, str] = {}
    for label in dict.fromkeys(labels):
        classes.setdefault(normalize_cell(label), label)
    class_list = quote_cells(classes.values())
    if len(classes) == 1:
        raise DataError(f"there is a single class: every label in {label_name!r} is {class_list}")
    if positive_class:
        positive_key = normalize_cell(positive_class)
        if positive_key not in classes:
            raise DataError(f"no label in {label_name!r} is {positive_class!r}; the labels are {class_list}")
    elif len(classes) > 2:
        raise DataError(
            f"{label_name!r} has {len(classes)} labels ({class_list}); "
            "set one against the rest with --positive, or name another column with --label"
        )
    else:
        positive_key = max(classes, key=lambda key: (key == "+", isinstance(key, str), key))
    return classes.pop(positive_key), list(classes.values())
