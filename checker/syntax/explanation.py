"""Formats each statement as it was read: its brackets, sorts and side conditions, and its other readings."""

from collections.abc import Callable, Iterator, Sequence

from checker.kernel.conditions import get_side_conditions
from checker.kernel.normal import normalize_term
from checker.kernel.operators import RELATIONS
from checker.kernel.sorts import BOOL, INT, Arrow, get_carrier_sort
from checker.kernel.statements import Assume, Block, Claim, Hint, Let, Obtain, Origin, Statement, Theorem
from checker.kernel.terms import (
    FALSE,
    TRUE,
    Term,
    abstract_symbols,
    apply_lambda,
    make_op,
    make_symbol,
    quantify_symbols,
)
from checker.logic.binders import open_binder
from checker.logic.traversal import replace_arguments
from checker.syntax.errors import SourceLocation
from checker.syntax.printer.declared_norms import mark_norms
from checker.syntax.printer.finite_sets import is_defined_set
from checker.syntax.printer.symbol_names import is_implicit_name
from checker.syntax.printer.terms import format_symbol_name, show
from checker.syntax.source import Definition, Source
from checker.theories.names import add_suffix, strip_suffix
from checker.theories.norms import NORM_NAME

_LOCATION_WIDTH = 5
_TEST_VALUE_NAME = add_suffix("U", "bound")  # the variable that ranges over random values in `independent`


def format_explanation(source: Source, is_selected: Callable[[str, str], bool]) -> list[str]:
    """Returns the lines that explain `source`, and then its comments that were not read as mathematics.

    `is_selected` takes a theorem's name and a label. A selected step is shown with all that it may assume.
    """
    lines = _Explainer(source, is_selected).format_block(source.module.body, source.module.name, 0)
    if lines and source.comments:
        lines.append("not read as mathematics:")
        for location, text in source.comments:
            file = "" if location.file == str(source.path) else f"  ({location.file})"
            lines.append(f"{_format_location(location)}  {text}{file}")
    return lines


def _format_hint(hint: Hint) -> str:
    values = ", ".join(f"{format_symbol_name(name)} = {show(value)}" for name, value in hint.values)
    if values:
        return f"{hint.name}({values})" if hint.name else values
    return f"{hint.name} on {hint.on}" if hint.on else hint.name


def _format_location(location: Origin | SourceLocation) -> str:
    """Returns the line of `location`, after its cell if it has one, right-aligned."""
    text = str(location.line) if location.cell is None else f"{location.cell}:{location.line}"
    return text.rjust(_LOCATION_WIDTH)


def _format_entry(origin: Origin, depth: int, text: str, notes: Sequence[str] = ()) -> Iterator[str]:
    """Yields the line `text` of a statement in `depth` blocks, and its `notes` below it."""
    indent = "  " * depth
    yield f"{_format_location(origin)}  {indent}{text}"
    for note in notes:
        yield f"{'':{_LOCATION_WIDTH}}  {indent}    {note}"


def _omit_test_values(condition: Term, test_values: frozenset[Term] = frozenset()) -> Term:
    """Returns the side `condition` without its premises about the `test_values` by which `independent` is defined."""
    if condition.op == "implies":
        premise, conclusion = condition.args
        rest = _omit_test_values(conclusion, test_values)
        is_trivial = bool(test_values) and normalize_term(premise) is TRUE
        is_internal = _binds_test_value(premise) or not test_values.isdisjoint(premise.symbols)
        return rest if is_internal or is_trivial else make_op("implies", premise, rest)
    if condition.op != "forall":
        return condition
    variable, body = open_binder(condition, add_suffix("variable", condition.depth))
    body = _omit_test_values(body, test_values | {variable} if _binds_test_value(condition) else test_values)
    if variable not in body.symbols and (test_values or _binds_test_value(condition)):
        return body
    return make_op("forall", replace_arguments(condition.args[0], abstract_symbols([variable], body).args))


def _binds_test_value(formula: Term) -> bool:
    return formula.op == "forall" and formula.args[0].data.names == (_TEST_VALUE_NAME,)


def _iterate_side_sorts(formula: Term) -> Iterator[str]:
    """Yields the sort of the sides of the relation that `formula` concludes, if it concludes one."""
    if formula.op in RELATIONS:
        sorts = {side.sort for side in formula.args}
        yield "real" if len(sorts) > 1 else str(sorts.pop())
    elif formula.op in ("forall", "implies", "lambda"):
        yield from _iterate_side_sorts(formula.args[-1])


def _get_position(origin: Origin) -> tuple[int, int, int]:
    return origin.cell or 0, origin.line, origin.column


class _Explainer:
    """One pass over the statements of a source, with its definitions in their positions."""

    def __init__(self, source: Source, is_selected: Callable[[str, str], bool]) -> None:
        self.source = source
        self.is_selected = is_selected
        self.pending_definitions = list(reversed(source.definitions))
        self.step_count = 0
        self.theorem = source.module.name  # of the statement that is being formatted

    def _show_term(self, term: Term, brackets: bool = False) -> str:
        return show(mark_norms(term, self.source.module, self.theorem), brackets=brackets)

    def _format_term(self, term: Term) -> str:
        return self._show_term(term, brackets=True)

    def _format_conditions(self, term: Term) -> list[str]:
        conditions = map(_omit_test_values, get_side_conditions(term))
        return list(dict.fromkeys(f"needs: {self._show_term(condition)}" for condition in conditions))

    def format_block(self, body: Sequence[Statement], theorem: str, depth: int) -> list[str]:
        """Returns the lines of `body`, a block of `theorem`; none if it has no selected step."""
        lines: list[str] = []
        initial_count = self.step_count
        for statement in body:
            self.theorem = theorem
            lines += self._format_definitions(statement.origin, theorem, depth)
            previous_count = self.step_count
            statement_lines = list(self._format_statement(statement, theorem, depth))
            if self.step_count > previous_count or not isinstance(statement, Theorem | Block):
                lines += statement_lines
        return lines if self.step_count > initial_count or self.is_selected("", "") else []

    def _format_definitions(self, origin: Origin, theorem: str, depth: int) -> Iterator[str]:
        """Yields the lines of the definitions of `theorem` that stand before `origin`."""
        pending = self.pending_definitions
        while pending and _get_position(pending[-1].origin) <= _get_position(origin):
            definition = pending.pop()
            if definition.theorem == theorem:
                yield from self._format_definition(definition, depth)

    def _format_definition(self, definition: Definition, depth: int) -> Iterator[str]:
        function, kind = definition.entry.term, definition.entry.declared_sort
        signature = zip(function.data.names, function.data.sorts, strict=True)
        symbols = [make_symbol(name, get_carrier_sort(sort)) for name, sort in signature]
        if is_defined_set(function):
            symbols[-1] = make_symbol(add_suffix("i", "member"), INT)
        body = value = apply_lambda(function, *symbols)
        if is_defined_set(function):
            value = abstract_symbols([symbols.pop()], body)
        names = [format_symbol_name(parameter.name) for parameter in symbols if not is_implicit_name(parameter.name)]
        parameters = ", ".join(f"{name} : {sort}" for name, sort in zip(names, kind.parameters, strict=True))
        head = (
            f"{format_symbol_name(definition.name)}({parameters})"
            if parameters
            else format_symbol_name(definition.name)
        )
        notes = [f"sort: {'formula' if kind.result == BOOL else kind.result}", *self._format_conditions(body)]
        return _format_entry(definition.origin, depth, f"define {head} = {self._format_term(value)}", notes)

    def _format_statement(self, statement: Statement, theorem: str, depth: int) -> Iterator[str]:
        origin = statement.origin
        label = f"{origin.label}: " if origin.label else ""
        match statement:
            case Let(symbol) if strip_suffix(symbol.name) == NORM_NAME:
                assert isinstance(symbol.sort, Arrow)
                yield from _format_entry(origin, depth, f"let ‖·‖ : norm on {symbol.sort.parameters[0]}")
            case Let(declared=declared) if declared:
                yield from _format_entry(origin, depth, f"let {format_symbol_name(statement.symbol.name)} : {declared}")
            case Assume(formula, implicit=False):
                notes = self._format_notes(statement, formula)
                yield from _format_entry(origin, depth, f"assume {label}{self._format_term(formula)}", notes)
            case Claim() | Obtain() if self.is_selected(theorem, origin.label):
                self.step_count += 1
                yield from self._format_step(statement, label, depth)
            case Block(body, symbols, hypothesis):
                head = f"suppose {label}{self._format_term(hypothesis)}:"
                if symbols:
                    bound = [
                        f"{format_symbol_name(s.name)} : {s.sort}" for s in symbols if not is_implicit_name(s.name)
                    ]
                    guard = "" if hypothesis is TRUE else f" with {self._format_term(hypothesis)}"
                    head = f"for {', '.join(bound)}{guard}:"
                yield from _format_entry(origin, depth, head, self._format_conditions(hypothesis))
                yield from self.format_block(body, theorem, depth + 1)
            case Theorem(name, body, title):
                yield from _format_entry(origin, depth, f'theorem {name} "{title}":' if title else f"theorem {name}:")
                yield from self.format_block(body, name, depth + 1)

    def _format_step(self, step: Claim | Obtain, label: str, depth: int) -> Iterator[str]:
        if isinstance(step, Obtain):
            keyword, formula = "obtain", quantify_symbols("exists", step.symbols, step.formula)
        elif step in self.source.reasons:
            keyword, formula = "reason", step.formula
        else:
            keyword, formula = "show" if step.shown else "step", step.formula
        notes = self._format_notes(step, formula)
        if isinstance(step, Claim) and step in self.source.wide_sum_readings:
            notes.append(f"not read as: {self._show_term(self.source.wide_sum_readings[step])}")
        return _format_entry(step.origin, depth, f"{keyword} {label}{self._format_term(formula)}", notes)

    def _format_notes(self, statement: Assume | Claim | Obtain, formula: Term) -> list[str]:
        """Returns the lines below `statement`, which states `formula`."""
        origin = statement.origin
        notes = [*(f"sides: {sort}" for sort in _iterate_side_sorts(formula)), *self._format_conditions(formula)]
        if origin.hints:
            notes.append(f"by: {', '.join(map(_format_hint, origin.hints))}")
        if origin.expect:
            notes.append(f"expect: {origin.expect}")
        if not isinstance(statement, Obtain) and (ambiguity := self.source.ambiguities.get(statement)):
            alternatives = [reading for reading in ambiguity.readings if reading not in (formula, TRUE, FALSE)]
            notes += [f"may also mean: {self._show_term(reading)}" for reading in alternatives]
        return notes
