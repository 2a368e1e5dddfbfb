"""The HTML report: one self-contained page, which has no script and loads no resource."""

import platform
import shlex
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version

from jinja2 import Environment, PackageLoader, StrictUndefined

from checker.driver.results import Results
from checker.escapes import escape_control_characters
from checker.report.citations import format_citation, select_citable_facts
from checker.report.comments import collect_comments, format_comment_heading, format_comment_location
from checker.report.consistency import describe_consistency, has_warning
from checker.report.diagnosis import build_notes, describe_values, format_headline, format_message, group_failures
from checker.report.explain.explanation import explain_step
from checker.report.html.anchors import AnchorTable
from checker.report.html.figures import build_figures
from checker.report.html.graph import NODE_HEIGHT
from checker.report.html.mathml import render_mathml
from checker.report.html.sections import build_section
from checker.report.outcomes import OUTCOME_MARKERS, format_status, get_outcome
from checker.report.phrases import (
    capitalize_first,
    format_count,
    format_location,
    format_value,
    get_claim,
    get_value_separator,
    join_parts,
)
from checker.report.totals import CATEGORY_OUTCOMES, count_categories, format_category_count, format_totals
from checker.syntax.printer.declared_norms import mark_norms
from checker.syntax.printer.terms import format_symbol_name

_DISTRIBUTIONS = ("stepcheck", "z3-solver", "sympy", "highspy", "clarabel")
# The names that the templates use.
_TEMPLATE_GLOBALS = frozendict(
    CATEGORY_OUTCOMES=CATEGORY_OUTCOMES,
    NODE_HEIGHT=NODE_HEIGHT,
    OUTCOME_MARKERS=OUTCOME_MARKERS,
    build_figures=build_figures,
    build_notes=build_notes,
    count_categories=count_categories,
    describe_consistency=describe_consistency,
    describe_values=describe_values,
    explain_step=explain_step,
    format_category_count=format_category_count,
    format_citation=format_citation,
    format_comment_heading=format_comment_heading,
    format_comment_location=format_comment_location,
    format_count=format_count,
    format_headline=format_headline,
    format_location=format_location,
    format_message=format_message,
    format_status=format_status,
    format_totals=format_totals,
    get_claim=get_claim,
    mark_norms=mark_norms,
    get_outcome=get_outcome,
    get_value_separator=get_value_separator,
    has_warning=has_warning,
    join_parts=join_parts,
    select_citable_facts=select_citable_facts,
)
_TEMPLATE_FILTERS = frozendict(
    capitalize_first=capitalize_first,
    format_coordinate="{:.1f}".format,
    format_name=format_symbol_name,
    format_value=format_value,
    render_math=render_mathml,
)


def render_html(results: Results) -> str:
    """Returns the HTML report of `results`."""
    environment = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: (
            escape_control_characters(value) if type(value) is str else value
        ),  # `Markup` is already escaped
    )
    anchors = AnchorTable(results)
    environment.filters.update(_TEMPLATE_FILTERS, render_phrase=anchors.render_phrase)
    environment.globals.update(_TEMPLATE_GLOBALS, anchors=anchors)
    page = environment.get_template("page.html").render(
        results=results,
        failures=group_failures(results.steps),
        comments=collect_comments(results.files),
        sections=[build_section(results, file, each, anchors) for file in results.files for each in file.theorems],
        hashes={path: digest for file in results.files for path, digest in file.hashes.items()},
        commands=_build_verify_commands(results),
        versions=_get_versions(),
    )
    return page + "\n"


def _build_verify_commands(results: Results) -> list[str]:
    """Returns the shell commands that write a certificate, unless `results` has one, and verify it."""
    paths = [f"./{file.path}" if file.path.startswith("-") else file.path for file in results.files]
    certificate_path = results.certificate or "certificate.json"
    commands = [["stepcheck", "verify", certificate_path, *paths]]
    if not results.certificate:
        selection = [argument for pattern in results.only for argument in ("--only", pattern)]
        commands.insert(0, ["stepcheck", "check", *paths, *selection, "--certificate", certificate_path])
    return list(map(shlex.join, commands))


def _get_versions() -> list[str]:
    """Returns the name and version of Python and of each of `_DISTRIBUTIONS` that is installed."""
    versions = []
    for distribution in _DISTRIBUTIONS:
        with suppress(PackageNotFoundError):
            versions.append(f"{distribution} {version(distribution)}")
    return [*versions, f"Python {platform.python_version()}"]
