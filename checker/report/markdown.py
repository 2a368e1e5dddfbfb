"""GitHub-flavoured Markdown, for a job summary or a comment. All of the user's text is in code spans or fences."""

import re
from collections.abc import Iterable, Iterator, Sequence

from checker.driver.results import Results, StepResult, TheoremResult
from checker.escapes import escape_control_characters
from checker.report.citations import format_citation, select_citable_facts
from checker.report.comments import collect_comments, format_comment_heading, format_comment_location
from checker.report.consistency import describe_consistency
from checker.report.diagnosis import Failure, format_headline, group_failures
from checker.report.outcomes import OUTCOME_MARKERS, format_status, get_marker, get_outcome
from checker.report.phrases import format_location, format_phrase, get_claim
from checker.report.text import format_details
from checker.report.totals import format_step_counts, format_summary
from checker.syntax import show

_STEP_COLUMNS = ("Line", "Label", "Claim", "Verdict", "Engine", "Uses")
MAX_REPORT_BYTES = 1_000_000  # GitHub rejects a job summary of more than 1 MiB
_TRUNCATION_NOTICE = "### Some sections are omitted: stepcheck keeps this format under 1 MiB; the others are complete"


def render_markdown(results: Results) -> str:
    """Returns the Markdown report of `results`, without the sections that would take it past `MAX_REPORT_BYTES`."""
    sections: list[str] = []
    remaining_bytes = MAX_REPORT_BYTES - len(_TRUNCATION_NOTICE) - 2
    is_truncated = False
    for section in _generate_sections(results):
        size = len(section.encode("utf-8", "backslashreplace"))
        if size > remaining_bytes:
            is_truncated = True
        else:
            sections.append(section)
            remaining_bytes -= size
    return "".join([*sections, f"\n{_TRUNCATION_NOTICE}\n" if is_truncated else ""])


def _join_blocks(blocks: Iterable[str]) -> str:
    return "".join(f"\n{block}\n" for block in blocks)


def _generate_sections(results: Results) -> Iterator[str]:
    """Yields the parts of the report that can be omitted separately: errors and failures first, and then theorems."""
    yield f"## stepcheck {format_summary(results)}\n"
    for heading, problems in (("Bugs in stepcheck", results.alarms), ("Errors", results.errors)):
        if problems:
            yield f"\n### {heading}\n\n"
            yield from (f"{_format_list_item(format_location(problem), problem.message)}\n" for problem in problems)
    for failure in group_failures(results.steps):
        yield _join_blocks(_generate_failure_blocks(failure))
    for file in results.files:
        for theorem in file.theorems:
            yield _join_blocks(_generate_theorem_blocks(file.path, theorem))
    if comments := collect_comments(results.files):
        items = "\n".join(_format_list_item(format_comment_location(comment), comment.text) for comment in comments)
        yield _join_blocks([f"<details><summary>{format_comment_heading(comments)}</summary>", items, "</details>"])


def _format_list_item(location: str, text: str) -> str:
    return f"- {format_code_span(location)}: {format_code_span(text)}"


def _generate_failure_blocks(failure: Failure) -> Iterator[str]:
    step = failure.step
    yield f"### {get_marker(step)} {format_code_span(format_location(step.origin))}: {format_status(step)}"
    yield format_code_block(f"{escape_control_characters(format_headline(step))}\n{format_details(step)}")
    if failure.consequences:
        names = [
            f"{format_code_span(format_citation(each.obligation))} ({each.verdict})" for each in failure.consequences
        ]
        yield f"It leads to {', '.join(names)}."


def _generate_theorem_blocks(path: str, theorem: TheoremResult) -> Iterator[str]:
    """Yields the heading of `theorem`, which is in the file at `path`, and a collapsed table of its steps."""
    marker = OUTCOME_MARKERS["passed" if all(step.passed for step in theorem.steps) else "failed"]
    yield f"### {marker} {format_code_span(theorem.name)} in {format_code_span(path)}"
    if theorem.title:
        yield format_code_span(theorem.title)
    yield f"<details><summary>{format_step_counts(theorem.steps)}</summary>"
    yield format_code_span(format_phrase(describe_consistency(theorem)))
    yield format_table(_STEP_COLUMNS, map(_build_step_row, theorem.steps))
    for step in theorem.steps:
        if get_outcome(step) == "expected":
            yield f"{format_code_span(format_citation(step.obligation))} is {format_status(step)}:"
            yield format_code_block(format_details(step))
    yield "</details>"


def _build_step_row(step: StepResult) -> list[str]:
    """Returns the cells of `step` under `_STEP_COLUMNS`."""
    return [
        str(step.line) if step.origin.cell is None else f"cell {step.origin.cell}, {step.line}",
        format_code_span(step.label),
        format_code_span(show(get_claim(step))),
        f"{get_marker(step)} {format_status(step)}",
        step.engine,
        ", ".join(format_code_span(format_citation(fact)) for fact in select_citable_facts(step.uses)),
    ]


def format_table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Returns a table with the header `columns` and the `rows`, whose cells are Markdown."""
    # A parser splits a row at bars before it reads code spans, and then removes the backslash before each bar.
    lines = [columns, ["---"] * len(columns), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def _make_delimiter(text: str, min_length: int) -> str:
    """Returns at least `min_length` backticks, and more than any run of them in `text`."""
    return "`" * max([min_length, *(len(run) + 1 for run in re.findall("`+", text))])


def format_code_span(text: str) -> str:
    """Returns `text` as a code span with control characters escaped, or "" if it is empty."""
    if not text:
        return ""
    delimiter = _make_delimiter(text, 1)
    padding = " " if "`" in text else ""
    return f"{delimiter}{padding}{escape_control_characters(text)}{padding}{delimiter}"


def format_code_block(text: str) -> str:
    """Returns a fenced block of `text`, which must end in a newline."""
    fence = _make_delimiter(text, 3)
    return f"{fence}text\n{text}{fence}"
