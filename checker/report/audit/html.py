"""The HTML report of an audit: the document's formulas in order, each with its verdict and its premises."""

import platform

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from checker.audit.findings import AuditResults
from checker.escapes import escape_control_characters
from checker.kernel.terms import Term
from checker.report.audit.messages import describe_finding, format_coverage, format_line, generate_notes
from checker.report.html.mathml import render_mathml
from checker.report.phrases import Phrase, format_count, format_location, format_value, get_value_separator

_VERDICT_STYLES = frozendict(
    likely_error="failed", conditional="conditional", proved="passed", unknown="open", premise="premise"
)


def render_html(results: AuditResults) -> str:
    """Returns the HTML report of `results`: one page, which has no script and loads no resource."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader("checker.report.audit", "."), PackageLoader("checker.report.html", ".")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: escape_control_characters(value) if type(value) is str else value,
    )
    environment.filters.update(render_math=render_mathml, render_phrase=_render_phrase, format_value=format_value)
    page = environment.get_template("audit.html").render(
        results=results,
        python_version=platform.python_version(),
        anchors={finding.location: f"link-{index}" for index, finding in enumerate(results.steps, 1)},
        VERDICT_STYLES=_VERDICT_STYLES,
        describe_finding=describe_finding,
        format_count=format_count,
        format_coverage=format_coverage,
        format_line=format_line,
        format_location=format_location,
        generate_notes=generate_notes,
        get_value_separator=get_value_separator,
    )
    return page + "\n"


def _render_phrase(phrase: Phrase) -> Markup:
    return Markup().join(
        render_mathml(part) if isinstance(part, Term) else escape(escape_control_characters(str(part)))
        for part in phrase
    )
