"""Prints terms in Lean's notation. `Printer` is the base of the printers of lemmas and of theorem statements."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from checker.export.lean.errors import TranslationError
from checker.export.lean.shapes import (
    CAST_OPERATORS,
    box_term,
    get_operand_sorts,
    get_parameter_sorts,
    get_shape,
    unfold_redex,
)
from checker.export.lean.types import format_space_type, format_type
from checker.kernel.operators import BIG_OPERATORS, EXPECTATIONS, RELATIONS
from checker.kernel.sorts import BOOL, INT, REAL, Arrow, Sort, get_spaces
from checker.kernel.terms import Term

# Lean's precedence levels.
ATOM_PRECEDENCE = 1024
APPLICATION_PRECEDENCE = 1023
RELATION_OPERAND_PRECEDENCE = 51
CONJUNCT_PRECEDENCE = 36
BINDER_PRECEDENCE = 0

QUANTIFIER_SYMBOLS = frozendict(forall="∀", exists="∃")

type Parameter = tuple[str, str]  # a name and its type


class Expression(NamedTuple):
    """Lean text, with the precedence of its root."""

    text: str
    precedence: int = ATOM_PRECEDENCE


class _Notation(NamedTuple):
    template: str
    precedence: int
    operand_precedences: tuple[int, ...]  # the minimum for each operand


_CONSTANTS = frozendict(true="True", false="False", zero="(0 : {})", identity="(1 : {})")
_SPACE_FUNCTION_NAMES = frozendict(basis="basis", has_dimension="HasDimension")  # each takes its space first
_EXPECTATION_NAMES = frozendict(  # for a scalar, a vector and a matrix
    expectation=("expectation", "vectorExpectation", "matrixExpectation"),
    conditional_expectation=("conditional", "vectorConditional", "matrixConditional"),
)
_NOTATIONS = frozendict(
    {
        "add": _Notation("{} + {}", 65, (65, 66)),
        "sub": _Notation("{} - {}", 65, (65, 66)),
        "mul": _Notation("{} * {}", 70, (70, 71)),
        "compose": _Notation("{} * {}", 70, (70, 71)),
        "div": _Notation("{} / {}", 70, (70, 71)),
        "neg": _Notation("-{}", 75, (76,)),
        "smul": _Notation("{} • {}", 73, (74, 73)),
        "act": _Notation("{} • {}", 73, (74, 73)),
        "natural_power": _Notation("{} ^ {}", 80, (81, 81)),
        "integer_power": _Notation("{} ^ {}", 80, (81, 81)),
        "inner": _Notation("⟪{}, {}⟫", ATOM_PRECEDENCE, (0, 0)),
        "square": _Notation("‖{}‖²", ATOM_PRECEDENCE, (0,)),
        "transpose": _Notation("{}ᵀ", ATOM_PRECEDENCE, (ATOM_PRECEDENCE,)),
        "not": _Notation("¬{}", 40, (APPLICATION_PRECEDENCE,)),
        "and": _Notation("{} ∧ {}", 35, (CONJUNCT_PRECEDENCE, 35)),
        "or": _Notation("{} ∨ {}", 30, (31, 30)),
        "implies": _Notation("{} → {}", 25, (26, 25)),
        "iff": _Notation("{} ↔ {}", 20, (21, 21)),
        **{
            relation: _Notation(f"{{}} {sign} {{}}", 50, (RELATION_OPERAND_PRECEDENCE,) * 2)
            for relation, sign in zip(RELATIONS, "=≠<≤>≥", strict=True)
        },
    }
)
_FUNCTION_NAMES = frozendict(
    {kind: kind for kind in ("abs", "min", "max", "floor", "ceil", "sqrt", "exp", "log", "power", "norm")}
    | {kind: kind for kind in (*BIG_OPERATORS, "mask", "outer", "inverse", "rayleigh")}
    | {"if": "ifThenElse"}
)


class Printer(ABC):
    """Subclasses choose the names of variables, and where to write type ascriptions."""

    @abstractmethod
    def format_variable(self, variable: Term) -> str:
        """Returns the name of `variable`, which is a symbol or a de Bruijn index."""

    @abstractmethod
    def format_numeral(self, value: int, type_name: str) -> str:
        """Returns the non-negative `value` as a literal of the type `type_name`."""

    @abstractmethod
    def format_cast(self, integer: Term) -> str:
        """Returns the term `integer` cast to a scalar."""

    @abstractmethod
    def open_lambda(self, function: Term, result_sort: Sort) -> tuple[list[str], Expression]:
        """Returns the parameter names of the lambda `function`, and its body as a value of `result_sort`."""

    def format_term(self, term: Term, sort: Sort | None = None, precedence: int = BINDER_PRECEDENCE) -> str:
        """Returns `term` as a value of `sort` (by default its own), for a context that requires `precedence`."""
        return parenthesize_expression(self.build_expression(term, sort or term.sort), precedence)

    def format_argument(self, term: Term, sort: Sort | None = None) -> str:
        """Returns `term` as a value of `sort`, for use as the argument of a function."""
        return self.format_term(term, sort, ATOM_PRECEDENCE)

    def build_expression(self, term: Term, sort: Sort) -> Expression:
        """Returns `term` as a value of `sort`. Raises `TranslationError` for an unknown operator."""
        if isinstance(sort, Arrow) and (
            term.op != "lambda" or get_parameter_sorts(term.sort) != get_parameter_sorts(sort)
        ):
            term = box_term(term, sort)
        if term.sort == INT and sort == REAL and term.op in CAST_OPERATORS:
            return Expression(self.format_cast(term))
        kind, operands = get_shape(term)
        match kind:
            case "symbol" | "bound":
                return Expression(self.format_variable(term))
            case "number":
                return Expression(self.format_numeral(term.data, format_type(sort)))
            case "unfold":
                return self.build_expression(unfold_redex(term), sort)
            case "lambda":
                assert isinstance(sort, Arrow)
                binders, body = self._format_lambda(term, sort.result)
                return Expression(f"fun {binders} => {body}", BINDER_PRECEDENCE)
            case "forall" | "exists":
                binders, body = self._format_lambda(operands[0], BOOL)
                return Expression(f"{QUANTIFIER_SYMBOLS[kind]} {binders}, {body}", BINDER_PRECEDENCE)
        if kind in _CONSTANTS:
            return Expression(_CONSTANTS[kind].format(format_type(sort)))
        expressions = self.build_operands(term, sort)
        if kind in _SPACE_FUNCTION_NAMES:
            head = f"{_SPACE_FUNCTION_NAMES[kind]} {format_space_type(term.data or '')}"
            return _combine_operands("apply", [Expression(head), *expressions])
        if kind in EXPECTATIONS:
            head = _EXPECTATION_NAMES[kind][len(get_spaces(sort))]
            return _combine_operands("apply", [Expression(head), *expressions])
        return _combine_operands(kind, expressions)

    def build_operands(self, term: Term, sort: Sort) -> list[Expression]:
        """Returns the operands of `get_shape(term)`, where `term` is a value of `sort`."""
        kind, operands = get_shape(term)
        if kind == "natural_power":
            base, exponent = operands
            return [self.build_expression(base, sort), Expression(self.format_numeral(exponent.data, "Nat"))]
        return list(map(self.build_expression, operands, get_operand_sorts(term, sort), strict=False))

    def _format_lambda(self, function: Term, result_sort: Sort) -> tuple[str, str]:
        """Returns the binders of the lambda `function`, and its body as a value of `result_sort`."""
        names, body = self.open_lambda(function, result_sort)
        types = map(format_type, get_parameter_sorts(function.sort))
        return format_binders(zip(names, types, strict=True)), body.text


def _combine_operands(kind: str, operands: list[Expression]) -> Expression:
    """Returns the notation or the function application for the shape `kind` at `operands`."""
    if notation := _NOTATIONS.get(kind):
        texts = map(parenthesize_expression, operands, notation.operand_precedences, strict=True)
        return Expression(notation.template.format(*texts), notation.precedence)
    words = [parenthesize_expression(operand, ATOM_PRECEDENCE) for operand in operands]
    if kind in _FUNCTION_NAMES:
        words.insert(0, _FUNCTION_NAMES[kind])
    elif kind != "apply":
        raise TranslationError(f"operator `{kind}` has no Lean notation")
    return Expression(" ".join(words), APPLICATION_PRECEDENCE)


def format_binders(parameters: Iterable[Parameter]) -> str:
    """Returns the binders of a quantifier or a lambda over `parameters`. A single group has no parentheses."""
    binders = group_binders(parameters)
    return binders[0][1:-1] if len(binders) == 1 else " ".join(binders)


def group_binders(parameters: Iterable[Parameter]) -> list[str]:
    """Returns one parenthesised binder for each run of `parameters` that have the same type."""
    groups = groupby(parameters, key=itemgetter(1))
    return [f"({' '.join(name for name, _ in group)} : {type_name})" for type_name, group in groups]


def parenthesize_expression(expression: Expression, precedence: int) -> str:
    """Returns the text of `expression`, in parentheses if it binds less tightly than `precedence`."""
    return expression.text if expression.precedence >= precedence else f"({expression.text})"
