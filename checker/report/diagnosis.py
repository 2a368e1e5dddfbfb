"""The content of the diagnostic of a failed step, independent of the report format."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from checker.certificate.description import ValueText
from checker.driver.results import Example, StepResult, Table
from checker.kernel.errors import SizeLimitError
from checker.kernel.normal import expand_term
from checker.kernel.scopes import Fact, Obligation
from checker.kernel.statements import Assume
from checker.kernel.terms import Term
from checker.repair.suggestion import DIFFERENCE, Repair
from checker.report.advice import generate_advice
from checker.report.citations import format_citation, select_citable_facts
from checker.report.consistency import describe_contradiction
from checker.report.explain.normal_form_layout import extract_common_factor, open_conclusion
from checker.report.phrases import (
    Phrase,
    format_count,
    format_phrase,
    format_value,
    join_parts,
    make_phrase,
    mark_phrase_norms,
)
from checker.syntax import show
lazy from checker.report.explain.derivatives import compute_derivatives

MAX_EXACT_LENGTH = 60  # characters of an exact value that is shown next to its decimal approximation


@dataclass(frozen=True)
class Note:
    """A part of a diagnostic. Only one of `lines`, `values` and `tables` is not empty."""

    heading: str
    lines: tuple[Phrase, ...] = ()
    values: Mapping[str, ValueText] = field(default_factory=dict)
    tables: tuple[Table, ...] = ()


@dataclass
class Failure:
    """A failed step, with the failed steps that follow from it."""

    step: StepResult
    consequences: list[StepResult] = field(default_factory=list)


def group_failures(steps: Sequence[StepResult]) -> list[Failure]:
    """Returns the `steps` that do not pass, each grouped under the first failure that it follows from.

    Vacuous steps of one theorem that have the same contradiction form one group.
    """
    failures: list[Failure] = []
    index_by_obligation: dict[Obligation, int] = {}
    index_by_contradiction: dict[tuple[str, frozenset[Fact]], int] = {}
    for step in steps:
        if step.passed:
            continue
        new_index = len(failures)
        candidates = [index_by_obligation.get(cause, new_index) for cause in step.follows_from]
        if step.verdict == "vacuous":
            key = step.theorem, frozenset(step.contradiction)
            candidates.append(index_by_contradiction.setdefault(key, new_index))
        index = index_by_obligation[step.obligation] = min(candidates, default=new_index)
        if index < new_index:
            failures[index].consequences.append(step)
        else:
            failures.append(Failure(step))
    return failures


def format_headline(step: StepResult) -> str:
    """Returns the verdict of `step`, followed by its message."""
    return f"{step.verdict}: {format_message(step)}"


def format_message(step: StepResult) -> str:
    """Returns the sentence that explains the verdict of `step`."""
    subject = _format_subject(step)
    if step.verdict == "undefined" or not step.obligation.is_step:
        subject = f"a side condition of {subject}"
    match step.verdict:
        case "refuted":
            message = f"{subject} is false at values that satisfy every assumption"
        case "undefined":
            message = f"{subject} fails"
        case "vacuous":
            message = f"the assumptions above {subject} contradict each other"
        case "conditional":
            dependencies = format_phrase(join_parts(get_failed_dependencies(step))) or "a step"
            message = f"{subject} depends on {dependencies}, which was not proved"
        case "unknown":
            message = f"{subject} was neither proved nor refuted"
        case "proved" if step.certified:
            message = f"{subject} holds"
        case "proved":
            message = f"{subject} depends on an unverified z3 result, and is not certified"
    if step.origin.expect and not step.passed:
        message += f", but it was expected to be {step.origin.expect}"
    return message


def _format_subject(step: StepResult) -> str:
    """Returns the noun phrase for the statement of `step`, such as `link 2 of step (4)`."""
    if step.obligation.is_step:
        noun = "step"
    else:
        noun = "assumption" if isinstance(step.obligation.statement, Assume) else "hypothesis"
    if not step.label:
        return f"this {noun}"
    return f"link {step.origin.link + 1} of {noun} {step.label}" if step.origin.link else f"{noun} {step.label}"


def get_failed_dependencies(step: StepResult) -> list[Obligation]:
    """Returns the failed steps that `step` follows from, one for each name."""
    return list({format_citation(cause): cause for cause in step.follows_from}.values())


def build_notes(step: StepResult) -> list[Note]:
    """Returns the non-empty notes of the diagnostic of `step`. The first is its formula."""
    notes = [note for note in _generate_notes(step) if note.lines or note.values or note.tables]
    return [
        replace(note, lines=tuple(mark_phrase_norms(line, step.obligation) for line in note.lines)) for note in notes
    ]


def _generate_notes(step: StepResult) -> Iterator[Note]:
    yield _make_note("claim" if step.obligation.is_step else "formula", (step.formula,))
    if example := step.counterexample:
        if step.verdict == "undefined" and example.broken:
            yield _make_note("needs", (example.broken,))
        yield from describe_values(example)
        yield _make_note("sides", *describe_sides(example))
        if step.verdict == "refuted":
            derivatives = compute_derivatives(step.formula)
            yield _make_note("derivative", *(make_phrase(t"{written} = {value}") for written, value in derivatives))
        if difference := compute_difference(step):
            yield _make_note("difference", make_phrase(t"left − right = {difference}"))
        yield Note("run", tables=example.tables)
    if step.verdict == "vacuous":
        yield _make_note("cause", describe_contradiction(step.contradiction))
        facts = select_citable_facts(step.contradiction)
        yield _make_note("where", *(make_phrase(t"{fact} is {fact.formula}") for fact in facts))
    if step.follows_from and step.verdict != "conditional":
        dependencies = join_parts(get_failed_dependencies(step))
        yield _make_note("note", make_phrase(t"it follows from {dependencies}, which was not proved"))
    if step.verdict == "proved" and not step.certified and step.derivation:
        if step.derivation.proof.uses_oracle:
            yield _make_note("note", ("part of its proof is an unverified z3 result; a smaller step may be certified",))
        else:
            yield _make_note("note", ("its own proof was replayed, but it uses a step that is not certified",))
    if step.verdict == "unknown":
        yield _make_note("tried", *((method,) for method in step.tried))
    if step.note:
        yield _make_note("note", (step.note,))
    if step.near_miss and not step.counterexample:
        yield _make_note(
            "near miss", ("not a counterexample: these values satisfy only the instances that were tried",)
        )
        yield from describe_values(step.near_miss)
        yield _make_note("sides", *describe_sides(step.near_miss))
    yield _make_note("help", *(_describe_repair(repair) for repair in step.repairs if repair.kind != DIFFERENCE))
    if step.verdict == "unknown":
        yield _make_note("help", *generate_advice(step))


def describe_values(example: Example) -> tuple[Note, Note]:
    """Returns the values of `example` that are not random, and the table of its outcomes, which may be missing."""
    values = {name: value for name, value in example.values.items() if name not in example.outcome_rows}
    tables = []
    if rows := tuple((name, *row) for name, row in example.outcome_rows.items()):
        outcomes = list(map(str, range(1, len(rows[0]))))
        tables.append(
            Table(f"a probability space with {format_count(len(outcomes), 'outcome')}", ("outcome", *outcomes), rows)
        )
    return Note("values", values=values), Note("outcomes", tables=tuple(tables))


def _make_note(heading: str, *lines: Phrase) -> Note:
    return Note(heading, lines)


def describe_sides(example: Example) -> Iterator[Phrase]:
    """Yields each side of `example` with its exact and its approximate value, unless the side is that literal."""
    for (side, value), decimal in zip(example.sides, example.decimals, strict=True):
        exact = format_value(value)
        text = ""
        if exact != show(side, "ascii") and not (decimal and len(exact) > MAX_EXACT_LENGTH):
            text += f" = {exact}"
        if decimal:
            text += f" ≈ {decimal}"
        if text:
            yield side, text.replace("-", "−")


def compute_difference(step: StepResult) -> Term | None:
    """Returns left minus right if `step` is a refuted identity, some terms cancel and the rest is short; or None."""
    if step.verdict != "refuted" or not (difference := _subtract_sides(step)):
        return None
    return difference if len(show(difference)) <= max(MAX_EXACT_LENGTH, len(show(step.formula))) else None


def _subtract_sides(step: StepResult) -> Term | None:
    """Returns the factored difference of the sides of `step`, or None unless it is an equality in which some cancel."""
    if proved_equation := next((repair.claim for repair in step.repairs if repair.kind == DIFFERENCE), None):
        _, difference = open_conclusion(proved_equation).args
        return extract_common_factor(difference)
    identity = open_conclusion(step.formula)
    if identity.op != "eq":
        return None
    left, right = identity.args
    try:
        return None if expand_term(left).keys().isdisjoint(expand_term(right)) else extract_common_factor(left - right)
    except SizeLimitError:
        return None


def _describe_repair(repair: Repair) -> Phrase:
    if repair.assumption:
        return make_phrase(t"it is proved if you also assume {repair.assumption}")
    return make_phrase(t"with {repair.kind} it is proved: {repair.claim}")
