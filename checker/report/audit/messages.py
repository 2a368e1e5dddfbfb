"""The words that every format of an audit shares."""

from collections.abc import Iterable, Iterator

from checker.audit.findings import AuditResults, Citation, Finding
from checker.report.diagnosis import Note, describe_sides
from checker.report.phrases import Phrase, format_count, format_phrase, join_parts, join_phrases, make_phrase
from checker.syntax.errors import SourceLocation


def format_line(location: SourceLocation, finding: Finding) -> str:
    """Returns the line of `location`, with its file and its cell unless they are those of `finding`."""
    if location.file != finding.file:
        return f"{location.file}:{location.line}"
    return (
        f"line {location.line}"
        if location.cell == finding.location.cell
        else f"cell {location.cell} line {location.line}"
    )


def format_lines(citations: Iterable[Citation], finding: Finding) -> str:
    """Returns the distinct lines of `citations`, which `finding` has, as in "lines 3 and 7"."""
    lines = list(dict.fromkeys(format_line(citation.location, finding) for citation in citations))
    if len(lines) > 1 and all(line.startswith("line ") for line in lines):
        return f"lines {format_phrase(join_parts(line.removeprefix('line ') for line in lines))}"
    return format_phrase(join_parts(lines))


def describe_conditions(finding: Finding) -> Phrase:
    """Returns what the proof of `finding` needs beyond the document's premises, as in "if η ≤ 1/L"; or nothing."""
    conditions: list[Phrase] = [(assumption,) for assumption in finding.assumptions]
    if finding.rests_on:
        lines = format_lines(finding.rests_on, finding)
        conditions.append((f"{lines} {'hold' if ' and ' in lines else 'holds'}",))
    if finding.note and finding.verdict == "conditional":
        conditions.append((finding.note,))
    return make_phrase(t"if {join_phrases(conditions)}") if conditions else ()


def describe_finding(finding: Finding) -> Phrase:
    """Returns the headline of `finding`, without its verdict."""
    match finding.verdict:
        case "likely_error" if finding.repair:
            return (f"false as written; it holds with {finding.repair.kind}",)
        case "likely_error":
            return (finding.note,)
        case "conditional":
            return make_phrase(t"holds {describe_conditions(finding)}")
        case "proved":
            return (f"follows from {format_lines(finding.uses, finding)}" if finding.uses else "needs no premise",)
        case "premise":
            return ("no claim to check here",)
    return (finding.note or "neither proved nor repaired; context may be missing",)


def generate_notes(finding: Finding) -> Iterator[Note]:
    """Yields the evidence for the likely error `finding`."""
    if repair := finding.repair:
        yield Note("written", ((repair.old,),))
        yield Note("repair", ((repair.new,),))
    else:
        yield Note("written", ((finding.text,),))
    if example := finding.counterexample:
        yield Note("values", values={name: value for name, value in example.values.items() if "horizon" not in name})
        if sides := tuple(describe_sides(example)):
            yield Note("sides", sides)
        if finding.note:
            yield Note("note", ((finding.note,),))
    conditions = describe_conditions(finding)
    if finding.uses or conditions:
        source = f" from {format_lines(finding.uses, finding)}" if finding.uses else ""
        yield Note("note", (make_phrase(t"the repair is certified{source}{', ' if conditions else ''}{conditions}"),))


def format_message(finding: Finding) -> str:
    """Returns the headline of `finding` and, for a likely error, its repair, as plain text."""
    headline = format_phrase(describe_finding(finding))
    return f"{headline}: {finding.repair.new}" if finding.repair else headline


def format_coverage(results: AuditResults) -> str:
    """Returns the one line that counts the displays and the verdicts of `results`."""
    counts, total = results.verdict_counts, len(results.displays)
    verdicts = [f"{counts[verdict]:,} {verdict}" for verdict in ("proved", "conditional", "unknown")]
    return (
        f"{format_count(counts['likely_error'], 'likely error')}, {', '.join(verdicts)}, "
        f"{format_count(counts['premise'], 'premise')}; "
        f"read {total - len(results.unread_displays):,} of {format_count(total, 'display')}"
    )
