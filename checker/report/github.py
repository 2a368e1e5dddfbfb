"""GitHub Actions workflow commands, which annotate the failing lines of a pull request."""

from collections.abc import Iterator

from checker.driver.results import Results
from checker.escapes import escape_log_line
from checker.report.comments import collect_comments, format_comment_list
from checker.report.consistency import describe_consistency, has_warning
from checker.report.diagnosis import format_headline, group_failures
from checker.report.phrases import Location, format_phrase
from checker.report.text import format_details
from checker.report.totals import format_summary
from checker.syntax.errors import SourceLocation
from checker.syntax.source import Comment

_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\n": "%0A"})
_PROPERTY_ESCAPES = str.maketrans({"%": "%25", "\n": "%0A", ":": "%3A", ",": "%2C"})


def render_github(results: Results) -> str:
    """Returns one line for each annotation of `results`, and then the summary."""
    lines = [*_generate_annotations(results), *_generate_comment_notices(results)]
    return "".join(f"{line}\n" for line in [*lines, escape_log_line(f"stepcheck {format_summary(results)}")])


def _generate_annotations(results: Results) -> Iterator[str]:
    """Yields the errors and warnings. GitHub shows only the first few, so failures precede their consequences."""
    for title, problems in (("a bug in stepcheck", results.alarms), ("input error", results.errors)):
        for problem in problems:
            yield format_command("error", problem, title, problem.message)
    failures = group_failures(results.steps)
    consequences = [step for failure in failures for step in failure.consequences]
    for step in [*(failure.step for failure in failures), *consequences]:
        message = f"{escape_log_line(format_headline(step))}\n{format_details(step)}"
        yield format_command("error", step.origin, f"{step.verdict} in {step.theorem}", message)
    for theorem in results.theorems:
        if has_warning(theorem):
            yield format_command("warning", theorem.origin, theorem.name, format_phrase(describe_consistency(theorem)))


def _generate_comment_notices(results: Results) -> Iterator[str]:
    """Yields one notice for each file of `results` that has comments which were not read as mathematics."""
    comments_by_path: dict[str, list[Comment]] = {}
    for comment in collect_comments(results.files):
        comments_by_path.setdefault(comment.location.file, []).append(comment)
    for path, comments in comments_by_path.items():
        first = comments[0].location
        location = first if first.cell is None else SourceLocation(path, 0, 0)
        yield format_command("notice", location, "comments", "\n".join(format_comment_list(comments)))


def format_command(level: str, location: Location, title: str, message: str) -> str:
    """Returns the workflow command `level` that shows `title` and `message` at `location`."""
    properties = {"file": location.file, "line": location.line, "col": location.column, "title": f"stepcheck: {title}"}
    if location.cell is not None:  # the line numbers of a cell are not those of the notebook's file
        properties |= {"line": 0, "col": 0}
        message = f"cell {location.cell}, line {location.line}: {message}"
    fields = [
        f"{key}={escape_log_line(str(value)).translate(_PROPERTY_ESCAPES)}"
        for key, value in properties.items()
        if value
    ]
    text = "\n".join(map(escape_log_line, message.rstrip("\n").split("\n")))
    return f"::{level} {','.join(fields)}::{text.translate(_MESSAGE_ESCAPES)}"
