"""The notation of finite sets of indices, and of big operators over them."""

from checker.kernel.sorts import BOOL, INT, is_vector
from checker.kernel.terms import Term, apply_lambda
from checker.logic.destructors import is_redex, is_symbol_application
from checker.syntax.printer.builder_protocol import (
    Builder,
    build_call,
    build_infix,
    build_membership,
)
from checker.syntax.printer.functions import BIG_OPERATOR_NAMES, SET_NOTATION
from checker.syntax.printer.layout import BigOperator, Identifier, Layout, Precedence, Template
from checker.theories.names import is_internal_name
from checker.theories.notions import Notion, match_notion

_SET_NOTIONS = ("range", "list", "filter", "union", "intersection", "difference")  # each takes the member last
_MEMBER_NAME = "#member"  # of the last parameter of a defined set


def is_defined_set(function: Term) -> bool:
    """Return whether the lambda `function` is the definition of a finite set, or of a family of them."""
    title, names = function.data.title, function.data.names
    return bool(title) and not is_internal_name(title) and names[-1:] == (_MEMBER_NAME,)


def is_membership(formula: Term) -> bool:
    """Return whether `formula` says that a vector or an integer is in a named set, or in one of a family."""
    if is_redex(formula):
        return is_defined_set(formula.args[0])
    if not is_symbol_application(formula) or formula.sort != BOOL:
        return False
    return formula.args[-1].sort == INT or is_vector(formula.args[-1].sort)


def build_set_notion(builder: Builder, notion: Notion) -> Layout | None:
    """Return the layout of a use of `notion`, or None if that is no notion of finite sets."""
    match notion:
        case (name, [*arguments, member]) if name in _SET_NOTIONS:
            element = builder.build_operand(member, Precedence.SUM)
            return build_membership(element, _build_set_expression(builder, name, arguments))
        case ("card", [finite_set, *_]):
            return build_call(builder, "card", _build_set(builder, finite_set))
        case ("subset", sets):
            return build_call(builder, "subset", *(_build_set(builder, each) for each in sets))
        case ("set_equal", [left, right]):
            return build_infix(_build_set(builder, left), "eq", _build_set(builder, right), Precedence.RELATION)
        case (name, [finite_set, function, *_]) if name.removeprefix("set_") in BIG_OPERATOR_NAMES:
            return _build_fold(builder, BIG_OPERATOR_NAMES[name.removeprefix("set_")], finite_set, function)
    return None


def build_containing_set(builder: Builder, variable: Term, formula: Term) -> Layout | None:
    """Return the set S if `formula` is `variable in S` and S does not depend on `variable`; otherwise None."""
    formula = _reduce_anonymous_application(formula)
    if formula.op != "apply" or formula.args[-1] is not variable:
        return None
    head, *arguments, _ = formula.args
    if any(variable in part.symbols for part in (head, *arguments)):
        return None
    if is_membership(formula):
        return builder.build_application(head, arguments)
    notion = match_notion(formula)
    return _build_set_expression(builder, notion.name, arguments) if notion and notion.name in _SET_NOTIONS else None


def _reduce_anonymous_application(term: Term) -> Term:
    while is_redex(term) and not term.args[0].data.title:
        term = apply_lambda(*term.args)
    return term


def _build_set(builder: Builder, finite_set: Term) -> Layout:
    """Return the layout of the predicate `finite_set` as a set."""
    if finite_set.op == "lambda" and not finite_set.data.title:
        (member,), formula = builder.names.open_binder(finite_set)
        builder.names.release_names([member])
        if layout := build_containing_set(builder, member, formula):
            return layout
    return builder.build_term(finite_set)


def _build_set_expression(builder: Builder, name: str, arguments: list[Term]) -> Layout:
    """Return the set that the notion `name` forms from `arguments`."""
    if name == "range":
        return Template("range_set", tuple(builder.build_sides(arguments)))
    if name == "list":
        return build_call(builder, SET_NOTATION, *builder.build_sides(arguments))
    if name != "filter":
        return build_call(builder, name, *(_build_set(builder, each) for each in arguments))
    superset, test = arguments
    domain = _build_domain(builder, superset)
    (member,), condition = builder.names.open_binder(test)
    binder = build_membership(Identifier(builder.names.get_name(member)), domain)
    layout = build_call(builder, SET_NOTATION, build_infix(binder, "such_that", builder.build_term(condition)))
    builder.names.release_names([member])
    return layout


def _build_domain(builder: Builder, finite_set: Term) -> Layout:
    """Return `finite_set` as it follows `in` in a binder, where a range needs no braces."""
    layout = _build_set(builder, finite_set)
    return Template("range", layout.parts) if isinstance(layout, Template) and layout.key == "range_set" else layout


def _build_fold(builder: Builder, name: str, finite_set: Term, function: Term) -> Layout:
    """Return the big operator `name` of the lambda `function` over `finite_set`."""
    match finite_set.op == "lambda" and match_notion(finite_set.args[0]):
        case ("filter", _) if not finite_set.data.title:
            (index,), body = builder.names.open_binder(function)
            _, superset, test, _ = apply_lambda(finite_set, index).args
            layout = build_filtered_fold(builder, name, index, _build_domain(builder, superset), test(index), body)
        case _:
            domain = _build_set(builder, finite_set)
            (index,), body = builder.names.open_binder(function)
            operand = builder.build_operand(body, Precedence.BIG_OPERATOR)
            index_name = Identifier(builder.names.get_name(index))
            layout = BigOperator(name, index_name, domain, None, operand, builder.names.is_used(name))
    builder.names.release_names([index])
    return layout


def build_filtered_fold(builder: Builder, name: str, index: Term, domain: Layout, test: Term, body: Term) -> Layout:
    """Return `name(body for index in domain if test)`."""
    index_name, condition = Identifier(builder.names.get_name(index)), builder.build_operand(test, Precedence.IFF)
    operand = builder.build_operand(body, Precedence.BIG_OPERATOR)
    return BigOperator(name, index_name, domain, None, operand, builder.names.is_used(name), condition)
