"""Generates the manual's page on the standard library. `python -m checker.report.catalogue` prints it."""

import sys
from itertools import takewhile

from checker.certificate.selection import iterate_statements
from checker.driver.library import LIBRARY_DIRECTORY
from checker.driver.sections import Section, split_sections
from checker.kernel.statements import Assume, Claim, Module, Theorem
from checker.kernel.terms import Term
from checker.report.declarations import find_definitions, group_declarations, make_defining_equation
from checker.report.markdown import format_code_span, format_table
from checker.syntax import Loader, Source, show
from checker.syntax.printer.declared_norms import mark_norms
from checker.theories.extensions import EXTENSIONS

_INTRODUCTION = """\
# The standard library

Every file may use these definitions and cite these theorems, as in `by young` or `by young(eps = 2)`. Theorems that
share a name are forms of one lemma, and a hint covers them all. Each is proved in the language itself, in
[checker/library](../checker/library), and the kernel replays its proof wherever it is used.
An extension is loaded by the files that use its notation or cite one of its theorems.

`make docs` writes this page from those files."""


def render_catalogue() -> str:
    """Returns the content of docs/library.md."""
    definitions = (LIBRARY_DIRECTORY / "definitions.proof").read_text("utf-8")
    blocks = [_INTRODUCTION, "## Definitions", f"```text\n{definitions[definitions.index('define') :]}```"]
    for source in _collect_sources(Loader(()).load(LIBRARY_DIRECTORY / "standard.proof"), {}):
        blocks += _format_source(source, "##")
    for name in EXTENSIONS:
        paths = sorted((LIBRARY_DIRECTORY / name).glob("*.proof"))
        blocks += [f"## Extension: {name}"] if paths else []
        blocks += [block for path in paths for block in _format_source(Loader().load(path), "###")]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _format_source(source: Source, heading_mark: str) -> list[str]:
    """Returns the heading, the description and the table of the theorems of `source`; none if it shows nothing."""
    rows = [row for section in split_sections(source.module) if (row := _build_row(section, source.module))]
    comment_lines = takewhile(lambda line: line.startswith("#"), source.text.split("\n"))
    heading = f"{heading_mark} {source.path.stem.replace('_', ' ').capitalize()}"
    description = " ".join(line.lstrip("# ") for line in comment_lines)
    return [heading, description, format_table(["Name", "What", "Statement"], rows)] if rows else []


def _collect_sources(source: Source, collected: dict[Source, None]) -> dict[Source, None]:
    """Adds the sources that `source` uses, and then `source`, to the ordered set `collected`, and returns it."""
    for used in source.uses:
        _collect_sources(used, collected)
    collected[source] = None
    return collected


def _build_row(section: Section, module: Module) -> list[str] | None:
    """Returns the name, title and statement of the theorem `section`, or None if it shows nothing."""
    conclusions = [each.formula for each in iterate_statements(section.body) if isinstance(each, Claim) and each.shown]
    if not conclusions:
        return None
    outer = takewhile(lambda each: not isinstance(each, Theorem) or each.name != section.name, module.body)
    assumptions = [each.formula for each in (*outer, *section.body) if isinstance(each, Assume) and not each.implicit]
    declarations = [
        format_code_span(
            f"{', '.join(symbol.name if symbol.op == 'symbol' else show(symbol) for symbol in symbols)} : {sort}"
        )
        for sort, symbols in group_declarations(section.lets).items()
    ]

    def format_formula(formula: Term) -> str:
        return format_code_span(show(mark_norms(formula, module, section.name)))

    lines = ["for " + "; ".join(declarations)]
    for function in find_definitions([*assumptions, *conclusions]):
        if not function.data.sorts or function.symbols:  # the others are under "Definitions"
            lines.append(f"where {format_formula(make_defining_equation(function))}")
    lines += [f"if {format_formula(formula)}" for formula in assumptions]
    lines += [f"**{format_formula(formula)}**" for formula in conclusions]
    return [format_code_span(section.name), section.title, "<br>".join(lines)]


if __name__ == "__main__":
    sys.stdout.buffer.write(render_catalogue().encode())
