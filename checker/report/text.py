"""The report for a terminal: a line for each step, and then a compiler-style diagnostic for each failure."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from unicodedata import combining, east_asian_width

from checker.driver.results import Problem, Results, StepResult, Table, TheoremResult
from checker.escapes import escape_control_characters, escape_log_line
from checker.report.citations import select_citable_facts
from checker.report.comments import collect_comments, format_comment_list
from checker.report.consistency import describe_consistency, has_warning
from checker.report.diagnosis import Failure, Note, build_notes, format_message, get_failed_dependencies, group_failures
from checker.report.outcomes import format_status, get_marker, get_outcome
from checker.report.phrases import (
    Location,
    format_count,
    format_location,
    format_phrase,
    format_value,
    get_claim,
    get_value_separator,
    join_parts,
    truncate_text,
)
from checker.report.totals import format_summary
from checker.syntax import show

_EXCERPT_WIDTH = 110  # characters of a source line on each side of the column, approximately
_VALUES_WIDTH = 90  # values are packed into lines of about this length
_MAX_LABEL_PADDING = 16
_MAX_CLAIM_PADDING = 56
_MAX_CLAIM_LENGTH = 160
_TAB = "    "
_SGR_CODES = frozendict(passed=32, expected=36, failed=31, conditional=33, unknown=33, bold=1, faint=2)


class _Span(NamedTuple):
    """`style` is a key of `_SGR_CODES`, or empty."""

    text: str
    style: str = ""


type _Line = list[_Span]


def render_text(results: Results, colour: bool = False) -> str:
    """Returns the text report of `results`, with ANSI escape sequences if `colour` is true."""
    return _join_lines(_TextWriter(results).format_report(), colour)


def format_diagnostic(results: Results, step: StepResult) -> str:
    """Returns the diagnostic of the failed `step` of `results`: its location, source line and notes."""
    return _join_lines(_TextWriter(results).format_failure(Failure(step)), False)


def format_details(step: StepResult) -> str:
    """Returns only the notes of the diagnostic of `step`, for formats that show the location themselves."""
    return format_notes(build_notes(step), "")


def format_notes(notes: Sequence[Note], indent: str = "  ") -> str:
    """Returns the lines of `notes` after `indent`, aligned after their headings."""
    return _join_lines(_format_notes(notes, indent), False)


def _join_lines(lines: Iterable[_Line], colour: bool) -> str:
    """Returns `lines` as escaped text, with their styles if `colour` is true."""
    if colour:
        return "".join("".join(map(_apply_style, line)).rstrip() + "\n" for line in lines)
    return "".join(escape_log_line("".join(span.text for span in line).rstrip(" ")) + "\n" for line in lines)


def _apply_style(span: _Span) -> str:
    text = escape_log_line(span.text)
    return f"\x1b[{_SGR_CODES[span.style]}m{text}\x1b[0m" if span.style and span.text.strip() else text


class _TextWriter:
    """Formats the parts of the report of `results` that quote source lines."""

    def __init__(self, results: Results) -> None:
        self._results = results
        self._source_texts: dict[tuple[str, int | None], str] = {}  # by path and cell
        self._source_lines: dict[tuple[str, int | None], list[str]] = {}
        for file in results.files:
            self._source_texts |= {(path, None): text for path, text in file.texts.items()}
            if file.source:
                self._source_texts |= file.source.texts

    def format_report(self) -> Iterator[_Line]:
        """Yields the lines of the whole report."""
        results = self._results
        for file in results.files:
            for theorem in file.theorems:
                yield from _format_theorem(file.path, theorem)
                yield []
        if results.theorems:
            yield from _format_comments(results)
        for error in results.errors:
            yield from self._format_problem("error", error)
        if not results.theorems:  # `commands.signatures` requires that the first line of a report is not indented
            yield from _format_comments(results)
        failures = group_failures(results.steps)
        for failure in failures:
            yield from self.format_failure(failure)
            yield []
        for alarm in results.alarms:
            yield from self._format_problem("ALARM, a bug in stepcheck", alarm)
        if results.certificate:
            yield [_Span(f"certificate written to {results.certificate}")]
        if len(failures) > 1 or (failures and failures[0].consequences):
            yield [_Span(f"first fault: {format_location(failures[0].step.origin)}", "bold")]
        yield [
            _Span(format_summary(results), "passed" if results.passed else "failed"),
            _Span(f" ({results.seconds:.2f} s)", "faint"),
        ]

    def _format_problem(self, severity: str, problem: Problem) -> Iterator[_Line]:
        """Yields the diagnostic of `problem`, whose message is preceded by `severity`."""
        first_line, *other_lines = problem.message.split("\n")
        prefix = f"{format_location(problem)}: " if problem.file else ""
        yield [_Span(prefix, "bold"), _Span(f"{severity}: ", "failed"), _Span(first_line, "bold")]
        yield from self._format_excerpt(problem, "failed")
        for line in other_lines:
            yield [_Span(f"  = {line}")]
        yield []

    def format_failure(self, failure: Failure) -> Iterator[_Line]:
        """Yields the diagnostic of `failure`, and a line for each of its consequences."""
        step = failure.step
        style = get_outcome(step)
        yield [
            _Span(f"{format_location(step.origin)}: ", "bold"),
            _Span(step.verdict, style),
            _Span(f": {format_message(step)}", "bold"),
        ]
        yield from self._format_excerpt(step.origin, style)
        yield from _format_notes(build_notes(step), "  ")
        if failure.consequences:
            yield [_Span(f"  it leads to {format_count(len(failure.consequences), 'more failure')}:", "bold")]
            yield from _format_steps(failure.consequences, "    ")

    def _get_source_line(self, location: Location) -> str:
        """Returns the line at `location` without trailing space, or "" if there is none."""
        key = location.file, location.cell
        if key not in self._source_lines:
            self._source_lines[key] = self._source_texts.get(key, "").split("\n")
        lines = self._source_lines[key]
        return lines[location.line - 1].rstrip() if 0 < location.line <= len(lines) else ""

    def _format_excerpt(self, location: Location, style: str) -> Iterator[_Line]:
        """Yields the source line at `location`, and a caret in `style` under its column."""
        if not (line := self._get_source_line(location)):
            return
        index = max(location.column - 1, 0)
        before = "…" + line[index - _EXCERPT_WIDTH // 2 : index] if index > _EXCERPT_WIDTH else line[:index]
        before = before.replace("\t", _TAB)
        after = truncate_text(line[index:], 2 * _EXCERPT_WIDTH - len(before)).replace("\t", _TAB)
        gutter = f"  {location.line} | "
        yield [_Span(gutter, "faint"), _Span(before + after)]
        if location.column:
            relation_length = max(len(after) - len(after.lstrip("<>=!")), 1)
            carets = " " * _measure_width(before) + "^" * relation_length
            yield [_Span("| ".rjust(len(gutter)), "faint"), _Span(carets, style)]


def _format_comments(results: Results) -> Iterator[_Line]:
    """Yields the list of the comments in `results` that were not read as mathematics, if there are any."""
    if comments := collect_comments(results.files):
        for line in format_comment_list(comments):
            yield [_Span(f"  {line}", "faint")]
        yield []


def _format_theorem(path: str, theorem: TheoremResult) -> Iterator[_Line]:
    """Yields the heading of `theorem`, which is in the file at `path`, the state of its assumptions, and its steps."""
    yield [_Span(f"{path}: theorem {theorem.name}", "bold"), _Span(f"  {theorem.title}")]
    if any(fact.kind != "sort" for fact in theorem.assumptions):
        text = format_phrase(describe_consistency(theorem))
        if has_warning(theorem):
            text = f"warning: {text}"
        if all(step.verdict == "proved" for step in theorem.steps) and (unused := select_citable_facts(theorem.unused)):
            text += f"; unused: {format_phrase(join_parts(unused, ', '))}"
        is_consistent = theorem.consistency == "consistent" and not has_warning(theorem)
        yield [_Span(f"  {text}", "faint" if is_consistent else "unknown")]
    yield from _format_steps(theorem.steps, "  ")


def _format_steps(steps: Sequence[StepResult], indent: str) -> Iterator[_Line]:
    """Yields an aligned line for each of `steps`. An expected failure has no diagnostic, so its notes follow it."""
    line_numbers = [str(step.line) if step.origin.cell is None else f"{step.origin.cell}:{step.line}" for step in steps]
    claims = list(map(_format_claim, steps))
    number_width = max(map(len, line_numbers), default=0)
    label_width = min(max((_measure_width(step.label) for step in steps), default=0), _MAX_LABEL_PADDING)
    claim_width = min(max(map(_measure_width, claims), default=0), _MAX_CLAIM_PADDING)
    for step, line_number, claim in zip(steps, line_numbers, claims, strict=True):
        outcome = get_outcome(step)
        yield [
            _Span(f"{indent}{get_marker(step)} ", outcome),
            _Span(f"{line_number:>{number_width}} ", "faint"),
            _Span(f"{_pad_text(step.label, label_width)} {_pad_text(claim, claim_width)}  "),
            _Span(format_status(step), outcome),
            _Span(_format_dependencies(step), "faint"),
        ]
        if outcome == "expected":
            yield from _format_notes(build_notes(step)[1:], indent + " " * (number_width + 3))


def _format_claim(step: StepResult) -> str:
    claim = truncate_text(show(get_claim(step)), _MAX_CLAIM_LENGTH)
    return claim if step.obligation.is_step else f"well defined: {claim}"


def _format_dependencies(step: StepResult) -> str:
    """Returns the text after the status of `step`: its engine and facts, or the failed steps that it follows from."""
    if step.verdict == "proved":
        text = f" ({step.engine})" if step.engine else ""
        if facts := select_citable_facts(step.uses):
            text += f" from {format_phrase(join_parts(facts, ', '))}"
        return text
    if not step.follows_from:
        return ""
    prefix = " on " if step.verdict == "conditional" else "; follows from "
    return prefix + format_phrase(join_parts(get_failed_dependencies(step)))


def _format_notes(notes: Sequence[Note], indent: str) -> Iterator[_Line]:
    """Yields the lines of `notes`, aligned after their headings."""
    heading_width = max((len(f"{note.heading}: ") for note in notes), default=0)
    for note in notes:
        lines = [format_phrase(line) for line in note.lines]
        lines += _pack_values(
            name + get_value_separator(name) + format_value(value) for name, value in note.values.items()
        )
        lines += [row for table in note.tables for row in _format_table(table)]
        for index, line in enumerate(lines):
            heading = "" if index else f"{note.heading}:"
            yield [_Span(indent + heading.ljust(heading_width), "faint"), _Span(line)]


def _pack_values(assignments: Iterable[str]) -> list[str]:
    """Returns `assignments` joined into lines of about `_VALUES_WIDTH` characters."""
    lines: list[str] = []
    for assignment in assignments:
        if lines and len(lines[-1]) + len(assignment) < _VALUES_WIDTH:
            lines[-1] += f";  {assignment}"
        else:
            lines.append(assignment)
    return lines


def _format_table(table: Table) -> Iterator[str]:
    """Yields the title of `table`, and then its aligned header and rows if it has any row."""
    if not table.rows:
        yield table.title
        return
    yield f"{table.title}:"
    rows = [list(table.columns), *([format_value(cell) for cell in row] for row in table.rows)]
    widths = [max(map(_measure_width, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  " + " | ".join(map(_pad_text, row, widths, strict=True))


def _measure_width(text: str) -> int:
    """Returns the number of terminal columns that the escaped `text` occupies."""
    spacing_characters = [character for character in escape_control_characters(text) if not combining(character)]
    return sum(2 if east_asian_width(character) in ("W", "F") else 1 for character in spacing_characters)


def _pad_text(text: str, width: int) -> str:
    return text + " " * (width - _measure_width(text))
