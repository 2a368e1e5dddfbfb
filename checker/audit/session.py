"""Audits documents: reads each, decides its links in the worker pool, and collects the findings."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from checker.audit.findings import AuditedDisplay, AuditResults, Citation, Finding
from checker.audit.reading.links import CLAIM_ROLES, Link, Role
from checker.audit.reading.occurrences import Occurrence
from checker.audit.reading.reader import DocumentReading
from checker.audit.search.decision import LinkDecider, Outcome
from checker.audit.search.edits import describe_edit
from checker.audit.search.queries import QueryRunner
from checker.audit.search.structure import find_escaped_index, find_sort_error, find_unbalanced_bracket
from checker.audit.sources import AuditedSource, find_documents, load_source
from checker.documents.tex.tokens import join_tokens
from checker.driver.check import CheckSession, Options, ProgressCallback
from checker.driver.event_loop import Future
from checker.driver.examples import build_example
from checker.driver.results import Problem
from checker.driver.workers.pool import WorkerPool
from checker.syntax.errors import ReadError, SourceLocation
from checker.syntax.files import unsaved_contents

type FindingCallback = Callable[[Finding], None]

MAX_PENDING_LINKS = 64  # that are being searched at once


@dataclass(frozen=True)
class AuditRequest:
    """What an audit adds to the options of the search: the `lines` to check, and the path of a `context` file."""

    lines: range | None = None
    context: Path | None = None


class AuditSession(CheckSession):
    """One audit of any number of documents. `on_finding` gets each finding as soon as it is decided."""

    def __init__(
        self,
        options: Options,
        on_progress: ProgressCallback | None = None,
        pool: WorkerPool | None = None,
        on_finding: FindingCallback | None = None,
    ) -> None:
        super().__init__(options, on_progress=on_progress, pool=pool)
        self._on_finding = on_finding

    def audit_paths(self, paths: Iterable[str | Path], request: AuditRequest) -> AuditResults:
        """Returns the results for the documents under `paths`. Input errors are in its `errors`."""
        start_time = time.perf_counter()
        audited_paths: list[str] = []
        displays: list[AuditedDisplay] = []
        errors: list[Problem] = []
        input_paths: dict[str, str] = {}  # by real path
        for path in find_documents(paths):
            if isinstance(path, Problem):
                errors.append(path)
            elif os.path.realpath(path) not in input_paths:
                try:
                    source = load_source(path, request.context)
                except ReadError as error:
                    errors.append(Problem(**vars(error.to_error(SourceLocation(str(path), 1, 1)))))
                    input_paths[os.path.realpath(path)] = str(path)
                    continue
                audited_paths.append(str(path))
                errors += source.errors
                input_paths |= {os.path.realpath(each): str(each) for each in source.input_paths}
                if not source.has_invalid_context:
                    displays += self.audit_source(source, request.lines)[0]
        seconds = time.perf_counter() - start_time
        return AuditResults(
            tuple(audited_paths), tuple(displays), tuple(dict.fromkeys(errors)), tuple(input_paths.values()), seconds
        )

    def audit_source(
        self, source: AuditedSource, lines: range | None, includes_inline_conclusions: bool = False
    ) -> tuple[list[AuditedDisplay], dict[Link, Outcome]]:
        """Returns the displays of `source` that have a link in `lines`, and the outcome of each claim among them."""
        reading, context = source.reading, self.scheduler.context
        runner = QueryRunner(context, source.document.path, reading.entries)
        decider = LinkDecider(reading, runner, context.loop)

        def is_selected(location: SourceLocation) -> bool:
            return lines is None or location.file == str(source.document.path) and location.line in lines

        links = [link for link in reading.links if link.is_reported and is_selected(link.location)]
        if includes_inline_conclusions:
            links += [link for link in reading.links if link.role is Role.CONCLUSION and not link.is_reported]
        claims = [link for link in links if link.formula and link.role in CLAIM_ROLES]
        findings = {
            link: finding for link in links if link not in claims and (finding := self._report_link(link, None))
        }
        outcomes: dict[Link, Outcome] = {}

        def record_outcome(link: Link, future: Future[Outcome]) -> None:
            outcomes[link] = future.result
            self._decided_step_count += 1
            if finding := self._report_link(link, future.result):
                findings[link] = finding

        self._step_count += len(claims)
        try:
            for count, link in enumerate(claims, 1):
                future = decider.request_outcome(link)
                if future.is_done:
                    record_outcome(link, future)
                else:
                    future.add_done_callback(partial(record_outcome, link, future))
                if count - len(outcomes) >= MAX_PENDING_LINKS:
                    self._run_until(partial(_is_below, outcomes, count - MAX_PENDING_LINKS))
            self._run_until(lambda: len(outcomes) == len(claims))
        finally:
            runner.cache.save_entries(is_partial_run=lines is not None or len(outcomes) < len(claims))
        return list(_collect_displays(reading, links, findings, is_selected)), outcomes

    def _report_link(self, link: Link, outcome: Outcome | None) -> Finding | None:
        """Returns the finding for `link`, which has `outcome` if it is a claim, and passes it to the callback."""
        finding = _make_finding(link, outcome)
        if finding and self._on_finding:
            self._on_finding(finding)
        return finding


def audit_paths(
    paths: Iterable[str | Path],
    options: Options | None = None,
    on_progress: ProgressCallback | None = None,
    pool: WorkerPool | None = None,
    on_finding: FindingCallback | None = None,
    request: AuditRequest | None = None,
) -> AuditResults:
    """Returns the audit of `paths`: documents or directories. Input errors are in its `errors`.

    `on_progress` is called often, and may raise to cancel. `on_finding` gets each finding as soon as it is decided.
    The idle workers of a given `pool` outlive the call.
    """
    with AuditSession(options or Options(), on_progress, pool, on_finding) as session:
        return session.audit_paths(paths, request or AuditRequest())


def audit_text(
    text: str,
    name: str,
    options: Options | None = None,
    on_progress: ProgressCallback | None = None,
    pool: WorkerPool | None = None,
    on_finding: FindingCallback | None = None,
) -> AuditResults:
    """Like `audit_paths`, for the document that has the path `name` and the content `text`."""
    real_path, saved_contents = os.path.realpath(name), dict(unsaved_contents)
    unsaved_contents[real_path] = text.encode(errors="replace")
    try:
        return audit_paths([name], options, on_progress, pool, on_finding)
    finally:
        del unsaved_contents[real_path]
        unsaved_contents.update(saved_contents)


def _is_below(outcomes: dict[Link, Outcome], count: int) -> bool:
    return len(outcomes) > count


def _cite_link(link: Link) -> Citation:
    return Citation(link.location, link.description or link.text, None if link.is_opaque else link.formula)


def _make_finding(link: Link, outcome: Outcome | None) -> Finding | None:
    """Returns the finding for `link`, which has `outcome` if it is a claim, or None if it was not read."""
    location, text, formula = link.location, link.text, None if link.is_opaque else link.formula
    is_continuation = link.previous is not None and link.previous.formula is not None and not link.previous.is_opaque
    if not link.formula or link.is_opaque and outcome and outcome.verdict == "unknown":
        if error := find_unbalanced_bracket(link) or find_sort_error(link):
            return Finding(error[0], "likely_error", text, note=error[1])
        return None
    if not outcome:
        return Finding(location, "premise", text, formula, is_continuation=is_continuation)
    if outcome.verdict == "unknown" and (index := find_escaped_index(link)):
        return Finding(location, "likely_error", text, formula, note=f"the index `{index}` is left outside its sum")
    repair = outcome.repair
    return Finding(
        location,
        outcome.verdict,
        text,
        formula,
        tuple(map(_cite_link, outcome.uses)),
        outcome.assumptions,
        tuple(map(_cite_link, outcome.rests_on)),
        describe_edit(repair.edit, link.tokens, repair.formula) if repair else None,
        build_example(outcome.witness) if outcome.witness else None,
        outcome.note,
        is_continuation,
    )


def _collect_displays(
    reading: DocumentReading,
    links: list[Link],
    findings: dict[Link, Finding],
    is_selected: Callable[[SourceLocation], bool],
) -> Iterator[AuditedDisplay]:
    """Yields each display of `reading` that has one of `links` or `is_selected`, with the `findings` of its links."""
    links_by_occurrence: dict[Occurrence, list[Link]] = defaultdict(list)
    for link in links:
        links_by_occurrence[link.occurrence].append(link)
    for occurrence in reading.occurrences:
        own_links = sorted(links_by_occurrence[occurrence], key=lambda link: link.relation.offset)
        errors = [link.error for link in own_links if link.error and (link not in findings or not link.formula)]
        if occurrence.is_set_apart and occurrence in reading.errors and is_selected(occurrence.location):
            errors.append(reading.errors[occurrence])
        if own_links or errors:
            yield AuditedDisplay(
                occurrence.location,
                occurrence.section.title,
                " ".join(join_tokens(occurrence.formula.tokens).split()),
                tuple(findings[link] for link in own_links if link in findings),
                errors[0].message if errors else "",
            )
