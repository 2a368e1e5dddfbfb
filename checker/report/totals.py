"""Counts the steps, displays and errors of a check, for its summary line."""

from collections import Counter
from collections.abc import Iterable, Sequence

from checker.driver.results import Results, StepResult
from checker.report.phrases import format_count

# The outcome of each category of steps, in the order of the summary. The categories are keys of the JSON report.
CATEGORY_OUTCOMES = frozendict(
    {
        "certified": "passed",
        "uncertified": "unknown",
        "expected": "expected",
        "refuted": "failed",
        "undefined": "failed",
        "vacuous": "failed",
        "conditional": "conditional",
        "unknown": "unknown",
        "unexpected": "failed",
    }
)
_CATEGORY_DESCRIPTIONS = frozendict(uncertified="proved but not certified", unexpected="proved though expected to fail")


def count_categories(steps: Iterable[StepResult]) -> dict[str, int]:
    """Returns the number of `steps` in each category of `CATEGORY_OUTCOMES`. Each step is in exactly one."""
    counts = Counter(map(_get_category, steps))
    return {category: counts[category] for category in CATEGORY_OUTCOMES}


def _get_category(step: StepResult) -> str:
    if step.origin.expect and step.passed:
        return "expected"
    if step.verdict != "proved":
        return step.verdict
    if step.origin.expect:
        return "unexpected"
    return "certified" if step.certified else "uncertified"


def format_category_count(category: str, count: int) -> str:
    """Returns the text for `count` steps of `category`."""
    if category == "expected":
        return format_count(count, "expected failure")
    return f"{count:,} {_CATEGORY_DESCRIPTIONS.get(category, category)}"


def format_step_counts(steps: Sequence[StepResult]) -> str:
    """Returns the number of steps and of side conditions among `steps`, and the count of each category."""
    step_count = sum(step.obligation.is_step for step in steps)
    total = format_count(step_count, "step")
    if side_condition_count := len(steps) - step_count:
        total += f" and {format_count(side_condition_count, 'side condition')}"
    parts = [format_category_count(category, count) for category, count in count_categories(steps).items() if count]
    return f"{total}: {', '.join(parts)}" if parts else total


def _format_display_counts(results: Results) -> str:
    """Returns the display counts of the documents in `results`, or "" if there is no document."""
    totals: Counter[str] = Counter()
    for file in results.files:
        totals.update(file.displays)
    if not totals:
        return ""
    # The counts are of whole documents, of which `--only` checks a part.
    parts = [f"{format_count(totals['checked'], 'display')} {'read' if results.only else 'checked'}"]
    if totals["unread"]:
        parts.append(f"{totals['unread']:,} unread")
    return ", ".join([*parts, f"{totals['skipped']:,} skipped", f"{totals['outside']:,} outside any theorem"])


def format_totals(results: Results) -> str:
    """Returns the counts of the steps, displays, errors and alarms in `results`."""
    parts = [format_step_counts(results.steps), _format_display_counts(results)]
    for problems, noun in ((results.errors, "error"), (results.alarms, "alarm")):
        if problems:
            parts.append(format_count(len(problems), noun))
    return "; ".join(filter(None, parts))


def format_summary(results: Results) -> str:
    """Returns whether the check of `results` passed, followed by its totals."""
    return f"{'passed' if results.passed else 'FAILED'}: {format_totals(results)}"
