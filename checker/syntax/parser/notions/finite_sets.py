"""Parses finite sets of indices, and the functions of them."""

from collections.abc import Callable
from functools import partial, reduce

from checker.kernel.sorts import BOOL, INT
from checker.kernel.terms import ONE, Term, make_op
from checker.syntax.errors import FatalReadError, ReadError, make_ambiguity_error
from checker.syntax.lexer.spelling import SET_OPERATOR_KINDS
from checker.syntax.lexer.tokens import Token
from checker.syntax.parser.algebra import Value, check_argument_count, coerce_to_finite_set, describe_value, get_term
from checker.syntax.parser.big_operators import BigOperatorParser
from checker.syntax.parser.names import Script, reject_scripts
from checker.theories import finite_sets

_BRACES = ("{", r"\{")
_OPERATIONS = frozendict(
    {"∪": finite_sets.make_union, "∩": finite_sets.make_intersection, "∖": finite_sets.make_difference}
)
_CONNECTIVES = frozendict({"∪": "or", "∩": "and"})


def is_set_literal(parser: BigOperatorParser) -> bool:
    """Return whether a set opens here, in any context. `{i}` and `[n]` are sets only where one is needed."""
    start, end = parser.position, parser.get_group_end(parser.position)
    if parser.kind not in (*_BRACES, "["):
        return parser.kind == "∅"
    if parser.tokens[end].kind in (*SET_OPERATOR_KINDS, "⊆", "⊇"):
        return True
    if parser.kind == "[":
        return False
    if end == start + 2 or _is_between_bars(parser):
        return True
    if _find_separator(parser) is not None:
        return True
    first = parser.find_token(start + 1, "for", "forall", "exists", "in", "..", ",")
    return first is not None and parser.tokens[first].kind in ("..", ",")


def _is_between_bars(parser: BigOperatorParser) -> bool:
    """Return whether the braces here are all that an absolute value holds, as in `|\\{i\\}|`."""
    kinds = parser.tokens[parser.position - 1].kind, parser.tokens[parser.get_group_end(parser.position)].kind
    return kinds == (r"\lvert", r"\rvert") or kinds == ("|", "|") and parser.open_bar == "|"


def _find_separator(parser: BigOperatorParser) -> int | None:
    """Return the position of the `:` or the bar before the condition of the set that opens here, or None."""
    start = parser.position + 1
    first = parser.find_token(start, "for", "forall", "exists", ":")
    if first is not None and parser.tokens[first].kind == ":":
        return first
    return parser.find_token(start, "|") if parser.count_tokens(start, "|") % 2 else None


def parse_set_operand(parser: BigOperatorParser) -> Value:
    """Return the operand here, where a set is needed. Brackets around anything but an integer are only a group."""
    opener = parser.token
    if parser.accept_token("∅"):
        return finite_sets.make_list_set([])
    if opener.kind not in (*_BRACES, "["):
        return parser.parse_factor()
    if opener.kind in _BRACES and (separator := _find_separator(parser)) is not None:
        return parser.parse_enclosed(lambda: _parse_subset(parser, opener, separator))
    if opener.kind in _BRACES and parser.is_range_literal():
        return parser.parse_enclosed(parser.parse_range).make_set(opener)
    if parser.get_group_end(parser.position) == parser.position + 2:
        return parser.parse_enclosed(lambda: finite_sets.make_list_set([]))
    may_be_group = opener.kind == "{" and _is_between_bars(parser)
    values = parser.parse_enclosed(parser.parse_value_list)
    if may_be_group and [value.sort for value in values] == [INT]:
        raise make_ambiguity_error("card({...})", "abs(...)", opener.location)
    if len(values) == 1 and values[0].sort != INT:
        return values[0]
    if opener.kind == "[":
        if len(values) > 1:
            raise ReadError("a finite set is written `{i, j}` or `{1..n}`", opener.location)
        return finite_sets.make_range_set(ONE, get_term(values[0]))
    for value in values:
        if value.sort != INT:
            raise ReadError(f"a member of a finite set must be an int, not {describe_value(value)}", opener.location)
    return finite_sets.make_list_set([get_term(value) for value in values])


def _parse_subset(parser: BigOperatorParser, opener: Token, separator: int) -> Term:
    """Return the set `{t in S : C}` that `opener` starts, whose `:` is at the position `separator`."""
    outer_scope = parser.scope
    binder_script = Script(opener.with_kind("_"), parser.position, separator, parser.token.text)
    binder, *other_binders = parser.parse_limits(opener, [binder_script])
    if other_binders:
        raise ReadError("a finite set has one index, as in `{t in 1..n : C}`", opener.location)
    parser.position = separator + 1
    test = parser.parse_conditions()
    parser.scope = outer_scope
    return binder.add_test(test).make_set(opener)


def parse_set_operations(parser: BigOperatorParser, first: Value) -> Value:
    """Return the set `first` under the operators and operands here. In an event, `∪` and `∩` are connectives."""
    operator, operands = parser.token, [first]
    while parser.kind in SET_OPERATOR_KINDS:
        if parser.take_token().kind != operator.kind:
            raise FatalReadError(
                f"this is ambiguous: add brackets to order `{operator.raw}` and `{parser.previous_token.raw}`",
                parser.previous_token.location,
            )
        operands.append(parse_set_operand(parser))
    if parser.is_in_condition and operator.kind in _CONNECTIVES and all(value.sort == BOOL for value in operands):
        return make_op(_CONNECTIVES[operator.kind], *map(get_term, operands))
    sets = [coerce_to_finite_set(value, f"each side of `{operator.raw}`", operator) for value in operands]
    return reduce(_OPERATIONS[operator.kind], sets)


def _parse_call(
    make_value: Callable[..., Term], arity: int, parser: BigOperatorParser, token: Token, scripts: list[Script]
) -> Value | None:
    """Return `make_value` at the `arity` sets in the brackets here, or None if there are no brackets."""
    if parser.kind != "(":
        return None
    reject_scripts(token.text, scripts)
    values = parser.parse_enclosed(lambda: parser.parse_list(parser.parse_set_expression))
    check_argument_count(token.text, arity, len(values), token)
    term = make_value(*(coerce_to_finite_set(value, f"each argument of `{token.text}`", token) for value in values))
    return parser.quantify_outcomes(term) if term.sort == BOOL else parser.parse_postfix(term)


parse_union = partial(_parse_call, finite_sets.make_union, 2)
parse_intersection = partial(_parse_call, finite_sets.make_intersection, 2)
parse_difference = partial(_parse_call, finite_sets.make_difference, 2)
parse_inclusion = partial(_parse_call, finite_sets.make_inclusion, 2)


def parse_cardinality(parser: BigOperatorParser, token: Token, scripts: list[Script]) -> Value | None:
    """Return the value of `card(S)` or `\\# S`, or None if no argument follows."""
    if token.kind != "command" or scripts:
        return _parse_call(finite_sets.make_cardinality, 1, parser, token, scripts)
    operand = coerce_to_finite_set(parse_set_operand(parser), f"the operand of `{token.raw}`", token)
    return finite_sets.make_cardinality(operand)
