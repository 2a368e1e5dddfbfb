"""Prints theorem statements with the user's names, definitions and sums, and only the ascriptions that Lean needs."""

from collections.abc import Sequence
from functools import cache
from typing import override

from checker.export.lean.lemmas import LemmaTable
from checker.export.lean.names import NameScope
from checker.export.lean.prelude import find_identifiers, format_instance_binders
from checker.export.lean.printer import (
    APPLICATION_PRECEDENCE,
    BINDER_PRECEDENCE,
    QUANTIFIER_SYMBOLS,
    Expression,
    Parameter,
    Printer,
    format_binders,
    group_binders,
    parenthesize_expression,
)
from checker.export.lean.shapes import CAST_OPERATORS, get_operand_sorts, get_parameter_sorts, get_shape, is_box
from checker.export.lean.types import SCALAR_TYPE, format_type, select_space_types, select_type_parameters
from checker.kernel.operators import BIG_OPERATORS, EXPECTATIONS, RELATIONS
from checker.kernel.sorts import BOOL, INT, OUTCOME_SORT, PARTITION, REAL, SCALARS, Arrow, Sort, get_spaces
from checker.kernel.terms import Term, abstract_symbols, iter_subterms, make_symbol
from checker.logic.binders import open_parameters
from checker.logic.destructors import get_body, is_redex
from checker.logic.traversal import find_subterms
from checker.theories.names import add_suffix, is_internal_name

# A sum is parenthesised inside any arithmetic, and its body extends through a product.
_SUM_PRECEDENCE = 60
_SUMMAND_PRECEDENCE = 67
_BIG_OPERATOR_SYMBOLS = frozendict(sum="∑", prod="∏")
_LETTERS = frozendict({INT: "k", OUTCOME_SORT: "omega"})
# By shape: the groups of operand indices that share a type which Lean cannot infer from the context.
_UNINFERRED_OPERAND_GROUPS = frozendict(
    dict.fromkeys(("smul", "floor", "ceil", "natural_power"), [[0]])
    | dict.fromkeys(RELATIONS, [[0, 1]])
    | {"integer_power": [[0], [1]]}
)


class DefinitionTable:
    """The `def`s of an export. Each takes its free symbols as its first parameters. `names` has theorem names too."""

    def __init__(self, lemmas: LemmaTable) -> None:
        self.lemmas = lemmas
        self.names = NameScope()
        self._pending_declarations: list[str] = []
        self._heads: dict[Term, str] = {}  # by closed lambda: its name, with any explicit type arguments

    def flush_declarations(self) -> list[str]:
        """Returns the declarations that were added since the last call."""
        declarations, self._pending_declarations = self._pending_declarations, []
        return declarations

    def create_scope(self, *terms: Term) -> NameScope:
        """Returns a scope for printing `terms`, in which the definitions that they do not use may be shadowed."""
        titles = {term.data.title for term in iter_subterms(*terms) if term.op == "lambda"}
        shadowable = {self.names.assigned[function] for function in self._heads if function.data.title not in titles}
        return NameScope(self.names, shadowable)

    def format_unfolded(self, *terms: Term) -> str:
        """Returns text with every identifier that `terms` need, even in an unused argument of a definition."""
        arguments = [
            argument for term in iter_subterms(*terms) if _is_definition_use(term) for argument in term.args[1:]
        ]
        return " ".join(map(self.lemmas.format_term, [*terms, *arguments]))

    def declare_definition(self, function: Term, use_scope: NameScope) -> tuple[str, list[Term]]:
        """Returns the reference to the titled lambda `function` in `use_scope`, and the symbols to pass to it."""
        free_symbols = list(find_subterms(function, "symbol"))
        parameters, body = _open_fresh(function)
        closed = abstract_symbols([*free_symbols, *parameters], body, function.data.title)
        if closed not in self._heads:
            name = self.names.assign_name(closed, function.data.title, use_scope)
            printer = StatementPrinter(self, body)
            value, result_type = printer.format_term(body), format_type(body.sort)
            unfolded = f"{self.format_unfolded(closed)} {result_type}"
            requirements = self.lemmas.find_requirements(unfolded)
            binders: list[str] = []
            explicit_types: list[str] = []
            types = select_type_parameters(requirements)
            if SCALAR_TYPE in unfolded or len(types) > 1:
                explicit_types = [each for each in types if not _is_inferable(each, free_symbols, parameters)]
                binders = [f"({each} : Type)" if each in explicit_types else f"{{{each} : Type}}" for each in types]
                binders += format_instance_binders(requirements)
            binders += group_binders(map(printer.format_parameter, (*free_symbols, *parameters)))
            self._pending_declarations.append(f"{' '.join(['def', name, *binders])} : {result_type} :=\n  {value}")
            self._heads[closed] = " ".join([name, *explicit_types])
        return self._heads[closed], free_symbols


def _is_inferable(type_name: str, free_symbols: Sequence[Term], parameters: Sequence[Term]) -> bool:
    """Returns whether Lean infers `type_name` from the arguments for the `free_symbols` and `parameters` of a `def`.

    A vector space determines its scalars. A function parameter determines nothing, since its argument may be a lambda.
    """
    identifiers = find_identifiers(" ".join(format_type(each.sort) for each in (*free_symbols, *parameters)))
    if type_name != SCALAR_TYPE:
        return type_name in identifiers
    if select_space_types(identifiers):
        return True
    scalar_parameters = [parameter for parameter in parameters if parameter.sort == REAL]
    return any(type_name in format_type(each.sort) for each in (*free_symbols, *scalar_parameters))


class StatementPrinter(Printer):
    """Prints one theorem or definition. `terms` are all the terms that it will print."""

    def __init__(self, definitions: DefinitionTable, *terms: Term) -> None:
        self._definitions = definitions
        self.names = definitions.create_scope(*terms)

    def format_parameter(self, variable: Term) -> Parameter:
        """Returns the name and the type of the symbol `variable`."""
        return self.format_variable(variable), format_type(variable.sort)

    @override
    def format_variable(self, variable: Term) -> str:
        return self.names.assign_name(variable, variable.name)

    @override
    def format_numeral(self, value: int, type_name: str) -> str:
        return str(value)

    @override
    def format_cast(self, integer: Term) -> str:
        text = self.format_term(integer)
        return (
            f"(({text} : Int) : 𝕂)"
            if get_shape(integer).kind == "unfold" and not _is_definition_use(integer)
            else f"({text} : 𝕂)"
        )

    @override
    def open_lambda(self, function: Term, result_sort: Sort) -> tuple[list[str], Expression]:
        parameters, body = _open_fresh(function)
        return list(map(self.format_variable, parameters)), self.build_expression(body, result_sort)

    @override
    def build_expression(self, term: Term, sort: Sort) -> Expression:
        if _is_definition_use(term) and (term.sort != INT or sort == INT):
            return self._build_definition_use(term)
        match term.op, term.args:
            case "norm", (vector,):
                return Expression(f"‖{self.format_term(vector)}‖")
            case "sum" | "prod", (lower, upper, function):
                limits = f"[{self.format_term(lower)}, {self.format_term(upper)}]"
                (index,), body = self.open_lambda(function, sort)
                body_text = parenthesize_expression(body, _SUMMAND_PRECEDENCE)
                return Expression(f"{_BIG_OPERATOR_SYMBOLS[term.op]} {index} ∈ {limits}, {body_text}", _SUM_PRECEDENCE)
            case "forall" | "exists", _:
                return self._build_quantifier(term)
        return super().build_expression(term, sort)

    def _build_definition_use(self, application: Term) -> Expression:
        """Returns `application`, which applies a titled lambda, as a use of its `def`."""
        function, *arguments = application.args
        head, free_symbols = self._definitions.declare_definition(function, self.names)
        texts = list(map(self._format_definition_argument, arguments, get_parameter_sorts(function.sort), strict=True))
        return Expression(" ".join([head, *map(self.format_variable, free_symbols), *texts]), APPLICATION_PRECEDENCE)

    def _format_definition_argument(self, argument: Term, sort: Sort) -> str:
        if sort == REAL and _is_polymorphic(argument):
            return f"({self.format_term(argument, sort)} : 𝕂)"
        return self.format_argument(argument, sort)

    def _build_quantifier(self, formula: Term) -> Expression:
        """Returns the quantified `formula`, with directly nested quantifiers of the same kind merged."""
        operator = formula.op
        variables: list[Term] = []
        while formula.op == operator:
            parameters, formula = _open_fresh(formula)
            variables += parameters
        binders = format_binders(map(self.format_parameter, variables))
        return Expression(f"{QUANTIFIER_SYMBOLS[operator]} {binders}, {self.format_term(formula)}", BINDER_PRECEDENCE)

    @override
    def build_operands(self, term: Term, sort: Sort) -> list[Expression]:
        """Adds a type ascription to one operand of each group whose type would be ambiguous."""
        kind, operands = get_shape(term)
        expressions = super().build_operands(term, sort)
        for indices in _UNINFERRED_OPERAND_GROUPS.get(kind, []):
            if all(_is_polymorphic(operands[index]) for index in indices):
                first = indices[0]
                type_name = format_type(get_operand_sorts(term, sort)[first])
                expressions[first] = Expression(f"({expressions[first].text} : {type_name})")
        return expressions


def _open_fresh(binder: Term) -> tuple[list[Term], Term]:
    """Returns distinct symbols for the parameters of `binder` that are not free in it, and its body at them."""
    taken = set(binder.symbols)

    def make_fresh_symbol(name: str, sort: Sort) -> Term:
        if not name or (is_internal_name(name) and sort != OUTCOME_SORT):
            name = _choose_letter(sort)
        while (variable := make_symbol(name, sort)) in taken:
            name = add_suffix(name, "")
        taken.add(variable)
        return variable

    return open_parameters(binder, make_fresh_symbol)


def _choose_letter(sort: Sort) -> str:
    """Returns the name for a variable of `sort` that the user has not named."""
    if isinstance(sort, Arrow):
        return (
            "G"
            if sort == PARTITION
            else "X"
            if OUTCOME_SORT in sort.parameters
            else "S"
            if sort.result == BOOL
            else "f"
        )
    return "xA"[len(get_spaces(sort)) - 1] if get_spaces(sort) else _LETTERS.get(sort, "t")


def _is_definition_use(term: Term) -> bool:
    return is_redex(term) and bool(term.args[0].data.title) and not is_box(term)


@cache
def _is_polymorphic(term: Term) -> bool:
    """Returns whether Lean could elaborate `term` at any numeric type, because only numerals determine its type."""
    if term.sort not in SCALARS:
        return False
    kind, operands = get_shape(term)
    if kind == "unfold":
        return not _is_definition_use(term)
    if kind in BIG_OPERATORS:
        return _is_polymorphic(get_body(term))
    if term.op in CAST_OPERATORS or kind in ("natural_power", "integer_power", *EXPECTATIONS):
        return False
    return all(map(_is_polymorphic, operands[1:] if kind in ("if", "mask") else operands))
