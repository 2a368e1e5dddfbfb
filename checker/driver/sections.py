"""Groups the obligations of a module by theorem."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from checker.certificate.selection import iterate_statements
from checker.kernel.scopes import Obligation, generate_obligations
from checker.kernel.statements import Let, Module, Origin, Statement, Theorem


@dataclass(eq=False)
class Section:
    """A theorem, or the statements outside all theorems. `lets` includes the declarations above the theorem."""

    name: str
    title: str
    origin: Origin
    body: tuple[Statement, ...]
    lets: tuple[Let, ...]
    obligations: list[Obligation] = field(default_factory=list)


def split_sections(module: Module) -> list[Section]:
    """Returns the sections of `module` that have an obligation, in source order. Two may have the same name."""
    outer_body = tuple(statement for statement in module.body if not isinstance(statement, Theorem))
    outer_origin = outer_body[0].origin if outer_body else Origin()
    outer_section = Section(module.name, "", outer_origin, outer_body, _filter_declarations(outer_body))
    section_by_statement: dict[Statement, Section] = {}
    outer_declarations: list[Let] = []
    for statement in module.body:
        section = outer_section
        if isinstance(statement, Theorem):
            declarations = (*outer_declarations, *_filter_declarations(statement.body))
            section = Section(statement.name, statement.title, statement.origin, statement.body, declarations)
        elif isinstance(statement, Let):
            outer_declarations.append(statement)
        section_by_statement.update(dict.fromkeys(iterate_statements([statement]), section))
    nonempty_sections: dict[Section, None] = {}
    for obligation in generate_obligations(module).obligations:
        section = section_by_statement[obligation.statement]
        section.obligations.append(obligation)
        nonempty_sections[section] = None
    return list(nonempty_sections)


def _filter_declarations(body: Sequence[Statement]) -> tuple[Let, ...]:
    return tuple(statement for statement in body if isinstance(statement, Let))
