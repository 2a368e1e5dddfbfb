"""JUnit XML: a suite for each theorem and a case for each step. An expected failure is a case that passes."""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from checker.driver.results import Problem, Results, StepResult, TheoremResult
from checker.escapes import escape_control_characters
from checker.report.citations import format_citation
from checker.report.comments import collect_comments, format_comment_list
from checker.report.diagnosis import format_headline
from checker.report.phrases import format_location
from checker.report.text import format_details

_COUNTED_TAGS = frozendict(tests="testcase", failures="failure", errors="error")  # by attribute


def render_junit(results: Results) -> str:
    """Returns the JUnit XML report of `results`."""
    root = Element("testsuites", name="stepcheck", time=f"{results.seconds:.3f}")
    for file in results.files:
        for theorem in file.theorems:
            _add_theorem_suite(root, file.path, theorem)
        if comments := collect_comments([file]):
            suite = root[-1] if file.theorems else _add_element(root, "testsuite", name=file.path, file=file.path)
            _add_element(suite, "system-out").text = "\n".join(format_comment_list(comments))
    for kind, problems in (("input", results.errors), ("alarm", results.alarms)):
        if problems:
            suite = _add_element(root, "testsuite", name=kind)
            for problem in problems:
                _add_error_case(suite, kind, problem)
    for element in (root, *root):
        for attribute, tag in _COUNTED_TAGS.items():
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, encoding="unicode") + "\n"


def _add_element(parent: Element, tag: str, **attributes: str) -> Element:
    """Returns a new child of `parent`, with the control characters of `attributes` escaped."""
    return SubElement(parent, tag, {key: escape_control_characters(value) for key, value in attributes.items()})


def _add_theorem_suite(root: Element, path: str, theorem: TheoremResult) -> None:
    """Adds the suite of `theorem`, which is in the file at `path`, to `root`."""
    seconds = sum(step.seconds for step in theorem.steps)
    suite = _add_element(root, "testsuite", name=f"{path}::{theorem.name}", file=path, time=f"{seconds:.3f}")
    name_counts: Counter[str] = Counter()
    for step in theorem.steps:
        # CI servers merge cases that have the same name, which the links of a chain do.
        name = format_citation(step.obligation)
        name_counts[name] += 1
        _add_step_case(suite, step, name if name_counts[name] == 1 else f"{name} [{name_counts[name]}]")


def _add_step_case(suite: Element, step: StepResult, name: str) -> None:
    """Adds the case `name` for `step` to `suite`."""
    location = {"classname": suite.attrib["name"], "file": step.file, "line": str(step.line)}
    case = _add_element(suite, "testcase", name=name, **location, time=f"{step.seconds:.3f}")
    if not step.passed:
        failure = _add_element(case, "failure", type=step.verdict, message=format_headline(step))
        failure.text = f"{escape_control_characters(format_location(step.origin))}\n{format_details(step)}"
    elif step.origin.expect:
        _add_element(case, "system-out").text = f"{step.verdict}, as expected\n{format_details(step)}"


def _add_error_case(suite: Element, kind: str, problem: Problem) -> None:
    """Adds a case to `suite` that has `problem` as an error of the type `kind`."""
    location = format_location(problem)
    case = _add_element(suite, "testcase", name=location, classname=kind, file=problem.file, line=str(problem.line))
    _add_element(case, "error", type=kind, message=problem.message).text = escape_control_characters(
        f"{location}: {problem.message}"
    )
