"""Classifies a step by its verdict, its `expect` and whether it is certified."""

from checker.driver.results import StepResult

# Each outcome has a marker, so that colour is never the only distinction.
OUTCOME_MARKERS = frozendict(passed="✓", expected="◇", failed="✗", conditional="↳", unknown="?")


def get_outcome(step: StepResult) -> str:
    """Returns the key of `OUTCOME_MARKERS` for `step`."""
    if step.passed:
        return "expected" if step.origin.expect else "passed"
    return step.verdict if step.verdict in OUTCOME_MARKERS else "failed"


def get_marker(step: StepResult) -> str:
    """Returns the marker of the outcome of `step`."""
    return OUTCOME_MARKERS[get_outcome(step)]


def format_status(step: StepResult) -> str:
    """Returns the verdict of `step`, with whether it is certified and whether it was expected."""
    text: str = step.verdict
    if step.certified:
        text = "certified"
    elif step.verdict == "proved":
        text = "proved, not certified"
    if not step.origin.expect:
        return text
    return f"{text}, as expected" if step.passed else f"{text}, but expected {step.origin.expect}"
