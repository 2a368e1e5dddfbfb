"""What the notations of the theories use of the layout builder, and the layouts that they share."""

from collections.abc import Sequence
from typing import Protocol

from checker.kernel.terms import Term
from checker.syntax.printer.functions import FunctionNotation
from checker.syntax.printer.layout import BuiltinCall, CommaList, InfixChain, Layout, Operand, Precedence
from checker.syntax.printer.symbol_names import SymbolNames


class Builder(Protocol):
    """The fields and methods of the layout builder. `layout_builder` documents them."""

    names: SymbolNames
    is_exact: bool
    is_pointwise: bool

    def build_term(self, term: Term) -> Layout: ...

    def build_operand(self, term: Term, minimum: Precedence) -> Operand: ...

    def build_sides(self, terms: Sequence[Term]) -> list[Layout]: ...

    def build_builtin_call(self, notation: FunctionNotation, arguments: Sequence[Term]) -> Layout: ...

    def build_application(self, function: Term, arguments: Sequence[Term]) -> Layout: ...

    def build_guard_domain(self, variable: Term, guard: Term) -> Layout | None: ...

    def apply_arguments(self, function: Layout, arguments: Sequence[Term]) -> Layout: ...


def build_call(builder: Builder, notation: FunctionNotation | str, *arguments: Layout) -> Layout:
    """Return the built-in function `notation`, which may be given by its name, at the layouts `arguments`."""
    if isinstance(notation, str):
        notation = FunctionNotation(notation)
    return BuiltinCall(notation, CommaList(arguments), builder.names.is_used(notation.name))


def build_infix(left: Layout, operator: str, right: Layout, precedence: Precedence = Precedence.LOWEST) -> Layout:
    """Return `left` and `right` around the infix `operator`."""
    return InfixChain(left, ((operator, right),), precedence)


def build_membership(element: Layout, domain: Layout) -> Layout:
    return build_infix(element, "in", domain, Precedence.RELATION)


def build_comprehension(body: Layout, index: Layout, domain: Layout, condition: Layout | None = None) -> Layout:
    """Return `body for index in domain`, followed by `if condition` if there is one."""
    layout = build_infix(body, "for", build_membership(index, domain))
    return build_infix(layout, "if_clause", condition) if condition else layout
