"""Decides whether the first row of a table is a header. An ambiguous row is an error, never a guess."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise

from checker.perceptron.cells import is_missing, normalize_cell, quote_cell, quote_cells
from checker.perceptron.numerals import is_numeral
from checker.perceptron.records import DataError, Record, is_comment
from checker.perceptron.row_index import is_counter, is_row_name_column

SAMPLE_SIZE = 200  # the number of leading rows from which the layout is inferred
MIN_DISTINCTIVE_LENGTH = 3  # a shorter run such as 0, 1 is common in real data


def find_header(
    sample: Sequence[Record], first_lines: Sequence[str], has_header: bool | None, label_column: str, positive: str
) -> list[str]:
    """Returns the column names in the first record of `sample`, or an empty list if that record is data.

    `first_lines` are the unparsed lines at the start of the file. `has_header`, `label_column` and `positive` are the
    user's options. If `has_header` is None and the record could be either, raises `DataError`.
    """
    if has_header is False:
        return []
    first_record = sample[0]
    records = [record for record in sample[1:] if not is_comment(record)]
    cells = [cell.strip() for cell in first_record.cells]
    if _has_unlisted_row_names(first_record, records, first_lines):
        cells.insert(0, "")
    if has_header or _is_label_named(cells, label_column):
        return cells
    rows = [[cell.strip() for cell in record.cells] for record in records if len(record.cells) == len(cells)]
    if not rows:
        return [] if any(map(is_numeral, cells)) else cells
    label_index = len(cells) - 1
    if label_column.isdecimal() and 1 <= int(label_column) <= len(cells):
        label_index = int(label_column) - 1
    classifier = _FirstRowClassifier(first_record.line_number, cells, rows, label_index, positive)
    return cells if classifier.is_header() else []


def _is_label_named(cells: Sequence[str], label_column: str) -> bool:
    """Returns whether `label_column` is a name, not a number, and is one of `cells`."""
    if not label_column or label_column.isdecimal():
        return False
    return normalize_cell(label_column) in map(normalize_cell, cells)


def _has_unlisted_row_names(first_record: Record, records: Sequence[Record], first_lines: Sequence[str]) -> bool:
    """Returns whether `records` start with row names for which `first_record` has no cell, as in R's `write.table`.

    Unquoted integers must count the rows: otherwise they may be a feature, and the header may omit the label's name.
    """
    if not records or records[0].field_count != first_record.field_count + 1:
        return False
    if len(records[0].cells) != len(first_record.cells) + 1:
        return False
    names = [record.cells[0].strip() for record in records]
    line_index = records[0].line_number - 1
    is_quoted = line_index < len(first_lines) and first_lines[line_index].startswith('"')
    return is_row_name_column(names) and (is_quoted or is_counter(names) or not any(map(is_numeral, names)))


class _FirstRowClassifier:
    """Compares `cells`, the row at `line_number`, with the `rows` below it, whose labels are at `label_index`."""

    def __init__(
        self, line_number: int, cells: list[str], rows: list[list[str]], label_index: int, positive: str
    ) -> None:
        self._line_number = line_number
        self._cells = cells
        self._rows = rows
        self._has_positive_option = bool(positive)
        self._label = cells[label_index]
        self._feature_cells = {
            index: cell
            for index, cell in enumerate(cells)
            if index != label_index and any(is_numeral(row[index]) for row in rows)
        }
        classes = {normalize_cell(row[label_index]) for row in rows}
        self._is_known_class = normalize_cell(self._label) in classes
        self._has_numeric_classes = all(isinstance(key, Decimal) for key in classes)
        self._has_text_classes = all(isinstance(key, str) for key in classes)
        # The sample of a file that is sorted by class may show a single one.
        may_have_two_classes = len(classes) > 1 or len(rows) > SAMPLE_SIZE // 2
        self._is_extra_class = may_have_two_classes and not self._is_known_class

    def is_header(self) -> bool:
        """Returns True for a header and False for data. Raises `DataError` if the row could be either."""
        features = list(self._feature_cells.values())
        if not features:
            return not any(map(is_numeral, self._cells))
        if self._is_indexed_frame_header():
            return True
        if all(map(is_numeral, features)):
            return self._is_numeric_header(features)
        if self._is_text_header(features):
            return True
        index, cell = next(item for item in self._feature_cells.items() if not is_numeral(item[1]))
        description = quote_cell(cell) if cell else "an empty cell"
        raise DataError(
            f"row {self._line_number}, column {index + 1}: {description} is not a number, so this row may be "
            "a header or a data row with an invalid cell; give --header or --no-header"
        )

    def _is_indexed_frame_header(self) -> bool:
        """Returns whether the row is an empty cell above row names and then numbered columns, as in `,0,1,2`."""
        corner, *names = self._cells
        if corner or not is_row_name_column([row[0] for row in self._rows]):
            return False
        return is_counter(names) or (not self._is_known_class and _is_increasing_integers(names[:-1]))

    def _is_text_header(self, features: list[str]) -> bool:
        """Returns whether the row is clearly a header, given that some of its `features` are not numbers."""
        numerals = [cell for cell in features if is_numeral(cell)]
        names = [cell for cell in features if not is_numeral(cell) and not is_missing(cell)]
        if not names:
            return False
        if numerals:  # such as id, 2019, 2020, label
            return self._is_extra_class and _is_increasing_integers(numerals)
        # The label column's name may equal a class, as y does with the classes y and n.
        return not self._is_known_class or (not is_numeral(self._label) and any(name[0].isalpha() for name in names))

    def _is_numeric_header(self, features: list[str]) -> bool:
        """Returns whether the row is a header, given that all its `features` are numbers, or raises `DataError`."""
        has_numbered_features = is_counter(features)
        is_distinctive = has_numbered_features and len(features) >= MIN_DISTINCTIVE_LENGTH
        if is_counter(self._cells):
            # As data, the row would add a class; more than two classes require --positive.
            if self._has_text_classes or (self._is_extra_class and not self._has_positive_option):
                return True
            is_ambiguous = True
        elif is_missing(self._label):
            is_ambiguous = False
        elif is_numeral(self._label):
            # pandas numbers a label column that it concatenates to the features from 0 again.
            is_ambiguous = has_numbered_features and self._label == "0" and (is_distinctive or self._has_no_integer())
        elif self._is_known_class:
            is_ambiguous = False
        else:  # years or wavelengths may name the columns
            if self._has_numeric_classes and _is_increasing_integers(features):
                return True
            if is_distinctive and self._is_extra_class and (not self._has_positive_option or self._has_no_integer()):
                return True
            is_ambiguous = self._is_extra_class and (self._has_numeric_classes or _is_monotonic(features))
        if is_ambiguous:
            raise DataError(
                f"row {self._line_number} ({quote_cells(self._cells)}) may be a header or a data row; "
                "give --header or --no-header"
            )
        return False

    def _has_no_integer(self) -> bool:
        """Returns whether no feature of the other rows is written as an integer."""
        return not any(row[index].lstrip("+-").isdecimal() for row in self._rows for index in self._feature_cells)


def _is_monotonic(cells: Sequence[str]) -> bool:
    """Returns whether `cells` are two or more increasing numbers, or three or more decreasing ones."""
    return _is_increasing(cells) or (len(cells) >= MIN_DISTINCTIVE_LENGTH and _is_increasing(cells[::-1]))


def _is_increasing(cells: Sequence[str]) -> bool:
    """Returns whether `cells` are two or more strictly increasing numbers."""
    pairs = pairwise(map(normalize_cell, cells))
    return len(cells) > 1 and all(isinstance(a, Decimal) and isinstance(b, Decimal) and a < b for a, b in pairs)


def _is_increasing_integers(cells: Sequence[str]) -> bool:
    return all(cell.isdecimal() for cell in cells) and _is_increasing(cells)
