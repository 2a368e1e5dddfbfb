"""The comments of displays that were not read as mathematics, which every report format lists."""

from collections.abc import Iterable, Sequence

from checker.driver.results import FileResult
from checker.escapes import escape_control_characters
from checker.report.phrases import format_count, format_location
from checker.syntax.source import Comment


def collect_comments(files: Iterable[FileResult]) -> list[Comment]:
    """Returns the comments of `files` in source order, each once even if several of `files` include it."""
    return list(dict.fromkeys(comment for file in files if file.source for comment in file.source.comments))


def format_comment_heading(comments: Sequence[Comment]) -> str:
    """Returns the heading of a list of `comments`."""
    return f"{format_count(len(comments), 'comment')} not read as mathematics"


def format_comment_location(comment: Comment) -> str:
    """Returns the file, cell and line of `comment`."""
    return format_location(comment.location._replace(column=0))


def format_comment_list(comments: Sequence[Comment]) -> list[str]:
    """Returns a heading and an indented line for each of `comments`, with control characters escaped."""
    lines = [escape_control_characters(f"  {format_comment_location(comment)}: {comment.text}") for comment in comments]
    return [f"{format_comment_heading(comments)}:", *lines]
