"""The JSON report. Within a `VERSION`, keys are only ever added."""

import json
from collections.abc import Iterable
from typing import Any

from checker.driver.results import Example, FileResult, Results, StepResult, TheoremResult
from checker.kernel.scopes import Fact
from checker.kernel.terms import Term
from checker.repair.suggestion import DIFFERENCE
from checker.report.citations import format_citation, select_citable_facts
from checker.report.comments import collect_comments
from checker.report.diagnosis import compute_difference, format_headline, get_failed_dependencies
from checker.report.phrases import get_claim
from checker.report.totals import count_categories
from checker.syntax import show
lazy from checker.report.explain.derivatives import compute_derivatives

VERSION = 1
_SECONDS_DIGITS = 4


def render_json(results: Results) -> str:
    """Returns the JSON report of `results`."""
    seconds = round(results.seconds, _SECONDS_DIGITS)
    report = {
        "version": VERSION,
        "passed": results.passed,
        "summary": {"steps": len(results.steps), **count_categories(results.steps), "seconds": seconds},
        "steps": [_encode_step(step) for step in results.steps],
        "errors": [error.to_json() for error in results.errors],
        "alarms": [alarm.to_json() for alarm in results.alarms],
        "theorems": [_encode_theorem(file, theorem) for file in results.files for theorem in file.theorems],
        "files": [_encode_file(file) for file in results.files],
    }
    return json.dumps(report, indent=1) + "\n"


def _encode_file(file: FileResult) -> dict[str, Any]:
    comments = [
        {"file": location.file, "line": location.line, "column": location.column, "cell": location.cell, "text": text}
        for location, text in collect_comments([file])
    ]
    return {
        "file": file.path,
        "sha256": dict(file.hashes),
        "displays": dict(file.displays) or None,
        "comments": comments,
    }


def _encode_step(step: StepResult) -> dict[str, Any]:
    """Returns the entry of `steps` for `step`, with its diagnostic unless it is proved and passes."""
    entry = {
        "file": step.file,
        "theorem": step.theorem,
        "label": step.label,
        "line": step.line,
        "column": step.origin.column,
        "cell": step.origin.cell,
        "kind": _get_step_kind(step),
        "claim": show(get_claim(step)),
        "verdict": step.verdict,
        "expect": step.origin.expect or None,
        "passed": step.passed,
        "certified": step.certified,
        "engine": step.engine,
        "uses": _encode_facts(step.uses),
        "seconds": round(step.seconds, _SECONDS_DIGITS),
        "cached": step.cached,
        "counterexample": _encode_values(step.counterexample),
    }
    return entry if step.verdict == "proved" and step.passed else entry | _encode_diagnostic(step)


def _get_step_kind(step: StepResult) -> str:
    if step.shown:
        return "show"
    return "step" if step.obligation.is_step else "side condition"


def _encode_diagnostic(step: StepResult) -> dict[str, Any]:
    """Returns the additional keys of a `step` that is not proved or does not pass."""
    example = step.counterexample or Example({})
    derivatives = compute_derivatives(step.formula) if step.verdict == "refuted" else []
    return {
        "message": format_headline(step),
        "broken": _encode_term(example.broken),
        "sides": [{"term": _encode_term(side), "value": value} for side, value in example.sides],
        "difference": _encode_term(compute_difference(step)),
        "derivatives": [{"term": _encode_term(term), "value": _encode_term(value)} for term, value in derivatives],
        "run": [table.to_json() for table in example.tables],
        "follows_from": [format_citation(dependency) for dependency in get_failed_dependencies(step)],
        "contradiction": _encode_facts(step.contradiction),
        "tried": step.tried,
        "note": step.note,
        "near_miss": _encode_values(step.near_miss),
        "repairs": [
            {"kind": repair.kind, "claim": _encode_term(repair.claim), "assumption": _encode_term(repair.assumption)}
            for repair in step.repairs
            if repair.kind != DIFFERENCE
        ],
    }


def _encode_theorem(file: FileResult, theorem: TheoremResult) -> dict[str, Any]:
    return {
        "file": file.path,
        "name": theorem.name,
        "title": theorem.title,
        "line": theorem.origin.line,
        "assumptions": theorem.consistency,
        "example": _encode_values(theorem.example),
        "empty_ranges": theorem.empty_ranges,
        "unmet_runs": theorem.unmet_runs,
        "contradiction": _encode_facts(theorem.contradiction.uses if theorem.contradiction else ()),
        "unused": _encode_facts(theorem.unused),
    }


def _encode_facts(facts: Iterable[Fact]) -> list[str]:
    return [format_citation(fact) for fact in select_citable_facts(facts)]


def _encode_values(example: Example | None) -> dict[str, Any] | None:
    return dict(example.values) if example else None


def _encode_term(term: Term | None) -> str | None:
    return show(term, "ascii") if term else None
