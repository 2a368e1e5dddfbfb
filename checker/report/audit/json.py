"""The JSON report of an audit. It has the keys of that of `check` wherever they apply."""

import json
from typing import Any

from checker.audit.findings import AuditResults, Citation, Finding, SourceRepair
from checker.report.audit.messages import describe_finding, format_line
from checker.report.json import VERSION
from checker.report.phrases import format_phrase
from checker.syntax import show
from checker.syntax.errors import SourceLocation

_SECONDS_DIGITS = 4


def render_json(results: AuditResults) -> str:
    """Returns the JSON report of `results`."""
    counts, unread = results.verdict_counts, results.unread_displays
    seconds = round(results.seconds, _SECONDS_DIGITS)
    report = {
        "version": VERSION,
        "passed": results.passed,
        "summary": {"steps": len(results.steps), "certified": counts["proved"]} | counts | {"seconds": seconds},
        "steps": [_encode_finding(finding) for finding in results.steps],
        "errors": [error.to_json() for error in results.errors],
        "displays": {
            "total": len(results.displays),
            "read": len(results.displays) - len(unread),
            "unread": [_encode_location(display.location) | {"reason": display.reason} for display in unread],
        },
        "files": [{"file": path} for path in results.paths],
    }
    return json.dumps(report, indent=1) + "\n"


def _encode_location(location: SourceLocation) -> dict[str, Any]:
    return location._asdict()


def _encode_finding(finding: Finding) -> dict[str, Any]:
    example = finding.counterexample
    return _encode_location(finding.location) | {
        "claim": show(finding.formula) if finding.formula else finding.text,
        "text": finding.text,
        "verdict": finding.verdict,
        "passed": finding.verdict != "likely_error",
        "certified": finding.verdict == "proved",
        "message": format_phrase(describe_finding(finding)),
        "uses": _encode_lines(finding.uses, finding),
        "premises": [_encode_location(item.location) | {"text": item.text} for item in finding.uses],
        "assumptions": [show(assumption, "ascii") for assumption in finding.assumptions],
        "follows_from": _encode_lines(finding.rests_on, finding),
        "counterexample": dict(example.values) if example else None,
        "sides": [{"term": show(side, "ascii"), "value": value} for side, value in example.sides] if example else [],
        "repair": _encode_repair(finding.repair) if finding.repair else None,
        "note": finding.note,
    }


def _encode_lines(citations: tuple[Citation, ...], finding: Finding) -> list[str]:
    return list(dict.fromkeys(format_line(citation.location, finding) for citation in citations))


def _encode_repair(repair: SourceRepair) -> dict[str, Any]:
    edit = repair.location and _encode_location(repair.location) | {
        "removed": repair.removed,
        "inserted": repair.inserted,
    }
    return {
        "kind": repair.kind,
        "claim": show(repair.formula, "ascii"),
        "old": repair.old,
        "new": repair.new,
        "edit": edit,
    }
